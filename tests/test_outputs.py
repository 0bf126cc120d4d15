"""A build removes only files that a build wrote."""

from hypothesis import given
from hypothesis import strategies as st

from radarxai.build.outputs import install


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def read(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def build(out, files, **options):
    write(out / "made", files)
    install(out / "made", out, "results", **options)
    for leftover in read(out / "made"):
        (out / "made" / leftover).unlink()


def test_an_earlier_build_s_files_go_with_their_empty_folders(tmp_path):
    build(tmp_path, {"a.csv": "1", "old/b.csv": "2"})
    build(tmp_path, {"a.csv": "3"})
    assert read(tmp_path / "results") == {"a.csv": "3"}
    assert not (tmp_path / "results/old").exists() and not (tmp_path / "replaced").exists()


def test_kept_files_are_still_the_build_s_own(tmp_path):
    build(tmp_path, {"a.csv": "1"})
    build(tmp_path, {"b.csv": "2"}, keep_old=True)
    assert read(tmp_path / "results") == {"a.csv": "1", "b.csv": "2"}
    build(tmp_path, {"c.csv": "3"})
    assert read(tmp_path / "results") == {"c.csv": "3"}


def test_a_file_that_was_edited_is_set_aside_and_named(tmp_path, capsys):
    build(tmp_path, {"a.csv": "1", "b.csv": "2"})
    write(tmp_path / "results", {"a.csv": "my notes", "b.csv": "more notes"})
    build(tmp_path, {"a.csv": "3"})
    assert read(tmp_path / "results") == {"a.csv": "3", "b.csv": "more notes"}
    assert list(read(tmp_path / "replaced").values()) == ["my notes"]
    assert str(tmp_path / "replaced") in capsys.readouterr().out


def test_a_reader_s_file_is_not_adopted_for_being_equal(tmp_path):
    write(tmp_path / "results", {"a.csv": "1"})
    build(tmp_path, {"a.csv": "1"})
    build(tmp_path, {"b.csv": "2"})
    assert read(tmp_path / "results") == {"a.csv": "1", "b.csv": "2"}


def test_a_link_is_moved_and_what_it_points_to_is_unchanged(tmp_path):
    build(tmp_path, {"a.csv": "1"})
    write(tmp_path, {"thesis.csv": "1"})
    (tmp_path / "results/a.csv").unlink()
    (tmp_path / "results/a.csv").symlink_to(tmp_path / "thesis.csv")
    build(tmp_path, {"a.csv": "2"})
    assert (tmp_path / "thesis.csv").read_text() == "1"
    assert read(tmp_path / "results") == {"a.csv": "2"}


NAMES = st.sets(st.sampled_from(["a", "b", "sub/a", "sub/deep/c"]))


@given(st.lists(st.tuples(NAMES, NAMES, st.booleans()), max_size=5))
def test_no_order_of_builds_and_edits_loses_a_reader_s_file(tmp_path_factory, steps):
    out = tmp_path_factory.mktemp("out")
    for number, (edited, made, keep_old) in enumerate(steps):
        write(out / "results", {name: f"mine {number} {name}" for name in edited})
        mine = {text for text in read(out).values() if text.startswith("mine")}
        new = dict.fromkeys(made, f"build {number}")
        build(out, new, keep_old=keep_old)
        assert mine <= set(read(out).values())
        assert new.items() <= read(out / "results").items()
