import numpy as np
import pytest
from plugin_helpers import Reader, build, excerpt, pack_of, random_sequence, unpacked
from sapannot_plugins.interaction import Interaction

from sapannot import CodingMap, DataError, Pack, check_feature_plugin
from sapannot.genes.assembly import Assembly
from sapannot.genes.places import LAST_POSITION

SEQUENCE = random_sequence(np.random.default_rng(4), 60)


def mitab(first, second, features, others="-", negative="false"):
    cells = [first, second, "-", "-", "-", "psi-mi:heparin(display_short)", *["-"] * 36]
    cells[35:38] = negative, features, others
    return "\t".join(cells) + "\n"


def xml(interactor, ranges, kind='<xref><primaryRef db="psi-mi" id="MI:0442"/></xref>', more=""):
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<entrySet xmlns="http://psi.hupo.org/mi/mif" level="2" version="5"><entry>
<interactorList><interactor id="1">{interactor}</interactor></interactorList>
<interactionList><interaction id="2"><participantList>
<participant id="3"><interactorRef>1</interactorRef><featureList><feature id="4">
<featureType>{kind}</featureType><featureRangeList>{ranges}</featureRangeList>
</feature></featureList></participant>
<participant id="5"><interactor id="6"><names><shortLabel>actin</shortLabel></names></interactor>
</participant></participantList>{more}</interaction></interactionList></entry></entrySet>"""


def reference(accession):
    return f'<xref><primaryRef db="uniprotkb" id="{accession}" refType="identity"/></xref>'


EXACT = '<featureRange><begin position="5"/><end position="7"/></featureRange>'
FUZZY = '<featureRange><beginInterval begin="2" end="5"/>'
FUZZY += '<endInterval begin="7" end="9"/></featureRange>'


@pytest.fixture
def small(tmp_path):
    return pack_of(tmp_path / "pack", ONE=SEQUENCE, TWO="S" * 30, THREE="S" * 30)


def with_file(pack, text):
    (path := pack.path.parent / "input").write_text(text)
    return Reader(build(pack, "interaction", interactions=path), "interaction")


def test_mitab(small, capsys):
    one, two = "uniprotkb:P_ONE", "uniprotkb:P_TWO"
    reader = with_file(
        small,
        mitab(
            one,
            two,
            "his tag:1-2|sufficient binding region:3..5-7..9,20-21(IPR1)",
            "binding site:30-30",
        )
        + mitab(
            one, 'chebi:"CHEBI:28304"', "necessary binding region:7-8|necessary binding region:?-?"
        )
        + mitab(one, two, "sufficient binding region:40-50", negative="true")
        + mitab(f"{one}-2", two, "sufficient binding region:40-50")
        + mitab(two, one, "sufficient binding region:20-31")
        + mitab("uniprotkb:P_THREE", two, "calmodulin binding peptide tag:1-9"),
    )
    assert "1 for no protein or isoform of the pack, 1 for another" in capsys.readouterr().err
    assert reader.marked("ONE", "region") == [5, 6, 7, 8, 20, 21]
    expected = {"region": 1, "extent": "region", "partners": "TWO|heparin", "partner_count": 2}
    assert reader.at("ONE:A7C") == expected
    assert reader.at("TWO:S29A") == {"region": 0, "partner_count": 0}
    assert reader.at("TWO:S30A")["partners"] == "ONE"
    assert reader.at("THREE:S1A") == {}
    assert reader.explain("ONE:A7C") == "The site is in a region that binds TWO and heparin."
    check_feature_plugin(Interaction(), reader.pack)


@pytest.mark.parametrize(
    ("text", "positions"),
    [
        (xml(reference("P_ONE"), EXACT), [5, 6, 7]),
        (
            xml(reference("P_ONE"), FUZZY, "<names><shortLabel>binding site</shortLabel></names>"),
            [5, 6, 7],
        ),
        (xml(reference("P_ONE-2") + f"<sequence>{SEQUENCE[10:]}</sequence>", EXACT), [15, 16, 17]),
        ("protein,start,end,partner\nP_ONE,5,7,actin\n", [5, 6, 7]),
    ],
)
def test_xml_and_tables(small, text, positions):
    reader = with_file(small, text)
    assert reader.marked("ONE", "region") == positions
    assert set(reader.along("ONE", "partners")) == {"", "actin"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (xml(reference("P_ONE"), EXACT)[:-30], "line 9: bad XML"),
        (
            xml(reference("P_ONE"), EXACT, more="<negative>true</negative>"),
            "no binding regions to use",
        ),
        (xml(reference("P_ONE-2"), EXACT), "no binding regions to use: 1 for no protein"),
        ("<html></html>", "not PSI-MI XML"),
        ("\t".join(["uniprotkb:P_ONE"] * 15), "line 1: 15 columns; .* PSI-MITAB 2.7"),
    ],
)
def test_bad_files_are_named(small, text, message):
    with pytest.raises(DataError, match=f"input.*{message}"):
        with_file(small, text)


@pytest.mark.parametrize("gene", ["TP53", "EGFR"])
def test_genomic_ranges_give_the_residues_of_their_codons(pack, gene):
    assembly, protein = Assembly(pack, "GRCh38"), pack.find(gene)
    places = assembly.mapper.coding_places(assembly.protein_transcript[protein])[
        : 3 * pack.lengths[protein]
    ]
    contig, positions = assembly.contigs[places[0] >> 32], places & LAST_POSITION
    coding, random = CodingMap(pack, "GRCh38"), np.random.default_rng(0)
    for start, length in zip(
        random.choice(positions, 30), random.geometric(0.002, 30), strict=True
    ):
        inside = np.flatnonzero((positions >= start - 2) & (positions < start + length))
        found = coding.residues(contig, int(start) - 2, int(start + length))[protein]
        assert (found - pack.starts[protein]).tolist() == sorted(set(inside // 3))
    assert coding.residues("unplaced", 0, 100) == coding.residues(contig, 0, 100) == {}


def test_interface_exons_are_called_exon_wide(pack, tmp_path):
    for name in ("proteins.sap", "names.sap", "GRCh38.sap", "dna.sap"):
        (tmp_path / name).symlink_to(pack.path / name)
    rows = "gene\tchrom\tstart\tend\tpartner\nTP53\tchr17\t7675053\t7675236\tMDM2\n"
    (tmp_path / "exons.tsv").write_text(rows + "BRAF\t17\t7674859\t7674971\tKRAS\n")
    built = build(Pack(tmp_path), "interaction", interface_exons=tmp_path / "exons.tsv")
    reader = Reader(built, "interaction")
    assert reader.marked("TP53", "region") == [*range(126, 188)]
    assert reader.at("TP53:R175H")["partners"] == "MDM2 (exon-wide)"
    embedded = Reader(pack, "interaction")
    assert embedded.at("TP53:R175H")["extent"] == "exon"
    assert "exon-wide" in embedded.explain("TP53:R175H")


def test_real_records(data, tmp_path, capsys):
    folder = unpacked(data, "interactions", tmp_path / "records")
    pack = build(excerpt(tmp_path / "pack", "BCL2L11", "MCL1"), "interaction", interactions=folder)
    reader = Reader(pack, "interaction")
    assert reader.marked("BCL2L11", "region") == [*range(141, 167)]
    assert "MCL1" in reader.at("BCL2L11:L152A")["partners"]
    with pytest.raises(DataError, match="1 without a range"):
        build(pack, "interaction", interactions=folder / "bind_sample_psi25.xml")
