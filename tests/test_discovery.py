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
from radarxai.experiments.explainer import Explainer, lead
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


def test_removing_the_object_leaves_the_background():
    scene = circling_scene("car")
    examples, sequences = recorded(scene, range(0, 532, 7))
    pictures = views.maps(examples, sequences, thin=8)
    empty = views.maps(examples, {"a": replace(scene, movers=()).sequence("a")}, thin=8)
    assert (
        np.abs(pictures - empty).max()
        > 1
        > 10 * np.abs(views.without_objects(pictures, examples, sequences) - empty).max()
    )


def test_patches_undo_the_range_and_motion_the_direction():
    def pictures(view, **changes):
        movers = [
            replace(random_scene(["pedestrian"], seed=s).movers[0], x_m=0, turn_rad_s=0, **changes)
            for s in range(30)
        ]
        return np.concatenate([view(*recorded(Scene((m,), 9, 0), [8])) for m in movers])

    near, far = (pictures(views.patches, y_m=y).max(axis=(1, 2, 3)) for y in (5, 15))
    assert np.median(near) == pytest.approx(np.median(far), rel=0.3)
    for heading in (0, np.pi):  # 4 m/s for 8 frames is 5 rows
        moving = pictures(views.motion, y_m=10, heading_rad=heading, speed_m_s=4).mean(axis=(0, 3))
        assert moving.argmax(axis=1)[[0, 2]] == pytest.approx([9, 14], abs=1)


def test_the_papers_sizes_and_protocol():
    assert get_profile("paper").concepts.discovery.epochs == 100
    discovery = Discovery(ConceptStudy(Settings()))
    one, many, unseen = (discovery.examples(s) for s in ("one recording", "many", "unseen"))
    assert one.groupby(["label", "sequence"]).size().tolist() == [2128] * 3
    assert len(many) == 6384 and many.groupby("label")["sequence"].nunique().min() > 100
    assert set(one["crowd"]) == set(many["crowd"]) == set(unseen["crowd"]) == {1}
    assert not set(unseen["sequence"]) & {*one["sequence"], *many["sequence"]}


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
    label, pictures = unseen["label"].to_numpy(), discovery.pictures(unseen, "patches")
    assert unseen["label"].value_counts().tolist() == [6] * 3

    def saying(clusters):
        def predict(x):
            np.testing.assert_array_equal(x, pictures)
            return clusters

        return SimpleNamespace(predict=predict)

    models = [saying(label), saying(label == "car"), saying(np.zeros(18))]
    expected = [0, 2 / 3 * np.log(2), np.log(3)]
    assert discovery.unseen_entropy(models, "patches") == pytest.approx(expected)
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
    coherence = take("concepts/09_entropy", "coherence", measures=measures).coherence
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

    design = study.profile.design
    plain, centred = (Windows(study.sequences, design, inputs, centred=c) for c in (False, True))
    row, column = plain.cells[0]
    assert (centred.cells == 64).all() and centred[0][..., 64, 64].equal(plain[0][..., row, column])


def test_lead_and_its_interval_by_hand():
    rows = [("a", "car", 0, 0.9), ("b", "car", 0, 0.4), ("a", "car", 1, 0.7), ("b", "car", 1, 0.6)]
    table = pd.DataFrame(
        [*rows, ("c", "car", 1, 0.0), ("a", "car", 2, 1.0)],
        columns=["concept", "target", "part", "score"],
    )
    leads = lead(table, {"a": "car", "b": "cyclist"})
    assert leads.tolist() == pytest.approx([0.5, 0.1])
    assert over_runs(leads) == pytest.approx((0.3, 0.3 - 12.7062 * 0.2, 0.3 + 12.7062 * 0.2), 1e-4)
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
    tables = example_tables(SequenceData(parts, "", [], {}, (), None), 30, seed)
    counts = [table["label"].value_counts().tolist() for table in tables.values()]
    assert counts == [[30] * 3, [30] * 3, [15] * 3]
    assert not set(tables["unseen"]["sequence"]) & set(tables["many"]["sequence"])


def test_every_object_of_a_frame_is_removed():
    labels = pd.DataFrame({"frame": [0, 0, 1, 2], "range_m": [5, 15, 25, 25.0], "angle_rad": 0.0})
    sequences = {"a": replace(random_scene().sequence("a"), labels=labels)}
    pictures = np.zeros((3, 1, 128, 16))
    pictures[0, 0, [20, 67]] = 1
    examples = labels.drop(1).assign(sequence="a")
    assert not views.without_objects(pictures, examples, sequences).any()
