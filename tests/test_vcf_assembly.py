"""The assembly is told from the file, and never guessed."""

import pytest
from helpers import BRAF, LENGTHS, body, infos, vcf

import sapannot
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


@pytest.fixture(scope="module")
def annotate(tmp_path_factory):
    folder, annotators = tmp_path_factory.mktemp("assembly"), {}

    def annotate(*records, header="", assembly=None):
        annotator = annotators.setdefault(assembly, sapannot.Annotator(assembly=assembly))
        (folder / "in.vcf").write_text(vcf(*records, header=header))
        summary = annotator.annotate_vcf(folder / "in.vcf", folder / "out.vcf")
        return summary, infos((folder / "out.vcf").read_text())

    return annotate


@pytest.mark.parametrize("assembly", [None, "GRCh38"])
def test_a_file_from_plink(annotate, assembly):
    sites = [BRAF, "X 154536002 C T", "Y 2787426 C G", "X 634732 C T", "MT 11778 G A"]
    named = annotate(*sites, assembly="GRCh38")[1]
    coded = [
        f"{n} {site.partition(' ')[2]}" for n, site in zip([7, 23, 24, 25, 26], sites, strict=True)
    ]
    lines = [f"##contig=<ID={site.split()[0]},length={int(site.split()[1]) + 1}>" for site in coded]
    lines.append("##contig=<ID=1,length=2147483645>")
    summary, found = annotate(*coded, header="\n".join(lines), assembly=assembly)
    assert found == named and [one["gene"] for one in found[1:]] == [
        "G6PD",
        "SRY",
        "SHOX",
        "MT-ND4",
    ]
    assert summary.how == ("--assembly" if assembly else "REF agreement")


@pytest.mark.parametrize(
    ("contigs", "message"),
    [
        ({"1": 248387328}, "is on T2T-CHM13"),
        ({"chr7": 158821424}, "is on hg18"),
        ({"1": 195471971}, "is on the mouse's GRCm38"),
        ({"21": 90_000_000}, "not on GRCh38 or GRCh37"),
        ({"1": 249250621, "7": 159345973}, "not on GRCh38 or GRCh37"),
    ],
)
def test_lengths_that_refuse(annotate, contigs, message):
    header = "\n".join(f"##contig=<ID={name},length={n}>" for name, n in contigs.items())
    with pytest.raises(sapannot.DataError, match=message):
        annotate(BRAF, header=header)


@pytest.mark.parametrize(
    ("reference", "records", "found"),
    [
        ("GRCh37", ["1 100 A T"], ("GRCh37", "##reference")),
        (
            "file:///hg38/human_g1k_v37.fasta",
            [BRAF_37],
            ("GRCh37", "##reference and REF agreement"),
        ),
        ("/data/GRCh38/genome.fa", ["1 100 A T"], ("GRCh38", "##reference")),
        ("hg19_to_hg38.fa", ["1 100 A T"], (None, "")),
        ("/tmp/4b37f/genome.fa", ["1 100 A T"], (None, "")),
        ("hg19", [BRAF, "17 7675088 C T", "12 25245350 C T"], ("GRCh38", "REF agreement")),
    ],
)
def test_the_reference_line_is_evidence(annotate, reference, records, found):
    summary, _ = annotate(*records, header=f"##reference={reference}")
    assert (summary.assembly, summary.how) == found


def test_a_reference_that_the_pack_lacks(annotate):
    with pytest.raises(sapannot.DataError, match="is on T2T-CHM13 by ##reference"):
        annotate(BRAF, header="##reference=chm13v2.0.fa")
    assert annotate(BRAF, header="##reference=chm13v2.0.fa", assembly="GRCh38")[0].scored == 1


def test_a_ref_of_n_is_the_stored_base_and_checks_nothing(annotate):
    summary, found = annotate("7 140753336 N T", "7 140753335 NN NT", "7 140753336 n T,C")
    assert found[0] == annotate(BRAF)[1][0] and found[2]["hgvsp"] == "p.Val600Glu,p.Val600Gly"
    assert summary.how == "the share of coding records"


def test_a_refusal_names_the_assembly_that_fits(annotate):
    assembly = sapannot.Annotator().assembly("GRCh37")
    places = assembly.mapper.coding_exons(assembly.scored).start[::60] + 5
    records = [
        f"{assembly.contigs[at >> CONTIG_SHIFT]} {(at & LAST_POSITION) + 1} {'ACGT'[n]} {'CGTA'[n]}"
        for at, n in zip(places.tolist(), assembly.dna.at(places).tolist(), strict=True)
        if n < 4
    ]
    with pytest.raises(sapannot.DataError, match=r"not on GRCh38: .*; it fits GRCh37"):
        annotate(*records, assembly="GRCh38")
