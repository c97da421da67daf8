"""The table of methods. Each image method is a weighted mean of some members' images."""

from collections.abc import Callable
from typing import NamedTuple

from virtual_contrast.study.settings import StudySettings


class Stored(NamedTuple):
    stage: str
    kind: str


NO_IMAGE = "no-image"
# The rows that every study gets, and where the image of each is stored.
REFERENCE_IMAGES = {"null-image": Stored("inputs", "scan_t1"), "acquired": Stored("targets", "t1c")}


def _guide(settings: StudySettings) -> dict[str, float]:
    weight, runs = settings.fusion.yoda_weight, settings.translation.runs
    translations = {f"translation-{run}": (1 - weight) / runs for run in range(1, runs + 1)}
    return {"yoda": weight, **translations}


MEMBER_WEIGHTS: dict[str, Callable[[StudySettings], dict[str, float]]] = {
    "guide": _guide,
    "guide-fast": lambda _: {"yoda-fast": 1},
}
