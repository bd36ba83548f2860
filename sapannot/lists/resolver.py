"""Reads one name at a time, and checks all its parts against each other. The array path for plain
names is held to this."""

from collections.abc import Sequence
from functools import cached_property, lru_cache, partial

import numpy as np

from sapannot.consequence.effects import NOTE, REF_IN_DOUBT, Outcome, note_names
from sapannot.consequence.engine import judged
from sapannot.consequence.table import NONE
from sapannot.genes.assembly import Assembly
from sapannot.genes.dna import Pages
from sapannot.genes.known import Known
from sapannot.genes.places import place_of
from sapannot.genes.transcript import Transcript
from sapannot.lists import bases, proteins
from sapannot.lists.assemblies import needs_assembly, stated_assembly
from sapannot.lists.edits import ResidueEdit
from sapannot.lists.readings import Allele, Reading, Refusal, ambiguous, disagreeing, unreadable
from sapannot.lists.residue_names import ResidueNames
from sapannot.lists.rivals import is_curated, rival
from sapannot.lists.spellings import Name, parse
from sapannot.lists.subjects import Option, Subjects

_FLANK_OF_GENE, _CODON, _REPEAT = 5_000, 2, 100


class Resolver:
    """For one assembly. `read` gives a reading, or raises a refusal."""

    def __init__(self, assembly: Assembly) -> None:
        self.assembly, self.subjects = assembly, Subjects(assembly)
        self._pages = Pages(assembly.dna)
        self._view = lru_cache(2000)(partial(Transcript, assembly, pages=self._pages))
        self._residues = ResidueNames(assembly, self.subjects, self._view)

    @cached_property
    def _known(self) -> Known:
        return Known(self.assembly)

    def allele(self, name: Name) -> Allele:
        """Of a name in genomic terms. Its place is negative on an unknown contig."""
        contig = bases.contig_number(self.assembly, name.site.contig if name.site else name.contig)
        if not name.site:
            return bases.on_contig(contig, self._pages, name.genomic)
        _, position, ref, alts, fits = name.site
        if not fits and not ref:
            raise unreadable("give the start and the end", "An insertion needs both its sides")
        if not fits:
            raise unreadable("length_of_REF", "The start and the end do not fit the length of REF")
        return place_of(contig, position), ref, alts[0]

    def alternatives(self, name: Name) -> list[str]:
        """The variants that an rsID by itself, or several ALTs, stand for."""
        if name.site and len(name.site.alts) > 1:
            contig, position, ref, alts, _ = name.site
            end = position + len(ref)
            where = f"{position + 1}" if ref and all(alts) else f"{position + 1}-{end}"
            stem = " ".join(
                filter(None, (name.assembly, *name.subjects, contig, where, ref or "-"))
            )
            plain = name.site.fits and not (name.coding or name.residues)
            return [f"{stem} {alt or '-'}" for alt in alts] if plain else []
        if name.rsid and not (name.site or name.genomic or name.coding or name.residues):
            stem = " ".join([*name.subjects, f"rs{name.rsid}"])
            return [f"{stem} ({one})" for one in self._known.rsid(name.rsid)]
        return []

    def read(self, name: Name) -> Reading:
        if len(choices := self.alternatives(name)) > 1:
            raise ambiguous(tuple(choices))
        if name.site and len(name.site.alts) > 1:
            raise unreadable("give one ALT", "Give one ALT at a time")
        if name.rsid:
            return self._with_rsid(parse(choices[0]) or name if choices else name)
        if not (contig := name.site.contig if name.site else name.contig):
            return self._on_gene(name, None)
        stated = stated_assembly(self.assembly.pack, name.assembly, contig)
        if stated not in ("", self.assembly.name) and needs_assembly(contig):
            words = f"This position is on {stated}, and not on {self.assembly.name}."
            raise Refusal("other_assembly", stated, words)
        allele, known = self.allele(name), tuple(filter(self.subjects.genes, name.subjects))
        if allele[0] >= 0 and (name.coding or name.residues):
            genes = name.subjects or self._genes_at(allele)[:1]
            reading = self._on_gene(name._replace(subjects=genes), allele)
        else:
            reading = self._within(known if allele[0] >= 0 else (), allele)
        return reading._replace(assumes=not stated and needs_assembly(contig))

    def _with_rsid(self, name: Name) -> Reading:
        """The rest of the name must lie at the rsID's site; not all its alleles are stored."""
        known, rest = self._known.rsid(name.rsid), name._replace(rsid=0)
        if not (rest.site or rest.genomic or rest.coding or rest.residues):
            words = "Only the rsIDs of ClinVar's and UniProt's known variants are stored; type the"
            raise Refusal("unknown_rsid", "", f"{words} position and alleles, or an HGVS name.")
        reading, parsed = self.read(rest), list(filter(None, map(parse, known)))
        if any(one.site == rest.site for one in parsed if one.site):
            return reading._replace(assumes=False)
        own, places = self._place(reading), [self._place(self.read(one)) for one in parsed]
        distances = [abs(own - place) for place in places if min(own, place) >= 0]
        same = any((one.residues, one.subjects) == (rest.residues, rest.subjects) for one in parsed)
        indel = reading.outcome or (reading.allele and len({*map(len, reading.allele[1:])}) > 1)
        if not same and min(distances, default=0) > _CODON + _REPEAT * bool(indel):
            raise disagreeing(f"rs{name.rsid} is {known[0]}", f"rs{name.rsid} is {known[0]}")
        return reading

    def _place(self, reading: Reading) -> int:
        if reading.allele:
            return reading.allele[0]
        placed = reading.transcript >= 0
        return self._residues.codon(reading.transcript, reading.position)[1] if placed else NONE

    def _on_gene(self, name: Name, allele: Allele | None) -> Reading:
        if not name.subjects:
            raise unreadable(cause="The name has no gene or transcript")
        found, refusals, doubtful = [], [], []
        for option in self.subjects.options(*name.subjects):
            try:
                found.append((option, self._on_option(option, name, allele)))
            except Refusal as refusal:
                refusals.append(refusal)
                doubtful += [option] * (refusal.note == "ref_unconfirmed" and not name.residues)
        if not found:
            raise next((one for one in refusals if one.note == "parts_disagree"), refusals[0])
        first, located = found[0][1], self._residues.located
        leading = located(first) if found[1:] else first
        others = [one for one, other in found[1:] if not located(other).is_same(leading)]
        if others := others + doubtful or self._rivals(name, *found[0], allele):
            raise ambiguous(tuple(one.label for one in (found[0][0], *others)))
        return first

    def _rivals(
        self, name: Name, option: Option, reading: Reading, given: Allele | None
    ) -> list[Option]:
        """An isoform on which the name is another variant, if nothing tells which one it means. A
        name in a UTR gets no score in any case, and is left as it is."""
        if given or name.residues or not reading.allele or name.coding[0].first.region:
            return []
        if not all(map(self.subjects.is_symbol, name.subjects)):
            return []
        found = rival(
            self.subjects.older_isoforms(option.gene), self._view, name.coding, reading.allele
        )
        if not found or is_curated(self.assembly, self._known, self._pages, reading.allele):
            return []
        return [found]

    def _genes_at(self, allele: Allele) -> tuple[str, ...]:
        mapper, place = self.assembly.mapper, np.array([allele[0]])
        blocks = mapper.overlaps(place, place + len(allele[1]) + 1)[1]
        return tuple(gene.decode() for gene in self.assembly.genes[mapper.transcript_of(blocks)])

    def _is_near(self, transcript: int, place: int) -> bool:
        view = self._view(transcript)
        locus = ~place if view.minus else place
        return bool(view.starts[0] - _FLANK_OF_GENE < locus < view.ends[-1] + _FLANK_OF_GENE)

    def _within(self, subjects: Sequence[str], allele: Allele) -> Reading:
        """An allele that comes with a gene, or with the transcript to report it on."""
        for subject in subjects:
            placed = [t for gene in self.subjects.genes(subject) for t in self.assembly.named(gene)]
            if placed and not any(self._is_near(one, allele[0]) for one in placed):
                raise disagreeing(f"not in {subject}", f"the position is not in {subject}")
        exact = [one for one in subjects if not self.subjects.is_symbol(one)]
        if not exact or self.subjects.lookup(exact[0])[0] == "other_isoform":
            return Reading(allele=allele)
        option = self.subjects.options(*subjects)[0]
        wanted = min(option.transcript, option.protein) >= 0
        wanted = wanted and self._is_near(option.transcript, allele[0])
        return Reading(option.transcript if wanted else NONE, allele=allele)

    def _on_option(self, option: Option, name: Name, allele: Allele | None) -> Reading:
        notes = NOTE["other_version"] * option.other_version
        if not (name.coding or allele):
            return self._residues.read(option, name.residues)._replace(notes=notes)
        if option.transcript < 0:
            words = f"{option.label} has no stored transcript; type the change in protein terms."
            raise Refusal("not_placed", "", words, option.protein)
        view, given, confirmed = self._view(option.transcript), allele, bool(allele)
        if name.coding:
            named = option._replace(coding_only=self.subjects.is_coding_only(option))
            allele, confirmed = bases.on_transcript(view, named, name.coding)
        assert allele
        outcome = judged(view, *allele)[1]
        if (doubt := note_names(outcome.notes & REF_IN_DOUBT)) and not given:
            words = f"The residue of {option.label} there rules these bases out; check the name."
            raise Refusal(doubt[0], "", words, option.protein)
        if given and given != allele and not (outcome.dna and judged(view, *given)[1] == outcome):
            found = judged(view, *given)[1].dna or "another change"
            raise disagreeing(f"the position is {found}", f"on {option.label} it is {found}")
        if name.residues:
            self._compare(option, name.residues, allele, outcome)
        if option.other_version and name.coding:
            base = bases.coding_base(view, name.coding[-1].last)
            confirmed = confirmed and self.subjects.has_usual_start(option)
            self.subjects.check_version(option, base, confirmed or bool(name.residues or given))
        # An isoform without a protein only places the allele; the gene's transcripts report it.
        reported = option.transcript if option.protein >= 0 else NONE
        return Reading(reported, NONE, notes, given or allele)

    def _compare(
        self, option: Option, edits: Sequence[ResidueEdit], allele: Allele, outcome: Outcome
    ) -> None:
        protein = self._view(option.transcript).protein
        if not proteins.agrees(protein, edits, outcome, len(allele[1]) != len(allele[2])):
            found = outcome.protein or "another change"
            cause = f"on {option.label} the bases give {found}"
            raise disagreeing(f"the bases give {found}", cause)
