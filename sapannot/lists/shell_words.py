"""The variants among the arguments of a command, which the shell has split at their spaces."""

import os
import re
from collections.abc import Iterator
from itertools import takewhile

from sapannot.errors import UsageError
from sapannot.lists.spellings import parse
from sapannot.pack.store import Pack

_MOST_WORDS, _FURTHER_PART = 6, re.compile(r"\(?[cp]\.")


def _words_of_one(pack: Pack, words: list[str]) -> int:
    """How many of some arguments are the first variant."""
    for count in range(1, len(words) + 1):
        if name := parse(" ".join(words[:count])):
            # Genes such as A2M and C1R read as changes too.
            genes = all(pack.find(word) is not None for word in words[:count])
            if genes or (name.subjects and count > 1 and parse(" ".join(words[1:count]))):
                return 1
            further = takewhile(_FURTHER_PART.match, words[count:])
            return count + len(list(further))
    return 1


def variants_among(pack: Pack, arguments: list[str]) -> Iterator[str]:
    """Each variant as one text."""
    at = 0
    while at < len(arguments):
        count = _words_of_one(pack, arguments[at : at + _MOST_WORDS])
        variant, at = " ".join(arguments[at : at + count]), at + count
        if "." in variant and os.path.isfile(variant) and not parse(variant):
            raise UsageError(
                f"{variant} is a file; give a list with -i, and a VCF to `sapannot vcf`"
            )
        yield variant
