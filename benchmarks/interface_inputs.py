"""Makes the inputs of interfaces.py from the workloads of speed.py, seeded.

Usage: python benchmarks/interface_inputs.py FOLDER EXOME.vcf.gz TARGET
"""

import random
import re
import sys
from itertools import islice, product
from pathlib import Path

import sapannot

ROWS, TIMES = 1_000_000, 10
VCF_TOP = "##fileformat=VCFv4.2\n##contig=<ID=21,length=46709983>\n"
VCF_TOP += "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
# The top and the line of each form of a list.
FORMS = {
    "vcf": (VCF_TOP, "{chrom}\t{pos}\t.\t{ref}\t{alt}\t.\t.\t.\n"),
    "tsv": ("chrom\tpos\tref\talt\n", "{chrom}\t{pos}\t{ref}\t{alt}\n"),
    "csv": ("id,chrom,pos,ref,alt,seen\n", 'v{pos},"{chrom}",{pos},"{ref}","{alt}",yes\n'),
    "txt": ("", "{chrom}-{pos}-{ref}-{alt}\n"),
    "ensembl": ("", "{chrom}\t{pos}\t{end}\t{ref}/{alt}\t+\tv{pos}\n"),
    "gvf": (
        "",
        "{chrom}\tx\tSNV\t{pos}\t{end}\t.\t+\t.\t"
        "ID={pos};Variant_seq={alt};Dbxref=dbSNP_156:rs{pos};Reference_seq={ref}\n",
    ),
}


def lines_of(path):
    """The header of a VCF, and its records."""
    with sapannot.open_text(path) as file:
        lines = list(file)
    top = [line for line in lines if line[0] == "#"]
    return top, lines[len(top) :]


def write_sites(source, first, stem):
    """Up to a million records in each form."""
    cells = (line.split("\t", 5) for line in lines_of(source)[1][first : first + ROWS])
    sites = [
        {"chrom": chrom, "pos": pos, "end": int(pos) + len(ref) - 1, "ref": ref, "alt": alt}
        for chrom, pos, _, ref, alt, _ in cells
    ]
    for form, (top, line) in FORMS.items():
        stem.with_suffix(f".{form}").write_text(top + "".join(map(line.format_map, sites)))


def write_names(target):
    """The coding variants again by their names, and changes from all over the proteome."""
    annotator, pick = sapannot.Annotator(), random.Random(0)
    for stem in ("coding", "indels"):
        annotator.annotate_vcf(target / f"{stem}.vcf", target / "named.tsv")
        rows = [row for _, row in sapannot.read_table(target / "named.tsv", ["gene", "hgvsp"])]
        rows = [row for row in rows if "." not in (row["hgvsp"], row["refseq"], row["protein"])]
        for form, top, line in (
            ("hgvsc", "", "{refseq}:{hgvsc}\n"),
            ("hgvsp", "gene\tchange\n", "{gene}\t{hgvsp}\n"),
        ):
            (target / f"{stem}.{form}").write_text(top + "".join(map(line.format_map, rows)))
    pack = annotator.pack
    named_plainly = [one for one in range(pack.first_isoform) if pack.gene(one).isalnum()]
    proteins = pick.choices(named_plainly, k=ROWS)
    sequences, changes = list(map(pack.sequence, range(pack.first_isoform))), []
    for protein in proteins:
        at = pick.randrange(len(sequences[protein]))
        changes.append(f"{sequences[protein][at]}{at + 1}{pick.choice(sapannot.AMINO_ACIDS)}")
    pairs = list(zip(proteins, changes, strict=True))
    named = (f"{pack.gene(protein)}:{one}\n" for protein, one in pairs)
    (target / "proteome.txt").write_text("".join(named))
    rows = (f"{pack.accession(protein)},{change}\n" for protein, change in pairs)
    (target / "proteome.csv").write_text("accession,change\n" + "".join(rows))
    # Made-up labels, with a signal to learn: a new residue that is large or charged.
    labels = dict.fromkeys(islice(pairs, 70_000 * TIMES))
    rows = (
        f"{pack.accession(p)}\t{one}\t{int(pick.random() < 0.3 + 0.4 * (one[-1] in 'DEKRWP'))}\n"
        for p, one in labels
    )
    (target / "labels.tsv").write_text("accession\tchange\tlabel\n" + "".join(rows))
    values = (
        f"{pack.accession(p)}\t{one}\t{pick.random():.3f}\n" for p, one in dict.fromkeys(pairs)
    )
    (target / "by-change.tsv").write_text("protein\tchange\tvalue\n" + "".join(values))
    ranges = (f"{pack.accession(p)}\t1\t{len(one)}\t{p % 7}\n" for p, one in enumerate(sequences))
    (target / "by-range.tsv").write_text("protein\tstart\tend\tvalue\n" + "".join(ranges))


def write_pack_tables(target):
    """Made-up verdicts and domains, about as many as the pack has and ten times that."""
    pack, pick = sapannot.Pack(), random.Random(0)
    sites = (target / "coding.tsv").read_text().splitlines()[1:]
    for times, ending in ((1, ""), (TIMES, f"-{TIMES}")):
        with open(target / f"known{ending}.tsv", "w") as file:
            file.write("chrom\tpos\tref\talt\tclinvar_id\tsignificance\tdiseases\n")
            for number, site in enumerate(pick.sample(sites, 64_000 * times), 1):
                verdict = pick.choice(["Pathogenic", "Benign", "Uncertain_significance"])
                file.write(f"{site}\t{number}\t{verdict}\tdisease {number % 9000}\n")
        with open(target / f"domains{ending}.tsv", "w") as file:
            file.write("protein\tstart\tend\tpfam\n")
            for protein in pick.choices(range(pack.first_isoform), k=60_000 * times):
                start = pick.randint(1, length := int(pack.lengths[protein]))
                where = f"{pack.accession(protein)}\t{start}\t{min(start + 80, length)}"
                file.write(f"{where}\tPF{pick.randrange(5000):05}\n")


def write_larger(folder, exome, target):
    """The exome and the chromosome ten times over, and one record with many ALTs."""
    top, records = lines_of(exome)
    (target / "exomes.vcf").write_text("".join(top + records * TIMES))
    bases, genes = (folder / "genome.fa").read_text(), (folder / "genes.gff3").read_text()
    with open(target / "genomes.fa", "w") as fasta, open(target / "genomes.gff3", "w") as gff:
        for copy in range(TIMES):
            fasta.write(bases.replace(">", f">c{copy}_"))
            own = re.sub("(?m)^21\t", f"c{copy}_21\t", genes).replace("ENS", f"C{copy}ENS")
            gff.write(own.replace("Name=", f"Name=C{copy}"))
    alts = ("C" + "".join(added) for added in islice(product("ACGT", repeat=8), 32_000))
    record = f"21\t25891796\t.\tC\t{','.join(alts)}\t.\t.\t.\n"
    (target / "alts.vcf").write_text(VCF_TOP + record)


if __name__ == "__main__":
    folder, exome, target = map(Path, sys.argv[1:])
    write_sites(folder / "all-coding.vcf", 0, target / "coding")
    write_sites(folder / "genome.vcf", 1_500_000, target / "genome")
    write_sites(folder / "indels.vcf", 0, target / "indels")
    write_names(target)
    write_pack_tables(target)
    write_larger(folder, exome, target)
