"""The fields of a table's row: those of a VCF, and then where the allele is on the genome."""

from collections.abc import Sequence

import numpy as np

from sapannot.genes.assembly import Assembly
from sapannot.genes.codons import BASES, NO_BASE
from sapannot.genes.contigs import UCSC_MITOCHONDRION
from sapannot.genes.dna import Pages
from sapannot.genes.places import CONTIG_SHIFT, LAST_POSITION
from sapannot.output import text
from sapannot.output.fields import fields
from sapannot.output.text import Field, Part
from sapannot.plugin.base import Column
from sapannot.scoring.annotate import Annotations


def contig_labels(assembly: Assembly) -> list[str]:
    return ["chrM" if one == UCSC_MITOCHONDRION else one for one in assembly.contigs]


def _site_fields(scored: Annotations, assembly: Assembly) -> list[Field]:
    """Those of SITE_KEYS, as a VCF would have them."""
    rows, found = scored.alleles, scored.found
    if scored.placed is None:
        return [[text.scattered(len(rows), [], [])]] * 4
    place, ref, alt = (column[rows].astype(np.int64) for column in scored.placed[:3])
    if assembly.undetermined:
        # A name on a transcript was placed on an assembly that only stands in.
        transcript = found.transcript[scored.main]
        place[(transcript >= 0) & ~assembly.mitochondrial[transcript]] = -1
    labels, pages = [*BASES, ""], Pages(assembly.dna)
    for at in np.flatnonzero((ref == NO_BASE) & (place >= 0)).tolist():
        old, new = scored.placed.longer.get(rows.item(at), ("", ""))
        if bool(old) != bool(new):
            place[at] -= 1
            before = pages.text(place.item(at), place.item(at) + 1).upper()
            old, new = before + old, before + new
        if old:
            ref[at], alt[at] = len(labels), len(labels) + 1
            labels += [old, new]
    known = (place >= 0) & (ref != NO_BASE)
    contigs = [*contig_labels(assembly), ""]
    positions = text.numerals(((place & LAST_POSITION) + 1) * known)
    return [
        [Part(contigs, np.where(known, place >> CONTIG_SHIFT, len(contigs) - 1))],
        [Part(np.where(positions.labels == "0", "", positions.labels), positions.codes)],
        *([Part(labels, np.where(known, codes, NO_BASE))] for codes in (ref, alt)),
    ]


def table_fields(
    scored: Annotations, assembly: Assembly, features: Sequence[Column] = ()
) -> list[Field]:
    """Those of `Context.table_keys`."""
    return [*fields(scored, assembly, features), *_site_fields(scored, assembly)]
