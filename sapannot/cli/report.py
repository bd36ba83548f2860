"""Rank the alleles that the samples of a VCF carry, with the likeliest causes of disease first.
The list is for research, and is no diagnosis."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import suppress

from sapannot.cli.options import add_output, add_scoring, context_of, say, whole
from sapannot.errors import UsageError
from sapannot.files import open_output, refuse_overwrite
from sapannot.report.annotated import with_genes
from sapannot.report.filters import read_panel
from sapannot.report.shortlist import Selection, ShortList
from sapannot.report.table import as_table

EXAMPLE = "trio.vcf.gz --ped trio.ped -o case.html"
_OTHER_FORMATS = (".vcf", ".bcf", ".gz", ".bgz", ".csv", ".xlsx", ".xls", ".json", ".pdf", ".maf")


def _fraction(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) <= 1:
            return float(text)
    raise ArgumentTypeError(f"{text!r} is no frequency from 0 to 1")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("input", metavar="VCF", help="VCF, gzip, BGZF or BCF; - for a pipe")
    add_output(parser, ".tsv, or .html for one page that needs no server")
    for flag, metavar, about in (
        ("--sample", "NAME", "only this sample's alleles"),
        ("--gene", "GENE,GENE", "only these genes"),
        ("--panel", "FILE", "only the genes of this list or table"),
        ("--frequency", "KEY", "an INFO key, in the VCF or looked up, with population frequencies"),
    ):
        about += "; may be repeated"
        parser.add_argument(flag, action="append", default=[], metavar=metavar, help=about)
    about = "leave out alleles that are more common by --frequency; 0.01"
    parser.add_argument("--max-frequency", type=_fraction, metavar="F", help=about)
    parser.add_argument("--ped", metavar="FILE", help="a pedigree, for the modes of inheritance")
    about = "list the carried alleles that would be left out too, at the end"
    parser.add_argument("--all", action="store_true", help=about)
    about = "how many missense changes, from the top, get their evidence in the page; 25"
    parser.add_argument("--explain", type=whole(0), default=25, metavar="N", help=about)
    add_scoring(parser)


def _selection(options: Namespace) -> Selection:
    if options.max_frequency is not None and not options.frequency:
        raise UsageError("--max-frequency needs --frequency KEY, which names the frequencies")
    genes = [name for names in options.gene for name in names.replace(",", " ").split()]
    genes += [name for path in options.panel for name in read_panel(path)]
    selection = Selection(options.sample, options.ped, genes, options.frequency)
    if options.max_frequency is not None:
        selection = selection._replace(max_frequency=options.max_frequency)
    return selection._replace(everything=options.all)


def run(options: Namespace) -> None:
    name = options.output.lower()
    if name.endswith(_OTHER_FORMATS):
        raise UsageError(f"{options.output}: a report is written as .tsv or .html")
    inputs = options.input, options.ped, *options.panel, options.fasta, options.model
    context, selection = with_genes(context_of(options)), _selection(options)
    refuse_overwrite(options.output, *inputs)
    with open_output(options.output) as file:
        found = ShortList(context, options.input, selection)
        if name.endswith((".html", ".htm")):
            from sapannot.report.page import report_page

            file.write(report_page(context, found, options.explain).encode())
        else:
            provenance = context.provenance(found.choice)
            file.writelines(as_table(found.columns, context.keys, found.rows(), provenance))
    say(found.summary)
    say(found.tally)
    if "AF" in found.frequencies.keys and found.samples.names:
        say("warning: a caller's AF is the frequency among its own samples, not in a population")
