"""Settle the codons that the pack leaves open, for all later runs. With neither --fasta nor --cds,
it downloads Ensembl's coding sequences."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

from sapannot.build import setup
from sapannot.cli.options import add_pack, say
from sapannot.context import Context
from sapannot.genes.assembly import Assembly
from sapannot.genes.settled import save_settled_codons

EXAMPLE = "--fasta genome.fa.gz"


def add_arguments(parser: ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--fasta", metavar="FILE", help="a genome, plain or compressed")
    source.add_argument("--cds", metavar="FILE", help="coding sequences, named by transcript")
    mirror = "a mirror of %(default)s"
    source.add_argument("--mirror", default=setup.ENSEMBL, metavar="URL", help=mirror)
    assembly = "by default: that of --fasta, the pack's first for --cds, and all for a download"
    parser.add_argument("--assembly", help=assembly)
    add_pack(parser)


def _save(assembly: Assembly, failed: int = 0) -> None:
    file, (exact, still_open) = save_settled_codons(assembly), setup.exact_genes(assembly)
    rejected = (
        f"; {failed:,} sequences were not used, as they make another protein" if failed else ""
    )
    say(
        f"{assembly.name}: {exact:,} genes are exact, {still_open:,} stay open{rejected}; in {file}"
    )


def run(options: Namespace) -> None:
    context = Context(assembly=options.assembly, pack=options.pack, plugins=options.plugins)
    assemblies = [choice.assembly for choice in context.candidates("setup")]
    if options.fasta:
        _save(setup.settle_from_genome(assemblies, options.fasta))
    elif options.cds:
        _save(*setup.settle_from_cds(assemblies[0], options.cds, Path(options.cds).name))
    else:
        results = []
        with TemporaryDirectory() as folder:
            for assembly in assemblies:
                address = setup.cds_address(options.mirror, assembly.name)
                say(f"downloading {address}")
                setup.download(address, file := Path(folder, address.rpartition("/")[2]))
                results.append(setup.settle_from_cds(assembly, file, f"ensembl-{setup.RELEASE}"))
        for result in results:
            _save(*result)
