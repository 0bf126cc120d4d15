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
# # Choices that change the answer
#
# No paper has room for every detail, and whoever rebuilds one must fill the gaps. Most gaps are harmless. This
# chapter measures three that may not be: who is in the test set, when the phase is unwrapped, and what is done
# with recordings of different lengths. Each is a trap that you can meet in any radar data set.
#
# ```{admonition} In this chapter
# - You will test on people whom the network has never seen, compare four readings of "unwrapped phase", and
#   test whether a network can recognise walking in an empty room.
# - You need the chapters up to [Shared errors and the meta classifier](05_errors.ipynb).
# - It runs in about four minutes on two cores, or seven from an empty cache.
# ```

# %% tags=["parameters"]
profile = "laptop"  # or "smoke" or "paper"
doppler_data = None  # simulated; or the path of a Glasgow folder or a recordings archive
seed = 0
device = "auto"

# %% tags=["nbval-ignore-output"]
from dataclasses import replace

import numpy as np

from radarxai import plots
from radarxai.coursework import check
from radarxai.experiments.doppler import DopplerStudy
from radarxai.results.page import Page
from radarxai.results.statistics import balanced, gain, proportion, tabulate
from radarxai.settings import Settings

settings = Settings(profile=profile, seed=seed, device=device, doppler_data=doppler_data)
study = DopplerStudy(settings)
page = Page(study.stamp)
recordings = study.recordings

# %% [markdown]
# ## New recordings, or new people?
#
# In the Glasgow data each person repeats each activity three times. Split the recordings at random, and a test
# recording has two siblings, each with an even chance of being in the training set. Three times out of four, the
# network has then already seen *this person* do *this activity* in *this room*. A fall detector in someone's home
# gets no such preview.
#
# The remedy is to split by **group**: all recordings of one person go to the same side. (In other data a group may
# be a session or a site.) The paper gives the sizes of its parts and does not say how they were drawn.

# %% tags=["hide-input", "nbval-ignore-output"]
splits = {"random split": False, "split by group": True}
if study.why_no_group_split:
    page.say(f"A split by group is not testable on these data: {study.why_no_group_split}.")
    del splits["split by group"]
else:
    for name, by_group in splits.items():
        train, _, test = study.split(by_group)
        known = set(zip(recordings.group[train], recordings.label[train], strict=True))
        share = np.mean(
            [
                pair in known
                for pair in zip(recordings.group[test], recordings.label[test], strict=True)
            ]
        )
        page.say(
            f"With the {name}, {share:.0%} of the test recordings have a sibling in the training set."
        )


# %% [markdown]
# We retrain the networks behind the paper's headline numbers on the second split. Its intervals treat a *group* as
# the unit, since twenty recordings of one person tell us less than one each of twenty people.


# %% tags=["nbval-ignore-output"]
def headline(by_group):
    """Right answers, (seeds, recordings), of each network that the data allow."""
    runs = {"Magnitude, own network": study.single(["Magnitude"], by_group=by_group)["Magnitude"]}
    if study.has_phase:
        multi = study.multi_formats(by_group=by_group)
        runs |= {f"{name}, multi-domain": multi[name] for name in ("Magnitude", "Polar (U)")}
        runs["Meta classifier"] = study.meta(by_group=by_group)["Embedding, Linear"]
    return {name: run.correct() for name, run in runs.items()}


right = {name: headline(by_group) for name, by_group in splits.items()}
units = {
    name: recordings.group[study.split(True).test] if by_group else None
    for name, by_group in splits.items()
}

# %% tags=["hide-input", "nbval-ignore-output"]
networks = [
    "Magnitude, own network",
    "Magnitude, multi-domain",
    "Polar (U), multi-domain",
    "Meta classifier",
]
both = ["random split", "split by group"]
by_split = tabulate(
    {
        (network, split): proportion(right[split][network], units[split])
        if network in right.get(split, {})
        else None
        for network in networks
        for split in both
    }
)
page.figure(
    plots.intervals(
        by_split.assign(published=np.repeat([0.856, 0.920, 0.938, 0.947], 2)), label="test accuracy"
    ),
    "The headline networks under both splits. The published values are the same in both panels.",
    alt="Accuracy with intervals for four networks, on a random split and on a split by group.",
)
gains = tabulate(
    {
        (f"Gain of {network.split(',')[0]} over magnitude", split): gain(
            right[split][network], right[split][networks[1]], units[split]
        )
        if network in right.get(split, {})
        else None
        for network in networks[2:]
        for split in both
    }
)
page.table(by_split, "Accuracy under both splits.", save="doppler_splits")
page.table(
    gains,
    "The paired gains over multi-domain magnitude. The paper has 0.018 and 0.027.",
    save="doppler_split_gains",
)

# %% [markdown]
# The two splits have different test recordings, so a small difference either way may be luck. Simulated people
# also differ in fewer ways than real ones, so expect the simulator to understate the gap. The page of
# [measured results](../../book/measured.md) shows it for real data.
#
# ## Four kinds of unwrapped phase
#
# "Unwrap the phase along time" sounds like one operation. It hides two decisions.
#
# **Before or after reducing the columns?** We unwrap on the 10 ms grid. The paper resamples its map to 128 columns
# and then takes its components, which suggests the other order. We saw in [Input formats](02_formats.ipynb) that
# unwrapping goes wrong on too coarse a grid. In that order the phase also loses its view between the columns.
#
# **Measured from when?** Our STFT measures phase from the start of the *recording*, so a row turns at the echo's
# offset from that row: a few hertz. Most libraries measure it from each *window*, and a row then turns at the
# echo's whole Doppler frequency. The magnitudes are the same.

# %% tags=["nbval-ignore-output"]
readings = {
    f"from the {reference}, unwrapped {order}": replace(
        study.transform, reference=reference, unwrap=order
    )
    for reference in ("recording", "window")
    for order in ("before", "after")
}

# %% tags=["hide-input", "nbval-ignore-output"]
from radarxai.doppler import doppler_time, simulate

example = simulate(people=1)
fig, axes = plots.figure(1, 4, height=3.0, sharey=True)
for ax, (name, transform) in zip(axes, readings.items(), strict=True):
    turns = doppler_time(example, replace(transform, size=64), index=[0]).unwrapped[0] / (2 * np.pi)
    image = plots.draw_map(
        ax, turns, plots.map_axes(example), "signed", title=name.replace(", ", ",\n")
    )
    fig.colorbar(image, ax=ax, location="bottom", label="turns", aspect=12)
page.figure(
    fig,
    "One walk at 64 columns, and four pictures that could all be called its unwrapped phase. The first is the book's, with a pair of blue and red bands on each side of zero for the walker's two directions, and one near the bottom for hum. Unwrapping afterwards scrambles the walker's bands. In the third, a ramp that depends only on the row swamps all the bands: note its scale.",
    alt="Four very different red and blue maps of the unwrapped phase of one recording.",
    data="simulated",
)

# %% tags=["hide-input", "nbval-ignore-output"]
accuracies = {}
for name, transform in readings.items():
    # An archive of finished STFTs has its convention built in.
    possible = study.has_phase and (recordings.kind == "iq" or transform.reference == "recording")
    if not possible:
        by_phase = {}
    elif transform.unwrap == "before":
        by_phase = study.single(["Phase (U)", "Phase (W)"], transform=transform)
    else:  # wrapped phase depends on the reference alone, so one network serves both orders
        by_phase |= study.single(["Phase (U)"], transform=transform)
    for phase in ("Phase (U)", "Phase (W)"):
        accuracies[name, phase] = proportion(by_phase[phase].correct()) if possible else None
unwrapping = tabulate(accuracies)

page.figure(
    plots.intervals(unwrapping.assign(published=[0.769, 0.237] * 4), label="test accuracy"),
    f"What each reading is worth to a network of its own, on maps of {study.transform.size} columns. The fewer the columns, the sooner unwrapping afterwards goes wrong.",
    alt="Accuracy with intervals of the unwrapped-phase and wrapped-phase networks under four ways of computing their input.",
)
page.table(unwrapping, "The numbers behind the figure.", save="doppler_unwrapping")
if study.has_phase:
    for phase, ours in unwrapping.groupby("column")["ours"]:
        page.say(
            f"One name, “{phase}”, covers accuracies from {ours.min():.3f} to {ours.max():.3f}."
        )

# %% [markdown]
# We chose the first reading on principle, before training anything: it is the only one in which no step of a single
# echo's phase can exceed half a turn. Be fair to the other order, though. The paper's 128 columns allow twice the
# offset that the `laptop` profile's 64 do, so that profile probably overstates what the order costs.
#
# ## The length of the recording gives walking away
#
# Glasgow's walks last 10 or 20 seconds and nearly everything else lasts 5. Resampling each recording to the same
# number of columns seems to hide that. But a squeezed map keeps traces of its length. Its columns lie further apart,
# so neighbours are less alike, and its unwrapped phase has had longer to drift.
#
# A network that used these traces would be right for the wrong reason, which is called a **shortcut**. On real
# signatures we could not tell, since walking is easy to recognise anyway. So we remove the person. Every recording is
# replaced by pure noise *of the same length*, and keeps its label. Any skill that is left must come from the length.

# %% tags=["hide-input"]
from radarxai.doppler import Transform
from radarxai.doppler.transform import complex_noise

rng = np.random.default_rng(0)
empty = replace(
    example.take([0, 1, 2]), data=[complex_noise((n,), rng) for n in (5000, 10000, 20000)]
)
squeezed = doppler_time(empty, Transform(64, length="squeeze"))
fig, axes = plots.figure(2, 3, height=3.6, sharex=True, sharey=True)
columns = plots.MapAxes(64, 200, time_label="column")
for i, seconds in enumerate([5, 10, 20]):
    level = np.abs(squeezed.values[i])
    top = plots.draw_map(
        axes[0, i], level / level.mean(), columns, "linear", title=f"{seconds} s of noise", vmax=2.5
    )
    bottom = plots.draw_map(
        axes[1, i], squeezed.unwrapped[i] / (2 * np.pi), columns, "signed", vmin=-20, vmax=20
    )
plots.colourbar(top, axes[0], "magnitude")
plots.colourbar(bottom, axes[1], "Phase (U), turns")
page.figure(
    fig,
    "An empty room, squeezed into 64 columns. The magnitudes are hard to tell apart. The unwrapped phase wanders at random, and the longer the recording, the further it gets. The two rows beside zero drift steadily, because the clutter filter leaves a gap between them.",
    alt="Magnitude and unwrapped phase of 5, 10 and 20 seconds of noise. The phase maps grow more intense with length.",
    data="simulated",
)

# %% [markdown]
# We score each network on one question: is this the class with the longest recordings, or not? The score is the
# *balanced accuracy*, the mean of its accuracies on the two sides, so guessing gives one half.

# %% tags=["nbval-ignore-output"]
seconds = recordings.duration_s
classes = recordings.classes
lengths_differ = seconds is not None and np.ptp(seconds) > 0
longest = (
    np.argmax([seconds[recordings.label == name].mean() for name in classes])
    if lengths_differ
    else 0
)


def spots_the_longest(run):
    truth = run.target == longest
    said = run["clean"].argmax(axis=-1) == longest
    return balanced(said == truth, truth)


# %% tags=["nbval-ignore-output"]
names = ["Magnitude", "Phase (U)"]
cells = {}
for content in ("recordings", "noise"):
    for length, label in [("cut", "cut to one length"), ("squeeze", "squeezed")]:
        how = replace(study.transform, length=length)
        noise = "alone" if content == "noise" else "in test"
        runs = study.single(names, transform=how, noise=noise) if lengths_differ else {}
        cells |= {
            (f"{content}, {label}", name): spots_the_longest(runs[name]) if runs else None
            for name in names
        }
duration = tabulate(cells)

# %% tags=["hide-input", "nbval-ignore-output"]
if lengths_differ:
    page.figure(
        plots.intervals(
            duration,
            label=f"balanced accuracy for “{classes[longest]}”",
            line=0.5,
            line_label="guessing",
        ),
        "The third row is the control: noise of one length holds nothing to learn. Whatever the fourth row gains over it is the shortcut.",
        alt="Balanced accuracy with intervals for magnitude and unwrapped phase, on recordings and on noise, cut or squeezed.",
    )
    page.say(
        f"From squeezed noise alone, unwrapped phase finds “{classes[longest]}” with a balanced accuracy of "
        f"{cells['noise, squeezed', 'Phase (U)']}, and magnitude with {cells['noise, squeezed', 'Magnitude']}."
    )
else:
    page.say("These recordings all have one length, so there is no such shortcut to test.")
page.table(
    duration,
    "Balanced accuracy for the class with the longest recordings.",
    save="doppler_duration",
)


# %% [markdown]
# A shortcut that is open to one format and not to another can tilt a comparison between them. Compare the first two
# rows to see whether it does here: if both formats find walking without it, it has little left to add. We cannot tell
# whether it played a part in the paper. Cutting every recording to one length closes it, and that is the book's default.
#
# ## Exercises

# %% [markdown]
# ```{exercise} How many siblings?
# :label: choices-siblings
#
# *Derivation; easy; 5 minutes.*
#
# Half of the recordings are used for training. With $k$ repetitions of each activity by each person, what share of
# the test recordings has a sibling in the training set? Write it as `with_sibling(k)`. Evaluate it for 3, and for a long recording that was cut into
# 20 clips.
# ```
#
# ```{solution-start} choices-siblings
# :class: dropdown
# ```
#
# Each of the other $k - 1$ misses the training set with probability one half. Cutting recordings into clips *before*
# splitting therefore leaks almost surely.


# %%
def with_sibling(k):
    return 1 - 0.5 ** (k - 1)


check("choices-siblings", with_sibling)

# %%
print([f"{with_sibling(k):.4%}" for k in (3, 20)])

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} How far does noise drift?
# :label: choices-drift
#
# *Implementation; medium; 15 minutes.*
#
# The unwrapped phase of noise is a random walk. Predict its standard deviation after 10 s and after 20 s, each divided by that after 5 s, as the list `growth`. Compare with
# `squeezed.unwrapped[:, :28, -1]`, the last column of the rows that the clutter filter does not reach. How many weights would a network need to exploit this?
# ```
#
# ```{solution-start} choices-drift
# :class: dropdown
# ```
#
# A random walk spreads with the square root of time, so by factors of about 1.4 and 2; with 28 rows the estimate is
# rough. Hardly any are needed: one threshold on the size of the last column would do.

# %%
growth = np.sqrt([10 / 5, 20 / 5])
check("choices-drift", growth)

# %%
spread = squeezed.unwrapped[:, :28, -1].std(axis=1)
print((spread / spread[0]).round(1))

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ## Summary
#
# - Split by whatever will be new in use: people, rooms, days. Count groups, not recordings, in the interval.
# - "Unwrapped phase" is several different inputs. State the convention and the order.
# - To find a shortcut, remove what *should* matter and see whether the network still succeeds.
# - The [scorecard](../beyond/scorecard.ipynb) collects every verdict of this part, and [the next part](../beyond/01_trust.ipynb) goes beyond both papers.
