import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import ShortTimeFFT, get_window
from threadpoolctl import threadpool_limits

from radarxai.doppler import Recordings, Transform, doppler_time
from radarxai.doppler.formats import FORMATS, channel_scale, representations, stack
from radarxai.doppler.transform import (
    add_noise,
    complex_noise,
    doppler_axis,
    stft,
    unwrap,
    window_and_hop,
)


def recordings(*data, kind="iq", rate=1000.0, band=200.0):
    text = np.arange(len(data)).astype(str)
    return Recordings(list(data), kind, text, None, text, *([rate, band] if kind == "iq" else []))


def tone(hz, samples=5000, rate=1000):
    return np.exp(2j * np.pi * hz * np.arange(samples) / rate)


@pytest.mark.parametrize("window", [200, 61])
def test_stft_equals_scipy_s(window):
    signal = complex_noise((1003,), np.random.default_rng(0))
    peer = ShortTimeFFT(
        get_window("blackman", window),
        10,
        1000,
        fft_mode="centered",
        mfft=256,
        scale_to="magnitude",
    )
    ours = stft(
        signal, sample_rate_hz=1000, doppler_hz=peer.f, window=window, hop=10, reference="window"
    )
    np.testing.assert_allclose(ours, peer.stft(signal, p0=0, p1=101), atol=1e-6)


def test_the_paper_s_window_and_overlap():
    assert window_and_hop(recordings(tone(50))) == (200, 10)


@given(st.sampled_from([20, 300, 1000, 44100]), st.floats(0.1, 0.45), st.sampled_from([-1, 1]))
def test_a_tone_shows_in_its_row_at_any_sample_rate(rate, share, sign):
    data = recordings(tone(sign * share * rate, 2000, rate), rate=rate, band=rate / 2)
    column = np.abs(doppler_time(data, Transform(64)).values[0, :, 32])
    assert abs(column.argmax() - (32 + 64 * sign * share)) <= 0.55
    assert column.max() > 0.2


@given(st.floats(-5, 5))
def test_unwrapped_phase_turns_at_the_tone_s_offset_from_its_row(offset_hz):
    row = 44
    data = recordings(tone(doppler_axis(200, 64)[row] + offset_hz))
    phase = doppler_time(data, Transform(64)).unwrapped[0, row]
    assert (phase[48] - phase[16]) / (2 * np.pi * 2.5) == pytest.approx(offset_hz, abs=0.01)


def test_unwrapping_after_picking_columns_aliases():
    data = recordings(tone(doppler_axis(200, 64)[44] + 9))  # 64 columns in 5 s: 12.8 a second
    rates = [
        np.diff(doppler_time(data, Transform(64, unwrap=when)).unwrapped[0, 44, [16, 48]])
        / (5 * np.pi)
        for when in ("before", "after")
    ]
    np.testing.assert_allclose(np.ravel(rates), [9, 9 - 12.8], atol=0.01)


def test_unwrap_equals_numpy_s():
    phase = np.random.default_rng(0).uniform(-np.pi, np.pi, (5, 300))
    np.testing.assert_allclose(unwrap(phase), np.unwrap(phase, axis=1), atol=1e-9)


@given(st.floats(-10, 20))
def test_noise_has_the_power_asked_for(snr_db):
    signal = 7 * tone(30, 100_000)
    noise = add_noise(signal, snr_db=snr_db, rng=np.random.default_rng(0)) - signal
    assert 10 * np.log10(49 / noise.var()) == pytest.approx(snr_db, abs=0.05)
    assert noise.real.var() == pytest.approx(noise.imag.var(), rel=0.03)


def test_a_recording_s_noise_does_not_depend_on_its_neighbours(simulated):
    both = doppler_time(simulated, Transform(32), index=[3, 5], snr_db=0).values
    assert np.array_equal(
        both[1], doppler_time(simulated, Transform(32), index=[5], snr_db=0).values[0]
    )


def test_a_cut_keeps_the_motion_and_the_time_scale():
    burst = tone(50, 1000)
    data = recordings(np.pad(burst, (2000, 2000)), np.pad(burst, (8500, 500)))
    cut, squeezed = (
        (np.abs(doppler_time(data, Transform(100, length=length)).values).max(axis=1) > 0.5).sum(
            axis=1
        )
        for length in ("cut", "squeeze")
    )
    np.testing.assert_allclose([cut, squeezed], [[20, 20], [20, 10]], atol=1)


@pytest.mark.parametrize("shape", [(128, 128), (50, 333), (10, 7)])
def test_resizing_magnitudes_keeps_their_mean(shape):
    magnitude = np.random.default_rng(0).random(shape)
    maps = doppler_time(recordings(magnitude, kind="magnitude"), Transform(32))
    assert maps.values.mean() == pytest.approx(magnitude.mean(), rel=1e-5)
    assert list(representations(maps)) == ["Magnitude"]


@pytest.mark.parametrize("rows", [33, 64, 129, 800])
def test_a_supplied_stft_keeps_zero_doppler_in_the_middle_and_does_not_cancel(rows):
    spectra = np.zeros((rows, 500), complex)
    spectra[rows // 2] = tone(437, 500)
    values = doppler_time(recordings(spectra, kind="stft"), Transform(64)).values[0]
    np.testing.assert_allclose(np.abs(values[32]), 1, atol=1e-6)


def test_the_formats_hold_one_and_the_same_map(simulated):
    maps = doppler_time(simulated, Transform(32), index=[0, 100])
    pictures = representations(maps)
    assert [len(channels) for channels in FORMATS.values()] == [1, 1, 1, 2, 2, 1, 1, 2, 4, 4, 5]
    for name in ("Polar (W)", "Polar (U)"):
        magnitude, phase = stack(pictures, FORMATS[name]).swapaxes(0, 1)
        np.testing.assert_allclose(magnitude * np.exp(1j * phase), maps.values, rtol=1e-3)
    real, imaginary = stack(pictures, FORMATS["Rectangular"]).swapaxes(0, 1)
    assert np.array_equal(real + 1j * imaginary, maps.values)


def test_a_typical_scaled_map_has_unit_power_whatever_a_few_glitches_do():
    x = np.random.default_rng(0).normal(size=(99, 3, 8, 8)) * np.array([1e-3, 50, 0])[:, None, None]
    power = ((x / channel_scale(x)) ** 2).mean(axis=(2, 3))
    np.testing.assert_allclose(np.median(power, axis=0), [1, 1, 0], atol=1e-5)
    glitched = np.concatenate([1e4 * x[:3], x[3:]])
    np.testing.assert_allclose(channel_scale(glitched), channel_scale(x), rtol=0.02)


def test_a_map_is_the_same_to_the_last_bit_with_any_number_of_threads(simulated):
    def mapped(threads):
        with threadpool_limits(threads):
            return doppler_time(simulated, Transform(64), index=[0, -1]).values

    assert np.array_equal(mapped(1), mapped(4))
