"""Times the other commands and the Python API, on small and large inputs, on one core.

Usage: python benchmarks/interfaces.py FOLDER

FOLDER holds the workloads of speed.py.
"""

import os
import random
import sys
import tempfile
from itertools import islice
from pathlib import Path

from speed import SAPANNOT, measure

import sapannot


def write_lists(workloads, folder):
    """A million variants in each list format."""
    with open(workloads / "genome.vcf") as file:
        rows = [line.split()[:5] for line in islice(file, 1_500_000, 2_500_000)]
    (folder / "genomic.txt").write_text("".join(f"{c}-{p}-{r}-{a}\n" for c, p, _, r, a in rows))
    (folder / "ensembl.txt").write_text(
        "".join(f"{c} {p} {p} {r}/{a} +\n" for c, p, _, r, a in rows)
    )
    gvf = "{0}\tx\tSNV\t{1}\t{1}\t.\t+\t.\tID={1};Variant_seq={4};Reference_seq={3}\n"
    (folder / "variants.gvf").write_text("".join(gvf.format(*row) for row in rows))
    pack, pick = sapannot.Pack(), random.Random(0)
    batch = sapannot.Substitutions.saturating(pack, pick.sample(range(len(pack)), 300))
    names = batch[pick.sample(range(len(batch)), len(rows))].names()
    (folder / "protein.txt").write_text("\n".join(names))


def commands(workloads, folder):
    api = "import sapannot, sys; sapannot.Annotator().score(list(open(sys.argv[1]))[:100_000])"
    genome, humsavar = workloads / "genome.fa", sapannot.shared_file("humsavar.tsv.gz")
    yield "Python, 100,000 protein changes", [sys.executable, "-c", api, folder / "protein.txt"]
    for name, arguments in {
        "vcf, 16 records": ["vcf", sapannot.shared_file("example.vcf")],
        "vcf, genome with --fasta": ["vcf", workloads / "genome.vcf", "--fasta", genome],
        "vcf, genome to indexed BGZF": [
            "vcf",
            workloads / "genome.vcf",
            "-o",
            folder / "o.vcf.gz",
            "--write-index",
        ],
        "vcf, genome to BCF": ["vcf", workloads / "genome.vcf", "-o", folder / "o.bcf"],
        "vcf, genome from BCF": ["vcf", folder / "o.bcf"],
        "vcf, genome by --region": ["vcf", folder / "o.vcf.gz", "--region", "21"],
        "score, one variant": ["score", "BRAF:V600E"],
        "score, all of titin": ["score", "TTN"],
        "score, a million protein changes": ["score", "-i", folder / "protein.txt"],
        "score, a million SNVs": ["score", "-i", folder / "genomic.txt"],
        "ensembl, a million SNVs": ["ensembl", folder / "ensembl.txt"],
        "ensembl, the same as GVF": ["ensembl", folder / "variants.gvf"],
        "explain": ["explain", "BRAF:V600E"],
        "plugins": ["plugins"],
        "export, chromosome 22": ["export", "--region", "22", "-o", folder / "tracks"],
        "build, one chromosome": [
            "build",
            "-o",
            folder / "pack",
            "--genes",
            workloads / "genes.gff3",
            "--fasta",
            genome,
        ],
        "train, humsavar": ["train", "-o", folder / "model.sap"],
        "evaluate, humsavar": ["evaluate", humsavar],
        "setup, one chromosome": ["setup", "--fasta", genome],
    }.items():
        yield name, [*SAPANNOT, *arguments]


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SAPANNOT_DATA"] = scratch
        write_lists(Path(sys.argv[1]), Path(scratch))
        print("job\tseconds\tpeak_mb")
        for name, command in commands(Path(sys.argv[1]), Path(scratch)):
            print("{}\t{:.2f}\t{:.0f}".format(name, *measure(command)), flush=True)
