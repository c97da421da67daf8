"""One axial slice of a case: inputs, synthetic and real image, and Guard's map."""

import base64
import io
from dataclasses import dataclass

import numpy as np
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from virtual_contrast.data.images import Array
from virtual_contrast.guard.maps import Level

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = {"check": "#e69f00", "supported": "#56b4e9", "reference": "#ffffff"}


@dataclass(frozen=True)
class CaseVolumes:
    """Upright volumes (z, y, x) on one grid."""

    images: dict[str, Array]
    synthetic: Array
    levels: Array
    enhancing: Array
    spacing: tuple[float, ...]


def case_picture(case: CaseVolumes, show_miss: bool) -> str:
    """A PNG as a data URI: the slice with the most enhancement, or the most that was missed."""
    missed = case.enhancing & (case.levels == Level.UNLIKELY)
    candidates = [missed] * show_miss + [case.enhancing, case.levels > 0, case.synthetic > 0]
    z = int(next((m for m in candidates if m.any()), candidates[-1]).sum(axis=(1, 2)).argmax())
    panels = {**case.images, "Guard on the synthetic image": case.synthetic}
    rows, columns = case.levels.shape[1:]
    aspect = case.spacing[1] / case.spacing[2]
    height = 2.4 * aspect * rows / columns + 0.3
    figure = Figure(figsize=(2.4 * len(panels), height), facecolor="black", layout="constrained")
    for axes, (title, volume) in zip(figure.subplots(1, len(panels)), panels.items(), strict=True):
        axes.imshow(volume[z], cmap="gray", vmin=0, vmax=1, aspect=aspect, interpolation="nearest")
        axes.set_title(title, color="white", fontsize=10)
        axes.set_axis_off()
        for x, side in ((0.01, "R"), (0.95, "L")):
            axes.text(x, 0.5, side, color="white", transform=axes.transAxes)
    overlay = [(0, 0, 0, 0), to_rgba(COLOURS["check"], 0.55), to_rgba(COLOURS["supported"], 0.7)]
    axes.imshow(np.array(overlay)[case.levels[z]], aspect=aspect, interpolation="nearest")
    if case.enhancing[z].any():
        axes.contour(case.enhancing[z], [0.5], colors=COLOURS["reference"], linewidths=0.9)
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=100)
    return "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
