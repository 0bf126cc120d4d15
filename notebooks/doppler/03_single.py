# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
#   radarxai:
#     needs:
#     - recordings
# ---

# %% [markdown]
# # One network for each format
#
# The plainest way to compare input formats is to train the same network on each and see which does best.
# That is the paper's first experiment (Section 4.2, Table 1). It found large gaps, even between formats
# that hold the same information: 0.815 for real and imaginary parts against 0.349 for magnitude and
# wrapped phase. If that holds in general, the choice of format matters more than most choices of
# architecture.
#
# ```{admonition} In this chapter
# - You will build and train the paper's network, put an honest interval on an accuracy, rebuild Table 1,
#   and test two things besides the format that can shape it.
# - You need [Input formats](02_formats.ipynb), and to have trained a network in PyTorch before.
# - It trains 42 small networks, in about three minutes on two cores. A second run loads them from the cache.
# ```

# %% tags=["parameters"]
profile = "laptop"  # or "smoke" or "paper"
doppler_data = None  # simulated; or the path of a Glasgow folder or a recordings archive
seed = 0
device = "auto"

# %% tags=["nbval-ignore-output"]
from functools import partial

import numpy as np
import torch
from torch import nn

from radarxai import plots
from radarxai.coursework import check
from radarxai.experiments.doppler import DopplerStudy
from radarxai.results.claims import Claim, table_claims
from radarxai.results.page import Page
from radarxai.settings import Settings

settings = Settings(profile=profile, seed=seed, device=device, doppler_data=doppler_data)
study = DopplerStudy(settings)
page = Page(study.stamp)

# %% [markdown]
# ## The network
#
# Five blocks each halve the height and the width. Two linear layers follow: one to an **embedding** of
# 128 numbers, and the **head**, which gives a **score** (or *logit*) for each class. Everything before the head is the
# **encoder**. Only its first convolution knows how many channels the format has. The paper calls a
# representation a *domain*, and a network with one encoder *single-domain*.

# %% tags=["hide-input"]
from radarxai.doppler.networks import WIDTHS, SingleDomain

page.figure(
    plots.single_domain_diagram(size=128, widths=WIDTHS, classes=6),
    "The network of the paper's Fig. 2, with sizes as channels × Doppler × time. C is 1, 2 or 4. The paper's text gives the flattened size, 512 × 4 × 4 = 8,192; the widths are our reading of it.",
    alt="A block diagram from the input through five shrinking convolution blocks to an embedding and six scores.",
    data="the paper's architecture",
)


# %%
def network(channels, classes, size=128, widths=(32, 64, 128, 256, 512)):
    layers = []
    for width in widths:
        layers += [nn.Conv2d(channels, width, 3, stride=2, padding=1, bias=False)]
        layers += [nn.BatchNorm2d(width), nn.LeakyReLU()]
        channels = width
        size = size // 2
    embedding = nn.Linear(channels * size * size, 128)
    return nn.Sequential(*layers, nn.Flatten(), embedding, nn.Linear(128, classes, bias=False))


for name, model in [("above", network(1, 6)), ("in the package", SingleDomain(1, 6))]:
    print(f"{sum(p.numel() for p in model.parameters()):,} parameters {name}")

# %% [markdown]
# The paper trains it for 50 epochs with Adam at a learning rate of $10^{-4}$, and halves the rate
# whenever progress (for us, in the validation loss) has stalled for more than four epochs. Dozens of such runs would take hours on a laptop, so the
# `laptop` profile shrinks the network and raises the rate.

# %% tags=["nbval-ignore-output"]
sizes = study.profile
split = study.split()
target = study.recordings.target

# %% tags=["hide-input", "nbval-ignore-output"]
page.say(
    f"This run uses {sizes.size} × {sizes.size} maps, block widths of {', '.join(map(str, sizes.widths))}, "
    f"and {sizes.single.epochs} epochs from a learning rate of {sizes.single.learning_rate:g}. The recordings are split at "
    f"random into {len(split.train)} for training, {len(split.validation)} for validation and {len(split.test)} for the test."
)

# %% [markdown]
# ## Training, once in full view
#
# Here is the whole procedure on magnitudes, cut short at three epochs.

# %% tags=["nbval-ignore-output"]
from radarxai.doppler import doppler_time
from radarxai.doppler.formats import channel_scale

magnitude = np.abs(doppler_time(study.recordings, study.transform).values)[:, None]
x = torch.tensor(magnitude / channel_scale(magnitude[split.train]))
y = torch.tensor(target)

# %% tags=["nbval-ignore-output"]
torch.manual_seed(seed)
model = network(1, len(study.recordings.classes), sizes.size, sizes.widths)
optimiser = torch.optim.Adam(model.parameters(), sizes.single.learning_rate)
scheduler = torch.optim.lr_scheduler.ReduceLROnPlateau(optimiser, factor=0.5, patience=4)

train = torch.tensor(split.train)
for epoch in range(1, 4):
    model.train()
    for batch in train[torch.randperm(len(train))].tensor_split(1 + len(train) // 32):
        optimiser.zero_grad()
        nn.functional.cross_entropy(model(x[batch]), y[batch]).backward()
        optimiser.step()
    with torch.no_grad():
        scores = model.eval()(x[split.validation])
        truth = y[split.validation]
    scheduler.step(nn.functional.cross_entropy(scores, truth))
    print(f"epoch {epoch}: validation accuracy {(scores.argmax(1) == truth).float().mean():.2f}")

# %% [markdown]
# `study.single` does the same to the last epoch, for each format and from several random starts
# (**seeds**). Nothing is chosen by looking at the test recordings.

# %% tags=["nbval-ignore-output"]
from radarxai.experiments.doppler_tables import TABLE_1_FORMATS, accuracies

runs = study.single(TABLE_1_FORMATS)  # format -> its networks' scores and learning curves

# %% tags=["hide-input", "nbval-ignore-output"]
fig, (left, right) = plots.figure(1, 2, height=2.7)
for name in [
    name for name in ("Magnitude", "Rectangular", "Phase (U)", "Phase (W)") if name in runs
]:
    plots.seed_curves(left, runs[name]["train loss"], label=name, **plots.line_of(name))
    plots.seed_curves(right, runs[name]["validation accuracy"], label="_", **plots.line_of(name))
left.set(ylabel="training loss", ylim=(0, None))
right.set(ylabel="validation accuracy", ylim=(0, 1))
fig.legend(loc="outside upper center", ncols=4)
page.figure(
    fig,
    "Learning curves: the mean over the seeds, and their range. A format whose loss falls on the left while its accuracy stays low on the right is being memorised and not understood.",
    alt="Training loss and validation accuracy against epoch for up to four formats.",
)

# %% [markdown]
# ## How sure is an accuracy?
#
# The paper's magnitude network got 375 of 438 test recordings right, which is 0.856. Another 438
# recordings would have given another number. The usual measure of that is a **95% interval**: a range
# built so that it holds the true accuracy in 95 experiments out of 100. Wilson's formula gives one for a share.

# %%
from radarxai.results.statistics import gain, proportion, tabulate, wilson

print(wilson(375 / 438, 438))

# %% [markdown]
# That is three percentage points either way, before we count the luck of training: another seed gives another
# network. Our intervals count both. `proportion` takes a table of right and wrong answers, with a row
# for each seed and a column for each recording. `run.correct()` is such a table. The interval adds
# the variance between its columns to that between its rows ([the method](../../book/claims.md)).
#
# ## Table 1
#
# `table_claims` pairs each published cell with our estimate, and `page.judge` lays the pairs out as a table.

# %% tags=["nbval-ignore-output"]
cells = accuracies(runs)  # `proportion` of each run's right answers, clean and at 0 dB

TABLE_1 = {  # as published: clean, and at 0 dB
    "Magnitude": (0.856, 0.683),
    "Phase (W)": (0.237, 0.224),
    "Phase (U)": (0.769, 0.374),
    "Polar (W)": (0.349, 0.269),
    "Polar (U)": (0.797, 0.532),
    "Real": (0.820, 0.744),
    "Imaginary": (0.833, 0.756),
    "Rectangular": (0.815, 0.749),
    "Pol-Rect (W)": (0.311, 0.265),
    "Pol-Rect (U)": (0.795, 0.441),
}
numbers = table_claims(
    TABLE_1, ["clean", "0 dB"], cells, paper="doppler", source="Table 1", out_of=438
)
table1 = page.judge(numbers)

largest = np.bincount(target[split.train]).argmax()
guessing = np.tile(target[split.test] == largest, (len(study.seeds), 1))  # (seeds, recordings)

# %% tags=["hide-input", "nbval-ignore-output"]
page.figure(
    plots.intervals(table1, label="test accuracy", line=guessing.mean(), line_label="guessing"),
    "Table 1 as a picture. Guessing means always naming the largest class. Compare the patterns and not the levels: the published values come from the paper's own data and network.",
    alt="Our accuracy with its interval and the published accuracy for ten formats, clean and at 0 dB.",
)

# %% tags=["hide-input", "nbval-ignore-output"]
page.claims(
    numbers,
    "Table 1: one network for each format. A published value is “seen” if our 95% interval, in brackets, holds it. It is “inconclusive” if ours only overlaps that value's own interval, and otherwise “not seen”, even where ours is higher.",
    save="doppler_table1",
)
if study.has_phase:
    whole = ["Polar (W)", "Polar (U)", "Rectangular", "Pol-Rect (W)", "Pol-Rect (U)"]
    ours, theirs = (
        table1.query("column == 'clean' and row in @whole")[side] for side in ("ours", "published")
    )
    page.say(
        f"The five formats here that hold the whole map score between {ours.min():.3f} and {ours.max():.3f} on clean "
        f"recordings. In the paper they range from {theirs.min():.3f} to {theirs.max():.3f}."
    )

# %% [markdown]
# The paper's remarks on its table matter more than the cells. We restate each as a claim that one
# accuracy exceeds another, which is sometimes sharper than the authors' own words. We test such a claim on the *paired* difference, recording by recording, which
# cancels the luck of having drawn easy or hard recordings. It is `seen` if the whole interval lies above
# zero. It is `not seen` if the interval lies below zero, or holds zero and rules out half the published
# gap. Otherwise it is `inconclusive`. So `not seen` leaves room for an effect much smaller than the paper's.


# %% tags=["nbval-ignore-output"]
def beats(better, worse, condition="clean"):
    """The paired gain of one format over another, or None if the data lack one of them."""
    if better in runs and worse in runs:
        return gain(runs[better].correct(condition), runs[worse].correct(condition))


on_validation = {name: run["validation accuracy"][:, -1].mean() for name, run in runs.items()}
rival = max(list(runs)[1:], key=on_validation.get, default=None)

claim = partial(Claim, paper="doppler", source="Section 4.2")
conclusions = [
    claim(
        "magnitude-best",
        "Magnitude is the best single-domain format",
        beats("Magnitude", rival),
        published=0.856 - 0.833,
    ),
    claim(
        "unwrapped-beats-wrapped",
        "Unwrapped phase beats wrapped phase",
        beats("Phase (U)", "Phase (W)"),
        published=0.769 - 0.237,
    ),
    claim(
        "unwrapped-beats-guessing",
        "Unwrapped phase alone beats guessing",
        gain(runs["Phase (U)"].correct(), guessing) if study.has_phase else None,
        published=0.769 - 312 / 1752,
    ),
    claim(
        "wrapped-harms-single",
        "Wrapped phase harms magnitude in one encoder",
        beats("Magnitude", "Polar (W)"),
        published=0.856 - 0.349,
    ),
    claim(
        "unwrapped-harms-single",
        "Unwrapped phase harms magnitude in one encoder",
        beats("Magnitude", "Polar (U)"),
        published=0.856 - 0.797,
    ),
    claim(
        "rectangular-beats-polar",
        "Rectangular beats Polar (W), which holds the same information",
        beats("Rectangular", "Polar (W)"),
        published=0.815 - 0.349,
    ),
    claim(
        "rectangular-in-noise",
        "Rectangular beats magnitude at 0 dB",
        beats("Rectangular", "Magnitude", "0 dB"),
        published=0.749 - 0.683,
    ),
]

# %% tags=["hide-input", "nbval-ignore-output"]
if rival:
    page.say(f"Magnitude's closest rival, chosen on the validation set, is {rival}.")
page.claims(conclusions, "The conclusions of Section 4.2, as differences in accuracy.")

# %% [markdown]
# ## What goes wrong, and why
#
# An accuracy hides which mistakes are made. A **confusion matrix** shows them: each row is a true class,
# and its cells say what the network took it for.

# %% tags=["hide-input", "nbval-ignore-output"]
from sklearn.metrics import confusion_matrix

classes = study.recordings.classes
fig, axes = plots.figure(1, 2, height=3.6)
for ax, condition in zip(axes, ["clean", "0 dB"], strict=True):
    said = runs["Magnitude"][condition].argmax(axis=-1)
    shares = confusion_matrix(
        np.tile(target[split.test], len(said)), said.ravel(), normalize="true"
    )
    plots.matrix(ax, shares, classes, title=f"Magnitude, {condition}", xlabel="predicted")
    if condition == "clean":
        i, j = np.unravel_index((shares - np.eye(len(shares))).argmax(), shares.shape)
        worst = f"{shares[i, j]:.0%} of “{classes[i]}” is taken for “{classes[j]}”"
axes[0].set_ylabel("true")
favourite = np.bincount(said.ravel()).argmax()
page.figure(
    fig,
    f"The magnitude networks' answers, over all seeds. The worst confusion on clean data: {worst}. At 0 dB, {np.mean(said == favourite):.0%} of all answers are “{classes[favourite]}”.",
    alt="Two confusion matrices for the magnitude networks, on clean and on noisy test recordings.",
)

# %% [markdown]
# ### Does noise destroy the information, or just surprise the network?
#
# A drop at 0 dB can have two causes. The noise may have buried the signature. Or the signature may still
# be there, and the network, which has only seen clean maps, takes a raised floor for a lot of motion. A
# dark *column* in the 0 dB panel hints at the second. To tell them apart, we train on noisy recordings too.

# %% tags=["nbval-ignore-output"]
hardened = study.single(["Magnitude"], noise="in training")["Magnitude"]

# %% tags=["hide-input", "nbval-ignore-output"]
page.say(
    f"At 0 dB, the magnitude networks score {proportion(runs['Magnitude'].correct('0 dB'))} if they were trained "
    f"on clean recordings, and {proportion(hardened.correct('0 dB'))} if they were trained at 0 dB."
)

# %% [markdown]
# Whatever training on noise wins back was never lost from the data. To that extent, the 0 dB column of
# Table 1 measures how a format copes with a *change* of conditions, and says little about how much of it
# survives noise.
#
# ### Is it the format, or its units?
#
# In the paper, wrapped phase does not merely fail alone. Put beside the magnitude, it drags the accuracy
# from 0.856 down to 0.349, although the network could simply ignore it. The authors suggest that
# the two need different filters, which the next chapter takes up.
#
# Another suspect is scale. We gave every channel the same rms. Another common habit is to divide each map by
# its own peak and leave the phase in radians. Most pixels of the magnitude are then near zero, while the
# phase swings by $\pm\pi$ everywhere. The network may memorise the loud, useless channel before it
# notices the quiet, useful one. The paper does not state its scaling, so we try this one too.

# %% tags=["nbval-ignore-output"]
names = ["Magnitude", "Polar (W)", "Rectangular"]
scalings = {"equal rms": runs, "own peak": study.single(names, scale="peak")}

# %% tags=["hide-input", "nbval-ignore-output"]
scaling = tabulate(
    {
        (f"{name}, {how}", condition): proportion(results[name].correct(condition))
        if name in results
        else None
        for name in names
        for how, results in scalings.items()
        for condition in ("clean", "0 dB")
    }
)
published = table1.set_index(["row", "column"])["published"]
scaling["published"] = [
    published[row.rsplit(", ", 1)[0], column]
    for row, column in scaling[["row", "column"]].to_numpy()
]
page.figure(
    plots.intervals(scaling, label="test accuracy", line=guessing.mean(), line_label="guessing"),
    "Three formats under two scalings. Each pair of rows has the same data, network and seeds, and the same published value.",
    alt="Accuracy with intervals for magnitude, polar and rectangular input, each scaled to equal rms and to its own peak.",
)

# %% tags=["hide-input", "nbval-ignore-output"]
page.table(
    scaling.drop(columns="published"), "The numbers behind the figure.", save="doppler_scaling"
)
for name, condition in [("Polar (W)", "clean"), ("Magnitude", "0 dB")]:
    if name in runs:
        change = gain(scalings["own peak"][name].correct(condition), runs[name].correct(condition))
        page.say(f"{name}, {condition}: scaling by the peak changes the accuracy by {change}.")

# %% [markdown]
# Where the two rows of a pair lie far apart, a detail that few papers report matters as much as the format. A
# very wide interval means that the seeds disagreed: training under that scaling is a gamble.
# This cannot tell us what the authors did. It tells us that a ranking of formats is a ranking of formats
# *at some scaling*. We keep equal rms for the verdicts: we fixed it before we compared any formats. We did choose
# it, and the learning rate, on magnitudes, which may favour that format a little.
#
# ## Exercises

# %% [markdown]
# ```{exercise} How large a test set?
# :label: single-size
#
# *Derivation; easy; 5 minutes.*
#
# Near an accuracy of 0.85, how many test recordings make the 95% interval as narrow as ±0.01? The
# half-width is about $1.96\sqrt{0.85 \cdot 0.15 / N}$.
#
# Set `needed` to that number.
# ```
#
# ```{solution-start} single-size
# :class: dropdown
# ```
#
# Nearly three times the whole Glasgow data set.

# %%
needed = round(1.96**2 * 0.85 * 0.15 / 0.01**2)
check("single-size", needed)

# %%
print(f"{needed:,} recordings: {wilson(0.85, needed)}")


# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Your own confusion matrix
# :label: single-confusion
#
# *Implementation; easy; 10 minutes.*
#
# Write `confusion_shares(truth, said, classes)` for two arrays of class numbers and the number of classes. Row $i$, column $j$ is the share of class $i$ that was taken for $j$. What would the diagonal
# mean if you scaled the columns instead?
# ```
#
# ```{solution-start} single-confusion
# :class: dropdown
# ```
#
# By rows, the diagonal is each class's *recall*: how many falls are noticed. By columns it is the *precision*: how many alarms are falls. Only the second depends on how rare falls are.


# %%
def confusion_shares(truth, said, classes):
    counts = np.zeros((classes, classes))
    np.add.at(counts, (truth, said), 1)
    return counts / counts.sum(axis=1, keepdims=True)


check("single-confusion", confusion_shares)

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} One run is an anecdote
# :label: single-seeds
#
# *Interpretation; medium; 10 minutes.*
#
# The paper's Table 1 reports one run for each format, and the authors note that chance plays a part in each. Pretend that
# you had one run too: for each seed alone, list the three best
# formats. Would you have written the same conclusion each time?
# ```
#
# ```{solution-start} single-seeds
# :class: dropdown
# ```
#
# Formats whose intervals overlap can change places from seed to seed. A gap deserves an explanation
# only if the interval of the paired difference excludes zero.

# %% tags=["nbval-ignore-output"]
for i in range(len(study.seeds)):
    accuracy = {name: run.correct()[i].mean() for name, run in runs.items()}
    print(
        [
            f"{name} {accuracy[name]:.3f}"
            for name in sorted(accuracy, key=accuracy.get, reverse=True)[:3]
        ]
    )

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ## Summary
#
# - One network and one recipe, with only the input changed, give Table 1. An accuracy on 438 recordings is
#   uncertain by about three points, and a gap must be judged by its paired difference.
# - A test in noise mixes two things: lost information, and surprise. Training in noise separates them.
# - Channels that share an encoder compete, and their scaling sets the terms. The
#   [next chapter](04_multi.ipynb) gives each representation an encoder of its own.
