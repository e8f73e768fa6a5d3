from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from antrules import export as exporters
from antrules.cli.outputs import Output, check_outputs
from antrules.data.schema import Schema
from antrules.errors import InputError
from antrules.io.files import atomic_write, check_suffix
from antrules.model.storage.loading import load
from antrules.model.storage.saving import to_json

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
    column: Sequence[str] = (),
    view: str | None = None,
    dbt: bool = False,
    probabilities: bool = False,
    reasons: int = 0,
) -> None:
    """Write a model as SQL, PMML, Python, rules to edit, JSON, or a picture of a tree (SVG).

    Args:
        model: A saved model, or a text file of rules.
        format: By default, what the output's name ends in, or else sql.
        output: Write here instead of to standard output.
        dialect: For SQL: sqlite (the default), duckdb, postgresql, mysql, sqlserver, bigquery, snowflake or spark.
        table: For SQL: the table to score (default t), such as sales.loans.
        keep: For SQL: a column to copy into the result, such as the key. May be repeated.
        column: For SQL: MODEL_NAME=TABLE_NAME, for a column that the table calls something else. May be repeated.
        view: For SQL: write CREATE VIEW with this name.
        dbt: For SQL: write a dbt model, which reads the model or the SOURCE.TABLE that --table names.
        probabilities: For SQL, PMML and Python: also give every class's probability.
        reasons: For SQL, PMML and Python: also give so many reasons that count against each row.
    """
    check_suffix(output, "a model", _SUFFIXES)
    format = format or _SUFFIXES.get(output.suffix.lower() if output else "", "sql")
    if format != "sql" and (dialect or table or keep or column or view or dbt):
        raise InputError(f"--dialect, --table, --keep, --column, --view and --dbt are for SQL, not for {format}")
    check_suffix(output, f"a model in the format {format!r}", [end for end in _SUFFIXES if _SUFFIXES[end] == format])
    if (probabilities or reasons) and format not in ("sql", "pmml", "python"):
        raise InputError(f"--probabilities and --reasons are for SQL, PMML and Python, not for {format}")
    check_outputs([output], [model])
    loaded = load(model)
    if format == "sql":
        columns = dict(_column_pair(pair, loaded.schema) for pair in column)
        source = "t" if table is None else table
        query = exporters.to_sql(
            loaded,
            dialect or "sqlite",
            source,
            keep,
            columns=columns,
            view=view,
            dbt=dbt,
            probabilities=probabilities,
            reasons=reasons,
        )
        text = query + "\n"
    elif format in ("pmml", "python"):
        text = (exporters.to_pmml if format == "pmml" else exporters.to_python)(
            loaded, probabilities=probabilities, reasons=reasons
        )
    elif format == "rules":
        text = loaded.to_text() + "\n"
    else:
        text = to_json(loaded) if format == "json" else exporters.to_svg(loaded)
    with atomic_write(output or "-") as stream:
        stream.write(text)


def _column_pair(pair: str, schema: Schema) -> tuple[str, str]:
    """The two names in MODEL_NAME=TABLE_NAME, either of which may itself hold an equals sign."""
    if "=" not in pair:
        raise InputError(f"--column takes MODEL_NAME=TABLE_NAME, not {pair!r}")
    known = [name for name in schema.positions if pair.startswith(f"{name}=")]
    name = max(known, key=len, default=pair.partition("=")[0])
    return name, pair.removeprefix(f"{name}=")
