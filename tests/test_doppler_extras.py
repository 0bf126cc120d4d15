"""Our own formats, network and shortcut, and the five tables of a reader's recordings."""

import numpy as np
import pandas as pd
import pytest
import torch

from radarxai.cli import main
from radarxai.doppler.formats import log_magnitude
from radarxai.doppler.timeline import Timeline, augment, band_edges
from radarxai.doppler.transform import averager
from radarxai.experiments.doppler import DopplerStudy
from radarxai.settings import Settings
from tests.chapter import take
from tests.studies import timeline


def test_log_magnitude_ignores_the_gain_and_survives_an_empty_map():
    x = np.random.default_rng(0).random((2, 8, 8), np.float32)
    np.testing.assert_allclose(log_magnitude(x * 1e4), log_magnitude(x), rtol=1e-5)
    assert np.median(log_magnitude(x)[0]) == pytest.approx(np.log(2), abs=1e-3)
    assert np.isfinite(log_magnitude(np.stack([np.zeros((8, 8)), np.eye(8)]).astype("f"))).all()


def test_the_traces_of_a_drawn_burst_leave_out_hum_and_specks():
    one = np.ones((64, 64))
    one[40:49, 8:24] = 100  # a quarter to half of the way up the band
    one[10] = one[60, 40] = 100
    found = take("beyond/04_recipe", "traces", np=np).traces(one)
    assert found["upper envelope"].max() == 0.5 and not found["lower envelope"].any()
    assert np.flatnonzero(found["upper envelope"]).tolist() == list(range(9, 24))
    assert found["centroid"][15] == pytest.approx(0.375, rel=0.05)


def test_the_bands_are_single_rows_round_zero_and_symmetric():
    matrix = averager(band_edges(128))
    np.testing.assert_allclose(matrix.sum(axis=1), 1)
    assert matrix[20, 64] > 0.999 and matrix[23, 67] > 0.97
    np.testing.assert_allclose(matrix[:, 1:], matrix[::-1, :0:-1], atol=1e-9)


def test_augmentation_moves_time_and_never_doppler_and_stops_in_eval_mode():
    torch.manual_seed(0)
    x = torch.zeros(50, 1, 41, 64)
    x[..., 25, 30:34] = 1
    moved = augment(x)[:, 0]
    assert moved[:, 25].sum() > 0.9999 * moved.sum() and moved[:, 25].argmax(1).float().std() > 3
    network = Timeline(1, 3).eval()
    assert torch.equal(network(x), network(x))


def test_a_timeline_learns_nothing_from_the_test_people(archive):
    study = DopplerStudy(Settings(profile="smoke", doppler_data=archive()))
    iq = np.stack(study.recordings.data)
    train, _, test = study.split(by_group=True)
    iq[test] = iq[test].conj()
    other = DopplerStudy(Settings(profile="smoke", doppler_data=archive("other.npz", iq=iq)))
    a, b = (timeline(s, train) for s in (study, other))
    assert np.array_equal(a[train], b[train]) and not np.array_equal(a[test], b[test])


def test_the_line_marks_one_class_in_one_row(archive):
    study = DopplerStudy(Settings(profile="smoke", doppler_data=archive()))
    target, classes = study.recordings.target, ["falling", "drinking", "walking"]
    clean = np.random.default_rng(0).random((48, 1, 32, 32))
    given = {"np": np, "study": study, "target": target, "classes": classes, "clean": clean}
    data = take("beyond/02_shortcut", "cheat", "row", "with_line", "planted", **given)
    added = data.planted**2 - clean**2
    expected = np.zeros_like(added)
    expected[target == 1, :, 25] = 4
    np.testing.assert_allclose(added, expected, atol=1e-3)


def tables(path, *options):
    return main(["tables", str(path), "--profile", "smoke", *map(str, options)])


def test_the_tables_split_by_group_and_replace_no_file(archive, tmp_path, capsys):
    out = tmp_path / "tables"
    assert tables(archive(), "--out", out) == 0
    printed = capsys.readouterr().out
    assert "measured: tones.npz), split by group" in printed and "Table 5" in printed
    assert [len(pd.read_csv(path)) for path in sorted(out.glob("table*"))] == [20, 22, 25, 6, 4]
    (out / "table3.csv").write_text("mine")
    assert tables(archive(), "--out", out) == 1
    assert (out / "table3.csv").read_text() == "mine"


def test_too_few_groups_are_not_ignored_in_silence(archive, capsys):
    path = archive(
        iq=None, magnitude=np.random.default_rng(0).random((48, 9, 9)), group=np.arange(48) // 12
    )
    assert tables(path) == 1
    assert "tones.npz: no split by group is possible" in capsys.readouterr().err
    assert tables(path, "--split", "random") == 0
    assert "Tables 2 to 5 need phase" in capsys.readouterr().out
