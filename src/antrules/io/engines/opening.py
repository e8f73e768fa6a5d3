"""Finding the engine for whatever the user gave."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from antrules.data.frames import lazy_library
from antrules.data.schema import Schema
from antrules.errors import InputError, option
from antrules.io import options as limits
from antrules.io.engines.base import Engine
from antrules.io.options import ReadOptions, checked_options
from antrules.io.sources import source_name
from antrules.io.urls import Url, as_path, split_url
from antrules.parameters import require_whole

_PARQUET = re.compile(r"\.(parquet|parq|pq)$", re.IGNORECASE)
_TEXT = re.compile(r"\.(csv|tsv)(\.gz)?$", re.IGNORECASE)
_SIGNATURES = {rb"SQLite format 3": "sqlite", rb"(?s:.{8}DUCK[^ -~])": "duckdb", rb"PAR1\x15": "parquet"}
_PATTERN = re.compile(r"[*?\[]")
_FEWEST_SAMPLED = 100


def open_table(source: Any, *, sample: int | None = None, **options: Any) -> Engine:
    """A table that stays where it is, to pass to `fit`, `evaluate` or `read_table`. Use it in a `with` block.

    Args:
        source: A database's URL or file, a Parquet or CSV file, or a folder or glob of those.
        sample: Search about this many rows. By default 200,000, if the table has over a million.
        **options: `table` or `query` for a database, and for CSV files those of `read_table`.
    """
    with _naming(source):
        engine = _open(source, checked_options(options), None, any_file=True)
    if engine is None:
        raise InputError(f"{source_name(source)} is not a database, Parquet or CSV; use read_table")
    engine.sample = checked_sample(sample)
    engine.options = options
    return engine


@contextmanager
def in_engine(
    source: Path, options: ReadOptions, schema: Schema | None = None, sample: int | None = None
) -> Iterator[Engine | None]:
    """As `opened`, but also for one file that is too large to read whole, or that is to be sampled."""
    with opened(
        source, options, schema, any_file=checked_sample(sample) is not None or _is_too_large(source)
    ) as engine:
        if engine is not None:
            engine.sample = sample
        elif sample is not None:
            raise InputError(f"{source_name(source)}: only a database, Parquet or CSV files can be sampled")
        yield engine


def checked_sample(sample: int | None) -> int | None:
    if sample is not None:
        require_whole("sample", sample, _FEWEST_SAMPLED)
    return sample


@contextmanager
def opened(
    source: Any, options: ReadOptions, schema: Schema | None = None, *, any_file: bool = False
) -> Iterator[Engine | None]:
    """The source's engine, or None for a file that our own readers take. An engine that was open stays so.

    Args:
        any_file: Give even one Parquet or CSV file to an engine.
    """
    if isinstance(source, Engine):
        yield source
        return
    with _naming(source):
        engine = _open(source, options, schema, any_file)
    if engine is None:
        yield None
        return
    with engine:
        yield engine


def database_at(location: Path) -> tuple[str, Path] | None:
    """Whether this is a "server", "sqlite" or "duckdb", and its URL or file."""
    if not isinstance(location, Url):
        kind = _kind_of_file(location.expanduser())
        return (kind, location.expanduser()) if kind in ("sqlite", "duckdb") else None
    parts = split_url(location.secret_text)
    scheme = re.split("[+:]", parts.scheme.lower())[0]
    if scheme not in ("sqlite", "duckdb"):
        return "server", location
    return scheme, Path(unquote(parts.place).removeprefix("/")).expanduser()


def table_files(location: Path) -> list[Path] | None:
    """The files of a folder or a glob, without those that Spark and editors keep beside them."""
    location = location.expanduser()
    if isinstance(location, Url) or location.is_file():
        return None
    if location.is_dir():
        found = [file for file in location.rglob("*") if not any(map(_is_hidden, file.relative_to(location).parts))]
    elif _PATTERN.search(str(location)):
        matches = map(Path, glob.glob(str(location), recursive=True))  # noqa: PTH207
        found = [file for file in matches if not _is_hidden(file.name)]
    else:
        return None
    return sorted(file for file in found if file.is_file() and is_part_name(file.name))


def is_part_name(name: str) -> bool:
    return bool(_PARQUET.search(name) or _TEXT.search(name))


def _is_too_large(path: Path) -> bool:
    """Whether this is one file that cannot be read whole."""
    if isinstance(path, Url) or not path.is_file():
        return False
    if _kind_of_file(path) != "parquet":
        return path.stat().st_size > limits.MAX_BYTES
    import pyarrow.parquet as pq  # slow to load

    try:
        shape = pq.read_metadata(path)
    except (pa.ArrowException, OSError):  # the reader explains
        return False
    return shape.num_rows * shape.num_columns > limits.MAX_CELLS


def _open(source: Any, options: ReadOptions, schema: Schema | None, any_file: bool) -> Engine | None:
    is_located = isinstance(source, str | os.PathLike)
    if is_located and (database := database_at(as_path(source))):
        return _open_database(*database, options)
    engine = _open_files(as_path(source), options, schema, any_file) if is_located else _open_frame(source)
    if options.table is not None or options.query is not None:
        if is_located and engine is None and str(source) != "-":
            as_path(source).expanduser().stat()  # an absent file is the likelier mistake
        raise InputError(f"this is not a database, so it takes no {option('table')} or {option('query')}")
    return engine


def _open_database(kind: str, location: Path, options: ReadOptions) -> Engine:
    if kind != "server" and not location.is_file():
        raise InputError(f"there is no file {location}")
    if kind == "duckdb":
        from antrules.io.engines.duck import DuckFile

        return DuckFile(location, options.table, options.query)
    from antrules.io.engines.databases import DatabaseTable

    return DatabaseTable(location, options.table, options.query)


def _open_files(location: Path, options: ReadOptions, schema: Schema | None, any_file: bool) -> Engine | None:
    files: Sequence[Path] | None = table_files(location)
    if files is None:
        file = location.expanduser()
        if not (any_file and file.is_file() and is_part_name(file.name)):
            return None
        files = [file]
    from antrules.io.engines.duck import ParquetFiles
    from antrules.io.engines.text_files import TextFiles

    n_parquet = sum(bool(_PARQUET.search(file.name)) for file in files)
    if not files:
        raise InputError("there is no .parquet, .csv or .tsv file here")
    if 0 < n_parquet < len(files):
        raise InputError("there are both Parquet and CSV files here; choose with a pattern such as '*.parquet'")
    return ParquetFiles(str(location), files) if n_parquet else TextFiles(str(location), files, options, schema)


def _open_frame(frame: Any) -> Engine | None:
    from antrules.io.engines.frames import ArrowTable, DaskFrame, PolarsFrame, SparkFrame

    if library := lazy_library(frame):
        return {"polars": PolarsFrame, "dask": DaskFrame, "spark": SparkFrame}[library](frame)
    return ArrowTable(pa.table(frame)) if hasattr(frame, "__arrow_c_stream__") else None


def _kind_of_file(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as stream:
        head = stream.read(16)
    return next((kind for signature, kind in _SIGNATURES.items() if re.match(signature, head)), None)


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "_", "~$")) and "=" not in name


@contextmanager
def _naming(source: Any) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{source_name(source)}: {error}") from None
