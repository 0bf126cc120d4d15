"""Drawing. This is the only part of the package that imports matplotlib."""

from radarxai.plots.charts import intervals, matrix, seed_curves, verdict_bars
from radarxai.plots.diagrams import multi_domain_diagram, single_domain_diagram
from radarxai.plots.maps import MapAxes, colourbar, draw_map, map_axes, skeleton
from radarxai.plots.style import GREY, OURS, colour, figure, line_of, to_png

__all__ = [
    "GREY",
    "OURS",
    "MapAxes",
    "colour",
    "colourbar",
    "draw_map",
    "figure",
    "intervals",
    "line_of",
    "map_axes",
    "matrix",
    "multi_domain_diagram",
    "seed_curves",
    "single_domain_diagram",
    "skeleton",
    "to_png",
    "verdict_bars",
]
