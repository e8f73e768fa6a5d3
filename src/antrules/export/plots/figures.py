"""Making and saving matplotlib figures."""

from pathlib import Path
from typing import Any

from antrules.errors import import_extra, unknown_name
from antrules.io.files import FilePath, atomic_write


def new_figure(width: float, height: float, dpi: float = 130, layout: str | None = "constrained") -> Any:
    return import_extra("matplotlib.figure", "plots").Figure((width, height), dpi=dpi, layout=layout)


def save_figure(figure: Any, path: FilePath) -> None:
    if (kind := Path(path).suffix.lower()[1:]) not in ("png", "svg", "pdf"):
        raise unknown_name("picture format", kind, ["png", "svg", "pdf"])
    with atomic_write(path, "wb") as stream:
        figure.savefig(stream, format=kind)
