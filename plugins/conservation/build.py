"""Encodes alignments as the conservation track."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice

import numpy as np

from sapannot import AMINO_ACIDS, Builder, Pack

from ..common.codebook import fit_codebook, quantise
from .alignments import GAP, Alignment
from .profiles import summarise
from .track import CLOSEST, COUNTS, IDENTITIES, TRACK, packed_levels

_SAMPLED_PROTEINS = 1000


def _count_codes(counts: np.ndarray) -> np.ndarray:
    return COUNTS.searchsorted(counts, "right")


def _fit_profiles(pack: Pack, alignments: Iterable[Alignment]) -> np.ndarray:
    """The log frequencies of the typical profiles of each residue, (20, 256, 20)."""
    sequences, profiles = [], []
    for protein, homologs, _ in alignments:
        sequences.append(pack.residues[pack.span(protein)])
        profiles.append(np.log(summarise(sequences[-1], homologs).profile))
    return fit_codebook(np.concatenate(sequences), np.concatenate(profiles))


def _encode(pack: Pack, table: np.ndarray, alignment: Alignment) -> tuple[int, np.ndarray]:
    """A protein's bytes, (8, length)."""
    sequence = pack.residues[pack.span(alignment.protein)]
    depth, profile, closest = summarise(sequence, alignment.homologs)
    orthologs = (alignment.homologs[alignment.orthologs] != GAP).sum(0)
    nearest = quantise(table, sequence, np.log(profile))[0]
    levels = IDENTITIES.searchsorted(closest, "right") - 1
    levels[sequence[:, None] == np.arange(len(AMINO_ACIDS))] = 0
    codes = [_count_codes(depth), _count_codes(orthologs), nearest, *packed_levels(levels).T]
    return alignment.protein, np.array(codes, np.uint8)


def build_track(builder: Builder, alignments: Iterator[Alignment], filling: bool = False) -> None:
    """Proteins without an alignment keep the values that the pack has. When `filling`, so do all
    residues that have any, and models stay calibrated on the track."""
    pack, names = builder.pack, ["depth", "orthologs", "profile", *CLOSEST]
    if TRACK in pack.track_names:
        arrays = {name: values.copy() for name, values in pack.track(TRACK).residues.items()}
        table = pack.track(TRACK).tables["profiles"]
    else:
        arrays = {name: builder.blank() for name in names}
        sample = list(islice(alignments, _SAMPLED_PROTEINS))
        table, alignments = _fit_profiles(pack, sample), chain(sample, alignments)
    for protein, codes in builder.workers.map(
        partial(_encode, pack, table), alignments, "profiles"
    ):
        span = pack.span(protein)
        wanted = (arrays["depth"][span] == 0) | (not filling)
        for name, values in zip(names, codes, strict=True):
            np.copyto(arrays[name][span], values, where=wanted)
    origin = pack.track(TRACK).origin if filling else None
    builder.add_track(TRACK, arrays, {"profiles": table}, origin=origin)
