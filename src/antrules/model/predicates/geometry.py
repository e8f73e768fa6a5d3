"""Shapes, and the planar tests and measures on them. Shapely loads only when a table has geometry."""

import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from antrules.errors import InputError, import_extra

Shapes = NDArray[np.object_]  # None where a shape is missing

_WKT = re.compile(
    r"\s*((MULTI)?(POINT|LINESTRING|POLYGON)|GEOMETRYCOLLECTION)\s*Z?M?\s*(\([\s(]*[-+.\dPLM]|EMPTY)", re.I
)


def _shapely() -> Any:
    return import_extra("shapely", "geometry")


def holds_geometry(series: pd.Series) -> bool:
    """Whether the first value is a Shapely object or WKT."""
    if series.dtype.kind != "O" or not (known := series.notna().to_numpy()).any():
        return False
    first = series.iloc[int(known.argmax())]
    return bool(_WKT.match(first)) if isinstance(first, str) else hasattr(first, "geom_type")


def read_shapes(place: str, series: pd.Series) -> Shapes:
    """Shapely objects or WKT as flat shapes. An empty shape is missing, and an invalid one is refused."""
    shapely = _shapely()
    cells = series.to_numpy(dtype=object)
    is_text = np.array([isinstance(cell, str) for cell in cells], dtype=bool)
    shapes = np.where(shapely.is_geometry(cells), cells, np.array(None))
    with np.errstate(all="ignore"):
        shapes[is_text] = shapely.from_wkt(cells[is_text], on_invalid="ignore")
        for row in np.flatnonzero(shapely.is_missing(shapes) & series.notna().to_numpy()):
            if str(cells[row]).strip():
                raise InputError(f"{place}, row {row + 1}: {str(cells[row])[:40]!r} is not a shape in WKT")
        shapes[shapely.is_empty(shapes)] = None
        for row in np.flatnonzero(~shapely.is_valid(shapes) & ~shapely.is_missing(shapes)):
            reason = shapely.is_valid_reason(shapes[row])
            raise InputError(f"{place}, row {row + 1}: invalid shape ({reason}); shapely.make_valid repairs most")
    return shapely.force_2d(shapes)


def shared_crs(places: Mapping[str, pd.Series], expected: str | None = None) -> str | None:
    """The coordinate system that GeoPandas columns declare. Mixing two would give wrong answers without a sign."""
    for place, series in places.items():
        if (crs := getattr(series.array, "crs", None)) is not None:
            if expected is not None and crs != expected:
                raise InputError(f"{place} is in {crs.to_string():.60}, not {expected:.60}; convert it with to_crs")
            expected = expected or crs.to_string()
    return expected


class Members:
    """The shapes of a layer, as hexadecimal WKB: unlike WKT, it keeps every bit of a coordinate."""

    def __init__(self, wkb: Iterable[str]) -> None:
        self.wkb = tuple(wkb)
        if not self.wkb or not all(re.fullmatch("([0-9A-F]{2})+", member) for member in self.wkb):
            raise InputError("a layer needs at least one shape, in hexadecimal WKB")

    @classmethod
    def of(cls, shapes: Shapes) -> "Members":
        return cls(_shapely().to_wkb(shapes, hex=True, byte_order=1))

    @cached_property
    def index(self) -> Any:
        shapes = _shapely().from_wkb(self.wkb, on_invalid="ignore")
        if pd.isna(shapes).any():
            raise InputError("damaged model file: a layer holds something that is not a shape")
        return _shapely().STRtree(shapes)


def apply_to_shapes(name: str, *shapes: Shapes) -> NDArray[Any]:
    return getattr(_shapely(), name)(*shapes)


def apply_to_layer(name: str, shapes: Shapes, layer: Members) -> NDArray[Any]:
    """A test holds if it does for any member, but `disjoint` needs all. The distance is to the nearest."""
    if name == "distance":
        return layer.index.query_nearest(shapes, return_distance=True, all_matches=False)[1]
    # Every other relation needs a common point, and the index finds those pairs quickly.
    rows, members = layer.index.query(shapes, predicate="intersects")
    if name not in ("intersects", "disjoint", "count_intersecting"):
        rows = rows[apply_to_shapes(name, shapes[rows], layer.index.geometries[members])]
    counts = np.bincount(rows, minlength=len(shapes))
    return counts if name == "count_intersecting" else (counts == 0) == (name == "disjoint")
