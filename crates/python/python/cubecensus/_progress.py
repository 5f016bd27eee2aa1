"""Progress reports: to a callback, or as one line on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

# A run that ends sooner shows no progress unless it is requested.
AUTOMATIC_DELAY_SECONDS = 1.0
REFRESH_SECONDS = 0.2


class Progress(NamedTuple):
    """The progress of a run.

    Attributes:
        depth: The depth that is being counted.
        fraction: The estimated finished fraction of the run, from 0 to 1.
        positions: The approximate number of positions so far.
    """

    depth: int
    fraction: float
    positions: float


class ProgressLine:
    """A line on standard error that each report overwrites."""

    def __init__(self, delay_seconds: float) -> None:
        self._next_time = time.monotonic() + delay_seconds
        self._width = 0

    def show_progress(self, depth: int, fraction: float, positions: float) -> None:
        """Shows the report, unless the previous one is recent."""
        if time.monotonic() >= self._next_time:
            self._next_time = time.monotonic() + REFRESH_SECONDS
            text = f"depth {depth}: {fraction:.0%}, {positions:,.0f} positions".ljust(self._width)
            self._width = len(text)
            print(f"\r{text}", end="", file=sys.stderr, flush=True)

    def erase_line(self) -> None:
        """Removes the last report."""
        if self._width:
            print("\r" + " " * self._width, end="\r", file=sys.stderr, flush=True)


@contextmanager
def open_callback(
    progress: Callable[[Progress], object] | bool | None,
) -> Iterator[Callable[[int, float, float], object] | None]:
    """Yields the native callback for the option `progress`."""
    is_interactive = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if callable(progress):
        yield lambda *report: progress(Progress(*report))
    elif progress or (progress is None and is_interactive):
        line = ProgressLine(0 if progress else AUTOMATIC_DELAY_SECONDS)
        try:
            yield line.show_progress
        finally:
            line.erase_line()
    else:
        yield None
