"""Reruns the experiments of the two papers that sapannot starts from."""

from typing import TYPE_CHECKING

from sapannot import Option, StudyPlugin, hookimpl

if TYPE_CHECKING:
    from sapannot.study import Report, Setup


class Dobson(StudyPlugin):
    name = "dobson"
    description = "the attributes of deleterious variants, and balanced training (Dobson et al.)"
    options = (Option("gene-sets", "pathways or GO terms as GMT, GAF or a table", many=True),)

    def search(self) -> dict[str, int]:
        return {"population": 10, "generations": 5}

    def run(self, setup: "Setup") -> "Report":
        from . import dobson, gene_sets

        return dobson.run(
            setup, gene_sets.read_files(self.pack, self.settings.get("gene-sets", ()))
        )


class Chen(StudyPlugin):
    name = "chen"
    description = "more features, an SVM, and its tuning by UMDA (Chen et al.)"

    def search(self) -> dict[str, int]:
        from ..svm.tuning import GENERATIONS, POPULATION

        return {"population": POPULATION, "generations": GENERATIONS}

    def run(self, setup: "Setup") -> "Report":
        from . import chen

        return chen.run(setup)


@hookimpl
def sapannot_studies() -> list[StudyPlugin]:
    return [Dobson(), Chen()]
