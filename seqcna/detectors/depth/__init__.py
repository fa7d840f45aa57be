"""The depth detectors. The default finds large levels by CBS, and small events by a scan of many widths."""

from typing import TYPE_CHECKING

from seqcna.detectors.entry import Detector
from seqcna.model import Detection

if TYPE_CHECKING:
    from seqcna.normalise.study import Study


def _run(study: "Study", sample: str) -> Detection:
    from seqcna.detectors.depth import controls, default

    if study.controlled:
        return controls.detect(study.controlled(sample), study.threads)
    return default.detect(study.profiles[sample])


def _settings(published: bool) -> object:
    from seqcna.detectors.depth import controls, default

    return controls.PARAMETERS if published else default.PARAMETERS


ENTRY = Detector(
    name="depth",
    finds="gains and losses of read depth",
    run=_run,
    settings=_settings,
    signal="depth",
    basis="read depth",
    finds_short_losses=True,
    by_default=True,
    outcome_column="depth_search",
)
