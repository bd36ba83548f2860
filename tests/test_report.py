"""`sapannot report`: the rule, the calls, the filters and the modes of inheritance."""

import shutil
import subprocess
from collections import defaultdict

import pysam
import pytest
from helpers import LENGTHS, table, vcf

from sapannot.context import Context
from sapannot.errors import DataError, UsageError
from sapannot.plugin.registry import Registry
from sapannot.report.filters import Panel, read_panel
from sapannot.report.ranking import Tier, judged
from sapannot.report.shortlist import Selection, ShortList

SICKLE, BENIGN, V600G = "11 5227002 T A", "17 7676154 G C", "7 140753336 A C"
F508DEL, G551D, DEEP_INTRON = "7 117559590 ATCT A", "7 117587806 G A", "7 117639961 C T"
SPLICE, LOW, SILENT = "7 140753274 A G", "7 140924682 C T", "7 140753335 C T"
G6PD, SHOX, SRY, ATP6 = "X 154536002 C T", "X 634792 G T", "Y 2787392 G A", "MT 8993 T G"
MISSENSE = {"effect": "missense_variant", "score": "0.100", "score_max": "0.100"}


@pytest.fixture(scope="module")
def context(no_user_data):
    return Context(annotations=["gene"])


@pytest.fixture
def report(context, tmp_path):
    """The rows for some records by their sites, in order; `ped` is the text of a pedigree."""

    def report(*records, samples=0, ped=None, context=context, edit=str, **choices):
        (tmp_path / "in.vcf").write_text(edit(vcf(*records, samples=samples)))
        if ped:
            (tmp_path / "in.ped").write_text(ped)
        selection = Selection(ped=ped and tmp_path / "in.ped", **choices)
        report.list = found = ShortList(context, tmp_path / "in.vcf", selection)
        return rows_of(found)

    return report


def rows_of(found):
    rows = (dict(zip(found.columns, row, strict=True)) for row in found.rows())
    return {row["variant"].replace("-", " "): row for row in rows}


def test_the_tiers_and_their_order(report):
    tiers = {V600G: 1, SICKLE: 1, DEEP_INTRON: 1, SPLICE: 2, LOW: 5, BENIGN: 6}
    rows = report(SILENT, *reversed(tiers))
    assert [(site, int(row["tier"])) for site, row in rows.items()] == list(tiers.items())
    assert rows[SICKLE]["reason"].startswith("known pathogenic; low score")
    assert rows[SPLICE]["reason"] == "loss of function: splice donor; in a disease gene"
    assert "1 left out: no change of a protein" in str(report.list.tally)


def test_a_file_of_silent_changes_gives_an_empty_list(report):
    assert not report(SILENT, "7 5 A T") and report.list.tally.losses()[0][0] == 1


def test_it_ranks_without_the_annotation_plugins(report):
    bare = Context(plugins=Registry([], ["known", "gene"]))
    rows = report(SICKLE, V600G, SPLICE, context=bare)
    assert [(site, row["tier"]) for site, row in rows.items()] == [
        (SPLICE, "3"), (V600G, "3"), (SICKLE, "5"),
    ]  # fmt: skip


def test_no_coding_allele_without_a_score_passes_as_harmless(report):
    in_frame, wrong_ref, open_stop, open_low = sites = (
        "7 140753333 T TTTC", "7 140753276 C G", "11 89178528 C A", "1 69242 C A",
    )  # fmt: skip
    tiers = {site: row["tier"] for site, row in report(*sites).items()}
    assert tiers == {open_stop: "2", in_frame: "4", wrong_ref: "4", open_low: "4"}


@pytest.mark.parametrize(
    ("values", "tier"),
    [
        ({"effect": "missense_variant", "note": "reference_has_variant"}, Tier.uncertain),
        ({"effect": "synonymous_variant", "note": "ref_unconfirmed"}, Tier.uncertain),
        ({"effect": "synonymous_variant", "note": "near_splice"}, Tier.uncertain),
        ({"effect": "intron_variant", "note": "other_isoform"}, Tier.uncertain),
        ({"effect": "stop_lost"}, Tier.uncertain),
        ({"effect": "stop_gained", "known": "benign"}, Tier.damaging),
        ({**MISSENSE, "note": "multiple_residues"}, Tier.uncertain),
        ({**MISSENSE, "note": "near_splice"}, Tier.uncertain),
        ({**MISSENSE, "other": "B:p.Gly5Arg:0.950"}, Tier.damaging),
        ({**MISSENSE, "other": "B:p.Gly5Arg:0.950", "known": "benign"}, Tier.damaging),
        ({**MISSENSE, "other": "B:c.13G>A:."}, Tier.uncertain),
        ({**MISSENSE, "other": "B:p.Gly5=:."}, Tier.predicted_neutral),
        ({**MISSENSE, "score_max": "0.900", "joint": "x", "known": "benign"}, Tier.damaging),
        ({**MISSENSE, "known": "conflicting"}, Tier.uncertain),
        ({**MISSENSE, "known_same_residue": "p.Gly5Asp"}, Tier.uncertain),
        ({**MISSENSE, "known_same_change": "ClinVar:1"}, Tier.known_pathogenic),
    ],
)
def test_a_low_score_or_a_benign_verdict_covers_only_its_own_change(values, tier):
    assert judged(values).tier == tier


def test_calls_of_several_alts_samples_and_callers(report):
    rows = report(
        "7 140753355 C G,T,A . GT:AD:DP 1/2:0,30,10,0:41 0|2:6,0,2,0:.",
        f"{SICKLE} . GT:DP:AO ./1:50:20 ./.:3:.",
        f"{G551D} . DP 7 9",
        f"{SPLICE} . GT 0/0 ./.",
        samples=2,
    )
    calls = {
        site: [row[key] for key in ("sample", "genotype", "depth", "allele_fraction")]
        for site, row in rows.items()
    }
    assert calls == {
        "7 140753355 C G": ["S0", "1/2", "41", "0.75"],
        "7 140753355 C T": ["S0,S1", "1/2,0|2", "41,8", "0.25,0.25"],
        SICKLE: ["S0", "./1", "50", "0.40"],
        G551D: ["S0,S1", ".,.", "7,9", ".,."],
    }
    assert "2 left out: carried by no sample" in str(report.list.tally)


def test_the_carriers_of_a_cohort(report):
    rows = report(f"{SICKLE} . GT 0|0 0|1 . 1|1 0|0 0/0/1", samples=6)
    assert (rows[SICKLE]["sample"], rows[SICKLE]["genotype"]) == ("S1,S3,S5", "0|1,1|1,0/0/1")


def test_one_sample_can_be_chosen_and_a_bad_call_is_named(context, report, tmp_path):
    report(f"{SICKLE} . GT 0/1 0/0", f"{G551D} . GT 0/0 1/1", samples=2)
    assert list(rows_of(ShortList(context, tmp_path / "in.vcf", Selection(["S1"])))) == [G551D]
    with pytest.raises(UsageError, match="no sample 'S2'; it has S0, S1"):
        ShortList(context, tmp_path / "in.vcf", Selection(["S2"]))
    with pytest.raises(DataError, match="at 11:5227002 do not fit"):
        report(f"{G551D} . GT 0/1", f"{SICKLE} . GT het", samples=1)


def test_what_leaves_is_counted_and_can_be_listed(report):
    def fail(text):
        return text.replace(".\tFAIL", "LowQual\t.")

    records = (
        f"{V600G} FAIL", f"{SICKLE} POP=0.04", f"{SPLICE} POP=0.2", f"{LOW} POP=.", G551D,
        "7 140753355 C G,T POP=0.5,0.001", "7 140755000 T <DEL> END=140756000",
    )  # fmt: skip
    choices = {"genes": ["braf", "HBB", "NOGENE"], "frequency_keys": ["POP"], "edit": fail}
    rows = report(*records, **choices)
    assert set(rows) == {SICKLE, LOW, "7 140753355 C T"}
    assert rows[SICKLE]["reason"].endswith("frequency 0.04")
    assert report.list.tally.losses() == [
        (1, "failed a filter (1 known pathogenic)"),
        (1, "outside the panel (1 known pathogenic)"),
        (2, "common"),
        (1, "structural variants, which are not assessed"),
        (1, "names in the panel that are no gene of the pack: NOGENE"),
    ]
    every = report(*records, everything=True, **choices)
    assert list(every)[:3] == list(rows) and len(every) == 7
    assert every[V600G]["reason"].endswith("left out without --all: failed a filter")
    with pytest.raises(UsageError, match="no INFO key PPO"):
        report(SICKLE, frequency_keys=["PPO"])
    with pytest.raises(DataError, match="AC=7 is no frequency"):
        report(f"{SICKLE} AC=7", frequency_keys=["AC"])


def test_a_looked_up_frequency_outranks_the_callers_own(run, tmp_path):
    header = f'{LENGTHS["GRCh38"]}\n##INFO=<ID=AF,Number=A,Type=Float,Description="">'
    (source := tmp_path / "population.vcf").write_text(vcf(f"{SPLICE} AF=0.3", header=header))
    indexed = pysam.tabix_index(str(source), preset="vcf")
    text = vcf(f"{SPLICE} AF=0 GT 0/1", f"{LOW} AF=0.5 GT 0/1", header=header, samples=1)
    result = run("report", "-", "--lookup", f"{indexed}:AF", "--frequency", "AF", input=text)
    assert [row["hgvsp"] for row in table(result.stdout)] == ["p.Gly8Ser"]
    assert "1 left out: common" in result.stderr and "warning" not in result.stderr


@pytest.mark.parametrize(
    "text",
    [
        "# my genes\nBRAF\r\nHBB\n",
        "BRAF, HBB",
        "Name\tGene Symbol\nTP53\tBRAF\nx y\tHBB\n",
        "Some genes\n#gene;not\nBRAF;TP53\n# KRAS\nHBB;\n",
    ],
)
def test_panels(text, tmp_path):
    (tmp_path / "panel").write_text(text)
    assert read_panel(tmp_path / "panel") == ["BRAF", "HBB"]


def test_a_previous_symbol_keeps_each_gene_that_makes_its_protein(context):
    assert Panel(["CKMT1"], context.assembly("GRCh38")).genes == {"CKMT1A", "CKMT1B"}


# The calls of the child, the father and the mother; the child's sex; and the modes.
@pytest.mark.parametrize(
    ("site", "calls", "sex", "modes"),
    [
        (SICKLE, "0/1 0/0 0/0", 2, "de_novo"),
        (SICKLE, "0/1 ./. 0/0", 2, "possible_de_novo"),
        (SICKLE, "0/1 0/0 0/.", 2, "possible_de_novo"),
        (SICKLE, "0/1 0/1 ./.", 2, ""),
        (SICKLE, "1/1 0/1 0|1", 2, "homozygous"),
        (SICKLE, "1/1 ./. 0/1", 2, "homozygous"),
        (SICKLE, "1/1 1/1 0/1", 2, ""),
        (G6PD, "1 0 0/1", 1, "x_linked"),
        (G6PD, "1/1 0/0 0/1", 1, "x_linked"),
        (G6PD, "1 . 0/0", 0, "de_novo|x_linked"),
        (G6PD, "1 1 0/1", 1, ""),
        (G6PD, "1/1 0 0/1", 2, "homozygous"),
        (G6PD, "0/1 1 0/0", 2, ""),
        (SHOX, "1/1 0/1 0/1", 1, "homozygous"),
        (SHOX, "0/1 0/1 0/0", 1, ""),
        (SRY, "1 0 .", 1, "de_novo"),
        (ATP6, "1/1 1/1 0/0", 2, "de_novo"),
    ],
)
def test_the_modes_of_one_allele(report, site, calls, sex, modes):
    rows = report(f"{site} . GT {calls}", samples=3, ped=f"f S0 S1 S2 {sex} 2\n")
    assert rows[site]["inheritance"] == modes and rows[site]["sample"] == "S0"


@pytest.mark.parametrize(
    ("second", "mode"),
    [
        ("0/1 0/0 0/1", "compound_heterozygous"),
        ("0/1 0/1 0/0", ""),
        ("0/1 0/1 0/1", "possible_compound_heterozygous"),
        ("0/1 ./. 0/1", "possible_compound_heterozygous"),
        ("0/1 0/0 1/1", ""),
        ("0/0 0/0 0/1", ""),
    ],
)
def test_compound_heterozygotes(report, second, mode):
    records = f"{F508DEL} . GT 0/1 0/1 0/0", f"{G551D} . GT {second}", f"{V600G} . GT 0/1 0/0 0/1"
    rows = report(*records, samples=3, ped="f S0 S1 S2 1 2\nf S1 0 0 1 1\nf S2 0 0 2 1\n")
    assert (rows[F508DEL]["inheritance"], rows[V600G]["inheritance"]) == (mode, "")
    assert (list(rows)[-1] == V600G) == bool(mode)


def test_an_affected_parent_rules_nothing_out_and_thin_evidence_is_said(report):
    records = f"{SICKLE} . GT 1/1 1/1 0/1", f"{G551D} . GT:DP 0/1:40 0/0:30 0/0:2"
    rows = report(*records, samples=3, ped="f S0 S1 S2 2 2\nf S1 0 0 1 2\n")
    assert rows[SICKLE]["inheritance"] == "homozygous,homozygous"
    assert rows[G551D]["reason"].endswith("de novo, but a parent has under 10 reads")
    assert (rows[G551D]["father"], rows[G551D]["mother"]) == ("0/0:30", "0/0:2")


@pytest.mark.parametrize(
    ("ped", "words"),
    [
        ("f S0 0 0 1\n", "line 1: a PED file has six columns"),
        ("#header\nf S0 0 0 M 2\n", "line 2: sex is 1"),
        ("f S0 0 0 1 1\n", "no sample of the VCF is affected"),
        ("f other 0 0 1 2\n", "names no sample"),
        ("f S0 M F 1 2\nf M 0 0 2 1\n", "the father's column comes first"),
    ],
)
def test_bad_pedigrees(report, ped, words):
    with pytest.raises(DataError, match=words):
        report(f"{SICKLE} . GT 0/1", samples=1, ped=ped)


def test_the_command_writes_a_safe_table_and_keeps_its_inputs(run, tmp_path):
    text = vcf(f"{SICKLE} . GT 0/1", f"{SPLICE} . GT 0/1", samples=1).replace("S0", "=1+1")
    result = run("report", "-", "--gene", "HBB", input=text)
    (row,) = table(result.stdout)
    assert row["sample"] == "'=1+1" and float(row["missense_z"]) < 0
    assert "For research" in result.stdout and "1 left out: outside the panel" in result.stderr
    (panel := tmp_path / "panel.tsv").write_text("HBB\n")
    assert "replace the input" in run("report", "-", "--panel", panel, "-o", panel, status=2).stderr


def test_the_cause_of_the_pfeiffer_exome_is_near_the_top(context, data):
    found = ShortList(context, data / "external/vcf/GRCh37/Pfeiffer.exome.gatk.vcf.gz", Selection())
    first = [(row["gene"], row["hgvsp"]) for row in rows_of(found).values()][:25]
    assert ("FGFR2", "p.Glu565Ala") in first


def test_the_trio_has_the_modes_of_plain_bcftools_expressions(context, data, tmp_path):
    if not shutil.which("bcftools"):
        pytest.skip("needs bcftools, which .ci/clients installs")
    trio = data / "external/vcf/GRCh38/NA12878_trio.vcf.gz"
    (tmp_path / "ped").write_text("f NA12878x2_80 NA12891_14 NA12892_18 2 2\n")
    rows = rows_of(ShortList(context, trio, Selection(ped=tmp_path / "ped")))
    subprocess.run(["bcftools", "norm", "-m-", "-o", tmp_path / "split.bcf", trio], check=True)

    def where(expression):
        query = [
            "query",
            "-i",
            expression,
            "-f",
            r"%CHROM %POS %REF %ALT\n",
            tmp_path / "split.bcf",
        ]
        return set(subprocess.check_output(["bcftools", *query], text=True).splitlines()) & {*rows}

    def having(mode):
        return {site for site, row in rows.items() if mode in row["inheritance"].split("|")}

    assert where("POS>0") == set(rows)
    assert having("de_novo") == where('GT[0]="alt" && GT[1]="RR" && GT[2]="RR"')
    assert having("homozygous") == where('GT[0]="AA" && GT[1]!="AA" && GT[2]!="AA"')
    sides = defaultdict(lambda: (set(), set()))
    for side, parents in enumerate(('GT[1]="RA" && GT[2]="RR"', 'GT[1]="RR" && GT[2]="RA"')):
        for site in where(f'GT[0]="RA" && {parents}'):
            others = (one.partition(":")[0] for one in rows[site]["other"].split("|") if one)
            for gene in {rows[site]["gene"], *others} if rows[site]["tier"] != "6" else ():
                sides[gene][side].add(site)
    pairs = {site for one, other in sides.values() if one and other for site in one | other}
    assert having("compound_heterozygous") == pairs
    assert all(map(having, ("de_novo", "homozygous", "compound_heterozygous")))
