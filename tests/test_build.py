"""Packs from upstream's formats, and the stored files."""

import os
import random
import shutil

import numpy as np
import pytest
from helpers import table
from made_up import protein_of, runs

import sapannot
from sapannot.build.gene_models import read_gene_models
from sapannot.genes.assembly import Assembly, Role
from sapannot.pack import archive


@pytest.fixture(scope="module")
def built(run, tiny_genes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("built") / "pack"
    run("build", "-o", folder, *tiny_genes.options)
    return folder


def features(pack, variant):
    return sapannot.Annotator(pack=pack, with_features=True).score(variant)[0]


def test_the_embedded_pack_is_complete(pack):
    for name, least in (("GRCh38", 19_200), ("GRCh37", 19_100)):
        assembly = Assembly(pack, name)
        assert (
            len(set(assembly.genes[(assembly.role == Role.mane) & (assembly.protein >= 0)]))
            >= least
        )
        assert len(set(assembly.genes[assembly.mitochondrial])) == 13
    curated = slice(pack.starts[pack.first_isoform])
    for track in ("conservation", "language", "structure"):
        assert pack.track(track).known(curated).sum() == pack.lengths[: pack.first_isoform].sum()
    assert pack.track("conservation").known(np.flatnonzero(pack.residues < 20)).all()


def test_an_isoform_shares_its_residues_and_their_tracks(pack):
    isoform, parent = pack.find("NM_004985.5", isoforms=True), pack.find("KRAS")
    assert pack.find("NM_004985.5") is None and pack.accession(parent) == "P01116"
    protein, position = pack.shared(np.full(2, isoform), np.array([11, 175]))
    assert (protein.tolist(), position.tolist()) == ([parent, isoform], [11, 175])
    stitched = pack.track("conservation").residues["profile"]
    whole, some = np.asarray(stitched), np.arange(0, len(pack.residues), 997)
    assert (whole[pack.span(isoform)][:150] == whole[pack.span(parent)][:150]).all()
    assert (stitched[some] == whole[some]).all() and ((stitched > 9) == (whole > 9)).all()


def gene_pred(gene, name, contig="chr1", moved=lambda at: at):
    exons = [(moved(start - 1), moved(end - 1) + 1) for start, end in runs(gene.positions)]
    starts, ends = ("".join(f"{at}," for at in column) for column in zip(*exons, strict=True))
    coding = moved(min(gene.coding)), moved(max(gene.coding)) + 1
    cells = [
        0,
        name,
        contig,
        "+-"[gene.minus],
        exons[0][0],
        exons[-1][1],
        *coding,
        len(exons),
        starts,
        ends,
    ]
    return "\t".join(map(str, [*cells, 0, gene.name, "cmpl", "cmpl", ""])) + "\n"


def test_two_partial_assemblies_with_curated_proteins(run, made_up, tmp_path):
    """The older genome lacks a base of the first gene. The newer lacks an exon of the third, whose
    curated protein is longer than its transcript's."""
    dna, genes = made_up.dna, made_up.genes
    lost = next(
        at for at in genes[0].coding[60:] if {*range(at - 25, at + 25)} <= {*genes[0].coding}
    )
    low, high = runs(genes[2].coding)[1]
    proteins = [protein_of(dna, gene)[:-1] for gene in genes]
    proteins[2] += "WWWW"
    files = {
        "new.fa": f">1\n{dna[: low - 1]}{'N' * (high - low + 1)}{dna[high:].lower()}\n",
        "old.fa": f">1\n{dna[:lost]}{dna[lost + 1 :]}\n",
        "new.txt": "".join(gene_pred(gene, f"NM_{n}.2") for n, gene in enumerate(genes)),
        "old.txt": "".join(
            gene_pred(g, f"NM_{n}.2", moved=lambda at: at - (at > lost))
            for n, g in enumerate(genes)
        ),
        "proteins.fa": "".join(f">sp|P{n}|X GN=GENE{n}\n{one}\n" for n, one in enumerate(proteins)),
        "mane.tsv": "symbol\tRefSeq_nuc\tEnsembl_nuc\tMANE_status\n"
        "GENE0\tNM_0.2\tENST0.7\tMANE Select\n"
        "ABSENT\tNM_99.1\tENST99.1\tMANE Select\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    options = [
        "--partial",
        "--no-tracks",
        "--proteins",
        tmp_path / "proteins.fa",
        "--mane",
        tmp_path / "mane.tsv",
    ]
    for name in ("new", "old"):
        options += [
            "--genes",
            tmp_path / f"{name}.txt",
            "--fasta",
            tmp_path / f"{name}.fa",
            "--assembly",
            name,
        ]
    assert "lack: ABSENT" in run("build", "-o", tmp_path / "pack", *options).stderr
    new, old = (
        sapannot.Annotator(pack=tmp_path / "pack", assembly=name) for name in ("new", "old")
    )
    moved = {"variant": None, "pos": None}
    places = [at for at in genes[0].coding if abs(at - lost) > 15]
    alts = ["CGTA"["ACGT".index(dna[at])] for at in places]
    rows = [
        one.score(
            f"1-{at + 1 - shift * (at > lost)}-{dna[at]}-{alt}"
            for at, alt in zip(places, alts, strict=True)
        )
        for shift, one in enumerate((new, old))
    ]
    assert [row | moved for row in rows[0]] == [row | moved for row in rows[1]]
    assert {(row["transcript"], row["refseq"], row["protein"]) for row in rows[0]} == {
        ("ENST0.7", "NM_0.2", "P0")
    }
    isoform = new.pack.find("NM_2", isoforms=True)
    assert new.pack.sequence(isoform) == proteins[2][:-4] and new.pack.parents[isoform] == 2


def test_versions_exceptions_and_mitochondrial_symbols(run, made_up, tmp_path):
    gene, coding = made_up.genes[0], "ATA" + "TGA" * 30 + "T"
    about = (
        "ID=rna-NM_1.4;Parent=gene-A;gene=A;transcript_id=NM_1.4;exception=annotated by transcript"
    )
    rows = [("1", "mRNA", 1, len(made_up.dna), about)]
    rows += [
        ("1", "CDS", *span, "Parent=rna-NM_1.4;protein_id=NP_1.2") for span in runs(gene.coding)
    ]
    rows += [("NC_012920.1", "CDS", 1, len(coding), "Parent=gene-COX1;gene=COX1;protein_id=YP_1.1")]
    (tmp_path / "g.gff").write_text(
        "".join("{}\tx\t{}\t{}\t{}\t.\t+\t.\t{}\n".format(*row) for row in rows)
    )
    (tmp_path / "g.fa").write_text(f">1\n{made_up.dna}\n>chrM\n{coding}CC\n")
    options = [
        "--genes",
        tmp_path / "g.gff",
        "--fasta",
        tmp_path / "g.fa",
        "--assembly",
        "toy",
        "--no-tracks",
    ]
    run("build", "-o", tmp_path / "pack", *options)
    marked, mitochondrial = sapannot.Annotator(pack=tmp_path / "pack").score(
        [f"1-{gene.coding[0] + 1}-A-C", "MT-CO1:W2R"]
    )
    assert (marked["refseq"], marked["note"]) == ("NM_1.4", "transcript_differs")
    assert (mitochondrial["gene"], mitochondrial["hgvsp"]) == ("MT-CO1", "p.Trp2Arg")
    assert made_up.annotator.score("GENE0:M1A")[0]["transcript"] == "TGENE0.3"


def test_a_new_pack_scores_as_the_embedded_one(built, annotator):
    variants = ["INS:c.32T>C", "HBB:c.20A>T", "HBB:c.31+1G>A", "P68871:L33P", "THBB:E7K"]
    rows = sapannot.Annotator(pack=built).score(variants)
    assert [row["hgvsp"] for row in rows[:3]] == ["p.Leu11Pro", "p.Glu7Val", None]
    assert rows[2]["effect"] == "splice_donor_variant" and not any(row["note"] for row in rows[3:])
    expected = annotator.score(["HBB:L33P", "HBB:E7K"])
    assert [(r["score"], r["acmg"]) for r in rows[3:]] == [
        (r["score"], r["acmg"]) for r in expected
    ]


def gtf(gene, strand, spans):
    (a, b), (c, d) = spans
    pieces = [("CDS", a, b), ("CDS", c, d - 3), ("stop_codon", d - 2, d)]
    if strand == "-":
        pieces = [("stop_codon", a, a + 2), ("CDS", a + 3, b), ("CDS", c, d)]
    about = f'gene_id "G"; transcript_id "T{gene}"; gene_name "{gene}"; level 2;'
    about += ' tag "basic"; tag "MANE_Select";'
    return [(*piece, about) for piece in pieces]


def refseq(gene, strand, spans):
    about = f"ID=rna-T{gene};Parent=gene-{gene};gene={gene};tag=MANE Select;transcript_id=T{gene}"
    coding = [
        ("CDS", *span, f"ID=cds-P{gene};Parent=rna-T{gene};Name=P;gene={gene}") for span in spans
    ]
    return [("mRNA", spans[0][0], spans[1][1], about), *coding]


def gencode(gene, strand, spans):
    about = f"Parent=T{gene};transcript_id=T{gene};gene_name={gene};transcript_type=protein_coding"
    stop = (spans[1][1] - 2, spans[1][1]) if strand == "+" else (spans[0][0], spans[0][0] + 2)
    return [*(("CDS", *span, about) for span in spans), ("stop_codon", *stop, about)]


@pytest.mark.parametrize("dialect", [gtf, refseq, gencode])
def test_dialects_give_the_same_transcripts(tiny_genes, tmp_path, dialect):
    with open(tmp_path / "genes", "w", newline="\r\n") as file:
        for gene, (strand, spans) in tiny_genes.exons.items():
            for kind, start, end, about in dialect(gene, strand, spans):
                print(1, "x", kind, start, end, ".", strand, ".", about, sep="\t", file=file)
    found, expected = (
        read_gene_models(f) for f in (tmp_path / "genes", tiny_genes.folder / "genes.gff3")
    )
    assert [model[:7] for model in found] == [model[:7] for model in expected]


def test_ensembl_gtf_and_gff3_agree(data):
    gff, gtf = (
        data / f"external/genome/GRCh38.chr21.ensembl.{end}.gz" for end in ("gff3", "excerpt.gtf")
    )
    exons = {model.name: model.coding_exons for model in read_gene_models(gff)}
    same = [
        exons[model.name] == model.coding_exons
        for model in read_gene_models(gtf)
        if model.name in exons
    ]
    assert len(same) > 10 and np.mean(same) > 0.9


def test_tracks_carry_over_to_an_isoform(pack):
    sequence = pack.sequence(pack.find("TTN"))
    aligned = sapannot.align_residues(sequence, sequence[:9000] + sequence[12000:])
    assert (np.diff(aligned) != 1).sum() == 1 and aligned[-1] == len(sequence) - 1


@pytest.mark.parametrize("form", ["a3m", "sto", "afa"])
def test_ready_alignments(run, built, pack, tmp_path, form):
    insulin = pack.sequence(pack.find("INS"))
    rows = {"P01308": f"{insulin[:9]}--{insulin[9:]}", "one": f"{insulin[:9]}AAW{insulin[10:]}"}
    text = "".join(f">{name}\n{row}\n" for name, row in rows.items())
    if form == "a3m":
        text = text.replace("--", "").replace("AAW", "aaW")
    elif form == "sto":
        blocks = (
            "".join(f"{n} {row[at : at + 60]}\n" for n, row in rows.items()) for at in (0, 60)
        )
        text = "# STOCKHOLM 1.0\n#=GF ID x\n" + "\n".join(blocks) + "//\n"
    (tmp_path / f"x.{form}").write_text(text)
    run("build", "--pack", built, "-o", tmp_path / "pack", "--alignments", tmp_path / f"x.{form}")
    row = features(tmp_path / "pack", "INS:L10W")
    assert (row["conservation.homologs"], row["conservation.closest_mutant"]) == (1, 0.8)
    assert (row["note"], row["acmg"]) == ("near_splice|uncalibrated", None)
    assert features(tmp_path / "pack", "HBB:E7K")["score"] == features(built, "HBB:E7K")["score"]


@pytest.mark.skipif(not shutil.which("diamond"), reason="needs DIAMOND")
def test_homolog_search(run, built, pack, tmp_path):
    insulin, pick = pack.sequence(pack.find("INS")), random.Random(0)
    mutated = ("".join(pick.choice([r] * 9 + ["A"]) for r in insulin[50:]) for _ in range(3))
    records = [f">h{n}\n{insulin[:49]}W{rest}" for n, rest in enumerate(mutated)]
    (tmp_path / "h.fa").write_text("\n".join([f">sp|P01308|INS\n{insulin}", *records]))
    run(
        "build",
        "--pack",
        built,
        "-o",
        tmp_path / "p",
        "--homologs",
        tmp_path / "h.fa",
        "--cache",
        tmp_path,
    )
    row = features(tmp_path / "p", "INS:Y50W")
    assert (row["conservation.homologs"], row["conservation.orthologs"]) == (3, 3)
    assert row["conservation.closest_mutant"] == 0.8
    assert features(tmp_path / "p", "HBB:E7K")["conservation.homologs"] == 0


def test_missing_diamond_says_how_to_install_it(run, built, tiny_genes, tmp_path):
    options = ["--homologs", tiny_genes.folder / "genome.fa", "--cache", tmp_path / "cache"]
    result = run(
        "build", "--pack", built, "-o", tmp_path / "p", *options, env={"PATH": ""}, status=1
    )
    assert "apt-get install diamond-aligner" in result.stderr and os.listdir(tmp_path) == ["cache"]


def test_a_missing_track_falls_to_a_smaller_model(run, built, tmp_path):
    shutil.copytree(built, tmp_path / "pack")
    scores = []
    for track in ("language", "conservation"):
        (tmp_path / f"pack/tracks/{track}.sap").unlink()
        (row,) = table(run("score", "INS:C96Y", "--pack", tmp_path / "pack").stdout)
        assert (row["note"], row["acmg"], row["class"]) == ("reduced_model", ".", "deleterious")
        scores.append(row["score"])
    assert scores[0] != scores[1]


def test_mistakes(run, built, tiny_genes, tmp_path):
    assert "not empty" in run("build", "-o", built, *tiny_genes.options, status=2).stderr
    assert (
        "--assembly" in run("build", "-o", tmp_path / "p", *tiny_genes.options[:4], status=2).stderr
    )
    (tmp_path / "other.fa").write_text(">1\n" + "ACGT" * 500)
    options = [*tiny_genes.options[:3], tmp_path / "other.fa", *tiny_genes.options[4:]]
    assert "do not translate" in run("build", "-o", tmp_path / "p", *options, status=1).stderr
    assert "not a pack" in run("score", "INS", "--pack", tmp_path, status=1).stderr


def test_archives_hold_only_data_and_know_their_version(tmp_path, monkeypatch):
    file, arrays = (
        tmp_path / "x.sap",
        {"a": np.arange(6).reshape(2, 3), "b": np.float32(2), "c": np.empty(0)},
    )
    archive.write_archive(file, "model", {"k": 1}, arrays)
    meta, found = archive.read_archive(file, "model")
    assert meta == {"k": 1} and all(np.array_equal(found[name], arrays[name]) for name in arrays)
    with pytest.raises(sapannot.DataError, match="numbers or text"):
        archive.write_archive(file, "model", {}, {"a": np.array([print])})
    with pytest.raises(sapannot.DataError, match="not a track"):
        archive.read_archive(file, "track")
    (tmp_path / "cut.sap").write_bytes(file.read_bytes()[:-100])
    with pytest.raises(sapannot.DataError, match="cut short"):
        archive.read_archive(tmp_path / "cut.sap", "model")
    monkeypatch.setattr(archive, "FORMAT_VERSION", 0)
    with pytest.raises(sapannot.DataError, match="newer sapannot"):
        archive.read_archive(file, "model")
