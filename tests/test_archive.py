import zipfile

import numpy as np
import pytest

from radarxai import InputError
from radarxai.doppler import Recordings, Transform, doppler_time, load_recordings
from radarxai.doppler.io import archive as archive_module

NOISE = np.random.default_rng(0).random((48, 8, 40))
WITH_NAN = np.where(np.arange(48)[:, None] == 7, np.nan, NOISE[:, 0] + 0j)


@pytest.mark.parametrize(
    "label",
    [
        np.arange(48) % 3,
        np.arange(48.0) % 3,
        (np.arange(48) % 3)[:, None],
        np.array([b"0", b"1", b"2"] * 16),
        np.array(["0 ", " 1", "2"] * 16),
    ],
)
def test_labels_as_people_save_them(archive, label):
    recordings = load_recordings(archive(label=label))
    assert recordings.classes == ["0", "1", "2"]
    assert list(recordings.target) == [0, 1, 2] * 16


def test_key_case_and_extra_keys_do_not_matter(archive):
    path = archive(label=None, Label=np.arange(48) % 2, notes=np.array([{}], object))
    assert load_recordings(path).classes == ["0", "1"]


def test_each_kind_of_data(archive):
    assert load_recordings(archive()).band_hz == 250
    assert load_recordings(archive(iq=None, stft=NOISE + 0j)).has_phase
    assert not load_recordings(archive(iq=None, magnitude=NOISE, group=None)).has_phase
    assert load_recordings(archive(simulated=True)).simulated


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"label": None}, "'label' is missing"),
        ({"sample_rate_hz": None}, "'sample_rate_hz' is missing"),
        ({"iq": None}, "exactly one of"),
        ({"magnitude": NOISE}, "exactly one of"),
        ({"iq": WITH_NAN}, "NaN or infinite values, first in recording 7"),
        ({"iq": NOISE[:, 0]}, "must be complex"),
        ({"iq": NOISE + 0j}, r"shape \(48, 8, 40\)"),
        ({"iq": None, "magnitude": NOISE + 0j}, "must be real"),
        ({"iq": None, "magnitude": np.log(NOISE)}, "convert decibels"),
        ({"label": np.arange(47)}, r"must be \(48,\)"),
        ({"label": np.array([0, np.nan] * 24)}, "nan at position 1"),
        ({"label": np.array(["a", " "] * 24)}, "blank or NaN at position 1"),
        ({"group": np.array(["a", np.nan] * 24)}, "blank or NaN at position 1"),
        ({"label": np.array(["walk", "Walk"] * 24)}, "both 'Walk' and 'walk'"),
        ({"label": np.array(["a"] * 48, object)}, "dtype=str"),
        ({"sample_rate_hz": 0}, "one positive number"),
        ({"band_hz": 300}, "more than half"),
    ],
)
def test_a_bad_archive_is_named_with_the_cause(archive, changes, cause):
    with pytest.raises(InputError, match=rf"tones\.npz: .*{cause}"):
        load_recordings(archive(**changes))


def test_a_truncated_or_corrupt_archive(archive):
    path = archive()
    whole = path.read_bytes()
    for damaged in (b"", whole[:5000], whole[:5000] + b"garbled" + whole[5007:]):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match=r"tones\.npz: not a \.npz archive, or a truncated"):
            load_recordings(path)


def test_the_size_limit(archive, monkeypatch):
    monkeypatch.setattr(archive_module, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="over the limit"):
        load_recordings(archive())


def test_the_measured_archives(measured):
    glasgow = load_recordings(measured / "glasgow" / "magnitude.npz")
    assert (len(glasgow), len(set(glasgow.group)), glasgow.has_phase) == (1588, 96, False)
    bumblebee = load_recordings(measured / "bumblebee" / "occupancy.npz")
    assert (len(bumblebee), len(bumblebee.classes), bumblebee.sample_rate_hz) == (1200, 4, 300)


@pytest.mark.parametrize(
    ("key", "dtype", "shape", "cause"),
    [
        ("iq", "<c8", (10**9, 1000), "recordings are over the limit of 50000"),
        ("iq", "<c8", (48, 10**12), "GiB unpacked is over the limit of 8"),
        ("magnitude", "|u1", (48, 8000, 8000), "GiB unpacked is over the limit of 8"),
        ("label", "<U1000000", (10**6,), "GiB unpacked is over the limit of 8"),
        ("iq", "<c8", (48, 10**6), "holds less than its shape"),
    ],
)
def test_a_header_that_promises_a_huge_array(archive, monkeypatch, key, dtype, shape, cause):
    path = archive(**{"iq": None, key: None})
    with zipfile.ZipFile(path, "a") as packed, packed.open(f"{key}.npy", "w") as member:
        header = {"descr": dtype, "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(member, header)
    monkeypatch.setattr(np, "load", None)  # it must not get that far
    with pytest.raises(InputError, match=rf"tones\.npz: .*{cause}"):
        load_recordings(path)


@pytest.mark.parametrize("key", ["groups", "subject", "Subject_ID", "person", "participants"])
def test_a_key_that_may_mean_the_group_is_not_ignored(archive, key):
    with pytest.raises(InputError, match=f"'{key.lower()}' would be ignored.*'group'"):
        load_recordings(archive(group=None, **{key: np.arange(48) // 3}))
    assert load_recordings(archive(**{key: np.arange(48)})).group is not None
    for harmless in ({key: "a title"}, {f"notes_{key}": np.arange(48)}):
        assert load_recordings(archive(group=None, **harmless)).group is None


@pytest.mark.parametrize(
    ("given", "meant"), [("False", False), (b"no", False), (" TRUE", True), (0, False), (1, True)]
)
def test_simulated_as_people_write_it(archive, given, meant):
    assert load_recordings(archive(simulated=given)).simulated is meant


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"simulated": "partly"}, "True or False, not 'partly'"),
        ({"synthetic": True}, "meant as 'simulated'"),
        ({"band": 100}, "meant as 'band_hz'"),
        ({"iq": np.nan_to_num(WITH_NAN)}, "0j throughout recording 7"),
    ],
)
def test_what_would_be_misread_in_silence(archive, changes, cause):
    with pytest.raises(InputError, match=cause):
        load_recordings(archive(**changes))


def test_recordings_made_by_hand_span_half_their_rate_and_print_one_line():
    label = np.array(["a", "b"])
    recordings = Recordings(list(NOISE[:2, 0] + 0j), "iq", label, None, label, sample_rate_hz=100)
    assert doppler_time(recordings, Transform(8)).values.shape == (2, 8, 8)
    assert recordings.band_hz == 50
    assert repr(recordings) == "<2 measured recordings (iq) of 2 classes>"
