"""What every run needs: the pack, the model, and the assembly that the input is on."""

import os
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any
from urllib.parse import quote

from sapannot import __version__
from sapannot.errors import DataError, UsageError
from sapannot.files import StrPath
from sapannot.genes.assembly import Assembly, Choice
from sapannot.genes.lengths import by_header_lengths, by_lengths, not_in_pack, with_mitochondrion
from sapannot.genes.references import BY_REFERENCE, named_assembly
from sapannot.genes.settled import with_settled_bases
from sapannot.output.fields import SITE_KEYS, Key, keys_with
from sapannot.pack.store import Pack
from sapannot.pipeline import Variants, annotate
from sapannot.plugin.annotators import Annotators
from sapannot.plugin.base import Column
from sapannot.plugin.registry import Registry
from sapannot.scoring.annotate import Annotations
from sapannot.scoring.features import Features
from sapannot.scoring.model import Scorer, choose_model, shipped_states

_SYNONYMS = {"hg19": "grch37", "hg38": "grch38"}


class Context:
    """The options that all commands that score share; `Annotator` documents them."""

    def __init__(
        self,
        *,
        assembly: str | None = None,
        fasta: StrPath | None = None,
        pack: StrPath | None = None,
        predictor: str | None = None,
        model: StrPath | None = None,
        with_features: bool = False,
        plugins: Registry | None = None,
        annotations: Iterable[str] = (),
    ) -> None:
        self.plugins, self.pack = plugins or Registry(), Pack(pack)
        self.given_assembly = assembly and self.assembly_name(assembly)
        if assembly and not self.given_assembly:
            known = ", ".join(self.pack.assemblies)
            raise UsageError(f"the pack has no assembly {assembly}, only {known}")
        self._fasta = fasta
        self._assemblies: dict[str, Assembly] = {}
        self.options: dict[str, Any] = {
            "assembly": assembly,
            "fasta": fasta and os.path.abspath(fasta),
            "pack": pack and os.path.abspath(pack),
            "predictor": predictor,
            "model": model and os.path.abspath(model),
            "with_features": with_features,
            "plugins": self.plugins,
            "annotations": [annotations]
            if isinstance(annotations, str)
            else [*(annotations or ())],
        }

    @cached_property
    def scorer(self) -> Scorer:
        model = choose_model(self.plugins, self.options["predictor"], self.options["model"])
        return Scorer(self.plugins, self.pack, model)

    @cached_property
    def features(self) -> list[Column]:
        """The feature columns of the output."""
        return self.every_feature.every_column() if self.options["with_features"] else []

    @cached_property
    def annotators(self) -> Annotators:
        return Annotators(self.plugins, self.pack, self.options["annotations"])

    @cached_property
    def keys(self) -> list[Key]:
        """Those of `fields(self.annotate(...), assembly, self.features)`."""
        return keys_with(self.features, self.annotators.columns)

    @cached_property
    def table_keys(self) -> list[Key]:
        """Those of `table_fields`."""
        return [*self.keys, *SITE_KEYS]

    def annotate(
        self, variants: Variants, assembly: Assembly, everywhere: bool = False
    ) -> Annotations:
        """With the run's model and annotation plugins."""
        return annotate(variants, assembly, self.scorer, self.annotators, everywhere)

    @cached_property
    def every_feature(self) -> Features:
        """All feature plugins, fitted as for this model or else as for a shipped one."""
        states = {**shipped_states(self.plugins), **self.scorer.model.fitted}
        return Features(self.plugins, self.pack, states)

    def assembly_name(self, name: str) -> str | None:
        """The pack's spelling of an assembly, if it has it."""
        names = {known.lower(): known for known in self.pack.assemblies}
        return names.get(name.lower()) or names.get(_SYNONYMS.get(name.lower(), ""))

    @cached_property
    def genome(self) -> Any:
        from sapannot.genes.genome import Genome

        return Genome(self._fasta) if self._fasta else None

    @cached_property
    def _fasta_fits(self) -> list[str]:
        """The assemblies that the FASTA's contig lengths allow."""
        stored = [Assembly(self.pack, name) for name in self.pack.assemblies]
        fitting = by_lengths(stored, self.genome.lengths, str(self._fasta))
        return [assembly.name for assembly in fitting or stored]

    def assembly(self, name: str) -> Assembly:
        """An assembly with the bases of `sapannot setup`, and of the FASTA if that is of it."""
        if name not in self._assemblies:
            assembly = with_settled_bases(Assembly(self.pack, name))
            if self._fasta and name in self._fasta_fits:
                assembly = self.genome.under(assembly)
            self._assemblies[name] = assembly
        return self._assemblies[name]

    def candidates(
        self, name: str, lengths: Mapping[str, int] | None = None, declared: str | None = None
    ) -> list[Choice]:
        """The assemblies that the options and the header of an input leave possible."""
        claims = [("--assembly", [self.given_assembly])] if self.given_assembly else []
        if lengths:
            fitting = by_header_lengths(
                list(map(self.assembly, self.pack.assemblies)), lengths, name
            )
            claims += [("contig lengths", [a.name for a in fitting])] if fitting else []
        if declared:
            if not (known := self.assembly_name(declared)):
                raise DataError(f"{name}: is on {declared}, which the pack lacks")
            claims.append(("##genome-build", [known]))
        if self._fasta:
            claims.append(("--fasta", self._fasta_fits))
        how, possible = claims[0] if claims else ("the pack", self.pack.assemblies)
        for source, names in claims:
            if not set(names) & set(possible):
                raise DataError(f"{name}: {names[0]} by {source}, but {possible[0]} by {how}")
            possible = [one for one in possible if one in names]
        # A lift-over often leaves ##reference as it was, so that is weighed with the REFs.
        named = None if claims else named_assembly(getattr(lengths, "reference", ""))
        if named and named not in possible and all(one.startswith("GRCh") for one in possible):
            raise not_in_pack(name, f"is on {named} by ##reference, which --assembly overrides")
        stored = (with_mitochondrion(self.assembly(one), lengths or {}, name) for one in possible)
        return [Choice(one, BY_REFERENCE if one.name == named else how) for one in stored]

    def provenance(self, choice: Choice) -> str:
        """Which data a run used, for the header of its output."""
        model, assembly = self.scorer.model, choice.assembly
        codons = "+".join(["pack", *assembly.dna_sources])
        return (
            f"{__version__} assembly:{assembly.name if choice.known else 'undetermined'}"
            f" pack:{assembly.digest}-{self.pack.content_id}"
            f" model:{model.predictor}-{model.digest}"
            f" codons:{quote(codons, '+:')}"
        )
