"""What chapters work out on the page, against the same thing worked out another way."""

from types import SimpleNamespace

import numpy as np
import pytest

from radarxai.concepts.probe import Probe
from radarxai.rangeangle import CLASSES
from radarxai.rangeangle.examples import logit_at_object
from radarxai.rangeangle.record import LAYERS
from tests.chapter import NOTEBOOKS


@pytest.fixture
def run(smoke):
    """Gives a chapter's variables after a run at the smoke profile, on that build's cache."""

    def variables(chapter):
        source = (NOTEBOOKS / f"{chapter}.py").read_text(encoding="utf-8")
        assert source.count('\nprofile = "laptop"') == 1
        source = source.replace('\nprofile = "laptop"', '\nprofile = "smoke"')
        space = {"__name__": "__main__"}
        exec(compile(source, chapter, "exec"), space)
        return SimpleNamespace(**space)

    return variables


def test_the_variants_agree_with_a_cav_worked_out_in_the_open(run):
    lab = run("beyond/01_trust")
    said = lab.said.set_index(["sets", "maps", "cav", "layer", "change", "target"])
    assert said.index.is_unique and len(said) == 30 * 4 * 8 * 3 and said.notna().all(axis=None)
    twins, path = lab.new_scenes(CLASSES * 3, 3), LAYERS["up_conv3"]
    windows, cells = zip(*map(lab.view, lab.scenes["car"]), strict=True)
    for maps, sets, chosen in [
        ("whole", "made", twins),
        ("pooled", "made, same class", twins[2::3]),
    ]:
        probe = Probe(lab.study.detector.model.without_sigmoid(), [path], pooled=maps == "pooled")
        wide, plain = (
            probe.activations([lab.view(s)[0] for s in scenes])[path].mean(dim=0)
            for scenes in ([lab.varied(s, "wider") for s in chosen], chosen)
        )
        found = probe.gradients(
            windows, lambda out, _: logit_at_object(out, "car", np.array(cells))
        )
        along = next(found)[0][path] @ (wide - plain) / (wide - plain).norm()
        row = said.loc[sets, maps, "means", "up_conv3", "wider", "car"]
        assert row["sensitivity"] == pytest.approx(along.mean().item(), rel=0.01)

    car = lab.scenes["car"][0]
    first = lab.effects.query("change == 'longer' and target == 'car'")["logit"].iloc[0]
    assert first == pytest.approx(lab.logit(car.vary("length_m", 2)) - lab.logit(car))
    brighter = lab.effects.groupby("change")["brightness"].mean()
    assert brighter["stronger"] / brighter["weaker"] == pytest.approx(-(2**0.5), rel=0.15)


def test_the_sweep_at_0_db_is_the_column_of_tables_1_and_2(run):
    lab = run("beyond/04_recipe")
    runs = lab.study.single([name for name in lab.sweep if name != lab.BEST])
    runs[lab.BEST] = lab.study.multi_formats()["Polar (U)"]
    assert {"Polar (U)", "Phase difference"} < set(runs)
    for name, seeds in runs.items():
        assert np.array_equal(lab.sweep[name][lab.SNR_DB.index(0)], seeds.correct("0 dB"))
