"""The concept chapters' shared steps, and the chapters themselves on a reader's files."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

from radarxai import InputError
from radarxai.build.preflight import check_data
from radarxai.cli import main
from radarxai.concepts import tcav
from radarxai.experiments.concepts import ConceptStudy
from radarxai.experiments.explainer import Explainer, paper_names
from radarxai.rangeangle import Record
from radarxai.rangeangle.detector import collect
from radarxai.rangeangle.examples import logit_at_object
from radarxai.rangeangle.splits import PAPER_CONCEPTS
from radarxai.results.folder import write_csv
from radarxai.settings import Settings
from tests.download import write_download
from tests.studies import smoke_study, stored

ROOT = Path(__file__).parents[1]


def smoke(**options):
    return ConceptStudy(Settings(profile="smoke", **options))


def test_concept_sets_that_version_0_1_wrote_open_whole_and_name_the_same_objects():
    path = ROOT / "tests/formats/concept-sets-0.1.csv"
    saved = pd.read_csv(path)
    study = ConceptStudy(Settings(concepts=path))
    pd.testing.assert_frame_equal(study.concept_sets[list(saved)], saved, check_dtype=False)
    for row in saved.itertuples():
        ranges_m = study.sequences[row.sequence].objects(row.frame)["range_m"]
        assert abs(ranges_m - row.range_m).min() < 1e-3


def test_simulated_parts_share_no_scene_and_the_sets_come_from_the_concept_part():
    study = smoke_study()
    assert len({scene.seed for scene in study.data.scenes.values()}) == len(study.sequences)
    assert len(study.sequences) == sum(map(len, study.parts.values()))
    assert set(study.concept_sets["sequence"]) <= {s.name for s in study.parts["concepts"]}
    assert study.concept_sets["concept"].nunique() >= 11  # "high striping" is rare
    assert not smoke(seed=1).sequences.keys() & study.sequences.keys()


def test_the_saved_sets_read_back_and_a_readers_sequences_are_never_trained_on(tmp_path):
    ours = smoke()
    sets, taken = smoke_study().concept_sets.copy(), ours.parts["train"][0].name
    sets.loc[0, "sequence"] = taken
    write_csv(sets, tmp_path / "mine.csv")
    mine = smoke(concepts=tmp_path / "mine.csv")
    pd.testing.assert_frame_equal(mine.concept_sets, sets, atol=1e-4)
    assert [part for part in mine.parts if mine.sequences[taken] in mine.parts[part]] == [
        "concepts"
    ]
    assert mine.description != ours.description  # so no detector that saw it is loaded
    assert not np.array_equal(*(study.detector.curves["train loss"] for study in (ours, mine)))
    assert len(stored("detector")) == 2


def test_the_detector_is_trained_once_and_given_weights_not_at_all(tmp_path):
    first = smoke().detector
    before = stored("detector")
    torch.testing.assert_close(smoke().detector.model.state_dict(), first.model.state_dict())
    torch.save(state := Record().state_dict(), tmp_path / "record.pt")
    given = smoke(record_weights=tmp_path / "record.pt").detector
    torch.testing.assert_close(given.model.state_dict(), state)
    assert given.design.frames == 12 and not given.curves
    assert len(before) == 1 and stored("detector") == before


def test_a_download_is_split_and_a_changed_file_is_checked_again(tmp_path):
    write_download(tmp_path / "rod")
    study = smoke(rod2021=tmp_path / "rod")
    assert study.stamp.data == "simulated: rod" and study.data.protocol == PAPER_CONCEPTS
    assert set(study.concept_sets["sequence"]) >= set(PAPER_CONCEPTS[:1])
    assert len(collect(study.detector, study.test_moments).columns) == 6
    next((tmp_path / "rod").rglob("000003_0000.npy")).write_bytes(b"")
    with pytest.raises(InputError, match="000003_0000"):
        smoke(rod2021=tmp_path / "rod")


def test_given_weights_meet_only_the_sequences_that_they_never_saw(tmp_path):
    write_download(tmp_path / "rod")
    torch.save(Record().state_dict(), tmp_path / "record.pt")
    given = {"rod2021": tmp_path / "rod", "record_weights": tmp_path / "record.pt"}
    unseen = {"2019_04_09_PMS1000", "MIX1", "MIX4", "MIX7"}
    study = smoke(**given, unseen="2019_04_09_pms1000, mix1 MIX4,MIX7,")
    assert (
        set(study.sequences) == unseen and study.parts["train"] == study.parts["validation"] == []
    )
    explainer = Explainer(study)
    used = [study.concept_sets, explainer.pool(study.concept_sets), *explainer.inputs.values()]
    assert set(pd.concat(used)["sequence"]) | {s.name for s, _ in study.test_moments} <= unseen

    everywhere = study.objects.query("part == 'concepts'").assign(concept="a cluster")
    assert len(explainer.arguments(everywhere)["random"]) >= 10
    with pytest.raises(InputError, match="rod: too little data for TCAV"):
        explainer.arguments(study.objects.assign(concept="all"))

    rows = [f"MIX2,{frame},5,0,mine" for frame in range(5)]
    (tmp_path / "mine.csv").write_text(
        "\n".join(["sequence,frame,range_m,angle_rad,concept", *rows])
    )
    for options, cause in [
        (given, "record.pt: .* Name the others with --unseen"),
        (given | {"unseen": "MIX1,MIX44"}, "names MIX44"),
        (given | {"unseen": "MIX1"}, "too little data"),
        (given | {"unseen": "MIX1,MIX4", "concepts": tmp_path / "mine.csv"}, "examples from MIX2"),
        ({"rod2021": tmp_path / "rod", "unseen": "MIX1"}, "goes with both"),
    ]:
        with pytest.raises(InputError, match=cause):
            smoke(**options)


@pytest.mark.parametrize("name", ["rod2021", "record_weights", "concepts"])
def test_a_missing_file_is_never_replaced(name, tmp_path):
    with pytest.raises(InputError, match="absent: there is no such"):
        check_data(Settings(profile="smoke", **{name: tmp_path / "absent"}), set())


def test_a_missing_file_stops_the_build(tmp_path, capsys):
    arguments = ["build", "--book", str(ROOT), "--profile", "smoke", "--out", str(tmp_path / "out")]
    assert main([*arguments, "--record-weights", str(tmp_path / "absent")]) == 1
    assert "absent: there is no such" in capsys.readouterr().err
    assert not (tmp_path / "out/source").exists()


def test_the_explainers_arguments_can_be_given_another_output_and_any_layer():
    study = smoke_study()
    sets = study.concept_sets[
        study.concept_sets["concept"] == study.concept_sets["concept"].iloc[0]
    ]

    def scores(sign):
        options = {"layers": ["decoder.up_conv2"], "output": lambda *x: sign * logit_at_object(*x)}
        arguments = Explainer(study).arguments(sets) | options
        return paper_names(tcav(**arguments, runs=2, permutations=0))

    up = scores(1)
    assert set(up["layer"]) == {"decoder.up_conv2"} and up["sensitivity"].abs().min() > 0
    np.testing.assert_allclose(scores(-1)["sensitivity"], -up["sensitivity"], rtol=1e-4)
