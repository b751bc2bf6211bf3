"""The command that proposes multi-word terms."""

from typing import Any

import click

import vsmdb
from vsmdb.cli import options
from vsmdb.cli.output import FORMATS, print_rows, printable
from vsmdb.query.phrases import MEASURES, Phrase


@click.command()
@options.store
@click.option("-k", type=int, default=100, show_default=True, help="How many phrases.")
@click.option("--measure", type=click.Choice(MEASURES), default=MEASURES[0], show_default=True)
@click.option("--min-count", type=int, default=5, show_default=True, help="Occurrences that a phrase needs.")
@click.option("--stop-words", is_flag=True, help="Also propose phrases that hold a stop word.")
@click.option(
    "--format",
    "output",
    type=click.Choice([*FORMATS, "list"]),
    default="table",
    show_default=True,
    help="A list is what `build --terms` reads.",
)
def phrases(db: vsmdb.Database, output: str, **settings: Any) -> None:
    """Pairs of words that behave as one term."""
    found = db.phrases(**settings)
    if output == "list":
        for phrase in found:
            click.echo(printable(phrase.phrase).encode())  # UTF-8 whatever the locale
    else:
        print_rows(Phrase._fields, found, output)
