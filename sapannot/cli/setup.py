"""Store the bases that the pack lacks, for all later runs. With neither --fasta nor --cds, it
downloads MANE's transcripts from NCBI."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from sapannot.build import download
from sapannot.build.setup_run import set_up_download, set_up_genome, set_up_transcripts
from sapannot.cli.options import add_pack, say
from sapannot.context import Context
from sapannot.genes.assembly import Assembly

EXAMPLE = "--fasta genome.fa.gz"


def add_arguments(parser: ArgumentParser) -> None:
    bases = parser.add_mutually_exclusive_group()
    genome = "a genome, plain or compressed; only this gives the bases beside the exons"
    bases.add_argument("--fasta", metavar="FILE", help=genome)
    bases.add_argument(
        "--cds", metavar="FILE", help="mRNAs or coding sequences, named by transcript"
    )
    mirror = "a mirror of %(default)s"
    bases.add_argument("--mirror", default=download.NCBI, metavar="URL", help=mirror)
    assembly = "by default: that of --fasta, the pack's first for --cds, and all for a download"
    parser.add_argument("--assembly", help=assembly)
    add_pack(parser)


def run(options: Namespace) -> None:
    context = Context(assembly=options.assembly, pack=options.pack, plugins=options.plugins)
    names = [context.given_assembly] if context.given_assembly else context.pack.assemblies
    assemblies = [Assembly(context.pack, name) for name in names]
    if options.fasta:
        lines = set_up_genome(assemblies, options.fasta)
    elif options.cds:
        lines = set_up_transcripts(assemblies[:1], Path(options.cds))
    else:
        lines = set_up_download(assemblies, options.mirror)
    for line in lines:
        say(line)
