"""Writes the tracks as files for static hosting."""

import json
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sapannot.context import Context
from sapannot.errors import DataError, UsageError
from sapannot.files import open_output, replacing
from sapannot.genes.assembly import Assembly
from sapannot.genes.places import LAST_POSITION, Ranges, place_of
from sapannot.output.destination import open_annotated
from sapannot.runners import Workers
from sapannot.scoring.calibration import SCALE
from sapannot.tracks.browsers import REFERENCE_FILES, Files
from sapannot.tracks.overview import Pooled
from sapannot.tracks.saturation import Saturation, batches, coding_blocks
from sapannot.tracks.score_vcf import vcf_header, vcf_records
from sapannot.vcf.region import Region


class Exported(NamedTuple):
    """How many alleles were written, the genes that have some, and those with unknown codons."""

    alleles: int
    genes: set[str]
    unsettled: set[str]


def _ranges(assembly: Assembly, name: str) -> Iterable[tuple[int, int]]:
    """The places of a gene or a region."""
    if assembly.contig_number(name) < 0 and (protein := assembly.pack.find(name, True)) is not None:
        transcripts = assembly.named(name) or np.flatnonzero(assembly.protein == protein).tolist()
        exons = assembly.mapper.coding_exons(np.array(transcripts, np.intp))
        if not len(exons.start):
            raise DataError(f"{name}: the pack does not place it on {assembly.name}")
        return zip(exons.start.tolist(), exons.end.tolist(), strict=True)
    region = Region.parse(name)
    if (contig := assembly.contig_number(region.contig)) < 0:
        raise UsageError(f"{name!r} is neither one gene nor a region of {assembly.name}")
    return [(place_of(contig, region.start), place_of(contig, region.end))]


def chosen_blocks(assembly: Assembly, names: Sequence[str]) -> Ranges:
    """The coding bases of some genes and regions, or all if there are none."""
    blocks = coding_blocks(assembly)
    if not names:
        return blocks
    parts = [blocks.within(*places) for name in names for places in _ranges(assembly, name)]
    return Ranges.merging(*np.concatenate(parts, axis=1))


def _batch(
    context: Context, assembly: Assembly, contig: str, places: np.ndarray
) -> tuple[bytes, Pooled, list[Sequence[int]]]:
    saturation = Saturation(context.scorer, assembly, places)
    pooled = Pooled.joined([])
    if snvs := saturation.snvs(context.annotators):
        scores = snvs.found.score_max[snvs.found.main, None]
        pooled = Pooled.of(snvs.place, snvs.place + 1, scores).grouped(snvs.place)
    transcripts = [saturation.transcripts(known) for known in (True, False)]
    return vcf_records(assembly, contig, snvs, context.features), pooled, transcripts


def export_scores(
    context: Context,
    assembly: Assembly,
    names: Mapping[int, str],
    blocks: Ranges,
    stem: Path,
    workers: Workers,
) -> Exported:
    """Write STEM.vcf.gz with its index, and STEM.bw with the highest score at each base."""
    import pyBigWig

    alleles, genes, unsettled = 0, set[str](), set[str]()
    with replacing(f"{stem}.bw") as file, open_annotated(f"{stem}.vcf.gz", True) as write:
        write(vcf_header(context, assembly, names, context.features))
        bigwig = pyBigWig.open(str(file), "w")
        bigwig.addHeader([(name, assembly.contig_lengths[n]) for n, name in names.items()])
        for number, contig in names.items():
            places = batches(blocks.on_contig(number))
            results = workers.map(partial(_batch, context, assembly, contig), places, contig)
            for records, pooled, transcripts in results:
                write(records)
                if (scored := pooled.highest >= 0).any():
                    starts, values = pooled.start[scored] & LAST_POSITION, pooled.highest[scored]
                    bigwig.addEntries(
                        contig, starts.tolist(), values=(values / SCALE).tolist(), span=1
                    )
                alleles += int(pooled.rows.sum())
                for found, chosen in zip((genes, unsettled), transcripts, strict=True):
                    found.update(assembly.genes[list(chosen)].astype(str).tolist())
        bigwig.close()
    return Exported(alleles, genes, unsettled)


def description_names(assembly: str) -> list[str]:
    """The files that `export_descriptions` may write."""
    endings = (*REFERENCE_FILES, "igv.json", "jbrowse.json", "left_out.tsv")
    return ["hub.txt", *(f"{assembly}.{ending}" for ending in endings)]


def export_descriptions(
    assembly: Assembly,
    names: Mapping[int, str],
    files: Files,
    exported: Exported,
    folder: Path,
    email: str | None,
) -> None:
    """Write the genes and the configurations, and a hub if there is an `email` for it."""
    left_out = (
        f"{gene}\t{'in part' if gene in exported.genes else 'wholly'}\n"
        for gene in sorted(exported.unsettled)
    )
    texts = {ending: write(assembly, names) for ending, write in REFERENCE_FILES.items()}
    texts["igv.json"], texts["jbrowse.json"] = (
        json.dumps(config, indent=1) + "\n" for config in (files.igv(), files.jbrowse())
    )
    texts["left_out.tsv"] = "gene\tleft_out\n" + "".join(left_out)
    texts = {f"{assembly.name}.{ending}": text for ending, text in texts.items()}
    for name, text in (texts | ({"hub.txt": files.hub(email)} if email else {})).items():
        with open_output(folder / name) as file:
            file.write(text.encode())
