"""Names for the array types that kernels take."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Bits = NDArray[np.uint64]
Bytes = NDArray[np.uint8]
Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
# Unsigned, so that indexing with them skips Numba's test for negative positions.
Indices = NDArray[np.uint32]
Records = NDArray[Any]


class _Row(np.record):
    """As in a kernel, a field such as `size` hides NumPy's attribute of that name."""

    def __getattribute__(self, name: str) -> Any:
        is_field = name in super().__getattribute__("dtype").fields
        return self[name] if is_field else super().__getattribute__(name)


def record_type(**fields: type) -> np.dtype[Any]:
    """A row type whose fields are attributes, both in kernels and in Python."""
    return np.dtype((_Row, np.dtype(list(fields.items()), align=True)))


def private_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Zeros that share no cache line with another array, for scratch space that one thread writes all the time."""
    margin = -(-128 // np.dtype(dtype).itemsize)
    return np.zeros(math.prod(shape) + 2 * margin, dtype)[margin:-margin].reshape(shape)
