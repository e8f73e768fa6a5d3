"""From an image to its contours."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from antrules.contours.channels import N_CHANNELS, split_channels
from antrules.contours.colony import run_colony
from antrules.contours.images import Pixels, as_rgb, read_image
from antrules.contours.ridges import find_ridges, measure_contrast
from antrules.errors import InputError, import_extra
from antrules.io.files import FilePath, atomic_write
from antrules.kernels.arrays import Flags
from antrules.parameters import require_number, require_whole

_PHEROMONE_POWER = 0.25  # the pheromone's part in a rating; contrast has the rest
_TRAIL_BLUR = 2.0  # pixels
_ADAPTATION = 0.55  # at 0 every image would have the same cut, and at 1 the cut would follow its best ratings
_FAINT_SHARE = 0.5  # in a faint image, the cut drops to this share of the best ratings
_NOISE_MARGIN = 10  # but stays this many times above the noise
_BEST_QUANTILE = 0.99
_NOISE_QUANTILE = 0.25
_CUT_WITH_ANTS = 0.48
_CUT_WITHOUT_ANTS = 0.33


@dataclass(frozen=True, eq=False)
class Contours:
    """Arrays of the image's height and width."""

    map: Flags
    """True on contours, which are one pixel wide."""
    strength: Pixels
    """What the threshold is applied to; 0 where no contour can lie."""
    pheromone: Pixels
    """What the ants left; without ants, the contrast."""

    def save(self, path: FilePath) -> None:
        """Write the map as a PNG: 255 on contours and 0 elsewhere."""
        if Path(path).suffix.lower() not in (".png", ""):
            raise InputError(f"{path}: the contour map is a PNG; end its name with .png")
        picture = import_extra("PIL.Image", "images").fromarray(self.map.astype(np.uint8) * 255)
        with atomic_write(path, "wb") as stream:
            picture.save(stream, format="PNG")


def find_contours(
    image: ArrayLike | FilePath,
    *,
    threshold: float = 1.0,
    sigma: float = 1.0,
    iterations: int = 6,
    steps: int = 60,
    min_size: int = 5,
    random_state: int | None = 0,
) -> Contours:
    """Trace the outlines of objects in an image.

    Args:
        image: A file, or a grey, RGB or RGBA array: floats in [0, 1], or integers.
        threshold: The least strength of a contour. Lower values keep more.
        sigma: The blur, in pixels. Raise it for large or noisy images.
        iterations: Waves of ants. With 0 there are none, and contrast alone decides.
        steps: The most pixels that an ant walks each way from its start.
        min_size: Contours of fewer pixels are dropped.
        random_state: The seed, or None for a fresh one.
    """
    require_number("threshold", threshold, 0)
    require_number("sigma", sigma, 0.5, 100)
    require_whole("iterations", iterations, 0, 10_000)
    require_whole("steps", steps, 1, 100_000)
    require_whole("min_size", min_size, 0)
    if random_state is not None:
        require_whole("random_state (the seed)", random_state, 0, 2**63 - 1)
    thin = import_extra("skimage.morphology", "images").skeletonize
    channels = split_channels(read_image(image) if isinstance(image, str | os.PathLike) else as_rgb(image), sigma)
    ridges = thin(find_ridges(channels, sigma))
    contrast, across = measure_contrast(channels, N_CHANNELS)
    if iterations:
        pheromone = run_colony(channels, across, ridges, iterations=iterations, steps=steps, seed=random_state)
        trails = ndimage.gaussian_filter(pheromone, _TRAIL_BLUR)  # ants also walk just beside a ridge
        rating = contrast[ridges] ** (1 - _PHEROMONE_POWER) * trails[ridges] ** _PHEROMONE_POWER
    else:
        pheromone = contrast
        rating = contrast[ridges]
    strength = np.zeros_like(contrast)
    if rating.any():
        strength[ridges] = rating / _default_cut(rating, contrast, with_ants=iterations > 0)
    return Contours(_without_specks(strength > threshold, min_size), strength, pheromone)


def _default_cut(rating: Pixels, contrast: Pixels, with_ants: bool) -> float:
    """It follows the image's best ratings in part; in a faint image it drops further, down to the noise."""
    best = np.quantile(rating, _BEST_QUANTILE)
    noise = np.quantile(contrast, _NOISE_QUANTILE)
    usual = (_CUT_WITH_ANTS if with_ants else _CUT_WITHOUT_ANTS) * best**_ADAPTATION
    return float(min(usual, max(_FAINT_SHARE * best, _NOISE_MARGIN * noise)))


def _without_specks(marked: Flags, min_size: int) -> Flags:
    """Drop the 8-connected pieces of fewer than `min_size` pixels."""
    pieces, _ = ndimage.label(marked, np.ones((3, 3)))
    return marked & (np.bincount(pieces.ravel()) >= min_size)[pieces]
