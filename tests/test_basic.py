"""The four rules on maps where the answer is known, and the sets and statistics built on them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import mannwhitneyu
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from radarxai.rangeangle import RadarSequence, adc_to_map, basic, open_rod2021, random_scene
from radarxai.rangeangle.sensor import ANGLES_RAD, RANGES_M, echo
from radarxai.rangeangle.simulation import scenes
from radarxai.results.statistics import MIN_GROUPS, bootstrap
from tests.chapter import take

chapter = take("concepts/04_basic", "lead", "exceeds", np=np)
PAIR = ("car", "cyclist")


def measured_at(magnitude, row=50, column=64):
    return basic.measure(magnitude, RANGES_M[row], ANGLES_RAD[column])


@given(st.integers(1, 11), st.integers(1, 21), st.floats(0.2, 5))
def test_a_rectangle(height, width, level):
    magnitude = np.full((128, 128), 0.025)
    magnitude[50 : 50 + height, 64 : 64 + width] = level
    expected = {"brightness": level, "striping": 1, "size": height * width, "shape": height / width}
    assert measured_at(magnitude) == pytest.approx(expected)


@given(st.integers(1, 6), st.integers(3, 5), st.integers(0, 99))
def test_points_in_noise_make_one_stripe_each(count, gap, seed):
    rng, rows = np.random.default_rng(seed), 38 + gap * np.arange(count)
    values = adc_to_map(echo(RANGES_M[rows], 0.0, rng.uniform(0.7, 1, count)))
    found = measured_at(np.abs(values + 0.02 * rng.normal(size=values.shape)))
    assert found["striping"] == count and 0.65 < found["brightness"] < 1.1


@pytest.mark.parametrize(("row", "column"), [(0, 64), (127, 64), (50, 0), (50, 127)])
def test_an_echo_on_the_edge_counts(row, column):
    found = measured_at(np.abs(adc_to_map(echo(RANGES_M[row], ANGLES_RAD[column], 1))), row, column)
    assert found["striping"] == 1 and found["brightness"] == pytest.approx(1, 0.02)


def test_neighbours_across_the_edge_of_the_map_are_not_alone():
    labels = pd.DataFrame({"frame": 0, "range_m": [10, 10, 20.0], "angle_rad": [-1, 1, 1.0]})
    sequence = RadarSequence("a", range(1), labels, lambda _: np.ones((4, 128, 128)))
    assert [row["alone"] for row in basic.measure_frame(sequence, 0)] == [False, False, True]


def test_a_bare_floor_has_no_measures():
    floor = np.random.default_rng(0).uniform(0.01, 0.04, (128, 128))
    assert np.isnan(list(measured_at(floor).values())).all()


def test_the_rules_work_on_the_measured_frame(measured):
    [sequence] = open_rod2021(measured / "rod2021").sequences
    magnitude = np.abs(sequence.read(12)[0])
    found = {
        o.label: basic.measure(magnitude, o.range_m, o.angle_rad)
        for o in sequence.objects(12).itertuples()
    }
    peaks = pd.DataFrame(found).loc["brightness"]
    assert (peaks["pedestrian"], peaks["cyclist"]) == pytest.approx((1.0, 0.76), rel=0.1)
    assert 0.14 <= peaks["car"] < 0.25  # 0.14 is the car's own; something still stands in its patch

    own = pd.DataFrame(basic.measure_frame(sequence, 12)).set_index("label")
    assert own["brightness"]["car"] <= 0.14 and own["clear"]["pedestrian"]
    assert own["striping"]["pedestrian"] == 1 and own["shape"].idxmin() == "pedestrian"


@pytest.fixture
def objects():
    rng, n = np.random.default_rng(0), 900
    table = pd.DataFrame({rule: rng.random(n) for rule in basic.RULES})
    return table.assign(
        striping=rng.integers(1, 5, n),
        sequence=np.arange(n) // 30,
        frame=np.arange(n),
        range_m=rng.uniform(2, 25, n),
        angle_rad=0.0,
        label=rng.choice(["car", "cyclist"], n),
    )


def test_examples_are_clear_cases_from_all_bursts_and_ignore_the_class(objects):
    objects = objects.assign(burst=objects["sequence"], clear=objects["frame"] % 9 > 0)
    borders = basic.cuts(objects)
    sets = basic.choose_examples(objects, borders, count=60)
    blind = basic.choose_examples(objects.drop(columns="label"), borders, count=60)
    assert sets.drop(columns="label").equals(blind) and len(sets.drop_duplicates()) == 720
    for rule, names in basic.SUB_CONCEPTS.items():
        low, middle, high = (sets[sets["concept"] == name] for name in names)
        assert low[rule].max() < middle[rule].min() <= middle[rule].max() < high[rule].min()
        assert (high["burst"].value_counts() == 2).all()
        assert high["clear"].all() == (rule != "brightness")
        if rule != "striping":  # the best two of 30 uniform values have a mean of 1.5 / 31
            means = [part[rule].mean() for part in (low, middle, high)]
            assert means == pytest.approx([0.05, 0.5, 0.95], abs=0.04)


def test_stripes_are_the_object_s_own(monkeypatch):
    """The oracle is the same car without clutter or noise."""
    cars = [random_scene(["car"], frames=1, seed=seed) for seed in range(150)]
    seen = pd.DataFrame(basic.measure_frame(car.sequence(""), 0)[0] for car in cars)
    monkeypatch.setattr(scenes, "NOISE_COUNTS", 0)
    for car in cars:
        vars(car)["_background"] = 0
    alone = pd.DataFrame(basic.measure_frame(car.sequence(""), 0)[0] for car in cars)
    stripy = seen["clear"] & (seen["striping"] >= 3)
    assert stripy.sum() > 10 and (alone["striping"][stripy] >= 3).mean() > 0.85


def test_exceeds_is_mann_and_whitneys_statistic(objects):
    counts = np.random.default_rng(1).integers(0, 3, len(objects))
    repeated = objects.loc[objects.index.repeat(counts)]
    cars, cyclists = (part["striping"] for _, part in repeated.groupby("label"))
    [ours] = chapter.exceeds(counts[None], objects, "striping", PAIR, np.zeros(900))
    assert ours == pytest.approx(mannwhitneyu(cars, cyclists).statistic / len(cars) / len(cyclists))


@pytest.mark.parametrize("rule", ["striping", "size"])  # with ties, and without
def test_exceeds_is_the_area_under_the_roc_curve_within_strata(objects, rule):
    objects.loc[::7, "label"] = "pedestrian"
    stratum = np.where(objects.index < 9, objects.index + 10, objects["range_m"] // 6)
    weights = np.random.default_rng(1).integers(0, 4, (3, 900))
    car, cyclist = ((objects["label"] == label).to_numpy() for label in PAIR)
    objects[rule] += car * stratum / 2
    for w, ours in zip(
        weights, chapter.exceeds(weights, objects, rule, PAIR, stratum), strict=True
    ):
        parts = [(stratum == s) & (car | cyclist) for s in range(5)]  # a lone object has no rival
        areas = [roc_auc_score(car[p], objects[rule][p], sample_weight=w[p]) for p in parts]
        pairs = [w[p & car].sum() * w[p & cyclist].sum() for p in parts]
        assert ours == pytest.approx(np.average(areas, weights=pairs))


def test_strata_undo_a_confounder(objects):
    car = objects["label"] == "car"
    objects["range_m"] = np.where(car, objects["range_m"] * 0.5 + 12.5, objects["range_m"] * 0.7)
    objects["brightness"] = (1 + 0.3 * car) / objects["range_m"]
    stratum = take("concepts/04_basic", "off_axis", "stratum", np=np, objects=objects).stratum
    order = [
        chapter.exceeds(np.ones((1, 900)), objects, "brightness", PAIR, strata)
        for strata in (np.zeros(900), stratum)
    ]
    assert order[0] < 0.3 and order[1] > 0.95


def test_lead_by_hand():
    level, member = np.array([0, 0, 0, 1, 2, 2, 1]), np.arange(7) < 6
    weights = np.array([[1] * 7, [0, 0, 1, 4, 1, 1, 9]])
    assert chapter.lead(weights, level, member, own=0) == pytest.approx([1 / 6, -3 / 7])
    assert chapter.lead(weights, level, member, own=1) == pytest.approx([-2 / 6, 2 / 7])


def test_an_interval_draws_whole_sequences_and_needs_enough_of_them(objects):
    def interval(rows):
        given = {"objects": rows, "bootstrap": bootstrap, "MIN_GROUPS": MIN_GROUPS}
        over_sequences = take("concepts/04_basic", "over_sequences", **given).over_sequences
        return over_sequences(lambda w: np.ptp(w[:, :30], axis=1), "car")  # within one sequence

    assert interval(objects[:120]) is None
    assert interval(objects[:150]) == (0, 0, 0)


def test_balanced_accuracy_equals_scikit_learn_s():
    rng = np.random.default_rng(0)
    truth = rng.choice(3, 200, p=[0.6, 0.3, 0.1])
    said = np.where(rng.random(200) < 0.4, 0, truth)
    weights = rng.integers(0, 4, (3, 200))
    found = take("concepts/04_basic", "balanced_accuracy", np=np, number=pd.Series(truth))
    peer = [balanced_accuracy_score(truth, said, sample_weight=w) for w in weights]
    assert found.balanced_accuracy(said == truth, weights) == pytest.approx(peer)
