"""Makes the benchmark's VCF files from one chromosome's FASTA and GFF3, seeded."""

import shutil
import subprocess
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import numpy as np

from sapannot.build.gene_models import read_gene_models
from sapannot.files import open_binary, open_text, replacing
from sapannot.genes.codons import base_codes
from sapannot.genes.fasta import read_fasta
from sapannot.output.destination import open_annotated

GENOME_RECORDS, COHORT_RECORDS, COHORT_SAMPLES = 3_800_000, 38_000, 2504
CALL_SET_RECORDS, INDELS = 6000, 170_000
_KEYS = (
    *("INFO AC A Integer", "INFO AF A Float", "INFO DP 1 Integer", "INFO QD 1 Float"),
    *("FORMAT GT 1 String", "FORMAT AD R Integer", "FORMAT DP 1 Integer"),
    *("FORMAT GQ 1 Integer", "FORMAT PL G Integer"),
)


def one_transcript_each(gff: Path, target: Path) -> None:
    """Write the GFF3 with each gene's longest coding transcript alone."""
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


class Workloads:
    """The files in `folder`. Each is made when it is first asked for."""

    def __init__(self, fasta: Path, gff: Path, folder: Path) -> None:
        self.fasta, self.gff, self.folder = fasta, gff, folder

    def __getitem__(self, name: str) -> Path:
        if not (file := self.folder / name).exists():
            with replacing(file) as unfinished:
                self._make(name, unfinished)
        return file

    def _make(self, name: str, target: Path) -> None:
        stem, _, form = name.partition(".")
        if form == "fa":
            with open_binary(self.fasta) as source, open(target, "wb") as file:
                shutil.copyfileobj(source, file)
        elif form == "gff3":
            one_transcript_each(self.gff, target)
        elif form == "vcf":
            self._write(target, *getattr(self, stem.replace("-", "_"))(np.random.default_rng(0)))
        else:
            command = ["bgzip", "-c"] if form == "vcf.gz" else ["bcftools", "view", "-Ob"]
            with open(target, "wb") as file:
                subprocess.run([*command, self[f"{stem}.vcf"]], stdout=file, check=True)

    @cached_property
    def _chromosome(self) -> tuple[str, np.ndarray]:
        title, sequence = next(read_fasta(self.fasta))
        return title.split()[0], base_codes(sequence)

    def _write(self, target: Path, samples: int, alleles, rest) -> None:
        """`alleles` are (position, REF, ALT), and `rest(position)` the columns after them."""
        contig, bases = self._chromosome
        columns = ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT"]
        columns += [f"S{number}" for number in range(samples)]
        with open(target, "w") as file:
            file.write(f"##fileformat=VCFv4.2\n##contig=<ID={contig},length={len(bases)}>\n")
            for kind, key, number, form in map(str.split, _KEYS):
                file.write(f'##{kind}=<ID={key},Number={number},Type={form},Description="">\n')
            file.write("\t".join(columns if samples else columns[:8]) + "\n")
            for at, ref, alt in alleles:
                file.write(f"{contig}\t{at + 1}\t.\t{ref}\t{alt}\t{rest(at)}\n")

    def _snvs(self, positions: np.ndarray, steps: np.ndarray):
        bases, letter = self._chromosome[1][positions], "ACGT".__getitem__
        refs, alts = map(letter, bases.tolist()), map(letter, ((bases + steps) % 4).tolist())
        return zip(positions.tolist(), refs, alts, strict=True)

    def _scattered(self, random, count: int):
        positions = random.choice(np.flatnonzero(self._chromosome[1] < 4), count, replace=False)
        return self._snvs(np.sort(positions), random.integers(1, 4, count))

    def _coding(self) -> np.ndarray:
        models = read_gene_models(self["genes.gff3"])
        exons = [np.arange(*exon) for model in models for exon in model.coding_exons]
        return np.intersect1d(np.concatenate(exons), np.flatnonzero(self._chromosome[1] < 4))

    def genome(self, random):
        def rest(at: int) -> str:
            depth, genotype = 20 + at % 23, "0/1" if at % 3 else "1/1"
            return f"{30 + at % 61}\tPASS\tDP={depth}\tGT:DP:GQ\t{genotype}:{depth}:{99 - at % 7}"

        return 1, self._scattered(random, GENOME_RECORDS), rest

    def cohort(self, random):
        def rest(at: int) -> str:
            text = np.tile(np.frombuffer(b"\t0|0", np.uint8), (COHORT_SAMPLES, 1))
            text[:, 1::2] += random.random((COHORT_SAMPLES, 2)) < random.beta(0.2, 4)
            return f"100\tPASS\tDP={at % 20_000}\tGT{text.tobytes().decode()}"

        return COHORT_SAMPLES, self._scattered(random, COHORT_RECORDS), rest

    def call_set(self, random):
        """A cohort with the columns of GATK's joint calling, in about as many bytes."""
        calls = np.array([[_call(n, depth) for depth in range(64)] for n in range(3)], object)

        def rest(at: int) -> str:
            copies = random.binomial(2, random.beta(0.2, 4), COHORT_SAMPLES)
            depths = random.poisson(32, COHORT_SAMPLES).clip(1, 63)
            info = f"AC={copies.sum()};AF={copies.mean() / 2:.3g};DP={depths.sum()};QD={at % 30}.5"
            samples = "\t".join(calls[copies, depths].tolist())
            return f"{at % 9000}.7\tPASS\t{info}\tGT:AD:DP:GQ:PL\t{samples}"

        return COHORT_SAMPLES, self._scattered(random, CALL_SET_RECORDS), rest

    def all_coding(self, random):
        coding = self._coding()
        return 0, self._snvs(coding.repeat(3), np.tile([1, 2, 3], len(coding))), _no_values

    def indels(self, random):
        """Coding insertions and deletions of 1 to 6 bases, half of each."""
        positions = np.sort(random.choice(self._coding(), INDELS, replace=False)).tolist()
        bases = self._chromosome[1]

        def indel(at: int, size: int, deleted: bool):
            codes = bases[at + 1 : at + 1 + size] if deleted else random.integers(0, 4, size)
            longer = "".join("ACGTN"[code] for code in (bases[at], *codes))
            return (at, longer, longer[0]) if deleted else (at, longer[0], longer)

        sizes, deleted = random.integers(1, 7, INDELS), random.random(INDELS) < 0.5
        return 0, map(indel, positions, sizes, deleted), _no_values


def _no_values(at: int) -> str:
    return ".\t.\t."


def _call(copies: int, depth: int) -> str:
    alt, near, far = depth * copies // 2, 3 * depth, 37 * depth
    likelihoods = f"0,{near},{far}", f"{far // 2},0,{far // 3}", f"{far},{near},0"
    genotype = ("0/0", "0/1", "1/1")[copies]
    return f"{genotype}:{depth - alt},{alt}:{depth}:{min(near, 99)}:{likelihoods[copies]}"


@contextmanager
def repeated(source: Path, times: int):
    """For a while, a file in the same format that holds the records several times over."""
    target = source.with_name(f"repeated.{source.name}")
    try:
        if source.suffix == ".bcf":
            subprocess.run(
                ["bcftools", "concat", "-n", "-o", target, *[source] * times], check=True
            )
            yield target
            return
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
