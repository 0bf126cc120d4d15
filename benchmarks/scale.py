"""Time and memory at the size of the real data sets, and at ten times that.

python benchmarks/scale.py
"""

import os
import resource
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import psutil
from joblib.externals.loky import ProcessPoolExecutor

from radarxai.concepts import BCGDEC
from radarxai.doppler import simulate
from radarxai.experiments.concepts import ConceptStudy
from radarxai.experiments.doppler import DopplerStudy
from radarxai.rangeangle import CLASSES, random_scene
from radarxai.rangeangle.io.rod2021 import RADAR, write_simulated
from radarxai.settings import Settings


def write_recordings(folder: Path, times: int) -> None:
    """1,752 signals of 5 s: a few simulated ones, each under many different noises."""
    few = simulate(4)
    rng = np.random.default_rng(0)
    iq = rng.standard_normal((1752 * times, 5000, 2), np.float32).view(np.complex64)[..., 0]
    which = np.arange(len(iq)) % len(few)
    iq += np.stack([signal[:5000] for signal in few.data])[which]
    np.savez(folder / "a.npz", iq=iq, label=few.label[which], sample_rate_hz=1000, simulated=True)


def recordings(folder: Path, times: int) -> str:
    """Read an archive, make the maps, and train and test one `laptop` network."""
    study = DopplerStudy(Settings(doppler_data=folder / "a.npz", device="cpu"))
    study.seeds = study.seeds[:1]
    study.single(["Magnitude"])
    count = len(study.recordings)
    arrays = count * (5000 * 8 + 1.25 * 3 * 64**2 * 4)  # the test quarter is mapped twice
    return f"{count:,} recordings, whose signals and maps take {arrays / 1e9:.2f} GB"


def write_frames(folder: Path, times: int) -> None:
    """40 sequences of 1,000 frames. All are links to one frame, or they would fill 21 GB."""
    write_simulated(folder / "seed", random_scene(CLASSES, frames=1).sequence("ONE"))
    (maps := folder / "seed" / RADAR).mkdir()
    for source in (folder / "seed" / "TRAIN_RAD_H" / "ONE" / RADAR).iterdir():
        for frame in range(1000):
            os.link(source, maps / f"{frame:06d}{source.name[6:]}")
    labels = "".join(
        f"{f} {5 + 3 * k} 0.1 {c}\n" for f in range(1000) for k, c in enumerate(CLASSES)
    )
    (folder / "download" / "annotations").mkdir(parents=True)
    for name in (f"S{i}" for i in range(40 * times)):
        (folder / "download" / name).mkdir()
        (folder / "download" / name / RADAR).symlink_to(maps)
        (folder / "download" / "annotations" / f"{name}.txt").write_text(labels)


def frames(folder: Path, times: int) -> str:
    """Open a download, check each map's header, read the labels, and split it."""
    sequences = ConceptStudy(Settings(rod2021=folder / "download", device="cpu")).sequences.values()
    labels = sum(sequence.labels.memory_usage(deep=True).sum() for sequence in sequences)
    return (
        f"{sum(len(s.frames) for s in sequences):,} frames, whose labels take {labels / 1e9:.2f} GB"
    )


def clusters(folder: Path, times: int) -> str:
    """BCG-DEC on noise of the `laptop` maps' shape, with two epochs of each stage."""
    x = np.random.default_rng(0).random((6384 * times, 128, 16), np.float32)
    with warnings.catch_warnings(action="ignore"):
        BCGDEC(epochs=2, pretrain_epochs=2).fit(x, concepts={"any": x[:100]})
    return f"{len(x):,} maps to cluster, which take {x.nbytes / 1e9:.2f} GB"


def measure(job: Callable[[Path, int], str], folder: Path, times: int) -> None:
    os.environ["RADARXAI_CACHE"] = str(folder / "cache")
    start = time.perf_counter()
    idle = psutil.Process().memory_info().rss
    what = job(folder, times)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024  # Linux counts in KiB
    seconds = time.perf_counter() - start
    more = (peak - idle) / 1e9
    print(f"{what}: {seconds:.0f} s, {more:.2f} GB above the imports", flush=True)


def alone(function: Callable, *arguments: object) -> None:
    """In a new process, so that the peak of memory is its own."""
    with ProcessPoolExecutor(1) as process:
        process.submit(function, *arguments).result()


if __name__ == "__main__":
    for write, job in [(write_recordings, recordings), (write_frames, frames), (None, clusters)]:
        for times in (1, 10):
            with tempfile.TemporaryDirectory() as scratch:
                if write:
                    alone(write, Path(scratch), times)
                alone(measure, job, Path(scratch), times)
