#!/usr/bin/env python3
"""Times cubecensus on inputs that it was not tuned for.

Given twsearch and its samples, it counts each space as deep as twsearch gets in --seconds, and the
two tables must be equal. It then counts deeper, to check that the cost of a class does not grow,
and lists the worst runs first. It exits 1 if a run fails, takes over half of twsearch's time where
that exceeds 0.1 s, or is trivial and takes over 50 ms.

With --planner it needs no twsearch. Over the random spaces, it compares predicted with measured
time and `auto` with the best engine, and counts each in little memory. It exits 1 if one of these
figures misses its target.
"""

import argparse
import json
import math
import shlex
import sys
import tempfile
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import cube_file
from planner_accuracy import HEADING, TIMEOUT_FACTOR, PlannerSweep, print_summary
from random_spaces import ALL_PIECES, FACES, CubeSpace, generate_spaces
from timing import (
    Programs,
    add_selection_arguments,
    build_release,
    expand_samples,
    parse_twsearch_rows,
    select_names,
)

MAX_TRIVIAL_SECONDS = 0.05
# twsearch's bit arrays, which it uses without -F, are faster only on spaces up to about this size.
MAX_BIT_ARRAY_SIZE = 10**10
# With fewer classes than this, start-up hides the cost of a class.
MIN_TIMED_CLASS_COUNT = 10**6
LINE_FORMAT = "{:18} {:>5} {:9} {:>8} {:>6} {:>9} {:>9} {:>7}  {}"

AXES = [("U", "D"), ("R", "L"), ("F", "B")]
SLICE_MOVES = [f"{a} {b}'" for a, b in AXES]
AXIAL_MOVES = [f"{a}{p} {b}{q}" for a, b in AXES for p, q in [("", ""), ("", "2"), ("2", "")]]
TRIVIAL_COMMANDS = [
    "count --depth 3 --classes",
    "count --moves R2,U2",
    "count --moves \"R U2 D' B D'\"",
    "count --pieces edges:orient --antipodes 3",
    "count 5x5x5 --depth 2",
    "info",
    "info 7x7x7",
    "verify u2-d2-f2",
    "position \"R U R' U'\"",
    "distance \"R U R' U'\"",
    "syllables --depth 3",
    "walk 2x2x2 --moves U,R --steps 10",
    "estimate --depth 5",
    "identities --moves U,R --metric ftm --length 4",
    "count --solved f2l --depth 6",
    "count --pieces DF,DR,DB --goal-pieces DF --goal-pieces DR,DB",
    "count --depth 4 --stats maxima,reducing,symmetry-types",
    "list --depth 2",
    "list --depth 4 --sample 10 --seed 1",
    "count top-spin-8",
    "count lx-12 --colors 000001111122",
]
# The other commands, each on a space and at a size that no speed target has.
OTHER_COMMANDS = [
    "info 33x33x33",
    'position --puzzle 33x33x33 "(3Rw U 5F\')1000"',
    'distance --puzzle 5x5x5 "(Rw U 2F\' D)5"',
    'distance --moves U,R,F "(R U F\')7"',
    "syllables --moves U,R,F --metric ftm --depth 8",
    "syllables --metric stm --depth 6",
    "identities --moves U,R --summary",
    "identities --metric ftm --length 9 --summary",
    "bounds --moves U,R,F",
    "bounds --metric qstm",
    "walk --pieces DF,DR,DB,DL --metric stm --steps 100",
    "walk 4x4x4 --steps 1000",
    "estimate --metric atm --depth 7 --samples 100",
    "verify u-r-htm corners-qtm",
]
# Sets, statistics, lists and Cayley graphs, likewise.
FEATURE_COMMANDS = [
    "count --metric stm --solved first-layer --depth 7",
    "count --moves U,R,L --within U,R2,L2 --depth 14",
    "count 4x4x4 --metric stm --frame fixed --solved centers --depth 6",
    "count megaminx --metric ftm --moves U,R,F --within U,R --depth 8",
    "count --pieces edges --goal-pieces DF,DB --neutral --depth all",
    "count --metric ftm --pieces corners --goal-moves U,D,R2,L2,F2,B2 --depth all",
    "count --pieces cross,DFR,FR --goal-pieces cross,DFR,FR --goal-moves D --depth all",
    "count --pieces corners:place,DF --goal-pieces DF --goal-moves D --classes --depth all",
    "count --metric stm --depth 6 --stats maxima",
    "count 4x4x4 --metric stm --depth 4 --stats reducing,symmetric",
    "count --moves U,R --metric ftm --stats maxima,symmetry-types --depth all",
    "count --moves U,R --metric listed --stats maxima --depth 24",
    "count pancakes-11 --stats maxima --depth all",
    "count lrx-22 --colors 0000000000011111111111 --stats maxima --depth all",
    "list --moves U,R --depth max",
    "list megaminx --depth 4 --classes",
    "list --metric stm --depth 9 --sample 1000 --seed 1",
    "list 2x2x2 --depth 11 --sample 10000 --seed 1",
    "list lrx-10 --depth 30 --sample 1000 --seed 1",
    "count lx-12 --depth all",
    "count top-spin-12 --depth all",
    "count burnt-pancakes-9 --depth all",
    "count reversals-11 --depth all",
    "count transpositions-11 --depth all",
    "count block-transpositions-10 --depth all",
    "count top-spin-18 --colors 000000111111222222 --depth all",
    "count pancakes-24 --colors 000000000000111111111111 --depth all",
    "count lrx-100 --depth 22",
]

TwsearchRows = list[tuple[float, int]]


@dataclass(frozen=True)
class Case:
    """The arguments of each program for one space. Equal `twsearch_arguments` share one run."""

    arguments: tuple[str, ...]
    twsearch_arguments: tuple[str, ...] = ()


@dataclass
class SpeedResult:
    """The measurements of one run."""

    name: str
    arguments: list[str]
    seconds: float
    megabytes: float
    depth: str = ""
    engine: str = ""
    nanoseconds_per_class: float = math.nan
    twsearch_seconds: float = math.nan
    failures: list[str] = field(default_factory=list)

    def get_sort_key(self) -> tuple[bool, float]:
        """Returns a key that is largest for failed runs, and then for the slowest classes."""
        cost = self.nanoseconds_per_class
        return bool(self.failures), 0 if math.isnan(cost) else cost

    def format_line(self) -> str:
        figures = [(self.seconds, 3), (self.megabytes, 0), (self.nanoseconds_per_class, 1)]
        figures += [(self.twsearch_seconds, 3), (self.seconds / self.twsearch_seconds, 3)]
        cells = ("" if math.isnan(value) else f"{value:.{digits}f}" for value, digits in figures)
        remark = "; ".join([*self.failures, shlex.join(self.arguments)])
        return LINE_FORMAT.format(self.name, self.depth, self.engine, *cells, remark)


def create_cube_case(path: Path, space: CubeSpace) -> Case:
    """Writes `space` to the definition file `path` for twsearch, and returns its case."""
    path.write_text(cube_file.format_definition(space.generators, space.pieces))
    metric_option = ["-q"] if space.metric.startswith("q") else []
    return Case(tuple(space.to_arguments()), (*metric_option, str(path)))


def create_cases(directory: Path, random_spaces: dict[str, CubeSpace]) -> dict[str, Case]:
    """Returns the cases of `random_spaces` and the fixed ones, with their files in `directory`."""
    spaces = random_spaces | {
        "stm": CubeSpace("stm", FACES + SLICE_MOVES, ALL_PIECES),
        "qstm": CubeSpace("qstm", FACES + SLICE_MOVES, ALL_PIECES),
        "atm": CubeSpace("atm", FACES + SLICE_MOVES + AXIAL_MOVES, ALL_PIECES),
    }
    cases = {name: create_cube_case(directory / f"{name}.tws", spaces[name]) for name in spaces}
    cases["ftm"] = Case(("--metric", "ftm"), ("SAMPLES/symm/3x3x3.tws",))
    cases["qtm"] = qtm = Case(("--metric", "qtm"), ("-q", "SAMPLES/symm/3x3x3.tws"))
    for setting in ["simd portable", "simd avx2", "threads 1", "memory 64MB", "engine levels"]:
        option, value = setting.split()
        arguments = (*qtm.arguments, f"--{option}", value)
        cases[f"qtm-{option}-{value}"] = Case(arguments, qtm.twsearch_arguments)
    for cube in ["4x4x4", "6x6x6"]:
        arguments = (cube, "--metric", "stm", "--frame", "fixed")
        cases[cube] = Case(arguments, (f"SAMPLES/symm/{cube}.tws",))
    cases["listed"] = Case(("--metric", "listed"))
    cases["costs"] = Case(("--moves", "U,D,R=2,L=2,F2=3,B2=3"))
    cases["supercube"] = Case(("--centers", "oriented"))
    cases["4x4x4-btm"] = Case(("4x4x4", "--metric", "btm"))
    cases["4x4x4-qbtm"] = Case(("4x4x4", "--metric", "qbtm"))
    return cases


@dataclass
class SpeedSweep:
    """Measures runs of `programs` that take about `seconds`."""

    programs: Programs
    seconds: float
    twsearch_cache: dict[tuple[str, ...], TwsearchRows] = field(default_factory=dict)

    def run_command(self, name: str, arguments: list[str]) -> tuple[SpeedResult, Any]:
        """Returns the result `name` of a run with `arguments`, and its JSON if it succeeded."""
        timeout_seconds = TIMEOUT_FACTOR * self.seconds
        run = self.programs.run_cubecensus([*arguments, "--format", "json"], timeout_seconds)
        result = SpeedResult(name, arguments, run.seconds, run.megabytes)
        if run.exit_code != 0:
            result.failures.append(f"FAILED ({' '.join(run.stderr.split())})")
        return result, json.loads(run.output) if run.exit_code == 0 else None

    def time_command(self, name: str, command: str, max_seconds: float) -> SpeedResult:
        """Returns the result `name` of `command`, which fails if it exceeds `max_seconds`."""
        result, _ = self.run_command(name, shlex.split(command))
        if result.seconds > max_seconds:
            result.failures.append("SLOW")
        return result

    def get_info(self, case: Case) -> Any:
        """Returns the JSON that describes the space of `case`."""
        return self.run_command("", ["info", *case.arguments, "--depth", "0"])[1] or {}

    def run_twsearch(self, case: Case) -> TwsearchRows:
        """Returns twsearch's rows for `case`, by the method that gets deepest, and then soonest."""
        arguments = case.twsearch_arguments
        if arguments not in self.twsearch_cache:
            methods = [["-F", *arguments]]
            if int(self.get_info(case).get("size") or 0) <= MAX_BIT_ARRAY_SIZE:
                methods.append(list(arguments))
            runs = (self.programs.run_twsearch(method, None, self.seconds) for method in methods)
            tables = [rows for rows in map(parse_twsearch_rows, runs) if rows]
            tables.sort(key=lambda rows: (-len(rows), rows[-1][0]))
            self.twsearch_cache[arguments] = tables[0] if tables else []
        return self.twsearch_cache[arguments]

    def count_case(self, name: str, case: Case, depth: int) -> tuple[SpeedResult, list[int]]:
        """Returns the result `name` and the rows of a count of `case` to `depth`."""
        result, census = self.run_command(name, ["count", *case.arguments, "--depth", str(depth)])
        if census is None:
            return result, []
        rows = [int(row["positions"]) for row in census["rows"]]
        result.depth = str(len(rows) - 1)
        result.engine = census["run"]["engine"]
        class_count = sum(rows) / self.get_info(case)["symmetries"]
        if class_count >= MIN_TIMED_CLASS_COUNT:
            result.nanoseconds_per_class = result.seconds * 1e9 / class_count
        return result, rows

    def compare_with_twsearch(self, name: str, case: Case) -> SpeedResult:
        """Returns the result `name` of a count of `case` as deep as twsearch gets."""
        expected = self.run_twsearch(case)
        result, rows = self.count_case(name, case, max(len(expected) - 1, 0))
        result.twsearch_seconds = expected[-1][0] if expected else math.nan
        if rows and rows != [position_count for _, position_count in expected]:
            result.failures.append("DIFFERENT TABLE")
        if result.seconds > max(result.twsearch_seconds / 2, MAX_TRIVIAL_SECONDS):
            result.failures.append("SLOW")
        return result

    def count_deep(self, name: str, case: Case) -> SpeedResult:
        """Returns the result `name` of a count of `case` as deep as the planner expects to get."""
        arguments = expand_samples(case.arguments, self.programs.samples_directory)
        planner = PlannerSweep(self.programs.cubecensus, self.seconds)
        return self.count_case(name, case, planner.find_depth(arguments, self.seconds))[0]


def sweep_speed(parser: argparse.ArgumentParser) -> bool:
    """Compares with twsearch, given the options of `parser`. Returns whether every run passed."""
    programs = Programs.from_command_line(parser)
    options = parser.parse_intermixed_args()
    sweep = SpeedSweep(programs, options.seconds)
    with tempfile.TemporaryDirectory() as directory:
        jobs = {}
        cases = create_cases(Path(directory), generate_spaces(options.seed, options.spaces))
        for name, case in cases.items():
            if case.twsearch_arguments:
                jobs[name] = partial(sweep.compare_with_twsearch, name, case)
            jobs[f"{name}+"] = partial(sweep.count_deep, f"{name}+", case)
        for prefix, commands, max_seconds in [
            ("trivial", TRIVIAL_COMMANDS, MAX_TRIVIAL_SECONDS),
            ("other", OTHER_COMMANDS, math.inf),
            ("feature", FEATURE_COMMANDS, math.inf),
        ]:
            for index, command in enumerate(commands):
                name = f"{prefix}-{index}"
                jobs[name] = partial(sweep.time_command, name, command, max_seconds)
        results = []
        for name in select_names(list(jobs), programs.patterns):
            results.append(jobs[name]())
            print(results[-1].format_line(), file=sys.stderr)
    headings = ["run", "depth", "engine", "seconds", "MB", "ns/class", "twsearch", "ratio", ""]
    print(LINE_FORMAT.format(*headings))
    for result in sorted(results, key=SpeedResult.get_sort_key, reverse=True):
        print(result.format_line())
    return not any(result.failures for result in results)


def sweep_planner(parser: argparse.ArgumentParser) -> bool:
    """Measures the planner, given the options of `parser`. Returns whether it met the targets."""
    add_selection_arguments(parser)
    options = parser.parse_intermixed_args()
    sweep = PlannerSweep(options.binary or build_release(), options.seconds)
    spaces = generate_spaces(options.seed, options.spaces)
    print(HEADING)
    results = []
    for name in select_names(list(spaces), options.names):
        results.append(sweep.measure_space(name, spaces[name].to_arguments()))
        print(results[-1].format_line(), flush=True)
    return print_summary(results)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--planner", action="store_true", help="measure the planner's accuracy")
    parser.add_argument("--seconds", type=float, default=3, help="the size of a run [default: 3]")
    parser.add_argument("--seed", type=int, default=1, help="selects the random spaces")
    parser.add_argument("--spaces", type=int, default=20, help="their number [default: 20]")
    # Each mode adds its own arguments to the parser.
    run_sweep = sweep_planner if "--planner" in sys.argv else sweep_speed
    return 0 if run_sweep(parser) else 1


if __name__ == "__main__":
    sys.exit(main())
