"""A kind of space: its settings, and how it turns tokens into events."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING

from vsmdb.weight.space import SpaceSettings

if TYPE_CHECKING:
    from vsmdb.count.occurrences import Occurrences, Task


@dataclass(frozen=True, kw_only=True)
class SpaceKind(SpaceSettings):
    @abstractmethod
    def cell_tasks(self, occurrences: "Occurrences") -> "list[Task]":
        """Tasks that together yield the batch's cells."""
