"""Whatever the true codon is, its change is among those reported."""

from Bio.Seq import translate
from hypothesis import given, settings
from hypothesis import strategies as st

from sapannot.consequence.alleles import trim
from sapannot.consequence.effects import NOTE
from sapannot.consequence.translation import codon_changes
from sapannot.genes.codons import CODONS
from sapannot.genes.transcript import possible_codons
from sapannot.residues import LETTERS


def changes_of(known, residue, ref, alt, mitochondrial=False):
    site = LETTERS.index(residue), mitochondrial, False
    changes, notes = codon_changes(possible_codons(known, *site), *site, ref, alt)
    return {LETTERS[change.wild] + LETTERS[change.mutant] for change in changes}, notes


@settings(max_examples=1000)
@given(st.sampled_from(CODONS), st.integers(0, 2), st.sampled_from("ACGT"), st.booleans())
def test_the_true_change_is_never_missed(codon, offset, alt, mitochondrial):
    changed = codon[:offset] + alt + codon[offset + 1 :]
    wild, mutant = (translate(one, table=1 + mitochondrial) for one in (codon, changed))
    patterns = [("N" * offset + base).ljust(3, "N") for base in (codon[offset], alt)]
    for known in ("NNN", codon[0] + "NN", "N" + codon[1:], codon):
        found, notes = changes_of(known, wild, *patterns, mitochondrial)
        assert wild + mutant in found and notes == NOTE["codon_unknown"] * (len(found) > 1)
    assert len(found) == 1


def test_a_ref_that_the_residue_rules_out_is_noted():
    assert changes_of("NNN", "M", "GNN", "ANN") == ({"VM"}, NOTE["ref_unconfirmed"])
    assert changes_of("NNN", "M", "GNN", "CNN") == (set(), NOTE["ref_mismatch"])


@given(st.text("AC", max_size=6), st.text("AC", max_size=6))
def test_trimming_keeps_the_change_and_leaves_nothing_shared(ref, alt):
    shift, old, new = trim(ref, alt)
    assert (
        ref[shift : shift + len(old)] == old and ref[:shift] + new + ref[shift + len(old) :] == alt
    )
    assert not (old and new) or (old[0] != new[0] and old[-1] != new[-1])
