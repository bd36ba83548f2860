"""The columns of feature plugins, bound to a pack and held to their contract."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cache, partial
from typing import get_args

import numpy as np

from sapannot.errors import PluginError
from sapannot.pack.store import Pack
from sapannot.plugin.base import Column, ColumnType, FeaturePlugin, State
from sapannot.plugin.batch import Substitutions
from sapannot.plugin.registry import VALID_NAME, Registry, bind, blaming


@cache
def _known_in(tracks: tuple[str, ...]) -> Callable[[Substitutions], np.ndarray]:
    def known(batch: Substitutions) -> np.ndarray:
        present = np.full(len(batch), set(tracks) <= set(batch.pack.track_names))
        for track in tracks if present.any() else ():
            present &= batch.pack.track(track).known(batch.residue)
        return present

    return known


def has_tracks(batch: Substitutions, tracks: Iterable[str]) -> np.ndarray:
    """Whether the pack has all these tracks at each row's residue."""
    return batch.shared(_known_in(tuple(tracks)))


@cache
def _rows_with(tracks: tuple[str, ...]) -> Callable[[Substitutions], Substitutions | None]:
    def rows(batch: Substitutions) -> Substitutions | None:
        known = has_tracks(batch, tracks)
        return None if known.all() else batch[known]

    return rows


def _checked(plugin: str, column: Column, batch: Substitutions) -> np.ndarray:
    part = batch.shared(_rows_with(tuple(column.tracks)))
    text = column.type == "text"
    if part is not None or not len(batch):
        values = np.full(len(batch), "" if text else np.nan, object if text else np.float32)
        if part:
            values[has_tracks(batch, column.tracks)] = _checked(plugin, column, part)
        return values
    with blaming(f"{plugin}, column {column.name}"):
        values = np.asarray(column.compute(batch), object if text else np.float32)
        if values.shape != (len(batch),):
            raise ValueError(f"gave shape {values.shape} for {len(batch)} substitutions")
        if column.type == "category" and ((values < 0) | (values >= len(column.categories))).any():
            raise ValueError("gave a value that is no index into its categories")
    return values


def checked_columns(plugin: FeaturePlugin) -> dict[str, Column]:
    """A bound plugin's columns as `plugin.column`, with results checked and made float32."""
    columns = {}
    with blaming(plugin.name):
        for column in plugin.columns():
            name = f"{plugin.name}.{column.name}"
            if not VALID_NAME.fullmatch(column.name) or name in columns:
                raise ValueError(f"{column.name!r} is no valid column name, or is used twice")
            if column.type not in get_args(ColumnType):
                raise ValueError(f"{name} has none of the types {', '.join(get_args(ColumnType))}")
            compute = partial(_checked, plugin.name, column)
            columns[name] = column._replace(name=name, compute=compute)
    return columns


class Features:
    """The feature plugins of a registry on one pack, with the states that they fitted."""

    def __init__(
        self, registry: Registry, pack: Pack, states: Mapping[str, State] | None = None
    ) -> None:
        self.registry, self.pack, self.states = registry, pack, states or {}
        self._columns: dict[str, dict[str, Column]] = {}

    def plugin(self, name: str) -> FeaturePlugin:
        plugin = bind(self.registry.feature(name), self.pack, self.registry.settings)
        plugin.state = self.states.get(name, {})
        return plugin

    def columns(self, plugin: str) -> dict[str, Column]:
        if plugin not in self._columns:
            self._columns[plugin] = checked_columns(self.plugin(plugin))
        return self._columns[plugin]

    def every_column(self) -> list[Column]:
        return [c for plugin in self.registry.features for c in self.columns(plugin).values()]

    def select(self, patterns: Iterable[str]) -> list[Column]:
        """The numeric columns named as `plugin` or `plugin.column`, where `*` is a wildcard."""
        chosen = {}
        for pattern in patterns:
            plugin, _, rest = pattern.partition(".")
            found = {
                name: column
                for name, column in self.columns(plugin).items()
                if column.type != "text" and fnmatchcase(name, f"{plugin}.{rest or '*'}")
            }
            if not found:
                flags = [f"--{o.name}" for o in self.plugin(plugin).options if not o.build]
                hint = f"; it may need {' or '.join(flags)}" if flags else ""
                raise PluginError(f"plugin {plugin} has no numeric column {pattern}{hint}")
            chosen.update(found)
        return list(chosen.values())


def feature_matrix(columns: Sequence[Column], batch: Substitutions) -> np.ndarray:
    """(rows, columns) as float32, with each column contiguous."""
    matrix = np.empty((len(columns), len(batch)), np.float32)
    for row, column in zip(matrix, columns, strict=True):
        row[:] = column.compute(batch)
    return matrix.T
