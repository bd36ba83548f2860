"""Store the bases that the pack lacks, for all later runs. With neither --fasta nor --cds, it
downloads MANE's transcripts from NCBI."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

from sapannot.build import download, setup
from sapannot.cli.options import add_pack, say
from sapannot.context import Context
from sapannot.errors import DataError
from sapannot.genes.assembly import Assembly
from sapannot.genes.settled import save_bases, settled_files, with_file

EXAMPLE = "--fasta genome.fa.gz"


def add_arguments(parser: ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group()
    genome = "a genome, plain or compressed; only this gives the bases beside the exons"
    source.add_argument("--fasta", metavar="FILE", help=genome)
    source.add_argument(
        "--cds", metavar="FILE", help="mRNAs or coding sequences, named by transcript"
    )
    mirror = "a mirror of %(default)s"
    source.add_argument("--mirror", default=download.NCBI, metavar="URL", help=mirror)
    assembly = "by default: that of --fasta, the pack's first for --cds, and all for a download"
    parser.add_argument("--assembly", help=assembly)
    add_pack(parser)


def _save(bases: setup.Bases, kind: str, source: str, failed: int = 0) -> None:
    file, assembly = save_bases(*bases, kind, source), bases.assembly
    for other in settled_files(assembly):
        try:
            assembly = with_file(assembly, other)
        except DataError as error:
            say(f"{error}; it is set aside as {other.replace(other.with_suffix('.damaged')).name}")
    exact, still_open = setup.exact_genes(assembly)
    rejected = f"; {failed:,} sequences were not used, as they make another protein" * bool(failed)
    say(
        f"{assembly.name}: {exact:,} genes are exact, {still_open:,} stay open{rejected}; in {file}"
    )


def _from_transcripts(assemblies: list[Assembly], path: Path, source: str) -> None:
    for bases, failed in [setup.from_transcripts(one, path, path.name) for one in assemblies]:
        _save(bases, "transcripts", source, failed)


def run(options: Namespace) -> None:
    context = Context(assembly=options.assembly, pack=options.pack, plugins=options.plugins)
    names = [context.given_assembly] if context.given_assembly else context.pack.assemblies
    assemblies = [Assembly(context.pack, name) for name in names]
    if options.fasta:
        bases = setup.from_genome(assemblies, options.fasta)
        _save(bases, "genome", f"fasta:{Path(options.fasta).name}")
    elif options.cds:
        _from_transcripts(assemblies[:1], Path(options.cds), f"cds:{Path(options.cds).name}")
    else:
        with TemporaryDirectory() as folder:
            address = f"{options.mirror.rstrip('/')}/{download.PATH}"
            say(f"downloading {address}")
            file = Path(folder, Path(download.PATH).name)
            if (md5 := download.download(address, file)) != download.MD5:
                say(f"warning: its MD5 is {md5}, not {download.MD5}; each sequence is checked")
            _from_transcripts(assemblies, file, f"mane-{download.RELEASE}")
