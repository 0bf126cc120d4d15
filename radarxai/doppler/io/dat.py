"""Glasgow's `.dat` text format: four header lines, then one complex sample a line."""

import codecs
import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from radarxai import InputError
from radarxai.doppler.radar import Radar

MAX_BYTES = 256 * 2**20  # the longest Glasgow recording, 20 s, has about 30 MiB
_HEADER = re.compile(rb"\s*" + rb"(\S+)\s+" * 4)
_NUMBER = rb"\d+(?:\.\d*)?(?:e[+-]?\d+)?"
_SAMPLE = re.compile(rb"([+-]?%s)([+-]%s)[ij]" % (_NUMBER, _NUMBER), re.IGNORECASE)


@dataclass(frozen=True)
class RawRecording:
    """What one `.dat` file holds."""

    samples: np.ndarray  # (chirps, samples a chirp), complex
    carrier_hz: float
    chirp_s: float
    bandwidth_hz: float

    @property
    def radar(self) -> Radar:
        return Radar(self.carrier_hz, self.chirp_s, self.samples.shape[1], self.bandwidth_hz)


def read_dat(path: str | Path) -> RawRecording:
    r"""Read one recording in the text format of the Glasgow data set.

    Parameters
    ----------
    path : str or Path
        A `.dat` file. Its first four lines are the carrier in Hz, the chirp time in ms, the samples
        in a chirp and the bandwidth in Hz. Each further line is one complex sample.

    Returns
    -------
    RawRecording
        With `samples`, (chirps, samples a chirp) complex64 in ADC counts, and the numbers
        `carrier_hz`, `chirp_s` and `bandwidth_hz`.

    Raises
    ------
    InputError
        If the file is damaged or larger than 256 MiB. The message gives its name and the cause.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> header = ["5.8e9", "1", "2", "400e6"]
    >>> samples = ["1812+1897i", "1790+1903i", "1815+1899i", "1788+1901i"]
    >>> with TemporaryDirectory() as folder:
    ...     path = Path(folder, "1P01A01R01.dat")
    ...     _ = path.write_text("\n".join(header + samples))
    ...     raw = read_dat(path)
    >>> raw.samples.tolist()
    [[(1812+1897j), (1790+1903j)], [(1815+1899j), (1788+1901j)]]
    >>> raw.chirp_s
    0.001
    """
    path = Path(path)
    size = path.stat().st_size
    if size > MAX_BYTES:
        raise InputError(f"{path}: {size >> 20} MiB is over the limit of {MAX_BYTES >> 20} MiB")
    text = path.read_bytes().removeprefix(codecs.BOM_UTF8)
    try:
        radar, start = _header(text)
        body = text[start:].rstrip()
        samples = _plain_samples(body)
        if samples is None:
            samples = _any_samples(body, first_line=len(text[:start].splitlines()) + 1)
        if not len(samples) or len(samples) % radar.samples_per_chirp:
            raise ValueError(
                f"truncated: {len(samples)} samples do not fill a whole number of chirps of "
                f"{radar.samples_per_chirp}"
            )
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
    samples = samples.reshape(-1, radar.samples_per_chirp)
    return RawRecording(samples, radar.carrier_hz, radar.chirp_s, radar.bandwidth_hz)


def write_dat(path: str | Path, samples: np.ndarray, *, radar: Radar) -> None:
    """Write (chirps, samples), rounded to whole ADC counts, to a file that must not exist yet."""
    counts = np.rint(np.stack([samples.real, samples.imag], axis=-1)).astype(int).ravel()
    header = (radar.carrier_hz, radar.chirp_s * 1e3, radar.samples_per_chirp, radar.bandwidth_hz)
    with open(path, "x", encoding="ascii", newline="\r\n") as file:
        file.writelines(f"{value:.12g}\n" for value in header)
        template = "%d%+di\n" * samples.size  # filled in one call, which is faster than a loop
        file.write(template % tuple(counts.tolist()))


def _header(text: bytes) -> tuple[Radar, int]:
    """Return the radar's settings and where the samples start."""
    match = _HEADER.match(text[:1000])
    try:
        values = [float(word) for word in match.groups()] if match else []
    except ValueError:
        values = []
    if not match or not values or not all(0 < value < math.inf for value in values):
        raise ValueError(
            "the header must be four positive numbers, one a line (carrier in Hz, chirp time in "
            f"ms, samples a chirp, bandwidth in Hz), but the file starts {ascii(text[:48])[1:]}"
        )
    carrier_hz, chirp_ms, samples, bandwidth_hz = values
    if not samples.is_integer():
        raise ValueError(f"the header gives {samples} samples a chirp, which is no whole number")
    return Radar(carrier_hz, chirp_ms / 1e3, int(samples), bandwidth_hz), match.end()


def _plain_samples(body: bytes) -> np.ndarray | None:
    """Parse lines like `1812+1897i` quickly; return None if any line looks otherwise."""
    blocks = []
    start = 0
    while start < len(body):  # in blocks of whole lines that fit the processor's cache
        end = body.find(b"\n", start + 2**17) + 1 or len(body)
        block = _plain_block(body[start:end].rstrip())
        if block is None:
            return None
        blocks.append(block)
        start = end
    return np.concatenate(blocks, dtype=np.float32).view(np.complex64) if blocks else None


def _plain_block(text: bytes) -> np.ndarray | None:
    """The real and imaginary parts, in turn."""
    marks = text.translate(None, b"0123456789")
    line = b"+i\r\n" if marks.startswith(b"+i\r\n") else b"+i\n"
    if marks != line * (len(marks) // len(line)) + b"+i":
        return None
    places = 8
    chars = np.frombuffer(b" " * places + text, np.uint8)
    ends = np.flatnonzero((chars == ord("+")) | (chars == ord("i"))) - places

    # Walk left from the end of every number together, one decimal place a step.
    value = np.zeros(len(ends), np.int32)
    inside = np.ones(len(ends), bool)
    digits = 0
    for place in range(places):
        digit = chars[places - 1 - place :].take(ends) - np.uint8(ord("0"))
        inside &= digit < 10  # any other character has wrapped round past 9
        if place == 0 and not inside.all():
            return None
        value += digit * inside * np.int32(10**place)
        digits += int(np.count_nonzero(inside))
        if digits == len(text) - len(marks):
            return value
    return None


def _any_samples(body: bytes, first_line: int) -> np.ndarray:
    """Parse line by line: slow, but it takes signs, decimals and blank lines, and finds faults."""
    lines = body.splitlines()
    samples = []
    for number, line in enumerate(lines, first_line):
        word = b"".join(line.split())
        if not word:
            continue
        parts = _SAMPLE.fullmatch(word)
        sample = complex(float(parts[1]), float(parts[2])) if parts else None
        if sample is None or abs(sample) > 1e30:
            cause = "truncated or garbled" if number == first_line + len(lines) - 1 else "garbled"
            raise ValueError(
                f"{cause}: line {number} is {ascii(line[:40])[1:]}, not a finite sample like "
                "1812+1897i"
            )
        samples.append(sample)
    return np.array(samples, np.complex64)
