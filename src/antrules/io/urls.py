"""The URL of a database, which shows itself only without its secrets."""

import os
import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote

_SCHEME = re.compile(r"(?:jdbc:)?[A-Za-z][\w+]+://")
_SETTINGS = re.compile(r"[?;&](?=\w+=)")
_SECRET_SETTING = re.compile(r"pass|pwd|secret|token|key|credential|odbc_connect", re.IGNORECASE)
# A path keeps only one of the two slashes.
_URL_IN_TEXT = re.compile(r"[A-Za-z][\w+]+:/.*", re.DOTALL)
_HIDDEN = "***"


class UrlParts(NamedTuple):
    """`place` is the host and the database. `password` is as it was typed."""

    scheme: str
    user: str | None
    password: str | None
    place: str
    settings: str


class Url(type(Path())):  # type: ignore[misc]
    """A URL where a path is expected. Only `secret_text` has the password, so printing it is always safe."""

    secret_text = ""

    def __str__(self) -> str:
        return without_secrets(self.secret_text) if self.secret_text else super().__str__()


def as_path(location: str | os.PathLike[str]) -> Path:
    """A `Url`, or an ordinary path."""
    if isinstance(location, Path):
        return location
    if not is_url(location):
        return Path(location)
    url = Url(without_secrets(str(location)))
    url.secret_text = str(location)
    return url


def is_url(location: object) -> bool:
    return isinstance(location, Url) or (isinstance(location, str) and bool(_SCHEME.match(location)))


def split_url(text: str) -> UrlParts:
    """A password may hold any character, unescaped: it ends at the last @ before the settings."""
    scheme, slashes, rest = re.split(r"(:/{1,2})", text, maxsplit=1)
    password_end = re.match(r"[^:/]*:(?!\d+/)[^@]*@", rest)
    start = _SETTINGS.search(rest, password_end.end() if password_end else 0)
    address = rest[: start.start()] if start else rest
    settings = rest[start.end() :] if start else ""
    if "@" not in address or address.startswith("/"):
        return UrlParts(scheme + slashes, None, None, address, settings)
    credentials, _, place = address.rpartition("@")
    user, colon, password = credentials.partition(":")
    return UrlParts(scheme + slashes, user, password if colon else None, place, settings)


def without_secrets(text: str) -> str:
    parts = split_url(text)
    return parts.scheme + ("" if parts.user is None else f"{parts.user}@") + parts.place


def hide_secrets(message: str, *texts: str) -> str:
    """The message without the passwords of any URLs in these texts, for words that others wrote."""
    for found in filter(None, map(_URL_IN_TEXT.search, texts)):
        for written in (found[0], str(Path(found[0]))):
            message = message.replace(written, without_secrets(found[0]))
        parts = split_url(found[0])
        settings = parse_qsl(parts.settings.replace(";", "&"))
        secrets = [parts.password or "", *(value for name, value in settings if _SECRET_SETTING.search(name))]
        for secret in filter(None, [*secrets, *map(unquote, secrets)]):
            message = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", _HIDDEN, message)
    return message
