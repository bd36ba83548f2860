"""The assembly is told from the file, and never guessed."""

import pytest
from helpers import BRAF, LENGTHS, body, infos, vcf

from sapannot.genes.places import CONTIG_SHIFT, LAST_POSITION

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
    for place in assembly.mapper.coding_exons(assembly.scored).start[::500] + 5:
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
    assert change(16571, 11779)["hgvsc"] == "m.11778G>A"


def test_the_older_mitochondrion_has_bases_of_its_own(run):
    header = f"{LENGTHS['GRCh37']}\n##contig=<ID=chrM,length=16571>"
    text = vcf("chrM 8702 G A", "chrM 10399 G A", "chrM 14767 T C", header=header)
    found = infos(run("vcf", "-", input=text).stdout)
    assert [one["candidates"] for one in found] == ["p.Ala59Thr:.", "p.Ala114Thr:.", "p.Ile7Thr:."]


def test_ucsc_mitochondrion_without_its_length_is_noticed(run, annotator):
    assembly = annotator.assembly("GRCh38")
    places = assembly.mapper.coding_places(assembly.named("MT-ND4")[0])[::90]
    # Each position is one higher in UCSC's sequence.
    pairs = zip((places & LAST_POSITION).tolist(), assembly.dna.at(places).tolist(), strict=True)
    records = [f"chrM {at + 2} {'ACGT'[base]} {'GTAC'[base]}" for at, base in pairs]
    result = run("vcf", "-", input=vcf(*records, header=LENGTHS["GRCh37"]), status=1)
    assert "16571" in result.stderr
