"""A reader's own recordings: a folder for each class, in the formats that people save."""

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat, wavfile

from radarxai import InputError
from radarxai.cli import main
from radarxai.doppler import (
    Transform,
    doppler_time,
    load_recordings,
    read_dca1000,
    simulate,
    write_archive,
)
from radarxai.doppler.recordings import Recordings
from radarxai.doppler.transform import doppler_axis, stft

RNG = np.random.default_rng(0)
Z = RNG.integers(1, 999, 100) / 8 - 1j * RNG.integers(1, 999, 100) / 8
IQ = pd.DataFrame({"I": Z.real, "Q": Z.imag})
TIMED = IQ.assign(time=np.arange(100) / 500)[["time", "Q", "I"]]


def matlab_7_3(path):
    with h5py.File(path, "w", userblock_size=512) as file:
        pairs = np.rec.fromarrays([Z.real, Z.imag], names="real,imag")
        file.create_dataset("echo", data=pairs[None]).attrs["MATLAB_class"] = np.bytes_("double")
    with open(path, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


WRITERS = {
    "complex.npy": lambda p: np.save(p, Z),
    "column.npy": lambda p: np.save(p, Z[:, None]),
    "rows.npy": lambda p: np.save(p, IQ.to_numpy().T),
    "padded.npy": lambda p: np.save(p, np.pad(Z, (3, 50))),
    "v5.mat": lambda p: savemat(p, {"echo": Z, "fs": 500, "note": "x"}),
    "parts.MAT": lambda p: savemat(p, {"Q": Z.imag, "I": Z.real, "t": np.arange(100)}, False),
    "v73.mat": matlab_7_3,
    "plain.csv": lambda p: np.savetxt(p, IQ, delimiter=","),
    "spaces.csv": lambda p: np.savetxt(p, IQ),
    "complex.csv": lambda p: np.savetxt(p, Z),
    "matlab.csv": lambda p: p.write_text("\n".join(f"{z.real}{z.imag:+}i" for z in Z)),
    "indexed.csv": IQ.to_csv,
    "numbered.csv": lambda p: IQ.set_axis([0, 1], axis=1).to_csv(p, index=False),
    "timed.csv": lambda p: TIMED.assign(note="ok").to_csv(p, index=False, sep="\t"),
    "channels.csv": lambda p: IQ.set_axis(["ch1", "ch2"], axis=1).to_csv(p),
    "german.csv": lambda p: p.write_text(
        "Walk, take 3\n\n" + IQ.to_csv(sep=";", decimal=",", index=False, lineterminator="\r\n\n"),
        encoding="utf-8-sig",
    ),
    "stereo.wav": lambda p: wavfile.write(p, 500, IQ.to_numpy("f4")),
}


@pytest.mark.parametrize("name", WRITERS)
def test_one_signal_as_people_save_it(tmp_path, name):
    WRITERS[name](tmp_path / name)
    recordings = load_recordings(tmp_path, sample_rate_hz=500)
    np.testing.assert_array_equal(recordings.data, [Z])
    assert recordings.classes == ["unlabelled"]


def cut_wave(path):
    wavfile.write(path, 500, IQ.to_numpy("f4"))
    path.write_bytes(path.read_bytes()[:-80])


@pytest.mark.parametrize(
    ("name", "write", "cause"),
    [
        ("a.npy", lambda p: np.save(p, Z), "give sample_rate_hz="),
        ("a.npy", lambda p: np.save(p, Z.real), "a.npy.*two columns"),
        ("a.npy", lambda p: np.save(p, np.array([{}])), "a.npy"),
        ("a.npy", lambda p: p.touch(), "a.npy"),
        ("a.mat", lambda p: p.write_text("not MATLAB" * 30), "a.mat"),
        ("a.mat", lambda p: savemat(p, {"x": Z, "y": Z}), r"a.mat.*\['x', 'y'\].*variable="),
        ("a.csv", lambda p: TIMED[["time", "Q"]].to_csv(p, index=False), "a.csv.*two columns"),
        ("a.csv", lambda p: p.write_text(IQ.to_csv(index=False) + "1"), "a.csv, line 102"),
        ("a.csv", lambda p: p.write_text(IQ.to_csv(index=False) + "(1),2"), "line 102.*not a num"),
        ("a.csv", lambda p: p.write_text("name,class\nx,y"), "a.csv"),
        ("a.wav", lambda p: wavfile.write(p, 500, Z.real), "a.wav.*two channels"),
        ("a.wav", lambda p: wavfile.write(p, 44100, IQ.to_numpy()), "band_hz="),
        ("a.wav", cut_wave, "a.wav.*EOF"),
        ("a.npy", lambda p: p.symlink_to("gone"), "a.npy: a link"),
    ],
)
def test_what_is_missing_is_asked_for_by_name(tmp_path, name, write, cause):
    write(tmp_path / name)
    with pytest.raises(InputError, match=cause):
        load_recordings(tmp_path)


def test_the_variable_is_read_by_name(tmp_path):
    savemat(tmp_path / "a.mat", {"x": Z.imag, "y": Z.real, "z": Z + 1})
    IQ.set_axis(["y", "x"], axis=1).assign(z=3.0).to_csv(tmp_path / "b.csv")
    recordings = load_recordings(tmp_path, sample_rate_hz=500, variable="y, x")
    np.testing.assert_array_equal(recordings.data, [Z, Z])


def fill(folder, names):
    for i, name in enumerate(names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        np.save(folder / name, Z[: 100 - i % 50] + i)
    return folder


def test_folders_are_classes_and_groups(tmp_path):
    fill(tmp_path, ["run/P1/a.npy", "run/p2/day 1/a.npy", "walk/p1/a.npy", "walk/p1/._a.npy"])
    (tmp_path / "run" / "photo.png").touch()
    recordings = load_recordings(tmp_path, sample_rate_hz=100)
    assert recordings.label.tolist() == ["run", "run", "walk"]
    assert recordings.group.tolist() == ["p1", "p2", "p1"]
    assert recordings.duration_s.tolist() == [1, 0.99, 0.98] and "photo" in recordings.dropped[0]

    write_archive(tmp_path / "all.npz", recordings)
    again = load_recordings(tmp_path / "all.npz")
    np.testing.assert_equal(vars(again) | {"dropped": 0}, vars(recordings) | {"dropped": 0})
    with pytest.raises(FileExistsError):
        write_archive(tmp_path / "all.npz", recordings)


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["a.npy", "run/b.npy"], "a.npy: it has no folder for its class"),
        (["run/a.npy", "run/p1/b.npy"], "a.npy: it has no folder for its group"),
        (["train/run/a.npy", "Test/run/b.npy"], "are no classes"),
    ],
)
def test_an_unclear_layout_is_refused(tmp_path, names, cause):
    with pytest.raises(InputError, match=cause):
        load_recordings(fill(tmp_path, names), sample_rate_hz=100)


@pytest.fixture(scope="module")
def spectra():
    options = {"sample_rate_hz": 1000, "doppler_hz": doppler_axis(200, 64), "window": 200}
    return np.array([stft(x[:5000], hop=50, **options) for x in simulate(people=1).data[::3]])


def test_decibels_without_negative_values_are_noticed(tmp_path, spectra):
    linear = np.abs(spectra) / np.abs(spectra).min()
    np.savez(path := tmp_path / "a.npz", magnitude=20 * np.log10(linear), label=["a"] * len(linear))
    with pytest.raises(InputError, match="look like decibels"):
        load_recordings(path)
    np.testing.assert_allclose(load_recordings(path, decibels=True).data, linear, rtol=1e-4)
    np.savez(path, magnitude=linear, label=["a"] * len(linear))
    np.testing.assert_array_equal(load_recordings(path).data, linear)


@pytest.mark.parametrize("kind", ["stft", "magnitude"])
def test_an_unshifted_stft_is_noticed(tmp_path, spectra, kind):
    maps = spectra if kind == "stft" else np.abs(spectra)
    unshifted = {kind: np.fft.ifftshift(maps, axes=1)}
    np.savez(path := tmp_path / "a.npz", **unshifted, label=["a"] * len(maps))
    with pytest.raises(InputError, match="shifted=False"):
        load_recordings(path)
    np.testing.assert_array_equal(load_recordings(path, shifted=False).data, maps)
    np.testing.assert_array_equal(load_recordings(path, shifted=True).data, unshifted[kind])


def test_measured_spectrograms_pass_but_not_in_decibels_or_unshifted(measured, tmp_path):
    maps = np.array(load_recordings(measured / "glasgow" / "magnitude.npz").data[::40])
    decibels = 20 * np.log10(maps / maps[maps > 0].min() + 1)
    for wrong, cause in [(decibels, "decibels"), (np.fft.ifftshift(maps, axes=1), "shifted")]:
        np.savez(tmp_path / "a.npz", magnitude=wrong, label=["a"] * len(maps))
        with pytest.raises(InputError, match=cause):
            load_recordings(tmp_path / "a.npz")


def test_maps_of_unequal_length_survive_the_cache(tmp_path, spectra):
    for i in range(2):
        np.save(tmp_path / f"{i}.npy", spectra[i, :, : 50 + i])
    again = Recordings.from_arrays(load_recordings(tmp_path).to_arrays())
    np.testing.assert_equal(again.data, [spectra[0, :, :50], spectra[1, :, :51]])


def test_a_map_does_not_depend_on_a_short_neighbour(tmp_path):
    signals = [x[:5000] for x in simulate(people=1).data[:3]]
    for i, signal in enumerate(signals):
        np.save(tmp_path / f"{i}.npy", signal)
    before = doppler_time(load_recordings(tmp_path, sample_rate_hz=1000), Transform(32)).values
    np.save(tmp_path / "9.npy", signals[0][:500])
    recordings = load_recordings(tmp_path, sample_rate_hz=1000)
    after = doppler_time(recordings, Transform(32)).values
    np.testing.assert_array_equal(after[:3], before)
    np.testing.assert_array_equal(
        doppler_time(recordings.take([3]), Transform(32)).values[0], after[3]
    )
    assert not after[3, :, 5:].any()


def test_the_tables_command_takes_a_folder_and_writes_its_predictions(tmp_path, capsys):
    fill(tmp_path / "in", [f"{kind}/{i}.npy" for kind in ("=run", "walk") for i in range(12)])
    command = ["tables", str(tmp_path / "in"), "--profile=smoke", f"--out={tmp_path / 'out'}"]
    assert main(command) == 1 and "--sample-rate-hz" in capsys.readouterr().err
    assert main([*command, "--sample-rate-hz=100"]) == 0
    said = pd.read_csv(tmp_path / "out" / "predictions.csv")
    right = (said["label"] == said["predicted"]).groupby(said["format"], sort=False).mean()
    table = pd.read_csv(tmp_path / "out" / "table1.csv").query("column == 'clean'")
    np.testing.assert_allclose(right, table["ours"], atol=1e-4)
    assert all(name.startswith(label) for name, label in said[["recording", "label"]].values)
    counts = pd.read_csv(tmp_path / "out" / "confusion.csv").set_index(["format", "label"])
    expected = pd.crosstab([said["format"], said["label"]], said["predicted"])
    assert counts.loc[expected.index].to_numpy().tolist() == expected.to_numpy().tolist()


def test_a_dca1000_capture_in_both_layouts(tmp_path):
    cube = RNG.integers(-(2**15), 2**15, (3, 4, 6, 2)) @ [1, 1j]  # chirps, receivers, samples
    words = {2: [], 4: []}
    for chirp in cube:
        for receiver in chirp:
            for a, b in zip(receiver[::2], receiver[1::2], strict=True):
                words[2] += [a.real, b.real, a.imag, b.imag]
        for sample in chirp.T:
            words[4] += [*sample.real, *sample.imag]
    for lanes, stream in words.items():
        np.array(stream).astype("<i2").tofile(path := tmp_path / "adc_data.bin")
        np.testing.assert_array_equal(read_dca1000(path, samples=6, lanes=lanes), cube)
    with pytest.raises(InputError, match="no whole number of chirps"):
        read_dca1000(path, samples=8, lanes=2)
