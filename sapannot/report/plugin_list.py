"""The text of `sapannot plugins`."""

from collections.abc import Iterator, Sequence

import numpy as np

from sapannot.errors import SapannotError
from sapannot.pack.store import Pack
from sapannot.plugin.annotators import checked_annotations
from sapannot.plugin.batch import Substitutions
from sapannot.plugin.registry import Registry, bind
from sapannot.residues import AMINO_ACIDS
from sapannot.scoring.features import Features
from sapannot.scoring.model import Scorer, choose_model, shipped_states

_SAMPLED_RESIDUES = 20_000


def _sample(pack: Pack) -> Substitutions:
    """A substitution at evenly spaced residues."""
    residue = np.arange(0, len(pack.residues), len(pack.residues) // _SAMPLED_RESIDUES + 1)
    residue = residue[pack.residues[residue] < len(AMINO_ACIDS)]
    protein, wild = pack.starts.searchsorted(residue, "right") - 1, pack.residues[residue]
    mutant = (wild + 1) % len(AMINO_ACIDS)
    return Substitutions(pack, protein, residue - pack.starts[protein], wild, mutant)


def _feature_lines(features: Features, name: str, sample: Substitutions) -> Iterator[str]:
    columns = features.columns(name)
    width = max(map(len, columns), default=0)
    for column in columns.values():
        values = column.compute(sample)
        known = values != "" if column.type == "text" else ~np.isnan(values)
        share = " <1%" if 0 < known.mean() < 0.01 else f"{known.mean():>4.0%}"
        yield f"  {column.name:<{width}} {column.type:<8} {share}  {column.description}"


def _predictor_lines(features: Features, name: str, described: bool) -> Iterator[str]:
    registry = features.registry
    if not registry.predictor(name).model:
        yield "  no trained model ships with it"
        return
    scorer = Scorer(registry, features.pack, choose_model(registry, name, None))
    state, columns = scorer.model.stages[0].state, scorer.columns[0]
    plugins = ", ".join(dict.fromkeys(column.name.partition(".")[0] for column in columns))
    yield f"  trained on {len(scorer.model.genes):,} genes: {len(columns)} columns of {plugins}"
    if described:
        yield from (f"  {line}" for line in scorer.predictor.describe(state, columns).splitlines())


def _annotation_lines(registry: Registry, name: str, pack: Pack) -> Iterator[str]:
    plugin = bind(registry.annotation(name), pack, registry.settings)
    if not plugin.default:
        yield f"  off unless you give --annotate {name}"
    columns = checked_annotations(plugin)
    width = max((len(column.name) for column in columns), default=0)
    yield from (f"  {one.name:<{width}} {one.type:<8} {one.description}" for one in columns)


def plugin_lines(registry: Registry, pack: Pack, names: Sequence[str] = ()) -> Iterator[str]:
    """Of all plugins, or in more detail of those with some `names`."""
    features, sample = Features(registry, pack, shipped_states(registry)), _sample(pack)
    yield f"pack: {len(pack):,} proteins on {', '.join(pack.assemblies)}"
    kinds = (registry.features, registry.predictors, registry.annotations, registry.studies)
    for name in names or [name for plugins in kinds for name in plugins]:
        if name in registry.predictors:
            kind, lines = "predictor", _predictor_lines(features, name, described=bool(names))
        elif name in registry.annotations:
            kind, lines = "annotations", _annotation_lines(registry, name, pack)
        elif name in registry.studies:
            kind, lines = "study", iter([f"  sapannot study {name}"])
        else:
            kind, lines = "features", _feature_lines(features, name, sample)
        about = registry.plugin(name).description
        yield f"\n{name} ({kind}, from {registry.origins[name]}): {about}"
        try:
            yield from lines
        except SapannotError as error:
            yield f"  cannot run: {error}"
    yield from (f"\n{name}: switched off" for name in sorted(registry.switched_off))
    yield from (f"\nbroken: {problem}" for problem in registry.problems.values())
