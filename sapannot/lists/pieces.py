"""Cuts many names at once around their last number: `BRAF:V`, 600 and `E`.

A long list has few distinct heads and tails, so each of those is read only once.
"""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from sapannot.arrays import group_keys
from sapannot.genes.codons import BASES
from sapannot.lists.edits import RESIDUE, RESIDUE_CODES
from sapannot.lists.spellings import ASSEMBLY, CONTIG, SUBJECT

_WORD, _LONGEST_HEAD, _MOST_DIGITS = 8, 40, 9
_MASKS = np.array([(1 << 8 * size) - 1 for size in range(_WORD + 1)], np.uint64)
_ODD = np.uint64(0x9E3779B97F4A7C15)
GENOMIC_HEAD = re.compile(rf"(?:({ASSEMBLY}):)?({CONTIG})(:g\.|[-:_ ])", re.I)
CODING_HEAD = re.compile(rf"({SUBJECT})(?:\(({SUBJECT})\))?[: ]c\.", re.I)
PROTEIN_HEAD = re.compile(rf"({SUBJECT})(?:\(({SUBJECT})\))?[: ](?:p\.)?\(?({RESIDUE})", re.I)
_BASES_TAIL = re.compile(r"([-:_ ]?)([ACGT])([-:_/> ])(?!\2)([ACGT])", re.I)
_RESIDUE_TAIL = re.compile(rf"({RESIDUE}|=)\)?", re.I)
# What a tail is: two bases as in a VCF, as in SPDI and as in HGVS, or a residue.
NO_TAIL, AS_VCF, AS_SPDI, AS_HGVS, NEW_RESIDUE = range(5)


def _tail(text: str) -> tuple[int, int, int]:
    """Its kind and the old and the new code. A residue that stays is -1."""
    if match := _BASES_TAIL.fullmatch(text):
        kind = {"::": AS_SPDI, ">": AS_HGVS}.get(match[1] + match[3], AS_VCF)
        return kind, BASES.index(match[2].upper()), BASES.index(match[4].upper())
    if match := _RESIDUE_TAIL.fullmatch(text):
        return NEW_RESIDUE, 0, RESIDUE_CODES.get(match[1].upper(), -1)
    return NO_TAIL, 0, 0


def _distinct(text: bytes, start: np.ndarray, size: np.ndarray) -> tuple[list[str], np.ndarray]:
    """The distinct ones of some stretches, and the index of each among them; the last is empty, and
    stands for those that cannot be told apart here."""
    words = np.ndarray(len(text) - _WORD + 1, "<u8", text, strides=(1,))
    columns = [
        words[start + at] & _MASKS[(size - at).clip(0, _WORD)]
        for at in range(0, size.max(initial=1), _WORD)
    ]
    key = np.zeros(len(start), np.uint64)
    for column in columns:
        key = ((key ^ key >> np.uint64(29)) + column) * _ODD
    first, index = group_keys(key >> np.uint64(26))
    for column in columns:
        index[column != column[first].take(index, mode="clip")] = len(first)
    spans = zip(start[first].tolist(), (start + size)[first].tolist(), strict=True)
    return [*(text[low:high].decode() for low, high in spans), ""], index


class Pieces:
    """Arrays by name: `head` indexes `heads`; `number`; and its tail's `kind`, `old` and `new`."""

    def __init__(self, names: Sequence[str]) -> None:
        text = "\n".join([*names, " " * (_LONGEST_HEAD + _WORD)]).encode("ascii", "replace")
        codes = np.frombuffer(text, np.uint8)
        ends = np.flatnonzero(codes == ord("\n"))
        starts, digits = np.append(0, ends + 1)[:-1], codes - np.uint8(ord("0"))
        is_digit = digits < 10
        edges = np.append([0, 0], np.flatnonzero(np.diff(is_digit, prepend=False)))
        run = edges.searchsorted(ends, "right") - 1
        low, high = edges[run - 1], edges[run]
        plain = (starts < low) & (low - starts <= _LONGEST_HEAD) & (ends - high <= _WORD)
        plain &= high - low <= _MOST_DIGITS
        size, number = (high - low) * plain, np.zeros(len(ends), np.int32)
        for place in range(size.max(initial=0)):
            number += (digits[high - 1 - place] * (size > place)).astype(np.int32) * 10**place
        self.number = number.astype(np.int64)
        self.heads, self.head = _distinct(text, starts, (low - starts) * plain)
        tails, tail = _distinct(text, high, (ends - high) * plain)
        self.kind, self.old, self.new = np.array(list(map(_tail, tails))).T.take(tail, axis=1)
        self.kind[self.number == 0] = NO_TAIL

    def matches(self, pattern: re.Pattern[str], rows: np.ndarray) -> list[re.Match[str] | None]:
        """By head, for those of some rows."""
        used = np.bincount(self.head[rows], minlength=len(self.heads)).tolist()
        return [pattern.fullmatch(h) if n else None for h, n in zip(self.heads, used, strict=True)]

    @cached_property
    def with_bases(self) -> np.ndarray:
        return np.flatnonzero((self.kind != NO_TAIL) & (self.kind != NEW_RESIDUE))

    @cached_property
    def with_residue(self) -> np.ndarray:
        return np.flatnonzero(self.kind == NEW_RESIDUE)

    def having(self, pattern: re.Pattern[str], rows: np.ndarray) -> np.ndarray:
        """Those of some rows whose heads match."""
        return rows[np.array(list(map(bool, self.matches(pattern, rows))))[self.head[rows]]]

    def on_genes(self) -> np.ndarray:
        """The rows that have the shape of a plain name on a transcript or a protein."""
        coding = self.having(CODING_HEAD, self.with_bases)
        return np.append(coding, self.having(PROTEIN_HEAD, self.with_residue))

    def others(self) -> np.ndarray:
        """The rows that have the shape of no plain name."""
        plain = np.append(self.on_genes(), self.having(GENOMIC_HEAD, self.with_bases))
        return np.delete(np.arange(len(self.kind)), plain)
