"""Small packs, and ways to build on them and read their columns."""

import tarfile

import numpy as np

from sapannot import AMINO_ACIDS, Builder, Pack, Registry, Substitutions
from sapannot.pack.builder import write_proteins
from sapannot.runners import Workers
from sapannot.scoring.evidence import case_of, sentences
from sapannot.scoring.features import Features, bind


def pack_of(folder, **sequences):
    """A pack without genes or tracks, in which the accession of GENE is P_GENE."""
    folder.mkdir(exist_ok=True)
    proteins = [(f"P_{gene}", gene, sequence) for gene, sequence in sequences.items()]
    return _written(folder, proteins)


def excerpt(folder, *genes):
    """Some of the embedded pack's proteins."""
    folder.mkdir(exist_ok=True)
    whole = Pack()
    found = map(whole.find, genes)
    return _written(folder, [(whole.accession(p), whole.gene(p), whole.sequence(p)) for p in found])


def _written(folder, proteins):
    kinds = ("accession", "symbol")
    names = [(row[at], kinds[at], number) for number, row in enumerate(proteins) for at in (0, 1)]
    write_proteins(folder, proteins, names, [])
    return Pack(folder)


def random_sequence(random, length):
    return "".join(random.choice(list(AMINO_ACIDS), length))


def build(pack, plugin, **options):
    """What `sapannot build` does in place. Each option is a path or a list of paths."""
    settings = {
        name.replace("_", "-"): list(map(str, paths if isinstance(paths, list) else [paths]))
        for name, paths in options.items()
    }
    builder = Builder(pack.path, Workers(), pack.path)
    bind(Registry().feature(plugin), pack, settings).build(builder)
    return builder.pack


class Reader:
    """The columns of one plugin on a pack."""

    def __init__(self, pack, plugin, state=None, **settings):
        features = Features(Registry(settings=settings), pack, {plugin: state or {}})
        self.pack, self.plugin = pack, features.plugin(plugin)
        self._full_columns = features.columns(plugin)
        self.columns = {k.partition(".")[2]: v for k, v in self._full_columns.items()}

    def along(self, gene, column):
        """A column at each residue of a protein."""
        protein = self.pack.find(gene)
        wild = self.pack.residues[self.pack.span(protein)]
        batch = Substitutions(
            self.pack, [protein] * len(wild), range(len(wild)), wild, (wild + 1) % 20
        )
        return self.columns[column].compute(batch)

    def marked(self, gene, column):
        """The 1-based positions at which a flag is set."""
        return (np.flatnonzero(self.along(gene, column) == 1) + 1).tolist()

    def _case(self, variant):
        gene, change = variant.split(":")
        wild, mutant = (AMINO_ACIDS.index(change[at]) for at in (0, -1))
        batch = Substitutions(
            self.pack, [self.pack.find(gene)], [int(change[1:-1]) - 1], [wild], [mutant]
        )
        return case_of(self._full_columns, batch)

    def at(self, variant):
        """The known values for a substitution such as TP53:R175H, with categories by name."""
        return self._case(variant).values

    def explain(self, variant):
        said = sentences(self.plugin, self._full_columns, self._case(variant))
        return " ".join(sentence.text for sentence in said)


def unpacked(data, name, folder):
    with tarfile.open(data / f"external/protein/{name}.tar.gz") as archive:
        archive.extractall(folder, filter="data")
    return folder
