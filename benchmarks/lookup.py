"""Times --lookup beside `bcftools annotate`, against a made-up source of ten million records.

Usage: python benchmarks/lookup.py FOLDER. The files are made in FOLDER once, and take 230 MB.
"""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np

from sapannot import Assembly, Pack

SOURCE, GENOME, EXOME = 10_000_000, 3_800_000, 50_000
CONTIGS = 24


def write(
    path: Path, assembly: Assembly, places: np.ndarray, with_keys: bool, indels: bool
) -> None:
    lines = ["##fileformat=VCFv4.2", '##INFO=<ID=AF,Number=A,Type=Float,Description="">']
    lines += ['##INFO=<ID=AC,Number=A,Type=Integer,Description="">']
    lengths = zip(assembly.contigs[:CONTIGS], assembly.contig_lengths, strict=False)
    lines += [f"##contig=<ID={name},length={length}>" for name, length in lengths]
    lines += ["#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"]
    infos = [f"AC={n};AF={n / 5008:.4g}" if with_keys else "." for n in range(5008)]
    alts = [["G", "T", "A", "C"]] * 7
    if indels:
        alts[0] = [f"{base}TG" for base in "ACGT"]
    command = ["bcftools", "view", "-Oz1", "-o", path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, text=True) as writer:
        writer.stdin.write("\n".join(lines))
        for part in np.array_split(places, 100):
            rows = zip(part.tolist(), (assembly.dna.at(part) & 3).tolist(), strict=True)
            writer.stdin.write("".join(
                f"{assembly.contigs[at >> 32]}\t{at % 2**32 + 1}\t.\t{'ACGT'[ref]}"
                f"\t{alts[(at % 2**32 + 1) % 7][ref]}\t.\tPASS\t{infos[at % 5008]}\n"
                for at, ref in rows
            ))  # fmt: skip
    subprocess.run(["bcftools", "index", "-t", path], check=True)


def make(folder: Path) -> None:
    """Nine in ten of each input's alleles are in the source. With indels, one in seven is
    an insertion."""
    assembly, random = Assembly(Pack(), "GRCh38"), np.random.default_rng(0)
    lengths = np.array(assembly.contig_lengths[:CONTIGS])
    contig = random.choice(CONTIGS, SOURCE - EXOME * 9 // 10, p=lengths / lengths.sum())
    anywhere = contig << 32 | random.integers(lengths[contig])
    start, end = (at[assembly.mapper.indexed[0] >> 32 < CONTIGS] for at in assembly.mapper.indexed)
    exon = random.integers(len(start), size=EXOME)
    exome = random.integers(start[exon], end[exon])
    genome = anywhere[:GENOME] ^ (np.arange(GENOME) % 10 == 0)
    source = np.append(anywhere, exome[EXOME // 10 :])
    for name, places in (("exome", exome), ("genome", genome), ("source", source)):
        write(folder / f"{name}.vcf.gz", assembly, np.sort(places), name == "source", False)
    for name, places in (("genome", genome), ("source", source)):
        write(folder / f"{name}-indels.vcf.gz", assembly, np.sort(places), name == "source", True)


def cost(*command: object) -> str:
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed")
    return f"{used.ru_utime + used.ru_stime:.1f} s, {used.ru_maxrss >> 10} MB"


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    if not (folder / "source-indels.vcf.gz.tbi").exists():
        folder.mkdir(parents=True, exist_ok=True)
        make(folder)
        # A child's peak memory would count that of this process.
        os.execv(sys.executable, [sys.executable, *sys.argv])
    print("| input | sapannot vcf --lookup | bcftools annotate |\n|---|---|---|")
    for name, keys in (
        ("exome", "source"),
        ("genome", "source"),
        ("genome-indels", "source-indels"),
    ):
        given, source = folder / f"{name}.vcf.gz", folder / f"{keys}.vcf.gz"
        ours = cost(sys.executable, "-m", "sapannot", "vcf", given, "--lookup", f"{source}:AF")
        theirs = cost("bcftools", "annotate", "-a", source, "-c", "AF", given)
        print(f"| {name} | {ours} | {theirs} |", flush=True)
