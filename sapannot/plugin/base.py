"""The classes that plugins extend."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from sapannot.pack.store import Pack
from sapannot.plugin.batch import Substitutions
from sapannot.runners import Workers

if TYPE_CHECKING:
    from sapannot.pack.builder import Builder

State = Mapping[str, np.ndarray]
ColumnType = Literal["float", "int", "flag", "category", "text"]


class Column(NamedTuple):
    """One feature. `compute` gives a value for each row of a batch, NaN where it is unknown.

    A flag is 1 or 0, and a category is an index into `categories`. Text is for people and not for
    models; unknown text is "". Where one of `tracks` is missing, the host gives unknown.
    """

    name: str
    type: ColumnType
    description: str
    compute: Callable[[Substitutions], Any]
    tracks: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()


class Case(NamedTuple):
    """One substitution: its plugin's known `values` by short name, with categories by name; the
    two residues in three letters; and a batch of that one row."""

    values: Mapping[str, Any]
    wild: str
    mutant: str
    batch: Substitutions


class Evidence(NamedTuple):
    """A line of an explanation, whose weight the host counts on the training labels.

    `classify(batch, *values)` gets the rows at which all of `columns` are known, and their values,
    with categories by name. It names the class of each row, or gives "" for nothing to say.
    `say(case)` is the sentence for a row that has a class. A line whose class is about as common
    among neutral variants as among harmful ones is left out, unless it is `notable`.
    """

    name: str
    columns: tuple[str, ...]
    classify: Callable[..., Any]
    say: Callable[[Case], str]
    notable: bool = False


class Lane(NamedTuple):
    """A strip under a protein's heat map, with one of `values` for each residue: a float from 0 to
    1 for a bar, or a label. Unknown is NaN or "".

    Several labels of a residue have `|` between them. `names` has words for each, and `link` is
    the address of a label's page, with `{}` in its place. `colours` are for labels that are not to
    have the lane's `colour`.
    """

    column: str
    title: str
    about: str
    values: np.ndarray
    colour: str = "#5a6473"
    caveat: str = ""
    names: np.ndarray | None = None
    link: str = ""
    colours: Mapping[str, str] = MappingProxyType({})

    @property
    def labelled(self) -> bool:
        return self.values.dtype.kind in "OU"

    def noting(self, kinds: np.ndarray, kind: str, caveat: str, meaning: str) -> "Lane":
        """With a caveat, if some residues are of a kind that calls for one."""
        if not (found := kinds == kind).any():
            return self
        part = "" if found[kinds != ""].all() else "partly "
        return self._replace(caveat=part + caveat, about=f"{self.about}; {part}{meaning}")


class Option(NamedTuple):
    """A command-line option `--name VALUE`, of `sapannot build` or of the commands that score."""

    name: str
    help: str
    build: bool = False
    many: bool = False
    metavar: str = "FILE"


class PluginWithOptions:
    """The host sets `pack` and `settings` on a copy."""

    name: str
    description = ""
    options: Sequence[Option] = ()
    pack: Pack
    #: The values of the options that were given, by name; a list for those with `many`.
    settings: Mapping[str, Any] = MappingProxyType({})


class FeaturePlugin(PluginWithOptions):
    """Turns substitutions into columns. The host also sets `state`."""

    #: What `fit` returned for the model in use. Empty if that model never fitted this plugin.
    state: State = MappingProxyType({})

    def columns(self) -> Iterable[Column]:
        """The columns. Only those that a run uses are computed, from any thread."""
        raise NotImplementedError

    def fit(self, batch: Substitutions, labels: np.ndarray, seed: int) -> State:
        """Learn from the training fold, in which label 1 is deleterious. Optional."""
        return {}

    def build(self, builder: "Builder") -> None:
        """Add tracks to a pack. Called when one of the plugin's build options is given."""

    def evidence_lines(self) -> Iterable[Evidence]:
        """What the plugin can say of a substitution, in classes whose weights can be counted."""
        return ()

    def lanes(self, column: Callable[[str], np.ndarray]) -> Iterable[Lane]:
        """Strips for a protein's page. `column` gives one of the plugin's columns, by its short
        name, at each residue; categories are by name."""
        return ()

    def explain(self, values: Mapping[str, Any], wild: str, mutant: str) -> Iterable[str]:
        """Sentences without a weight about one substitution, from its known columns."""
        return ()


class TrainingSet(NamedTuple):
    """`values` is (rows, columns), with NaN for unknown. Rows of one group must stay together."""

    values: np.ndarray
    labels: np.ndarray
    weights: np.ndarray
    groups: np.ndarray
    columns: Sequence[Column]
    seed: int = 0
    workers: Workers = Workers()
    #: A folder in which a long fit may keep its progress.
    checkpoints: Path | None = None
    #: The `population` and `generations` that the user chose for a search, if any.
    search: Mapping[str, int] = MappingProxyType({})


class PredictorPlugin:
    """Fits on columns and labels, and predicts from columns. Its state is arrays, never code."""

    name: str
    description = ""
    #: The columns to train on unless the user picks others, as `plugin` or `plugin.column`.
    features: Sequence[str] = ()
    #: Tracks to do without, one after the other, in the smaller models for residues that lack them.
    optional_tracks: Sequence[Sequence[str]] = ()
    #: Further columns for those smaller models, where they have not lost their tracks.
    fallback_features: Sequence[str] = ()
    #: A column that tells how much evidence there is, and the edges of its classes.
    evidence: tuple[str, Sequence[float]] | None = None
    #: Whether `fit` searches through `data.workers`; the folds are then fitted one after another.
    searches = False
    #: The trained model that `--predictor NAME` uses.
    model: Path | None = None

    def fit(self, data: TrainingSet) -> State:
        raise NotImplementedError

    def predict(self, state: State, values: np.ndarray) -> np.ndarray:
        """The log-odds of being deleterious, (rows,). The host calibrates them."""
        raise NotImplementedError

    def describe(self, state: State, columns: Sequence[Column]) -> str:
        """The fitted model, for people to read."""
        return ""
