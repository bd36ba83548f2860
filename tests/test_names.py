"""A name gives the right variant, or no score and a note that says what to type."""

import gzip
import random

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from made_up import gff3
from read_back import plain_name, read_back
from test_engine import rows_of, seeded_alleles

import sapannot
from sapannot.build.versions import build_versions
from sapannot.consequence.effects import NOTES
from sapannot.genes.versions import UNCHANGED, unmoved_bases
from sapannot.lists.one_name import read_name

V600E = "BRAF p.Val600Glu"
READ = {
    "NM_004985.5(KRAS):c.35G>A (p.Gly12Asp)": "KRAS p.Gly12Asp",
    "MUTYH(NM_001048174.2):c.1103G>A (p.Gly368Asp)": "MUTYH p.Gly368Asp",
    "MUTYH c.1187G>A": "MUTYH p.Gly396Asp",
    "NC_000007.14:140753335:A:T": V600E,
    "NC_000007.14:140753335:1:T": V600E,
    "NC_000007.14(NM_004333.6):c.1799T>A": V600E,
    "chr7(GRCh38):g.140753336A>T": V600E,
    "7-140753336-N-T": V600E,
    "BRAF 7-140753336-A-T c.1799T>A V600E": V600E,
    "BRAF (p.V600E)": V600E,
    "BRAF:NM_004333:exon15:c.T1799A:p.V600E": V600E,
    "rs113488022 BRAF V600E": V600E,
    "BRAF c.1798_1799GT>AA (p.V600K)": "BRAF p.Val600Lys",
    "chr7:g.140753335_140753337del": "BRAF p.Val600del",
    "CFTR F508del": "CFTR p.Phe508del",
    "CFTR \u0394F508": "CFTR p.Phe508del",
    "CFTR c.1521_1523delCTT (p.Phe508del)": "CFTR p.Phe508del",
    "NM_007294.4:c.5266dupC": "BRCA1 p.Gln1756ProfsTer74",
    "NM_007294.3(BRCA1):c.5266dup (p.Gln1756fs)": "BRCA1 p.Gln1756ProfsTer74",
    "BRCA1 Q1756Pfs*74": "BRCA1 p.Gln1756ProfsTer74",
    "BRCA1 c.181T>G, p.Cys61Gly": "BRCA1 p.Cys61Gly",
    "NM_000546.6:c.524G > A": "TP53 p.Arg175His",
    "NM_001126115.2:c.128G>A": "TP53 p.Arg175His",
    "NM_001126115.2:p.R43H": "TP53 p.Arg175His",
    "NM_000558.5:c.134C>T": "HBA1 p.Pro45Leu",
    "NM_000517.6:c.134C>T": "HBA2 p.Pro45Leu",
    "NM_000014.6(A2M):c.2998A>G": "A2M p.Ile1000Val",
    "HER2 V777L": "ERBB2 p.Val777Leu",
    "m.3460G>A": "MT-ND1 p.Ala52Thr",
    "NM_033360.4 12:25245350:C:T": "KRAS p.Gly12Asp",
}
REFUSED = {
    "NM_000546.6(TP53):c.215C>G (p.Arg175His)": "parts_disagree:the bases give p.Pro72Arg",
    "NM_000546.6(BRAF):c.524G>A": "parts_disagree:NM_000546.6 is not BRAF",
    "TP53 7-140753336-A-T": "parts_disagree:not in TP53",
    "BRAF 7-140753336-A-T c.1799T>C": "parts_disagree:the position is c.1799T>A",
    "CFTR c.1521_1523del (p.Ile507del)": "parts_disagree:the bases give p.Phe508del",
    "rs334 BRAF V600E": "parts_disagree:rs334 is 11-5227002-T-A",
    "F5 c.1691G>A": "ref_unconfirmed:c.1691 is A",
    "NM_007294.4:c.5266dupG": "ref_mismatch:c.5266 is C",
    "HBB E6V": "wild_type_mismatch:Pro6 (try E7V)",
    "TP53:c.96+111G>A": "no_such_intron:it has 109 bases",
    "P69905:c.134C>T": "ambiguous_variant:NM_000517.6 or NM_000558.5",
    "CACNA1C G406R": "ambiguous_variant:NM_000719.7 or NM_001167623.2",
    "7 140753336 A T,G": "ambiguous_variant:7 140753336 A T or 7 140753336 A G",
    "NC_000007.13:g.140453136A>T": "other_assembly:GRCh37",
    "NM_007294.3:c.5266dup": "other_version:give it on NM_007294.4",
    "NM_024426.4:c.1384C>T": "other_version:give it on NM_024426.6",
    "7:140753336:-:T": "unreadable:give the start and the end",
    "7 140753335 140753336 A T": "unreadable:length_of_REF",
    "BRAF c.1799_1801insA": "unreadable:an insertion needs two neighbours",
    "BRAF:c.[1799T>A];[1798G>A]": "unreadable",
    "rs99999999999": "unknown_rsid",
    "TP53": "unreadable:a gene without a change",
}


def test_names_that_are_read(annotator):
    rows = annotator.score(list(READ))
    assert {row["variant"]: f"{row['gene']} {row['hgvsp']}" for row in rows} == READ


def test_names_that_are_refused(annotator):
    rows = annotator.score(list(REFUSED))
    assert {row["variant"]: row["note"] for row in rows} == REFUSED
    assert {(row["effect"], row["score_max"], row["acmg"]) for row in rows} == {(None,) * 3}


def test_a_protein_name_at_a_junction_gets_no_benign_evidence(annotator):
    rows = annotator.score(["BRCA2 p.(Arg2336His)", "BRCA2 c.7007G>A"])
    assert {(row["note"], row["acmg"], row["class"]) for row in rows} == {
        ("near_splice", None, "neutral")
    }


def test_an_rsid_gets_a_row_for_each_allele(annotator):
    assert {"p.Val600Glu", "p.Val600Gly"} <= {r["hgvsp"] for r in annotator.score("rs113488022")}
    (row,) = annotator.score(["rs113488022"])
    choices = row["note"].removeprefix("ambiguous_variant:").split(" or ")
    assert annotator.score(choices) == annotator.score("rs113488022")


def test_another_version_is_noted_unless_its_numbering_moved(annotator, pack):
    (row,) = annotator.score("NM_000546.5:c.524G>A")
    assert (row["hgvsp"], row["note"]) == ("p.Arg175His", "other_version")
    assembly, moved = annotator.assembly("GRCh38"), unmoved_bases(pack)
    number = next(t for t in assembly.scored if moved.get(assembly.refseqs[t].split(b".")[0]) == 0)
    name = assembly.refseqs[number].decode()
    now, before = annotator.score([f"{name}:p.M1V", f"{name.split('.')[0]}.99:p.M1V"])
    assert now["effect"] == "start_lost"
    assert before["note"] == f"other_version:renumbered; give it on {name}"


def test_older_gene_models_tell_which_numbers_moved(made_up, tmp_path):
    same, later = made_up.genes[:2]
    later = later._replace(cds=range(later.cds.start + 6, later.cds.stop))
    (tmp_path / "old.gff3").write_text(gff3([same, later]).replace("version=3", "version=2"))
    for file in made_up.pack.glob("*.sap"):
        (tmp_path / file.name).symlink_to(file)
    list(build_versions(pack := sapannot.Pack(tmp_path), [("toy", tmp_path / "old.gff3")]))
    assert unmoved_bases(pack) == {b"TGENE0": UNCHANGED, b"TGENE1": 0}


def test_every_name_that_is_written_reads_back(made_up):
    alleles = [allele[1:] for allele in seeded_alleles(made_up, 1000, 3)]
    rows, score = rows_of(made_up.annotator, alleles), made_up.annotator.score
    spelled = dict.fromkeys(("variant", "pos", "ref", "alt"))
    for form in ("{transcript}:{hgvsc}", "{gene}({transcript}):{hgvsc} ({hgvsp})"):
        named = [row for row in rows if row["hgvsp"] or "hgvsp" not in form]
        back = score(map(form.format_map, named))
        assert [row | spelled for row in back] == [row | spelled for row in named]
    named = [row for row in rows if row["hgvsp"]]
    back = score(map("{gene}:{hgvsp}".format_map, named))
    assert len(named) > 300
    assert [(r["hgvsp"], r["score"]) for r in back] == [(r["hgvsp"], r["score"]) for r in named]


def test_other_joint_and_candidate_names_read_back(annotator, tmp_path):
    assembly, pick, lines = annotator.assembly("GRCh38"), random.Random(0), []
    for gene in ("CDKN2A", "MUTYH", "MECP2", "TYR", "GNAS", "BRAF"):
        places = assembly.mapper.coding_places(assembly.named(gene)[0])
        for place in sorted(pick.sample(places.tolist(), 60)):
            for at in (place, place + 1):
                code = assembly.dna.at(places[:1] * 0 + at).item()
                ref = pick.choice("ACGT") if code == 4 else "ACGT"[code & 3]
                site = assembly.contigs[at >> 32], (at & 0xFFFFFFFF) + 1, ".", ref
                alt = pick.choice("ACGT".replace(ref, ""))
                lines.append("\t".join(map(str, (*site, alt, *"...", "GT", "0/1"))))
    top = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tS\n"
    (tmp_path / "in.vcf").write_text(top + "\n".join(lines) + "\n")
    annotator.annotate_vcf(tmp_path / "in.vcf", tmp_path / "out.tsv")
    rows = [row for _, row in sapannot.read_table(tmp_path / "out.tsv", ["variant", "other"])]
    for column in ("other", "joint", "candidates"):
        names = [
            entry if column == "other" else f"{row['refseq']}:{entry}"
            for row in rows
            for entry in row[column].split("|")
            if "p." in entry and row["protein"] != "." and "ref_" not in row["note"]
        ]
        back = annotator.score(names)
        read = [row for row in back if not (row["note"] or "").startswith("ambiguous_variant")]
        assert len(read) > 10
        for row in read:
            _, change, *_, score = row["variant"].split(":")
            assert row["hgvsp"] == change
            assert score == "." or row["score_max"] == float(score)


def test_a_name_with_only_its_gene_may_be_on_an_older_isoform(annotator):
    told = ["NM_001165963.4:c.5195C>T", "SCN1A c.5195C>T p.P1732L"]
    # The first fits a later isoform too, and the second is known.
    others = ["BRCA1:c.4000G>C", "SCN1A:c.4942C>T", "TP53:c.-3G>A"]
    doubtful, *rows = annotator.score(["SCN1A:c.5195C>T", *told, *others])
    assert doubtful["note"] == "ambiguous_variant:NM_001165963.4 or NM_006920.6"
    assert not doubtful["score"] and all(row["hgvsc"] and not row["note"] for row in rows)


WORDS = """BRAF TP53 MT-ND1 NM_000546.5 NM_001126115.2 NC_000007.14 P04637-2 rs334 chr7 7 GRCh37
c. p. g. m. del ins dup inv fs ext Ter Met Arg V A C T N X 0 1 3 175 394 600 1799
140753336 999999999999 _ + - * = ? > : ; , / . ( ) [ ]"""
PIECES = [*WORDS.split(), " ", "\t", "\n", "\0", '"', "\u0663", "\ud800"]


@st.composite
def damaged_names(draw):
    name = draw(st.sampled_from([*READ, *REFUSED]))
    for _ in range(draw(st.integers(1, 2))):
        at = draw(st.integers(0, len(name)))
        name = name[:at] + draw(st.sampled_from(PIECES)) + name[at + draw(st.integers(0, 4)) :]
    return name


@settings(max_examples=10)
@given(st.lists(damaged_names() | st.lists(st.sampled_from(PIECES)).map("".join), min_size=30))
@example(
    ["", "#x", "##fileformat=VCFv4.2", "A" * 200_000, "A " * 12_000, "TP53:p.=", "TP53:p.Ter394del"]
)
def test_any_text_gets_one_row(annotator, names):
    rows = annotator.score(names)
    assert len(rows) == len(names)
    assert all(row["effect"] or (row["note"] and not row["score_max"]) for row in rows)


def test_one_name_tells_its_assemblies_or_what_to_type():
    context = sapannot.Annotator()
    fits = {
        "NC_000007.13:g.140453136A>T": ("GRCh37",),
        "7-140453136-A-T": ("GRCh37",),
        " BRAF  V600E": ("GRCh38", "GRCh37"),
    }
    assert {name: read_name(context, name).assemblies for name in fits} == fits
    assert read_name(context, "7-100-A-T").depends
    assert "E7V" in read_name(context, "HBB E6V").refusal
    assert len(read_name(context, "rs113488022").choices) > 1
    for name in [*REFUSED, "7-140753336-G-T", "Un-100-A-T", "NOSUCH1 V2E", ""]:
        found = read_name(context, name)
        assert bool(found.refusal) != bool(found.assemblies)
        assert not any(word in found.refusal for word in ("`", *(n for n in NOTES if "_" in n)))


@pytest.mark.parametrize(
    ("table", "build", "step"),
    [
        ("embeddable/known_clinvar.GRCh38.tsv.gz", "GRCh38", 700),
        ("external/names/clinvar_indels.GRCh37.tsv.gz", "GRCh37", 50),
    ],
)
def test_clinvar_in_each_spelling_and_layout(data, table, build, step):
    with gzip.open(data / table, "rt") as file:
        header, *lines = (line.rstrip("\n").split("\t") for line in file)
    rows = [dict(zip(header, line, strict=True)) for line in lines[::step]]
    sites = [{key: row[key] for key in ("chrom", "pos", "ref", "alt")} for row in rows]
    counts, wrong = read_back(sapannot.Annotator(assembly=build), sites, build)
    assert not wrong and len(set(map(plain_name, sites))) > 80
    assert all(count["read"] >= 0.9 * count.total() for count in counts.values())
