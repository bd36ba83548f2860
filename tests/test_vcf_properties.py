"""The chunked reader and writer equal plain ones that share no code with them."""

import contextlib
import re
from itertools import pairwise, takewhile

import numpy as np
import pysam
import pytest
from Bio.Seq import reverse_complement, translate
from Bio.SeqUtils import seq3
from helpers import COLUMNS, EXAMPLE, LENGTHS, body, infos, vcf, without_keys
from hypothesis import given, settings
from hypothesis import strategies as st

import sapannot
from sapannot import chunks, runners
from sapannot.arrays import group_keys
from sapannot.lists.run import score_file
from sapannot.vcf import byte_scan, chunk_annotator
from sapannot.vcf.read import open_vcf
from sapannot.vcf.region import Region
from sapannot.vcf.scan import Records

# BRAF from Thr599 to Lys601, on the genome's strand.
START, DNA = 140753332, "TTTCACTGT"
# On the gene's strand from Asp594 to Met620, which is c.1780 to c.1860. c.1799 is 7:140753336.
CODING = "GATTTTGGTCTAGCTACAGTGAAATCTCGATGGAGTGGGTCCCATCAGTTTGAACAGTTGTCTGGATCCATTTTGTGGATG"
FIRST_BASE, FIRST_CODON, FIRST_POSITION = 1780, 594, 140753355
CHROMOSOME_7 = ("7", "chr7", "NC_000007.14")
CHECKED = ("gene", "hgvsc", "hgvsp", "effect", "score")
HEADER = f"##fileformat=VCFv4.2\n{LENGTHS['GRCh38']}\n{COLUMNS}"
bases = st.text("ACGT", min_size=1, max_size=3)
alts = st.lists(bases | st.sampled_from(["*", "<*>", "N", "t"]), min_size=1, max_size=4)
entries = st.sampled_from(["DP=3", "DB", "SAP_SCORE=1", "SAP_NOTE=x", "LONG=" + "x" * 130])


@st.composite
def lines(draw):
    contig = draw(st.sampled_from([*CHROMOSOME_7, "NC_000007.15", "Un" * 40]))
    offset, size = draw(st.integers(0, 6)), draw(st.integers(1, 3))
    position = draw(st.sampled_from([START + offset] * 3 + [1, 10**11]))
    cells = [
        contig,
        position,
        draw(st.text("rs1", min_size=1, max_size=70)),
        DNA[offset : offset + size],
    ]
    cells += [
        ",".join(draw(alts)),
        ".",
        "PASS",
        ";".join(draw(st.lists(entries, max_size=3))) or ".",
    ]
    return "\t".join(map(str, cells))


def alike(old, new):
    """How many letters two texts share at their start."""
    return len(list(takewhile(bool, map(str.__eq__, old, new))))


def differing(old, new):
    """Where two texts start to differ, as far right as can be, and what each has there."""
    start = alike(old, new)
    shared = alike(old[start:][::-1], new[start:][::-1])
    return start, old[start : len(old) - shared], new[start : len(new) - shared]


def plain_hgvsc(changed):
    start, old, new = differing(CODING, changed)
    first, kind = FIRST_BASE + start, f"delins{new}" if new else "del"
    if len(old) == len(new) == 1:
        return f"c.{first}{old}>{new}"
    # HGVS keeps two substitutions apart if a base lies between them, unless they share a codon.
    if len(old) == len(new) == 3 and old[1] == new[1] and start % 3:
        return f"c.[{first}{old[0]}>{new[0]};{first + 2}{old[2]}>{new[2]}]"
    if not old and not CODING[:start].endswith(new):
        return f"c.{first - 1}_{first}ins{new}"
    if not old:
        first, old, kind = first - len(new), new, "dup"
    elif new == reverse_complement(old):
        kind = "inv"
    return f"c.{first}{f'_{first + len(old) - 1}' * (len(old) > 1)}{kind}"


def plain_values(contig, position, ref, alt):
    """The keys that follow from the bases alone. An indel's protein is left to other tests."""
    alt = alt.upper()
    if (
        contig not in CHROMOSOME_7
        or abs(position - START) > 9
        or alt == ref
        or set(alt) - {*"ACGT"}
    ):
        return dict.fromkeys(("gene", "hgvsc", "effect", "hgvsp"), ".") | {"scored": False}
    end = FIRST_POSITION - position + 1
    changed = CODING[: end - len(ref)] + reverse_complement(alt) + CODING[end:]
    values = {"gene": "BRAF", "hgvsc": plain_hgvsc(changed)}
    if len(ref) != len(alt):
        return values
    start, old, new = differing(translate(CODING), translate(changed))
    effect = "stop_gained" if "*" in new else "missense_variant" if new else "synonymous_variant"
    if len(new) == 1:
        values["hgvsp"] = f"p.{seq3(old)}{FIRST_CODON + start}{seq3(new)}"
    return values | {"effect": effect, "scored": len(new) == 1 and new != "*"}


def check_line(line, annotated):
    contig, position, _, ref, listed, *_ = line.split("\t")
    alts, (info,) = listed.split(","), infos(annotated)
    assert without_keys(annotated) == without_keys(line)
    ours = [one for one in annotated.split("\t")[7].split(";") if one.startswith("SAP_")]
    assert len(ours) == len(info) and all(one.count(",") == len(alts) - 1 for one in ours)
    assert info.get("score") != "1" and info.get("note") != "x"
    for number, alt in enumerate(alts):
        found = {key: info.get(key, "." + ",." * number).split(",")[number] for key in CHECKED}
        found["scored"] = found["score"] != "."
        expected = plain_values(contig, int(position), ref, alt)
        assert {key: found[key] for key in expected} == expected


@pytest.fixture(scope="module")
def annotate(annotator, tmp_path_factory):
    folder = tmp_path_factory.mktemp("properties")

    def annotate(content, size, jobs=1):
        (folder / "in.vcf").write_bytes(content)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(chunks, "CHUNK_BYTES", size)
            annotator.annotate_vcf(folder / "in.vcf", folder / "out.vcf", jobs=jobs)
        return (folder / "out.vcf").read_bytes().decode("latin-1")

    return annotate


@given(st.lists(lines(), max_size=8), st.integers(1, 100), st.sampled_from(["\n", "\r\n", "\n\n"]))
def test_equal_to_the_plain_version(annotate, records, size, end):
    result = annotate(end.join([HEADER, *records]).encode(), size)
    for line, annotated in zip(records, body(result), strict=True):
        check_line(line, annotated)


@given(
    st.lists(st.tuples(lines(), st.sampled_from(["0/1", "0/0", "2|1:7"])), max_size=14),
    st.integers(1, 60),
    st.booleans(),
)
def test_chunks_and_jobs_do_not_change_shared_codons(annotate, records, size, forks):
    text = "\n".join([f"{HEADER}\tFORMAT\tS", *(f"{line}\tGT\t{call}" for line, call in records)])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(runners, "_CAN_FORK", forks and runners._CAN_FORK)
        assert annotate(text.encode(), size, jobs=2) == annotate(text.encode(), 1 << 20)


@given(st.lists(st.tuples(st.text("ab", max_size=150), st.integers(0, 10**16 - 1)), min_size=1))
def test_scanner_reads_contigs_and_positions(rows):
    records = Records("".join(f"{name}\t{at}\t.\tA\tC\t.\t.\t.\n" for name, at in rows).encode(), 8)
    names = np.repeat(records.run_contigs, records.run_lengths).tolist()
    assert list(zip(names, records.positions.tolist(), strict=True)) == rows


@given(st.text("ab", min_size=1, max_size=8), st.integers(1, 14), st.data())
def test_scanner_reads_lines_that_open_alike(name, digits, data):
    positions = st.integers(10 ** (digits - 1), 10**digits - 1)
    names = st.sampled_from([name] * 8 + [name[:-1] + "c", name + "a"])
    rows = data.draw(st.lists(st.tuples(names, positions), min_size=1))
    records = Records("".join(f"{name}\t{at}\t.\tA\tC\t.\t.\t.\n" for name, at in rows).encode(), 8)
    names = np.repeat(records.run_contigs, records.run_lengths).tolist()
    assert list(zip(names, records.positions.tolist(), strict=True)) == rows


def test_cutting_a_crowded_chunk_changes_nothing(annotate, monkeypatch):
    records = [
        f"7\t{START + at}\t.\t{ref}\t{'ACGT'[ref == 'A']}\t.\t.\t.\tGT\t1|0"
        for at, ref in enumerate(DNA)
    ]
    text = "\n".join([f"{HEADER}\tFORMAT\tS", *records, ""]).encode()
    whole, cuts = annotate(text, 1 << 20), []
    monkeypatch.setattr(chunk_annotator, "_ALLELES", 2)
    spied = chunk_annotator.read_lines
    monkeypatch.setattr(chunk_annotator, "read_lines", lambda *how: cuts.append(1) or spied(*how))
    assert annotate(text, 1 << 20) == whole and "SAP_JOINT=" in whole and len(cuts) == 6


def damaged(content, edits):
    content = bytearray(content)
    for at, length, new in edits:
        content[at % len(content) : at % len(content) + length] = new
    return bytes(content)


junk = st.binary(max_size=3) | st.sampled_from(
    [b"\t", b"\n", b",", b'"', b"\r", b"/", b"-", b"9" * 25]
)
edits = st.lists(st.tuples(st.integers(0, 5000), st.integers(0, 6), junk), max_size=6)


@settings(max_examples=200)
@given(edits)
def test_damaged_vcf_gives_a_result_or_a_message(annotate, changes):
    content = damaged(EXAMPLE.read_bytes(), changes)
    with contextlib.suppress(sapannot.DataError):
        result = annotate(content, 20)
        assert annotate(result.encode("latin-1"), 1 << 20).count("\n") == result.count("\n")


LISTS = {
    False: b'gene,change\n"TP53","p.(R175H)"\nNM_004333.6:c.1799+1T>A\n'
    b"chr7:g.140753336A>T\n7-140753336-AC-A\nINS\n",
    True: b"7 140753336 140753336 A/T/- + x\n7 140753337 140753336 -/TT -1\n"
    b"7\ts\tSNV\t140753336\t140753336\t.\t+\t.\tID=1;Variant_seq=T,G;Reference_seq=A\n",
}


@settings(max_examples=200)
@given(edits, st.booleans())
def test_damaged_list_gives_a_table_or_a_message(annotator, tmp_path_factory, changes, ensembl):
    source, output = (tmp_path_factory.getbasetemp() / name for name in ("list.txt", "list.tsv"))
    source.write_bytes(damaged(LISTS[ensembl], changes))
    with contextlib.suppress(sapannot.DataError):
        score_file(annotator, source, output, ensembl=ensembl)
        assert {line.count(b"\t") for line in output.read_bytes().split(b"\n")[1:-1]} == {
            len(annotator.table_keys)
        }


texts = st.lists(st.sampled_from([b"\t", b"\n", b"SAP_", b"_", b"\0", b"x" * 60, b"x" * 2100]))


@given(texts.map(b"".join), st.integers(0, 5), st.sampled_from([64, 4096]))
def test_scan_equals_a_search_byte_by_byte(text, skipped, block):
    view = memoryview(b"\n_SAP"[:skipped] + text)[skipped:]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(byte_scan, "_BLOCK_BYTES", block)
        found = byte_scan.scan(view, b"SAP_")
    newlines, tabs, markers = (
        [match.start() for match in re.finditer(part, text)] for part in (b"\n", b"\t", b"SAP_")
    )
    assert (found.newlines.tolist(), found.markers.tolist()) == (newlines, markers)
    offsets = np.arange(len(text))
    before = np.searchsorted(tabs, offsets)
    assert found.tabs.before(offsets).tolist() == before.tolist()
    followed = before + 3 <= len(tabs)
    for passed, column in enumerate(found.tabs.following(offsets[followed], 3)):
        assert column.tolist() == [tabs[count + passed] for count in before[followed]]


@given(texts.map(lambda parts: b"".join([*parts, b"\n"])), st.lists(st.integers(0, 400)))
def test_slices(text, cuts):
    bounds = np.array(sorted([0, *cuts, len(text)])).clip(0, len(text))
    pieces = byte_scan.slices(memoryview(text), bounds[:-1], bounds[1:])
    assert list(map(bytes, pieces)) == [text[start:end] for start, end in pairwise(bounds)]


@given(st.lists(st.integers(0, 9) | st.integers(0, 2**38)))
def test_group_keys(keys):
    keys = np.array(keys, np.int64)
    expected = np.unique(keys, return_index=True, return_inverse=True)[1:]
    assert all(map(np.array_equal, group_keys(keys), expected))


@pytest.fixture(scope="module")
def indexed(tmp_path_factory):
    """Several blocks of BGZF, with long deletions and a second contig whose name starts alike."""
    path, random = tmp_path_factory.mktemp("indexed") / "in.vcf", np.random.default_rng(0)
    records = [
        f"{contig} {at} {'A' * random.choice([1, 1, 1, 300])} T"
        for contig in ("7", "77")
        for at in np.sort(random.integers(1, 3000, 2000))
    ]
    path.write_text(vcf(*records))
    return pysam.tabix_index(str(path), preset="vcf")


@given(st.sampled_from(["7", "77"]), st.integers(0, 3100), st.integers(1, 3100))
def test_a_region_equals_that_of_tabix(indexed, contig, start, length):
    region = Region(contig, start, start + length)
    with pytest.MonkeyPatch.context() as patch, open_vcf(indexed, region) as opened:
        patch.setattr(chunks, "CHUNK_BYTES", 1000)
        lines = [line.decode() for line in chunks.lines_of(opened.chunks)]
    assert lines == list(pysam.TabixFile(indexed).fetch(*region))
