"""The class that study plugins extend."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from sapannot.pack.store import Pack
from sapannot.plugin.base import Option

if TYPE_CHECKING:
    from sapannot import study


class StudyPlugin:
    """Reruns the experiments of a paper. The host sets `pack` and `settings`."""

    name: str
    description = ""
    options: Sequence[Option] = ()
    pack: Pack
    #: The values of the options that were given, by name; a list for those with `many`.
    settings: Mapping[str, Any] = MappingProxyType({})

    def search(self) -> Mapping[str, int]:
        """The `population` and `generations` of its searches, unless the user picks others."""
        return {}

    def run(self, setup: "study.Setup") -> "study.Report":
        raise NotImplementedError
