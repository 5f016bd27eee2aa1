"""The exceptions of the package."""

from ._results import Syllables, Table


class Error(Exception):
    """The base of every exception of the package."""


class InputError(Error, ValueError):
    """A puzzle, an option or a position is invalid."""


class UnreachableError(InputError):
    """No sequence of the moves solves the position."""


class InfeasibleError(Error):
    """The request exceeds the memory or would take over 30 days. The message has its cost."""


class CheckpointError(Error):
    """The run directory is in use, is corrupt, or belongs to another count."""


class CheckError(Error):
    """A self-check failed, or a row differs from its published value."""


class StoppedError(Error):
    """A run ended early, for lack of memory or disk.

    Attributes:
        table: The finished rows, if the run has rows.
    """

    table: Table | Syllables | None = None
