#!/usr/bin/env python3
"""Times the commands in targets.txt. Each mode takes about half an hour for all of them.

compare.py TWSEARCH SAMPLES [NAME...]   checks the targets, which are ratios to twsearch's times
compare.py --baseline [NAME...]         checks that nothing is slower than the released commit

Exits 1 if a check fails.
"""

import argparse
import math
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from timing import (
    ROOT,
    Measurement,
    Programs,
    add_selection_arguments,
    build_release,
    expand_samples,
    measure_cubecensus,
    parse_twsearch_rows,
    select_names,
)

RELEASED_COMMIT = "fb3ec76"
REFERENCE_COMMAND = "twsearch 10 -F -q SAMPLES/symm/3x3x3.tws"
MAX_REPETITIONS = 9
MIN_TOTAL_SECONDS = 3.0
"""A command is repeated until its runs take this long, and the median is reported."""
TIMER_RESOLUTION_SECONDS = 0.003
"""A smaller difference from the baseline is never a regression."""
TARGET_LAYOUT = "{:18} {:>9} {:>9} {:>7} {:>7} {:>10} {:>7}  {}"
BASELINE_LAYOUT = "{:18} {:>9} {:>9} {:>6} {:>7} {:>11}  {}"


@dataclass(frozen=True)
class Target:
    """The fields of a line of targets.txt, after its name."""

    arguments: str
    max_seconds: str = ""
    max_megabytes: str = ""
    comparison_command: str = ""


def read_targets() -> dict[str, Target]:
    lines = (ROOT / "scripts/targets.txt").read_text().splitlines()
    rows = [map(str.strip, line.split("|")) for line in lines if line and not line.startswith("#")]
    return {name: Target(*fields) for name, *fields in rows}


def measure_alternately(binaries: list[str], arguments: list[str]) -> list[Measurement]:
    """Runs each of `binaries` in turn with `arguments`, and returns the median run of each."""
    runs: list[list[Measurement]] = [[] for _ in binaries]
    while (
        len(runs[0]) < MAX_REPETITIONS and sum(run.seconds for run in runs[0]) < MIN_TOTAL_SECONDS
    ):
        for binary, binary_runs in zip(binaries, runs):
            binary_runs.append(measure_cubecensus(binary, arguments))
    return [sorted(each, key=lambda run: run.seconds)[(len(each) - 1) // 2] for each in runs]


def measure_command(programs: Programs, command: str) -> Measurement:
    """Runs `command`: `cubecensus ARGUMENTS` or `twsearch DEPTH ARGUMENTS`."""
    program, *arguments = expand_samples(command.split(), programs.samples_directory)
    if program == "cubecensus":
        return measure_alternately([programs.cubecensus], arguments)[0]
    depth = int(arguments[0])
    measurement = programs.run_twsearch(arguments[1:], depth)
    if len(parse_twsearch_rows(measurement)) <= depth:
        sys.exit(f"twsearch exited before depth {depth}: {measurement.stderr}")
    return measurement


def evaluate_limit(formula: str, variables: dict[str, float]) -> float:
    """Evaluates `formula`, such as `1.5*T` or `B/20`, with `variables`."""
    if not formula:
        return math.inf
    numerator, _, denominator = formula.partition("/")
    factors = (variables.get(factor) or float(factor) for factor in numerator.split("*"))
    return math.prod(factors) / float(denominator or 1)


def format_number(value: float, decimal_count: int) -> str:
    return f"{value:.{decimal_count}f}" if math.isfinite(value) else ""


def check_target(programs: Programs, name: str, target: Target, reference_seconds: float) -> bool:
    """Measures and prints `target`, with T = `reference_seconds`. Returns whether it is met."""
    variables = {"T": reference_seconds, "B": math.nan, "M": math.nan}
    actual = measure_command(programs, f"cubecensus {target.arguments}")
    if target.comparison_command:
        comparison = measure_command(programs, target.comparison_command)
        variables |= {"B": comparison.seconds, "M": comparison.megabytes}
    max_seconds = evaluate_limit(target.max_seconds, variables)
    max_megabytes = evaluate_limit(target.max_megabytes, variables)
    is_met = actual.seconds <= max_seconds and actual.megabytes <= max_megabytes
    result = "met" if is_met else "MISSED"
    if actual.exit_code != 0:
        result = f"FAILED: {actual.stderr.strip()}"
    cells = [(actual.seconds, 3), (max_seconds, 3), (actual.megabytes, 0), (max_megabytes, 0)]
    cells += [(variables["B"], 3), (variables["M"], 0)]
    print(TARGET_LAYOUT.format(name, *(format_number(*cell) for cell in cells), result), flush=True)
    return result == "met"


def compare_with_twsearch(parser: argparse.ArgumentParser) -> bool:
    """Runs the default mode with the arguments of `parser`. Returns whether all targets are met."""
    parser.add_argument("-T", type=float, help="twsearch's seconds to 10q, if already measured")
    programs = Programs.from_command_line(parser)
    targets = read_targets()
    names = select_names(list(targets), programs.patterns)
    reference_seconds = parser.parse_intermixed_args().T
    if reference_seconds is None:
        print("Measuring T, twsearch's time to 10q, which takes about a minute", file=sys.stderr)
        reference_seconds = measure_command(programs, REFERENCE_COMMAND).seconds
    print(f"T = {reference_seconds:.1f} s\n")
    print(TARGET_LAYOUT.format(*"target seconds limit MB limit comparison MB result".split()))
    return all([check_target(programs, name, targets[name], reference_seconds) for name in names])


def build_revision(revision: str) -> str:
    """Builds `revision` from the Git history, and returns the path of its binary."""
    source_directory = ROOT / "target/baseline" / revision
    if not source_directory.exists():
        archive = subprocess.check_output(["git", "archive", revision], cwd=ROOT)
        source_directory.mkdir(parents=True)
        subprocess.run(["tar", "-x"], input=archive, cwd=source_directory, check=True)
    return build_release(source_directory)


def judge_regression(
    current: Measurement, baseline: Measurement, has_fixed_output: bool, tolerance: float
) -> str:
    """Compares `current` with `baseline`, which it may exceed by the fraction `tolerance`."""
    if current.exit_code != 0 or baseline.exit_code != 0:
        return f"FAILED: {current.stderr.strip() or baseline.stderr.strip()}"
    if has_fixed_output and current.output != baseline.output:
        return "DIFFERENT TABLE"
    max_seconds = baseline.seconds * (1 + tolerance) + TIMER_RESOLUTION_SECONDS
    return "ok" if current.seconds <= max_seconds else "SLOWER"


def compare_with_baseline(parser: argparse.ArgumentParser) -> bool:
    """Runs the baseline mode, with the arguments of `parser`. Returns whether all checks pass."""
    parser.add_argument("--revision", default=RELEASED_COMMIT, help="the baseline's commit")
    parser.add_argument("--baseline-binary", help="use this baseline, not a build of --revision")
    parser.add_argument("--samples", type=Path, help="twsearch's samples, for the runs on them")
    parser.add_argument("--tolerance", type=float, default=0.1, help="the allowed noise")
    add_selection_arguments(parser)
    options = parser.parse_intermixed_args()
    targets = read_targets()
    names = select_names(list(targets), options.names)
    binaries = [
        options.binary or build_release(),
        options.baseline_binary or build_revision(options.revision),
    ]
    print(BASELINE_LAYOUT.format("run", "seconds", "baseline", "ratio", "MB", "baseline MB", ""))
    results = []
    ratios = []
    for name in names:
        if "SAMPLES" in targets[name].arguments and not options.samples:
            print(BASELINE_LAYOUT.format(name, *[""] * 5, "skipped: needs --samples"))
            continue
        arguments = expand_samples(targets[name].arguments.split(), options.samples)
        current, baseline = measure_alternately(binaries, [*arguments, "--format", "csv"])
        results.append(
            judge_regression(current, baseline, arguments[0] == "count", options.tolerance)
        )
        ratios.append(current.seconds / baseline.seconds)
        cells = [(current.seconds, 3), (baseline.seconds, 3), (ratios[-1], 2)]
        cells += [(current.megabytes, 0), (baseline.megabytes, 0)]
        numbers = (format_number(*cell) for cell in cells)
        print(BASELINE_LAYOUT.format(name, *numbers, results[-1]), flush=True)
    if ratios:
        print(f"\nGeometric mean of the ratios: {statistics.geometric_mean(ratios):.2f}")
    return all(result == "ok" for result in results)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--baseline", action="store_true", help="compare with a commit")
    compare = compare_with_baseline if "--baseline" in sys.argv else compare_with_twsearch
    return 0 if compare(parser) else 1


if __name__ == "__main__":
    sys.exit(main())
