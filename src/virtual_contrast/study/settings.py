"""Every setting of a study, typed. The values are in `config/scales`."""

from pathlib import Path
from typing import Annotated, Literal, Self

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
Method = Literal["guide", "guide-fast"]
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


class Guard(Settings):
    alpha: Level = 0.1
    beta: Level = 0.2
    delta: Level = 0.1
    variant: Variant = "voxel"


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


class StudySettings(Settings):
    organ: Literal["brain"]
    data: Path
    scale: Scale
    split: Path | None = None
    folds: Path | None = None
    enhancing_label: Literal[3, 4] | None = None
    methods: Annotated[tuple[Method, ...], Field(min_length=1)] = ("guide", "guide-fast")
    guard: Guard = Guard()

    seed: NonNegativeInt
    split_shares: SplitShares
    phantoms: PositiveInt
    batches: PositiveInt
    resources: Resources
    prior: Prior
    score: Segmenter
    reader: Segmenter
    yoda: Yoda
    translation: Translation
    fusion: Fusion
