"""The keyword arguments, and their conversion to the JSON that the native module reads."""

import json
import operator
import os
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, Protocol, SupportsIndex, TypeAlias, TypedDict

from . import _native
from ._errors import InputError
from ._progress import Progress

DEFAULT_PUZZLE = "3x3x3"
# The native module defines the space options, so a new one needs only an annotation here.
SPACE_DEFAULTS: dict[str, Any] = json.loads(_native.format_space_defaults())
# The command's names for options that the library calls otherwise.
ALIASES = {"goal": "goals", "colours": "colors", "centres": "centers"}
MAX_UNSIGNED = 2**64 - 1


class Array(Protocol):
    """A NumPy array, or a tensor."""

    def tolist(self) -> object:
        """Returns the items as nested lists."""


Permutation: TypeAlias = Iterable[SupportsIndex] | Array
PuzzleName: TypeAlias = str | os.PathLike[str] | None
Names: TypeAlias = str | Iterable[str] | None


class SpaceOptions(TypedDict, total=False):
    """The options that define a space. `None` selects the default.

    Attributes:
        generators: Instead of a puzzle: permutations as 0-based source indices, perhaps by name.
        definition: Instead of a puzzle: the text of a definition in any format.
        metric: What counts as one move: "qtm", "ftm", "listed", or a metric of a cube.
        moves: The generators, as in "U,R" or ["U", "R"].
        pieces: The pieces to track.
        colors: The colours of the goal, as in "0011" or [0, 0, 1, 1].
        frame: "free" if a rotated cube is the same position, or else "fixed".
        centers: "plain", "labelled" or "oriented".
        goal: The position or positions at distance 0.
        quotient: "antipodal" identifies opposite stickers.
        solved: Only positions in which these pieces are solved are counted.
        within: Only positions that these generators reach are counted.
        subset_from: The position that replaces solved in `solved` and `within`.
        goal_pieces: Every position in which these pieces are solved is a goal. A list is a union.
        goal_moves: A goal followed by any sequence of these moves is a goal.
        neutral: Whether the images of the goals under rotations are goals.
    """

    generators: Iterable[Permutation] | Mapping[str, Permutation] | Array | None
    definition: str | None
    metric: str | None
    moves: Names
    pieces: Names
    colors: str | Iterable[SupportsIndex | str] | Array | None
    frame: str | None
    centers: str | None
    goal: Names
    quotient: str | None
    solved: Names
    within: Names
    subset_from: str | None
    goal_pieces: Names
    goal_moves: Names
    neutral: bool


class RunOptions(SpaceOptions, total=False):
    """The options of every function.

    Attributes:
        threads: The number of worker threads; by default all that the process may use.
        memory: The limit for this call, in bytes or as in "8GB".
        simd: The instruction set: "auto", "portable", "avx2", "avx512" or "neon".
        progress: A function that receives a `Progress` about 20 times a second, or whether to
            show a line on standard error. By default a long run shows one in a terminal or a
            notebook.
    """

    threads: SupportsIndex | None
    memory: SupportsIndex | str | None
    simd: str | None
    progress: Callable[[Progress], object] | bool | None


class CountOptions(RunOptions, total=False):
    """The options of the functions that plan a count.

    Attributes:
        classes: Whether symmetry classes are counted, or listed, too.
        stats: Further columns, as in "branching,maxima".
        engine: The counting algorithm, such as "bitset"; by default the fastest.
        table_depth: The last depth that the cosets engine stores.
        cosets: The orbits that the positions of a coset share, such as "edges:place".
        run_dir: The directory for checkpoints. The same call resumes from it.
        no_checkpoint: Whether even a long count writes no checkpoints.
    """

    classes: bool
    stats: Names
    engine: str | None
    table_depth: SupportsIndex | None
    cosets: str | None
    run_dir: str | os.PathLike[str] | None
    no_checkpoint: bool


def convert_value(value: object) -> object:
    """Returns `value` as plain data: arrays and iterables as lists, and paths as strings."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, Mapping):
        return {str(key): convert_value(item) for key, item in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [convert_value(item) for item in value]
    if isinstance(value, SupportsIndex) and not isinstance(value, bool):
        return operator.index(value)
    return value


def convert_unsigned(name: str, value: SupportsIndex, max_value: int = MAX_UNSIGNED) -> int:
    """Returns `value`, the argument `name`, which must be from 0 to `max_value`."""
    number = operator.index(value)
    if not 0 <= number <= max_value:
        raise InputError(f"{name}: expected a number from 0 to {max_value}, not {number}")
    return number


def convert_option(name: str, value: object) -> object:
    """Returns `value` in the form that the library has for the option `name`."""
    value = convert_value(value)
    if isinstance(SPACE_DEFAULTS.get(name), list):
        items = value if isinstance(value, list) else [value]
        return [convert_option("", item) for item in items]
    if isinstance(value, list):
        # The last comma makes one colour of several characters a list, too.
        return ",".join(map(str, value)) + ("," if name == "colors" else "")
    return value


def load_space(
    puzzle: PuzzleName, options: Mapping[str, object], known_names: Collection[str], depth: object
) -> tuple[_native.Space, str]:
    """Returns the space of `puzzle` and `options`, and the other options with `depth` as JSON.

    Raises:
        TypeError: An option is neither a space option nor in `known_names`.
    """
    space_options: dict[str, object] = {}
    run_options = {"depth": convert_value(depth)}
    for given_name, value in options.items():
        name = ALIASES.get(given_name, given_name)
        if name not in SPACE_DEFAULTS and name not in known_names:
            raise TypeError(f"unexpected keyword argument {given_name!r}")
        if name in space_options:
            raise TypeError(f"the option {name!r} is given under two names")
        if value is not None and name not in ("generators", "definition", "progress"):
            target = space_options if name in SPACE_DEFAULTS else run_options
            target[name] = convert_option(name, value)
    puzzle_name, definition = select_puzzle(puzzle, options)
    space = _native.Space(puzzle_name, definition, json.dumps(space_options))
    return space, json.dumps(run_options)


def select_puzzle(puzzle: PuzzleName, options: Mapping[str, object]) -> tuple[str, str | None]:
    """Returns the name of the puzzle in `puzzle` or `options`, and any text that defines it."""
    generators, definition = options.get("generators"), options.get("definition")
    if sum(source is not None for source in (puzzle, generators, definition)) > 1:
        raise InputError("give only one of puzzle, generators and definition")
    if generators is not None:
        return "generators", json.dumps({"generators": convert_value(generators)})
    if isinstance(definition, str):
        return "definition", definition
    if definition is not None:
        raise TypeError(f"definition must be a str, not {type(definition).__name__}")
    if not isinstance(puzzle, str | os.PathLike | None):
        raise TypeError("puzzle must be a name or a path; pass permutations as generators=...")
    return DEFAULT_PUZZLE if puzzle is None else os.fsdecode(puzzle), None
