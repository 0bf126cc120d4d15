"""The five representations of a Doppler-time map and the eleven input formats (Section 3.1)."""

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


def representations(maps: Maps) -> dict[str, np.ndarray]:
    """The real-valued pictures of each map: all five, or the magnitude alone without phase."""
    x = maps.values
    if maps.unwrapped is None:
        return {MAG: x}
    return {RE: x.real, IM: x.imag, MAG: np.abs(x), WRAPPED: np.angle(x), UNWRAPPED: maps.unwrapped}


def stack(pictures: dict[str, np.ndarray], channels: tuple[str, ...]) -> np.ndarray:
    """A network's input, (N, channels, Doppler, time)."""
    return np.stack([pictures[name] for name in channels], axis=1)


def channel_scale(x: np.ndarray) -> np.ndarray:
    """One divisor for each channel, its rms over the training set, so that no unit dominates."""
    rms = np.sqrt(np.mean(np.square(x), axis=(0, 2, 3), keepdims=True, dtype=np.float64))
    return np.where(rms > 0, rms, 1).astype(np.float32)
