"""The rows of the table for a listing."""

import numpy as np

from sapannot.consequence.alleles import Alleles
from sapannot.context import Context
from sapannot.genes.assembly import Assembly
from sapannot.genes.codons import BASES
from sapannot.genes.places import CONTIG_SHIFT, LAST_POSITION
from sapannot.lists.listing import Listing
from sapannot.lists.strings import Strings, filled
from sapannot.output.sites import contig_labels, table_fields
from sapannot.output.summary import Summary
from sapannot.output.table import table_rows

_FAR = "not_coding"
_CHANGES = Strings.of(f"\t{ref}\t{alt}" for ref in BASES for alt in BASES)


def _far_cells(
    context: Context, assembly: Assembly, alleles: Alleles, rows: np.ndarray
) -> list[Strings | str]:
    """Those after the name, for some single bases far from any exon."""
    place = alleles.place[rows]
    return [
        "".join(f"\t{_FAR if key.column == 'note' else '.'}" for key in context.keys),
        Strings.of(f"\t{contig}\t" for contig in contig_labels(assembly))[place >> CONTIG_SHIFT],
        Strings.numerals((place & LAST_POSITION) + 1),
        _CHANGES[alleles.ref[rows] * len(BASES) + alleles.alt[rows]],
    ]


def table_text(
    context: Context, assembly: Assembly, listing: Listing, summary: Summary
) -> bytes | memoryview:
    """The rows are counted in `summary`. Most of a genome's have nothing to say, and are spared
    the fields, unless a plugin looks everywhere or a name must be escaped."""
    names = listing.variants
    is_safe = names.first_bytes().tobytes().isalnum() and b"\t" not in bytes(names.text)
    listing.sparse = is_safe and not context.annotators.everywhere
    scored = context.annotate(listing, assembly)
    summary.records += len(listing)
    summary.count(scored, assembly)
    text = b""
    if len(near := scored.alleles):
        text = table_rows(list(names[near]), table_fields(scored, assembly, context.features))
    if len(near) == len(listing):
        return text
    far = np.delete(np.arange(len(listing)), near)
    summary.notes[_FAR] += len(far)
    cells = _far_cells(context, assembly, listing.placed(assembly), far)
    return filled(len(listing), [(near, [Strings.lines(text)]), (far, [names[far], *cells])]).text
