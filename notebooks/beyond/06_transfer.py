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
# # From simulation to reality
#
# Recording a hundred people who fall over takes months. Simulating them takes seconds. Can a network that has seen only stick figures recognise real people? And if not quite, how many real people does it take to finish the job?
#
# The answer also tells you how far to trust the simulator on which this book's micro-Doppler chapters rest.
#
# ```{admonition} In this chapter
# - You will train on the simulator, test on another source of recordings, and fine-tune on a few of its people.
# - You need [A better classifier](04_recipe.ipynb).
# - It trains 27 small networks, most of them briefly, in about two minutes on two cores.
# ```

# %% tags=["parameters"]
profile = "laptop"  # or "smoke" or "paper"
doppler_data = None  # simulated; or the path of a Glasgow folder or a recordings archive
seed = 0
device = "auto"

# %% tags=["nbval-ignore-output"]
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from radarxai import plots
from radarxai.experiments.doppler import DopplerStudy
from radarxai.results.page import Page
from radarxai.results.statistics import proportion, tabulate
from radarxai.settings import Settings

settings = Settings(profile=profile, seed=seed, device=device, doppler_data=doppler_data)
study = DopplerStudy(settings)
page = Page(study.stamp)

# %% [markdown]
# ## A source and a target
#
# We train on one data set, the **source**, and test on another, the **target**. The target that matters is the [measured Glasgow magnitudes](../../book/measured.md), and we show the stored results of this very notebook on them. Since you may not have those, the default run takes
# a stand-in: simulated too, but with other people, other rooms and a noisier receiver. It is our **positive control**, a case in which the method should work. If it failed there, a failure on real people would say nothing about them.
#
# The first rule of transfer is to process both sides alike. The measured spectrograms were made with no clutter filter and a Hann window of 128 samples, from the central 5 s. So we do the same to any signal, and drop the last columns, which hold an artefact there.

# %%
from scipy.signal import ShortTimeFFT, get_window

from radarxai.doppler.timeline import Timeline, banded

stft = ShortTimeFFT(get_window("hann", 128), hop=32, fs=1000, fft_mode="centered")


def spectrograms(recordings):
    """(recordings, 128 rows over ±500 Hz, time)"""
    if recordings.kind == "magnitude":
        return np.stack(recordings.data)[..., 2:-3]
    central = (x[(len(x) - 5000) // 2 :][:5000] for x in recordings.data)
    return np.array([np.abs(stft.stft(x, p0=2, p1=154)) for x in central], np.float32)


# %% [markdown]
# The source is a fresh simulation. The target must have the same six activities and the same axes.

# %% tags=["nbval-ignore-output"]
from radarxai.doppler import ACTIVITIES
from radarxai.doppler.reading import Reading

elsewhere = Settings(profile=profile, seed=seed + 100, device=device)
source = DopplerStudy(elsewhere, Reading(bins="gate")).recordings

target = study.recordings
if target.kind == "iq":
    alike = target.sample_rate_hz == 1000 and target.duration_s.min() >= 5
else:
    alike = target.kind == "magnitude" and target.data[0].shape == (128, 128)
if not alike or target.classes != list(ACTIVITIES) or study.why_no_group_split:
    page.say("These data are not Glasgow's six activities by person, so we use the stand-in.")
    study = DopplerStudy(Settings(profile=profile, seed=seed, device=device))
    page = Page(study.stamp)
    target = study.recordings

# %% [markdown]
# Half of the target's people are for testing. The other half are a pool from which we may borrow a few.

# %% tags=["nbval-ignore-output"]
split = study.split(by_group=True)
pool = split.train
test = np.concatenate([split.validation, split.test])
y = target.target

# %% [markdown]
# ## Train on the simulator alone
#
# One function does all the training in this chapter. It starts from given weights, or else from random ones.

# %% tags=["nbval-ignore-output"]
from radarxai.runs.cache import cached
from radarxai.training import fit, predict
from radarxai.training.weights import weights_of, with_weights


def network(weights):
    model = Timeline(channels=1, classes=6)
    return with_weights(model, weights) if weights else model


@cached("transfer")
def train(start, x, y, recipe, seed, device):
    watched = x[:8], y[:8]  # only for the learning curve
    model, _ = fit(partial(network, start), (x, y), watched, recipe, seed=seed, device=device)
    return weights_of(model)


def right(trained, x, rows):
    """Which of these recordings of the target each network gets right."""
    return np.array([predict(network(w), x[rows]).argmax(axis=1) == y[rows] for w in trained])


# %% tags=["nbval-ignore-output"]
recipe = study.profile.timeline
x_source = banded(spectrograms(source))
jobs = [train.job(None, x_source, source.target, recipe, s, study.device) for s in study.seeds]
pretrained = study.run({"source": jobs}, recipe)["source"]

# %% [markdown]
# There is a trap. Whether approaching counts as positive Doppler is a convention, and data sets seldom say which they follow. So we try the target both ways up, and let the pool decide.

# %% tags=["nbval-ignore-output"]
as_given = banded(spectrograms(target))
ways = {"as given": as_given, "turned over": as_given[:, :, ::-1].copy()}
on_pool = {way: right(pretrained, x, pool).mean() for way, x in ways.items()}
x_target = ways[max(on_pool, key=on_pool.get)]
signs = tabulate(
    {
        (way, "This run"): proportion(right(pretrained, x, test), target.group[test])
        for way, x in ways.items()
    }
)

# %% tags=["hide-input", "nbval-ignore-output"]
from radarxai.results.folder import kept_table

page.save(signs, "transfer_signs")
BOTH = f"left, {study.stamp.data}; right, measured: Glasgow magnitudes"
measured_signs = kept_table("glasgow-magnitude", "transfer_signs").assign(column="Measured")
page.table(
    pd.concat([signs, measured_signs]),
    "Accuracy on the target's test people, after training on the simulator alone. Guessing scores 0.18.",
    data=BOTH,
)
page.guard("the stand-in is recognised well", signs["ours"].max(), above=0.8)
turning = measured_signs["ours"][1] - measured_signs["ours"][0]
page.guard("the sign is worth more than 25 points", turning, above=0.25)
page.guard("two in three, once turned over", measured_signs["ours"][1], above=0.6, below=0.72)

# %% [markdown]
# The control passes: the stand-in is recognised well. **On real people, a network that has never seen one gets about two recordings in three right,** once they are turned over. The measured maps count receding as positive. Had we missed that, we would have blamed the simulator.
#
# Which activities carry over? A **confusion matrix** shows what each true class is called.

# %% tags=["nbval-ignore-output"]
from sklearn.metrics import confusion_matrix

said = np.concatenate([predict(network(w), x_target[test]).argmax(axis=1) for w in pretrained])
shares = confusion_matrix(np.tile(y[test], len(pretrained)), said, normalize="true")
page.save(pd.DataFrame(shares).assign(true=ACTIVITIES), "transfer_confusion")

# %% tags=["hide-input", "nbval-ignore-output"]
measured_shares = kept_table("glasgow-magnitude", "transfer_confusion").set_index("true").values
fig, axes = plots.figure(1, 2, height=3.6)
plots.matrix(axes[0], shares, ACTIVITIES, title="This run", xlabel="predicted", ylabel="true")
plots.matrix(axes[1], measured_shares, ACTIVITIES, title="Measured", xlabel="predicted")
page.figure(
    fig,
    "Trained on the simulator alone, with the target the right way up. Real walks and falls are recognised, and the other four activities are often confused.",
    alt="Two confusion matrices. The stand-in's has a strong diagonal, and the measured one a weaker.",
    data=BOTH,
)
recall = np.diag(measured_shares)
page.guard("walking and falling carry over", recall[[0, 5]].min(), above=0.85)
page.guard("some standing up is called a fall", measured_shares[2, 5], above=0.13, below=0.2)
page.guard("the others are right half of the time", recall[1:5].mean(), above=0.4, below=0.6)

# %% [markdown]
# Nearly all walks and falls are found, though one real standing-up in six is also called a fall. The four movements on the spot are recognised only about half of the time, so the simulator's versions of some of them must differ from the real ones. Bear that in mind when the book reports a small gain on simulated data: it is won or lost on just those four.
#
# ## Fine-tune on a few people
#
# To **fine-tune** is to go on training, from the weights that we have, on a little of the target. The control starts from random weights, and gets the same recordings and the same number of steps. Each seed borrows other people, from those who did all six activities.

# %% tags=["nbval-ignore-output"]
activities = pd.Series(y[pool]).groupby(target.group[pool]).nunique()
complete = activities.index[activities == 6].to_numpy()
counts = [count for count in (1, 3, 10, 25) if count <= len(complete)]


def borrow(count, start, s):
    people = np.random.default_rng(s).permutation(complete)[:count]
    rows = pool[np.isin(target.group[pool], people)]
    steps = 8 * recipe.epochs  # whatever the number of people
    brief = replace(recipe, epochs=max(1, steps // int(np.ceil(len(rows) / recipe.batch_size))))
    return train.job(start, x_target[rows], y[rows], brief, s, study.device)


# %% tags=["nbval-ignore-output"]
starts = {"simulator first": pretrained, "from scratch": [None] * len(pretrained)}
plan = {
    (name, count): [borrow(count, *pair) for pair in zip(weights, study.seeds, strict=True)]
    for name, weights in starts.items()
    for count in counts
}
tuned = {("simulator first", 0): pretrained} | study.run(plan, recipe)
curve = tabulate(
    {at: proportion(right(w, x_target, test), target.group[test]) for at, w in tuned.items()}
)

# %% tags=["hide-input", "nbval-ignore-output"]
page.save(curve, "transfer_people")
measured_curve = kept_table("glasgow-magnitude", "transfer_people")
fig, axes = plots.figure(1, 2, height=3.0, sharey=True)
for ax, table, title in zip(axes, [curve, measured_curve], ["This run", "Measured"], strict=True):
    ticks = sorted(set(table["column"]))
    for (name, part), shade in zip(
        table.groupby("row", sort=False), [plots.OURS, plots.GREY], strict=False
    ):
        places = [ticks.index(count) for count in part["column"]]
        ax.plot(places, part["ours"], "o-", color=shade, label=name)
        ax.fill_between(places, part["low"], part["high"], color=shade, alpha=0.15, lw=0)
    ax.set_xticks(range(len(ticks)), ticks)
    ax.set(title=title, xlabel="people borrowed from the target")
    ax.grid()
axes[0].set(ylabel="accuracy on new people", ylim=(0.3, 1))
fig.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
page.figure(
    fig,
    "What the simulator is worth, with 95% intervals. The gap between the curves closes as real recordings come in.",
    alt="Two rising curves for each target. The one that starts from the simulator lies above the other, most clearly with few people.",
    data=BOTH,
)
page.table(
    measured_curve,
    "The measured accuracies, by the number of people borrowed.",
    data="measured: Glasgow magnitudes",
    fold=True,
)
by_people = measured_curve.pivot(index="column", columns="row", values="ours")
head_start = by_people["simulator first"] - by_people["from scratch"]
page.guard("the simulator helps with few people", head_start.loc[[1, 3]].min(), above=0.05)
page.guard("with ten or more it hardly does", head_start.loc[[10, 25]].abs().max(), below=0.03)
scratch = by_people["from scratch"]
alone = by_people["simulator first"][0]
page.guard("it is worth one to three people", alone, above=scratch[1], below=scratch[3])

# %% [markdown]
# **The simulator is worth about two real people.** On the measured data, a network trained on it alone scores between those trained on one and on three real people, though the intervals are wide. With so few people, starting from the simulator gains around ten points. From ten people on, it hardly matters where the training starts.
#
# ## What we found
#
# **A network trained only on simulated people gets about two thirds of the measured recordings right.** The simulator's levels and speeds were set against these same recordings.
#
# - It finds real walks and falls, and often confuses the four movements on the spot.
# - Starting from the simulator helps while you have only a few real people. With ten, it hardly matters.
# - Check the conventions first. The sign of Doppler alone was worth more than 25 points.
#
# That was the last experiment. [The scorecard](scorecard.ipynb) says what held up.
#
# ## Exercises

# %% [markdown]
# ```{exercise} Process them differently
# :label: transfer-mismatch
#
# *Implementation; medium; 10 minutes.*
#
# Suppose that you had overlooked the band: the target's rows span ±250 Hz, where the source's span ±500. Imitate this by keeping the middle 64 rows of `spectrograms(target)` and repeating each. What accuracy is left?
# ```
#
# ```{solution-start} transfer-mismatch
# :class: dropdown
# ```
#
# Every movement now seems twice as fast. No error is raised, and over half of the accuracy is lost. Before you blame a simulator, compare the axes.

# %% tags=["nbval-ignore-output"]
stretched = banded(np.repeat(spectrograms(target)[:, 32:96], 2, axis=1))
both_ways = [right(pretrained, x, test).mean() for x in (stretched, stretched[:, :, ::-1].copy())]
print(f"{max(both_ways):.2f} in place of {signs['ours'].max():.2f}")
page.guard("over half of the accuracy is lost", max(both_ways) / signs["ours"].max(), below=0.5)

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} May we now improve the simulator?
# :label: transfer-tuning
#
# *Interpretation; medium; 10 minutes.*
#
# The measured confusion matrix shows which simulated activities are least like the real ones. You change their simulated movements until the accuracy rises. What is wrong with reporting that accuracy, and what would you do instead?
# ```
#
# ```{solution-start} transfer-tuning
# :class: dropdown
# ```
#
# The test people have then helped to train the simulator, through you. Look only at the pool while you change it, and test once at the end. Our simulator has a milder form of the same flaw: its levels and speeds were set against the medians of all the measured recordings, though never against an accuracy.

# %% [markdown]
# ```{solution-end}
# ```
