"""Compares the planner's predictions and choices with measured counts."""

import json
import math
import shlex
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from timing import measure_cubecensus

ENGINES = ["cosets", "bitset", "levels", "bfs"]
MAX_DEPTH = 62
# A run that takes this many times the requested seconds is cancelled.
TIMEOUT_FACTOR = 8
MIN_PREDICTED_RUN_SECONDS = 1.0
"""A prediction is judged only if it or the run is longer than this."""
MIN_COMPARED_RUN_SECONDS = 0.1
"""Start-up dominates a shorter run, so its engine is not judged."""
MAX_PREDICTION_FACTOR = 2.0
MIN_ACCURATE_FRACTION = 0.9
MAX_ENGINE_FACTOR = 1.5
# An engine that is predicted to be this many times slower than `auto` was is not run.
MAX_RIVAL_FACTOR = 4.0
MEMORY_LIMITS_MB = [30, 60]
EXIT_REJECTED = 2
LINE_FORMAT = "{:10} {:>5} {:7} {:>9} {:>8} {:>6} {:>12}  {:24} {}"
HEADING = LINE_FORMAT.format(
    "space", "depth", "engine", "predicted", "measured", "ratio", "auto / best", "small memory", ""
)


@dataclass(frozen=True)
class PlannerResult:
    """The measurements of one space."""

    name: str
    arguments: list[str]
    depth: int
    engine: str
    predicted_seconds: float
    seconds: float
    """Infinite if the count failed or was cancelled."""
    best_engine: str
    best_seconds: float
    memory_outcomes: list[str]
    """For each of MEMORY_LIMITS_MB: ok, rejected, timeout, STOPPED or EXCEEDED."""

    def is_prediction_judged(self) -> bool:
        return max(self.seconds, self.predicted_seconds) > MIN_PREDICTED_RUN_SECONDS

    def is_prediction_accurate(self) -> bool:
        ratio = self.seconds / self.predicted_seconds
        return 1 / MAX_PREDICTION_FACTOR <= ratio <= MAX_PREDICTION_FACTOR

    def format_line(self) -> str:
        return LINE_FORMAT.format(
            self.name,
            self.depth,
            self.engine,
            f"{self.predicted_seconds:.3f}",
            f"{self.seconds:.3f}",
            f"{self.seconds / self.predicted_seconds:.2f}",
            f"{self.seconds / self.best_seconds:.2f} {self.best_engine:7}",
            ", ".join(self.memory_outcomes),
            shlex.join(self.arguments),
        )


@dataclass(frozen=True)
class PlannerSweep:
    """Measures counts by `binary` that are predicted to take up to `seconds`."""

    binary: str
    seconds: float

    def get_plan(self, arguments: Sequence[str]) -> Any:
        """Returns the plan for `arguments`; a rejected count takes forever."""
        info = measure_cubecensus(self.binary, ["info", *arguments, "--format", "json"])
        return json.loads(info.output).get("plan", {"estimated_seconds": math.inf})

    def find_depth(self, arguments: Sequence[str], seconds: float) -> int:
        """Returns the maximum depth for `arguments` that is predicted to take at most `seconds`."""

        def predict_seconds(depth: int) -> float:
            return float(self.get_plan([*arguments, "--depth", str(depth)])["estimated_seconds"])

        return max(bisect(range(MAX_DEPTH + 1), seconds, key=predict_seconds) - 1, 0)

    def time_count(self, arguments: Sequence[str], timeout_seconds: float) -> float:
        """Returns the seconds of a count with `arguments`, or infinity after `timeout_seconds`."""
        run = measure_cubecensus(self.binary, ["count", *arguments], timeout_seconds)
        return run.seconds if run.exit_code == 0 else math.inf

    def check_memory(self, arguments: Sequence[str], megabytes: int) -> str:
        """Returns the outcome of a count of the space `arguments` in `megabytes`."""
        limited = [*arguments, "--memory", f"{megabytes}MB"]
        depth = self.find_depth(limited, self.seconds / 2)
        command = ["count", *limited, "--depth", str(depth)]
        run = measure_cubecensus(self.binary, command, TIMEOUT_FACTOR * self.seconds)
        if run.megabytes > megabytes:
            return "EXCEEDED"
        if run.exit_code in (0, EXIT_REJECTED):
            return "ok" if run.exit_code == 0 else "rejected"
        return "timeout" if "interrupted" in run.stderr else "STOPPED"

    def measure_space(self, name: str, space_arguments: list[str]) -> PlannerResult:
        """Counts the space `name`, which `space_arguments` select, by `auto` and each engine."""
        depth = self.find_depth(space_arguments, self.seconds)
        arguments = [*space_arguments, "--depth", str(depth)]
        plan = self.get_plan(arguments)
        seconds = self.time_count(arguments, TIMEOUT_FACTOR * self.seconds)
        engine_seconds = {plan["engine"]: seconds}
        timeout_seconds = min(seconds, TIMEOUT_FACTOR * self.seconds)
        for engine in ENGINES:
            if engine == plan["engine"] or seconds < MIN_COMPARED_RUN_SECONDS:
                continue
            forced = [*arguments, "--engine", engine]
            if self.get_plan(forced)["estimated_seconds"] < MAX_RIVAL_FACTOR * timeout_seconds:
                engine_seconds[engine] = self.time_count(forced, timeout_seconds)
        best_engine = min(engine_seconds, key=engine_seconds.__getitem__)
        return PlannerResult(
            name,
            space_arguments,
            depth,
            plan["engine"],
            plan["estimated_seconds"],
            seconds,
            best_engine,
            engine_seconds[best_engine],
            [self.check_memory(space_arguments, megabytes) for megabytes in MEMORY_LIMITS_MB],
        )


def print_summary(results: Sequence[PlannerResult]) -> bool:
    """Prints the three accuracy figures of `results`, and returns whether all meet their target."""
    judged = [result for result in results if result.is_prediction_judged()]
    accurate_count = sum(result.is_prediction_accurate() for result in judged)
    print(
        f"Predicted within a factor of {MAX_PREDICTION_FACTOR:g}: {accurate_count} of {len(judged)}"
        f" runs over {MIN_PREDICTED_RUN_SECONDS:g} s (target: {MIN_ACCURATE_FRACTION:.0%})"
    )
    compared = [result for result in results if result.seconds >= MIN_COMPARED_RUN_SECONDS]
    ratios = [result.seconds / result.best_seconds for result in compared]
    close_count = sum(ratio <= MAX_ENGINE_FACTOR for ratio in ratios)
    print(
        f"auto within {MAX_ENGINE_FACTOR:g} times the best engine: {close_count} of {len(ratios)}"
        f" runs over {MIN_COMPARED_RUN_SECONDS:g} s, at worst {max(ratios, default=1):.2f}"
        " (target: all)"
    )
    outcomes = [outcome for result in results for outcome in result.memory_outcomes]
    stopped_count = outcomes.count("STOPPED")
    exceeded_count = outcomes.count("EXCEEDED")
    print(
        f"Of {len(outcomes) - outcomes.count('rejected')} counts accepted in little memory,"
        f" {stopped_count} stopped for memory and {exceeded_count} exceeded it (target: none)"
    )
    return (
        accurate_count >= MIN_ACCURATE_FRACTION * len(judged)
        and close_count == len(ratios)
        and stopped_count + exceeded_count == 0
    )
