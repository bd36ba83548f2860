"""Measures a model's scores against labels or laboratory fitness, beside other scores."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sapannot.learn.folds import gene_names
from sapannot.learn.label_files import LABEL_TITLES
from sapannot.learn.labels import Labelled
from sapannot.learn.metrics import auroc, calibration_error, likelihood_ratio, mcc, share
from sapannot.learn.sampling import gene_draws
from sapannot.lists.cells import plain_title
from sapannot.lists.columns import VARIANT_TITLES
from sapannot.plugin.batch import Substitutions
from sapannot.scoring.calibration import ACMG_NAMES, DELETERIOUS, SCALE
from sapannot.scoring.model import Scorer, Verdicts

# The mean within genes is over those with at least this many variants of each class.
FEWEST_IN_GENE = 5
_NOT_SCORES = {"", "fitness", "assay", *LABEL_TITLES, *VARIANT_TITLES}
MODEL = "sapannot"
# In thousandths.
CUT_OFFS = (100, 200, 300, 500, 800)


class Measure(NamedTuple):
    """A value with its 95% interval, from resampling genes. `rows` names the rows measured."""

    rows: str
    variants: int
    genes: int
    scorer: str
    measure: str
    value: float
    low: float
    high: float


def held_out_verdicts(
    scorers: Sequence[Scorer], folds: np.ndarray, batch: Substitutions
) -> Verdicts:
    """Each row scored by the model of its fold."""
    verdicts = np.zeros((len(Verdicts._fields), len(batch)), np.int32)
    for fold, scorer in enumerate(scorers):
        verdicts[:, folds == fold] = scorer(batch[folds == fold])
    return Verdicts(*verdicts)


def numeric_column(data: Labelled, name: str) -> np.ndarray | None:
    """A column of the table as numbers, NaN where it is empty; None if it holds other text."""
    try:
        cells = map(str.lower, data.rows.columns[name])
        return np.array(
            [math.nan if c in ("", ".", "na") else float(c.replace(",", ".")) for c in cells]
        )
    except ValueError:
        return None


def score_columns(data: Labelled) -> dict[str, np.ndarray]:
    """The table's other scores."""
    names = [name for name in data.rows.columns if plain_title(name) not in _NOT_SCORES]
    columns = {name: numeric_column(data, name) for name in names}
    return {name: c for name, c in columns.items() if c is not None and not np.isnan(c).all()}


class _Rows:
    """Some rows of a table, and the resampling of their genes."""

    def __init__(self, title: str, groups: np.ndarray, seed: int) -> None:
        self.title, self.group = title, np.unique(groups, return_inverse=True)[1]
        self.count = int(self.group.max()) + 1
        self._draws = gene_draws(np.arange(self.count), seed)

    def _measure(self, scorer: str, name: str, of: Callable[[np.ndarray], float]) -> Measure:
        samples = [value for value in map(of, self._draws) if not math.isnan(value)]
        low, high = np.percentile(samples or [math.nan], [2.5, 97.5]).tolist()
        value = of(np.ones(self.count))
        return Measure(self.title, len(self.group), self.count, scorer, name, value, low, high)

    def pooled(
        self, scorer: str, name: str, of: Callable[..., float], *columns: np.ndarray
    ) -> Measure:
        """`of` takes the columns and weights. Rows with equal values are measured as one."""
        values, codes = zip(*(np.unique(one, return_inverse=True) for one in columns), strict=True)
        sizes = list(map(len, values))
        kinds, kind = np.unique(np.ravel_multi_index(codes, sizes), return_inverse=True)
        pairs, rows = np.unique(kind * self.count + self.group, return_counts=True)
        kind, gene = np.divmod(pairs, self.count)
        distinct = list(map(np.take, values, np.unravel_index(kinds, sizes)))
        return self._measure(
            scorer, name, lambda drawn: of(*distinct, np.bincount(kind, rows * drawn[gene]))
        )

    def within(
        self, scorer: str, name: str, of: Callable[..., float], *columns: np.ndarray
    ) -> Measure:
        order = np.argsort(self.group, kind="stable")
        members = np.split(order, np.cumsum(np.bincount(self.group))[:-1])
        values = np.array([of(*(column[rows] for column in columns)) for rows in members])
        known = ~np.isnan(values)

        def mean(drawn: np.ndarray) -> float:
            total = drawn[known].sum()
            return float(values[known] @ drawn[known] / total) if total else math.nan

        return self._measure(scorer, name, mean)._replace(genes=int(known.sum()))


def _auroc_of_gene(labels: np.ndarray, scores: np.ndarray) -> float:
    enough = np.bincount(labels, minlength=2).min() >= FEWEST_IN_GENE
    return auroc(labels, scores) if enough else math.nan


def _decisions(rows: _Rows, labels: np.ndarray, verdicts: Verdicts) -> Iterator[Measure]:
    """What each cut-off keeps and drops, and what each strength of ACMG evidence is worth."""
    for cut_off in CUT_OFFS:
        kept, at = verdicts.score >= cut_off, f"at_{cut_off / SCALE:g}"
        yield rows.pooled(MODEL, f"sensitivity_{at}", share, kept, labels == 1)
        yield rows.pooled(MODEL, f"specificity_{at}", share, ~kept, labels == 0)
    for strength in np.unique(verdicts.acmg[verdicts.acmg != 0]).tolist():
        name, given = f"likelihood_ratio_{ACMG_NAMES[strength]}", verdicts.acmg == strength
        yield rows.pooled(MODEL, name, likelihood_ratio, labels, given)


def measure_labels(
    data: Labelled, verdicts: Verdicts, thin: Sequence[tuple[str, np.ndarray]], seed: int
) -> Iterator[Measure]:
    """On all rows, on the `thin` ones, and beside each other score on the rows that it has."""
    genes, peers = gene_names(data.batch.pack)[data.batch.protein], score_columns(data)
    subsets = [("all", np.ones(len(genes), bool)), *thin]
    subsets += [(name, ~np.isnan(values)) for name, values in peers.items()]
    for title, chosen in subsets:
        labels = data.labels[chosen]
        if len(set(labels.tolist())) < 2:
            continue
        rows = _Rows(f"with {title}" if title in peers else title, genes[chosen], seed)
        scores = {MODEL: verdicts.score[chosen]}
        if title in peers:
            values = peers[title][chosen]
            flipped = auroc(labels, values) < 0.5
            scores[f"{title} (low is damaging)" if flipped else title] = (
                -values if flipped else values
            )
        for scorer, values in scores.items():
            yield rows.pooled(scorer, "auroc", auroc, labels, values)
            yield rows.within(scorer, "auroc_within_genes", _auroc_of_gene, labels, values)
        if title not in peers:
            calls, confidence = scores[MODEL] >= DELETERIOUS, verdicts.confidence[chosen] / SCALE
            yield rows.pooled(MODEL, "mcc", mcc, labels, calls)
            yield rows.pooled(
                MODEL, "calibration_error", calibration_error, labels, calls, confidence
            )
        if title == "all":
            yield from _decisions(rows, labels, verdicts)


def _spearman(fitness: np.ndarray, scores: np.ndarray) -> float:
    from scipy.stats import spearmanr

    varied = len(set(fitness.tolist())) > 1 and len(set(scores.tolist())) > 1
    return -float(spearmanr(fitness, scores).statistic) if varied else math.nan


def measure_fitness(data: Labelled, fitness: np.ndarray, verdicts: Verdicts, seed: int) -> Measure:
    """The mean rank correlation of the score with the loss of fitness, over assays or proteins."""
    named = data.rows.columns.get("assay")
    assays = np.array(list(named)) if named else data.batch.protein.astype(str)
    known = ~np.isnan(fitness)
    rows = _Rows("all", assays[known], seed)
    return rows.within(
        MODEL, "spearman_within_assays", _spearman, fitness[known], verdicts.score[known]
    )
