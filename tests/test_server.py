"""The JSON API, the track files and the pages."""

import gzip
import random
import re
import shutil
import socket
import subprocess
from contextlib import ExitStack
from http.client import HTTPResponse

import pysam
import pytest
from clients.serving import patient_file, serving
from helpers import body, infos, vcf, without_keys
from hypothesis import given
from hypothesis import strategies as st

from sapannot import Substitutions
from sapannot.files import BGZF_END
from sapannot.server.igv_variants import severity
from sapannot.server.live_vcf import LiveVcf, _bgzf
from sapannot.server.load import MOST_DOWNLOADS
from sapannot.tracks import colours
from sapannot.tracks.browsers import contig_names
from sapannot.vcf.region import Region


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(patient_file(tmp_path_factory.mktemp("server")), "--keep-info", "CLIN") as server:
        yield server


def bcftools_region(server, track, region, folder):
    if not shutil.which("bcftools"):
        pytest.skip("needs bcftools, which .ci/clients installs")
    command = ["bcftools", "view", "-r", region, f"{server.url}tracks/{track}.vcf.gz"]
    return subprocess.check_output(command, cwd=folder, text=True)


def test_bcftools_reads_a_region_of_a_users_vcf(server, tmp_path):
    text = bcftools_region(server, "patient", "chr7:140753337-140753400", tmp_path)
    assert [line.split("\t")[1] for line in body(text)] == ["140753337", "140753355"]
    assert infos(text)[1]["hgvsp"] == "p.Asp594His,p.Asp594Asn"


def test_bcftools_reads_the_score_track_with_the_values_of_vcf(server, run, tmp_path):
    text = bcftools_region(server, "sapannot_GRCh38", "7:140734597-140924703", tmp_path)
    listed = server.json("/api/region/sapannot_GRCh38/7:140734597-140924703")["features"]
    names = ["-".join(line.split("\t")[at] for at in (0, 1, 3, 4)) for line in body(text)]
    assert len(names) > 4000 and names == [feature["id"] for feature in listed]
    again = infos(run("vcf", "-", input=vcf(*(n.replace("-", " ") for n in names))).stdout)
    for served, feature, expected in zip(infos(text), listed, again, strict=True):
        assert len({float(one.get("score", -1)) for one in (served, feature, expected)}) == 1
        assert served.keys() == expected.keys() and served["hgvsc"] == expected["hgvsc"]


@given(st.integers(0, 70_000), st.integers(100, 200_000))
def test_bgzf_is_padded_to_any_size(length, spare):
    data = random.Random(length).randbytes(length // 4).hex().encode() * 2
    packed = _bgzf(data, size := len(_bgzf(data)) + spare + spare // 100)
    assert len(packed) == size and gzip.decompress(packed) == data


def test_the_densest_windows_of_the_live_vcf_fit_and_are_indexed(annotator, tmp_path):
    """Many genes share these exons, which makes the longest records."""
    assembly = annotator.assembly("GRCh38")
    live = LiveVcf(annotator, assembly, contig_names(assembly))
    (index := tmp_path / "live.vcf.gz.tbi").write_bytes(live.index)
    with open(tmp_path / "live.vcf.gz", "wb") as file:
        file.write(next(live.read(0, live.size)))
        for contig, position in ((1, 233_767_100), (4, 141_494_900), (4, 140_978_900)):
            window = live._places.searchsorted((contig << 32) + position) - 1
            start, end = live._offsets[window], live._offsets[window + 3]
            file.seek(start)
            file.writelines(live.read(start, end))
        file.seek(live.size - len(BGZF_END))
        file.writelines(live.read(file.tell(), live.size))
    lines = list(pysam.TabixFile(file.name, index=str(index)).fetch("2", 233_767_040, 233_767_100))
    assert len(lines) > 100 and all("UGT1A" in line.partition("SAP_OTHER")[2] for line in lines)


@pytest.mark.parametrize("name", ["patient.vcf.gz", "sapannot_GRCh37.vcf.gz", "GRCh38.genes.bed"])
def test_byte_ranges(server, name):
    first = server.get(f"/tracks/{name}", 206, Range="bytes=0-299")
    later = server.get(f"/tracks/{name}", 206, Range="bytes=100-199")
    size = int(later.headers["Content-Range"].removeprefix("bytes 100-199/"))
    assert later.body == first.body[100:200] and "Content-Encoding" not in later.headers
    assert server.get(f"/tracks/{name}", method="HEAD").headers["Content-Length"] == str(size)
    assert server.get(f"/tracks/{name}", 416, Range=f"bytes={size}-").headers["Content-Range"]


def test_genotypes_and_whatever_tells_of_samples_are_never_served(server):
    text = gzip.decompress(server.get("/tracks/patient.vcf.gz").body).decode()
    assert "SECRET" not in text and "AC=" not in text and "FORMAT" not in text
    assert {line.count("\t") for line in body(text)} == {7}
    kept = [without_keys(line).split("\t")[7] for line in body(text)]
    assert kept == ["CLIN=bad", ".", ".", "END=140756000", ".", "."]


def test_the_protein_api(server, annotator):
    found = server.json("/api/protein/braf")
    column, scores = found["amino_acids"].index, found["score_thousandths"]
    assert scores[599][column("E")] / 1000 == annotator.score("BRAF:V600E")[0]["score"]
    assert scores[599][column("V")] is None and scores[0] == [None] * 20
    lanes = {lane["title"]: lane for lane in found["lanes"]}
    assert len(lanes["Conservation"]["values"]) == len(scores) == 766
    assert lanes["Accessibility"]["caveat"] == "predicted"
    assert lanes["Interacting regions"]["caveat"] == "exon-wide"
    assert any(s["start"] < 600 < s["end"] for s in lanes["Domains"]["ranges"])
    (track,) = server.json("/api/protein/BRAF/variants")
    # The two changes of residue 600 are in cis, as one is homozygous.
    marks = sorted((one["position"], one["mutants"]) for one in track["variants"])
    assert marks == [(594, "H"), (594, "N"), (600, "K"), (600, "K")]


@pytest.mark.parametrize(
    ("query", "page"),
    [
        ("tp53", "/protein/P04637"),
        ("BRAF+p.Val600Glu", "/variant/BRAF%20p.Val600Glu"),
        ("chr7:140753336:A/T", "/variant/chr7:140753336:A/T"),
        ("chr7:1,000-2,000", "/genome"),
        ("", "/"),
    ],
)
def test_search_leads_to_the_page(server, query, page):
    target = server.get(f"/search?q={query}", 302).headers["Location"]
    assert target.partition("?")[0] == page
    assert "sapannot" in server.get(target).text


def test_pages_say_what_is_wrong_or_open(server):
    assert "BRCA2" in server.get("/search?q=brca").text
    assert "Val600" in server.get("/variant/BRAF:A600E", 404).text
    assert "Only missense" in server.get("/variant/BRAF:V600*").text
    page = server.get("/variant/11-89284793-G-A").text
    assert "Why p.Arg402Gln would score" in page and "sapannot setup" in page
    assert "Touches no stored exon" in server.get("/variant/7-140753336-A-T?assembly=hg19").text


def test_conservation_is_blank_where_no_homolog_is_known(server, annotator, pack):
    batch = Substitutions.saturating(pack, range(0, len(pack), 100))[::19]
    none = (
        annotator.every_feature.columns("conservation")["conservation.homologs"].compute(batch) == 0
    )
    protein = batch.protein[1:][(none[1:] != none[:-1]) & (batch.position[1:] > 0)][0]
    (lane, *_) = server.json(f"/api/protein/{pack.accession(protein)}")["lanes"]
    blank = [position for position, value in enumerate(lane["values"]) if value is None]
    assert blank == batch.position[none & (batch.protein == protein)].tolist()


def opened_locus(server, query):
    text = re.search('data-locus="(.*?)"', server.get(f"/genome?{query}").text)[1]
    return Region.parse(text)


def test_the_genome_view_opens_on_a_gene_or_on_the_worst_variant(server):
    whole = Region.parse(server.json("/api/protein/SOD1")["loci"]["GRCh38"])
    assert opened_locus(server, "locus=sod1") == whole
    assert "neither one gene nor a region" in server.get("/genome?locus=NOGENE", 404).text
    for query, track in (("", "patient"), ("assembly=GRCh37", "sapannot_GRCh37")):
        contig, start, end = opened_locus(server, query)
        assert server.json(f"/api/region/{track}/{contig}:{start + 1}-{end}")["features"]
    assert "is on GRCh38, so it is not shown" in server.get("/genome?assembly=GRCh37").text


@pytest.mark.parametrize(
    ("page", "moved"),
    [
        ("/variant/7-140753336-A-T?", "/variant/7-140453136-A-T?assembly=GRCh37"),
        ("/variant/chr7:140753336%20A>T?", "/variant/7-140453136-A-T?assembly=GRCh37"),
        ("/variant/7-140753336-A-AC?", "/variant/7-140453136-A-AC?assembly=GRCh37"),
        ("/variant/BRAF:V600E?", "/variant/BRAF:V600E?assembly=GRCh37"),
        ("/variant/7-1000-A-T?", "/variant/7-1000-A-T?assembly=GRCh37"),
        ("/genome?locus=SOD1&", "/genome?assembly=GRCh37&locus=SOD1"),
        ("/genome?locus=chr7&", "/genome?assembly=GRCh37&locus=7"),
        (
            "/genome?locus=7:140753500-140753600&",
            "/genome?assembly=GRCh37&locus=7:140453300-140453400",
        ),
        ("/search?q=brca&", "/search?assembly=GRCh37&q=brca"),
    ],
)
def test_another_assembly_shows_the_same_thing(server, page, moved):
    assert server.get(f"{page}assembly=GRCh37&from=GRCh38", 302).headers["Location"] == moved


def test_another_assembly_does_not_lead_to_a_second_gene_of_the_same_protein(server):
    def genes(assembly, locus):
        found = server.json(f"/api/region/sapannot_{assembly}/{locus}")["features"]
        return {feature["gene"] for feature in found}

    for gene, locus in (("HBA2", "16:172900-173000"), ("HBA1", "16:176700-176800")):
        moved = server.get(f"/genome?locus={locus}&assembly=GRCh37&from=GRCh38", 302)
        there = moved.headers["Location"].partition("locus=")[2]
        assert genes("GRCh38", locus) == genes("GRCh37", there) == {gene}


def test_every_mark_stands_out_from_white_and_a_frameshift_from_an_intron():
    scored = [severity("missense_variant", n / 100, False) for n in range(101)]
    unscored = [
        severity(one, None, False) for one in (None, "inframe_deletion", "frameshift_variant")
    ]
    assert all(min(bytes.fromhex(colour[1:])) < 135 for _, colour in scored + unscored)
    assert len({colour for _, colour in unscored} - {colour for _, colour in scored}) == 3
    assert max(scored + unscored)[1] == colours.TRUNCATING


def test_igv_is_pinned_by_a_hash(server):
    page = server.get("/genome?locus=21")
    assert 'igv@3.8.10/dist/igv.min.js" integrity="sha384-' in page.text
    assert "igv@3.8.10" in page.headers["Content-Security-Policy"]


@pytest.mark.parametrize("assembly", ["GRCh38", "GRCh37"])
def test_every_address_in_a_configuration_answers(server, assembly):
    text = server.get(f"/tracks/{assembly}.jbrowse.json").text
    paths = [part.partition('"')[0] for part in text.split(server.url)[1:]]
    assert ("tracks/patient.vcf.gz" in paths) == (assembly == "GRCh38") and len(paths) >= 5
    for path in paths:
        server.get(f"/{path}", 206, Range="bytes=0-9")


@pytest.fixture(scope="module")
def with_fasta(tmp_path_factory):
    # The mitochondrion is short enough to make up.
    sequence, file = ("ATC" * 5523)[:16569], tmp_path_factory.mktemp("fasta") / "m.fa"
    file.write_text(">chrM\n" + "\n".join(sequence[n : n + 60] for n in range(0, 16569, 60)))
    with serving("--fasta", file, "--assembly", "GRCh38") as server:
        yield server, sequence


def test_a_fasta_settles_codons_and_is_served(with_fasta):
    server, sequence = with_fasta
    found = server.json("/api/region/sapannot_GRCh38/chrM:3400-3420")["features"]
    assert found and all(f["allele"][0] == sequence[f["start"] - 1] for f in found)
    assert server.json("/tracks/GRCh38.igv.json")["reference"]["indexURL"].endswith(".fa.fai")
    rows = (line.split("\t") for line in server.get("/tracks/GRCh38.fa.fai").text.splitlines())
    offset = next(int(row[2]) for row in rows if row[0] == "MT")
    served = server.get("/tracks/GRCh38.fa", 206, Range=f"bytes={offset - 7}-").text
    assert served == f"NN\n>MT\n{sequence}\n"
    server.get("/tracks/GRCh37.fa", 404)


def test_stalled_downloads_hold_up_no_one_and_are_limited(with_fasta):
    """Most are of the genome, which is computed as the score track is, but faster."""
    server, statuses = with_fasta[0], []
    with ExitStack() as stack:
        for name in ["sapannot_GRCh38.vcf.gz", *["GRCh38.fa"] * MOST_DOWNLOADS]:
            client = stack.enter_context(socket.create_connection(("127.0.0.1", server.port), 60))
            client.sendall(f"GET /tracks/{name} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
            reply = stack.enter_context(HTTPResponse(client))
            reply.begin()
            statuses.append(reply.status)
        assert statuses == [200] * MOST_DOWNLOADS + [503] and reply.headers["Retry-After"]
        assert server.json("/api/variant/BRAF:V600E")["gene"] == "BRAF"
        assert server.json("/api/region/sapannot_GRCh38/21?bins=10")["features"]
        server.get("/tracks/sapannot_GRCh38.vcf.gz", 206, Range="bytes=0-65535")
    # Those that hung up leave their places to others.
    replies = (server.get("/tracks/GRCh38.fa", None, Range="bytes=0-2000000") for _ in range(9999))
    assert any(reply.status == 206 for reply in replies)
