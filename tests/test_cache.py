"""A cached step runs once, and what is stored is whole or absent."""

import inspect
import os

import numpy as np
import pytest
import torch
from filelock import FileLock

from radarxai.cli import main
from radarxai.runs.cache import cached
from radarxai.settings import Settings
from radarxai.training import checkpoints


@pytest.fixture
def folder():
    return Settings().cache


@cached("network")
def scaled(x, gain=2, *, offset=0):
    """Scale and shift."""
    print("scaled")
    return {"y": gain * x + offset}


def test_a_step_runs_once_for_each_set_of_arguments(capsys):
    assert [scaled(x)["y"] for x in (1, 2, 1, 2)] == [2, 4, 2, 4]
    assert capsys.readouterr().out.split() == ["scaled"] * 2
    assert scaled(1, 3)["y"] == 3 and scaled(1, offset=3)["y"] == 5


def test_positional_and_keyword_calls_share_a_result(capsys):
    results = scaled(1, 3, offset=1), scaled(1, offset=1, gain=3), scaled(gain=3, offset=1, x=1)
    assert [result["y"] for result in results] == [4] * 3
    assert capsys.readouterr().out == "scaled\n"


def test_a_step_keeps_its_help_and_refuses_a_wrong_argument():
    assert scaled.__doc__ == "Scale and shift."
    assert list(inspect.signature(scaled).parameters) == ["x", "gain", "offset"]
    with pytest.raises(TypeError, match="gian"):
        scaled(1, gian=3)


def test_an_argument_or_a_variable_that_is_changed_in_place_counts():
    x, shifts = np.zeros(2), [0]
    step = cached("example")(lambda x: {"y": x + shifts[0]})
    assert step(x)["y"].tolist() == [0, 0]
    x[1] = 1
    assert step(x)["y"].tolist() == [0, 1]
    shifts[0] = 5
    assert step(x)["y"].tolist() == [5, 6]


def test_a_file_is_read_again_once_it_has_changed(tmp_path, capsys):
    @cached("example")
    def read(path):
        print("read")
        return {"text": path.read_text()}

    (path := tmp_path / "data").write_text("one")
    assert read(path)["text"] == read(path)["text"] == "one"
    path.write_text("three")
    assert read(path)["text"] == "three" and capsys.readouterr().out.split() == ["read"] * 2


def test_a_result_is_the_same_whether_computed_or_loaded():
    @cached("example")
    def various(x):
        return {
            "the argument": x,
            "transposed": x.T,
            "strided": x[:, ::2],
            "read-only": np.broadcast_to(x[0], (2, 4)),
            "tensor": torch.ones(2),
            "list": [1, 2],
            "text": ["car", "é"],
            "number": 0.5,
            "empty": [],
            "weight a.0/b": np.float16([np.nan]),
        }

    x = np.arange(12).reshape(3, 4)
    computed, loaded = various(x), various(x)
    assert list(computed) == list(loaded)
    for name, values in computed.items():
        np.testing.assert_array_equal(values, loaded[name], strict=True)
        assert (
            type(values) is np.ndarray and values.flags.writeable and loaded[name].flags.writeable
        )
        assert values.size == 0 or values.strides == loaded[name].strides
        assert not np.shares_memory(values, x)


def test_an_empty_result_is_stored_too(capsys):
    check = cached("example")(lambda: print("checked") or {})
    assert check() == check() == {} and capsys.readouterr().out == "checked\n"


def test_a_step_that_calls_a_step(capsys):
    @cached("example")
    def outer(x, power):
        print("outer")
        return {"y": scaled(x)["y"] ** power}

    assert [outer(3, power)["y"] for power in (2, 3, 2)] == [36, 216, 36]
    assert scaled(3)["y"] == 6
    assert capsys.readouterr().out.split() == ["outer", "scaled", "outer"]


def test_a_step_may_use_the_settings(capsys):
    settings = Settings(seed=3)
    step = cached("example")(lambda: print("ran") or {"y": settings.seed})
    assert step()["y"] == step()["y"] == 3 and capsys.readouterr().out == "ran\n"


def test_a_step_has_one_thread_and_the_caller_keeps_its_own():
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        assert cached("example")(lambda: {"n": torch.get_num_threads()})()["n"] == 1
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(before)


def test_a_failed_step_stores_nothing_and_its_checkpoint_lasts_until_it_ends(folder):
    @cached("example")
    def train(seed, checkpoint):
        if not (state := checkpoints.load(checkpoint)):
            checkpoints.save(checkpoint, 3, {"seed": seed})
            raise KeyboardInterrupt
        return state

    for seed in (1, 2):
        with pytest.raises(KeyboardInterrupt):
            train(seed)
    assert train.job(1).epochs_done(folder) == 3 and not list(folder.glob("*.npz"))
    assert [train(seed)["seed"] for seed in (1, 2)] == [1, 2]
    assert not list(folder.glob("*.run"))


def test_no_damage_to_any_byte_or_length_of_an_entry_goes_unnoticed(folder):
    job = scaled.job(1)
    job.save(folder, {"a": np.arange(30), "b": np.array(["text"])})
    whole = (path := folder / f"{job.key}.npz").read_bytes()
    assert job.load(folder)["b"] == ["text"]
    for at in range(len(whole)):
        for damaged in (
            whole[:at],
            whole[:at] + bytes([whole[at] ^ 2]) + whole[at + 1 :],
            bytes(at),
        ):
            path.unlink()  # overwriting makes some file systems wait for the disk
            path.write_bytes(damaged)
            assert job.load(folder) is None
    assert scaled(1) == job.load(folder) == {"y": 2}


def test_a_failed_write_leaves_the_old_entry_and_no_litter(folder):
    job = scaled.job(1)
    job.save(folder, {"a": np.arange(3)})
    with pytest.raises(ValueError, match="pickle"):
        job.save(folder, {"a": np.array([{}], object)})
    assert job.load(folder)["a"].tolist() == [0, 1, 2]
    assert os.listdir(folder) == [f"{job.key}.npz"]


def test_list_and_clear_touch_only_what_the_cache_made(folder, capsys):
    assert main(["cache"]) == 0 and "holds no results" in capsys.readouterr().out
    done, running, survey = scaled.job(1), scaled.job(2), cached("survey")(lambda: {}).job()
    done.save(folder, {"a": np.zeros(250_000)})
    survey.run(folder)
    (run := folder / f"{running.key}.run").mkdir()
    (run / "7.epoch").write_bytes(bytes(1_000_000))
    (mine := folder / "network-mine.npz").write_text("mine")
    assert running.epochs_done(folder) == 7

    assert main(["cache", "list"]) == 0
    rows = [line.split()[:4] for line in capsys.readouterr().out.splitlines()[1:3]]
    assert rows == [["network", "1", "1", "3.0"], ["survey", "1", "0", "0.0"]]
    assert main(["cache", "clear", "netwrk"]) == 1
    assert "only: network, survey" in capsys.readouterr().err
    with FileLock(folder / f"{running.key}.lock"):
        assert main(["cache", "clear", "network"]) == 0
    assert "kept 1 still in training" in capsys.readouterr().out
    assert done.load(folder) is None and survey.load(folder) == {} and run.exists()
    assert main(["cache", "clear"]) == 0
    assert list(folder.iterdir()) == [mine]


@pytest.mark.parametrize("kind", [lambda: {}, "", "../elsewhere"])
def test_the_decorator_takes_one_word(kind):
    with pytest.raises(TypeError, match="takes one word"):
        cached(kind)
