"""`--lookup` reads dense regions in bulk. cyvcf2's records are the oracle for that."""

import random

import numpy as np
import pysam
import pytest
from helpers import BRAF, body, infos, vcf
from sapannot_plugins.lookup import matching
from test_annotations import CONTIG, KEYS, annotated

import sapannot
from sapannot.consequence.alleles import Alleles
from sapannot.consequence.table import Consequences
from sapannot.genes.dna import Pages
from sapannot.genes.normalise import normalised
from sapannot.vcf import chunk_annotator, region_reader

MORE = [
    '##INFO=<ID=A,Number=1,Type=Integer,Description="">',
    '##INFO=<ID=AF_all,Number=.,Type=Float,Description="">',
    '##INFO=<ID=N,Number=2,Type=Integer,Description="">',
    '##INFO=<ID=WORD,Number=A,Type=String,Description="">',
]
WANTED = "AF,AD,CLNDN,lcr,A,AF_all,N,WORD"
FLOATS = ["0.1", "1e-05", "0.1234565", "2.5E+3", "-0.0", "7", ".", ".5"]
INTEGERS = ["0", "-3", "12", "2000000000", "."]
WORDS = ["a", "b%3Dc", ".", "AF=3", "é", "long" * 50]
ALLELES = ["A C", "A G,T", "a g", "a G", "A C,*", "AT A", "AT GT,A", "A AT,C", "A <DEL>", "N A"]
ALLELES += ["A .", "ATT AT", "T C", "CAT CGT", "A C,G,T,AA"]


def indexed(folder, records, line_end="\n"):
    """Not through bcftools, which would spell the values anew."""
    text = vcf(*records, header="\n".join([CONTIG, *KEYS, *MORE])).replace("\n", line_end)
    (path := folder / "source.vcf").write_bytes(text.encode())
    return pysam.tabix_index(str(path), preset="vcf", force=True)


def sites(chance, count):
    """Beside an exon of BRAF, and far from any."""
    starts = [chance.choice([140753400, 50_000]) + chance.randrange(600) for _ in range(count)]
    return [f"chr7 {start} {chance.choice(ALLELES)}" for start in sorted(starts)]


def info(chance):
    entries = ["lcr"]
    lists = {"AF": FLOATS, "AF_all": FLOATS, "CLNDN": WORDS, "WORD": WORDS}
    for key, values in (lists | dict.fromkeys(["AD", "A", "N"], INTEGERS)).items():
        entries += [f"{key}={','.join(chance.choices(values, k=chance.randint(1, 3)))}"]
    return ";".join(chance.choices(entries, k=chance.randrange(9))) or "."


def output(monkeypatch, folder, content, source, dense):
    monkeypatch.setattr(matching, "_DENSE", dense)
    return annotated(folder, content, lookup=[f"{source}:{WANTED}"])


@pytest.mark.parametrize(("seed", "line_end"), [(0, "\n"), (1, "\n"), (2, "\r\n")])
def test_bulk_reading_agrees_with_htslib(monkeypatch, tmp_path, seed, line_end):
    chance = random.Random(seed)
    records = [f"{site} {info(chance)}" for site in sites(chance, 4000)]
    source = indexed(tmp_path, [*records, "chr8 5 A C AF=1"], line_end)
    content = vcf(*sites(chance, 900), "chr9 5 A C", header=CONTIG)
    expected = output(monkeypatch, tmp_path, content, source, 1 << 30)
    assert all(expected[0].count(f"SAP_{key}=") > 20 for key in WANTED.upper().split(","))
    monkeypatch.setattr(matching, "_fetched", None)
    monkeypatch.setattr(region_reader, "_CHUNK_BYTES", 20_000)
    monkeypatch.setattr(chunk_annotator, "_CELLS", 5000)
    assert output(monkeypatch, tmp_path, content, source, 1) == expected


@pytest.mark.parametrize(
    "odd",
    ["AF", "AF=", "AF=1_0", "AF=inf", "AF=1,,2", "A=1.5", "A=99999999999", "lcr=0", "WORD", "N=x"],
)
def test_odd_values_are_left_to_htslib(monkeypatch, tmp_path, odd):
    source = indexed(tmp_path, ["chr7 1000 A C AF=0.5", f"chr7 1001 A C {odd}"])
    content = vcf("7 1000 A C", "7 1001 A C", header=CONTIG)
    one, other = (output(monkeypatch, tmp_path, content, source, dense) for dense in (1, 1 << 30))
    assert one == other and infos(one[0])[0]["af"] == "0.5"


def test_a_record_with_one_alt_near_an_exon_has_each_key_once(tmp_path):
    mixed = f"7 140753220 {'A' * 60} A,C{'A' * 59}"
    source = indexed(tmp_path, ["chr7 1000 A C A=1", f"chr{mixed} A=3", "chr7 140753336 A T A=2"])
    text, _ = annotated(tmp_path, vcf("7 1000 A C", BRAF, mixed), lookup=[f"{source}:A"])
    assert [line.count("SAP_A=") for line in body(text)] == [1, 1, 1]
    assert [one["a"] for one in infos(text)] == ["1", "2", "3,3"]
    assert infos(text)[2]["gene"] == "BRAF,."


def test_the_index_finds_what_normalises_alike(annotator):
    chance, assembly = random.Random(0), annotator.assembly("GRCh38")
    origin = assembly.contig_number("7") << 32
    pages = Pages(assembly.dna)

    def alleles(count):
        """Beside unknown bases, and in an exon of BRAF that has repeats."""
        for _ in range(count):
            at = origin + chance.choice([5, 140924600]) + chance.randrange(12)
            ref = pages.text(at, at + chance.choice([1, 1, 2, 3, 4, 7, 19])).upper()
            ref = ref.replace("N", "A")
            cut, other = chance.randint(0, len(ref)), "".join(chance.choices("ACG", k=2))
            added = chance.choice([other[0], other, ref[cut:], ref[:cut], ref[:6] * 3])
            alt = chance.choice([ref[:cut], ref[cut:], ref[:cut] + added + ref[cut:], other])
            yield from [(at, ref, alt)] * (ref != alt)

    ours, theirs = list(alleles(400)), list(alleles(1500))
    places, refs, alts = zip(*ours, strict=True)
    nothing, no_rows = Consequences.of(), np.arange(0)
    given = Alleles.of(np.array(places), refs, alts)
    index = sapannot.AlleleIndex(sapannot.AlleleBatch(assembly, given, nothing, no_rows, no_rows))
    numbers = {normalised(pages, *one): n for one, n in zip(ours, index.number, strict=True)}
    expected = [numbers.get(normalised(pages, *one), -1) for one in theirs]
    rows, found = index.find_spelled(*zip(*theirs, strict=True))
    assert len(numbers) == index.count == len(set(numbers.values()))
    assert found.tolist() == [n for n in expected if n >= 0] == [expected[row] for row in rows]
    assert 100 < len([row for row in rows if theirs[row] not in ours]) < len(rows) < 1200


def test_the_region_reader_gives_the_records_that_touch_its_ranges(tmp_path):
    records = "chr7 8 ACG A A=1", "chr7 9 A C A=2", "chr7 10 A C,T AF=1,2;lcr", "chr7 11 A C A=3"
    reader = sapannot.RegionReader(indexed(tmp_path, records))
    near = sapannot.Ranges(np.array([9]), np.array([10]))
    (alleles,), rows = reader.alleles("chr7", near), np.arange(3)
    assert alleles.position.tolist() == [7, 9, 9] and alleles.number.tolist() == [0, 0, 1]
    assert alleles.spelled(rows) == [["ACG", "A", "A"], ["A", "C", "T"]]
    assert [list(part) for part in alleles.infos(rows).get("AF")] == [[1, 2], [b"1,2", b"1,2"]]
    assert not list(reader.alleles("chr8", near))
