"""What the adjustment knows of each site of a protein."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from sapannot import AMINO_ACIDS, Assembly, Pack

from ..common.tags import set_numbers
from ..conservation.track import IDENTITIES, read_sites
from ..sites.keys import DOMAINS
from .rates import rate_inputs, window_means
from .track import LEVELS, SHAPES

_REACHES = (3, 10, 40)
_KINDS = np.array(
    [np.isin(list(AMINO_ACIDS), list(k)) for k in ("P", "G", "C", "DE", "KR", "FWY", "VILM", "A")],
    np.float32,
)
# A smaller step in the genome is a flaw of the transcript's alignment.
_SHORTEST_INTRON = 20
_FARTHEST_JUNCTION = 300


class Protein(NamedTuple):
    """`codes` are its part of the language and structure tracks. `junctions` are the first coding
    bases of its later exons, or None without a transcript."""

    number: int
    codes: Mapping[str, np.ndarray]
    homologs: np.ndarray
    junctions: np.ndarray | None


def junctions_of(assembly: Assembly | None, protein: int) -> np.ndarray | None:
    if assembly is None or (transcript := assembly.protein_transcript.item(protein)) < 0:
        return None
    places = assembly.mapper.coding_places(transcript)
    placed = (places[1:] >= 0) & (places[:-1] >= 0)
    return np.flatnonzero(placed & (np.abs(np.diff(places)) > _SHORTEST_INTRON)) + 1


def junction_inputs(length: int, junctions: np.ndarray | None) -> np.ndarray:
    """How each codon lies to the ends of its exon, (7, length); NaN without a transcript."""
    if junctions is None:
        return np.full((7, length), np.nan)
    middle = 3 * np.arange(length) + 1
    ends = np.r_[-np.inf, junctions, np.inf]
    exon = ends.searchsorted(middle, "right")
    before, after = middle - ends[exon - 1], ends[exon] - 1 - middle
    flags = [before == 0, before == 1, after == 0, after == 1, (after == 2) | (after == 3)]
    return np.array([*flags, *np.log1p(np.minimum([before, after], _FARTHEST_JUNCTION))])


def _domain_inputs(pack: Pack, span: slice, level: np.ndarray) -> np.ndarray:
    """Of the Pfam domain, or the stretch between two, that each site is in: (5, length)."""
    domain = set_numbers(pack, DOMAINS, np.arange(span.start, span.stop))
    stretch = np.cumsum(np.diff(domain, prepend=domain[0]) != 0)
    size, inside = np.bincount(stretch)[stretch], domain > 1
    copies = np.bincount(domain)[domain] / size
    mean = np.bincount(stretch, level)[stretch] / size
    return np.array([inside, np.full(len(level), inside.mean()), mean, *np.log([size, copies])])


def stored_log_odds(
    pack: Pack, shapes: np.ndarray, protein: Protein
) -> tuple[np.ndarray, np.ndarray]:
    """The level of each site, with the mean where it has none; and what each mutant adds."""
    codes = protein.codes
    residues = np.minimum(pack.residues[pack.span(protein.number)], len(AMINO_ACIDS) - 1)
    level, known = LEVELS.take(codes["level"] - 1, mode="clip"), codes["level"] > 0
    added = [table[residues, codes[name]] for name, table in zip(SHAPES, shapes, strict=True)]
    return np.where(known, level, level.mean(where=known)), np.sum(added, 0)


def track_inputs(pack: Pack, shapes: np.ndarray, protein: Protein) -> np.ndarray:
    """The stored tracks at each site, around it and over the protein, (inputs, length)."""
    span, codes = pack.span(protein.number), protein.codes
    sequence, (level, added) = pack.residues[span], stored_log_odds(pack, shapes, protein)
    profile, closest, counts = read_sites(pack, span)
    length, at = len(sequence), np.arange(len(sequence))
    along = np.vstack(
        [
            level,
            -(np.exp(profile) * profile).sum(1),
            codes["rsa"],
            closest.max(1) >= IDENTITIES[2:, None],
            (closest > 0).sum(1),
            np.log1p(counts.T),
            codes["secondary"] == [[1], [2]],
            _KINDS @ added.T,
        ]
    )
    whole = np.r_[along.mean(1), along[:3].std(1), np.quantile(level, [0.1, 0.5, 0.9])]
    rank = np.sort(level).searchsorted(level) / length
    parts = [
        along,
        *(window_means(along, reach) for reach in _REACHES),
        np.r_[whole, np.log(length)][:, None].repeat(length, 1),
        _KINDS.take(sequence, 1, mode="clip"),
        [np.log1p(at), np.log(length - at), at / length, rank],
        _domain_inputs(pack, span, level),
    ]
    return np.concatenate(parts)


def site_inputs(pack: Pack, shapes: np.ndarray, protein: Protein) -> np.ndarray:
    """(length, inputs). Packs store weights for them, so their order is part of the format."""
    sequence = pack.residues[pack.span(protein.number)]
    parts = [
        track_inputs(pack, shapes, protein),
        rate_inputs(sequence, protein.homologs),
        junction_inputs(len(sequence), protein.junctions),
    ]
    return np.concatenate(parts, dtype=np.float32).T
