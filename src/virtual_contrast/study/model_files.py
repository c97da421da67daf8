"""Which files of `models/` each method needs."""

from virtual_contrast.study.methods import (
    BREAST_FILES,
    NO_IMAGE,
    NULL_IMAGE,
    PAINTED,
    members_of,
    model_of,
    priors_of,
)
from virtual_contrast.study.settings import Organ, StudySettings

NNUNETS = {"brain": ("prior", "score", "reader"), "breast": ("reader",)}


def descriptions(organ: Organ) -> list[str]:
    """What says how to build and feed the networks."""
    plans = [f"{role}/{name}.json" for role in NNUNETS[organ] for name in ("plans", "dataset")]
    return ["spacing.json"] * (organ == "brain") + plans


def nnunet_file(role: str, fold: int | str = "all") -> str:
    return f"{role}/fold_{fold}/checkpoint_final.pth"


def prior_files(settings: StudySettings, fast: bool = False) -> list[str]:
    folds = range(1 if fast else settings.prior.folds)
    if settings.organ == "breast":
        return [f"prior/fold_{fold}.pt" for fold in folds]
    return [nnunet_file("prior", fold) for fold in folds]


def image_files(settings: StudySettings, method: str) -> list[str]:
    """All that a method's image is made by."""
    files = [f"{model_of(name)}.pt" for name in members_of(settings, method)]
    files += [*BREAST_FILES.get(method, ()), *["painted.json"] * (method == PAINTED)]
    if priors := priors_of(settings, method):
        files += prior_files(settings, fast="prior" not in priors)
    return files


def study_files(settings: StudySettings) -> list[str]:
    """All that a study needs, but for its card and thresholds."""
    if not settings.masks:
        return ["manifest.json", *(f for m in settings.methods for f in image_files(settings, m))]
    files = ["manifest.json", *descriptions(settings.organ), *prior_files(settings)]
    files += [nnunet_file("reader", "second")] * settings.second_reader
    files += [
        f for method in (*settings.methods, NULL_IMAGE) for f in guard_files(settings, method)
    ]
    return list(dict.fromkeys(files))


def guard_files(settings: StudySettings, method: str) -> list[str]:
    """All that a method's thresholds depend on."""
    files = image_files(settings, method) + [nnunet_file("reader")] * (method != NO_IMAGE)
    if settings.organ == "brain":
        files.append(nnunet_file("score"))
    if settings.organ == "breast" or settings.guard.score != "g":
        files += prior_files(settings)
    return list(dict.fromkeys(files))
