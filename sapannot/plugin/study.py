"""The class that study plugins extend."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from sapannot.plugin.base import PluginWithOptions

if TYPE_CHECKING:
    from sapannot import study


class StudyPlugin(PluginWithOptions):
    """Reruns the experiments of a paper."""

    def search(self) -> Mapping[str, int]:
        """The `population` and `generations` of its searches, unless the user picks others."""
        return {}

    def run(self, setup: "study.Setup") -> "study.Report":
        raise NotImplementedError
