"""Fills the HTML templates. Whatever goes into a page is escaped, so a user's text stays text."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from antrules.export.figures.formats import FORMATS, visible
from antrules.export.palette import colour
from antrules.export.report.drawing import Drawing


def render(template: str, **context: Any) -> str:
    """A page from a file in `templates`. Each of `FORMATS` is a filter there."""
    return _environment().get_template(template).render(context)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("antrules.export.report"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(FORMATS)
    environment.globals.update(colour=colour, drawing=Drawing)
    return environment


def _visible(value: Any) -> Any:
    return visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value
