"""The paper's five representations of a map and its eleven formats (Section 3.1), and ours."""

from collections.abc import Callable

import numpy as np

from radarxai.doppler.transform import Maps

REPRESENTATIONS = ("Real", "Imaginary", "Magnitude", "Phase (W)", "Phase (U)")
RE, IM, MAG, WRAPPED, UNWRAPPED = REPRESENTATIONS

# In the order of the paper's Table 2. Its Table 1 has all but the last.
FORMATS = {
    "Magnitude": (MAG,),
    "Phase (W)": (WRAPPED,),
    "Phase (U)": (UNWRAPPED,),
    "Polar (W)": (MAG, WRAPPED),
    "Polar (U)": (MAG, UNWRAPPED),
    "Real": (RE,),
    "Imaginary": (IM,),
    "Rectangular": (RE, IM),
    "Pol-Rect (W)": (RE, IM, MAG, WRAPPED),
    "Pol-Rect (U)": (RE, IM, MAG, UNWRAPPED),
    "Pol-Rect (U&W)": (RE, IM, MAG, WRAPPED, UNWRAPPED),
}

COSINE = "Cosine of phase"
SINE = "Sine of phase"
NEW_FORMATS = {"Phase (cos, sin)": (COSINE, SINE)}


def log_magnitude(magnitude: np.ndarray) -> np.ndarray:
    """Compute log(1 + magnitude / floor), where a map's noise floor is its median.

    Parameters
    ----------
    magnitude : (..., Doppler, time)
        Linear magnitudes, not in dB.

    Returns
    -------
    (..., Doppler, time)
        Natural logarithms. They do not depend on the receiver's gain.

    Examples
    --------
    A cell at the floor gives log 2, and one at nine times the floor gives log 10.

    >>> magnitude = np.array([[5.0, 5.0], [5.0, 45.0]])
    >>> np.exp(log_magnitude(magnitude)).round(3).tolist()
    [[2.0, 2.0], [2.0, 10.0]]
    """
    floor = np.median(magnitude, axis=(-2, -1), keepdims=True)
    least = 1e-6 * magnitude.max(axis=(-2, -1), keepdims=True) + 1e-30  # for maps without noise
    return np.log1p(magnitude / np.maximum(floor, least))


DERIVED: dict[str, tuple[str, Callable[[np.ndarray], np.ndarray]]] = {  # from what, and how
    COSINE: (WRAPPED, np.cos),
    SINE: (WRAPPED, np.sin),
}


def source(channel: str) -> str:
    """The one of the paper's representations that a channel is, or is computed from."""
    return DERIVED[channel][0] if channel in DERIVED else channel


def representations(maps: Maps) -> dict[str, np.ndarray]:
    """Split complex maps into the paper's five real-valued representations.

    Parameters
    ----------
    maps : Maps
        From `doppler_time`.

    Returns
    -------
    dict of str to (N, Doppler, time)
        By the names in `REPRESENTATIONS`. The wrapped (W) and the unwrapped (U) phase are in
        radians. Maps without phase give "Magnitude" alone.

    Examples
    --------
    >>> values = np.full((1, 1, 1), 3 + 4j)
    >>> maps = Maps(values, unwrapped=np.angle(values) + 2 * np.pi)
    >>> for name, picture in representations(maps).items():
    ...     print(f"{name}: {picture.item():.2f}")
    Real: 3.00
    Imaginary: 4.00
    Magnitude: 5.00
    Phase (W): 0.93
    Phase (U): 7.21
    """
    x = maps.values
    if maps.unwrapped is None:
        return {MAG: x}
    return {RE: x.real, IM: x.imag, MAG: np.abs(x), WRAPPED: np.angle(x), UNWRAPPED: maps.unwrapped}


def stack(pictures: dict[str, np.ndarray], channels: tuple[str, ...]) -> np.ndarray:
    """Stack representations as the channels of a network's input.

    Parameters
    ----------
    pictures : dict of str to (N, Doppler, time)
        From `representations`.
    channels : tuple of str
        The channels in order, such as a value of `FORMATS`. A name in `DERIVED` is computed from
        its representation.

    Returns
    -------
    (N, channels, Doppler, time)
        The input, not yet scaled.

    Examples
    --------
    >>> values = np.full((10, 8, 8), 3 + 4j)
    >>> pictures = representations(Maps(values, unwrapped=np.angle(values)))
    >>> x = stack(pictures, FORMATS["Rectangular"])
    >>> x.shape
    (10, 2, 8, 8)
    >>> x[0, :, 0, 0].tolist()
    [3.0, 4.0]
    """
    layers = []
    for channel in channels:
        if channel in DERIVED:
            origin, derive = DERIVED[channel]
            layers.append(derive(pictures[origin]))
        else:
            layers.append(pictures[channel])
    return np.stack(layers, axis=1)


def channel_scale(x: np.ndarray) -> np.ndarray:
    """Measure each channel's typical size, to divide by, so that no channel's unit dominates.

    It is the median of the maps' root mean squares (rms), which a few glitches cannot move.

    Parameters
    ----------
    x : (N, channels, Doppler, time)
        The training set only. Divide the other sets by the same scale.

    Returns
    -------
    (1, channels, 1, 1) float32
        The divisors. A channel that is zero in most maps gets 1.

    Examples
    --------
    >>> x = np.ones((10, 2, 8, 8))
    >>> x[:, 1] = -100
    >>> x[0] *= 1000  # a glitch
    >>> channel_scale(x).ravel().tolist()
    [1.0, 100.0]
    """
    rms = np.sqrt(np.mean(np.square(x), axis=(2, 3), keepdims=True, dtype=np.float64))
    typical = np.median(rms, axis=0, keepdims=True)
    return np.where(typical > 0, typical, 1).astype(np.float32)
