"""Contrast, and its ridges: the pixels where a contour could lie."""

import math

import numpy as np
from scipy import ndimage

from antrules.contours.channels import N_FINE
from antrules.contours.images import Pixels
from antrules.kernels.arrays import Flags
from antrules.kernels.compiler import inline, kernel

# Under one grey level in 255, and well above rounding error.
_FAINTEST = 0.002
_ROUNDING = 2e-6
# A ridge must have this share of the strongest contrast within this many blurs of it.
_HALO_BLURS = 9
_HALO_SHARE = 0.15


def find_ridges(channels: Pixels, sigma: float) -> Flags:
    """The pixels where contrast in the fine channels peaks across an edge."""
    contrast, across = measure_contrast(channels, N_FINE)
    ridges = np.zeros(contrast.shape, np.bool_)
    _mark_peaks(contrast, across, ridges)
    # Beside a strong edge, the coarse channels would lend its contrast to any ripple of noise.
    nearby = ndimage.maximum_filter(contrast, 2 * round(_HALO_BLURS * sigma) + 1)
    return ridges & (contrast > _HALO_SHARE * nearby)


def measure_contrast(channels: Pixels, n_channels: int) -> tuple[Pixels, Pixels]:
    """The steepest joint slope of the first channels at each pixel, and its unit vector (down, right)."""
    contrast = np.empty(channels.shape[:2], np.float32)
    across = np.empty((*contrast.shape, 2), np.float32)
    _steepest_slopes(channels, n_channels, contrast, across)
    return contrast, across


@inline
def slope(channels: Pixels, row: int, column: int, channel: int) -> tuple[float, float]:
    """The change per pixel downwards and to the right."""
    # Unsigned, so that indexing skips the test for negative positions.
    above = np.uint64(max(row - 1, 0))
    below = np.uint64(min(row + 1, channels.shape[0] - 1))
    before = np.uint64(max(column - 1, 0))
    after = np.uint64(min(column + 1, channels.shape[1] - 1))
    down = channels[below, np.uint64(column), channel] - channels[above, np.uint64(column), channel]
    right = channels[np.uint64(row), after, channel] - channels[np.uint64(row), before, channel]
    return down / 2, right / 2


@kernel
def _steepest_slopes(channels: Pixels, n_channels: int, contrast: Pixels, across: Pixels) -> None:
    """The leading eigenpair of the structure tensor, in which opposite slopes add instead of cancelling."""
    for row in range(contrast.shape[0]):
        for column in range(contrast.shape[1]):
            vertical = horizontal = mixed = 0.0
            for channel in range(n_channels):
                down, right = slope(channels, row, column, channel)
                vertical += down * down
                horizontal += right * right
                mixed += down * right
            leading = (vertical + horizontal + math.sqrt((vertical - horizontal) ** 2 + 4 * mixed**2)) / 2
            if vertical > horizontal:
                down = leading - horizontal
                right = mixed
            else:
                down = mixed
                right = leading - vertical + 1e-30  # a flat patch gets a direction too
            length = math.sqrt(down * down + right * right)
            contrast[row, column] = math.sqrt(leading)
            across[row, column, 0] = down / length
            across[row, column, 1] = right / length


@kernel
def _mark_peaks(contrast: Pixels, across: Pixels, ridges: Flags) -> None:
    for row in range(contrast.shape[0]):
        for column in range(contrast.shape[1]):
            here = contrast[row, column]
            down = across[row, column, 0]
            right = across[row, column, 1]
            # An edge midway between two pixels marks just one, and the same one all along, however they were rounded.
            ridges[row, column] = (
                here > _FAINTEST
                and here > _between_pixels(contrast, row + down, column + right) + _ROUNDING
                and here >= _between_pixels(contrast, row - down, column - right) - _ROUNDING
            )


@inline
def _between_pixels(plane: Pixels, row: float, column: float) -> float:
    height, width = plane.shape
    row = min(max(row, 0.0), height - 1.0)
    column = min(max(column, 0.0), width - 1.0)
    top = min(int(row), height - 2)
    left = min(int(column), width - 2)
    down = row - top
    right = column - left
    upper = plane[top, left] * (1 - right) + plane[top, left + 1] * right
    lower = plane[top + 1, left] * (1 - right) + plane[top + 1, left + 1] * right
    return upper * (1 - down) + lower * down
