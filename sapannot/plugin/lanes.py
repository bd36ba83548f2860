"""The lanes that plugins declare, held to their contract."""

from collections.abc import Iterable, Mapping

import numpy as np

from sapannot.plugin.base import Column, FeaturePlugin, Lane
from sapannot.plugin.batch import Substitutions
from sapannot.plugin.registry import blaming


def checked_lanes(plugin: str, lanes: Iterable[Lane], count: int) -> list[Lane]:
    """Each with `count` values, as floats or as labels, and named as `plugin.column`."""
    checked = []
    for lane in lanes:
        lane = lane._replace(column=f"{plugin}.{lane.column}", values=np.asarray(lane.values))
        if lane.values.shape != (count,) or not (lane.names is None or len(lane.names) == count):
            raise ValueError(f"a lane must have a value for each of {count} residues")
        checked.append(lane if lane.labelled else lane._replace(values=lane.values.astype(float)))
    return checked


def feature_lanes(
    plugin: FeaturePlugin, columns: Mapping[str, Column], sites: Substitutions
) -> list[Lane]:
    """`columns` are those of the plugin, by their full names."""

    def column(short: str) -> np.ndarray:
        one = columns[f"{plugin.name}.{short}"]
        values = one.compute(sites)
        if one.type != "category":
            return values
        return np.array([*one.categories, ""], object)[np.nan_to_num(values, nan=-1).astype(int)]

    with blaming(plugin.name):
        return checked_lanes(plugin.name, plugin.lanes(column), len(sites))
