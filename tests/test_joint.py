"""Neighbours in one codon. BRAF's codon 600 is GTG, at 7:140753335-7 on the minus strand."""

import pytest
from helpers import LENGTHS, infos, vcf

V600E, V600M = "7 140753336 A T", "7 140753337 C T"


@pytest.fixture
def annotate(annotator, tmp_path):
    def annotate(*records, samples=1, edit=str):
        (tmp_path / "in.vcf").write_text(edit(vcf(*records, samples=samples)))
        annotator.annotate_vcf(tmp_path / "in.vcf", tmp_path / "out.vcf")
        return infos((tmp_path / "out.vcf").read_text())

    return annotate


def kind(found, own):
    if "joint" not in found:
        assert found["hgvsp"] == own and "note" not in found
        return "apart"
    assert (
        found["joint"].startswith("p.Val600Lys:missense_variant:0.")
        and found["note"] == "shared_codon"
    )
    if found["hgvsp"] == own:
        assert "acmg" not in found and found["score_max"] == max(
            found["score"], found["joint"][-5:]
        )
        return "maybe"
    assert (found["hgvsc"], found["hgvsp"]) == ("c.1798_1799delinsAA", "p.Val600Lys")
    assert found["score"] == found["joint"][-5:]
    return "together"


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("GT 0|1", "GT 0|1", "together together"),
        ("GT 1/1", "GT 1/1", "together together"),
        ("GT 1", "GT 1", "together together"),
        ("GT 0/1", "GT 1/1", "together together"),
        ("GT 0|1", "GT 1|0", "apart apart"),
        ("GT 0/1", "GT 0/0", "apart apart"),
        ("GT 0/1", "GT 0/1", "maybe maybe"),
        ("GT 0|1", "GT 0/1", "maybe maybe"),
        ("GT 0/1", "GT ./.", "maybe maybe"),
        ("DP 30", "DP 31", "maybe maybe"),
        ("GT:PS 0|1:7", "GT:PS 0|1:7", "together together"),
        ("GT:PS 0|1:7", "GT:PS 1|0:7", "apart apart"),
        ("GT:PS 0|1:7", "GT:PS 1|0:8", "maybe maybe"),
        ("GT:PGT:PID 0/1:0|1:7_A_T", "GT:PGT:PID 0/1:0|1:7_A_T", "together together"),
        ("GT:PGT:PID 0/1:0|1:7_A_T", "GT:PGT:PID 0/1:1|0:7_A_T", "apart apart"),
        ("GT 0|0|1", "GT 0|1|0", "apart apart"),
        ("GT |0|1", "GT |0|1", "together together"),
        ("GT 0/1 0/0", "GT 0/0 0/1", "apart apart"),
        ("GT 0|1 0|1", "GT 0|1 0|0", "maybe together"),
        ("GT 0|1 ./.", "GT 0|1 ./.", "together together"),
        ("GT " + "0|0 " * 20 + "1|0", "GT " + "0|0 " * 20 + "1|0", "together together"),
    ],
)
def test_by_genotype(annotate, first, second, expected):
    one, other = annotate(f"{V600E} . {first}", f"{V600M} . {second}", samples=first.count(" "))
    assert [kind(one, "p.Val600Glu"), kind(other, "p.Val600Met")] == expected.split()


def test_a_file_without_samples_has_none(annotate):
    assert not any("joint" in found for found in annotate(V600E, V600M, samples=0))


def test_only_the_carried_alt_counts(annotate):
    one, _ = annotate(f"{V600E},G,<*> . GT 0|2", f"{V600M} . GT 0|1")
    assert one["hgvsp"] == "p.Val600Glu,p.Val600Thr,."


def test_a_failed_call_does_not_decide_a_passed_one(annotate):
    def edit(text):
        return text.replace("C\tT\t.\t.", "C\tT\t.\tLowQual").replace("A\tT\t.\t.", "A\tT\t.\tPASS")

    one, _ = annotate(f"{V600E} . GT 0|1", f"{V600M} . GT 0|1", edit=edit)
    assert kind(one, "p.Val600Glu") == "maybe"


def test_two_neutral_changes_make_a_stop(annotate):
    records = ("21 26965792 G C . GT 0{}1", "21 26965793 A T . GT 0{}1")
    for found in annotate(*(record.format("|") for record in records)):
        assert found["effect"] == "stop_gained" and not {"score", "class", "acmg"} & set(found)
    for found in annotate(*(record.format("/") for record in records)):
        assert found["effect"] == "stop_gained|missense_variant" and "acmg" not in found


def test_a_homozygous_stop_is_not_hidden_by_its_neighbour(annotate):
    # Lys601 is AAA. TAA is a stop, and TAT is tyrosine.
    third, stop = annotate("7 140753332 T A . GT 0/1", "7 140753334 T A . GT 1/1")
    assert (third["hgvsc"], third["hgvsp"]) == ("c.1801_1803delinsTAT", "p.Lys601Tyr")
    assert (stop["hgvsp"], stop["effect"]) == ("p.Lys601Ter", "stop_gained|missense_variant")


def test_two_kept_stops_make_an_extension(annotate):
    # ABCG1's TAA becomes TGG, and the third codon after it is a stop.
    for found in annotate("21 42296391 A G . GT 1/1", "21 42296392 A G . GT 1/1"):
        assert (found["effect"], found["hgvsp"]) == ("stop_lost", "p.Ter667TrpextTer3")


def test_three_bases_and_indels(annotate):
    three = annotate(*(f"{one} . GT 1|0" for one in ("7 140753335 C A", V600E, V600M)))
    assert {found["hgvsp"] for found in three} == {"p.Val600Asn"}
    both = annotate("7 140753334 TC T . GT 0|1", "7 140753336 A AG . GT 0|1")
    assert {(found["effect"], found["hgvsp"]) for found in both} == {
        ("missense_variant", "p.Val600Ala")
    }


def test_a_codon_that_an_intron_splits(annotate):
    # Asn581 is AAT, and its first base ends exon 14.
    found = annotate("7 140753393 T C . GT 1/1", "7 140754187 T C . GT 1/1")
    assert {(one["hgvsc"], one["hgvsp"]) for one in found} == {
        ("c.[1741A>G;1742A>G]", "p.Asn581Gly")
    }


def test_samples_without_genotypes_on_grch37(run):
    records = ("7 140453136 A T . DP 9 9", "7 140453137 C T . DP 9 9")
    found = infos(run("vcf", "-", input=vcf(*records, header=LENGTHS["GRCh37"], samples=2)).stdout)
    assert [kind(*pair) for pair in zip(found, ("p.Val600Glu", "p.Val600Met"), strict=True)] == [
        "maybe"
    ] * 2
