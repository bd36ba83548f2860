"""Finds on another assembly what a page shows: by residue, as the pack has no chain files."""

import re
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from flask import abort

from sapannot.consequence.alleles import place_of
from sapannot.errors import UsageError
from sapannot.genes.assembly import LAST_POSITION, Assembly
from sapannot.genes.ranges import CodingMap
from sapannot.server import protein
from sapannot.server.api import explained
from sapannot.server.sources import Segment
from sapannot.tracks.saturation import coding_blocks
from sapannot.vcf.region import Region

_GENOMIC = re.compile(r"([^\s:-]+)[\s:-]+([0-9]{1,10})[\s:-]*([ACGT]+)[\s:/>-]+([ACGT]+)", re.I)


def _nearest_coding(assembly: Assembly, contig: int, position: int) -> int | None:
    blocks = coding_blocks(assembly).within(place_of(contig, 0), place_of(contig, LAST_POSITION))
    if not blocks.bases:
        return None
    place = place_of(contig, position)
    nearest = np.clip(place, blocks.start, blocks.end - 1)
    return int(nearest[abs(nearest - place).argmin()]) & LAST_POSITION


def _moved(old: Assembly, new: Assembly, contig: int, position: int) -> tuple[str, int] | None:
    """The contig and the position that lie as far from the nearest codon on `new` as on `old`."""
    if (anchor := _nearest_coding(old, contig, position)) is None:
        return None
    residues = CodingMap(old.pack, old.name).residues(old.contigs[contig], anchor, anchor + 1)
    for number, (index, *_) in residues.items():
        residue = int(index - old.pack.starts[number])
        loci = [protein.locus(assembly, number, residue) for assembly in (old, new)]
        if loci[0] and loci[1]:
            before, after = Region.parse(loci[0]), Region.parse(loci[1])
            # Several genes may make one protein, and its locus is that of the first.
            same = (
                old.contig_number(before.contig) == contig and before.start <= anchor < before.end
            )
            return after.contig, after.start + position - (before.start if same else anchor)
    return None


def region_on(new: Assembly, old: Assembly, segment: Segment) -> str:
    width = segment.end - segment.start
    if width == old.contig_lengths[segment.number] and new.contig_number(segment.name) >= 0:
        return segment.name
    if not (moved := _moved(old, new, segment.number, segment.start + width // 2)):
        abort(404, f"the gene nearest to this place on {old.name} is not placed on {new.name}")
    contig, start = moved[0], moved[1] - width // 2
    start = max(min(start, new.contig_lengths[new.contig_number(contig)] - width), 0)
    return f"{contig}:{start + 1}-{start + width}"


def _names(text: str, found: dict[str, str], old: Assembly, new: Assembly) -> Iterator[str]:
    """What a variant may be called on the new assembly, the most like its present name first."""
    match = _GENOMIC.fullmatch(text)
    if match and (moved := _moved(old, new, old.contig_number(match[1]), int(match[2]) - 1)):
        yield f"{moved[0]}-{moved[1] + 1}-{match[3]}-{match[4]}"
    yield text
    for owner, change in (("transcript", "hgvsc"), ("gene", "hgvsc"), ("protein", "hgvsp")):
        if found[owner] and found[change]:
            yield f"{found[owner]}:{found[change]}"


def variant_on(new: Assembly, old: Assembly, text: str) -> str:
    """A name that makes the same change there. One that changes no gene is left as it is, since
    it may have been meant for the new assembly all along."""
    found = explained(text, old)
    if not (found["gene"] and found["effect"]):
        return text
    telling = ("protein", "hgvsp") if found["hgvsp"] else ("protein", "hgvsc", "effect")
    for name in _names(text, found, old, new):
        with suppress(UsageError):
            there = explained(name, new)
            if "ref_mismatch" not in there["notes"] and all(there[k] == found[k] for k in telling):
                return name
    abort(404, f"this change of {found['gene']} on {old.name} was not found on {new.name}")
