import json
import re
import subprocess
import sys
from collections import defaultdict

import pysam
import pytest
from clients.serving import patient_file
from helpers import BRAF, LENGTHS, body, infos, read_bytes, vcf

from sapannot.errors import DataError, UsageError
from sapannot.tracks.folder import RECORD, replacing_export

pyBigWig = pytest.importorskip("pyBigWig")


@pytest.fixture(scope="module")
def exported(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    regions = ["--gene", "TYR", "--region", "chr7:140753300-140753400", "--gene", "kras"]
    regions += ["--region", "7:140753350-140754300"]
    # Its contig is not spelled as UCSC's, and its name is too long for either label.
    (plain := folder / f"{'1 family' * 9}.vcf").write_text(vcf(BRAF))
    result = run("export", patient_file(folder), plain, "-o", folder / "out", "-j", 2, *regions)
    return folder / "out", result.stderr


def test_annotating_the_exported_vcf_changes_nothing(exported, run):
    text = read_bytes(file := exported[0] / "sapannot_GRCh38.vcf.gz").decode()
    assert body(run("vcf", file).stdout) == body(text)
    assert len(set(body(text))) == len(body(text))
    assert {info["gene"] for info in infos(text)} == {"BRAF", "KRAS"}
    lines = pysam.TabixFile(str(file)).fetch("chr7", 140753335, 140753336)
    assert [line.split("\t")[4] for line in lines] == ["C", "G", "T"]


def test_the_bigwig_has_the_highest_score_of_each_base(exported):
    text, highest = read_bytes(exported[0] / "sapannot_GRCh38.vcf.gz").decode(), defaultdict(float)
    for line, info in zip(body(text), infos(text), strict=True):
        place = line.split("\t")[0], int(line.split("\t")[1])
        highest[place] = max(highest[place], float(info["score_max"]))
    bigwig = pyBigWig.open(str(exported[0] / "sapannot_GRCh38.bw"))
    values = {(c, end): value for c in ("chr7", "chr12") for _, end, value in bigwig.intervals(c)}
    assert values == pytest.approx(dict(highest))


def test_it_says_which_genes_it_left_out_and_how_to_get_them(exported):
    assert "left out 1 " in exported[1] and "sapannot setup" in exported[1]
    assert (exported[0] / "GRCh38.left_out.tsv").read_text() == "gene\tleft_out\nTYR\twholly\n"


def hub_stanzas(folder):
    stanzas = (folder / "hub.txt").read_text("ascii").strip().split("\n\n")
    return [dict(line.split(" ", 1) for line in one.split("\n")) for one in stanzas]


def test_the_hub_keeps_ucscs_rules(exported):
    """Those of the Hub Track Database Definition, and of Using UCSC Genome Browser Track Hubs."""
    hub, genome, *tracks = hub_stanzas(folder := exported[0])
    assert list(hub) == ["hub", "shortLabel", "longLabel", "useOneFile", "email"]
    assert (hub["useOneFile"], genome) == ("on", {"genome": "hg38"})
    assert [track["type"] for track in tracks] == ["bigWig 0 1", *["vcfTabix"] * 3]
    assert all(len(s["shortLabel"]) <= 17 and len(s["longLabel"]) <= 76 for s in (hub, *tracks))
    assert len({track["track"] for track in tracks}) == len(tracks)
    for track in tracks:
        assert next(iter(track)) == "track" and re.fullmatch(r"[A-Za-z][\w-]*", track["track"])
        assert track["visibility"] in ("hide", "dense", "squish", "pack", "full")
        file = str(folder / track["bigDataUrl"])
        if track["type"] == "vcfTabix":
            contigs = [*pysam.TabixFile(file).contigs, *pysam.VariantFile(file).header.contigs]
        else:
            contigs = list(pyBigWig.open(file).chroms())
        assert "chr7" in contigs and all(contig.startswith("chr") for contig in contigs)


def test_the_hub_and_the_configurations_name_files_that_exist(exported):
    folder = exported[0]
    named = [track["bigDataUrl"] for track in hub_stanzas(folder)[2:]]
    for config in folder.glob("G*.json"):
        keys = ("uri", "url", "indexURL", "fastaURL", "aliasURL")
        json.loads(config.read_text(), object_hook=lambda o, k=keys: named.extend(map(o.get, k)))
    unnamed = {file.name for file in folder.iterdir()} ^ set(filter(None, named))
    described = {f"GRCh38.{ending}" for ending in ("igv.json", "jbrowse.json", "left_out.tsv")}
    assert unnamed == {"hub.txt", "index.html", RECORD, *described}
    assert b"SECRET" not in read_bytes(folder / "patient.vcf.gz")


def test_with_a_fasta_every_ref_is_the_genomes_and_no_gene_is_left_out(run, data, tmp_path):
    fasta = data / "external/genome/GRCh38.chr21.fa.gz"
    result = run("export", "-o", tmp_path, "--fasta", fasta, "--region", "21:31000000-33000000")
    assert "left out" not in result.stderr
    genome = "".join(read_bytes(fasta).decode().split("\n")[1:]).upper()
    rows = [
        line.split("\t") for line in body(read_bytes(tmp_path / "sapannot_GRCh38.vcf.gz").decode())
    ]
    assert len(rows) > 30_000 and all(genome[int(row[1]) - 1] == row[3] for row in rows)


def test_a_second_export_on_the_older_assembly_leaves_nothing_of_the_first(run, tmp_path):
    (first := tmp_path / "first.vcf").write_text(vcf("MT 8993 T G", header=LENGTHS["GRCh37"]))
    (igv := tmp_path / "copy.js").write_text("// igv")
    options = ["-o", out := tmp_path / "out", "--assembly", "hg19", "--gene", "BRAF"]
    run("export", first, "--igv", igv, *options)
    # hg19's chrM is another sequence than MT.
    assert pysam.TabixFile(str(out / "first.vcf.gz")).contigs == ["chrMT"]
    assert "chrMT\t16569\nchrM\t16571\n" in (out / "GRCh37.chrom.sizes").read_text()
    assert 'src="igv.min.js"' in (out / "index.html").read_text()
    assert (out / "igv.min.js").read_text() == "// igv"

    (out / "notes.txt").write_text("mine")
    run("export", "--plain-names", *options)
    text = read_bytes(out / "sapannot_GRCh37.vcf.gz").decode()
    assert "\n7\t140453136\t.\tA\tT\t" in text and "ID=MT,length=16569" in text
    others = {file.name for file in out.iterdir() if "GRCh37" not in file.name}
    assert others == {"index.html", "notes.txt", RECORD}
    assert not any(b"first.vcf" in file.read_bytes() for file in out.iterdir())


def export_files(folder, *names, inputs=()):
    with replacing_export(folder, names, inputs) as stage:
        for name in names:
            (stage / name).write_text("exported")


def test_only_what_an_export_wrote_is_replaced_or_removed(tmp_path):
    export_files(tmp_path, "a.vcf.gz")
    (tmp_path / "a.vcf.gz").chmod(0o600)
    export_files(tmp_path, "a.vcf.gz", "hub.txt")
    assert (tmp_path / "a.vcf.gz").stat().st_mode & 0o777 == 0o600
    with pytest.raises(UsageError, match="would replace the input"):
        export_files(tmp_path, "b.vcf.gz", inputs=[tmp_path / "a.vcf.gz"])
    with pytest.raises(OSError), replacing_export(tmp_path, [], []) as stage:
        (stage / "b.vcf.gz").write_text("half")
        raise OSError
    (tmp_path / "a.vcf.gz").write_text("mine")
    for name in ("a.vcf.gz", "b.vcf.gz"):
        with pytest.raises(UsageError, match="has changed"):
            export_files(tmp_path, name)
    assert {file.name for file in tmp_path.iterdir()} == {"a.vcf.gz", "hub.txt", RECORD}
    assert (tmp_path / "a.vcf.gz").read_text() == "mine"
    for damaged in ("{", "[]", '{"../a.vcf.gz": ""}'):
        (tmp_path / RECORD).write_text(damaged)
        with pytest.raises(DataError, match="damaged"):
            export_files(tmp_path, "b.vcf.gz")


def test_refusals_write_nothing(run, tmp_path):
    (new := tmp_path / "new.vcf.gz").write_text(vcf(BRAF))
    (old := tmp_path / "old.vcf").write_text(vcf(header=LENGTHS["GRCh37"]))
    assert "neither" in run("export", "-o", tmp_path, "--gene", "NOGENE", status=2).stderr
    assert "export them apart" in run("export", old, new, "-o", tmp_path / "x", status=1).stderr
    assert "would replace" in run("export", new, "-o", tmp_path, status=2).stderr
    (beside := tmp_path / "new.vcf").write_text(vcf(BRAF))
    assert "move it away" in run("export", beside, "-o", tmp_path, status=2).stderr
    empty = run("export", "-o", tmp_path / "x" / "y", "--region", "7:1-1000", status=1)
    assert "nothing to export" in empty.stderr
    assert set(tmp_path.iterdir()) == {new, old, beside} and new.read_text() == vcf(BRAF)


def test_explain_and_export_do_not_import_flask():
    code = "import sys, sapannot.cli.explain, sapannot.cli.export; print('flask' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
