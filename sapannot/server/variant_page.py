"""A variant's page beside its explanation: its place, its residue and the user's calls."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from sapannot.consequence.alleles import Alleles
from sapannot.consequence.locate import REPEAT_BASES
from sapannot.genes.assembly import Assembly
from sapannot.genes.codons import NO_BASE
from sapannot.genes.dna import Pages
from sapannot.genes.normalise import normalised
from sapannot.genes.places import contig_and_position, place_of
from sapannot.report.annotated import Values
from sapannot.report.ranking import TITLES, judged
from sapannot.residues import AMINO_ACIDS
from sapannot.scoring.annotate import Annotations
from sapannot.scoring.calibration import SCALE
from sapannot.server import protein
from sapannot.server.marks import residues_of
from sapannot.server.site import site, user_tracks
from sapannot.server.user_vcf import UserTrack, as_alleles
from sapannot.vcf.region import Region

_MOST_NEAR, _MOST_CALLS = 2000, 10


def _spellings(assembly: Assembly, alleles: Alleles) -> list[tuple[int, str, str] | None]:
    """The one spelling of each allele; None for a symbolic one."""
    pages, single = Pages(assembly.dna), np.flatnonzero(alleles.ref != NO_BASE).tolist()
    found = {row: alleles.spelled(row) for row in single}
    found |= {row: normalised(pages, *alleles.spelled(row)) for row in alleles.longer}
    return list(map(found.get, range(len(alleles.place))))


def _same_allele(track: UserTrack, allele: Alleles) -> Iterator[Values]:
    if not (wanted := _spellings(track.assembly, allele)[0]):
        return
    place, reach = wanted[0], len(wanted[1]) + REPEAT_BASES * bool(allele.longer)
    near = list(islice(track.called.alleles(place - reach, place + reach + 1), _MOST_NEAR))
    spellings = _spellings(track.assembly, as_alleles(near))
    yield from (one.values for one, own in zip(near, spellings, strict=True) if own == wanted)


def _same_change(track: UserTrack, found: dict[str, Any], codon: Region) -> Iterator[Values]:
    number = track.assembly.contig_number(codon.contig)
    near = track.called.alleles(place_of(number, codon.start), place_of(number, codon.end))
    for *_, values in islice(near, _MOST_NEAR):
        joint = (one.partition(":")[0] for one in values.get("joint", "").split("|"))
        names = values.get("hgvsp", ""), *joint
        if values.get("protein") == found["protein"] and found["hgvsp"] in names:
            yield values


def _call(track: UserTrack, values: Values) -> dict[str, Any]:
    verdict = judged(values)
    joint = [one.rsplit(":", 2) for one in values.get("joint", "").split("|") if one]
    own = {"tier": TITLES[verdict.tier], "reason": verdict.reason, "joint": joint}
    return {**values, **own, "track": track.name}


def _on_protein(scored: Annotations, assembly: Assembly) -> dict[str, Any]:
    row, pack = scored.found.take(scored.main[:1]), assembly.pack
    number = int(row.protein[0])
    placed = row.change_count[0] or (row.transcript[0] >= 0 and row.block[0] >= 0)
    if number < 0 or not (row.effects[0] and placed):
        return {}
    residue = int(residues_of(assembly, row)[0])
    place = {"residue": residue + 1, "length": int(pack.lengths[number])}
    return {**place, "locus": protein.locus(assembly, number, residue)}


def _other_changes(change: dict[str, Any], assembly: Assembly) -> dict[str, Any]:
    """All substitutions of a scored change's residue, each with the lanes that name it."""
    pack, position = assembly.pack, np.array([change["position"] - 1])
    number = pack.find(change["protein"], isoforms=True)
    assert number is not None
    scores = site().proteins.scores(number, position)[0].tolist()
    stored, lanes = (
        pack.sequence(number)[position[0]],
        site().context.annotators.lanes(assembly, number, position),
    )
    labels = {lane.title: lane.values[0].split("|") for lane in lanes if lane.labelled}
    others = [
        {
            "letter": letter,
            "score": score / SCALE,
            "lanes": [t for t in labels if f"{stored}{change['position']}{letter}" in labels[t]],
        }
        for score, letter in sorted(zip(scores, AMINO_ACIDS, strict=True))
        if score >= 0
    ]
    return {"stored": stored, "others": others}


def page_values(
    found: dict[str, Any], scored: Annotations, allele: Alleles | None, assembly: Assembly
) -> dict[str, Any]:
    """`found` is the explanation of `scored`, and `allele` its place on the genome, if any."""
    values, calls = _on_protein(scored, assembly), list[dict[str, Any]]()
    if found["changes"]:
        values |= _other_changes(found["changes"][0], assembly)
    if allele and (place := int(allele.place[0])) >= 0:
        contig, position = contig_and_position(place)
        values["locus"] = f"{assembly.contigs[contig]}:{position + 1}"
    else:
        allele = None
    for track in user_tracks(assembly) if values.get("locus") else ():
        codon = Region.parse(values["locus"])
        own = _same_allele(track, allele) if allele else _same_change(track, found, codon)
        calls += [_call(track, one) for one in islice(own, _MOST_CALLS)]
    return {**values, "calls": calls}
