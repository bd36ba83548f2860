"""A case on the server: its ranked list, its variants' pages, and the search."""

import html
import re

import numpy as np
import pytest
from helpers import table, vcf

from sapannot import Lane
from sapannot.context import Context
from sapannot.errors import DataError
from sapannot.genes.settled import data_folder
from sapannot.report.annotated import with_genes
from sapannot.report.page import report_page
from sapannot.report.shortlist import Selection, ShortList
from sapannot.server import lists
from sapannot.server.app import create_app
from sapannot.server.site import Settings, Site
from sapannot.server.user_vcf import UserTrack

CASE = vcf(
    "7 140753336 A T . GT 1/1",
    "7 140753337 C T . GT 0/1",
    "7 140753355 C G,T . GT 0/2",
    "7 140753274 A G . GT 0/0",
    "7 140924682 C T FAIL GT 0/1",
    "7 140924681 C T . GT 0/1",
    "7 117559590 ATCT A . GT 0/1",
    "11 32392032 G A . GT 0/1",
    "17 7676154 G C . GT 0/1",
    samples=1,
).replace(".\tFAIL", "RefCall\t.")


@pytest.fixture(scope="module")
def context(no_user_data):
    return Context()


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    (file := tmp_path_factory.mktemp("case") / "case.vcf").write_text(CASE.replace("S0", "SECRET"))
    return file


@pytest.fixture(scope="module")
def client(context, file):
    track = UserTrack(with_genes(context), file, "case", [])
    return create_app(Site(context, [track], Settings(""))).test_client()


def words(client, path, status=200):
    reply = client.get(path, follow_redirects=True)
    assert reply.status_code == status
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", reply.text)).split())


def test_the_list_is_that_of_the_report_without_its_calls(client, file, run):
    text = client.get("/api/list/case.tsv").text
    served, reported = table(text), table(run("report", file).stdout)
    calls = ("sample", "genotype", "depth", "allele_fraction")
    assert served == [{k: v for k, v in row.items() if k not in calls} for row in reported]
    rows = client.get("/api/list/case").json["rows"]
    assert [row["variant"] for row in rows] == [row["variant"] for row in served]
    assert len(rows) == 7 and not re.search("SECRET|[01]/[12]\\b", text + str(rows))
    for link in rows[0]["links"].values():
        assert client.get(link).status_code == 200


def test_the_list_sorts_filters_and_pages(client, monkeypatch):
    def genes(query):
        return [row["gene"] for row in client.get(f"/api/list/case?{query}").json["rows"]]

    assert genes("q=cystic+deletion") == ["CFTR"] and genes("tier=6") == ["TP53"]
    assert genes("sort=gene") == sorted(genes("")) == genes("sort=gene&reverse=1")[::-1]
    scores = [
        row.get("score_max", -1) for row in client.get("/api/list/case?sort=score").json["rows"]
    ]
    assert scores == sorted(scores, reverse=True)
    whole = genes("")
    monkeypatch.setattr(lists, "PAGE_ROWS", 4)
    assert genes("page=1") + genes("page=2") == whole and genes("page=9") == whole[4:]
    for query in ("sort=x", "tier=8", "page=0"):
        assert client.get(f"/api/list/case?{query}").status_code == 400


@pytest.mark.parametrize("path", ["/list/case", "/api/list/case", "/api/list/case.tsv"])
def test_other_sites_see_no_list(client, path):
    assert client.get(path, headers={"Origin": "https://other.example"}).status_code == 404


def test_only_called_alleles_are_shown_as_the_users(client):
    called = {"7-140753336-A-T", "7-140753337-C-T", "7-140753355-C-T", "7-140924681-C-T"}
    (track,) = client.get("/api/protein/BRAF/variants").json
    drawn = client.get("/api/igv/case/variants?chr=7&start=140700000&end=141000000").json
    assert {one["variant"] for one in track["variants"]} == {x["Variant"] for x in drawn} == called
    assert "Yours" not in words(client, "/variant/7-140753355-C-G")
    # The track itself keeps every record.
    assert len(client.get("/api/region/case/7:140700000-141000000").json["features"]) == 7


def test_a_joint_change_reaches_the_track_and_the_pages(client):
    (feature,) = client.get("/api/region/case/7:140753337-140753337").json["features"]
    assert feature["hgvsp"] == "p.Val600Lys" and feature["joint"].startswith("p.Val600Lys:")
    assert (
        "joint=p.Val600Lys" in client.get("/das/case/features?segment=7:140753337,140753337").text
    )
    for name in ("chr7:140753337:C:T", "BRAF:V600K"):
        assert "Together they would make p.Val600Lys" in words(client, f"/variant/{name}")
    # Another spelling of the user's deletion.
    assert "Yours case 7-117559590-ATCT-A" in words(client, "/variant/7-117559591-TCTT-T")


def test_a_protein_marks_the_variants_of_an_isoform_that_shares_the_residue(client, pack):
    (track,) = client.get("/api/protein/P19544/variants").json
    ((position, name),) = [(one["position"], one["hgvsp"]) for one in track["variants"]]
    assert name == "p.Arg463Ter" and position == 390
    assert pack.sequence(pack.find("P19544"))[position - 1] == "R"


def test_a_variants_page_leads_with_the_worst_and_says_what_is_known(client):
    page = words(client, "/variant/11-89178528-C-A")
    assert "may be stop gained" in page and "≤" not in page and "p.Ser192Ter" in page
    assert "At residue 508 1,480" in words(client, "/variant/7-117559590-ATCT-A")
    assert "Nearest to residue 620" in words(client, "/variant/7-140753274-A-G")
    page = words(client, "/variant/HBB:E7V")
    assert "pathogenic by its curators" in page and "(PM5) p.Glu7Lys" in page and " K* " in page


def test_a_confidence_never_reads_100_percent(client, annotator):
    surest = max(annotator.score([f"TP53:C176{new}" for new in "DWRP"] + ["OR4F5:Q81R"]),
                 key=lambda row: row["confidence"])  # fmt: skip
    assert surest["confidence"] >= 0.995
    assert "over 99% confidence" in words(client, f"/variant/{surest['variant']}")


def test_pages_say_to_restart_after_a_setup(client):
    assert "Restart the server" not in words(client, "/")
    (stored := data_folder() / f"genome-GRCh38-{'0' * 12}.sap").touch()
    try:
        assert "Restart the server" in words(client, "/")
    finally:
        stored.unlink()


def test_lanes_of_known_variants_named_domains_and_a_plugins_own(client, context, monkeypatch):
    lanes = {lane["title"]: lane for lane in client.get("/api/protein/BRAF").json["lanes"]}
    (known,) = (one for one in lanes["Known pathogenic"]["ranges"] if one["start"] == 600)
    assert "V600E" in known["label"].split("|")
    assert any("kinase" in one["name"] for one in lanes["Domains"]["ranges"])

    def own(self, column):
        yield Lane("log_ratio", "Mine", "", column("log_ratio") * 0 + 0.25)
        yield Lane("start", "Start", "", np.where(np.arange(147) < 3, "first", ""))

    monkeypatch.setattr(type(context.plugins.features["substitution"]), "lanes", own)
    lanes = {lane["title"]: lane for lane in client.get("/api/protein/HBB").json["lanes"]}
    assert lanes["Start"]["ranges"] == [{"start": 1, "end": 3, "label": "first"}]
    mine = lanes["Mine"]
    assert mine["column"] == "substitution.log_ratio" and mine["values"][9] == 0.25


def test_search_tells_the_assembly_or_offers_both(client):
    page = words(client, "/search?q=17-7578190-T-C")
    assert "GRCh37 : TP53 p.Tyr220Cys" in page and "GRCh38 : EIF4A1 p.Val341Ala" in page
    assert "On GRCh37, the same name is TP53" in words(client, "/variant/17-7578190-T-C")
    page = words(client, "/search?q=chr7:140453136 A>T")
    assert "BRAF p.Val600Glu" in page and "so it is read on GRCh37" in page
    assert "HBB p.Glu7Val" in words(client, "/search?q=NM_000518.5(HBB):c.20A>T (p.Glu7Val)")


@pytest.mark.parametrize(
    "name",
    ["BRAF A600E", "BRAF V9999E", "NOGENE V600E", "7-140753336-G-T", "99-5-A-T", "rs4000000000"],
)
def test_a_refusal_is_in_plain_words(client, name):
    page = words(client, f"/search?q={name}", 404)
    assert "Nothing found" in page and not re.search(r"`|[a-z]_[a-z]", page)


def test_a_vcf_of_no_known_assembly_is_no_track(context, tmp_path):
    (file := tmp_path / "x.vcf").write_text(vcf("1 10583 G A", header=""))
    with pytest.raises(DataError, match="give --assembly"):
        UserTrack(context, file, "x", [])
    assert UserTrack(Context(assembly="hg19"), file, "x", []).assembly.name == "GRCh37"


def test_odd_records_and_numbers_in_json(context, tmp_path):
    records = [
        "7 0 N .[7:5[ . GT 0/1",
        "7 140753336 a t . DP:GT 3:0/1",
        "7 140753337 C T . DP:GT 1:0/0",
    ]
    (file := tmp_path / "odd.vcf").write_text(vcf(*records, samples=1))
    track = UserTrack(with_genes(context), file, "odd", [])
    client = create_app(Site(context, [track], Settings(""))).test_client()
    telomere, lower, _ = client.get("/api/region/odd/7").json["features"]
    assert (telomere["id"], telomere["start"]) == ("7-0-N-.[7:5[", 1)
    assert (lower["id"], lower["loeuf"]) == ("7-140753336-A-T", 0.216)
    assert isinstance(lower["gene_pathogenic"], int)
    assert [row["variant"] for row in client.get("/api/list/odd").json["rows"]] == [lower["id"]]


def test_search_suggests_symbols_of_mixed_case(client):
    assert "C9orf40" in words(client, "/search?q=c9orf")
    assert "p53 may mean this protein. TP53" in words(client, "/search?q=p53")


def test_only_the_served_list_has_a_download(client, context, file):
    page = report_page(context, ShortList(with_genes(context), file, Selection()), explained=1)
    assert 'id="download"' in client.get("/list/case").text and 'id="download"' not in page
