"""Tracks that give each residue a set of tags, such as its domains or its binding partners.

A residue holds the number of its set: 0 if nothing is known, and 1 for the empty set. The tables
hold each set's text and whatever its plugin derives from it, so a column is two look-ups.

Such tracks cover few proteins. Their columns therefore declare no track, which would send every
other protein to a smaller model, and give unknown by themselves.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial
from typing import Any

import numpy as np

from sapannot import Builder, Column, Pack, Substitutions, Track

SEPARATOR = "|"
#: A tag that starts like this is for its plugin alone, and is left out of text columns.
HIDDEN = "#"


def set_numbers(pack: Pack, track: str, residue: np.ndarray) -> np.ndarray:
    if track not in pack.track_names:
        return np.zeros(residue.shape, np.intp)
    return pack.track(track).residues["set"][residue].astype(np.intp)


def tags_of(track: Track, number: int) -> list[str]:
    start, end = track.tables["offsets"][number : number + 2]
    return track.tables["text"][start:end].tobytes().decode().splitlines()


def set_values(pack: Pack, track: str, table: str) -> np.ndarray:
    """What a plugin derived from each set, with NaN for set 0."""
    return pack.track(track).tables[table] if track in pack.track_names else np.full(1, np.nan)


@cache
def _numbers_in(track: str) -> Callable[[Substitutions], np.ndarray]:
    return lambda batch: set_numbers(batch.pack, track, batch.residue)


def _values(track: str, table: str, batch: Substitutions) -> np.ndarray:
    return set_values(batch.pack, track, table).take(batch.shared(_numbers_in(track)))


def _texts(track: str, batch: Substitutions) -> np.ndarray:
    numbers, index = np.unique(batch.shared(_numbers_in(track)), return_inverse=True)
    sets = (tags_of(batch.pack.track(track), n) if n else () for n in numbers.tolist())
    texts = [SEPARATOR.join([tag for tag in tags if tag[0] != HIDDEN]) for tags in sets]
    return np.array(texts, object)[index]


def tag_column(track: str, name: str, kind: Any, about: str, *categories: str) -> Column:
    """The tags as text, or else the table that has the column's name."""
    compute = partial(_texts, track) if kind == "text" else partial(_values, track, name)
    return Column(name, kind, about, compute, categories=categories)


def listed(text: str, most: int = 5) -> str:
    """A text column's value as a phrase, such as `A, B and 3 more`."""
    tags = text.split(SEPARATOR)
    *first, last = (
        tags if len(tags) <= most else [*tags[: most - 1], f"{len(tags) - most + 1} more"]
    )
    return f"{', '.join(first)} and {last}" if first else last


class Tagger:
    """Adds tags to those that a pack has. `where` is a slice or an array of residues."""

    def __init__(self, builder: Builder, track: str) -> None:
        self._builder, self._track = builder, track
        self._numbers = builder.blank(np.int32)
        self._sets: list[frozenset[str]] = [frozenset(), frozenset()]
        if track in builder.pack.track_names:
            stored = builder.pack.track(track)
            self._numbers[:] = stored.residues["set"]
            count = len(stored.tables["offsets"]) - 1
            self._sets += [frozenset(tags_of(stored, number)) for number in range(2, count)]
        self._index = {tags: number for number, tags in enumerate(self._sets)}

    def cover(self, where: Any) -> None:
        """Record that these residues have been looked at, so that no tag means no."""
        self._numbers[where] = np.maximum(self._numbers[where], 1)

    def clear(self, where: Any) -> None:
        self._numbers[where] = 1

    def add(self, where: Any, *tags: str) -> None:
        plain = {" ".join(tag.replace(SEPARATOR, " ").split()) for tag in tags} - {""}
        before = self._numbers[where].tolist()
        after = {number: self._number(self._sets[number] | plain) for number in set(before)}
        self._numbers[where] = [after[number] for number in before]

    def _number(self, tags: frozenset[str]) -> int:
        if tags not in self._index:
            self._index[tags] = len(self._sets)
            self._sets.append(tags)
        return self._index[tags]

    def store(
        self,
        derive: Callable[[Iterable[str]], Mapping[str, float]],
        meta: Mapping[str, Any] | None = None,
    ) -> None:
        """Write the track, with a table for each value that `derive` gives for a set."""
        used = np.flatnonzero(np.bincount(self._numbers)[2:]) + 2
        # Sets in the order of their text make the file independent of the order of the input.
        order = [0, 1, *sorted(used.tolist(), key=lambda number: sorted(self._sets[number]))]
        renumbered = np.zeros(len(self._sets), np.min_scalar_type(len(order)))
        renumbered[order] = np.arange(len(order))
        sets = [sorted(self._sets[number]) for number in order]
        texts, values = ["\n".join(tags).encode() for tags in sets], list(map(derive, sets[1:]))
        stored = {
            "text": np.frombuffer(b"".join(texts), np.uint8),
            "offsets": np.cumsum([0, *map(len, texts)]),
            **{k: np.array([np.nan, *(row[k] for row in values)], np.float32) for k in values[0]},
        }
        self._builder.add_track(self._track, {"set": renumbered[self._numbers]}, stored, meta)
