import torch
from support import scale
from torch import nn

from virtual_contrast.learning.adversarial import Adversarial
from virtual_contrast.learning.schedules import epochs_schedule


class Doubter(nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = nn.Parameter(torch.tensor(2.0))

    def forward(self, images):
        return [[images, self.weight * images]]


def test_each_player_gets_the_gradient_of_its_own_loss_by_hand():
    networks, fake = nn.ModuleDict({"d": Doubter()}), torch.full((1, 1), 3.0, requires_grad=True)
    tensors = {"fake": fake, "real": torch.full((1, 1), 1.0)}
    Adversarial("d", "fake", "real", matching=10)(networks, tensors).backward()
    # The generator's: (2 fake - 1)^2 + 10 |fake - 1|. The discriminator's: (9 w^2 + (w - 1)^2) / 2.
    assert (fake.grad.item(), networks["d"].weight.grad.item()) == (20 + 10, 18 + 1)


def test_fine_tuning_has_the_published_rates():
    schedule = epochs_schedule(scale("paper", organ="breast").pix2pixhd.fine_tuning, 10)
    optimiser = schedule.optimiser(nn.ModuleDict({"main": Doubter(), "discriminator": Doubter()}))
    rates = [schedule.learning_rate(0) * group["factor"] for group in optimiser.param_groups]
    assert rates == [2e-5, 5e-5]
