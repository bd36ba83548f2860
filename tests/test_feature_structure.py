import gzip

import numpy as np
import pytest
from plugin_helpers import Reader, build, excerpt, pack_of, random_sequence, unpacked
from sapannot_plugins.structure import Structure
from sapannot_plugins.structure.chains import SAME_PROTEIN, match_chain

from sapannot import Builder, DataError, check_feature_plugin, read_table
from sapannot.residues import LETTERS, THREE_LETTERS
from sapannot.runners import Workers

SEQUENCE = random_sequence(np.random.default_rng(1), 120)
DSSP = "  #  RESIDUE AA STRUCTURE BP1 BP2  ACC     N-H-->O\n"
HSSP = "HSSP\n## ALIGNMENTS    1 -    2\n SeqNo  PDBNo AA STRUCTURE BP1 BP2  ACC NOCC  VAR\n"


def table(sequence, area=20, state="E", first=1, shift="", numbers=None):
    numbers = numbers or range(first, first + len(sequence))
    return "".join(
        f"{shift}{row:5}{number:5} A {letter}  {state}{0:12}{0:4} {area:4}    1\n"
        for row, (number, letter) in enumerate(zip(numbers, sequence, strict=True), 1)
    )


def helix(sequence, chain="A", shift=0.0, factor=lambda at: 20.0):
    """The backbone of an ideal alpha helix, from each atom's radius, angle and rise."""
    atoms = {"N": (1.56, -26.8, -0.84), "CA": (2.28, 0, 0), "C": (1.68, 26.6, 1.09)}
    lines = []
    for at, letter in enumerate(sequence):
        for name, (radius, angle, rise) in (atoms | {"O": (2.0, 22.0, 2.27)}).items():
            turn = np.radians(100 * at + angle)
            x, y, z = radius * np.cos(turn) + shift, radius * np.sin(turn), 1.5 * at + rise
            residue = f"{THREE_LETTERS[LETTERS.index(letter)].upper()} {chain}{at + 1:4}"
            place = f"{x:8.3f}{y:8.3f}{z:8.3f}  1.00{factor(at):6.2f}{name[0]:>12}"
            lines.append(f"ATOM  {len(lines) + 1:5}  {name:<3} {residue}    {place}\n")
    return "".join(lines)


@pytest.fixture
def small(tmp_path):
    """A pack whose predicted track says 50% accessible coil everywhere but in OTHER."""
    pack = pack_of(
        tmp_path / "pack", ONE=SEQUENCE, OTHER=random_sequence(np.random.default_rng(2), 90)
    )
    builder = Builder(pack.path, Workers(), tmp_path)
    codes = builder.blank()
    codes[pack.span(0)] = 1
    values = {"rsa_values": np.array([np.nan, 0.5], np.float32)}
    builder.add_track("structure", {"rsa": codes, "secondary": 3 * codes}, values)
    return builder.pack


def with_file(pack, name, text):
    (path := pack.path.parent / name).write_text(text)
    return Reader(build(pack, "structure", structures=path), "structure")


def test_predicted_values_stand_until_a_file_covers_the_residue(small):
    before = (small.path / "tracks/structure.sap").read_bytes()
    reader = with_file(small, "a.dssp", DSSP + table(SEQUENCE[30:90], area=10, first=501))
    assert (small.path / "tracks/structure.sap").read_bytes() == before
    assert reader.along("ONE", "source").tolist() == [0] * 30 + [3] * 60 + [0] * 30
    assert set(reader.along("ONE", "predicted_rsa")) == {0.5}
    lysine = SEQUENCE.index("K", 30) + 1
    values = reader.at(f"ONE:K{lysine}A")
    assert values["rsa"] == pytest.approx(10 / 236, abs=0.003)
    assert values["rsa_normalised"] == pytest.approx((values["rsa"] - 0.411) / 0.199)
    assert (values["exposure"], values["buried_charge"], values["secondary"]) == (
        "buried",
        1,
        "strand",
    )
    assert "observed structure, the residue is buried" in reader.explain(f"ONE:K{lysine}A")
    assert "predicted to be exposed (50% accessible)" in reader.explain(f"ONE:{SEQUENCE[0]}1W")
    assert reader.at("OTHER:A5C") == {}
    check_feature_plugin(Structure(), reader.pack, proteins=["ONE"])


@pytest.mark.parametrize(("area", "exposure"), [(17, 0), (19, 1), (71, 1), (73, 2), (999, 2)])
def test_exposure_changes_at_9_and_36_percent(small, area, exposure):
    reader = with_file(small, "a.dssp", DSSP + table(SEQUENCE, area))
    leucine = SEQUENCE.index("L")
    assert reader.along("ONE", "exposure")[leucine] == exposure
    assert reader.along("ONE", "rsa").max() <= 1


def test_a_homolog_counts_where_the_residue_is_the_same_and_yields_to_the_protein(small):
    changed = "".join("WH"[r == "W"] if at % 5 == 2 else r for at, r in enumerate(SEQUENCE))
    with_file(small, "own.dssp", DSSP + table(SEQUENCE[:40], state="H"))
    reader = with_file(
        Builder(small.path, Workers(), small.path).pack, "b.dssp", DSSP + table(changed)
    )
    expected = [3 if at < 40 else 0 if at % 5 == 2 else 1 for at in range(120)]
    assert reader.along("ONE", "source").tolist() == expected
    assert reader.along("ONE", "identity")[41] == pytest.approx(0.8, abs=0.01)


def test_missing_loops_keep_their_neighbours_in_place(small):
    numbers = [*range(1, 41), *range(101, 105)]
    text = table([SEQUENCE[n - 1] for n in numbers], numbers=numbers)
    reader = with_file(small, "a.dssp", DSSP + text)
    assert (np.flatnonzero(reader.along("ONE", "source")) + 1).tolist() == numbers


def test_a_chain_lies_on_the_right_paralog_and_the_right_repeat(tmp_path):
    def changed(sequence, step):
        return "".join("WH"[r == "W"] if at % step == 3 else r for at, r in enumerate(sequence))

    # The linker ends unlike the tag, which could otherwise pass for a part of the protein.
    unit, linker = SEQUENCE[:70], SEQUENCE[70:] + "IVIVIV"
    repeats = changed(unit, 9) + linker + unit + linker[::-1] + changed(unit, 20)
    pack = pack_of(tmp_path, PARALOG=changed(unit, 6), UNRELATED=SEQUENCE[::-1], REPEATS=repeats)
    # With a tag, and with ten residues that the structure lacks.
    own, paralog = match_chain(pack, "HHHHHH" + unit[:30] + "X" * 10 + unit[40:])
    shown = np.r_[:30, 40:70]
    assert (pack.gene(own.protein), own.identity) == ("REPEATS", 1)
    assert own.positions.tolist() == (6 + shown).tolist()
    assert (own.residues - pack.starts[own.protein]).tolist() == (
        len(unit + linker) + shown
    ).tolist()
    assert pack.gene(paralog.protein) == "PARALOG" and paralog.identity < SAME_PROTEIN
    assert set(paralog.positions - paralog.residues + pack.starts[paralog.protein]) == {6}


def test_hssp(small):
    text = (
        HSSP
        + table(SEQUENCE.replace("C", "a"), 100, "G", shift=" ")
        + "## SEQUENCE PROFILE\n x\n//\n"
    )
    reader = with_file(small, "a.hssp", text)
    values = reader.at(f"ONE:C{SEQUENCE.index('C') + 1}A")
    assert (values["secondary8"], values["secondary"]) == ("3_10_helix", "helix")
    assert values["rsa"] == pytest.approx(100 / 167, abs=0.003)


def test_an_ideal_helix_as_a_model_and_as_an_experiment(small):
    atoms = helix(SEQUENCE[:30].replace("P", "A"), factor=lambda at: 60 + at)
    model = with_file(small, "model.pdb", atoms)
    same = [at for at in range(2, 28) if SEQUENCE[at] != "P"]
    assert set(model.along("ONE", "secondary8")[same]) == {0}
    assert model.along("ONE", "plddt")[same].tolist() == [60 + at for at in same]
    observed = with_file(model.pack, "x.pdb", "EXPDTA    X-RAY DIFFRACTION\n" + atoms)
    assert [one.along("ONE", "source")[same[0]] for one in (model, observed)] == [2, 3]


def test_contacts_are_with_other_chains_in_reach(small):
    other = small.sequence(1)
    chains = helix(SEQUENCE[:60]) + helix(other[:20], "B", 7) + helix(other[40:70], "C", -30)
    (path := small.path.parent / "complex.pdb").write_text(chains)
    reader = Reader(build(small, "interaction", complexes=path), "interaction")
    touching = reader.marked("ONE", "contact")
    assert 3 < len(touching) < 20
    assert max(touching) <= 23
    assert set(reader.along("ONE", "contact_partners")) == {"", "OTHER"}
    assert set(reader.along("OTHER", "contact")[40:70]) == {0}
    assert np.isnan(reader.along("ONE", "contact")[60:]).all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not a sound PDB file"),
        ("a letter\n", "no atoms"),
        ("data_x\nloop_\n_atom_site.id\n1\n", "not a sound mmCIF file"),
        (helix(SEQUENCE[:20])[:-50], "not a sound PDB file"),
        (DSSP + table(SEQUENCE[:2]) + "    3    x A", "line 4: not a residue"),
        (DSSP + table(SEQUENCE[::-1]), "1 like no protein"),
        (HSSP + table(SEQUENCE, 0, " ", shift=" "), "without the structure"),
    ],
)
def test_bad_files_are_named(small, text, message):
    with pytest.raises(DataError, match=f"bad.pdb.*{message}"):
        with_file(small, "bad.pdb", text)
    assert not (small.path / "tracks/structure_files.sap").exists()


@pytest.fixture(scope="module")
def files(data, tmp_path_factory):
    return unpacked(data, "structures", tmp_path_factory.mktemp("structures"))


@pytest.mark.parametrize(
    ("gene", "entry", "count"), [("TP53", "4ibw.cif", 195), ("CAMK4", "2w4o.cif", 278)]
)
def test_coordinates_agree_with_dssp(files, tmp_path, gene, entry, count):
    ours, theirs = (
        Reader(
            build(excerpt(tmp_path / path.name, gene), "structure", structures=path), "structure"
        )
        for path in (files / f"pdb/{entry}.gz", files / f"dssp/{entry[:4]}.dssp")
    )
    shown = ours.along(gene, "source") == 3
    assert shown.sum() == count
    assert (
        np.corrcoef(ours.along(gene, "rsa")[shown], theirs.along(gene, "rsa")[shown])[0, 1] > 0.97
    )
    np.testing.assert_array_equal(ours.along(gene, "secondary8"), theirs.along(gene, "secondary8"))
    assert np.isnan(ours.along(gene, "plddt")).all()


def test_a_peptide_whose_strands_pair_between_chains(files, tmp_path):
    pack = build(excerpt(tmp_path, "APP"), "structure", structures=files / "pdb/2BEG.pdb.gz")
    reader = Reader(pack, "structure")
    assert (np.flatnonzero(reader.along("APP", "source") == 3) + 1).tolist() == [*range(688, 714)]
    assert reader.at("APP:F690A")["secondary8"] == "strand"


def test_alphafold_through_the_command(run, data, files, tmp_path):
    pack, file = (
        excerpt(tmp_path, "DLG4", "DLG1", "TP53"),
        files / "alphafold/AF-P78352-F1-model_v4.pdb.gz",
    )
    run("build", "--pack", tmp_path, "-o", tmp_path, "--structures", file)
    reader = Reader(type(pack)(tmp_path), "structure")
    atoms = gzip.decompress(file.read_bytes()).decode().splitlines()
    plddt = [float(line[60:66]) for line in atoms if line[:4] == "ATOM" and line[13:15] == "CA"]
    np.testing.assert_allclose(reader.along("DLG4", "plddt"), plddt, atol=0.25)
    rows = read_table(data / "external/protein/alphafold_dssp8.tsv.gz", ["uniprot"])
    published = next(row["dssp8"] for _, row in rows if row["uniprot"] == "P78352")
    ours = ["HGIEBTS-"[int(code)] for code in reader.along("DLG4", "secondary8")]
    assert np.mean(np.array(ours) == list(published)) > 0.9
    assert (reader.along("DLG1", "source") == 1).sum() > 400
    assert np.isnan(reader.along("DLG1", "plddt")).all()
    assert np.isnan(reader.along("TP53", "rsa")).all()


def test_real_complexes(files, tmp_path):
    paths = [files / "bm5_complexes/1BKD.pdb.gz", files / "pdb/4ibw.cif.gz"]
    pack = build(excerpt(tmp_path, "HRAS", "SOS1", "RAP1A", "TP53"), "interaction", complexes=paths)
    reader = Reader(pack, "interaction")
    assert reader.at("HRAS:Y64A")["contact_partners"] == "SOS1"
    assert reader.at("HRAS:I142A")["contact"] == 0
    assert "SOS1 (in a homolog)" in reader.along("RAP1A", "contact_partners")
    assert "touches a nucleic acid" in reader.explain("TP53:R280K")
