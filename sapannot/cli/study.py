"""Rerun the experiments of a paper, their way and in unseen genes, and write a report as HTML and
as JSON."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from functools import partial
from pathlib import Path

from sapannot.cli.learning import add_learning, check_output, labels_of, search_size
from sapannot.cli.options import emit, say
from sapannot.errors import SapannotError, UsageError
from sapannot.plugin.registry import Registry
from sapannot.runners import open_workers
from sapannot.study.report import as_html, as_json
from sapannot.study.run import Rerun, run_study

EXAMPLE = "PAPER --quick"


def _paper(registry: Registry, name: str) -> str:
    try:
        return registry.study(name).name
    except SapannotError as error:
        raise ArgumentTypeError(str(error)) from None


def add_arguments(parser: ArgumentParser) -> None:
    add, registry = parser.add_argument, parser.get_default("plugins")
    add(
        "paper", type=partial(_paper, registry), metavar="PAPER", help=" or ".join(registry.studies)
    )
    page = "the page, PAPER.html by default; the JSON goes beside it"
    add("-o", "--output", metavar="OUT.html", help=page)
    add("--quick", action="store_true", help="only try the command: a small sample, tiny searches")
    add_learning(parser)


def _refuse_others_options(registry: Registry, paper: str) -> None:
    for other in registry.studies.values():
        for option in set(other.options) - set(registry.studies[paper].options):
            if registry.settings.get(option.name):
                raise UsageError(f"only the {other.name} study uses --{option.name}")


def run(options: Namespace) -> None:
    page = Path(options.output or f"{options.paper}.html")
    if page.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"{page}: the name of the report must end in .html")
    _refuse_others_options(options.plugins, options.paper)
    writers = {str(page): as_html, str(page.with_suffix(".json")): as_json}
    for output in writers:
        check_output(output, options.fasta, *options.labels)
    data = labels_of(options)
    rerun = Rerun(options.paper, options.seed, search_size(options), options.quick)
    with open_workers(options.jobs, options.scheduler, processes=True) as workers:
        report, settings = run_study(options.plugins, rerun, data, workers)
    files = ", ".join(Path(path).name for path in options.labels) or "the embedded humsavar"
    for output, write in writers.items():
        emit(write(report, {"labels": f"{files}: {data.report()}", **settings}), output)
    for finding in report.findings:
        outcomes = f"their way {finding.their_way.outcome}, unseen {finding.unseen_genes.outcome}"
        say(f"{finding.claim} ({outcomes})")
    say(f"wrote {' and '.join(writers)}")
