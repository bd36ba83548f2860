"""Two ways to split the log-odds of a score, for any predictor.

By place: the region, the site and the new residue. By feature plugin: Shapley values, for which a
plugin is left out by giving its columns the values of a fixed sample of random substitutions.
"""

import random
from functools import cache, lru_cache
from itertools import permutations
from typing import NamedTuple

import numpy as np

from sapannot.plugin.batch import Substitutions
from sapannot.residues import AMINO_ACIDS
from sapannot.scoring.calibration import logistic, thousandths
from sapannot.scoring.features import feature_matrix
from sapannot.scoring.model import Scorer, predict

BACKGROUND_ROWS = 256
# A region has this many residues on each side of the site.
REGION_REACH = 10
_DRAWN_RESIDUES = 20_000
# Every order of up to this many plugins is tried; with more, a fixed sample of orders.
_MOST_EXACT, _SAMPLED_ORDERS = 7, 100


class Contributions(NamedTuple):
    """The mean log-odds of the background, and what each plugin adds to reach the score."""

    baseline: float
    plugins: dict[str, float]


class Levels(NamedTuple):
    """The mean log-odds of all changes in the region, whose positions are `span` without the site;
    the same at the site; the change's own; and how many others at the site get a higher score."""

    span: range
    region: float | None
    site: float
    residue: float
    higher: int


def _log_odds(scorer: Scorer, stage: int, values: np.ndarray) -> np.ndarray:
    """Those of the score, before it is rounded."""
    fitted = scorer.model.stages[stage]
    slope, intercept = fitted.calibration.line
    return predict(scorer.predictor, fitted.state, values) * slope + intercept


def levels(scorer: Scorer, substitution: Substitutions) -> Levels:
    """For a batch of one row."""
    pack, kinds, at = scorer.pack, len(AMINO_ACIDS), int(substitution.position[0])
    span = range(max(at - REGION_REACH, 0), min(at + REGION_REACH + 1, substitution.length[0]))
    positions, protein = np.array(span), substitution.protein[0]
    stored = pack.residues[pack.starts[protein] + positions]
    wild = np.where(positions == at, substitution.wild[0], stored)[:, None]
    place, mutant = np.nonzero((wild != np.arange(kinds)) & (wild < kinds))
    batch = Substitutions(pack, [protein] * len(place), positions[place], wild[place, 0], mutant)
    stages, log_odds = scorer.stage_numbers(batch), np.empty(len(batch))
    for stage in np.unique(stages).tolist():
        values = feature_matrix(scorer.columns[stage], batch[stages == stage])
        log_odds[stages == stage] = _log_odds(scorer, stage, values)
    here = batch.position == at
    own = log_odds[here & (mutant == substitution.mutant[0])]
    higher = thousandths(logistic(log_odds[here])) > thousandths(logistic(own))
    region = None if here.all() else float(log_odds[~here].mean())
    return Levels(span, region, float(log_odds[here].mean()), own.item(), int(higher.sum()))


@lru_cache(8)
def _background(scorer: Scorer, stage: int) -> np.ndarray:
    """The columns of random substitutions, by preference of those that this stage scores."""
    # RandomState's stream is the same in every NumPy version.
    pack, draw, kinds = scorer.pack, np.random.RandomState(0), len(AMINO_ACIDS)
    residue = draw.randint(len(pack.residues), size=_DRAWN_RESIDUES)
    residue = residue[pack.residues[residue] < kinds]
    protein, wild = pack.starts.searchsorted(residue, "right") - 1, pack.residues[residue]
    mutant = (wild + draw.randint(1, kinds, len(wild))) % kinds
    batch = Substitutions(pack, protein, residue - pack.starts[protein], wild, mutant)
    chosen = np.argsort(scorer.stage_numbers(batch) != stage, kind="stable")[:BACKGROUND_ROWS]
    return feature_matrix(scorer.columns[stage], batch[chosen])


def contributions(scorer: Scorer, substitution: Substitutions) -> Contributions:
    """For a batch of one row."""
    number = int(scorer.stage_numbers(substitution)[0])
    columns = scorer.columns[number]
    own, background = feature_matrix(columns, substitution), _background(scorer, number)
    owners = [column.name.partition(".")[0] for column in columns]

    @cache
    def worth(present: frozenset[str]) -> float:
        values = np.where([owner in present for owner in owners], own, background)
        return float(_log_odds(scorer, number, values).mean())

    plugins = list(dict.fromkeys(owners))
    if len(plugins) <= _MOST_EXACT:
        orders = list(map(list, permutations(plugins)))
    else:
        draw = random.Random(0)
        orders = [draw.sample(plugins, len(plugins)) for _ in range(_SAMPLED_ORDERS)]
    shares = dict.fromkeys(plugins, 0.0)
    for order in orders:
        for at, plugin in enumerate(order):
            gain = worth(frozenset(order[: at + 1])) - worth(frozenset(order[:at]))
            shares[plugin] += gain / len(orders)
    return Contributions(worth(frozenset()), shares)
