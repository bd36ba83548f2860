"""Who may read what, and what bad requests and bad options get."""

import os
import socket
from urllib.parse import quote

import pytest
from clients.serving import patient_file, serving
from helpers import BRAF, vcf
from hypothesis import given, settings
from hypothesis import strategies as st

from sapannot.server.site import Settings
from sapannot.server.user_vcf import track_names

FRIEND, STRANGER = "https://friend.example", "https://stranger.example"
PRIVATE = [
    "/tracks/patient.vcf.gz",
    "/tracks/patient.vcf.gz.tbi",
    "/das/patient/features?segment=7",
    "/api/region/patient/7",
    "/api/igv/patient/variants?chr=7&start=0&end=200000000",
]
LISTS = ["/das/sources", "/das/dsn", "/api/sources", "/api/protein/BRAF/variants"]
LISTS += ["/tracks/GRCh38.igv.json", "/tracks/GRCh38.jbrowse.json"]
PLUGIN = """
from sapannot import Column, FeaturePlugin, hookimpl

class Markup(FeaturePlugin):
    name, description = "markup", '"><b id=plugin>'

    def columns(self):
        yield Column("words", "text", "<b id=plugin>", lambda b: ["<b id=plugin>"] * len(b))

    def explain(self, values, wild, mutant):
        if mutant == "Trp":
            raise ValueError("PRIVATE DETAIL")
        yield values["words"]

@hookimpl
def sapannot_features():
    return [Markup()]
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guards")
    (folder / "markup.py").write_text(PLUGIN)
    options = ["--allow-origin", FRIEND, "--allow-host", "Lab.example"]
    options += ["--plugin", folder / "markup.py", "--disable-plugin", "interaction"]
    with serving(patient_file(folder), *options) as server:
        yield server


def test_the_host_header_is_checked(server):
    for host in ("localhost", f"lab.example:{server.port}", "[::1]:80"):
        server.get("/", Host=host)
    for host in ("rebound.example", "localhost.example", "127.0.0.1@x", "192.0.2.1", ""):
        for path in ("/", "/das/sources", "/static/style.css", PRIVATE[0]):
            reply = server.get(path, 400, Host=host)
            assert "Access-Control-Allow-Origin" not in reply.headers
            # Waitress 3.1 itself refuses what is no host name at all.
            assert "--allow-host" in reply.text or host in ("127.0.0.1@x", "")
    shared = Settings("", any_address=True)
    assert shared.allows_host("192.0.2.1:8000") and not shared.allows_host("rebound.example")


@pytest.mark.parametrize(
    "path",
    ["/das/sapannot_GRCh38/types", "/api/variant/BRAF:V600E", "/tracks/sapannot_GRCh38.vcf.gz.tbi"],
)
def test_scores_may_be_read_from_any_origin(server, path):
    headers = server.get(path, Origin=STRANGER).headers
    assert headers["Access-Control-Allow-Origin"] == "*"
    assert "Content-Range" in headers["Access-Control-Expose-Headers"]
    headers = server.get(path, method="OPTIONS", Origin=STRANGER).headers
    assert "Range" in headers["Access-Control-Allow-Headers"]


@pytest.mark.parametrize("path", PRIVATE)
def test_a_users_track_is_only_for_the_named_origins(server, path):
    assert "Access-Control-Allow-Origin" not in server.get(path).headers
    assert server.get(path, Origin=FRIEND).headers["Access-Control-Allow-Origin"] == FRIEND
    for origin in (STRANGER, "null", f"{FRIEND}.example"):
        assert "Access-Control-Allow-Origin" not in server.get(path, 404, Origin=origin).headers
    for origin, allowed in ((FRIEND, FRIEND), (STRANGER, None)):
        preflight = server.get(path, method="OPTIONS", Origin=origin).headers
        assert preflight["Access-Control-Allow-Origin"] == allowed


@pytest.mark.parametrize("path", LISTS)
def test_other_origins_do_not_learn_a_tracks_name(server, path):
    own = server.get(path)
    assert "patient" in own.text and "Access-Control-Allow-Origin" not in own.headers
    assert "patient" not in server.get(path, Origin=STRANGER).text


def test_pages_are_not_for_other_origins(server):
    headers = server.get("/", Origin=FRIEND).headers
    assert "Access-Control-Allow-Origin" not in headers
    assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]


@pytest.mark.parametrize(
    "path",
    [
        "/static/../app.py",
        "/static/%2e%2e/app.py",
        "/static/..%2ftemplates/base.html",
        "/tracks/../static/style.css",
        "/tracks/patient.vcf",
        "/tracks/GRCh38.sap",
        "/tracks/..%2fpatient.vcf.gz",
        "/tracks/sapannot_protein.vcf.gz",
        "/tracks/GRCh38.fa",
        "/igv.js",
    ],
)
def test_no_path_reaches_another_file(server, path):
    assert server.get(path, 404).body


def test_text_from_requests_vcfs_and_plugins_is_escaped(server):
    markup = quote("<b id=request>\"'", "")
    for path in ("/search?q=", "/variant/", "/protein/", "/genome?locus=", "/?assembly="):
        assert "<b id" not in server.get(path + markup, None).text
    reply = server.xml(f"sapannot_GRCh38/features?segment={markup}%00%01;feature_id={markup}")
    assert [one.get("id") for one in reply[0]] == ["<b id=request>\"'", "<b id=request>\"'??"]
    page = server.get("/variant/BRAF:V600E").text
    assert "&lt;b id=plugin&gt;" in page and "<b id=plugin" not in page
    assert "<img" not in server.get(PRIVATE[-1]).text


def test_a_plugin_that_fails_or_is_off_harms_nothing_else(server):
    assert "PRIVATE" not in server.get("/variant/BRAF:V600W", 500).text
    titles = [lane["title"] for lane in server.json("/api/protein/BRAF")["lanes"]]
    assert "Conservation" in titles and "Interacting regions" not in titles


PLACES = [
    "/search?q=",
    "/variant/",
    "/protein/BRAF?assembly=",
    "/genome?locus=",
    "/genome?locus=7:",
    "/genome?assembly=hg19&from=hg38&locus=MT:",
    "/variant/7-140753336-A-T?from=",
    "/api/variant/7-",
    "/api/protein/",
    "/api/region/patient/7:",
    "/api/region/sapannot_protein/P69905:",
    "/api/region/sapannot_GRCh38/MT:1-9?bins=",
    "/api/igv/sapannot_GRCh38/mean?chr=MT&end=9&start=",
    "/das/sapannot_GRCh38/features?segment=MT:",
    "/das/sapannot_protein/features?feature_id=P69905:",
    "/das/patient/types?segment=7:",
    "/das/sapannot_GRCh38/entry_points?rows=",
    "/tracks/",
]
ODD = [
    "0",
    "1",
    "9" * 25,
    "9" * 5000,
    "-",
    ",",
    ":",
    ".",
    "A",
    "e",
    "inf",
    "nan",
    "\0",
    "²",
    "٣",
    " ",
]


@settings(max_examples=25)
@given(st.text(max_size=9) | st.lists(st.sampled_from(ODD), max_size=5).map("".join))
def test_no_request_makes_the_server_fail(server, text):
    for place in PLACES:
        assert server.get(place + quote(text, ""), None).status < 500, place


def test_too_much_is_summarised_or_refused(server):
    titin = server.json("/api/region/sapannot_GRCh38/2:178527012-178804642")["features"]
    assert len(titin) <= 1000 and {feature["type"] for feature in titin} == {"summary"}
    assert "2000" in server.json(f"/api/variant/7-1-A-{'C' * 3000}", 400)["error"]
    assert server.get("/api/sources", 405, method="DELETE").headers["Allow"]
    server.get("/das/sources", 413, method="POST", **{"Content-Length": "100000"})


def test_track_names_are_safe_and_differ():
    files = ["a/x.vcf.gz", "b/X.bcf", "sapannot_GRCh38.vcf", "sources.vcf", "-", "<é> 1.vcf"]
    assert track_names(files) == ["x", "X_2", "my_sapannot_GRCh38", "my_sources", "variants", "1"]


def test_it_leaves_no_file_behind_and_serves_a_vcf_without_records(tmp_path):
    (tmp_path / "empty.vcf").write_text(vcf())
    (temporary := tmp_path / "temporary").mkdir()
    with serving(tmp_path / "empty.vcf", env={**os.environ, "TMPDIR": str(temporary)}) as server:
        assert server.das_features("empty", "segment=7") == []
        assert server.json("/api/list/empty")["total"] == 0
        # What has no name while the server runs cannot outlast a kill.
        assert not list(temporary.iterdir())


def test_bad_options_and_files_get_one_line(run, tmp_path):
    (tmp_path / "bad.vcf").write_text(vcf(BRAF, "7 x A T"))
    assert "bad.vcf, line 5" in run("serve", tmp_path / "bad.vcf", status=1).stderr
    assert "no origin" in run("serve", "--allow-origin", "igv.org", status=2).stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "cannot listen" in run("serve", "--port", taken.getsockname()[1], status=1).stderr
