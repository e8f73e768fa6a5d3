from pathlib import Path

from antrules.model.storage.loading import load


def show(model: Path, /) -> None:
    """Print a saved model.

    Args:
        model: A file that `antrules fit -o` wrote.
    """
    print(load(model))
