"""What the report says of a study besides its results, as plain data for a job's params."""

from importlib import metadata
from typing import Any

from virtual_contrast.data.splits import SPLITS
from virtual_contrast.study.methods import model_of
from virtual_contrast.study.study import Study
from virtual_contrast.study.synthesisers import NONE_OF_THESE

# Where files lie and what jobs ask for change no result, and are not a colleague's business.
_UNREPORTED: Any = {
    **dict.fromkeys(("data", "split", "folds", "resources"), True),
    "external": {"__all__": {"data"}},
    "synthesisers": {"__all__": {"images", "trained_on"}},
}


def trainings(study: Study) -> list[str]:
    members = {model_of(name) for method in study.methods() for name in study.members_of(method)}
    bases = {f"{name.partition('-')[0]}-base" for name in members}
    readers = ["reader-all"] + ["reader-second"] * study.settings.second_reader
    priors = [f"prior-{fold}" for fold in range(study.settings.prior.folds)]
    return [*priors, "score-all", *readers, *sorted(members | bases)]


def figures_of(study: Study) -> list[str]:
    always = ["cases", "burden", "calibration-size", "training"]
    return always + ["alarm-power"] * study.is_generated("test")


def describe(study: Study, hashes: dict[str, dict[str, str]]) -> dict[str, Any]:
    settings, groups = study.settings, [*SPLITS, *study.settings.external]
    return {
        "study": study.name,
        "settings": settings.model_dump(mode="json", exclude=_UNREPORTED),
        "counts": {group: len(study.cases_of(group)) for group in groups},
        "phantoms": [cohort for cohort in study.cohorts if study.is_generated(cohort)],
        "trained_on": {
            name: None if each.trained_on == NONE_OF_THESE else each.trained_on.name
            for name, each in settings.synthesisers.items()
        },
        "seeds": {name: study.seed_of(name) for name in trainings(study)},
        "snakemake": metadata.version("snakemake"),
        "hashes": hashes,
    }
