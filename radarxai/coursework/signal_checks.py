"""The checks of the primer and of the chapters on micro-Doppler."""

from functools import partial
from typing import Any

import numpy as np
from scipy.signal import ShortTimeFFT
from scipy.stats import binom

from radarxai.coursework.parts import Part

THERE_AND_BACK = "The wave travels there and back."
_rng = np.random.default_rng(0)
_map = _rng.normal(size=(8, 20)) + 1j * _rng.normal(size=(8, 20))
_wide = _rng.normal(size=(12, 30)) + 1j * _rng.normal(size=(12, 30))
_chest = np.sin(np.linspace(0, 7, 2000))
_scores = _rng.normal(size=(400, 4, 3))
_truth, _said = _rng.choice(3, (2, 400), p=[0.6, 0.3, 0.1])


def _travel(echo: Any, wavelength: float) -> float:
    steps = np.angle(echo[1:] / echo[:-1])
    return np.ptp(np.cumsum([0, *steps])) * wavelength / (4 * np.pi)


def _confusion(truth: Any, said: Any, classes: int, axis: int = 1) -> np.ndarray:
    counts = np.histogram2d(truth, said, classes)[0]
    return counts / counts.sum(axis=axis, keepdims=True)


def _spectrogram(signal: Any, window: int, hop: int, mode: Any = "centered") -> np.ndarray:
    frames = {"p0": 0, "p1": (len(signal) - window) // hop + 1, "k_offset": window // 2}
    return np.abs(ShortTimeFFT(np.hanning(window), hop, 1, fft_mode=mode).stft(signal, **frames))


def _sigma(signal: Any, snr_db: float, per: float = 10, parts: int = 2) -> float:
    return np.sqrt(np.vdot(signal, signal).real / signal.size / 10 ** (snr_db / per) / parts)


def _averaged(z: Any, factor: int) -> np.ndarray:
    return np.mean([z[:, i::factor] for i in range(factor)], axis=0)


def _outer(values: Any, axis: int = 1) -> float:
    quarters = [part.sum() for part in np.split(values.sum(axis=axis), 4)]
    return (quarters[0] + quarters[3]) / sum(quarters)


def _flipped(z: Any) -> np.ndarray:
    return z[-np.arange(len(z))]


CHECKS = {
    "chirps-car": [
        Part("range_bin_m", 0.2237, {THERE_AND_BACK: 0.4475}, tolerance=0.02),
        Part("walker_hz", 719.2, {THERE_AND_BACK: 359.6}),
        Part("top_speed", 8.111, {"Aliasing begins at half a turn, not a whole one.": 16.22}),
    ],
    "chirps-alias": [
        Part(
            "reported_speed",
            -5.844,
            {
                "The size is right. Which way does the phase seem to turn?": 5.844,
                "Speeds repeat after twice the top speed.": 7.078,
            },
            tolerance=0.04,
            also=[-6.461],  # the nearest bin of an FFT of 16 chirps, without padding
        )
    ],
    "chirps-breath": [
        Part(
            "travel_m",
            _travel,
            {
                THERE_AND_BACK: lambda *given: 2 * _travel(*given),
                "A deep breath turns the phase past ±π.": lambda e, w: (
                    np.ptp(np.angle(e)) * w / 4 / np.pi
                ),
            },
            [(np.exp(5j * _chest), 0.05), (3 * np.exp(1j + 9j * _chest), 0.004)],
        )
    ],
    "signatures-fft": [
        Part(
            "spectrogram",
            _spectrogram,
            {
                "An FFT puts zero Doppler first and the negative frequencies last.": partial(
                    _spectrogram, mode="twosided"
                ),
                "Doppler is in order, but time has been shifted too.": lambda *given: (
                    np.fft.fftshift(_spectrogram(*given), axes=1)
                ),
                "The hop is the step between pieces, not their overlap.": lambda s, window, hop: (
                    _spectrogram(s, window, window - hop)
                ),
                "Doppler belongs in the rows and time in the columns.": lambda *given: (
                    _spectrogram(*given).T
                ),
            },
            [(_map.ravel(), 16, 4), (_wide.ravel(), 32, 10)],
        )
    ],
    "formats-limit": [
        Part(
            "limits_hz",
            [50, 12.8, 6.4],
            {"The limit is half a turn a column.": [100, 25.6, 12.8]},
            tolerance=0.03,
        )
    ],
    "formats-unwrap": [
        Part(
            "thinned_phase",
            lambda z, step: np.unwrap(np.angle(z))[:, ::step],
            {
                "That unwraps along Doppler. Which axis is time?": lambda z, step: np.unwrap(
                    np.angle(z), axis=0
                )[:, ::step],
                "Turns between the kept columns are lost. Mind the order.": lambda z, step: (
                    np.unwrap(np.angle(z[:, ::step]))
                ),
                "That phase is still wrapped.": lambda z, step: np.angle(z[:, ::step]),
            },
            [(_map, 4), (_wide, 3)],
        )
    ],
    "formats-noise": [
        Part(
            "noise_sigma",
            _sigma,
            {
                "The SNR is a ratio of powers, and not of amplitudes.": partial(_sigma, per=20),
                "That is a power. A standard deviation is an amplitude.": lambda *given: (
                    _sigma(*given) ** 2
                ),
                "The real and the imaginary part share the noise's power.": partial(
                    _sigma, parts=1
                ),
                "Decibels use the logarithm to base 10.": partial(_sigma, per=10 * np.log(10)),
                "A higher SNR means less noise.": partial(_sigma, per=-10),
            },
            [(3 * _map.ravel(), 7.0), (_wide.ravel(), -3)],
        )
    ],
    "formats-resize": [
        Part(
            "power_kept",
            lambda z, factor: (
                factor * np.linalg.norm(_averaged(z, factor)) ** 2 / np.linalg.norm(z) ** 2
            ),
            {
                "Power is the magnitude squared.": lambda z, k: (
                    abs(_averaged(z, k)).mean() / abs(z).mean()
                ),
                "Average the complex values, and not their magnitudes.": lambda z, k: (
                    np.mean(_averaged(abs(z), k) ** 2) / np.mean(abs(z) ** 2)
                ),
            },
            [(_map, 5), (_wide, 10)],
        )
    ],
    "single-size": [
        Part(
            "needed",
            4898,
            {
                "The 1.96 is squared along with the rest.": 2499,
                "±0.01 is already the half-width.": 19592,
            },
            tolerance=0.03,
        )
    ],
    "single-confusion": [
        Part(
            "confusion_shares",
            _confusion,
            {
                "Each row should add up to 1, and yours are scaled by column.": partial(
                    _confusion, axis=0
                ),
                "The true classes belong in the rows.": lambda truth, said, n: _confusion(
                    said, truth, n
                ),
            },
            [(_truth, _said, 3), (_said[:99] % 2, _truth[:99] % 2, 2)],
        )
    ],
    "multi-pairs": [
        Part(
            "together",
            0.1,
            {
                "The two draws are not independent.": 0.16,
                "The order within a pair does not count.": 0.05,
            },
        )
    ],
    "multi-subsets": [
        Part(
            "subset_accuracy",
            lambda s, truth, subset: np.mean(s[:, subset].mean(axis=1).argmax(axis=1) == truth),
            {
                "Add the votes first, and pick the class afterwards.": lambda s, truth, subset: (
                    np.mean(s[:, subset].argmax(axis=2) == truth[:, None])
                )
            },
            [(_scores, _truth, [0, 2]), (_scores[:99], _said[:99], [1, 2, 3])],
        )
    ],
    "errors-dice": [
        Part(
            "die_matches",
            lambda k: binom.pmf(np.arange(k, k + 7), 6 + k, 1 / 6).sum(),
            {
                "“As well” includes a tie.": lambda k: binom.sf(k, 6 + k, 1 / 6),
                "“As well” includes doing better.": lambda k: binom.pmf(k, 6 + k, 1 / 6),
            },
            [(3,), (10,)],
        )
    ],
    "saliency-input": [
        Part(
            "product_share",
            lambda saliency, x: _outer(abs(saliency * x)),
            {
                "An input can be negative, and should not cancel another.": lambda s, x: _outer(
                    s * x
                ),
                "That is the share of the slower half.": lambda s, x: 1 - _outer(abs(s * x)),
            },
            [(abs(_map.imag), _map.real), (abs(_wide.real), _wide.imag)],
        )
    ],
    "choices-siblings": [
        Part(
            "with_sibling",
            lambda k: binom.sf(0, k - 1, 0.5),
            {
                "A recording is not its own sibling.": lambda k: binom.sf(0, k, 0.5),
                "That is the share without one.": lambda k: binom.pmf(0, k - 1, 0.5),
            },
            [(4,), (3,), (2,)],
        )
    ],
    "choices-drift": [
        Part(
            "growth",
            [1.414, 2],
            {"It is the variance that grows in step with time.": [2, 4]},
            tolerance=0.02,
        )
    ],
    "shortcut-level": [
        Part(
            "line_db",
            -12.04,
            {"The line fills one row only.": 6.02, "Those are powers already.": -24.08},
        )
    ],
    "phase-mirror": [
        Part(
            "mirrored",
            lambda z: _flipped(z).conj(),
            {
                "The magnitude is right. Which way does the phase turn now?": _flipped,
                "Zero Doppler has moved by a row.": lambda z: z[::-1].conj(),
            },
            [(_map,), (_wide,)],
            also=[lambda z: np.vstack([z[:1], z[:0:-1].conj()])],  # the first row left as it is
        )
    ],
    "recipe-alarms": [
        Part(
            "true_alarms",
            0.01942,
            {"Count the false alarms over all 100 days.": 0.6644, "That is a percentage.": 1.942},
            tolerance=0.04,
        )
    ],
    "recipe-winner": [
        Part(
            "optimism",
            0.01727,
            {"That is one score's error, and not the best of five's.": 0.01485},
            tolerance=0.06,
        )
    ],
}
