"""Variant lists in every spelling, and Ensembl's two formats."""

import gzip

import pytest
from helpers import EXAMPLE, table

import sapannot

TP53 = [
    "P04637:R273W",
    "P04637 R273W",
    "TP53 p.Arg273Trp",
    "tp53:p.(R273W)",
    "ENST00000269305:R273W",
    "ENST00000269305.9:p.R273W",
    "ENSP00000269305.4:p.Arg273Trp",
    "NM_000546:R273W",
    "NP_000537.3:p.Arg273Trp",
]
BRAF = [
    "chr7:140753336:A:T",
    "7-140753336-A-T",
    "chr7:g.140753336A>T",
    "NC_000007.14:g.140753336A>T",
    "chr7 140753336 a t",
    "NM_004333.6:c.1799T>A",
    "NM_004333.6(BRAF):c.1799T>A (p.Val600Glu)",
    "BRAF:c.1799T>A",
]


@pytest.mark.parametrize(("spellings", "change"), [(TP53, "p.Arg273Trp"), (BRAF, "p.Val600Glu")])
def test_spellings(annotator, spellings, change):
    rows = annotator.score(spellings)
    assert [row.pop("variant") for row in rows] == spellings
    # A variant in protein terms has no place on the genome, and is known by all its alleles.
    # One on a transcript is reported on that alone.
    own = "other", "chrom", "pos", "ref", "alt", "disease", "known_id", "known_same_change"
    rows = [row | dict.fromkeys(own) for row in rows]
    assert rows == [rows[0]] * len(rows) and rows[0]["hgvsp"] == change and rows[0]["score"] > 0.5


def test_previous_symbol_stops_and_introns(annotator):
    rows = annotator.score(
        ["PARK2:R275W", "TP53:R213*", "TP53:p.Arg213=", "TP53:M1V", "BRAF:c.1860+1G>A"]
    )
    assert rows[0]["gene"] == "PRKN"
    effects = ["stop_gained", "synonymous_variant", "start_lost", "splice_donor_variant"]
    assert [row["effect"] for row in rows[1:]] == effects


@pytest.mark.parametrize(
    ("variant", "note"),
    [
        ("TP53:A175H", "wild_type_mismatch:Arg175"),
        ("TP53:R999H", "past_end:393"),
        ("TP53:R0H", "past_end:393"),
        ("NOSUCH1:R175H", "unknown_gene"),
        ("NOSUCH1", "unknown_gene"),
        ("ENST00000504290:R175H", "other_isoform:P04637"),
        ("P04637-2:R175H", "other_isoform:P04637"),
        ("BRAF:c.1799+1G>A", "no_such_intron"),
        ("7-100-A-T", "not_coding"),
        ("Un-100-A-T", "unknown_contig"),
        ("7-140753336-G-T", "ref_mismatch"),
        ("TP53 is mutated", "unreadable"),
    ],
)
def test_a_row_with_a_note(annotator, variant, note):
    (row,) = annotator.score(variant)
    assert (row["note"], row["score"]) == (note, None)


def test_an_ambiguous_name_lists_the_choices(annotator, pack):
    name = next(
        n
        for n, kind, _ in pack.every_name()
        if kind == "previous" and n.isalnum() and len(pack.lookup(n)[1]) == 2
    )
    choices = "/".join(map(pack.accession, pack.lookup(name)[1]))
    assert annotator.score(f"{name}:M1V")[0]["note"] == f"ambiguous_gene:{choices}"


def test_a_bare_name_scores_all_substitutions(annotator):
    rows = annotator.score("INS")
    assert len(rows) == 110 * 19
    assert rows[-1] == annotator.score("INS:N110Y")[0] and rows[-1]["score"] is not None


def test_an_unplaced_protein_is_scored(annotator):
    protein = int((annotator.assembly("GRCh38").protein_transcript < 0).argmax())
    row = annotator.score(annotator.pack.accession(protein))[40]
    assert row["transcript"] is None and row["score"] is not None


@pytest.mark.parametrize(
    "content",
    [
        "BRAF V600E\r\n\r\nTP53 R175H",
        "BRAF V600E\rTP53 R175H\r",
        "note\tProtein change\tGene\n\tV600E\tBRAF\nx\tp.R175H\tTP53\n",
        "mut,wt,position,uniprot\nE,V,600,P15056\nH,R,175,P04637\n",
        "#CHROM,POS,ID,ALT,REF\n7,140753336.0,rs1,T,A\nTP53:R175H\n",
        "\ufeffMy variants, March;;\n;;\nGene;Change;Comment\n"
        '"BRAF";"V600E";seen twice\n;;\nTP53;R175H;\n',
        "chrom,pos,ref,alt\n7.0,140753336.0,A,T\nTP53:R175H\n",
        'gene,change,comment\nBRAF,V600E,"see ""also""\nKRAS\n"\nTP53,R175H,"two\nlines"\n',
        'BRAF,V600E,a 5" slide\nTP53,R175H,a 7" slide\n',
        "sample,gene,change\nS1,BRAF,V600E\nS2, TP53, R175H\n",
        'chrom\tpos\tref\talt\nchr7\t"140,753,336"\tA\tT\nTP53 R175H\n',
    ],
)
def test_lists_as_spreadsheets_save_them(run, content):
    rows = table(run("score", "-i", "-", input=content).stdout)
    assert [row["hgvsp"] for row in rows] == ["p.Val600Glu", "p.Arg175His"]


def test_unreadable_lines_get_a_row_and_stay_text(run):
    result = run(
        "score",
        "-i",
        "-",
        input="BRAF:V600Z\nBRAF:V600E\n=1+1\n@cmd\tx\n#N/A\n# a comment",
        status=1,
    )
    assert [row["variant"] for row in table(result.stdout)] == [
        "BRAF:V600Z",
        "BRAF:V600E",
        "'=1+1",
        "'@cmd x",
        "#N/A",
    ]
    assert "4 of the rows" in result.stderr


def test_a_bad_first_row_is_not_taken_for_a_title(run):
    text = "chrom;pos;ref;alt\n;(1-based);;\n7;140.753.336;A;T\nTP53:R175H\n"
    rows = table(run("score", "-i", "-", input=text, status=1).stdout)
    assert [row["note"] for row in rows] == ["unreadable", "."]


def test_arguments_that_the_shell_split(run):
    rows = table(run("score", "BRAF", "V600E", "7", "140753336", "A", "T", "INS", "C1R").stdout)
    assert rows[-1]["gene"] == "C1R"
    assert [row["variant"] for row in rows[:3]] == ["BRAF V600E", "7 140753336 A T", "INS:M1A"]


def test_a_long_protein_comes_whole_and_in_order_from_any_jobs(run, pack):
    text = "BRAF:V600E\nBRCA2\nTP53:R175H\n"
    one, two = (run("score", "-i", "-", "-j", jobs, input=text).stdout for jobs in (1, 2))
    every = sapannot.Substitutions.saturating(pack, [pack.find("BRCA2")]).names()
    names = ["BRAF:V600E", *(name.replace("P51587", "BRCA2") for name in every), "TP53:R175H"]
    assert one == two and [row["variant"] for row in table(one)] == names


def test_what_is_no_list(run):
    assert "is a file" in run("score", EXAMPLE, status=2).stderr
    assert "sapannot vcf" in run("ensembl", EXAMPLE, status=1).stderr
    assert "sapannot vcf" in run("score", "-i", EXAMPLE, status=1).stderr
    assert "UTF-8" in run("score", "-i", "-", input="BRAF:V600E".encode("utf-16"), status=1).stderr
    assert "no line is a variant" in run("score", "-i", "-", input="hello\n", status=1).stderr
    run("score", status=2)


DEFAULT = """\
7 140753336 140753336 A/T + rs113488022
7\t140753336\t140753336\tT/A/C\t-1
7 140753338 140753337 -/GTA 1
7 140753335 140753337 GTG/- -
7 140753000 140754000 DEL +
7 100 100 A/T
"""
GVF = """\
##gff-version 3
##gvf-version 1.07
##genome-build ensembl GRCh38
7\tdbSNP\tSNV\t140753336\t140753336\t.\t+\t.\tID=1;Variant_seq=T;Dbxref=dbSNP_156:rs113488022;Reference_seq=A
7\tdbSNP\tSNV\t140753336\t140753336\t.\t-\t.\tID=2;Reference_seq=T;Variant_seq=A,T,C
7\tdbSNP\tinsertion\t140753337\t140753337\t.\t+\t.\tID=3;Variant_seq=GTA;Reference_seq=-
7\tdbSNP\tdeletion\t140753335\t140753337\t.\t+\t.\tID=4;Variant_seq=-;Reference_seq=CAC
7\tDGVa\tcopy_number_loss\t140753000\t140754000\t.\t+\t.\tID=5
7\tdbSNP\tSNV\t100\t100\t.\t+\t.\tID=6;Variant_seq=T;Reference_seq=A
"""


@pytest.mark.parametrize(
    "content",
    [
        DEFAULT,
        gzip.compress(GVF.encode(), mtime=0),
        GVF.replace("\n", "\r\n"),
        "chr,start,end,allele,strand,id\n,,,\n"
        + DEFAULT.lower().replace(" ", ",").replace("\t", ","),
    ],
)
def test_ensembl(run, content):
    rows = table(run("ensembl", "-", input=content).stdout)
    assert rows[0]["variant"].endswith("+ rs113488022")
    assert [row["hgvsp"] for row in rows[:3]] == ["p.Val600Glu", "p.Val600Glu", "p.Val600Ala"]
    assert [row["effect"] for row in rows[3:5]] == ["inframe_insertion", "inframe_deletion"]
    assert [row["note"].split("|")[0] for row in rows[5:]] == ["symbolic_allele", "not_coding"]


def test_ensembl_problems(run):
    assert "NCBI36" in run("ensembl", "-", input=GVF.replace("GRCh38", "NCBI36"), status=1).stderr
    run("ensembl", "-", "--assembly", "GRCh37", input=GVF, status=1)
    rows = table(run("ensembl", "-", input=DEFAULT + "7 5 9 A/T +\n7 x\n", status=1).stdout)
    assert [row["note"] for row in rows[-2:]] == ["unreadable:length_of_REF", "unreadable"]


def test_scores_do_not_depend_on_the_batch(annotator):
    rows = annotator.score("TP53")
    assert all(annotator.score(row["variant"]) == [row] for row in rows[::97])


def test_columns_are_the_rows_turned(annotator):
    given = {"chrom": ["7", "7", None], "pos": [140753336, 5.0, 1], "ref": ["A", "A", "A"]}
    given["alt"] = ["T", "TT", "C"]
    rows, columns = annotator.score(given), annotator.score_columns(given)
    assert columns == {name: [row[name] for row in rows] for name in rows[0]}
    assert columns["pos"] == [140753336, 5, None] and columns["variant"][2] == "?:1:A:C"
    assert annotator.score_columns([]) == {name: [] for name in columns}
    with pytest.raises(sapannot.UsageError, match="differ in length"):
        annotator.score(given | {"alt": ["T"]})


def test_the_api_is_what_it_lists():
    assert all(getattr(sapannot, name) for name in sapannot.__all__)


@pytest.mark.parametrize(
    ("command", "top", "line"),
    [
        (["score", "-i"], "A title\nchange,gene,note\n", "V600E,BRAF,{}\n"),
        (["ensembl"], "A title\n", "7 140753336 140753336 A/T + {}\n"),
    ],
)
def test_workers_read_as_the_top_of_the_file_says(run, command, top, line):
    text = top + line.format("x" * 300) * 10_000 + "A title\n"
    one, two = (run(*command, "-", "-j", jobs, input=text, status=1).stdout for jobs in (1, 2))
    rows = [(row["hgvsp"], row["note"]) for row in table(two)]
    assert one == two and rows == [("p.Val600Glu", ".")] * 10_000 + [(".", "unreadable")]
