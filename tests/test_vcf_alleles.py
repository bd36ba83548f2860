"""Each kind of allele gets the right effect. Positions are on GRCh38 unless a header says not."""

import re
from itertools import pairwise

import numpy as np
import pytest
from helpers import BRAF, EXAMPLE, LENGTHS, infos, vcf

import sapannot
from sapannot.genes.assembly import Role
from sapannot.genes.codons import reverse_complement
from sapannot.genes.places import CONTIG_SHIFT, LAST_POSITION


@pytest.fixture
def annotate(annotator, tmp_path):
    def annotate(*records, **options):
        (tmp_path / "in.vcf").write_text(vcf(*records, **options))
        annotator.annotate_vcf(tmp_path / "in.vcf", tmp_path / "out.vcf")
        return infos((tmp_path / "out.vcf").read_text())

    return annotate


@pytest.fixture(scope="module")
def at(annotator):
    """The record for a change at a 1-based position of a gene's coding sequence."""
    assembly = annotator.assembly("GRCh38")

    def at(gene, position, ref, alt):
        transcript = assembly.named(gene)[0]
        place = int(assembly.mapper.coding_places(transcript)[position - 1])
        if assembly.minus[transcript]:
            place, ref, alt = place - len(ref) + 1, reverse_complement(ref), reverse_complement(alt)
        return (
            f"{assembly.contigs[place >> CONTIG_SHIFT]} {(place & LAST_POSITION) + 1} {ref} {alt}"
        )

    return at


def test_example(run):
    found = infos(run("vcf", EXAMPLE).stdout)
    expected = "Ala222Val 1905+1G>A Arg534Gln Cys282Tyr Phe508del Gly542Ter Gly551Asp Val600Glu"
    expected += " Glu7Val Gly12Asp,p.Gly12Val Arg408Trp Arg175His Pro72Arg Gln1756ProfsTer74"
    expected += " Cys130Arg Arg340His"
    assert [one.get("hgvsp", one["hgvsc"])[2:] for one in found] == expected.split()
    assert float(found[11]["score"]) > 0.8 > 0.5 > float(found[12]["score"])


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        ("17 7675088 C T", "TP53 NM_000546.6 c.524G>A p.Arg175His missense_variant 5/11"),
        (
            "7 117559590 ATCT A",
            "CFTR NM_000492.4 c.1521_1523del p.Phe508del inframe_deletion 11/27",
        ),
        ("3 15645186 G C", "BTD NM_001370658.1 c.1270G>C p.Asp424His missense_variant 4/4"),
        ("11 32392032 G A", "WT1 NM_024426.6 c.1387C>T p.Arg463Ter stop_gained 9/10"),
        ("12 25245350 C T", "KRAS NM_004985.5 c.35G>A p.Gly12Asp missense_variant 2/5"),
        (
            "21 31663787 AAGG TAGA",
            "SOD1 NM_000454.5 c.[73-3A>T;73G>A] p.Glu25Lys missense_variant 2/5",
        ),
        ("7 140753336 AC GT", "BRAF NM_004333.6 c.1798_1799inv p.Val600Thr missense_variant 15/18"),
        ("16 173598 T C", "HBA2 NM_000517.6 c.427T>C p.Ter143GlnextTer31 stop_lost 3/3"),
        ("MT 8527 A G", "MT-ATP6 YP_003024031.1 m.8527A>G p.Met1= start_retained_variant 1/1"),
        ("MT 14484 T C", "MT-ND6 YP_003024037.1 m.14484T>C p.Met64Val missense_variant 1/1"),
        ("11 46739505 G A", "F2 NM_000506.5 c.*97G>A None 3_prime_UTR_variant 14/14"),
        ("11 5226925 C G", "HBB NM_000518.5 c.92+5G>C None splice_region_variant intron1/2"),
        ("11 5227022 G A", "HBB NM_000518.5 c.-1C>T None 5_prime_UTR_variant 1/3"),
        ("11 5226819 A G", "HBB NM_000518.5 c.93-20T>C None intron_variant intron1/2"),
    ],
)
def test_names_as_reports_have_them(annotate, record, expected):
    (found,) = annotate(record)
    keys = ("gene", "refseq", "hgvsc", "hgvsp", "effect", "exon")
    assert " ".join(str(found.get(key)) for key in keys) == expected


def test_an_insertion_that_unknown_bases_may_carry_into_the_exon():
    spellings = ["7-55248980-C-CTCCAGGAAGCCT", "7-55248992-T-TTCCAGGAAGCCT"]
    left, right = sapannot.Annotator(assembly="GRCh37").score(spellings)
    assert left["hgvsp"] == right["hgvsp"] == "p.Ala763_Tyr764insPheGlnGluAla"
    assert left["hgvsc"] == right["hgvsc"] and left["note"] == "flank_unknown"
    assert left["effect"] == "inframe_insertion|splice_region_variant"


def test_stops_that_escape_decay(annotate, at):
    # HBB's last junction is after c.315.
    found = annotate(at("HBB", 118, "C", "T"), at("HBB", 271, "G", "T"), at("HBB", 364, "G", "T"))
    assert [one["hgvsp"][-3:] for one in found] == ["Ter"] * 3
    assert [one.get("note") for one in found] == [None, "nmd_escape", "nmd_escape"]


def test_every_key_of_a_missense_change(annotate):
    (found,) = annotate(BRAF)
    assert (score := found.pop("score")) == found.pop("score_max")
    assert 0.5 <= float(found.pop("conf")) <= 1
    assert found.pop("acmg", "PP3").startswith("PP3")
    assert all(found.pop(key) for key in ("disease", "known_source", "known_same_residue"))
    assert found == {
        "known": "pathogenic",
        "known_id": "ClinVar:13961|VAR_018629|rs113488022",
        "gene": "BRAF",
        "transcript": "ENST00000646891.2",
        "protein": "P15056",
        "refseq": "NM_004333.6",
        "hgvsc": "c.1799T>A",
        "hgvsp": "p.Val600Glu",
        "effect": "missense_variant",
        "class": "deleterious",
        "other": f"BRAF:p.Val640Glu:{score}",
        "exon": "15/18",
    }


@pytest.mark.parametrize("contig", ["7", "chr7", "Chr7", "NC_000007.14"])
def test_contig_spellings_and_lower_case(annotate, contig):
    assert annotate(f"{contig} 140753336 a t") == annotate(BRAF)


def test_mitochondrial_spellings_and_code(annotate):
    found = annotate(*(f"{contig} 4472 T A" for contig in ("M", "MT", "chrM", "NC_012920.1")))
    assert [one["effect"] for one in found] == ["start_retained_variant"] * 4
    # TGA is tryptophan here.
    assert annotate("MT 3562 T C")[0]["hgvsp"] == "p.Trp86Arg"


def test_padded_alts_and_those_that_are_no_change(annotate):
    (found,) = annotate("7 140753336 AC TC,*,<NON_REF>,A,]13:123]A,NC,GC,<*>,<DEL>,.")
    assert found["hgvsp"] == "p.Val600Glu,.,.,p.Val600Ter,.,.,p.Val600Ala,.,.,."
    assert found["effect"].split(",")[3] == "frameshift_variant"
    assert "candidates" not in found
    assert annotate("7 140753336 A <*> END=140753400", "7 140753336 A .") == [{}, {}]


def test_mnvs(annotate, at):
    one, plus, several, stop = annotate(
        "7 140753336 AC TT",
        at("CFTR", 1651, "GG", "AA"),
        "7 140753334 TCA GCT",
        "7 140753334 TCA ACT",
    )
    assert (one["hgvsp"], one["hgvsc"]) == ("p.Val600Lys", "c.1798_1799delinsAA") and one["score"]
    assert plus["hgvsp"] == "p.Gly551Asn"
    assert several["hgvsp"] == "p.Val600_Lys601delinsGluGln"
    assert (
        several["note"] == "multiple_residues" and "score" not in several and several["score_max"]
    )
    assert (stop["effect"], stop["hgvsp"]) == ("stop_gained", "p.Val600_Lys601delinsGluTer")


def test_indels(annotate):
    found = annotate(
        "7 140753336 A AT", "7 140753334 TCAC T", "7 140753337 C CGTA", "7 140753337 C CTTA"
    )
    effects = ["frameshift_variant", "inframe_deletion", "inframe_insertion", "stop_gained"]
    assert [one["effect"] for one in found] == effects
    assert not any("score" in one for one in found)
    assert [one["hgvsp"] for one in found[1:]] == [
        "p.Val600del",
        "p.Thr599_Val600insTyr",
        "p.Val600Ter",
    ]


def test_splice_sites_and_the_bases_beside_them(annotate):
    # BRAF's exon 15 is 140753275 to 140753393, on the minus strand.
    records = ["7 140753272 T C", "7 140753273 A C", "7 140753274 C T", "7 140753394 C A"]
    beyond, *sites = annotate(*records, "7 140753395 T C")
    assert beyond["effect"] == "splice_region_variant" and annotate("7 140753254 A C") == [{}]
    assert [one["hgvsc"] for one in sites] == [
        "c.1860+2T>G",
        "c.1860+1G>A",
        "c.1742-1G>T",
        "c.1742-2A>G",
    ]
    assert [one["effect"][7] for one in sites] == list("ddaa") and not any(
        "score" in s for s in sites
    )
    # The codon of Asn581 is split by the intron.
    (split,) = annotate("7 140753393 T C")
    assert (split["hgvsp"], split["note"]) == ("p.Asn581Ser", "near_splice") and split["score"]


def test_no_benign_evidence_near_a_junction(annotate, annotator):
    assembly = annotator.assembly("GRCh38")
    places = assembly.mapper.coding_places(assembly.named("BRCA1")[0])
    firsts = [at for at, (p, q) in enumerate(pairwise(places), 1) if abs(p - q) > 1]
    edges = [int(p & LAST_POSITION) + 1 for at in firsts for p in places[at - 3 : at + 3]]
    coding = [
        f"17-{at}-{ref}-{alt}" for at in edges for ref in "ACGT" for alt in "ACGT" if ref != alt
    ]
    rows = [row for row in annotator.score(coding) if row["score"] is not None]
    assert sum(row["score"] < 0.2 for row in rows) > 5
    assert all("near_splice" in row["note"] and "BP4" not in (row["acmg"] or "") for row in rows)


def test_start_stop_and_selenocysteine(annotate, at):
    start, lost, kept, selenium = annotate(
        at("BRAF", 2, "T", "C"),
        at("BRAF", 2299, "T", "C"),
        at("BRAF", 2300, "G", "A"),
        at("GPX4", 218, "G", "C"),
    )
    assert (start["effect"], start["hgvsp"]) == ("start_lost", "p.Met1?")
    assert (lost["effect"], lost["hgvsp"]) == ("stop_lost", "p.Ter767ArgextTer3")
    assert kept["effect"] == "stop_retained_variant"
    assert (selenium["hgvsp"], selenium["note"]) == ("p.Sec73Ser", "selenocysteine")


def test_open_codons_are_never_guessed(annotate, at):
    # The pack has no base of TYR.
    same, mixed = annotate(at("TYR", 1205, "G", "A"), at("TYR", 832, "C", "T"))
    scores = dict(entry.split(":") for entry in same["candidates"].split("|"))
    assert set(scores) == {"p.Arg402His", "p.Arg402Gln", "p.Arg402Lys"}
    assert same["score_max"] == max(scores.values()) and same["note"] == "codon_unknown"
    assert not {"hgvsp", "score", "conf"} & set(same)
    assert mixed["effect"] == "stop_gained|missense_variant" and "class" not in mixed


def test_a_wrong_ref_gets_no_score(annotate, at):
    wrong = ("7 140753336 G T", "7 140753336 GG G", "7 140753336 GG TT", "MT 11778 A G")
    swapped = ("7 140753336 T A", "7 140753336 TT AC", at("TYR", 1205, "A", "G"))
    found = annotate(*wrong, *swapped)
    assert [one["note"] for one in found[:5]] == ["ref_mismatch"] * 4 + ["ref_unconfirmed"]
    for one in found:
        assert "ref_" in one["note"]
        assert not {"score", "score_max", "class", "acmg", "hgvsc", "hgvsp"} & set(one)


def test_factor_v_leiden_is_the_reference_in_grch37(run):
    text = vcf("1 169519049 T C", header=LENGTHS["GRCh37"])
    (found,) = infos(run("vcf", "-", input=text).stdout)
    assert found["hgvsp"] == "p.Gln534Arg" and "reference_has_variant" in found["note"]
    assert not {"score", "class", "acmg"} & set(found)


def test_pseudoautosomal_genes(annotate, at):
    on_x = at("SHOX", 5, "A", "C")
    found = annotate(on_x, "Y" + on_x[1:])
    assert found[0] == found[1] and found[0]["hgvsp"] == "p.Glu2Ala" and found[0]["score"]


def test_overlapping_genes(annotate):
    (found,) = annotate("MT 8528 T C")
    assert (found["gene"], found["effect"]) == ("MT-ATP6", "start_lost")
    assert found["other"].startswith("MT-ATP8:p.Trp55Arg:0.")


def test_isoforms(annotate, annotator):
    assembly = annotator.assembly("GRCh38")
    # KRAS has two last coding exons. Swiss-Prot's is that of MANE Plus Clinical.
    select, clinical = (
        assembly.mapper.coding_places(one)[-32] for one in assembly.named("KRAS")[:2]
    )
    places = [(select & LAST_POSITION) + 1, (clinical & LAST_POSITION) + 1]
    records = [f"12 {at} {base} {alt}" for at in places for base in "ACGT" for alt in "ACGT"]
    found = [one for record in records for one in annotate(record) if "score" in one]
    assert {(one["protein"], "plus" in one.get("note", "")) for one in found} == {
        ("NP_004976.2", False),
        ("P01116", True),
    }
    (shared,) = annotate("3 15645186 G C")
    assert shared["other"] == f"BTD:p.Asp444His:{shared['score']}"
    assert annotator.score("P43251:D444H")[0]["score"] == float(shared["score"])


def test_an_allele_that_is_coding_only_in_another_isoform_says_so(annotator):
    assembly = annotator.assembly("GRCh38")
    exons = assembly.mapper.coding_exons(np.flatnonzero(assembly.role == Role.other_isoform))
    places = np.random.default_rng(0).choice((exons.start + exons.end) // 2, 3000)
    codes = assembly.dna.at(places) & 3
    rows = annotator.score(
        f"{assembly.contigs[at >> CONTIG_SHIFT]}-{(at & LAST_POSITION) + 1}-N-{'CGTA'[code]}"
        for at, code in zip(places.tolist(), codes.tolist(), strict=True)
    )
    elsewhere = [row for row in rows if "other_isoform" in (row["note"] or "")]
    assert len(elsewhere) > 15 and not any(row["score"] for row in elsewhere)
    for row in rows:
        assert (
            row in elsewhere
            or not re.search("UTR|intron|region|^$", row["effect"] or "")
            or row["other"]
        ), row


def test_unknown_bases_never_make_a_coding_effect_certain(annotate):
    # Two bases before an acceptor site, where the intron is unknown, and far from it.
    near, far = annotate("7 140753397 T TCT", "7 140753412 T TCT")
    assert (near["effect"], near["note"]) == (
        "frameshift_variant|splice_region_variant",
        "flank_unknown|near_splice",
    )
    assert far["effect"] == "intron_variant" and "hgvsp" not in near
