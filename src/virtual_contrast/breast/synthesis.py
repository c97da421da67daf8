"""Any breast method's image, from its model files."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from torch import Tensor, nn

from virtual_contrast.breast.edls import networks as edls
from virtual_contrast.breast.feeding import load_network, on_slices, run
from virtual_contrast.breast.hybrid.gates import Gates
from virtual_contrast.breast.hybrid.networks import HybridNetworks
from virtual_contrast.breast.hybrid.pix2pixhd import generate
from virtual_contrast.breast.networks.generator import GlobalGenerator
from virtual_contrast.breast.networks.unet import ResidualUNet
from virtual_contrast.data.images import Array
from virtual_contrast.data.store import Store, save, save_total_time
from virtual_contrast.study.methods import BASELINES

Files = Mapping[str, Path]
# From a function that gives a case's stack of some kind, to the `image` and what else to keep.
Synthesise = Callable[[Callable[[str], Array]], dict[str, Array]]


def _plain(
    architectures: Sequence[Callable[..., nn.Module]], apply: Callable[..., Tensor], files: Files
) -> Synthesise:
    """`apply` takes a network for each file, and then the slices."""
    networks = list(map(load_network, architectures, files.values()))
    return lambda given: {"image": on_slices(partial(apply, *networks), given("pre"))[0]}


def _hybrid(gates_file: str, prior: str, files: Files) -> Synthesise:
    networks, gates = HybridNetworks(files), Gates.read(files[gates_file])

    def synthesise(given: Callable[[str], Array]) -> dict[str, Array]:
        parts = networks(given("pre"), given(prior))
        lesion, background = parts.gates(gates)
        return {"image": parts.compose(gates), "lesion_gate": lesion, "background_gate": background}

    return synthesise


LOADERS: dict[str, Callable[[Files], Synthesise]] = {
    "hybrid": partial(_hybrid, "hybrid.json", "prior"),
    "hybrid-oracle": partial(_hybrid, "hybrid-oracle.json", "tumour"),
    "unet": partial(_plain, [ResidualUNet], run),
    "pix2pixhd": partial(_plain, [GlobalGenerator], generate),
    "edls": partial(_plain, [edls.AreaFinder, edls.EdgeSynthesiser], edls.synthesise),
    **dict.fromkeys(BASELINES, partial(_plain, [edls.Translator], edls.translate)),
}


def load_method(method: str, models: Sequence[Path]) -> Synthesise:
    return LOADERS[method]({model.name: model for model in models})


def synthesise_cases(
    method: str, models: list[Path], store: Store, priors: list[Store], out: Path
) -> None:
    """The `priors` that the method takes count towards its time."""
    synthesise = load_method(method, models)
    for case in store.timed(out, "Synthesising case"):
        pre = store.load(case, "pre")
        for kind, voxels in synthesise(partial(_voxels, store, case)).items():
            save(out, case, kind, pre.with_voxels(voxels))
    made = Store([out])
    for case in made.cases:
        save_total_time(out, case, [made, *priors])


def _voxels(store: Store, case: str, kind: str) -> Array:
    return store.load(case, kind).voxels
