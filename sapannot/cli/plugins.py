"""List the plugins, their columns, and the share of the pack's residues at which each is known."""

from argparse import ArgumentParser, Namespace

from sapannot.cli.options import add_pack, emit
from sapannot.pack.store import Pack
from sapannot.report.plugin_list import plugin_lines

EXAMPLE = "--plugin my_plugin.py"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="only these plugins")
    add_pack(parser)


def run(options: Namespace) -> None:
    emit("\n".join(plugin_lines(options.plugins, Pack(options.pack), options.names)))
