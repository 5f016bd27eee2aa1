"""The functions of the package. Each releases the GIL, and stops on Ctrl-C."""

import secrets
from collections.abc import Iterable
from typing import Any, Literal, SupportsIndex, TypeVar, Unpack

from ._errors import StoppedError
from ._options import (
    Array,
    CountOptions,
    Permutation,
    PuzzleName,
    RunOptions,
    convert_unsigned,
    convert_value,
    load_space,
)
from ._progress import open_callback
from ._results import Distance, Estimate, Info, Orbit, Plan, Position, Syllables, Table
from ._tabular import Records

RUN_NAMES = RunOptions.__optional_keys__
COUNT_NAMES = CountOptions.__optional_keys__
MAX_POINT_INDEX = 2**32 - 1

AnyTable = TypeVar("AnyTable", Table, Syllables)


def count(
    puzzle: PuzzleName = None,
    *,
    depth: SupportsIndex | Literal["all"] | None = None,
    **options: Unpack[CountOptions],
) -> Table:
    """Counts, exactly, the positions at each distance from the goals.

    Args:
        puzzle: A cube such as "4x4x4", a built-in puzzle such as "lrx-12", or the path of a
            definition. The default is the 3x3x3.
        depth: The last depth. By default it is "all" if that takes about ten minutes or less, and
            otherwise what ten seconds allow.
        **options: See `CountOptions`, `RunOptions` and `SpaceOptions`.

    Raises:
        InputError: The puzzle or an option is invalid.
        InfeasibleError: The count would exceed the memory or the time limit.
        StoppedError: The memory or the disk ran out. The exception has the finished rows.
        CheckError: A self-check failed.
        CheckpointError: `run_dir` cannot be used.
    """
    space, request = load_space(puzzle, options, COUNT_NAMES, depth)
    with open_callback(options.get("progress")) as callback:
        result = space.count(request, callback)
    stop_reason = result.pop("stop_reason")
    result.update(statistics=pop_statistics(result), plan=Plan(**result["plan"]))
    return check_finished(Table(puzzle=space.puzzle, metric=space.metric, **result), stop_reason)


def info(
    puzzle: PuzzleName = None,
    *,
    depth: SupportsIndex | Literal["all"] | None = None,
    **options: Unpack[CountOptions],
) -> Info:
    """Describes a space and the plan for counting it. The arguments are those of `count`."""
    space, request = load_space(puzzle, options, COUNT_NAMES, depth)
    result = space.describe(request)
    size_bytes = result.pop("size_bytes")
    result.update(
        size=None if size_bytes is None else int.from_bytes(size_bytes, "little"),
        orbits=[Orbit(*orbit) for orbit in result["orbits"]],
        plan=result["plan"] and Plan(**result["plan"]),
    )
    return Info(puzzle=space.puzzle, metric=space.metric, **result)


def estimate(
    puzzle: PuzzleName = None,
    *,
    depth: SupportsIndex,
    samples: SupportsIndex | None = None,
    seed: SupportsIndex = 0,
    **options: Unpack[CountOptions],
) -> Estimate:
    """Estimates the positions at one depth, and the cost of counting them, from a sample of cosets.

    Args:
        puzzle: As for `count`.
        depth: The depth to estimate.
        samples: The number of cosets to count; by default what about ten seconds allow.
        seed: The seed of the random choice of cosets.
        **options: As for `count`.
    """
    space, request = load_space(puzzle, options, COUNT_NAMES, depth)
    sample_count = None if samples is None else convert_unsigned("samples", samples)
    with open_callback(options.get("progress")) as callback:
        result = space.estimate(request, callback, sample_count, convert_unsigned("seed", seed))
    result.update({key: int(result[key]) for key in ("positions", "low", "high")})
    return Estimate(**result)


def syllables(
    puzzle: PuzzleName = None,
    *,
    depth: SupportsIndex | Literal["all"] | None = None,
    **options: Unpack[RunOptions],
) -> Syllables:
    """Counts the syllables at each depth. `puzzle` and `depth` are as for `count`."""
    space, request = load_space(puzzle, options, RUN_NAMES, depth)
    with open_callback(options.get("progress")) as callback:
        result = space.count_syllables(request, callback)
    stop_reason = result.pop("stop_reason")
    result["terms"] = {(row_depth, length): term for row_depth, length, term in result["terms"]}
    return check_finished(Syllables(**result), stop_reason)


def distance(
    position: str | Permutation,
    puzzle: PuzzleName = None,
    *,
    depth: SupportsIndex | None = None,
    **options: Unpack[RunOptions],
) -> Distance:
    """Finds the distance of one position, or bounds on it, with a solution.

    Args:
        position: A move sequence, a facelet string, a KPuzzle pattern, or a permutation of the
            points as source indices.
        puzzle: As for `count`.
        depth: The result is exact up to this distance, however long that takes. By default it is
            exact in a space that can be counted in full, and otherwise after about a second.
        **options: See `RunOptions` and `SpaceOptions`.

    Raises:
        UnreachableError: No sequence of the moves solves the position.
    """
    return distances([position], puzzle, depth=depth, **options)[0]


def distances(
    positions: Iterable[str | Permutation] | Array,
    puzzle: PuzzleName = None,
    *,
    depth: SupportsIndex | None = None,
    **options: Unpack[RunOptions],
) -> Records[Distance]:
    """Returns the `distance` of each of `positions`. The search tables are built only once."""
    items = convert_value(positions)
    if not isinstance(items, list):
        raise TypeError("positions must be a list; for one position, call distance")
    inputs: list[str | list[int]] = [
        item
        if isinstance(item, str)
        else [convert_unsigned("position", source, MAX_POINT_INDEX) for source in item]
        for item in items
    ]
    space, request = load_space(puzzle, options, RUN_NAMES, depth)
    with open_callback(options.get("progress")) as callback:
        results = space.find_distances(request, callback, inputs)
    return Records(
        Distance(result["lower"] if result["lower"] == result["upper"] else None, **result)
        for result in results
    )


def list_positions(
    puzzle: PuzzleName = None,
    *,
    depth: SupportsIndex | Literal["max"],
    limit: SupportsIndex | None = None,
    **options: Unpack[CountOptions],
) -> Records[Position]:
    """Lists the positions at one distance. The list is not covered by the option `memory`.

    Args:
        puzzle: As for `count`.
        depth: The distance, or "max" for the antipodes.
        limit: The maximum length of the list.
        **options: As for `count`. With `classes`, one position of each symmetry class is listed.
    """
    space, request = load_space(puzzle, options, COUNT_NAMES, depth)
    max_count = None if limit is None else convert_unsigned("limit", limit)
    with open_callback(options.get("progress")) as callback:
        results = space.list_positions(request, callback, max_count)
    return Records(map(Position._make, results))


def sample_positions(
    puzzle: PuzzleName = None,
    *,
    depth: SupportsIndex | Literal["max"],
    sample: SupportsIndex,
    seed: SupportsIndex | None = None,
    **options: Unpack[RunOptions],
) -> Records[Position]:
    """Draws positions at one distance, independently and exactly uniformly.

    Args:
        puzzle: As for `count`.
        depth: The distance, or "max" for the antipodes.
        sample: The number of draws.
        seed: A seed gives the same draws on any machine. By default it is random.
        **options: See `RunOptions` and `SpaceOptions`.
    """
    space, request = load_space(puzzle, options, RUN_NAMES, depth)
    sample_count = convert_unsigned("sample", sample)
    seed = secrets.randbits(64) if seed is None else convert_unsigned("seed", seed)
    with open_callback(options.get("progress")) as callback:
        results = space.sample_positions(request, callback, sample_count, seed)
    return Records(map(Position._make, results))


def pop_statistics(result: dict[str, Any]) -> dict[str, list[int | float | None]]:
    """Removes the statistics by depth from the native `result`, and returns them by column."""
    columns: dict[str, list[int | float | None]] = {}
    if branching_factors := result.pop("branching_factors"):
        columns["branching_factor"] = branching_factors
    for row in result.pop("statistics"):
        for key, value in row:
            columns.setdefault(key, []).append(value)
    type_rows = result.pop("symmetry_types")
    for name in sorted({name for row in type_rows for name in row}):
        columns[name] = [row.get(name, 0) for row in type_rows]
    return columns


def check_finished(table: AnyTable, stop_reason: str | None) -> AnyTable:
    """Returns `table`, or raises an exception that holds it if there is a `stop_reason`."""
    if stop_reason is None:
        return table
    error = StoppedError(f"{stop_reason}, after {len(table.positions)} rows")
    error.table = table
    raise error
