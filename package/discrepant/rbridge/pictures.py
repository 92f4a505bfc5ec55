"""Plots as pixels, for R to draw on its own graphics device."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

# On a smaller canvas the labels would crowd out the data, so the whole picture shrinks instead.
LEAST_INCHES = 5.2, 3.4


def plot(data: Any = None, *, inches: list[float], resolution: float, **options: Any) -> Any:
    """A result's plot."""
    from .. import display

    if data is not None:
        options["data"] = data
    return _pixels(partial(display.plot, **options), inches, resolution)


def plot_sensitivity(*, inches: list[float], resolution: float, **options: Any) -> Any:
    """The plot of some kernels' sensitivity."""
    from .. import display

    return _pixels(partial(display.plot_sensitivity, **options), inches, resolution)


def _pixels(draw: Callable[..., Any], inches: list[float], resolution: float) -> dict[str, Any]:
    """Opaque RGBA pixels row by row, each as one integer, which is R's nativeRaster."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    zoom = max(1, *np.divide(LEAST_INCHES, inches))
    size = zoom * inches[0], zoom * inches[1]
    canvas = FigureCanvasAgg(Figure(size, resolution / zoom, layout="constrained", facecolor="w"))
    draw(figure=canvas.figure)
    canvas.draw()
    pixels = np.asarray(canvas.buffer_rgba())
    return {"pixels": pixels.view("<i4").ravel(), "shape": pixels.shape[:2]}
