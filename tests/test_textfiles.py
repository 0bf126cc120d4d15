"""Label files and concept files as people save them."""

import errno

import pandas as pd
import pytest

from radarxai import InputError, textfiles
from radarxai.files import replacing
from radarxai.rangeangle import random_scene, read_labels
from radarxai.rangeangle.io.concept_file import read_concepts
from radarxai.results.folder import write_csv

LABELS = "0 5.13 -0.6283 cyclist\n0 20.5 0.25 car\n12 3.0 0.4 pedestrian\n"
CONCEPTS = "sequence,frame,range_m,angle_rad,concept\n" + "".join(
    f"Seq_1,{frame},7.5,-0.25,very bright\n" for frame in range(5)
)
SEQUENCES = {
    "SEQ_1": random_scene(["car"]).sequence("SEQ_1"),
    "SEQ_2": random_scene(["car", "cyclist"]).sequence("SEQ_2"),
}


def forms(clean, separator):
    yield from (clean.replace("\n", end) for end in ("\r\n", "\r", "\n\n", " \n", "\n \t\n"))
    yield from (clean.upper(), clean.title(), "\ufeff" + clean, "\n\n" + clean, clean.rstrip())
    for other in (",", ", ", ";", " ; ", "\t", "|"):
        yield (text := clean.replace(separator, other))
        yield text.replace("\n", f"{other}{other}\n") + other * 3 + "\n"
    yield clean.replace(separator, ";").replace(".", ",")
    yield "".join('"' + '","'.join(line.split(separator)) + '"\n' for line in clean.splitlines())


def saved(tmp_path, text):
    (path := tmp_path / "mine.txt").write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


@pytest.mark.parametrize(
    "text",
    [
        *forms(LABELS, " "),
        LABELS.replace(" ", "   "),
        LABELS.replace(".", ","),
        "Frame Range_m Angle_rad Class\n" + LABELS,
    ],
)
def test_labels_in_any_form(tmp_path, text):
    table = read_labels(saved(tmp_path, text))
    assert list(table) == ["frame", "range_m", "angle_rad", "label"]
    assert table.to_numpy().tolist() == [
        [0, 5.13, -0.6283, "cyclist"],
        [0, 20.5, 0.25, "car"],
        [12, 3.0, 0.4, "pedestrian"],
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("3 5.0 car", "expected 4 fields"),
        ("3 5.0 0.1 car 0.9", "expected 4 fields"),
        ("3 5.0 0.1 truck", "'truck'"),
        ("3.5 5.0 0.1 car", "whole number"),
        ("1,000 5.0 0.1 car", "whole number"),
        ("-3 5.0 0.1 car", "whole number"),
        ("3 far 0.1 car", "must be a number"),
        ("3 nan 0.1 car", "range in metres"),
        ("3 5.0 30 car", "angle in radians"),
    ],
)
def test_a_bad_label_line_is_named(tmp_path, line, cause):
    with pytest.raises(InputError, match=f"mine.txt, line 5: .*{cause}"):
        read_labels(saved(tmp_path, f"{LABELS}\n{line}\n"))


def test_another_encoding_and_a_huge_file_are_refused(tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"mine\.txt: not UTF-8"):
        read_labels(saved(tmp_path, LABELS.encode("utf-16")))
    monkeypatch.setattr(textfiles, "MAX_BYTES", 10)
    with pytest.raises(InputError, match="larger than the limit"):
        read_labels(saved(tmp_path, LABELS))


@pytest.mark.parametrize("text", list(forms(CONCEPTS, ",")))
def test_concepts_in_any_form(tmp_path, text):
    rows = read_concepts(saved(tmp_path, text), SEQUENCES).to_numpy().tolist()
    assert rows == [["SEQ_1", frame, 7.5, -0.25, "very bright"] for frame in range(5)]


def test_without_a_position_the_only_object_is_meant(tmp_path):
    text = "note,Concept,frame,sequence\n" + "".join(f",a,{f},seq_1\n" for f in [0, 1, 2, 3, 4, 4])
    table, columns = read_concepts(saved(tmp_path, text), SEQUENCES), ["range_m", "angle_rad"]
    pd.testing.assert_frame_equal(table[columns], SEQUENCES["SEQ_1"].labels[columns][:5])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "the header must name"),
        (CONCEPTS.split("\n", 1)[1], "line 1: the header must name"),
        (CONCEPTS.replace("angle_rad", "angle_deg"), "both range_m and angle_rad"),
        (CONCEPTS.split("\n")[0], "1 to 100 concepts, not 0"),
        (CONCEPTS + "seq_9,1,,,a", "line 7: no labelled sequence is called 'seq_9'"),
        (CONCEPTS + "seq_1,36,,,a", "frames 0 to 35, not 36"),
        (CONCEPTS + "seq_2,3,,,a", "has 2 objects"),
        (CONCEPTS + "seq_1,3,5,,a", "angle in radians must be a number"),
        (CONCEPTS + "seq_1,3,50,0,a", "outside the map"),
        (CONCEPTS + "seq_1,3,5,0,", "concept is empty"),
        (CONCEPTS + "seq_1,3,5,5,0,1,a", "7 fields under a header of 5"),
        (CONCEPTS + "seq_1,3,5,0,very brihgt", "'very brihgt' has 1 of the 5"),
    ],
)
def test_a_bad_concept_file_is_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=f"mine.txt.*{cause}"):
        read_concepts(saved(tmp_path, text), SEQUENCES)


@pytest.mark.parametrize("above", ["sep=;\n", '"sep=;"\n', "My concepts, second try\n\n"])
def test_a_title_or_excel_s_hint_above_the_header_changes_nothing(tmp_path, above):
    (tmp_path / "clean.csv").write_text(CONCEPTS)
    (tmp_path / "titled.csv").write_text(above + CONCEPTS.replace(",", ";"))
    clean, titled = (read_concepts(tmp_path / f"{n}.csv", SEQUENCES) for n in ("clean", "titled"))
    pd.testing.assert_frame_equal(titled, clean)


def test_a_name_that_looks_like_a_formula_comes_back_as_it_was_saved(tmp_path):
    (tmp_path / "a.csv").write_text(CONCEPTS.replace("very bright", "-45 degrees"))
    write_csv(read_concepts(tmp_path / "a.csv", SEQUENCES), tmp_path / "b.csv")
    assert "'-45" in (tmp_path / "b.csv").read_text()
    assert set(read_concepts(tmp_path / "b.csv", SEQUENCES)["concept"]) == {"-45 degrees"}


def test_a_full_disk_names_the_file(tmp_path):
    with pytest.raises(OSError, match=r"table\.csv"), replacing(tmp_path / "table.csv"):
        raise OSError(errno.ENOSPC, "No space left on device")
