"""The rows themselves: one feature with its interval, and a pair with its four cells."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch, Rectangle

from ..inputs import Floats
from .style import GREY, below, describe, fit_axis, legend, looks, short

if TYPE_CHECKING:
    from ..mac import MacTable

MOST_STEPS = 1000
MOST_VECTOR_POINTS = 2000
# Opaque, so that the legend matches: both, first only, second only and neither.
CELL_FILLS = "#F3E9A9", "#E4E4E4", "#E2EFF8", "white"


def distributions(
    ax: Axes,
    samples: Sequence[tuple[str, Floats]],
    interval: tuple[float, float],
    name: str,
    title: str,
) -> None:
    """Each sample's cumulative distribution, whose rise across the interval is its share there."""
    entries: list[tuple[Any, str]] = []
    for (label, values), look in zip(samples, looks(), strict=False):
        ranks = np.unique(np.linspace(0, len(values) - 1, min(len(values), MOST_STEPS)).round())
        steps = np.sort(values)[ranks.astype(int)]
        shares = np.r_[0, ranks + 1] / max(len(values), 1)
        (line,) = ax.step(
            np.r_[steps[:1], steps],
            shares if len(values) else [],
            where="post",
            color=look.colour,
            linestyle=look.dashes,
        )
        entries.append((line, label))
    limits = fit_axis(ax, "x", np.concatenate([values for _, values in samples]))
    low, high = np.clip(interval, *limits)
    if np.isfinite(interval).all():
        band = ax.axvspan(
            low, high, facecolor=CELL_FILLS[0], edgecolor=GREY, linewidth=0.6, alpha=0.6, zorder=0
        )
        entries.append((band, "Interval where they differ most"))
    ax.set(xlim=limits, ylim=(0, 1.02))
    describe(ax, title, name, "Share of rows at or below")
    legend(ax, entries, **below(ax))


def with_count(group: object, inside: int, size: int) -> str:
    """A group's name and how many of its rows are in the interval."""
    return f"{short(group, 22)}: {inside:,} of {size:,} inside"


def cells(ax: Axes, table: "MacTable", title: str) -> None:
    """The rows with the balls at which a MAC statistic is attained."""
    if len(table.split) == 1:
        _one_feature(ax, table, title)
        return
    (x, across, x_name), (y, up, y_name) = (_side(table, side) for side in (0, 1))
    entries: list[tuple[Any, str]] = []
    size = float(np.clip(4000 / len(x), 3, 26))
    for (code, group), look in zip(enumerate(table.cells.columns), looks(), strict=False):
        own = table.labels == code
        dots = ax.scatter(x[own], y[own], size, look.colour, marker=look.marker, zorder=3)
        dots.set(alpha=0.8, linewidth=0, rasterized=len(x) > MOST_VECTOR_POINTS)
        entries.append((dots, short(group, 18)))
    limits = {"xlim": fit_axis(ax, "x", x), "ylim": fit_axis(ax, "y", y)}
    (left, right), (bottom, top) = np.clip(across, *limits["xlim"]), np.clip(up, *limits["ylim"])
    edge: dict[str, Any] = {"edgecolor": GREY, "linewidth": 0.6}
    ax.axvspan(left, right, facecolor=CELL_FILLS[1], zorder=0, **edge)
    ax.axhspan(bottom, top, facecolor=CELL_FILLS[2], zorder=0, **edge)
    corner, sides = (left, bottom), (right - left, top - bottom)
    ax.add_patch(Rectangle(corner, *sides, facecolor=CELL_FILLS[0], zorder=1, **edge))
    ax.set(**limits)
    for fill, (first, second) in zip(CELL_FILLS, table.cells.to_numpy(), strict=True):
        entries.append((Patch(facecolor=fill, **edge), f"● {first:,}  ▲ {second:,}"))
    describe(ax, title, x_name, y_name)
    legend(ax, entries, **below(ax), ncols=3, handlelength=1.4)


def _one_feature(ax: Axes, table: "MacTable", title: str) -> None:
    values, interval, name = _side(table, 0)
    samples = [
        (with_count(group, counts.iloc[0], counts.sum()), values[table.labels == code])
        for code, (group, counts) in enumerate(table.cells.items())
    ]
    distributions(ax, samples, interval, name, title)


def _side(table: "MacTable", side: int) -> tuple[Floats, tuple[float, float], str]:
    """One ball as an axis: its feature, or the distance from its centre if it has several."""
    names, radius = table.split[side], table.radii[side]
    columns = np.flatnonzero([name in names for name in table.points.columns])
    if len(columns) > len(names) == 1:  # two features of one name
        columns = columns[[side]]
    values, centre = table.points.to_numpy()[:, columns], np.array(table.centre)[columns]
    if len(columns) == 1:
        name = names[0] if isinstance(names[0], str) else f"Feature {names[0]}"
        return values[:, 0], (centre[0] - radius, centre[0] + radius), short(name, 36)
    named = (
        ", ".join(short(name, 10) for name in names) if len(names) < 3 else f"{len(names)} features"
    )
    return np.hypot.reduce(values - centre, axis=1), (0, radius), f"Distance from centre on {named}"
