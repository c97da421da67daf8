"""`models/card.json`: what it takes to use a study's models without its study file."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel

from virtual_contrast.errors import InputError
from virtual_contrast.files import read_stored, write_json
from virtual_contrast.study.methods import OWN_METHODS
from virtual_contrast.study.settings import Organ, Slices, StudySettings, Target

FORMAT_VERSION = 1


class Card(BaseModel):
    format_version: int = FORMAT_VERSION
    organ: Organ
    methods: list[str]
    prior_folds: int
    # Whether the networks have seen nothing but generated phantoms.
    phantoms: bool = False
    # Whether they were trained by others, so that the manifest cannot say on whom.
    made_elsewhere: bool = False
    translation_runs: int | None = None
    yoda_weight: float | None = None
    target: Target | None = None
    slices: Slices | None = None
    masks: bool = True

    @classmethod
    def of(cls, settings: StudySettings, phantoms: bool) -> "Card":
        own: dict[str, Any]
        if settings.organ == "brain":
            runs, weight = settings.translation.runs, settings.fusion.yoda_weight
            own = {"translation_runs": runs, "yoda_weight": weight}
        else:
            own = {"target": settings.target, "slices": settings.slices, "masks": settings.masks}
        if settings.weights:
            source = cls.read(settings.weights / "card.json")
            phantoms, own["made_elsewhere"] = source.phantoms, source.made_elsewhere
        return cls(
            organ=settings.organ,
            methods=[name for name in settings.methods if name in OWN_METHODS[settings.organ]],
            prior_folds=settings.prior.folds,
            phantoms=phantoms,
            **own,
        )

    @classmethod
    def read(cls, path: Path) -> "Card":
        return read_stored(cls, path, FORMAT_VERSION)

    def settings(self) -> dict[str, Any]:
        """As a study file would give them."""
        shared = {"organ": self.organ, "prior": {"folds": self.prior_folds}}
        if self.organ == "breast":
            unmasked = {} if self.masks else {"masks": False}
            return shared | {"target": self.target, "slices": self.slices, **unmasked}
        fusion = {"yoda_weight": self.yoda_weight}
        return shared | {"translation": {"runs": self.translation_runs}, "fusion": fusion}


def models_folder(given: Path) -> Path:
    """Of a study's results, or that folder itself."""
    folder = given / "models" if (given / "models").is_dir() else given
    if not (folder / "card.json").is_file():
        raise InputError(
            f"{given} is neither a trained study, its models folder, nor the released weights"
        )
    return folder


def write_card(card: Card, path: Path) -> None:
    write_json(path, card.model_dump(exclude_none=True))
