"""Table 1 of Chen et al.: a small feature set, the full one, an SVM, and UMDA."""

from typing import NamedTuple

import numpy as np

from sapannot import State, TrainingSet, gene_folds, search_sample
from sapannot.study import (
    THEIR_WAY,
    UNSEEN,
    Finding,
    Plot,
    Report,
    Section,
    Setup,
    Table,
    Verdict,
    columns_of,
    gene_draws,
    mcc,
    rows_of,
)

from ..common.bins import class_counts
from ..common.papers import CHEN, HU
from ..svm import tuning
from .sampling import check_folds, draw
from .words import MCC_AXIS, TERMS

_SAMPLE = (3167, 1833)
# TP, FN, FP, TN, accuracy and MCC. The paper swaps FN and TN in the last two rows.
_PAPER = {
    "Hu's ten, tree": (790, 1043, 554, 2613, 0.6806, 0.2783),
    "all features, tree": (982, 851, 664, 2503, 0.6970, 0.3344),
    "grid SVM": (1263, 570, 735, 2432, 0.7390, 0.4495),
    "UMDA SVM": (1323, 510, 692, 2475, 0.7596, 0.4944),
}
_MEASURES = ("TP", "FN", "FP", "TN", "accuracy", "MCC")
_CLAIMS = (
    "The added features improve on Hu's ten.",
    "The SVM beats the tree on the same features.",
    "UMDA is considerably better than the grid.",
)


class _Outcome(NamedTuple):
    """The calls of each method, (methods, rows), and the choices of the two SVMs in each fit."""

    data: TrainingSet
    calls: np.ndarray
    choices: list[list[tuning.Choice]]


class _Sample(NamedTuple):
    """Some `rows` of the labels. As in the paper, motifs and rates come from all the labels."""

    setup: Setup
    rows: np.ndarray

    def table(self, training: np.ndarray) -> TrainingSet:
        table = self.setup.table(CHEN, self.setup.labelled, training)
        return rows_of(table, self.rows)._replace(workers=self.setup.workers)


def _in_hu(table: TrainingSet) -> np.ndarray:
    return np.isin([column.name for column in table.columns], HU)


def _their_way(drawn: _Sample) -> _Outcome:
    """Features are fitted on all rows, and the searches maximise the accuracy that is reported."""
    count, tree = len(drawn.rows), drawn.setup.learner("tree")
    table = drawn.table(np.ones(len(drawn.setup.labelled.labels), bool))
    by_variant = table._replace(groups=np.arange(count))
    sample, folds = search_sample(by_variant, count)
    calls = [
        tree.held_out_calls(part, folds) for part in (columns_of(sample, _in_hu(table)), sample)
    ]
    rounds = (*tuning.GRID_ROUNDS[:-1], (count, 1))
    choices = [tuning.by_grid(by_variant, rounds), tuning.by_umda(by_variant, count)]
    problem = tuning.Problem.sampled(by_variant, count)
    calls += [problem.held_out_calls(one.mask, one.gamma, [one.cost])[0] for one in choices]
    return _Outcome(table, np.array(calls)[:, np.argsort(sample.groups)], [choices])


def _choice(state: State, columns: int) -> tuning.Choice:
    """What the search behind a fitted SVM chose."""
    cost, gamma, _ = state["parameters"]
    return tuning.Choice(
        np.isin(np.arange(columns), state["column"]), cost, gamma, state["history"]
    )


def _in_unseen_genes(drawn: _Sample, every_fold: np.ndarray) -> _Outcome:
    folds = every_fold[drawn.rows]
    calls, choices = np.zeros((len(_PAPER), len(folds)), bool), []
    for fold in np.unique(folds):
        table, states = drawn.table(every_fold != fold), []
        parts = (columns_of(table, _in_hu(table)), table, table, table)
        for row, name, part in zip(calls, ("tree", "tree", "svm", "umda-svm"), parts, strict=True):
            learner = drawn.setup.learner(name)
            states.append(learner.fit(rows_of(part, folds != fold)))
            row[folds == fold] = learner.log_odds(states[-1], part.values[folds == fold]) > 0
        choices.append([_choice(state, len(table.columns)) for state in states[2:]])
    return _Outcome(table, calls, choices)


def _measures(labels: np.ndarray, calls: np.ndarray) -> tuple[float, ...]:
    (tn, fn), (fp, tp) = class_counts(calls, labels, least=2).tolist()
    return tp, fn, fp, tn, (tp + tn) / len(labels), mcc(labels, calls)


def _gain(outcome: _Outcome, method: int, paper: float) -> Verdict:
    """Of a method over the one before it. A gain that may be 0 and cannot be the paper's fails."""
    (before, after), labels = outcome.calls[method - 1 : method + 1], outcome.data.labels

    def gain(weights: np.ndarray | None) -> float:
        return mcc(labels, after, weights) - mcc(labels, before, weights)

    margin = 1.96 * np.std(list(map(gain, gene_draws(outcome.data.groups, outcome.data.seed))))
    evidence = f"MCC {gain(None):+.3f} ± {margin:.3f}"
    if gain(None) <= margin < paper - gain(None):
        return Verdict("fails", evidence)
    return Verdict.of(gain(None), float(margin), evidence)


def _performance(outcomes: dict[str, _Outcome]) -> Section:
    figures = {"paper": list(_PAPER.values())} | {
        way: [_measures(one.data.labels, calls) for calls in one.calls]
        for way, one in outcomes.items()
    }
    rows = [
        {"method": method, "measured": way, **dict(zip(_MEASURES, values[at], strict=True))}
        for at, method in enumerate(_PAPER)
        for way, values in figures.items()
    ]
    plots = []
    for title, axis, at, base in (
        ("MCC", MCC_AXIS, -1, 0),
        ("Accuracy", "share of calls that are right", -2, 0.5),
    ):
        series = {way: [one[at] for one in values] for way, values in figures.items()}
        paper = {"paper": series.pop("paper")}
        plots.append(Plot("bars", title, "method", axis, list(_PAPER), series, paper, [base]))
    data = outcomes[THEIR_WAY].data
    empty = [c.name for c, v in zip(data.columns, data.values.T, strict=True) if np.isnan(v).all()]
    text = (
        f"{data.labels.sum():,} deleterious and {(1 - data.labels).sum():,} neutral variants in"
        f" {len(set(data.groups)):,} genes, {len(data.columns)} columns, five folds. Their way,"
        " motifs and substitution rates are fitted on all the labels, these too, and both searches"
        " maximise the accuracy on the reported folds. The paper's table swaps FN and TN in its"
        " last two rows, which is mended here, and its prose gives the SVM's figures to the tree."
        " Each ± above is a 95% interval from resampling genes."
        + f" This pack knows nothing of {', '.join(empty)}."
        * bool(empty)
    )
    return Section("Prediction (Table 1)", text, [Table("methods", "Each method", rows)], plots)


def _searches(outcomes: dict[str, _Outcome]) -> Section:
    fits = {THEIR_WAY: outcomes[THEIR_WAY].choices[0]}
    fits |= {f"without fold {n}": pair for n, pair in enumerate(outcomes[UNSEEN].choices, 1)}
    rows = [
        {
            "method": method,
            "fit": fit,
            "columns": int(pair[at].mask.sum()),
            "log2 C": float(np.log2(pair[at].cost)),
            "log2 gamma": float(np.log2(pair[at].gamma)),
            "accuracy in the search": float(pair[at].history[-1]),
        }
        for at, method in enumerate(list(_PAPER)[2:])
        for fit, pair in fits.items()
    ]
    nested = [pair[1] for pair in outcomes[UNSEEN].choices]
    unseen = outcomes[UNSEEN].calls[-1] == outcomes[UNSEEN].data.labels
    history = fits[THEIR_WAY][1].history.tolist()
    series = {
        THEIR_WAY: history,
        "inside the training folds": np.mean([one.history for one in nested], axis=0).tolist(),
        f"the result in {UNSEEN}": [None] * (len(history) - 1) + [float(unseen.mean())],
    }
    title, labels = "UMDA's best accuracy in each generation", list(map(str, range(len(history))))
    plots = [Plot("lines", title, "generation", "accuracy", labels, series, extent=history[:1])]
    kept = np.sum([one.mask for one in nested], axis=0)
    counts = np.bincount(kept, minlength=len(nested) + 1).tolist()
    labels = [f"{number} of {len(nested)}" for number in range(len(counts))]
    axes = "folds that kept it", "number of columns"
    plots.append(Plot("bars", "Columns that UMDA kept", *axes, labels, {"columns": counts}))
    names = np.array([column.name for column in outcomes[UNSEEN].data.columns])
    text = (
        "The paper gives neither the parameters nor the columns that it found. Kept in every fold"
        f" here: {', '.join(names[kept == len(nested)]) or 'no column'}."
    )
    return Section("The searches", text, [Table("searches", "What each chose", rows)], plots)


def run(setup: Setup) -> Report:
    labelled = setup.labelled
    drawn = _Sample(setup, draw(labelled.labels, _SAMPLE, setup, "labels"))
    folds = gene_folds(labelled.batch.pack)[labelled.batch.protein]
    check_folds(labelled.labels[drawn.rows], folds[drawn.rows])
    outcomes = {THEIR_WAY: _their_way(drawn), UNSEEN: _in_unseen_genes(drawn, folds)}
    paper = np.diff([figures[-1] for figures in _PAPER.values()])
    findings = [
        Finding(
            claim,
            f"MCC {paper[at]:+.3f}",
            *(_gain(one, at + 1, paper[at]) for one in outcomes.values()),
        )
        for at, claim in enumerate(_CLAIMS)
    ]
    citation = (
        "Chen, Peng and Lv (2013). Identification of deleterious single amino acid polymorphism"
        " using sequence information based on feature selection and parameter optimization."
        " Engineering 5, 472-476."
    )
    sections = [_performance(outcomes), _searches(outcomes)]
    return Report("Chen et al., rerun", citation, findings, sections, TERMS)
