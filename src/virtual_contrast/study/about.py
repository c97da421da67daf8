"""What the report says of a study besides its results, as plain data for a job's params."""

import re
from importlib import metadata
from typing import Any

from virtual_contrast.study.methods import UNMASKED
from virtual_contrast.study.model_files import image_files
from virtual_contrast.study.study import Study
from virtual_contrast.study.synthesisers import NONE_OF_THESE

FINE_TUNED = ("yoda", "translation", "pix2pixhd")
# Where files lie and what jobs ask for change no result, and are not a colleague's business.
_UNREPORTED: Any = {
    **dict.fromkeys(("data", "split", "folds", "resources", "weights", "trained_on"), True),
    "external": {"__all__": {"data"}},
    "synthesisers": {"__all__": {"images", "trained_on"}},
}


def trainings(study: Study) -> list[str]:
    settings = study.settings
    if not study.trains:
        return []
    files = {file for method in study.methods() for file in image_files(settings, method)}
    networks = {file.removesuffix(".pt") for file in files if re.fullmatch(r"[^/]+\.pt", file)}
    bases = {f"{base}-base" for base in FINE_TUNED for name in networks if name.startswith(base)}
    priors = [f"prior-{fold}" for fold in range(settings.prior.folds)]
    scores = ["score-all"] * (settings.organ == "brain")
    readers = ["reader-all"] + ["reader-second"] * settings.second_reader
    return [*priors, *scores, *readers] * settings.masks + [*sorted(networks | bases)]


def measures_alarm(study: Study) -> bool:
    return study.settings.organ == "brain" and study.is_generated("test")


def figures_of(study: Study) -> list[str]:
    masks = study.settings.masks
    figures = ["cases", "burden", "calibration-size"] * masks + ["training"] * study.trains
    if study.settings.organ == "breast":
        figures += ["trade-off"] * masks + ["gates"] * ("hybrid" in study.methods())
        figures += ["boxes", "errors"]
    return figures + ["alarm-power"] * measures_alarm(study)


def describe(study: Study, hashes: dict[str, dict[str, str]]) -> dict[str, Any]:
    settings = study.settings
    return {
        "study": study.name,
        "unmasked": "" if settings.masks else UNMASKED,
        "suffix": study.suffix,
        "settings": settings.model_dump(mode="json", exclude=_UNREPORTED),
        "counts": study.counts(),
        "phantoms": [cohort for cohort in study.cohorts if study.is_generated(cohort)],
        "trained_on": {
            name: None if each.trained_on == NONE_OF_THESE else each.trained_on.name
            for name, each in settings.synthesisers.items()
        },
        "weights_trained_on": settings.trained_on and settings.trained_on.name,
        "seeds": {name: study.seed_of(name) for name in trainings(study)},
        "snakemake": metadata.version("snakemake"),
        "hashes": hashes,
    }
