"""The run of `sapannot export`. Each function yields lines to report."""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from sapannot.context import Context
from sapannot.errors import DataError
from sapannot.files import display_name
from sapannot.genes.assembly import Assembly
from sapannot.genes.contigs import UCSC_MITOCHONDRION
from sapannot.runners import Workers
from sapannot.server.export_page import LOCAL_IGV, export_page
from sapannot.server.opening import opening_locus
from sapannot.server.user_vcf import UserTrack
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


class Export(NamedTuple):
    """`regions` are genes or regions, and `url` is where the folder will be. With `hub_email`,
    contigs have UCSC's names and there is a hub. `igv` is a local igv.min.js."""

    folder: Path
    regions: Sequence[str]
    url: str
    hub_email: str | None
    igv: Path | None


def store_summaries(
    context: Context, regions: Sequence[str], folder: Path | None, workers: Workers
) -> Iterator[str]:
    for choice in context.candidates("the summary"):
        assembly = context.assembly(choice.assembly.name)
        blocks = chosen_blocks(assembly, regions)
        yield f"wrote {Overview(context.scorer, assembly).store(blocks, workers, folder)}"


def _one_assembly(context: Context, tracks: Sequence[UserTrack]) -> Assembly:
    assembly = (tracks or context.candidates("the export"))[0].assembly
    for track in tracks:
        if track.assembly.name != assembly.name:
            found = f"is on {track.assembly.name}, and the first VCF on {assembly.name}"
            raise DataError(f"{display_name(track.path)}: {found}; export them apart")
    return assembly


def _file_names(context: Context, files: Files, igv: Path | None) -> list[str]:
    """Those of the other assemblies count too: they tell of an export that left no record, whose
    VCFs would stay."""
    names = [f"{name}.vcf.gz{end}" for name in (*files.vcfs, files.scores) for end in ("", ".tbi")]
    names += [f"{files.scores}.bw", "index.html", *([LOCAL_IGV] if igv else [])]
    return names + [name for one in context.pack.assemblies for name in description_names(one)]


def _settling(assembly: Assembly) -> str:
    return f"give --fasta or run `sapannot setup --assembly {assembly.name}` once"


def write_export(
    context: Context, export: Export, tracks: Sequence[UserTrack], workers: Workers
) -> Iterator[str]:
    folder, regions, url, email, igv = export
    assembly, hub = _one_assembly(context, tracks), email is not None
    names = contig_names(assembly, hub, [n for one in tracks for n in one.contigs.values()])
    hg19 = hub and assembly.contig_number(UCSC_MITOCHONDRION) in names
    spelling = assembly.with_mitochondrion(UCSC_MITOCHONDRION) if hg19 else assembly
    url = url and url.rstrip("/") + "/"
    files = Files(assembly.name, url, [track.name for track in tracks], bigwig=True)
    blocks, asked = chosen_blocks(spelling, regions), ", ".join(regions) or "the pack"
    inputs = [*(one.path for one in tracks), *map(context.options.get, ("fasta", "model")), igv]
    with replacing_export(folder, _file_names(context, files, igv), inputs) as stage:
        done = export_scores(context, assembly, names, blocks, stage / files.scores, workers)
        if not done.alleles:
            unknown = f"its codons are unknown; {_settling(assembly)}"
            cause = unknown if done.unsettled else "no missense SNV is possible there"
            raise DataError(f"nothing to export in {asked} on {assembly.name}: {cause}")
        for track in tracks:
            track.write(stage / f"{track.name}.vcf.gz", names)
        export_descriptions(assembly, names, files, done, stage, email)
        bigwig = stage / f"{files.scores}.bw"
        loci = {one: scored_locus(bigwig, names, chosen_blocks(spelling, [one])) for one in regions}
        shown = {region: locus for region, locus in loci.items() if locus}
        opening = next(iter(shown.values()), None) or opening_locus(assembly, tracks)
        page = export_page(files, opening, shown, hub, bool(igv))
        (stage / "index.html").write_text(page, "utf-8")
        if igv:
            shutil.copyfile(igv, stage / LOCAL_IGV)
    written = f"{done.alleles:,} alleles of {len(done.genes):,} genes"
    yield f"{assembly.name}: wrote {written} to {folder}"
    if done.unsettled:
        yield (
            f"left out {len(done.unsettled - done.genes):,} genes, and part of"
            f" {len(done.unsettled & done.genes):,}, whose codons are unknown"
            f" ({assembly.name}.left_out.tsv names them); to get them, {_settling(assembly)}"
        )
