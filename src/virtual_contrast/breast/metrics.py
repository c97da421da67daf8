"""MAMA-SYNTH's metrics of one case, on z-scored stacks (slices, rows, columns)."""

import math

import numpy as np
from scipy import ndimage
from skimage.metrics import structural_similarity

from virtual_contrast.data.images import Array, bounding_box
from virtual_contrast.evaluation.fidelity import mae, mse, psnr
from virtual_contrast.evaluation.overlap import dice

# Z-scores are taken to span -5 to 5.
DATA_RANGE = 10
SSIM_WINDOW = 7


def ssim_map(image: Array, post: Array) -> Array:
    """scikit-image's default, slice by slice."""
    pairs = zip(image.astype(np.float64), post.astype(np.float64), strict=True)
    return np.array([structural_similarity(*p, data_range=DATA_RANGE, full=True)[1] for p in pairs])


def image_metrics(image: Array, post: Array) -> dict[str, float]:
    """Over the whole slice or volume. SSIM leaves out the rim, as scikit-image's mean does."""
    rim = slice(SSIM_WINDOW // 2, -(SSIM_WINDOW // 2))
    return {
        "mse": mse(image, post),
        "mae": mae(image, post),
        "psnr": psnr(image, post) + 20 * math.log10(DATA_RANGE),
        "ssim": float(ssim_map(image, post)[:, rim, rim].mean()),
        "pearson_r": float(np.corrcoef(image.ravel(), post.ravel())[0, 1]),
        "texture_error": texture_error(image, post),
    }


def tumour_ssim(image: Array, post: Array, tumour: Array) -> float:
    """NaN without a tumour."""
    if not tumour.any():
        return math.nan
    box = (bounding_box(tumour)[0], *bounding_box(tumour, SSIM_WINDOW)[1:])
    return float(ssim_map(image[box], post[box])[tumour[box]].mean())


def for_lpips(image: Array, post: Array) -> tuple[Array, Array, Array]:
    """Both clipped to the range and put in [0, 1], and a mask that keeps every slice."""
    image, post = (np.clip(each / DATA_RANGE + 0.5, 0, 1) for each in (image, post))
    return image, post, np.ones(post.shape, bool)


def texture_error(image: Array, post: Array) -> float:
    """How the local strength of gradients differs, wherever exactly they lie."""

    def strength(slices: Array) -> Array:
        return np.asarray(
            ndimage.uniform_filter(np.hypot(*np.gradient(slices, axis=(1, 2))), (1, 7, 7))
        )

    return float(np.abs(strength(image) - strength(post)).mean())


def hd95(found: Array, tumour: Array) -> float:
    """In pixels, from each mask's border to the other mask. Neither may be empty."""
    box = bounding_box(found | tumour, margin=1)
    masks = [mask[box][0] if len(mask) == 1 else mask[box] for mask in (found, tumour)]
    distances = [
        ndimage.distance_transform_edt(~other)[mask & ~ndimage.binary_erosion(mask)]
        for mask, other in (masks, masks[::-1])
    ]
    return float(np.percentile(np.concatenate(distances), 95))


def segmentation_metrics(found: Array, tumour: Array) -> dict[str, float]:
    """The organisers skip a case in which nothing is found, which rewards a missed tumour."""
    if not (found.any() and tumour.any()):
        diagonal = math.hypot(*(size for size in tumour.shape if size > 1))
        missed = {"dice": dice(found, tumour), "hd95": diagonal if tumour.any() else math.nan}
        return missed | {f"{name}_official": math.nan for name in missed}
    values = {"dice": dice(found, tumour), "hd95": hd95(found, tumour)}
    return values | {f"{name}_official": value for name, value in values.items()}
