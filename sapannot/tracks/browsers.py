"""What genome browsers need beside the scores: contigs, genes, and ready configurations."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from sapannot.arrays import run_starts
from sapannot.genes.assembly import Assembly, Role
from sapannot.genes.contigs import MITOCHONDRION, UCSC_MITOCHONDRION
from sapannot.genes.places import CONTIG_SHIFT, LAST_POSITION
from sapannot.tracks.colours import DELETERIOUS, GREY, NEUTRAL

UCSC_GENOMES = {"GRCh38": "hg38", "GRCh37": "hg19"}
IGV_URL = "https://cdn.jsdelivr.net/npm/igv@3.8.10/dist/igv.min.js"
IGV_HASH = "sha384-b/GRD1DJ3Dgldpe6xYBLC9PzuduzTcS8Mm+lklLhsxW/fSCZgZnEyZib80jgh1li"
# The characters that UCSC shows of a short label and of a long one.
_SHORT_LABEL, _LONG_LABEL = 17, 76
# Bases in view, above which browsers stop drawing each possible SNV.
SNV_WINDOW = 5000
_CLASSES = "(get(feature,'INFO').SAP_CLASS || [])"
_JBROWSE_COLOUR = (
    f"jexl:'deleterious' in {_CLASSES} ? '{DELETERIOUS}'"
    f" : 'neutral' in {_CLASSES} ? '{NEUTRAL}' : '{GREY}'"
)


def contig_names(
    assembly: Assembly, ucsc: bool = False, used: Collection[int] = ()
) -> dict[int, str]:
    """Contigs by number, as the pack or UCSC names them. Of two mitochondrial sequences one is
    left out, unless it is `used`."""
    hg19 = UCSC_MITOCHONDRION in assembly.contigs
    spare = MITOCHONDRION if ucsc and hg19 else UCSC_MITOCHONDRION
    names = {n: name for n, name in enumerate(assembly.contigs) if name != spare or n in used}
    if ucsc and assembly.name in UCSC_GENOMES:
        # In hg19 the usual sequence is chrMT.
        chr_m = UCSC_MITOCHONDRION if hg19 else MITOCHONDRION
        return {n: "chrM" if name == chr_m else f"chr{name}" for n, name in names.items()}
    return names


def chrom_sizes(assembly: Assembly, names: Mapping[int, str]) -> str:
    return "".join(f"{name}\t{assembly.contig_lengths[n]}\n" for n, name in names.items())


def genes_bed(assembly: Assembly, names: Mapping[int, str]) -> str:
    """The coding exons of each gene, as BED12."""
    coding = assembly.mapper.coding_exons(np.flatnonzero(assembly.role != Role.other_isoform))
    order = np.lexsort((coding.start, coding.transcript))
    owner, start, end = (column[order] for column in coding[:3])
    first = np.flatnonzero(run_starts(owner))
    last = np.append(first[1:], len(owner)) - 1
    offsets = start - start[first].repeat(last - first + 1)
    sizes, starts = (list(map(str, column.tolist())) for column in (end - start, offsets))
    genes = np.array([start[first], (end - start)[first], owner[first], end[last], first, last + 1])
    lines = []
    for place, _, transcript, past, low, high in sorted(genes.T.tolist()):
        if contig := names.get(place >> CONTIG_SHIFT):
            ends = f"{place & LAST_POSITION}\t{past & LAST_POSITION}"
            gene, strand = (
                assembly.genes[transcript].decode(),
                "+-"[assembly.minus.item(transcript)],
            )
            blocks = f"{high - low}\t{','.join(sizes[low:high])}\t{','.join(starts[low:high])}"
            lines.append(f"{contig}\t{ends}\t{gene}\t0\t{strand}\t{ends}\t0\t{blocks}\n")
    return "".join(lines)


def _shortened(text: str, length: int) -> str:
    """Both ends stay, as the names of a family's files often differ only in their last part."""
    half = length // 2 - 1
    return text if len(text) <= length else f"{text[: length - half - 2]}..{text[-half:]}"


class Files(NamedTuple):
    """The track files of an assembly under `url`, which is empty or ends in a slash. `vcfs` are
    the names of the user's."""

    assembly: str
    url: str
    vcfs: Sequence[str]
    fasta: bool = False
    bigwig: bool = False

    @property
    def scores(self) -> str:
        return f"sapannot_{self.assembly}"

    def of(self, ending: str) -> str:
        return f"{self.url}{self.assembly}.{ending}"

    def igv(self, live: Sequence[dict[str, Any]] = ()) -> dict[str, Any]:
        """For `igv.createBrowser`. `live` tracks stand in for the VCFs."""
        if self.fasta:
            reference = {"fastaURL": self.of("fa"), "indexURL": self.of("fa.fai")}
        else:
            reference = {"format": "chromsizes", "fastaURL": self.of("chrom.sizes")}
        reference["aliasURL"] = self.of("aliases")
        genes = {"name": "Genes", "format": "bed", "url": self.of("genes.bed"), "height": 70}
        tracks = [{**genes, "color": "#334155", "searchable": True}, *live]
        if self.bigwig:
            bigwig = {
                "name": "Highest score",
                "format": "bigwig",
                "url": f"{self.url}{self.scores}.bw",
            }
            tracks.append(
                {**bigwig, "min": 0, "max": 1, "windowFunction": "max", "color": DELETERIOUS}
            )
        for name in [] if live else [self.scores, *self.vcfs]:
            tracks.append({
                "name": name,
                "type": "variant",
                "format": "vcf",
                "url": f"{self.url}{name}.vcf.gz",
                "indexURL": f"{self.url}{name}.vcf.gz.tbi",
                "visibilityWindow": SNV_WINDOW if name == self.scores else 2_000_000,
                "height": 70,
                "colorBy": "SAP_CLASS",
                "colorTable": {"deleterious": DELETERIOUS, "neutral": NEUTRAL, "*": GREY},
            })  # fmt: skip
        return {
            "reference": {"id": self.assembly, **reference, "wholeGenomeView": False},
            "loadDefaultGenomes": False,
            "search": False,
            "tracks": tracks,
        }

    def jbrowse(self) -> dict[str, Any]:
        """JBrowse 2's config.json."""

        def track(kind: str, name: str, adapter: str, **locations: Any) -> dict[str, Any]:
            identity = {"trackId": name, "name": name, "assemblyNames": [self.assembly]}
            return {"type": kind, **identity, "adapter": {"type": adapter, **locations}}

        if self.fasta:
            fasta, index = {"uri": self.of("fa")}, {"uri": self.of("fa.fai")}
            adapter = {"type": "IndexedFastaAdapter", "fastaLocation": fasta, "faiLocation": index}
        else:
            sizes = {"uri": self.of("chrom.sizes")}
            adapter = {"type": "ChromSizesAdapter", "chromSizesLocation": sizes}
        genes = {"uri": self.of("genes.bed")}
        tracks = [track("FeatureTrack", f"{self.assembly}_genes", "BedAdapter", bedLocation=genes)]
        if self.bigwig:
            name, bigwig = f"{self.scores}_highest", {"uri": f"{self.url}{self.scores}.bw"}
            tracks.append(track("QuantitativeTrack", name, "BigWigAdapter", bigWigLocation=bigwig))
        for name in [self.scores, *self.vcfs]:
            vcf, index = ({"uri": f"{self.url}{name}.vcf.gz{end}"} for end in ("", ".tbi"))
            locations = {"vcfGzLocation": vcf, "index": {"location": index}}
            display = {"type": "LinearVariantDisplay", "displayId": f"{name}_by_class"}
            renderer = {"type": "SvgFeatureRenderer", "color1": _JBROWSE_COLOUR}
            tracks.append(track("VariantTrack", name, "VcfTabixAdapter", **locations))
            tracks[-1]["displays"] = [{**display, "renderer": renderer}]
        sequence = {"type": "ReferenceSequenceTrack", "trackId": self.assembly, "adapter": adapter}
        aliases = {
            "adapter": {"type": "RefNameAliasAdapter", "location": {"uri": self.of("aliases")}}
        }
        assembly = {"name": self.assembly, "sequence": sequence, "refNameAliases": aliases}
        return {"assemblies": [assembly], "tracks": tracks}

    def hub(self, email: str) -> str:
        """A UCSC track hub in one file."""
        stanzas = [
            f"hub {self.scores}\nshortLabel sapannot\nlongLabel Missense scores from sapannot\n"
            f"useOneFile on\nemail {email}",
            f"genome {UCSC_GENOMES.get(self.assembly, self.assembly)}",
            f"track sapannot_highest\ntype bigWig 0 1\nbigDataUrl {self.scores}.bw\n"
            "shortLabel Highest score\nlongLabel The highest missense score at each base\n"
            "visibility full\nviewLimits 0:1\nwindowingFunction maximum\nmaxHeightPixels 100:40:8\n"
            f"color {','.join(map(str, bytes.fromhex(DELETERIOUS[1:])))}",
        ]
        for name in [self.scores, *self.vcfs]:
            about = f"Scored by sapannot: {name}"
            window = f"\nmaxWindowToDraw {SNV_WINDOW}" if name == self.scores else ""
            stanzas.append(
                f"track vcf_{name}\ntype vcfTabix\nbigDataUrl {name}.vcf.gz\n"
                f"shortLabel {_shortened(name, _SHORT_LABEL)}\n"
                f"longLabel {_shortened(about, _LONG_LABEL)}\nvisibility pack{window}"
            )
        return "\n\n".join(stanzas) + "\n"


def aliases(assembly: Assembly, names: Mapping[int, str]) -> str:
    """Each contig's other spellings, as a user's VCF may have them."""
    spellings = [contig_names(assembly, ucsc, names) for ucsc in (False, True)]
    if not any(spellings[1][n] == "chrM" for n in names):
        spellings.append({n: "chrM" for n in names if assembly.contigs[n] == MITOCHONDRION})
    rows = (
        dict.fromkeys([name, *(s.get(n, name) for s in spellings)]) for n, name in names.items()
    )
    return "".join("\t".join(row) + "\n" for row in rows)


# The text files of an assembly, by the ending of their names.
REFERENCE_FILES = {"chrom.sizes": chrom_sizes, "genes.bed": genes_bed, "aliases": aliases}
