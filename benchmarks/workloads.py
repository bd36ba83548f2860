"""Makes the benchmark's VCF files from one chromosome's FASTA and GFF3, seeded."""

import subprocess
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from sapannot.build.gene_models import read_gene_models
from sapannot.files import open_binary, open_text
from sapannot.genes.codons import base_codes
from sapannot.genes.fasta import read_fasta
from sapannot.output.destination import open_annotated

GENOME_RECORDS, COHORT_RECORDS, COHORT_SAMPLES = 3_800_000, 38_000, 2504


def one_transcript_each(gff: Path, target: Path) -> list[tuple[int, int]]:
    """Write the GFF3 with each gene's longest coding transcript alone. Returns their exons."""
    models = sorted(
        read_gene_models(gff), key=lambda m: sum(end - at for at, end in m.coding_exons)
    )
    whole = (m for m in models if sum(end - at for at, end in m.coding_exons) % 3 == 0)
    chosen = {model.gene: model for model in whole}.values()
    names = {f"transcript:{model.name}" for model in chosen}
    with open_text(gff) as lines, open(target, "w") as file:
        for line in lines:
            first = line.rpartition("\t")[2].partition(";")[0].partition("=")[2].strip()
            if "\tCDS\t" in line:
                first = line.split("Parent=")[1].split(";")[0].strip()
            if line.startswith("##gff") or first.startswith("gene:") or first in names:
                file.write(line)
    return [exon for model in chosen for exon in model.coding_exons]


def make_workloads(fasta: Path, gff: Path, folder: Path) -> None:
    title, sequence = next(read_fasta(fasta))
    contig, bases = title.split()[0], base_codes(sequence)
    random, known = np.random.default_rng(0), np.flatnonzero(bases < 4)

    def write(name: str, positions: np.ndarray, steps: np.ndarray, samples: int, rest) -> None:
        columns = ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT"]
        columns += [f"S{number}" for number in range(samples)]
        with open(folder / name, "w") as file:
            file.write(
                f"##fileformat=VCFv4.2\n##contig=<ID={contig},length={len(bases)}>\n"
                '##INFO=<ID=DP,Number=1,Type=Integer,Description="Depth">\n'
                '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">\n'
                '##FORMAT=<ID=DP,Number=1,Type=Integer,Description="Depth">\n'
                '##FORMAT=<ID=GQ,Number=1,Type=Integer,Description="Quality">\n'
                + "\t".join(columns if samples else columns[:8])
                + "\n"
            )
            refs, alts = bases[positions].tolist(), ((bases[positions] + steps) % 4).tolist()
            for at, ref, alt in zip(positions.tolist(), refs, alts, strict=True):
                file.write(f"{contig}\t{at + 1}\t.\t{'ACGT'[ref]}\t{'ACGT'[alt]}\t{rest(at)}\n")

    def scattered(count: int) -> tuple[np.ndarray, np.ndarray]:
        return np.sort(random.choice(known, count, replace=False)), random.integers(1, 4, count)

    def one_sample(at: int) -> str:
        depth, genotype = 20 + at % 23, "0/1" if at % 3 else "1/1"
        return f"{30 + at % 61}\tPASS\tDP={depth}\tGT:DP:GQ\t{genotype}:{depth}:{99 - at % 7}"

    def cohort(at: int) -> str:
        text = np.tile(np.frombuffer(b"\t0|0", np.uint8), (COHORT_SAMPLES, 1))
        text[:, 1::2] += random.random((COHORT_SAMPLES, 2)) < random.beta(0.2, 4)
        return f"100\tPASS\tDP={at % 20_000}\tGT{text.tobytes().decode()}"

    write("genome.vcf", *scattered(GENOME_RECORDS), 1, one_sample)
    subprocess.run(["bgzip", "-kf", folder / "genome.vcf"], check=True)
    write("cohort.vcf", *scattered(COHORT_RECORDS), COHORT_SAMPLES, cohort)
    subprocess.run(["bgzip", "-kf", folder / "cohort.vcf"], check=True)
    exons = one_transcript_each(gff, folder / "genes.partial")
    coding = np.intersect1d(np.concatenate([np.arange(*exon) for exon in exons]), known)
    steps = np.tile([1, 2, 3], len(coding))
    write("all-coding.vcf", coding.repeat(3), steps, 0, lambda at: ".\t.\t.")
    (folder / "genes.partial").replace(folder / "genes.gff3")


@contextmanager
def repeated(source: Path, times: int):
    """For a while, a file in the same format that holds the records several times over."""
    target = source.with_name(f"repeated.{source.name}")
    try:
        with open_annotated(target) as write:
            for turn in range(times):
                with open_binary(source) as stream:
                    while turn and not stream.readline().startswith(b"#CHROM"):
                        pass
                    while block := stream.read(1 << 20):
                        write(block)
        yield target
    finally:
        target.unlink(missing_ok=True)
