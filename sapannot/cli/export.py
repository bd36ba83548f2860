"""Write the score track, and a track for each VCF, as files that any web server can host."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from sapannot.cli.options import add_jobs, context_of, say
from sapannot.cli.tracks import add_tracks, local_igv, read_tracks
from sapannot.errors import UsageError
from sapannot.runners import open_workers
from sapannot.server.export import Export, store_summaries, write_export

EXAMPLE = "--gene TP53 -o tracks"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=Path, metavar="DIR", help="by default, ./tracks")
    about = "only this gene, chr1 or chr1:100-200; may be repeated"
    parser.add_argument("--region", "--gene", action="append", default=[], help=about)
    parser.add_argument(
        "--url", default="", help="where the folder will be, for the configurations"
    )
    about = "name contigs 1 and MT, not chr1 and chrM; UCSC cannot read those, so there is no hub"
    parser.add_argument("--plain-names", action="store_true", help=about)
    about = "instead, store the summary from which `sapannot serve` draws wide views"
    parser.add_argument("--summary", action="store_true", help=about)
    add_jobs(parser)
    add_tracks(parser)


def run(options: Namespace) -> None:
    if options.summary and options.vcfs:
        raise UsageError("--summary is of the score track alone, and takes no VCF")
    context = context_of(options)
    with open_workers(options.jobs, forks=True) as workers:
        if options.summary:
            lines = store_summaries(context, options.region, options.output, workers)
        else:
            hub_email = None if options.plain_names else options.email
            folder, igv = options.output or Path("tracks"), local_igv(options)
            export = Export(folder, options.region, options.url, hub_email, igv)
            lines = write_export(context, export, read_tracks(context, options), workers)
        for line in lines:
            say(line)
