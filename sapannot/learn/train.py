"""Fits a model, and calibrates it on folds that it has not seen."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sapannot.errors import DataError
from sapannot.learn.calibrate import calibrate
from sapannot.learn.folds import FOLDS, gene_folds, gene_names
from sapannot.learn.labels import NO_ROWS, Labelled
from sapannot.learn.needs import needs_of
from sapannot.learn.selection import Learner, balanced, columns_of, rows_of, select_columns
from sapannot.plugin.base import Column, FeaturePlugin, State, TrainingSet
from sapannot.plugin.registry import Registry, blaming
from sapannot.runners import Workers
from sapannot.scoring.features import Features, feature_matrix, has_tracks
from sapannot.scoring.model import Model, Stage

# The fewest variants of each class that every training fold must have.
_FEWEST = 5


class Recipe(NamedTuple):
    """How to train.

    features     column patterns; with none, the predictor's own
    undersample  the percentage of the larger class's excess to drop; with None, reweight
    select       the search that chooses among the features, if any
    search       its `population` and `generations`, or those of the predictor's own search
    split        what the folds of a search keep whole: `genes`, or only `variants`
    """

    predictor: str = "default"
    features: Sequence[str] = ()
    folds: int = FOLDS
    seed: int = 0
    undersample: int | None = None
    select: str | None = None
    search: Mapping[str, int] | None = None
    split: str = "genes"


class Trained(NamedTuple):
    """`fold_models[k]` is fitted and calibrated on the rows outside fold `k`."""

    model: Model
    fold_models: list[Model]


class _Scope(NamedTuple):
    """The columns that one stage of a model may use, and the rows that it learns from."""

    names: list[str]
    rows: np.ndarray


class _Fit(NamedTuple):
    names: list[str]
    state: State
    held_out_log_odds: np.ndarray


def _tracks(columns: Sequence[Column]) -> list[str]:
    return sorted({track for column in columns for track in column.tracks})


def fit_states(
    registry: Registry, names: Iterable[str], data: Labelled, seed: int
) -> dict[str, State]:
    """The states of those of some feature plugins that learn from labels."""
    fitted: dict[str, State] = {}
    for plugin in map(Features(registry, data.batch.pack).plugin, names):
        if type(plugin).fit is not FeaturePlugin.fit:
            with blaming(plugin.name):
                fitted[plugin.name] = dict(plugin.fit(data.batch, data.labels, seed))
    return fitted


def fit_features(
    registry: Registry, patterns: Sequence[str], data: Labelled, training: np.ndarray, seed: int
) -> tuple[dict[str, State], TrainingSet]:
    """What the feature plugins fit on the `training` rows, and their columns for all rows."""
    names = dict.fromkeys(pattern.partition(".")[0] for pattern in patterns)
    pack, fitted = data.batch.pack, fit_states(registry, names, data.take(training), seed)
    columns = Features(registry, pack, fitted).select(patterns)
    groups = np.unique(gene_names(pack), return_inverse=True)[1][data.batch.protein]
    values, weights = feature_matrix(columns, data.batch), np.ones(len(groups))
    return fitted, TrainingSet(values, data.labels, weights, groups, columns, seed)


def _fit_fold(
    registry: Registry,
    recipe: Recipe,
    scopes: list[_Scope],
    data: Labelled,
    checkpoints: Path | None,
    workers: Workers,
    training: np.ndarray,
) -> tuple[dict[str, State], list[_Fit]]:
    """Every step that learns from labels, for each stage, on the `training` rows alone."""
    every_name = list(dict.fromkeys(name for scope in scopes for name in scope.names))
    fitted, table = fit_features(registry, every_name, data, training, recipe.seed)
    table = table._replace(workers=workers, checkpoints=checkpoints, search=recipe.search or {})
    if recipe.split == "variants":
        table = table._replace(groups=np.arange(len(training)))
    learner, fits = Learner(registry, recipe.predictor), []
    for names, rows in scopes:
        offered = columns_of(table, np.isin(every_name, names))
        seen = balanced(rows_of(offered, rows & training), recipe.undersample)
        mask = np.ones(len(names), bool)
        if recipe.select:
            mask = select_columns(learner, seen, recipe.select)
        seen = columns_of(seen, mask)
        state = learner.fit(seen)
        held_out = learner.log_odds(state, offered.values[rows & ~training][:, mask])
        fits.append(_Fit([column.name for column in seen.columns], state, held_out))
    return fitted, fits


def _stage_columns(features: Features, recipe: Recipe) -> list[list[Column]]:
    """The columns of the full model, and of each smaller one."""
    predictor = features.registry.predictor(recipe.predictor)
    present = set(features.pack.track_names)
    optional = present.intersection(chain(*predictor.optional_tracks))

    # A column with several sources declares no track, but mostly rests on its plugin's namesake.
    def select(patterns: Sequence[str]) -> list[Column]:
        return [
            column._replace(tracks=(*column.tracks, *optional & {column.name.partition(".")[0]}))
            for column in features.select(patterns)
        ]

    chosen = recipe.features or predictor.features
    # Who leaves some of the predictor's features out does not want others put in.
    extra = predictor.fallback_features if set(chosen) >= set(predictor.features) else ()
    stages, left = [select(chosen)], select([*chosen, *extra])
    for tracks in predictor.optional_tracks:
        left = [column for column in left if not set(column.tracks) & set(tracks)]
        stages += [left] if left and set(tracks) & set(_tracks(stages[-1])) else []
    usable = [columns for columns in stages if set(_tracks(columns)) <= present]
    if not usable:
        missing = ", ".join(set(_tracks(stages[-1])) - present)
        raise DataError(f"the features need tracks that the pack lacks: {missing}")
    return usable


def _check_folds(labels: np.ndarray, folds: np.ndarray, count: int) -> None:
    for fold in range(count):
        if np.bincount(labels[folds != fold], minlength=2).min() < _FEWEST:
            raise DataError(
                f"too few labels: without fold {fold + 1} of {count}, a class has fewer than"
                f" {_FEWEST} variants; give labels for more genes, or see --split"
            )


def train(
    registry: Registry,
    data: Labelled,
    recipe: Recipe,
    workers: Workers,
    folds: np.ndarray | None = None,
    checkpoints: Path | None = None,
) -> Trained:
    """`folds` gives the fold of each row; by default it is that of its gene."""
    pack, predictor = data.batch.pack, registry.predictor(recipe.predictor)
    folds = gene_folds(pack, recipe.folds)[data.batch.protein] if folds is None else folds
    genes, data = gene_names(pack)[data.batch.protein], data._replace(rows=NO_ROWS)
    stage_columns, scopes = _stage_columns(Features(registry, pack), recipe), []
    for columns in stage_columns:
        rows = has_tracks(data.batch, _tracks(columns)) | (columns is stage_columns[-1])
        _check_folds(data.labels[rows], folds[rows], recipe.folds)
        scopes.append(_Scope([column.name for column in columns], rows))
    # The last mask holds nothing out.
    masks = [folds != fold for fold in range(recipe.folds + 1)]
    # A search has more tasks to share out than there are folds.
    searching = recipe.select or predictor.searches
    outer, inner = (Workers(), workers) if searching else (workers, Workers())
    fit = partial(_fit_fold, registry, recipe, scopes, data, checkpoints, inner)
    fitted, fits = zip(*outer.map(fit, masks, "folds"), strict=True)
    stages: list[list[Stage]] = [[] for _ in masks]
    for number, (columns, (names, rows)) in enumerate(zip(stage_columns, scopes, strict=True)):
        log_odds = np.empty(len(rows))
        for mask, one in zip(masks, fits, strict=True):
            log_odds[rows & ~mask] = one[number].held_out_log_odds
        evidence_name, edges, evidence = None, (), np.zeros(len(rows))
        if predictor.evidence and predictor.evidence[0] in names:
            evidence_name, edges = predictor.evidence  # type: ignore[assignment]
            evidence = columns[names.index(evidence_name)].compute(data.batch)
        origins = {track: pack.track(track).origin for track in _tracks(columns)}
        for mask, one, of_fold in zip(masks, fits, stages, strict=True):
            at = rows & mask
            seen = (log_odds[at], data.labels[at], genes[at], evidence[at])
            calibration = calibrate(*seen, edges, recipe.seed, with_acmg=not number)
            chosen, state, _ = one[number]
            of_fold.append(Stage(chosen, origins, evidence_name, state, calibration))
    *fold_models, model = (
        Model(predictor.name, of_fold, states, np.unique(genes[mask]), recipe._asdict())
        for of_fold, states, mask in zip(stages, fitted, masks, strict=True)
    )
    used = [name for stage in model.stages for name in stage.columns]
    needs = needs_of(registry, used, model.fitted, data.batch[np.arange(_FEWEST)])
    return Trained(model._replace(needs=needs), fold_models)
