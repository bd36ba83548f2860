"""What the protein page draws: the score of each substitution, and the lanes under it."""

from typing import Any

import numpy as np

from sapannot.arrays import run_starts
from sapannot.context import Context
from sapannot.genes.assembly import Assembly
from sapannot.genes.places import contig_and_position
from sapannot.plugin.base import Lane
from sapannot.plugin.batch import Substitutions
from sapannot.plugin.lanes import feature_lanes
from sapannot.residues import AMINO_ACIDS


def _with_nulls(values: np.ndarray, known: np.ndarray) -> list[Any]:
    return np.where(known, values.astype(object), None).tolist()  # type: ignore[call-overload]


def _ranges(lane: Lane, position: np.ndarray) -> list[dict[str, Any]]:
    """The runs of neighbouring residues that have one label, 1-based with both ends."""
    first = np.flatnonzero(
        run_starts(lane.values) | run_starts(position - np.arange(len(position)))
    )
    last = np.append(first[1:], len(position)) - 1
    return [
        {"start": position.item(a) + 1, "end": position.item(b) + 1, "label": str(lane.values[a])}
        | ({} if lane.names is None else {"name": str(lane.names[a])})
        for a, b in zip(first, last, strict=True)
        if lane.values[a]
    ]


def _drawn(lane: Lane, position: np.ndarray, length: int) -> dict[str, Any]:
    """With `values` from 0 to 1 for each residue, or `ranges`. Either is empty if none is known."""
    about = {key: getattr(lane, key) for key in ("column", "title", "about", "colour")}
    about |= {key: text for key in ("caveat", "link") if (text := getattr(lane, key))}
    if lane.labelled:
        return {**about, "colours": dict(lane.colours), "ranges": _ranges(lane, position)}
    full = np.full(length, np.nan)
    full[position] = lane.values
    known = np.isfinite(full)
    return {**about, "values": _with_nulls(full.clip(0, 1).round(2), known) if known.any() else []}


def lanes(context: Context, protein: int) -> list[dict[str, Any]]:
    """Those of the feature plugins, with bars first; and then those of the annotation plugins."""
    pack, features = context.pack, context.every_feature
    residues = pack.residues[pack.span(protein)]
    if not len(position := np.flatnonzero(residues < len(AMINO_ACIDS))):
        return []
    wild, proteins = residues[position], np.full(len(position), protein)
    # Any new residue will do, as lanes are of sites.
    sites = Substitutions(pack, *pack.shared(proteins, position), wild, wild == 0)
    groups = [
        feature_lanes(features.plugin(name), features.columns(name), sites)
        for name in context.plugins.features
    ]
    groups.sort(key=lambda own: all(lane.labelled for lane in own))
    groups.append(context.annotators.lanes(context.assembly(pack.assemblies[0]), protein, position))
    return [_drawn(lane, position, len(residues)) for own in groups for lane in own]


def locus(assembly: Assembly, protein: int, residue: int | None = None) -> str | None:
    """Where a protein's gene lies, or the codon of one residue, as `7:100-200`."""
    if (transcript := assembly.protein_transcript[protein]) < 0:
        return None
    places = assembly.mapper.coding_places(transcript)
    places = places if residue is None else places[3 * residue : 3 * residue + 3]
    if not len(places := places[places >= 0]):
        return None
    (contig, first), (_, last) = map(contig_and_position, (places.min(), places.max()))
    return f"{assembly.contigs[contig]}:{first + 1}-{last + 1}"


def description(context: Context, protein: int, matrix: np.ndarray) -> dict[str, Any]:
    pack = context.pack
    return {
        "protein": pack.accession(protein),
        "gene": pack.gene(protein) or None,
        "sequence": pack.sequence(protein),
        "loci": {name: locus(context.assembly(name), protein) for name in pack.assemblies},
        "amino_acids": AMINO_ACIDS,
        "score_thousandths": _with_nulls(matrix, matrix >= 0),
        "lanes": lanes(context, protein),
    }
