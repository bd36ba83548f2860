"""Add SAP_ keys to the INFO of each record in or beside an exon, and copy all else. For a ranked
short list, use `sapannot report`."""

from argparse import ArgumentParser, Namespace

from sapannot.cli.options import add_jobs, add_output, add_scoring, context_of, say
from sapannot.vcf.run import annotate_vcf
from sapannot.vcf.writer import Layout

EXAMPLE = "in.vcf.gz -o out.vcf.gz --write-index"


def _listed(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("input", metavar="INPUT", help="VCF, gzip, BGZF or BCF; - for a pipe")
    add_output(parser, ".vcf, .vcf.gz, .bcf, .maf, or .tsv for a table of the annotated alleles")
    parser.add_argument("--write-index", action="store_true", help="index the .vcf.gz or .bcf")
    parser.add_argument("--region", help="only chr1 or chr1:100-200, from an indexed file")
    parser.add_argument("--csq", action="store_true", help="add a CSQ key in VEP's layout")
    for name, metavar, about in (
        ("columns", "LIST", "copy into the table, as in ID,QUAL,FILTER,INFO/DP,FORMAT/AD"),
        ("samples", "LIST", "the samples of those FORMAT columns, or else of GT; by default all"),
    ):
        parser.add_argument(f"--{name}", type=_listed, default=(), metavar=metavar, help=about)
    for name in ("tumour", "normal"):
        parser.add_argument(f"--{name}", metavar="SAMPLE", help=f"the {name} sample of a MAF")
    counts = "write the summary as JSON; MultiQC finds it if its name ends in _mqc.json"
    parser.add_argument("--stats", metavar="FILE", help=counts)
    add_jobs(parser, cluster=True)
    add_scoring(parser)


def run(options: Namespace) -> None:
    names = ("region", "jobs", "scheduler", "write_index", "stats")
    how = {name: getattr(options, name) for name in names}
    how["layout"] = Layout(**{k: v for k, v in vars(options).items() if k in Layout._fields})
    say(annotate_vcf(context_of(options), options.input, options.output, **how))
