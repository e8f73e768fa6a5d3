from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from antrules.cli.console import announcing_compilation, notice
from antrules.cli.outputs import check_outputs


def contours(
    image: Path,
    /,
    *,
    output: Annotated[Path, Parameter(alias="-o")],
    threshold: float = 1.0,
    sigma: float = 1.0,
    iterations: int = 6,
    steps: int = 60,
    min_size: int = 5,
    seed: int = 0,
) -> None:
    """Trace the outlines of objects in an image.

    Args:
        image: A PNG, a JPEG or another common kind of image.
        output: The PNG to write: white contours on black.
        threshold: The least strength of a contour. Lower values keep more.
        sigma: The blur, in pixels. Raise it for large or noisy images.
        iterations: Waves of ants. With 0 there are none, and contrast alone decides.
        steps: The most pixels that an ant walks each way from its start.
        min_size: Contours of fewer pixels are dropped.
        seed: The same seed gives the same map.
    """
    from antrules.contours import find_contours

    check_outputs([output], [image])
    with announcing_compilation():
        found = find_contours(
            image,
            threshold=threshold,
            sigma=sigma,
            iterations=iterations,
            steps=steps,
            min_size=min_size,
            random_state=seed,
        )
    found.save(output)
    notice(f"Wrote {output}: {found.map.sum():,} of {found.map.size:,} pixels lie on contours.")
