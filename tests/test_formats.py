"""CSQ, MAF, a table's further columns and statistics, read back by the programs that take them."""

import json
import shutil
import subprocess
import sys
import tracemalloc
from itertools import islice, product

import pytest
from helpers import BRAF, LENGTHS, body, infos, table, vcf

import sapannot

DELETION, DUPLICATION, CDKN2A = "7 117559590 ATCT A", "17 43057062 T TG", "9 21971017 G A"
HEADER = "\n".join(
    [
        LENGTHS["GRCh38"],
        *(f"##contig=<ID={name}>" for name in ("9", "11", "17")),
        '##INFO=<ID=Z,Number=A,Type=Float,Description="">',
        '##INFO=<ID=T,Number=1,Type=String,Description="">',
        '##FORMAT=<ID=GT,Number=1,Type=String,Description="">',
        '##FORMAT=<ID=AD,Number=R,Type=Integer,Description="">',
    ]
)
CALLS = vcf(
    f"{DELETION} . GT:AD 0/0:30,0 1/1:0,20",
    "7 140753336 A G,T Z=-1.5,-2;T==cmd GT:AD 0/0:30,0,1 0/2:10,1,9",
    f"{CDKN2A} . GT 0/1 0/0",
    f"{DUPLICATION} . GT ./. 0/1",
    header=HEADER,
    samples=2,
)


@pytest.fixture
def write(annotator, tmp_path):
    def write(content, name, **options):
        (tmp_path / "in.vcf").write_text(content)
        annotator.annotate_vcf(tmp_path / "in.vcf", tmp_path / name, **options)
        return (tmp_path / name).read_text()

    return write


def program(*arguments):
    return subprocess.run(arguments, check=True, capture_output=True, text=True).stdout


def entries(text, key="CSQ"):
    declared = next(line for line in text.splitlines() if line.startswith(f"##INFO=<ID={key},"))
    names = declared.partition("Format: ")[2].removesuffix('">').split("|")
    found = (
        dict(e.partition("=")[::2] for e in row.split("\t")[7].split(";")) for row in body(text)
    )
    listed = (info[key].split(",") if key in info else [] for info in found)
    return [[dict(zip(names, one.split("|"), strict=True)) for one in some] for some in listed]


def test_csq_has_an_entry_for_each_allele_and_transcript(write):
    text = write(CALLS, "out.vcf", csq=True)
    (deletion,), braf, overlapping, (duplication,) = entries(text)
    assert (deletion["Allele"], deletion["Consequence"]) == ("-", "inframe_deletion")
    assert (duplication["Allele"], duplication["IMPACT"]) == ("G", "HIGH")
    assert [one["ALLELE_NUM"] for one in braf if one["PICK"]] == ["1", "2"]
    (picked,) = (one for one in braf if one["MANE_SELECT"] and one["Allele"] == "T")
    wanted = {
        "CDS_position": "1799",
        "Protein_position": "600",
        "Amino_acids": "V/E",
        "STRAND": "-1",
    }
    assert wanted.items() <= picked.items() and picked["HGVSp"] == "P15056:p.Val600Glu"
    assert len({one["Feature"] for one in overlapping}) == len(overlapping) > 1
    assert ":.:." not in infos(text)[2]["other"]
    assert write(text, "again.vcf", csq=True) == text
    assert write(text, "plain.vcf") == write(CALLS, "plain.vcf")


def test_another_program_s_csq_is_never_lost(write):
    theirs = '##INFO=<ID=CSQ,Number=.,Type=String,Description="From VEP. Format: Allele|X">'
    text = write(vcf(f"{BRAF} CSQ=T|x", header=f"{HEADER}\n{theirs}"), "out.vcf", csq=True)
    assert entries(text) == [[{"Allele": "T", "X": "x"}]]
    assert entries(text, "SAP_CSQ")[0][0]["SYMBOL"] == "BRAF"
    assert write(text, "again.vcf", csq=True) == text
    with pytest.raises(sapannot.DataError, match=r"line 4: has a CSQ that the header does not"):
        write(vcf(f"{BRAF} CSQ=T|x"), "out.vcf", csq=True)


def test_csq_agrees_with_vep_on_a_tumour(annotator, data, tmp_path):
    source = data / "external/vcf/GRCh38/HCC1395.somatic.vep105.vcf.gz"
    annotator.annotate_vcf(source, tmp_path / "out.vcf", csq=True)
    text, compared = (tmp_path / "out.vcf").read_text(), 0
    for theirs, ours in zip(entries(text), entries(text, "SAP_CSQ"), strict=True):
        assert {one["Allele"] for one in ours} <= {one["Allele"] for one in theirs}
        for a, b in product(theirs, ours):
            if b["Amino_acids"] and a["HGVSc"] == b["HGVSc"] and not b["sapannot_note"]:
                compared += 1
                names = "Consequence", "IMPACT", "CDS_position", "Amino_acids", "EXON", "STRAND"
                assert [a[name] for name in names] == [b[name] for name in names]
    assert compared > 200


@pytest.mark.skipif(not shutil.which("bcftools"), reason="needs bcftools")
def test_split_vep_filters_on_csq(write, tmp_path):
    write(CALLS, "out.vcf", csq=True)
    query = "-d", "-c", "SYMBOL,Allele,MANE_SELECT,sapannot_score:Float", "-f", "%SYMBOL %Allele\n"
    wanted = 'sapannot_score>0.9 && MANE_SELECT="NM_004333.6" && Allele="T"'
    assert (
        program("bcftools", "+split-vep", tmp_path / "out.vcf", *query, "-i", wanted) == "BRAF T\n"
    )


def test_vembrane_filters_on_csq(write, tmp_path):
    pytest.importorskip("vembrane")
    # It takes only one ALT to a record.
    write(vcf(DELETION, BRAF, DUPLICATION, header=HEADER), "out.vcf", csq=True)
    command = sys.executable, "-c", "from vembrane.cli import main; main()", "filter"
    wanted = 'CSQ["IMPACT"] == "HIGH" or CSQ["Protein_position"].start == 600'
    kept = program(*command, "--annotation-key", "CSQ", wanted, tmp_path / "out.vcf")
    assert [one["gene"] for one in infos(kept)] == ["BRAF", "BRCA1"]


def test_a_maf_has_the_alleles_that_the_tumour_carries(write):
    rows = table(write(CALLS, "out.maf", normal="S0").split("\n", 2)[2])
    names = "Start_Position End_Position Variant_Classification Variant_Type Reference_Allele"
    names += " Tumor_Seq_Allele1 Tumor_Seq_Allele2 HGVSp_Short t_alt_count n_ref_count"
    assert [",".join(row[name] for name in names.split()) for row in rows] == [
        "117559591,117559593,In_Frame_Del,DEL,TCT,-,-,p.F508del,20,30",
        "140753336,140753336,Missense_Mutation,SNP,A,A,T,p.V600E,9,30",
        "43057062,43057063,Frame_Shift_Ins,INS,-,-,G,p.Q1756Pfs*74,,",
    ]
    assert {(row["Tumor_Sample_Barcode"], row["NCBI_Build"]) for row in rows} == {("S1", "GRCh38")}


def test_a_maf_library_reads_the_maf(write, tmp_path):
    maf = pytest.importorskip("varcode.maf")
    write(CALLS, "out.maf", tumour="S1")
    found = maf.load_maf_dataframe(str(tmp_path / "out.maf"))
    assert list(found["Hugo_Symbol"]) == ["CFTR", "BRAF", "BRCA1"]
    assert list(found["End_Position"] - found["Start_Position"]) == [2, 0, 1]


def test_a_table_carries_the_record_s_own_columns(write, annotator):
    columns = ["FILTER", "INFO/Z", "INFO/T", "FORMAT/GT", "FORMAT/AD"]
    row = table(write(CALLS, "out.tsv", columns=columns, samples=["S1"]))[2]
    names = "chrom", "pos", "ref", "alt", "filter", "info.Z", "info.T", "S1.GT", "S1.AD"
    values = "7", "140753336", "A", "T", ".", "-2", "'=cmd", "0/2", "10,9"
    assert list(row.items())[-9:] == list(zip(names, values, strict=True))
    listed = annotator.score(["NM_004333.6:c.1799T>A", "chr7-117559590-ATCT-A", "BRAF:V600E"])
    sites = [("7", 140753336, "A", "T"), ("7", 117559590, "ATCT", "A"), (None,) * 4]
    assert [tuple(one[name] for name in names[:4]) for one in listed] == sites
    assert sapannot.Annotator().score("NM_004333.6:c.1799T>A")[0]["pos"] == 140753336


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("out.maf", {}, "name its sample with --tumour"),
        ("out.maf", {"tumour": "S2"}, "no sample 'S2', only S0, S1"),
        ("out.tsv", {"columns": ["INFO/DP"]}, "declares no INFO/DP"),
        ("out.tsv", {"csq": True}, "needs VCF or BCF output"),
        ("out.vcf", {"samples": ["S0"]}, "ends in .tsv"),
    ],
)
def test_options_that_do_not_fit_are_refused(write, name, options, cause):
    with pytest.raises(sapannot.UsageError, match=cause):
        write(CALLS, name, **options)


def test_many_alts_take_memory_in_proportion(write):
    alts = ("A" + "".join(bases) for bases in islice(product("ACGT", repeat=400), 500))
    content = vcf(f"7 140753264 N {','.join(alts)}")
    tracemalloc.start()
    rows = table(write(content, "out.tsv"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    # A copy of ALT for each row would take 100 MB.
    assert len({row["alt"] for row in rows}) == 500 and peak < 50e6


def test_multiqc_shows_the_statistics(write, tmp_path):
    write(CALLS, "out.vcf", stats=(stats := tmp_path / "in_mqc.json"))
    counts = json.loads(stats.read_text())["data"]["in"]
    assert (counts["assembly"], counts["records"], counts["coding"]) == ("GRCh38", 4, 5)
    pytest.importorskip("multiqc")
    options = "--no-version-check", "--no-ai", "--strict", "-m", "custom_content", "-o", tmp_path
    program(sys.executable, "-m", "multiqc", *options, stats)
    (shown,) = table((tmp_path / "multiqc_data" / "multiqc_sapannot_table.txt").read_text())
    assert (shown["Sample"], float(shown["records"])) == ("in", 4)
    assert "Alleles with a score" in (tmp_path / "multiqc_report.html").read_text()
