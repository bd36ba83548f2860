"""Score variants, a row of a table for each. A bare gene or protein gives all its substitutions."""

from argparse import ArgumentParser, Namespace

from sapannot.cli.options import add_jobs, add_output, add_scoring, context_of, say
from sapannot.errors import DataError, UsageError
from sapannot.lists.run import score_file, score_variants
from sapannot.lists.shell_words import variants_among
from sapannot.output.summary import Summary

EXAMPLE = "BRAF:V600E 17-7675088-C-T"


def add_table_arguments(parser: ArgumentParser) -> None:
    add_output(parser, "a .tsv or .tsv.gz file")
    add_jobs(parser)
    add_scoring(parser)


def add_arguments(parser: ArgumentParser) -> None:
    examples = (
        "P15056:V600E, BRAF:p.Val600Glu, NM_004333.6:c.1799T>A, 7-140753336-A-T, rs334 or BRAF"
    )
    parser.add_argument("variants", nargs="*", metavar="VARIANT", help=examples)
    parser.add_argument("-i", "--input", metavar="FILE", help="a list or a CSV file; - for a pipe")
    add_table_arguments(parser)


def report(summary: Summary) -> None:
    say(summary)
    if count := summary.notes["unreadable"]:
        raise DataError(f"{count:,} of the rows could not be read; their note is `unreadable`")


def run(options: Namespace) -> None:
    if options.variants == ["-"] and not options.input:
        options.variants, options.input = [], "-"
    if bool(options.variants) == bool(options.input):
        raise UsageError("give either variants, such as BRAF:V600E, or a file of them with -i")
    context = context_of(options)
    if options.input:
        report(score_file(context, options.input, options.output, jobs=options.jobs))
    else:
        variants = list(variants_among(context.pack, options.variants))
        report(score_variants(context, variants, options.output))
