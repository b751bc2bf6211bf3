"""Operating-system locks. They end with their process, so a crash leaves none behind."""

import os
import time
import weakref
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import portalocker

_POLL_SECONDS = 0.01


class Lock:
    """A lock on a file, held until it is released or collected."""

    def __init__(self, path: Path, *, create: bool = False) -> None:
        self.file = path.open("ab" if create else "rb")
        self.release = weakref.finalize(self, _release, self.file, os.getpid())

    def share(self) -> None:
        portalocker.lock(self.file, portalocker.LOCK_SH)

    def own(self, seconds: float = 0) -> bool:
        """Take the lock alone, if that is possible within `seconds`."""
        deadline = time.monotonic() + seconds
        while True:
            try:
                portalocker.lock(self.file, portalocker.LOCK_EX | portalocker.LOCK_NB)
                return True
            except portalocker.AlreadyLocked:
                if time.monotonic() >= deadline:
                    return False
                time.sleep(_POLL_SECONDS)


def _release(file: IO[Any], owner: int) -> None:
    # A forked child shares the lock. Closing alone would leave it held, and the child must not undo it.
    if os.getpid() == owner:
        with suppress(OSError, portalocker.LockException):
            portalocker.unlock(file)
    file.close()


def is_held(path: Path) -> bool:
    try:
        lock = Lock(path)
    except FileNotFoundError:
        return False
    try:
        return not lock.own()
    finally:
        lock.release()
