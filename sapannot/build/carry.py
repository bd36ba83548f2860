"""Carries a pack's tracks over to other isoforms of its proteins, by alignment."""

from functools import partial

import numpy as np

from sapannot.pack.align import shared_residues
from sapannot.pack.builder import Builder
from sapannot.pack.store import Pack


def _source_residues(base: Pack, pack: Pack, pair: tuple[int, int]) -> np.ndarray:
    """For each residue of a protein, the same residue in the base pack, or -1."""
    protein, source = pair
    shared = shared_residues(base.sequence(source), pack.sequence(protein))
    return np.where(shared < 0, -1, base.starts[source] + shared)


def carry_tracks(base: Pack, builder: Builder) -> float:
    """Copy every track to the builder's pack. Returns the share of residues that got values."""
    pack, pairs = builder.pack, []
    isoforms = {base.sequence(one): one for one in range(base.first_isoform, len(base))}
    for protein in range(len(pack)):
        source = base.find(pack.accession(protein))
        if source is None or source >= base.first_isoform:
            source = isoforms.get(pack.sequence(protein), source)
        # Symbols of other species differ from human ones only in letter case.
        if source is None and pack.gene(protein).replace("orf", "").isupper():
            source = base.find(pack.gene(protein))
        pairs += [] if source is None else [(protein, source)]
    sources = np.full(len(pack.residues), -1)
    found = builder.workers.map(partial(_source_residues, base, pack), pairs, "aligning isoforms")
    for (protein, _), residues in zip(pairs, found, strict=True):
        sources[pack.span(protein)] = residues
    for name in base.track_names:
        track = base.track(name)
        moved = {key: values[sources] * (sources >= 0) for key, values in track.residues.items()}
        builder.add_track(name, moved, track.tables, track.meta, track.origin)
    return float((sources >= 0).sum() / pack.lengths.sum())
