"""Fit a model on labelled variants, calibrate it on genes held out, and save it for --model."""

from argparse import ArgumentParser, Namespace

from sapannot.cli.learning import add_learning, check_output, labels_of, search_size
from sapannot.cli.options import say, whole
from sapannot.errors import UsageError
from sapannot.learn.folds import FOLDS
from sapannot.learn.selection import SEARCHES
from sapannot.learn.train import Recipe
from sapannot.learn.training_run import train_to_file
from sapannot.runners import open_workers

EXAMPLE = "labels.tsv -o model.sap"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", required=True, metavar="MODEL", help="the file to write")
    add(
        "--predictor",
        default=Recipe().predictor,
        metavar="NAME",
        help="one that `sapannot plugins` lists",
    )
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
    with open_workers(options.jobs, options.scheduler, processes=True) as workers:
        held_out = train_to_file(registry, data, recipe, options.output, workers, say)
    accuracy = f"AUROC {held_out.auroc:.3f} and MCC {held_out.mcc:.3f}"
    say(f"wrote {options.output}; in {recipe.split} held out, {accuracy}")
