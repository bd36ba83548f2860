"""Cuts many names at once around their last number: `BRAF:V`, 600 and `E`.

A long list has few distinct heads and tails, so each of those is read only once.
"""

import re
from collections.abc import Callable
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from sapannot.genes.codons import BASES, NO_BASE
from sapannot.lists.coding_pieces import CodingPieces
from sapannot.lists.edits import RESIDUE, RESIDUE_CODES
from sapannot.lists.spellings import ASSEMBLY, CONTIG, SUBJECT
from sapannot.lists.strings import Strings, joined

_LONGEST_TAIL, _MOST_DIGITS = 1000, 9
_CONTIG_HEAD = re.compile(rf"(?:({ASSEMBLY}):)?({CONTIG})(:g\.|[-:_ ])", re.I | re.A)
# The head of a name on a gene is its subjects, and then how it counts.
_SUBJECTS = re.compile(rf"({SUBJECT})(?:\(({SUBJECT})\))?[: ]", re.I | re.A)
_WILD = re.compile(rf"(?:p\.)?\(?({RESIDUE})", re.I | re.A)
_BASES_TAIL = re.compile(r"([-:_ ]?)([ACGT]+)([-:_/> ])([ACGT]+)", re.I | re.A)
_RESIDUE_TAIL = re.compile(rf"({RESIDUE}|=)\)?", re.I | re.A)
# What a tail is: bases as in a VCF, as in SPDI and as in HGVS, or a residue.
NO_TAIL, AS_VCF, AS_SPDI, AS_HGVS, NEW_RESIDUE = range(5)
#: For a new residue: the same as before.
SAME = -1


class Tail(NamedTuple):
    """`old` and `new` are codes. Alleles of several bases have NO_BASE there."""

    kind: int = NO_TAIL
    old: int = 0
    new: int = 0
    ref: str = ""
    alt: str = ""


@lru_cache(1 << 15)
def _tail(text: str) -> Tail:
    if (match := _BASES_TAIL.fullmatch(text.upper())) and match[2] != match[4]:
        kind = {"::": AS_SPDI, ">": AS_HGVS}.get(match[1] + match[3], AS_VCF)
        ref, alt = match[2], match[4]
        if len(ref) == len(alt) == 1:
            return Tail(kind, BASES.index(ref), BASES.index(alt), ref, alt)
        return Tail() if kind == AS_HGVS else Tail(kind, NO_BASE, NO_BASE, ref, alt)
    if match := _RESIDUE_TAIL.fullmatch(text):
        return Tail(NEW_RESIDUE, new=RESIDUE_CODES.get(match[1].upper(), SAME))
    return Tail()


@cache
def _matcher(pattern: re.Pattern[str]) -> Callable[[str], tuple[str, ...]]:
    """Gives a text's groups, or none. Its memory holds each gene's symbol and accession."""
    return lru_cache(1 << 16)(lambda text: m.groups("") if (m := pattern.fullmatch(text)) else ())


class Heads(NamedTuple):
    """Some `rows` whose heads fit a pattern, and the index of each one's `group` in `groups`."""

    rows: np.ndarray
    groups: list[tuple[str, ...]]
    group: np.ndarray

    @classmethod
    def fitting(cls, pattern: re.Pattern[str], rows: np.ndarray, heads: Strings) -> "Heads":
        texts, index = heads.distinct()
        groups = list(map(_matcher(pattern), texts))
        fits = np.fromiter(map(bool, groups), bool, len(groups))
        if not fits.all():
            rows, index = rows[fits[index]], (np.cumsum(fits) - 1)[index[fits[index]]]
        return cls(rows, list(filter(None, groups)), index)


class Pieces:
    """Arrays by name: its `number`; and the index of its `tail`, with that one's `kind`, `old` and
    `new`."""

    def __init__(self, names: Strings) -> None:
        self._names = names = names if len(names.data) < 4 * len(names.text) else joined(names)
        is_digit = names.data - np.uint8(ord("0")) < 10
        edges = np.append([0, 0], np.flatnonzero(np.diff(is_digit, prepend=False)))
        last = edges.searchsorted(names.end, "right") - 1
        low, high = edges.take(last - 1), edges.take(last)
        plain = (names.start < low) & (high - low <= _MOST_DIGITS)
        plain &= names.end - high <= _LONGEST_TAIL
        self.number = names.between(low, high).only(plain).numbers()[0]
        plain &= self.number > 0
        self._heads = names.between(names.start, low).only(plain)
        tails, self.tail = names.between(high, names.end).only(plain).distinct()
        self.tails = list(map(_tail, tails))
        codes = np.array([tail[:3] for tail in self.tails], np.int8).reshape(-1, 3)
        self.kind, self.old, self.new = codes.T.take(self.tail, axis=1)

    @cached_property
    def on_contigs(self) -> Heads:
        """The groups are the assembly, the contig and what follows it."""
        rows = np.flatnonzero((self.kind != NO_TAIL) & (self.kind != NEW_RESIDUE))
        return Heads.fitting(_CONTIG_HEAD, rows, self._heads[rows])

    @cached_property
    def on_proteins(self) -> tuple[Heads, np.ndarray]:
        """The groups are one or two subjects. With the wild-type residue of each name."""
        heads = self._heads[rows := np.flatnonzero(self.kind == NEW_RESIDUE)]
        rest = heads.cut(b": ")[-1] if len(rows) else heads
        subjects = heads.between(heads.start, rest.start)
        at, residues, index = Heads.fitting(_WILD, np.arange(len(rows)), rest)
        wild = np.zeros(len(self.kind), np.int8)
        wild[rows[at]] = np.array([RESIDUE_CODES[name.upper()] for (name,) in residues])[index]
        return Heads.fitting(_SUBJECTS, rows[at], subjects[at]), wild

    @cached_property
    def on_transcripts(self) -> tuple[Heads, np.ndarray, CodingPieces]:
        """The same, with the row of each among some pieces."""
        others = np.append(self.on_contigs.rows, self.on_proteins[0].rows)
        rows = np.delete(np.arange(len(self.kind)), others)
        # Each cut searches the whole buffer, so a few names get their own.
        few = 2 * len(rows) < len(self.kind)
        pieces = CodingPieces.of(joined(self._names[rows]) if few else self._names[rows])
        plain = np.flatnonzero(pieces.plain)
        heads = Heads.fitting(_SUBJECTS, plain, pieces.subjects[plain])
        return heads._replace(rows=rows[heads.rows]), heads.rows, pieces

    def on_genes(self) -> np.ndarray:
        """The rows that have the shape of a plain name on a transcript or a protein."""
        return np.append(self.on_transcripts[0].rows, self.on_proteins[0].rows)

    def others(self) -> np.ndarray:
        """The rows that have the shape of no plain name."""
        plain = np.append(self.on_genes(), self.on_contigs.rows)
        return np.delete(np.arange(len(self.kind)), plain)
