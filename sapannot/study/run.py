"""The run of `sapannot study`."""

from collections.abc import Mapping
from typing import NamedTuple

from sapannot.learn.labels import Labelled
from sapannot.plugin.registry import Registry, bind, blaming
from sapannot.runners import Workers
from sapannot.study.report import Report, Row
from sapannot.study.setup import Setup

_QUICK_SHARE, _QUICK_SEARCH = 0.06, {"population": 2, "generations": 1}


class Rerun(NamedTuple):
    """`search` overrides the size of the study's searches, and `quick` only tries it out."""

    study: str
    seed: int
    search: Mapping[str, int]
    quick: bool


def run_study(
    registry: Registry, rerun: Rerun, data: Labelled, workers: Workers
) -> tuple[Report, Row]:
    """The report, and the settings that it rests on."""
    pack = data.batch.pack
    plugin = bind(registry.study(rerun.study), pack, registry.settings)
    with blaming(plugin.name):
        search = {**(_QUICK_SEARCH if rerun.quick else plugin.search()), **rerun.search}
        share = _QUICK_SHARE if rerun.quick else 1
        report = plugin.run(Setup(data, registry, workers, rerun.seed, share, search))
        if not isinstance(report, Report):
            raise TypeError("`run` must give a Report")
    if rerun.quick:
        report.title += " in quick mode, whose figures mean little"
    return report, {"tracks": ", ".join(pack.track_names), "seed": rerun.seed, **search}
