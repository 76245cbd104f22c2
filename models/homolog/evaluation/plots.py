"""Cumulative error curves as PNG."""

import io
import textwrap
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from matplotlib.figure import Figure

PANEL_INCHES = (4.8, 3.6)
PANELS_ACROSS = 3
DOTS_PER_INCH = 130
TITLE_CHARACTERS = 50


class Panel(NamedTuple):
    title: str
    label: str  # of the error axis
    thresholds: Sequence[float]
    curves: Mapping[str, Sequence[float]]  # for each method, the share of errors within each threshold


def plot_curves(panels: Sequence[Panel], description: str = "") -> bytes:
    across, down = min(len(panels), PANELS_ACROSS), -(-len(panels) // PANELS_ACROSS)
    figure = Figure(figsize=(across * PANEL_INCHES[0], down * PANEL_INCHES[1]), layout="constrained")
    for number, panel in enumerate(panels, 1):
        axes = figure.add_subplot(down, across, number)
        for method, shares in panel.curves.items():
            axes.plot(panel.thresholds, [100 * share for share in shares], label=method)
        axes.set_title(textwrap.fill(panel.title, TITLE_CHARACTERS), parse_math=False, fontsize="medium")
        axes.set(xlabel=panel.label, ylabel="share within that error (%)")
        axes.set(xlim=(0, panel.thresholds[-1]), ylim=(0, 101))
        axes.grid(alpha=0.3)
        axes.legend(loc="lower right")
    stream = io.BytesIO()
    figure.savefig(stream, format="png", dpi=DOTS_PER_INCH, metadata={"Description": description})
    return stream.getvalue()
