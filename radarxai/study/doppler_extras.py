"""Beyond the Doppler paper, as cached steps: a sweep of the noise, and a network of our own."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from radarxai.doppler.formats import FORMATS, MAG, UNWRAPPED, channel_scale, representations, stack
from radarxai.doppler.timeline import COLUMNS, Timeline, band_edges
from radarxai.doppler.transform import averager, doppler_time
from radarxai.study import cache
from radarxai.study.doppler import DopplerStudy, Runs
from radarxai.study.doppler_runs import needed, restore
from radarxai.study.jobs import Job
from radarxai.training import Recipe, fit, predict

STEP = "study/doppler_extras.py"
SNR_DB = (-10, -5, 0, 5, 10, 15, 20)
BEST = "Polar (U), multi-domain"  # the paper's best format


def snr_sweep(study: DopplerStudy, formats: list[str]) -> dict[str, np.ndarray]:
    """Right answers, (`SNR_DB`, seeds, recordings), of each format's networks and of `BEST`."""
    if stored := cache.load(key := study.key("sweep", formats, study.seeds, step=STEP)):
        return stored
    runs, channels, test = study.single(formats), study.possible(formats), study.split().test
    if study.has_phase:
        runs[BEST], channels[BEST] = study.multi(), study.channels
    polar = [study.channels.index(c) for c in FORMATS["Polar (U)"] if c in study.channels]
    right = {name: np.empty((len(SNR_DB), len(study.seeds), len(test)), bool) for name in runs}
    for level, snr_db in enumerate(SNR_DB):
        maps = doppler_time(
            study.recordings, study.transform, index=test, snr_db=snr_db, seed=study.seed
        )
        pictures = representations(maps)
        for name, run in runs.items():
            x = stack(pictures, channels[name]) / run["scale"][0]
            for i, result in enumerate(run.results):
                network = restore(result, study.profile)
                scores = predict(
                    partial(network.vote, channels=polar) if name == BEST else network, x
                )
                right[name][level, i] = scores.argmax(axis=1) == run.target
    cache.save(key, right)
    return right


def banded(study: DopplerStudy, index: np.ndarray) -> cache.Arrays:
    """The magnitude and the unwrapped phase as `Timeline` takes them: (recordings, bands, time)."""
    size = min(2 * study.transform.size, 128)
    down = averager(band_edges(size)).astype(np.float32)
    across = averager(np.linspace(0, size, min(size, COLUMNS) + 1)).astype(np.float32).T
    maps = doppler_time(study.recordings, replace(study.transform, size=size), index=index)
    pictures = {MAG: np.abs(maps.values)}
    if maps.unwrapped is not None:
        pictures[UNWRAPPED] = maps.unwrapped
    return {name: down @ values @ across for name, values in pictures.items()}


def timelines(study: DopplerStudy, formats: list[str], *, by_group: bool) -> dict[str, Runs]:
    """A `Timeline` for each seed and each of the formats that the data allow."""
    inputs, split, recipe = study.possible(formats), study.split(by_group), study.profile.timeline
    runs = [(channels, seed) for channels in inputs.values() for seed in study.seeds]

    def prepare() -> list[Job]:
        index = dict(zip(("train", "validation", "clean"), split, strict=True))
        parts = {part: banded(study, index[part]) for part in index}
        truth = {part: study.recordings.target[index[part]] for part in ("train", "validation")}
        job = partial(_train, truth=truth, recipe=recipe, device=study.device)
        return [partial(job, needed(parts, c), c, seed=seed) for c, seed in runs]

    keys = [study.key("timeline", run, by_group, step=STEP) for run in runs]
    results = study.train(keys, prepare, recipe.epochs)
    return dict(zip(inputs, study.by_seed(results, split), strict=True))


def _train(
    parts: Mapping[str, cache.Arrays],
    channels: tuple[str, ...],
    *,
    truth: cache.Arrays,
    recipe: Recipe,
    seed: int,
    device: str,
    checkpoint: Path,
) -> cache.Arrays:
    x = {part: stack(pictures, channels) for part, pictures in parts.items()}
    centre = x["train"].mean(axis=(0, 2, 3), keepdims=True)
    scale = channel_scale(x["train"] - centre)
    x = {part: (values - centre) / scale for part, values in x.items()}
    model, curves = fit(
        partial(Timeline, len(channels), int(truth["train"].max()) + 1),
        (x.pop("train"), truth["train"]),
        (x["validation"], truth["validation"]),
        recipe,
        seed=seed,
        device=device,
        checkpoint=checkpoint,
    )
    return curves | {part: predict(model, x[part], device=device) for part in x}
