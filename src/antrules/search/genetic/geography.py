"""The shapes of a training table, and the layers that the user names."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from antrules.data.frames import Frame
from antrules.errors import InputError, unknown_name
from antrules.io.reading import nearest_name, read_table
from antrules.model.predicates.evaluation import Geography
from antrules.model.predicates.geometry import Members, Shapes, holds_geometry, read_shapes, shared_crs


def split_geometry(frame: Frame, declared: Any, layers: Any) -> tuple[Frame, dict[str, Shapes], Geography]:
    """The table with its columns of shapes blanked, those shapes, and the layers."""
    spatial = {name: frame.series(frame.names.index(name)) for name in _shape_columns(frame, declared)}
    members = _layer_series(layers)
    if members and not spatial:
        raise InputError("there are layers, but no column holds shapes; name one with the geometry setting")
    places = {f"column {name!r}": cells for name, cells in spatial.items()}
    crs = shared_crs(places | {f"layer {name!r}": cells for name, cells in members.items()})
    shapes = {name: read_shapes(f"column {name!r}", cells) for name, cells in spatial.items()}
    geography = Geography(tuple(spatial), {name: _members(name, cells) for name, cells in members.items()}, crs)

    def series(position: int) -> pd.Series:
        if frame.names[position] in spatial:
            return pd.Series(np.full(frame.n_rows, np.nan), dtype="category")
        return frame.series(position)

    return replace(frame, cells=series), shapes, geography


def _shape_columns(frame: Frame, declared: Any) -> list[str]:
    if declared is None:
        return [name for position, name in enumerate(frame.names) if holds_geometry(frame.series(position))]
    if isinstance(declared, str):
        declared = [declared] if declared in frame.names else [name.strip() for name in declared.split(",")]
    if not isinstance(declared, list | tuple):
        raise InputError(f"geometry must name the columns that hold shapes, not {declared!r:.60}")
    for name in declared:
        if name not in frame.names:
            raise unknown_name("column in geometry,", name, frame.names)
    return [name for name in frame.names if name in declared]


def _layer_series(layers: Any) -> dict[str, pd.Series]:
    """From a mapping of names to shapes, or from a table whose `layer` column says where each shape belongs."""
    if layers is None:
        return {}
    if isinstance(layers, Mapping):
        return {str(name): _shape_series(f"layer {name!r}", source) for name, source in layers.items()}
    is_path = isinstance(layers, str | PathLike)
    table, place = (read_table(layers), str(layers)) if is_path else (layers, "layers")
    column = nearest_name("layer", list(map(str, table.columns))) if isinstance(table, pd.DataFrame) else None
    if column is None or table[column].isna().any():
        raise InputError(f"{place}: expected a table with a shape and a `layer` name in each row, or a mapping")
    cells = _shape_series(place, table)
    read_shapes(place, cells)  # so that a fault is reported with its row in the whole table
    names = table[column].astype(str).to_numpy()
    return {name: cells[names == name] for name in dict.fromkeys(names)}


def _shape_series(place: str, source: Any) -> pd.Series:
    if isinstance(source, str) and holds_geometry(pd.Series([source])):
        return pd.Series([source])
    if isinstance(source, str | PathLike):
        source = read_table(source)
    if isinstance(source, pd.DataFrame):
        found = [cells for _, cells in source.items() if holds_geometry(cells)]
        if len(found) != 1:
            raise InputError(f"{place}: expected one column of shapes, found {len(found)}")
        return found[0]
    if isinstance(source, pd.Series):
        return source
    return pd.Series(list(source) if isinstance(source, list | tuple | np.ndarray) else [source], dtype=object)


def _members(name: str, cells: pd.Series) -> Members:
    shapes = read_shapes(f"layer {name!r}", cells)
    if pd.isna(shapes).all():
        raise InputError(f"layer {name!r} has no shapes")
    return Members.of(shapes[pd.notna(shapes)])
