"""Finds on another assembly what a page shows: by residue, as the pack has no chain files."""

import re
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from flask import abort

from sapannot.errors import UsageError
from sapannot.genes.assembly import Assembly
from sapannot.genes.places import LAST_POSITION, place_of
from sapannot.genes.ranges import CodingMap
from sapannot.server import protein
from sapannot.server.api import explained
from sapannot.server.served_tracks import Segment
from sapannot.tracks.saturation import coding_blocks
from sapannot.vcf.region import Region

_GENOMIC = re.compile(r"([^\s:-]+)[\s:-]+([0-9]{1,10})[\s:-]*([ACGT]+)[\s:/>-]+([ACGT]+)", re.I)
_MOST_ANCHORS = 200


def _anchors(assembly: Assembly, contig: int, position: int) -> list[int]:
    """The nearest base of each of the nearest coding blocks, the nearest first."""
    blocks = coding_blocks(assembly).within(place_of(contig, 0), place_of(contig, LAST_POSITION))
    place = place_of(contig, position)
    nearest = np.clip(place, blocks.start, blocks.end - 1)
    return (nearest[abs(nearest - place).argsort()[:_MOST_ANCHORS]] & LAST_POSITION).tolist()


def _moved(old: Assembly, new: Assembly, contig: int, position: int) -> tuple[str, int] | None:
    """The contig and the position that lie as far from the nearest codon on `new` as on `old`."""
    coding = CodingMap(old.pack, old.name)
    for anchor in _anchors(old, contig, position):
        for number, (index, *_) in coding.residues(old.contigs[contig], anchor, anchor + 1).items():
            # A protein that several genes make, as SMN1 and SMN2 do, marks no one place.
            if any((assembly.protein == number).sum() != 1 for assembly in (old, new)):
                continue
            residue = int(index - old.pack.starts[number])
            before, after = (
                Region.parse(str(protein.locus(a, number, residue))) for a in (old, new)
            )
            return after.contig, after.start + position - before.start
    return None


def region_on(new: Assembly, old: Assembly, segment: Segment) -> str:
    width = segment.end - segment.start
    if width == old.contig_lengths[segment.number] and new.contig_number(segment.name) >= 0:
        return segment.name
    if not (moved := _moved(old, new, segment.number, segment.start + width // 2)):
        abort(404, f"no gene near this place on {old.name} has one place on {new.name}")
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
    telling = ("gene", "hgvsp") if found["hgvsp"] else ("gene", "hgvsc", "effect")
    for name in _names(text, found, old, new):
        with suppress(UsageError):
            there = explained(name, new)
            if "ref_mismatch" not in there["notes"] and all(there[k] == found[k] for k in telling):
                return name
    abort(404, f"this change of {found['gene']} on {old.name} was not found on {new.name}")
