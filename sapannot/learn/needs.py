"""What a model was trained with beyond its columns' declared tracks, and so must be run with."""

from collections.abc import Mapping, Sequence

from sapannot.pack.store import Pack
from sapannot.plugin.base import State
from sapannot.plugin.batch import Substitutions
from sapannot.plugin.registry import Registry
from sapannot.scoring.features import Features, feature_matrix


def needs_of(
    registry: Registry, names: Sequence[str], fitted: Mapping[str, State], batch: Substitutions
) -> dict[str, list[str]]:
    """The `options` that the plugins of some columns were given, and the `tracks` of the user's
    own making that they read without declaring them."""
    # A pack that is opened anew tells which tracks these columns alone read.
    pack = Pack(batch.pack.path)
    features = Features(registry, pack, fitted)
    columns = features.select(names)
    changes = batch.protein, batch.position, batch.wild, batch.mutant
    feature_matrix(columns, Substitutions(pack, *changes))
    plugins = map(features.plugin, {name.partition(".")[0] for name in names})
    usual = {*Pack().track_names, *(track for column in columns for track in column.tracks)}
    return {
        "options": sorted({option for plugin in plugins for option in plugin.settings}),
        "tracks": sorted(pack.tracks_read - usual),
    }
