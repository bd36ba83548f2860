"""With real DNA, effects and protein changes are those of `bcftools csq`."""

import random
import re
import shutil
import subprocess
from collections import Counter

import pytest
from Bio.SeqUtils import seq1
from helpers import body, infos, read_bytes, vcf

import sapannot
from sapannot.build.gene_models import read_gene_models
from sapannot.genes.assembly import LAST_POSITION, Assembly

pytestmark = pytest.mark.skipif(not shutil.which("bcftools"), reason="needs bcftools")
HEADER = "##contig=<ID=21,length=46709983>"
# csq's terms, in the order in which they name a variant. It adds stop_gained to nearly every
# frameshift, and frameshift to indels that remove the start or the stop codon.
TERMS = {
    "splice_acceptor": "splice_acceptor_variant",
    "splice_donor": "splice_donor_variant",
    "start_lost": "start_lost",
    "frameshift": "frameshift_variant",
    "stop_gained": "stop_gained",
    "stop_lost": "stop_lost",
    "inframe_insertion": "inframe_insertion",
    "inframe_deletion": "inframe_deletion",
    "missense": "missense_variant",
    "stop_retained": "stop_retained_variant",
    "synonymous": "synonymous_variant",
}


@pytest.fixture(scope="module")
def genome(data, tmp_path_factory):
    fasta = tmp_path_factory.mktemp("genome") / "chr21.fa"
    fasta.write_bytes(read_bytes(data / "external/genome/GRCh38.chr21.fa.gz"))
    return fasta, data / "external/genome/GRCh38.chr21.ensembl.gff3.gz"


def shared_transcripts(pack, gff):
    """The coding positions of the transcripts that the pack and the GFF3 have alike."""
    assembly, models = Assembly(pack, "GRCh38"), {m.name: m for m in read_gene_models(gff)}
    found = {}
    for number, name in enumerate(assembly.transcripts.tolist()):
        if (model := models.get(name.decode().partition(".")[0])) and assembly.protein[number] >= 0:
            positions = sorted((assembly.places(number) & LAST_POSITION).tolist())
            if positions == [at for exon in model.exons for at in range(*exon)]:
                found[model.name] = positions
    return found


def seeded_variants(fasta, positions, count):
    dna, pick, variants = (
        next(sapannot.read_fasta(fasta))[1].decode().upper(),
        random.Random(1),
        set(),
    )
    while len(variants) < count:
        at, kind = pick.choice(positions), pick.choice(["snv", "mnv", "insertion", "deletion"])
        size = {"snv": 1, "mnv": pick.randint(2, 4)}.get(kind) or pick.randint(1, 9)
        ref = dna[at : at + {"insertion": 1, "deletion": size + 1}.get(kind, size)]
        changed = "".join(pick.choice("ACGT".replace(base, "")) for base in ref)
        inserted = ref + "".join(pick.choices("ACGT", k=size))
        variants.add((at + 1, ref, {"insertion": inserted, "deletion": ref[0]}.get(kind, changed)))
    return [f"21 {at} {ref} {alt}" for at, ref, alt in sorted(variants)]


def changed_residues(position, before, after):
    pairs = enumerate(zip(before, after, strict=False), int(position))
    changes = [(at, old, new) for at, (old, new) in pairs if old != new]
    stops = [at for at, _, new in changes if new == "*"]
    return [change for change in changes if not stops or change[0] <= stops[0]]


def same_protein_change(ours, theirs):
    expected = changed_residues(*re.fullmatch(r"(\d+)(\D+)>\d+(\D+)", theirs).groups())
    first, new = re.fullmatch(r"p\.\D+(\d+)(?:_\w+delins)?(\D+?)(?:extTer\?)?", ours).groups()
    reported = dict(enumerate(seq1(new), int(first)))
    return all(reported.get(at) == residue for at, _, residue in expected[: len(reported)]) and (
        expected[0][0] == int(first) and (len(reported) >= len(expected) or "ext" in ours)
    )


def disagreements(annotated, transcripts, fasta, gff):
    """How many variants were compared, and those that differ."""
    command = ["bcftools", "csq", "--local-csq", "-s", "-", "-f", fasta, "-g", gff, annotated]
    text = subprocess.run(command, capture_output=True, check=True, text=True).stdout
    compared, differing = 0, []
    for line, ours in zip(body(text), infos(text), strict=True):
        listed = re.search(r"BCSQ=([^;\t]*)", line)
        entries = [entry.split("|") for entry in listed[1].split(",")] if listed else []
        wanted = {ours["transcript"].partition(".")[0]} if ours else transcripts.keys()
        if not wanted <= transcripts.keys():
            continue
        entries = [entry for entry in entries if len(entry) > 2 and entry[2] in wanted]
        terms = {term.lstrip("*") for entry in entries for term in entry[0].split("&")}
        compared += 1
        theirs = next((entry[5] for entry in entries if len(entry) > 5), "")
        # csq calls an MNV missense if a stop follows another change, yet shows the stop.
        if "missense" in terms and theirs.endswith("*") and "*>" not in theirs:
            terms.add("stop_gained")
        expected = [ours for term, ours in TERMS.items() if term in terms] or [None]
        agrees = ours.get("effect") == expected[0]
        if {"stop_lost", "frameshift"} <= terms or {"splice_donor", "splice_acceptor"} <= terms:
            agrees = ours.get("effect") in expected
        if agrees and ours.get("effect") in ("missense_variant", "stop_gained") and "hgvsc" in ours:
            agrees = same_protein_change(ours["hgvsp"], theirs)
        if not agrees:
            differing.append(
                (
                    line.split("\t")[1:5],
                    ours.get("effect"),
                    ours.get("hgvsp"),
                    sorted(terms),
                    theirs[:30],
                )
            )
    return compared, differing


def check(run, tmp_path, genome, pack, options):
    fasta, gff = genome
    transcripts = shared_transcripts(pack, gff)
    positions = [at for listed in transcripts.values() for at in listed]
    (tmp_path / "in.vcf").write_text(vcf(*seeded_variants(fasta, positions, 20_000), header=HEADER))
    # csq translates a deletion that is not left-aligned in the wrong frame.
    norm = ["bcftools", "norm", "-f", fasta, "-o", tmp_path / "left.vcf", tmp_path / "in.vcf"]
    subprocess.run(norm, capture_output=True, check=True)
    run("vcf", tmp_path / "left.vcf", "-o", tmp_path / "out.vcf", *options)
    compared, differing = disagreements(tmp_path / "out.vcf", transcripts, fasta, gff)
    print(f"{len(differing)} of {compared} differ:", *differing, sep="\n")
    assert compared > 19_000
    assert len(differing) <= compared / 1000, Counter((d[1], *d[3]) for d in differing)


def test_embedded_pack_with_fasta(run, tmp_path, genome, pack):
    check(run, tmp_path, genome, pack, ["--fasta", genome[0]])


def test_pack_built_from_gff3(run, tmp_path, genome):
    built = run("build", "-o", tmp_path / "pack", "--genes", genome[1], "--fasta", genome[0])
    assert float(re.search(r"carried over to ([\d.]+)%", built.stderr)[1]) > 85
    check(run, tmp_path, genome, sapannot.Pack(tmp_path / "pack"), ["--pack", tmp_path / "pack"])
