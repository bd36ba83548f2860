"""The CSQ key, in VEP's layout: an entry for each allele and each transcript that it touches."""

import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from sapannot.arrays import run_starts
from sapannot.consequence.effects import IN_CODONS, NOTE, REF_IN_DOUBT, TERMS
from sapannot.genes.assembly import Assembly, Role
from sapannot.genes.codons import NO_BASE
from sapannot.output import terms, text
from sapannot.output.fields import KEYS, Key, fields
from sapannot.residues import LETTERS
from sapannot.scoring.annotate import Annotations
from sapannot.vcf.header import CSQ_OPENING, Header
from sapannot.vcf.scan import RecordAlleles
from sapannot.vcf.write import percent_encoded

_VEP = """Allele Consequence IMPACT SYMBOL Gene Feature_type Feature BIOTYPE EXON INTRON HGVSc HGVSp
    cDNA_position CDS_position Protein_position Amino_acids Codons Existing_variation ALLELE_NUM
    DISTANCE STRAND FLAGS PICK CANONICAL MANE_SELECT MANE_PLUS_CLINICAL""".split()  # noqa: SIM905
_OURS = ("effect", "score", "score_max", "class", "confidence", "acmg", "note")
_RESIDUES = re.compile(r"p\.\D*(\d+)(?:_\D*(\d+))?")


def csq_key(header: Header) -> Key:
    """Beside another program's CSQ, it has a name of its own."""
    layout = "|".join([*_VEP, *(f"sapannot_{name}" for name in _OURS)])
    name = "SAP_CSQ" if "INFO/CSQ" in header.numbers else "CSQ"
    # Without a ##VEP line, which would not be true, vembrane looks for the layout between quotes.
    return Key("csq", name, "String", f"{CSQ_OPENING} Fields '{layout}'. Format: {layout}")


def _allele_names(alts: RecordAlleles, rows: np.ndarray) -> Iterator[str]:
    """VEP drops the first base if the record has an indel and all its alleles share that base."""
    record = alts.record[rows]
    whole = np.flatnonzero(np.isin(alts.record, record))
    _, _, refs, news = alts.sites(whole)
    anchored, uneven = set(record.tolist()), set()
    for number, ref, alt in zip(alts.record[whole].tolist(), refs, news, strict=True):
        if alt.isalpha() and len(alt) != len(ref):
            uneven.add(number)
        if alt.isalpha() and alt[0].upper() != ref[:1].upper():
            anchored.discard(number)
    for number, at in zip(record.tolist(), whole.searchsorted(rows).tolist(), strict=True):
        yield news[at][number in anchored and number in uneven :].upper() or "-"


def _positions(scored: Annotations, assembly: Assembly) -> dict[str, Sequence[str]]:
    """Those of single bases in exons, and the residues of single changes."""
    found = scored.found.take(scored.main)
    sure = found.notes & (REF_IN_DOUBT | NOTE["transcript_differs"]) == 0
    single = sure & (found.ref != NO_BASE) & (found.distance == 0)
    coded = found.base - assembly.mapper.cds_start[found.transcript] + 1
    whole = assembly.exon_count[found.transcript] > 0
    rows = np.flatnonzero(sure & (found.change_count == 1) & (found.ref != NO_BASE))
    effect, _, wild, mutant = found.changes[:, found.first_change[rows]].tolist()
    residues = (
        "" if "start" in TERMS[kind] else "/".join(dict.fromkeys(LETTERS[old] + LETTERS[new]))
        for kind, old, new in zip(effect, wild, mutant, strict=True)
    )
    return {
        "cDNA_position": text.rows([text.numbers((found.base + 1) * (single & whole))]),
        "CDS_position": text.rows(
            [text.numbers(coded * (single & (found.effects & IN_CODONS != 0)))]
        ),
        "Amino_acids": text.rows([text.scattered(found.size, rows, residues)]),
    }


def _named(ids: Sequence[str], names: Sequence[str]) -> list[str]:
    pairs = zip(ids, names, strict=True)
    return [f"{one}:{name}" if one and name[:1] in ("c", "p") else name for one, name in pairs]


def _columns(scored: Annotations, assembly: Assembly) -> Mapping[str, Sequence[str]]:
    """VEP's fields and ours for the main rows, less those that depend on the record."""
    found, count = scored.found.take(scored.main), len(scored.main)
    pairs = zip(KEYS, fields(scored, assembly), strict=True)
    ours = {key.column: text.rows(field) for key, field in pairs}
    feature = [a or b for a, b in zip(ours["transcript"], ours["refseq"], strict=True)]
    effects, role = found.effects.tolist(), assembly.role[found.transcript]
    near = (found.notes & NOTE["near_splice"] != 0).tolist()
    ranges = map(_RESIDUES.match, ours["hgvsp"])
    return {
        "Consequence": list(map(terms.consequence, effects, near)),
        "IMPACT": list(map(terms.impact, effects)),
        "SYMBOL": ours["gene"],
        "Feature_type": ["Transcript"] * count,
        "Feature": feature,
        "BIOTYPE": ["protein_coding"] * count,
        "EXON": [one * one[:1].isdigit() for one in ours["exon"]],
        "INTRON": [one.partition("intron")[2] for one in ours["exon"]],
        "HGVSc": _named(feature, ours["hgvsc"]),
        "HGVSp": _named(ours["protein"], ours["hgvsp"]),
        "Protein_position": ["-".join(filter(None, one.groups())) if one else "" for one in ranges],
        **_positions(scored, assembly),
        "STRAND": np.where(assembly.minus[found.transcript], "-1", "1").tolist(),
        "CANONICAL": np.where(role == Role.mane, "YES", "").tolist(),
        "MANE_SELECT": np.where(role == Role.mane, ours["refseq"], "").tolist(),
        "MANE_PLUS_CLINICAL": np.where(role == Role.plus_clinical, ours["refseq"], "").tolist(),
        **{f"sapannot_{name}": ours[name] for name in _OURS},
    }


def csq_values(scored: Annotations, assembly: Assembly, alts: RecordAlleles) -> dict[int, str]:
    """By record. Each allele's entry for the transcript of the other keys is first, with PICK."""
    found, nothing = scored.found, np.empty(0, np.intp)
    rows = np.concatenate([scored.main[found.transcript[scored.main] >= 0], scored.others])
    if not len(rows := rows[np.argsort(found.allele[rows], kind="stable")]):
        return {}
    each = scored._replace(main=rows, others=nothing, joint=nothing.reshape(2, 0), columns=())
    alleles = found.allele[rows]
    columns = {
        **_columns(each, assembly),
        "Allele": list(_allele_names(alts, alleles)),
        "ALLELE_NUM": list(map(str, (alts.number[alleles] + 1).tolist())),
        "PICK": np.where(run_starts(alleles), "1", "").tolist(),
    }
    escaped = [
        percent_encoded("\0".join(columns[name])).replace("|", "&").split("\0")
        if name in columns
        else [""] * len(rows)
        for name in (*_VEP, *(f"sapannot_{name}" for name in _OURS))
    ]
    entries, record = list(map("|".join, zip(*escaped, strict=True))), alts.record[alleles]
    first = np.flatnonzero(run_starts(record)).tolist()
    ranges = zip(first, [*first[1:], len(rows)], strict=True)
    return {record.item(start): ",".join(entries[start:end]) for start, end in ranges}
