"""How well a contour map agrees with the boundaries that people drew."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_flow
from scipy.spatial import KDTree

from antrules.errors import InputError, import_extra
from antrules.kernels.arrays import Ints

_TOLERANCE = 0.0075  # of the image's diagonal


@dataclass(frozen=True)
class ContourScore:
    """Counts of pixels. Add the scores of several images to measure them together."""

    predicted: int = 0
    predicted_and_matched: int = 0
    labelled: int = 0
    labelled_and_matched: int = 0
    unlabelled: int = 0

    def __add__(self, other: "ContourScore") -> "ContourScore":
        return ContourScore(*map(sum, zip(astuple(self), astuple(other), strict=True)))

    @property
    def precision(self) -> float:
        return self.predicted_and_matched / max(self.predicted, 1)

    @property
    def recall(self) -> float:
        return self.labelled_and_matched / max(self.labelled, 1)

    @property
    def f(self) -> float:
        return 2 * self.precision * self.recall / (self.precision + self.recall or 1)

    @property
    def first_kind_error(self) -> float:
        """False contour pixels, as a share of the pixels that nobody labelled."""
        return (self.predicted - self.predicted_and_matched) / max(self.unlabelled, 1)

    @property
    def second_kind_error(self) -> float:
        """The share of labelled pixels that were missed."""
        return 1 - self.recall


def score_contours(contours: ArrayLike, labellings: Sequence[ArrayLike]) -> ContourScore:
    """Thin a map, and match its pixels one to one with nearby pixels of each labeller's map."""
    predicted = np.asarray(contours, bool)
    drawn = [np.asarray(labelling, bool) for labelling in labellings]
    if predicted.ndim != 2 or not drawn or any(labelling.shape != predicted.shape for labelling in drawn):
        raise InputError("scoring needs a map and a list of one or more labelled maps of the same shape")
    pixels = np.argwhere(import_extra("skimage.morphology", "images").thin(predicted))
    labelled = [np.argwhere(labelling) for labelling in drawn]
    reach = _TOLERANCE * np.hypot(*predicted.shape)
    return ContourScore(
        predicted=len(pixels),
        predicted_and_matched=_most_matches(pixels, np.concatenate(labelled), reach),
        labelled=sum(map(len, labelled)),
        labelled_and_matched=sum(_most_matches(pixels, others, reach) for others in labelled),
        unlabelled=int(np.count_nonzero(~np.any(drawn, axis=0))),
    )


def _most_matches(first: Ints, second: Ints, reach: float) -> int:
    """As a flow, which SciPy solves faster than its own bipartite matching on these graphs."""
    pairs = KDTree(first).sparse_distance_matrix(KDTree(second), reach, output_type="ndarray")
    source = len(first) + len(second)
    tails = np.concatenate([np.full(len(first), source), pairs["i"], np.arange(len(first), source)])
    heads = np.concatenate([np.arange(len(first)), len(first) + pairs["j"], np.full(len(second), source + 1)])
    arcs = (tails.astype(np.int32), heads.astype(np.int32))
    network = csr_array((np.ones(len(tails), np.int32), arcs), shape=(source + 2, source + 2))
    return int(maximum_flow(network, source, source + 1).flow_value)
