"""Operating-system locks. They end with their process, so a crash leaves none behind."""

import time
import weakref
from pathlib import Path

import portalocker

_POLL_SECONDS = 0.01


class Lock:
    """A lock on a file, held until it is released or collected."""

    def __init__(self, path: Path, *, create: bool = False) -> None:
        self.file = path.open("ab" if create else "rb")
        self.release = weakref.finalize(self, self.file.close)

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


def is_held(path: Path) -> bool:
    try:
        lock = Lock(path)
    except FileNotFoundError:
        return False
    try:
        return not lock.own()
    finally:
        lock.release()
