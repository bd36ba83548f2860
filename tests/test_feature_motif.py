import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plugin_helpers import Reader, build, excerpt, pack_of, random_sequence
from sapannot_plugins.common.properties import BACKGROUND
from sapannot_plugins.motif import Motif
from sapannot_plugins.motif.patterns import P_VALUE, parse_motifs

from sapannot import AMINO_ACIDS, DataError, Substitutions, check_feature_plugin, encode_residues

PLANTED = {1: ("WCHxKM", "FYxxDNQP"), 0: ("GxRxExVT",)}


def planted(folder, seed, count=900):
    """Random proteins with a variant in the middle. A fifth have each motif of their class near
    it, with a tenth of its letters changed. Returns the variants, their labels and their motifs."""
    random, sequences = np.random.default_rng(seed), {}
    labels, motifs = np.arange(count) % 2, []
    for number, label in enumerate(labels):
        letters, start = list(random_sequence(random, 41)), random.integers(10, 24)
        motifs.append([*PLANTED[label], *[""] * 5][random.integers(5)])
        for at, letter in enumerate(motifs[-1], start):
            letters[at] = letter if letter != "x" and random.random() > 0.1 else letters[at]
        sequences[f"G{number}"] = "".join(letters)
    pack = pack_of(folder, **sequences)
    wild = pack.residues[pack.starts[:-1] + 20]
    return (
        Substitutions(pack, range(count), [20] * count, wild, (wild + 1) % 20),
        labels,
        np.array(motifs),
    )


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_planted_motifs_are_recovered_and_found_in_new_sequences(tmp_path, seed):
    batch, labels, _ = planted(tmp_path / "training", seed)
    state = Reader(batch.pack, "motif").plugin.fit(batch, labels, 0)
    unseen, _, motifs = planted(tmp_path / "unseen", seed + 100)
    reader = Reader(unseen.pack, "motif", state)
    consensus = dict(zip(state["names"], state["consensus"], strict=True))
    for label, kind in ((1, "deleterious"), (0, "neutral")):
        first = [f"{kind}_{number + 1}" for number in range(len(PLANTED[label]))]
        for motif in PLANTED[label]:
            (name,) = (name for name in first if motif in consensus[name])
            present = reader.columns[name].compute(unseen)
            assert present[motifs == motif].mean() > 0.7
            assert present[motifs != motif].mean() < 0.02


def test_a_cluster_of_variants_is_no_motif(tmp_path):
    batch, labels, _ = planted(tmp_path, 0, 200)
    plugin, repeated = Reader(batch.pack, "motif").plugin, [*range(200), *[1] * 500]
    once, often = plugin.fit(batch, labels, 0), plugin.fit(batch[repeated], labels[repeated], 0)
    np.testing.assert_array_equal(once["scores"], often["scores"])


def test_without_a_fit_or_with_too_few_variants_all_is_unknown(tmp_path):
    batch, labels, _ = planted(tmp_path, 0, 2)
    reader = Reader(batch.pack, "motif")
    assert len([name for name in reader.columns if name[-1].isdigit()]) == 27 + 20
    assert reader.at("G0:A5C") == {}
    assert Reader(batch.pack, "motif", reader.plugin.fit(batch, labels, 0)).at("G0:A5C") == {}


@pytest.fixture
def small(tmp_path):
    return pack_of(tmp_path / "pack", ONE="MKAANGSAAACAACWWWHAAAASKL", TWO="AMKSKLAN", THREE="GSAN")


def with_file(pack, text, stored=False):
    (path := pack.path.parent / "motifs").write_text(text)
    if stored:
        return Reader(build(pack, "motif", motifs=path), "motif")
    return Reader(pack, "motif", motifs=[str(path)])


@pytest.mark.parametrize("stored", [False, True])
def test_prosite_patterns(small, stored):
    text = "# mine\nsugar N-{P}-[ST]-{P}.\nzinc finger\tC-x(2,4)-C-x(3)-H\n"
    text += "start <M-K\nend S-K-L>\nA-N-[W>]\n"
    reader = with_file(small, text, stored)
    assert reader.marked("ONE", "match") == [1, 2, 5, 6, 7, 8, *range(11, 19), 23, 24, 25]
    assert reader.marked("TWO", "match") == [7, 8]
    assert reader.at("ONE:S7T") == {"match": 1, "matches": "sugar", "destroyed": 0}
    assert reader.at("ONE:G6P") == {"match": 1, "matches": "sugar", "destroyed": 1, "lost": "sugar"}
    assert reader.at("ONE:A9P") == {"match": 0, "destroyed": 0}
    assert reader.explain("ONE:C14S") == "The change destroys a match of zinc finger."
    # No match runs from one protein into the next.
    assert reader.at("THREE:G1P")["match"] == 0
    # The genome's residue makes a match that the stored protein lacks.
    assert reader.at("ONE:N21A")["lost"] == "sugar"
    check_feature_plugin(Motif(), reader.pack, reader.plugin.settings)


ELEMENTS = {"A": "A", "x": ".", "[AC]": "[AC]", "{C}": "[^C]", "x(0,2)": ".{0,2}", "C(2)": "CC"}


@given(
    st.lists(st.sampled_from(list(ELEMENTS)), max_size=4), st.text("ACD", min_size=2, max_size=12)
)
def test_patterns_agree_with_a_plain_search(tmp_path_factory, elements, sequence):
    folder = tmp_path_factory.mktemp("patterns")
    reader = with_file(
        pack_of(folder / "pack", ONE=sequence, TWO="CA"), "-".join(["[AC]", *elements])
    )
    search = re.compile("".join(["[AC]", *map(ELEMENTS.get, elements)])).match
    matches = list(filter(None, (search(sequence, at) for at in range(len(sequence)))))
    for at, wild in enumerate(sequence):
        mutant = "CDA"["ACD".index(wild)]
        starts = [match.start() for match in matches if at in range(*match.span())]
        changed = sequence[:at] + mutant + sequence[at + 1 :]
        values = reader.at(f"ONE:{wild}{at + 1}{mutant}")
        assert values["match"] == bool(starts)
        assert values["destroyed"] == any(not search(changed, start) for start in starts)


def meme(columns, header="w= {} nsites= 30 E= 1e-9"):
    rows = [" ".join(f"{(a in c) / len(c):.4f}" for a in AMINO_ACIDS) for c in columns]
    return (
        f"MEME version 5\n\nALPHABET= {AMINO_ACIDS}\n\nMOTIF mine MEME-1\n"
        f"letter-probability matrix: alength= 20 {header.format(len(rows))}\n "
        + "\n ".join(rows)
        + "\n\nURL x\n"
    )


def test_meme_matrices(small):
    reader = with_file(small, meme(["AC", "N", "G", "ST"]).replace("0 0", "0\t0"))
    assert reader.marked("ONE", "match") == [4, 5, 6, 7]
    assert [reader.at(f"ONE:S7{mutant}")["destroyed"] for mutant in "TP"] == [0, 1]


def test_meme_xml(small):
    def letters(element, word):
        return "".join(f'<{element} letter_id="{letter}"/>' for letter in word)

    sites = "".join(
        '<contributing_site sequence_id="s" position="0" strand="none" pvalue="1e-9">'
        f"<site>{letters('letter_ref', word)}</site></contributing_site>"
        for word in ("ANGS", "CNGT")
    )
    text = f"""<MEME version="5.5.0"><training_set><sequence id="s" name="s"/><letter_frequencies>
    <alphabet_array>{letters("value", AMINO_ACIDS)}</alphabet_array></letter_frequencies>
    </training_set><model><command_line>meme</command_line></model><motifs>
    <motif id="motif_1" name="mine" width="4" sites="2" e_value="1e-9">
    <contributing_sites>{sites}</contributing_sites></motif></motifs></MEME>"""
    assert with_file(small, text).marked("ONE", "match") == [4, 5, 6, 7]


def test_a_matrix_matches_random_sequence_at_its_p_value():
    random = np.random.default_rng(0)
    (matrix,) = parse_motifs("", meme([set(random_sequence(random, n)) for n in range(1, 13)]))
    codes = random.choice(20, 2_000_000, p=BACKGROUND / BACKGROUND.sum()).astype(np.uint8)
    assert matrix.matches(codes).shape[1] / len(codes) == pytest.approx(P_VALUE, rel=0.3)
    assert not matrix.matches(encode_residues("X" * 30)).size


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("N-{P}\nN-(P)\n", r"line 2: '\(P\)' is no element"),
        ("x(5,2)-A", "line 1: 'X.5,2.' is no element"),
        ("A-x(2000)", "must span 1 to 1000"),
        ("A" + "-x(0,99)" * 5, "choices of lengths"),
        ("", "no PROSITE pattern or MEME motif"),
        (meme("ACD", "w= 4"), "line 6: mine has 3 rows"),
        ("MEME version 4\nMOTIF dna\nletter-probability matrix:\n.1 .2 .3 .4\n", "20 amino-acid"),
        ("<MEME version='5'>", "not MEME's XML"),
    ],
)
def test_bad_files_are_named(small, text, message):
    with pytest.raises(DataError, match=f"motifs.*{message}"):
        with_file(small, text)


def test_prosite_dat(data, tmp_path):
    path = data / "external/protein/prosite_excerpt.dat"
    reader = Reader(excerpt(tmp_path, "CFTR"), "motif", motifs=[str(path)])
    assert reader.at("CFTR:N894Q")["lost"] == "ASN_GLYCOSYLATION"
    assert reader.at("CFTR:S737T")["destroyed"] == 0
