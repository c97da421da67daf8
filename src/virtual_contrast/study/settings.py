"""Every setting of a study, typed. The values are in `config/scales`."""

from pathlib import Path
from typing import Annotated, ClassVar, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

Share = Annotated[float, Field(ge=0, le=1)]
Level = Annotated[float, Field(gt=0, lt=1)]
Variant = Literal["voxel", "lesion", "tail"]
Score = Literal["g", "avg", "adaptive"]
Tumour = Literal["glioma", "meningioma", "metastasis"]
Backbone = Literal["alex", "vgg"]
Organ = Literal["brain", "breast"]
Target = Literal["peak", "first"]
Slices = Literal["largest", "all"]
Scale = Literal["paper", "small", "tiny"]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class PlannedNetwork(Settings):
    """Limits for nnU-Net's planner. Where one is null, the planner decides."""

    base_features: PositiveInt
    max_features: PositiveInt | None
    largest_patch: Annotated[int, Field(ge=16)] | None
    batch_size: PositiveInt | None


class SgdSchedule(Settings):
    """nnU-Net's schedule: Nesterov SGD, with a polynomial decay by epoch."""

    epochs: PositiveInt
    steps_per_epoch: PositiveInt
    learning_rate: PositiveFloat
    momentum: Level


class AdamSchedule(Settings):
    """YODA's schedule: Adam with a warm-up, a cosine decay and averaged weights."""

    steps: PositiveInt
    warmup_steps: NonNegativeInt
    learning_rate: PositiveFloat
    final_learning_rate: NonNegativeFloat
    batch_size: PositiveInt
    micro_batch_size: PositiveInt
    ema_decay: Share
    ema_start: NonNegativeInt

    @model_validator(mode="after")
    def _whole_micro_batches(self) -> Self:
        if self.batch_size % self.micro_batch_size:
            raise ValueError("batch_size must be a multiple of micro_batch_size")
        return self


class Guidance(Settings):
    """What fine-tuning with the prior adds to a member's training."""

    prior_dropout: Share
    segmentation_weight: NonNegativeFloat
    mse_weight: NonNegativeFloat
    snapshots: PositiveInt


class Segmenter(Settings):
    network: PlannedNetwork
    training: SgdSchedule


class Prior(Segmenter):
    folds: Annotated[int, Field(ge=2)]


class YodaNetwork(Settings):
    channels: Annotated[tuple[PositiveInt, ...], Field(min_length=1, max_length=5)]
    attention_levels: NonNegativeInt
    norm_groups: PositiveInt
    head_channels: PositiveInt
    canvas: Annotated[int, Field(gt=0, multiple_of=16)]

    @model_validator(mode="after")
    def _channels_divide(self) -> Self:
        if any(width % self.norm_groups for width in self.channels):
            raise ValueError("channels must be multiples of norm_groups")
        # The middle block always has attention.
        if any(w % self.head_channels for w in self.channels[-max(self.attention_levels, 1) :]):
            raise ValueError("channels with attention must be multiples of head_channels")
        return self


class Yoda(Settings):
    network: YodaNetwork
    base: AdamSchedule
    fine_tuning: AdamSchedule
    guidance: Guidance


class Translation(Settings):
    network: PlannedNetwork
    base: SgdSchedule
    fine_tuning: SgdSchedule
    guidance: Guidance
    runs: PositiveInt
    tile_steps: Annotated[tuple[Annotated[float, Field(gt=0, le=1)], ...], Field(min_length=1)]


class Fusion(Settings):
    yoda_weight: Share


class UNetSize(Settings):
    width: PositiveInt
    depth: Annotated[int, Field(ge=1, le=5)]
    norm_groups: PositiveInt

    @model_validator(mode="after")
    def _groups_divide(self) -> Self:
        if self.width % self.norm_groups:
            raise ValueError("width must be a multiple of norm_groups")
        return self


class GeneratorSize(Settings):
    width: PositiveInt
    downsamplings: Annotated[int, Field(ge=1, le=4)]
    blocks: PositiveInt


class DiscriminatorSize(Settings):
    width: PositiveInt
    downsamplings: Annotated[int, Field(ge=1, le=4)]
    scales: Annotated[int, Field(ge=1, le=3)]


class Epochs(Settings):
    """Adam, whose best epoch on the validation patients is kept."""

    epochs: PositiveInt
    batch_size: PositiveInt
    learning_rate: PositiveFloat
    # Stop after this many epochs without a better one.
    patience: PositiveInt | None


class AdversarialEpochs(Epochs):
    discriminator_learning_rate: PositiveFloat


class Regressor(Settings):
    network: UNetSize
    training: Epochs


class Localisers(Regressor):
    folds: Annotated[int, Field(ge=2)]


class Refiners(Settings):
    network: UNetSize
    contrast: Epochs
    tumour: Epochs


class Pix2PixHD(Settings):
    generator: GeneratorSize
    discriminator: DiscriminatorSize
    base: AdversarialEpochs
    fine_tuning: AdversarialEpochs


class Gan(Settings):
    generator: UNetSize
    discriminator: DiscriminatorSize
    training: AdversarialEpochs


class Edls(Settings):
    areas: Gan
    synthesis: Gan
    # What contrast must add, on the scale of 0 to 1, for a pixel to count as enhancing.
    threshold: Level
    image_weight: NonNegativeFloat
    supervision_weight: NonNegativeFloat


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
    synthesisers: dict[str, Synthesiser] = {}
    external: dict[str, External] = {}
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

    @property
    def masks_are_optional(self) -> bool:
        return (self.target, self.slices) == ("first", "all")

    @model_validator(mode="after")
    def _nothing_of_the_brains(self) -> Self:
        if not (self.masks or self.masks_are_optional):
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
