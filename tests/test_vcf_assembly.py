"""The assembly is told from the file, and never guessed."""

import numpy as np
import pytest
from helpers import BRAF, LENGTHS, body, infos, vcf

import sapannot
from sapannot.genes.assembly import CONTIG_SHIFT, LAST_POSITION

BRAF_37 = "7 140453136 A T"
T2T = "##contig=<ID=chr7,length=160567428>"


@pytest.mark.parametrize(("name", "record"), [("GRCh38", BRAF), ("GRCh37", BRAF_37)])
@pytest.mark.parametrize("with_lengths", [True, False])
def test_found_and_reported(run, name, record, with_lengths):
    result = run("vcf", "-", input=vcf(record, header=LENGTHS[name] * with_lengths))
    assert infos(result.stdout)[0]["hgvsp"] == "p.Val600Glu"
    assert f"{name} (by {'contig lengths' if with_lengths else 'REF agreement'})" in result.stderr
    assert f"assembly:{name}" in result.stdout


def test_option_against_the_header(run):
    result = run("vcf", "-", "--assembly", "GRCh37", input=vcf(BRAF), status=1)
    assert "GRCh38 by contig lengths, but GRCh37 by --assembly" in result.stderr
    run("vcf", "-", "--assembly", "hg18", input=vcf(BRAF), status=2)


@pytest.mark.parametrize("option", [[], ["--assembly", "GRCh38"]])
def test_an_assembly_that_the_pack_lacks(run, option):
    result = run("vcf", "-", *option, input=vcf(BRAF, header=T2T), status=1)
    assert "160567428" in result.stderr and not result.stdout


def test_both_fit_with_different_answers(run):
    assert "--assembly" in run("vcf", "-", input=vcf(BRAF, BRAF_37, header=""), status=1).stderr


def test_both_give_the_same_answers(run):
    result = run("vcf", "-", input=vcf("MT 11778 G A", "1 100 A T", header=""))
    assert "assembly:undetermined" in result.stdout and infos(result.stdout)[0]["gene"] == "MT-ND4"


@pytest.mark.parametrize("header", ["", LENGTHS["GRCh38"]])
def test_frequent_mismatches_stop_the_run(run, annotator, tmp_path, header):
    assembly, records = annotator.assembly("GRCh38"), []
    for place in assembly.exon_start[::500] + 5:
        records.append(f"{assembly.contigs[place >> CONTIG_SHIFT]} {place & LAST_POSITION} A C")
    output = tmp_path / "out.vcf"
    result = run("vcf", "-", "-o", output, input=vcf(*records, header=header), status=1)
    assert "REF disagrees" in result.stderr and not list(tmp_path.iterdir())


def test_unknown_contigs_are_copied(run):
    text = vcf("HLA-A*01:01 5 A T", "chr7_KI270803v1_alt 140753336 A T", "chrUn 1 A T", BRAF)
    result = run("vcf", "-", input=text)
    assert body(result.stdout)[:3] == body(text)[:3]
    assert "3 copied as they are" in result.stderr


def test_the_two_mitochondrial_sequences(run):
    def change(length, position):
        header = f"{LENGTHS['GRCh37']}\n##contig=<ID=chrM,length={length}>"
        return infos(run("vcf", "-", input=vcf(f"chrM {position} G A", header=header)).stdout)[0]

    assert change(16569, 11778) == change(16571, 11779)
    assert "p.Arg340His" in change(16569, 11778)["candidates"]


def test_ucsc_mitochondrion_without_its_length_is_noticed(run, annotator):
    assembly = annotator.assembly("GRCh38")
    transcript = assembly.transcript_of(annotator.pack.find("MT-ND4"), "MT-ND4")
    # Tryptophan's codon starts with T, at a position that is one higher in UCSC's sequence.
    tryptophan = np.flatnonzero(
        assembly.transcript_residues(transcript) == sapannot.AMINO_ACIDS.index("W")
    )
    records = [
        f"chrM {(p & LAST_POSITION) + 2} T C" for p in assembly.places(transcript)[3 * tryptophan]
    ]
    result = run("vcf", "-", input=vcf(*records, header=LENGTHS["GRCh37"]), status=1)
    assert "16571" in result.stderr
