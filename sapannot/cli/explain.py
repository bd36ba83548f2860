"""Show why a variant scored as it did: each plugin's contribution, and the evidence in words."""

import json
import textwrap
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import Any

from sapannot.cli.options import add_output, add_scoring, context_of, emit
from sapannot.errors import DataError
from sapannot.lists.run import annotate_variants
from sapannot.report.explanation import explanation, one_variant

EXAMPLE = "BRAF:V600E"
_WIDTH, _BAR = 96, 10


def add_arguments(parser: ArgumentParser) -> None:
    examples = "BRAF:V600E, NM_004333.6:c.1799T>A or 7-140753336-A-T"
    parser.add_argument("variant", nargs="+", metavar="VARIANT", help=examples)
    parser.add_argument("--json", action="store_true", help="print JSON, as the server's API does")
    add_output(parser, "a file to write instead")
    add_scoring(parser)


def _wrapped(text: str, opening: str) -> str:
    plain = "".join(c if c.isprintable() else " " for c in text)
    return textwrap.fill(
        plain, _WIDTH, initial_indent=opening, subsequent_indent=" " * len(opening)
    )


def _change_lines(change: dict[str, Any], with_values: bool) -> Iterator[str]:
    yield f"\n{change['hgvsp']} scores {change['score']:.3f}"
    yield f"  {'baseline':<18}{change['baseline']:+6.2f}  a random substitution"
    largest = max([1, *(abs(one["contribution"] or 0) for one in change["evidence"])])
    for one in change["evidence"]:
        if (share := one["contribution"]) is not None:
            bar = ("+" if share > 0 else "-") * round(_BAR * abs(share) / largest)
            yield f"  {one['plugin']:<18}{share:+6.2f}  {bar}".rstrip()
        elif one["sentences"] or with_values:
            yield f"  {one['plugin']:<19}not used by this model"
        yield from (_wrapped(sentence, " " * 6) for sentence in one["sentences"])
        for value in one["values"] if with_values else ():
            yield _wrapped(str(value["value"]), f"      {value['name']} = ")


def _lines(found: dict[str, Any], with_values: bool) -> Iterator[str]:
    names = ("gene", "protein", "transcript", "hgvsc", "hgvsp")
    yield "  ".join([found["variant"], *filter(None, map(found.get, names))]) + "\n"
    keys = ["effect", "score", "class", "confidence", "acmg", "candidates", "other"]
    if found["score"] is None:
        keys[1] = "score_max"
    for key in keys:
        if (value := found[key]) is not None:
            yield f"  {key:<12}{value:{'.3f' if isinstance(value, float) else ''}}"
    for note, words in found["notes"].items():
        words += "; settle it once with `sapannot setup`" * (note == "codon_unknown")
        yield _wrapped(f"{note}: {words}", f"  {'note':<12}")
    for change in found["changes"]:
        yield from _change_lines(change, with_values)
    yield "\n" + _wrapped(found["method"] if found["changes"] else "Nothing here has a score.", "")


def run(options: Namespace) -> None:
    variant, context = one_variant(" ".join(options.variant)), context_of(options)
    ((_, annotations, assembly),) = annotate_variants(context, [variant])
    found = explanation(context, variant, annotations, assembly)
    if not found["effect"] and "not_coding" not in found["notes"]:
        raise DataError(f"{variant}: {found['note']}: {'; '.join(found['notes'].values())}")
    lines = [json.dumps(found, indent=1)] if options.json else _lines(found, options.with_features)
    emit("\n".join(lines), options.output)
