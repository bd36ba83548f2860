"""Counts each class of each line of evidence among harmful and among neutral variants."""

from collections.abc import Callable, Iterator

import numpy as np

from sapannot.errors import SapannotError
from sapannot.learn.folds import gene_names
from sapannot.learn.labels import Labelled
from sapannot.learn.sampling import gene_draws
from sapannot.learn.train import fit_states
from sapannot.plugin.base import FeaturePlugin
from sapannot.plugin.registry import Registry
from sapannot.scoring.evidence import classes, evidence_lines
from sapannot.scoring.features import Features
from sapannot.scoring.model import Model
from sapannot.scoring.weights import Key, Weight, Weights

# A class with fewer variants or genes gets no weight: resampling them would understate the doubt.
FEWEST_VARIANTS, FEWEST_GENES = 30, 10


def _ratio(inside: np.ndarray, among: np.ndarray) -> np.ndarray:
    """From counts by label, (2, ...). Half a variant more on each side keeps it finite."""
    neutral, harmful = (inside + 0.5) / (among + 1)
    return harmful / neutral


def _weights(
    features: Features, plugin: str, data: Labelled, gene: np.ndarray, draws: np.ndarray
) -> Iterator[tuple[Key, Weight]]:
    """`gene` numbers the gene of each row, and `draws` is (genes, resamples)."""

    def by_gene(rows: np.ndarray) -> np.ndarray:
        cells = data.labels[rows] * len(draws) + gene[rows]
        return np.bincount(cells, minlength=2 * len(draws)).reshape(2, -1)

    for name, line in evidence_lines(features.plugin(plugin)).items():
        rows, kinds = classes(plugin, features.columns(plugin), line, data.batch)
        among, (names, number) = by_gene(rows), np.unique(kinds, return_inverse=True)
        of_neutral, of_harmful = totals = among.sum(1)
        drawn = among @ draws
        for at, kind in enumerate(names.tolist() if totals.all() else ()):
            inside = by_gene(rows[number == at])
            neutral, harmful = counts = inside.sum(1)
            genes = np.flatnonzero(inside.any(0))
            if kind and counts.sum() >= FEWEST_VARIANTS and len(genes) >= FEWEST_GENES:
                resampled = _ratio(inside[:, genes] @ draws[genes], drawn)
                ratios = float(_ratio(counts, totals)), *np.percentile(resampled, [2.5, 97.5])
                yield (name, kind), Weight(harmful, of_harmful, neutral, of_neutral, *ratios)


def weighed(
    registry: Registry, model: Model, data: Labelled, seed: int, warn: Callable[[str], None]
) -> Model:
    """The model with the weights of every plugin's lines, and with the states that they rest on."""
    pack, fitted, found = data.batch.pack, dict(model.fitted), dict[Key, Weight]()
    genes, gene = np.unique(gene_names(pack)[data.batch.protein], return_inverse=True)
    draws = np.ascontiguousarray(gene_draws(genes, seed).T, float)
    for name, plugin in registry.features.items():
        if type(plugin).evidence_lines is FeaturePlugin.evidence_lines:
            continue
        try:
            states = {} if name in fitted else fit_states(registry, [name], data, seed)
            features = Features(registry, pack, fitted | states)
            found |= dict(_weights(features, name, data, gene, draws))
            fitted |= states
        # No score rests on these lines, so a fault in them must not cost the fitted model.
        except SapannotError as error:
            warn(f"warning: going on without the weights of {name}: {error}")
    return model._replace(fitted=fitted, weights=Weights(len(gene), found).stored())
