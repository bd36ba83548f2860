"""Score a file in Ensembl's default variant format, or one of its GVF dumps: a row for each ALT."""

from argparse import ArgumentParser, Namespace

from sapannot.cli.options import context_of
from sapannot.cli.score import add_table_arguments, report
from sapannot.lists.run import score_file

EXAMPLE = "variants.gvf.gz -o scores.tsv"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("input", metavar="INPUT", help="plain or gzip; - for a pipe")
    add_table_arguments(parser)


def run(options: Namespace) -> None:
    context = context_of(options)
    report(score_file(context, options.input, options.output, ensembl=True, jobs=options.jobs))
