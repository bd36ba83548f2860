"""Finds plugins, and keeps a broken one from harming the rest."""

import copy
import importlib.util
import os
import re
import sys
from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import pluggy

from sapannot.errors import PluginError, SapannotError, UsageError
from sapannot.files import StrPath
from sapannot.pack.store import Pack
from sapannot.plugin import hookspecs
from sapannot.plugin.annotation import AnnotationPlugin
from sapannot.plugin.base import FeaturePlugin, Option, PluginWithOptions, PredictorPlugin
from sapannot.plugin.study import StudyPlugin

VALID_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]*")
# Each hook's kind of plugin, and the methods that it must have.
_HOOKS = {
    "sapannot_features": FeaturePlugin,
    "sapannot_predictors": PredictorPlugin,
    "sapannot_annotations": AnnotationPlugin,
    "sapannot_studies": StudyPlugin,
}
_METHODS: dict[Any, tuple[str, ...]] = {
    FeaturePlugin: ("columns",),
    PredictorPlugin: ("fit", "predict"),
    AnnotationPlugin: ("columns", "annotate"),
    StudyPlugin: ("run",),
}
_Bound = TypeVar("_Bound", bound=PluginWithOptions)


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Report whatever goes wrong in a plugin's code as that plugin's fault."""
    try:
        yield
    except (SapannotError, OSError):
        raise
    except (Exception, SystemExit) as error:
        raise PluginError(f"plugin {name}: {type(error).__name__}: {error}") from error


def check_declaration(plugin: Any, base: type) -> None:
    """Raise if an object cannot serve as a plugin of this kind, before any of its code runs."""
    if not isinstance(plugin, base):
        raise TypeError(f"{plugin!r} is not an instance of {base.__name__}")
    predicts, name = base is PredictorPlugin, str(getattr(plugin, "name", ""))
    if not VALID_NAME.fullmatch(name.replace("-", "_") if predicts else name):
        raise ValueError("its `name` must be letters, digits and underscores")
    for method in _METHODS[base]:
        if getattr(type(plugin), method) is getattr(base, method):
            raise TypeError(f"{type(plugin).__name__} has no method `{method}`")
    options = getattr(plugin, "options", ())
    if isinstance(options, Option) or not all(isinstance(one, Option) for one in options):
        raise TypeError("its `options` must be a list of Option")


def bind(plugin: _Bound, pack: Pack, settings: Mapping[str, object]) -> _Bound:
    """A copy of a plugin with its pack and the values of its options."""
    bound = copy.copy(plugin)
    bound.pack = pack
    bound.settings = {o.name: settings[o.name] for o in plugin.options if settings.get(o.name)}
    return bound


def _load_file(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(f"sapannot_file_{path.stem}", path)
    if spec is None or spec.loader is None:
        raise PluginError(f"{path}: not a Python file")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


class Registry:
    """The installed plugins and those in `files`, less those whose name or module is `disabled`.
    `settings` are the values of their options."""

    def __init__(
        self,
        files: Iterable[StrPath] = (),
        disabled: Iterable[str] = (),
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        self.files = [Path(file).absolute() for file in files]
        named = set(disabled)
        self.disabled = {*named, *re.findall(r"[^,\s]+", os.getenv("SAPANNOT_DISABLE", ""))}
        self.settings = dict(settings or {})
        self.features: dict[str, FeaturePlugin] = {}
        self.predictors: dict[str, PredictorPlugin] = {}
        self.annotations: dict[str, AnnotationPlugin] = {}
        self.studies: dict[str, StudyPlugin] = {}
        self._kinds: dict[type, dict[str, Any]] = {
            FeaturePlugin: self.features,
            PredictorPlugin: self.predictors,
            AnnotationPlugin: self.annotations,
            StudyPlugin: self.studies,
        }
        self.origins: dict[str, str] = {}
        self.problems: dict[str, str] = {}
        self.switched_off: set[str] = set()
        self._manager = pluggy.PluginManager("sapannot")
        self._manager.add_hookspecs(hookspecs)
        with redirect_stdout(sys.stderr):
            for point in sorted(
                entry_points(group="sapannot"), key=lambda one: (one.name, one.value)
            ):
                try:
                    self._add(point.name, point.value, point.load)
                except SapannotError as error:
                    self.problems[point.name] = str(error)
            for file in self.files:
                self._add(file.stem, str(file), partial(_load_file, file))
        if unknown := named - self.switched_off:
            names = ", ".join(self.origins)
            raise UsageError(f"there is no plugin {min(unknown)!r} to switch off, only {names}")

    def __reduce__(self) -> tuple[Any, ...]:
        return Registry, (self.files, self.switched_off, self.settings)

    def _add(self, name: str, origin: str, load: Callable[[], ModuleType]) -> None:
        if off := {name, origin} & self.disabled:
            self.switched_off |= off
            return
        try:
            found = self._plugins_of(load())
        except (Exception, SystemExit) as error:
            raise PluginError(
                f"plugin {name} ({origin}): {type(error).__name__}: {error}"
            ) from None
        for plugin in found:
            if plugin.name in self.disabled:
                self.switched_off.add(plugin.name)
            elif plugin.name in self.origins:
                # Neither is used: which of the two a model was trained on cannot be told.
                self.reject(
                    plugin.name,
                    f"both {self.origins[plugin.name]} and {origin} use this name; rename one, or"
                    " give its module to --disable-plugin",
                )
            else:
                self.origins[plugin.name] = origin
                base = next(base for base in self._kinds if isinstance(plugin, base))
                self._kinds[base][plugin.name] = plugin

    def reject(self, name: str, problem: str) -> None:
        """Go on without a plugin."""
        for plugins in self._kinds.values():
            plugins.pop(name, None)
        self.problems[name] = f"plugin {name}: {problem}"

    def _plugins_of(self, module: ModuleType) -> list[Any]:
        manager = self._manager
        try:
            manager.register(module)
            for hook in manager.get_hookcallers(module) or ():
                if not hook.has_spec():
                    raise ValueError(f"{hook.name} is no hook; the hooks are {', '.join(_HOOKS)}")
            found = []
            for name, base in _HOOKS.items():
                for plugin in (one for plugins in getattr(manager.hook, name)() for one in plugins):
                    check_declaration(plugin, base)
                    found.append(plugin)
        finally:
            if manager.is_registered(module):
                manager.unregister(module)
        if not found:
            raise ValueError(f"no @hookimpl {' or '.join(_HOOKS)} gave a plugin")
        return found

    def feature(self, name: str) -> FeaturePlugin:
        return self._get(self.features, name, "feature plugin")

    def predictor(self, name: str) -> PredictorPlugin:
        return self._get(self.predictors, name, "predictor")

    def annotation(self, name: str) -> AnnotationPlugin:
        return self._get(self.annotations, name, "annotation plugin")

    def study(self, name: str) -> StudyPlugin:
        return self._get(self.studies, name, "study")

    def plugin(self, name: str) -> Any:
        """Of any kind."""
        return self._get(ChainMap(*reversed(self._kinds.values())), name, "plugin")

    def _get(self, plugins: Mapping[str, Any], name: str, kind: str) -> Any:
        if name in plugins:
            return plugins[name]
        if name in self.problems:
            raise PluginError(self.problems[name])
        if name in self.switched_off:
            raise UsageError(f"this run needs the {kind} {name}, which is switched off")
        broken = "".join(f"; {problem}" for problem in self.problems.values())
        raise PluginError(f"no {kind} {name!r} is installed (only {', '.join(plugins)}){broken}")
