"""Write the score track, and a track for each VCF, as files that any web server can host."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from sapannot.cli.options import add_jobs, context_of, say
from sapannot.cli.tracks import add_tracks, user_sources
from sapannot.context import Context
from sapannot.errors import DataError, UsageError
from sapannot.files import display_name, refuse_overwrite
from sapannot.genes.contigs import UCSC_MITOCHONDRION
from sapannot.runners import Workers, open_workers
from sapannot.tracks.browsers import Files, contig_names
from sapannot.tracks.export import chosen_blocks, export_descriptions, export_scores
from sapannot.tracks.overview import Overview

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


def _store_summaries(context: Context, options: Namespace, workers: Workers) -> None:
    if options.vcfs:
        raise UsageError("--summary is of the score track alone, and takes no VCF")
    for choice in context.candidates("the summary"):
        assembly = context.assembly(choice.assembly.name)
        blocks = chosen_blocks(assembly, options.region)
        say(f"wrote {Overview(context.scorer, assembly).store(blocks, workers, options.output)}")


def _export(context: Context, options: Namespace, workers: Workers) -> None:
    folder, sources = options.output or Path("tracks"), user_sources(context, options)
    assembly = (sources or context.candidates("the export"))[0].assembly
    for source, path in zip(sources, options.vcfs, strict=True):
        refuse_overwrite(folder / f"{source.name}.vcf.gz", *options.vcfs)
        if source.assembly.name != assembly.name:
            found = f"is on {source.assembly.name}, and the first VCF on {assembly.name}"
            raise DataError(f"{display_name(path)}: {found}; export them apart")
    names = contig_names(assembly, ucsc=not options.plain_names)
    hg19 = assembly.contig_number(UCSC_MITOCHONDRION) in names
    spelling = assembly.with_mitochondrion(UCSC_MITOCHONDRION) if hg19 else assembly
    url = options.url and options.url.rstrip("/") + "/"
    files = Files(assembly.name, url, [source.name for source in sources], bigwig=True)
    refuse_overwrite(folder / f"{files.scores}.vcf.gz", *options.vcfs)
    blocks = chosen_blocks(spelling, options.region)
    folder.mkdir(parents=True, exist_ok=True)
    for source in sources:
        source.write(folder / f"{source.name}.vcf.gz")
    done = export_scores(context, assembly, names, blocks, folder / files.scores, workers)
    email = None if options.plain_names else options.email
    export_descriptions(assembly, names, files, done, folder, email)
    say(f"{assembly.name}: wrote {done.alleles:,} alleles of {len(done.genes):,} genes to {folder}")
    if done.unsettled:
        say(
            f"left out {len(done.unsettled - done.genes):,} genes, and part of"
            f" {len(done.unsettled & done.genes):,}, whose codons are unknown"
            f" ({assembly.name}.left_out.tsv names them); to get them, give --fasta or run"
            f" `sapannot setup --assembly {assembly.name}` once"
        )


def run(options: Namespace) -> None:
    context = context_of(options)
    with open_workers(options.jobs, forks=True) as workers:
        (_store_summaries if options.summary else _export)(context, options, workers)
