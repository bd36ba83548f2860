"""Whatever the true codon is, its change is among those reported."""

from Bio.Seq import translate
from hypothesis import given, settings
from hypothesis import strategies as st

from sapannot.consequence.alleles import trim
from sapannot.genes.codons import BORROWED_SYNONYM, CODONS, Site, codon_changes, synonyms
from sapannot.residues import LETTERS


@settings(max_examples=1000)
@given(st.sampled_from(CODONS), st.integers(0, 2), st.sampled_from("ACGT"), st.booleans())
def test_the_true_change_is_never_missed(codon, offset, alt, mitochondrial):
    changed = codon[:offset] + alt + codon[offset + 1 :]
    wild, mutant = (LETTERS.index(translate(c, table=1 + mitochondrial)) for c in (codon, changed))
    rank = synonyms(wild, mitochondrial).index(codon)
    patterns = [("." * offset + base).ljust(3, ".") for base in (codon[offset], alt)]
    for state in (0, 1 + rank, BORROWED_SYNONYM + rank):
        changes, notes = codon_changes(Site(wild, state, mitochondrial, False), *patterns)
        found = {change[:2] for change in changes}
        assert (wild, mutant) in found and not notes and (state == 0 or len(found) == 1)


def test_a_borrowed_codon_yields_to_ref_and_an_own_one_does_not():
    arginine = LETTERS.index("R")
    assert synonyms(arginine, False)[0] == "AGA"
    assert codon_changes(Site(arginine, BORROWED_SYNONYM, False, False), "C..", "T..")[0]
    assert not codon_changes(Site(arginine, 1, False, False), "C..", "T..")[0]


def test_a_change_to_the_stored_residue_is_read_in_reverse():
    changes, notes = codon_changes(Site(LETTERS.index("M"), 0, False, False), "G..", "A..")
    assert [change.hgvs for change in changes] == [("p.Val", "Met")] and notes


@given(st.text("AC", max_size=6), st.text("AC", max_size=6))
def test_trimming_keeps_the_change_and_leaves_nothing_shared(ref, alt):
    shift, old, new = trim(ref, alt)
    assert (
        ref[shift : shift + len(old)] == old and ref[:shift] + new + ref[shift + len(old) :] == alt
    )
    assert not (old and new) or (old[0] != new[0] and old[-1] != new[-1])
