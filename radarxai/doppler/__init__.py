"""Micro-Doppler: a simulator, readers, input formats and networks (Czerkawski et al., 2022)."""

from radarxai.doppler.classifier import Classifier
from radarxai.doppler.io.archive import write_archive
from radarxai.doppler.io.dat import read_dat, write_dat
from radarxai.doppler.io.dca1000 import read_dca1000
from radarxai.doppler.io.loading import load_recordings
from radarxai.doppler.recordings import ACTIVITIES, Recordings
from radarxai.doppler.simulation.dataset import plan, simulate, write_simulated
from radarxai.doppler.simulation.scenes import simulate_scene
from radarxai.doppler.transform import Transform, doppler_time

__all__ = [
    "ACTIVITIES",
    "Classifier",
    "Recordings",
    "Transform",
    "doppler_time",
    "load_recordings",
    "plan",
    "read_dat",
    "read_dca1000",
    "simulate",
    "simulate_scene",
    "write_archive",
    "write_dat",
    "write_simulated",
]
