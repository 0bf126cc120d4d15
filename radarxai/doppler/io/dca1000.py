"""A raw capture from Texas Instruments' DCA1000 board, laid out as in TI's report SWRA581."""

from pathlib import Path

import numpy as np

from radarxai import InputError

MAX_BYTES = 2**31  # the board's software starts a new file at 1 GiB


def read_dca1000(path: str | Path, *, samples: int, lanes: int, receivers: int = 4) -> np.ndarray:
    """Read the complex 16-bit samples of an `adc_data.bin`. No real capture has been tried.

    Parameters
    ----------
    path : str or Path
        The capture, without packet headers.
    samples : int
        The samples in a chirp, as set in the radar's profile.
    lanes : 2 or 4
        2 for xWR16xx and IWR6843, and 4 for xWR12xx and xWR14xx.
    receivers : int
        How many were switched on. Four lanes always give four, with zeros for one that was off.

    Returns
    -------
    (chirps, receivers, samples) complex64
        The chirps of all frames and transmitters, in the order in which they were sent.

    Examples
    --------
    Two lanes send the real parts of two samples, and then their imaginary parts.

    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     path = Path(folder, "adc_data.bin")
    ...     np.array([1, 2, -3, 4], "<i2").tofile(path)
    ...     read_dca1000(path, samples=2, lanes=2, receivers=1).tolist()
    [[[(1-3j), (2+4j)]]]
    """
    if lanes not in (2, 4) or receivers not in (1, 2, 4) or samples < 2 or samples % (4 // lanes):
        raise ValueError(
            "`lanes` is 2 or 4, `receivers` 1, 2 or 4, and two lanes send even `samples`"
        )
    path = Path(path).expanduser()
    if not path.is_file():
        raise InputError(f"{path}: there is no such file")
    receivers = 4 if lanes == 4 else receivers
    size = path.stat().st_size
    chirp = 4 * receivers * samples  # bytes
    if size > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES >> 30} GiB")
    if not size or size % chirp:
        raise InputError(
            f"{path}: its {size:,} bytes are no whole number of chirps of {chirp:,}. Check "
            "`samples` and `receivers`; or packets were lost, or the file still has their headers"
        )
    words = np.fromfile(path, "<i2").reshape(-1, 2, lanes)  # some I, and then as many Q
    values = words[:, 0] + np.complex64(1j) * words[:, 1]
    if lanes == 4:  # a lane for each receiver
        return values.reshape(-1, samples, receivers).transpose(0, 2, 1)
    return values.reshape(-1, receivers, samples)
