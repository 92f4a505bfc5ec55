"""h(γ): how well each kernel and bandwidth sees a difference in covariance alone."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from discrepant_symbolic import as_kernel, h_at

from ..inputs import InputError, check_number
from .canvas import panels
from .names import short
from .style import GREY, below, describe, legend, looks, plain_log_ticks

PAPER_KERNELS = "gaussian", "laplacian", "rational_quadratic", "energy"
RELATIVE_BANDWIDTHS = np.geomspace(0.1, 10, 201)


def plot_sensitivity(
    kernels: Any = PAPER_KERNELS,
    mean_squared_distance: float | None = None,
    *,
    ax: Axes | None = None,
    figure: Any = None,
) -> Axes:
    """Draw h(γ) for some kernels. Where only covariances differ, power rises with it.

    Parameters
    ----------
    kernels
        Names, formulas, `Kernel` objects or derivations; one, or a list.
    mean_squared_distance
        C = 2 tr Σ, which is about the median bandwidth. Without it both axes are in units of C,
        and the picture holds for any data.
    ax, figure
        Where to draw, as for `plot`.

    References
    ----------
    Yan and Zhang (2023), Biometrika 110, 411–430, Table 4.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> ax = plot_sensitivity(["gaussian", "1/(1 + x)"], figure=Figure())
    >>> ax.get_xlabel()
    'Bandwidth γ / C'
    """
    (ax,) = panels(1, ax, figure)
    sensitivity(ax, kernels, mean_squared_distance)
    return ax


def sensitivity(ax: Axes, kernels: Any, mean_squared_distance: float | None = None) -> None:
    """The panel of `plot_sensitivity`."""
    given = kernels if isinstance(kernels, list | tuple | np.ndarray) else [kernels]
    if not len(given):
        raise InputError("`kernels=` is empty. Name at least one, such as 'gaussian'.")
    is_relative = mean_squared_distance is None
    unit = 1.0 if is_relative else check_number("mean_squared_distance", mean_squared_distance)
    bandwidths = unit * RELATIVE_BANDWIDTHS
    entries, curves = [], []
    for item, look in zip(given, looks(), strict=False):
        kernel = as_kernel(getattr(item, "kernel", item))
        with np.errstate(all="ignore"):  # h has a pole wherever the kernel is flat
            curves.append(h := np.array([_h(kernel, gamma, unit) for gamma in bandwidths]))
        (line,) = ax.plot(bandwidths, h, color=look.colour, linestyle=look.dashes)
        entries.append((line, short(kernel, 44)))
    ax.axvline(unit, color=GREY, linewidth=0.8, zorder=0)
    ax.set(xscale="log", xlim=bandwidths[[0, -1]])
    plain_log_ticks(ax.xaxis)
    _scale_heights(ax, np.concatenate(curves), unit)
    names = ("Bandwidth γ / C", "C h(γ)") if is_relative else ("Bandwidth γ", "h(γ)")
    describe(ax, "Sensitivity to a difference in covariance", *names)
    legend(ax, entries, **below(ax))


def _h(kernel: Any, bandwidth: float, unit: float) -> float:
    value = float(h_at(kernel, bandwidth, unit))
    return value if np.isfinite(value) else np.nan


def _scale_heights(ax: Axes, heights: Any, unit: float) -> None:
    if (heights > 0).all():
        ax.set_yscale("log")
        plain_log_ticks(ax.yaxis)
    elif np.nanmax(np.abs(heights), initial=0) > 12 / unit:
        ax.set_ylim(max(np.nanmin(heights), -12 / unit) - 0.5 / unit, 12 / unit)
