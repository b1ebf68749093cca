#!/usr/bin/env python3
"""Plots what `baroclinic_wave --sensitivity` wrote, around the storm, as a PNG.

Needs xarray, matplotlib, and netCDF4 or scipy.
"""

import argparse
import sys
from pathlib import Path

import xarray as xr
from matplotlib.colors import CenteredNorm
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter
from plot_output import SECONDS_PER_DAY, latitude_label

# The sensitivity is shown for a gust that fills 100 km x 100 km x 1 km.
CUBIC_METRES = 1e13
WINDS = {"by_ua": "eastward", "by_va": "northward"}


def around_storm(data: xr.Dataset) -> xr.Dataset:
    """Gives the level that matters most, from 70 degrees west of the storm to 50 degrees east of it."""
    for name in ("ps", *WINDS):
        if name not in data:
            raise ValueError(f"it has no variable '{name}'")
    record = data.isel(time=-1)
    storm = record.isel(record["ps"].argmin(dim=["lat", "lon"]))
    level = (record["by_ua"] ** 2 + record["by_va"] ** 2).sum(["lat", "lon"]).argmax("z")
    west, latitude = float(storm["lon"]) - 70, float(storm["lat"])
    shifted = record.isel(z=level).assign_coords(lon=(record["lon"] - west) % 360 + west).sortby("lon")
    near: xr.Dataset = shifted.sel(lon=slice(west, west + 120), lat=slice(latitude - 35, latitude + 20))
    return near


def draw(record: xr.Dataset) -> Figure:
    figure = Figure(figsize=(10, 3.4), layout="constrained")
    day = float(record["time"]) / SECONDS_PER_DAY
    figure.suptitle(
        f"Isobars on day {day:g}, and their lowest pressure's sensitivity at {float(record['z']):.0f} m"
    )
    panels = figure.subplots(1, 2, sharey=True)
    norm = CenteredNorm(halfrange=CUBIC_METRES * max(float(abs(record[name]).max()) for name in WINDS))
    for axes, (name, direction) in zip(panels, WINDS.items(), strict=True):
        colours = axes.pcolormesh(
            record["lon"],
            record["lat"],
            CUBIC_METRES * record[name],
            norm=norm,
            cmap="RdBu_r",
            shading="gouraud",
        )
        isobars = axes.contour(
            record["lon"],
            record["lat"],
            record["ps"] / 100,
            range(900, 1060, 10),
            colors="black",
            linewidths=0.5,
        )
        axes.clabel(isobars, fontsize=7)
        axes.set_title(f"To the {direction} wind a day earlier", loc="left")
        axes.xaxis.set_major_formatter(FuncFormatter(lambda degrees, _: f"{degrees % 360:g}°E"))
        axes.yaxis.set_major_formatter(FuncFormatter(latitude_label))
    figure.colorbar(colours, ax=panels, label="Pa for 1 m/s in 10,000 km³")
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="the NetCDF file")
    parser.add_argument("--output", type=Path, help="the picture (default: the file's name with .png)")
    arguments = parser.parse_args()
    picture = arguments.output or arguments.file.with_suffix(".png")
    try:
        with xr.open_dataset(arguments.file, decode_times=False) as data:
            draw(around_storm(data)).savefig(picture, dpi=100)
    except (OSError, ValueError) as error:
        sys.exit(f"cannot plot {arguments.file}: {error}")
    print(f"wrote {picture}")


if __name__ == "__main__":
    main()
