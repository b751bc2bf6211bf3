"""The command line: arguments in and printing out, with no logic of its own."""

import sys

import click

import vsmdb
from vsmdb.cli import phrases, queries, relations, reports, writes
from vsmdb.cli.output import printable


@click.group(
    context_settings={
        "help_option_names": ["-h", "--help"],
        "token_normalize_func": lambda name: name.replace("_", "-"),
    }
)
@click.version_option(vsmdb.__version__, prog_name="vsmdb")
def cli() -> None:
    """An embedded database of vector space models. Start with `vsmdb demo`."""


for module in (writes, queries, relations, phrases, reports):
    for command in vars(module).values():
        if isinstance(command, click.Command):
            cli.add_command(command)


def main() -> None:
    try:
        cli(prog_name="vsmdb")
    except vsmdb.Error as error:
        click.echo("Error: " + "\n".join(map(printable, str(error).split("\n"))), err=True)
        sys.exit(1)
