"""Dobson's Figure 1 and appendix: five sets of attributes at each level of balance."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from sapannot import TrainingSet
from sapannot.study import (
    THEIR_WAY,
    UNSEEN,
    Finding,
    Learner,
    Plot,
    Section,
    Setup,
    Table,
    Verdict,
    balanced,
    columns_of,
    mcc,
    random_folds,
    rows_of,
    select_columns,
)

from .words import MCC_AXIS

SETS = ("1 all", "2 structure", "3 sequence", "4 sequence, no PSIC", "5 PSIC alone")
PAPER_FOLDS = 10
# None is reweighting.
_LEVELS = (0, 25, 50, 75, 100, None)
_LEVEL_NAMES = ["weighted" if level is None else f"{level}%" for level in _LEVELS]
_NONE, _FULL, _WEIGHTED = map(_LEVELS.index, (0, 100, None))
# The points of Figure 1 that the paper's text states or implies.
_PAPER = (
    (0.25, None, None, 0.44, 0.49, 0.30),
    (None,) * len(_LEVELS),
    (0.36, None, None, None, 0.44, None),
    (0.21, None, None, None, 0.28, None),
    (0.28, None, None, None, 0.43, None),
)
_TESTS = ("equally undersampled", "imbalanced")
_SEARCH_ROWS = 1500
# A smaller difference of MCC is taken for chance.
_MARGIN = 0.02


class Attributes(NamedTuple):
    """One set of attributes on its variants, with the fold of each variant's gene."""

    data: TrainingSet
    folds: np.ndarray


class _Cell(NamedTuple):
    """The MCC of one set at one level, on tests balanced alike and on imbalanced ones."""

    their_way: float
    unseen: float
    their_way_imbalanced: float
    unseen_imbalanced: float
    selected: str


def _selected(tree: Learner, data: TrainingSet) -> np.ndarray:
    if len(data.columns) == 1:
        return np.ones(1, bool)
    return select_columns(tree, data, "genetic", _SEARCH_ROWS)


def _calls(tree: Learner, data: TrainingSet, level: int | None, held: np.ndarray) -> np.ndarray:
    """For the rows that are held out, after balancing, selecting and fitting on the rest."""
    seen = balanced(rows_of(data, ~held), level)
    mask = _selected(tree, seen)
    return tree.log_odds(tree.fit(columns_of(seen, mask)), data.values[held][:, mask]) > 0


def _cell(tree: Learner, task: tuple[Attributes, int | None]) -> _Cell:
    (data, gene_fold), level = task
    labels, random = data.labels, np.random.default_rng(data.seed)
    by_variant = data._replace(groups=np.arange(len(labels)))
    whole = balanced(by_variant, level)
    whole = columns_of(whole, _selected(tree, whole))
    crossed = tree.held_out_calls(whole, random_folds(whole.groups, PAPER_FOLDS, random))
    fifth = np.empty(len(labels), bool)
    for label in (0, 1):
        fifth[labels == label] = random.permutation(np.sum(labels == label)) % 5 == 0
    unseen = np.empty(len(labels), bool)
    for fold in np.unique(gene_fold):
        unseen[gene_fold == fold] = _calls(tree, data, level, gene_fold == fold)
    # Weights give the test the balance of the undersampled set, without losing any of its rows.
    alike = (np.bincount(whole.labels) / np.bincount(labels))[labels]
    return _Cell(
        mcc(whole.labels, crossed),
        mcc(labels, unseen, alike),
        mcc(labels[fifth], _calls(tree, by_variant, level, fifth)),
        mcc(labels, unseen),
        ", ".join(column.name for column in whole.columns),
    )


def _findings(figures: np.ndarray) -> list[Finding]:
    """From the MCC of each measure, set and level."""

    def finding(claim: str, paper: str, differences: np.ndarray, what: str) -> Finding:
        verdicts = (Verdict.of(d, _MARGIN, f"{what} {d:+.3f}") for d in differences.tolist())
        return Finding(claim, paper, *verdicts)

    full, mean = figures[:2, :, _FULL], "mean MCC"
    rise = (figures[..., _FULL] - figures[..., _NONE]).mean(1)
    lead = (figures[..., _FULL] - figures[..., _WEIGHTED]).mean(1)
    near = (
        Verdict("holds" if gap <= _MARGIN else "fails", f"MCC {-gap:+.3f}")
        for gap in (full[:, 2] - full[:, 4]).tolist()
    )
    return [
        finding("Full undersampling raises the MCC.", "mean MCC +0.17", rise[:2], mean),
        finding("It does so on imbalanced tests too.", "generally", rise[2:], mean),
        finding("It beats reweighting.", "MCC +0.19 in set 1", lead[:2], mean),
        finding("It beats reweighting on imbalanced tests too.", "generally", lead[2:], mean),
        finding(
            "When balanced, all attributes together do best.",
            "MCC +0.05 over the next set",
            full[:, 0] - full[:, 1:].max(1),
            "MCC",
        ),
        finding(
            "PSIC adds to the sequence attributes.", "MCC +0.16", full[:, 2] - full[:, 3], "MCC"
        ),
        Finding("PSIC alone does as well as all sequence attributes.", "MCC -0.01", *near),
    ]


def _by_set(values: Sequence[Sequence[float | None]]) -> Mapping[str, Sequence[float | None]]:
    return dict(zip(SETS, values, strict=True))


def _table(name: str, caption: str, figures: Mapping[str, Sequence]) -> Table:
    rows = [
        {"set": title, "measured": way, **dict(zip(_LEVEL_NAMES, values[at], strict=True))}
        for at, title in enumerate(SETS)
        for way, values in figures.items()
    ]
    return Table(name, caption, rows)


def study_balance(setup: Setup, sets: Sequence[Attributes]) -> tuple[list[Finding], list[Section]]:
    measure = partial(_cell, setup.learner("tree"))
    cells = list(setup.workers.map(measure, list(product(sets, _LEVELS)), "attribute sets"))
    figures = np.array([cell[:-1] for cell in cells]).T.reshape(-1, len(SETS), len(_LEVELS))
    values, extent = figures.tolist(), [figures.min().item(), figures.max().item(), 0.21]
    axes, apart = ("undersampling of the larger class", MCC_AXIS), [_LEVEL_NAMES[_WEIGHTED]]
    titles = (f"MCC on {t} tests, {way}" for t in _TESTS for way in (THEIR_WAY, UNSEEN))
    plots = [
        Plot("lines", title, *axes, _LEVEL_NAMES, _by_set(one), extent=extent, apart=apart)
        for title, one in zip(titles, values, strict=True)
    ]
    plots[0].marks = _by_set(_PAPER)
    selected = [
        {"set": title, "variants": len(one.folds), "selected": cell.selected}
        for title, one, cell in zip(SETS, sets, cells[_FULL :: len(_LEVELS)], strict=True)
    ]
    figure = Section(
        "Attribute sets and balance (Figure 1)",
        "A genetic search picks the attributes of a pruned tree at each level. The paper"
        " undersamples before it splits, so its tests grow more balanced along with its training,"
        " which by itself raises the MCC. The tests in unseen genes are weighted to the same"
        " balance. Of the paper's points, only those that its text gives are shown. A difference"
        f" of less than {_MARGIN} counts as unclear above.",
        [
            _table("balance", "MCC", {"paper": _PAPER, THEIR_WAY: values[0], UNSEEN: values[1]}),
            Table("selected", "The attributes selected their way, when fully balanced", selected),
        ],
        plots[:2],
    )
    appendix = Section(
        "Tests on imbalanced data (appendix)",
        "Only the training rows are balanced. Their way, the test is a random fifth of the"
        " variants; in unseen genes it is all of them, fold by fold. The paper gives no figures.",
        [_table("imbalanced", "MCC", {THEIR_WAY: values[2], UNSEEN: values[3]})],
        plots[2:],
    )
    return _findings(figures), [figure, appendix]
