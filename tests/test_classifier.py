"""A classifier from a reader's folder: it learns, is saved, and says the same in a new process."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file
from sklearn.model_selection import cross_val_score

from radarxai import InputError
from radarxai.concepts import tcav
from radarxai.doppler import Classifier, load_recordings

FORMATS = Path(__file__).with_name("formats")
LABELS = ["coming", "going"] * 12


def tones(seed, count=24):
    """They come and go by turns, and differ in length."""
    rng = np.random.default_rng(seed)
    signals = []
    for i in range(count):
        time = np.arange(rng.integers(300, 500)) / 500
        tone = np.exp(2j * np.pi * (-1) ** i * rng.uniform(40, 60) * time)
        signals.append(30 + tone + 0.1 * rng.normal(size=(len(time), 2)) @ [1, 1j])
    return signals


@pytest.fixture(scope="module")
def model():
    return Classifier(epochs=30, sample_rate_hz=500).fit(tones(0), LABELS)


@pytest.mark.parametrize("format", ["Timeline", "Polar (U)"])
def test_a_new_process_predicts_the_same_for_unlabelled_files(tmp_path, format):
    for folder, signals in [
        *zip(LABELS, tones(0), strict=True),
        *(("../new", x) for x in tones(1)),
    ]:
        (place := tmp_path / "mine" / folder).mkdir(parents=True, exist_ok=True)
        np.save(place / f"{len(list(place.iterdir())):02}.npy", signals)
    recordings = load_recordings(tmp_path / "mine", sample_rate_hz=500, band_hz=100)
    model = Classifier(format, epochs=40).fit(recordings)
    model.save(tmp_path / "model.safetensors")
    program = """
from radarxai.doppler import Classifier, load_recordings
model = Classifier.load("model.safetensors")
print(model.predict_proba(load_recordings("new", sample_rate_hz=500)).tolist())
"""
    there = json.loads(subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path))
    np.testing.assert_allclose(there, model.predict_proba(tones(1)), atol=1e-5)
    assert format != "Timeline" or model.score(tones(1), LABELS) == 1


def test_a_recording_s_answer_does_not_depend_on_its_company(model):
    signals = tones(1, 4)
    alone = np.concatenate([model.predict_proba([signal]) for signal in signals])
    np.testing.assert_allclose(alone, model.predict_proba(signals), atol=1e-5)


def test_scikit_learn_can_cross_validate_it():
    model = Classifier("Magnitude", epochs=30, size=32, sample_rate_hz=500)
    assert cross_val_score(model, tones(0), [3, 7] * 12, cv=2).min() == 1


def test_its_network_goes_into_tcav_with_the_names_of_the_classes(model):
    x = model.inputs(tones(2, 60))
    table = tcav(model.network_, "blocks.3", {"up": x[:40:2]}, x[1::2], {"coming": x[40:]})
    assert table["score"].item() == 1 and table["significant"].item()


def test_other_kinds_of_data_are_refused(model, tmp_path):
    np.save(tmp_path / "a.npy", tones(1)[0])
    with pytest.raises(ValueError, match="sample_rate_hz was 500; here it is 1000"):
        model.predict(load_recordings(tmp_path, sample_rate_hz=1000))
    maps = np.random.default_rng(0).random((4, 16, 16))
    with pytest.raises(ValueError, match="kind was iq"):
        model.predict(maps)
    with pytest.raises(ValueError, match="needs phase"):
        Classifier("Real").fit(maps, [0, 1, 0, 1])


def test_files_are_neither_overwritten_nor_trusted(model, tmp_path):
    (path := tmp_path / "a").write_text("mine")
    with pytest.raises(FileExistsError):
        model.save(path)
    with pytest.raises(InputError, match="not a classifier"):
        Classifier.load(path)
    save_file({}, path, {"radarxai": '{"version": 2}'})
    with pytest.raises(InputError, match="later radarxai"):
        Classifier.load(path)


@pytest.mark.parametrize("name", ["timeline", "paper"])
def test_a_file_of_version_1_still_gives_its_answers(name):
    """Both were trained briefly on `tones(0)`, so their confidences follow the preprocessing."""
    model = Classifier.load(FORMATS / f"classifier-1-{name}.safetensors")
    expected = json.loads((FORMATS / "classifier-1.json").read_text())[name]
    np.testing.assert_allclose(model.predict_proba(tones(1, 6))[:, 0], expected, atol=2e-3)
