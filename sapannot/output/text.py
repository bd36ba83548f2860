"""Text for many rows at once. Each distinct piece is formatted once, and one join does the rest."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import product, starmap
from operator import add
from typing import Any, NamedTuple

import numpy as np

from sapannot.arrays import group_keys, run_starts


class Part(NamedTuple):
    """Row `i` reads `labels[codes[i]]`. Labels in an array are digits, which need no escaping."""

    labels: Sequence[str] | np.ndarray
    codes: np.ndarray


# The parts of one value. Where the first is empty, the value is missing and all are empty.
Field = Sequence[Part]


def objects(items: Sequence[Any] | np.ndarray) -> np.ndarray:
    return items if isinstance(items, np.ndarray) else np.fromiter(items, object, len(items))


@cache
def _numerals(count: int) -> np.ndarray:
    return objects(["", *map(str, range(1, count))])


def numbers(values: np.ndarray) -> Part:
    """Positive whole numbers; 0 reads as nothing."""
    if (count := int(values.max(initial=0)) + 1) > len(values):
        first, codes = group_keys(values)
        return Part(objects([str(value or "") for value in values[first].tolist()]), codes)
    return Part(_numerals(1 << count.bit_length())[:count], values)


def numerals(values: np.ndarray) -> Part:
    """Like `numbers`, for positions on a chromosome, which are too large for its table."""
    first = run_starts(values)
    return Part(objects(list(map(str, values[first].tolist()))), np.cumsum(first) - 1)


def distinct(values: np.ndarray, label: Callable[[Any], str]) -> Part:
    first, codes = group_keys(values)
    return Part(list(map(label, values[first].tolist())), codes)


def scattered(count: int, rows: Sequence[int] | np.ndarray, texts: Iterable[str]) -> Part:
    """Texts for some of `count` rows, and nothing for the rest."""
    codes = np.zeros(count, np.intp)
    codes[rows] = np.arange(1, len(rows) + 1)
    return Part(["", *texts], codes)


def taken(fields: Sequence[Field], chosen: np.ndarray) -> Sequence[Field]:
    """Some rows of the fields, in order. A few rows keep only the labels that they use."""
    count = len(fields[0][0].codes)
    if len(chosen) == count:
        return fields
    seen: dict[int, tuple[Any, np.ndarray]] = {}

    def take(part: Part) -> Part:
        if id(part.codes) not in seen:
            codes = part.codes[chosen]
            few = 2 * len(chosen) < count
            seen[id(part.codes)] = np.unique(codes, return_inverse=True) if few else (None, codes)
        used, codes = seen[id(part.codes)]
        if used is None or isinstance(part.labels, np.ndarray):
            return Part(part.labels if used is None else part.labels[used], codes)
        return Part([part.labels[code] for code in used.tolist()], codes)

    return [[take(part) for part in field] for field in fields]


def relabelled(field: Field, prefix: str, missing: str, escape: Callable[[str], str]) -> list[Part]:
    """A field with its text escaped, after `prefix` where it has a value and as `missing` where it
    has none."""
    parts = [
        part if isinstance(part.labels, np.ndarray) or not part.labels
        else Part(escape("\0".join(part.labels)).split("\0"), part.codes)
        for part in field
    ]  # fmt: skip
    labels = [prefix + label if label else missing for label in parts[0].labels]
    return [Part(labels, parts[0].codes), *parts[1:]]


def merged(parts: Iterable[Part]) -> list[Part]:
    """The same text in fewer parts. Empty ones go, and neighbours become one if they have the same
    codes, or far fewer pairs of labels than rows."""
    last, *rest = parts
    fewer = []
    for part in rest:
        if part.codes is last.codes:
            last = Part(list(map(add, last.labels, part.labels)), part.codes)
        elif not any(part.labels):
            continue
        elif 16 * len(last.labels) * len(part.labels) < len(part.codes):
            pairs = list(starmap(add, product(last.labels, part.labels)))
            # A code of -1 stands for the last label.
            before, after = (np.arange(len(one.labels)).take(one.codes) for one in (last, part))
            last = Part(pairs, before * len(part.labels) + after)
        else:
            fewer.append(last)
            last = part
    return [*fewer, last]


def join(parts: Iterable[Part]) -> str:
    """All rows one after the other, each ending in a newline."""
    *columns, last = (Part(objects(part.labels), part.codes) for part in merged(parts))
    columns.append(Part(objects(last.labels) + "\n", last.codes))
    pieces: list[str] = [""] * (len(columns) * len(last.codes))
    for at, part in enumerate(columns):
        pieces[at :: len(columns)] = objects(part.labels).take(part.codes).tolist()
    return "".join(pieces)


def rows(parts: Iterable[Part]) -> list[str]:
    return join(parts).split("\n")[:-1]


def encoded(part: Part) -> np.ndarray:
    """Each row of a part as bytes."""
    labels = part.labels.tolist() if isinstance(part.labels, np.ndarray) else part.labels
    return objects("\0".join(labels).encode().split(b"\0")).take(part.codes)
