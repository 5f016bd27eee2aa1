"""Measures the wall time and peak memory of whole processes, through GNU time."""

import argparse
import math
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
THREAD_COUNT = "2"
TWSEARCH_ROW = re.compile(r"Dist (\d+) cnt (\d+) tot \d+(?: scnt (\d+))?")


@dataclass(frozen=True)
class Measurement:
    """The output and resource usage of a process that has exited."""

    timed_lines: list[tuple[float, str]]
    """Each line of standard output, with the elapsed seconds at which it was read."""
    stderr: str
    exit_code: int
    seconds: float
    megabytes: float

    @property
    def output(self) -> str:
        return "".join(line for _, line in self.timed_lines)


def measure_process(
    command: Sequence[str],
    timeout_seconds: float = math.inf,
    is_last_line: Callable[[str], bool] = lambda _: False,
) -> Measurement:
    """Runs `command` until it exits, a line satisfies `is_last_line`, or `timeout_seconds` pass."""
    # A background script ignores SIGINT, and `command` would inherit that and never stop.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # An exception, unlike the default action, also stops `command`.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.NamedTemporaryFile("r") as usage_file, tempfile.TemporaryFile("w+") as stderr:
        start = time.perf_counter()
        process = subprocess.Popen(
            ["time", "--format=%M", f"--output={usage_file.name}", *command],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=stderr,
            text=True,
            start_new_session=True,
        )

        def interrupt_process() -> None:
            # GNU time ignores SIGINT, so it still reports the peak memory.
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGINT)

        timer = threading.Timer(min(timeout_seconds, threading.TIMEOUT_MAX), interrupt_process)
        timer.start()
        timed_lines = []
        try:
            for line in process.stdout or []:
                timed_lines.append((time.perf_counter() - start, line))
                if is_last_line(line):
                    break
            else:
                process.wait()
            seconds = time.perf_counter() - start
        finally:
            timer.cancel()
            interrupt_process()
            process.communicate()
        stderr.seek(0)
        megabytes = int(usage_file.read().split()[-1]) * 1024 / 1e6
        return Measurement(timed_lines, stderr.read(), process.returncode, seconds, megabytes)


@cache
def accepts_threads(binary: str, subcommand: str) -> bool:
    """Returns whether `subcommand` of `binary` has the option --threads."""
    return "--threads" in measure_process([binary, subcommand, "--help"]).output


def measure_cubecensus(
    binary: str, arguments: Sequence[str], timeout_seconds: float = math.inf
) -> Measurement:
    """Runs `binary` with `arguments`, by default on two threads, for at most `timeout_seconds`."""
    needs_threads = "--threads" not in arguments and accepts_threads(binary, arguments[0])
    thread_option = ["--threads", THREAD_COUNT] if needs_threads else []
    return measure_process([binary, *arguments, *thread_option], timeout_seconds)


def expand_samples(arguments: Sequence[str], samples_directory: Path) -> list[str]:
    """Replaces SAMPLES in `arguments` with `samples_directory`."""
    return [argument.replace("SAMPLES", str(samples_directory)) for argument in arguments]


def select_names(names: Sequence[str], patterns: Sequence[str]) -> list[str]:
    """Returns the `names` that match one of `patterns`, or all if there is no pattern."""
    for pattern in patterns:
        if not any(fnmatch(name, pattern) for name in names):
            sys.exit(f"no run matches {pattern}; the runs are {' '.join(names)}")
    return [name for name in names if any(fnmatch(name, pattern) for pattern in patterns or "*")]


@dataclass(frozen=True)
class Programs:
    """cubecensus and twsearch, each on two threads unless its arguments say otherwise."""

    cubecensus: str
    twsearch: str
    samples_directory: Path
    patterns: list[str]

    @staticmethod
    def from_command_line(parser: argparse.ArgumentParser) -> "Programs":
        """Adds the shared arguments to `parser`, parses them, and builds cubecensus if needed."""
        parser.formatter_class = argparse.RawDescriptionHelpFormatter
        parser.add_argument("twsearch", help="a twsearch binary")
        parser.add_argument("samples", type=Path, help="its samples directory")
        add_selection_arguments(parser)
        options = parser.parse_intermixed_args()
        for program in ["time", options.twsearch, options.binary or "cargo"]:
            if not shutil.which(program):
                parser.error(f"`{program}` is not an executable program")
        if not (options.samples / "symm/3x3x3.tws").is_file():
            parser.error(f"{options.samples} has no symm/3x3x3.tws")
        binary = options.binary or build_release()
        return Programs(binary, options.twsearch, options.samples, options.names)

    def run_cubecensus(
        self, arguments: Sequence[str], timeout_seconds: float = math.inf
    ) -> Measurement:
        """Runs cubecensus with `arguments` for at most `timeout_seconds`."""
        expanded = expand_samples(arguments, self.samples_directory)
        return measure_cubecensus(self.cubecensus, expanded, timeout_seconds)

    def run_twsearch(
        self, arguments: Sequence[str], depth: int | None, timeout_seconds: float = math.inf
    ) -> Measurement:
        """Runs twsearch with `arguments` until it prints `depth` or `timeout_seconds` pass."""
        command = self.build_twsearch_command(arguments)
        row_prefix = f"Dist {depth} "
        return measure_process(command, timeout_seconds, lambda line: line.startswith(row_prefix))

    def build_twsearch_command(self, arguments: Sequence[str]) -> list[str]:
        """Returns the command that makes twsearch count by depth, with `arguments`."""
        expanded = expand_samples(arguments, self.samples_directory)
        return [self.twsearch, "-g", "-t", THREAD_COUNT, "-M", "16000", *expanded]


def add_selection_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds to `parser` the arguments that select the runs and the binary to measure."""
    parser.add_argument("names", nargs="*", help="the runs to make, or patterns such as '12q*'")
    parser.add_argument("--binary", help="measure this cubecensus, not a new release build")


def parse_twsearch_rows(measurement: Measurement) -> list[tuple[float, int]]:
    """Returns the elapsed seconds and the position count of each row in `measurement`."""
    rows = ((seconds, TWSEARCH_ROW.match(line)) for seconds, line in measurement.timed_lines)
    return [(seconds, int(row[3] or row[2])) for seconds, row in rows if row and row[2] != "0"]


def build_release(source_directory: Path = ROOT) -> str:
    """Builds the workspace in `source_directory`, and returns the path of its binary."""
    target_directory = source_directory / "target"
    command = ["cargo", "build", "--release", "--target-dir", str(target_directory)]
    subprocess.run(command, cwd=source_directory, check=True)
    return str(target_directory / "release/cubecensus")
