"""Image files and arrays, as red, green and blue in [0, 1]."""

import warnings
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from antrules.errors import InputError, import_extra
from antrules.io.files import FilePath

# Single precision halves the memory that a photograph takes.
Pixels = NDArray[np.float32]

MIN_SIDE = 5
MAX_PIXELS = 25_000_000
_TOO_LARGE = f"the image has over {MAX_PIXELS:,} pixels; shrink or crop it first"


def read_image(path: FilePath) -> Pixels:
    """Read an image the way up that viewers show it, as an array of rows, columns and three colours."""
    pillow = import_extra("PIL.Image", "images")
    operations = import_extra("PIL.ImageOps", "images")
    with Path(path).open("rb") as stream, warnings.catch_warnings():
        warnings.simplefilter("error", pillow.DecompressionBombWarning)
        try:
            picture = pillow.open(stream)
            _check_size(picture.height, picture.width)
            picture = operations.exif_transpose(picture)
            if picture.mode.startswith("I"):  # 16-bit grey, which `convert` would clip to white
                return as_rgb(np.asarray(picture) / 65535)
            if picture.has_transparency_data:
                return as_rgb(picture.convert("RGBA"))
            return as_rgb(picture if picture.mode == "F" else picture.convert("RGB"))
        except pillow.UnidentifiedImageError:
            raise InputError(f"{path}: not an image in a known format; save it as PNG or JPEG") from None
        except (pillow.DecompressionBombError, pillow.DecompressionBombWarning):
            raise InputError(f"{path}: {_TOO_LARGE}") from None
        except (OSError, SyntaxError, ValueError) as error:  # how Pillow reports a damaged file
            raise InputError(f"{path}: {error}") from None


def as_rgb(image: ArrayLike) -> Pixels:
    """Check and scale a grey or colour array. Transparent parts are laid on white."""
    if hasattr(image, "getpalette") and image.getpalette():  # its array would hold indices, not colours
        image = image.convert("RGBA")  # type: ignore[union-attr]
    values = np.asarray(image)
    if values.ndim == 2:
        values = values[..., None]
    if values.ndim != 3 or not 1 <= values.shape[2] <= 4:
        raise InputError(f"an image has rows, columns and up to 4 channels, not the shape {values.shape}")
    _check_size(*values.shape[:2])
    scaled = _scaled(values)
    if scaled.shape[2] in (2, 4):
        opacity = scaled[..., -1:]
        scaled = scaled[..., :-1] * opacity + (1 - opacity)
    return np.broadcast_to(scaled, (*scaled.shape[:2], 3))


def _check_size(height: int, width: int) -> None:
    if min(height, width) < MIN_SIDE:
        raise InputError(f"the image is {width} by {height} pixels; each side needs at least {MIN_SIDE}")
    if height * width > MAX_PIXELS:
        raise InputError(_TOO_LARGE)


def _scaled(values: NDArray[np.generic]) -> Pixels:
    if values.dtype.kind not in "buif":
        raise InputError(f"an image holds numbers, not {values.dtype}")
    # Plain integer arrays hold 0 to 255; scaled by their type's maximum they would all be black.
    white = 1 if values.dtype.kind in "bf" else 65535 if values.dtype.char == "H" else 255
    scaled = values.astype(np.float32, copy=False)
    if not (scaled.min() >= 0 and scaled.max() <= white):
        raise InputError(f"pixels of type {values.dtype} must lie between 0 and {white}")
    return scaled if white == 1 else scaled / np.float32(white)
