"""Files and pipes in all their forms give the same result, or one clear line."""

import gzip
import os
import resource
import signal
import subprocess
import sys

import pysam
import pysam.bcftools
import pytest
from helpers import (
    BRAF,
    COLUMNS,
    EXAMPLE,
    block_texts,
    body,
    infos,
    read_bytes,
    record,
    table,
    vcf,
    without_keys,
)

import sapannot
from sapannot import chunks
from sapannot.vcf.read import open_vcf

COMMAND = [sys.executable, "-m", "sapannot"]
TEXT = EXAMPLE.read_bytes()


@pytest.fixture(scope="module")
def expected(run):
    return run("vcf", EXAMPLE).stdout


@pytest.fixture(scope="module")
def forms(tmp_path_factory):
    folder = tmp_path_factory.mktemp("forms")
    (folder / "gzip.vcf.gz").write_bytes(gzip.compress(TEXT[:900]) + gzip.compress(TEXT[900:]))
    pysam.tabix_compress(str(EXAMPLE), str(folder / "bgzf.vcf.gz"))
    pysam.tabix_index(str(folder / "bgzf.vcf.gz"), preset="vcf")
    pysam.bcftools.view("-Ob", "-o", str(folder / "in.bcf"), str(EXAMPLE), catch_stdout=False)
    pysam.bcftools.index(str(folder / "in.bcf"))
    return folder


@pytest.fixture
def annotate(annotator, tmp_path):
    def annotate(content):
        (tmp_path / "in.vcf").write_bytes(content.encode() if isinstance(content, str) else content)
        annotator.annotate_vcf(tmp_path / "in.vcf", tmp_path / "out.vcf")
        return (tmp_path / "out.vcf").read_bytes().decode("latin-1")

    return annotate


@pytest.mark.parametrize("name", ["gzip.vcf.gz", "bgzf.vcf.gz", "in.bcf"])
def test_compressed_files_and_pipes(run, forms, expected, name):
    content = (forms / name).read_bytes()
    for result in (
        run("vcf", forms / name),
        run("vcf", "-", input=content),
        run("vcf", "/dev/stdin", input=content),
    ):
        assert body(result.stdout) == body(expected)


@pytest.mark.parametrize("name", ["bgzf.vcf.gz", "in.bcf"])
def test_region(run, forms, expected, name):
    result = run("vcf", forms / name, "--region", "7:117,587,778-140753335")
    assert body(result.stdout) == body(expected)[5:7]
    assert "no contig chr99" in run("vcf", forms / name, "--region", "chr99", status=1).stderr


def test_region_needs_an_index_and_sense(run, forms):
    assert "no index" in run("vcf", forms / "gzip.vcf.gz", "--region", "7", status=1).stderr
    run("vcf", forms / "bgzf.vcf.gz", "--region", "7:9-5", status=2)


@pytest.mark.parametrize("name", ["out.vcf.gz", "out.bcf"])
def test_output_formats_with_index(run, tmp_path, expected, name):
    run("vcf", EXAMPLE, "-o", tmp_path / name, "--write-index")
    assert len(list(tmp_path.iterdir())) == 2
    (found,) = pysam.VariantFile(tmp_path / name).fetch("chr7", 140753335, 140753336)
    assert found.info["SAP_SCORE"][0] == pytest.approx(float(infos(expected)[7]["score"]))
    assert body(run("vcf", tmp_path / name).stdout) == body(expected)


def test_bcf_declares_what_the_input_left_out(run, tmp_path):
    run(
        "vcf", "-", "-o", tmp_path / "o.bcf", input=vcf(f"{BRAF} DP=3 GT 0/1", header="", samples=1)
    )
    (found,) = pysam.VariantFile(tmp_path / "o.bcf")
    assert (found.chrom, found.samples[0]["GT"], found.info["SAP_GENE"]) == ("7", (0, 1), ("BRAF",))


def test_unsorted_output_cannot_be_indexed(run, tmp_path):
    text = vcf(BRAF, "7 5 A T")
    result = run("vcf", "-", "-o", tmp_path / "o.vcf.gz", "--write-index", input=text, status=1)
    assert "sort" in result.stderr and not list(tmp_path.iterdir())


def test_table_of_coding_alleles(run, tmp_path, expected):
    run("vcf", EXAMPLE, "-o", tmp_path / "out.tsv.gz")
    rows = table(read_bytes(tmp_path / "out.tsv.gz").decode())
    assert [row["variant"] for row in rows[9:11]] == ["chr12-25245350-C-T", "chr12-25245350-C-A"]
    assert ",".join(row["score"] for row in rows[9:11]) == infos(expected)[9]["score"]
    listed = table(run("score", "--assembly=GRCh38", *(row["variant"] for row in rows)).stdout)
    assert rows == [row | {"chrom": row["variant"].partition("-")[0]} for row in listed]


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: text.rstrip(),
        lambda text: text.replace(b"\t.\n", b"\t.  \n"),
        lambda text: text.replace(b"\n", b"\n\n") + b" \t\n",
    ],
)
def test_resaved(annotate, expected, resave):
    assert annotate(resave(TEXT)) == expected


def test_crlf_latin1_and_any_order(annotate, expected):
    assert annotate(TEXT.replace(b"\n", b"\r\n")) == expected.replace("\n", "\r\n")
    latin = vcf(f"{BRAF} NOTE=caf\xe9;CSQ=T|x;ANN=y;BCSQ=z", "1 5 A T N=\xe9").encode("latin-1")
    first, second = body(annotate(latin))
    assert "NOTE=caf\xe9;CSQ=T|x;ANN=y;BCSQ=z;SAP_GENE=" in first and second.endswith("N=\xe9")
    header, lines = TEXT.decode().split(COLUMNS)[0], body(TEXT.decode())
    assert body(annotate(header + "\n".join([COLUMNS, *lines[::-1]]))) == body(expected)[::-1]


def test_standard_output_by_name(run, expected):
    assert run("vcf", EXAMPLE, "-o", "/dev/stdout").stdout == expected


def test_a_header_and_no_records(run):
    assert run("vcf", "-", input=COLUMNS).stdout.endswith(COLUMNS + "\n")


@pytest.mark.parametrize(
    ("info", "kept"),
    [
        (".", ""),
        ("DP=1;", "DP=1;"),
        ("SAP_SCORE=9", ""),
        ("SAP_NOTE=old;DP=1", "DP=1;"),
        ("DP=1;SAP_motif.x=1", "DP=1;"),
        ("SAP=7;SAP_THEIRS=1;X=SAP_GENE", "SAP=7;SAP_THEIRS=1;X=SAP_GENE;"),
    ],
)
def test_stale_keys_go(annotate, info, kept):
    coding, other = body(annotate(vcf(f"{BRAF} {info}", f"7 5 A T {info}")))
    assert coding.split("\t")[7].startswith(f"{kept}SAP_GENE=BRAF;")
    assert other.split("\t")[7].rstrip(";") == (kept.rstrip(";") or ".")


def test_twice_equals_once_and_jobs_change_nothing(run, annotate, expected):
    assert annotate(expected) == expected == run("vcf", EXAMPLE, "--jobs", 2).stdout
    assert annotate(run("vcf", EXAMPLE, "--with-features").stdout) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (vcf(BRAF) + "7\t5\t.\tA\n", "line 5: 4 of the header's 8 columns"),
        (vcf(BRAF, "7 1e5 A T"), "line 5: POS '1e5' is not a number"),
        (vcf("7  A T"), "line 4: POS '' is not a number"),
        (vcf(f"{BRAF} . GT 0/1", samples=2), "line 4: 10 of the header's 11 columns"),
        (vcf() + record(BRAF).replace("\t", " "), "tabs, not spaces"),
        (vcf(BRAF) * 2, "line 5: a header line among the records"),
        (vcf(BRAF).replace("\n", "\r"), "bare carriage return"),
        (vcf(BRAF).encode("utf-16"), "UTF-16"),
        (">chr1\nACGT\n", "line 1: not a VCF"),
        ("", "empty"),
        (gzip.compress(TEXT, mtime=0)[:-30], "cut short"),
    ],
)
def test_bad_input_names_the_cause_and_loses_nothing(annotate, tmp_path, content, message):
    (tmp_path / "out.vcf").write_text("earlier")
    with pytest.raises(sapannot.DataError, match=message) as error:
        annotate(content)
    assert "in.vcf" in str(error.value) and (tmp_path / "out.vcf").read_text() == "earlier"
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("name", ["bgzf.vcf.gz", "in.bcf"])
def test_bgzf_cut_between_blocks(run, forms, tmp_path, name):
    (tmp_path / name).write_bytes(cut := (forms / name).read_bytes()[:-28])
    for result in (run("vcf", tmp_path / name, status=1), run("vcf", "-", input=cut, status=1)):
        assert "cut short" in result.stderr and result.stderr.count("\n") == 1


@pytest.mark.parametrize("end", ["\n", ""])
@pytest.mark.parametrize("name", ["out.vcf", "out.vcf.gz"])
def test_a_cohort_is_the_same_from_a_file_or_a_pipe_and_for_any_jobs(run, tmp_path, name, end):
    calls = " ".join(["0|1"] * 3000)
    lines = [f"7 {at} A T . GT {calls}" for at in range(1, 300)]
    lines[100:102] = [f"{BRAF} . GT {calls}", f"7 140753337 C T SAP_NOTE=old GT {calls}"]
    (tmp_path / "in.vcf").write_text(text := vcf(*lines, samples=3000).rstrip() + end)
    outputs = set()
    for source, jobs in (("-", 1), ("-", 2), (tmp_path / "in.vcf", 1), (tmp_path / "in.vcf", 3)):
        run("vcf", source, "-j", jobs, "-o", tmp_path / name, input=text if source == "-" else "")
        outputs.add((block_texts if name.endswith(".gz") else read_bytes)(tmp_path / name))
    result = read_bytes(tmp_path / name).decode()
    assert len(outputs) == 1 and result.count("shared_codon") == 2
    assert list(map(without_keys, body(result))) == list(map(without_keys, body(text)))


def test_a_cohort_with_many_coding_records_needs_few_descriptors(tmp_path):
    calls = " ".join(["0|1"] * 9000)
    (tmp_path / "in.vcf").write_text(vcf(*[f"{BRAF} . GT {calls}"] * 200, samples=9000))
    result = subprocess.run(
        [*COMMAND, "vcf", tmp_path / "in.vcf", "-j", "2"],
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)),
    )
    assert result.stdout.count(b"SAP_GENE=BRAF") == 200, result.stderr


def test_a_damaged_bcf_names_the_cause(run, forms, tmp_path):
    content = gzip.decompress((forms / "in.bcf").read_bytes())
    for damaged in (content[:-20], content[:40]):
        (tmp_path / "in.bcf").write_bytes(damaged)
        result = run("vcf", tmp_path / "in.bcf", "-o", tmp_path / "out.vcf", status=1)
        assert "in.bcf: cannot read the BCF: " in result.stderr and result.stderr.count("\n") == 1
        assert not (tmp_path / "out.vcf").exists()


def test_workers_report_the_right_line(run):
    text = vcf(*[f"{BRAF} . GT 0/1"] * 70_000, "7 x A T . GT 0/1", samples=1)
    assert "line 70004: POS" in run("vcf", "-", "-j", 2, input=text, status=1).stderr


def test_a_line_past_the_limit(annotate, monkeypatch):
    monkeypatch.setattr(chunks, "LONGEST_LINE", 1 << 20)
    with pytest.raises(sapannot.DataError, match="longer than the limit"):
        annotate(vcf(f"{BRAF} X={'x' * 6_000_000}"))


@pytest.mark.parametrize("name", ["in.vcf", "in.vcf.gz"])
def test_a_file_that_shrinks_is_an_error(forms, tmp_path, name):
    (tmp_path / name).write_bytes(
        TEXT if name == "in.vcf" else (forms / "bgzf.vcf.gz").read_bytes()
    )
    with open_vcf(tmp_path / name) as opened:
        chunk = next(opened.chunks)
        text = chunks.text_of(chunk)
        os.truncate(tmp_path / name, 0)
        assert TEXT.endswith(text)
        with pytest.raises(sapannot.DataError, match=f"{name}: cut short while"):
            chunks.text_of(chunk)


def test_output_naming_the_input(run, tmp_path):
    (tmp_path / "in.vcf").write_bytes(TEXT)
    (tmp_path / "link.vcf").symlink_to("in.vcf")
    run("vcf", tmp_path / "in.vcf", "-o", tmp_path / "link.vcf", status=2)
    with open(tmp_path / "in.vcf", "ab") as appended:
        assert (
            subprocess.run([*COMMAND, "vcf", tmp_path / "in.vcf"], stdout=appended).returncode == 2
        )
    assert (tmp_path / "in.vcf").read_bytes() == TEXT


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_full_disk(run):
    assert "No space left" in run("vcf", EXAMPLE, "-o", "/dev/full", status=1).stderr


def test_closed_pipe_is_quiet(tmp_path):
    (tmp_path / "in.vcf").write_text(vcf(*[BRAF] * 20_000))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "vcf", tmp_path / "in.vcf", "-j", "2"], **pipes) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


def test_interrupt_leaves_nothing(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        [*COMMAND, "vcf", "-", "-j", "2", "-o", tmp_path / "o.vcf"], **pipes
    ) as process:
        process.stdin.write(vcf(*[BRAF] * 20_000).encode())
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        process.stdin.close()
        assert (process.stderr.read(), process.wait()) == (b"", 130)
    assert not list(tmp_path.iterdir())
