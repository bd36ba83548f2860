"""Dobson's Tables 4 and 5: each attribute alone, by 1R and by information gain."""

from collections.abc import Callable, Mapping

import numpy as np
from scipy.special import entr

from sapannot import TrainingSet
from sapannot.study import (
    THEIR_WAY,
    UNSEEN,
    Finding,
    Plot,
    Section,
    Setup,
    Table,
    Verdict,
    columns_of,
    random_folds,
    rows_of,
    undersampled,
)

from ..common.bins import class_counts
from .balance import PAPER_FOLDS, Attributes

_PSIC = "conservation.psic"
# Accuracy of 1R, and bits of information gain.
_PAPER = {
    _PSIC: (0.7282, 0.2),
    "structure.rsa_normalised": (0.6749, 0.1),
    "interaction.contact": (0.6346, None),
    "physicochemical.mass_change": (0.6264, 0.06),
    "structure.rsa": (0.6256, 0.07),
    "structure.exposure": (0.6223, 0.05),
    "physicochemical.pam120": (0.6141, 0.06),
    "physicochemical.mutant": (0.6067, 0.05),
    "physicochemical.volume_change": (0.6034, 0.04),
    "physicochemical.wild": (0.5919, 0.09),
    "physicochemical.hydrophobicity_change": (None, 0.04),
}
_PLOTTED, _MARGIN = 12, 0.01


def _bits(counts: np.ndarray) -> np.ndarray:
    """The entropy of class counts on the last axis, times their number."""
    return (entr(counts).sum(-1) - entr(counts.sum(-1))) / np.log(2)


def cuts(values: np.ndarray, labels: np.ndarray) -> list[float]:
    """The cuts that Fayyad and Irani's rule of minimum description length accepts, in order."""
    distinct, rank = np.unique(values, return_inverse=True)
    if len(distinct) < 2:
        return []
    below = class_counts(rank, labels).cumsum(0)
    total, below = below[-1], below[:-1]
    best = np.argmin(_bits(below) + _bits(total - below))
    parts = np.array([total, below[best], total - below[best]])
    signs, classes = np.array([1, -1, -1]), (parts > 0).sum(1)
    cost = np.log2((len(values) - 1) * (3 ** classes[0] - 2))
    if signs @ _bits(parts) <= cost - signs @ (classes * _bits(parts) / parts.sum(1)):
        return []
    low = rank <= best
    return [*cuts(values[low], labels[low]), distinct[best], *cuts(values[~low], labels[~low])]


def _cells(data: TrainingSet, seen: np.ndarray) -> np.ndarray:
    """Each row's category or interval of the one column, with unknown as 0."""
    values = data.values[:, 0]
    known = ~np.isnan(values)
    if not data.columns[0].categories:
        values = np.searchsorted(cuts(values[seen & known], data.labels[seen & known]), values)
    return np.where(known, values + 1, 0).astype(int)


def information_gain(data: TrainingSet) -> float:
    cells = _cells(data, np.ones(len(data.labels), bool))
    counts = class_counts(cells, data.labels)
    return max(float(_bits(counts.sum(0)) - _bits(counts).sum()) / len(cells), 0.0)


def _held_out_gain(data: TrainingSet, folds: np.ndarray) -> float:
    """The bits that the shares of the other folds save on each label of a balanced set."""
    saved = 0.0
    for fold in np.unique(folds):
        seen = folds != fold
        cells = _cells(data, seen)
        counts = class_counts(cells[seen], data.labels[seen], least=cells.max() + 1)
        counts = (counts + 1) / (counts + 1).sum(0)
        shares = counts / counts.sum(1, keepdims=True)
        saved += np.log2(2 * shares[cells[~seen], data.labels[~seen]]).sum()
    return saved / len(folds)


def _ranking(
    name: str, title: str, at: int, figures: Mapping[str, Mapping[str, float]], base: float
) -> tuple[Finding, Table, Plot]:
    """`figures` are by way and by attribute; `at` picks the paper's."""
    order = sorted(figures[THEIR_WAY], key=lambda column: -figures[THEIR_WAY][column])
    paper = {column: _PAPER.get(column, (None, None))[at] for column in order}
    rows = [
        {"attribute": c, "paper": paper[c], **{way: of[c] for way, of in figures.items()}}
        for c in order
    ]
    shown, verdicts = order[:_PLOTTED], []
    for of in figures.values():
        other = max((column for column in order if column != _PSIC), key=of.__getitem__)
        psic = of.get(_PSIC, np.nan)
        verdicts.append(
            Verdict.of(psic - of[other], _MARGIN, f"{psic:.3f}; {other} {of[other]:.3f}")
        )
    axis = title.removeprefix("the ")
    series = {way: [of[column] for column in shown] for way, of in figures.items()}
    labels, marks = [column.partition(".")[2] for column in shown], [paper[c] for c in shown]
    return (
        Finding(f"PSIC is the best attribute by {title}.", f"{_PAPER[_PSIC][at]:.2f}", *verdicts),
        Table(name, f"Attributes by {title}", rows),
        Plot(
            "bars",
            f"The best by {title}",
            "attribute",
            axis,
            labels,
            series,
            {"paper": marks},
            [base],
        ),
    )


def study_ranks(setup: Setup, everything: Attributes) -> tuple[list[Finding], list[Section]]:
    kept = undersampled(everything.data.labels, 100, setup.seed)
    data, genes = rows_of(everything.data, kept), everything.folds[kept]
    variants = random_folds(np.arange(len(genes)), PAPER_FOLDS, np.random.default_rng(setup.seed))
    rule, masks = setup.learner("oner"), np.eye(len(data.columns), dtype=bool)

    def each(measure: Callable[[TrainingSet], float]) -> dict[str, float]:
        alone = (columns_of(data, mask) for mask in masks)
        return {one.columns[0].name: float(measure(one)) for one in alone}

    def accuracy(folds: np.ndarray) -> dict[str, float]:
        return each(lambda one: np.mean(rule.held_out_calls(one, folds) == one.labels))

    by_rule = {THEIR_WAY: accuracy(variants), UNSEEN: accuracy(genes)}
    by_gain = {THEIR_WAY: each(information_gain), UNSEEN: each(lambda d: _held_out_gain(d, genes))}
    rankings = [
        _ranking("one_rule", "the accuracy of 1R", 0, by_rule, 0.5),
        _ranking("information_gain", "information gain in bits", 1, by_gain, 0),
    ]
    findings, tables, plots = zip(*rankings, strict=True)
    words = setup.registry.predictor("oner").describe(rule.fit(data), data.columns)
    text = (
        f"On {len(genes):,} of the structure subsample's {len(everything.folds):,} variants, so"
        " that half are deleterious. The paper lists its best ten attributes."
        f" The rule on all of these variants is: {'; '.join(words.splitlines())}. The paper's"
        " cut was a PSIC of 0.89, on another scale. In unseen genes, the gain is the number of bits"
        " that the intervals of the other folds save on a label."
    )
    return list(findings), [Section("Single attributes (Tables 4 and 5)", text, tables, plots)]
