"""Where a user's variants lie on a protein, and what they may make of its residues."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from sapannot.consequence.effects import CODING, SPLICE_SITE
from sapannot.consequence.locate import locate
from sapannot.consequence.table import Consequences
from sapannot.context import Context
from sapannot.genes.assembly import PREFERENCE, Assembly
from sapannot.genes.places import contig_and_position
from sapannot.output.fields import KEYS, fields
from sapannot.output.rows import as_dicts
from sapannot.pipeline import Found, annotate
from sapannot.report.annotated import typed
from sapannot.report.ranking import judged
from sapannot.residues import LETTERS, THREE_LETTERS
from sapannot.server.user_vcf import Allele, UserTrack, as_alleles

MOST_MARKED = 20_000
RESIDUE = re.compile(r"p\.\(?[A-Za-z]{3}(\d+)")
_NEW_RESIDUE = re.compile(rf"p\.[A-Za-z]{{3}}\d+({'|'.join(THREE_LETTERS)})(?![A-Za-z])")


def residues_of(assembly: Assembly, found: Consequences) -> np.ndarray:
    """The 0-based residue in which each row starts, or that is nearest. Rows need a protein."""
    codon = (found.base - assembly.mapper.cds_start[found.transcript]) // 3
    # A change given in protein terms has no bases.
    if len(rows := np.flatnonzero(found.change_count)):
        codon[rows] = found.changes[1, found.first_change[rows]]
    # HGVS moves an indel as far along the protein as it can.
    for row in np.flatnonzero(found.outcome >= 0).tolist():
        if named := RESIDUE.match(found.outcomes.protein[found.outcome[row]]):
            codon[row] = int(named[1]) - 1
    return codon.clip(0, assembly.pack.lengths[found.protein] - 1)


def _mutants(row: dict[str, Any]) -> str:
    """Each residue that the allele may give: alone, with a neighbour, or in an open codon."""
    names = " ".join(row[key] or "" for key in ("hgvsp", "joint", "candidates"))
    found = dict.fromkeys(_NEW_RESIDUE.findall(names))
    return "".join(LETTERS[THREE_LETTERS.index(name)] for name in found)


def _on_transcript(
    context: Context, assembly: Assembly, transcript: int, alleles: list[Allele]
) -> Iterator[tuple[int, int, dict[str, Any]]]:
    """For the alleles that change it: the protein, the residue and the row of `sapannot vcf`."""
    found = locate(assembly, as_alleles(alleles))
    found = found.take((found.transcript == transcript) & (found.effects & CODING != 0))
    if not found.size:
        return
    name = "{}-{pos}-{ref}-{alt}".format
    contig = assembly.contigs[contig_and_position(alleles[0].start)[0]]
    names = [name(contig, **alleles[at].values) for at in found.allele.tolist()]
    # The VCF has values, and joint changes, only for each allele's main transcript.
    alone = as_dicts(
        names, KEYS, fields(annotate(Found(found), assembly, context.scorer), assembly)
    )
    for row, at, residue in zip(alone, found.allele, residues_of(assembly, found), strict=True):
        stored = alleles[at].values
        row |= typed(stored, context.keys[len(KEYS) :])
        main = all(stored.get(key) == row[key] for key in ("transcript", "refseq"))
        if main or (stored.get("gene") == row["gene"] and "joint" in stored):
            row |= typed(stored, context.keys)
        row |= {"name": stored.get("id"), "tier": judged(stored).tier.value}
        yield int(assembly.protein[transcript]), int(residue), row


def marked_variants(track: UserTrack, protein: int) -> dict[str, Any]:
    """A track's called alleles in a protein, or in a residue that an isoform shares with it."""
    context, assembly, pack, left = track.context, track.assembly, track.assembly.pack, MOST_MARKED
    family = [protein, *np.flatnonzero(pack.parents == protein).tolist()]
    transcripts = np.flatnonzero(np.isin(assembly.protein, family)).tolist()
    transcripts.sort(key=lambda t: (assembly.protein[t] != protein, PREFERENCE[assembly.role[t]]))
    marks: dict[str, dict[str, Any]] = {}
    for transcript in transcripts:
        exons = assembly.mapper.coding_exons(np.array([transcript]))
        low, high = exons.start - SPLICE_SITE, exons.end + SPLICE_SITE
        near = (one for a, b in zip(low, high, strict=True) for one in track.called.alleles(a, b))
        # A deletion may reach into several exons.
        alleles = list({one.values["variant"]: one for one in islice(near, left)}.values())
        left -= len(alleles)
        found = _on_transcript(context, assembly, transcript, alleles) if alleles else ()
        for owner, residue, row in found:
            if owner != protein:
                (owner,), (residue,) = pack.shared(np.array([owner]), np.array([residue]))
            if owner == protein:
                mark = {**row, "position": int(residue) + 1, "mutants": _mutants(row)}
                marks.setdefault(row["variant"], mark)
    rows = list(marks.values())
    return {"track": track.name, "assembly": assembly.name, "complete": left > 0, "variants": rows}
