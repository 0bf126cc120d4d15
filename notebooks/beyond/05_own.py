# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Your own model and data
#
# Nothing in `radarxai.concepts` knows about our detector, and nothing in the Doppler experiments knows about people. This page is a template. It starts from arrays and a torch model that the book has never seen, and
# ends with a TCAV figure and the paper's five tables.
#
# ```{admonition} In this chapter
# - You will explain a model of your own in ten lines, do the same for one that has nothing to do with radar, and compare input formats on your own recordings with one command.
# - You need [TCAV from scratch](../concepts/03_tcav.ipynb). The [manual](../../book/explainers.md) lists every option.
# - It runs in about a minute on two cores.
# ```

# %% tags=["parameters"]
profile = "laptop"  # or "smoke" or "paper"
seed = 0
device = "auto"

# %%
import numpy as np
import torch
from torch import nn

from radarxai import plots
from radarxai.coursework import check
from radarxai.results.page import Page, Stamp

page = Page(Stamp("simulated", profile, seed))


# %% [markdown]
# ## A stand-in for your data
#
# Say that you watch the sky for drones. A drone's rotors make its echo flutter fast, a bird's wings make it flap slowly, and a balloon just drifts. The first cell makes such an echo's moving parts. Replace the second with your own I/Q recordings.


# %%
def with_limbs(signals, beat_hz, swing_hz, rng):
    """Each signal, with a part that beats about so often and swings its Doppler about so far."""
    beat, swing, start = rng.uniform([0.7, 0.7, 0], [1.3, 1.3, 1], (len(signals), 1, 3)).transpose(
        2, 0, 1
    )
    turns = beat * beat_hz * np.arange(signals.shape[1]) / sample_rate_hz + start
    return signals * (
        1 + 0.5 * np.exp(1j * swing * swing_hz / (beat * beat_hz) * np.sin(2 * np.pi * turns))
    )


def with_noise(signals, level, rng):
    return signals + level * rng.normal(size=(*signals.shape, 2)) @ [1, 1j]


# %%
sample_rate_hz = 1000
simulated = True
label = np.tile(["balloon", "bird", "drone"], 500)
group = np.arange(1500) // 3

dice = np.random.default_rng(seed)
body_hz = dice.choice([-1, 1], (1500, 1)) * dice.uniform(20, 120, (1500, 1))
iq = np.exp(2j * np.pi * body_hz * np.arange(1024) / sample_rate_hz)  # (recordings, samples)
iq[label == "bird"] = with_limbs(iq[label == "bird"], 5, 60, dice)
iq[label == "drone"] = with_limbs(iq[label == "drone"], 30, 150, dice)
iq = with_noise(iq, 0.15, dice)

# %% [markdown]
# And a stand-in for your model: any `torch.nn.Module`, trained in any way.

# %% tags=["nbval-ignore-output"]
from collections import OrderedDict


def pictures(signals):
    # By default, torch pads each end with its reflection, which has the opposite Doppler shift.
    window = torch.hann_window(64)
    spectra = torch.stft(
        torch.tensor(signals), 64, 32, window=window, center=False, return_complex=True
    )
    return spectra.roll(32, 1).abs().log1p().float()[:, None]  # (recordings, 1, Doppler, time)


approaching = pictures(np.exp(2j * np.pi * np.arange(1024) / 8)[None])
assert approaching[:, :, :32].max() < 0.01  # nothing recedes, at the ends either


def trained(x, y, classes, grid=1):
    torch.manual_seed(seed)
    layers = {
        "conv1": nn.Conv2d(1, 16, 3, padding=1),
        "relu1": nn.ReLU(),
        "conv2": nn.Conv2d(16, 32, 3, stride=2, padding=1),
        "relu2": nn.ReLU(),
        "pool": nn.AdaptiveMaxPool2d(grid),
        "flat": nn.Flatten(),
        "head": nn.Linear(32 * grid**2, classes),
    }
    model = nn.Sequential(OrderedDict(layers))
    optimiser = torch.optim.Adam(model.parameters(), 3e-3)
    for batch in torch.randint(len(x), (20 if profile == "smoke" else 300, 32)):
        optimiser.zero_grad()
        nn.functional.cross_entropy(model(x[batch]), y[batch]).backward()
        optimiser.step()
    return model


kinds, target = np.unique(label, return_inverse=True)
fifth = np.unique(group, return_inverse=True)[1] % 5  # whole groups: two to train, three to explain
x = pictures(iq)
y = torch.tensor(target)
model = trained(x[fifth < 2], y[fifth < 2], len(kinds))
print(
    f"accuracy on new recordings: {(model(x[fifth == 4]).argmax(1) == y[fifth == 4]).float().mean():.2f}"
)

# %% tags=["hide-input"]
fig, axes = plots.figure(1, len(kinds), height=2.1, sharey=True)
span = plots.MapAxes(iq.shape[1] / sample_rate_hz, sample_rate_hz / 2)
for ax, kind in zip(axes, kinds, strict=True):
    plots.draw_map(ax, x[label == kind][0, 0].numpy(), span, "linear", title=kind)
origin = "simulated" if simulated else "measured"
page.figure(
    fig,
    "One recording of each kind, as the model gets it.",
    alt="Three spectrograms: a line, a line with a slow wave round it, and a line with a broad haze.",
    data=origin,
)

# %% [markdown]
# ## Ten lines to a figure
#
# You supply examples of each concept, one pool of random examples, and inputs of each class, all unseen in training. We [make the concepts](01_trust.ipynb) by adding wings or rotors to random targets. Two sets are controls: one gets
# nothing, and one gets plain noise of about the same power.

# %% tags=["nbval-ignore-output"]
from radarxai.concepts import tcav

some = iq[fifth == 2][:60]
rng = np.random.default_rng(seed)
made = {"flapping": with_limbs(some, 5, 60, rng), "fluttering": with_limbs(some, 30, 150, rng)}
made |= {"more noise": with_noise(some, 0.35, rng), "nothing": some}
concepts = {name: pictures(signals) for name, signals in made.items()}
pool = x[fifth == 3]
inputs = {k: x[(fifth == 4) & (target == k)] for k in range(len(kinds))}

table = tcav(model, layers=["conv1", "conv2"], concepts=concepts, random=pool, inputs=inputs)
figure = plots.tcav_grid(table.assign(target=kinds[table["target"]]))

# %% tags=["hide-input", "nbval-ignore-output"]
page.figure(
    figure,
    "TCAV at the model's two convolutions. In your own script, figure.savefig writes this to a file. A concept has shown something of its own only where its row differs from both controls.",
    alt="Three heat maps of TCAV scores for balloon, bird and drone, with four sets as rows and two layers as columns.",
    data=origin,
)

# %% [markdown]
# Before you believe such a figure, go through this list.
#
# | Check | How |
# |---|---|
# | Does the layer hold the concept? | `table["cav_accuracy"]` is well above 0.5. |
# | Is there a non-linearity after the layer? | `table["constant_gradient"]` is false. The figure marks the layer if not. |
# | Are the examples independent? | If several come from one recording or person, pass `groups`. |
# | Does a set differ from the pool in anything else? | Make the sets, or match the pool to them. |
# | Is the output a logit? | If the model ends in a softmax or gives a map, pass `output`. |
#
# A wrong layer name is answered with the list of right ones.
#
# ## A model that is not about radar
#
# The same call explains a classifier of handwritten digits, from the [measured set](../../book/references.md#data) that comes with scikit-learn. Which strokes make a 7, a 1 or a 0? We draw each stroke onto random digits. These layers are narrow, so we use the two [options](../../book/explainers.md) that find more there: `cav="means"` and `statistic="strength"`.

# %% tags=["nbval-ignore-output"]
from sklearn.datasets import load_digits

digits = load_digits()
images = torch.tensor(digits.images / 16).float()[:, None]
number = torch.tensor(digits.target)
reader = trained(images[:1000], number[:1000], 10, grid=4)
print(
    f"accuracy on new digits: {(reader(images[1000:]).argmax(1) == number[1000:]).float().mean():.2f}"
)

strokes = {
    "bar at the top": np.s_[0:2, 2:7],
    "upright stroke": np.s_[0:8, 3:5],
    "bar at the bottom": np.s_[6:8, 2:7],
}
drawn = {name: images[1000:1300].clone() for name in strokes}
for name, place in strokes.items():
    drawn[name][(..., *place)] = 1

shown = {k: images[1600:][number[1600:] == k] for k in (0, 1, 2, 7)}
by_stroke = tcav(
    reader, ["conv1", "conv2"], drawn, images[1300:1600], shown, cav="means", statistic="strength"
)

# %% tags=["hide-input", "nbval-ignore-output"]
page.figure(
    plots.tcav_grid(by_stroke.assign(target="digit " + by_stroke["target"].astype(str))),
    "TCAV of three strokes for four digits. Does the model know that a 2 stands on a bar and a 7 does not?",
    alt="Four heat maps of TCAV scores, for the digits 0, 1, 2 and 7.",
    data="measured: scikit-learn's handwritten digits",
)

# %% [markdown]
# ## Five tables from one command
#
# To compare input formats on your own recordings, save them as a [recordings archive](../../book/data.md). It needs the signals, their sample rate and a label for each. Add a `group` wherever recordings are related,
# such as the flight that they were cut from. Then, in a terminal:
#
# ```sh
# radarxai tables sky.npz
# ```
#
# The cell below saves the archive in a scratch folder, and runs that command.

# %% tags=["nbval-ignore-output"]
from pathlib import Path
from tempfile import TemporaryDirectory

from radarxai.cli import main

few = np.sort(np.argsort(fifth, kind="stable")[:144])  # to save time here; use all of yours
with TemporaryDirectory() as folder:
    path = Path(folder, "sky.npz")
    np.savez(
        path,
        iq=iq[few],
        sample_rate_hz=sample_rate_hz,
        label=label[few],
        group=group[few],
        simulated=simulated,
    )
    status = main(
        ["tables", str(path), "--profile", profile, "--seed", str(seed), "--device", device]
    )
assert status == 0


# %% [markdown]
# With groups, the split keeps each on one side; `--split random` gives the paper's protocol. `--out DIR` also writes the tables as CSV. For the figures and the controls as well, build the chapters on your archive with
# `radarxai build --only doppler --doppler-data sky.npz`.
#
# Mind the intervals. With a few dozen test recordings, they are wider than most gaps between formats.
#
# ## Exercises

# %% [markdown]
# ```{exercise} Explain a decision, not a logit
# :label: own-output
#
# *Implementation; medium; 15 minutes.*
#
# Adding the same amount to every logit changes no decision, yet TCAV would count it for every class. Write `margin(logits, target, extras)`: the target's logit less the mean of the others. `logits` is (batch, classes), `target` is one class number, and `extras` is not used. Pass it as `output`.
# ```
#
# ```{solution-start} own-output
# :class: dropdown
# ```
#
# The margin ignores whatever the classes share. If a score survives the change, the concept helps the class *against its rivals*.


# %%
def margin(logits, target, extras):
    others = (logits.sum(1) - logits[:, target]) / (logits.shape[1] - 1)
    return logits[:, target] - others


check("own-output", margin)

# %% tags=["nbval-ignore-output"]
again = tcav(model, ["conv1", "conv2"], concepts, pool, inputs, output=margin)
print(f"the scores move by at most {(again['score'] - table['score']).abs().max():.2f}")

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Why would wings count for a drone?
# :label: own-wings
#
# *Interpretation; medium; 10 minutes.*
#
# The set “flapping” holds all three kinds, each with wings added. Why might it raise the logit of drones more than that of birds? Make it from balloons alone, against a pool of balloons, and compare.
# ```
#
# ```{solution-start} own-wings
# :class: dropdown
# ```
#
# A bird lies between the other two in how far its echo spreads. Wings turn a balloon into a bird, but a bird or a drone into something still more spread out. Averaged over all three, that points towards “drone”. And at inputs that
# are birds already, the logit may be on its [hilltop](01_trust.ipynb), so even the purer set need not raise it.

# %% tags=["nbval-ignore-output"]
winged = with_limbs(iq[(fifth == 2) & (target == 0)], 5, 60, np.random.default_rng(seed))
purer = tcav(
    model, ["conv2"], {"flapping": pictures(winged)}, x[(fifth == 3) & (target == 0)], inputs
)
print(
    purer.assign(target=kinds)[["target", "score", "significant"]].round(2).to_string(index=False)
)

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ## Summary
#
# - `tcav` needs a torch model, layer names, and three kinds of examples. Give it a negative control too.
# - `radarxai tables` runs the Doppler paper's comparison on any archive, split by group.
# - If you have few recordings, [a simulator can give you a start](06_transfer.ipynb).
