# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Assignment 2: training and honest evaluation
#
# *Two to three hours; 20 marks. It builds on “One network for each format”, “The multi-domain network” and “Choices that change the answer”.*
#
# A colleague reports a good activity classifier. Their recordings are short clips, eight of each person. Find out what the classifier is worth. All data are simulated.
#
# **How to work.** Fill in each `YOUR CODE HERE` and `YOUR ANSWER HERE`, and change no other cell. Write each function yourself, with NumPy, SciPy or torch
# and without calling `radarxai`. The cell under it holds a first test; more are run when it is marked. Work out each number by code in its cell. Keep `data.npz` beside this notebook. Before
# you hand in, restart the kernel and run everything.

# %%
import numpy as np
import torch
from torch import nn

torch.set_num_threads(1)


# %% tags=["secret"]
def make(seed):
    rng = np.random.default_rng([seed, 2])
    person = np.repeat(np.arange(90), 8)
    activity = rng.permutation(90) % 3
    height = 2.5 + 1.3 * activity + rng.normal(0, rng.uniform(0.7, 1.1), 90)  # people differ
    time = np.linspace(0, 2 * np.pi, 16) + rng.uniform(0, 7, (720, 1))
    trace = 7.5 + height[person, None] * np.sin(time)
    maps = np.exp(-((np.arange(16)[:, None] - trace[:, None]) ** 2))
    hum = rng.exponential(0.4, (90, 16, 1))  # of each person's own room
    maps += hum[person] + rng.normal(0, 0.1, maps.shape)
    tested = rng.permutation(720)[: rng.integers(250, 450)]
    rest = np.delete(person, tested).tolist()
    data = {
        "x": maps[:, None].astype(np.float32),
        "y": activity[person],
        "person": person,
        "tested": tested,
    }
    return data, {"leaked": sum(5 <= rest.count(number) < 8 for number in range(90))}


TRUTH = {}


# %%
def network():
    layers = nn.Conv2d(1, 8, 3, padding=1), nn.ReLU(), nn.AvgPool2d(2), nn.Flatten()
    return nn.Sequential(*layers, nn.Linear(512, 32), nn.ReLU(), nn.Linear(32, 3))


data = np.load("data.npz")
x, y, person = data["x"], data["y"], data["person"]  # maps of (720, 1, 16, 16), classes, people


# %% [markdown]
# ## 1. Train (4 marks)
#
# Write `train(x, y, epochs, seed)`. It builds `network()`, and trains it with Adam at a rate of 0.003 on the cross-entropy, in shuffled batches of 32. It returns the model in eval mode. The same seed must give the same model, and another seed another.


# %% tags=["answer:train"]
def train(x, y, epochs, seed):
    ### BEGIN SOLUTION
    torch.manual_seed(seed)
    model, x, y = network(), torch.as_tensor(x), torch.as_tensor(y)
    optimiser = torch.optim.Adam(model.parameters(), 3e-3)
    for _ in range(epochs):
        for batch in torch.randperm(len(x)).split(32):
            optimiser.zero_grad()
            nn.functional.cross_entropy(model(x[batch]), y[batch]).backward()
            optimiser.step()
    return model.eval()
    ### END SOLUTION


# %% tags=["test:train:4"]
_once, _again, _other = (train(x[:64], y[:64], 2, _seed) for _seed in (1, 1, 2))
assert not _once.training and torch.equal(_once[0].weight, _again[0].weight)
assert not torch.equal(_once[0].weight, _other[0].weight)
### BEGIN HIDDEN TESTS
from torch.optim.optimizer import register_optimizer_step_pre_hook

_y, _seen, _steps = np.arange(192) // 64, [], []
_x = np.random.default_rng(0).normal(0, 0.3, (192, 1, 16, 16)).astype(np.float32)
_x[np.arange(192), 0, 5 * _y] += 1
_x[:, 0, 15, 15] = _y  # which shows the classes in a batch


def _note(module, given):
    if isinstance(module, nn.Sequential) and len(given[0]) == 32 and torch.is_grad_enabled():
        _seen.append((module, given[0]))


def _step(optimiser, *_):
    """The gradient must be that of the cross-entropy of a batch since the last step, and no more."""
    assert type(optimiser) is torch.optim.Adam and optimiser.param_groups[0]["lr"] == 0.003
    alike = {}
    for model, batch in _seen.copy():
        classes = batch[:, 0, 15, 15].long()
        loss = nn.functional.cross_entropy(model(batch), classes)
        [own] = torch.autograd.grad(loss, model[-1].weight)
        cosine = torch.cosine_similarity(own.ravel(), model[-1].weight.grad.ravel(), dim=0)
        alike[cosine.item()] = classes
    assert len(_steps) > 5 or max(alike) > 0.999  # later gradients are too small to compare
    _steps.append(len(alike[max(alike)].unique()))
    _seen.clear()


with (
    nn.modules.module.register_module_forward_pre_hook(_note),
    register_optimizer_step_pre_hook(_step),
):
    _model = train(_x, _y, 15, 0)
assert len(_steps) == 15 * 6 and np.mean(_steps) > 2.5
assert nn.functional.cross_entropy(_model(torch.tensor(_x)), torch.tensor(_y)) < 0.05
### END HIDDEN TESTS

# %% [markdown]
# ## 2. Split (5 marks)
#
# Write `split_by_group(group, share, rng)`. It returns the positions of the training clips and of the test clips. The test part holds `round(share * number of groups)` whole groups, drawn with `rng`. Groups may
# be numbers or text.


# %% tags=["answer:split"]
def split_by_group(group, share, rng):
    ### BEGIN SOLUTION
    names = np.unique(group)
    tested = np.isin(group, rng.permutation(names)[: round(share * len(names))])
    return np.flatnonzero(~tested), np.flatnonzero(tested)
    ### END SOLUTION


# %% tags=["test:split:3"]
assert sum(map(len, split_by_group(person, 0.25, np.random.default_rng(0)))) == len(person)
### BEGIN HIDDEN TESTS
_group = np.random.default_rng(0).permutation(np.repeat(list("abcdefghijkl"), range(1, 13)))
_splits = [split_by_group(_group, 0.25, np.random.default_rng(_seed)) for _seed in range(5)]
for _train, _test in _splits:
    assert sorted([*_train, *_test]) == list(range(78))
    assert len(set(_group[_test])) == 3 and not set(_group[_test]) & set(_group[_train])
assert len({frozenset(_group[_test]) for _, _test in _splits}) > 1
assert set(split_by_group(_group, 0.25, np.random.default_rng(0))[1]) == set(_splits[0][1])
assert len(set(_group[split_by_group(_group, 0.65, np.random.default_rng(0))[1]])) == 8
### END HIDDEN TESTS

# %% [markdown]
# Your colleague tested on the clips `data["tested"]`, and trained on the rest. Set `leaked` to the number of *people* who have at least five clips in that training part and at least one in
# the test part.

# %% tags=["answer:leaked"]
### BEGIN SOLUTION
tested = np.bincount(person[data["tested"]], minlength=90)
leaked = int(np.sum((tested >= 1) & (8 - tested >= 5)))
### END SOLUTION

# %% tags=["test:leaked:2"]
assert 0 <= leaked <= 90
### BEGIN HIDDEN TESTS
assert leaked == TRUTH["leaked"]
### END HIDDEN TESTS

# %% [markdown]
# ## 3. How sure? (7 marks)
#
# Write `interval(right, group, rng)`: a 95% interval for an accuracy, by the percentile bootstrap over *whole groups* with 2,000 resamples. `right` says for each clip whether it was classified rightly. Return the two ends.


# %% tags=["answer:interval"]
def interval(right, group, rng):
    ### BEGIN SOLUTION
    number = np.unique(group, return_inverse=True)[1]
    hits, sizes = np.bincount(number, right), np.bincount(number)
    drawn = rng.integers(len(sizes), size=(2000, len(sizes)))
    return np.percentile(hits[drawn].sum(axis=1) / sizes[drawn].sum(axis=1), [2.5, 97.5])
    ### END SOLUTION


# %% tags=["test:interval:4"]
assert np.allclose(interval(np.ones(720, bool), person, np.random.default_rng(0)), 1)
### BEGIN HIDDEN TESTS
_group = np.repeat(np.arange(100), 10)
for _right, _half in [(_group % 2 == 0, 0.098), (np.arange(1000) % 2 == 0, 0)]:
    _ends = interval(_right, _group, np.random.default_rng(0))
    assert np.allclose(_ends, [0.5 - _half, 0.5 + _half], atol=0.0125)
_group = np.repeat(np.arange(20), [100] + [5] * 19)  # one large group is all wrong
_low, _high = interval(_group > 0, _group, np.random.default_rng(0))
assert _high == 1 and 0.15 < _low < 0.32
### END HIDDEN TESTS

# %% [markdown]
# Write `mcnemar(first, second)`: the exact two-sided p-value for two classifiers, each given as its `right` array on the same independent recordings. It is 1 if they never differ.


# %% tags=["answer:mcnemar"]
def mcnemar(first, second):
    ### BEGIN SOLUTION
    from math import comb

    won, lost = int(np.sum(first & ~second)), int(np.sum(second & ~first))
    return min(
        1, 2 * sum(comb(won + lost, k) for k in range(min(won, lost) + 1)) / 2 ** (won + lost)
    )
    ### END SOLUTION


# %% tags=["test:mcnemar:3"]
assert mcnemar(np.ones(9, bool), np.ones(9, bool)) == 1
### BEGIN HIDDEN TESTS
from scipy.stats import binomtest

for _won, _lost in [(10, 2), (3, 14), (4, 4)]:
    _first = np.repeat([True, False, True, False], [_won, _lost, 300, 20])
    _second = np.repeat([False, True, True, False], [_won, _lost, 300, 20])
    assert np.isclose(mcnemar(_first, _second), binomtest(_won, _won + _lost).pvalue)
### END HIDDEN TESTS

# %% [markdown]
# ## 4. The report (4 marks)
#
# Train for 30 epochs on your colleague's split, and on a split by person with half of the people held out. Print both test accuracies with their intervals. The report is marked on them.

# %% tags=["answer:experiment"]
### BEGIN SOLUTION
rng = np.random.default_rng(0)
splits = {
    "by clip": (np.delete(np.arange(720), data["tested"]), data["tested"]),
    "by person": split_by_group(person, 0.5, rng),
}
for name, (seen, unseen) in splits.items():
    said = train(x[seen], y[seen], 30, 0)(torch.tensor(x[unseen])).argmax(1).numpy()
    right = said == y[unseen]
    print(f"{name}: {right.mean():.2f}", interval(right, person[unseen], rng).round(2))
### END SOLUTION

# %% [markdown]
# Write to your colleague, in at most 200 words. Which number should be published, and why do the two differ? What in the maps could the network have used? Describe one intervention that would prove it.

# %% [markdown] tags=["written:report:4"]
# Both accuracies are quoted with intervals over people, and the one by person is chosen (1 mark). Under the split by clip nearly every test clip has siblings in training, and each person shows one activity, so recognising the person
# is enough (1). The horizontal hum is a fingerprint of the person's room (1). Swap the hum between people of different classes, or subtract each row's median, and see whether the answers follow it (1).
