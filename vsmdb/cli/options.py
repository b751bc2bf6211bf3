"""Arguments that several commands share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

import vsmdb
from vsmdb.cli.output import FORMATS
from vsmdb.database import DEFAULT_WAIT
from vsmdb.runtime.budget import DEFAULT_MEMORY

Command = Callable[..., Any]


def together(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def given(**options: Any) -> dict[str, Any]:
    """The options that the user typed; the library has the defaults of the others."""
    return {name: value for name, value in options.items() if value is not None}


resources = together(
    click.option("--memory", default=DEFAULT_MEMORY, show_default=True, help="Bound on the process's private memory."),
    click.option("--threads", type=int, help="At most this many threads."),
)
wait = click.option(
    "--wait", type=float, default=DEFAULT_WAIT, show_default=True, help="Seconds to wait for another writer."
)
space = click.option("--space", default="words", show_default=True, help="The space; NAME.T is its transpose.")
mode = click.option("--mode", help="sparse, dense, or for pairs blend; by default the last that is fitted.")
output = click.option("--format", "output", type=click.Choice(FORMATS), default="table", show_default=True)
encoding = click.option("--encoding", default="utf-8", show_default=True, help="For files without a byte order mark.")

reading = together(
    click.option("--lines", is_flag=True, help="Make each line of a text file, or sentence of CoNLL-U, a document."),
    click.option("--input-format", "format", help="Such as csv or jsonl.gz; by default the end of each file's name."),
    encoding,
    click.option("--text-column", default="text", show_default=True, help="The column of a table that holds the text."),
    click.option("--id-column", help="The column that holds the ids; by default `id`, if there is one."),
)
analysis = together(
    click.option("--language", default="en", show_default=True, help="The code of the text's language."),
    click.option("--stem", is_flag=True, help="Reduce words to their Snowball stems."),
    click.option("--fold-accents", is_flag=True, help="Read café as cafe."),
    click.option("--segment/--no-segment", default=True, help="Cut Chinese and other scripts without spaces."),
    click.option("--simplify/--no-simplify", default=True, help="Read traditional Chinese characters as simplified."),
    click.option("--stop-words", metavar="FILE", help="One word a line, or `none`; by default the language's list."),
    click.option("--terms", metavar="FILE", help="Expressions that count as one word, one a line."),
    click.option("--key", default="form", show_default=True, help="For annotated input: such as lemma or lemma/pos."),
)
fitting = together(
    click.option("--dim", type=int, help="Dimensions; by default 300, and fewer for a small corpus."),
    click.option("--exponent", type=float, help="Vectors are U S^exponent."),
    click.option("--tolerance", type=float, help="The residual at which the SVD stops."),
    click.option("--subwords/--no-subwords", default=None, help="Blend in character n-grams."),
)
settings = together(
    click.option("--window", type=int, help="Tokens on either side of a word."),
    click.option("--decay", help="none, linear or harmonic."),
    click.option("--min-count", type=int, help="Occurrences that a word or pair needs to be offered."),
    click.option("--min-docs", type=int, help="Documents that a word needs to be queried."),
    click.option("--between", type=int, help="The most words between the two of a pair."),
    click.option("--max-pairs", type=int, help="How many pairs are fitted and offered."),
    click.option("--max-patterns", type=int, help="How many patterns are weighted."),
    click.option("--weighting", help="A formula, such as ppmi or 'smoothed_ppmi(alpha=1)'."),
    fitting,
)


def how_many(default: int) -> Callable[[Command], Command]:
    """-k and --all, which reach the command as one argument `k`."""

    def decorate(command: Command) -> Command:
        @click.option("-k", type=int, default=default, show_default=True, help="How many results.")
        @click.option("--all", "everything", is_flag=True, help="Every result.")
        @wraps(command)
        def limited(*arguments: Any, k: int, everything: bool, **options: Any) -> None:
            command(*arguments, k=None if everything else k, **options)

        return limited

    return decorate


def store(command: Command) -> Command:
    """Take STORE as the first argument, and hand the command an open handle."""

    @click.argument("store")
    @wraps(command)
    def opened(store: str, memory: str, threads: int | None, wait: float = DEFAULT_WAIT, **options: Any) -> None:
        with vsmdb.open(store, memory=memory, threads=threads, wait=wait) as db:
            command(db, **options)

    return resources(opened)
