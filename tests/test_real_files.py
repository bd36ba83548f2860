"""Real call sets pass whole, and agree with ClinVar's and VEP's protein changes."""

import csv
import re
import shutil
import subprocess
import tarfile
from collections import Counter
from urllib.parse import unquote

import pytest
from Bio.SeqUtils import seq1
from helpers import body, infos, read_bytes, without_keys

import sapannot


@pytest.fixture(scope="module")
def files(data, tmp_path_factory):
    """Each file, its assembly if it is human, and its annotated copy."""
    folder, found = tmp_path_factory.mktemp("real"), []
    with tarfile.open(data / "external/vcf/hts-specs-valid.tar.gz") as archive:
        archive.extractall(folder, filter="data")
    annotator = sapannot.Annotator()
    for number, path in enumerate([*data.glob("external/vcf/GRCh3?/*"), *folder.glob("*/*.vcf")]):
        summary = annotator.annotate_vcf(path, folder / f"{number}.vcf")
        found.append((path, summary, folder / f"{number}.vcf"))
    return found


def test_all_pass_whole_and_a_second_run_changes_nothing(files, tmp_path):
    annotator = sapannot.Annotator()
    assert len(files) > 40
    for path, summary, output in files:
        before, after = (body(read_bytes(file).decode("latin-1")) for file in (path, output))
        assert list(map(without_keys, after)) == list(map(without_keys, before)), path
        assert all(new == old for new, old in zip(after, before, strict=True) if "SAP_" not in new)
        assert summary.assembly in (None, path.parent.name) or path.parent.name == "4.3"
        annotator.annotate_vcf(output, tmp_path / "again.vcf", jobs=2)
        assert (tmp_path / "again.vcf").read_bytes() == output.read_bytes(), path


@pytest.mark.skipif(not shutil.which("bcftools"), reason="needs bcftools")
def test_bcftools_has_no_new_warning(files):
    def warnings(path):
        view = ["bcftools", "view", "-o", "/dev/null", path]
        return subprocess.run(view, capture_output=True).stderr.count(b"\n")

    for path, _, output in files:
        assert warnings(output) <= warnings(path), path


def vep_answers(files):
    """Each coding allele's keys, with VEP's fields for the same version of the same transcript."""
    for _, _, output in files:
        text = output.read_bytes().decode("latin-1")
        if not (layout := re.search(r'ID=CSQ,.*Format: ([^"]+)', text)):
            continue
        for line, ours in zip(body(text), infos(text), strict=True):
            listed = re.search(r"CSQ=([^;\t]+)", line)
            for entry in listed[1].split(",") if listed and "," not in line.split("\t")[4] else ():
                vep = dict(zip(layout[1].split("|"), map(unquote, entry.split("|")), strict=False))
                name = vep.get("HGVSc", "").partition(":")[0]
                if name and name in (ours.get("transcript"), ours.get("refseq")) and vep["HGVSp"]:
                    yield ours, vep


def test_effects_and_names_agree_with_vep(files):
    compared, differing = 0, []
    for ours, vep in vep_answers(files):
        # VEP takes each record by itself.
        if not re.search("unknown|unconfirmed", ours.get("note", "")) and "joint" not in ours:
            theirs = [vep[key].partition(":")[2] for key in ("HGVSc", "HGVSp")]
            same = ours["effect"] in vep["Consequence"].split("&")
            compared += 1
            if not same or [ours.get("hgvsc"), ours.get("hgvsp")] != theirs:
                differing.append((ours, vep["Consequence"], *theirs))
    print(compared, *differing, sep="\n")
    assert compared > 300 and len(differing) <= compared / 100


def read_rows(path):
    with sapannot.open_text(path) as file:
        return list(csv.DictReader(file, delimiter="\t"))


def test_clinvar_snvs_are_exact(data, annotator):
    labels = read_rows(data / "external/labels/clinvar_with_peers.tsv.gz")
    rows = annotator.score("{chrom}-{genomic_pos}-{ref}-{alt}".format(**label) for label in labels)
    counts = Counter()
    for label, row in zip(labels, rows, strict=True):
        named, listed = (
            {(seq1(a), seq1(b)) for a, b in re.findall(r"p\.(\D{3})\d+(\w{3})", text)}
            for text in (f"{row['hgvsp']} {row['other']}", row["candidates"] or "")
        )
        change, note = (label["wt"], label["mut"]), row["note"] or ""
        # The table has Swiss-Prot's numbering, which is not always MANE's.
        if change in named or (row["effect"] == "start_lost" and label["pos"] == "1"):
            counts["exact"] += 1
        elif "codon_unknown" in note and (change in listed or row["other"]):
            counts["open"] += 1
        else:
            placed = row["hgvsp"] and not re.search("other_isoform", note)
            counts["wrong" if placed and row["protein"] == label["uniprot"] else "unplaced"] += 1
    print(counts)
    assert counts["exact"] >= 0.975 * len(labels) and counts["unplaced"] <= 0.007 * len(labels)
    assert counts["wrong"] <= 0.0005 * len(labels)


def test_clinvar_indels_have_their_names(data):
    labels = read_rows(data / "external/names/clinvar_indels.GRCh37.tsv.gz")
    variants = ("{chrom}-{pos}-{ref}-{alt}".format(**label) for label in labels)
    rows = sapannot.Annotator(assembly="GRCh37").score(variants)
    for key in ("hgvsc", "hgvsp"):
        pairs = [(label, row) for label, row in zip(labels, rows, strict=True) if label[key]]
        differing = [(label[key], row) for label, row in pairs if label[key] != row[key]]
        print(key, len(pairs), *differing, sep="\n")
        assert len(differing) <= len(pairs) / 100
