#!/usr/bin/env python3
"""Counts each of twsearch's sample puzzles with both programs. Exits 1 if a table differs.

twsearch runs until its next row would exceed a size or time limit. cubecensus counts those rows.
"""

import argparse
import math
import re
import sys
import tempfile
import time
from collections.abc import Callable

from timing import TWSEARCH_ROW, Programs, measure_process, parse_twsearch_rows, select_names

METRIC_OPTIONS: dict[str, list[str]] = {"ftm": [], "qtm": ["-q"]}
LAYOUT = "{:34} {:6} {:>5} {:>13} {:>9} {:>10} {:>6}  {}"
TIMEOUT_SECONDS = 20
ROTATION_BLOCK = re.compile(r"^Move [A-Z_]+v$.*?^End$", re.MULTILINE | re.DOTALL)


def create_stop_condition(max_positions: float, max_seconds: float) -> Callable[[str], bool]:
    """Returns a test for the last row: after `max_seconds`, or before `max_positions` in all."""
    counts = [1]
    start = time.perf_counter()

    def is_last_line(line: str) -> bool:
        if not (row := TWSEARCH_ROW.match(line)):
            return False
        counts.append(int(row[3] or row[2]))
        predicted_total = sum(counts) + counts[-1] ** 2 / counts[-2]
        return time.perf_counter() - start > max_seconds or predicted_total > max_positions

    return is_last_line


def compare_sample(programs: Programs, name: str, metric: str, options: argparse.Namespace) -> bool:
    """Prints the line of the sample `name` in `metric`, and returns whether the tables agree."""
    path = programs.samples_directory / f"{name}.tws"
    text = path.read_text()
    # twsearch miscounts Illegal rules without -F, and with it if a rotation violates them.
    with tempfile.NamedTemporaryFile("w", suffix=".tws") as copy:
        copy.write(ROTATION_BLOCK.sub("", text) if "Illegal" in text else text)
        copy.flush()
        command = programs.build_twsearch_command(["-F", *METRIC_OPTIONS[metric], copy.name])
        is_last_line = create_stop_condition(options.positions, options.last_row_seconds)
        twsearch_run = measure_process(command, options.seconds, is_last_line)
    rows = parse_twsearch_rows(twsearch_run)
    if len(rows) < 2:
        reason = twsearch_run.stderr.strip().partition("\n")[0] or "no row before the timeout"
        print(LAYOUT.format(name, metric, *[""] * 5, f"not compared; twsearch: {reason}"))
        return True
    depth = "all" if "Twsearch finished" in twsearch_run.output else str(len(rows) - 1)
    arguments = ["count", str(path), "--metric", metric, "--depth", depth, "--format", "csv"]
    run = programs.run_cubecensus(arguments, TIMEOUT_SECONDS)
    actual = [int(line.split(",")[1]) for line in run.output.splitlines()[1:]]
    expected = [position_count for _, position_count in rows]
    result = "same" if actual == expected else f"DIFFERENT: {actual}, not {expected}"
    if run.exit_code != 0:
        result = f"FAILED: {run.stderr.strip().splitlines()[-1:]}"
    twsearch_seconds = rows[-1][0]
    times = [twsearch_seconds, run.seconds, run.seconds / twsearch_seconds]
    cells = [f"{value:.2f}" for value in times]
    print(LAYOUT.format(name, metric, depth, sum(expected), *cells, result), flush=True)
    return result == "same"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=10, help="twsearch's timeout")
    parser.add_argument("--positions", type=float, default=1e6, help="the approximate maximum")
    parser.add_argument(
        "--enough",
        dest="last_row_seconds",
        type=float,
        default=math.inf,
        help="stop at the first row after this many seconds",
    )
    parser.add_argument("--metric", choices=METRIC_OPTIONS, help="only this metric")
    programs = Programs.from_command_line(parser)
    options = parser.parse_intermixed_args()
    paths = sorted(programs.samples_directory.rglob("*.tws"))
    names = [str(path.relative_to(programs.samples_directory).with_suffix("")) for path in paths]
    print(LAYOUT.format(*"sample metric depth positions twsearch cubecensus ratio result".split()))
    results = [
        compare_sample(programs, name, metric, options)
        for name in select_names(names, programs.patterns)
        for metric in ([options.metric] if options.metric else METRIC_OPTIONS)
    ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
