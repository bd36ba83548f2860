"""Known variants and genes: building them, and finding them in any spelling."""

import pytest
from helpers import LENGTHS, infos, table, vcf

import sapannot
from sapannot.build.constraint import build_constraint
from sapannot.build.known import build_known
from sapannot.genes.known import Known

SICKLE = {"GRCh38": "11-5227002-T-A", "GRCh37": "11-5248232-T-A"}


@pytest.fixture(scope="module")
def annotators(annotator):
    return {"GRCh38": annotator, "GRCh37": sapannot.Annotator(assembly="GRCh37")}


@pytest.fixture
def annotate(annotator, tmp_path):
    def annotate(content, annotator=annotator, name="out.vcf"):
        (tmp_path / "in.vcf").write_text(content)
        annotator.annotate_vcf(tmp_path / "in.vcf", tmp_path / name)
        return (tmp_path / name).read_text()

    return annotate


@pytest.mark.parametrize("assembly", SICKLE)
def test_sickle_cell_is_known_whatever_its_score(annotators, assembly):
    rows = annotators[assembly].score([SICKLE[assembly], "HBB:E7V", "NM_000518.5:c.20A>T"])
    for row in rows:
        assert row["known"] == "pathogenic" and "Sickle cell disease" in row["disease"].split("|")
        assert row["known_id"] == "ClinVar:15333|VAR_002863|rs334"
        assert row["known_source"].startswith("ClinVar:2024-12-15|UniProt")
    known = Known(annotators[assembly].assembly(assembly))
    assert known.rsid(334) == [SICKLE[assembly], "P68871:E7A"]
    assert known.rsid(6025) == ["P12259:R534Q"] and known.rsid(0) == known.rsid(10**20) == []


def test_every_spelling_of_an_indel_is_known(annotate, annotators):
    spellings = ["117559590 ATCT A", "117559591 TCTT T", "117559589 catcttt catt"]
    *found, other = infos(annotate(vcf(*(f"7 {s}" for s in [*spellings, "117559591 TCT T"]))))
    assert [one["known_id"] for one in found] == ["ClinVar:7105|rs113993960"] * 3
    assert "known" not in other
    assert annotators["GRCh37"].score("7-117199645-TCTT-T")[0]["known"] == "pathogenic"


def test_variants_far_from_exons_get_their_keys_alone(annotate):
    content = vcf("MT 3243 A G", "MT 3243 A C,G X=1", "MT 3244 G C", "7 117639961 C T")
    text = annotate(content)
    first, second, unknown, intronic = infos(text)
    assert first["known"] == intronic["known"] == "pathogenic" and "gene" not in first
    assert second["known"] == ".,pathogenic" and unknown == {}
    assert "\t;" not in text and "X=1;SAP_NOTE=.,not_coding;" in text and annotate(text) == text
    rows = table(annotate(content, name="out.tsv"))
    assert [row["pos"] for row in rows] == ["3243", "3243", "117639961"]


def test_a_place_means_nothing_until_the_assembly_is_known(annotate):
    found = infos(annotate(vcf("7 117639961 C T", "MT 3243 A G", header=""), sapannot.Annotator()))
    assert ["known" in one for one in found] == [False, True]


def test_the_older_mitochondrion_has_its_own_positions(annotate, annotators):
    header = LENGTHS["GRCh37"] + "\n##contig=<ID=chrM,length=16571>"
    content = vcf("chrM 11779 G A", "chrM 3243 A G", header=header)
    leber, other = infos(annotate(content, annotators["GRCh37"]))
    assert "rs199476112" in leber["known_id"] and other == {}


def test_a_ref_in_doubt_is_not_known(annotator):
    rows = annotator.score(["11-5227002-G-A", "11-5227002-A-T", "7-117559590-GTCT-G"])
    assert [row["note"][:4] for row in rows] == ["ref_"] * 3
    assert not any(row[key] for row in rows for key in row if key.startswith("known"))


def test_the_same_change_from_another_base_and_other_changes_of_the_residue(annotator):
    other_bases, other_change = annotator.score(["7-140753335-CA-TT", "BRAF:V600W"])
    assert other_bases["hgvsp"] == "p.Val600Glu"
    assert "ClinVar:13961" in other_bases["known_same_change"].split("|")
    assert "ClinVar:13961" not in other_bases["known_id"]
    assert other_bases["known_same_residue"] == "p.Val600Gly|p.Val600Leu"
    assert other_change["known"] is None and "p.Val600Glu" in other_change["known_same_residue"]


def test_gene_is_off_unless_asked_for(annotator):
    assert "loeuf" not in annotator.score("BRAF:V600E")[0]
    asked = sapannot.Annotator(assembly="GRCh38", annotations=["gene"])
    braf, deletion, nothing = asked.score(["BRAF:V600E", "7-117559590-ATCT-A", "1-5-A-C"])
    assert (braf["loeuf"], braf["pli"], braf["missense_z"]) == (0.216, 1, 3.86)
    assert deletion["gene_disease"].startswith("Cystic fibrosis|") and deletion["missense_z"] < 0
    assert nothing["loeuf"] is nothing["gene_pathogenic"] is None
    with pytest.raises(sapannot.SapannotError, match="no annotation plugin 'genes'"):
        sapannot.Annotator(annotations=["genes"]).score("BRAF:V600E")


def test_explain_says_it_beside_the_evidence(run):
    lines = [line.split() for line in run("explain", "HBB:E7V").stdout.splitlines()]
    at = lines.index(["known", "pathogenic"])
    assert lines[at - 1][0] in ("acmg", "confidence")


def test_a_pack_of_your_own(pack, tmp_path):
    (folder := tmp_path / "pack").mkdir()
    for file in pack.path.iterdir():
        if file.stem not in ("known", "constraint") and file.suffix != ".json":
            (folder / file.name).symlink_to(file)
    bare = sapannot.Annotator(pack=folder, assembly="GRCh37", annotations=["gene"])
    assert "known" not in (row := bare.score("HBB:E7V")[0]) and row["loeuf"] is None
    assert Known(bare.assembly("GRCh37")).rsid(334) == []
    tables = {
        "clinvar": "chrom,pos,ref,alt,clinvar_id,significance,diseases\n"
        "chr11,5227002,T,A,1,Likely_benign,A_b|not_provided\n"
        "7,117559591,TCTT,T,2,Pathogenic,\n7,1000,A,C,3,Pathogenic,\n7,9,A,C,4,drug_response,\n",
        "uniprot": "uniprot,change,ftid,category\nP68871,p.Glu7Val,VAR_1,LP/P\n"
        "P68871,p.Trp7Val,VAR_2,LP/P\n",
        "constraint": "gene,oe_lof_upper,pLI,mis_z\nHBB,1.5,NA,-2\nNOSUCH,1,1,1\n",
    }
    for name, text in tables.items():
        (tmp_path / name).write_text(text)
    own = sapannot.Pack(folder)
    said = build_known(own, [f"{tmp_path}/clinvar", "2030"], [f"{tmp_path}/uniprot", "2031"])
    assert "3 of 4 rows" in said[0] and "1 of 2 rows" in said[1] and "GRCh37: 1 of" in said[3]
    assert "1 of 2 rows" in build_constraint(own, f"{tmp_path}/constraint")
    built = sapannot.Annotator(pack=folder, assembly="GRCh37", annotations=["gene"])
    sickle, deletion = built.score([SICKLE["GRCh37"], "7-117199644-ATCT-A"])
    assert (sickle["known"], sickle["disease"]) == ("conflicting", "A b")
    assert sickle["known_source"] == "ClinVar:2030|UniProt:2031"
    assert (sickle["loeuf"], sickle["pli"], deletion["known_id"]) == (1.5, None, "ClinVar:2")


def test_all_of_clinvar_is_found_unless_its_ref_is_in_doubt(annotator, data):
    rows = [
        row
        for _, row in sapannot.read_table(
            data / "embeddable/known_clinvar.GRCh38.tsv.gz", ["chrom"]
        )
    ][::40]
    found = annotator.score("{chrom}-{pos}-{ref}-{alt}".format(**row) for row in rows)
    for row, one in zip(rows, found, strict=True):
        in_doubt = "ref_" in (one["note"] or "")
        assert in_doubt != (f"ClinVar:{row['clinvar_id']}" in (one["known_id"] or "").split("|"))
