"""Text for many rows at once. Each distinct piece is formatted once, and one join does the rest."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, reduce
from itertools import product, starmap
from operator import add
from typing import Any, NamedTuple

import numpy as np

from sapannot.arrays import combined_keys, group_keys, objects, run_starts

# Joining the labels of a run costs about as much as joining those of so many rows.
_SHORTEST_RUN = 4


class Part(NamedTuple):
    """Row `i` reads `labels[codes[i]]`. Labels in an array, such as digits, need no escaping."""

    labels: Sequence[str] | np.ndarray
    codes: np.ndarray


# The parts of one value. Where the first is empty, the value is missing and all are empty.
Field = Sequence[Part]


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


def distinct(label: Callable[..., str], *columns: np.ndarray) -> Part:
    """A function of some columns of whole numbers, called once for each distinct row."""
    first, codes = group_keys(combined_keys(*columns))
    return Part(list(map(label, *(column[first].tolist() for column in columns))), codes)


def mapped(label: Callable[[str], str], part: Part) -> Part:
    return Part(list(map(label, part.labels)), part.codes)


def only(part: Part, chosen: np.ndarray) -> Part:
    """The same in the chosen rows, and nothing in the rest."""
    return Part(["", *part.labels], np.where(chosen, part.codes % len(part.labels) + 1, 0))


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


def _escaped(part: Part, escape: Callable[[str], str]) -> Part:
    if isinstance(part.labels, np.ndarray):
        return part
    safe = escape(labels := "\0".join(part.labels))
    return part if safe == labels else Part(safe.split("\0"), part.codes)


def relabelled(field: Field, prefix: str, missing: str, escape: Callable[[str], str]) -> list[Part]:
    """A field with its text escaped, after `prefix` where it has a value and as `missing` where it
    has none."""
    first, *rest = (_escaped(part, escape) for part in field)
    return [Part([prefix + one if one else missing for one in first.labels], first.codes), *rest]


def _by_runs(parts: Sequence[Part]) -> Iterator[Part]:
    """Neighbours that together change in few rows become one, with a label for each run."""
    at, most = 0, len(parts[0].codes) // _SHORTEST_RUN
    while at < len(parts):
        first, end = run_starts(parts[at].codes), at + 1
        while end < len(parts):
            if np.count_nonzero(more := first | run_starts(parts[end].codes)) >= most:
                break
            first, end = more, end + 1
        if end == at + 1:
            yield parts[at]
        else:
            starts = np.flatnonzero(first)
            labels = (objects(part.labels).take(part.codes[starts]) for part in parts[at:end])
            runs = np.diff(starts, append=len(first))
            yield Part(reduce(add, labels).tolist(), np.arange(len(starts)).repeat(runs))
        at = end


def merged(parts: Iterable[Part]) -> list[Part]:
    """The same text in fewer parts. Empty ones go, and neighbours become one if they have the same
    codes, long runs of rows in common, or far fewer pairs of labels than rows."""
    first, *rest = parts
    fewer = [first]
    for part in (part for part in rest if any(part.labels)):
        if part.codes is fewer[-1].codes:
            part = Part(list(map(add, fewer.pop().labels, part.labels)), part.codes)
        fewer.append(part)
    fewest: list[Part] = []
    for part in _by_runs(fewer):
        if fewest and 16 * len(fewest[-1].labels) * len(part.labels) < len(part.codes):
            last = fewest.pop()
            pairs = list(starmap(add, product(last.labels, part.labels)))
            # A code of -1 stands for the last label.
            before, after = (np.arange(len(one.labels)).take(one.codes) for one in (last, part))
            part = Part(pairs, before * len(part.labels) + after)
        fewest.append(part)
    return fewest


def join(parts: Iterable[Part], end: str = "\n") -> str:
    """All rows one after the other."""
    *columns, last = (Part(objects(part.labels), part.codes) for part in merged(parts))
    columns.append(Part(objects(last.labels) + end, last.codes))
    pieces: list[str] = [""] * (len(columns) * len(last.codes))
    for at, part in enumerate(columns):
        pieces[at :: len(columns)] = objects(part.labels).take(part.codes).tolist()
    return "".join(pieces)


def rows(parts: Iterable[Part]) -> list[str]:
    return join(parts).split("\n")[:-1]


def column(field: Field) -> list[str]:
    """The same as `rows`, but equal values of a field of one part are one object."""
    return (
        objects(field[0].labels).take(field[0].codes).tolist() if len(field) == 1 else rows(field)
    )


def lists(
    owners: np.ndarray, parts: Iterable[Part], separator: str
) -> tuple[np.ndarray, list[str]]:
    """Each of the rows' `owners`, which are in order, and its rows as one text."""
    first = run_starts(owners)
    joined = join([Part([separator, "\0"], first.view(np.uint8)), *parts], end="")
    return owners[first], joined.split("\0")[1:]


def encoded(part: Part) -> np.ndarray:
    """Each row of a part as bytes."""
    labels = part.labels.tolist() if isinstance(part.labels, np.ndarray) else part.labels
    return objects("\0".join(labels).encode().split(b"\0")).take(part.codes)
