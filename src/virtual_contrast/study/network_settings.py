"""The size and the schedule of each network, typed."""

from typing import Annotated, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from virtual_contrast.study.fields import Level, Settings, Share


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
