"""A real Dask scheduler and workers, on loopback, give the bytes of a local run."""

import os
import random
import signal
import subprocess
import sys

import pysam
import pytest
from helpers import read_bytes, vcf

from sapannot.genes.places import CONTIG_SHIFT, LAST_POSITION

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, silence_logs=50, **options) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def indexed(annotator, tmp_path_factory):
    """Indels in genes, deletions that span every cut, and changes that share a codon."""
    assembly, pick = annotator.assembly("GRCh38"), random.Random(0)
    records = [("7", 140753336, "A T"), ("7", 140753337, "C T"), ("Un", 5, "A T")]
    for place in assembly.mapper.coding_exons(assembly.scored).start[::100].tolist():
        contig, position = assembly.contigs[place >> CONTIG_SHIFT], (place & LAST_POSITION) + 4
        records.append((contig, position, "N" * pick.randint(2, 9) + " A"))
        records.append((contig, position + pick.randint(0, 90_000), "A <DEL> END=200000000"))
    lines = (
        f"{c} {at} {rest}{' .' * ('END' not in rest)} GT 0/1" for c, at, rest in sorted(records)
    )
    path = tmp_path_factory.mktemp("cluster") / "in.vcf"
    path.write_text(vcf(*lines, samples=1))
    return pysam.tabix_index(str(path), preset="vcf")


@pytest.mark.parametrize("region", [[], ["--region", "chr7:100000000-150000000"]])
def test_same_bytes_as_a_local_run(run, cluster, indexed, region):
    local, remote = (
        run("vcf", indexed, *region),
        run("vcf", indexed, *region, "--scheduler", cluster.scheduler_address),
    )
    assert (remote.raw, remote.stderr) == (
        local.raw,
        local.stderr,
    ) and "shared_codon" in local.stdout


def test_compressed_output_has_the_same_text(run, cluster, indexed, tmp_path):
    run("vcf", indexed, "-o", local := tmp_path / "local.vcf.gz")
    remote = tmp_path / "remote.vcf.gz"
    run("vcf", indexed, "-o", remote, "--scheduler", cluster.scheduler_address)
    assert read_bytes(remote) == read_bytes(local)


def test_a_worker_is_killed_part_way(run, cluster, indexed):
    with distributed.Client(cluster) as client:
        victim = next(iter(client.run(os.getpid).values()))
    command = [
        sys.executable,
        "-m",
        "sapannot",
        "vcf",
        indexed,
        "--scheduler",
        cluster.scheduler_address,
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        # The run cannot get past a full pipe, so most regions are still to come.
        first = process.stdout.read(10_000)
        os.kill(victim, signal.SIGKILL)
        assert first + process.stdout.read() == run("vcf", indexed).raw
    assert process.returncode == 0


def test_needs_an_index(run, cluster, tmp_path):
    (tmp_path / "in.vcf").write_text(vcf("7 5 A T"))
    result = run("vcf", tmp_path / "in.vcf", "--scheduler", cluster.scheduler_address, status=1)
    assert "no index" in result.stderr and not result.stdout


def test_pack_building(run, cluster, tiny_genes, tmp_path):
    options = ["build", *tiny_genes.options, "--alignments", tiny_genes.alignment, "-o"]
    run(*options, tmp_path / "local")
    run(*options, tmp_path / "remote", "--scheduler", cluster.scheduler_address)
    for file in (tmp_path / "local").glob("**/*.sap"):
        assert (
            file.read_bytes()
            == (tmp_path / "remote" / file.relative_to(tmp_path / "local")).read_bytes()
        )
