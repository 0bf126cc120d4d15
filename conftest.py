"""For the tests, and for the examples in the package's docstrings."""

import os

import pytest
import torch

# Tests run side by side. Threads that wait for a busy core made one of them 30 times slower.
os.environ["OMP_NUM_THREADS"] = "1"
torch.set_num_threads(1)


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    """Every test starts from a cold cache and leaves the reader's alone."""
    monkeypatch.setenv("RADARXAI_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("RADARXAI_RESULTS", str(tmp_path / "results"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "user data"))  # no fetched data set
    for name in ("RADARXAI_JOBS", "RADARXAI_SCHEDULER"):
        monkeypatch.setenv(name, "")
