"""Alleles as readers hand them over."""

from collections.abc import Iterable, Sequence
from itertools import permutations, repeat
from typing import NamedTuple

import numpy as np

from sapannot.arrays import objects, offsets_of
from sapannot.genes.codons import BASES, NO_BASE
from sapannot.genes.dna import Pages

_SINGLE_CHANGES = {(BASES[a], BASES[b]): bytes([a, b]) for a, b in permutations(range(4), 2)}
_IS_OTHER = bytes(chr(byte) not in BASES for byte in range(256))


def trim(ref: str, alt: str) -> tuple[int, str, str]:
    """The alleles less the bases that they share, and how many went from the left.

    Substitutions and VCF's anchored indels stay where they are; padding goes from the right first.
    """
    shortest = min(len(ref), len(alt))
    right = 0
    while right < shortest - 1 and ref[-1 - right] == alt[-1 - right]:
        right += 1
    left = 0
    while left < shortest - right and ref[left] == alt[left]:
        left += 1
    # VCF anchors an indel on the following base where there is none before it.
    if left < shortest - right and ref[-1 - right] == alt[-1 - right]:
        right += 1
    return left, ref[left : len(ref) - right], alt[left : len(alt) - right]


def _measured(texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The length of each text, and whether it has only bases in upper case."""
    sizes, clean = np.fromiter(map(len, texts), np.intp, len(texts)), np.ones(len(texts), bool)
    others = "".join(texts).encode("ascii", "replace").translate(_IS_OTHER)
    clean[np.cumsum(sizes).searchsorted(np.flatnonzero(np.frombuffer(others, bool)), "right")] = (
        False
    )
    return sizes, clean


class Alleles(NamedTuple):
    """Single-base changes as a place and two base codes. Others have NO_BASE there, and an entry
    (REF, ALT) in `longer` unless they are symbolic or no change."""

    place: np.ndarray
    ref: np.ndarray
    alt: np.ndarray
    longer: dict[int, tuple[str, str]]

    @classmethod
    def of(cls, places: np.ndarray, refs: Sequence[str], alts: Sequence[str]) -> "Alleles":
        """From text in any letter case. Either allele may be empty."""
        pairs = map(_SINGLE_CHANGES.get, zip(refs, alts, strict=True), repeat(bytes([NO_BASE] * 2)))
        codes = np.frombuffer(bytearray().join(pairs), np.uint8).reshape(-1, 2)
        places, rows = places.astype(np.int64), np.flatnonzero(codes[:, 0] == NO_BASE)
        texts = [objects(column if len(rows) else ())[rows] for column in (refs, alts)]
        (ref_size, ref_clean), (alt_size, alt_clean) = (_measured(one.tolist()) for one in texts)
        # Most indels need no second look.
        plain = ref_clean & alt_clean & (ref_size != alt_size)
        pairs_of_texts = zip(*(one[plain].tolist() for one in texts), strict=True)
        longer = dict(zip(rows[plain].tolist(), pairs_of_texts, strict=True))
        for row in rows[~plain].tolist():
            ref, alt = refs[row].upper(), alts[row].upper()
            if ref == alt or alt.strip(BASES) or ref.strip(BASES + "N"):
                continue
            if len(ref) == len(alt) and (pair := _SINGLE_CHANGES.get((cut := trim(ref, alt))[1:])):
                places[row] += cut[0]
                codes[row] = tuple(pair)
            else:
                longer[row] = ref, alt
        return cls(places, codes[:, 0], codes[:, 1], longer)

    @classmethod
    def spread(cls, count: int, parts: Iterable[tuple[np.ndarray, "Alleles"]] = ()) -> "Alleles":
        """`count` alleles, of which each part has some rows. The rest are not on the genome."""
        ref, alt = np.full((2, count), NO_BASE, np.uint8)
        whole = cls(np.full(count, -1), ref, alt, {})
        for rows, part in parts:
            whole.place[rows], whole.ref[rows], whole.alt[rows] = part[:3]
            whole.longer.update(part.longer_as(rows))
        return whole

    @classmethod
    def joined(cls, parts: Sequence["Alleles"]) -> "Alleles":
        if len(parts) == 1:
            return parts[0]
        firsts = offsets_of(np.array([len(part.place) for part in parts])).tolist()
        pairs = zip(firsts, parts, strict=False)
        longer = {first + row: pair for first, part in pairs for row, pair in part.longer.items()}
        place, ref, alt = (np.concatenate([part[at] for part in parts]) for at in range(3))
        return cls(place, ref, alt, longer)

    def longer_as(self, rows: np.ndarray) -> dict[int, tuple[str, str]]:
        """`longer`, for a table in which these alleles have other rows."""
        own = np.fromiter(self.longer, np.intp, len(self.longer))
        return dict(zip(rows[own].tolist(), self.longer.values(), strict=True))

    def spelled(self, row: int) -> tuple[int, str, str]:
        """The place, REF and ALT of one allele that is a change of bases."""
        pair = self.longer.get(row) or (BASES[self.ref[row]], BASES[self.alt[row]])
        return self.place.item(row), *pair


def with_stored_refs(pages: Pages, alleles: Alleles) -> Alleles:
    """The same alleles, with the stored base for each N of a REF."""
    rows = [row for row, (ref, _) in alleles.longer.items() if "N" in ref]
    if not (rows := [row for row in rows if alleles.place.item(row) >= 0]):
        return alleles
    refs, alts, longer = [], [], dict(alleles.longer)
    for row in rows:
        place, (ref, alt) = alleles.place.item(row), longer.pop(row)
        pairs = zip(ref, pages.text(place, place + len(ref)).upper(), strict=True)
        refs.append("".join(stored if base == "N" else base for base, stored in pairs))
        alts.append(alt)
    count, filled = len(alleles.place), Alleles.of(alleles.place[rows], refs, alts)
    rest = alleles._replace(longer=longer)
    return Alleles.spread(count, [(np.arange(count), rest), (np.array(rows), filled)])
