"""The options and the labels that `train`, `evaluate` and `study` share."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from sapannot.cli.options import add_jobs, add_pack, positive, say, whole
from sapannot.context import Context
from sapannot.errors import UsageError
from sapannot.files import refuse_overwrite
from sapannot.guard import run_inputs
from sapannot.learn.labels import Labelled
from sapannot.learn.training_run import training_labels


def add_learning(parser: ArgumentParser) -> None:
    labels = "tables, UniProt's humsavar.txt or ClinVar's VCF; by default the embedded humsavar"
    parser.add_argument("labels", nargs="*", metavar="LABELS", help=labels)
    conflicts = "skip variants labelled both ways"
    parser.add_argument("--drop-conflicts", action="store_true", help=conflicts)
    parser.add_argument(
        "--population", type=whole(2, 10_000), metavar="N", help="the size of a search"
    )
    parser.add_argument("--generations", type=positive, metavar="N", help="the length of a search")
    seed = "of all that is drawn at random; 0 by default"
    parser.add_argument("--seed", type=whole(0, 2**32 - 1), default=0, metavar="N", help=seed)
    parser.add_argument("--assembly", help="of genomic labels; by default told from them")
    parser.add_argument("--fasta", metavar="FILE", help="a genome, to settle their codons")
    add_pack(parser)
    add_jobs(parser, cluster=True)


def labels_of(options: Namespace) -> Labelled:
    """The labels for the options of `add_learning`."""
    names = ("assembly", "fasta", "pack", "plugins")
    context = Context(**{name: getattr(options, name) for name in names})
    return training_labels(context, options.labels, options.drop_conflicts, say)


def search_size(options: Namespace) -> dict[str, int]:
    return {name: n for name in ("population", "generations") if (n := getattr(options, name))}


def check_output(output: str, *inputs: str | None) -> None:
    """Before the long work, not after it."""
    refuse_overwrite(output, *inputs, *run_inputs())
    if Path(output).is_dir() or not Path(output).parent.is_dir():
        raise UsageError(f"{output}: is a folder, or lies in one that does not exist")
