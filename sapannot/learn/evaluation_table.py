"""The table of `sapannot evaluate`: each measure on each file of labels."""

from collections.abc import Callable, Sequence

import numpy as np

from sapannot.arrays import expand_ranges
from sapannot.context import Context
from sapannot.errors import DataError
from sapannot.learn import evaluate
from sapannot.learn.folds import gene_folds, gene_names
from sapannot.learn.labels import Labelled, map_labels, measure_of
from sapannot.learn.train import Recipe, train
from sapannot.plugin.batch import Substitutions
from sapannot.runners import Workers
from sapannot.scoring.model import Scorer


def fold_scorers(context: Context, data: Labelled, workers: Workers) -> list[Scorer]:
    """For each fold of genes, a model that is trained without it as the context's was."""
    trained = train(context.plugins, data, Recipe(**context.scorer.model.recipe), workers)
    return [Scorer(context.plugins, context.pack, model) for model in trained.fold_models]


def _thin_evidence(scorer: Scorer, batch: Substitutions) -> list[tuple[str, np.ndarray]]:
    """The rows in the thinnest class of evidence, and those in proteins that are so throughout."""
    stage, pack = scorer.model.stages[0], batch.pack
    if not stage.evidence:
        return []
    (column,), edge = scorer.features.select([stage.evidence]), stage.calibration.edges[0]
    thin = ~(column.compute(batch) >= edge)
    proteins = np.setdiff1d(batch.protein, batch.protein[~thin])
    owner, position = expand_ranges(0 * proteins, pack.lengths[proteins])
    sites = Substitutions(pack, proteins[owner], position, 0 * owner, 0 * owner)
    proteins = np.setdiff1d(proteins, sites.protein[column.compute(sites) >= edge])
    name = f"{stage.evidence} < {edge:g}"
    return [
        (f"sites with {name}", thin),
        (f"proteins with {name}", np.isin(batch.protein, proteins)),
    ]


def _measures(
    context: Context, scorers: list[Scorer], path: str, unseen: bool, warn: Callable[[str], None]
) -> list[str]:
    kind = measure_of(path)
    data = map_labels(context, path, kind)
    folds = gene_folds(context.pack, len(scorers))[data.batch.protein]
    genes, seen = gene_names(context.pack)[data.batch.protein], np.zeros(len(folds), bool)
    for fold, scorer in enumerate(scorers):
        seen[folds == fold] = np.isin(genes[folds == fold], scorer.model.genes)
    trained_on = (
        f"the model was trained on {len(set(genes[seen])):,} of its {len(set(genes)):,} genes"
    )
    lines = [f"##{path}: {data.report()}; {trained_on}{', which are left out' * unseen}"]
    if unseen:
        data, folds = data.take(~seen), folds[~seen]
    elif seen.any():
        warn(f"warning: {trained_on}, which flatters it; see --unseen and --cross-validate")
    verdicts = evaluate.held_out_verdicts(scorers, folds, data.batch)
    if kind == "fitness":
        fitness = evaluate.numeric_column(data, kind)
        if fitness is None or np.isnan(fitness).all():
            raise DataError(f"{path}: no rows with a number in the column `fitness` are left")
        measures = [evaluate.measure_fitness(data, fitness, verdicts, seed=0)]
    elif len(set(data.labels.tolist())) < 2:
        raise DataError(f"{path}: both classes are needed, but there are {data.report()}")
    else:
        thin = _thin_evidence(scorers[0], data.batch)
        measures = list(evaluate.measure_labels(data, verdicts, thin, seed=0))
    for *names, value, low, high in measures:
        numbers = ("." if np.isnan(number) else f"{number:.4f}" for number in (value, low, high))
        lines.append("\t".join(map(str, (path, *names, *numbers))))
    return lines


def evaluation_table(
    context: Context,
    scorers: list[Scorer],
    paths: Sequence[str],
    unseen: bool,
    warn: Callable[[str], None],
) -> str:
    """Each gene is scored by the scorer of its fold. With `unseen`, those that it has seen go."""
    reports = [_measures(context, scorers, path, unseen, warn) for path in paths]
    header = "\t".join(("table", *evaluate.Measure._fields))
    rows = (row for report in reports for row in report[1:])
    return "\n".join([*(report[0] for report in reports), header, *rows])
