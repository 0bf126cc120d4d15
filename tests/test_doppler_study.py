import numpy as np
import pytest
import torch

from radarxai import InputError
from radarxai.doppler import Transform, doppler_time, training
from radarxai.doppler.formats import representations, stack
from radarxai.experiments.doppler import DopplerStudy
from radarxai.settings import Settings
from tests.studies import stored


def smoke(path, seed=0):
    return DopplerStudy(Settings(profile="smoke", doppler_data=path, seed=seed))


def test_a_step_runs_once_and_again_when_anything_behind_it_changes(archive, monkeypatch):
    def scores(path, seed=0, by_group=False, **choices):
        before = stored("network")
        study = smoke(path, seed).under(**choices)
        result = study.single(["Real"], by_group=by_group)["Real"]["0 dB"]
        return result, len(stored("network") - before)

    path = archive()
    first, count = scores(path)
    again, recount = scores(path)
    assert (count, recount) == (2, 0) and np.array_equal(first, again)
    for change in (
        {"seed": 1},
        {"by_group": True},
        {"reference": "window"},
        {"noisy_training": True},
        {"scale": "rms"},
        {"augment": True},
    ):
        result, count = scores(path, **change)
        assert count == 2 and not np.array_equal(result, first)
    assert scores(archive(label=np.arange(48) % 2))[0].shape[-1] == 2  # the same path, other data
    result, count = scores(path, noise="map")  # only the test differs
    assert count == 0 and not np.array_equal(result, first)
    monkeypatch.setattr(training, "SHIFT", 0.2)  # as if the code were edited
    assert scores(path)[1] == 2


def test_a_damaged_entry_is_computed_again(archive):
    first = smoke(path := archive()).single(["Real"])["Real"]["clean"]
    for entry in Settings().cache.glob("*.npz"):
        entry.write_bytes(entry.read_bytes()[:-100])
    assert np.array_equal(smoke(path).single(["Real"])["Real"]["clean"], first)


def test_test_recordings_play_no_part_in_training(archive):
    study = smoke(archive())
    iq = np.stack(study.recordings.data)
    iq[study.split().test] *= 1j
    other = smoke(archive("louder.npz", iq=iq))
    for a, b in [
        (study.multi(), other.multi()),
        [s.meta(s.channels)["Embedding, Linear"] for s in (study, other)],
    ]:
        assert np.array_equal(a["validation"], b["validation"])
        assert not np.array_equal(a["clean"], b["clean"])


def test_a_restored_network_gives_the_stored_scores_of_a_format(archive):
    study = smoke(archive()).under(scale="rms")
    multi = study.multi()
    maps = doppler_time(study.recordings, Transform(32), index=study.split().test)
    x = torch.tensor(stack(representations(maps), study.channels) / multi["scale"][1])
    scores = multi.networks[1].vote(x, [2, 4]).detach()
    np.testing.assert_allclose(scores, multi.formats()["Polar (U)"]["clean"][1], atol=1e-4)


def test_more_seeds_begin_with_the_study_s_own_and_share_none_with_another_study(archive):
    first, second = (smoke(archive(), seed) for seed in (0, 1))
    assert first.with_seeds(6).seeds[:2] == first.seeds and len(first.seeds) == 2
    assert len({*first.with_seeds(6).seeds, *second.with_seeds(6).seeds}) == 12


def test_another_visit_has_the_same_people_and_no_recording_twice():
    study = DopplerStudy(Settings(profile="smoke"))
    first, again = study.recordings, study.simulated(visit=1)
    assert np.array_equal(first.group, again.group) and np.array_equal(first.label, again.label)
    assert len({signal.tobytes() for signal in first.data + again.data}) == 2 * len(first)


def test_magnitudes_allow_one_format(archive):
    magnitude = np.random.default_rng(0).random((48, 9, 9))
    study = smoke(archive(iq=None, magnitude=magnitude, group=None))
    assert (
        list(study.single(["Magnitude", "Real"])) == list(study.multi().formats()) == ["Magnitude"]
    )
    assert study.stamp.data == "measured: tones.npz"
    assert study.why_no_group_split == "the recordings have no groups"


@pytest.mark.parametrize(
    ("label", "cause"),
    [(["rare"] * 3 + ["usual"] * 45, "'rare' is too small to split"), (["one"] * 48, "not 1")],
)
def test_classes_that_cannot_be_split_are_refused_at_once(archive, label, cause):
    with pytest.raises(InputError, match=rf"tones\.npz: .*{cause}"):
        smoke(archive(label=np.array(label)))


@pytest.mark.parametrize(
    "bad", [{"profile": "lapto"}, {"device": "tpu"}, {"seed": -1}, {"doppler_data": ""}]
)
def test_bad_parameters(bad):
    with pytest.raises(InputError):
        DopplerStudy(Settings(**bad))
