"""One view of the tables that users pass: arrays, nested lists, pandas and polars frames."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from antrules.errors import InputError, listing

# What `read_table` leaves in `DataFrame.attrs`.
SPELLINGS = "spellings"  # {column: {category: its other spellings}}
NOTATIONS = "notations"  # {column: the fields of its `Notation` that are not the usual}
GUESSED = "guessed"  # {column: the fields of a `Notation` that were assumed, since its own cells did not show them}
CODED = "coded"  # the category columns whose values were written as whole numbers
HIERARCHIES = "hierarchies"  # {column: the paths that a hierarchical ARFF attribute declares}
NOTICES = "notices"  # sentences about what was skipped or chosen
# What a user may put there.
USE = "use"  # columns to learn from although they look like identifiers

_LAZY_FRAMES = {("polars", "LazyFrame"): "polars", ("dask", "DataFrame"): "dask", ("pyspark", "DataFrame"): "spark"}


# A plain array stands only for numbers. It saves making a series, which costs more than a small column's work.
Cells = pd.Series | NDArray[np.number[Any]]


@dataclass(frozen=True)
class Frame:
    """A table whose columns are fetched one at a time, so that unused ones cost nothing."""

    names: tuple[str, ...]
    n_rows: int
    cells: Callable[[int], Cells]
    named: bool = True
    index: pd.Index | None = None
    spellings: Mapping[str, Mapping[str, Sequence[str]]] = field(default_factory=dict)
    use: Sequence[str] = ()
    notations: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    guessed: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    coded: Sequence[str] = ()

    def series(self, position: int) -> pd.Series:
        return as_series(self.cells(position))


def as_frame(table: Any) -> Frame:
    if isinstance(table, Frame):
        return table
    if isinstance(table, pd.DataFrame):
        return _from_pandas(table)
    if isinstance(table, np.ndarray):
        return _from_array(as_array(table))
    if library := lazy_library(table):
        raise InputError(f"this needs the rows in memory, not a lazy {library} frame; pass antrules.read_table(frame)")
    if hasattr(table, "toarray"):
        raise InputError("sparse matrices are not supported; pass X.toarray()")
    other = nw.from_native(table, eager_only=True, pass_through=True)
    if isinstance(other, nw.DataFrame):
        names = tuple(other.columns)
        return Frame(names, len(other), lambda position: _from_narwhals(other.get_column(names[position])))
    return _from_array(as_array(table))


def lazy_library(table: Any) -> str | None:
    """Whose lazy frame this is, if it is one: "polars", "dask" or "spark"."""
    kind = type(table)
    return _LAZY_FRAMES.get((kind.__module__.partition(".")[0], kind.__name__))


def as_array(values: Any) -> np.ndarray[Any, Any]:
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        return _with_masked_missing(values)
    # Left to itself, NumPy would turn the numbers in a mixed list into text.
    return np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)


def as_series(values: Any) -> pd.Series:
    """One column, such as the labels."""
    if isinstance(values, pd.Series):
        return values
    if isinstance(values, np.ndarray):
        return _from_vector(as_array(values))
    other = nw.from_native(values, series_only=True, pass_through=True)
    if isinstance(other, nw.Series):
        return _from_narwhals(other).rename(other.name or None)
    return _from_vector(as_array(values))


def check_names(names: Sequence[str]) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"more than one column is called {listing(repeated)}")


def _with_masked_missing(values: np.ma.MaskedArray[Any, Any]) -> np.ndarray[Any, Any]:
    kind = values.dtype.kind
    array = np.array(values.data, dtype=values.dtype if kind in "fmM" else object)
    array[np.ma.getmaskarray(values)] = np.nan if kind == "f" else None
    return array


def _from_pandas(table: pd.DataFrame) -> Frame:
    labels = list(table.columns)
    names = tuple(str(label) for label in labels)
    check_names(names)
    notes = {key: table.attrs[key] for key in (SPELLINGS, USE, NOTATIONS, GUESSED, CODED) if key in table.attrs}
    if table.attrs:  # pandas would deep-copy them for every column
        table = pd.DataFrame(table, copy=False)
    return Frame(names, len(table), lambda position: table[labels[position]], True, table.index, **notes)


def _from_array(array: np.ndarray[Any, Any]) -> Frame:
    if array.ndim != 2:
        raise InputError(
            f"expected a table of rows and columns, got {array.ndim} dimension(s). Reshape your data: "
            "X.reshape(-1, 1) for one column, X.reshape(1, -1) for one row"
        )
    names = tuple(f"x{position}" for position in range(array.shape[1]))
    wrap = np.asarray if array.dtype.kind in "iuf" else _from_vector
    return Frame(names, len(array), lambda position: wrap(array[:, position]), named=False)


def _from_vector(vector: np.ndarray[Any, Any]) -> pd.Series:
    return pd.Series(vector, dtype=object if vector.dtype.kind in "OU" else None, copy=False)


def _from_narwhals(column: nw.Series[Any]) -> pd.Series:
    if isinstance(column.dtype, nw.Struct | nw.Array):
        kind = type(column.dtype).__name__
        raise InputError(f"column {column.name!r} holds several values in a cell ({kind}); unnest it, or leave it out")
    if column.dtype not in (nw.String, nw.Categorical, nw.Enum):
        return _from_vector(column.to_numpy())
    dtype = column.dtype
    text = column.cast(nw.String)
    ordered = isinstance(dtype, nw.Enum)
    levels = list(dtype.categories) if isinstance(dtype, nw.Enum) else text.drop_nulls().unique().to_list()
    if not levels:
        return pd.Series(np.full(len(column), np.nan))
    # Going through codes avoids one Python string per row.
    codes = text.replace_strict(levels, range(len(levels)), return_dtype=nw.Int32).fill_null(-1)
    return pd.Series(pd.Categorical.from_codes(codes.to_numpy(), pd.Index(levels), ordered=ordered))
