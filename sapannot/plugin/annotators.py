"""The annotation plugins of a run, bound to a pack and held to their contract."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sapannot.genes.assembly import Assembly
from sapannot.genes.places import Ranges
from sapannot.pack.store import Pack
from sapannot.plugin.annotation import AlleleBatch, Annotation, AnnotationPlugin, Values
from sapannot.plugin.base import Lane
from sapannot.plugin.lanes import checked_lanes
from sapannot.plugin.registry import VALID_NAME, Registry, bind, blaming

_TYPES = ("float", "int", "text")


class Annotated(NamedTuple):
    """A column's values for the `alleles` that have one, in order: floats, or str for text."""

    column: Annotation
    alleles: np.ndarray
    values: np.ndarray


def checked_annotations(plugin: AnnotationPlugin) -> list[Annotation]:
    with blaming(plugin.name):
        columns = list(plugin.columns())
        for column in columns:
            if not VALID_NAME.fullmatch(column.name):
                raise ValueError(f"{column.name!r} is no valid column name")
            if column.type not in _TYPES:
                raise ValueError(f"{column.name} has none of the types {', '.join(_TYPES)}")
    return columns


def _checked(column: Annotation, given: Values, count: int) -> Annotated:
    rows = np.fromiter(given, np.intp) if isinstance(given, Mapping) else np.arange(count)
    listed = list(given.values()) if isinstance(given, Mapping) else given
    values = np.asarray(listed, object if column.type == "text" else float)
    if values.shape != rows.shape or ((rows < 0) | (rows >= count)).any():
        raise ValueError(f"{column.name} does not fit a batch of {count} alleles")
    known = np.flatnonzero(values if column.type == "text" else np.isfinite(values))
    known = known[np.argsort(rows[known], kind="stable")]
    rows, values = rows[known], values[known]
    if column.type == "text" and not all(isinstance(one, str) for one in set(values.tolist())):
        raise ValueError(f"{column.name} is text, so it must give str")
    if column.type == "int" and (values % 1).any():
        raise ValueError(f"{column.name} is an int, so it must be whole")
    return Annotated(column, rows, values)


def checked_values(
    plugin: AnnotationPlugin, columns: Sequence[Annotation], batch: AlleleBatch
) -> list[Annotated]:
    with blaming(plugin.name):
        given = plugin.annotate(batch) if len(batch) else {}
        if unknown := set(given) - {column.name for column in columns}:
            raise ValueError(f"gave {min(unknown)!r}, which is none of its columns")
        return [_checked(one, given.get(one.name, {}), len(batch)) for one in columns]


class Annotators:
    """The plugins that run unasked and those `named`, less any that have no columns."""

    def __init__(self, registry: Registry, pack: Pack, named: Iterable[str] = ()) -> None:
        wanted = {registry.annotation(name).name for name in named}
        chosen = [p for p in registry.annotations.values() if p.default or p.name in wanted]
        # Switching a plugin on moves no other column.
        chosen.sort(key=lambda plugin: (not plugin.default, bool(plugin.options)))
        bound = (bind(plugin, pack, registry.settings) for plugin in chosen)
        self._plugins = [(p, columns) for p in bound if (columns := checked_annotations(p))]
        self.columns = [column for _, columns in self._plugins for column in columns]
        self.everywhere = any(plugin.everywhere for plugin, _ in self._plugins)
        self._on, self.places = lru_cache(8)(self._copies), lru_cache(8)(self._places)

    def _copies(self, assembly: Assembly) -> list[AnnotationPlugin]:
        copies = [copy.copy(plugin) for plugin, _ in self._plugins]
        for plugin in copies:
            plugin.assembly = assembly
        return copies

    def _places(self, assembly: Assembly) -> Ranges:
        """Where any of them needs alleles that lie near no exon."""
        found = [np.empty((2, 0), np.int64)]
        for plugin in self._on(assembly):
            with blaming(plugin.name):
                found += [] if (own := plugin.places()) is None else [np.array(own, np.int64)]
        return Ranges.merging(*np.concatenate(found, axis=1))

    def values(self, batch: AlleleBatch) -> tuple[list[Annotated], np.ndarray]:
        """Those of `columns`, and the alleles that are worth a row of a table for them."""
        values, listed = [], [np.empty(0, np.intp)]
        for plugin, (_, columns) in zip(self._on(batch.assembly), self._plugins, strict=True):
            values += (own := checked_values(plugin, columns, batch))
            listed += [] if plugin.everywhere else [column.alleles for column in own]
        return values, np.concatenate(listed)

    def lanes(self, assembly: Assembly, protein: int, position: np.ndarray) -> list[Lane]:
        """At some 0-based positions of a protein."""
        owner, shared = assembly.pack.shared(np.full(len(position), protein), position)
        residue, lanes = assembly.pack.starts[owner] + shared, []
        for plugin in self._on(assembly):
            with blaming(plugin.name):
                lanes += checked_lanes(plugin.name, plugin.lanes(residue, position), len(residue))
        return lanes

    def remarks(self, counts: Mapping[str, int]) -> list[str]:
        lines: list[str] = []
        for plugin, columns in self._plugins:
            with blaming(plugin.name):
                lines += plugin.remarks({one.name: counts.get(one.name, 0) for one in columns})
        return lines
