"""Cuts many `c.` names at once into their subjects, their positions and their edit."""

import re
import string
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sapannot.lists.edits import BaseEdit, base_edits
from sapannot.lists.strings import Strings

_MOST_DIGITS = 7
# Edits that give no length, and no inversion.
_PLAIN_EDIT = re.compile(r"[ACGT]+>[ACGT]+|(?:DEL|DUP)[ACGT]*|(?:DEL[ACGT]*)?INS[ACGT]+")


class Positions(NamedTuple):
    """The fields of `Position` as arrays. `region` is the byte of `-` or `*`, or 0."""

    region: np.ndarray
    number: np.ndarray
    distance: np.ndarray

    def take(self, rows: np.ndarray) -> "Positions":
        return Positions._make(column[rows] for column in self)


def _positions(texts: Strings) -> tuple[Positions, np.ndarray]:
    """With whether each text is a position."""
    first = texts.first_bytes()
    region = first * ((first == ord("-")) | (first == ord("*")))
    parts = texts.between(texts.start + (region > 0), texts.end).cut(b"+-")
    digits, offset = parts[0], parts.rest(1)
    (number, wrong), (distance, no_distance) = digits.numbers(), offset.numbers()
    right = ~wrong & (number > 0) & (np.maximum(digits.size, offset.size) <= _MOST_DIGITS)
    right &= ~no_distance | (parts.count == 1)
    distance *= np.where(texts.data.take(digits.end) == ord("-"), -1, 1)
    return Positions(region, number, distance), right


@lru_cache(1 << 15)
def _edit(text: str) -> BaseEdit | None:
    return base_edits(f"1{text}")[0] if _PLAIN_EDIT.fullmatch(text.upper()) else None


class CodingPieces(NamedTuple):
    """By name: whether it is `plain`; its `subjects`, with the mark that ends them; its `first` and
    `last` position; and the index of its `edit` in `edits`, whose own positions mean nothing."""

    plain: np.ndarray
    subjects: Strings
    first: Positions
    last: Positions
    edit: np.ndarray
    edits: list[BaseEdit]

    @classmethod
    def of(cls, names: Strings) -> "CodingPieces":
        change = names.cut(b".")[-1]
        mark = names.between(np.maximum(change.start - len("c."), names.start), change.start)
        where = change.before_any(string.ascii_letters.encode())
        texts, index = change.between(where.end, change.end).distinct()
        edits = list(map(_edit, texts))
        known = np.fromiter(map(bool, edits), bool, len(edits))
        ends = where.cut(b"_")
        first, plain = last, _ = _positions(ends[0])
        if (ends.count > 1).any():
            last, right = _positions(ends[-1])
            plain &= right & (ends.count <= 2)
        plain &= mark.among(["c.", "C."]) & known[index]
        subjects, edit = names.between(names.start, mark.start), (np.cumsum(known) - 1)[index]
        return cls(plain, subjects, first, last, edit, list(filter(None, edits)))
