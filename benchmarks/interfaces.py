"""Times the other commands and the Python API on small and large inputs, in CPU seconds.

FOLDER holds the workloads of speed.py. The inputs, 1 GB, are made in FOLDER/interfaces once.
Where a job has a yardstick, the two take turns.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from argparse import ArgumentParser
from pathlib import Path
from statistics import median

from speed import SAPANNOT, measure

import sapannot

_API = "import sapannot, sys; sapannot.Annotator().{}(open(sys.argv[1]).read().split())"


def command(*arguments):
    return [*SAPANNOT, *arguments]


def list_jobs(inputs, scratch):
    """Each beside the same variants as a VCF, to a table."""
    table = "-o", scratch / "o.tsv"
    for stem in ("coding", "genome", "indels"):
        vcf = command("vcf", inputs / f"{stem}.vcf", *table)
        for form in ("tsv", "csv", "txt", "ensembl", "gvf", "hgvsc", "hgvsp"):
            reading = ["ensembl"] if form in ("ensembl", "gvf") else ["score", "-i"]
            if (file := inputs / f"{stem}.{form}").exists():
                yield f"list, {stem}, {form}", command(*reading, file, *table), vcf
    vcf = command("vcf", inputs / "coding.vcf", *table)
    for form in ("txt", "csv"):
        changes = command("score", "-i", inputs / f"proteome.{form}", *table)
        yield f"list, proteome, {form}", changes, vcf
    for method in ("score", "score_columns"):
        python = [sys.executable, "-c", _API.format(method), inputs / "coding.txt"]
        yield f"Python, coding, {method}", python, vcf


def report_jobs(exome, inputs, scratch):
    for name, file in (("exome", exome), ("ten exomes", inputs / "exomes.vcf")):
        vcf = command("vcf", file, "-o", scratch / "o.vcf")
        for form in ("tsv", "html"):
            yield (
                f"report, {name}, {form}",
                command("report", file, "-o", scratch / f"o.{form}"),
                vcf,
            )


def other_jobs(folder, exome, inputs, scratch):
    labels, pack = sapannot.shared_file("humsavar.tsv.gz"), sapannot.shared_file("pack")
    yield "verify", command("verify"), ["sha256sum", *pack.parent.rglob("*.sap")]
    one, tracks = ["score", "BRAF:V600E"], ["export", "-o", scratch / "tracks"]
    table, build = [*one, "--with-features", "--table"], ["build", "-o", scratch / "pack"]
    genome = folder / "genome.fa"
    for name, arguments in {
        "plugins": ["plugins"],
        "score, one variant": one,
        "score, all of titin": ["score", "TTN"],
        "explain": ["explain", "BRAF:V600E"],
        "--table, a range for each protein": [*table, inputs / "by-range.tsv"],
        "--table, a million changes": [*table, inputs / "by-change.tsv"],
        "vcf, 32,000 ALTs as a table": ["vcf", inputs / "alts.vcf", "-o", scratch / "o.tsv"],
        "export, one gene": [*tracks, "--region", "BRAF"],
        "export, chromosome 21": [*tracks, "--region", "21"],
        "export, chromosome 1": [*tracks, "--region", "1"],
        "export, one gene and an exome": [*tracks, "--region", "BRAF", exome],
        "export, summary of 21": [
            *("export", "--summary", "--region", "21", "--assembly", "GRCh38", "-o", scratch)
        ],
        "evaluate, humsavar": ["evaluate", labels],
        "evaluate, ten times the labels": ["evaluate", inputs / "labels.tsv"],
        "train, humsavar": ["train", "-o", scratch / "model.sap"],
        "train, ten times the labels": [
            "train",
            inputs / "labels.tsv",
            "-o",
            scratch / "model.sap",
        ],
        "build, one chromosome": [*build, "--genes", folder / "genes.gff3", "--fasta", genome],
        "build, ten chromosomes": [
            *(*build, "--genes", inputs / "genomes.gff3", "--fasta", inputs / "genomes.fa"),
            *("--assembly", "copies"),
        ],
        "build, 64,000 known alleles": [*build, "--known-clinvar", inputs / "known.tsv", "today"],
        "build, ten times the known": [*build, "--known-clinvar", inputs / "known-10.tsv", "today"],
        "build, 60,000 domains": [*build, "--domains", inputs / "domains.tsv"],
        "build, ten times the domains": [*build, "--domains", inputs / "domains-10.tsv"],
        "setup, one chromosome": ["setup", "--fasta", genome],
    }.items():
        yield name, command(*arguments), None


def timed(commands, turns, scratch):
    """The median CPU seconds and the peak memory of each."""

    def once(one):
        shutil.rmtree(scratch / "pack", ignore_errors=True)
        return measure(one)

    runs = zip(*(list(map(once, filter(None, commands))) for _ in range(turns)), strict=True)
    return [(median(run[2] for run in own), max(run[1] for run in own)) for own in runs]


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("exome", type=Path, metavar="EXOME.vcf.gz")
    parser.add_argument("--only", default="", metavar="PATTERN", help="the jobs with such a name")
    parser.add_argument("--turns", type=int, default=1, metavar="N")
    options = parser.parse_args()
    folder, exome, inputs = options.folder, options.exome, options.folder / "interfaces"
    if not inputs.exists():
        # In a process of its own, as a child's peak memory counts that of its parent.
        maker, unfinished = (
            Path(__file__).with_name("interface_inputs.py"),
            tempfile.mkdtemp(dir=folder),
        )
        subprocess.run([sys.executable, maker, folder, exome, unfinished], check=True)
        os.rename(unfinished, inputs)
    print("job\tseconds\tpeak_mb\tyardstick\tratio")
    with tempfile.TemporaryDirectory() as name:
        os.environ["SAPANNOT_DATA"], scratch = name, Path(name)
        jobs = (
            *list_jobs(inputs, scratch),
            *report_jobs(exome, inputs, scratch),
            *other_jobs(folder, exome, inputs, scratch),
        )
        for job, *commands in jobs:
            if re.search(options.only, job):
                (seconds, peak), *other = timed(commands, options.turns, scratch)
                beside = [f"{theirs:.2f}\t{seconds / theirs:.2f}" for theirs, _ in other]
                print(job, f"{seconds:.2f}", f"{peak:.0f}", *beside, sep="\t", flush=True)


if __name__ == "__main__":
    main()
