"""Write the score track, and a track for each VCF, as files that any web server can host."""

import shutil
from argparse import ArgumentParser, Namespace
from pathlib import Path

from sapannot.cli.options import add_jobs, context_of, say
from sapannot.cli.tracks import add_tracks, local_igv, user_sources
from sapannot.context import Context
from sapannot.errors import DataError, UsageError
from sapannot.files import display_name
from sapannot.genes.assembly import Assembly
from sapannot.genes.contigs import UCSC_MITOCHONDRION
from sapannot.runners import Workers, open_workers
from sapannot.server.export_page import LOCAL_IGV, export_page
from sapannot.server.opening import opening_locus
from sapannot.server.user_vcf import UserSource
from sapannot.tracks.browsers import Files, contig_names
from sapannot.tracks.export import (
    chosen_blocks,
    description_names,
    export_descriptions,
    export_scores,
)
from sapannot.tracks.folder import replacing_export
from sapannot.tracks.loci import scored_locus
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


def _one_assembly(context: Context, sources: list[UserSource], paths: list[str]) -> Assembly:
    assembly = (sources or context.candidates("the export"))[0].assembly
    for source, path in zip(sources, paths, strict=True):
        if source.assembly.name != assembly.name:
            found = f"is on {source.assembly.name}, and the first VCF on {assembly.name}"
            raise DataError(f"{display_name(path)}: {found}; export them apart")
    return assembly


def _file_names(context: Context, files: Files, igv: Path | None) -> list[str]:
    """Those of the other assemblies count too: they tell of an export that left no record, whose
    VCFs would stay."""
    names = [f"{name}.vcf.gz{end}" for name in (*files.vcfs, files.scores) for end in ("", ".tbi")]
    names += [f"{files.scores}.bw", "index.html", *([LOCAL_IGV] if igv else [])]
    return names + [name for one in context.pack.assemblies for name in description_names(one)]


def _settling(assembly: Assembly) -> str:
    return f"give --fasta or run `sapannot setup --assembly {assembly.name}` once"


def _export(context: Context, options: Namespace, workers: Workers) -> None:
    folder, igv = options.output or Path("tracks"), local_igv(options)
    sources, hub = user_sources(context, options), not options.plain_names
    assembly = _one_assembly(context, sources, options.vcfs)
    names = contig_names(assembly, hub, [n for one in sources for n in one.contigs.values()])
    hg19 = hub and assembly.contig_number(UCSC_MITOCHONDRION) in names
    spelling = assembly.with_mitochondrion(UCSC_MITOCHONDRION) if hg19 else assembly
    url = options.url and options.url.rstrip("/") + "/"
    files = Files(assembly.name, url, [source.name for source in sources], bigwig=True)
    blocks, asked = chosen_blocks(spelling, options.region), ", ".join(options.region)
    inputs = [*options.vcfs, options.fasta, options.model, igv]
    with replacing_export(folder, _file_names(context, files, igv), inputs) as stage:
        done = export_scores(context, assembly, names, blocks, stage / files.scores, workers)
        if not done.alleles:
            unknown = f"its codons are unknown; {_settling(assembly)}"
            cause = unknown if done.unsettled else "no missense SNV is possible there"
            raise DataError(
                f"nothing to export in {asked or 'the pack'} on {assembly.name}: {cause}"
            )
        for source in sources:
            source.write(stage / f"{source.name}.vcf.gz", names)
        export_descriptions(assembly, names, files, done, stage, options.email if hub else None)
        bigwig, parts = stage / f"{files.scores}.bw", options.region
        loci = {
            part: scored_locus(bigwig, names, chosen_blocks(spelling, [part])) for part in parts
        }
        shown = {part: locus for part, locus in loci.items() if locus}
        opening = next(iter(shown.values()), None) or opening_locus(assembly, sources)
        page = export_page(files, opening, shown, hub, bool(igv))
        (stage / "index.html").write_text(page, "utf-8")
        if igv:
            shutil.copyfile(igv, stage / LOCAL_IGV)
    say(f"{assembly.name}: wrote {done.alleles:,} alleles of {len(done.genes):,} genes to {folder}")
    if done.unsettled:
        say(
            f"left out {len(done.unsettled - done.genes):,} genes, and part of"
            f" {len(done.unsettled & done.genes):,}, whose codons are unknown"
            f" ({assembly.name}.left_out.tsv names them); to get them, {_settling(assembly)}"
        )


def run(options: Namespace) -> None:
    context = context_of(options)
    with open_workers(options.jobs, forks=True) as workers:
        (_store_summaries if options.summary else _export)(context, options, workers)
