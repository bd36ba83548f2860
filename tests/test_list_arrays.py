"""The array paths of the list readers give exactly what the plain paths give."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sapannot.lists import cells, ensembl_file
from sapannot.lists.list_file import ListFile
from sapannot.lists.listing import Listing
from sapannot.lists.strings import Strings, either, joined
from sapannot.lists.table import table_text
from sapannot.lists.variant_list import VariantReader
from sapannot.output.sites import table_fields
from sapannot.output.summary import Summary
from sapannot.output.table import table_rows

TEXT = st.text("ab,; \u00e9", max_size=3) | st.text("ab,", min_size=7, max_size=70)
GENES = "MUTYH CACNA1C KRAS P69905 TYR SHOX HER2 TP53 NM_004333.6 NM_000546 NM_000546.5"
GENES += " NM_024426.4 NM_001126115.2 NM_004985.5(KRAS) MT-ND1"


@given(st.lists(st.tuples(TEXT, TEXT), max_size=30))
def test_strings_behave_as_str(pairs):
    texts, others = [one for one, _ in pairs], [other for _, other in pairs]
    own, other = Strings.of(texts), Strings.of(others)
    labels, index = own.distinct()
    assert [labels[at] for at in index] == texts == list(own) == list(own[::-1])[::-1]
    assert len([one for one in labels if len(one) < 60]) == len({t for t in texts if len(t) < 60})
    assert list(joined(own, "-", other)) == ["-".join(pair) for pair in pairs]
    assert list(either(own.size > 2, own, other)) == [
        one if len(one.encode()) > 2 else two for one, two in pairs
    ]
    assert own.equal(other).tolist() == [one == two for one, two in pairs]
    assert own.among(["a", ""]).tolist() == [one in ("a", "") for one in texts]
    assert own.holding(b";,").tolist() == [";" in one or "," in one for one in texts]
    assert list(own.stripped()) == [one.strip() for one in texts]
    assert list(own.without_suffix("ab")) == [one.removesuffix("ab") for one in texts]
    cut, split = own.cut(b","), [one.split(",") for one in texts]
    assert list(cut[1]) == [[*one, ""][1] for one in split]
    assert list(cut[-1]) == [one[-1] for one in split]
    assert list(cut.rest(1)) == [one.partition(",")[2] for one in texts]
    assert list(cut.every()[1]) == [cell for one in split for cell in one]


@given(st.lists(st.integers(0, 10**13) | st.sampled_from([9, 10, 9999, 10_000])))
def test_numerals(values):
    numerals = Strings.numerals(np.array(values, np.int64))
    assert list(numerals) == list(map(str, values)) and numerals.numbers()[0].tolist() == values


def plain_text(annotator, listing):
    assembly = annotator.assembly("GRCh38")
    fields = table_fields(annotator.annotate(listing, assembly), assembly)
    return table_rows(list(listing.variants), fields).decode().splitlines()


def bases(pick, most=1):
    return "".join(pick.choices("ACGT", k=pick.randint(1, most)))


def coding_name(pick, ends):
    """Most are near the `ends` of exons, so that some of the intronic ones exist."""
    number = pick.choice(ends) if pick.random() < 0.5 else pick.randint(0, 700)
    if region := pick.choice(["", "", "", "", "-", "*"]):
        number = pick.choice([number, number % 50])
    distance = pick.choice([0, 0, 0, 0, 1, 2, -1, -2, 7, -9, 5000])
    first = f"{region}{number}" + f"{distance:+}" * bool(distance)
    step = pick.randint(-1, 3)
    last = f"{region}{number}{distance + step:+}" if distance else f"{region}{number + step}"
    where = pick.choice([first, f"{first}_{last}"])
    if pick.random() < 0.5:
        return f"c.{first}{bases(pick)}>{bases(pick)}"
    kinds = ["del", "dup", "ins{}", "delins{}", "del{}", "dup{}", "inv", "del2", "{0}>{0}A"]
    return f"c.{where}{pick.choice(kinds).format(bases(pick, 2))}"


def seeded_names(assembly, pick):
    for gene in GENES.split():
        transcript = assembly.named(gene.partition("(")[0]) or assembly.named("HBA1")
        starts = assembly.mapper.coding_exons(np.array(transcript[:1])).base.tolist()
        ends = [*starts, *(start + 1 for start in starts)]
        for start in starts[1:3]:
            yield from (f"{gene}:c.{start}+1G>A", f"{gene}:c.{start + 1}-2{bases(pick)}>G")
        for _ in range(70):
            yield f"{gene}{pick.choice(': ')}{coding_name(pick, ends)}"
        for _ in range(40):
            yield f"{gene}:{pick.choice('AGLSPM')}{pick.randint(0, 200)}{pick.choice('AGX*=')}"
    for gene in ("CACNA1C", "MUTYH", "HBA1", "P69905", "CDKN2A", "GNAS"):
        protein = assembly.pack.sequence(assembly.pack.find(gene))
        yield from (f"{gene}:{protein[at]}{at + 1}W" for at in range(0, len(protein), 15))
    yield "CACNA1C:G406R"
    forms = ["7-{}-{}-{}", "NC_000007.14:{}:{}:{}", "NC_000007.14 {} {} {}", "hg38:7:g.{}{}>{}"]
    for form in [*forms, "chr7_{}_{}/{}", "hg19:7:{}:{}:{}", "Un {} {} {}", "MT:{}{}>{}"] * 30:
        most = pick.choice([1, 1, 3])
        name = form.format(140753300 + pick.randint(0, 99), bases(pick, most), bases(pick, most))
        yield name.lower() if pick.random() < 0.1 else name


def test_names(annotator, monkeypatch):
    assembly = annotator.assembly("GRCh38")
    names = Strings.of(seeded_names(assembly, random.Random(1)))
    reader, plainly, left = VariantReader(assembly), Listing(names), []
    reader.add_one_by_one(plainly, range(len(names)))
    one_by_one = reader.add_one_by_one
    monkeypatch.setattr(reader, "add_one_by_one", lambda *a: left.extend(a[1]) or one_by_one(*a))
    assert plain_text(annotator, next(reader.read(names))) == plain_text(annotator, plainly)
    quick = "\n".join(names[np.delete(np.arange(len(names)), left)])
    for part in ("del\n", "dup\n", "ins", "+1", "-2", "c.*", "c.-", "546.5", ">", "=", "7-"):
        assert quick.count(part) > 1, part
    assert "CACNA1C:G406R" in quick


@pytest.mark.parametrize("first", ["7-5-A-T", "=1+1", "7\t5\tA\tT"])
def test_rows_far_from_exons(annotator, first):
    pick, assembly = random.Random(2), annotator.assembly("GRCh38")
    names = [first, "BRAF:V600E", "7-140753336-A-T", "Un-5-A-T", "7-5-A-AT", "7-117639961-C-T"]
    for contig in ["7", "chrX", "MT", "NC_000001.11"] * 50:
        names.append(f"{contig} {pick.randint(1, 10 ** pick.randint(1, 8))} A {pick.choice('CGT')}")
    pick.shuffle(names)
    one, two = (next(VariantReader(assembly).read(names)) for _ in range(2))
    text = bytes(table_text(annotator, assembly, one, summary := Summary())).decode()
    assert text.splitlines() == plain_text(annotator, two) and "pathogenic" in text
    assert summary.notes["not_coding"] == text.count("not_coding") > 150


CELLS = {
    "chrom": ["7", "chrX", "NC_000007.14"],
    "start": ["5", "140753336", "140753336.0"],
    "end": ["5", "140753336"],
    "ref": ["A", "CAC", "-"],
    "alt": ["T", "-", "A"],
    "tumor_seq_allele1": ["G"],
    "build": ["38", "hg19"],
    "gene": ["BRAF"],
    "cdna": ["1799T>A", "c.5del"],
    "note": ["x", "a b"],
}
ODD_CELLS = [
    "",
    " ",
    "NA",
    " 7",
    "#x",
    "\u00a0A",
    'a"b',
    '"a""b"',
    '"x,y"',
    '"a\nb"',
    "a,b",
    ' "7"',
]


def test_tables(pack, monkeypatch):
    pick, in_bulk = random.Random(3), 0

    def names(lines):
        try:
            return list(ListFile(pack, "a table").names(lines))
        except cells.DataError as error:
            return str(error)

    for _ in range(150):
        titles = pick.choice([["chrom", "start", "ref", "alt"], ["gene", "cdna"]])
        titles = list(dict.fromkeys([*pick.sample(list(CELLS), 3), *titles]))
        separator = pick.choice("\t,; ")
        form = pick.choice(["{}", '"{}"'])
        rows = [[form.format(pick.choice(CELLS[title])) for title in titles] for _ in range(4)]
        pick.choice(rows)[pick.randrange(len(titles))] = pick.choice(ODD_CELLS)
        rows = [titles] * (pick.random() < 0.8) + rows
        lines = Strings.lines("".join(separator.join(row) + "\n" for row in rows).encode())
        quick = names(lines)
        with monkeypatch.context() as patch:
            patch.setattr(cells, "regular_columns", lambda *_: None)
            assert quick == names(lines), list(lines)
        in_bulk += bool(cells.regular_columns(lines, separator, len(titles), []))
    assert in_bulk > 40


def test_rows_without_a_header(pack):
    rows = ["7,140753336,A,T", "BRAF,V600E", "7,5,AT,A", "TP53,c.524G>A"]
    quick, plain = (
        list(ListFile(pack, "a list").names(Strings.of(lines))) for lines in (rows, [*rows, "#"])
    )
    assert quick == plain == [row.replace(",", " ") for row in rows]


def ensembl_line(pick):
    start, alleles = 140753330 + pick.randint(0, 9), ["A", "C", "t", "-", "CA", "N", "", "<DEL>"]
    ref, *alts = pick.choices(alleles, [9, 9, 1, 2, 2, 1, 1, 1], k=pick.choice([1, 2, 2, 2, 2, 3]))
    end = pick.choice([start, start, start + len(ref.strip("-")) - 1, f"0{start}", "x"])
    contig, name = pick.choice(["7", "7", "chr7", "Un", "#7"]), pick.choice(["rs1", "a b", "", "2"])
    if pick.random() < 0.5:
        strand = pick.choice(["+", "-", "1", "-1", "", "2"])
        row = [contig, start, end, "/".join([ref, *alts]), strand, name][: pick.randint(3, 7)]
        return pick.choice(["\t", "\t", " ", ",", "  "]).join(map(str, row))
    entries = [f"Reference_seq={ref}", f" variant_seq ={','.join(alts)}", f"ID={name}"]
    entries += pick.sample(["Dbxref=a:rs5,b:c", "Dbxref=", "id", "ID=9 ", "x=a=b c", 'y="z"'], 2)
    pick.shuffle(entries)
    row = [contig, "x", "SNV", start, end, ".", pick.choice("+-.x"), ".", ";".join(entries)]
    return "\t".join(map(str, row))


def test_ensembl(annotator, monkeypatch):
    pick, assembly = random.Random(4), annotator.assembly("GRCh38")
    lines = Strings.of(["A title", *(ensembl_line(pick) for _ in range(1500))])
    quick = (reader := ensembl_file.EnsemblReader()).read(lines)
    monkeypatch.setattr(ensembl_file, "usual_rows", lambda lines: [])
    plain = ensembl_file.EnsemblReader().read(lines)
    one, two = (plain_text(annotator, sites.listing(assembly, 0)) for sites in (quick, plain))
    assert one == two and reader.skipped == 1
    assert len(quick.parts) == 3 and all(len(part.line) > 50 for part in quick.parts)
