"""The hooks. They only register plugins; the classes that they return do the work."""

from collections.abc import Iterable

import pluggy

from sapannot.plugin.annotation import AnnotationPlugin
from sapannot.plugin.base import FeaturePlugin, PredictorPlugin
from sapannot.plugin.study import StudyPlugin

hookspec = pluggy.HookspecMarker("sapannot")
hookimpl = pluggy.HookimplMarker("sapannot")


@hookspec
def sapannot_features() -> Iterable[FeaturePlugin]:  # type: ignore[empty-body]
    """Return the feature plugins of this module."""


@hookspec
def sapannot_predictors() -> Iterable[PredictorPlugin]:  # type: ignore[empty-body]
    """Return the predictor plugins of this module."""


@hookspec
def sapannot_annotations() -> Iterable[AnnotationPlugin]:  # type: ignore[empty-body]
    """Return the annotation plugins of this module."""


@hookspec
def sapannot_studies() -> Iterable[StudyPlugin]:  # type: ignore[empty-body]
    """Return the study plugins of this module."""
