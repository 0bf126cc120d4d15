"""TCAV on token models, binary models, and examples in every form."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn
from torch.utils.data import DataLoader, SubsetRandomSampler, TensorDataset

from radarxai.concepts import Experiment, tcav
from radarxai.concepts.arguments import count_permutations
from radarxai.concepts.probe import Probe
from tests.test_tcav import network, run, sets


class Text(nn.Module):
    """Averages its tokens, and answers as a model from Hugging Face does."""

    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.embed = nn.Embedding(50, 6)
        self.squash = nn.Tanh()
        self.head = nn.Linear(6, 2)
        self.config = SimpleNamespace(id2label={0: "NEGATIVE", 1: "POSITIVE"})

    def forward(self, input_ids, attention_mask=None):
        mask = torch.ones_like(input_ids) if attention_mask is None else attention_mask
        tokens = self.squash(self.embed(input_ids)).sin() * mask[..., None]
        return SimpleNamespace(logits=self.head(tokens.sum(1) / mask.sum(1, keepdim=True)))


GENERATOR = torch.Generator().manual_seed(0)
MASK = (torch.arange(9) < torch.randint(2, 10, (90, 1), generator=GENERATOR)).long()
IDS = torch.randint(1, 50, (90, 9), generator=GENERATOR) * MASK


def on_text(form, target=1, model=None, **options):
    a, b, c = (form(IDS[part], MASK[part]) for part in (slice(20), slice(20, 70), slice(70, 90)))
    options = {"pooling": "mean", "runs": 3} | options
    return tcav(model or Text(), ["squash"], {"first": a}, b, {target: c}, **options)


def as_dict(ids, mask):
    return {"input_ids": ids, "attention_mask": mask}


def unpadded(ids, mask):
    def pad(rows):
        padded = nn.utils.rnn.pad_sequence(rows, batch_first=True)
        return as_dict(padded, (padded > 0).long()) | {"labels": torch.zeros(len(rows))}

    return DataLoader([row[row > 0] for row in ids], 4, shuffle=True, collate_fn=pad)


@pytest.mark.parametrize(
    "form",
    [
        lambda ids, mask: (ids, mask),
        TensorDataset,
        lambda ids, mask: TensorDataset(ids, mask, torch.zeros(len(ids))),
        lambda ids, mask: DataLoader(TensorDataset(ids, mask), 7, shuffle=True, drop_last=True),
        lambda ids, mask: as_dict(ids.tolist(), mask.tolist()),
        lambda ids, mask: [(as_dict(*row), 0) for row in zip(ids, mask, strict=True)],
        lambda ids, mask: as_dict(*(nn.functional.pad(x, (0, len(ids))) for x in (ids, mask))),
        unpadded,
    ],
)
def test_every_form_of_tokens_and_any_padding_give_one_table(form):
    expected = on_text(as_dict)
    pd.testing.assert_frame_equal(on_text(form), expected, atol=1e-4)
    assert abs(on_text(lambda ids, _: ids)["shift"] - expected["shift"]).item() > 0.01


def test_pooling_averages_the_tokens_and_its_gradient_is_a_finite_difference():
    model = Text().double()
    probe = Probe(model, ["squash"], pooled=True)
    by_hand = [model.embed(row[row > 0]).tanh().mean(0) for row in IDS]
    found = probe.activations(as_dict(IDS, MASK))["squash"]
    torch.testing.assert_close(found, torch.stack(by_hand).float())

    [(gradients, _)] = probe.gradients((IDS[:5], MASK[:5]), lambda y, _: y.logits[:, 1])
    before = model(IDS[:5], MASK[:5]).logits[:, 1]
    model.squash.register_forward_hook(lambda *given: given[2] + 1e-7 * torch.eye(6)[2].double())
    slope = (model(IDS[:5], MASK[:5]).logits[:, 1] - before) / 1e-7
    torch.testing.assert_close(gradients["squash"][:, 2], slope.float(), atol=1e-5, rtol=0)


class Rearranged(nn.Module):
    """Four features at each of three steps, which its layer holds in some order."""

    def __init__(self, there, back):
        super().__init__()
        torch.manual_seed(0)
        self.first = nn.Linear(2, 4)
        self.layer = nn.Tanh()
        self.there = there
        self.back = back

    def forward(self, x):
        z = self.back(self.layer(self.there(self.first(x))))
        return (z * torch.arange(12).reshape(3, 4)).sin().mean(1)


@pytest.mark.parametrize("pooling", [None, "mean"])
@pytest.mark.parametrize(
    ("there", "back"),
    [
        (lambda z: z.transpose(0, 1), lambda z: z.transpose(0, 1)),
        (lambda z: z.transpose(1, 2), lambda z: z.transpose(1, 2)),
        (lambda z: z.flatten(0, 1), lambda z: z.reshape(-1, 3, 4)),
        (lambda z: z.transpose(0, 1).flatten(0, 1), lambda z: z.reshape(3, -1, 4).transpose(0, 1)),
        (lambda z: z[:, None], lambda z: z[:, 0]),
    ],
)
def test_the_order_of_a_layer_s_axes_changes_nothing(there, back, pooling):
    options = sets((3, 2)) | {"pooling": pooling, "batch_size": 3}  # as many as there are steps
    expected = run(Rearranged(torch.clone, torch.clone), ["layer"], **options)
    found = run(Rearranged(there, back), ["layer"], **options)
    pd.testing.assert_frame_equal(found, expected, atol=2e-3)


def test_where_the_features_are_open_they_are_asked_for():
    model = nn.Sequential(nn.Tanh(), nn.Flatten(), nn.Linear(15, 2))
    with pytest.raises(ValueError, match=r"gives \(2, 3, 5\).*feature_axis"):
        run(model, pooling="mean", **sets((3, 5)))
    for axis, features in [(1, 3), (-1, 5)]:
        [result] = Experiment(model, ["0"], **sets((3, 5)), pooling="mean", feature_axis=axis)
        assert result.cavs["up"].shape[1] == features


@pytest.mark.parametrize("shape", [(-1,), (-1, 1)])
def test_one_logit_counts_for_class_1_and_against_class_0(shape):
    one = network()
    one.register_forward_hook(lambda _, __, y: y[:, 1].reshape(shape))
    two = network()
    two.register_forward_hook(lambda _, __, y: torch.stack([-y[:, 1], y[:, 1]], dim=1))
    pd.testing.assert_frame_equal(run(one), run(two))


def test_layers_as_modules_and_classes_by_name():
    model = network()
    pd.testing.assert_frame_equal(run(model, [model[2], "2"]), run(model, model[2]))
    pd.testing.assert_frame_equal(run(model, model[2]), run(model, ["2"]))
    named = on_text(as_dict, "positive")
    pd.testing.assert_frame_equal(named.assign(target=1), on_text(as_dict))
    with pytest.raises(ValueError, match=r"nearest are \['POSITIVE'"):
        on_text(as_dict, "POSITIV")
    with pytest.raises(ValueError, match="not a part of the model"):
        run(model, [nn.ReLU()])


def test_a_loader_gives_only_the_examples_of_its_sampler():
    pool = sets()["random"]
    loader = DataLoader(pool, 8, sampler=SubsetRandomSampler(range(10, 50)))
    pd.testing.assert_frame_equal(run(random=loader), run(random=pool[10:50]))


def test_bytes_are_scaled_as_the_reader_says_and_never_by_a_guess():
    x = torch.randint(256, (60, 1, 8, 8), generator=torch.Generator().manual_seed(0))

    def on(x, **options):
        return tcav(network(), ["0"], {"a": x[:20]}, x[20:], {0: x[:5]}, **options)

    pixels = x.numpy().astype(np.uint8)
    pd.testing.assert_frame_equal(on(pixels, preprocess=lambda x: x / 255), on(x / 255))
    with pytest.raises(ValueError, match="takes no uint8"):
        on(pixels)


def test_what_may_be_an_input_or_a_label_is_refused_and_so_are_unequal_sizes():
    with pytest.raises(ValueError, match="may be a label, or the model's `attention_mask`"):
        on_text(lambda ids, _: TensorDataset(ids, torch.zeros(len(ids), 2)))
    with pytest.raises(ValueError, match="give all examples one size"):
        on_text(lambda ids, _: ids[:, : len(ids) // 10], pooling=None)


def test_the_default_permutations_stay_within_their_limit_or_blame_the_comparisons():
    assert count_permutations(None, 0.05 / 5100) == 200_000
    with pytest.raises(ValueError, match="so many comparisons"):
        count_permutations(None, 0.05 / 11_000)
