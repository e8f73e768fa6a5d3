"""How each database spells names and values, and how its columns are made to compare as `predict` compares."""

import re
from dataclasses import dataclass

from antrules.errors import InputError, unknown_name

_UNQUOTABLE = re.compile(r"([\x00-\x1f\x7f\\])")
_TOKEN = re.compile(r"(?P<term>N?'(?:[^']|'')*'|\[(?:[^]]|]])*]|\d[\d.]*(?:e[-+]?\d+)?)|\w+")
_NUMBER_PATTERN = "'^ *[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)? *$'"
_DATE_PATTERN = "'^[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}([ T][0-9]{{2}}:[0-9:.]+Z?)?$'"
# SQLite's date functions round to milliseconds, so the fraction is set aside while they apply the time zone.
_ZONE = "ltrim(substr({0}, 20), '.0123456789')"
_DATE_IN_SQLITE = (
    f"CASE WHEN substr({{0}}, 20, 1) = '.' THEN datetime(substr({{0}}, 1, 19) || {_ZONE}) "
    f"|| substr(replace(substr({{0}}, 20), {_ZONE}, '') || '000000', 1, 7) ELSE datetime({{0}}) || '.000000' END"
)


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """Templates, in which {0} is a column or a literal.

    Attributes:
        number, date: An input column, made comparable: NaN as NULL, moments in UTC.
        microseconds: What `date` gives, as microseconds since 1970.
        text: A column of any type as text, with a collation that heeds case.
        numeral: As `text`, but a whole number has no fraction, however it is stored.
        exact, exact_literal: `text` and a text literal, made comparable where the collation is not enough.
        is_typed: Whether the cell is a number or a Boolean, and not text.
        is_number, is_date: Whether `number` or `date` reads the cell rightly. None where it fails on any other.
        failure: Stops the query when it is reached, and shows the message {0}. Its type, if any, is an integer.
        date_type: What to cast a failure to among dates, if it has a type.
        fence: Ends a subquery so that the planner does not copy its formulas into every use.
        exponent: What a decimal needs in order to be read as floating point.
        not_in_names: Characters that no column's name may hold.
        most_characters, most_view_characters, most_terms: Limits to a query. Terms are names and constants.
    """

    title: str
    double_type: str
    number: str
    date: str
    date_literal: str
    microseconds: str
    text: str
    numeral: str
    is_typed: str
    failure: str
    is_number: str | None = None
    is_date: str | None = None
    date_type: str | None = None
    exact: str = "{0}"
    exact_literal: str = "{0}"
    name_quotes: str = '""'
    text_literal: str = "'{0}'"
    character: str = "CHR({0})"
    concatenation: tuple[str, str] = ("({0})", " || ")
    booleans: tuple[str, str] = ("FALSE", "TRUE")
    least: str = "LEAST"
    greatest: str = "GREATEST"
    apostrophe: str = "''"
    backslashes_in_names: bool = False
    unquotable: re.Pattern[str] = _UNQUOTABLE
    misreads_decimals: bool = False
    exponent: str = ""
    fence: str = ""
    not_in_names: str = ""
    most_characters: int | None = None
    most_view_characters: int | None = None
    most_terms: int | None = None

    def name(self, name: str) -> str:
        opening = self.name_quotes[0]
        closing = self.name_quotes[1]
        if self.backslashes_in_names:
            return opening + name.replace("\\", "\\\\").replace(closing, "\\" + closing) + closing
        return opening + name.replace(closing, closing * 2) + closing

    def allowed_name(self, name: str) -> str:
        """For a column that the query makes up."""
        return "".join("_" if character in self.not_in_names else character for character in name)

    def string(self, text: str) -> str:
        """Backslashes and control characters are given by number: their meaning in quotes depends on settings."""
        parts = [
            self.character.format(ord(part)) if at % 2 else self.text_literal.format(part.replace("'", self.apostrophe))
            for at, part in enumerate(self.unquotable.split(text))
            if part or not at
        ]
        return parts[0] if len(parts) == 1 else self._joined(parts)

    def exact_string(self, text: str) -> str:
        return self.exact_literal.format(self.string(text))

    def real(self, number: float, exact: bool = False) -> str:
        text = repr(float(number))
        if exact and self.misreads_decimals and (spelt_out := _exact_quotient(float(number))):
            return f"({spelt_out} /* {text} */)"
        return text if "e" in text else text + self.exponent

    def numeric_literal(self, number: float) -> str:
        is_whole = float(number).is_integer() and abs(number) < 2**53
        return str(int(number)) if is_whole else self.real(number, exact=True)

    def fail(self, message: str, text: str) -> str:
        """Stop the query, with the message and then the value of the expression `text`."""
        return self.failure.format(self._joined([self.string(message), text]))

    def check_size(self, query: str, is_view: bool) -> None:
        most_characters = self.most_view_characters if is_view else self.most_characters
        if most_characters and len(query) > most_characters:
            raise self._too_large(len(query), "characters", most_characters, "a view" if is_view else "a query")
        if self.most_terms:
            n_terms = sum(token["term"] is not None for token in _TOKEN.finditer(query))
            if n_terms > self.most_terms:
                raise self._too_large(n_terms, "names and constants", self.most_terms, "an expression")

    def _too_large(self, size: int, unit: str, limit: int, place: str) -> InputError:
        return InputError(
            f"this model's SQL has {size:,} {unit}, and {self.title} allows {limit:,} in {place}; "
            "learn a smaller model, or score with antrules predict"
        )

    def _joined(self, parts: list[str]) -> str:
        template, joiner = self.concatenation
        return template.format(joiner.join(parts))


def find_dialect(given: str) -> Dialect:
    name = _ALIASES.get(given.lower(), given.lower())
    if name not in DIALECTS:
        raise unknown_name("SQL dialect", given, DIALECTS)
    return DIALECTS[name]


def _exact_quotient(number: float) -> str | None:
    """Exact arithmetic for a decimal that SQLite might read one bit off, which is rare and needs many digits."""
    mantissa, _, exponent = repr(number).partition("e")
    whole, _, fraction = mantissa.partition(".")
    places = len(fraction) - int(exponent or 0)
    digits = int(whole + fraction)
    if abs(digits) < 2**53 and 0 <= places <= 18:
        return None if places <= 4 else f"{digits}.0 / {10**places}"
    numerator, denominator = number.as_integer_ratio()
    if denominator > 1:
        operator = " / "
        shift = denominator.bit_length() - 1
    else:
        operator = " * "
        shift = max(numerator.bit_length() - 53, 0)
        numerator >>= shift
    factors = [2 ** min(rest, 62) for rest in range(shift, 0, -62)]
    return operator.join([f"CAST({numerator} AS REAL)", *map(str, factors)])


def _without_zeros(text: str) -> str:
    return f"REGEXP_REPLACE({text}, '[.]0+$', '')"


_SQLITE = Dialect(
    title="SQLite",
    double_type="REAL",
    number="CAST({0} AS REAL)",
    is_number="CAST({0} AS NUMERIC) = {0}",  # a bare cast makes 0 of a word
    date=_DATE_IN_SQLITE,
    # The date functions also accept a time of day, a day's number and 30 February.
    is_date="date(substr({0}, 1, 10), '+0 days') = substr({0}, 1, 10) AND datetime({0}) IS NOT NULL",
    date_literal="'{0}'",
    microseconds="strftime('%s', substr({0}, 1, 19)) * 1000000 + CAST(substr({0}, 21) AS INTEGER)",
    least="MIN",
    greatest="MAX",
    text="CAST({0} AS TEXT) COLLATE BINARY",
    numeral="CAST(CASE WHEN {0} = CAST({0} AS INTEGER) THEN CAST({0} AS INTEGER) ELSE {0} END AS TEXT)",
    is_typed="typeof({0}) IN ('integer', 'real')",
    failure="json_extract('0', {0})",  # the message is not a valid path
    character="char({0})",
    booleans=("0", "1"),
    misreads_decimals=True,
    fence="LIMIT -1 OFFSET 0",
)

_DUCKDB_TEXT = 'CAST({0} AS VARCHAR) COLLATE "binary"'
_DUCKDB = Dialect(
    title="DuckDB",
    double_type="DOUBLE",
    number="NULLIF(CAST({0} AS DOUBLE), CAST('NaN' AS DOUBLE))",
    date="make_timestamp(epoch_us({0}))",
    date_literal="TIMESTAMP '{0}'",
    microseconds="epoch_us({0})",
    text=_DUCKDB_TEXT,
    numeral=_without_zeros(_DUCKDB_TEXT),
    is_typed="typeof({0}) SIMILAR TO 'BOOLEAN|[A-Z]+INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL.*'",
    failure="error({0})",
    exponent="e0",
)

_POSTGRESQL_TEXT = 'CAST({0} AS TEXT) COLLATE "C"'
_POSTGRESQL = Dialect(
    title="PostgreSQL",
    double_type="DOUBLE PRECISION",
    number="NULLIF(CAST({0} AS DOUBLE PRECISION), 'NaN')",
    date="{0} + INTERVAL '0 seconds'",  # a date becomes a timestamp, and a time zone stays
    date_literal="'{0}+00'",
    microseconds="ROUND(EXTRACT(EPOCH FROM {0}) * 1000000)",
    text=_POSTGRESQL_TEXT,
    numeral=_without_zeros(_POSTGRESQL_TEXT),
    is_typed="pg_typeof({0}) IN ('bool', 'int2', 'int4', 'int8', 'float4', 'float8', 'numeric')",
    failure="CAST({0} AS INTEGER)",
    fence="OFFSET 0",
)

# MySQL's casts never fail: they give 0 or NULL, with a warning.
_MYSQL_TEXT = "CONVERT({0} USING utf8mb4) COLLATE utf8mb4_bin"
_MYSQL_IS_TYPED = "COERCIBILITY({0}) >= 5"
_MYSQL = Dialect(
    title="MySQL",
    double_type="DOUBLE",
    number="CAST({0} AS DOUBLE)",
    is_number=f"{_MYSQL_IS_TYPED} OR {_MYSQL_TEXT} REGEXP {_NUMBER_PATTERN}",
    date="CAST({0} AS DATETIME(6))",
    is_date=f"{_MYSQL_TEXT} REGEXP {_DATE_PATTERN} AND CAST({{0}} AS DATETIME(6)) IS NOT NULL",
    date_type="DATETIME(6)",
    date_literal="TIMESTAMP '{0}'",
    microseconds="TIMESTAMPDIFF(MICROSECOND, TIMESTAMP '1970-01-01 00:00:00', {0})",
    text=_MYSQL_TEXT,
    numeral=_without_zeros(_MYSQL_TEXT),
    exact="CAST({0} AS BINARY)",  # the collation ignores trailing spaces
    is_typed=_MYSQL_IS_TYPED,
    failure="(~0 + LENGTH({0}))",  # overflows, and the error quotes the expression
    name_quotes="``",
    text_literal="_utf8mb4'{0}'",
    character="CHAR({0} USING utf8mb4)",
    concatenation=("CONCAT({0})", ", "),
    exponent="e0",
    fence="LIMIT 18446744073709551615",
)

_SQLSERVER_TEXT = "CAST({0} AS NVARCHAR(MAX)) COLLATE Latin1_General_BIN2"
_SQLSERVER = Dialect(
    title="SQL Server",
    double_type="FLOAT",
    number="CAST({0} AS FLOAT)",
    is_number=f"TRY_CAST({{0}} AS FLOAT) IS NOT NULL AND {_SQLSERVER_TEXT} <> N''",  # a cast makes 0 of empty text
    date="CAST({0} AS DATETIMEOFFSET)",
    is_date="CONVERT(NVARCHAR(MAX), {0}, 126) LIKE N'[0-9][0-9][0-9][0-9]-%'",
    date_type="DATETIMEOFFSET",
    date_literal="CAST('{0} +00:00' AS DATETIMEOFFSET)",
    microseconds="DATEDIFF_BIG(MICROSECOND, CAST('1970-01-01 00:00:00 +00:00' AS DATETIMEOFFSET), {0})",
    text=_SQLSERVER_TEXT,
    numeral=(
        f"CASE WHEN {_SQLSERVER_TEXT} LIKE N'%.%0' AND {_SQLSERVER_TEXT} NOT LIKE N'%.%[^0]%' "
        f"THEN LEFT({_SQLSERVER_TEXT}, CHARINDEX(N'.', {_SQLSERVER_TEXT}) - 1) ELSE {_SQLSERVER_TEXT} END"
    ),
    exact="CAST({0} AS VARBINARY(MAX))",  # every collation ignores trailing spaces
    exact_literal="CAST({0} AS VARBINARY(MAX))",
    # Only text has the same bytes as its text. SQL_VARIANT_PROPERTY would refuse columns of the MAX types.
    is_typed=(
        "CAST({0} AS VARBINARY(MAX)) NOT IN "
        "(CAST(CAST({0} AS VARCHAR(MAX)) AS VARBINARY(MAX)), CAST(CAST({0} AS NVARCHAR(MAX)) AS VARBINARY(MAX)))"
    ),
    failure="CAST({0} AS INT)",
    name_quotes="[]",
    text_literal="N'{0}'",
    character="NCHAR({0})",
    concatenation=("({0})", " + "),
    booleans=("0", "1"),
    exponent="e0",
    most_terms=65_535,
)

_BIGQUERY = Dialect(
    title="BigQuery",
    double_type="FLOAT64",
    number="IF(IS_NAN(CAST({0} AS FLOAT64)), NULL, CAST({0} AS FLOAT64))",
    date="CAST({0} AS TIMESTAMP)",
    date_literal="TIMESTAMP '{0}+00'",
    microseconds="UNIX_MICROS({0})",
    text="COLLATE(CAST({0} AS STRING), '')",
    numeral="CAST({0} AS STRING)",
    is_typed="NOT STARTS_WITH(TO_JSON_STRING({0}), '\"')",
    failure="ERROR({0})",
    name_quotes="``",
    apostrophe="\\'",
    backslashes_in_names=True,
    not_in_names='!"$()*,./;?@[\\]^`{}~',
    most_characters=1024 * 1024,
    most_view_characters=256 * 1024,
)

_SNOWFLAKE = Dialect(
    title="Snowflake",
    double_type="DOUBLE",
    number="NULLIF(CAST({0} AS DOUBLE), CAST('NaN' AS DOUBLE))",
    date="CAST({0} AS TIMESTAMP_NTZ)",
    is_date="CAST({0} AS VARCHAR) LIKE '____-%'",  # a cast would take 03/04/2020 for 4 March
    date_type="TIMESTAMP_NTZ",
    date_literal="CAST('{0}' AS TIMESTAMP_NTZ)",
    microseconds="DATE_PART(EPOCH_MICROSECOND, {0})",
    text="COLLATE(CAST({0} AS VARCHAR), 'utf8')",
    numeral=_without_zeros("COLLATE(CAST({0} AS VARCHAR), '')"),  # patterns take no collation
    is_typed="NOT IS_VARCHAR(TO_VARIANT({0}))",
    failure="CAST({0} AS INTEGER)",
)

# Outside ANSI mode Spark's casts give NULL, and a moment without a zone is taken to be in the session's.
_SPARK_TEXT = "CAST(CAST(CAST({0} AS STRING) AS BINARY) AS STRING)"  # sheds the collation
_SPARK = Dialect(
    title="Spark",
    double_type="DOUBLE",
    number="NANVL(CAST({0} AS DOUBLE), NULL)",
    is_number="TRY_CAST({0} AS DOUBLE) IS NOT NULL",
    date=(
        "IF(typeof({0}) = 'timestamp', CAST({0} AS TIMESTAMP), "
        "CAST(CAST(CAST({0} AS TIMESTAMP_NTZ) AS STRING) || 'Z' AS TIMESTAMP))"
    ),
    is_date=f"{_SPARK_TEXT} RLIKE {_DATE_PATTERN} AND TRY_CAST({{0}} AS TIMESTAMP_NTZ) IS NOT NULL",
    date_literal="TIMESTAMP '{0}Z'",
    microseconds="unix_micros({0})",
    text=_SPARK_TEXT,
    numeral=(
        "IF(TRY_CAST({0} AS BIGINT) = TRY_CAST(CAST({0} AS STRING) AS DOUBLE), "
        f"CAST(TRY_CAST({{0}} AS BIGINT) AS STRING), {_SPARK_TEXT})"
    ),
    is_typed="typeof({0}) RLIKE '^(boolean|[a-z]*int|float|double|decimal.*)$'",
    failure="raise_error({0})",
    name_quotes="``",
    # An apostrophe's escape depends on settings, and Spark replaces ${name} even within quotes.
    unquotable=re.compile(r"([\x00-\x1f\x7f\\']|\$(?=\{))"),
    exponent="e0",
)

DIALECTS = {
    "sqlite": _SQLITE,
    "duckdb": _DUCKDB,
    "postgresql": _POSTGRESQL,
    "mysql": _MYSQL,
    "sqlserver": _SQLSERVER,
    "bigquery": _BIGQUERY,
    "snowflake": _SNOWFLAKE,
    "spark": _SPARK,
}
_ALIASES = {
    "postgres": "postgresql",
    "mariadb": "mysql",
    "mssql": "sqlserver",
    "tsql": "sqlserver",
    "databricks": "spark",
}
