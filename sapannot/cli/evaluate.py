"""Measure a model on labelled variants, beside any score columns of the table. A table with a
`fitness` column in place of `label` is measured by rank correlation."""

from argparse import ArgumentParser, Namespace

import numpy as np

from sapannot.arrays import expand_ranges
from sapannot.cli.learning import training_labels
from sapannot.cli.options import add_jobs, add_output, add_scoring, context_of, emit, say
from sapannot.context import Context
from sapannot.errors import DataError
from sapannot.files import refuse_overwrite
from sapannot.learn import evaluate
from sapannot.learn.folds import gene_folds, gene_names
from sapannot.learn.labels import map_labels, measure_of
from sapannot.learn.train import Recipe, train
from sapannot.plugin.batch import Substitutions
from sapannot.runners import open_workers
from sapannot.scoring.model import Scorer

EXAMPLE = "labels.tsv --unseen"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("labels", nargs="+", metavar="LABELS", help="as for `sapannot train`")
    add_output(parser, "the table of measures")
    again = "train as the model was trained, on these labels, and score each gene held out"
    parser.add_argument("--cross-validate", action="append", metavar="LABELS", help=again)
    parser.add_argument("--unseen", action="store_true", help="skip genes that the model has seen")
    add_jobs(parser, cluster=True)
    add_scoring(parser)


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


def _measures(context: Context, scorers: list[Scorer], path: str, unseen: bool) -> list[str]:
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
        say(f"warning: {trained_on}, which flatters it; see --unseen and --cross-validate")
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


def run(options: Namespace) -> None:
    refuse_overwrite(options.output, *options.labels, *(options.cross_validate or []))
    context = context_of(options)
    scorers = [context.scorer]
    if options.cross_validate:
        data = training_labels(context, options.cross_validate, drop_conflicts=True)
        with open_workers(options.jobs, options.scheduler, processes=True) as workers:
            trained = train(context.plugins, data, Recipe(**context.scorer.model.recipe), workers)
        scorers = [Scorer(context.plugins, context.pack, model) for model in trained.fold_models]
    reports = [_measures(context, scorers, path, options.unseen) for path in options.labels]
    header = "\t".join(("table", *evaluate.Measure._fields))
    rows = (row for report in reports for row in report[1:])
    emit("\n".join([*(report[0] for report in reports), header, *rows]), options.output)
