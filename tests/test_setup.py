"""Settling open codons, from files and from a server on loopback."""

import gzip
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from helpers import LENGTHS, back_translated, body, infos, table, vcf

import sapannot
from sapannot.genes.codons import NO_BASE
from sapannot.genes.dna import letters
from sapannot.genes.places import LAST_POSITION

# TYR's Arg402Gln. The pack has no base of this gene.
OPEN = {"GRCh38": "11-89284793-G-A", "GRCh37": "11-89017961-G-A"}


@pytest.fixture
def home(tmp_path):
    return {"SAPANNOT_DATA": tmp_path / "data", "no_proxy": "127.0.0.1"}


@pytest.fixture(scope="module")
def coding(pack):
    """A CDS of TYR in which Arg402 is CGA."""
    bases = back_translated(pack.sequence(pack.find("TYR")))
    return f"{bases[:1203]}CGA{bases[1206:]}"


@pytest.fixture(scope="module")
def cds(coding):
    """With a title as in Ensembl's files."""
    title = ">ENST00000263321.6 cds chromosome:GRCh38:11:89177875:89295759:1 gene:ENSG00000077498.9"
    return f"{title} gene_biotype:protein_coding gene_symbol:TYR\n{coding}\n"


@pytest.fixture(scope="module")
def rna(coding, annotator):
    """As in MANE's file."""
    assembly = annotator.assembly("GRCh38")
    mapper, transcript = assembly.mapper, assembly.named("TYR")[0]
    bases = ("C" * mapper.cds_start[transcript] + coding).ljust(
        mapper.transcript_length(transcript), "G"
    )
    return f">NM_000372.5 Homo sapiens tyrosinase (TYR), mRNA\n{bases}\n"


def change(run, home, assembly="GRCh38"):
    return table(run("score", OPEN[assembly], "--assembly", assembly, env=home).stdout)[0]["hgvsp"]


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


PATH = "/pub/refseq/MANE/MANE_human/release_1.5/MANE.GRCh38.v1.5.refseq_rna.fna.gz"


def test_one_download_settles_both_assemblies(run, home, mirror, rna):
    assert (
        "sapannot setup --assembly GRCh38"
        in run("score", OPEN["GRCh38"], "--assembly", "hg38", env=home).stderr
    )
    mirror.files = {PATH: gzip.compress(rna.encode())}
    said = run("setup", "--mirror", mirror.url, env=home).stderr
    assert said.count("genes are exact") == 2 and "not f4e69d96b9c9d2698541c41452bc16b9" in said
    assert [change(run, home, assembly) for assembly in OPEN] == ["p.Arg402Gln"] * 2
    assert "codons:pack+mane-1.5" in run("score", "TYR:R402Q", env=home).stdout


@pytest.mark.parametrize("fault", ["missing", "interrupted", "corrupt", "a web page"])
def test_a_bad_download_changes_nothing(run, home, mirror, rna, fault):
    packed = gzip.compress(rna.encode())
    broken = {"missing": b"", "corrupt": packed[:-6] + bytes(6), "a web page": b"<html>"}
    mirror.files, mirror.extra = {PATH: broken.get(fault, packed)}, 9 * (fault == "interrupted")
    run("setup", "--mirror", mirror.url, "--assembly", "GRCh38", env=home, status=1)
    assert not home["SAPANNOT_DATA"].exists()


def test_two_at_once_both_count_and_a_damaged_one_blocks_nothing(run, home, cds, pack, tmp_path):
    (tmp_path / "TYR.fa").write_text(cds)
    (tmp_path / "INS.fa").write_text(
        f">NM_000207.3\n{back_translated(pack.sequence(pack.find('INS')))}\n"
    )
    with ThreadPoolExecutor() as pool:
        list(
            pool.map(
                lambda gene: run("setup", "--cds", tmp_path / f"{gene}.fa", env=home),
                ["TYR", "INS"],
            )
        )
    result = run("score", OPEN["GRCh38"], "INS:c.287G>A", "--assembly", "GRCh38", env=home)
    assert [row["hgvsp"] for row in table(result.stdout)] == ["p.Arg402Gln", "p.Cys96Tyr"]
    assert "TYR.fa" in result.stdout and "INS.fa" in result.stdout
    for file in home["SAPANNOT_DATA"].iterdir():
        file.write_bytes(file.read_bytes()[:40])
    assert "sapannot setup" in run("score", "TYR:R402Q", env=home, status=1).stderr
    assert "set aside" in run("setup", "--cds", tmp_path / "TYR.fa", env=home).stderr
    assert change(run, home) == "p.Arg402Gln"


def test_the_older_mitochondrion_is_not_settled_from_the_usual_one(run, home, annotator, tmp_path):
    assembly = annotator.assembly("GRCh38")
    bases = letters(assembly.dna.at(assembly.mapper.coding_places(assembly.named("MT-ATP6")[0])))
    (tmp_path / "cds.fa").write_text(
        f">ENST00000361899.2 cds chromosome:GRCh37:MT:8527:9207:1\n{bases}\n"
    )
    run("setup", "--cds", tmp_path / "cds.fa", "--assembly", "GRCh37", env=home)
    text = vcf(
        *["chrM 8702 G A"] * 3, header=f"{LENGTHS['GRCh37']}\n##contig=<ID=chrM,length=16571>"
    )
    assert infos(run("vcf", "-", input=text, env=home).stdout)[0]["note"] == "ref_unconfirmed"


def test_a_genome_gives_the_flanks_and_outlives_the_pack(run, home, made_up, tmp_path):
    exonic = {at for gene in made_up.genes for at in gene.coding}
    (tmp_path / "partial.fa").write_text(
        ">1\n" + "".join(b if at in exonic else "N" for at, b in enumerate(made_up.dna))
    )
    options = [
        "--genes",
        made_up.gff,
        "--fasta",
        tmp_path / "partial.fa",
        "--assembly",
        "toy",
        "--no-tracks",
    ]
    run("build", "-o", tmp_path / "pack", *options)
    run("setup", "--pack", made_up.pack, "--fasta", made_up.fasta, env=home)
    near = range(min(made_up.genes[0].coding), max(made_up.genes[0].coding))
    text = vcf(
        *(f"1 {at + 1} {made_up.dna[at : at + 2]} {made_up.dna[at]}" for at in near), header=""
    )
    whole, partial, given, settled = (
        infos(run("vcf", "-", "--pack", pack, *more, input=text, env=env).stdout)
        for pack, more, env in (
            (made_up.pack, [], {}),
            (tmp_path / "pack", [], {}),
            (tmp_path / "pack", ["--fasta", made_up.fasta], {}),
            (tmp_path / "pack", [], home),
        )
    )
    assert whole == given == settled != partial
    for truth, guess in zip(whole, partial, strict=True):
        assert guess.get("hgvsc") == truth.get("hgvsc") or "flank_unknown" in guess.get(
            "note", "flank_unknown"
        )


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
    mapper = assembly.mapper
    covered = [
        NO_BASE not in assembly.dna.at(mapper.coding_places(one))
        for one in assembly.scored.tolist()
        if lengths.get(assembly.transcripts[one].split(b".")[0])
        == mapper.cds_end[one] - mapper.cds_start[one]
    ]
    assert len(covered) > 7000 and sum(covered) > 0.998 * len(covered)


def test_setup_with_a_genome_equals_the_option(run, home, data, annotator):
    fasta, assembly = data / "external/genome/GRCh38.chr21.fa.gz", annotator.assembly("GRCh38")
    dna = next(sapannot.read_fasta(fasta))[1].decode().upper()
    starts = assembly.mapper.coding_exons(assembly.scored).start
    starts = np.unique(starts[starts >> 32 == assembly.contig_number("21")])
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
        in run("score", OPEN["GRCh38"], "--fasta", fasta, "--assembly", "GRCh37", status=1).stderr
    )
