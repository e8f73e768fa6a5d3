"""How each database spells names and values, and how its columns are made to compare as `predict` compares."""

import re
from dataclasses import dataclass
from decimal import Decimal

_UNQUOTABLE = re.compile(r"([\x00-\x1f\x7f\\])")
_NUMERALS_IN_SQLITE = (
    "CASE WHEN typeof({0}) = 'real' AND {0} = CAST({0} AS INTEGER) THEN CAST(CAST({0} AS INTEGER) AS TEXT) "
    "ELSE CAST({0} AS TEXT) END COLLATE BINARY"
)
_NUMERALS_IN_DUCKDB = (
    "CASE WHEN typeof({0}) IN ('DOUBLE', 'FLOAT') THEN regexp_replace(CAST({0} AS VARCHAR), '[.]0$', '') "
    'ELSE CAST({0} AS VARCHAR) END COLLATE "binary"'
)
# SQLite's date functions round to milliseconds, so the fraction is set aside while they apply the time zone.
_ZONE = "ltrim(substr({0}, 20), '.0123456789')"
_DATE_IN_SQLITE = (
    f"CASE WHEN substr({{0}}, 20, 1) = '.' THEN datetime(substr({{0}}, 1, 19) || {_ZONE}) "
    f"|| substr(replace(substr({{0}}, 20), {_ZONE}, '') || '000000', 1, 7) ELSE datetime({{0}}) || '.000000' END"
)


@dataclass(frozen=True)
class Dialect:
    """Templates, in which {0} is a column or a literal.

    Attributes:
        number, text, date: An input column, made comparable: NaN as NULL, text exact, moments in UTC.
        numerals: As `text`, for a column that may have been stored as floating point.
        exact_literal: A text literal, made comparable with `text`.
        fence: Ends a subquery so that the planner does not copy its formulas into every use.
        exponent: What a decimal needs in order to be read as floating point.
    """

    double_type: str
    text_type: str
    number: str
    text: str
    date: str
    date_literal: str
    numerals: str | None = None
    name_quotes: str = '""'
    text_literal: str = "'{0}'"
    exact_literal: str = "{0}"
    character: str = "CHR({0})"
    concatenation: tuple[str, str] = ("({0})", " || ")
    booleans: tuple[str, str] = ("FALSE", "TRUE")
    backslash_escapes: bool = False
    misreads_decimals: bool = False
    exponent: str = ""
    fence: str = ""

    def name(self, name: str) -> str:
        opening, closing = self.name_quotes[0], self.name_quotes[1]
        if self.backslash_escapes:
            return opening + name.replace("\\", "\\\\").replace(closing, "\\" + closing) + closing
        return opening + name.replace(closing, closing * 2) + closing

    def string(self, text: str) -> str:
        """Backslashes and control characters are given by number: their meaning in quotes depends on settings."""
        apostrophe = "\\'" if self.backslash_escapes else "''"
        parts = [
            self.character.format(ord(part)) if at % 2 else self.text_literal.format(part.replace("'", apostrophe))
            for at, part in enumerate(_UNQUOTABLE.split(text))
            if part or not at
        ]
        template, joiner = self.concatenation
        return parts[0] if len(parts) == 1 else template.format(joiner.join(parts))

    def real(self, number: float, exact: bool = False) -> str:
        text = repr(float(number))
        if exact and self.misreads_decimals and (spelt_out := _exact_quotient(float(number))):
            return f"({spelt_out} /* {text} */)"
        return text if "e" in text else text + self.exponent


def _exact_quotient(number: float) -> str | None:
    """Exact arithmetic for a decimal that SQLite might read one bit off, which is rare and needs many digits."""
    decimal = Decimal(repr(number))
    places = -int(decimal.as_tuple().exponent)
    digits = int(decimal.scaleb(places))
    if abs(digits) < 2**53 and 0 <= places <= 18:
        return None if places <= 4 else f"{digits}.0 / {10**places}"
    numerator, denominator = number.as_integer_ratio()
    operator, shift = ("/", denominator.bit_length() - 1) if denominator > 1 else ("*", numerator.bit_length() - 53)
    factors = [2 ** min(rest, 62) for rest in range(shift, 0, -62)]
    whole = numerator >> max(shift, 0) if operator == "*" else numerator
    return f" {operator} ".join([f"CAST({whole} AS REAL)", *map(str, factors)])


DIALECTS = {
    "sqlite": Dialect(
        double_type="REAL",
        text_type="TEXT",
        number="CASE WHEN CAST({0} AS NUMERIC) = {0} THEN CAST({0} AS REAL) END",  # a bare cast makes 0 of 'NA'
        text="CAST({0} AS TEXT) COLLATE BINARY",
        numerals=_NUMERALS_IN_SQLITE,
        date=_DATE_IN_SQLITE,
        date_literal="'{0}'",
        character="char({0})",
        booleans=("0", "1"),
        misreads_decimals=True,
        fence="LIMIT -1 OFFSET 0",
    ),
    "duckdb": Dialect(
        double_type="DOUBLE",
        text_type="VARCHAR",
        number="NULLIF(CAST({0} AS DOUBLE), CAST('NaN' AS DOUBLE))",
        text='CAST({0} AS VARCHAR) COLLATE "binary"',
        numerals=_NUMERALS_IN_DUCKDB,
        date="make_timestamp(epoch_us({0}))",
        date_literal="TIMESTAMP '{0}'",
        exponent="e0",
    ),
    "postgresql": Dialect(
        double_type="DOUBLE PRECISION",
        text_type="TEXT",
        number="NULLIF(CAST({0} AS DOUBLE PRECISION), 'NaN')",
        text='CAST({0} AS TEXT) COLLATE "C"',
        date="{0} + INTERVAL '0 seconds'",  # a date becomes a timestamp, and a time zone stays
        date_literal="'{0}+00'",
        fence="OFFSET 0",
    ),
    "mysql": Dialect(
        double_type="DOUBLE",
        text_type="CHAR",
        number="CAST({0} AS DOUBLE)",
        text="CAST(CONVERT({0} USING utf8mb4) AS BINARY)",
        date="CAST({0} AS DATETIME(6))",
        date_literal="TIMESTAMP '{0}'",
        name_quotes="``",
        text_literal="_utf8mb4'{0}'",
        character="CHAR({0} USING utf8mb4)",
        concatenation=("CONCAT({0})", ", "),
        exponent="e0",
        fence="LIMIT 18446744073709551615",
    ),
    "sqlserver": Dialect(
        double_type="FLOAT",
        text_type="NVARCHAR(MAX)",
        number="CAST({0} AS FLOAT)",
        text="CAST(CAST({0} AS NVARCHAR(MAX)) AS VARBINARY(MAX))",  # every collation ignores trailing spaces
        date="CAST({0} AS DATETIMEOFFSET)",
        date_literal="CAST('{0} +00:00' AS DATETIMEOFFSET)",
        name_quotes="[]",
        text_literal="N'{0}'",
        exact_literal="CAST({0} AS VARBINARY(MAX))",
        character="NCHAR({0})",
        concatenation=("({0})", " + "),
        booleans=("0", "1"),
        exponent="e0",
    ),
    "bigquery": Dialect(
        double_type="FLOAT64",
        text_type="STRING",
        number="IF(IS_NAN(CAST({0} AS FLOAT64)), NULL, CAST({0} AS FLOAT64))",
        text="COLLATE(CAST({0} AS STRING), '')",
        date="CAST({0} AS TIMESTAMP)",
        date_literal="TIMESTAMP '{0}+00'",
        name_quotes="``",
        backslash_escapes=True,
    ),
    "snowflake": Dialect(
        double_type="DOUBLE",
        text_type="VARCHAR",
        number="NULLIF(CAST({0} AS DOUBLE), CAST('NaN' AS DOUBLE))",
        text="COLLATE(CAST({0} AS VARCHAR), 'utf8')",
        date="CAST({0} AS TIMESTAMP_NTZ)",
        date_literal="CAST('{0}' AS TIMESTAMP_NTZ)",
    ),
}
ALIASES = {"postgres": "postgresql", "mariadb": "mysql", "mssql": "sqlserver", "tsql": "sqlserver"}
