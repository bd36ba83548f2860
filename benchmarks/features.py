"""Measures the feature plugins: python benchmarks/features.py DATA [structure findings speed]

structure  accessibility and secondary structure from coordinates, against DSSP's files
findings   how the embedded humsavar variants fall among the attributes of Dobson et al.
speed      what --with-features costs on an exome, and how long motif discovery takes
"""

import argparse
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

import numpy as np
from sapannot_plugins.structure.track import FILES
from scipy.stats import chi2_contingency

from sapannot import Pack, Registry, read_labels, read_table, shared_file
from sapannot.scoring.features import Features

PAIRS = {"2pah": "2pah.pdb.gz", "2w4o": "2w4o.cif.gz", "4ibw": "4ibw.cif.gz", "2BEG": "2BEG.pdb.gz"}
# Dobson's eleven keys, as the table of sites spells them.
FUNCTIONAL = {
    *("Active Site", "binding Site", "Modified Residue", "Site", "Lipidation", "Cross Links"),
    *("Metal Binding Site", "Disulfide Bond", "Transmembrane", "Signal Peptide", "Propetide"),
}


def sapannot(*arguments):
    """The seconds that a command takes."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "sapannot", *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def built_from(file, folder):
    folder.mkdir()
    for name in ("proteins.sap", "names.sap"):
        (folder / name).symlink_to(Pack().path / name)
    sapannot("build", "--pack", folder, "-o", folder, "--structures", file)
    return Pack(folder).track(FILES).residues


def structure(data, scratch):
    with tarfile.open(data / "external/protein/structures.tar.gz") as archive:
        archive.extractall(scratch, filter="data")
    print("entry\tresidues\tcorrelation of rsa\tsame DSSP state")
    pairs = {}
    for entry, name in PAIRS.items():
        ours = built_from(scratch / "pdb" / name, scratch / f"{entry}.ours")
        theirs = built_from(scratch / "dssp" / f"{entry}.dssp", scratch / f"{entry}.theirs")
        both = (ours["identity"] >= 95) & (theirs["identity"] >= 95)
        pairs[entry] = [one[key][both] for key in ("rsa", "secondary") for one in (ours, theirs)]
    pairs["all"] = np.concatenate(list(pairs.values()), axis=1)
    for entry, (a, b, c, d) in pairs.items():
        print(f"{entry}\t{len(a)}\t{np.corrcoef(a, b)[0, 1]:.3f}\t{np.mean(c == d):.1%}")


def enrichment(name, values, variants):
    """The odds ratio over all variants, and Mantel and Haenszel's within proteins, which does not
    depend on which proteins have data."""
    known = ~np.isnan(values)
    counts = np.zeros((len(variants.batch.pack), 2, 2))
    cells = variants.batch.protein[known], variants.labels[known], values[known].astype(int)
    np.add.at(counts, cells, 1)
    (d, c), (b, a) = table = counts.sum(0)
    weights = 1 / np.maximum(counts.sum((1, 2)), 1)
    within = (counts[:, 1, 1] * counts[:, 0, 0]) @ weights
    within /= (counts[:, 1, 0] * counts[:, 0, 1]) @ weights
    shares = f"{a / (a + b):.1%} of {a + b:,.0f}\t{c / (c + d):.1%} of {c + d:,.0f}"
    print(
        f"{name}\t{shares}\t{a * d / (b * c):.2f}\t{chi2_contingency(table)[1]:.0e}\t{within:.2f}"
    )


def from_table(pack, path, holds, whole_proteins):
    """1 at the residues of rows for which something holds, and 0 at the others that it covers."""
    values = np.full(len(pack.residues), np.nan, np.float32)
    for _, row in read_table(path, ["uniprot"]):
        if (protein := pack.find(row["uniprot"])) is not None:
            own = values[pack.span(protein)]
            if whole_proteins and np.isnan(own[0]):
                own[:] = 0
            part = own[int(row.get("pos") or row["start"]) - 1 : int(row.get("pos") or row["end"])]
            np.fmax(part, holds(row), out=part)
    return values


def findings(data, scratch):
    pack = Pack()
    variants = read_labels(pack, [shared_file("humsavar.tsv.gz")])
    features = Features(Registry(), pack)
    print("attribute\tdisease\tneutral\todds ratio\tp\twithin proteins")
    for name, column, wanted in (
        ("buried, predicted", "structure.exposure", 0),
        ("strand, predicted", "structure.secondary", 1),
        ("buried charge, predicted", "structure.buried_charge", 1),
        ("modified residue", "sites.mod_res", 1),
        ("Pfam domain", "sites.domain", 1),
        ("interface exon", "interaction.region", 1),
    ):
        values = features.select([column])[0].compute(variants.batch)
        enrichment(name, np.where(np.isnan(values), np.nan, values == wanted), variants)
    for name, table, holds in (
        ("buried, PDB", "pdb_residues", lambda row: float(row["rsa"]) < 0.09),
        ("strand, PDB", "pdb_residues", lambda row: row["dssp8"].startswith("beta")),
        ("atomic contact, PDB", "pdb_residues", lambda row: row["interface"] == "1"),
        ("functional site, UniProt", "uniprot_sites", lambda row: row["feature"] in FUNCTIONAL),
        ("interacting region, UniProt", "uniprot_interaction_regions", lambda row: True),
    ):
        path = data / f"external/protein/{table}.tsv.gz"
        values = from_table(pack, path, holds, whole_proteins=table != "pdb_residues")
        enrichment(name, values[variants.batch.residue], variants)


def speed(data, scratch):
    command = (
        "vcf",
        data / "external/vcf/GRCh37/Pfeiffer.exome.gatk.vcf.gz",
        "-o",
        scratch / "a.vcf",
    )
    times = [(sapannot(*command), sapannot(*command, "--with-features")) for _ in range(7)]
    plain, full = np.median(times, axis=0)
    print(f"exome: {plain:.2f} s; with features {full:.2f} s; {full / plain:.2f} times")
    variants = read_labels(Pack(), [shared_file("humsavar.tsv.gz")])
    motif, start = Features(Registry(), Pack()).plugin("motif"), time.perf_counter()
    found = motif.fit(variants.batch, variants.labels, 0)["names"]
    seconds = time.perf_counter() - start
    print(f"{len(found)} motifs from {len(variants.labels):,} variants: {seconds:.1f} s")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (structure, findings, speed)}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    options = parser.parse_args()
    for part in options.parts:
        with tempfile.TemporaryDirectory() as folder:
            # Codons that `sapannot setup` has settled would change the timings.
            os.environ["SAPANNOT_DATA"] = folder
            parts[part](options.data, Path(folder))
