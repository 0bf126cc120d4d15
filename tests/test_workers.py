"""Runs give the same results in this process, in others, and on a Dask cluster."""

import os
import socket

import numpy as np
import pytest
import torch

from radarxai import InputError
from radarxai.cli import main
from radarxai.doppler import training
from radarxai.experiments.doppler import DopplerStudy
from radarxai.runs import workers
from radarxai.runs.cache import cached
from radarxai.settings import Settings

distributed = pytest.importorskip("distributed")


def cluster(**options):
    return distributed.LocalCluster(host="127.0.0.1", dashboard_address="127.0.0.1:0", **options)


def whereabouts():
    """A step as a notebook has it, which a worker cannot import."""
    return cached("example")(lambda i: {"run": [i, torch.get_num_threads(), os.getpid()]})


def run(numbers, *, here=False):
    jobs = [whereabouts().job(i) for i in numbers]
    results = workers.run_jobs(jobs, Settings(profile="smoke"), epochs=1, here=here)
    return np.array([result["run"] for result in results])


def test_jobs_in_other_processes_come_back_in_order(monkeypatch):
    monkeypatch.setenv("RADARXAI_JOBS", "2")
    whereabouts().job(1).save(Settings().cache, {"run": np.array([-1, 1, 0])})
    results = run([0, 1, 2, 0])
    assert results[:, :2].tolist() == [[0, 1], [-1, 1], [2, 1], [0, 1]]
    assert os.getpid() not in results[:, 2]
    assert (run([3, 4], here=True)[:, 2] == os.getpid()).all()
    monkeypatch.setenv("RADARXAI_JOBS", "1")
    assert (run([5, 6])[:, 2] == os.getpid()).all()


def test_the_tables_are_the_same_here_with_two_jobs_and_on_a_cluster(
    archive, tmp_path, monkeypatch
):
    path = archive()

    def scores(name, *options):
        monkeypatch.setenv("RADARXAI_CACHE", str(tmp_path / name))
        command = ["tables", str(path), "--profile", "smoke", "--device", "cpu", *options]
        assert main(command) == 0
        study = DopplerStudy(Settings(profile="smoke", doppler_data=path, device="cpu"))
        return study.multi(by_group=True).results, study.single(["Real"], by_group=True)[
            "Real"
        ].results

    monkeypatch.setenv("RADARXAI_CACHE", str(tmp_path / "worker"))
    with cluster(n_workers=1, threads_per_worker=2) as remote:  # threads share torch's seed
        far = scores("far", "--scheduler", remote.scheduler_address)
        monkeypatch.setenv("RADARXAI_SCHEDULER", "")
    assert len(list((tmp_path / "worker").glob("network-*.npz"))) == 22  # it did all the work
    assert len(list((tmp_path / "far").glob("network-*.npz"))) == 22
    np.testing.assert_equal(far, scores("here", "--jobs", "1"))
    np.testing.assert_equal(far, scores("near", "--jobs", "2"))


def test_a_worker_with_other_code_stores_nothing(archive, monkeypatch):
    monkeypatch.setenv("RADARXAI_JOBS", "2")
    study = DopplerStudy(Settings(profile="smoke", doppler_data=archive()))
    monkeypatch.setattr(training, "SHIFT", 0.2)  # the workers have the file's own
    with pytest.raises(InputError, match="a worker has other code"):
        study.single(["Real"])
    assert not list(Settings().cache.glob("network-*.npz"))


def test_a_scheduler_that_is_not_there_or_has_no_worker_is_named(monkeypatch):
    monkeypatch.setattr(workers, "TIMEOUT_S", 1)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        monkeypatch.setenv("RADARXAI_SCHEDULER", f"127.0.0.1:{silent.getsockname()[1]}")
        with pytest.raises(InputError, match="no Dask scheduler answers at 127"):
            run([0])
    with cluster(n_workers=0) as empty:
        monkeypatch.setenv("RADARXAI_SCHEDULER", empty.scheduler_address)
        with pytest.raises(InputError, match="has no worker"):
            run([0])


@pytest.mark.parametrize("jobs", ["0", "-1", "two", "1.5", "9999"])
def test_a_bad_number_of_jobs(jobs, archive, capsys):
    assert main(["tables", str(archive()), "--profile", "smoke", f"--jobs={jobs}"]) == 1
    assert "number of jobs must be" in capsys.readouterr().err
