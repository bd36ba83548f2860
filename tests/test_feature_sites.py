import gzip

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plugin_helpers import Reader, build, excerpt, pack_of, random_sequence, unpacked
from sapannot_plugins.common.tags import Tagger, tags_of
from sapannot_plugins.sites import Sites

from sapannot import Builder, DataError, check_feature_plugin
from sapannot.runners import Workers

SEQUENCE = random_sequence(np.random.default_rng(3), 60)
OLD = """\
FT   METAL         5      5       Zinc.
FT   NP_BIND      10     13       ATP (By similarity).
FT   BINDING      15     15       ATP.
FT   DISULFID     20     30
FT   TRANSMEM     40     42       Helical.
FT   SIGNAL        1      ?
FT   DOMAIN        1     60       Kinase.
"""
CURRENT = """\
FT   BINDING         5
FT                   /ligand="Zn(2+)"
FT   BINDING         10..13
FT                   /ligand="ATP"
FT   BINDING         15
FT                   /ligand="ATP"
FT   DISULFID        20..30
FT   TRANSMEM        40..42
FT                   /note="Helical"
FT   SIGNAL          1..?
FT   MOD_RES         P_ONE-2:50
FT                   /note="Phosphoserine"
"""


def entry(features, sequence=SEQUENCE):
    return (
        f"ID   ONE_HUMAN               Reviewed;          {len(sequence)} AA.\n"
        f"AC   P_ONE;\n{features}"
        f"SQ   SEQUENCE   {len(sequence)} AA;  1000 MW;  0000000000000000 CRC64;\n"
        f"     {sequence}\n//\n"
    )


@pytest.fixture
def small(tmp_path):
    return pack_of(tmp_path / "pack", ONE=SEQUENCE, TWO="S" * 30, THREE="S" * 30)


def with_file(pack, option, content):
    (path := pack.path.parent / "input.txt").write_bytes(
        content.encode() if isinstance(content, str) else content
    )
    return Reader(build(pack, "sites", **{option: path}), "sites")


@pytest.mark.parametrize("features", [OLD, CURRENT, CURRENT.replace("\n", "\r\n")])
def test_both_vocabularies_give_the_same_flags(small, features):
    reader = with_file(small, "uniprot", "\ufeff" + entry(features) + "\n")
    keys = ("metal", "np_bind", "binding", "disulfid", "transmem", "signal", "mod_res")
    expected = [[5], [10, 11, 12, 13], [15], [20, 30], [40, 41, 42], [], []]
    assert [reader.marked("ONE", key) for key in keys] == expected
    assert reader.marked("ONE", "functional") == [5, 15, 20, 30, 40, 41, 42]
    assert reader.marked("ONE", "near_metal") == [*range(1, 10)]
    assert reader.along("ONE", "metal_distance").tolist() == [
        min(abs(at - 4), 20) for at in range(60)
    ]
    assert reader.at("TWO:S1A") == {"hla": 0}
    assert "metal binding (Z" in reader.explain(f"ONE:{SEQUENCE[4]}5W")


def test_an_entry_with_another_sequence_is_aligned(small):
    reader = with_file(small, "uniprot", entry(OLD, SEQUENCE[3:]))
    assert reader.marked("ONE", "metal") == [8]
    assert np.isnan(reader.along("ONE", "metal")[:3]).all()


def test_a_table_of_modifications_says_nothing_of_other_keys_or_proteins(small, capsys):
    rows = "Sites\n\nUniProt;Position;AA;Modification\n"
    rows += "P_TWO;30;Ser;Phosphoserine\nTWO;2;S;O-Glycosylation\n"
    reader = with_file(small, "modified_residues", rows + "TWO;9;T;x\nTWO;31;S;x\nP_ONE-2;1;;x\n")
    assert "2 for another sequence, 1 for no protein" in capsys.readouterr().err
    assert (reader.marked("TWO", "mod_res"), reader.marked("TWO", "carbohyd")) == ([30], [2])
    known = {"mod_res": 0, "carbohyd": 0, "near_modified": 1, "modified_distance": 2, "hla": 0}
    assert reader.at("TWO:S28A") == known
    assert reader.at("THREE:S1A") == {"hla": 0}
    layered = with_file(reader.pack, "uniprot", entry(OLD))
    assert layered.at("TWO:S28A") == known
    assert layered.at("TWO:S30A")["annotation"] == "modified residue (Phosphoserine)"
    check_feature_plugin(Sites(), layered.pack)


@pytest.mark.parametrize(
    "text",
    [
        "gene\tpfam\tstart\tend\nTWO\tPF1\t3\t6\nTWO\tPF2\t6\t7\n",
        "Accession,Pfam ID,Pfam start,Pfam end\nP_TWO,PF1,3,6\nP_TWO,PF2,6,7\nP_ONE,,,\n",
        "#Pfam-A regions from Pfam\n#<seq id>\n"
        "P_TWO\t4\t5\t3\t6\tPF1\ta\nP_TWO\t6\t7\t6\t7\tPF2\tb\n\n",
    ],
)
def test_domains(small, text):
    reader = with_file(small, "domains", gzip.compress(text.encode()))
    assert reader.along("TWO", "pfam")[1:8].tolist() == ["", *["PF1"] * 3, "PF1|PF2", "PF2", ""]
    assert reader.marked("TWO", "domain") == [3, 4, 5, 6, 7]
    assert np.isnan(reader.along("ONE", "domain")).all()


@pytest.mark.parametrize(
    ("option", "text", "message"),
    [
        ("uniprot", ">P1\nMKV\n", "line 1: not a UniProt entry"),
        ("uniprot", entry(OLD) + entry(OLD)[:-69], "line 13: .* cut short"),
        ("uniprot", entry(OLD).replace("P_ONE", "Q1"), "no entries to use"),
        ("domains", "gene,pfam,start,end\nTWO,PF1,0,6\n", "line 2: '0' is no position"),
        ("domains", "gene,pfam,start,end\nTWO,PF1,9,6\n", "line 2: the start, 9, is after"),
        ("modified_residues", "gene,pos\nTWO,1\n", "no header row"),
    ],
)
def test_bad_files_are_named(small, option, text, message):
    with pytest.raises(DataError, match=f"input.txt.*{message}"):
        with_file(small, option, text)


@given(
    st.lists(
        st.tuples(st.integers(0, 19), st.integers(1, 20), st.sampled_from("abcé")), max_size=12
    )
)
def test_tags_are_the_sets_that_plain_python_gives(tmp_path_factory, ranges):
    folder = tmp_path_factory.mktemp("tags")
    builder, expected = Builder(pack_of(folder, ONE="A" * 20).path, Workers(), folder), {}
    for half in (ranges[::2], ranges[1::2]):
        tagger = Tagger(builder, "test")
        for start, end, tag in half:
            tagger.add(slice(start, end), tag)
            for at in range(start, end):
                expected.setdefault(at, set()).add(tag)
        tagger.store(lambda tags: {})
    track = builder.pack.track("test")
    numbers = track.residues["set"].tolist()
    assert {at: set(tags_of(track, n)) for at, n in enumerate(numbers) if n} == expected


def test_the_embedded_pack(pack):
    reader = Reader(pack, "sites")
    assert "Phosphoserine" in reader.at("TP53:S15A")["annotation"]
    assert reader.at("TP53:R175H")["pfam"] == "PF00870"
    assert "metal" not in reader.at("TP53:C176F")
    assert [reader.along(gene, "hla")[0] for gene in ("HLA-A", "HLA-DRB1", "HLF")] == [1, 1, 0]


def test_real_entries(data, tmp_path):
    folder = unpacked(data, "uniprot_entries", tmp_path / "entries")
    pack = build(excerpt(tmp_path / "pack", "TP53", "CFTR", "HBB"), "sites", uniprot=folder)
    reader = Reader(pack, "sites")
    assert reader.marked("TP53", "metal") == [176, 179, 238, 242]
    assert reader.at("CFTR:K464A")["np_bind"] == 1
    assert reader.marked("HBB", "metal") == [64, 93]


def test_domains_are_named_now_or_later(small):
    names = "pfam,name,description\nPF1,a,Kinase | like\nPF3,c,Later\nPF4,d,\n"
    with pytest.raises(DataError, match="no domains to name"):
        with_file(small, "pfam_names", names)
    domains = with_file(small, "domains", "gene,pfam,start,end\nTWO,PF1,3,6\nTWO,PF2,6,7\n")
    assert domains.at("TWO:S3A")["pfam_name"] == "PF1"
    named = with_file(domains.pack, "pfam_names", names)
    assert named.along("TWO", "pfam_name")[4:8].tolist() == [
        *("Kinase like", "Kinase like|PF2", "PF2", "")
    ]
    assert named.explain("TWO:S6A").endswith('Pfam domains "Kinase like" (PF1) and PF2.')
    later = with_file(named.pack, "domains", "gene,pfam,start,end\nTHREE,PF3,1,2\n")
    assert later.at("THREE:S1A")["pfam_name"] == "Later"
    with pytest.raises(DataError, match="no names to use"):
        with_file(later.pack, "pfam_names", "pfam,description\nPF1,\n")
