"""What the concept chapters feed to TCAV and to BCG-DEC."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from radarxai.rangeangle import CLASSES, Scene, random_scene, views
from radarxai.rangeangle.simulation.scenes import circling_scene
from radarxai.study import discovery as module
from radarxai.study.concept_data import SequenceData
from radarxai.study.concepts import ConceptStudy, burst
from radarxai.study.discovery import METHODS, Discovery, Setup
from radarxai.study.discovery_data import example_tables
from radarxai.study.profiles import get_profile
from radarxai.study.statistics import over_runs
from radarxai.study.tcav_runs import Explainer, Windows, lead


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
    discovery = Discovery(ConceptStudy("laptop"))
    one, many, unseen = (discovery.examples(s) for s in ("one recording", "many", "unseen"))
    assert one.groupby(["label", "sequence"]).size().tolist() == [2128] * 3
    assert len(many) == 6384 and many.groupby("label")["sequence"].nunique().min() > 100
    assert set(one["crowd"]) == set(many["crowd"]) == set(unseen["crowd"]) == {1}
    assert not set(unseen["sequence"]) & {*one["sequence"], *many["sequence"]}


def test_the_methods_share_their_start_and_are_cached(monkeypatch):
    setups = [Setup(method=method) for method in METHODS]
    [k_means], [dec], [guided] = Discovery(ConceptStudy("smoke")).cluster(*setups, seeds=1)
    assert np.array_equal(k_means.z[0], guided.z[0]) and len(k_means.z) == 1 < len(dec.z)
    assert dec.confidence[0] != guided.confidence[0]
    monkeypatch.setattr(module, "_cluster", None)
    [[again]] = Discovery(ConceptStudy("smoke")).cluster(Setup(), seeds=1)
    assert np.array_equal(again.labels, guided.labels)


def test_tcavs_examples_are_strangers_to_the_detector_and_to_each_other():
    explainer = Explainer(study := ConceptStudy("smoke"))
    sets = pd.concat([study.concept_sets, explainer.controls])
    pool, inputs = explainer.pool(sets), pd.concat(explainer.inputs.values())
    assert not set(pool["burst"]) & {burst(row.sequence, row.frame) for row in sets.itertuples()}
    assert not set(inputs["sequence"]) & {*sets["sequence"], *pool["sequence"]}
    assert not {s.name for s in study.parts["train"]} & set(
        pd.concat([sets, pool, inputs])["sequence"]
    )
    assert list(explainer.inputs) == list(CLASSES)

    plain, centred = (Windows(study, inputs, centred=c) for c in (False, True))
    row, column = plain.cells[0]
    assert (centred.cells == 64).all() and centred[0][..., 64, 64].equal(plain[0][..., row, column])


def test_lead_and_its_interval_by_hand():
    rows = [("a", "car", 0, 0.9), ("b", "car", 0, 0.4), ("a", "car", 1, 0.7), ("b", "car", 1, 0.6)]
    table = pd.DataFrame(
        [*rows, ("c", "car", 1, 0.0)], columns=["concept", "target", "part", "score"]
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
    tables = example_tables(SequenceData(parts, "", "", [], {}, (), None), 30, seed)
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
