"""The signal chain against closed-form physics."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from radarxai.doppler.radar import Radar, chirps, gate_gain, slow_time
from radarxai.doppler.transform import doppler_axis, remove_clutter, stft

TIME = np.arange(1000) / 1000


def test_glasgow_resolutions_are_those_of_the_data_sheet():
    assert Radar().range_bin_m == pytest.approx(0.375, abs=1e-3)
    assert 2 / Radar().wavelength_m == pytest.approx(38.7, abs=0.05)


@given(st.floats(1, 20), st.sampled_from([100e6, 400e6]))
def test_an_echo_lands_in_the_bin_of_its_delay(range_m, bandwidth_hz):
    samples = chirps(np.array([[range_m]]), 1.0, radar=Radar(bandwidth_hz=bandwidth_hz))
    assert abs(np.abs(np.fft.fft(samples[0])).argmax() - 2 * range_m / 3e8 * bandwidth_hz) < 0.55


@given(st.floats(0.3, 4.5), st.sampled_from([-1, 1]), st.sampled_from([100e6, 400e6]))
def test_an_approaching_scatterer_lands_at_plus_2v_over_wavelength(speed, sign, bandwidth_hz):
    radar, approach = Radar(bandwidth_hz=bandwidth_hz), sign * speed
    range_m = np.column_stack([6 - approach * (TIME - 0.5), np.full(1000, 3.0)])  # and a wall
    signal = slow_time(chirps(range_m, np.array([1, 100]), radar=radar), radar=radar)
    rows = doppler_axis(200, 800)
    moving = remove_clutter(signal, sample_rate_hz=1000)
    spectra = stft(moving, sample_rate_hz=1000, doppler_hz=rows, window=200, hop=10)
    assert rows[np.abs(spectra[:, 50]).argmax()] == pytest.approx(2 * approach / 0.051688, abs=0.5)


@pytest.mark.parametrize("bandwidth_hz", [100e6, 400e6])
def test_the_gate_is_flat_inside_and_shut_outside(bandwidth_hz):
    radar = Radar(bandwidth_hz=bandwidth_hz)
    range_m = np.concatenate([np.linspace(3.5, 8, 40), np.linspace(16, 40, 40)])
    passed = np.abs(slow_time(chirps(range_m[:, None], 1.0, radar=radar), radar=radar))
    np.testing.assert_allclose(passed, [1] * 40 + [0] * 40, atol=0.02)
    np.testing.assert_allclose(np.abs(gate_gain(range_m, radar=radar)), passed, atol=0.002)
