"""The output fields: their names, and their text for annotated alleles."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sapannot.arrays import group_keys
from sapannot.consequence.effects import NOTE, note_names
from sapannot.genes.assembly import Assembly
from sapannot.output import text
from sapannot.output.text import Field, Part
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
    Key("transcript", "SAP_TRANSCRIPT", "String", "Transcript"),
    Key("protein", "SAP_PROTEIN", "String", "UniProt accession"),
    Key("refseq", "SAP_REFSEQ", "String", "RefSeq twin of a MANE transcript"),
    Key("hgvsc", "SAP_HGVSC", "String", "Substitution in the coding sequence"),
    Key("hgvsp", "SAP_HGVSP", "String", "Substitution in the protein"),
    Key("effect", "SAP_EFFECT", "String", "Most severe Sequence Ontology term, or those possible"),
    Key("score", "SAP_SCORE", "Float", "Probability of being deleterious, at even prior odds"),
    Key("score_max", "SAP_SCORE_MAX", "Float", "Highest score among the possible changes"),
    Key("class", "SAP_CLASS", "String", "deleterious or neutral"),
    Key("confidence", "SAP_CONF", "Float", "How often such a call is right in unseen genes"),
    Key(
        "acmg", "SAP_ACMG", "String", "PP3 or BP4 evidence; for research, not validated clinically"
    ),
    Key("candidates", "SAP_CANDIDATES", "String", "hgvsp:score of each possible change"),
    Key("other", "SAP_OTHER", "String", "GENE:hgvsp:score of further genes that change"),
    Key("note", "SAP_NOTE", "String", "Why a value is missing, or needs care"),
)
_VCF_TYPES = {"float": "Float", "int": "Integer", "flag": "Integer"}
# Indexed by thousandths; MISSING takes the last.
DECIMALS = text.objects([*(f"{value / SCALE:.3f}" for value in range(SCALE + 1)), ""])
_AFTER_COLON = ":" + text.objects([*DECIMALS[:-1], "."])
_CLASSES = text.objects(["neutral", "deleterious", ""])


def keys_with(features: Sequence[Column]) -> list[Key]:
    types = _VCF_TYPES
    extra = [
        Key(c.name, f"SAP_{c.name}", types.get(c.type, "String"), c.description) for c in features
    ]
    return [*KEYS, *extra]


def _names(array: np.ndarray, index: np.ndarray) -> list[str]:
    return b"\n".join(np.where(index < 0, b"", array[index]).tolist()).decode().split("\n")


def _identities(found: Annotations, chosen: np.ndarray, assembly: Assembly) -> list[Field]:
    """gene, transcript, protein and refseq."""
    hits, pack = found.hits, assembly.pack
    transcript, protein = hits.transcript[chosen], hits.protein[chosen]
    # A transcript has one protein, but a protein need not have a transcript.
    first, codes = group_keys(np.where(transcript < 0, protein + 1, transcript + len(pack) + 1))
    transcript, protein = transcript[first], protein[first]
    genes = zip(_names(assembly.genes, transcript), _names(pack.genes, protein), strict=True)
    lists = (
        [placed or unplaced for placed, unplaced in genes],
        _names(assembly.transcripts, transcript),
        _names(pack.accessions, protein),
        _names(assembly.refseqs, transcript),
    )
    return [[Part(labels, codes)] for labels in lists]


def _changes(found: Annotations, chosen: np.ndarray) -> list[Field]:
    """hgvsc, hgvsp and effect."""
    outcomes, codes, base = found.hits.outcomes, found.hits.outcome[chosen], found.hits.base[chosen]
    effect, _, changes, protein, dna, *_ = zip(*outcomes, strict=True)
    before, after = zip(*protein, strict=True)
    shift = np.array([c[0].offset + 1 if b else 0 for b, c in zip(before, changes, strict=True)])
    shift, has_dna = shift[codes], np.fromiter(map(bool, dna), bool)[codes]
    residue = text.numbers((base // 3 + shift) * (shift > 0))
    return [
        [
            Part(["", "c."], has_dna.view(np.uint8)),
            text.numbers((base + 1) * has_dna),
            Part(dna, codes),
        ],
        [Part(before, codes), residue, Part(after, codes)],
        [Part(effect, codes)],
    ]


def _verdicts(found: Annotations, chosen: np.ndarray) -> list[Field]:
    """score, score_max, class, confidence and acmg."""
    columns = (found.score, found.score_max, found.deleterious, found.confidence, found.acmg)
    tables = (DECIMALS, DECIMALS, _CLASSES, DECIMALS, text.objects(ACMG_NAMES))
    values = [column[chosen] for column in columns]
    first, codes = group_keys(np.ravel_multi_index(values, list(map(len, tables)), "wrap"))
    return [[Part(t[v[first]].tolist(), codes)] for t, v in zip(tables, values, strict=True)]


def _candidates(found: Annotations, chosen: np.ndarray) -> Field:
    hits = found.hits
    sizes = hits.by_outcome([len(outcome.changes) for outcome in hits.outcomes])[chosen]
    sizes *= hits.notes[chosen] & NOTE["codon_unknown"] != 0
    places, texts = [np.empty(0, np.intp)], []
    for size in np.flatnonzero(np.bincount(sizes)[1:]) + 1:
        places.append(np.flatnonzero(sizes == size))
        hit, parts = chosen[places[-1]], []
        used, codes = np.unique(hits.outcome[hit], return_inverse=True)
        for slot, changes in enumerate(zip(*(hits.outcomes[o].changes for o in used), strict=True)):
            before, after = zip(*(change.hgvs for change in changes), strict=True)
            offset = np.array([change.offset for change in changes])[codes]
            parts += [
                Part([f"|{label}" for label in before] if slot else before, codes),
                text.numbers(hits.base[hit] // 3 + offset + 1),
                Part(after, codes),
                Part(_AFTER_COLON, found.change_scores[found.first_change[hit] + slot]),
            ]
        texts += text.rows(parts)
    return [text.scattered(len(chosen), np.concatenate(places), texts)]


def _other_genes(found: Annotations, assembly: Assembly) -> Field:
    others, listed = found.others, {}  # type: ignore[var-annotated]
    if len(others):
        hgvsp = text.relabelled(_changes(found, others)[1], ":", ":.", str)
        gene = _identities(found, others, assembly)[0]
        texts = text.rows([*gene, *hgvsp, Part(_AFTER_COLON, found.score[others])])
        owners = found.hits.allele[found.main].searchsorted(found.hits.allele[others])
        for owner, entry in zip(owners.tolist(), texts, strict=True):
            listed.setdefault(owner, []).append(entry)
    return [text.scattered(len(found.main), list(listed), map("|".join, listed.values()))]


def _feature(column: Column, values: np.ndarray, rows: np.ndarray, count: int) -> Field:
    if column.type == "text":
        words = (" ".join(str(value or "").replace("\0", " ").split()) for value in values)
        return [text.scattered(count, rows, words)]
    full = np.full(count, np.nan, np.float32)
    full[rows] = np.where(np.isfinite(values), values, np.nan) + np.float32(0)
    unique, codes = np.unique(full, return_inverse=True)
    known = unique[~np.isnan(unique)]
    if column.type == "category":
        return [Part([*(column.categories[int(v)] for v in known.tolist()), ""], codes)]
    form = "%.5g\n" if column.type == "float" else "%d\n"
    return [Part(text.objects((form * len(known) % tuple(known.tolist())).split("\n")), codes)]


def fields(found: Annotations, assembly: Assembly, features: Sequence[Column] = ()) -> list[Field]:
    """The fields of `keys_with(features)` for the main hit of each allele. There must be one."""
    main = found.main
    result = [
        *_identities(found, main, assembly),
        *_changes(found, main),
        *_verdicts(found, main),
        _candidates(found, main),
        _other_genes(found, assembly),
        [
            text.distinct(found.hits.notes[main], lambda notes: "|".join(note_names(notes))),
            Part([outcome.detail for outcome in found.hits.outcomes], found.hits.outcome[main]),
        ],
    ]
    if features:
        rows = np.flatnonzero(found.substitution[main] != MISSING)
        batch = found.substitutions[found.substitution[main[rows]]]
        result += [_feature(column, column.compute(batch), rows, len(main)) for column in features]
    return result


def substitution_names(protein: str, batch: Substitutions) -> Field:
    """Such as `BRAF:V600E`, for changes of one protein."""
    before = Part([f"{protein}:{letter}" for letter in LETTERS], batch.wild)
    return [before, text.numbers(batch.position + 1), Part(list(LETTERS), batch.mutant)]
