"""With real DNA, effects and protein changes are those of `bcftools csq`."""

import random
import re
import shutil
import subprocess
from collections import Counter

import pytest
from Bio.SeqUtils import seq1, seq3
from helpers import body, infos, read_bytes, vcf

import sapannot
from sapannot.build.gene_models import read_gene_models
from sapannot.genes.assembly import Assembly
from sapannot.genes.places import LAST_POSITION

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
    assembly, found = Assembly(pack, pack.assemblies[0]), {}
    for model in read_gene_models(gff):
        for number in (one for one in assembly.named(model.name) if assembly.protein[one] >= 0):
            positions = sorted((assembly.mapper.coding_places(number) & LAST_POSITION).tolist())
            if positions == [at for exon in model.coding_exons for at in range(*exon)]:
                found[assembly.transcripts[number].decode()] = positions
    return found


def seeded_variants(fasta, contig, positions, count):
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
    return [f"{contig} {at} {ref} {alt}" for at, ref, alt in sorted(variants)]


def changed_residues(position, before, after):
    pairs = enumerate(zip(before, after, strict=False), int(position))
    changes = [(at, old, new) for at, (old, new) in pairs if old != new]
    stops = [at for at, _, new in changes if new == "*"]
    return [change for change in changes if not stops or change[0] <= stops[0]]


def same_protein_change(ours, theirs):
    expected, reported = (
        changed_residues(*re.fullmatch(r"(\d+)(\D+)>\d+(\D+)", theirs).groups()),
        {},
    )
    for part in ours[2:].strip("[]").split(";"):
        first, new = re.fullmatch(r"\D+(\d+)(?:_\w+delins)?(\D+?)(?:extTer.+)?", part).groups()
        reported |= dict(enumerate(seq1(new), int(first)))
    return reported == {at: new for at, _, new in expected}


def disagreements(annotated, transcripts, fasta, gff):
    """How many variants were compared, and those that differ."""
    command = ["bcftools", "csq", "--local-csq", "-s", "-", "-f", fasta, "-g", gff, annotated]
    text = subprocess.run(command, capture_output=True, check=True, text=True).stdout
    compared, differing = 0, []
    for line, ours in zip(body(text), infos(text), strict=True):
        listed = re.search(r"BCSQ=([^;\t]*)", line)
        entries = [entry.split("|") for entry in listed[1].split(",")] if listed else []
        if ours.get("transcript") not in transcripts:
            assert ours or not listed or "coding" not in listed[1]
            continue
        wanted = {ours["transcript"].partition(".")[0]}
        entries = [entry for entry in entries if len(entry) > 2 and entry[2] in wanted]
        terms = {term.lstrip("*") for entry in entries for term in entry[0].split("&")}
        compared += 1
        theirs = next((entry[5] for entry in entries if len(entry) > 5), "")
        # csq calls an MNV missense if a stop follows another change, yet shows the stop.
        if "missense" in terms and theirs.endswith("*") and "*>" not in theirs:
            terms.add("stop_gained")
        expected = [ours for term, ours in TERMS.items() if term in terms] or [None]
        effect = ours["effect"].partition("|")[0]
        agrees = effect == expected[0] or (expected == [None] and effect not in TERMS.values())
        if {"stop_lost", "frameshift"} <= terms or {"splice_donor", "splice_acceptor"} <= terms:
            agrees = effect in expected
        ref, alt = line.split("\t")[3:5]
        if agrees and effect in ("missense_variant", "stop_gained") and len(ref) == len(alt):
            agrees = same_protein_change(ours["hgvsp"], theirs)
        if not agrees:
            differing.append(
                (
                    line.split("\t")[1:5],
                    ours.get("effect"),
                    ours.get("hgvsc"),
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
    (tmp_path / "in.vcf").write_text(
        vcf(*seeded_variants(fasta, 21, positions, 20_000), header=HEADER)
    )
    # csq translates a deletion that is not left-aligned in the wrong frame.
    norm = ["bcftools", "norm", "-f", fasta, "-o", tmp_path / "left.vcf", tmp_path / "in.vcf"]
    subprocess.run(norm, capture_output=True, check=True)
    run("vcf", tmp_path / "left.vcf", "-o", tmp_path / "out.vcf", *options)
    compared, differing = disagreements(tmp_path / "out.vcf", transcripts, fasta, gff)
    print(f"{len(differing)} of {compared} differ:", *differing, sep="\n")
    assert compared > 19_000
    # csq judges an indel by where it stands, and sapannot by whether a site or codon survives.
    edge = re.compile("splice|start|stop_lost|stop_retained")
    inner = [
        one for one in differing if len(one[0][2]) == len(one[0][3]) or not edge.search(str(one))
    ]
    assert not inner and len(differing) <= 0.003 * compared


def test_embedded_pack_with_fasta(run, tmp_path, genome, pack):
    check(run, tmp_path, genome, pack, ["--fasta", genome[0]])


def test_pack_built_from_gff3(run, tmp_path, genome):
    built = run("build", "-o", tmp_path / "pack", "--genes", genome[1], "--fasta", genome[0])
    assert float(re.search(r"carried over to ([\d.]+)%", built.stderr)[1]) > 85
    check(run, tmp_path, genome, sapannot.Pack(tmp_path / "pack"), ["--pack", tmp_path / "pack"])


def test_on_the_made_up_genome(run, tmp_path, made_up):
    transcripts = shared_transcripts(made_up.annotator.pack, made_up.gff)
    # The two differ by design on whether a start, a stop or a splice site survives an indel.
    inner = [
        at for one in transcripts.values() for at in one[12:-24] if {at - 14, at + 24} <= {*one}
    ]
    text = vcf(*seeded_variants(made_up.fasta, 1, inner, 2000), header="##contig=<ID=1>")
    run("vcf", "-", "--pack", made_up.pack, "-o", tmp_path / "out.vcf", input=text)
    assert disagreements(tmp_path / "out.vcf", transcripts, made_up.fasta, made_up.gff) == (
        2000,
        [],
    )


def check_phased_pairs(run, tmp_path, fasta, gff, pack, contig, options):
    """Two SNVs in every twelfth codon, in cis or trans. csq names a joint change at one record."""
    dna, pick, records = next(sapannot.read_fasta(fasta))[1].decode().upper(), random.Random(2), {}
    transcripts = shared_transcripts(pack, gff)
    for positions in transcripts.values():
        for first in range(3, len(positions) - 6, 36):
            for at in pick.sample(positions[first : first + 3], 2):
                alt, call = (
                    pick.choice("ACGT".replace(dna[at], "")),
                    pick.choice(["0|1", "0|1", "1|0"]),
                )
                records[at + 1] = f"{contig} {at + 1} {dna[at]} {alt} . GT {call}"
    header = f'##contig=<ID={contig}>\n##FORMAT=<ID=GT,Number=1,Type=String,Description="GT">'
    text = vcf(*map(records.get, sorted(records)), header=header, samples=1)
    run("vcf", "-", *options, "-o", tmp_path / "out.vcf", input=text)
    command = ["bcftools", "csq", "-f", fasta, "-g", gff, tmp_path / "out.vcf"]
    text = subprocess.run(command, capture_output=True, check=True, text=True).stdout
    compared = Counter()
    for line, ours in zip(body(text), infos(text), strict=True):
        name = ours["transcript"].partition(".")[0]
        theirs = re.search(rf"\|{name}\|\w+\|.\|(\d+)(\D)(?:>\d+(\D))?\|([^,;\t]+)", line)
        if theirs and ours["transcript"] in transcripts and "hgvsp" in ours:
            position, wild, mutant, bases = theirs.groups()
            assert ours["hgvsp"] == f"p.{seq3(wild)}{position}{seq3(mutant) if mutant else '='}", (
                line
            )
            assert ("joint" in ours) == ("+" in bases), line
            compared["joint" in ours] += 1
    return compared


def test_phased_pairs_on_the_made_up_genome(run, tmp_path, made_up):
    files = (made_up.fasta, made_up.gff, made_up.annotator.pack)
    compared = check_phased_pairs(run, tmp_path, *files, 1, ["--pack", made_up.pack])
    assert min(compared[True], compared[False]) > 25


def test_phased_pairs_on_chromosome_21(run, tmp_path, genome, pack):
    compared = check_phased_pairs(run, tmp_path, *genome, pack, 21, ["--fasta", genome[0]])
    assert min(compared[True], compared[False]) > 3000
