"""Reads each sentence of the built-in plugins back, and holds it against features and sequence."""

import re
from collections import Counter

import numpy as np
import pytest
from Bio.Align import substitution_matrices
from Bio.SeqUtils import seq1

from sapannot import Substitutions
from sapannot.context import Context
from sapannot.scoring.evidence import case_of, sentences

VARIANTS = 300
BLOSUM62 = substitution_matrices.load("BLOSUM62")
CHARGES = {"K": "positively", "R": "positively", "D": "negatively", "E": "negatively"}
CLAIMS = {}


def claim(pattern):
    """Registers the check of a kind of sentence. It gets the values, the case and the groups."""
    return lambda check: CLAIMS.setdefault(pattern, check)


@claim(r"No homolog covers this site, so nothing is known of its conservation\.")
def no_homolog(values, case):
    return values["homologs"] == 0


@claim(r"Only (\d) homologs? covers? this site, too few to tell how conserved it is\.")
def few_homologs(values, case, count):
    return 0 < values["homologs"] == int(count) < 5


@claim(
    r"The site is ([a-z ]+): in a smoothed profile of (at least )?(\d+) homologs,"
    r" (\w+) has a frequency of (\d+)% and (\w+) of ([\d.]+)%\."
)
def profile(values, case, words, at_least, count, wild, first, mutant, second):
    low, high = {
        "highly conserved": (0, 1.5),
        "conserved": (1.5, 2.25),
        "partly conserved": (2.25, 3),
        "variable": (3, 5),
    }[words]
    return (
        low <= values["entropy"] < high
        and (values["homologs"], bool(at_least)) == (int(count), int(count) > 12)
        and (wild, mutant) == (case.wild, case.mutant)
        and abs(100 * values["frequency_wild"] - int(first)) <= 0.5
        and abs(100 * values["frequency_mutant"] - float(second)) <= 0.05
    )


@claim(r"(A|No) homolog that is at least (\d+)% identical has (\w+) here\.")
def closest(values, case, some, identity, mutant):
    expected = int(identity) / 100 if some == "A" else 0
    agrees = values["closest_mutant"] == pytest.approx(expected)
    return agrees and values["homologs"] > 0 and mutant == case.mutant


@claim(r"The stored protein itself has (\w+) here\.")
def reversion(values, case, mutant):
    return sequence_of(case)[case.batch.position[0]] == seq1(mutant)


@claim(r"A model built on ESM-2 predicts that (\w+) changes are tolerated here\.")
def tolerance(values, case, share):
    return share == ("most" if values["site"] < -1 else "some" if values["site"] < 1 else "few")


@claim(r"Across all protein families, (\w+) to (\w+) is (\w+) \(BLOSUM62 (.\d+)\)\.")
def rate(values, case, wild, mutant, words, score):
    expected = BLOSUM62[seq1(case.wild), seq1(case.mutant)]
    kind = "common" if expected > 0 else "rare" if expected < -1 else "occasional"
    return (wild, mutant, words, int(score)) == (case.wild, case.mutant, kind, expected)


@claim(r"Compared with (\w+), (\w+) is (.+)\.")
def chemistry(values, case, wild, mutant, traits):
    volume, hydrophobicity = values["volume_change"], values["hydrophobicity_change"]
    before, after = CHARGES.get(seq1(wild)), CHARGES.get(seq1(mutant))
    holds = {
        f"{volume:.0f} cubic angstroms larger": volume > 0,
        f"{-volume:.0f} cubic angstroms smaller": volume < 0,
        "much more hydrophobic": hydrophobicity >= 3,
        "much less hydrophobic": hydrophobicity <= -3,
        f"{after} charged" if after else "uncharged": before != after,
    }
    named = (wild, mutant) == (case.wild, case.mutant)
    return named and all(holds[trait] for trait in re.split(", | and ", traits))


@claim(r"(\w+) to (\w+) keeps the charge, and much of the size and hydrophobicity\.")
def alike(values, case, wild, mutant):
    small = abs(values["volume_change"]) < 25 and abs(values["hydrophobicity_change"]) < 3
    return small and CHARGES.get(seq1(wild)) == CHARGES.get(seq1(mutant))


@claim(r"The residue is predicted to be ([a-z ]+) \((\d+)% accessible\)\.")
def exposure(values, case, words, percent):
    kind = "buried" if int(percent) < 9 else "partly buried" if int(percent) < 36 else "exposed"
    close = abs(100 * values["predicted_rsa"] - int(percent)) < 1
    return close and words == kind and values["source"] == "predicted"


@claim(r"The residue is predicted to be in a (\w+)\.")
def secondary(values, case, state):
    return values["predicted_secondary"] == state


@claim(r"The residue is predicted to be buried although (\w+) can carry a charge\.")
def buried_charge(values, case, wild):
    return wild == case.wild and seq1(wild) in "KRDEH" and values["rsa"] < 0.09


@claim(r"Residues (\d+) to (\d+), (\w+), match (\w+), a motif that recurs around training .*")
def motif(values, case, first, last, letters, consensus):
    position = case.batch.position[0] + 1
    state = Context().scorer.model.fitted["motif"]
    names = state["names"][np.char.strip(state["consensus"], "x") == consensus]
    return (
        sequence_of(case)[int(first) - 1 : int(last)] == letters
        and re.fullmatch(consensus.replace("x", "."), letters)
        and len(consensus.replace("x", "")) >= 3
        and position - 10 <= int(first) < int(last) <= position + 10
        and values[names[0]] == 1
    )


@claim(r"The site is in the Pfam domains? (.+)\.")
def domain(values, case, domains):
    named = [name for name in values["pfam_name"].split("|") if not re.fullmatch(r"PF\d+", name)]
    listed = re.findall(r"PF\d{5}", domains) == values["pfam"].split("|")
    return listed and re.findall('"(.+?)"', domains) == named


@claim(r"The site is outside the protein's known Pfam domains\.")
def no_domain(values, case):
    return values["domain"] == 0 and "pfam" not in values


@claim(r"UniProt notes for this residue: (modified residue|glycosylation) \((.+?)\).*\.")
def annotation(values, case, kind, note):
    flag = values["mod_res" if kind == "modified residue" else "carbohyd"]
    return flag == 1 and f"{kind} ({note})" in values["annotation"]


@claim(r"A modified residue is (\d) positions? away\.")
def modified(values, case, distance):
    return values["modified_distance"] == int(distance) > 0


@claim(r"Its exon holds part of an interface with (.+)\. That region is exon-wide, .*")
def interface(values, case, partners):
    stored, shown = values["partners"].split("|"), re.split(", | and ", partners)
    more = int(shown.pop().split()[0]) if shown[-1].endswith(" more") else 0
    return [f"{name} (exon-wide)" for name in shown] == stored[: len(stored) - more]


@claim(r"HLA proteins vary widely among healthy people\.")
def hla(values, case):
    return case.batch.pack.gene(case.batch.protein[0]).startswith("HLA-")


def sequence_of(case):
    return case.batch.pack.sequence(case.batch.protein[0])


def seeded(pack):
    """Random changes, with a few that revert, and sites that chance would seldom give."""
    random = np.random.default_rng(0)
    named = [("TP53", 15), ("TP53", 72), ("OR13C5", 18), ("HLA-A", 90), ("COL1A1", 1022)]
    named += [("INS", 1), ("HBB", 147), ("PAH", 270)]
    anywhere = random.integers(len(pack.residues), size=VARIANTS)
    residue = np.array([*(pack.starts[pack.find(gene)] + at - 1 for gene, at in named), *anywhere])
    residue = residue[pack.residues[residue] < 20]
    protein, wild = pack.starts.searchsorted(residue, "right") - 1, pack.residues[residue]
    mutant = (wild + random.integers(1, 20, len(wild))) % 20
    wild[20::40], mutant[20::40] = mutant[20::40].copy(), wild[20::40].copy()
    return Substitutions(pack, protein, residue - pack.starts[protein], wild, mutant)


def test_every_sentence_agrees_with_the_features(pack):
    context, batch, seen = Context(), seeded(pack), Counter()
    features = context.every_feature
    plugins = [(features.plugin(name), features.columns(name)) for name in context.plugins.features]
    for row, name in enumerate(batch.names()):
        texts = []
        for plugin, columns in plugins:
            case = case_of(columns, batch[[row]])
            for text, *_ in sentences(plugin, columns, case):
                matches = [(p, found) for p in CLAIMS if (found := re.fullmatch(p, text))]
                assert len(matches) == 1, f"{name}: no check knows: {text}"
                ((pattern, found),) = matches
                assert CLAIMS[pattern](case.values, case, *found.groups()), f"{name}: {text}"
                seen[pattern] += 1
                texts.append(text)
        assert len(set(texts)) == len(texts), name
        if any(text.startswith("No homolog covers") for text in texts):
            assert sum("homolog" in text for text in texts) == 1, name
    assert set(seen) == set(CLAIMS)
