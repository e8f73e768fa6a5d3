"""Which of a database's tables is meant."""

from collections.abc import Callable, Sequence

from antrules.errors import InputError, listing, option, unknown_name
from antrules.io.engines.base import quoted


def choose_relation(
    table: str | None, query: str | None, dialect: str, list_tables: Callable[[], Sequence[str]]
) -> tuple[str, str]:
    """What follows FROM, and what to call it. A database with one table needs no name."""
    if query is not None:
        # On lines of its own, in case it ends in a comment.
        return f"(\n{query.strip().rstrip(';')}\n)", "the query"
    tables = list_tables()
    if table is None:
        if len(tables) != 1:
            choices = f"it has {listing(tables, 12) or 'no table in its default schema'}"
            raise InputError(f"choose what to read with {option('table')} or {option('query')}; {choices}")
        table = tables[0]
    alike = [name for name in tables if name == table] or [name for name in tables if name.lower() == table.lower()]
    if len(alike) == 1:
        return quoted(alike[0], dialect), alike[0]
    if "." not in table:
        raise unknown_name("table", table, tables)
    return quoted_table(table, dialect), table


def quoted_table(table: str, dialect: str) -> str:
    """Dots separate a schema from a table."""
    parts = table.split(".")
    if not all(parts):
        raise InputError(f"{table!r} is not the name of a table")
    return ".".join(quoted(part, dialect) for part in parts)
