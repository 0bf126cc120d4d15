# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Assignment 1: signals and formats
#
# *Two to three hours; 20 marks. It builds on the primer, “Micro-Doppler signatures” and “Input formats”.*
#
# A radar has been left running in a room. You get its raw samples, and are told only that there was a wall and, in front of it, a trolley with a running motor. Find out what they did, and prepare it for a network. All data are simulated.
#
# **How to work.** Fill in each `YOUR CODE HERE` and `YOUR ANSWER HERE`, and change no other cell. Write each function yourself, with NumPy, SciPy or torch
# and without calling `radarxai`. The cell under it holds a first test; more are run when it is marked. Work out each number by code in its cell. Keep `data.npz` beside this notebook. Before
# you hand in, restart the kernel and run everything.

# %%
import numpy as np

C, CARRIER_HZ, SWEEP_HZ, CHIRP_S = 299_792_458, 5.8e9, 400e6, 1e-3
WAVELENGTH_M = C / CARRIER_HZ


# %% tags=["secret"]
def make(seed):
    rng = np.random.default_rng([seed, 1])
    start, speed, hz, mm, wall = rng.uniform([4, 0.4, 3, 2, 12], [8, 1.2, 9, 5, 16]).tolist()
    speed *= int(rng.choice([-1, 1]))
    slow, fast = np.arange(2000)[:, None] * CHIRP_S, np.arange(128) / 128 - 0.5
    path = start - speed * slow + mm / 1e3 * np.sin(2 * np.pi * hz * slow)
    x = sum(
        a * np.exp(4j * np.pi * r * (SWEEP_HZ / C * fast + 1 / WAVELENGTH_M))
        for r, a in [(path, 1), (wall, 6)]
    )
    x += rng.normal(0, 0.3, (2000, 128, 2)) @ [1, 1j]
    return {"samples": x.astype(np.complex64)}, {"wall": wall, "speed": speed, "hz": hz, "mm": mm}


TRUTH = {}

# %%
samples = np.load("data.npz")["samples"]  # (2,000 chirps, 128 samples), complex


# %% [markdown]
# ## 1. Range and speed (5 marks)
#
# Write `range_doppler(samples)` for an array of (chirps, samples). Taper both axes with `np.hanning`. Keep the first half of the range bins. Return the magnitudes as (range, Doppler), with zero
# Doppler in column `chirps // 2` and *approaching* targets to its right.


# %% tags=["answer:range_doppler"]
def range_doppler(samples):
    ### BEGIN SOLUTION
    chirps, length = samples.shape
    profiles = np.fft.fft(samples * np.hanning(length))[:, : length // 2].conj()
    return np.abs(np.fft.fftshift(np.fft.fft(profiles.T * np.hanning(chirps)), axes=1))
    ### END SOLUTION


# %% tags=["test:range_doppler:3"]
assert range_doppler(samples[:64]).shape == (64, 64)
### BEGIN HIDDEN TESTS
for _bin, _turns in [(5, 3), (11, -7)]:  # an approaching target's phase falls
    _tone = np.exp(2j * np.pi * (_bin * np.arange(32) / 32 - _turns * np.arange(40)[:, None] / 40))
    _found = range_doppler(_tone)
    assert np.unravel_index(_found.argmax(), (16, 40)) == (_bin, 20 + _turns)
    assert np.isclose(_found[_bin + 1].max() / _found.max(), 0.52, atol=0.03)  # the two tapers
    assert np.isclose(_found[:, 21 + _turns].max() / _found.max(), 0.52, atol=0.03)
### END HIDDEN TESTS

# %% [markdown]
# From the map of the first 512 chirps, set `wall_m` to the wall's range, to within one bin, and `trolley_m_s` to the trolley's mean velocity, to within 0.05 m/s: positive if it approaches, and negative if it recedes.

# %% tags=["answer:scene"]
### BEGIN SOLUTION
picture = range_doppler(samples[:512])
speeds = np.fft.fftshift(np.fft.fftfreq(512, CHIRP_S)) * WAVELENGTH_M / 2
wall_m = picture[:, 256].argmax() * C / (2 * SWEEP_HZ)
power = (picture[: round(11.2 / 0.375)] ** 2).sum(axis=0)
power = (power - 3 * np.median(power)).clip(0)
trolley_m_s = power @ speeds / power.sum()
### END SOLUTION

# %% tags=["test:wall:1"]
assert 0 < wall_m < 24
### BEGIN HIDDEN TESTS
assert abs(wall_m - TRUTH["wall"]) < 0.375
### END HIDDEN TESTS

# %% tags=["test:trolley:1"]
assert abs(trolley_m_s) < 13
### BEGIN HIDDEN TESTS
assert abs(trolley_m_s - TRUTH["speed"]) < 0.05
### END HIDDEN TESTS

# %% [markdown]
# ## 2. Millimetres from phase (5 marks)
#
# Write `displacement(echo)`. It takes one target's complex echo over slow time, whose phase *rises* with range, and returns how far the target has moved away since the first value, in metres.


# %% tags=["answer:displacement"]
def displacement(echo):
    ### BEGIN SOLUTION
    phase = np.unwrap(np.angle(echo))
    return (phase - phase[0]) * WAVELENGTH_M / (4 * np.pi)
    ### END SOLUTION


# %% tags=["test:displacement:2"]
assert np.allclose(displacement(np.ones(5, complex)), 0)
### BEGIN HIDDEN TESTS
_path = 3 + np.cumsum(np.random.default_rng(1).uniform(-0.003, 0.009, 200))
assert np.allclose(displacement(2 * np.exp(4j * np.pi * _path / WAVELENGTH_M)), _path - _path[0])
### END HIDDEN TESTS

# %% [markdown]
# The trolley's motor shakes it to and fro. Set `shake_hz` to the frequency of that, to within 0.3 Hz, and `shake_mm` to its amplitude, to within a fifth. The trolley crosses several range bins, so
# you will need a range gate that leaves out the wall, and must mind the signs of neighbouring bins.

# %% tags=["answer:shake"]
### BEGIN SOLUTION
bins = np.arange(2, 30)
gated = (np.fft.fft(samples * np.hanning(128))[:, bins] * (-1.0) ** bins).sum(axis=1)
time = np.arange(2000) * CHIRP_S
moved = displacement(gated)
wobble = moved - np.polyval(np.polyfit(time, moved, 1), time)
shake_hz = np.fft.rfftfreq(20_000, CHIRP_S)[np.abs(np.fft.rfft(wobble, 20_000)).argmax()]
shake_mm = 1e3 * np.sqrt(2) * wobble.std()
### END SOLUTION

# %% tags=["test:shake:3"]
assert shake_hz > 0 and shake_mm > 0
### BEGIN HIDDEN TESTS
assert abs(shake_hz - TRUTH["hz"]) < 0.3 and abs(shake_mm / TRUTH["mm"] - 1) < 0.2
### END HIDDEN TESTS

# %% [markdown]
# ## 3. A network's input (6 marks)
#
# Write `polar_u(z, columns)`. It takes a complex (Doppler, time) map, and returns the format Polar (U) as (2, Doppler, `columns`): the magnitude, and then the unwrapped phase. Keep the columns
# `np.arange(columns) * n // columns` of the map's `n`, and lose no turn of the phase.


# %% tags=["answer:polar_u"]
def polar_u(z, columns):
    ### BEGIN SOLUTION
    kept = np.arange(columns) * z.shape[1] // columns
    return np.stack([np.abs(z), np.unwrap(np.angle(z), axis=1)])[..., kept]
    ### END SOLUTION


# %% tags=["test:polar_u:3"]
assert polar_u(np.ones((6, 50), complex), 10).shape == (2, 6, 10)
### BEGIN HIDDEN TESTS
_phase, _kept = (
    np.outer([-2.5, 0.3, 1.0, 2.9], np.arange(57)),
    [0, 5, 11, 17, 22, 28, 34, 39, 45, 51],
)
_size = 1 + _phase**2
assert np.allclose(polar_u(_size * np.exp(1j * _phase), 10), [_size[:, _kept], _phase[:, _kept]])
### END HIDDEN TESTS

# %% [markdown]
# Write `at_snr(signals, snr_db, rng)`. It adds complex white Gaussian noise to an array of (recordings, samples), so that *each* recording has that SNR. Draw the noise from `rng`.


# %% tags=["answer:at_snr"]
def at_snr(signals, snr_db, rng):
    ### BEGIN SOLUTION
    power = np.mean(np.abs(signals) ** 2, axis=1, keepdims=True) / 10 ** (snr_db / 10)
    return signals + np.sqrt(power / 2) * (rng.normal(size=(*signals.shape, 2)) @ [1, 1j])
    ### END SOLUTION


# %% tags=["test:at_snr:3"]
assert np.allclose(at_snr(samples[:3], 200, np.random.default_rng(0)), samples[:3])
### BEGIN HIDDEN TESTS
_clean = np.outer([1, 30], np.tile([2j, 0], 20_000))
for _db in (-6, 13):
    _noise, _again = (at_snr(_clean.copy(), _db, np.random.default_rng(1)) - _clean for _ in "ab")
    _parts = np.vstack([_noise.real, _noise.imag])
    assert np.array_equal(_noise, _again) and np.allclose(np.corrcoef(_parts), np.eye(4), atol=0.03)
    assert np.allclose(
        np.mean(_parts**4, axis=1) / _parts.var(axis=1) ** 2, 3, atol=0.2
    )  # Gaussian
    for _part in (_noise.real, _noise.imag):
        assert np.allclose(_part.var(axis=1), np.array([1, 900]) / 10 ** (_db / 10), rtol=0.05)
### END HIDDEN TESTS

# %% [markdown]
# ## 4. In your own words (4 marks)
#
# The same trolley is recorded again, 13 mm further away. Say what happens to each of the five representations, and what that asks of a network that is trained on it. Then explain why
# your answer to question 2 could not have come from a spectrogram's magnitude with a 1 s window as easily. Use at most 200 words.

# %% [markdown] tags=["written:formats:4"]
# 13 mm is a quarter of a wavelength, so half a turn there and back (1 mark). The magnitude is unchanged; real and imaginary change sign; wrapped phase moves by π, so its false edges move; unwrapped
# phase gains a constant (1). A network must learn to ignore all but the first from examples, unless it takes differences (1). A 1 s window spans several shakes, so it shows them as side lines at
# multiples of their frequency; the amplitude is then only in the lines' relative heights, while the phase gives the path itself (1).
