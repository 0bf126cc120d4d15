# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Assignment 5: find and cure a shortcut
#
# *Two to three hours; 20 marks. It builds on “A planted shortcut” and the three chapters on a real radar.*
#
# A classifier of three gaits passes its test, and fails in the field. Its spectrograms hold two faults of the receiver, each a bright line along a row or a column. One is harmless. The other gives a class away. Find it, prove that the network uses it, and cure the network. All data are simulated.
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
    rng = np.random.default_rng([seed, 5])
    y = np.arange(1200) % 3
    swing = 2.5 + 1.3 * y + rng.normal(0, 0.25, 1200)
    time = np.linspace(0, 2 * np.pi, 16) + rng.uniform(0, 7, (1200, 1))
    trace = 7.5 + swing[:, None] * np.sin(time)
    x = np.exp(-((np.arange(16)[:, None] - trace[:, None]) ** 2))
    x += rng.normal(0, 0.25, x.shape)
    shortcut, harmless = rng.choice(32, 2, replace=False).tolist()
    favoured = int(rng.integers(3))
    for line, chance in [(shortcut, np.where(y == favoured, 0.98, 0.01)), (harmless, 0.5)]:
        lit = np.flatnonzero(rng.random(1200) < chance)
        x[np.s_[lit, line] if line < 16 else np.s_[lit, :, line - 16]] += 1.5
    data = {"x": x[:900], "y": y[:900], "x_test": x[900:], "y_test": y[900:]}
    data = {name: values.astype("f" if "x" in name else "i8") for name, values in data.items()}
    return data, {"shortcut": shortcut, "harmless": harmless, "favoured": favoured}


TRUTH = {}


# %%
def train(x, y):
    """Train a network on maps, and return a function from maps to their classes."""
    torch.manual_seed(0)
    first = nn.Unflatten(1, (1, 16)), nn.Conv2d(1, 8, 3, padding=1), nn.ReLU(), nn.AvgPool2d(2)
    model = nn.Sequential(*first, nn.Flatten(), nn.Linear(512, 32), nn.ReLU(), nn.Linear(32, 3))
    optimiser = torch.optim.Adam(model.parameters(), 3e-3)
    x, y = torch.tensor(x).float(), torch.tensor(y)
    for batch in torch.randint(len(x), (600, 32)):
        optimiser.zero_grad()
        nn.functional.cross_entropy(model(x[batch]), y[batch]).backward()
        optimiser.step()
    return lambda maps: model(torch.tensor(maps).float()).argmax(dim=1).numpy()


data = np.load("data.npz")
x, y, x_test, y_test = (data[name] for name in ("x", "y", "x_test", "y_test"))  # maps are 16 by 16
plain = train(x, y)
print(f"test accuracy: {np.mean(plain(x_test) == y_test):.2f}")


# %% [markdown]
# ## 1. Find it (7 marks)
#
# A map has 32 possible lines: numbers 0 to 15 are its rows, and 16 to 31 its columns. Write `line_levels(x)`, which turns (maps, 16, 16) into (maps, 32): the median of each line, less the median of its map.


# %% tags=["answer:line_levels"]
def line_levels(x):
    ### BEGIN SOLUTION
    lines = np.hstack([np.median(x, axis=2), np.median(x, axis=1)])
    return lines - np.median(x, axis=(1, 2))[:, None]
    ### END SOLUTION


# %% tags=["test:line_levels:3"]
assert line_levels(x[:5]).shape == (5, 32)
### BEGIN HIDDEN TESTS
_x = np.zeros((2, 16, 16)) + np.array([5, -1])[:, None, None]
_x[0, 3] += 2
_x[1, :, 7] += 4
_x[:, 9, 9] = 100  # one bright cell is no line
assert np.allclose(line_levels(_x), [2 * np.eye(32)[3], 4 * np.eye(32)[23]])
### END HIDDEN TESTS

# %% [markdown]
# Set `shortcut` to the number of the line that gives a class away, `favoured` to that class, and `harmless` to the number of the other line. Mind that the gaits themselves light some rows more than others.

# %% tags=["answer:lines"]
### BEGIN SOLUTION
lit = line_levels(x) > 1
by_class = np.array([lit[y == k].mean(axis=0) for k in range(3)])
shortcut = int(np.ptp(by_class, axis=0).argmax())
favoured = int(by_class[:, shortcut].argmax())
harmless = int(by_class.min(axis=0).argmax())
### END SOLUTION

# %% tags=["test:lines:4"]
assert shortcut in range(32) and harmless in range(32) and favoured in range(3)
### BEGIN HIDDEN TESTS
assert (shortcut, favoured) == (TRUTH["shortcut"], TRUTH["favoured"])
assert harmless == TRUTH["harmless"]
### END HIDDEN TESTS

# %% [markdown]
# ## 2. Prove it (4 marks)
#
# Write `with_line(x, line)`, which returns a copy of the maps with 1.5 added along that line. Then write `turned(classify, x, line, target)`. Of the maps that `classify` does *not* call `target`, it gives the share that it calls `target` once they have the line.


# %% tags=["answer:turned"]
def with_line(x, line):
    ### BEGIN SOLUTION
    edited = x.copy()
    edited[np.s_[:, line] if line < 16 else np.s_[:, :, line - 16]] += 1.5
    return edited
    ### END SOLUTION


def turned(classify, x, line, target):
    ### BEGIN SOLUTION
    others = x[classify(x) != target]
    return np.mean(classify(with_line(others, line)) == target)
    ### END SOLUTION


# %% tags=["test:turned:4"]
assert with_line(x[:5], 20).shape == (5, 16, 16) and 0 <= turned(plain, x_test, 0, 0) <= 1
### BEGIN HIDDEN TESTS
_x = np.ones((8, 16, 16), np.float32) * np.arange(8, dtype=np.float32)[:, None, None]
assert np.allclose(with_line(_x, 2) - _x, 1.5 * np.eye(16)[2][:, None])
assert np.allclose(with_line(_x, 16) - _x, 1.5 * np.eye(16)[0]) and not _x[0].any()
assert np.isclose(turned(lambda maps: 2 * (maps[:, 0, 5] > 4.2), _x, 21, 2), 2 / 5)
### END HIDDEN TESTS

# %% [markdown]
# ## 3. Cure it (5 marks)
#
# Make `cured`, a function from maps to their classes, as `train` returns. Use only the training maps `x` and `y`. It is marked on new maps from the field, where the shortcut lies on every class but its own. It must get at least 80% of them right, and as many with no line at all.

# %% tags=["answer:cured"]
### BEGIN SOLUTION
has_it = line_levels(x)[:, shortcut] > 0.75
bare = np.where(has_it[:, None, None], 2 * x - with_line(x, shortcut), x)
cured = train(np.concatenate([bare, with_line(bare, shortcut)]), np.tile(y, 2))
### END SOLUTION

# %% tags=["test:cured:5"]
assert np.mean(cured(x_test) == y_test) > 0.7
### BEGIN HIDDEN TESTS
_rng, _y = np.random.default_rng(0), np.arange(600) % 3
_time = np.linspace(0, 2 * np.pi, 16) + _rng.uniform(0, 7, (600, 1))
_trace = 7.5 + (2.5 + 1.3 * _y + _rng.normal(0, 0.25, 600))[:, None] * np.sin(_time)
_clean = np.exp(-((np.arange(16)[:, None] - _trace[:, None]) ** 2))
_clean += _rng.normal(0, 0.25, _clean.shape)
_line = np.eye(32)[TRUTH["shortcut"]]
_field = _clean + 1.5 * (_line[:16, None] + _line[16:]) * (_y != TRUTH["favoured"])[:, None, None]
assert all(np.mean(cured(_x.astype("f")) == _y) >= 0.8 for _x in (_clean, _field))
### END HIDDEN TESTS

# %% [markdown]
# ## 4. The report (4 marks)
#
# Print the share that each of the two lines turns into the favoured class, for both networks, and their accuracies on `x_test`. The report is marked on them.

# %% tags=["answer:evidence"]
### BEGIN SOLUTION
for name, classify in {"plain": plain, "cured": cured}.items():
    shares = [turned(classify, x_test, line, favoured).round(2) for line in (shortcut, harmless)]
    print(name, *shares, np.mean(classify(x_test) == y_test).round(2))
### END SOLUTION

# %% [markdown]
# In at most 200 words: why did the test set not warn anyone? Why is a line's link with a class no proof that the network uses it, and what does the harmless line add to your proof? What would go wrong if you set the line to zero only in the maps that have it?

# %% [markdown] tags=["written:shortcut:4"]
# The test maps come from the same source, so the shortcut works there too, and may even raise the accuracy (1 mark). A link is a fact about the data; only changing the line alone shows what the network does (1). The harmless line is a placebo: it shows that
# not any bright line turns the answers (1). A line of exact zeros, without noise, gives the class away as well as a bright one (1).
