"""The results of the functions. Every count is a Python integer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ._tabular import Tabular


class Plan(NamedTuple):
    """How a count is made.

    Attributes:
        engine: The counting algorithm.
        simd: The instruction set.
        threads: The number of worker threads.
        depth: The last depth, or `None` for the whole space.
        estimated_seconds: The expected wall time.
        estimated_memory_bytes: The expected peak memory.
    """

    engine: str
    simd: str
    threads: int
    depth: int | None
    estimated_seconds: float
    estimated_memory_bytes: int


@dataclass(frozen=True, repr=False)
class Table(Tabular):
    """The checked rows of a count.

    Attributes:
        puzzle: The puzzle's name.
        metric: What counted as one move.
        positions: The number of positions at each depth, from 0.
        classes_sym: The number of symmetry classes at each depth, if requested.
        classes_sym_inv: The same under symmetry and inversion, where that applies.
        statistics: The columns that `stats` adds, by their keys in the command's CSV.
        is_complete: Whether the rows cover the whole space.
        mean: The mean distance, if they do.
        published_table: The name of the published table with which the rows agree, if any.
        plan: How the count was made.
        seconds: Its wall time.
    """

    puzzle: str
    metric: str
    positions: list[int]
    classes_sym: list[int] | None
    classes_sym_inv: list[int] | None
    statistics: Mapping[str, Sequence[int | float | None]]
    is_complete: bool
    mean: float | None
    published_table: str | None
    plan: Plan
    seconds: float

    @property
    def diameter(self) -> int | None:
        """The greatest distance from the goals, if the table is complete."""
        return len(self.positions) - 1 if self.is_complete else None

    def to_dict(self) -> Mapping[str, Sequence[object]]:
        """Returns the columns, under the keys of the command's CSV."""
        columns = {
            "depth": list(range(len(self.positions))),
            "positions": self.positions,
            "classes_sym": self.classes_sym,
            "classes_sym_inv": self.classes_sym_inv,
            **self.statistics,
        }
        return {key: values for key, values in columns.items() if values is not None}


@dataclass(frozen=True, repr=False)
class Syllables(Tabular):
    """The syllables of a space: the positions whose optimal words share no other position.

    Attributes:
        positions: The number of positions at each depth, from 0.
        syllables: The number of syllables at each depth.
        terms: By depth n and length i, the non-zero terms T[n,i] of the exact recurrence.
        is_complete: Whether the rows cover the whole space.
    """

    positions: list[int]
    syllables: list[int]
    terms: dict[tuple[int, int], int]
    is_complete: bool

    def to_dict(self) -> Mapping[str, Sequence[object]]:
        """Returns the columns, under the keys of the command's CSV."""
        depths = list(range(len(self.positions)))
        return {"depth": depths, "positions": self.positions, "syllables": self.syllables}


class Orbit(NamedTuple):
    """A set of pieces that the moves exchange, with their number and their orientations."""

    name: str
    piece_count: int
    orientation_count: int


class Info(NamedTuple):
    """The description of a space.

    Attributes:
        puzzle: The puzzle's name.
        metric: What counts as one move.
        moves: The names of the generators.
        size: The number of positions, unless only a search finds it.
        orbits: The sets of pieces that move.
        symmetry_count: The order of the group that defines the classes.
        has_inversion: Whether a position and its inverse have the same depth.
        notes: Remarks on how the definition was read.
        plan: How `count` would run with the same arguments, if it can.
        rejection: Otherwise, the reason.
    """

    puzzle: str
    metric: str
    moves: list[str]
    size: int | None
    orbits: list[Orbit]
    symmetry_count: int
    has_inversion: bool
    notes: list[str]
    plan: Plan | None
    rejection: str | None


class Estimate(NamedTuple):
    """One row, estimated from a sample of cosets.

    Attributes:
        positions: The estimated number of positions.
        low: The lower end of a 95% confidence interval.
        high: Its upper end.
        sampled_coset_count: The number of cosets in the sample.
        total_coset_count: The number of all cosets.
        core_hours: The estimated cost of counting the row.
    """

    positions: int
    low: int
    high: int
    sampled_coset_count: int
    total_coset_count: int
    core_hours: float


class Distance(NamedTuple):
    """The distance of one position from the goals.

    Attributes:
        distance: The distance, if the bounds meet.
        lower: A proved lower bound.
        upper: The cost of `solution`.
        solution: A verified sequence that solves the position, if one was found.
    """

    distance: int | None
    lower: int
    upper: int | None
    solution: str | None


class Position(NamedTuple):
    """A listed or sampled position.

    Attributes:
        depth: Its distance from the goals.
        sequence: A shortest sequence that reaches it from `goal`.
        goal: The position from which the sequence starts.
        facelets: On a cube, the stickers after the sequence, face by face: U R F D L B.
        permutation: Otherwise, the source index of each point after the sequence.
        class_size: With `classes`, the number of positions that it represents.
    """

    depth: int
    sequence: str
    goal: str
    facelets: str | None
    permutation: list[int] | None
    class_size: int | None
