"""The genotype, depth and allele fraction of each sample, as cyvcf2 reads them."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import lru_cache
from math import isnan, nan
from tempfile import TemporaryFile
from typing import Any, NamedTuple

import numpy as np

from sapannot.errors import DataError

# The file's own header may lack these lines, or give other types. Further keys are read as text.
_HEADER = "".join([
    "##fileformat=VCFv4.4\n##contig=<ID=1>\n",
    '##FORMAT=<ID=GT,Number=1,Type=String,Description="">\n',
    *(f'##FORMAT=<ID={key},Number=.,Type=Float,Description="">\n' for key in ("DP", "AD", "AO")),
    "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT",
])  # fmt: skip
# In cyvcf2's array of genotypes: an allele that was not called, and the padding after the last.
_NOT_CALLED, _PADDING = -1, -2
# Up to here, lists are quicker than arrays.
_FEW_SAMPLES = 4


class Call(NamedTuple):
    """One sample's call of one ALT. `complete` is whether each of its haplotypes was called."""

    genotype: str
    copies: int
    ploidy: int
    complete: bool
    depth: float
    fraction: float


@lru_cache(1 << 12)
def _genotype(alt: int, *codes: int) -> tuple[str, int, int, bool]:
    """The first fields of a call, from a row of cyvcf2's array."""
    alleles, phased = [one for one in codes[:-1] if one != _PADDING], codes[-1]
    text = ("|" if phased else "/").join(["." if one < 0 else str(one) for one in alleles])
    complete = bool(alleles) and _NOT_CALLED not in alleles
    return text or ".", alleles.count(alt), len(alleles), complete


class Calls:
    """Those of one record. ALTs count from 1, as in GT."""

    def __init__(self, record: Any) -> None:
        self._record, self._keys = record, record.FORMAT
        #: (samples, ploidy + 1), of which the last column is the phase; None without GT.
        self.genotypes = record.genotype.array() if "GT" in self._keys else None

    def carriers(self, alt: int, samples: np.ndarray) -> list[int]:
        """Those of some samples that have the allele; all of them if the record has no GT."""
        if self.genotypes is None:
            return samples.tolist()
        if len(samples) <= _FEW_SAMPLES:
            return [one for one in samples.tolist() if alt in self.genotypes[one].tolist()[:-1]]
        return samples[(self.genotypes[samples, :-1] == alt).any(1)].tolist()

    def _numbers(self, key: str, sample: int) -> list[float]:
        return self._record.format(key)[sample].tolist() if key in self._keys else []

    def of(self, sample: int, alt: int) -> Call:
        codes = [_NOT_CALLED, 0] if self.genotypes is None else self.genotypes[sample].tolist()
        reads = self._numbers("AD", sample)
        total = sum([count for count in reads if count > 0]) if len(reads) > alt else nan
        depth = (self._numbers("DP", sample) or [nan])[0]
        if total > 0:
            fraction = reads[alt] / total
        else:
            # FreeBayes counts the reads of each ALT in AO.
            observed = self._numbers("AO", sample)
            fraction = observed[alt - 1] / depth if len(observed) >= alt and depth > 0 else nan
        depth = total if isnan(depth) and total > 0 else depth
        return Call(*_genotype(alt, *codes), depth, fraction)


def read_calls(records: Sequence[list[bytes]], samples: int, name: str) -> Iterator[Calls]:
    """For records that are split into their eight fixed columns and the rest."""
    import cyvcf2

    cyvcf2.cyvcf2.set_htslib_log_level(0)
    with TemporaryFile() as file:
        file.write("\t".join([_HEADER, *map(str, range(samples))]).encode() + b"\n")
        # Only the calls are wanted, so no oddity of the other columns can stop htslib.
        file.writelines(b"1\t1\t.\tA\tC\t.\t.\t.\t%s\n" % cells[8] for cells in records)
        file.flush()
        file.seek(0)
        with closing(cyvcf2.VCF(os.dup(file.fileno()))) as reader:
            for cells in records:
                try:
                    calls = Calls(next(reader))
                except Exception:
                    # cyvcf2 raises no narrower class.
                    where = b":".join(cells[:2]).decode(errors="replace")
                    raise DataError(
                        f"{name}: the samples' values at {where} do not fit its FORMAT"
                    ) from None
                yield calls
