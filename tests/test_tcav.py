"""TCAV against independent oracles, and on the models that people really have."""

import copy
import inspect
from collections import namedtuple

import numpy as np
import pandas as pd
import pytest
import torch
from captum.concept import TCAV, Classifier, Concept
from sklearn.linear_model import RidgeClassifier
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

from radarxai.concepts import Experiment, arguments, sensitivity, tcav
from radarxai.concepts.sensitivities import score


def network(inplace=False):
    torch.manual_seed(0)
    return nn.Sequential(
        *(nn.Conv2d(1, 4, 3), nn.ReLU(inplace), nn.Conv2d(4, 3, 3), nn.BatchNorm2d(3), nn.Tanh()),
        *(nn.Dropout(), nn.Flatten(), nn.Linear(48, 2)),
    )


def sets(shape=(1, 8, 8)):
    x = torch.randn(160, *shape, generator=torch.Generator().manual_seed(1))
    return {
        "concepts": {"up": x[:20] + 1, "none": x[20:40]},
        "random": x[40:120],
        "inputs": {0: x[120:140], 1: x[140:]},
    }


def run(model=None, layers=("0",), **options):
    return tcav(model or network(), layers, **sets() | {"runs": 4} | options)


@pytest.mark.parametrize("array", [np.float32, torch.tensor])
def test_sensitivity_and_score_by_hand(array):
    gradients = array([[2.0, 5], [-1, 5], [0, 5], [3, -5]])
    found = sensitivity(gradients, array([[1.0, 0], [0, 1]]))
    assert found.tolist() == [[2, -1, 0, 3], [5, 5, 5, -5]]
    assert found.dtype == gradients.dtype
    assert score(found).tolist() == [0.5, 0.75]  # 0 is not positive


def test_tcav_and_experiment_take_the_same_arguments():
    assert inspect.signature(tcav).parameters == inspect.signature(Experiment).parameters


@pytest.mark.parametrize("pooling", [None, "mean"])
def test_equation_1_by_finite_differences(pooling):
    model = network().double().eval()
    data = sets()
    [result] = Experiment(model, ["0"], **data, runs=2, pooling=pooling)
    cav = result.cavs["up"][1].double().reshape((4, 1, 1) if pooling else (4, 6, 6))
    with torch.no_grad():
        layer = model[0](data["inputs"][1].double())
        slope = (model[1:](layer + 1e-7 * cav) - model[1:](layer))[:, 1] / 1e-7
    np.testing.assert_allclose(result.sensitivities["up", 1][1], slope, atol=1e-5)
    assert cav.norm() == pytest.approx(1)


@pytest.mark.parametrize("kind", ["linear", "means"])
def test_the_cav_is_scikit_learns(kind):
    model = network().eval()
    data = sets()
    model[0].bias.data += 1000  # an offset must not cost the precision
    [result] = plan = Experiment(model, ["0"], **data, runs=2, cav=kind)
    x = torch.cat([data["concepts"]["up"], data["random"][plan.draws[1][0]]])
    x = model[0](x).flatten(1).detach().double().numpy()
    expected = x[:20].mean(axis=0) - x[20:].mean(axis=0)
    if kind == "linear":
        expected = RidgeClassifier(x.var(axis=0).sum()).fit(x, np.arange(40) < 20).coef_.ravel()
    np.testing.assert_allclose(result.cavs["up"][1], expected / np.linalg.norm(expected), atol=2e-3)


@pytest.mark.filterwarnings("ignore")
def test_the_score_is_captums_given_the_same_cav(tmp_path):
    model = network().eval()
    data = sets()
    [result] = Experiment(model, ["2"], **data, runs=2)

    class Given(Classifier):
        def __init__(self):
            pass

        def train_and_eval(self, dataloader, **options):
            return {}

        def weights(self):
            return torch.stack([result.cavs["none"][0], -result.cavs["none"][0]])

        def classes(self):
            return [0, 1]

    pair = [Concept(i, f"c{i}", DataLoader(data["random"], 80)) for i in (0, 1)]
    peer = TCAV(model, ["2"], classifier=Given(), save_path=str(tmp_path))
    for k, x in data["inputs"].items():
        theirs = peer.interpret(x, [pair], target=k)["0-1"]["2"]["sign_count"][0]
        assert result.scores("none", k)[0] == pytest.approx(float(theirs))
    assert any(0 < result.scores("none", k)[0] < 1 for k in (0, 1))


def test_a_network_whose_concept_is_known():
    class Known(nn.Module):  # class 0 rises with feature 0, class 1 falls, and nothing else counts
        def __init__(self):
            super().__init__()
            self.features = nn.Identity()

        def forward(self, x):
            return self.features(x)[:, :1].tanh() * torch.tensor([1, -1])

    x = np.random.default_rng(0).normal(size=(500, 30))
    axes = 3 * np.eye(30)
    concepts = {"used": x[:60] + axes[0], "ignored": x[60:120] + axes[1], "nothing": x[120:180]}
    table = tcav(Known(), "features", concepts, x[180:460], {0: x[460:480], 1: x[480:]})
    assert table["significant"].tolist() == [True, True] + [False] * 4
    assert table["score"][:2].tolist() == [1, 0] and not table["constant_gradient"].any()
    assert (table["cav_accuracy"][:4] > 0.85).all() and abs(table["cav_accuracy"][4] - 0.5) < 0.12


def test_a_linear_head_is_marked():
    table = run(layers=["0", "4", "7"])
    assert table.groupby("layer")["constant_gradient"].all().tolist() == [False, True, True]
    assert not table.query("layer == '0'")["constant_gradient"].any()


def test_a_detectors_map_needs_a_reduction_and_its_head_is_marked():
    model = network()[:5].append(nn.Conv2d(3, 2, 1))
    cells = {k: np.arange(20) % 4 for k in (0, 1)}
    with pytest.raises(ValueError, match=r"\(16, 2, 4, 4\) and not .* pass `output`"):
        run(model)
    table = run(model, ["2", "4"], extras=cells, output=lambda y, k, i: y[range(len(i)), k, i, i])
    assert table["constant_gradient"].tolist() == [False] * 4 + [True] * 4


def test_the_form_of_model_and_data_changes_nothing(monkeypatch):
    layers = ["0", "1", "2"]
    expected = run(layers=layers)
    data = sets()

    def same(table):
        pd.testing.assert_frame_equal(table, expected, atol=2e-3, rtol=1e-3)

    same(run(network(inplace=True), layers))
    same(run(network().requires_grad_(False), layers))
    same(run(layers=layers, batch_size=7, random=data["random"].double().numpy()))
    same(run(layers=layers, random=TensorDataset(data["random"], torch.zeros(80))))
    same(run(layers=layers, random=[[x, 0] for x in data["random"].numpy().astype(">f4")]))
    extras = {k: torch.full((20, 1), k) for k in (0, 1)}
    same(run(layers=layers, extras=extras, output=lambda y, _, k: y.gather(1, k)))
    model = network()
    with torch.inference_mode():
        same(run(model, layers))
    monkeypatch.setattr(arguments, "LAYER_BYTES", 0)  # one layer at a time, with nothing kept
    monkeypatch.setattr(arguments, "GRADIENT_BYTES", 0)
    same(run(layers=layers))
    assert not run(layers=layers, seed=1)["sensitivity"].equals(expected["sensitivity"])


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
def test_a_model_on_the_gpu():
    np.testing.assert_allclose(
        run(network().cuda())["sensitivity"], run()["sensitivity"], atol=1e-3
    )


@pytest.mark.parametrize("fails", [False, True])
def test_model_data_and_random_state_are_left_as_found(fails):
    model = nn.Sequential(nn.ReLU(inplace=True), *network())
    data = sets()
    model[1].requires_grad_(False)
    model[5].eval()
    before = copy.deepcopy(model)
    state = torch.get_rng_state()
    try:
        tcav(model, ["0", "3"], **data | ({"inputs": {5: data["random"]}} if fails else {}))
    except ValueError as error:
        assert fails and "0 to 1, not 5" in str(error)
    torch.testing.assert_close(model.state_dict(), before.state_dict(), rtol=0, atol=0)
    for now, then in zip(model.modules(), before.modules(), strict=True):
        assert now.training == then.training and not now._forward_hooks
    for now, then in zip(model.parameters(), before.parameters(), strict=True):
        assert now.requires_grad == then.requires_grad and now.grad is None
    assert torch.equal(data["random"], sets()["random"]) and torch.equal(
        state, torch.get_rng_state()
    )


@pytest.mark.parametrize("pack", [tuple, list, namedtuple("State", "h c")._make])
def test_a_layer_that_runs_three_times_and_returns_two_tensors(pack):
    class Cell(nn.LSTMCell):
        def forward(self, x, state):
            return pack(super().forward(x, state and tuple(state)))

    class Recurrent(nn.Module):
        def __init__(self):
            super().__init__()
            self.cell = Cell(5, 6)
            self.last = nn.Identity()
            self.unused = nn.Identity()

        def forward(self, x):
            state = None
            for step in x.unbind(1):
                state = self.cell(step, state)
            return self.last(state[0]).sin()[:, :2]

    torch.manual_seed(0)
    model = Recurrent()
    table = run(model, ["cell", "last"], **sets((3, 5))).drop(columns="layer")
    pd.testing.assert_frame_equal(table[:4], table[4:].reset_index(drop=True))
    with pytest.raises(ValueError, match="never calls its layer 'unused'"):
        run(model, ["unused"], **sets((3, 5)))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"layers": ["conv"]}, "no layer 'conv'. It has: 0, 1, 2, 3"),
        ({"layers": []}, "`layers` must be not empty"),
        ({"concepts": {}}, "`concepts` must be"),
        ({"concepts": {"a": torch.zeros(0, 1, 8, 8)}}, "concept 'a' has 0 examples"),
        ({"random": torch.zeros(9, 1, 8, 8)}, "pool has 9 examples, and takes at least 10"),
        ({"random": torch.full((20, 1, 8, 8), torch.nan)}, "activations of '0' are not finite"),
        ({"inputs": {0: torch.full((5, 1, 8, 8), torch.inf)}}, "are not finite"),
        ({"groups": {"up": range(20)}}, r"groups\['none'\]` must have 20"),
        ({"permutations": -1}, "must be 0 to"),
        ({"random": ["text"] * 20}, "an example must be numbers"),
        ({"cav": "svm"}, "`cav` must be"),
        ({"output": lambda y, k, _: y}, "a number an input"),
        ({"output": lambda y, k, _: y.argmax(1)}, "no gradient"),
    ],
)
def test_mistakes_get_a_clear_error(change, cause):
    with pytest.raises(ValueError, match=cause):
        run(**change)


def test_too_few_permutations_for_the_correction_are_named():
    with pytest.warns(UserWarning, match="take 79 permutations") as caught:
        assert not run(permutations=78)["significant"].any()
    assert caught[0].filename == __file__


def test_a_dead_layer_is_not_significant():
    model = network()
    model[0].bias.data -= 100
    table = run(model, ["1"])
    assert (table["p_value"] == 1).all() and (table[["score", "sensitivity"]] == 0).all(axis=None)
    assert (table["p_ttest"] == 1).all() and (table["cav_accuracy"] == 0.5).all()


def test_a_models_own_train_method_is_called_back():
    class Merging(nn.Linear):  # as some adapters fold their weights in for eval mode
        def train(self, mode=True):
            self.merged = not mode
            return super().train(mode)

    model = nn.Sequential(Merging(3, 2))
    x = pd.DataFrame(np.random.default_rng(0).random((30, 3)))
    tcav(model, ["0"], {"a": x[:10]}, x[10:], {0: x[:5]})
    assert model.training and not model[0].merged
