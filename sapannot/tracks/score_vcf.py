"""The score track as the text of a VCF."""

from collections.abc import Mapping, Sequence

import numpy as np

from sapannot.context import Context
from sapannot.genes.assembly import Assembly, Choice
from sapannot.genes.codons import BASES
from sapannot.genes.places import LAST_POSITION
from sapannot.output import text
from sapannot.output.fields import fields, keys_of, keys_with
from sapannot.plugin.base import Column
from sapannot.tracks.saturation import Snvs
from sapannot.vcf.header import COLUMNS_LINE, Header
from sapannot.vcf.write import info_parts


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
    return header.annotated(
        keys_with(features, context.annotators.columns), context.provenance(Choice(assembly, ""))
    )


def vcf_records(
    assembly: Assembly, contig: str, snvs: Snvs | None, features: Sequence[Column] = ()
) -> bytes:
    if not snvs:
        return b""
    alleles = [f"\t.\t{ref}\t{alt}\t.\t.\t" for ref in BASES for alt in BASES]
    pair = snvs.ref * len(BASES) + snvs.alt
    opening = [
        text.Part([f"{contig}\t"], np.zeros_like(pair)),
        text.numerals((snvs.place & LAST_POSITION) + 1),
        text.Part(alleles, pair),
    ]
    info = info_parts(keys_of(snvs.found, features), fields(snvs.found, assembly, features))
    return text.join([*opening, *info]).encode()
