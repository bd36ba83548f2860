"""A seeded genome with genes on both strands, rich in repeats, and what alleles do to it."""

import random
import re
from itertools import pairwise
from typing import NamedTuple

from Bio.Seq import Seq
from Bio.SeqUtils import seq1

SENSE = [a + b + c for a in "ACGT" for b in "ACGT" for c in "ACGT"]
SENSE = [codon for codon in SENSE if codon not in ("TAA", "TAG", "TGA")]


def reverse(bases):
    return str(Seq(bases).reverse_complement())


class Gene(NamedTuple):
    """`positions` are the 0-based ones of the mRNA's bases, as it is read."""

    name: str
    minus: bool
    positions: list[int]
    cds: range

    @property
    def coding(self):
        return self.positions[self.cds.start : self.cds.stop]


def _repetitive(pick, units, count):
    found = []
    while len(found) < count:
        found += pick.choices(units, k=pick.randint(1, 2)) * pick.choice([1, 1, 1, 1, 2, 3])
    return "".join(found[:count])


def make_genome(seed=0, count=8):
    pick, dna, genes = random.Random(seed), "", []
    for number in range(count):
        five, three = (
            _repetitive(pick, "ACGT", pick.randint(*size)) for size in ((20, 60), (90, 200))
        )
        coding = (
            "ATG" + _repetitive(pick, SENSE, pick.randint(80, 140)) + pick.choice(["TAA", "TGA"])
        )
        mrna, locus, offsets = five + coding + three, "", []
        cuts = [0, *range(pick.randint(8, 70), len(mrna) - 30, pick.randint(70, 110)), len(mrna)]
        for low, high in pairwise(cuts):
            offsets += range(len(locus), len(locus) + high - low)
            locus += mrna[low:high]
            if high < len(mrna):
                locus += "GT" + _repetitive(pick, "ACGT", pick.choice([27, 90, 120])) + "AG"
        dna += _repetitive(pick, "ACGT", 200)
        minus = number % 2 == 1
        positions = [len(dna) + (len(locus) - 1 - at if minus else at) for at in offsets]
        genes.append(Gene(f"GENE{number}", minus, positions, range(len(five), len(five + coding))))
        dna += reverse(locus) if minus else locus
    return dna + _repetitive(pick, "ACGT", 200), genes


def runs(positions):
    """1-based, with both ends."""
    ordered = sorted(positions)
    starts = [at for at in ordered if at - 1 not in ordered]
    return [
        (a + 1, b + 1)
        for a, b in zip(starts, [at for at in ordered if at + 1 not in ordered], strict=True)
    ]


def gff3(genes):
    """In Ensembl's dialect, which `bcftools csq` reads."""
    lines = ["##gff-version 3"]
    for gene in genes:
        row = f"1\tx\t{{}}\t{{}}\t{{}}\t.\t{'+-'[gene.minus]}\t{{}}\t{{}}".format
        whole, name = (min(gene.positions) + 1, max(gene.positions) + 1, "."), gene.name
        parent, kind = f"Parent=transcript:T{name}", "biotype=protein_coding"
        about = f"ID=transcript:T{name};Parent=gene:{name};transcript_id=T{name};version=3;{kind}"
        lines += [
            row("gene", *whole, f"ID=gene:{name};Name={name};{kind}"),
            row("mRNA", *whole, about),
        ]
        lines += [row("exon", *span, ".", parent) for span in runs(gene.positions)]
        for span in runs(gene.coding):
            phase = -gene.coding.index(span[gene.minus] - 1) % 3
            lines.append(row("CDS", *span, phase, parent))
    return "\n".join(lines) + "\n"


def applied(dna, position, ref, alt):
    assert dna[position : position + len(ref)] == ref
    return dna[:position] + alt + dna[position + len(ref) :]


def _position(gene, label):
    star, number, distance = re.fullmatch(r"(\*?)(-?\d+)([+-]\d+)?", label).groups("0")
    base = (
        gene.cds.stop + int(number) - 1
        if star
        else gene.cds.start + int(number) - (int(number) > 0)
    )
    inside, step = min(max(base, 0), len(gene.positions) - 1), -1 if gene.minus else 1
    return gene.positions[inside] + step * (int(distance) + base - inside)


def with_dna_name(dna, gene, name):
    """The genome that a `c.` name describes."""
    edits, strand = [], reverse if gene.minus else str
    for part in name[2:].strip("[]").split(";"):
        where, kind, bases = re.fullmatch(
            r"([-+*\d_]+)(delins|del|ins|dup|inv|[ACGT]>)(\w*)", part
        ).groups()
        ends = [_position(gene, label) for label in where.split("_")]
        low, high = min(ends), max(ends) + 1
        old = dna[low:high]
        assert ">" not in kind or strand(kind[0]) == old
        assert kind != "ins" or len(old) == 2
        new = {"dup": old * 2, "inv": reverse(old), "ins": old[0] + strand(bases) + old[1:]}
        edits.append((low, old, new.get(kind, strand(bases))))
    for edit in sorted(edits, reverse=True):
        dna = applied(dna, *edit)
    return dna


def protein_of(dna, gene, position=0, ref="", alt=""):
    """The translation, with its stop, once an allele within one exon is applied."""
    bases = {at: dna[at] for at in gene.positions} | dict.fromkeys(
        range(position, position + len(ref)), ""
    )
    bases[position] = alt or bases.get(position, "")
    parts = [bases[at] for at in gene.positions[gene.cds.start :]]
    mrna = reverse("".join(reversed(parts))) if gene.minus else "".join(parts)
    return "".join(str(Seq(mrna[: len(mrna) // 3 * 3]).translate()).partition("*")[:2])


def fits_protein_name(old, new, name):
    """Whether a `p.` name tells how `old` became `new`, at the most C-terminal place."""
    if name.endswith("="):
        return old == new
    if match := re.fullmatch(r"p\.(\D{3})(\d+)(\D{3})(fs|ext)Ter(\d+|\?)", name):
        wild, at, mutant = seq1(match[1]), int(match[2]) - 1, seq1(match[3])
        length = len(new) - at - (match[4] == "ext") if new.endswith("*") else "?"
        return (
            old[:at] == new[:at]
            and wild == old[at] != new[at] == mutant
            and str(length) == match[5]
        )
    result, first = old, None
    for part in reversed(name[2:].strip("[]").split(";")):
        pattern = r"(\D{3})(\d+)(?:_(\D{3})(\d+))?(delins|del|ins|dup)?(\D*?)(extTer.+)?"
        left, low, right, high, kind, added, extension = re.fullmatch(pattern, part).groups()
        low, high = int(low) - 1, int(high or low)
        assert (old[low], old[high - 1]) == (seq1(left), seq1(right or left))
        changed = {"dup": old[low:high] * 2, "ins": old[low] + seq1(added) + old[low + 1 : high]}
        result = result[:low] + changed.get(kind, seq1(added)) + result[high:]
        first = {"dup": high, "ins": low + 1}.get(kind, low)
        if extension:
            return new.startswith(result) and old[first] != new[first]
    return "".join(result.partition("*")[:2]) == new and old[first] != new[first]
