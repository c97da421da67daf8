"""A study that takes its `weights` from elsewhere, and so only calibrates and scores."""

from collections.abc import Sequence
from pathlib import Path

from virtual_contrast.data.cases import Case
from virtual_contrast.errors import InputError
from virtual_contrast.study.card import Card
from virtual_contrast.study.manifest import Manifest
from virtual_contrast.study.model_files import study_files
from virtual_contrast.study.settings import StudySettings
from virtual_contrast.study.synthesisers import check_not_trained_on


def adopted_files(settings: StudySettings) -> dict[str, Path]:
    """By their names in `models/`; none for a study that trains."""
    if not settings.weights:
        return {}
    files = {name: settings.weights / name for name in study_files(settings)}
    if missing := [name for name, file in files.items() if not file.is_file()]:
        raise InputError(f"its weights lack {', '.join(missing)}; ask only for what they hold")
    return files


def check_unseen(settings: StudySettings, cases: Sequence[Case]) -> None:
    """By name. Calibration checks the images too."""
    assert settings.weights
    Manifest.read(settings.weights / "manifest.json").check_unseen(cases, [""] * len(cases))
    if settings.trained_on:
        check_not_trained_on(settings.trained_on.expanduser(), cases)
    elif Card.read(settings.weights / "card.json").made_elsewhere:
        raise InputError(
            "`trained_on` is missing: give the split file that they learned by, or none-of-these. "
            "The released weights saw BraTS 2023, which holds older BraTS patients under new names"
        )
