"""Broken runs go on from their last epoch, and end as if they had never stopped."""

import subprocess
import sys
import time
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from torch import nn

from radarxai.concepts import BCGDEC, train_autoencoder
from radarxai.doppler.networks import MultiDomain
from radarxai.experiments.profiles import get_profile
from radarxai.rangeangle.detector import train_detector
from radarxai.rangeangle.simulation.scenes import random_scene
from radarxai.settings import Settings
from radarxai.training import Recipe, checkpoints, fit
from radarxai.training.weights import weights_of


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape).astype("f4"), np.arange(shape[0]) % 2


def classifier(build, recipe, shape, checkpoint):
    x, y = noise(*shape)
    model, curves = fit(build, (x, y), (x, 1 - y), recipe, checkpoint=checkpoint)
    return curves | weights_of(model)


def detector(checkpoint):
    design = get_profile("smoke").concepts.design
    design = replace(design, flips=("time", "angle"), recipe=replace(design.recipe, epochs=3))
    sequence = random_scene(["car"]).sequence("one")
    model, curves = train_detector([sequence], [(sequence, 20)], design, checkpoint=checkpoint)
    return curves | weights_of(model)


def clustering(checkpoint):
    x, y = noise(40, 8, 8)
    model = BCGDEC(3, threshold=0, epochs=2, tries=2, pretrain_epochs=2)
    with pytest.warns(UserWarning, match="none of 2 tries"):
        model.fit(x, y, checkpoint=checkpoint)
    return model.history_._asdict() | {"entropies": model.entropies_} | weights_of(model.model_)


RUNS = {
    "pairs of encoders, and a plateau": partial(
        classifier,
        partial(MultiDomain, 5, 2, size=8, widths=(2, 2)),
        Recipe(6, 0.01, patience=1),
        (40, 5, 8, 8),
    ),
    "dropout, and an early stop": partial(
        classifier,
        lambda: nn.Sequential(nn.Dropout(0.2), nn.Linear(30, 2)),
        Recipe(30, 0.1, schedule="steps", patience=1, stop_after=3),
        (40, 30),
    ),
    "flips, and Muon": detector,
    "pretraining, and two tries": clustering,
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", RUNS)
def test_a_run_that_is_stopped_after_every_epoch_ends_as_an_unbroken_one(
    name, tmp_path, monkeypatch
):
    unbroken, save, saved = RUNS[name](None), checkpoints.save, []

    def save_and_stop(folder, epochs, state):
        assert (folder, epochs) not in saved, "an epoch was trained twice"
        save(folder, epochs, state)
        saved.append((folder, epochs))
        raise KeyboardInterrupt

    monkeypatch.setattr(checkpoints, "save", save_and_stop)
    resumed = None
    while resumed is None:
        try:
            resumed = RUNS[name](tmp_path / "run")
        except KeyboardInterrupt:
            continue
    assert len(saved) >= 3
    np.testing.assert_equal(resumed, unbroken)


def test_a_damaged_checkpoint_gives_way_to_the_one_before(tmp_path):
    run = RUNS["pairs of encoders, and a plateau"]
    whole = run(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["5.epoch", "6.epoch"]
    damaged = bytearray((tmp_path / "6.epoch").read_bytes())
    damaged[len(damaged) // 2] ^= 1
    (tmp_path / "6.epoch").write_bytes(damaged)
    assert len(checkpoints.load(tmp_path)["curves"]["train loss"]) == 5
    np.testing.assert_equal(run(tmp_path), whole)


STEP = """
import sys
from dataclasses import replace
import numpy as np
from radarxai.experiments.doppler import DopplerStudy
from radarxai.settings import Settings
from radarxai.training import Recipe, checkpoints

save = checkpoints.save
checkpoints.save = lambda *given: (save(*given), print(given[1], flush=True))
study = DopplerStudy(Settings(profile="smoke", doppler_data=sys.argv[1], device="cpu"))
study.profile = replace(study.profile, single=Recipe(60, 3e-3))
np.save(sys.argv[2], study.single(["Real"])["Real"]["clean"])
"""


def start(path, out):
    command = [sys.executable, "-c", STEP, str(path), str(out)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def test_a_killed_process_is_resumed_by_two_that_share_the_work(
    archive, tmp_path, monkeypatch, capsys
):
    def here(out):
        with monkeypatch.context() as patch:
            patch.setattr(checkpoints, "save", checkpoints.save)  # the script replaces it
            patch.setattr(sys, "argv", ["", path, out])
            exec(STEP, {"__name__": "__main__"})
        return capsys.readouterr().out.split()

    path = archive()
    with start(path, tmp_path / "killed") as killed:
        epochs = [killed.stdout.readline() for _ in range(10)]
        time.sleep(0.005)  # into the middle of something
        killed.kill()
        epochs += killed.stdout.readlines()
    assert killed.returncode and list(Settings().cache.glob("network-*.run/*.epoch"))

    with start(path, tmp_path / "first") as first:
        epochs.append(first.stdout.readline())  # it is at work, and now this process joins in
        epochs += here(tmp_path / "second")
        epochs += first.stdout.readlines()
    assert first.returncode == 0 and not list(Settings().cache.glob("*.run"))
    assert len(epochs) in (119, 120)  # the kill may fall between a checkpoint and its line

    monkeypatch.setenv("RADARXAI_CACHE", str(tmp_path / "other"))
    assert len(here(tmp_path / "unbroken")) == 120
    for name in ("first", "second"):
        assert np.array_equal(*(np.load(tmp_path / f"{n}.npy") for n in (name, "unbroken")))


def test_a_checkpoint_folder_is_never_reused_for_other_data_or_settings(tmp_path):
    x = np.random.default_rng(0).normal(size=(2, 40, 8, 8))
    trained = [train_autoencoder(x[0], epochs=1, seed=seed)[0] for seed in (0, 1)]
    cases = [
        (x[0], None, {}),
        (x[1], None, {}),
        (x[1], {"far": x[0] + 5}, {}),
        (x[1], None, {"n_clusters": 4}),
        *((x[1], None, {"autoencoder": autoencoder}) for autoencoder in trained),
    ]
    for pictures, concepts, settings in cases:
        model = BCGDEC(3, epochs=2, pretrain_epochs=1).set_params(**settings)
        alone = model.fit(pictures, concepts=concepts).history_.z
        shared = model.fit(pictures, concepts=concepts, checkpoint=str(tmp_path)).history_.z
        np.testing.assert_array_equal(shared, alone)
