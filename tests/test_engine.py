"""Names say what happens to the sequence, and every path and spelling gives the same answer."""

import random
import re

import numpy as np
import pytest
from made_up import applied, fits_protein_name, protein_of, with_dna_name

import sapannot
from sapannot.consequence.alleles import Alleles
from sapannot.consequence.indels import coding_indels
from sapannot.consequence.locate import plain_rows
from sapannot.consequence.table import Consequences
from sapannot.genes.codons import NO_BASE
from sapannot.genes.dna import letters
from sapannot.output.fields import KEYS, fields
from sapannot.output.rows import as_dicts
from sapannot.pipeline import Called, annotate


def seeded_alleles(made_up, count, seed=0):
    """(gene, position, REF, ALT). Many lie at a junction or at an end of the coding sequence."""
    pick, dna = random.Random(seed), made_up.dna
    for _ in range(count):
        gene = pick.choice(made_up.genes)
        edges = [
            a for a, b in zip(gene.positions, gene.positions[1:], strict=False) if abs(a - b) > 1
        ]
        edges += [gene.positions[gene.positions.index(at) + 1] for at in edges]
        at = pick.choice(pick.choice([gene.positions, edges, gene.coding[:2] + gene.coding[-3:]]))
        at, size = at + pick.randint(-6, 4), pick.choice([1, 1, 2, 3, 3, 4, 6, 9])
        some, first = "".join(pick.choices("ACGT", k=size)), dna[at]
        ref, alt = pick.choice([
            (dna[at : at + size + 1], first),
            (first, first + some),
            (first, first + dna[at + 1 : at + 1 + size]),
            (dna[at : at + size], some),
            (dna[at : at + pick.randint(1, 7)], some),
        ])  # fmt: skip
        if ref != alt and min(gene.positions) + 12 < at < max(gene.positions) - 24:
            yield gene, at, ref, alt


def rows_of(annotator, alleles):
    return annotator.score(f"1-{at + 1}-{ref}-{alt}" for at, ref, alt in alleles)


def test_names_describe_the_sequence_that_results(made_up):
    alleles, dna, kinds = list(seeded_alleles(made_up, 4000)), made_up.dna, set()
    rows, wrong = rows_of(made_up.annotator, [allele[1:] for allele in alleles]), []
    for (gene, at, ref, alt), row in zip(alleles, rows, strict=True):
        assert with_dna_name(dna, gene, row["hgvsc"]) == applied(dna, at, ref, alt), row
        kinds |= set(
            re.findall("delins|del|ins|dup|inv|;|fs|ext", f"{row['hgvsc']} {row['hgvsp']}")
        )
        inner = gene.positions[gene.cds.start + 3 :]
        if {*range(at - 1, at + len(ref) + 1)} <= set(inner):
            old, new = protein_of(dna, gene), protein_of(dna, gene, at, ref, alt)
            if "|" not in row["effect"]:
                name = row["hgvsp"] or "="
                wrong += (
                    [] if fits_protein_name(old, new, name) else [(name, old, new, row["hgvsc"])]
                )
    assert not wrong, "\n".join(map(str, wrong))
    assert kinds == {"delins", "del", "ins", "dup", "inv", ";", "fs", "ext"}


def spellings(dna, at, ref, alt):
    """The same allele at each place that gives the same sequence, and with padding."""
    result, growth = applied(dna, at, ref, alt), len(alt) - len(ref)
    yield at - 2, dna[at - 2 : at + len(ref) + 3], result[at - 2 : at + len(alt) + 3]
    for start in range(at - 40, at + 40):
        end = start + 1 + max(-growth, 0)
        if applied(dna, start, dna[start:end], result[start : end + growth]) == result:
            yield start, dna[start:end], result[start : end + growth]


def test_all_spellings_of_an_allele_agree(made_up):
    groups = [
        [one[1:], *spellings(made_up.dna, *one[1:])] for one in seeded_alleles(made_up, 1200, 1)
    ]
    rows = iter(rows_of(made_up.annotator, [allele for group in groups for allele in group]))
    assert sum(len(group) > 6 for group in groups) > 100
    for group in groups:
        first, *others = (
            next(rows) | dict.fromkeys(("variant", "pos", "ref", "alt")) for _ in group
        )
        assert all(other == first for other in others), group


def test_an_indel_is_named_at_its_last_place(made_up):
    """No name one base further on describes the same sequence."""
    alleles, shifted = list(seeded_alleles(made_up, 1500, 2)), 0
    for (gene, *allele), row in zip(
        alleles, rows_of(made_up.annotator, [a[1:] for a in alleles]), strict=True
    ):
        if match := re.fullmatch(r"c\.(\d+)(?:_(\d+))?(del|dup)", row["hgvsc"]):
            low, high = int(match[1]), int(match[2] or match[1])
            if (
                high < len(gene.cds)
                and abs(gene.coding[high] - gene.coding[low - 1]) == high - low + 1
            ):
                later = with_dna_name(made_up.dna, gene, f"c.{low + 1}_{high + 1}{match[3]}")
                assert later != applied(made_up.dna, *allele)
                shifted += 1
    assert shifted > 100


@pytest.mark.parametrize("name", ["toy", "GRCh38", "GRCh37"])
def test_the_array_path_equals_the_plain_engine(made_up, name):
    """On known, borrowed and unknown bases, with right and wrong REFs."""
    annotator = made_up.annotator if name == "toy" else sapannot.Annotator(assembly=name)
    assembly, pick = annotator.assembly(name), np.random.default_rng(0)
    start, end = assembly.mapper.indexed
    chosen = pick.integers(len(start), size=1200)
    exons = assembly.mapper.coding_exons(pick.choice(assembly.scored, 20))
    near = [start[chosen] + pick.integers(-2, 30, 1200), end[chosen] - pick.integers(-2, 30, 1200)]
    places = np.sort(
        np.concatenate(
            [*near, pick.integers(start[chosen], end[chosen]), exons.start, exons.end - 1]
        )
    )
    stored, other = assembly.dna.at(places), pick.integers(4, size=len(places), dtype=np.uint8)
    ref = np.where((stored == NO_BASE) | (pick.random(len(places)) < 0.1), other, stored & 3)
    alt = (ref + pick.integers(1, 4, len(places), dtype=np.uint8)) % 4
    quick = Alleles(places, ref, alt, {})
    longer = {row: quick.spelled(row)[1:] for row in range(len(places))}
    found = []
    for alleles in (quick, Alleles(places, 0 * ref + NO_BASE, alt, longer)):
        scored = annotate(Called(alleles), assembly, annotator.scorer)
        found.append(as_dicts(scored.alleles.tolist(), KEYS, fields(scored, assembly)))
    assert len({row["effect"] for row in found[0]}) > 10
    for quickly, plainly in zip(*found, strict=True):
        assert quickly == plainly


@pytest.mark.parametrize("name", ["toy", "GRCh38"])
def test_the_array_path_for_indels_equals_the_plain_engine(made_up, name):
    assembly = (made_up.annotator if name == "toy" else sapannot.Annotator()).assembly(name)
    pick, places, longer = random.Random(0), [], {}
    # GPX4 has selenocysteine, WT1 another start codon, and USH2A bases only in part.
    chosen = [assembly.named(gene)[0] for gene in ("GPX4", "WT1", "USH2A", "HBB") if name != "toy"]
    coding = [assembly.mapper.coding_places(one).tolist() for one in chosen or assembly.scored]
    for row in range(6000):
        places.append(pick.choice(pick.choice(coding)) + pick.randint(-4, 2))
        size = pick.choice([1, 1, 2, 3, 3, 3, 4, 6, 9, 12])
        ref = letters(assembly.dna.at(places[-1] + np.arange(size + 1))).upper().replace("N", "A")
        some = ref[0] + "".join(pick.choices("ACGT", k=size))
        longer[row] = pick.choice(
            [(ref, ref[0])] * 2 + [(ref[0], ref), (ref[0], some), (some, ref[0])]
        )
    unnamed = np.full(len(places), NO_BASE, np.uint8)
    alleles = Alleles(np.array(places), unnamed, unnamed, longer)
    quick = coding_indels(assembly, alleles)
    pairs = zip(quick.allele.tolist(), quick.transcript.tolist(), strict=True)
    plain = Consequences.of(plain_rows(assembly, [(a, t, *alleles.spelled(a)) for a, t in pairs]))
    assert quick.size > 2500
    for quickly, plainly in zip(quick.outcomes, plain.outcomes, strict=True):
        assert quickly == plainly
    assert np.array_equal(quick[:10], plain[:10])
