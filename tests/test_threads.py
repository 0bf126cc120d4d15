"""A build gives each notebook one thread, and JupyterLab all. Their inputs must be equal."""

import numpy as np
from threadpoolctl import threadpool_limits

from radarxai.doppler import Recordings, Transform, doppler_time, simulate
from radarxai.doppler.reading import Reading
from radarxai.doppler.timeline import banded


def inputs():
    signals = simulate(people=1).take([0, 5])
    maps = doppler_time(signals, Transform(size=128))
    finished = np.random.default_rng(0).random((2, 700, 900), np.float32)
    magnitudes = Recordings(list(finished), "magnitude", signals.label, None, signals.name)
    noisy = Reading().maps(signals, 64, snr_db=0)
    resized = doppler_time(magnitudes, Transform(size=128)).values
    return [*signals.data, *vars(maps).values(), noisy.values, resized, banded(finished)]


def test_no_map_depends_on_the_number_of_threads():
    results = []
    for threads in (1, 2, 4):
        with threadpool_limits(threads):
            results.append(inputs())
    for other in results[1:]:
        assert [np.array_equal(a, b) for a, b in zip(results[0], other, strict=True)] == [True] * 7
