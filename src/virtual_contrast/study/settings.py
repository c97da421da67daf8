"""A study's settings, typed. The values are in `config/scales`."""

from pathlib import Path
from typing import Annotated, ClassVar, Literal, Self

from pydantic import (
    Field,
    NonNegativeInt,
    PositiveInt,
    model_validator,
)

from virtual_contrast.study.fields import Level, Settings, Share
from virtual_contrast.study.network_settings import (
    Edls,
    Fusion,
    Gan,
    Localisers,
    Pix2PixHD,
    Prior,
    Refiners,
    Regressor,
    Segmenter,
    Translation,
    Yoda,
)

Variant = Literal["voxel", "lesion", "tail"]
Score = Literal["g", "avg", "adaptive"]
Tumour = Literal["glioma", "meningioma", "metastasis"]
Backbone = Literal["alex", "vgg"]
Organ = Literal["brain", "breast"]
Target = Literal["peak", "first"]
Slices = Literal["largest", "all"]
Scale = Literal["paper", "small", "tiny"]


def masks_are_optional(target: Target, slices: Slices) -> bool:
    """Otherwise a breast's mask chooses its phase or its slice."""
    return (target, slices) == ("first", "all")


class Guard(Settings):
    alpha: Level = 0.1
    beta: Level = 0.2
    delta: Level = 0.1
    variant: Variant = "voxel"
    score: Score = "g"


class Recalibration(Settings):
    """How an external cohort's own patients would calibrate Guard."""

    patients: PositiveInt
    draws: PositiveInt


class Fading(Settings):
    """The phantoms on which a study of phantoms measures the shift alarm."""

    phantoms: Annotated[int, Field(ge=4)]
    visibilities: Annotated[tuple[Share, ...], Field(min_length=1)]


class Source(Settings):
    """Labelled cases, and how to read their labels."""

    data: Path
    enhancing_label: Literal[3, 4] | None = None
    tumour: Tumour | None = None


class External(Source):
    methods: tuple[str, ...] | None = None
    # For `data: phantoms`.
    phantoms: PositiveInt = 24
    visibility: Share = 0.3

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, given: object) -> object:
        return {"data": given} if isinstance(given, str) else given


class Synthesiser(Settings):
    """Images made elsewhere."""

    images: Path
    trained_on: Path
    rescale: bool | None = None


class SplitShares(Settings):
    val: Level
    test: Level

    @model_validator(mode="after")
    def _leaves_training_patients(self) -> Self:
        if self.val + self.test >= 1:
            raise ValueError("val and test must leave some patients for training")
        return self


class Resources(Settings):
    """What a job that runs a network asks for. `minutes` is for every job but a training."""

    threads: PositiveInt
    memory_mb: PositiveInt
    gpu: Literal[0, 1]
    minutes: PositiveInt
    training_minutes: PositiveInt


class _Study(Source):
    scale: Scale
    split: Path | None = None
    folds: Path | None = None
    synthesisers: dict[str, Synthesiser] = Field(default_factory=dict)
    external: dict[str, External] = Field(default_factory=dict)
    second_reader: bool = False
    # Models to use in place of training, and whom they learned from if they do not say.
    weights: Path | None = None
    trained_on: Path | None = None
    guard: Guard = Guard()

    seed: NonNegativeInt
    split_shares: SplitShares
    phantoms: PositiveInt
    recalibration: Recalibration
    lpips: Backbone | None
    batches: PositiveInt
    resources: Resources
    reader: Segmenter


class BrainStudy(_Study):
    organ: Literal["brain"]
    methods: tuple[str, ...] = ("guide", "guide-fast")
    fading: Fading
    prior: Prior
    score: Segmenter
    yoda: Yoda
    translation: Translation
    fusion: Fusion
    masks: ClassVar[bool] = True


class BreastStudy(_Study):
    organ: Literal["breast"]
    methods: tuple[str, ...] = ("hybrid", "hybrid-oracle", "unet", "pix2pixhd")
    target: Target = "peak"
    slices: Slices = "largest"
    # Planning turns it off where the data has none, and the slices need none to be chosen.
    masks: bool = True
    prior: Localisers
    unet: Regressor
    refiners: Refiners
    pix2pixhd: Pix2PixHD
    edls: Edls
    baselines: Gan

    @model_validator(mode="after")
    def _nothing_of_the_brains(self) -> Self:
        if not (self.masks or masks_are_optional(self.target, self.slices)):
            raise ValueError("without `masks`, a study needs `target: first` and `slices: all`")
        if self.guard.score != "g":
            raise ValueError("`guard.score` can only be g, which for the breast is the prior")
        sources: list[Source] = [self, *self.external.values()]
        for source in sources:
            if source.enhancing_label or source.tumour:
                raise ValueError("`enhancing_label` and `tumour` are for the brain only")
        if any(each.rescale is not None for each in self.synthesisers.values()):
            raise ValueError("`rescale` is for the brain only; breast images must be z-scored")
        return self


StudySettings = BrainStudy | BreastStudy
