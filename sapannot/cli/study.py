"""Rerun the experiments of Dobson et al. or of Chen et al., their way and in unseen genes, and
write a report as HTML and as JSON."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from sapannot.cli.learning import add_learning, check_output, labels_of, search_size
from sapannot.cli.options import emit, say
from sapannot.errors import UsageError
from sapannot.runners import open_workers
from sapannot.study import chen, dobson
from sapannot.study.gene_sets import read_gene_sets
from sapannot.study.report import as_html, as_json
from sapannot.study.sampling import Setup

EXAMPLE = "dobson --quick"
_PAPERS = {"dobson": dobson, "chen": chen}
_QUICK_SHARE, _QUICK_SEARCH = 0.06, {"population": 2, "generations": 1}


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("paper", choices=_PAPERS)
    page = "the page, PAPER.html by default; the JSON goes beside it"
    add("-o", "--output", metavar="OUT.html", help=page)
    sets = "for dobson: pathways or GO terms as GMT, GAF or a table; may be repeated"
    add("--gene-sets", action="append", default=[], metavar="FILE", help=sets)
    add("--quick", action="store_true", help="only try the command: a small sample, tiny searches")
    add_learning(parser)


def run(options: Namespace) -> None:
    page = Path(options.output or f"{options.paper}.html")
    if page.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"{page}: the name of the report must end in .html")
    if options.gene_sets and options.paper != "dobson":
        raise UsageError("only the dobson study uses --gene-sets")
    writers = {str(page): as_html, str(page.with_suffix(".json")): as_json}
    for output in writers:
        check_output(output, options.fasta, *options.labels, *options.gene_sets)
    data, paper = labels_of(options), _PAPERS[options.paper]
    pack, paths = data.batch.pack, options.gene_sets
    # A report may be passed on, so it names a file's folder only where it must.
    short = len({Path(path).name for path in paths}) == len(paths)
    sets = {Path(path).name if short else path: read_gene_sets(pack, path) for path in paths}
    search = (_QUICK_SEARCH if options.quick else paper.SEARCH) | search_size(options)
    with open_workers(options.jobs, options.scheduler, processes=True) as workers:
        share = _QUICK_SHARE if options.quick else 1
        setup = Setup(options.plugins, workers, options.seed, share, search)
        report = dobson.run(setup, data, sets) if paper is dobson else chen.run(setup, data)
    if options.quick:
        report.title += " in quick mode, whose figures mean little"
    files = ", ".join(Path(path).name for path in options.labels) or "the embedded humsavar"
    labels, tracks = f"{files}: {data.report()}", ", ".join(pack.track_names)
    settings = {"labels": labels, "tracks": tracks, "seed": options.seed, **search}
    for output, write in writers.items():
        emit(write(report, settings), output)
    for finding in report.findings:
        outcomes = f"their way {finding.their_way.outcome}, unseen {finding.unseen_genes.outcome}"
        say(f"{finding.claim} ({outcomes})")
    say(f"wrote {' and '.join(writers)}")
