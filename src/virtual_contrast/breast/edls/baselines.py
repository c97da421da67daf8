"""pix2pix, CycleGAN, MR-GAN and DC2Anet: each is a list of losses."""

from collections.abc import Callable, Sequence
from pathlib import Path

from torch import Tensor, nn
from torch.nn.functional import l1_loss, mse_loss

from virtual_contrast.breast.edls.losses import PerceptualLoss, gradient_difference, ssim_loss
from virtual_contrast.breast.edls.networks import Translator
from virtual_contrast.breast.edls.samples import ScaledSamples
from virtual_contrast.breast.edls.scale import fit_white
from virtual_contrast.breast.feeding import run
from virtual_contrast.breast.training import Recipe, fit
from virtual_contrast.data.store import Store
from virtual_contrast.learning.adversarial import Adversarial, Discriminator, Tensors, Term
from virtual_contrast.study.network_settings import Gan

Losses = list[Term | Adversarial]

# The weights of pix2pix's and CycleGAN's own papers.
PAIRED, CYCLE = 100, 10


def cycle_losses(pre: str, post: str) -> Losses:
    """`main(x)` names what the generator makes of x, and `back(x)` what the second one does."""
    return [
        Adversarial("post_discriminator", f"main({pre})", post),
        Adversarial("pre_discriminator", f"back({post})", pre),
        Term(CYCLE, l1_loss, f"back(main({pre}))", pre),
        Term(CYCLE, l1_loss, f"main(back({post}))", post),
    ]


PAIRED_L1 = Term(PAIRED, l1_loss, "main(pre)", "post")
CYCLEGAN = cycle_losses("other_pre", "other_post")
MR_GAN = [
    *CYCLEGAN,
    *cycle_losses("pre", "post"),
    PAIRED_L1,
    Term(PAIRED, l1_loss, "back(post)", "pre"),
]
# Each is given the files of the pretrained networks that it needs.
LOSSES: dict[str, Callable[..., Losses]] = {
    "pix2pix": lambda: [Adversarial("discriminator", "main(pre)", "post", ("pre",)), PAIRED_L1],
    "cyclegan": lambda: CYCLEGAN,
    "mr-gan": lambda: MR_GAN,
    "dc2anet": lambda vgg: [
        *MR_GAN,
        Term(PAIRED, gradient_difference, "main(pre)", "post"),
        Term(CYCLE, ssim_loss, "main(pre)", "post"),
        Term(1, PerceptualLoss(vgg), "main(pre)", "post"),
    ],
}


class _Generated(dict[str, Tensor]):
    """A batch that runs a generator when its result is first asked for."""

    def __init__(self, networks: nn.ModuleDict, batch: Tensors) -> None:
        super().__init__(batch)
        self.networks = networks

    def __missing__(self, name: str) -> Tensor:
        generator, source = name.removesuffix(")").split("(", 1)
        self[name] = run(self.networks[generator], self[source])
        return self[name]


def train_baseline(
    method: str,
    store: Store,
    validation: Store,
    gan: Gan,
    seed: int,
    model: Path,
    scratch: Path,
    pretrained: Sequence[Path] = (),
    curve: Path | None = None,
) -> None:
    white, losses = fit_white(store), LOSSES[method](*pretrained)
    arguments = {"white": white, **gan.generator.model_dump()}
    games = {each.discriminator: each for each in losses if isinstance(each, Adversarial)}
    cycles = "pre_discriminator" in games

    def networks() -> dict[str, nn.Module]:
        size, generators = gan.discriminator.model_dump(), ["main", *["back"] * cycles]
        made: dict[str, nn.Module] = {name: Translator(**arguments) for name in generators}
        return made | {name: Discriminator(1 + len(games[name].given), **size) for name in games}

    recipe = Recipe(
        arguments, networks, _Generated, losses, [Term(1, mse_loss, "main(pre)", "post")]
    )
    training = ScaledSamples(store, white, unpaired=cycles)
    fit(
        recipe,
        training,
        ScaledSamples(validation, white),
        gan.training,
        seed,
        model,
        scratch,
        curve,
    )
