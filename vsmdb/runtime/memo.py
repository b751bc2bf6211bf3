"""Values that are computed once, on first use, even when threads ask together."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

Value = TypeVar("Value")


class Memo:
    def __init__(self, values: dict[Hashable, Any] | None = None) -> None:
        self.values = values or {}
        self._locks: dict[Hashable, threading.Lock] = {}

    def get(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        if key not in self.values:
            with self._locks.setdefault(key, threading.Lock()):
                if key not in self.values:
                    self.values[key] = compute()
        return self.values[key]
