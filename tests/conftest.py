import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from radarxai.doppler import simulate

ROOT = Path(__file__).parents[1]

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def measured():
    folder = os.environ.get("RADARXAI_TEST_DATA")
    if not folder:
        pytest.skip("RADARXAI_TEST_DATA does not name a folder of measured data")
    return ROOT / folder


@pytest.fixture(scope="session")
def rdrd(measured):
    return measured / "rdrd" / "real-doppler-raddar-database.zip"


@pytest.fixture(scope="session")
def simulated():
    return simulate(12)


@pytest.fixture
def archive(tmp_path):
    """Write a small archive of tones, one frequency a class. A key set to None is left out."""

    def write(file="tones.npz", **changes):
        rng = np.random.default_rng(0)
        label = np.arange(48) % 3
        tones = np.exp(2j * np.pi * np.outer(0.1 * label - 0.15, np.arange(256)))
        arrays = {
            "iq": tones + 0.3 * rng.normal(size=tones.shape),
            "sample_rate_hz": 500.0,
            "label": label,
            "group": np.arange(48) // 3,
        } | changes
        np.savez(tmp_path / file, **{k: v for k, v in arrays.items() if v is not None})
        return tmp_path / file

    return write
