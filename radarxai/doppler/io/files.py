"""One recording from a `.npy`, `.mat`, `.csv` or `.wav` file."""

import re
import struct
import warnings
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import numpy as np
from pymatreader import read_mat
from scipy.io import wavfile
from scipy.io.matlab import MatReadError

from radarxai import InputError
from radarxai.doppler.io.arrays import MIN_SAMPLES, one_recording, option
from radarxai.doppler.recordings import Kind
from radarxai.textfiles import Line, read_lines

SUFFIXES = (".npy", ".mat", ".csv", ".wav")
MAX_BYTES = 2**28
PARTS = (("i", "q"), ("re", "im"), ("real", "imag"), ("real", "imaginary"))
_PLAIN = str.maketrans({",": ".", "−": "-", " ": None})
_NUMBERS = r"^[\s\"(]*[-+−]?[.,]?\d([-+−\d.,;|\s\"()eij]|nan|inf)*$"


def read_file(path: Path, variable: str | None) -> tuple[Kind, np.ndarray, float | None]:
    """The kind of recording, its values, and its sample rate if the file has one."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES >> 20} MiB")
    rate = None
    try:
        match path.suffix.lower():
            case ".npy":
                values = np.load(path, mmap_mode="r")
            case ".mat":
                values = _chosen(read_mat(path), variable)
            case ".csv":
                values = _table(path, variable)
            case _:
                rate, values = _wave(path)
        return *one_recording(np.asarray(values)), rate
    except InputError:
        raise
    except (ValueError, OSError, EOFError, MatReadError, struct.error, UserWarning) as error:
        raise InputError(f"{path}: {error}") from None


def _wave(path: Path) -> tuple[int, np.ndarray]:
    with warnings.catch_warnings(action="ignore"):  # of tags that it skips
        warnings.filterwarnings("error", "Reached EOF")
        rate, values = wavfile.read(path)
    if values.shape[1:] != (2,):
        raise ValueError("it needs two channels, I on the left and Q on the right")
    return rate, values


def _chosen(named: dict[str, object], variable: str | None) -> np.ndarray:
    """The one array that is long enough, those called I and Q, or those that are asked for."""
    arrays = {
        name.casefold(): values
        for name, values in named.items()
        if isinstance(values, np.ndarray) and values.dtype.kind in "fiuc"
        if values.size >= MIN_SAMPLES
    }
    wanted = [name.strip() for name in variable.casefold().split(",")] if variable else None
    wanted = wanted or next((list(pair) for pair in PARTS if set(pair) <= set(arrays)), None)
    if wanted is None and len(arrays) == 1:
        wanted = list(arrays)
    if wanted is None or not set(wanted) <= set(arrays) or len(wanted) > 2:
        raise ValueError(
            f"its arrays are {list(arrays)}. Say which one is the recording, or which two are I "
            f"and Q, with {option('variable')}"
        )
    parts = [arrays[name] for name in wanted]
    return parts[0] if len(parts) == 1 else parts[0] + 1j * parts[1]


def _table(path: Path, variable: str | None) -> np.ndarray:
    """Numbers under any title, by the names of their columns if those are known."""
    known = variable.split(",") if variable else [first for first, _ in PARTS]
    name = "|".join(re.escape(name.strip()) for name in known)
    heading = rf'(^|[,;\t|])[\s"#]*({name})[\s"]*([,;\t|]|$)'
    lines = read_lines(path, header=f"(?i){heading}|{_NUMBERS}")
    names = None
    if lines and not re.search(f"(?i){_NUMBERS}", " ".join(lines[0].fields)):
        names = [field.strip("# ") for field in lines.pop(0).fields]
    if not lines:
        raise ValueError("it holds no numbers")
    width = len(names or lines[0].fields)
    for line in lines:
        if len(line.fields) != width:
            raise line.error(f"{len(line.fields)} values, where the first line has {width}")
    if names:  # other columns may hold anything
        ours = {name.strip().casefold() for name in (known if variable else chain(*PARTS))}
        columns = {name: [k] for k, name in enumerate(names) if name.casefold() in ours}
        return _chosen({name: _numbers(lines, k)[:, 0] for name, k in columns.items()}, variable)
    values = _numbers(lines, range(width))
    if np.array_equal(values[0], np.arange(width)):  # pandas numbers the columns
        values = values[1:]
    if width > 1 and np.all(np.diff(values[:, 0].real) > 0):  # time, Doppler or a row number
        values = values[:, 1:]
    return values


def _numbers(lines: list[Line], columns: Sequence[int]) -> np.ndarray:
    values = np.array([[_number(line, line.fields[k]) for k in columns] for line in lines])
    return values if values.imag.any() else values.real


def _number(line: Line, field: str) -> complex:
    text = field.translate(_PLAIN)
    try:
        return complex(text.replace("i", "j")) if re.search(r"[ij]\)?$", text) else float(text)
    except ValueError:
        raise line.error(f"{field!r} is not a number") from None
