"""Progress, cancellation, the GIL and checkpoints."""

import signal
import sys
import threading
from pathlib import Path

import pytest

import cubecensus

# This count takes minutes, so a test ends only by cancelling it.
LONG_COUNT: cubecensus.CountOptions = {"threads": 1, "memory": "2GB", "no_checkpoint": True}
LONG_DEPTH = 12


class CancelledError(Exception):
    """Raised by a progress callback."""


def cancel_run(progress: cubecensus.Progress) -> None:
    assert 0 <= progress.fraction <= 1
    raise CancelledError


def test_an_exception_in_the_callback_cancels_the_count() -> None:
    options: cubecensus.CountOptions = {**LONG_COUNT, "progress": cancel_run}
    with pytest.raises(CancelledError):
        cubecensus.count(depth=LONG_DEPTH, **options)


def test_another_thread_runs_during_a_count_and_interrupts_it() -> None:
    has_started = threading.Event()

    def interrupt_count() -> None:
        has_started.wait()
        signal.raise_signal(signal.SIGINT)

    options: cubecensus.CountOptions = {**LONG_COUNT, "progress": lambda _: has_started.set()}
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    previous_interval = sys.getswitchinterval()
    # The interpreter then never preempts this thread, so only a released GIL lets the other run.
    sys.setswitchinterval(3600)
    try:
        threading.Thread(target=interrupt_count, daemon=True).start()
        with pytest.raises(KeyboardInterrupt):
            cubecensus.count(depth=LONG_DEPTH, **options)
    finally:
        sys.setswitchinterval(previous_interval)
        signal.signal(signal.SIGINT, previous_handler)


def test_the_progress_line_goes_to_standard_error(capsys: pytest.CaptureFixture[str]) -> None:
    cubecensus.count("lrx-9", progress=False)
    assert capsys.readouterr() == ("", "")
    cubecensus.count("lrx-9", progress=True)
    assert "positions" in capsys.readouterr().err


def test_a_cancelled_count_leaves_a_checkpoint_for_its_space_only(tmp_path: Path) -> None:
    with pytest.raises(CancelledError):
        cubecensus.count(
            depth=LONG_DEPTH, threads=1, memory="2GB", run_dir=tmp_path, progress=cancel_run
        )
    with pytest.raises(cubecensus.CheckpointError):
        cubecensus.count("lrx-6", run_dir=tmp_path)
