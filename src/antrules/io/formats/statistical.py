"""The files of Stata, SPSS and SAS, through pyreadstat. Their types are kept, and their value labels."""

from pathlib import Path
from typing import IO, Any

import pandas as pd

from antrules.errors import InputError, import_extra, option
from antrules.io.inference.cells import Cells, RawTable
from antrules.io.inference.measures import whole_if_possible
from antrules.io.options import check_shape

# Each format, as pyreadstat calls it, and the program that writes it.
PROGRAMS = {"dta": "Stata", "sav": "SPSS", "por": "SPSS", "sas7bdat": "SAS", "xport": "SAS"}


def read_statistical(stream: IO[bytes], kind: str, encoding: str, path: Path) -> RawTable:
    pyreadstat = import_extra("pyreadstat", "statistics")
    settings: dict[str, Any] = {} if encoding == "utf-8" or kind == "por" else {"encoding": encoding}
    try:
        frame, metadata = getattr(pyreadstat, f"read_{kind}")(stream, dates_as_pandas_datetime=True, **settings)
        labels = metadata.variable_value_labels
        if kind == "sas7bdat" and (catalog := _catalog(path)):
            formats = pyreadstat.read_sas7bcat(catalog, **settings)[1].value_labels
            labels = {name: formats.get(form, {}) for name, form in metadata.variable_to_label.items()}
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        remedy = f"; name its encoding with {option('encoding')}" if "encoding" in str(error) else ""
        raise InputError(f"this {PROGRAMS[kind]} file cannot be read ({error}){remedy}") from None
    check_shape(*frame.shape)
    columns: dict[str, Cells] = {name: _typed(series) for name, series in frame.items()}
    return RawTable(columns, len(frame), labels=labels)


def _catalog(path: Path) -> Path | None:
    """SAS keeps value labels in a file of their own."""
    candidates = (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat"))
    return next(filter(Path.is_file, candidates), None)


def _typed(series: pd.Series) -> pd.Series:
    kind = pd.api.types.infer_dtype(series)
    if kind == "string":  # these programs have no missing text but the empty one
        return series.mask(series == "").astype("category")
    if kind in ("integer", "floating", "mixed-integer-float", "empty"):
        return pd.Series(whole_if_possible(pd.to_numeric(series).to_numpy()))
    return series
