import itertools
from pathlib import Path

import pytest

import vsmdb

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture
def shared_data():
    if not (SHARED / "data").is_dir():
        pytest.skip("the public corpora in ../shared/data are absent")
    return SHARED / "data"


@pytest.fixture
def store(tmp_path):
    """Makes stores of given documents. `words` counts plainly and hides nothing, unless settings say otherwise."""
    handles, numbers = [], itertools.count()

    def make(documents=(), analyzer=None, spaces=None, **settings):
        words = vsmdb.WordContext(**{"window": 2, "decay": "none", "min_count": 1} | settings)
        db = vsmdb.create(tmp_path / f"{next(numbers)}.vsm", spaces=spaces or {"words": words}, analyzer=analyzer)
        handles.append(db)
        db.add(documents)
        return db

    yield make
    for db in handles:
        db.close()
