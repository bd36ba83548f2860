"""List the plugins, their columns, and the share of the pack's residues at which each is known."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

import numpy as np

from sapannot.cli.options import add_pack, emit
from sapannot.errors import SapannotError
from sapannot.pack.store import Pack
from sapannot.plugin.annotators import checked_annotations
from sapannot.plugin.batch import Substitutions
from sapannot.plugin.registry import Registry, bind
from sapannot.residues import AMINO_ACIDS
from sapannot.scoring.features import Features
from sapannot.scoring.model import Scorer, choose_model, shipped_states

EXAMPLE = "conservation"
_SAMPLED_RESIDUES = 20_000


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="only these plugins")
    add_pack(parser)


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


def run(options: Namespace) -> int:
    registry, pack = options.plugins, Pack(options.pack)
    features, sample = Features(registry, pack, shipped_states(registry)), _sample(pack)
    lines = [f"pack: {len(pack):,} proteins on {', '.join(pack.assemblies)}"]
    for name in options.names or [*registry.features, *registry.predictors, *registry.annotations]:
        predicts = name in registry.predictors
        plugin = registry.annotations.get(name) or (
            registry.predictor(name) if predicts else registry.feature(name)
        )
        kind = (
            "annotations"
            if name in registry.annotations
            else "predictor"
            if predicts
            else "features"
        )
        lines.append(f"\n{name} ({kind}, from {registry.origins[name]}): {plugin.description}")
        try:
            if predicts:
                lines += _predictor_lines(features, name, described=bool(options.names))
            elif name in registry.annotations:
                lines += _annotation_lines(registry, name, pack)
            else:
                lines += _feature_lines(features, name, sample)
        except SapannotError as error:
            lines.append(f"  cannot run: {error}")
    lines += [f"\n{name}: switched off" for name in sorted(registry.switched_off)]
    lines += [f"\nbroken: {problem}" for problem in registry.problems.values()]
    emit("\n".join(lines))
    return 0
