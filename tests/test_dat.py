import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from radarxai import InputError
from radarxai.doppler import read_dat, write_dat
from radarxai.doppler.io import dat
from radarxai.doppler.radar import Radar

HEADER = ["5800000000", "1", "2", "400000000"]
LINES = [*HEADER, "1812+1897i", "35556+7i", "0+2048i", "99+100i"]
SAMPLES = [[1812 + 1897j, 35556 + 7j], [2048j, 99 + 100j]]
CLEAN = "\r\n".join(LINES) + "\r\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\n".join(LINES),
        "\r".join(LINES),
        "\ufeff" + CLEAN,
        "\r\n" + CLEAN.replace("\r\n", "\r\n\r\n"),
        CLEAN.replace("\r\n", " \n"),
        CLEAN.replace("i", "j"),
        CLEAN.upper(),
        CLEAN.replace("+", " + "),
        CLEAN.replace("5800000000", "5.8e+09").replace("1812", "1.812e3"),
    ],
)
def test_every_usual_way_of_saving_reads_alike(tmp_path, text):
    (path := tmp_path / "a.dat").write_bytes(text.encode())
    raw = read_dat(path)
    assert raw.samples.tolist() == SAMPLES
    assert raw.radar == Radar(5.8e9, 1e-3, 2, 400e6)


@given(st.lists(st.integers(-50, 10**7), min_size=4, max_size=4), st.sampled_from([100e6, 400e6]))
def test_writing_then_reading_changes_nothing(tmp_path_factory, counts, bandwidth_hz):
    samples = np.array(counts, float).view(complex).reshape(1, 2)
    radar, path = (
        Radar(samples_per_chirp=2, bandwidth_hz=bandwidth_hz),
        tmp_path_factory.mktemp("dat") / "a.dat",
    )
    write_dat(path, samples, radar=radar)
    assert np.array_equal(read_dat(path).samples, samples)
    assert read_dat(path).radar == radar
    with pytest.raises(FileExistsError):
        write_dat(path, samples, radar=radar)


@given(
    st.integers(0, 30), st.sampled_from(["", "1", "+", "i", "\n", "-", "x", "."]), st.integers(0, 3)
)
def test_the_fast_parser_never_disagrees_with_python_s_complex(at, inserted, removed):
    body = "\n".join(LINES[4:])
    damaged = body[:at] + inserted + body[at + removed :]
    fast = dat._plain_samples(damaged.encode())
    if fast is not None:
        assert fast.tolist() == [complex(line.replace("i", "j")) for line in damaged.split("\n")]


def test_glasgow_s_own_layout_takes_the_fast_parser():
    assert (
        dat._plain_samples("\r\n".join(LINES[4:]).encode()).tolist() == np.ravel(SAMPLES).tolist()
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "header must be"),
        ("\r\n".join(LINES[4:] * 2), "header must be"),
        (CLEAN.replace("400000000", "0"), "header must be"),
        (CLEAN.replace("\r\n2\r\n", "\r\n2.5\r\n"), "no whole number"),
        ("\r\n".join(HEADER) + "\r\n", "truncated: 0 samples"),
        ("\r\n".join(LINES[:-1]), "truncated: 3 samples"),
        (CLEAN[:-4], "truncated or garbled: line 8"),
        (CLEAN[:-7], "truncated or garbled: line 8"),
        (CLEAN.replace("35556+7i", "355x6+7i"), "garbled: line 6"),
        (CLEAN.replace("35556+7i", "35556+7i5"), "garbled: line 6"),
        (CLEAN.replace("35556+7i", "35556+i"), "garbled: line 6"),
        (CLEAN.replace("35556+7i", "355567i"), "garbled: line 6"),
        (CLEAN.replace("35556+7i", "NaN+NaNi"), "line 6 is 'NaN"),
        (CLEAN.replace("35556+7i", "1+Infi"), "line 6"),
    ],
)
def test_a_damaged_file_is_named_with_the_cause(tmp_path, text, cause):
    (path := tmp_path / "bad.dat").write_bytes(text.encode())
    with pytest.raises(InputError, match=rf"bad\.dat: .*{cause}"):
        read_dat(path)


def test_an_oversized_file_is_refused_unread(tmp_path):
    with open(path := tmp_path / "huge.dat", "wb") as file:
        file.truncate(dat.MAX_BYTES + 1)
    with pytest.raises(InputError, match=r"huge\.dat: .*over the limit"):
        read_dat(path)
