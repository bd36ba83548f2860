"""What the protein page draws: the score of each substitution, and the lanes under it."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from sapannot.arrays import run_starts
from sapannot.context import Context
from sapannot.genes.assembly import Assembly
from sapannot.genes.known import Known
from sapannot.genes.places import CONTIG_SHIFT, LAST_POSITION
from sapannot.plugin.base import Lane
from sapannot.plugin.batch import Substitutions
from sapannot.plugin.registry import blaming
from sapannot.residues import AMINO_ACIDS, LETTERS
from sapannot.tracks import colours

_known = lru_cache(8)(Known)


def _with_nulls(values: np.ndarray, known: np.ndarray) -> list[Any]:
    return np.where(known, values.astype(object), None).tolist()  # type: ignore[call-overload]


def _spans(lane: Lane, position: np.ndarray) -> list[dict[str, Any]]:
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
    """With `values` from 0 to 1 for each residue, or `spans`. Either is empty if none is known."""
    about = {key: getattr(lane, key) for key in ("column", "title", "about", "colour")}
    about |= {key: text for key in ("caveat", "link") if (text := getattr(lane, key))}
    if lane.values.dtype == object:
        return {**about, "spans": _spans(lane, position)}
    full = np.full(length, np.nan)
    full[position] = lane.values
    known = np.isfinite(full)
    return {**about, "values": _with_nulls(full.clip(0, 1).round(2), known) if known.any() else []}


def _of_plugin(context: Context, name: str, sites: Substitutions) -> list[Lane]:
    def column(short: str) -> np.ndarray:
        one = context.every_feature.columns(name)[f"{name}.{short}"]
        values = one.compute(sites)
        if one.type == "category":
            return np.array([*one.categories, ""], object)[
                np.nan_to_num(values, nan=-1).astype(int)
            ]
        return values

    with blaming(name):
        own = list(context.every_feature.plugin(name).lanes(column))
        if any(lane.values.shape != (len(sites),) for lane in own):
            raise ValueError(f"a lane must have a value for each of {len(sites)} residues")
    return [lane._replace(column=f"{name}.{lane.column}") for lane in own]


def pathogenic_changes(
    context: Context, assembly: Assembly, protein: int, position: np.ndarray
) -> list[str]:
    """For some residues, the letters of the substitutions that some curator calls pathogenic."""
    found = [set[str]() for _ in position]
    if any(key.column == "known" for key in context.keys):
        pack, known = context.pack, _known(assembly)
        owner, at = pack.shared(np.full(len(position), protein), position)
        rows, mutants, entries = known.at_residues(pack.starts[owner] + at)
        for row, mutant in np.array([rows, mutants]).T[known.are_pathogenic(entries)].tolist():
            found[row].add(LETTERS[mutant])
    return ["".join(sorted(letters)) for letters in found]


def _known_lane(context: Context, protein: int, position: np.ndarray) -> Iterator[Lane]:
    if any(key.column == "known" for key in context.keys):
        assembly = context.assembly(context.pack.assemblies[0])
        changes = pathogenic_changes(context, assembly, protein, position)
        sequence = context.pack.sequence(protein)
        names = [
            "|".join(f"{sequence[at]}{at + 1}{new}" for new in letters)
            for at, letters in zip(position.tolist(), changes, strict=True)
        ]
        about = "residues with a missense change that ClinVar or UniProt calls pathogenic"
        yield Lane("known", "Known pathogenic", about, np.array(names, object), colours.TRUNCATING)


def lanes(context: Context, protein: int) -> list[dict[str, Any]]:
    """What each feature plugin declares, those with bars first; and then the known variants."""
    residues = context.pack.residues[context.pack.span(protein)]
    if not len(position := np.flatnonzero(residues < len(AMINO_ACIDS))):
        return []
    wild, proteins = residues[position], np.full(len(position), protein)
    sites = Substitutions(context.pack, *context.pack.shared(proteins, position), wild, wild == 0)
    groups = [_of_plugin(context, name, sites) for name in context.plugins.features]
    groups.sort(key=lambda own: all(lane.values.dtype == object for lane in own))
    every = [*(lane for own in groups for lane in own), *_known_lane(context, protein, position)]
    return [_drawn(lane, position, len(residues)) for lane in every]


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
