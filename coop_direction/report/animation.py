"""A run's map as an animated GIF."""

from collections.abc import Iterator
from typing import IO

import numpy as np
from matplotlib import style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image, ImageColor

from coop_direction.errors import InputError
from coop_direction.report import headline, look
from coop_direction.report.record import Record
from coop_direction.report.series import Series
from coop_direction.report.swarm_map import SwarmMap, literal

PICTURES = 100
_MILLISECONDS = 80
_HOLD = 1500  # on the last picture, before the loop starts again


def write_gif(record: Record, file: IO[bytes]) -> None:
    series = Series(record)
    if not np.isfinite(series.poses[..., :2]).any():
        raise InputError("no positions were recorded, so there is nothing to animate")
    chosen = np.unique(np.linspace(0, len(record.frames) - 1, PICTURES).round().astype(int))
    with style.context("default"):
        palette = _palette(list(_pictures(series, chosen[[len(chosen) // 2, -1]].tolist())))
        first, *rest = (
            picture.quantize(palette=palette, dither=0)  # type: ignore[arg-type]
            for picture in _pictures(series, chosen.tolist())
        )
    durations = [_MILLISECONDS] * len(rest) + [_HOLD]
    first.save(
        file,
        "GIF",
        save_all=True,
        append_images=rest,
        duration=durations if rest else _HOLD,
        loop=0,
    )


def _palette(pictures: list[Image.Image]) -> Image.Image:
    """One palette for all pictures keeps the file small and the colours from flickering."""
    sheet = Image.fromarray(np.concatenate([np.asarray(picture) for picture in pictures]))
    named = (light for light, _ in look.PALETTE.values())
    common = (sheet.quantize(120).getpalette() or [])[: 3 * 120]
    palette = Image.new("P", (1, 1))
    palette.putpalette([*(part for name in named for part in ImageColor.getrgb(name)), *common])
    return palette


def _pictures(series: Series, frames: list[int]) -> Iterator[Image.Image]:
    figure = Figure(figsize=(7.2, 5.6), dpi=100)
    canvas = FigureCanvasAgg(figure)
    axes = figure.add_axes((0.07, 0.06, 0.9, 0.78))
    swarm_map = SwarmMap(axes, series)
    for artist in swarm_map.field(0):  # The legend then knows of it.
        artist.remove()
    swarm_map.legend(6)
    figure.text(0.07, 0.95, literal(headline.title(series.record)), size=10, color=look.INK)
    for image in axes.images:  # The walls go over the field.
        image.set_animated(True)
    canvas.draw()
    # Ticks and legend take most of a full drawing's time, and never change.
    backdrop = canvas.copy_from_bbox(figure.bbox)
    fixed = [*axes.images, *axes.patches, *axes.spines.values()]
    for at in frames:
        canvas.restore_region(backdrop)
        clock = f"{series.time[at]:.1f} s"
        artists = [
            *swarm_map.field(at),
            *swarm_map.paths(at),
            *swarm_map.swarm(at),
            *swarm_map.marks(at),
            axes.text(0.99, 0.96, clock, transform=axes.transAxes, ha="right", color=look.INK),
        ]
        for artist in sorted([*fixed, *artists], key=lambda artist: artist.get_zorder()):
            axes.draw_artist(artist)
        yield Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
        for artist in artists:
            artist.remove()
