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
    def scores(path, seed=0, **options):
        before = stored("network")
        result = smoke(path, seed).single(["Real"], **options)["Real"]["clean"]
        return result, len(stored("network") - before)

    path = archive()
    first, count = scores(path)
    again, recount = scores(path)
    assert (count, recount) == (2, 0) and np.array_equal(first, again)
    for change in (
        {"seed": 1},
        {"by_group": True},
        {"transform": Transform(32, reference="window")},
        {"noise": "alone"},
        {"noise": "in training"},
        {"scale": "peak"},
    ):
        result, count = scores(path, **change)
        assert count == 2 and not np.array_equal(result, first)
    assert scores(archive(label=np.arange(48) % 2))[0].shape[-1] == 2  # the same path, other data
    monkeypatch.setattr(training, "SCORED", ("clean",))  # as if the code were edited
    assert scores(path)[1] == 2


def test_a_damaged_entry_is_computed_again(archive):
    first = smoke(path := archive()).single(["Real"])["Real"]["clean"]
    for entry in Settings().cache.glob("*.npz"):
        entry.write_bytes(entry.read_bytes()[:-100])
    assert np.array_equal(smoke(path).single(["Real"])["Real"]["clean"], first)


def test_test_recordings_play_no_part_in_training(archive):
    study = smoke(archive())
    iq = np.stack(study.recordings.data)
    iq[study.split().test] *= 50
    other = smoke(archive("louder.npz", iq=iq))
    for a, b in [
        (study.multi(), other.multi()),
        (study.meta()["Embedding, Linear"], other.meta()["Embedding, Linear"]),
    ]:
        assert np.array_equal(a["validation"], b["validation"])
        assert not np.array_equal(a["clean"], b["clean"])


def test_a_restored_network_gives_the_stored_scores_of_a_format(archive):
    study = smoke(archive())
    result = study.multi().results[1]
    maps = doppler_time(study.recordings, study.transform, index=study.split().test)
    x = torch.tensor(stack(representations(maps), study.channels) / result["scale"])
    network = study.networks(study.multi())[1]
    scores = network.head(network.embed(x, [2, 4]).sum(dim=1)).detach()
    np.testing.assert_allclose(scores, study.multi_formats()["Polar (U)"]["clean"][1], atol=1e-4)


def test_magnitudes_allow_one_format(archive):
    magnitude = np.random.default_rng(0).random((48, 9, 9))
    study = smoke(archive(iq=None, magnitude=magnitude, group=None))
    assert list(study.single(["Magnitude", "Real"])) == list(study.multi_formats()) == ["Magnitude"]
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
