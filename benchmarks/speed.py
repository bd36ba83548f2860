"""Times `sapannot vcf` beside `bcftools csq`, and SnpEff if it is installed, on one core each.

Usage: python benchmarks/speed.py CHROMOSOME.fa.gz ENSEMBL.gff3.gz FOLDER [EXOME.vcf.gz]

The workloads are made in FOLDER and kept. Each figure is the median of several runs, start-up
included, with the output thrown away.
"""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from workloads import make_workloads, repeated

from sapannot.files import open_binary

SAPANNOT = [sys.executable, "-m", "sapannot"]
TURNS, REPEATS = 7, 5
WORKLOADS = ("genome.vcf", "genome.vcf.gz", "cohort.vcf", "cohort.vcf.gz", "all-coding.vcf")


def measure(command, cores=1):
    """The seconds of one run, and its peak memory in MB."""
    allowed, start = sorted(os.sched_getaffinity(0))[:cores], time.perf_counter()
    process = subprocess.Popen(
        command,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: os.sched_setaffinity(0, allowed),
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def in_turns(*commands):
    """The median seconds of each command. They take turns, so that a busy moment on the machine
    does not fall on one alone."""
    turns = [[measure(one, 1 + ("-j2" in one))[0] for one in commands] for _ in range(TURNS)]
    return map(median, zip(*turns, strict=True))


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


def main(fasta, gff, folder, exome=None):
    folder = Path(folder).absolute()
    folder.mkdir(exist_ok=True)
    if not (folder / "genes.gff3").exists():
        make_workloads(Path(fasta), Path(gff), folder)
    with open_binary(fasta) as source, open(folder / "genome.fa", "wb") as plain:
        shutil.copyfileobj(source, plain)
    csq = ["bcftools", "csq", "--local-csq", "-s", "-", "-f", folder / "genome.fa"]
    csq += ["-g", folder / "genes.gff3"]

    print("workload\tcsq_s\tsapannot_s\tratio\tpeak_mb\tgain", end="")
    print(f"\ts_x{REPEATS}\tpeak_mb_x{REPEATS}\tgain_x{REPEATS}")
    for name in WORKLOADS:
        ours = [*SAPANNOT, "vcf", folder / name]
        theirs, one, two = in_turns([*csq, folder / name], ours, [*ours, "-j2"])
        row = [theirs, one, theirs / one, measure(ours)[1], one / two]
        with repeated(folder / name, REPEATS) as larger:
            ours = [*SAPANNOT, "vcf", larger]
            one, two = in_turns(ours, [*ours, "-j2"])
            row += [one, measure(ours)[1], one / two]
        print(name, *(f"{value:.2f}" for value in row), sep="\t", flush=True)
    if snpeff := snpeff_command(folder):
        print(f"SnpEff on genome.vcf: {measure([*snpeff, folder / 'genome.vcf'])[0]:.1f} s")
    if exome:
        ours = [*SAPANNOT, "vcf", exome]
        numpy = [sys.executable, "-c", "import numpy"]
        numpy, plain, features = in_turns(numpy, ours, [*ours, "--with-features"])
        print(f"exome: {plain:.2f} s, {plain / numpy:.1f} times importing NumPy ({numpy:.3f} s)")
        print(f"exome --with-features: {features:.2f} s, {features / plain:.1f} times a plain run")


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) in (4, 5) else sys.exit(__doc__)
