"""An INFO key that is wanted, and each ALT's share of its values."""

from collections.abc import Sequence
from functools import cache
from itertools import repeat
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np

from sapannot import Annotation

_DIGITS = {"Integer": b"0123456789-,", "Float": b"0123456789-,+.eE"}
# htslib keeps integers in 32 bits, of which the lowest values are markers.
_LARGEST_INTEGER = (1 << 31) - 9


class OddValueError(ValueError):
    """Only htslib can tell what a value means."""


def _text(value: Any) -> str:
    """Decoded, as the host encodes it again."""
    if isinstance(value, float):
        return f"{value:.6g}"
    return "." if value is None else unquote(str(value))


def _numbers(texts: Sequence[bytes], kind: str) -> tuple[np.ndarray, np.ndarray]:
    """All numbers of some lists as htslib reads them, with NaN for `.`, and each list's count."""
    words = texts
    counts, joined = np.ones(len(texts), np.intp), b",".join(texts)
    if joined.count(b",") >= len(texts):
        words = joined.split(b",")
        counts += np.fromiter(map(bytes.count, texts, repeat(b",")), np.intp)
    # Python reads more than htslib does, such as 1_000.
    missing, no_digits = words.count(b"."), len(joined.translate(None, _DIGITS[kind]))
    if no_digits > (missing if kind == "Integer" else 0):
        raise OddValueError
    try:
        spelled = (b"nan" if word == b"." else word for word in words) if missing else words
        numbers = np.fromiter(map(float, spelled), float, len(words))
    except ValueError:
        raise OddValueError from None
    if kind == "Float":
        with np.errstate(over="ignore"):
            return numbers.astype(np.float32).astype(float), counts
    if (abs(numbers) > _LARGEST_INTEGER).any():
        raise OddValueError
    return numbers, counts


class Key(NamedTuple):
    """`kind` is the header's Type. `first` is where the first ALT's value stands in a key that has
    one for each, or None."""

    column: Annotation
    name: str
    kind: str
    first: int | None

    def array(self, values: Sequence[Any]) -> np.ndarray:
        """Of the column's type, where None is unknown."""
        return np.array(values, object if self.column.type == "text" else float)

    def of(self, value: Any, alt: int) -> Any:
        """One ALT's share of a value as cyvcf2 gives it."""
        # Most are one number, for the only ALT.
        if value is None or (type(value) is float and self.first == alt == 0):
            return value
        if isinstance(value, str):
            value = value.split(",")
        elif not isinstance(value, tuple):
            value = (value,)
        if self.first is not None:
            value = value[self.first + alt : self.first + alt + 1]
        if self.column.type != "text":
            return value[0] if value and not isinstance(value[0], str) else None
        words = list(map(_text, value))
        return ",".join(words) if set(words) - {"."} else None

    def _parsed(self, text: bytes) -> Any:
        """As cyvcf2 gives it."""
        if self.kind in _DIGITS:
            whole = int if self.kind == "Integer" else float
            numbers = _numbers([text], self.kind)[0].tolist()
            return tuple(whole(one) if one == one else None for one in numbers)
        if (self.kind == "Flag") == bool(text):
            raise OddValueError
        return text.decode(errors="replace") or True

    def of_texts(self, texts: Sequence[bytes], text: np.ndarray, alts: np.ndarray) -> np.ndarray:
        """The same as `of`, for many values, each of which is one of the file's `texts`."""
        if self.column.type == "text" or self.kind not in _DIGITS or not texts:
            share = cache(lambda at, alt: self.of(self._parsed(texts[at]), alt))
            return self.array(list(map(share, text.tolist(), alts.tolist())))
        numbers, counts = _numbers(texts, self.kind)
        at, first = 0 if self.first is None else self.first + alts, np.cumsum(counts) - counts
        return np.where(at < counts[text], numbers.take(first[text] + at, mode="clip"), np.nan)
