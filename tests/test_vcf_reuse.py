"""Output that takes over blocks or records of the input is what the plain way gives."""

import gzip
import subprocess
import sys

import numpy as np
import pysam
import pysam.bcftools
import pytest
from helpers import BRAF, LENGTHS, block_texts, blocks, body, read_bytes, vcf

import sapannot
from sapannot import chunks
from sapannot.files import BGZF_END
from sapannot.vcf import bcf_excerpt, chunk_annotator

HEADER = f"""##contig=<ID=gone,length=5>
##INFO=<ID=GONE,Number=1,Type=Integer,Description="">
{LENGTHS["GRCh38"]}
##contig=<ID=chrUn>
##INFO=<ID=X,Number=1,Type=String,Description="">
##FORMAT=<ID=GT,Number=1,Type=String,Description="">"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("reuse"), np.random.default_rng(0)
    sites = [f"7 {at} A T" for at in range(1, 1500)]
    sites += [BRAF, "7 140753337 C T", "7 140753338 T TAA,<DEL>"]
    sites += [f"7 {at} A T" for at in range(159_300_000, 159_301_000)] + ["chrUn 5 A T"] * 40
    records = [f"{site} X={random.bytes(150).hex()} GT 0|1 1|1" for site in sites]
    (folder / "in.vcf").write_text(vcf(*records, header=HEADER, samples=2))
    pysam.tabix_compress(str(folder / "in.vcf"), str(folder / "in.vcf.gz"))
    # This leaves a gap in the numbers of the keys.
    pysam.bcftools.annotate(
        *("-x", "INFO/GONE", "-Ob", "-o", str(folder / "in.bcf"), str(folder / "in.vcf")),
        catch_stdout=False,
    )
    return folder


@pytest.fixture(scope="module")
def expected(annotator, folder):
    summary = annotator.annotate_vcf(folder / "in.vcf", folder / "out.vcf")
    assert (summary.coding, summary.notes["shared_codon"] > 0) == (3, True)
    return (folder / "out.vcf").read_bytes(), str(summary)


@pytest.mark.parametrize("size", [5000, 300_000, 1 << 20])
def test_bgzf_to_bgzf(annotator, folder, expected, tmp_path, monkeypatch, size):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", size)
    for jobs in (1, 2):
        output = tmp_path / f"{jobs}.vcf.gz"
        annotator.annotate_vcf(folder / "in.vcf.gz", output, jobs=jobs, write_index=True)
    assert block_texts(output) == block_texts(tmp_path / "1.vcf.gz")
    assert read_bytes(output) == expected[0]
    assert len(list(pysam.TabixFile(str(output)).fetch("7", 140753335, 140753337))) == 2
    given = set(blocks(folder / "in.vcf.gz"))
    assert len(given & set(blocks(output))) > (len(given) // 3 if size > 5000 else 1)


def test_joined_files_have_no_end_marker_inside(annotator, folder, expected, tmp_path):
    parts = list(blocks(folder / "in.vcf.gz"))
    (tmp_path / "in.vcf.gz").write_bytes(b"".join([*parts[:3], BGZF_END, *parts[3:]]))
    annotator.annotate_vcf(tmp_path / "in.vcf.gz", output := tmp_path / "out.vcf.gz")
    assert read_bytes(output) == expected[0] and list(blocks(output)).count(BGZF_END) == 1


@pytest.mark.parametrize("name", ["in.vcf.gz", "in.bcf"])
@pytest.mark.parametrize("at", [0, 16, 500, -8, -4, -2])
def test_a_damaged_block_is_never_copied(annotator, folder, tmp_path, name, at):
    parts = list(map(bytearray, blocks(folder / name)))
    parts[3][at] ^= 4
    (tmp_path / name).write_bytes(b"".join(parts))
    with pytest.raises(sapannot.DataError, match=f"{name}: cut short or corrupt"):
        annotator.annotate_vcf(tmp_path / name, tmp_path / f"out.{name}")


@pytest.mark.parametrize("size", [30_000, 1 << 22])
def test_bcf_to_bcf(annotator, folder, expected, tmp_path, monkeypatch, size):
    monkeypatch.setattr(bcf_excerpt, "_BATCH_BYTES", size)
    summary = annotator.annotate_vcf(folder / "in.bcf", tmp_path / "out.bcf", write_index=True)
    with pysam.VariantFile(tmp_path / "out.bcf") as file:
        found = list(map(str, file))
        assert len(list(file.fetch("7", 140753335, 140753337))) == 2
    plain = list(map(str, pysam.VariantFile(folder / "out.vcf")))
    assert found == plain and len(found) == len(body(expected[0].decode()))
    assert str(summary) == expected[1]
    assert size < 1 << 22 or len({*blocks(folder / "in.bcf")} & {*blocks(tmp_path / "out.bcf")}) > 5


def test_a_bcf_whose_last_record_is_cut(annotator, folder, tmp_path):
    (tmp_path / "cut").write_bytes(gzip.decompress((folder / "in.bcf").read_bytes())[:-9])
    pysam.tabix_compress(str(tmp_path / "cut"), str(tmp_path / "in.bcf"))
    with pytest.raises(sapannot.DataError, match="a record is cut"):
        annotator.annotate_vcf(tmp_path / "in.bcf", tmp_path / "out.bcf")
    assert not (tmp_path / "out.bcf").exists()


@pytest.mark.parametrize("mode", ["wb", "ab"])
def test_workers_pass_a_plain_file_on_by_place(folder, expected, tmp_path, mode):
    """The kernel copies only to a file that is not being appended to."""
    with open(tmp_path / "out.vcf", mode) as file:
        command = [sys.executable, "-m", "sapannot", "vcf", folder / "in.vcf", "-j", "2"]
        subprocess.run(command, stdout=file, check=True)
    assert (tmp_path / "out.vcf").read_bytes() == expected[0]


def test_a_wide_output_is_cut_though_its_chunk_starts_sparse(annotator, tmp_path, monkeypatch):
    sites = [f"7 {at} A T" for at in range(1, 9000)] + [BRAF] * 6
    (tmp_path / "in.vcf").write_text(vcf(*sites))
    sizes, annotate = [], annotator.annotate
    monkeypatch.setattr(chunk_annotator, "_ALLELES", 2)
    monkeypatch.setattr(
        annotator,
        "annotate",
        lambda called, *how: sizes.append(len(called.alleles.place)) or annotate(called, *how),
    )
    annotator.annotate_vcf(tmp_path / "in.vcf", tmp_path / "out.maf")
    assert sizes == [2, 2, 2]
