"""The chromosomes of the two human assemblies, from the Genome Reference Consortium."""

import re
from typing import Any

from sapannot.genes.contigs import MITOCHONDRION, UCSC_LENGTH, UCSC_MITOCHONDRION

ASSEMBLIES = ("GRCh38", "GRCh37")
# Name, the lengths in the order of ASSEMBLIES, and the RefSeq version in GRCh38. That in GRCh37 is
# one lower.
_CHROMOSOMES = (
    ("1", 248956422, 249250621, 11),
    ("2", 242193529, 243199373, 12),
    ("3", 198295559, 198022430, 12),
    ("4", 190214555, 191154276, 12),
    ("5", 181538259, 180915260, 10),
    ("6", 170805979, 171115067, 12),
    ("7", 159345973, 159138663, 14),
    ("8", 145138636, 146364022, 11),
    ("9", 138394717, 141213431, 12),
    ("10", 133797422, 135534747, 11),
    ("11", 135086622, 135006516, 10),
    ("12", 133275309, 133851895, 12),
    ("13", 114364328, 115169878, 11),
    ("14", 107043718, 107349540, 9),
    ("15", 101991189, 102531392, 10),
    ("16", 90338345, 90354753, 10),
    ("17", 83257441, 81195210, 11),
    ("18", 80373285, 78077248, 10),
    ("19", 58617616, 59128983, 10),
    ("20", 64444167, 63025520, 11),
    ("21", 46709983, 48129895, 9),
    ("22", 50818468, 51304566, 11),
    ("X", 156040895, 155270560, 11),
    ("Y", 57227415, 59373566, 10),
)


def human_contigs(assembly: str) -> list[dict[str, Any]]:
    older = ASSEMBLIES.index(assembly)
    contigs = [
        {"name": name, "length": lengths[older], "aliases": [f"NC_{number:06}.{version - older}"]}
        for number, (name, *lengths, version) in enumerate(_CHROMOSOMES, 1)
    ]
    contigs.append({"name": MITOCHONDRION, "length": 16569, "aliases": ["NC_012920.1"]})
    if older:
        contigs.append(
            {"name": UCSC_MITOCHONDRION, "length": UCSC_LENGTH, "aliases": ["NC_001807.4"]}
        )
    return contigs


def mitochondrial_symbol(name: str) -> str:
    """HGNC's symbol for a gene that RefSeq calls ND4, COX1, ATP6 or CYTB."""
    if not re.fullmatch(r"ND\dL?|COX\d|ATP\d|CYTB", name):
        return name
    return "MT-" + name.replace("COX", "CO").replace("CYTB", "CYB")
