"""Writes alleles in every spelling and layout, and tells whether they come back as themselves."""

import re
from collections import Counter

from Bio.SeqUtils import seq1

from sapannot.build.human import human_contigs
from sapannot.lists.list_file import ListFile
from sapannot.lists.strings import Strings

SPELLINGS = (
    "chr{chrom}:g.{g}",
    "{nc}:g.{g}",
    "{nc}:{spdi}",
    "{refseq}:{hgvsc}",
    "{refseq}({gene}):{hgvsc} ({hgvsp})",
    "{gene}({transcript}):{hgvsc}",
    "{gene} {hgvsc}, {hgvsp}",
    "{gene} {hgvsc}",
    "{gene} {short}",
    "{protein}:{hgvsp}",
    "{rsid} ({chrom}-{pos}-{ref}-{alt})",
)
LAYOUTS = {
    "Gene,Inheritance,Variant": "{gene},AR,{hgvsp}",
    "transcript;gene;cDNA": "{refseq};{gene};{hgvsc}",
    "Chr Start End Ref Alt": "{chrom} {start} {end} {old} {new}",
    "Hugo_Symbol\tNCBI_Build\tChromosome\tStart_Position\tEnd_Position\tReference_Allele"
    "\tTumor_Seq_Allele1\tTumor_Seq_Allele2\tHGVSp_Short": "{gene}\t{build}\t{chrom}\t{start}"
    "\t{maf_end}\t{old}\t{old}\t{new}\tp.{short}",
    "#AlleleID\tName\tAssembly\tChromosome\tStart\tStop\tReferenceAllele\tAlternateAllele"
    "\tPositionVCF\tReferenceAlleleVCF\tAlternateAlleleVCF": "1\t{refseq}:{hgvsc}\t{build}"
    "\t{chrom}\t{start}\t{maf_end}\tna\tna\t{pos}\t{ref}\t{alt}",
}


def parts(site, row, build):
    """All that the spellings need, for a site with `chrom`, `pos`, `ref` and `alt`."""
    ref, alt, start = site["ref"], site["alt"], int(site["pos"])
    anchor = len(ref) != len(alt) and ref[0] == alt[0]
    old, new, start = ref[anchor:], alt[anchor:], start + anchor
    end = start + len(old) - 1
    where = f"{start}_{end}" if len(old) > 1 else start
    g = f"{where}del{'ins' * bool(new)}{new}" if old else f"{end}_{start}ins{new}"
    found = {key: value for key, value in row.items() if value} | site
    if "hgvsp" in found:
        found["short"] = re.sub("[A-Z][a-z]{2}", lambda name: seq1(name[0]), found["hgvsp"][2:])
    return found | {
        "g": f"{start}{old}>{new}" if len(old) == len(new) == 1 else g,
        "spdi": f"{start - 1}:{old}:{new}",
        "nc": CONTIGS[build][site["chrom"]],
        "build": build,
        "start": start if old else end,
        "end": end,
        "maf_end": end if old else start,
        "old": old or "-",
        "new": new or "-",
    }


CONTIGS = {
    build: {contig["name"]: contig["aliases"][0] for contig in human_contigs(build)}
    for build in ("GRCh38", "GRCh37")
}


def plain_name(site):
    return "{chrom}-{pos}-{ref}-{alt}".format_map(site)


def is_same(row, truth):
    """A name in protein terms has no `hgvsc`."""
    key, on = ("hgvsc", "refseq") if row["hgvsc"] else ("hgvsp", "protein")
    if row[on] == truth[on] and (row[key] or row["effect"]) == (truth[key] or truth["effect"]):
        return True
    # A `delins` gives no REF, which would show the unchanged bases among unknown ones.
    if (
        "delins" in row["variant"]
        and ";" in f"{truth['hgvsc']}"
        and row["effect"] == truth["effect"]
    ):
        return row[on] == truth[on]
    # Unknown bases beside an indel stop its shift; a VCF's anchor tells one more of them.
    return "flank_unknown" in f"{row['note']} {truth['note']}" and row["gene"] == truth["gene"]


def read_back(annotator, sites, build):
    """For each spelling and layout, a count of those `read` and of each refusal; and the names
    that came back as another variant."""
    truths = annotator.score(map(plain_name, sites))
    known = [(parts(s, row, build), row) for s, row in zip(sites, truths, strict=True)]
    counts, wrong = {}, []
    for header, form in [*(("", form) for form in SPELLINGS), *LAYOUTS.items()]:
        fields = set(re.findall(r"{(\w+)}", form))
        usable = [(found, row) for found, row in known if row["hgvsc"] and fields <= found.keys()]
        if not fields & {"refseq", "transcript", "chrom", "nc"}:
            # A gene's symbol stands for its isoforms with a protein, and no other.
            usable = [(found, row) for found, row in usable if row["protein"]]
        names = [form.format_map(found) for found, _ in usable]
        if header and names:
            names = ListFile(annotator.pack, "a table").names(Strings.of([header, *names]))
        count, others = Counter(), []
        for row, (found, truth) in zip(annotator.score(names), usable, strict=True):
            if not row["effect"]:
                count[row["note"].partition(":")[0]] += 1
            elif is_same(row, truth):
                count["read"] += 1
            else:
                others.append((row, f"{row['refseq'] or row['protein']} {plain_name(found)}"))
        # A name may lead to another transcript of the gene; the allele must be the same on that.
        for (row, name), truth in zip(others, annotator.score(n for _, n in others), strict=True):
            count["read" if is_same(row, truth) else "misread"] += 1
            wrong += [] if is_same(row, truth) else [(row["variant"], name, row, truth)]
        counts[header or form] = count
    return counts, wrong
