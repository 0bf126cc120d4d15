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

LOG = "Log magnitude"
COSINE = "Cosine of phase"
SINE = "Sine of phase"
STEP = "Phase difference"
NEW_FORMATS = {
    LOG: (LOG,),
    "Phase (cos, sin)": (COSINE, SINE),
    STEP: (STEP,),
    "Log magnitude + difference": (LOG, STEP),
}


def log_magnitude(magnitude: np.ndarray) -> np.ndarray:
    """log(1 + magnitude / floor), where a map's floor is its median. The gain drops out."""
    floor = np.median(magnitude, axis=(-2, -1), keepdims=True)
    least = 1e-6 * magnitude.max(axis=(-2, -1), keepdims=True) + 1e-30  # for maps without noise
    return np.log1p(magnitude / np.maximum(floor, least))


def phase_difference(unwrapped: np.ndarray) -> np.ndarray:
    """How far the phase has turned since the column before."""
    return np.diff(unwrapped, prepend=unwrapped[..., :1])


DERIVED: dict[str, tuple[str, Callable[[np.ndarray], np.ndarray]]] = {  # from what, and how
    LOG: (MAG, log_magnitude),
    COSINE: (WRAPPED, np.cos),
    SINE: (WRAPPED, np.sin),
    STEP: (UNWRAPPED, phase_difference),
}


def source(channel: str) -> str:
    """The one of the paper's representations that a channel is, or is computed from."""
    return DERIVED[channel][0] if channel in DERIVED else channel


def representations(maps: Maps) -> dict[str, np.ndarray]:
    """The real-valued pictures of each map: all five, or the magnitude alone without phase."""
    x = maps.values
    if maps.unwrapped is None:
        return {MAG: x}
    return {RE: x.real, IM: x.imag, MAG: np.abs(x), WRAPPED: np.angle(x), UNWRAPPED: maps.unwrapped}


def stack(pictures: dict[str, np.ndarray], channels: tuple[str, ...]) -> np.ndarray:
    """A network's input, (N, channels, Doppler, time)."""
    layers = []
    for channel in channels:
        if channel in DERIVED:
            origin, derive = DERIVED[channel]
            layers.append(derive(pictures[origin]))
        else:
            layers.append(pictures[channel])
    return np.stack(layers, axis=1)


def channel_scale(x: np.ndarray) -> np.ndarray:
    """One divisor for each channel, its rms over the training set, so that no unit dominates."""
    rms = np.sqrt(np.mean(np.square(x), axis=(0, 2, 3), keepdims=True, dtype=np.float64))
    return np.where(rms > 0, rms, 1).astype(np.float32)
