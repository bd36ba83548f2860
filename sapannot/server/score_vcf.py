"""The score track as the text of a VCF."""

from collections.abc import Mapping, Sequence

import numpy as np

from sapannot.formats import text
from sapannot.formats.fields import fields, keys_with
from sapannot.formats.vcf_header import Header
from sapannot.formats.vcf_write import info_parts
from sapannot.genome.assembly import LAST_POSITION, Assembly
from sapannot.genome.codons import BASES
from sapannot.plugin.base import Column
from sapannot.runs.context import Choice, Context
from sapannot.runs.saturation import Snvs
from sapannot.server.features import numerals
from sapannot.server.user_vcf import COLUMNS_LINE


def vcf_header(
    context: Context, assembly: Assembly, names: Mapping[int, str], features: Sequence[Column] = ()
) -> bytes:
    lines = ["##fileformat=VCFv4.2"]
    lines += [
        f"##contig=<ID={name},length={assembly.contig_lengths[n]}>" for n, name in names.items()
    ]
    lines.append(
        "##comment=Every possible missense SNV where the codon is known; `sapannot setup` or"
        " --fasta adds the other genes"
    )
    header = Header([*(f"{line}\n".encode() for line in lines), COLUMNS_LINE], "the score track")
    return header.annotated(keys_with(features), context.provenance(Choice(assembly, "")))


def vcf_records(
    assembly: Assembly, contig: str, snvs: Snvs | None, features: Sequence[Column] = ()
) -> bytes:
    if not snvs:
        return b""
    alleles = [f"\t.\t{ref}\t{alt}\t.\t.\t" for ref in BASES for alt in BASES]
    pair = snvs.ref * len(BASES) + snvs.alt
    opening = [
        text.Part([f"{contig}\t"], np.zeros_like(pair)),
        numerals((snvs.place & LAST_POSITION) + 1),
        text.Part(alleles, pair),
    ]
    info = info_parts(keys_with(features), fields(snvs.found, assembly, features))
    return text.join([*opening, *info]).encode()
