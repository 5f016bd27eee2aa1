"""Exact counts of the positions at each distance from solved, in puzzles and Cayley graphs.

Keyword arguments are the options of the `cubecensus` command, with `_` for `-`.

>>> import cubecensus
>>> cubecensus.count(metric="qtm", depth=4).positions
[1, 12, 114, 1068, 10011]
>>> cubecensus.count(generators=[[1, 2, 3, 0], [1, 0, 2, 3]]).positions
[1, 3, 5, 6, 5, 3, 1]
"""

from . import _native
from ._errors import (
    CheckError,
    CheckpointError,
    Error,
    InfeasibleError,
    InputError,
    StoppedError,
    UnreachableError,
)
from ._functions import (
    count,
    distance,
    distances,
    estimate,
    info,
    list_positions,
    sample_positions,
    syllables,
)
from ._options import CountOptions, RunOptions, SpaceOptions
from ._progress import Progress
from ._results import Distance, Estimate, Info, Orbit, Plan, Position, Syllables, Table
from ._tabular import Records

__version__ = _native.VERSION

__all__ = [
    "CheckError",
    "CheckpointError",
    "CountOptions",
    "Distance",
    "Error",
    "Estimate",
    "InfeasibleError",
    "Info",
    "InputError",
    "Orbit",
    "Plan",
    "Position",
    "Progress",
    "Records",
    "RunOptions",
    "SpaceOptions",
    "StoppedError",
    "Syllables",
    "Table",
    "UnreachableError",
    "count",
    "distance",
    "distances",
    "estimate",
    "info",
    "list_positions",
    "sample_positions",
    "syllables",
]
