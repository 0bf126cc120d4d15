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
# # A better classifier
#
# The Doppler paper holds its network fixed and varies the format, which is the right way to study formats. Now suppose that we only want the best classifier, for people whom it has never seen. Is a network even needed? Engineers classified signatures
# for years with a few hand-made features.
#
# We compare three **recipes**, each an input with a model, on the simulated and on the measured data. Then we ask what a care home would ask: how many falls does it catch, and how often is its alarm false?
#
# ```{admonition} In this chapter
# - You will build a classical baseline and a network that suits a signature, cross-validate by person, and trade missed falls against false alarms.
# - You need the [micro-Doppler part](../doppler/01_signatures.ipynb) up to [One network for each format](../doppler/03_single.ipynb).
# - It trains 30 small networks, in about three minutes on two cores.
# ```

# %% tags=["parameters"]
profile = "laptop"  # or "smoke" or "paper"
doppler_data = None  # simulated; or the path of a Glasgow folder or a recordings archive
seed = 0
device = "auto"

# %% tags=["nbval-ignore-output"]
from functools import partial

import numpy as np
import pandas as pd

from radarxai import plots
from radarxai.coursework import check
from radarxai.doppler.reading import Reading
from radarxai.experiments.doppler import DopplerStudy
from radarxai.progress import progress
from radarxai.results.page import Page
from radarxai.results.statistics import gain, proportion, tabulate
from radarxai.settings import Settings

settings = Settings(profile=profile, seed=seed, device=device, doppler_data=doppler_data)
study = DopplerStudy(settings, Reading(bins="gate"))  # only echoes from 0.75 to 12 m
page = Page(study.stamp)

# %% tags=["nbval-ignore-output"]
from radarxai.doppler import Transform, doppler_time

recordings = study.recordings
classes = recordings.classes
target = recordings.target
magnitude = np.abs(doppler_time(recordings, Transform(size=128)).values)
example = np.flatnonzero(target == target.max())[0]  # a fall
span = plots.map_axes(recordings)

# %% [markdown]
# ## The classical way: envelopes and a forest
#
# What would you tell someone who had to sort the spectrograms by eye? How fast it gets, in which direction, for how long, and what comes first. We turn that into four **traces** over time. A cell counts as lit if it stands out of the noise, and out of whatever is
# steady in its row. The **envelopes** are the highest and the lowest lit cell of each column, and the **centroid** is their centre of weight.


# %%
def traces(one):
    """A map, (Doppler, time), as four curves. Doppler is a share of the band."""
    floor = np.maximum(3 * np.quantile(one, 0.1, axis=1, keepdims=True), 4 * np.median(one))
    lit = np.log(np.maximum(one / (floor + 1e-20), 1))  # 0 where nothing moves
    doppler = np.linspace(-1, 1, len(one), endpoint=False)[:, None]
    broad = (lit > 0) & (np.roll(lit, 1, axis=1) > 0) & (np.roll(lit, 1, axis=0) > 0)  # no specks
    return {
        "upper envelope": np.where(broad, doppler, 0).max(axis=0),
        "lower envelope": np.where(broad, doppler, 0).min(axis=0),
        "centroid": (lit * doppler).sum(axis=0) / (lit.sum(axis=0) + 1),
        "strength": lit.sum(axis=0),
    }


# %% tags=["hide-input", "nbval-ignore-output"]
fig, ax = plots.figure(height=2.8)
plots.colourbar(plots.draw_map(ax, magnitude[example], span), ax)
moments = np.linspace(0, span.duration, 128, endpoint=False)
for (name, trace), shade in zip(
    traces(magnitude[example]).items(), ["#D55E00", "#E69F00", "black"], strict=False
):
    ax.plot(moments, trace * span.band, color=shade, label=name)
fig.legend(loc="outside upper center", ncols=3)
page.figure(
    fig,
    f"One recording of “{classes[-1]}”, and three of its traces. They keep its outline and drop the rest.",
    alt="A spectrogram with a curve along its upper edge, one along its lower edge and one through its middle.",
)

# %% [markdown]
# Each trace is summed up in a few numbers, the **features**: its typical and its extreme values, and its mean over each quarter of the *movement*, wherever in the recording that lies. A **random forest**, which is a vote of many decision trees, then learns the classes from those.


# %% tags=["nbval-ignore-output"]
def features(one):
    curves = traces(one)
    weight = curves["strength"] + 1e-9
    done = np.cumsum(weight) / weight.sum()  # how much of the movement lies behind
    quarter = np.minimum(4 * done, 3).astype(int)
    found = list(np.diff(np.searchsorted(done, [0.05, 0.25, 0.5, 0.75, 0.95])))  # durations
    for trace in curves.values():
        found += [trace.mean(), trace.std(), *np.quantile(trace, [0.02, 0.25, 0.75, 0.98])]
        found += list(np.bincount(quarter, weight * trace, 4) / (weight.sum() / 4))
    return found


described = np.array([features(one) for one in progress(magnitude, "features")])
print(f"{described.shape[1]} features in place of {magnitude[0].size:,} pixels")

# %% [markdown]
# ## A network that suits the picture
#
# The paper's network treats a map like a photograph, where a cat is a cat anywhere in the frame. A signature is the same activity a second later. It is *not* the same at another Doppler. And the paper's last layer has
# separate weights for each moment, so it must learn “early fall” and “late fall” apart. Our `Timeline` network changes four things.
#
# 1. **It reads the logarithm,** $\ln(1 + |z| / \text{floor})$, where the floor is the map's own median. A hand's echo may be a hundredth of the trunk's, and is then still plain to see.
# 2. **It convolves along time only.** The Doppler rows are its channels. Near zero, where most motion is, they keep their full resolution, and further out they are merged into wider bands.
# 3. **It sums up over time,** by each channel's mean and maximum, so it cannot care when something happened.
# 4. **It trains on altered copies,** each shifted, stretched and scaled at random. This is called **augmentation**.

# %% tags=["nbval-ignore-output"]
import torch

from radarxai.doppler.timeline import Timeline, augment, banded

bands = banded(magnitude)  # (recordings, 1, 41 bands, 64 columns)
torch.manual_seed(0)
copies = augment(torch.tensor(bands[[example] * 3]))
print(f"{sum(p.numel() for p in Timeline(1, 6).parameters()):,} parameters")

# %% tags=["hide-input", "nbval-ignore-output"]
fig, axes = plots.figure(1, 4, height=2.2, sharey=True)
in_bands = span._replace(band=20.5, doppler_label="band, from zero Doppler")
titles = ["as recorded", "a copy", "another", "a third"]
for ax, values, title in zip(axes, [bands[example], *copies.numpy()], titles, strict=True):
    plots.draw_map(ax, values[0], in_bands, "linear", title=title, vmax=bands[example].max())
page.figure(
    fig,
    "The same recording as the new network sees it, and three copies from its training. We mirror neither axis: one mirror turns the person round, and both together turn sitting down into standing up.",
    alt="Four banded spectrograms of one recording, shifted and stretched in time.",
)

# %% [markdown]
# ## Five folds, by person
#
# One test quarter holds few people and fewer falls, so its luck is large. In **cross-validation** we divide the people into five **folds**, train on four and test on the fifth, and go round. Everyone is tested once, by a model that never saw them. Nothing is chosen along the way: both
# networks train for a fixed number of epochs, under a learning rate that falls to zero.

# %% tags=["nbval-ignore-output"]
from sklearn.model_selection import StratifiedGroupKFold

people = np.arange(len(target)) if study.why_no_group_split else recordings.group
splitter = StratifiedGroupKFold(min(5, *np.bincount(target)), shuffle=True, random_state=seed)
folds = list(splitter.split(target, target, people))  # (training, test) positions
back = np.argsort(np.concatenate([test for _, test in folds]))  # into the recordings' order
if study.why_no_group_split:
    page.say(f"The folds are drawn at random here: {study.why_no_group_split}.")

# %% [markdown]
# Two functions train on one fold: `grow` a forest, and `learn` a network. Each returns its confidence in every class, for each test recording.

# %% tags=["nbval-ignore-output"]
from sklearn.ensemble import RandomForestClassifier

from radarxai.runs.cache import cached
from radarxai.training import fit, predict


@cached("forest")
def grow(x, train, test, seed):
    forest = RandomForestClassifier(200, random_state=seed).fit(x[train], target[train])
    votes = np.zeros((len(test), len(classes)))
    votes[:, forest.classes_] = forest.predict_proba(x[test])
    return {"confidence": votes}


@cached("recipe")
def learn(build, recipe, device, x, train, test, seed, checkpoint):
    examples = x[train], target[train]
    watched = x[train[:32]], target[train[:32]]  # only for the learning curve
    model, _ = fit(
        build, examples, watched, recipe, seed=seed, device=device, checkpoint=checkpoint
    )
    return {"confidence": torch.tensor(predict(model, x[test], device=device)).softmax(1).numpy()}


# %% [markdown]
# Now we run each recipe on every fold, from every seed.

# %% tags=["nbval-ignore-output"]
from dataclasses import replace

from radarxai.doppler.networks import SingleDomain

as_in_paper = (
    study.builder(SingleDomain, channels=1),
    replace(study.profile.single, schedule="triangle"),
)
as_ours = partial(Timeline, 1, len(classes)), study.profile.timeline
recipes = {
    "features, forest": partial(grow.job, described),
    "magnitude, paper's network": partial(
        learn.job, *as_in_paper, study.device, np.abs(study.maps().values)[:, None]
    ),
    "log magnitude, Timeline": partial(learn.job, *as_ours, study.device, bands),
}

# %% tags=["nbval-ignore-output"]
jobs = {
    name: [job(*fold, s) for s in study.seeds for fold in folds] for name, job in recipes.items()
}

confidence = {}  # (seeds, recordings, classes)
for name, results in study.run(jobs, study.profile.timeline).items():
    joined = np.concatenate([result["confidence"] for result in results])
    confidence[name] = joined.reshape(len(study.seeds), len(target), -1)[:, back]

# %% [markdown]
# A recipe's answer is the class in which it is most confident. Beside this run we show the stored results of the same notebook on the [measured Glasgow magnitudes](../../book/measured.md).

# %% tags=["nbval-ignore-output"]
right = {name: values.argmax(axis=-1) == target for name, values in confidence.items()}
forest, papers, ours = right.values()
accuracy = tabulate({(name, "This run"): proportion(hits, people) for name, hits in right.items()})
page.save(accuracy, "recipe_folds")
page.say(f"Timeline gains {gain(ours, papers, people)} on the paper's network.")
page.say(f"The paper's network gains {gain(papers, forest, people)} on the forest.")

# %% tags=["hide-input", "nbval-ignore-output"]
from radarxai.results.folder import kept_table

BOTH = f"left, {study.stamp.data}; right, measured: Glasgow magnitudes"
measured = kept_table("glasgow-magnitude", "recipe_folds").assign(column="Measured")
page.figure(
    plots.intervals(pd.concat([accuracy, measured]), label="accuracy on new people"),
    "Timeline is the most accurate on both data sets, and the forest is close to the paper's network. The intervals count people and seeds.",
    alt="Accuracies with intervals for three recipes on two data sets. Timeline is the best on both.",
    data=BOTH,
)
page.table(pd.concat([accuracy, measured]), "The numbers behind the figure.", data=BOTH, fold=True)
for table in (accuracy, measured):
    classical, convolutional, timeline = table["ours"]
    page.guard("Timeline is the best", timeline - max(classical, convolutional), above=0.01)
    page.guard(
        "the forest is close to the paper's network", abs(classical - convolutional), below=0.05
    )
apart = measured["ours"].iloc[-1] - measured["ours"].iloc[0]
page.guard("Timeline and the forest lie ten points apart", apart, above=0.07, below=0.13)
page.guard("Timeline passes 0.90 on the measured data", measured["ours"].iloc[-1], above=0.9)

# %% [markdown]
# **The `Timeline` recipe wins on both data sets, and on the measured one it passes 0.90.** We changed four things at once, and [augmentation](../doppler/07_choices.ipynb) may supply much of the gain.
#
# The forest is the other lesson. With 44 numbers, it comes within a few points of the paper's network.
#
# One caveat: we designed `Timeline` on a quarter of the measured people, among thirteen settings, and they are in these folds too. That may flatter it a little. The forest's features were written once and not tuned.
#
# ## Falls: recall against false alarms
#
# For a fall detector, accuracy is the wrong measure. Missing a fall is far worse than mixing up two harmless activities. So we raise an alarm whenever the confidence in “falling” passes a threshold. **Recall** is the share of the falls that raise one, and the **false-alarm rate** is the
# share of all other recordings that do. Lowering the threshold raises both.

# %% tags=["nbval-ignore-output"]
rates = np.geomspace(0.001, 0.1, 21)
falls = target == target.max()  # the last class; in Glasgow's order, falling


def recall(values):
    """At each false-alarm rate, as the mean over the seeds."""
    alarm = values[..., -1]  # (seeds, recordings)
    thresholds = np.quantile(alarm[:, ~falls], 1 - rates, axis=1, method="higher")
    return np.mean(alarm[:, falls] > thresholds[..., None], axis=(1, 2))


caught = pd.DataFrame({"rate": rates} | {name: recall(c) for name, c in confidence.items()})
page.save(caught, "recipe_falls")

# %% tags=["hide-input", "nbval-ignore-output"]
measured_caught = kept_table("glasgow-magnitude", "recipe_falls")
fig, axes = plots.figure(1, 2, height=3.0, sharey=True)
for ax, table, title in zip(axes, [caught, measured_caught], ["This run", "Measured"], strict=True):
    for name, shade, dash in zip(
        recipes, ["#888888", "#44AA99", "black"], [":", "--", "-"], strict=True
    ):
        ax.plot(100 * table["rate"], 100 * table[name], dash, color=shade, label=name, lw=1.8)
    ax.set(xscale="log", title=title, xlabel="false alarms (% of the other recordings)")
    ax.set_xticks([0.1, 1, 10], ["0.1", "1", "10"])
    ax.grid()
axes[0].set_ylabel(f"recall of “{classes[-1]}” (%)")
fig.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
page.figure(
    fig,
    "Falls caught against false alarms. On the measured data Timeline catches nearly all, even at the strictest threshold. The left end rests on one or two false alarms, so it is rough.",
    alt="Three rising curves for each data set. On the measured data Timeline's lies highest.",
    data=BOTH,
)
strictest = measured_caught.iloc[0]
page.guard(
    "the forest misses four falls in ten", strictest["features, forest"], above=0.5, below=0.7
)
page.guard("Timeline misses hardly any", strictest["log magnitude, Timeline"], above=0.97)
page.guard("simulated falls are easy", caught.iloc[10, 1:].min(), above=0.97)
at_one_percent = measured_caught.iloc[10]
page.say(
    "On the measured data, at one false alarm in a hundred, the recall is "
    + "; ".join(f"{at_one_percent[name]:.1%} with {name}" for name in recipes)
    + "."
)

# %% [markdown]
# Simulated falls are too easy to tell the recipes apart. The measured ones do, and far more clearly than accuracy did: at one false alarm in a thousand, the forest misses about four falls in ten, and `Timeline` hardly any.
#
# Do not order one for a care home yet. These falls were acted, by the younger volunteers, and their recordings have [stronger clutter](../../book/data.md#the-simulator) than the others, which a network could use. And as the first exercise shows, one false alarm in a thousand is still far too many.
#
# ## What we found
#
# **A network that suits the signature beats the paper's on simulated and on measured data, and passes 0.90 on measured people whom it has never seen.**
#
# - Always run the classical baseline. Four traces and a forest come within a few points of a plain convolutional network.
# - Judge a detector by recall against false alarms. On measured falls, recipes that lie ten points apart in accuracy lie about forty apart in recall, at the strictest threshold.
#
# Now try it all on [your own model and data](05_own.ipynb).
#
# ## Exercises

# %% [markdown]
# ```{exercise} How many alarms are falls?
# :label: recipe-alarms
#
# *Derivation; easy; 5 minutes.*
#
# A resident makes 500 movements a day that are no falls, and falls once in 100 days. A detector has a recall of 0.99 and a false-alarm rate of 0.001. Set `true_alarms` to the share of its alarms that are falls, as a number from 0 to 1.
# ```
#
# ```{solution-start} recipe-alarms
# :class: dropdown
# ```
#
# In 100 days there are 0.99 true alarms and 50 false ones. A data set in which every ninth recording is a fall hides this entirely.

# %%
true_alarms = 0.99 / (0.99 + 100 * 500 * 0.001)
check("recipe-alarms", true_alarms)

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} What does the forest use?
# :label: recipe-features
#
# *Interpretation; medium; 15 minutes.*
#
# The first four columns of `described` are durations, and then each trace has ten. Grow a forest on the first fold with only one of these five groups at a time. Which is enough for most of the accuracy?
# ```
#
# ```{solution-start} recipe-features
# :class: dropdown
# ```
#
# The centroid alone goes most of the way, and so does the upper envelope. Taken quarter by quarter, they say which way the body went and when. Even the weakest group gets most recordings right, so the features overlap a great deal.

# %% tags=["nbval-ignore-output"]
groups = np.repeat(["durations", *traces(magnitude[0])], [4, 10, 10, 10, 10])
alone = {}
for group in progress(dict.fromkeys(groups), "forests"):
    votes = grow(described[:, groups == group], *folds[0], seed)["confidence"]
    alone[group] = np.mean(votes.argmax(axis=1) == target[folds[0][1]])
print(*(f"{group}: {share:.2f}" for group, share in alone.items()), sep="\n")
page.guard("the centroid goes most of the way", alone["centroid"], above=0.82)
page.guard("so does the upper envelope", alone["upper envelope"], above=0.82)
page.guard("every group gets most recordings right", min(alone.values()), above=0.6)

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} The winner's curse
# :label: recipe-winner
#
# *Implementation; medium; 15 minutes.*
#
# Five candidates all have a true accuracy of 0.9, and err independently on 408 validation recordings. Simulate that many times, and set `optimism` to the mean amount by which the winner's validation accuracy exceeds 0.9.
# ```
#
# ```{solution-start} recipe-winner
# :class: dropdown
# ```
#
# The best of five lies more than one standard error above the truth. That is why a winner needs a test set of its own. Real candidates share many errors, which shrinks the effect.

# %%
draws = np.random.default_rng(0).binomial(408, 0.9, size=(20_000, 5)) / 408
optimism = draws.max(axis=1).mean() - 0.9
check("recipe-winner", optimism)

# %% [markdown]
# ```{solution-end}
# ```
