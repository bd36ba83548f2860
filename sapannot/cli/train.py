"""Fit a model on labelled variants, calibrate it on genes held out, and save it for --model."""

from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

import numpy as np

from sapannot.cli.learning import add_learning, check_output, labels_of, search_size, whole
from sapannot.cli.options import say
from sapannot.errors import UsageError
from sapannot.learn.evaluate import held_out_verdicts
from sapannot.learn.folds import FOLDS, gene_folds
from sapannot.learn.metrics import auroc, mcc
from sapannot.learn.sampling import random_folds
from sapannot.learn.search import CHECKPOINT_FILES
from sapannot.learn.selection import SEARCHES
from sapannot.learn.train import Recipe, train
from sapannot.learn.weigh import weighed
from sapannot.runners import open_workers
from sapannot.scoring.calibration import DELETERIOUS
from sapannot.scoring.model import Scorer

EXAMPLE = "labels.tsv -o model.sap"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", required=True, metavar="MODEL", help="the file to write")
    add("--predictor", default="default", metavar="NAME", help="one that `sapannot plugins` lists")
    features = "plugins or plugin.column, with commas between; + in front adds to the predictor's"
    add("--features", default="", metavar="LIST", help=features)
    add("--select", choices=SEARCHES, help="choose among the features by this search")
    balance = parser.add_mutually_exclusive_group().add_argument
    excess = "drop this much of the larger class's excess, from 0 to 100"
    balance("--undersample", type=whole(0, 100), metavar="PERCENT", help=excess)
    balance("--reweight", action="store_true", help="weigh the classes equally; the default")
    add(
        "--folds",
        type=whole(2, 100),
        default=FOLDS,
        metavar="N",
        help=f"folds ({FOLDS} by default)",
    )
    split = "what a fold keeps whole; a split by variants flatters a model"
    add("--split", choices=("genes", "variants"), default="genes", help=split)
    add_learning(parser)


def _recipe(options: Namespace) -> Recipe:
    predictor, search = options.plugins.predictor(options.predictor), search_size(options)
    if search and not (options.select or predictor.searches):
        raise UsageError(f"--{next(iter(search))} needs --select, or a predictor that searches")
    features = [name for part in options.features.split(",") if (name := part.strip("+ "))]
    if options.features.startswith("+"):
        features = [*predictor.features, *features]
    if not (features or predictor.features):
        raise UsageError(f"{predictor.name} has no features of its own; give --features")
    same = ("predictor", "folds", "seed", "undersample", "select", "split")
    return Recipe(features=features, search=search, **{n: getattr(options, n) for n in same})


def run(options: Namespace) -> None:
    check_output(options.output, options.fasta, *options.labels)
    registry, recipe, data = options.plugins, _recipe(options), labels_of(options)
    pack, rows = data.batch.pack, np.arange(len(data.labels))
    if recipe.split == "genes":
        folds = gene_folds(pack, recipe.folds)[data.batch.protein]
    else:
        folds = random_folds(rows, recipe.folds, np.random.default_rng(recipe.seed))
    checkpoints = Path(f"{options.output}.search").absolute()
    if checkpoints.is_dir():
        say(f"resuming the searches in {checkpoints}")
    with open_workers(options.jobs, options.scheduler, processes=True) as workers:
        model, fold_models = train(registry, data, recipe, workers, folds, checkpoints)
    weighed(registry, model, data, recipe.seed, say).save(options.output)
    for file in checkpoints.glob(CHECKPOINT_FILES):
        file.unlink()
    with suppress(OSError):
        checkpoints.rmdir()
    if recipe.select:
        say(f"selected {', '.join(model.stages[0].columns)}")
    scorers = [Scorer(registry, pack, one) for one in fold_models]
    scores = held_out_verdicts(scorers, folds, data.batch).score
    say(
        f"wrote {options.output}; in {recipe.split} held out, AUROC"
        f" {auroc(data.labels, scores):.3f} and MCC {mcc(data.labels, scores >= DELETERIOUS):.3f}"
    )
