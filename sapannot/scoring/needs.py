"""What a model was trained with beyond its columns' declared tracks, and so must be run with."""

from collections.abc import Mapping, Sequence

from sapannot.errors import DataError, UsageError
from sapannot.pack.store import Pack
from sapannot.plugin.base import State
from sapannot.plugin.batch import Substitutions
from sapannot.plugin.registry import Registry
from sapannot.scoring.features import Features, feature_matrix

Needs = Mapping[str, Sequence[str]]


def needs_of(
    registry: Registry, names: Sequence[str], fitted: Mapping[str, State], batch: Substitutions
) -> Needs:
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


def require(needs: Needs, registry: Registry, pack: Pack) -> None:
    if absent := [f"--{one}" for one in needs.get("options", ()) if not registry.settings.get(one)]:
        raise UsageError(
            f"the model was trained with {' and '.join(absent)}, and needs it to score"
        )
    if absent := [track for track in needs.get("tracks", ()) if track not in pack.track_names]:
        raise DataError(f"the model needs tracks that the pack lacks: {', '.join(absent)}")
