"""What the protein page draws: the score of each substitution, lanes under it, and variants."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from sapannot.arrays import run_starts
from sapannot.consequence.effects import CODING, SPLICE_SITE
from sapannot.context import Context
from sapannot.genes.assembly import Assembly
from sapannot.genes.places import CONTIG_SHIFT, LAST_POSITION
from sapannot.output.fields import fields, keys_of
from sapannot.output.rows import as_dicts
from sapannot.pipeline import Found
from sapannot.plugin.base import Column
from sapannot.plugin.batch import Substitutions
from sapannot.residues import AMINO_ACIDS, LETTERS
from sapannot.server.user_vcf import UserSource

MOST_MARKED = 20_000
# A lane's column, title and meaning. A lane whose plugin is off is left out.
_LANES = (
    (
        "conservation.entropy",
        "Conservation",
        "taller is more conserved among homologs, and blank is unknown",
    ),
    ("structure.rsa", "Accessibility", "taller is more exposed to solvent"),
    ("structure.secondary", "Secondary structure", "helices are green and strands yellow"),
    ("sites.pfam", "Domains", "Pfam families"),
    ("sites.annotation", "Sites", "modified residues and other sites from UniProt"),
    ("interaction.partners", "Interacting regions", "named by their partners"),
)
# By plugin: a column, the category of it that calls for a caveat, the caveat, and its meaning.
_CAVEATS = {
    "structure": ("structure.source", "predicted", "predicted", "predicted from sequence"),
    "interaction": (
        "interaction.extent",
        "exon",
        "exon-wide",
        "a whole exon is marked if it holds an interface residue",
    ),
}
_MOST_BITS = np.log2(len(AMINO_ACIDS))


def _with_nulls(values: np.ndarray, known: np.ndarray) -> list[Any]:
    return np.where(known, values.astype(object), None).tolist()  # type: ignore[call-overload]


def _spans(labels: np.ndarray, position: np.ndarray) -> list[dict[str, Any]]:
    first = np.flatnonzero(run_starts(labels) | run_starts(position - np.arange(len(position))))
    last = np.append(first[1:], len(labels)) - 1
    ranges = zip(position[first].tolist(), position[last].tolist(), labels[first], strict=True)
    return [{"start": a + 1, "end": b + 1, "label": str(label)} for a, b, label in ranges if label]


def _lane(
    column: Column, batch: Substitutions, position: np.ndarray, length: int
) -> dict[str, Any]:
    """`values` from 0 to 1 for each residue, or `spans`. Either is empty if nothing is known."""
    values = column.compute(batch)
    if column.type == "category":
        names = np.array([*(name * (name != "coil") for name in column.categories), ""], object)
        values = names[np.nan_to_num(values, nan=-1).astype(int)]
    if values.dtype == object:
        return {"spans": _spans(values, position)}
    full = np.full(length, np.nan)
    full[position] = 1 - values / _MOST_BITS if column.name.endswith("entropy") else values
    known = np.isfinite(full)
    return {"values": _with_nulls(full.clip(0, 1).round(2), known) if known.any() else []}


def lanes(context: Context, protein: int) -> Iterator[dict[str, Any]]:
    residues = context.pack.residues[context.pack.span(protein)]
    if not len(position := np.flatnonzero(residues < len(AMINO_ACIDS))):
        return
    wild, proteins = residues[position], np.full(len(position), protein)
    batch = Substitutions(context.pack, *context.pack.shared(proteins, position), wild, wild == 0)
    for name, title, about in _LANES:
        plugin = name.partition(".")[0]
        columns = (
            context.every_feature.columns(plugin) if plugin in context.plugins.features else {}
        )
        if name not in columns:
            continue
        lane = {"column": name, "title": title, "about": about}
        # Without homologs the entropy is that of a prior, which tells nothing of this site.
        depth = columns.get(f"{plugin}.homologs")
        rows = depth.compute(batch) > 0 if depth else slice(None)
        lane |= _lane(columns[name], batch[rows], position[rows], len(residues))
        other, category, caveat, meaning = _CAVEATS.get(plugin, ("",) * 4)
        if other in columns:
            kinds = columns[other].compute(batch)
            if (found := kinds == columns[other].categories.index(category)).any():
                part = "" if found[~np.isnan(kinds)].all() else "partly "
                lane |= {"caveat": part + caveat, "about": f"{about}; {part}{meaning}"}
        yield lane


def locus(assembly: Assembly, protein: int, residue: int | None = None) -> str | None:
    """Where a protein's gene lies, or the codon of one residue, as `7:100-200`."""
    if (transcript := assembly.protein_transcript[protein]) < 0:
        return None
    places = assembly.mapper.coding_places(transcript)
    places = places if residue is None else places[3 * residue : 3 * residue + 3]
    if not len(places := places[places >= 0]):
        return None
    start, end = ((int(place) & LAST_POSITION) + 1 for place in (places.min(), places.max()))
    return f"{assembly.contigs[places[0] >> CONTIG_SHIFT]}:{start}-{end}"


def description(context: Context, protein: int, matrix: np.ndarray) -> dict[str, Any]:
    pack = context.pack
    return {
        "protein": pack.accession(protein),
        "gene": pack.gene(protein) or None,
        "sequence": pack.sequence(protein),
        "loci": {name: locus(context.assembly(name), protein) for name in pack.assemblies},
        "amino_acids": AMINO_ACIDS,
        "score_thousandths": _with_nulls(matrix, matrix >= 0),
        "lanes": list(lanes(context, protein)),
    }


def marked_variants(context: Context, track: UserSource, protein: int) -> dict[str, Any]:
    """A track's alleles that change a protein, with their residue and what they may make of it."""
    assembly, rows, left = track.assembly, [], MOST_MARKED
    for transcript in np.flatnonzero(assembly.protein == protein).tolist():
        exons = assembly.mapper.coding_exons(np.array([transcript]))
        low, high = exons.start - SPLICE_SITE, exons.end + SPLICE_SITE
        near = (one for a, b in zip(low, high, strict=True) for one in track.alleles(a, b))
        if not (taken := list(islice(near, left))):
            continue
        # A deletion may reach into several exons.
        alleles, left = list(dict.fromkeys(taken)), left - len(taken)
        names, (found, placed) = track.consequences(
            assembly.contigs[low[0] >> CONTIG_SHIFT], alleles
        )
        found = found.take((found.transcript == transcript) & (found.effects & CODING != 0))
        if not found.size:
            continue
        scored = context.annotate(Found(found, placed), assembly)
        listed = as_dicts(
            [names[at] for at in scored.alleles], keys_of(scored), fields(scored, assembly)
        )
        listed = [listed[at] for at in scored.alleles.searchsorted(found.allele)]
        codons = ((found.base - assembly.mapper.cds_start[transcript]) // 3).tolist()
        for at, (row, allele, codon) in enumerate(zip(listed, found.allele, codons, strict=True)):
            _, position, _, mutant = found.changes[:, found.take([at]).possible_changes()[1]]
            rows.append({
                **row,
                "name": None if alleles[allele].id == "." else alleles[allele].id,
                "position": min(max(codon, 0) + 1, int(context.pack.lengths[protein])),
                "mutants": "".join(LETTERS[one] for one in mutant[position == codon]),
            })  # fmt: skip
    return {"track": track.name, "assembly": assembly.name, "complete": left > 0, "variants": rows}
