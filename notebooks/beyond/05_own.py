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
# A project of your own starts from one of two things: a folder of recordings, or a model that somebody has trained. How far is it from the folder to a classifier that you can keep, and from the model to an explanation?
# About ten lines each. This page is a template for both.
#
# ```{admonition} In this chapter
# - You will train, save and reload a classifier of your own recordings, and explain a model that has nothing to do with radar.
# - You need [TCAV from scratch](../concepts/03_tcav.ipynb). The manual lists every option, for [the data](../../book/data.md#your-own-recordings) and for [the explainers](../../book/explainers.md).
# - It runs in about a minute on two cores.
# ```

# %% tags=["parameters"]
profile = "laptop"  # or "smoke" or "paper"
seed = 0
device = "auto"

# %%
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import torch
from torch import nn

from radarxai import plots
from radarxai.coursework import check
from radarxai.results.page import Page, Stamp

page = Page(Stamp("simulated", profile, seed))


# %% [markdown]
# ## A stand-in for your folder
#
# Say that you watch the sky for drones. A drone's rotors make its echo flutter fast, a bird's wings make it flap slowly, and a balloon just drifts. We simulate such echoes.

# %%
LIMBS = {"balloon": (1, 0), "bird": (5, 60), "drone": (30, 150)}  # beat and Doppler swing, Hz


def echo(kind, rng):
    time = np.arange(rng.integers(900, 1300)) / 1000
    beat, swing = LIMBS[kind] * rng.uniform(0.7, 1.3, 2)
    limbs = np.exp(1j * swing / beat * np.sin(2 * np.pi * (beat * time + rng.random())))
    body = np.exp(2j * np.pi * rng.choice([-1, 1]) * rng.uniform(20, 120) * time)
    return body * (1 + 0.5 * limbs) + 0.3 * rng.normal(size=(len(time), 2)) @ [1, 1j]


# %% [markdown]
# We save them as you might: a folder for each class, and in it one for each day. The files could also be `.mat`, `.csv` or `.wav`, and they differ in length. Thirty more go into a folder `new`, without labels.

# %%
scratch = TemporaryDirectory()
home = Path(scratch.name)
rng = np.random.default_rng(seed)
for i in range(144):
    kind = list(LIMBS)[i % 3]
    (day := home / "sky" / kind / f"day {i // 12}").mkdir(parents=True, exist_ok=True)
    np.save(day / f"{i}.npy", echo(kind, rng))
(home / "sky" / "SIMULATED.txt").touch()  # or the package would call them measured

hidden = np.tile(list(LIMBS), 10)
(home / "new").mkdir()
for i, kind in enumerate(hidden):
    np.save(home / "new" / f"{i:02}.npy", echo(kind, rng))

# %% [markdown]
# ## From a folder to a model that you keep
#
# A `.npy` file cannot say its sample rate, so we do. Leave it out, and `load_recordings` asks for it by name.

# %% tags=["nbval-ignore-output"]
from radarxai.doppler import Classifier, load_recordings

recordings = load_recordings(home / "sky", sample_rate_hz=1000)
epochs = 2 if profile == "smoke" else None  # by default, enough for the data
Classifier(epochs=epochs, seed=seed).fit(recordings).save(home / "sky.safetensors", overwrite=True)

# Another day, in another program:
classifier = Classifier.load(home / "sky.safetensors")
new = load_recordings(home / "new", sample_rate_hz=1000)
said = classifier.predict(new)
print(f"{np.sum(said == hidden)} of {len(hidden)} new files are right")
page.guard("it gets nearly all new files right", np.mean(said == hidden), above=0.85)

# %% tags=["hide-input", "nbval-ignore-output"]
from radarxai.doppler import Transform, doppler_time

fig, axes = plots.figure(1, 3, height=2.1, sharey=True)
maps = doppler_time(new, Transform(size=128), index=[0, 1, 2]).values
for ax, one, name, answer in zip(axes, maps, new.name, said, strict=False):
    image = plots.draw_map(ax, one, plots.map_axes(new), title=f"{name}: {answer}", vmin=-35)
plots.colourbar(image, axes)
page.figure(
    fig,
    "Three of the new files, with the reloaded classifier's answers. The balloon is a line, the bird's wings add a wave, and the drone's rotors add lines far to both sides.",
    alt="Three spectrograms: a line, a line with a slow wave round it, and a line with many fainter ones beside it.",
)

# %% [markdown]
# The file holds the network and all that turns a signal into its input, so the second program needs nothing else. `Classifier()` is [our recipe](04_recipe.ipynb), and `Classifier("Polar (U)")` is the paper's network on that format. It is a scikit-learn estimator, so `cross_val_score` works too.
#
# Which format suits your data? One command makes the Doppler paper's five tables, split by day:
#
# ```sh
# radarxai tables sky --sample-rate-hz 1000 --out results
# ```
#
# The cell below runs it. Beside the tables, it writes each prediction and the confusion matrices.

# %% tags=["hide-output", "nbval-ignore-output"]
from radarxai.cli import main

with TemporaryDirectory() as out:
    options = ["--profile", profile, "--seed", str(seed), "--device", device, "--out", out]
    assert main(["tables", str(home / "sky"), "--sample-rate-hz", "1000", *options]) == 0
    confusion = pd.read_csv(Path(out, "confusion.csv"))

# %% tags=["nbval-ignore-output"]
page.table(
    confusion[confusion["format"] == "Magnitude"],
    "What the paper's network says of the three test days, added up over its seeds.",
)

# %% [markdown]
# With a few dozen test recordings, the tables' intervals are wider than most gaps between formats. Record more days before you choose one.
#
# ## From a trained model to an explanation
#
# `tcav` takes any torch model: `classifier.network_`, a model from Hugging Face, or this small reader of handwritten digits. They are the [measured set](../../book/references.md#data) that comes with scikit-learn.

# %% tags=["nbval-ignore-output"]
from sklearn.datasets import load_digits

digits = load_digits()
images = torch.tensor(digits.images / 16).float()[:, None]
number = torch.tensor(digits.target)

torch.manual_seed(seed)
first = nn.Sequential(nn.Conv2d(1, 16, 3, padding=1), nn.ReLU())
second = nn.Sequential(nn.Conv2d(16, 32, 3, stride=2, padding=1), nn.ReLU())
reader = nn.Sequential(first, second, nn.Flatten(), nn.Linear(32 * 4 * 4, 10))
optimiser = torch.optim.Adam(reader.parameters(), 3e-3)
for batch in torch.randint(1000, (300, 32)):
    optimiser.zero_grad()
    nn.functional.cross_entropy(reader(images[batch]), number[batch]).backward()
    optimiser.step()
right = reader(images[1000:]).argmax(dim=1) == number[1000:]
print(f"accuracy on new digits: {right.float().mean():.2f}")

# %% [markdown]
# Does it know that a 2 stands on a bar, and a 7 does not? You supply examples of each concept, a pool of random examples, and inputs of each class, all unseen in training. We [make the concepts](01_trust.ipynb) by drawing a bar onto random digits. One set is left as it is, as a control.

# %% tags=["nbval-ignore-output"]
from radarxai.concepts import tcav

concepts = {name: images[1000:1300].clone() for name in ("top bar", "bottom bar", "nothing")}
concepts["top bar"][..., :2, 2:7] = 1
concepts["bottom bar"][..., 6:, 2:7] = 1
pool = images[1300:1600]
inputs = {digit: images[1600:][number[1600:] == digit] for digit in (2, 4, 7)}

table = tcav(reader, [first], concepts, pool, inputs, seed=seed)
page.table(
    table[["concept", "target", "score", "shift", "significant"]],
    "TCAV at the first layer. A positive shift counts for the digit, and a negative one against it.",
    data="measured: scikit-learn's handwritten digits",
)

# %% tags=["nbval-ignore-output"]
shifts = table.set_index(["concept", "target"])["shift"]
page.guard("a bottom bar counts for 2", shifts["bottom bar", 2], above=0.5)
page.guard("it counts against 7", shifts["bottom bar", 7], below=-0.5)
page.guard("a top bar counts against 4", shifts["top bar", 4], below=-0.5)
page.guard("the control's shifts are small", shifts["nothing"].abs().max(), below=0.3)

# %% [markdown]
# It does know. A bottom bar counts for 2 and against 7, and a top bar counts against 4. The control's shifts are small, however high its scores, so read a score only where it is significant. That takes a shift beyond the margin of 0.5.
#
# ### Where, and for whom?
#
# `Experiment` takes the same arguments, and keeps what the table sums up. `by_input` gives each input's sensitivity, and `where` splits that among the positions in the layer.

# %% tags=["nbval-ignore-output"]
from radarxai.concepts import Experiment

experiment = Experiment(reader, [first], concepts, pool, inputs, seed=seed)
[result] = experiment
each = result.by_input().query("concept == 'bottom bar' and target == 2")["sensitivity"]
where = experiment.where(result, "bottom bar", 2)
np.testing.assert_allclose(where.sum(axis=(1, 2)), each, atol=1e-4)
page.guard(
    "it acts mostly in the lowest rows", abs(where[:, 5:]).sum() / abs(where).sum(), above=0.55
)

# %% tags=["hide-input", "nbval-ignore-output"]
page.figure(
    plots.pictures(inputs[2][:8], over=where[:8], titles=[f"{s:+.2f}" for s in each[:8]]),
    "Eight twos, each with its sensitivity to “bottom bar”. Red raises the logit for 2, and blue lowers it. The concept acts mostly in the lowest rows, where we drew it.",
    alt="Eight handwritten twos, with red patches along their lower edge.",
    data="measured: scikit-learn's handwritten digits",
)

# %% [markdown]
# Does the CAV mean what we called it? `furthest` sorts any examples along it. We try the pool, on which we drew nothing.

# %% tags=["nbval-ignore-output"]
order = experiment.furthest(result, "bottom bar", pool)
ink = pool[:, 0, 6:, 2:7].mean(dim=(1, 2))
page.guard(
    "the first have ink at the bottom", ink[order[:8]].mean() - ink[order[-8:]].mean(), above=0.3
)

# %% tags=["hide-input", "nbval-ignore-output"]
page.figure(
    plots.pictures(pool[np.r_[order[:8], order[-8:]]]),
    "The eight digits that lie furthest along the CAV (above) stand on a broad base. The eight at its other end (below) end in a thin stroke.",
    alt="A row of digits with a broad base, above a row of digits with a thin tail.",
    data="measured: scikit-learn's handwritten digits",
)

# %% [markdown]
# ### If you have no concept in mind
#
# Let [BCG-DEC](../concepts/06_toy.ipynb) propose some. Given an `encoder`, here the reader without its head, it clusters that network's features. `typical` gives the members that lie nearest to a cluster's centre.

# %% tags=["nbval-ignore-output"]
from radarxai.concepts import BCGDEC

found = BCGDEC(12, encoder=reader[:-1], epochs=10, seed=seed).fit(images[1000:])
largest = np.argsort(-np.bincount(found.labels_), kind="stable")[:3]
gallery = 1000 + np.array([found.typical(cluster) for cluster in largest])
page.guard(
    "each row is one digit",
    np.mean(digits.target[gallery] == digits.target[gallery[:, :1]]),
    above=0.85,
)

# %% tags=["hide-input", "nbval-ignore-output"]
page.figure(
    plots.pictures(images[gallery.ravel()]),
    "The three largest clusters, one to a row. Each is one digit, written in one way. found.concept_sets() would hand them to tcav.",
    alt="Three rows of eight handwritten digits. Within a row they look alike.",
    data="measured: scikit-learn's handwritten digits",
)

# %% [markdown]
# Before you believe a TCAV table of your own, go through this list.
#
# | Check | How |
# |---|---|
# | Does the layer hold the concept? | `table["cav_accuracy"]` is well above 0.5. |
# | Is there a non-linearity after the layer? | `table["constant_gradient"]` is false. |
# | Are the examples independent? | If several come from one recording or person, pass `groups`. |
# | Does a set differ from the pool in anything else? | Make the sets, or match the pool to them. |
# | Is the output a logit? | If the model ends in a softmax or gives a map, pass `output`. |
# | Does the next layer agree? | Try several. In a deep network [even the sign can differ](../../book/performance.md#which-test-finds-what-a-model-uses). |
#
# ## What we found
#
# **A folder of simulated recordings became a saved classifier that gets nearly all new files right. And TCAV showed that a reader of digits counts a bottom bar for 2 and against 7,** and where in the picture it does so.
#
# If you have few recordings, [a simulator can give you a start](06_transfer.ipynb).
#
# ## Exercises

# %% [markdown]
# ```{exercise} Explain a decision, not a logit
# :label: own-output
#
# *Implementation; medium; 15 minutes.*
#
# Adding the same amount to every logit changes no decision, yet TCAV would count it for every class. Write `margin(logits, target, extras)`: the target's logit less the mean of the others. `logits` is a torch tensor of shape (batch, classes), and TCAV needs the gradient of your result; `target` is one class number, and `extras` is not used. Pass it as `output`.
# ```
#
# ```{solution-start} own-output
# :class: dropdown
# ```
#
# The margin ignores whatever the classes share. Some scores move, since part of their response was shared. If a score survives the change, the concept helps the class *against its rivals*.


# %%
def margin(logits, target, extras):
    others = (logits.sum(1) - logits[:, target]) / (logits.shape[1] - 1)
    return logits[:, target] - others


check("own-output", margin)

# %% tags=["nbval-ignore-output"]
again = tcav(reader, [first], concepts, pool, inputs, output=margin, seed=seed)
print(f"the scores move by at most {(again['score'] - table['score']).abs().max():.2f}")

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Wings against rotors
# :label: own-wings
#
# *Implementation; medium; 15 minutes.*
#
# Explain the sky classifier. Make 40 new echoes of birds and 40 of drones as two concepts, and set each against the other with `random="others"`, which is called relative TCAV. Probe the layer `"blocks.2"` of
# `classifier.network_`, for the target `"drone"`. `classifier.inputs` turns signals into what the network takes. What does a significant result prove here?
# ```
#
# ```{solution-start} own-wings
# :class: dropdown
# ```
#
# Rotors count for “drone”, and wings against it. That proves little, since each set *is* a class, and any network that tells the classes apart must respond so. It is a positive control: if it failed, you should not trust TCAV at this layer.

# %% tags=["nbval-ignore-output"]
dice = np.random.default_rng([seed, 1])
kinds = {"wings": "bird", "rotors": "drone"}
sets = {name: classifier.inputs([echo(kinds[name], dice) for _ in range(40)]) for name in kinds}
relative = tcav(classifier.network_, "blocks.2", sets, "others", {"drone": classifier.inputs(new)})
print(relative[["concept", "score", "significant"]].round(2).to_string(index=False))
page.guard("rotors count for “drone”, and wings against", relative["score"].diff()[1], above=0.8)

# %% [markdown]
# ```{solution-end}
# ```
