"""The plots of every benchmark and model card."""

import io
from collections.abc import Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_IN_LEGEND = 12


class Line(NamedTuple):
    """One curve, and perhaps the (recall, precision) to mark on it."""

    name: str
    recall: ArrayLike
    precision: ArrayLike
    mark: tuple[float, float] | None = None


def precision_recall(lines: Sequence[Line], title: str) -> bytes:
    """A PNG of the curves, over lines of equal F."""
    figure = _figure()
    axes = figure.subplots()
    grid = np.linspace(0.005, 1, 200)
    equal_f = 2 / (1 / grid + 1 / grid[:, None])
    contours = axes.contour(grid, grid, equal_f, np.arange(1, 10) / 10, colors="0.85")
    axes.clabel(contours, fmt="F = %.1f", fontsize=7, colors="0.55")
    drawn = [axes.plot(line.recall, line.precision)[0] for line in lines]
    for line, artist in zip(lines, drawn, strict=True):
        if line.mark:
            axes.plot(*line.mark, "o", color=artist.get_color())
    names = [_plottable(line.name) for line in islice(lines, _MOST_IN_LEGEND)]
    for text in axes.legend(drawn[: len(names)], names, loc="lower left").get_texts():
        text.set_parse_math(False)
    axes.set(xlim=(0, 1.01), ylim=(0, 1.01), xlabel="Recall", ylabel="Precision", aspect="equal")
    return _png(figure, title)


def confusion(shares: ArrayLike, names: Sequence[str], title: str) -> bytes:
    """A PNG of the share of each true class (row) that was taken for each class (column)."""
    figure = _figure()
    axes = figure.subplots()
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    labels = [_plottable(name[:24]) for name in names]
    look: dict[str, Any] = {"parse_math": False, "fontsize": min(9, 200 / len(names))}
    axes.set_xticks(range(len(names)), labels, rotation=90, **look)
    axes.set_yticks(range(len(names)), labels, **look)
    axes.set(xlabel="Taken for", ylabel="Truth")
    return _png(figure, title)


def _figure() -> "Figure":
    from matplotlib.figure import Figure  # Half a second, which serving need not spend.

    return Figure(figsize=(5, 5), dpi=120, layout="constrained")


def _png(figure: "Figure", title: str) -> bytes:
    figure.axes[0].set_title(_plottable(title), parse_math=False)
    figure.savefig(png := io.BytesIO(), format="png", metadata={"Software": None})
    return png.getvalue()


def _plottable(text: str) -> str:
    """The font has Latin, Greek and Cyrillic letters, and little else."""
    return "".join(c if c.isprintable() and ord(c) < 0x500 else "?" for c in text[:80])
