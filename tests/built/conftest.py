"""Tests of what a build leaves behind, and of the ways to get the book. `.ci/run` runs them."""

import os
import sys
from pathlib import Path

import pytest

BUILD_CACHE = os.environ.get("RADARXAI_CACHE", "")


def pytest_addoption(parser):
    parser.addoption("--site", default="_build/html", help="a built site")
    parser.addoption("--smoke", help="the --out folder of a whole build at the smoke profile")


@pytest.fixture
def smoke(request, monkeypatch):
    """That build's folder. Its cache is used too, so nothing is trained again."""
    folder = request.config.getoption("--smoke") or pytest.skip("--smoke is not given")
    monkeypatch.setenv("RADARXAI_CACHE", BUILD_CACHE)
    return Path(folder)


@pytest.fixture(autouse=True)
def activated(monkeypatch):
    """This environment's programs and kernel come first."""
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("JUPYTER_PATH", str(Path(sys.prefix, "share", "jupyter")))
