"""The networks that come with the book: when they are used, and what they score."""

import json
from dataclasses import replace

import pytest

from radarxai.experiments import concepts, discovery, profiles
from radarxai.experiments.concepts import ConceptStudy
from radarxai.experiments.pretrained import FOLDER, file_of
from radarxai.results.folder import write_csv
from radarxai.settings import Settings
from tools.pretrain import RECORDED, scores

NETWORKS = ("detector", "autoencoder", "one-site autoencoder")


@pytest.fixture(scope="module")
def study():
    return ConceptStudy(Settings(device="cpu"))


def test_they_are_small_and_hold_no_pickle():
    names = {path.name for path in FOLDER.iterdir()}
    assert names == {"scores.json", *(file_of(name).name for name in NETWORKS)}
    assert sum(path.stat().st_size for path in FOLDER.iterdir()) <= 5e6


def test_the_default_run_loads_them_and_they_score_what_was_recorded(study, monkeypatch):
    for module in (concepts, discovery):
        monkeypatch.delattr(module, "run_jobs")  # nothing may train
    for name in NETWORKS:
        assert "comes with the book" in study.origin_of(name), "run: python tasks.py pretrain"
    recorded = json.loads(RECORDED.read_text(encoding="utf-8"))
    assert scores(study) == pytest.approx(recorded, abs=0.003)


def test_any_other_run_trains_its_own(study, tmp_path, monkeypatch):
    def example_in(part):
        row = study.parts[part][0].labels[20:25].assign(sequence=study.parts[part][0].name)
        write_csv(row.drop(columns="label").assign(concept="mine"), tmp_path / f"{part}.csv")
        return tmp_path / f"{part}.csv"

    def shipped(**changes):
        other = ConceptStudy(replace(study.settings, **changes))
        return [other.shipped(name) is not None for name in NETWORKS]

    assert shipped(concepts=example_in("concepts")) == [True] * 3
    for changes in (
        {"retrain": True},
        {"seed": 1},
        {"profile": "smoke"},
        {"concepts": example_in("train")},
    ):
        assert shipped(**changes) == [False] * 3, changes

    laptop = profiles.PROFILES["laptop"]
    wider = replace(laptop.concepts, design=replace(laptop.concepts.design, width=16))
    monkeypatch.setitem(profiles.PROFILES, "laptop", replace(laptop, concepts=wider))
    assert shipped() == [False] * 3
