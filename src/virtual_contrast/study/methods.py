"""The table of methods, and the model files that each is made of."""

from collections.abc import Callable
from typing import NamedTuple

from virtual_contrast.study.settings import BrainStudy, Organ, StudySettings

Weights = dict[str, float]


class Stored(NamedTuple):
    stage: str
    kind: str


NULL_IMAGE, ACQUIRED, NO_IMAGE = "null-image", "acquired", "no-image"
# The rows that every study gets, and where each organ stores their images.
REFERENCE_IMAGES = {
    NULL_IMAGE: {"brain": Stored("inputs", "scan_t1"), "breast": Stored("inputs", "pre")},
    ACQUIRED: {"brain": Stored("targets", "t1c"), "breast": Stored("targets", "post")},
}
# What other methods are compared with.
FLAGSHIPS = ("guide", "hybrid", "edls")
# The one is the other, made brighter where the prior expects enhancement.
PAINTED, UNPAINTED = "painted", "guide-no-prior"
# It is given the true mask, so it is no method for new scans.
ORACLE = "hybrid-oracle"


def _fused(settings: BrainStudy, variant: str = "") -> Weights:
    weight, runs = settings.fusion.yoda_weight, settings.translation.runs
    names = [f"translation{variant}-{run}" for run in range(1, runs + 1)]
    return {f"yoda{variant}": weight, **dict.fromkeys(names, (1 - weight) / runs)}


# A brain method starts as a weighted mean of some members' images.
MEMBER_WEIGHTS: dict[str, Callable[[BrainStudy], Weights]] = {
    "guide": _fused,
    "guide-fast": lambda _: {"yoda-fast": 1},
    UNPAINTED: lambda settings: _fused(settings, "-no-prior"),
    PAINTED: lambda settings: _fused(settings, "-no-prior"),
    "yoda": lambda _: {"yoda-base": 1},
    "nnunet-l1": lambda _: {"translation-base": 1},
}
HYBRID_NETWORKS = ("unet.pt", "contrast-refiner.pt", "tumour-refiner.pt", "pix2pixhd.pt")
BASELINES = ("pix2pix", "cyclegan", "mr-gan", "dc2anet")
BREAST_FILES = {
    "hybrid": (*HYBRID_NETWORKS, "hybrid.json"),
    ORACLE: (*HYBRID_NETWORKS, "hybrid-oracle.json"),
    "unet": ("unet.pt",),
    "pix2pixhd": ("pix2pixhd.pt",),
    "edls": ("edls-areas.pt", "edls.pt"),
    **{method: (f"{method}.pt",) for method in BASELINES},
}
NEED_MASKS = ("hybrid", ORACLE)
UNMASKED = "the hybrid, the reader, Guard, the ranking, and all metrics of the tumour or radiomics"
OWN_METHODS: dict[Organ, list[str]] = {"brain": [*MEMBER_WEIGHTS], "breast": [*BREAST_FILES]}
BUILT_IN = [*MEMBER_WEIGHTS, *BREAST_FILES, *REFERENCE_IMAGES, NO_IMAGE]


def chosen_methods(settings: StudySettings) -> list[str]:
    return list(dict.fromkeys([*settings.methods, *settings.synthesisers]))


def members_of(settings: StudySettings, method: str) -> Weights:
    if settings.organ == "brain" and method in MEMBER_WEIGHTS:
        return MEMBER_WEIGHTS[method](settings)
    return {}


def prior_stages(*members: str) -> list[str]:
    """The stages that make the priors which these members take."""
    guided = (name for name in members if "-base" not in name and "-no-prior" not in name)
    return sorted({"prior-fast" if name.endswith("-fast") else "prior" for name in guided})


def priors_of(settings: StudySettings, method: str) -> list[str]:
    """The same, for all that makes a method's image."""
    if method in (PAINTED, "hybrid"):
        return ["prior"]
    return prior_stages(*members_of(settings, method))


def model_of(member: str) -> str:
    return member.removesuffix("-fast")
