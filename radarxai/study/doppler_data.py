"""The Doppler recordings of a run: simulated or read once, then kept in the cache."""

import hashlib
import json
from dataclasses import fields
from pathlib import Path

import numpy as np

from radarxai import InputError
from radarxai.doppler import Recordings, load_recordings, simulate
from radarxai.doppler.io.glasgow import SIMULATED_MARK, find_files
from radarxai.doppler.simulation.scenes import PEOPLE
from radarxai.doppler.splits import random_split
from radarxai.study import cache

MAX_HASHED = 2**28  # bytes; a larger file counts by path, size and time


def cached_recordings(
    path: Path | None, *, people: int = PEOPLE, seed: int = 0
) -> tuple[Recordings, str]:
    """Return the recordings and their cache key. Data that cannot be split are refused here."""
    source = cache.source_key("study/doppler_data.py")
    if path is None:
        key = cache.key("recordings", source, people, seed)
    elif path.is_file() and path.stat().st_size <= MAX_HASHED:  # by its contents, wherever it lies
        with open(path, "rb") as file:
            key = cache.key("recordings", source, hashlib.file_digest(file, "sha256").hexdigest())
    else:
        files = [*find_files(path), *path.rglob(SIMULATED_MARK)] if path.is_dir() else [path]
        found = cache.files_key([file for file in files if file.exists()])
        key = cache.key("recordings", source, str(path.absolute()), found)

    if stored := cache.load(key):
        return _unpack(stored), key
    recordings = simulate(people, seed=seed) if path is None else load_recordings(path)
    try:
        random_split(recordings.label)
    except ValueError as error:
        dropped = f" ({len(recordings.dropped)} duplicates were dropped)" * bool(recordings.dropped)
        raise InputError(f"{path}: {error}{dropped}") from None
    cache.save(key, _pack(recordings))
    return recordings, key


def _pack(recordings: Recordings) -> cache.Arrays:
    rest = {f.name: getattr(recordings, f.name) for f in fields(recordings) if f.name != "data"}
    arrays = {name: value for name, value in rest.items() if isinstance(value, np.ndarray)}
    plain = {name: value for name, value in rest.items() if name not in arrays}
    return arrays | {
        "data": np.concatenate(recordings.data),
        "ends": np.cumsum([len(values) for values in recordings.data]),
        "plain": np.array(json.dumps(plain)),
    }


def _unpack(arrays: cache.Arrays) -> Recordings:
    data = np.split(arrays.pop("data"), arrays.pop("ends")[:-1])
    rest = json.loads(arrays.pop("plain").item()) | arrays
    return Recordings(data=data, **rest)
