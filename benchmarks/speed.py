"""Times `sapannot vcf` beside `bcftools csq`, and SnpEff if it is installed, on one core each.

The workloads are made in FOLDER and kept. Each figure is the median of several runs, start-up
included, with the output thrown away unless the row names its format.
"""

import os
import shutil
import subprocess
import sys
import time
from argparse import ArgumentParser
from pathlib import Path
from statistics import median

from workloads import Workloads, repeated

SAPANNOT = [sys.executable, "-m", "sapannot"]
REPEATS = 5
# The input of each row, and the extension of its output if that is not plain VCF.
ROWS = {
    "genome": ("genome.vcf", None),
    "genome-bgzf": ("genome.vcf.gz", None),
    "genome-bcf-to-bcf": ("genome.bcf", "bcf"),
    "cohort": ("cohort.vcf", None),
    "cohort-bgzf": ("cohort.vcf.gz", None),
    "cohort-bgzf-to-bgzf": ("cohort.vcf.gz", "vcf.gz"),
    "call-set": ("call-set.vcf", None),
    "call-set-bgzf-to-bgzf": ("call-set.vcf.gz", "vcf.gz"),
    "all-coding": ("all-coding.vcf", None),
    "indels": ("indels.vcf", None),
}


def measure(command, cores=1):
    """The seconds of one run, its peak memory in MB, and its CPU seconds."""
    allowed, start = sorted(os.sched_getaffinity(0))[-cores:], time.perf_counter()
    process = subprocess.Popen(
        command,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: os.sched_setaffinity(0, allowed),
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime


def in_turns(options, *commands):
    """The median seconds of each command. They take turns, so that a busy moment on the machine
    does not fall on one alone."""
    figure, turns = 2 if options.cpu else 0, range(options.turns)
    times = [[measure(one, 1 + ("-j2" in one))[figure] for one in commands] for _ in turns]
    return map(median, zip(*times, strict=True))


def snpeff_command(folder):
    """SnpEff with a database of the same genes, or None where it is not installed."""
    if not shutil.which("snpEff"):
        return None
    database, config = folder / "data" / "bench", folder / "snpEff.config"
    if not (database / "snpEffectPredictor.bin").exists():
        database.mkdir(parents=True, exist_ok=True)
        config.write_text(f"data.dir = {folder / 'data'}\nbench.genome : bench\n")
        shutil.copy(folder / "genes.gff3", database / "genes.gff")
        shutil.copy(folder / "genome.fa", database / "sequences.fa")
        build = [
            "build",
            "-c",
            config,
            "-gff3",
            "-noLog",
            "-noCheckCds",
            "-noCheckProtein",
            "bench",
        ]
        subprocess.run(["snpEff", *build], check=True, capture_output=True)
    return ["snpEff", "ann", "-c", config, "-noLog", "-noStats", "-nodownload", "bench"]


def time_row(options, files, name, form):
    csq = ["bcftools", "csq", "--local-csq", "-s", "-", "-f", files["genome.fa"]]
    csq, ours = [*csq, "-g", files["genes.gff3"]], [*SAPANNOT, "vcf"]
    if form:
        output = files.folder / f"output.{form}"
        csq += ["-o", output, "-Ob" if form == "bcf" else "-Oz"]
        ours += ["-o", output]
    theirs, one = in_turns(options, [*csq, files[name]], [*ours, files[name]])
    row = [theirs, one, theirs / one, measure([*ours, files[name]])[1]]
    if not options.cpu:
        with repeated(files[name], REPEATS) as larger:
            one, two = in_turns(options, [*ours, larger], [*ours, larger, "-j2"])
            row += [one, measure([*ours, larger])[1], one / two]
    return row


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("fasta", type=Path, help="one chromosome")
    parser.add_argument("gff", type=Path, help="Ensembl's GFF3 of it")
    parser.add_argument("folder", type=Path)
    parser.add_argument("exome", nargs="?", help="a real exome, to time as well")
    parser.add_argument("--row", action="append", choices=ROWS, help="only this; may be repeated")
    parser.add_argument("--turns", type=int, default=7, help="runs of each command")
    parser.add_argument("--cpu", action="store_true", help="CPU seconds, and no second core")
    options = parser.parse_args()
    options.folder.mkdir(exist_ok=True)
    files = Workloads(options.fasta, options.gff, options.folder.absolute())

    larger = [] if options.cpu else [f"{one}_x{REPEATS}" for one in ("s", "peak_mb", "gain")]
    print("workload", "csq_s", "sapannot_s", "ratio", "peak_mb", *larger, sep="\t")
    for row in options.row or ROWS:
        figures = time_row(options, files, *ROWS[row])
        print(row, *(f"{value:.2f}" for value in figures), sep="\t", flush=True)
    if not options.row and (snpeff := snpeff_command(files.folder)):
        print(f"SnpEff on genome.vcf: {measure([*snpeff, files['genome.vcf']])[0]:.1f} s")
    if options.exome:
        ours = [*SAPANNOT, "vcf", options.exome]
        numpy = [sys.executable, "-c", "import numpy"]
        numpy, plain, features = in_turns(options, numpy, ours, [*ours, "--with-features"])
        print(f"exome: {plain:.2f} s, {plain / numpy:.1f} times importing NumPy ({numpy:.3f} s)")
        print(f"exome --with-features: {features:.2f} s, {features / plain:.1f} times a plain run")


if __name__ == "__main__":
    main()
