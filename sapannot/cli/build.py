"""Make a pack. It starts as a copy of the embedded pack, or of --pack; --genes gives it other
transcripts, and the options of plugins add or replace tracks."""

import os
import shutil
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from sapannot.build.annotation import build_from_annotation
from sapannot.build.carry import carry_tracks
from sapannot.build.embedded import build_embedded
from sapannot.cli.options import add_jobs, add_pack, say
from sapannot.errors import UsageError
from sapannot.pack.builder import Builder
from sapannot.pack.store import Pack
from sapannot.plugin.registry import blaming
from sapannot.runners import open_workers
from sapannot.scoring.features import bind

EXAMPLE = "-o pack --genes genes.gff3.gz --fasta genome.fa.gz"


def add_arguments(parser: ArgumentParser) -> None:
    output = "a new folder; or that of --pack, to add tracks to it"
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="DIR", help=output)
    add_pack(parser)
    genes = parser.add_mutually_exclusive_group()
    genes.add_argument("--genes", metavar="FILE", help="Ensembl, GENCODE or RefSeq GFF3 or GTF")
    embedded = "make the embedded pack's genes from the files that docs/data.md lists"
    genes.add_argument("--embedded-sources", type=Path, metavar="DIR", help=embedded)
    parser.add_argument("--fasta", metavar="FILE", help="the genome of --genes")
    parser.add_argument(
        "--assembly", metavar="NAME", help="its name, unless it is GRCh38 or GRCh37"
    )
    which = (
        "select (MANE Select and Plus Clinical, or else one for each gene), all, or a file of ids"
    )
    parser.add_argument("--transcripts", default="select", metavar="WHICH", help=which)
    cache = user_cache_path("sapannot", appauthor=False)
    resume = "where long steps keep their work, so that a second run resumes"
    parser.add_argument("--cache", type=Path, default=cache, metavar="DIR", help=resume)
    add_jobs(parser, cluster=True)


@contextmanager
def _new_folder(output: Path) -> Iterator[Path]:
    """A folder that gets the name `output` only if the block succeeds."""
    if output.exists() and any(output.iterdir()):
        raise UsageError(f"{output} is not empty; to add tracks to it, give it as --pack too")
    folder = output.absolute().with_name(f".{output.absolute().name}.{os.getpid()}")
    folder.mkdir(parents=True)
    try:
        yield folder
        folder.replace(output)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _fill(options: Namespace, folder: Path, in_place: bool) -> None:
    if options.embedded_sources:
        build_embedded(options.embedded_sources, folder)
    elif options.genes:
        given = (options.genes, options.fasta, options.transcripts, options.assembly)
        say(build_from_annotation(*given, Pack(options.pack), folder))
    elif not in_place:
        source = Pack(options.pack).path
        for file in source.glob("**/*.sap"):
            (folder / file.relative_to(source)).parent.mkdir(exist_ok=True)
            shutil.copyfile(file, folder / file.relative_to(source))
    with open_workers(options.jobs, options.scheduler, processes=True) as workers:
        builder, registry = Builder(folder, workers, options.cache.absolute()), options.plugins
        if options.genes:
            share = carry_tracks(Pack(options.pack), builder)
            say(f"tracks were carried over to {share:.1%} of the residues")
        for name in sorted(registry.features):
            plugin = bind(registry.features[name], builder.pack, registry.settings)
            if plugin.settings:
                options.cache.mkdir(parents=True, exist_ok=True)
                with blaming(name):
                    plugin.build(builder)


def run(options: Namespace) -> None:
    if bool(options.genes) != bool(options.fasta):
        raise UsageError("--genes and --fasta go together")
    new_genes = options.genes or options.embedded_sources
    if not (new_genes or any(options.plugins.settings.values())):
        raise UsageError("nothing to build: give --genes with --fasta, or the option of a plugin")
    if options.pack and not new_genes and options.output.resolve() == Path(options.pack).resolve():
        _fill(options, options.output, in_place=True)
    else:
        with _new_folder(options.output) as folder:
            _fill(options, folder, in_place=False)
    pack = Pack(options.output)
    tracks = ", ".join(pack.track_names) or "none"
    say(f"{options.output}: {len(pack):,} proteins; tracks: {tracks}. Use it with --pack")
