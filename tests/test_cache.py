import os

import numpy as np
import pytest
from filelock import FileLock

from radarxai.cli import main
from radarxai.study import cache


def test_no_damage_to_any_byte_or_length_of_an_entry_goes_unnoticed():
    cache.save("entry", {"a": np.arange(30), "b": np.array(["text"])})
    whole = (path := cache.folder() / "entry.npz").read_bytes()
    assert cache.load("entry")["b"] == ["text"]
    for at in range(len(whole)):
        for damaged in (
            whole[:at],
            whole[:at] + bytes([whole[at] ^ 2]) + whole[at + 1 :],
            bytes(at),
        ):
            path.write_bytes(damaged)
            assert cache.load("entry") is None


def test_a_failed_write_leaves_the_old_entry_and_no_litter():
    cache.save("entry", {"a": np.arange(3)})
    with pytest.raises(ValueError, match="pickle"):
        cache.save("entry", {"a": np.array([{}], object)})
    assert cache.load("entry")["a"].tolist() == [0, 1, 2]
    assert len(list(cache.folder().iterdir())) == 1


@pytest.mark.parametrize(
    "line",
    [
        "from radarxai.part.near import y",
        "from radarxai.part import near",
        "import radarxai.part.near",
        "from radarxai import far",
    ],
)
def test_the_source_key_follows_imports_and_ignores_comments_and_other_files(line, monkeypatch):
    keys = []
    for far, plot in [("x = 1", "a"), ("x=1  # one", "b"), ("x = 2", "b")]:
        sources = {"step.py": line, "part/near.py": "from radarxai.far import x"}
        monkeypatch.setattr(cache, "SOURCES", sources | {"far.py": far, "plot.py": plot})
        keys.append(cache.source_key.__wrapped__("step.py"))
    assert keys[0] == keys[1] != keys[2]


@pytest.mark.skipif(os.name == "nt", reason="there, the time of change is that of creation")
def test_a_file_that_changes_under_its_old_size_and_date_has_a_new_key(tmp_path):
    (path := tmp_path / "data").write_text("one")
    before, old = cache.files_key([path]), path.stat()
    while path.stat().st_ctime_ns == old.st_ctime_ns:  # the clock ticks in milliseconds
        path.write_text("two")
    os.utime(path, ns=(old.st_atime_ns, old.st_mtime_ns))
    assert cache.files_key([path]) != before


def test_list_and_clear_touch_only_what_the_cache_made(capsys):
    assert main(["cache"]) == 0 and "holds no results" in capsys.readouterr().out
    done, survey, running = cache.key("network", 1), cache.key("survey"), cache.key("network", 2)
    cache.save(done, {"a": np.zeros(250_000)})
    cache.save(survey, {})
    (run := cache.folder() / f"{running}.run").mkdir()
    (run / "7.epoch").write_bytes(bytes(1_000_000))
    (mine := cache.folder() / "network-mine.npz").write_text("mine")
    assert cache.epochs_done(running) == 7

    assert main(["cache", "list"]) == 0
    rows = [line.split()[:4] for line in capsys.readouterr().out.splitlines()[1:3]]
    assert rows == [["network", "1", "1", "3.0"], ["survey", "1", "0", "0.0"]]
    assert main(["cache", "clear", "netwrk"]) == 1
    assert "only: network, survey" in capsys.readouterr().err
    with FileLock(cache.folder() / f"{running}.lock"):
        assert main(["cache", "clear", "network"]) == 0
    assert "kept 1 still in training" in capsys.readouterr().out
    assert cache.load(done) is None and cache.load(survey) == {} and run.exists()
    assert main(["cache", "clear"]) == 0
    assert list(cache.folder().iterdir()) == [mine]
