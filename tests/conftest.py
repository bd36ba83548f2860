import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from helpers import back_translated
from hypothesis import settings
from made_up import gff3, make_genome

import sapannot
from sapannot.genes.codons import reverse_complement

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session", autouse=True)
def no_user_data(tmp_path_factory):
    """Tests neither see nor change what `sapannot setup` has stored for this user."""
    os.environ["SAPANNOT_DATA"] = str(tmp_path_factory.mktemp("data"))
    os.environ.pop("SAPANNOT_TRACEBACK", None)
    # Hundreds of commands would each compile the source anew.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


@pytest.fixture(scope="session")
def data():
    """The folder of third-party data, which is no part of the project."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the third-party data in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def run():
    """Runs the command, and checks its exit status and that it shows no traceback."""

    def run(*arguments, status=0, input=None, env=None):
        result = subprocess.run(
            [sys.executable, "-m", "sapannot", *map(str, arguments)],
            input=input.encode() if isinstance(input, str) else input,
            capture_output=True,
            env={**os.environ, **{key: str(value) for key, value in (env or {}).items()}},
        )
        result.raw = result.stdout
        result.stdout, result.stderr = result.raw.decode("latin-1"), result.stderr.decode()
        assert "Traceback" not in result.stderr, result.stderr
        assert result.returncode == status, result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def pack():
    return sapannot.Pack()


@pytest.fixture(scope="session")
def annotator(no_user_data):
    return sapannot.Annotator(assembly="GRCh38")


@pytest.fixture(scope="session")
def tiny_genes(tmp_path_factory, pack):
    """A made-up genome with insulin on the plus strand and haemoglobin beta on the minus strand.

    Each has an intron after its 31st coding base. `exons` are 1-based, with the stop codon.
    """
    folder, dna, exons = tmp_path_factory.mktemp("genes"), "C" * 100, {}
    for gene, strand in (("INS", "+"), ("HBB", "-")):
        coding = back_translated(pack.sequence(pack.find(gene)))
        locus, first = coding[:31] + "GT" + "C" * 46 + "AG" + coding[31:], 31
        if strand == "-":
            locus, first = reverse_complement(locus), len(coding) - 31
        start = len(dna) + 1
        exons[gene] = strand, [(start, start + first - 1), (start + first + 50, len(dna + locus))]
        dna += locus + "C" * 100
    (folder / "genome.fa").write_text(f">chr1 made up\n{dna}\n")
    lines = ["##gff-version 3"]
    for gene, (strand, spans) in exons.items():
        row = f"1\tx\t{{}}\t{{}}\t{{}}\t.\t{strand}\t{{}}\t{{}}".format
        lines += [row("CDS", *span, ".", f"Parent=transcript:T{gene}") for span in spans]
        whole = spans[0][0], spans[1][1], "."
        about = (
            f"ID=transcript:T{gene};Parent=gene:{gene};transcript_id=T{gene};biotype=protein_coding"
        )
        lines += [row("mRNA", *whole, about), row("gene", *whole, f"ID=gene:{gene};Name={gene}")]
    (folder / "genes.gff3").write_text("\n".join(lines) + "\n")
    insulin = pack.sequence(pack.find("INS"))
    (folder / "INS.a3m").write_text(
        f"#A3M#\n>INS\n{insulin}\n>one\n{insulin[:9]}aaW{insulin[10:]}\n"
    )
    options = [
        "--genes",
        folder / "genes.gff3",
        "--fasta",
        folder / "genome.fa",
        "--assembly",
        "toy",
    ]
    return SimpleNamespace(
        folder=folder, exons=exons, options=options, alignment=folder / "INS.a3m"
    )


@pytest.fixture(scope="session")
def made_up(run, tmp_path_factory):
    """The genome of `made_up.py` as files and as a pack, which has no tracks."""
    folder, (dna, genes) = tmp_path_factory.mktemp("made_up"), make_genome()
    fasta, gff, pack = folder / "genome.fa", folder / "genes.gff3", folder / "pack"
    fasta.write_text(f">1\n{dna}\n")
    gff.write_text(gff3(genes))
    run("build", "-o", pack, "--genes", gff, "--fasta", fasta, "--assembly", "toy", "--no-tracks")
    annotator = sapannot.Annotator(pack=pack)
    return SimpleNamespace(
        dna=dna, genes=genes, fasta=fasta, gff=gff, pack=pack, annotator=annotator
    )
