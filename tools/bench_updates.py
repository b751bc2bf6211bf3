"""Measure updates, refits and the memory budget on the `words` space, and print the tables of docs/benchmarks.md.

Usage: python tools/bench_updates.py SHARED_FOLDER WORK_FOLDER [--only JOB,...]
"""

import random
import shutil
import statistics
import sys
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np
from corpora import documents, linked_copy
from measuring import (
    VSMDB,
    Usage,
    benchmark_arguments,
    mean_seconds,
    print_header,
    print_race,
    print_row,
    shown,
    timed,
    watch,
)
from tenfold import write_tenfold

import vsmdb

QUERIES = """
import random, sys, vsmdb
with vsmdb.open(sys.argv[1], memory=sys.argv[2]) as db:
    for word in "violin paris king water run blue science river love computer".split() * 3:
        db.words.neighbors(word, mode=sys.argv[3])
"""


class Measurements:
    def __init__(self, data: Path, work: Path) -> None:
        self.data, self.work = data, work
        self.corpus = data / "corpora/wiki-a.jsonl.zst"

    def build(self, name: str, corpus: Path, memory: str) -> Usage:
        shutil.rmtree(self.work / name, ignore_errors=True)
        return watch(self.work, *VSMDB, "build", self.work / name, corpus, "--spaces", "words", "--memory", memory)

    @cached_property
    def full_build(self) -> Usage:
        return sorted(self.build("wiki-a.vsm", self.corpus, "20GB") for _ in range(3))[1]

    @cached_property
    def tenfold_corpus(self) -> Path:
        if not (path := self.work / "tenfold.jsonl.zst").exists():
            write_tenfold(self.data, path)
        return path

    @cached_property
    def tenfold_store(self) -> Path:
        if not (path := self.work / "tenfold.vsm").exists():
            self.build(path.name, self.tenfold_corpus, "1GB")
        return path

    @cached_property
    def hundredths(self) -> list[list[dict]]:
        """Batches of new documents, each with 1% of wiki-a's text."""
        unseen = list(documents(self.data / "corpora/wiki-b.jsonl.zst"))
        random.Random(0).shuffle(unseen)
        size = sum(len(document["text"]) for document in documents(self.corpus)) / 100
        ends = np.cumsum([len(document["text"]) for document in unseen]).searchsorted(size * np.arange(7))
        return [[each | {"id": "new " + each["id"]} for each in unseen[a:b]] for a, b in pairwise(ends)]

    def update_seconds(self, store: Path, mode: str) -> tuple[float, float]:
        """Medians for adding and for deleting 1%, each on a fresh copy and with the next query, after a warm-up."""
        adds, deletes = [], []
        for round_number, batch in enumerate(self.hundredths):
            with linked_copy(store) as db:
                adds.append(timed(lambda db=db, batch=batch: (db.add(batch), db.words.neighbors("violin", mode=mode))))
            with linked_copy(store) as db:
                ids = [each["id"] for each in documents(self.corpus)][round_number::100]
                deletes.append(timed(lambda db=db, ids=ids: (db.delete(ids), db.words.neighbors("violin", mode=mode))))
        return statistics.median(adds[1:]), statistics.median(deletes[1:])

    def updates(self) -> None:
        build = self.full_build.seconds
        print_header("job", "time", "against", "its time", "times faster")
        for mode in ("dense", "sparse"):
            for verb, seconds in zip(
                ("add", "delete"), self.update_seconds(self.work / "wiki-a.vsm", mode), strict=True
            ):
                print_race(f"{verb} 1%, then a {mode} query", seconds, "a full build", build)

    def scaling(self) -> None:
        small, large = (self.update_seconds(store, "dense") for store in (self.work / "wiki-a.vsm", self.tenfold_store))
        print_header("job", "tenfold store", "wiki-a", "times slower")
        for verb, here, there in zip(("add", "delete"), large, small, strict=True):
            print_row(f"{verb} 1% of wiki-a, then a dense query", shown(here), shown(there), f"{here / there:.1f}")

    def refit(self) -> None:
        seconds = {}
        for cold in (False, True):
            with linked_copy(self.work / "wiki-a.vsm") as db:
                db.add(list(documents(self.data / "corpora/wiki-b.jsonl.zst"))[::10])
                seconds[cold] = timed(lambda db=db, cold=cold: db.fit(cold=cold))
        print_header("job", "time", "against", "its time", "times faster")
        print_race("refit after 10% growth", seconds[False], "a cold fit", seconds[True])

    def folding(self) -> None:
        def neighbours(db: vsmdb.Database) -> list[set[str]]:
            return [{match.key for match in db.words.neighbors(word)} for word in words]

        with vsmdb.open(self.work / "wiki-a.vsm") as old, linked_copy(old.path) as db:
            db.add_files(self.data / "corpora/wiki-b.jsonl.zst")
            before, after = (dict(each.sql("SELECT word, n FROM vocabulary").fetchall()) for each in (old, db))
            words = random.Random(0).sample(
                sorted(word for word, n in before.items() if n >= 5 and after[word] >= 2 * n), 1000
            )
            found = {"stale vectors": neighbours(old), "folded in": neighbours(db)}
            db.fit(cold=True)
            refitted = neighbours(db)
        print_header("after adding wiki-b, for words whose count doubled", "top-10 overlap with a refit")
        for name, lists in found.items():
            print_row(name, f"{np.mean([len(a & b) for a, b in zip(lists, refitted, strict=True)]) / 10:.2f}")

    def commits(self) -> None:
        def query_seconds(db: vsmdb.Database) -> dict[str, float]:
            asks = {
                "dense neighbours": db.words.neighbors,
                "sparse neighbours": lambda word: db.words.neighbors(word, mode="sparse"),
                "`words.ppmi WHERE target = ...`": lambda word: db.sql(
                    "FROM words.ppmi WHERE target = ?", [word]
                ).fetchall(),
            }
            return {name: min(mean_seconds(ask, words) for _ in range(3)) for name, ask in asks.items()}

        texts = (each["text"].split("\n\n")[0] for each in documents(self.data / "corpora/wiki-b.jsonl.zst"))
        with linked_copy(self.work / "wiki-a.vsm") as db:
            words = random.Random(0).sample(db.words.keys(), 100)
            commit = mean_seconds(db.add, [next(texts) for _ in range(1000)])
            segments, split = db.info()["segments"], query_seconds(db)
            compacting = timed(db.compact)
            whole = query_seconds(db)
        print_header(
            f"after 1,000 commits of {shown(commit)}",
            f"{segments} segments",
            f"compacted in {shown(compacting)}",
            "ratio",
        )
        for name, seconds in split.items():
            print_row(name, shown(seconds), shown(whole[name]), f"{seconds / whole[name]:.2f}")

    def memory(self) -> None:
        print_header("job", "budget", "time", "against wiki-a unbounded", "peak private memory")
        builds = [
            ("wiki-a", "20GB", self.full_build),
            ("wiki-a", "512MB", self.build("bounded.vsm", self.corpus, "512MB")),
        ]
        builds.append(("the tenfold corpus", "1GB", self.build("tenfold.vsm", self.tenfold_corpus, "1GB")))
        for name, budget, usage in builds:
            print_row(
                f"build {name}", budget, shown(usage.seconds), f"{usage.seconds / self.full_build.seconds:.2f}", usage
            )

    def query_memory(self) -> None:
        print_header("job on the tenfold store", "budget", "time", "peak private memory")
        shutil.rmtree(self.tenfold_store / "cache", ignore_errors=True)
        for job in ("dense queries", "sparse queries, making the cache", "sparse queries"):
            usage = watch(self.work, sys.executable, "-c", QUERIES, self.tenfold_store, "300MB", job.split()[0])
            print_row(f"30 {job}", "300MB", shown(usage.seconds), usage)


def main() -> None:
    arguments = benchmark_arguments(__doc__, "updates,refit,folding,commits,memory,scaling,query_memory")
    measurements = Measurements(arguments.shared / "data", arguments.work)
    if not (arguments.work / "wiki-a.vsm").exists():
        measurements.build("wiki-a.vsm", measurements.corpus, "2GB")
    for job in arguments.only:
        getattr(measurements, job)()


if __name__ == "__main__":
    main()
