"""Score variants, a row of a table for each. A bare gene or protein gives all its substitutions."""

import os
import re
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from itertools import takewhile

from sapannot.cli.options import add_jobs, add_output, add_scoring, context_of, say
from sapannot.errors import DataError, UsageError
from sapannot.lists.run import score_file, score_variants
from sapannot.lists.spellings import parse
from sapannot.output.summary import Summary
from sapannot.pack.store import Pack

EXAMPLE = "BRAF:V600E 17-7675088-C-T"
_MOST_WORDS, _FURTHER_PART = 6, re.compile(r"\(?[cp]\.")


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


def _words_of_one(pack: Pack, words: list[str]) -> int:
    """How many of some arguments are the first variant."""
    for count in range(1, len(words) + 1):
        if name := parse(" ".join(words[:count])):
            # Genes such as A2M and C1R read as changes too.
            genes = all(pack.find(word) is not None for word in words[:count])
            if genes or (name.subjects and count > 1 and parse(" ".join(words[1:count]))):
                return 1
            further = takewhile(_FURTHER_PART.match, words[count:])
            return count + len(list(further))
    return 1


def _variants(pack: Pack, arguments: list[str]) -> Iterator[str]:
    """A variant that the shell split at its spaces is put together again."""
    at = 0
    while at < len(arguments):
        count = _words_of_one(pack, arguments[at : at + _MOST_WORDS])
        variant, at = " ".join(arguments[at : at + count]), at + count
        if "." in variant and os.path.isfile(variant) and not parse(variant):
            raise UsageError(
                f"{variant} is a file; give a list with -i, and a VCF to `sapannot vcf`"
            )
        yield variant


def run(options: Namespace) -> None:
    if options.variants == ["-"] and not options.input:
        options.variants, options.input = [], "-"
    if bool(options.variants) == bool(options.input):
        raise UsageError("give either variants, such as BRAF:V600E, or a file of them with -i")
    context = context_of(options)
    if options.input:
        report(score_file(context, options.input, options.output, jobs=options.jobs))
    else:
        variants = list(_variants(context.pack, options.variants))
        report(score_variants(context, variants, options.output))
