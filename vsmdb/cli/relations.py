"""Commands for relations between words, and for the lines that show them."""

from collections.abc import Sequence
from typing import Any

import click

import vsmdb
from vsmdb.cli import options
from vsmdb.cli.output import as_json, print_rows
from vsmdb.query.concordance import Line
from vsmdb.query.pairs.analogies import Correspondence
from vsmdb.query.pairs.links import Link

_space = click.option("--space", default="pairs", show_default=True, help="A pair-pattern space.")
_common = options.together(_space, options.output)


@click.command()
@options.store
@click.argument("pair")
@click.option("--wildcards", is_flag=True, help="Also count patterns with * in place of words.")
@options.how_many(10)
@_common
def patterns(db: vsmdb.Database, space: str, output: str, **arguments: Any) -> None:
    """What joins PAIR, such as paris:france. One word may be left open, as in ?:france."""
    print_rows(Link._fields, _pair_space(db, space).patterns(**arguments), output)


@click.command()
@options.store
@click.argument("pattern")
@click.option("-x", "--x", help="The word in the slot X.")
@click.option("-y", "--y", help="The word in the slot Y.")
@options.how_many(10)
@_common
def instances(db: vsmdb.Database, space: str, output: str, **arguments: Any) -> None:
    """The pairs that PATTERN joins, such as 'X * capital of Y'."""
    print_rows(Link._fields, _pair_space(db, space).instances(**arguments), output)


@click.command("more-like")
@options.store
@click.argument("examples", nargs=-1, required=True)
@click.option("--repeats", is_flag=True, help="Also show pairs that share a word with an example.")
@options.how_many(10)
@options.mode
@_common
def more_like(db: vsmdb.Database, space: str, output: str, **arguments: Any) -> None:
    """More pairs like the EXAMPLES."""
    _print_matches(_pair_space(db, space).more_like(**arguments), output)


@click.command()
@options.store
@click.argument("stem")
@click.argument("choices", nargs=-1, required=True)
@options.mode
@_common
def choose(db: vsmdb.Database, space: str, output: str, **arguments: Any) -> None:
    """Rank the CHOICES by how like the pair STEM they are."""
    _print_matches(_pair_space(db, space).choose(**arguments), output)


@click.command()
@options.store
@click.argument("sources")
@click.argument("targets")
@options.mode
@_common
def mapping(db: vsmdb.Database, sources: str, targets: str, space: str, mode: str | None, output: str) -> None:
    """Map the terms SOURCES onto TARGETS; each is a list with commas."""
    lists = ([term.strip() for term in terms.split(",")] for terms in (sources, targets))
    print_rows(Correspondence._fields, _pair_space(db, space).mapping(*lists, mode=mode), output)


@click.command()
@options.store
@click.argument("query")
@click.option("--near", help="Only where this word or phrase is close by.")
@click.option("--distance", type=int, default=5, show_default=True, help="How close, in tokens.")
@click.option("--pattern", help="Only where this pattern joins the pair.")
@click.option("--where", help="An SQL condition on the columns of `documents`.")
@click.option("--width", type=int, default=40, show_default=True, help="Characters on either side.")
@options.how_many(20)
@options.output
def concordance(db: vsmdb.Database, output: str, **arguments: Any) -> None:
    """Lines that show QUERY: a word, a phrase, a pair or a pattern."""
    lines: Sequence[Sequence[Any]] = db.concordance(**arguments)
    if output == "table":
        lines = [
            (id, left.rjust(arguments["width"]), match, right, as_json(fields))
            for id, left, match, right, fields in lines
        ]
    print_rows(Line._fields, lines, output)


def _pair_space(db: vsmdb.Database, name: str) -> vsmdb.PairSpace:
    if not isinstance(space := db[name], vsmdb.PairSpace):
        raise vsmdb.SettingError(f"{name} is not a space of pairs")
    return space


def _print_matches(matches: list[vsmdb.Match], output: str) -> None:
    print_rows(vsmdb.Match._fields, [(str(key), score) for key, score in matches], output)
