"""What the concept chapters feed to TCAV and to BCG-DEC."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn import clone
from sklearn.linear_model import LinearRegression

from radarxai.experiments.concepts import ConceptStudy
from radarxai.experiments.discovery import Discovery, cluster_sets
from radarxai.experiments.explainer import Explainer, failed_controls, judged, lead
from radarxai.experiments.profiles import get_profile
from radarxai.rangeangle import CLASSES, Scene, random_scene, views
from radarxai.rangeangle.dataset import SequenceData
from radarxai.rangeangle.examples import Windows, bursts, example_tables
from radarxai.rangeangle.simulation.scenes import circling_scene
from radarxai.results.statistics import over_runs
from radarxai.settings import Settings
from tests.chapter import take
from tests.studies import smoke_study, stored


def recorded(scene, frames):
    sequence = scene.sequence("a")
    return sequence.labels[sequence.labels["frame"].isin(frames)].assign(sequence="a"), {
        "a": sequence
    }


def test_a_site_decides_the_background_and_the_seed_the_noise():
    empty = replace(circling_scene("car"), movers=())
    here = empty.maps(0)
    np.testing.assert_array_equal(replace(empty, site=empty.seed).maps(0), here)
    again = np.std(replace(empty, seed=1, site=empty.seed).maps(0) - here)
    assert again == pytest.approx(np.std(empty.maps(1) - here), rel=0.1)
    assert np.std(replace(empty, site=1).maps(0) - here) > 1.5 * again


def pictures_of(view, label, **changes):
    movers = [random_scene([label], seed=s).movers[0] for s in range(20)]
    movers = [replace(mover, x_m=0, turn_rad_s=0, **changes) for mover in movers]
    return np.concatenate([view(*recorded(Scene((m,), 12, 0), [11])) for m in movers])


@pytest.mark.parametrize("heading", [0, np.pi])
def test_motion_undoes_the_direction(heading):
    moving = pictures_of(views.motion, "pedestrian", y_m=10, heading_rad=heading, speed_m_s=4)
    rows = moving.mean(axis=(0, 3)).argmax(axis=1)
    assert rows[[0, 2]] == pytest.approx([9, 14], abs=1)  # 4 m/s for 8 frames is 5 rows


@pytest.mark.parametrize("heading", [0, np.pi / 2, np.pi])
@pytest.mark.parametrize("y_m", [6, 15])
def test_a_footprint_measures_travel_and_size_at_any_place_and_heading(heading, y_m):
    def mean_distances(label):
        found = pictures_of(views.footprints, label, y_m=y_m, heading_rad=heading, speed_m_s=6)
        return (found**2 @ views.DISTANCES_M).mean(axis=0)  # (size or travel, frames)

    size, travel = mean_distances("pedestrian")
    assert travel[-1] == pytest.approx(6 * 10 / 30, abs=0.3)  # one bin
    assert size.max() < 0.5 < 0.7 < mean_distances("car")[0].min()


def test_a_neighbour_is_no_part_of_a_footprint():
    scene = random_scene(["pedestrian", "car"], frames=12)
    walker = replace(scene.movers[0], x_m=0, y_m=8)
    car = replace(scene.movers[1], x_m=0, y_m=20)
    pair, alone = (
        views.footprints(*recorded(replace(scene, movers=movers), [11]))[0]
        for movers in [(walker, car), (walker,)]
    )
    assert np.corrcoef(pair.ravel(), alone.ravel())[0, 1] > 0.98


def test_the_papers_sizes_and_protocol():
    assert get_profile("paper").concepts.discovery.epochs == 100
    discovery = Discovery(ConceptStudy(Settings()))
    one, many, unseen = (discovery.examples(s) for s in ("one recording", "many", "unseen"))
    assert one.groupby(["label", "sequence"]).size().tolist() == [2128] * 3
    assert len(many) == 6384 and many.groupby("label")["sequence"].nunique().min() > 100
    assert set(one["crowd"]) == set(many["crowd"]) == set(unseen["crowd"]) == {1}
    assert not set(unseen["sequence"]) & {*one["sequence"], *many["sequence"]}


@pytest.mark.parametrize("one_site", [False, True])
def test_the_clustered_recordings_are_3_in_40_of_the_autoencoder_s_maps(one_site):
    discovery = Discovery(smoke_study(), one_site=one_site)
    protocol = discovery.study.data.protocol
    middles = pd.DataFrame({"sequence": protocol, "frame": 266})  # smoke takes one frame of each
    learnt = discovery._to_pretrain("maps")[::4]
    assert len(learnt) == 40
    np.testing.assert_array_equal(learnt[:3], discovery.pictures(middles))
    still = [
        np.median([discovery.sequences[n].read(f)[0].real for f in range(0, 500, 50)], axis=0)
        for n in protocol
    ]
    alike = np.corrcoef(np.reshape(still, (3, -1)))[0, 1:]
    assert (alike > 0.8).all() if one_site else (abs(alike) < 0.3).all()


def test_a_placebo_has_the_same_pictures_in_other_sets():
    discovery = Discovery(smoke_study())
    real, placebo = (
        [x.sum(axis=(1, 2, 3)) for x in discovery.guides(placebo=p).values()] for p in (False, True)
    )
    assert list(map(len, real)) == list(map(len, placebo))
    assert sorted(np.concatenate(real)) == sorted(np.concatenate(placebo))
    assert sorted(real[0]) != sorted(placebo[0])


def test_the_methods_share_their_start_and_are_cached():
    study = ConceptStudy(Settings(profile="smoke"))
    study.survey = smoke_study().survey
    discovery = Discovery(study)
    examples = discovery.examples("one recording")
    x, guides, model = discovery.pictures(examples), discovery.guides(), discovery.estimators()[0]

    def fit(model, concepts):
        return discovery.fit([model], x, concepts=concepts, classes=examples["label"])[0].history_

    k_means = fit(clone(model).set_params(epochs=0), None)
    dec, guided = fit(model, None), fit(model, guides)
    assert np.array_equal(k_means.z[0], guided.z[0]) and len(k_means.z) == 1 < len(dec.z)
    assert dec.confidence[0] != guided.confidence[0]
    before = stored("*")
    again = fit(Discovery(study).estimators()[0], guides)
    assert np.array_equal(again.labels, guided.labels)
    assert len(stored("clustering")) == 3 and stored("*") == before


def test_unseen_entropy_is_equation_7_of_the_predictions_and_needs_every_class():
    discovery = Discovery(smoke_study())
    unseen = discovery.tables["unseen"]
    label, pictures = unseen["label"].to_numpy(), discovery.pictures(unseen, "footprints")
    assert unseen["label"].value_counts().tolist() == [6] * 3

    def saying(clusters):
        def predict(x):
            np.testing.assert_array_equal(x, pictures)
            return clusters

        return SimpleNamespace(predict=predict)

    models = [saying(label), saying(label == "car"), saying(np.zeros(18))]
    expected = [0, 2 / 3 * np.log(2), np.log(3)]
    assert discovery.unseen_entropy(models, "footprints") == pytest.approx(expected)
    discovery.tables["unseen"] = unseen[label != "car"]
    np.testing.assert_equal(discovery.unseen_entropy(models), [np.nan] * 3)


def test_cluster_sets_by_hand():
    labels = ["car"] * 6 + ["cyclist"] * 3 + ["car"] + ["cyclist"] * 2
    examples = pd.DataFrame({"label": labels, "frame": range(12)}, index=range(50, 62))
    model = SimpleNamespace(
        labels_=np.repeat([0, 1, 3], [9, 1, 2]),
        kept_=np.array([0, 3]),
        cai_=pd.Series({0: "car", 1: "car", 3: "cyclist"}),
    )
    sets = cluster_sets(model, examples, 3)
    assert sets.groupby(["concept", "cai", "label"]).size().to_dict() == {
        ("cluster 1", "car", "car"): 2,
        ("cluster 1", "car", "cyclist"): 1,
        ("cluster 4", "cyclist", "cyclist"): 2,
    }
    assert sets["frame"].is_unique and model.labels_[sets["frame"]].tolist() == [0, 0, 0, 3, 3]
    some = cluster_sets(model, examples, 3, among=examples["frame"].isin([1, 7, 9]))
    assert set(some["concept"]) == {"cluster 1"} and sorted(some["frame"]) == [1, 7]


def test_coherence_is_the_share_of_the_variance_that_the_clusters_explain():
    rng = np.random.default_rng(0)
    clusters, some = rng.integers(4, size=200), rng.permutation(200)[:80]
    measures = pd.DataFrame(rng.normal(size=(80, 3)) + np.outer(clusters[some], [0, 1, 5]), some)
    coherence = take("concepts/08_clustering", "coherence", measures=measures).coherence
    members = np.eye(4)[clusters[some]]
    peer = LinearRegression().fit(members, measures).score(members, measures)
    assert coherence(clusters) == pytest.approx(peer)
    assert [coherence(np.zeros(200)), coherence(np.arange(200))] == pytest.approx([0, 1])


def test_tcavs_examples_are_strangers_to_the_detector_and_to_each_other():
    explainer = Explainer(study := smoke_study())
    sets = pd.concat([study.concept_sets, explainer.controls])
    pool, inputs = explainer.pool(sets), pd.concat(explainer.inputs.values())
    assert not set(pool["burst"]) & set(bursts(sets))
    assert not set(inputs["sequence"]) & {*sets["sequence"], *pool["sequence"]}
    assert not {s.name for s in study.parts["train"]} & set(
        pd.concat([sets, pool, inputs])["sequence"]
    )
    assert list(explainer.inputs) == list(CLASSES)
    lacks = explainer.lacks(pool, sets)
    assert set(pool["label"][lacks["any car"]]) == {"pedestrian", "cyclist"}
    bright = sets.merge(study.survey, on=["sequence", "frame", "range_m"], suffixes=("_", ""))
    faintest = bright.query("concept == 'high brightness'")["brightness"].min()
    assert pool["brightness"][lacks["high brightness"]].max() < faintest

    design = study.profile.design
    plain, centred = (Windows(study.sequences, design, inputs, centred=c) for c in (False, True))
    row, column = plain.cells[0]
    assert (centred.cells == 64).all() and centred[0][..., 64, 64].equal(plain[0][..., row, column])


def scores(rows):
    columns = ["concept", "target", "score", "shift", "cav_accuracy"]
    table = pd.DataFrame(rows, columns=columns)
    return judged(table.assign(layer="decoder.up_conv3", shift_error=0.5, significant=True))


def test_a_score_needs_a_learned_concept_and_a_shift_of_its_own_sign():
    table = scores(
        [("a", "car", 0.9, 2, 0.85), ("b", "car", 0.9, 2, 0.84), ("c", "car", 0.1, 2, 1)]
    )
    assert table["significant"].tolist() == [True, False, False]
    assert table["score"].isna().tolist() == [False, True, False]


def test_a_control_fails_if_it_is_missing_not_learned_or_of_the_wrong_sign():
    good = [(f"any {label}", label, 1.0, 2, 0.9) for label in CLASSES]
    assert failed_controls(scores(good)) == ""
    for bad in ([], [("any car", "car", 1.0, 2, 0.6)], [("any car", "car", 0.0, -2, 0.9)]):
        reason = failed_controls(scores(good[:2] + bad))
        assert reason == "a control failed at up_conv3: “any car”"
    assert failed_controls(scores(good), "encoder")  # passing at one layer vouches for no other


def test_lead_and_its_interval_by_hand():
    rows = [("a", "car", 1, 3.0, 1), ("a", "cyclist", 0, -1.0, 1), ("b", "car", 0, 0.0, 1)]
    ignored = [("b", "cyclist", 1, 50.0, 0.5), ("c", "car", 1, 70.0, 1)]
    table = scores(rows + ignored)
    assert lead(table, {"a": "car", "b": "cyclist"}) == pytest.approx((3.5, 3.5 - 1.96, 3.5 + 1.96))
    assert np.isnan(lead(table, {"b": "cyclist"})).all()
    assert np.isnan(over_runs([0.5])).all()


@pytest.mark.parametrize("seed", range(5))
def test_mixed_sequences_still_give_every_class_its_share(seed):
    sequences = [random_scene(CLASSES, seed=s).sequence(f"S{s}") for s in range(10)]
    labels = sequences[0].labels
    alone = labels[(labels["label"] == "cyclist") | (labels["frame"] < 34)]  # for just two frames
    parts = {
        "concepts": [replace(sequences[0], labels=alone), *sequences[1:3]],
        "test": sequences[3:],
    }
    tables = example_tables(SequenceData(parts, "", [], {}, (), None, sequences), 30, seed)
    counts = [table["label"].value_counts().tolist() for table in tables.values()]
    assert counts == [[30] * 3, [30] * 3, [15] * 3]
    assert not set(tables["unseen"]["sequence"]) & set(tables["many"]["sequence"])
