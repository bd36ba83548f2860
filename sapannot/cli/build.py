"""Make a pack. It starts as a copy of the embedded pack, or of --pack; --genes gives it other
transcripts, and the options of plugins add or replace tracks."""

from argparse import ArgumentParser, Namespace
from itertools import zip_longest
from pathlib import Path

from platformdirs import user_cache_path

from sapannot.build.genes import Settings, Source
from sapannot.build.plan import Plan, build_pack
from sapannot.cli.options import add_jobs, add_pack, positive, say
from sapannot.errors import UsageError
from sapannot.runners import open_workers

EXAMPLE = "-o pack --genes genes.gff3.gz --fasta genome.fa.gz"


def add_arguments(parser: ArgumentParser) -> None:
    output = "a new folder; or that of --pack, to add tracks to it"
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="DIR", help=output)
    add_pack(parser)
    each = "; repeat --genes and --fasta for a second assembly"
    genes = "GFF3, GTF or genePred; further files place the --proteins that the first does not"
    parser.add_argument("--genes", action="append", nargs="+", metavar="FILE", help=genes)
    parser.add_argument("--fasta", action="append", metavar="FILE", help=f"the genome{each}")
    named = "its name, unless it is GRCh38 or GRCh37"
    parser.add_argument("--assembly", action="append", default=[], metavar="NAME", help=named)
    partial = "the genome has lower case for bases borrowed from elsewhere, not for repeats"
    parser.add_argument("--partial", action="store_true", help=partial)
    smaller = "store only the first N bases of each 3' UTR, for a smaller pack"
    parser.add_argument("--utr-bases", type=positive, metavar="N", help=smaller)
    fresh = "with --genes, carry no tracks over from the pack"
    parser.add_argument("--no-tracks", action="store_true", help=fresh)
    for name, about in (
        (
            "proteins",
            "UniProt's FASTA: store all these proteins, and fill unknown codons from them",
        ),
        ("mane", "MANE's summary table; by default, the pack's MANE transcripts"),
        ("hgnc", "HGNC's table of symbols; by default, the pack's names"),
    ):
        parser.add_argument(f"--{name}", metavar="FILE", help=about)
    which = (
        "select (MANE Select and Plus Clinical, or else one for each gene), all, or a file of ids"
    )
    parser.add_argument("--transcripts", default="select", metavar="WHICH", help=which)
    for name, about in (
        ("clinvar", "a table of ClinVar's alleles on GRCh38"),
        ("uniprot", "a table of UniProt's protein changes"),
    ):
        about += ", and its date or release; the two replace the pack's known variants"
        parser.add_argument(
            f"--known-{name}", nargs=2, default=(), metavar=("FILE", "DATE"), help=about
        )
    measures = "a table of gene, loeuf, pli and missense_z, such as gnomAD's"
    parser.add_argument("--constraint", metavar="FILE", help=measures)
    older = "earlier gene models, which tell what names on older versions of transcripts mean"
    parser.add_argument(
        "--older-genes",
        action="append",
        default=[],
        nargs=2,
        metavar=("ASSEMBLY", "FILE"),
        help=older,
    )
    cache = user_cache_path("sapannot", appauthor=False)
    resume = "where long steps keep their work, so that a second run resumes"
    parser.add_argument("--cache", type=Path, default=cache, metavar="DIR", help=resume)
    add_jobs(parser, cluster=True)


def run(options: Namespace) -> None:
    new_genes = options.genes or []
    if len(new_genes) != len(options.fasta or []) or len(options.assembly) > len(new_genes):
        raise UsageError("--genes, --fasta and --assembly go together, once for each assembly")
    if not new_genes and (options.proteins or options.mane or options.hgnc or options.partial):
        raise UsageError("--proteins, --mane, --hgnc and --partial need --genes")
    tables = options.known_clinvar or options.known_uniprot or options.constraint
    if not (new_genes or tables or options.older_genes or any(options.plugins.settings.values())):
        raise UsageError("nothing to build: give --genes with --fasta, or the option of a plugin")
    files = zip_longest(new_genes, options.fasta or [], options.assembly)
    plan = Plan(
        base=options.pack,
        genomes=list(map(Source._make, files)),
        settings=Settings(options.transcripts, options.partial, options.utr_bases),
        **{name: value for name, value in vars(options).items() if name in Plan._fields},
    )
    with open_workers(options.jobs, options.scheduler, processes=True) as workers:
        pack = build_pack(plan, options.output, workers, say)
    tracks = ", ".join(pack.track_names) or "none"
    say(f"{options.output}: {len(pack):,} proteins; tracks: {tracks}. Use it with --pack")
