"""Progress of long work, shown on standard error when that is a terminal."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_QUIET_SECONDS = 0.5
_on_screen = threading.Lock()  # a terminal has room for one live line


@contextmanager
def progress(description: str, total: float | None = None, unit: str = "") -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the amount just done. Work that ends quickly shows nothing."""
    started, done = time.monotonic(), 0.0
    visible = sys.stderr is not None and sys.stderr.isatty()
    bar: Any = None

    def advance(amount: float) -> None:
        nonlocal bar, done
        done += amount
        if bar is None and visible and time.monotonic() - started > _QUIET_SECONDS and _on_screen.acquire(False):
            bar = _start_bar(description, total, unit)
        if bar is not None:
            bar.update(bar.task_ids[0], completed=done)

    try:
        yield advance
    finally:
        if bar is not None:
            bar.stop()
            _on_screen.release()


def _start_bar(description: str, total: float | None, unit: str) -> Any:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    amount = "{task.percentage:.0f}%" if total else "{task.completed:,.0f} " + unit
    bar = Progress(
        description,
        BarColumn(),
        amount,
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    bar.add_task("", total=total)
    bar.start()
    return bar
