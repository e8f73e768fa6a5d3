from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from antrules import export as exporters
from antrules.cli.outputs import Output, check_outputs
from antrules.errors import InputError
from antrules.io.files import atomic_write, check_suffix
from antrules.model.storage.files import load, to_json

Format = Literal["sql", "pmml", "python", "rules", "json", "svg"]

_SUFFIXES: dict[str, Format] = {
    ".sql": "sql",
    ".pmml": "pmml",
    ".xml": "pmml",
    ".py": "python",
    ".txt": "rules",
    ".rules": "rules",
    ".json": "json",
    ".svg": "svg",
}


def export(
    model: Path,
    /,
    *,
    format: Annotated[Format | None, Parameter(alias="--to")] = None,
    output: Output = None,
    dialect: str | None = None,
    table: str | None = None,
    keep: Sequence[str] = (),
) -> None:
    """Write a model as SQL, PMML, Python, rules to edit, JSON, or a picture of a tree (SVG).

    Args:
        model: A saved model, or a text file of rules.
        format: By default, what the output's name ends in, or else sql.
        output: Write here instead of to standard output.
        dialect: For SQL: sqlite (the default), duckdb, postgresql, mysql, sqlserver, bigquery or snowflake.
        table: For SQL: the table to score (default t), such as sales.loans.
        keep: For SQL: a column to copy into the result, such as the key. May be repeated.
    """
    check_suffix(output, "a model", _SUFFIXES)
    format = format or _SUFFIXES.get(output.suffix.lower() if output else "", "sql")
    if format != "sql" and (dialect or table or keep):
        raise InputError(f"--dialect, --table and --keep are for SQL, not for {format}")
    check_suffix(output, f"a model in the format {format!r}", [end for end in _SUFFIXES if _SUFFIXES[end] == format])
    check_outputs([output], [model])
    loaded = load(model)
    if format == "sql":
        text = exporters.to_sql(loaded, dialect or "sqlite", "t" if table is None else table, keep) + "\n"
    elif format == "rules":
        text = loaded.to_text() + "\n"
    else:
        text = to_json(loaded) if format == "json" else getattr(exporters, f"to_{format}")(loaded)
    with atomic_write(output or "-") as stream:
        stream.write(text)
