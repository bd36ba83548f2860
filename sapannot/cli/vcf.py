"""Add SAP_ keys to the INFO of each coding record, and copy all else. To keep the likely harmful
missense changes, pipe the result through: bcftools view -i 'SAP_SCORE_MAX>=0.8'"""

from argparse import ArgumentParser, Namespace

from sapannot.cli.options import add_jobs, add_output, add_scoring, context_of, say
from sapannot.vcf.run import annotate_vcf

EXAMPLE = "in.vcf.gz -o out.vcf.gz --write-index"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("input", metavar="INPUT", help="VCF, gzip, BGZF or BCF; - for a pipe")
    add_output(parser, ".vcf, .vcf.gz, .bcf, or .tsv for a table of the coding alleles")
    parser.add_argument("--write-index", action="store_true", help="index the .vcf.gz or .bcf")
    parser.add_argument("--region", help="only chr1 or chr1:100-200, from an indexed file")
    add_jobs(parser, cluster=True)
    add_scoring(parser)


def run(options: Namespace) -> None:
    how = {name: getattr(options, name) for name in ("region", "jobs", "scheduler", "write_index")}
    say(annotate_vcf(context_of(options), options.input, options.output, **how))
