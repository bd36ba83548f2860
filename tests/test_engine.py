"""Names say what happens to the sequence, and every path and spelling gives the same answer."""

import random
import re

import numpy as np
import pytest
from made_up import applied, fits_protein_name, protein_of, with_dna_name

import sapannot
from sapannot.consequence.alleles import Alleles
from sapannot.consequence.indels import plain_indels
from sapannot.consequence.indels.table import Longer
from sapannot.consequence.locate import nearby, plain_rows
from sapannot.consequence.table import Consequences
from sapannot.genes.codons import IUPAC, NO_BASE, reverse_complement
from sapannot.genes.dna import Pages
from sapannot.genes.normalise import normalised
from sapannot.genes.transcript import Transcript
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


def seeded_indels(assembly, transcripts, count, seed=0):
    """Half lie at a junction or at an end of the coding sequence. Some are padded, lack an anchor,
    repeat their neighbours or have a wrong REF; where no base is stored, REF fits the residue."""
    pick, places, longer = random.Random(seed), [], {}
    views = [Transcript(assembly, one) for one in transcripts]
    for row in range(count):
        view = pick.choice(views)
        coding = assembly.mapper.coding_places(view.number)[[0, -1]] ^ -view.minus
        block = pick.randrange(len(view.starts))
        edges = [view.starts[block], view.ends[block]]
        inner = pick.randint(*edges)
        size = pick.choice([1, 1, 2, 3, 3, 3, 4, 6, 9, 12, 40])
        at = pick.choice([*edges, int(pick.choice(coding)), inner, inner, inner])
        at += pick.choice([pick.randint(-size - 1, 3), pick.randint(-30, 30)])
        bases = "".join(pick.choice(IUPAC[one]) for one in view.inferred(at, at + size + 4))
        unit, some = bases[1 : size + 1], "".join(pick.choices("ACGT", k=size))
        ref, alt = pick.choice([
            (bases[0] + unit, bases[0]),
            (bases, bases[0] + bases[size + 1 :]),
            (bases[:size], ""),
            (bases[0], bases[0] + unit),
            (bases[0], bases[0] + some),
            (bases[:3], bases[0] + some + bases[1:3]),
            pick.choice([(bases[0] + some, bases[0]), (bases[0] + unit, some), ("", some)]),
        ])  # fmt: skip
        if view.minus:
            at, ref, alt = -at - len(ref), reverse_complement(ref), reverse_complement(alt)
        places.append(at)
        longer[row] = ref, alt
    unnamed = np.full(count, NO_BASE, np.uint8)
    return Alleles(np.array(places), unnamed, unnamed, longer)


def assert_paths_agree(assembly, alleles):
    """Returns the array path's table."""
    row, transcript = nearby(assembly, longer := Longer.of(alleles))
    quick, left = plain_indels(assembly, longer, row, transcript)
    pairs = zip(longer.allele[row[~left]].tolist(), transcript[~left].tolist(), strict=True)
    plain = Consequences.of(plain_rows(assembly, [(a, t, *alleles.spelled(a)) for a, t in pairs]))
    rows = (zip(*(c.tolist() for c in (*t[:10], *t.outcomes)), strict=True) for t in (quick, plain))
    for quickly, plainly in zip(*rows, strict=True):
        assert quickly == plainly, alleles.spelled(plainly[0])
    return quick


@pytest.mark.parametrize("name", ["toy", "GRCh38"])
def test_the_array_path_for_indels_equals_the_plain_engine(made_up, name):
    assembly = (made_up.annotator if name == "toy" else sapannot.Annotator()).assembly(name)
    # GPX4 has selenocysteine, WT1 another start codon, USH2A bases only in part, and INS none.
    genes = ("GPX4", "WT1", "USH2A", "HBB", "INS", "TYR", "ND4") if name != "toy" else ()
    chosen = [one for gene in genes for one in assembly.named(gene)[:3]] or assembly.scored.tolist()
    quick = assert_paths_agree(assembly, seeded_indels(assembly, chosen, 5000))
    assert quick.size > 3000 and len(set(quick.effects.tolist())) > 11


def test_the_leftmost_place_of_many_indels_is_that_of_each():
    assembly = sapannot.Annotator().assembly("GRCh38")
    alleles = seeded_indels(assembly, [assembly.named(g)[0] for g in ("HTT", "USH2A")], 2000)
    longer, pages = Longer.of(alleles), Pages(assembly.dna)
    each = [normalised(pages, *alleles.spelled(row)) for row in alleles.longer]
    assert longer.plain.tolist() == [bool(ref) != bool(alt) for _, ref, alt in each]
    places = np.array([place for place, *_ in each])
    assert (longer.leftmost(assembly.dna) == places)[longer.plain].all()
    assert (places < longer.place - 2).any()
