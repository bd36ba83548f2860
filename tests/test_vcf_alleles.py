"""Each kind of allele gets the right effect. Positions are on GRCh38 unless a header says not."""

from itertools import pairwise

import pytest
from helpers import BRAF, EXAMPLE, LENGTHS, infos, vcf

from sapannot.genes.assembly import CONTIG_SHIFT, LAST_POSITION, Role
from sapannot.genes.codons import reverse_complement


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
        transcript = assembly.transcript_of(annotator.pack.find(gene), gene)
        place = int(assembly.places(transcript)[position - 1])
        if assembly.minus[transcript]:
            place, ref, alt = place - len(ref) + 1, reverse_complement(ref), reverse_complement(alt)
        return (
            f"{assembly.contigs[place >> CONTIG_SHIFT]} {(place & LAST_POSITION) + 1} {ref} {alt}"
        )

    return at


def test_example(run):
    found = infos(run("vcf", EXAMPLE).stdout)
    changes = [one.get("hgvsp") or one.get("candidates") or one["effect"] for one in found]
    expected = "Ala222Val splice_donor Arg534Gln Cys282Tyr inframe_deletion Gly542Ter Gly551Asp"
    expected += (
        " Val600Glu Glu7Val Gly12Asp Arg408Trp Arg175His Pro72Arg frameshift Cys130Arg Arg340His"
    )
    assert all(name in change for name, change in zip(expected.split(), changes, strict=True))
    assert float(found[11]["score_max"]) > 0.8 > 0.5 > float(found[12]["score"])


def test_every_key_of_a_missense_change(annotate):
    (found,) = annotate(BRAF)
    assert found.pop("score") == found.pop("score_max")
    assert 0.5 <= float(found.pop("conf")) <= 1
    assert found.pop("acmg", "PP3").startswith("PP3")
    assert found == {
        "gene": "BRAF",
        "transcript": "ENST00000646891.1",
        "protein": "P15056",
        "refseq": "NM_004333.6",
        "hgvsc": "c.1799T>A",
        "hgvsp": "p.Val600Glu",
        "effect": "missense_variant",
        "class": "deleterious",
    }


@pytest.mark.parametrize("contig", ["7", "chr7", "Chr7", "NC_000007.14"])
def test_contig_spellings_and_lower_case(annotate, contig):
    assert annotate(f"{contig} 140753336 a t") == annotate(BRAF)


def test_mitochondrial_spellings_and_code(annotate):
    found = annotate(*(f"{contig} 4472 T A" for contig in ("M", "MT", "chrM", "NC_012920.1")))
    assert [one["effect"] for one in found] == ["start_retained_variant"] * 4
    # TGA is tryptophan here, and only the first base is known to be T.
    assert annotate("MT 3562 T C")[0]["hgvsp"] == "p.Trp86Arg"


def test_padded_alts_and_those_that_are_no_change(annotate):
    (found,) = annotate("7 140753336 AC TC,*,<NON_REF>,A,]13:123]A,NC,GC,<*>,<DEL>,.")
    assert found["hgvsp"] == "p.Val600Glu,.,.,.,.,.,p.Val600Ala,.,.,."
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
    assert "p.Gly551Asn" in plus.get("hgvsp", "") + plus.get("candidates", "")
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


def test_splice_sites_and_the_bases_beside_them(annotate):
    # BRAF's exon 15 is 140753275 to 140753393, on the minus strand.
    records = ["7 140753272 T C", "7 140753273 A C", "7 140753274 C T", "7 140753394 C A"]
    beyond, *sites = annotate(*records, "7 140753395 T C")
    assert beyond == {}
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
    places = assembly.places(assembly.transcript_of(annotator.pack.find("BRCA1"), "BRCA1"))
    edges = [int(p & LAST_POSITION) + 1 for p, q in pairwise(places) if abs(p - q) > 1]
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
    assert (lost["effect"], lost["hgvsp"]) == ("stop_lost", "p.Ter767ArgextTer?")
    assert kept["effect"] == "stop_retained_variant"
    assert (selenium["hgvsp"], selenium["note"]) == ("p.Sec73Ser", "selenocysteine")


def test_open_codons_are_never_guessed(annotate):
    same, mixed = annotate("17 7675088 C T", "17 7674894 G A")
    scores = dict(entry.split(":") for entry in same["candidates"].split("|"))
    assert set(scores) == {"p.Arg175His", "p.Arg175Gln", "p.Arg175Lys"}
    assert same["score_max"] == max(scores.values()) and same["note"] == "codon_unknown"
    assert not {"hgvsp", "score", "conf"} & set(same)
    assert mixed["effect"] == "stop_gained|missense_variant" and "class" not in mixed


def test_ref_mismatch(annotate):
    for found in annotate("7 140753336 G T", "7 140753336 GG G", "7 140753336 GG TT"):
        assert found["note"] == "ref_mismatch" and "score_max" not in found


def test_factor_v_leiden_is_the_reference_in_grch37(run):
    text = vcf("1 169519049 T C", header=LENGTHS["GRCh37"])
    (found,) = infos(run("vcf", "-", input=text).stdout)
    assert "p.Gln534Arg" in found.get("hgvsp", "") + found.get("candidates", "")
    assert "protein_differs" in found["note"] and "acmg" not in found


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
    mane = ((assembly.genes == b"KRAS") & (assembly.role == Role.other_isoform)).argmax()
    shared, own = annotate(
        "12 25245350 C T", f"12 {(assembly.places(mane)[-30] & LAST_POSITION) + 1} T TA"
    )
    assert shared["note"] == "not_mane" and "other" not in shared
    assert (own["note"], own["effect"]) == ("other_isoform", "frameshift_variant")


@pytest.mark.parametrize(
    ("first", "second", "shared"),
    [
        ("0/1 0/0", "1|1 0/0", True),
        ("0/1 0/0", "0/0 0/1", False),
        ("./. 0/0/1", "0 1", True),
        ("0/2 0/0", "0/1 0/1", False),
        ("0/11 0/0", "0/1 0/1", False),
    ],
)
def test_shared_codon(annotate, first, second, shared):
    records = [f"7 140753336 A T,<*> . GT {first}", f"7 140753337 C T . GT {second}"]
    found = annotate(*records, "7 140753338 T A . GT 1/1 1/1", samples=2)
    assert ["shared_codon" in one.get("note", "") for one in found] == [shared, shared, False]
    assert found[0]["hgvsp"] == "p.Val600Glu,."
