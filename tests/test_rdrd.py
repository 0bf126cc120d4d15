"""The RDRD reader, on made-up crops and, where it is at hand, on the real zip."""

import os
import re
import stat
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rdrd_tree import as_csv, doubled, made_up_crops, made_up_files, write_tree, write_zip

from radarxai import InputError
from radarxai.rangedoppler import CLASSES, listing, rdrd, read_rdrd
from radarxai.rangedoppler.table import parse_crop

CROPS = made_up_crops()
FILES = made_up_files()
ONE = "Drones/13-48/002.csv"
APPLE = b"\x00\x05\x16\x07\x00\x02\x00\x00Mac OS X\xff"

links = pytest.mark.skipif(os.name == "nt", reason="links need special rights on Windows")


@pytest.fixture(params=[write_zip, write_tree])
def write(request, tmp_path):
    """Every rule holds for a zip and for a folder."""
    return lambda files: request.param(tmp_path / "rdrd", files)


def assert_whole(crops):
    assert list(crops.name) == list(CROPS)
    np.testing.assert_array_equal(crops.maps, np.stack(list(CROPS.values())), strict=True)


def under(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


def without(name, files):
    return {other: content for other, content in files.items() if other != name}


def first_value(value):
    return lambda text: value + text[text.index(b",") :]


def test_what_it_gives(write):
    crops = read_rdrd(str(write(FILES)))
    assert_whole(crops)
    assert list(crops.label) == list(np.repeat(CLASSES, [12, 10, 12]))
    group = dict(zip(crops.name, crops.group, strict=True))
    assert group["Cars/13-13/001.csv"] == group["Cars/13-13p/002.csv"] == "Cars/13-13"
    assert group["Cars/15-42/001.csv"] != group["Drones/15-42/001.csv"]
    assert repr(crops) == "<34 crops from 15 acquisitions: 12 car, 10 drone, 12 person>"


def test_frames_are_in_order_of_their_numbers(write):
    files = {f"Cars/13-13/{number}.csv": FILES[ONE] for number in ("1000", "2", "0101")}
    names = [name.removeprefix("Cars/13-13/") for name in read_rdrd(write(files)).name]
    assert names == ["002.csv", "101.csv", "1000.csv"]


LAYOUTS = {
    "doubled": doubled(FILES),
    "the top twin lacks a file": without(ONE, doubled(FILES)),
    "the lower twin lacks a file": without(f"data/{ONE}", doubled(FILES)),
    "twins differ in line ends": doubled(FILES) | {ONE: FILES[ONE].replace(b"\n", b"\r\n")},
    "nested": under("My files (2)/.cache/données/people", FILES),
    "capitals": {name.upper(): content for name, content in FILES.items()},
    "twins differ in case": under("data", FILES) | {n.lower(): c for n, c in FILES.items()},
    "backslashes": {name.replace("/", "\\"): content for name, content in FILES.items()},
    "debris": FILES
    | {
        "__MACOSX/Drones/13-48/._002.csv": APPLE,
        "Drones/13-48/._003.csv": APPLE,
        "Drones/13-48/.DS_Store": APPLE,
        "Drones/13-48/Thumbs.db": APPLE,
        "Drones/13-48/.ipynb_checkpoints/002-checkpoint.csv": b"",
    },
    "other files": FILES
    | {
        "2024.csv": b"a,b",
        "people.csv": b"a,b",
        "Drones/prices.csv": b"a,b",
        "Drones/13-48/002.png": APPLE,
        "results/1.csv": bytes(100_000),
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_crops(write, layout):
    assert_whole(read_rdrd(write(LAYOUTS[layout])))


def test_a_part_of_the_tree(tmp_path, monkeypatch):
    monkeypatch.chdir(write_tree(tmp_path) / "Drones" / "13-48")
    assert list(read_rdrd(".").name) == ["Drones/13-48/001.csv", ONE]
    assert len(read_rdrd("..")) == 10


SAVED = {
    "as published": lambda text: text,
    "CRLF": lambda text: text.replace(b"\n", b"\r\n"),
    "CR": lambda text: text.replace(b"\n", b"\r"),
    "BOM": lambda text: b"\xef\xbb\xbf" + text,
    "blank rows": lambda text: b"\n" + text.replace(b"\n", b"\n \n"),
    "empty cells": lambda text: text.replace(b"\n", b",,\n") + b",,,\n",
    "semicolons": lambda text: b"sep=;\n" + text.replace(b",", b";"),
    "decimal commas": lambda text: text.replace(b",", b";").replace(b".", b","),
    "tabs": lambda text: text.replace(b",", b"\t"),
    "spaces": lambda text: text.replace(b",", b"  "),
    "quotes": lambda text: re.sub(rb"[^,\n]+", rb'"\g<0>"', text).replace(b".", b","),
    "minus signs": lambda text: text.replace(b"-", "\N{MINUS SIGN}".encode()),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_that_was_saved_again(form):
    np.testing.assert_array_equal(parse_crop(SAVED[form](FILES[ONE]), ONE), CROPS[ONE])


FAULTS = {
    "empty": (lambda text: b"", "11 rows, and this has 0"),
    "cut in a row": (lambda text: text[:-100], "line 11: .* cut off"),
    "cut after a row": (lambda text: text[: text.rindex(b"\n", 0, -1) + 1], "this has 10; .* cut"),
    "cut in a number": (lambda text: text[:-3], "without a line end, so it may be cut off"),
    "a row too many": (lambda text: text + text.splitlines(True)[0], "this has 12"),
    "transposed": (lambda text: as_csv(CROPS[ONE].T), "61 values, and this has 11"),
    "a title": (lambda text: b"My drone\n" + text, "line 1: .* 'My drone'"),
    "a word": (first_value(b"n/a"), "line 1, column 1: 'n/a' is not a finite number"),
    "a gap": (first_value(b""), "'' is not"),
    "NaN": (first_value(b"NaN"), "'NaN' is not"),
    "infinity": (first_value(b"-inf"), "'-inf' is not"),
    "no decimal point": (first_value(b"-99123"), "'-99123' is not"),
    "decimal commas between commas": (lambda text: text.replace(b".", b","), "61 values"),
    "UTF-16": (lambda text: text.decode().encode("utf-16"), "not UTF-8"),
    "too large": (lambda text: text + b"\n" * 2**16, "limit of 64 KiB"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_file_is_named_with_the_cause(write, fault):
    change, cause = FAULTS[fault]
    with pytest.raises(InputError, match=rf"Drones.13-48.002\.csv.*{cause}"):
        read_rdrd(write(FILES | {ONE: change(FILES[ONE])}))


@pytest.mark.parametrize("name", [ONE, f"data/{ONE}"])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        (first_value(b"-1"), r"002\.csv and .*002\.csv should be twins"),
        (lambda text: text[:999], r"002\.csv.* cut off"),
    ],
)
def test_a_good_twin_does_not_hide_a_bad_one(write, name, change, message):
    with pytest.raises(InputError, match=message):
        read_rdrd(write(doubled(FILES) | {name: change(FILES[ONE])}))


@pytest.mark.parametrize(
    "name",
    [
        "Drones/13-48/002 (1).csv",
        "Drones/13-48/Copy of 002.csv",
        "Drones/13-48 copy/002.csv",
        "Drones/13-48/old/002.csv",
        "Drones/new/002.csv",
        "Drones/002.csv",
        "Birds/13-48/002.csv",
        "Drones/13-48/003.xlsx",
        "Drones/13-48/003.csv.part",
        "Drones/13-48/.003.csv.icloud",
    ],
)
def test_what_may_be_a_crop_is_never_skipped(write, name):
    with pytest.raises(InputError, match=re.escape(name.split("/")[-1])):
        read_rdrd(write(FILES | {name: FILES[ONE]}))


def test_a_path_without_crops(write, tmp_path):
    with pytest.raises(InputError, match="holds no files like"):
        read_rdrd(write({"notes.txt": b"mine"}))
    with pytest.raises(InputError, match="absent: there is no such zip or folder"):
        read_rdrd(tmp_path / "absent")


def test_a_damaged_zip(tmp_path):
    path = write_zip(tmp_path / "rdrd.zip")
    whole = path.read_bytes()
    for content in (b"", b"<html>Please log in</html>", whole[:-100]):
        path.write_bytes(content)
        with pytest.raises(InputError, match=r"rdrd\.zip: not a zip, or one that is cut off"):
            read_rdrd(path)
    inside = whole.index(ONE.encode()) + 500
    path.write_bytes(whole[:inside] + bytes(8) + whole[inside + 8 :])
    with pytest.raises(InputError, match=f"{ONE}: damaged"):
        read_rdrd(path)


@links
def test_links_are_followed_and_loops_end(tmp_path):
    store = write_tree(tmp_path / "store")
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "rdrd").symlink_to(store)
    (store / "Cars" / "up").symlink_to(store)
    assert_whole(read_rdrd(tmp_path / "mine"))


@links
@pytest.mark.parametrize("name", ["data", "Drones/17-00", "Drones/13-48/003.csv"])
def test_a_broken_link(tmp_path, name):
    (write_tree(tmp_path) / name).symlink_to(tmp_path / "gone")
    for path in (tmp_path, tmp_path / name):
        with pytest.raises(InputError, match=f"{name}: a broken link"):
            read_rdrd(path)


def test_a_link_in_a_zip(tmp_path):
    link = zipfile.ZipInfo("Drones/17-00")
    link.external_attr = stat.S_IFLNK << 16
    with pytest.raises(InputError, match="17-00: a link"):
        read_rdrd(write_zip(tmp_path / "rdrd.zip", FILES | {link: b"../elsewhere"}))


@pytest.mark.parametrize(("module", "limit"), [(listing, "MAX_FILES"), (rdrd, "MAX_BYTES")])
def test_limits_are_judged_before_any_file_is_read(write, module, limit, monkeypatch):
    monkeypatch.setattr(module, limit, len(FILES) - 1)
    monkeypatch.setattr(listing.File, "read", None)
    with pytest.raises(InputError, match="more than the limit"):
        read_rdrd(write(FILES))


def test_a_zip_of_very_many_files_is_not_even_listed(tmp_path, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP_FILECOUNT_LIMIT", 10)  # write it like one of over 65,535
    path = write_zip(tmp_path / "rdrd.zip")
    monkeypatch.setattr(listing, "MAX_FILES", len(FILES))
    assert_whole(read_rdrd(path))
    monkeypatch.setattr(listing, "MAX_FILES", len(FILES) - 1)
    monkeypatch.setattr(zipfile, "ZipFile", None)
    with pytest.raises(InputError, match="limit of 33 files"):
        read_rdrd(path)


@given(data=st.data())
def test_any_mix_of_twins_cases_and_forms_gives_the_same_crops(tmp_path_factory, data):
    places = st.lists(st.sampled_from(["", "data/", "a/b/"]), min_size=1, unique=True)
    cases = st.sampled_from([str, str.upper, str.lower])
    forms = st.sampled_from(list(SAVED.values()))
    files = {}
    for name in data.draw(st.permutations(list(FILES))):
        for place in data.draw(places):
            files[place + data.draw(cases)(name)] = data.draw(forms)(FILES[name])
    write = data.draw(st.sampled_from([write_zip, write_tree]))
    assert_whole(read_rdrd(write(tmp_path_factory.mktemp("mix") / "rdrd", files)))


@given(name=st.sampled_from(list(FILES)), cut=st.integers(1, 9) | st.integers(1, 6000))
def test_a_cut_file_is_refused_unless_no_digit_was_lost(name, cut):
    if cut == 1 and re.search(rb",-[0-9.]{6}\n$", FILES[name]):
        np.testing.assert_array_equal(parse_crop(FILES[name][:-1], name), CROPS[name])
    else:
        with pytest.raises(InputError, match="cut off"):
            parse_crop(FILES[name][:-cut], name)


def test_the_real_zip(measured):
    path = measured / "rdrd" / "real-doppler-raddar-database.zip"
    crops = read_rdrd(path)
    assert crops.maps.shape == (17_485, 11, 61)
    assert [np.sum(crops.label == label) for label in CLASSES] == [5720, 5065, 6700]
    assert [len(set(crops.group[crops.label == label])) for label in CLASSES] == [15, 21, 16]
    assert np.unravel_index(crops.maps.mean(axis=0).argmax(), (11, 61)) == (5, 30)
    with zipfile.ZipFile(path) as archive:
        for name, crop in zip(crops.name[::100], crops.maps[::100], strict=True):
            lines = archive.read(f"data/{name}").decode().splitlines()
            np.testing.assert_array_equal(crop, np.loadtxt(lines, np.float32, delimiter=","))
