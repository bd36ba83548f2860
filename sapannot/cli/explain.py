"""Show why a variant scored as it did: the parts of its score, and the weighed evidence."""

import json
from argparse import ArgumentParser, Namespace

from sapannot.cli.options import add_output, add_scoring, context_of, emit
from sapannot.errors import DataError
from sapannot.lists.run import annotate_variants
from sapannot.report.explanation import explanation, one_variant
from sapannot.report.explanation_text import explanation_lines

EXAMPLE = "BRAF:V600E"


def add_arguments(parser: ArgumentParser) -> None:
    examples = "BRAF:V600E, NM_004333.6:c.1799T>A or 7-140753336-A-T"
    parser.add_argument("variant", nargs="+", metavar="VARIANT", help=examples)
    parser.add_argument("--json", action="store_true", help="print JSON, as the server's API does")
    add_output(parser, "a file to write instead")
    add_scoring(parser)


def run(options: Namespace) -> None:
    variant, context = one_variant(" ".join(options.variant)), context_of(options)
    ((_, annotations, assembly),) = annotate_variants(context, [variant])
    found = explanation(context, variant, annotations, assembly)
    if not found["effect"] and "not_coding" not in found["notes"]:
        raise DataError(f"{variant}: {found['note']}: {'; '.join(found['notes'].values())}")
    lines = (
        [json.dumps(found, indent=1)]
        if options.json
        else explanation_lines(found, options.with_features)
    )
    emit("\n".join(lines), options.output)
