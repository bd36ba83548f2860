"""What a newcomer types first."""

import pytest
from helpers import EXAMPLE

from sapannot.cli import COMMANDS


@pytest.mark.parametrize("command", COMMANDS)
def test_help_ends_in_an_example(run, command):
    assert f"\nexample: sapannot {command} " in run("help", command).stdout


def test_slips_get_a_hint(run):
    assert f"`sapannot vcf {EXAMPLE}`" in run(EXAMPLE, status=2).stderr
    assert "an output follows -o" in run("vcf", EXAMPLE, "out.vcf", status=2).stderr
    assert "CHROM-POS-REF-ALT" in run("score", "rs99999999999").stderr


def test_the_summary_counts_in_the_singular(run):
    assert run("score", "BRAF:V600W").stderr.endswith(": 1 record, 1 coding allele, 1 scored\n")


@pytest.mark.parametrize(
    ("variant", "words"), [("FGFR2:E565A", "uncharged."), ("BRAF:V600E", "negatively charged.")]
)
def test_explain_names_the_new_charge(run, variant, words):
    assert words in " ".join(run("explain", variant).stdout.split())
