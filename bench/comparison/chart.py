"""Draws the bar chart of the tendency's times. The same results always give the same SVG."""

from io import StringIO

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from results import GPU_SETTINGS, ONE_THREAD, PEERS, PER_POINT, Results, format_time

LABELS = {
    "floor": "moving the bytes",
    "hand_written": "by hand",
    "fused": "fuse",
    "unfused": "fuse, unfused",
    **PEERS,
    "eigen": "Eigen",
}
GEOMETRIES = {"": "geometry factored", PER_POINT: "geometry at every point"}
# Each pair has one colour for each geometry.
FUSE_COLOURS = ("#1f5fa8", "#8ab6e6")
OTHER_COLOURS = ("#5f6670", "#c0c5cc")
BAR_HEIGHT = 0.38
# Without a salt, the names of the SVG's elements are random.
STYLE = {"svg.hashsalt": "fuse", "font.size": 9, "axes.titlesize": 10}


def draw_panel(axes: Axes, results: Results, setting: str) -> None:
    variants = [name for name in LABELS if any(results.best(setting, name + end) for end in GEOMETRIES)]
    for row, variant in enumerate(variants):
        colours = FUSE_COLOURS if variant == "fused" else OTHER_COLOURS
        for place, (suffix, colour) in enumerate(zip(GEOMETRIES, colours, strict=True)):
            if seconds := results.best(setting, variant + suffix):
                bars = axes.barh(row + (place - 0.5) * BAR_HEIGHT, seconds, BAR_HEIGHT, color=colour)
                axes.bar_label(bars, [format_time(setting, seconds)], padding=3, fontsize=8)
    axes.set_title(results.heading(setting), loc="left", fontweight="bold")
    axes.set_yticks(range(len(variants)), [LABELS[variant] for variant in variants])
    axes.set_ylim(len(LABELS) - 1.5, -0.5)  # No device has all the peers.
    axes.margins(x=0.25)
    axes.set_xticks([])
    axes.tick_params(length=0)
    axes.spines[["top", "right", "bottom"]].set_visible(False)


def make_chart(results: Results) -> str:
    measured = {time.setting for time in results.times}
    settings = [setting for setting in (*GPU_SETTINGS.values(), ONE_THREAD) if setting in measured]
    if not settings:
        raise ValueError("there are no times to draw")
    with matplotlib.style.context(["default", STYLE]):
        figure = Figure(figsize=(max(3.4 * len(settings), 6), 3.7), layout="constrained")
        for axes, setting in zip(figure.subplots(1, len(settings), squeeze=False)[0], settings, strict=True):
            draw_panel(axes, results, setting)
        hardware = " and ".join(name for name in (results.gpu, results.cpu) if name)
        figure.suptitle(f"Time of one implicit tendency on 86,400 columns of 63 levels\n{hardware}", size=10)
        shades = [Patch(color=colour) for colour in OTHER_COLOURS]
        figure.legend(shades, GEOMETRIES.values(), loc="outside lower center", ncols=2, frameon=False)
        svg = StringIO()
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return svg.getvalue()
