"""The readers of one version, each made on first use."""

from vsmdb.count.kinds import space_of
from vsmdb.query.reader import Reader
from vsmdb.runtime.memo import Memo
from vsmdb.smooth.model import Model
from vsmdb.storage.version import Version
from vsmdb.weight.space import Side
from vsmdb.weight.weights import Weights


class Readers:
    def __init__(self, version: Version) -> None:
        self.version = version
        self._weights = Memo()
        self._readers = Memo()

    def weights(self, space: str) -> Weights:
        return self._weights.get(space, lambda: Weights(self.version, space, space_of(self.version.manifest, space)))

    def reader(self, space: str, side: Side) -> Reader:
        return self._readers.get((space, side), lambda: self._open(space, side))

    def close(self) -> None:
        for weights in list(self._weights.values.values()):
            weights.close()

    def _open(self, space: str, side: Side) -> Reader:
        self.version.budget.require("querying", self.version.manifest.next_word)
        weights, fit = self.weights(space), self.version.manifest.fits.get(space)
        return Reader(weights, Model(weights, fit) if fit else None, side)
