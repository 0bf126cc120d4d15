# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
#   radarxai:
#     needs:
#     - rdrd
# ---

# %% [markdown]
# # A classifier on a real radar
#
# A radar that guards an airfield sees something small move. Is it a drone, a car on the perimeter road, or someone walking a dog? Only the first calls for an alarm.
#
# We train a network for this job on measured echoes, and it is right about 94% of the time. Most reports would end there. This one goes on, because
# **the network gets one flight of a drone badly wrong, and calls it a person**, and the accuracy gives no hint of it. This chapter finds the failure. [The next](02_learned.ipynb) finds a suspect, and [the last](03_cure.ipynb) proves the case and repairs the network.
#
# ```{admonition} In this chapter
# - You will read range-Doppler crops, detect a target with CFAR, and compare a classical classifier with a CNN on recordings that neither has seen.
# - You need [the primer](../primer/01_chirps.ipynb), and to have trained a network before.
# - All data are **measured**. `radarxai fetch rdrd` [gets them](../../book/rdrd.md). The chapter trains 30 small networks, in about three minutes on two cores.
# ```

# %% tags=["parameters"]
profile = "laptop"  # "smoke" takes seconds, and its numbers mean nothing
seed = 0
device = "auto"
rdrd = None  # the zip or its folder; by default the copy from `radarxai fetch rdrd`

# %%
import numpy as np
import pandas as pd

from radarxai import plots
from radarxai.coursework import check
from radarxai.experiments.measured import DATA, load_crops
from radarxai.rangedoppler import CLASSES
from radarxai.results.page import Page, Stamp
from radarxai.settings import Settings

settings = Settings(profile=profile, seed=seed, device=device, rdrd=rdrd)
page = Page(Stamp(DATA, profile, seed))
crops = load_crops(settings)
crops

# %% [markdown]
# ## What the radar gives us
#
# The data set is RDRD, which [Roldan and colleagues](../../book/references.md#data) recorded with an 8.75 GHz FMCW radar, and labelled. Such a radar takes one FFT along each chirp to sort echoes by range, and another across the chirps to sort them by speed.
# The result is a **range-Doppler map**. Whenever a target was detected in one, a **crop** of 11 range cells by 61 Doppler cells was cut out round it. So the target is always in the middle, and its own range and speed have been thrown away.
#
# Crops that were recorded one after another, of one scene, make up an **acquisition**. It is named by its class and the time of day, such as `Cars/13-13`.
#
# Most of a crop is noise, so its median is a good measure of the **noise floor**. We draw every crop in dB above that floor.

# %%
floor = np.median(crops.maps, axis=(1, 2))
level = crops.maps - floor[:, None, None]  # (crops, range, Doppler)

# %% tags=["hide-input"]
fig, axes = plots.figure(3, 3, height=3.5)
for column, name in zip(axes.T, CLASSES, strict=True):
    chosen = np.random.default_rng(seed).choice(np.flatnonzero(crops.label == name), 3)
    for ax, i in zip(column, chosen, strict=True):
        image = plots.crop(ax, level[i], title=f"a {name}, from {crops.group[i]}")
plots.colourbar(image, axes, "dB above the floor")
page.figure(
    fig,
    "Three crops of each class, drawn at random. The target is the spot in the middle. Noise, and sometimes other echoes, fill the rest.",
    alt="Nine speckled strips, each with a bright spot at its centre.",
)

# %% [markdown]
# A single crop is noisy. The mean of thousands shows what each class looks like.

# %% tags=["hide-input"]
fig, axes = plots.figure(1, 3, height=1.75)
for ax, name in zip(axes, CLASSES, strict=True):
    mine = level[crops.label == name]
    image = plots.mean_crop(ax, mine, title=f"{name}: mean of {len(mine):,}", vmax=30)
plots.colourbar(image, axes, "dB above the floor")
page.figure(
    fig,
    "The mean crop of each class. A car is long in range, a drone is a point, and a person is wide in Doppler.",
    alt="Three strips. The car's spot is drawn out vertically, the drone's is small, and the person's is drawn out horizontally.",
)

# %% [markdown]
# These shapes make physical sense. A car is several metres long, so it fills several range cells. A drone is small, and its rotors' echo does not show in these crops. A person is small too, but arms and legs
# swing at many speeds, which spreads the echo over Doppler. That spread is called **micro-Doppler**.
#
# ## Detecting a target: CFAR
#
# To measure an echo's size we must say which cells belong to it, and that takes a threshold. A fixed one will not do, because the floor is not fixed: it differs by several dB between acquisitions. A **constant false alarm rate** detector, or CFAR,
# sets its threshold from the cells round the target.
#
# The power in a cell of noise has an exponential distribution. Half of all cells exceed the median, a quarter exceed twice the median, and an eighth three times. In general the share above $k$ times the median is
#
# $$ P_\text{false} = 2^{-k}, \qquad\text{so}\qquad k = -\log_2 P_\text{false}. $$
#
# For one false alarm in 10,000 cells, $k$ is 13.3, which is 11.2 dB. The level of the noise has dropped out. Textbooks often start from the neighbours' mean. We use their median, which a second bright echo hardly moves; this is called order-statistic CFAR.


# %%
def cfar_threshold(false_alarms):
    return 10 * np.log10(-np.log2(false_alarms))  # dB above the median


detected = level > cfar_threshold(1e-4)

# %% [markdown]
# Does real noise obey the formula? Cells well to the side of a drone should hold nothing else. We ask for 1% of false alarms there, and count what we get in each flight. For comparison we set one fixed threshold for all flights, from their common floor.

# %%
drones = crops.label == "drone"
empty = crops.maps[drones][:, :, np.r_[10:21, 40:51]]  # 10 to 20 cells from the target
thresholds = {
    "fixed threshold": np.median(floor[drones]) + cfar_threshold(0.01),
    "CFAR": floor[drones, None, None] + cfar_threshold(0.01),
}
alarms = pd.DataFrame({name: (empty > t).mean(axis=(1, 2)) for name, t in thresholds.items()})
alarms = alarms.assign(floor=floor[drones]).groupby(crops.group[drones]).mean()

# %% tags=["hide-input"]
fig, ax = plots.figure(height=2.5)
ax.axhline(1, color=plots.GREY, linestyle=":", label="what we asked for")
ax.plot(
    alarms["floor"],
    100 * alarms["fixed threshold"],
    "s",
    color="black",
    fillstyle="none",
    label="fixed threshold",
)
ax.plot(alarms["floor"], 100 * alarms["CFAR"], "o", color=plots.CROP_COLOURS["drone"], label="CFAR")
ax.set(xlabel="the flight's noise floor (dB)", ylabel="false alarms (% of cells)", yscale="log")
ax.set_yticks([0.1, 1, 10], ["0.1", "1", "10"])
ax.legend(loc="upper left")
page.figure(
    fig,
    "False alarms in each of the 21 drone flights. CFAR keeps them near 1%, whatever the floor.",
    alt="The fixed threshold's false alarms climb steeply with the noise floor. Those of CFAR lie along the line at one per cent.",
)
spans = alarms.max() / alarms.min()
page.guard(
    "a fixed threshold's false alarms vary over twentyfold", spans["fixed threshold"], above=20
)
page.guard(
    "CFAR stays within a factor of two of 1%", np.abs(np.log2(alarms["CFAR"] / 0.01)).max(), below=1
)

# %% [markdown]
# With the fixed threshold, the noisy flights have over twenty times as many false alarms as the quietest. CFAR stays within a factor of two of what we asked for in every flight.
#
# ## A classical classifier
#
# Before any network, try what a radar engineer would. The mean crops suggest three features: the echo's **strength**, its **extent** in range, and its **spread** in Doppler. For the last two we count detected cells outwards from the middle, and stop at the first gap.


# %%
def run_length(cells):  # (crops, cells) of True and False
    middle = cells.shape[1] // 2
    after = np.cumprod(cells[:, middle:], axis=1)  # 1 up to the first gap, and 0 from there
    before = np.cumprod(cells[:, middle - 1 :: -1], axis=1)
    return before.sum(axis=1) + after.sum(axis=1)


features = pd.DataFrame(
    {
        "strength": level[:, 4:7, 29:32].max(axis=(1, 2)),
        "extent": run_length(detected[:, :, 29:32].any(axis=2)),
        "spread": run_length(detected[:, 4:7, :].any(axis=1)),
    }
)

# %% [markdown]
# The next chapter imports these as `describe_echo`, so we check that the two agree.

# %%
from radarxai.rangedoppler.echo import describe_echo

pd.testing.assert_frame_equal(features, describe_echo(crops.maps))

# %% tags=["hide-input"]
panels = {
    "strength": ("strength (dB above the floor)", np.arange(0, 62, 2)),
    "extent": ("extent (range cells)", np.arange(13) - 0.5),
    "spread": ("spread (Doppler cells)", np.arange(32) - 0.5),
}
fig, axes = plots.figure(1, 3, height=2.2)
for ax, (feature, (label, bins)) in zip(axes, panels.items(), strict=True):
    for name, shade in plots.CROP_COLOURS.items():
        counts = np.histogram(features[feature][crops.label == name], bins)[0]
        ax.stairs(100 * counts / np.sum(crops.label == name), bins, color=shade, lw=1.5, label=name)
    ax.set_xlabel(label)
axes[0].set_ylabel("% of the class")
axes[1].set_xticks(range(0, 12, 2))
axes[2].legend()
page.figure(
    fig,
    "Drones are the weakest, cars the longest and people the widest. No feature separates the classes alone.",
    alt="Three panels of overlapping histograms, one curve for each class.",
)
means = features.groupby(crops.label).mean()
page.guard(
    "drones are the weakest",
    means["strength"].drop("drone").min() - means["strength"]["drone"],
    above=0,
)
page.guard(
    "cars are the longest", means["extent"]["car"] - means["extent"].drop("car").max(), above=0
)
page.guard(
    "people are the widest",
    means["spread"]["person"] - means["spread"].drop("person").max(),
    above=0,
)

# %% [markdown]
# ### Test on acquisitions that the classifier has not seen
#
# Successive crops are near copies. If we split them at random, each test crop would have a near copy in the training set, and we would measure memory. So we divide whole acquisitions among five **folds**. Each fold is tested once, by a classifier trained on the other four.

# %%
from radarxai.rangedoppler.training import acquisition_folds

fold = acquisition_folds(crops, seed)
assert pd.Series(fold).groupby(crops.group).nunique().max() == 1  # no acquisition is divided

# %% [markdown]
# The classical classifier is a logistic regression, which divides the space of the three features by flat planes.

# %%
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict

classifier = LogisticRegression(max_iter=1000)
classical = cross_val_predict(classifier, features, crops.target, cv=PredefinedSplit(fold))
print(f"accuracy {np.mean(classical == crops.target):.3f}")

# %% [markdown]
# ## A convolutional network
#
# The network gets the whole crop, in dB as it comes, and chooses its own features. It has three convolutions and two linear layers.

# %% tags=["hide-input"]
import inspect
import re

from IPython.display import Markdown

from radarxai.rangedoppler.network import CropNet, block

code = f"{inspect.getsource(block)}\n\n{inspect.getsource(CropNet)}"
Markdown("~~~python\n" + re.sub(r'(?s) *""".*?"""\n+', "", code) + "~~~")  # without docstrings

# %% [markdown]
# We train it for five epochs on the cross-entropy, and mirror half of the crops in Doppler, since a target may as well come as go. Training involves luck, so each fold gets three networks from different seeds.

# %%
from radarxai.experiments.measured import cross_validate

said = cross_validate(crops, fold, settings).predict(crops.maps)  # (seeds, crops)
hits = said == crops.target

# %% [markdown]
# An accuracy needs an interval, and the interval must count what is independent. We have 17,485 crops but only 52 acquisitions, so `proportion` takes [the acquisitions and the seeds](../../book/claims.md) as its units.

# %%
from radarxai.results.statistics import gain, proportion

classical_hits = (classical == crops.target)[None]
accuracy = proportion(hits, crops.group)
page.say(f"Three features: {proportion(classical_hits, crops.group)}. The network: {accuracy}.")

# %% [markdown]
# A **confusion matrix** shows where the errors go. Its diagonal holds each class's **recall**, the share of that class that is named rightly.

# %%
from sklearn.metrics import confusion_matrix

answers = {"three features": classical[None], "the network": said}
confusions = {
    name: confusion_matrix(np.tile(crops.target, len(a)), a.ravel(), normalize="true")
    for name, a in answers.items()
}

# %% tags=["hide-input"]
fig, axes = plots.figure(1, 2, height=2.1)
for ax, (name, shares) in zip(axes, confusions.items(), strict=True):
    plots.matrix(ax, shares, CLASSES, title=name, xlabel="called", ylabel="true class")
    ax.set_xticks(range(3), CLASSES, rotation=0, ha="center", va="top")
    ax.set_aspect("auto")
page.figure(
    fig,
    "What each class is called; a row adds up to 1. The network gains on cars and people, and finds about as many drones as the three features do.",
    alt="Two confusion matrices. The network's has the darker diagonal.",
)
page.guard("the network is right about 94% of the time", accuracy, above=0.92, below=0.955)
page.guard(
    "three features get about five in six right", classical_hits.mean(), above=0.81, below=0.86
)
recalls = np.diag(confusions["the network"])
page.guard("the network finds over 85% of each class", recalls.min(), above=0.85)
car_gain, drone_gain, person_gain = recalls - np.diag(confusions["three features"])
page.guard("it gains on cars and people", min(car_gain, person_gain), above=0.08)
page.guard("it finds about as many drones", abs(drone_gain), below=0.05)

# %% [markdown]
# Three features get about five crops in six right. The network gets about 94%, and its recall is over 85% for every class. It looks ready for use.
#
# ## The same results, one acquisition at a time
#
# An airfield does not meet the average drone. It meets one drone, on one flight. So we work out the recall of each acquisition on its own. We also train the networks again on a random split of the crops, to see what that would have told us.

# %%
random_fold = np.random.default_rng(seed).permutation(fold)
random_hits = cross_validate(crops, random_fold, settings).predict(crops.maps) == crops.target

right = {
    "three features": classical_hits.mean(axis=0),
    "the network": hits.mean(axis=0),
    "the network, random split": random_hits.mean(axis=0),
}
recall = pd.DataFrame(right).groupby(crops.group).mean()

# %% tags=["hide-input"]
fig, axes = plots.figure(1, 3, height=2.9, sharey=True)
for ax, name in zip(axes, recall, strict=True):
    plots.by_acquisition(ax, recall[name], named="Drones/13-48")
    ax.set_title(f"{name}\naccuracy {right[name].mean():.3f}")
axes[0].set_ylabel("recall")
page.figure(
    fig,
    "Each dot is one of the 52 acquisitions. The network fails on one flight that three features get right, and a random split hides the failure.",
    alt="Three panels of dots. In the middle one all lie near the top except Drones/13-48, which lies far below.",
)
worst = recall.loc["Drones/13-48"]
others = recall["the network"].drop("Drones/13-48")
page.guard("the network gets Drones/13-48 badly wrong", worst["the network"], below=0.6)
page.guard("it gets over three quarters of every other acquisition", others.min(), above=0.75)
page.guard("three features get that flight right", worst["three features"], above=0.9)
page.guard("a random split hides the failure", worst["the network, random split"], above=0.85)
page.guard(
    "the two splits' accuracies are within three points",
    abs(random_hits.mean() - hits.mean()),
    below=0.03,
)

# %% [markdown]
# In the middle panel, 51 acquisitions lie near the top and `Drones/13-48` lies far below. That flight holds only 2% of the crops, so the accuracy hardly notices.
#
# The outer panels each give a clue. On the left, three crude features get this flight right. So the drone's own echo looks like a drone's, and the network must be misled by something else.
# On the right, the failure is gone, because the network has trained on other crops of the same flight. The accuracies of the two splits are within three points of each other, so comparing those would have warned nobody.
#
# What does the network take this drone for?

# %%
flight = crops.group == "Drones/13-48"
called = pd.Series(np.take(CLASSES, said[:, flight]).ravel()).value_counts(normalize=True)
print(*(f"{name} {share:.0%}" for name, share in called.items()), sep=", ")
print("recall by seed:", *(f"{share:.2f}" for share in hits[:, flight].mean(axis=1)))
errors = called.drop("drone", errors="ignore")
page.guard("its errors are nearly all “person”", errors.get("person", 0) / errors.sum(), above=0.8)

# %% [markdown]
# When it is wrong, it nearly always says “person”. At the airfield, about half of this drone's echoes would raise no alarm.
#
# ## Others have seen this too
#
# The failure is no accident of our network. A [published analysis](../../book/references.md#data) of RDRD, with a different CNN, reports an accuracy of about 0.93, and a recall of 0.249 on this same flight. It tested four physical explanations, refuted all of them, and gave the cause as unknown.
# We enter its findings as [claims](../../book/claims.md), beside ours. Within one flight, our intervals take each stretch of 20 successive crops as one unit.

# %%
from functools import partial

from radarxai.results.claims import Claim

stretch = np.arange(flight.sum()) // 20
claim = partial(Claim, paper="rdrd", source="the published analysis")
claims = [
    claim(
        "rdrd-accuracy", "Accuracy on unseen acquisitions", accuracy, published=0.93, rule="value"
    ),
    claim(
        "rdrd-flight-recall",
        "Recall on Drones/13-48",
        proportion(hits[:, flight], stretch),
        published=0.249,
        rule="value",
    ),
    claim(
        "rdrd-flight-seen",
        "Training on a part of Drones/13-48 raises the recall on the rest",
        gain(random_hits[:, flight], hits[:, flight], stretch),
        published=0.77,
    ),
]

# %% tags=["hide-input"]
page.claims(
    claims,
    "The published figures and ours. The last row is a rise, which for them was from 0.178 to 0.948. They trained on half of the flight, and we on four fifths.",
)
page.guard("our accuracy is about the published one", abs(accuracy.value - 0.93), below=0.025)

# %% [markdown]
# We get about the same accuracy, the same failing flight, and the same repair by training on it. “Seen” means that our interval holds the published value or, in the last row, lies above zero. Our intervals for the one flight are wide, since they rest on three seeds and a few hundred related crops.
#
# ## What we found
#
# **A CNN that is right about 94% of the time fails on one drone flight, and takes the drone for a person.** The data are measured, and every acquisition was tested by networks that never trained on it.
#
# - Neither the accuracy nor a random split shows the failure. The recall of each acquisition does, and takes one line of code.
# - Three physical features get only five crops in six right, but they get that flight right. So the fault is in what the network has learned. [What did it learn?](02_learned.ipynb)
#
# ## Exercises

# %% [markdown]
# ```{exercise} One in a million
# :label: classifier-threshold
#
# *Derivation; easy; 10 minutes.*
#
# A whole range-Doppler map has far more cells than a crop, so a real detector allows only about one false alarm in a million cells. How many dB above the median is its threshold, `threshold_db`? What has it paid for a hundred times fewer false alarms than ours?
# ```
#
# ```{solution-start} classifier-threshold
# :class: dropdown
# ```
#
# The factor is $k = \log_2 10^6 = 19.9$, or 13.0 dB. That is only 1.8 dB above our threshold: the tail of the noise falls so fast that false alarms are cheap to avoid. The price is the targets that lie between the two thresholds.

# %%
threshold_db = 10 * np.log10(np.log2(1e6))
check("classifier-threshold", threshold_db)

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} A score that notices
# :label: classifier-worst
#
# *Implementation; easy; 10 minutes.*
#
# Write `worst_recall(hits, group)`, the recall of the worst acquisition. `hits` has 1 for each crop that is right and 0 for a wrong one, or the mean of that over seeds, and `group` its acquisition's name. How do our two classifiers compare by this score?
# ```
#
# ```{solution-start} classifier-worst
# :class: dropdown
# ```
#
# By this score the three features are at least as good as the network, although they are far less accurate. Report both scores. The worst of many groups is a noisy figure, and a small group can come last by luck, so look at the whole plot before you act on it.


# %%
def worst_recall(hits, group):
    return min([hits[group == name].mean() for name in np.unique(group)])


check("classifier-worst", worst_recall)

# %%
lowest = {
    name: worst_recall(right[name], crops.group) for name in ("three features", "the network")
}
print(*(f"{name}: {value:.2f}" for name, value in lowest.items()), sep="; ")
page.guard(
    "by the worst recall the features are at least as good",
    lowest["three features"] - lowest["the network"],
    above=-0.03,
)

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Classify the noise
# :label: classifier-floor
#
# *Interpretation; medium; 15 minutes.*
#
# Our network sees each crop's absolute level, and so its noise floor. Train the logistic regression to tell cars from drones by `floor` alone, with the same folds. Should it beat guessing? What does the result mean for a radar at another site?
# ```
#
# ```{solution-start} classifier-floor
# :class: dropdown
# ```
#
# It beats guessing, although it is told nothing of the target's shape. The floor may differ because the classes were recorded at different times and ranges, or because a strong echo lifts the median. A split by acquisition cannot catch a cue that many acquisitions share. Only data from another site could tell us how much of the 94% would travel.

# %%
vehicles = crops.label != "person"
x = (floor[vehicles] - floor.mean())[:, None]
truth = crops.target[vehicles]
by_floor = cross_val_predict(classifier, x, truth, cv=PredefinedSplit(fold[vehicles])) == truth
guessing = np.bincount(truth).max() / len(truth)
print(f"the floor alone {by_floor.mean():.2f}; always naming the commoner class {guessing:.2f}")
page.guard("the floor alone beats guessing", by_floor.mean() - guessing, above=0.05)

# %% [markdown]
# ```{solution-end}
# ```
