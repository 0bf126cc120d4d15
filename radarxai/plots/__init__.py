"""Drawing. This is the only part of the package that imports matplotlib."""

from radarxai.plots.charts import intervals, matrix, seed_curves
from radarxai.plots.concepts import by_class, cai_timeline, cluster_bars, pictures, tcav_grid
from radarxai.plots.diagrams import (
    bcgdec_diagram,
    multi_domain_diagram,
    record_diagram,
    single_domain_diagram,
)
from radarxai.plots.maps import MapAxes, colourbar, draw_map, map_axes, skeleton
from radarxai.plots.rangeangle import (
    CLASS_COLOURS,
    MARKERS,
    class_legend,
    close_up,
    confidence_image,
    from_above,
    gallery,
    mark,
    range_angle,
    what_was_there,
)
from radarxai.plots.rangedoppler import CROP_COLOURS, by_acquisition, crop, mean_crop
from radarxai.plots.style import (
    GREY,
    OURS,
    colour,
    figure,
    line_of,
    shows_single,
    to_gif,
    to_png,
    to_pngs,
)

__all__ = [
    "CLASS_COLOURS",
    "CROP_COLOURS",
    "GREY",
    "MARKERS",
    "OURS",
    "MapAxes",
    "bcgdec_diagram",
    "by_acquisition",
    "by_class",
    "cai_timeline",
    "class_legend",
    "close_up",
    "cluster_bars",
    "colour",
    "colourbar",
    "confidence_image",
    "crop",
    "draw_map",
    "figure",
    "from_above",
    "gallery",
    "intervals",
    "line_of",
    "map_axes",
    "mark",
    "matrix",
    "mean_crop",
    "multi_domain_diagram",
    "pictures",
    "range_angle",
    "record_diagram",
    "seed_curves",
    "shows_single",
    "single_domain_diagram",
    "skeleton",
    "tcav_grid",
    "to_gif",
    "to_png",
    "to_pngs",
    "what_was_there",
]
