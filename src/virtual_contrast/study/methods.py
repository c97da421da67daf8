"""The table of methods. Each of ours starts as a weighted mean of some members' images."""

from collections.abc import Callable
from typing import NamedTuple

from virtual_contrast.study.settings import StudySettings

Weights = dict[str, float]


class Stored(NamedTuple):
    stage: str
    kind: str


NO_IMAGE = "no-image"
# The rows that every study gets, and where the image of each is stored.
REFERENCE_IMAGES = {"null-image": Stored("inputs", "scan_t1"), "acquired": Stored("targets", "t1c")}
# The one is the other, made brighter where the prior expects enhancement.
PAINTED, UNPAINTED = "painted", "guide-no-prior"


def _fused(settings: StudySettings, variant: str = "") -> Weights:
    weight, runs = settings.fusion.yoda_weight, settings.translation.runs
    names = [f"translation{variant}-{run}" for run in range(1, runs + 1)]
    return {f"yoda{variant}": weight, **dict.fromkeys(names, (1 - weight) / runs)}


MEMBER_WEIGHTS: dict[str, Callable[[StudySettings], Weights]] = {
    "guide": _fused,
    "guide-fast": lambda _: {"yoda-fast": 1},
    UNPAINTED: lambda settings: _fused(settings, "-no-prior"),
    PAINTED: lambda settings: _fused(settings, "-no-prior"),
    "yoda": lambda _: {"yoda-base": 1},
    "nnunet-l1": lambda _: {"translation-base": 1},
}
BUILT_IN = [*MEMBER_WEIGHTS, *REFERENCE_IMAGES, NO_IMAGE]


def chosen_methods(settings: StudySettings) -> list[str]:
    return list(dict.fromkeys([*settings.methods, *settings.synthesisers]))


def prior_stages(*members: str) -> list[str]:
    """The stages that make the priors which these members take."""
    guided = (name for name in members if "-base" not in name and "-no-prior" not in name)
    return sorted({"prior-fast" if name.endswith("-fast") else "prior" for name in guided})


def model_of(member: str) -> str:
    return member.removesuffix("-fast")
