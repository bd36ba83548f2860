"""Settling open codons, from files and from a server on loopback."""

import gzip
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from helpers import back_translated, body, infos, table, vcf

import sapannot
from sapannot.genes.assembly import LAST_POSITION

OPEN = "17-7675088-C-T"


@pytest.fixture
def home(tmp_path):
    return {"SAPANNOT_DATA": tmp_path / "data", "no_proxy": "127.0.0.1"}


@pytest.fixture(scope="module")
def cds(pack):
    """A CDS of TP53 in which Arg175 is CGC, with a title as in Ensembl's files."""
    coding = back_translated(pack.sequence(pack.find("TP53")))
    title = ">ENST00000269305.8 cds chromosome:GRCh38:17:7668402:7687538:-1 gene:ENSG00000141510.17"
    return (
        f"{title} gene_biotype:protein_coding gene_symbol:TP53\n{coding[:522]}CGC{coding[525:]}\n"
    )


@pytest.fixture
def mirror():
    """A server of `files`, by path. It promises `extra` bytes more than it sends."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            content = server.files.get(self.path, b"")
            self.send_response(200 if content else 404)
            self.send_header("Content-Length", len(content) + server.extra)
            self.end_headers()
            self.wfile.write(content)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.extra, server.url = {}, 0, f"http://127.0.0.1:{server.server_port}/pub"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


PATH = "/pub/{}release-97/fasta/homo_sapiens/cds/Homo_sapiens.{}.cds.all.fa.gz"
PATH_38, PATH_37 = PATH.format("", "GRCh38"), PATH.format("grch37/", "GRCh37")


def test_download_settles_both_assemblies(run, home, mirror, cds):
    assert "sapannot setup --assembly GRCh38" in run("score", OPEN, env=home).stderr
    # In the older gene set, the same CDS may belong to another transcript of the gene.
    older = cds.replace("GRCh38", "GRCh37").replace("ENST00000269305", "ENST00000445888")
    mirror.files = {PATH_38: gzip.compress(cds.encode()), PATH_37: gzip.compress(older.encode())}
    assert run("setup", "--mirror", mirror.url, env=home).stderr.count("genes are exact") == 2
    for variant, assembly in ((OPEN, "GRCh38"), ("17-7578406-C-T", "GRCh37")):
        result = run("score", variant, "--assembly", assembly, env=home)
        assert table(result.stdout)[0]["hgvsp"] == "p.Arg175His"
        assert "codons:pack+cds:ensembl-97" in result.stdout


@pytest.mark.parametrize("fault", ["missing", "interrupted", "corrupt", "a web page"])
def test_a_bad_download_changes_nothing(run, home, mirror, cds, fault):
    packed = gzip.compress(cds.encode())
    broken = {"missing": b"", "corrupt": packed[:-6] + bytes(6), "a web page": b"<html>"}
    mirror.files, mirror.extra = {PATH_38: broken.get(fault, packed)}, 9 * (fault == "interrupted")
    run("setup", "--mirror", mirror.url, "--assembly", "GRCh38", env=home, status=1)
    assert not home["SAPANNOT_DATA"].exists()


def test_sequences_are_checked(run, home, cds, tmp_path):
    title, coding = cds.split("\n")[:2]
    (tmp_path / "cds.fa").write_text(f"{title}\n{coding[1:]}A\n")
    assert "no sequence" in run("setup", "--cds", tmp_path / "cds.fa", env=home, status=1).stderr
    (tmp_path / "cds.fa").write_text(cds.replace("GRCh38", "GRCh37"))
    assert "is on GRCh37" in run("setup", "--cds", tmp_path / "cds.fa", env=home, status=1).stderr


def test_ensembl_cds_leaves_no_codon_open(run, home, data, monkeypatch):
    source = data / "external/genome/ensembl110_cds.partial.fa.gz"
    run("setup", "--cds", source, env=home)
    lengths = {title.split(".")[0].encode(): len(s) for title, s in sapannot.read_fasta(source)}
    monkeypatch.setenv("SAPANNOT_DATA", str(home["SAPANNOT_DATA"]))
    assembly = sapannot.Annotator().assembly("GRCh38")
    covered = [
        assembly.states[assembly.codon_start[number] : assembly.codon_start[number + 1]].all()
        for number, name in enumerate(assembly.transcripts.tolist())
        if lengths.get(name.split(b".")[0]) == assembly.coding_length[number]
        and assembly.protein[number] >= 0
    ]
    assert len(covered) > 7000 and all(covered)


def test_setup_with_a_genome_equals_the_option(run, home, data, annotator):
    fasta, assembly = data / "external/genome/GRCh38.chr21.fa.gz", annotator.assembly("GRCh38")
    dna = next(sapannot.read_fasta(fasta))[1].decode().upper()
    starts = assembly.exon_start[assembly.exon_start >> 32 == assembly.contig_number("21")]
    positions = [at + step for at in (starts & LAST_POSITION).tolist() for step in (3, 4, 5)]
    text = vcf(*(f"21 {at + 1} {dna[at]} A,C,G,T" for at in positions))
    plain, with_option = run("vcf", "-", input=text), run("vcf", "-", "--fasta", fasta, input=text)
    run("setup", "--fasta", fasta, env=home)
    assert body(run("vcf", "-", input=text, env=home).stdout) == body(with_option.stdout)
    many = vcf(*[f"21 {at + 1} {dna[at]} A,C X={'x' * 300}" for at in positions] * 4)
    one, two = (run("vcf", "-", "--fasta", fasta, "-j", n, input=many).raw for n in (1, 2))
    assert one == two
    assert "codon_unknown" in plain.stderr and "codon_unknown" not in with_option.stderr
    # What was given without the DNA holds with it.
    pairs = [
        pair
        for pair in zip(infos(plain.stdout), infos(with_option.stdout), strict=True)
        if "protein" in pair[0]
    ]
    agree = [
        guess in (".", truth)
        for before, after in pairs
        for guess, truth in zip(
            *(one.get("hgvsp", ".,.,.,.").split(",") for one in (before, after)), strict=True
        )
    ]
    assert sum(agree) > 0.999 * len(agree)
    assert (
        "GRCh38 by --fasta"
        in run("score", OPEN, "--fasta", fasta, "--assembly", "GRCh37", status=1).stderr
    )
