"""The recordings archive: a `.npz` file that holds a reader's own Doppler data."""

import math
import re
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from radarxai import InputError
from radarxai.doppler.io.arrays import MIN_SAMPLES, Told, cleaned
from radarxai.doppler.recordings import MAX_RECORDINGS, Kind, Recordings

MAX_BYTES = 8 * 2**30  # unpacked
_KINDS: tuple[Kind, ...] = ("iq", "stft", "magnitude")
_NUMBERS = ("sample_rate_hz", "band_hz", "clip_s")
_FLAGS = ("decibels", "shifted")
_KEYS = {*_KINDS, *_NUMBERS, *_FLAGS, "label", "group", "name", "simulated"}
_MAY_MEAN = {  # what people call the keys that can go missing unnoticed
    "group": r"(gro?u?o?p|grp|subj(ect)?|person|people|participant|volunteer|user|session|series)",
    "band_hz": r"band(hz)?|(max)?doppler(hz|band)",
    "simulated": r"(is)?(simulat(ed|ion)|synthetic)",
}
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def read_archive(path: Path, told: Told) -> Recordings:
    """Read and check an archive. Anything wrong raises `InputError` with the file and the cause.

    What the reader has `told` takes the place of the archive's own keys.
    """
    try:
        return _recordings(_arrays(path), told)
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise InputError(f"{path}: not a .npz archive, or a truncated one ({error})") from None
    except (ValueError, MemoryError) as error:
        raise InputError(f"{path}: {error}") from None


def write_archive(path: str | Path, recordings: Recordings) -> None:
    """Save recordings as a new archive, which the chapters can be built on.

    Parameters
    ----------
    path : str or Path
        A `.npz` file that does not exist yet.
    recordings : Recordings
        Shorter signals are padded with zeros.
    """
    data = recordings.data
    if recordings.kind == "iq":
        longest = max(map(len, data))
        data = [np.pad(signal, (0, longest - len(signal))) for signal in data]
    if len({values.shape for values in data}) > 1:
        raise ValueError("the maps in an archive must have one length")
    about = {key: getattr(recordings, key, None) for key in sorted(_KEYS)}
    about |= {recordings.kind: np.array(data), "decibels": False, "shifted": True}
    arrays: dict[str, Any] = {key: value for key, value in about.items() if value is not None}
    with open(Path(path).expanduser(), "xb") as file:
        np.savez(file, **arrays)


def _arrays(path: Path) -> dict[str, np.ndarray]:
    with zipfile.ZipFile(path) as packed:
        _check_sizes(packed)
        _check_keys(packed)
    arrays = {}
    with np.load(path, allow_pickle=False) as archive:
        for key in archive:
            if key.lower() in arrays:
                raise ValueError(f"two keys are called '{key.lower()}' but for letter case")
            try:
                arrays[key.lower()] = archive[key] if key.lower() in _KEYS else np.empty(0)
            except ValueError as error:
                raise ValueError(
                    f"cannot read '{key}' ({error}). Save text with np.array(values, dtype=str), "
                    "and pad signals with zeros to one length"
                ) from None
    return arrays


def _header(packed: zipfile.ZipFile, member: zipfile.ZipInfo) -> tuple[tuple[int, ...], np.dtype]:
    formats = np.lib.format
    with packed.open(member) as file:
        old = formats.read_magic(file) == (1, 0)
        read = formats.read_array_header_1_0 if old else formats.read_array_header_2_0
        shape, _, dtype = read(file)
    return shape, dtype


def _check_keys(packed: zipfile.ZipFile) -> None:
    """Refuse a key that has the name and the size to be meant as one of ours that is missing."""
    members = {member.filename.removesuffix(".npy").lower(): member for member in packed.infolist()}
    if "label" not in members:
        return
    recordings = math.prod(_header(packed, members["label"])[0])
    for ours, pattern in _MAY_MEAN.items():
        if ours in members or (ours == "band_hz" and "iq" not in members):
            continue
        for key, member in members.items():
            like = re.fullmatch(f"({pattern})s?(ids?|names?|no|index)?", re.sub(r"[\W_]", "", key))
            size = recordings if ours == "group" else 1
            if like and math.prod(_header(packed, member)[0]) == size:
                raise ValueError(
                    f"the key '{key}' would be ignored. If it is meant as '{ours}', call it that; "
                    f"if not, call it 'notes_{key}'"
                )


def _check_sizes(packed: zipfile.ZipFile) -> None:
    """Refuse too much by the headers alone, before any memory is set aside for it."""
    total = 0
    for member in packed.infolist():
        key = member.filename.removesuffix(".npy").lower()
        if key not in _KEYS:
            continue
        shape, dtype = _header(packed, member)
        if key in _KINDS and len(shape) > 1 and shape[0] > MAX_RECORDINGS:
            raise ValueError(f"{shape[0]} recordings are over the limit of {MAX_RECORDINGS}")
        total += math.prod(shape) * max(dtype.itemsize, 4)  # small integers become float32
        if total > MAX_BYTES:
            limit = f"over the limit of {MAX_BYTES >> 30}"
            raise ValueError(
                f"with '{key}' of shape {shape}, {total >> 30} GiB unpacked is {limit}"
            )
        if math.prod(shape) * dtype.itemsize > member.file_size and not dtype.hasobject:
            raise ValueError(f"truncated: '{key}' holds less than its shape {shape} promises")


def _recordings(arrays: dict[str, np.ndarray], told: Told) -> Recordings:
    kinds = [kind for kind in _KINDS if kind in arrays]
    if len(kinds) != 1:
        raise ValueError(f"needs exactly one of the keys {_KINDS}, but has {sorted(arrays)}")
    kind = kinds[0]
    for key in (
        ["label", "sample_rate_hz"] if kind == "iq" and not told.sample_rate_hz else ["label"]
    ):
        if key not in arrays:
            raise ValueError(f"the key '{key}' is missing; the archive has {sorted(arrays)}")

    data = _data(arrays[kind], kind)
    text = {
        key: _text(arrays[key], key, len(data))
        for key in ("label", "group", "name")
        if key in arrays
    }
    name = text.get("name", np.array([f"recording {i}" for i in range(len(data))]))
    own: dict[str, Any] = {key: _truth(arrays[key], key) for key in _FLAGS if key in arrays}
    if kind == "iq":
        own = {key: _positive(arrays[key], key) for key in _NUMBERS if key in arrays}
    told = replace(told, **{key: own[key] for key in own if getattr(told, key) is None})
    return Recordings(
        cleaned(list(data), kind, name, told),
        kind,
        text["label"],
        text.get("group"),
        name,
        simulated=_truth(arrays.get("simulated", np.array(False)), "simulated"),
        **told.timing(kind),
    )


def _data(values: np.ndarray, kind: Kind) -> np.ndarray:
    if kind == "iq":
        shape = f"(N, samples), with {MIN_SAMPLES} samples or more"
        fits = values.ndim == 2 and values.shape[1] >= MIN_SAMPLES
    else:
        shape = "(N, Doppler, time)"
        fits = values.ndim == 3 and min(values.shape[1:]) >= 2
    if not fits or not len(values):
        raise ValueError(f"'{kind}' has shape {values.shape}; it must be {shape}")
    real = kind == "magnitude"
    if values.dtype.kind not in ("fiu" if real else "c"):
        raise ValueError(
            f"'{kind}' holds {values.dtype}; it must be {'real' if real else 'complex'}"
        )
    return values.astype(np.float32 if real else np.complex64, copy=False)


def _text(values: np.ndarray, key: str, n: int) -> np.ndarray:
    """Turn labels, groups or names into trimmed text."""
    if values.shape not in [(n,), (n, 1), (1, n)]:
        raise ValueError(f"'{key}' has shape {values.shape}; it must be ({n},), one a recording")
    values = values.ravel()
    if values.dtype.kind == "f":
        bad = ~np.isfinite(values) | (values != np.round(values))
        if bad.any():
            raise ValueError(
                f"'{key}' is {values[bad][0]} at position {bad.argmax()}; use text or whole numbers"
            )
        values = values.astype(np.int64)
    text = np.char.strip(
        np.char.decode(values, "utf-8") if values.dtype.kind == "S" else values.astype(str)
    )
    if key == "name":
        return text
    blank = np.isin(np.char.lower(text), ["", "nan"])
    if blank.any():
        raise ValueError(f"'{key}' is blank or NaN at position {blank.argmax()}")
    spelling: dict[str, str] = {}
    for word in np.unique(text).tolist():
        other = spelling.setdefault(word.casefold(), word)
        if other != word:
            raise ValueError(
                f"'{key}' has both {other!r} and {word!r}; are they one? Respell either"
            )
    return text


def _truth(values: np.ndarray, key: str) -> bool:
    if values.dtype.kind not in "SU":
        return bool(values.any())
    words = np.char.lower(np.char.strip(values.astype(str))).ravel().tolist()
    if unknown := set(words) - set(_TRUTH):
        raise ValueError(f"'{key}' must be True or False, not {min(unknown)!r}")
    return any(_TRUTH[word] for word in words)


def _positive(values: np.ndarray, key: str) -> float:
    if values.size != 1 or values.dtype.kind not in "fiu" or not 0 < values.item() < np.inf:
        raise ValueError(f"'{key}' must be one positive number, not {values.ravel()[:3]}")
    return float(values.item())
