"""Proposing multi-word terms from the stored tokens."""

from typing import NamedTuple

from vsmdb.errors import require_choice, require_flag, require_integer
from vsmdb.query.questions import checked_k
from vsmdb.runtime.arrow import from_strings, table_of
from vsmdb.storage.relations import Relations
from vsmdb.storage.sql import literal, statement, with_steps
from vsmdb.storage.tables import TOKENS
from vsmdb.storage.version import Version
from vsmdb.text.analyzer import Analyzer

MEASURES = ("log_likelihood", "npmi")


class Phrase(NamedTuple):
    phrase: str
    n: int
    log_likelihood: float
    npmi: float


def phrases_query(relations: Relations) -> str:
    tokens, vocabulary = f"FROM {relations.live(TOKENS)}", f"FROM {relations.vocabulary()}"
    return with_steps(statement("store/phrases"), tokens=tokens, vocabulary=vocabulary)


def best_phrases(version: Version, k: int | None, measure: str, min_count: int, stop_words: bool) -> list[Phrase]:
    k = checked_k(k)
    require_choice("measure", measure, MEASURES)
    require_integer("min_count", min_count, 1)
    require_flag("stop_words", stop_words)
    analyzer = Analyzer(**version.manifest.analyzer)
    best = statement(
        "store/best_phrases",
        phrases=f"({phrases_query(version.relations)})",
        measure=measure,
        min_count=literal(min_count),
        k="NULL" if k is None else literal(k),
        tag=literal("/[^/]*$" if analyzer.key_tag else "^$"),
    )
    stopped = table_of({"word": from_strings([] if stop_words else sorted(analyzer.stop_set))})
    return [Phrase(*row) for row in version.engine.rows(best, stopped=stopped)]
