import shutil
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from radarxai import InputError
from radarxai.doppler import ACTIVITIES, load_recordings, write_dat
from radarxai.doppler.io.glasgow import parse_name
from radarxai.doppler.radar import Radar, chirps
from radarxai.doppler.simulation.dataset import CLASS_SIZES

DECEMBER, JULY = "1 December 2017 Dataset", "4 July 2018 Dataset"


def write(path, range_m=5.0, length=40, **settings):
    radar = Radar(**settings)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_dat(path, 2048 + chirps(np.full((length, 1), range_m), 1000.0, radar=radar), radar=radar)


@pytest.mark.parametrize(
    ("path", "activity", "person"),
    [
        (f"{DECEMBER}/1P53A1R01.dat", "walking", "c1p53"),
        (f"x/{DECEMBER}/{DECEMBER}/more/6p57a06r1.DAT", "falling", "c1p57"),
        ("4_july_2018_dataset/4P57A04R3.dat", "picking up", "c4p57"),
        ("3 June 2017 Dataset/2P34A03R1.dat", "sitting down", "c3p34"),
        ("5 February 2019 UoG Dataset/6P01A05R03.dat", "drinking", "c5p01"),
        ("2 March 2017 Dataset/3P03A02R1.dat", "standing up", "c2p03"),
        ("6 February 2019 NG Homes Dataset/1P08A01R1.dat", "walking", "c5p08"),
        ("1 walking/1P57A01R1.dat", "walking", "p57"),
    ],
)
def test_names(path, activity, person):
    assert (parse_name(path).activity, parse_name(path).person) == (activity, person)


@pytest.mark.parametrize("name", ["notes.dat", "1P01A02R01.dat", "7P01A07R01.dat"])
def test_an_unclear_name_is_refused(name):
    with pytest.raises(InputError, match=name):
        parse_name(name)


def test_every_name_of_the_download(measured):
    listed = pd.read_csv(measured / "glasgow" / "file_names.csv")
    names = [parse_name(f"{folder}/{name}") for folder, name in listed.to_numpy()]
    assert (len(names), sum(name.is_copy for name in names)) == (1754, 2)
    sizes = Counter(name.activity for name in names if not name.is_copy)
    assert tuple(sizes[activity] for activity in ACTIVITIES) == CLASS_SIZES
    assert (sizes["falling"], sizes.total()) == (197, 1752)
    for (folder, file), name in zip(listed.to_numpy(), names, strict=True):
        assert name.person == f"c{folder[0]}p{file[2:4]}".replace("c6p08", "c5p08")

    ours = {(file, n.person): n.activity for file, n in zip(listed["name"], names, strict=True)}
    with np.load(measured / "glasgow" / "magnitude.npz") as archive:
        keys = zip(archive["name"], archive["group"], strict=True)
        assert [ours[key] for key in keys] == list(archive["label"])


def test_a_nested_folder_with_copies(tmp_path):
    write(tmp_path / "a" / DECEMBER / "4P57A04R3.dat", 4.0)
    write(tmp_path / "a" / DECEMBER / "4P57A04R3 - Copy.dat", 4.1)
    write(tmp_path / JULY / "deep" / "4P57A04R3.DAT", 5.0)
    write(tmp_path / JULY / "2P58A02R1 (2).dat", 6.0)  # the only one of its name, so it stays
    write(tmp_path / JULY / "2P58A02R2.dat", 6.0)
    (tmp_path / JULY / "._2P58A02R2.dat").write_bytes(b"\0\5")
    recordings = load_recordings(tmp_path)
    assert sorted(recordings.group) == ["c1p57", "c4p57", "c4p58"]
    assert not recordings.simulated
    copy, twin = recordings.dropped
    assert "4P57A04R3 - Copy.dat" in copy
    assert "2P58A02R2.dat: the same samples as" in twin


def test_the_campaign_counts_when_it_is_the_folder_given(tmp_path):
    write(tmp_path / JULY / "4P57A04R3.dat")
    assert list(load_recordings(tmp_path / JULY).group) == ["c4p57"]


def test_twins_with_different_labels_both_go(tmp_path):
    write(tmp_path / "1P01A01R1.dat")
    write(tmp_path / "3P01A03R1.dat", 3.0)
    shutil.copy(tmp_path / "1P01A01R1.dat", tmp_path / "2P01A02R1.dat")
    recordings = load_recordings(tmp_path)
    assert (list(recordings.label), len(recordings.dropped)) == (["standing up"], 2)


def test_the_gate_follows_each_header_s_bandwidth(tmp_path):
    """Bin 13 is 5 m at 400 MHz, inside the gate, but 20 m at 100 MHz."""
    time = np.arange(200)[:, None] / 1000
    for i, (range_m, bandwidth_hz) in enumerate([(5, 400e6), (5, 100e6), (20, 100e6)], 1):
        radar = Radar(bandwidth_hz=bandwidth_hz)
        write_dat(
            tmp_path / f"1P01A01R{i}.dat", chirps(range_m - time, 1000.0, radar=radar), radar=radar
        )
    levels = [signal.std() for signal in load_recordings(tmp_path).data]
    np.testing.assert_allclose(levels, [1000, 1000, 0], atol=25)


@pytest.mark.parametrize(
    ("odd", "cause"),
    [
        ({"length": 39}, "truncated: it holds 39 chirps"),
        ({"chirp_s": 2e-3}, "500 chirps a second"),
        ({"bandwidth_hz": 400.0}, "no range bin"),
    ],
)
def test_the_odd_file_out_is_named(tmp_path, odd, cause):
    write(tmp_path / "1P01A01R1.dat", 3.0)
    write(tmp_path / "2P01A02R1.dat", 4.0)
    write(tmp_path / "3P01A03R1.dat", **odd)
    with pytest.raises(InputError, match=rf"3P01A03R1\.dat: {cause}"):
        load_recordings(tmp_path)


def test_no_data_is_an_error_and_never_a_simulation(tmp_path):
    with pytest.raises(InputError, match=r"no \.dat file"):
        load_recordings(tmp_path)
    with pytest.raises(InputError, match="absent: no such file"):
        load_recordings(tmp_path / "absent")


def test_a_person_inside_and_outside_a_campaign_is_one_group(tmp_path):
    files = [f"{JULY}/1P57A01R1", f"{DECEMBER}/1P57A01R1", "more/2P57A02R1", f"{JULY}/1P58A01R1"]
    for i, name in enumerate(files):
        write(tmp_path / f"{name}.dat", 3.0 + i)
    assert Counter(load_recordings(tmp_path).group) == {"p57": 3, "c4p58": 1}


def test_finder_s_copy_is_dropped_and_notepad_s_suffix_is_read(tmp_path):
    for i, name in enumerate(["1P01A01R01.dat", "1P01A01R01 2.dat", "2P01A02R01.dat.txt"]):
        write(tmp_path / name, 3.0 + i)
    (tmp_path / "readme.data").write_text("")
    recordings = load_recordings(tmp_path)
    assert list(recordings.name) == ["1P01A01R01.dat", "2P01A02R01.dat.txt"]
    assert "R01 2.dat: named as a copy" in recordings.dropped[0]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("2P01A02R01.dat", "a link to a file that is not there"),
        (".2P01A02R01.dat.icloud", "only in iCloud"),
        ("2P01A02R01.dat.crdownload", "packed or unfinished"),
    ],
)
def test_a_recording_that_is_not_really_there_is_named(tmp_path, name, cause):
    write(tmp_path / "1P01A01R01.dat")
    if "link" in cause:
        (tmp_path / name).symlink_to(tmp_path / "gone")
    else:
        (tmp_path / name).write_text("")
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        load_recordings(tmp_path)
