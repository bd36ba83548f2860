"""The output fields: their names, and their text for annotated alleles."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sapannot.arrays import combined_keys, group_keys, run_starts
from sapannot.consequence.effects import (
    NOTE,
    REF_IN_DOUBT,
    TERMS,
    Effect,
    effect_names,
    note_names,
    severity,
)
from sapannot.errors import UsageError
from sapannot.genes.assembly import Assembly, Role
from sapannot.output import names, text
from sapannot.output.columns import annotation_fields
from sapannot.output.text import Field, Part
from sapannot.plugin.annotation import Annotation
from sapannot.plugin.base import Column
from sapannot.plugin.batch import Substitutions
from sapannot.residues import LETTERS
from sapannot.scoring.annotate import MISSING, Annotations
from sapannot.scoring.calibration import ACMG_NAMES, SCALE


class Key(NamedTuple):
    """A field's table column, INFO key, VCF type and description."""

    column: str
    info: str
    type: str
    description: str


KEYS = (
    Key("gene", "SAP_GENE", "String", "Gene symbol"),
    Key("transcript", "SAP_TRANSCRIPT", "String", "Transcript, by its Ensembl id if it has one"),
    Key("protein", "SAP_PROTEIN", "String", "UniProt accession, or the id of another isoform"),
    Key("refseq", "SAP_REFSEQ", "String", "Transcript, by its RefSeq id"),
    Key("hgvsc", "SAP_HGVSC", "String", "HGVS name on the transcript"),
    Key("hgvsp", "SAP_HGVSP", "String", "HGVS name on the protein"),
    Key("effect", "SAP_EFFECT", "String", "Most severe Sequence Ontology term, or those possible"),
    Key("score", "SAP_SCORE", "Float", "Probability of being deleterious, at even prior odds"),
    Key("score_max", "SAP_SCORE_MAX", "Float", "Highest score among the possible changes"),
    Key("class", "SAP_CLASS", "String", "deleterious or neutral"),
    Key("confidence", "SAP_CONF", "Float", "How often such a call is right in unseen genes"),
    Key(
        "acmg", "SAP_ACMG", "String", "PP3 or BP4 evidence; for research, not validated clinically"
    ),
    Key("candidates", "SAP_CANDIDATES", "String", "hgvsp:score of each possible change"),
    Key("other", "SAP_OTHER", "String", "GENE:name:score of further genes and isoforms"),
    Key("note", "SAP_NOTE", "String", "Why a value is missing, or needs care"),
    Key("exon", "SAP_EXON", "String", "Exon or intron, and how many the transcript has"),
    Key("joint", "SAP_JOINT", "String", "hgvsp:effect:score together with a neighbouring allele"),
)
#: Where an allele is on the genome. Only tables have these.
SITE_KEYS = (
    Key("chrom", "CHROM", "String", "Contig"),
    Key("pos", "POS", "Integer", "Position, from 1"),
    Key("ref", "REF", "String", "Reference allele"),
    Key("alt", "ALT", "String", "Alternative allele"),
)
_VCF_TYPES = {"float": "Float", "int": "Integer", "flag": "Integer"}
# Indexed by thousandths; MISSING takes the last.
DECIMALS = text.objects([*(f"{value / SCALE:.3f}" for value in range(SCALE + 1)), ""])
_AFTER_COLON = ":" + text.objects([*DECIMALS[:-1], "."])
_TERMS_AFTER_COLON = [f":{term}" for term in TERMS]
_CLASSES = text.objects(["neutral", "deleterious", ""])


def keys_with(features: Sequence[Column], annotations: Sequence[Annotation] = ()) -> list[Key]:
    types = _VCF_TYPES
    extra = [
        Key(c.name, f"SAP_{c.name}", types.get(c.type, "String"), c.description) for c in features
    ]
    taken = {"variant", "csq"}
    taken |= {name.lower().removeprefix("sap_") for key in (*KEYS, *SITE_KEYS) for name in key[:2]}
    for name, kind, about in annotations:
        if name.lower() in taken:
            raise UsageError(f"there is already a column {name.lower()}; give one another name")
        taken.add(name.lower())
        extra.append(Key(name.lower(), f"SAP_{name.upper()}", types.get(kind, "String"), about))
    return [*KEYS, *extra]


def keys_of(scored: Annotations, features: Sequence[Column] = ()) -> list[Key]:
    """Those of `fields`."""
    return keys_with(features, [values.column for values in scored.columns])


def _names(array: np.ndarray, index: np.ndarray) -> list[str]:
    return b"\n".join(np.where(index < 0, b"", array[index]).tolist()).decode().split("\n")


def _identities(scored: Annotations, rows: np.ndarray, assembly: Assembly) -> list[Field]:
    """gene, transcript, protein and refseq."""
    pack, transcript, protein = (
        assembly.pack,
        scored.found.transcript[rows],
        scored.found.protein[rows],
    )
    first, codes = group_keys(combined_keys(transcript, protein))
    transcript, protein = transcript[first], protein[first]
    genes = zip(_names(assembly.genes, transcript), _names(pack.genes, protein), strict=True)
    lists = (
        [placed or unplaced for placed, unplaced in genes],
        _names(assembly.transcripts, transcript),
        _names(pack.accessions, protein),
        _names(assembly.refseqs, transcript),
    )
    return [[Part(labels, codes)] for labels in lists]


def _exons(scored: Annotations, rows: np.ndarray, assembly: Assembly) -> Field:
    block, distance = scored.found.block[rows], scored.found.distance[rows]
    count = assembly.exon_count[scored.found.transcript[rows]].astype(np.int64) * (block >= 0)
    number = assembly.mapper.exon[block] - (distance < 0)

    def label(count: int, intron: bool, number: int) -> str:
        return f"{'intron' * intron}{number}/{count - intron}" if count else ""

    return [text.distinct(label, count, distance != 0, number)]


def _verdicts(scored: Annotations, rows: np.ndarray) -> list[Field]:
    """effect, score, score_max, class, confidence and acmg."""
    effects = text.distinct(effect_names, scored.found.effects[rows])
    columns = (scored.score, scored.score_max, scored.deleterious, scored.confidence, scored.acmg)
    tables = (DECIMALS, DECIMALS, _CLASSES, DECIMALS, text.objects(ACMG_NAMES))
    values = [column[rows] for column in columns]
    first, codes = group_keys(combined_keys(*values))
    verdicts = (Part(t[v[first]].tolist(), codes) for t, v in zip(tables, values, strict=True))
    return [[part] for part in (effects, *verdicts)]


def _lists(count: int, owners: np.ndarray, entries: Field) -> Field:
    """For each of `count` rows, its entries. `owners` are in order."""
    if not len(owners):
        return [text.scattered(count, [], [])]
    return [text.scattered(count, *text.lists(owners, entries, "|"))]


def _texts(count: int, owners: np.ndarray, entries: list[str]) -> Field:
    """The same for entries in any order, each once."""
    if (owners[1:] <= owners[:-1]).any():
        order = np.argsort(owners, kind="stable")
        owners, listed = owners[order], text.objects(entries)[order]
        several = np.flatnonzero(~(first := run_starts(owners)) | ~np.append(first[1:], True))
        lists = defaultdict[int, dict[str, None]](dict)
        for owner, entry in zip(owners[several].tolist(), listed[several].tolist(), strict=True):
            lists[owner][entry] = None
        listed[several[first[several]]] = ["|".join(one) for one in lists.values()]
        owners, entries = owners[first], listed[first].tolist()
    return [text.scattered(count, owners, entries)]


def _candidates(scored: Annotations, rows: np.ndarray) -> Field:
    found = scored.found
    at = np.flatnonzero(
        found.notes[rows] & (NOTE["codon_unknown"] | NOTE["flank_unknown"] | REF_IN_DOUBT)
    )
    listed = at[(found.change_count[rows[at]] > 1) | (found.notes[rows[at]] & REF_IN_DOUBT != 0)]
    owner, column, name = names.possible_names(found, rows[listed])
    (part,) = _lists(
        len(rows), listed[owner], [*name, Part(_AFTER_COLON, scored.change_scores[column])]
    )
    own, texts = names.own_texts(found, rows[at], found.outcomes.candidates)
    return names.with_own(part, [], at[own], [one.replace("|", ":.|") + ":." for one in texts])


def _others(scored: Annotations, assembly: Assembly) -> Field:
    """Those that may change a protein, and a gene's MANE Select where another isoform leads."""
    found, rows = scored.found, scored.others
    owner = scored.alleles.searchsorted(found.allele[rows])
    main = scored.main[owner]
    gene, leading = (found.transcript[at] for at in (rows, main))
    same_gene = assembly.genes[gene] == assembly.genes[leading]
    keep = severity(found.effects[rows]) <= Effect.synonymous_variant
    keep |= same_gene & (assembly.role[gene] == Role.mane)
    if len(
        alike := np.flatnonzero(
            same_gene & (found.change_count[rows] * found.change_count[main] == 1)
        )
    ):
        own, other = (found.changes[:, found.first_change[at[alike]]] for at in (rows, main))
        keep[alike[(own == other).all(0)]] = False
    if not keep.any():
        return [text.scattered(len(scored.main), [], [])]
    rows, count = rows[keep], np.count_nonzero(keep)
    both = np.concatenate([rows, main[keep]])
    changes = text.objects(text.rows(names.protein_names(found, both)))
    if len(at := np.flatnonzero(~changes.astype(bool))):
        bases = text.rows(names.dna_names(found, both[at], assembly))
        terms = severity(found.effects[both[at]]).tolist()
        changes[at] = [name or TERMS[term] for name, term in zip(bases, terms, strict=True)]
    # Another isoform is worth naming only if its name differs.
    new = np.flatnonzero(~same_gene[keep] | (changes[:count] != changes[count:]))
    genes = text.distinct(lambda one: f"{assembly.genes[one].decode()}:", found.transcript[rows])
    entries = text.objects(genes.labels)[genes.codes[new]] + changes[new]
    entries += _AFTER_COLON[scored.score[rows[new]]]
    return _texts(len(scored.main), owner[keep][new], entries.tolist())


def _joint(scored: Annotations) -> Field:
    owner, rows = scored.joint
    if not len(rows):
        return [text.scattered(len(scored.main), [], [])]
    name = text.relabelled(names.protein_names(scored.found, rows), "", ".", str)
    effect = Part(_TERMS_AFTER_COLON, severity(scored.found.effects[rows]))
    score = np.where(scored.score[rows] == MISSING, scored.score_max[rows], scored.score[rows])
    return _texts(len(scored.main), owner, text.rows([*name, effect, Part(_AFTER_COLON, score)]))


def _notes(scored: Annotations, rows: np.ndarray, assembly: Assembly) -> Field:
    found = scored.found
    at = np.flatnonzero(found.effects[rows] == 0)
    at = at[found.notes[rows[at]] != 0]
    details = found.outcomes.detail[found.outcome[rows[at]]].tolist()

    def label(notes: int) -> str:
        assumed = f":{assembly.name}" if notes & NOTE["assembly_assumed"] else ""
        return "|".join(note_names(notes)) + assumed

    return [text.distinct(label, found.notes[rows]), text.scattered(len(rows), at, details)]


def _feature(column: Column, values: np.ndarray, rows: np.ndarray, count: int) -> Field:
    if column.type == "text":
        first = run_starts(values)
        words = (" ".join(str(one or "").replace("\0", " ").split()) for one in values[first])
        codes = np.zeros(count, np.intp)
        codes[rows] = np.cumsum(first)
        return [Part(["", *words], codes)]
    known = np.isfinite(values)
    rows, values = rows[known], values[known] + np.float32(0)
    first, groups = group_keys(values.view(np.uint32))
    codes, distinct = np.zeros(count, np.intp), values[first].tolist()
    codes[rows] = groups + 1
    if column.type == "category":
        return [Part(["", *(column.categories[int(one)] for one in distinct)], codes)]
    form = "\n%.5g" if column.type == "float" else "\n%d"
    return [Part(text.objects((form * len(distinct) % tuple(distinct)).split("\n")), codes)]


def fields(scored: Annotations, assembly: Assembly, features: Sequence[Column] = ()) -> list[Field]:
    """The fields of `keys_of` for the main row of each allele. There must be one."""
    found, main = scored.found, scored.main
    result = [
        *_identities(scored, main, assembly),
        names.dna_names(found, main, assembly),
        names.protein_names(found, main),
        *_verdicts(scored, main),
        _candidates(scored, main),
        _others(scored, assembly),
        _notes(scored, main, assembly),
        _exons(scored, main, assembly),
        _joint(scored),
    ]
    if features:
        rows = np.flatnonzero(scored.score[main] != MISSING)
        batch = scored.substitutions[scored.substitution[found.first_change[main[rows]]]]
        result += [_feature(column, column.compute(batch), rows, len(main)) for column in features]
    return result + annotation_fields(scored.columns, scored.alleles)


def substitution_names(protein: str, batch: Substitutions) -> Field:
    """Such as `BRAF:V600E`, for changes of one protein."""
    before = Part([f"{protein}:{letter}" for letter in LETTERS], batch.wild)
    return [before, text.numbers(batch.position + 1), Part(list(LETTERS), batch.mutant)]
