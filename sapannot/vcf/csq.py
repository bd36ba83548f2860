"""The CSQ key, in VEP's layout: an entry for each allele and each transcript that it touches."""

import re
from collections.abc import Iterator, Mapping

import numpy as np

from sapannot.arrays import run_starts
from sapannot.consequence.effects import IN_CODONS, NOTE, REF_IN_DOUBT, TERMS
from sapannot.consequence.table import Consequences
from sapannot.genes.assembly import Assembly, Role
from sapannot.genes.codons import BASES, NO_BASE
from sapannot.output import names, terms, text
from sapannot.output.fields import KEYS, Key, fields
from sapannot.output.text import Field, Part
from sapannot.residues import LETTERS
from sapannot.scoring.annotate import Annotations
from sapannot.vcf.header import CSQ_OPENING, Header
from sapannot.vcf.scan import RecordAlleles
from sapannot.vcf.write import percent_encoded

_VEP = """Allele Consequence IMPACT SYMBOL Gene Feature_type Feature BIOTYPE EXON INTRON HGVSc HGVSp
    cDNA_position CDS_position Protein_position Amino_acids Codons Existing_variation ALLELE_NUM
    DISTANCE STRAND FLAGS PICK CANONICAL MANE_SELECT MANE_PLUS_CLINICAL""".split()  # noqa: SIM905
_OURS = ("effect", "score", "score_max", "class", "confidence", "acmg", "note")
_LAYOUT = [*_VEP, *(f"sapannot_{name}" for name in _OURS)]
_RESIDUES = re.compile(r"p\.\D*(\d+)(?:_\D*(\d+))?")


def csq_key(header: Header) -> Key:
    """Beside another program's CSQ, it has a name of its own."""
    layout = "|".join(_LAYOUT)
    name = "SAP_CSQ" if "INFO/CSQ" in header.numbers else "CSQ"
    # Without a ##VEP line, which would not be true, vembrane looks for the layout between quotes.
    return Key("csq", name, "String", f"{CSQ_OPENING} Fields '{layout}'. Format: {layout}")


def _longer_names(alts: RecordAlleles, rows: np.ndarray) -> Iterator[str]:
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


def _allele_names(alts: RecordAlleles, rows: np.ndarray) -> Field:
    longer = np.flatnonzero(~alts.simple[rows])
    letters = Part(list(BASES), alts.alleles.alt[rows].astype(np.intp))
    return names.with_own(letters, [], longer, list(_longer_names(alts, rows[longer])))


def _residues(effect: int, wild: int, mutant: int) -> str:
    letters = dict.fromkeys(LETTERS[wild] + LETTERS[mutant])
    return "" if "start" in TERMS[effect] else "/".join(letters)


def _positions(found: Consequences, assembly: Assembly) -> dict[str, Field]:
    """Those of single bases in exons, and the residues of single changes."""
    sure = found.notes & (REF_IN_DOUBT | NOTE["transcript_differs"]) == 0
    single = sure & (found.ref != NO_BASE) & (found.distance == 0)
    coded = found.base - assembly.mapper.cds_start[found.transcript] + 1
    whole = assembly.exon_count[found.transcript] > 0
    columns: dict[str, Field] = {
        "cDNA_position": [text.numbers((found.base + 1) * (single & whole))],
        "CDS_position": [text.numbers(coded * (single & (found.effects & IN_CODONS != 0)))],
    }
    if (changed := sure & (found.change_count == 1) & (found.ref != NO_BASE)).any():
        effect, _, wild, mutant = found.changes.take(found.first_change, axis=1, mode="clip")
        columns["Amino_acids"] = [
            text.only(text.distinct(_residues, effect, wild, mutant), changed)
        ]
    return columns


def _named(ids: Part, name: Field) -> Field:
    """An `m.` name is on no transcript."""
    wanted = np.array([label[:1] in ("c", "p") for label in name[0].labels])[name[0].codes]
    return [text.only(text.mapped(lambda one: one and f"{one}:", ids), wanted), *name]


def _residue_numbers(name: str) -> str:
    return "-".join(filter(None, found.groups())) if (found := _RESIDUES.match(name)) else ""


def _columns(scored: Annotations, assembly: Assembly) -> Mapping[str, Field]:
    """VEP's fields and ours for the main rows, less those that depend on the record."""
    found = scored.found.take(scored.main)
    ours = dict(zip((key.column for key in KEYS), fields(scored, assembly), strict=True))
    (transcript,), (refseq,), (exon,) = ours["transcript"], ours["refseq"], ours["exon"]
    pairs = zip(transcript.labels, refseq.labels, strict=True)
    feature = Part([one or other for one, other in pairs], transcript.codes)
    role, near = assembly.role[found.transcript], found.notes & NOTE["near_splice"] != 0
    # Either a protein name is whole in its first part, or its position is the second.
    name, position = ours["hgvsp"][0], ours["hgvsp"][1:2]
    return {
        "Consequence": [text.distinct(terms.consequence, found.effects, near)],
        "IMPACT": [text.distinct(terms.impact, found.effects)],
        "SYMBOL": ours["gene"],
        "Feature_type": [text.mapped(lambda _: "Transcript", feature)],
        "Feature": [feature],
        "BIOTYPE": [text.mapped(lambda _: "protein_coding", feature)],
        "EXON": [text.mapped(lambda one: one * one[:1].isdigit(), exon)],
        "INTRON": [text.mapped(lambda one: one.partition("intron")[2], exon)],
        "HGVSc": _named(feature, ours["hgvsc"]),
        "HGVSp": _named(ours["protein"][0], ours["hgvsp"]),
        "Protein_position": [text.mapped(_residue_numbers, name), *position],
        **_positions(found, assembly),
        "STRAND": [Part(["1", "-1"], assembly.minus[found.transcript].view(np.uint8))],
        "CANONICAL": [Part(["", "YES"], (role == Role.mane).view(np.uint8))],
        "MANE_SELECT": [text.only(refseq, role == Role.mane)],
        "MANE_PLUS_CLINICAL": [text.only(refseq, role == Role.plus_clinical)],
        **{f"sapannot_{name}": ours[name] for name in _OURS},
    }


def _escaped(value: str) -> str:
    return percent_encoded(value).replace("|", "&")


def csq_values(
    key: Key, scored: Annotations, assembly: Assembly, alts: RecordAlleles
) -> tuple[np.ndarray, list[str]] | None:
    """Some records, and the text that ends their INFO. Each allele's entry for the transcript of
    the other keys is first, with PICK."""
    found, nothing = scored.found, np.empty(0, np.intp)
    rows = np.concatenate([scored.main[found.transcript[scored.main] >= 0], scored.others])
    if not len(rows := rows[np.argsort(found.allele[rows], kind="stable")]):
        return None
    each = scored._replace(main=rows, others=nothing, joint=nothing.reshape(2, 0), columns=())
    alleles = found.allele[rows]
    record = alts.record[alleles]
    columns = {
        **_columns(each, assembly),
        "Allele": _allele_names(alts, alleles),
        "ALLELE_NUM": [text.numbers(alts.number[alleles] + 1)],
        "PICK": [Part(["", "1"], run_starts(alleles).view(np.uint8))],
    }
    parts, separator = [Part(["", f";{key.info}="], run_starts(record).view(np.uint8))], ""
    for name in _LAYOUT:
        if name in columns:
            parts += text.relabelled(columns[name], separator, separator, _escaped)
            separator = ""
        separator += "|"
    return text.lists(record, parts, ",")
