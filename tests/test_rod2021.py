"""The download in its many layouts, and the four parts."""

import os
import shutil
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from radarxai import InputError
from radarxai.experiments.concepts import ConceptStudy
from radarxai.rangeangle import CLASSES, open_rod2021, random_scene
from radarxai.rangeangle.io.rod2021 import write_simulated
from radarxai.rangeangle.splits import PAPER_CONCEPTS, split_sequences
from radarxai.settings import Settings

SEQUENCE = random_scene(frames=3).sequence("2019_A")
MAPS, LABELS = "TRAIN_RAD_H/2019_A/RADAR_RA_H", "TRAIN_RAD_H_ANNO/2019_A.txt"


@pytest.fixture
def folder(tmp_path):
    write_simulated(tmp_path / "rod", SEQUENCE)
    return tmp_path / "rod"


@pytest.mark.parametrize(
    ("maps", "labels", "camera"),
    [
        ("TRAIN_RAD_H", "TRAIN_RAD_H_ANNO", "TRAIN_CAM_0"),
        ("TRAIN_RAD_H/TRAIN_RAD_H", "TRAIN_RAD_H_ANNO/TRAIN_RAD_H_ANNO", None),
        ("sequences/train", "annotations/train", "sequences/train"),
        ("ROD/sequences/train/train", "ROD/annotations/train/train", None),
    ],
)
def test_every_layout_gives_the_same_sequence(folder, tmp_path, maps, labels, camera):
    root = tmp_path / "a [copy]"
    shutil.copytree(folder / MAPS, root / "TEST_RAD_H/2019_T/RADAR_RA_H")
    shutil.copytree(folder / MAPS, root / "__MACOSX" / MAPS)
    os.renames(folder / MAPS, root / maps / "2019_A/RADAR_RA_H")
    os.renames(folder / LABELS, root / labels / "2019_A.txt")
    (root / labels / "2019_NOT_DOWNLOADED.txt").write_text("0 5 0 car\n")
    (root / "loop").symlink_to(root)
    if camera:
        (images := root / camera / "2019_A/IMAGES_0").mkdir(parents=True)
        (images / "0000000002.jpg").touch()

    download = open_rod2021(root)
    [sequence] = download.sequences
    assert download.notes == ["2019_T has no labels"] and not download.simulated
    assert sequence.frames == range(3) and list(sequence.camera) == ([2] if camera else [])
    assert np.array_equal(sequence.read(2), SEQUENCE.read(2))
    np.testing.assert_allclose(sequence.labels["range_m"], SEQUENCE.labels["range_m"], atol=1e-4)


def test_maps_are_read_only_when_asked_for(folder):
    np.save(folder / MAPS / "000001_0064.npy", np.full((128, 128, 2), np.nan, np.float32))
    [sequence] = open_rod2021(folder).sequences
    sequence.read(0)
    with pytest.raises(InputError, match=r"000001_0064\.npy: has NaN"):
        sequence.read(1)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: path.unlink(), " is missing"),
        (lambda path: np.save(path, np.zeros((2, 128, 128), np.float32)), r": .*\(2, 128, 128\)"),
        (lambda path: np.save(path, np.array([{}])), ": truncated, or not"),
        (lambda path: os.truncate(path, 5000), ": truncated"),
        (lambda path: os.truncate(path, 0), ": truncated"),
    ],
)
def test_a_bad_map_is_named_before_any_training(folder, damage, cause):
    damage(folder / MAPS / "000001_0128.npy")
    with pytest.raises(InputError, match=rf"000001_0128\.npy{cause}"):
        ConceptStudy(Settings(profile="smoke", rod2021=folder))


def test_other_faults_are_named(folder):
    for path, cause in [
        (folder, "rod: too little data"),
        (folder / "TRAIN_RAD_H", "none of its 1 sequences has a label file"),
        (folder / "TRAIN_RAD_H_ANNO", "no RADAR_RA_H folder"),
        (folder / "nowhere", "no such folder"),
        ("", "is empty"),
    ]:
        with pytest.raises(InputError, match=cause):
            ConceptStudy(Settings(profile="smoke", rod2021=path))
    with pytest.raises(FileExistsError):
        write_simulated(folder, SEQUENCE)
    shutil.copytree(folder / "TRAIN_RAD_H", folder / "sequences")
    with pytest.raises(InputError, match="are for the same sequence"):
        open_rod2021(folder)


def test_the_measured_frame_opens_and_is_too_little_to_train_on(measured):
    download = open_rod2021(measured / "rod2021")
    download.check()
    assert sorted(download.sequences[0].objects(12)["label"]) == sorted(CLASSES)
    assert download.notes == ["2019_04_30_MLMS001 has maps for only 3 of its 2415 labels"]
    with pytest.raises(InputError, match="rod2021: too little data"):
        ConceptStudy(Settings(profile="smoke", rod2021=measured / "rod2021"))


SINGLE = [random_scene([label], frames=12).sequence("") for label in CLASSES]


@given(st.integers(7, 37), st.integers(0, 100))
def test_parts_are_disjoint_and_hold_every_class(others, seed):
    names = [*PAPER_CONCEPTS, *(f"S{i}" for i in range(others)), "MINE"]
    sequences = [replace(SINGLE[i % 3], name=name) for i, name in enumerate(names)]
    parts = split_sequences(sequences, concepts={"MINE"}, seed=seed)
    assert sorted(s.name for part in parts.values() for s in part) == sorted(names)
    assert {*PAPER_CONCEPTS, "MINE"} <= {s.name for s in parts["concepts"]}
    usual = split_sequences(sequences, seed=seed)
    assert (
        split_sequences(sequences, concepts={s.name for s in usual["concepts"]}, seed=seed) == usual
    )
    assert parts["validation"] and len(parts["train"]) >= 0.27 * len(names)
    for part in ("train", "test", "concepts"):
        assert {s.labels["label"][0] for s in parts[part]} == set(CLASSES)


def test_a_sequence_with_an_empty_label_file_is_not_used(folder):
    (folder / LABELS).write_text("\n")
    download = open_rod2021(folder)
    assert (download.sequences, download.notes) == ([], ["2019_A has an empty label file"])


@pytest.mark.parametrize(("last", "used"), [(92, 93), (93, 3)])
def test_frames_long_after_the_last_label_are_left_out_with_a_note(folder, last, used):
    for frame in range(3, last + 1):
        for first in (folder / MAPS).glob("000000_*.npy"):
            os.link(first, first.with_name(f"{frame:06d}{first.name[6:]}"))
    download = open_rod2021(folder)
    assert download.sequences[0].frames == range(used)
    assert any("where its labels end" in note for note in download.notes) == (used == 3)
