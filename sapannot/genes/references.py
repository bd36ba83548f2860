"""Assemblies as headers name them, and those that people mistake for the pack's."""

import re

BY_REFERENCE = "##reference"
# The lengths of their chromosomes, from 1 to Y.
_OTHERS = {
    "T2T-CHM13": """248387328 242696752 201105948 193574945 182045439 172126628 160567428 146259331
        150617247 134758134 135127769 133324548 113566686 101161492 99753195 96330374 84276897
        80542538 61707364 66210255 45090682 51324926 154259566 62460029""",
    "hg18": """247249719 242951149 199501827 191273063 180857866 170899992 158821424 146274826
        140273252 135374737 134452384 132349534 114142980 106368585 100338915 88827254 78774742
        76117153 63811651 62435964 46944323 49691432 154913754 57772954""",
    "the mouse's GRCm38": """195471971 182113224 160039680 156508116 151834684 149736546 145441459
        129401213 124595110 130694993 122082543 120129022 120421639 124902244 104043685 98207768
        94987271 90702639 61431566 171031299 91744698""",
    "the mouse's GRCm39": """195154279 181755017 159745316 156860686 151758149 149588044 144995196
        130127694 124359700 130530862 121973369 120092757 120883175 125139656 104073951 98008968
        95294699 90720763 61420004 169476592 91455967""",
}
_SPELLINGS = {
    "GRCh38": "grch38|hg38|hs38|(?<![a-z0-9])b38|assembly38",
    "GRCh37": "grch37|hg19|hs37|(?<![a-z0-9])b37|g1k_v37|assembly19|ncbi37",
    "T2T-CHM13": "chm13|(?<![a-z0-9])t2t",
    "hg18": "hg18|(?<![a-z0-9])b36|ncbi36|assembly18",
    "the mouse's GRCm38": "grcm38|mm10",
    "the mouse's GRCm39": "grcm39|mm39",
}


class ContigLengths(dict[str, int]):
    """The lengths that a header gives, and what it calls their `reference`."""

    reference = ""


def other_with_length(length: int) -> str | None:
    """The assembly, other than GRCh37 and GRCh38, that has a chromosome of this length."""
    return next((name for name, known in _OTHERS.items() if str(length) in known.split()), None)


def named_assembly(reference: str) -> str | None:
    """The one assembly that a name or path speaks of. A file's name counts before its folders."""
    for part in reversed(reference.lower().split("/")) if reference else ():
        found = [
            name
            for name, spellings in _SPELLINGS.items()
            if re.search(rf"(?:{spellings})(?![0-9])", part)
        ]
        if found:
            return found[0] if len(found) == 1 else None
    return None
