"""Range-angle radar: the ROD2021 sensor and data, the RECORD detector, and basic concepts."""

from radarxai.rangeangle.io.checkpoint import load_record
from radarxai.rangeangle.io.labels import read_labels
from radarxai.rangeangle.io.rod2021 import open_rod2021, write_simulated
from radarxai.rangeangle.record import Record
from radarxai.rangeangle.scoring import score_detections
from radarxai.rangeangle.sensor import adc_to_map
from radarxai.rangeangle.sequence import CLASSES, RadarSequence
from radarxai.rangeangle.simulation.scenes import Scene, random_scene

__all__ = [
    "CLASSES",
    "RadarSequence",
    "Record",
    "Scene",
    "adc_to_map",
    "load_record",
    "open_rod2021",
    "random_scene",
    "read_labels",
    "score_detections",
    "write_simulated",
]
