"""A model's columns as JSON values, and back."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import msgspec

from antrules.data.schema import BOOLEAN_CATEGORIES, Column, Kind, Notation, Schema

_USUAL = asdict(Notation())


class _ColumnRecord(msgspec.Struct):
    name: str
    kind: Kind
    categories: tuple[str, ...] | None = None
    spellings: dict[str, tuple[str, ...]] = {}
    coded: bool = False
    percent: bool | None = None
    notation: Notation | None = None
    had_blanks: bool | None = None


class _SchemaRecord(msgspec.Struct):
    named: bool
    columns: list[_ColumnRecord]


def schema_record(schema: Schema) -> Mapping[str, Any]:
    return {"named": schema.named, "columns": [_column_record(column) for column in schema.columns]}


def parse_schema(record: Any) -> Schema:
    """Raises ValueError if the record is damaged."""
    try:
        checked = msgspec.convert(record, _SchemaRecord)
    except msgspec.ValidationError as error:
        raise ValueError(f"in the schema: {error}") from None
    _require_distinct([column.name for column in checked.columns], "column")
    return Schema(tuple(map(_parse_column, checked.columns)), checked.named)


def _column_record(column: Column) -> dict[str, Any]:
    record: dict[str, Any] = {"name": column.name, "kind": column.kind.value}
    if not column.is_continuous:
        record |= {"categories": column.categories, "spellings": dict(column.spellings), "coded": column.coded}
    if column.percent is not None:
        record["percent"] = column.percent
    if column.notation is not None:
        record["notation"] = {key: value for key, value in vars(column.notation).items() if value != _USUAL[key]}
    if column.had_blanks is not None:
        record["had_blanks"] = column.had_blanks
    return record


def _parse_column(record: _ColumnRecord) -> Column:
    if (record.categories is None) != (record.kind in (Kind.NUMBER, Kind.DATE)):
        raise ValueError(f"the categories of {record.name!r} do not suit its kind, {record.kind}")
    categories = record.categories or ()
    _require_distinct([*categories, *(other for others in record.spellings.values() for other in others)], "category")
    if not set(record.spellings) <= set(categories):
        raise ValueError(f"{record.name!r} has spellings of a category that it lacks")
    if record.kind is Kind.BOOLEAN and categories != BOOLEAN_CATEGORIES:
        raise ValueError(f"the categories of {record.name!r} must be false and true")
    fields: dict[str, Any] = msgspec.structs.asdict(record) | {"categories": categories}
    return Column(**fields)


def _require_distinct(values: list[str], what: str) -> None:
    if len(set(values)) < len(values):
        raise ValueError(f"a {what} is listed twice")
