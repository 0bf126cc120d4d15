# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Assignment 3: TCAV
#
# *Two to three hours; 20 marks. It builds on “TCAV from scratch” and “Can an explanation be trusted?”.*
#
# You are asked to audit a detector. Its maker has handed over the network and five sets of examples, named A to E. One concept raises its logit and one lowers it. One only seems to raise it, because its examples
# bring the first concept along. The others do nothing. All data are simulated, and the network's weights are set by formula.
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
    rng = np.random.default_rng([seed, 3])
    directions = np.linalg.qr(rng.normal(size=(40, 40)))[0]
    names = rng.permutation(list("ABCDE")).tolist()
    steps = dict(zip(names, 3 * directions, strict=False))
    head = rng.uniform(2, 6) * (directions[0] - directions[1])
    sets = {name: rng.normal(size=(60, 40)) + steps[name] for name in names}
    sets[names[0]] += rng.uniform(3, 4) * directions[5]  # so that the impostor outranks the helper
    sets[names[2]] += rng.uniform(1.5, 2) * steps[names[0]]
    pool, inputs = rng.normal(size=(300, 40)), rng.normal(size=(100, 40))
    gradient = (head / np.cosh(0.25 * inputs) ** 2).mean(axis=0)
    cavs = {name: x.mean(axis=0) - pool.mean(axis=0) for name, x in sets.items()}
    sensitivity = {name: float(gradient @ v / np.linalg.norm(v)) for name, v in cavs.items()}
    data = {"sets": [sets[name] for name in "ABCDE"], "steps": [steps[name] for name in "ABCDE"]}
    return data | {"head": head, "pool": pool, "inputs": inputs}, {
        "roles": names[:3],
        "sensitivity": sensitivity,
    }


TRUTH = {}

# %%
data = np.load("data.npz")
sets = dict(zip("ABCDE", data["sets"], strict=True))  # (60 examples, 40) each
pool, inputs = data["pool"], data["inputs"]  # random examples; inputs of the class

model = nn.Sequential(nn.Linear(40, 40, bias=False), nn.Tanh(), nn.Linear(40, 1, bias=False))
model[0].weight.data = 0.25 * torch.eye(40).double()
model[2].weight.data = torch.tensor(data["head"])[None]


def add_concept(x, name, steps=data["steps"]):
    return x + steps["ABCDE".index(name)]


# %% [markdown]
# ## 1. Look inside (4 marks)
#
# Write `probe(model, layer, x)`. `layer` is one of the model's modules, `x` is an array, and the model gives one logit for each row. Return two arrays: the layer's output, and the gradient of the logit with respect to it. Use a
# forward hook, and leave none behind.


# %% tags=["answer:probe"]
def probe(model, layer, x):
    ### BEGIN SOLUTION
    seen = []
    with layer.register_forward_hook(lambda module, given, output: seen.append(output)):
        logits = model(torch.as_tensor(x))
    [gradient] = torch.autograd.grad(logits.sum(), seen)
    return seen[0].detach().numpy(), gradient.numpy()
    ### END SOLUTION


# %% tags=["test:probe:4"]
assert [part.shape for part in probe(model, model[0], inputs)] == [(100, 40), (100, 40)]
### BEGIN HIDDEN TESTS
_inner, _x = nn.Sequential(nn.Linear(3, 4), nn.Tanh(), nn.Linear(4, 4)).double(), np.eye(3)
_model = nn.Sequential(_inner, nn.Linear(4, 1).double())
_a, _g = probe(_model, _inner[1], _x)
assert np.allclose(_a, _inner[:2](torch.tensor(_x)).detach())
assert np.allclose(_g, (_model[1].weight @ _inner[2].weight).detach()) and _g.shape == (3, 4)
assert not _inner[1]._forward_hooks
### END HIDDEN TESTS

# %% [markdown]
# ## 2. Score (5 marks)
#
# Write `cav(concept, random)`, the difference of the two sets' mean activations at length 1. Then write `summarise(gradients, v)`, which returns the TCAV score and the mean sensitivity.


# %% tags=["answer:score"]
def cav(concept, random):
    ### BEGIN SOLUTION
    v = concept.mean(axis=0) - random.mean(axis=0)
    return v / np.linalg.norm(v)
    ### END SOLUTION


def summarise(gradients, v):
    ### BEGIN SOLUTION
    return np.mean(gradients @ v > 0), np.mean(gradients @ v)
    ### END SOLUTION


# %% tags=["test:score:3"]
assert np.isclose(np.linalg.norm(cav(sets["A"], pool)), 1)
### BEGIN HIDDEN TESTS
assert np.allclose(cav(np.array([[4.0, 1], [4, -7]]), np.ones((3, 2))), [0.6, -0.8])
assert np.allclose(
    summarise(np.array([[1.0, 0], [2, 5], [3, 0], [-10, 0]]), np.array([1.0, 0])), [0.75, -1]
)
### END HIDDEN TESTS

# %% [markdown]
# At the layer `model[0]`, and against the whole pool, find the mean sensitivity of `inputs` to each set. Put them in the dictionary `sensitivity`, by name and to three decimals.

# %% tags=["answer:sensitivity"]
### BEGIN SOLUTION
random, gradients = probe(model, model[0], pool)[0], probe(model, model[0], inputs)[1]
activations = {name: probe(model, model[0], x)[0] for name, x in sets.items()}
sensitivity = {name: summarise(gradients, cav(a, random))[1] for name, a in activations.items()}
### END SOLUTION

# %% tags=["test:sensitivity:2"]
assert sorted(sensitivity) == list("ABCDE")
### BEGIN HIDDEN TESTS
assert all(abs(sensitivity[_name] - _s) < 0.002 for _name, _s in TRUTH["sensitivity"].items())
### END HIDDEN TESTS

# %% [markdown]
# ## 3. Test (4 marks)
#
# Write `p_value(gradients, concept, random, rng)`: a two-sided permutation test of the mean sensitivity along the unit CAV. Shuffle the examples 199 times, keeping the sizes of the two sets. Return the share of the
# 200 orders, the real one included, whose mean sensitivity is at least as large as the real one in absolute value.


# %% tags=["answer:p_value"]
def p_value(gradients, concept, random, rng):
    ### BEGIN SOLUTION
    both, n, mean = np.concatenate([concept, random]), len(concept), gradients.mean(axis=0)
    orders = [both] + [rng.permutation(both) for _ in range(199)]
    found = np.abs([mean @ cav(order[:n], order[n:]) for order in orders])
    return np.mean(found >= found[0])
    ### END SOLUTION


# %% tags=["test:p_value:4"]
assert 0.005 <= p_value(inputs, sets["A"], pool, np.random.default_rng(0)) <= 1
### BEGIN HIDDEN TESTS
_rng, _along = np.random.default_rng(0), np.eye(40)[:1]
for _shift in (5, -5):  # either sign is a finding
    _p = p_value(
        _along, _rng.normal(size=(20, 40)) + _shift * _along, _rng.normal(size=(50, 40)), _rng
    )
    assert np.isclose(_p, 0.005)
_mixed = np.vstack([_along, -_along]) + 0.01 * np.eye(40)[1]  # these cancel, but for channel 1
assert (
    p_value(_mixed, _rng.normal(size=(20, 40)) + 9 * _along, _rng.normal(size=(50, 40)), _rng)
    > 0.05
)
_null = [p_value(_along, *np.split(_rng.normal(size=(40, 40)), [10]), _rng) for _ in range(100)]
assert 0.38 < np.mean(_null) < 0.62 and np.mean(np.array(_null) <= 0.05) < 0.14
### END HIDDEN TESTS

# %% [markdown]
# ## 4. The verdict (7 marks)
#
# `add_concept(x, name)` adds one concept to inputs and changes nothing else. Use it, with your results above, to set `helps`, `harms` and `impostor` to the three sets' names.

# %% tags=["answer:verdict"]
### BEGIN SOLUTION
with torch.no_grad():
    effect = {name: model(torch.tensor(add_concept(inputs, name))).mean().item() for name in sets}
helps, harms = max(effect, key=effect.get), min(effect, key=effect.get)
impostor = max(set(sets) - {helps}, key=sensitivity.get)
### END SOLUTION

# %% tags=["test:verdict:3"]
assert len({helps, harms, impostor} & set(sets)) == 3
### BEGIN HIDDEN TESTS
assert [helps, harms, impostor] == TRUTH["roles"]
### END HIDDEN TESTS

# %% [markdown]
# In at most 200 words: why does the impostor pass your test, and would more examples or permutations unmask it? How could you unmask it without `add_concept`? And why must every *score* at `model[1]` be
# 0 or 1, and why are those at `model[0]` little better?

# %% [markdown] tags=["written:audit:4"]
# Its set really differs from the pool along a direction that matters, so the test rightly rejects chance (1 mark); more data only make it surer (1). Match the pool to the set in the first concept, for
# example by testing it against the helpful set, or by projecting that CAV out (1). After `model[1]` the network is linear, so every input has the same gradient; at `model[0]` the tanh is nearly linear too (1).
