"""What the chapters on RDRD share: CFAR, the echo's size, the line, the folds and the training."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from radarxai import InputError, plots
from radarxai.experiments import measured as study
from radarxai.rangedoppler import read_rdrd
from radarxai.rangedoppler.clutter import find_line
from radarxai.rangedoppler.echo import cfar_threshold, describe_echo, over_floor
from radarxai.rangedoppler.network import lead
from radarxai.rangedoppler.sets import draw_apart
from radarxai.rangedoppler.training import acquisition_folds
from radarxai.settings import Settings
from radarxai.training import seeding
from tests.pretend_gpu import PretendGPU
from tests.rdrd_tree import made_up_files, write_zip
from tests.studies import stored


def noise(count, seed=0):
    return 10 * np.log10(np.random.default_rng(seed).exponential(size=(count, 11, 61))) - 113


def smoke(seed=0):
    return Settings(profile="smoke", device="cpu", seed=seed)


@pytest.fixture
def zipped(tmp_path):
    write_zip(tmp_path / "rdrd.zip", made_up_files(frames=4))
    return tmp_path / "rdrd.zip"


@pytest.mark.parametrize("share", [0.1, 0.01, 1e-4])
def test_the_threshold_is_the_exponential_distribution_s(share):
    ratio = stats.expon.isf(share) / stats.expon.median()
    assert cfar_threshold(share) == pytest.approx(10 * np.log10(ratio))


def test_cfar_keeps_its_rate_at_any_floor():
    maps = noise(1000) + np.linspace(-20, 20, 1000)[:, None, None]
    assert np.mean(over_floor(maps) > cfar_threshold(0.01)) == pytest.approx(0.01, rel=0.1)


@given(st.integers(0, 5), st.integers(0, 5), st.integers(0, 12), st.integers(0, 12))
def test_a_box_is_measured_exactly_and_a_far_echo_is_left_out(down, up, left, right):
    maps = np.full((1, 11, 61), -113.0)
    maps[0, 5 - down : 6 + up, 30 - left : 31 + right] = -83
    maps[0, :, 50] = -60
    assert describe_echo(maps).iloc[0].tolist() == [30, down + up + 1, left + right + 1]


@given(st.integers(0, 60), st.floats(-30, 30))
def test_a_line_is_found_where_it_is_unless_it_may_be_the_target(column, shift):
    maps = noise(2) + shift
    maps[0, :, column] = shift - 85
    has_line, found = find_line(maps)
    assert has_line.tolist() == [abs(column - 30) > 3, False]
    assert not has_line[0] or found[0] == column


def test_the_lead_ignores_what_all_logits_share():
    logits = torch.tensor([[1.0, 2.0, 6.0]])
    assert lead(logits, "person").item() == lead(logits + 9, "person").item() == 4.5
    assert lead(logits, "car").item() == -3


def test_without_the_whole_data_set_nothing_is_made_up(zipped):
    with pytest.raises(InputError, match="radarxai fetch rdrd"):
        study.load_crops(Settings())
    with pytest.raises(InputError, match=r"rdrd\.zip: it has 24 car crops; RDRD has 5,720"):
        study.load_crops(Settings(rdrd=zipped))
    with pytest.raises(InputError, match="no such zip or folder"):
        study.load_crops(Settings(rdrd=zipped.with_name("missing")))


def test_no_network_sees_a_crop_of_the_acquisitions_that_test_it(zipped, capsys):
    crops = read_rdrd(zipped)
    fold = acquisition_folds(crops)
    groups = {crop.tobytes(): group for crop, group in zip(crops.maps, crops.group, strict=True)}

    def watch(maps, rng):
        print(*{groups[crop.tobytes()] for crop in maps})
        return maps

    trained = study.cross_validate(crops, fold, smoke(), augment=watch)
    seen = [set(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert seen == [set(crops.group) - set(crops.group[fold == k]) for k in range(5)] * 2

    for k in range(5):  # and each fold is put to its own network
        trained.networks[1][k] = lambda x, k=k: torch.eye(5)[[k] * len(x)]
    np.testing.assert_array_equal(trained.predict(crops.maps)[1], fold)


def test_stored_networks_are_reused_for_the_same_inputs_alone(zipped):
    crops = read_rdrd(zipped)
    fold = acquisition_folds(crops) % 2

    def weight(fold=fold, seed=0, augment=None):
        trained = study.cross_validate(crops, fold, smoke(seed=seed), augment=augment)
        return trained.networks[0][0].head[1].weight.sum().item()

    first = weight()
    others = [
        weight(seed=1),
        weight(fold=1 - fold),
        weight(augment=lambda maps, rng: maps + 1),
        weight(augment=lambda maps, rng: maps + 20),
    ]
    assert len({first, *others}) == 5
    before = stored("cropnet")
    assert weight() == first and stored("cropnet") == before


@pytest.mark.skipif(torch.cuda.is_available(), reason="a real GPU needs no stand-in")
def test_training_mixes_no_devices(zipped, monkeypatch):
    crops = read_rdrd(zipped)
    monkeypatch.setattr(study, "checked_device", lambda _: "cuda")
    monkeypatch.setattr(seeding, "GPUS", ())
    with PretendGPU() as gpu:
        trained = study.cross_validate(crops, np.arange(len(crops)) % 2, smoke())
        assert trained.predict(crops.maps).shape == (2, len(crops))
    assert gpu.used


@pytest.mark.parametrize(("count", "single"), [(1, True), (99, True), (100, False)])
def test_a_mean_of_few_crops_counts_as_single_recordings(count, single):
    fig, axes = plots.figure(1, 2)
    plots.mean_crop(axes[0], noise(200))
    plots.mean_crop(axes[1], noise(count))
    assert plots.shows_single(fig) == single


def test_on_the_real_data_people_and_one_drone_flight_have_the_line(rdrd):
    crops = study.load_crops(Settings(rdrd=rdrd))
    has_line, _ = find_line(crops.maps)
    assert np.bincount(crops.target[has_line]).tolist() == [110, 323, 6186]  # as an exercise says
    assert set(crops.group[has_line & (crops.label == "drone")]) == {"Drones/13-48"}
    for seed in range(5):
        fold = acquisition_folds(crops, seed)
        assert len(set(zip(fold, crops.group, strict=True))) == 52
        assert len(set(zip(fold, crops.label, strict=True))) == 15


@pytest.mark.parametrize("seed", range(5))
def test_a_concept_and_its_pool_share_no_acquisition_and_both_have_every_class(zipped, seed):
    crops = read_rdrd(zipped)
    even = np.arange(len(crops)) % 2 == 0
    examples, pool = draw_apart(crops, even, ~even, np.random.default_rng(seed))
    assert even[examples].all() and not even[pool].any()
    assert not set(crops.group[examples]) & set(crops.group[pool])
    assert len(set(crops.label[examples])) == len(set(crops.label[pool])) == 3
