"""Measure a model on labelled variants, beside any score columns of the table. A table with a
`fitness` column in place of `label` is measured by rank correlation."""

from argparse import ArgumentParser, Namespace

from sapannot.cli.options import add_jobs, add_output, add_scoring, context_of, emit, say
from sapannot.files import refuse_overwrite
from sapannot.learn.evaluation_table import evaluation_table, fold_scorers
from sapannot.learn.training_run import training_labels
from sapannot.runners import open_workers

EXAMPLE = "labels.tsv --unseen"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("labels", nargs="+", metavar="LABELS", help="as for `sapannot train`")
    add_output(parser, "the table of measures")
    again = "train as the model was trained, on these labels, and score each gene held out"
    parser.add_argument("--cross-validate", action="append", metavar="LABELS", help=again)
    parser.add_argument("--unseen", action="store_true", help="skip genes that the model has seen")
    add_jobs(parser, cluster=True)
    add_scoring(parser)


def run(options: Namespace) -> None:
    refuse_overwrite(options.output, *options.labels, *(options.cross_validate or []))
    context = context_of(options)
    scorers = [context.scorer]
    if options.cross_validate:
        data = training_labels(context, options.cross_validate, drop_conflicts=True, say=say)
        with open_workers(options.jobs, options.scheduler, processes=True) as workers:
            scorers = fold_scorers(context, data, workers)
    emit(evaluation_table(context, scorers, options.labels, options.unseen, say), options.output)
