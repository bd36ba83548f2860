"""Tables are read by their header, in the commands, in labels and in Python."""

import lzma
from collections import namedtuple

import pytest
from helpers import table

import sapannot
from sapannot.learn.labels import map_labels
from sapannot.lists.run import score_file

MAF = """\
#version 2.4
Hugo_Symbol\tNCBI_Build\tChromosome\tStart_Position\tEnd_Position\tReference_Allele\t\
Tumor_Seq_Allele1\tTumor_Seq_Allele2\tTranscript_ID\tHGVSp_Short
BRAF\t37\t7\t140453136\t140453136\tA\tA\tT\tENST00000288602\tp.V600E
BRAF\t37\t7\t140453135\t140453137\tCAC\t-\tCAC\t\t
BRAF\t37\t7\t140453137\t140453138\t-\t-\tGTA\t\t
"""
ANNOVAR = """\
7 140753336 140753336 A T comments: a SNP, in BRAF
7 140753335 140753337 0 - a 3-bp deletion
7 140753337 140753337 - GTA
"""
SUMMARY = """\
#AlleleID\tName\tGeneSymbol\tClinicalSignificance\tAssembly\tChromosome\tStart\tStop\t\
ReferenceAllele\tAlternateAllele\tPositionVCF\tReferenceAlleleVCF\tAlternateAlleleVCF
1\tNM_004333.6(BRAF):c.1799T>A\tBRAF\tPathogenic\tGRCh37\t7\t140453136\t140453136\tna\tna\t140453136\tA\tT
1\tNM_004333.6(BRAF):c.1799T>A\tBRAF\tPathogenic\tGRCh38\t7\t140753336\t140753336\tna\tna\t140753336\tA\tT
2\tNM_000546.6(TP53):c.215C>G\tTP53;X\tBenign\tna\tna\t-1\t-1\tna\tna\t-1\tna\tna
"""
BRAF = ["p.Val600Glu", "p.Val600del", "p.Thr599_Val600insTyr"]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    context, folder = sapannot.Annotator(), tmp_path_factory.mktemp("tables")

    def read(content, column="hgvsp"):
        (folder / "in").write_bytes(content.encode() if isinstance(content, str) else content)
        score_file(context, folder / "in", folder / "out.tsv")
        return [row[column] for row in table((folder / "out.tsv").read_text())]

    return read


@pytest.mark.parametrize(
    ("content", "changes"),
    [
        ("Gene,Inheritance,Variant\nPAH,AR,p.P281L\n", ["p.Pro281Leu"]),
        ('BRAF,V600E,"melanoma; somatic"\nBRCA1 c.181T>G, p.Cys61Gly\n', [BRAF[0], "p.Cys61Gly"]),
        ("gene;transcript;cDNA\nMUTYH;NM_001048174.2;1103G>A\n", ["p.Gly368Asp"]),
        ("Gene,cDNA,Protein\nBRAF,c.1799T>A,V600E\nBRAF,c.1799T>A,V600K\n", [BRAF[0], "."]),
        ("7 140753336 A T,G\n", [BRAF[0], "p.Val600Ala"]),
        ('chrom,pos,ref,alt\nNC_000007.14,140753336,A,"T,G"\n', [BRAF[0], "p.Val600Ala"]),
        ("chrom,pos,ref,alt\n7,140753336,A,T,G\n", ["."]),
        ("PAH,AR,p.P281L\nAR,p.P281L,PAH\n", [".", "."]),
        ("Carriers of BRAF V600E\ngene,change\nTP53,R175H\nBRAF,\n", ["p.Arg175His", "."]),
        ('"BR\nAF",V600E,x\nTP53,R175H,"y', [".", "p.Arg175His"]),
        (MAF, BRAF),
        (ANNOVAR, BRAF),
        (ANNOVAR.replace(" ", "\t"), BRAF),
        ("Chr Start End Ref Alt\n7 140753335 140753337 CAC -\n", BRAF[1:2]),
        (SUMMARY, [".", BRAF[0], "p.Pro72Arg"]),
    ],
)
def test_layouts(read, content, changes):
    assert read(content) == changes


def test_rows_say_which_assembly_was_assumed(read):
    assert read("7-140453136-A-T\nBRAF V600E\n", "note") == ["assembly_assumed:GRCh37", "."]
    assert set(read("7-140453136-A-T\n" * 20, "note")) == {"."}
    assert read("NC_000007.13:140453135:A:T\n", "note") == ["."] == read(MAF, "note")[:1]
    assert read(SUMMARY, "note")[0] == "other_assembly:GRCh37"
    assert read(MAF.replace("\t37\t", "\t36\t"), "note")[0] == "other_assembly:NCBI36"
    assert read("7-100-A-T\nTP53:c.-3G>A\n", "effect") == [".", "5_prime_UTR_variant"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"PK\3\4\x14\0", r"\.xlsx or zip"),
        (lzma.compress(b"variant,label\n"), "xz"),
        ("variant,label\n".encode("utf-16"), "UTF-16"),
        (b'gene,change,label,x\nBRAF,V600E,1,"\nTP53,R175H,1,"\n', "a quote opens"),
        (b"gene,change,label,change\nBRAF,V600E,1,V600K\n", "two columns"),
        pytest.param(
            b"variant,label,x\nBRAF:V600E,1," + b"x" * 100_000, "line 2: longer", id="long"
        ),
    ],
)
def test_all_readers_name_the_cause(read, annotator, tmp_path, content, cause):
    (path := tmp_path / "table").write_bytes(content)
    for reader in (
        lambda: read(content),
        lambda: map_labels(annotator, path),
        lambda: list(sapannot.read_table(path, ["label"])),
    ):
        with pytest.raises(sapannot.DataError, match=cause):
            reader()


def test_clinvars_summary_as_labels(annotator, tmp_path):
    (tmp_path / "summary.txt").write_text(SUMMARY)
    found = map_labels(annotator, tmp_path / "summary.txt")
    assert found.batch.names() == ["P15056:V600E", "P04637:P72R"]
    assert found.labels.tolist() == [1, 0] and found.lines == {"other_assembly": [2]}


class Frame(dict):
    """What the API uses of a data frame: it iterates over its titles."""

    columns = property(list)


def test_python_gives_one_row_for_each_input(annotator):
    site = ("7", 140753336.0, "A", "T")
    named = namedtuple("Row", "Index alt ref pos chrom")(0, *site[::-1])
    good = ["BRAF V600E", site, named, ("BRAF", "V600E"), {"gene": "BRAF", "change": "V600E"}]
    bad = ["", None, float("nan"), "# x", "TP53", ("BRAF", None), 7]
    rows = annotator.score(iter([*bad, *good, *bad]))
    assert [row["hgvsp"] for row in rows] == [None] * 7 + [BRAF[0]] * 5 + [None] * 7
    assert annotator.score([]) == [] and len(annotator.score(None)) == 1
    frame = Frame(Variant=["V600E", None, "R175H"], Gene=["BRAF", None, "TP53"])
    assert [row["hgvsp"] for row in annotator.score(frame)] == [BRAF[0], None, "p.Arg175His"]
    with pytest.raises(sapannot.UsageError, match="sets of columns"):
        annotator.score(Frame(a=[1]))
