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
# No paper has room for every detail, and whoever rebuilds one must fill the gaps. Do those choices matter? If a sensible one can change which format wins, then a failed reproduction may say more about
# the choice than about the paper. And an engineer who copies the winning format may not get its result.
#
# This chapter changes one detail at a time, and measures how far each moves each table.
#
# ```{admonition} In this chapter
# - You will rebuild both tables under eight readings of the paper, test on people whom the network has never seen, and find out whether a network can recognise walking in an empty room.
# - You need the chapters up to [The multi-domain network](04_multi.ipynb).
# - It trains about 80 networks, in about seven minutes on two cores. That makes it the book's longest.
# ```

# %% tags=["parameters"]
profile = "laptop"  # or "smoke" or "paper"
doppler_data = None  # simulated; or the path of a Glasgow folder or a recordings archive
seed = 0
device = "auto"

# %% tags=["nbval-ignore-output"]
from dataclasses import replace

import numpy as np
import pandas as pd

from radarxai import plots
from radarxai.coursework import check
from radarxai.experiments.doppler import DopplerStudy
from radarxai.progress import progress
from radarxai.results.page import Page
from radarxai.results.statistics import balanced, proportion, tabulate
from radarxai.settings import Settings

settings = Settings(profile=profile, seed=seed, device=device, doppler_data=doppler_data)
study = DopplerStudy(settings)
page = Page(study.stamp)
recordings = study.recordings

# %% [markdown]
# ## Eight readings of one paper
#
# | The paper | Our reading | Another, just as sensible |
# |---|---|---|
# | does not say how it scales its input | each map by its peak, the phase in radians | each channel to **equal rms**, by one factor for all maps |
# | sums "all range bins" | literally all | a **range gate**, with about 6 dB less noise |
# | adds "Gaussian noise of 0 dB SNR" | to the signal, before the STFT | **noise on the map**, cell by cell |
# | names no augmentation | none | **augmentation** by random shifts and turns |
# | does not say from when phase counts | from the start of the recording | **from each window**, as most libraries do |
# | resamples each map to 128 columns | unwrap first | **unwrap afterwards** |
# | has recordings of 5, 10 and 20 s | cut all to 5 s | **squeeze** each into the map |
#
# A **reading** is one way of filling these gaps. Ours, and the seven that each change one choice, make eight.
#
# We found our reading **after the fact**. We tried these and some of their combinations on other simulated data, compared the best two on three data sets, and kept the one whose four columns ranked most like the paper's. The simulator was left as it was. The data of this run, and of
# [two more seeds](../../book/claims.md#other-seeds-of-the-micro-doppler-part), played no part in that comparison, though earlier runs had pointed us to the scaling and the range bins.
#
# `study.under` gives the same study with one choice changed. To save time, each cell of a table gets one network here, as in the paper.

# %% tags=["nbval-ignore-output"]
from radarxai.experiments.doppler_claims import TABLE_1, TABLE_2, beside, pattern_claims

changes = {
    "our reading": {},
    "equal rms": {"scale": "rms"},
    "range gate": {"bins": "gate"},
    "noise on the map": {"noise": "map"},
    "augmentation": {"augment": True},
    "phase from each window": {"reference": "window"},
    "unwrap afterwards": {"unwrap": "after"},
    "squeeze": {"length": "squeeze"},
}
if recordings.kind != "iq":  # finished maps have the other choices built in
    changes = {name: changes[name] for name in ("our reading", "equal rms", "augmentation")}
quick = study.with_seeds(1) if study.has_phase else study


# %% [markdown]
# For each reading we train both tables, and correlate their columns with the published ones.


# %% tags=["nbval-ignore-output"]
def both_tables(reading):
    """Every cell of Tables 1 and 2, and each column's rank correlation with the published one."""
    runs = {"Table 1": reading.single(list(TABLE_1)), "Table 2": {}}
    if study.has_phase:
        runs["Table 2"] = reading.multi().formats()
    cells = []
    agreement = {}
    for (name, of_format), published in zip(runs.items(), [TABLE_1, TABLE_2], strict=True):
        cells.append(beside(of_format, published).assign(table=name))
        claims = pattern_claims(of_format, published, name)
        for condition, claim in zip(["clean", "0 dB"], claims, strict=True):
            agreement[f"{name}, {condition}"] = claim.ours.value if claim.ours else np.nan
    return pd.concat(cells), pd.Series(agreement)


# %% tags=["nbval-ignore-output"]
results = {
    name: both_tables(quick.under(**changes[name])) for name in progress(changes, "readings")
}
every_cell = pd.concat([cells.assign(reading=name) for name, (cells, _) in results.items()])
ranks = pd.DataFrame({name: agreement for name, (_, agreement) in results.items()}).T
page.save(every_cell.dropna(), "doppler_readings")


# %% tags=["hide-input", "nbval-ignore-output"]
def draw_readings(table, caption, alt):
    part = every_cell[every_cell["table"] == table]
    names = ["as published", *changes]
    fig, axes = plots.figure(2, 1, height=2.2 + 0.46 * len(names), sharex=True)
    for ax, (condition, cells) in zip(axes, part.groupby("column", sort=False), strict=True):
        grid = cells.pivot_table("ours", "reading", "row", sort=False, dropna=False)
        grid.loc["as published"] = cells.groupby("row")["published"].first()
        formats = list(dict.fromkeys(cells["row"]))
        plots.matrix(ax, grid.loc[names, formats].values, names, columns=formats)
        ax.set(title=f"{table}, {condition}", aspect="auto")
        ax.axhline(0.5, color="white", lw=4)
    page.figure(fig, caption, alt=alt)


draw_readings(
    "Table 1",
    "Table 1 under each reading, below the published one. Darker is more accurate. Each row differs from “our reading” in one choice.",
    "Two shaded tables of accuracy, by reading and format. Equal rms and augmentation fill the pale cells of the wrapped formats, and equal rms and noise on the map bleach the 0 dB table.",
)

# %% tags=["hide-input", "nbval-ignore-output"]
accuracy = every_cell.set_index(["table", "column", "row", "reading"])["ours"].sort_index()
if study.has_phase and len(changes) == 8:
    polar = accuracy["Table 1", "clean", "Polar (W)"]
    for cure in ("equal rms", "augmentation"):
        page.guard(f"{cure} cures Polar (W)", polar[cure], above=0.75)
    noisy = accuracy["Table 1", "0 dB"].loc[["Magnitude", "Real", "Imaginary", "Rectangular"]]
    noisy = noisy.groupby("reading").mean()
    page.guard("equal rms fails in noise", noisy["equal rms"], below=0.4)
    harsher = noisy["our reading"] - noisy["noise on the map"]
    page.guard("noise on the map is harsher", harsher, above=0.05)
    page.guard("the gate loses more in noise", noisy["our reading"] - noisy["range gate"], above=0)
    unwrapped = accuracy["Table 1", "clean", "Phase (U)"]
    for other in ("phase from each window", "unwrap afterwards"):
        page.guard(
            f"{other} costs Phase (U)", unwrapped["our reading"] - unwrapped[other], above=0.07
        )
    separate = accuracy["Table 2", "clean", "Polar (W)"]
    moved = abs(separate["equal rms"] - separate["our reading"])
    page.guard("scaling hardly matters with separate encoders", moved, below=0.1)
    wrapped = accuracy["Table 2", "clean", "Phase (W)"]
    page.guard("no reading lets wrapped phase learn in Table 2", wrapped.max(), below=0.35)

# %% [markdown]
# Compare each row with “our reading”, and allow for luck. Under “phase from each window” the magnitude's input differs only by rounding, and its accuracy at 0 dB can still move by 0.2. Four effects stand out.
#
# - **Scaling decides the table.** At equal rms, Polar (W) is cured, and in noise magnitude and the rectangular formats collapse. A likely cause: at one scale for all maps, a network can learn that much power means much motion, and noise adds power. Dividing each map by its own peak hides the power.
# - **Augmentation cures Polar (W) too,** because it stops the memorising. The paper's most striking row needs both a phase much larger than the magnitude *and* a network that is free to memorise.
# - **It matters where the noise is added.** Noise on the map is much harsher on magnitude, since all of it falls inside the band that we show. The range gate also costs accuracy at 0 dB, probably because a network trained on cleaner maps has never seen a high noise floor.
# - **It matters how the phase is unwrapped.** Counted from each window, it gains a steep ramp in each row, and its accuracy falls. Unwrapped afterwards, it [miscounts the turns](02_formats.ipynb), though more at our 64 columns than at the paper's 128.

# %% tags=["hide-input", "nbval-ignore-output"]
if study.has_phase:
    draw_readings(
        "Table 2",
        "The same for Table 2. On clean recordings, augmentation lifts most formats. Otherwise only the unwrapped phase depends much on the reading.",
        "Two shaded tables of accuracy. The clean one has nearly equal rows, and the one at 0 dB does not.",
    )

# %% [markdown]
# With separate encoders, the scaling no longer matters on clean recordings, and no reading lets wrapped phase learn. The 0 dB table is as changeable as before. The rank correlations sum up both tables in four numbers for each reading.

# %% tags=["hide-input", "nbval-ignore-output"]
if study.has_phase:
    fig, ax = plots.figure(height=1.3 + 0.27 * len(ranks))
    plots.matrix(
        ax, ranks.values, list(ranks.index), columns=list(ranks), signed=True, aspect="auto"
    )
    ax.set_xticks(range(4), ranks.columns, rotation=0, ha="center")
    page.figure(
        fig,
        "The rank correlation of each column with the published one. With one network a cell, differences of 0.2 can be luck, and more at 0 dB.",
        alt="A shaded table of rank correlations for each reading. That of equal rms is near zero or negative for Table 1 at 0 dB.",
    )
    page.save(ranks.rename_axis("reading").reset_index(), "doppler_ranks")
    rms = ranks.loc["equal rms", "Table 1, 0 dB"]
    page.guard("at equal rms the noisy column is unlike the paper's", rms, below=0.3)
    ours = ranks.loc["our reading", "Table 1, 0 dB"]
    page.guard("under our reading it is like the paper's", ours, above=0.6)

# %% [markdown]
# **One unreported detail can take a column from close agreement to none.** The paper's tables are credible, since a plain reading of its text gives their pattern. But their ranking holds only for one scaling and one way of adding noise.
#
# We cannot know that the authors did what we did: several readings come about equally near.
#
# ## New recordings, or new people?
#
# In the Glasgow data each person repeats each activity three times. Split the recordings at random, and three times out of four the network has already seen *this person* do *this activity* in *this room*. A fall detector in someone's home
# gets no such preview.
#
# The remedy is to split by **group**: all recordings of one person go to the same side. (In other data a group may be a session or a site.) The paper does not say how it split. An interval then treats a *group* as
# the unit, since twenty recordings of one person tell us less than one each of twenty people.

# %% tags=["nbval-ignore-output"]
at_random = study.single(["Magnitude"])["Magnitude"].correct()
splits = {("Magnitude", "random split"): proportion(at_random)}
if study.why_no_group_split:
    page.say(f"A split by group is not testable on these data: {study.why_no_group_split}.")
else:
    by_group = study.single(["Magnitude"], by_group=True)["Magnitude"].correct()
    people = recordings.group[study.split(by_group=True).test]
    splits["Magnitude", "split by group"] = proportion(by_group, people)
    page.guard("new people cost little", at_random.mean() - by_group.mean(), below=0.05)

# %% tags=["hide-input", "nbval-ignore-output"]
from radarxai.results.folder import kept_table

page.save(tabulate(splits), "doppler_splits")
stored = {"Glasgow magnitudes": "glasgow-magnitude", "BumbleBee": "bumblebee"}
page.table(
    pd.concat(
        [tabulate(splits).assign(row="This run")]
        + [kept_table(run, "doppler_splits").assign(row=name) for name, run in stored.items()]
    ),
    "The accuracy of the magnitude network under both splits.",
    data=f"first row {study.stamp.data}; the others measured",
)
glasgow = kept_table("glasgow-magnitude", "doppler_splits").set_index("column")["ours"]
drop = glasgow["random split"] - glasgow["split by group"]
page.guard("new people cost several points on Glasgow", drop, above=0.03)

# %% [markdown]
# Simulated people are so alike that meeting new ones costs next to nothing. On the measured Glasgow magnitudes the accuracy falls by several points, although the test set is so small that the intervals overlap.
# On BumbleBee the split makes no clear difference. Report the split that matches the use.
#
# ## The length of the recording gives walking away
#
# Glasgow's walks last 10 or 20 seconds and nearly everything else lasts 5. Resampling each recording to the same
# number of columns seems to hide that. But a squeezed map keeps traces of its length. Its unwrapped phase has had longer to drift, and its columns lie further apart in time.
#
# A network that used these traces would be right for the wrong reason, which is called a **shortcut**. On real
# signatures we could not tell, since walking is easy to recognise anyway. So we remove the person. Every recording is
# replaced by pure noise *of the same length*, and keeps its label. Any skill that is left must come from the length.
#
# First, here is what squeezing does to 5, 10 and 20 seconds of noise.

# %%
from radarxai.doppler import Transform, doppler_time, simulate
from radarxai.doppler.transform import complex_noise

rng = np.random.default_rng(0)
empty = replace(
    simulate(people=1).take([0, 1, 2]),
    data=[complex_noise((n,), rng) for n in (5000, 10000, 20000)],
)
squeezed = doppler_time(empty, Transform(64, length="squeeze"))

# %% tags=["hide-input"]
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
    "An empty room, squeezed into 64 columns. The magnitudes are hard to tell apart. The unwrapped phase wanders at random, and the longer the recording, the further it gets. In the longer recordings, the two rows beside zero drift steadily, because the clutter filter leaves a gap between them.",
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
duration = {}
if lengths_differ:
    draws = np.random.default_rng(seed)
    noise = [complex_noise(signal.shape, draws).astype(np.complex64) for signal in recordings.data]
    empty_room = quick.on(replace(recordings, data=noise))
    for length, label in [("cut", "cut to one length"), ("squeeze", "squeezed")]:
        for name, run in empty_room.under(length=length).single(["Magnitude", "Phase (U)"]).items():
            duration[name, label] = spots_the_longest(run)

# %% tags=["hide-input", "nbval-ignore-output"]
if lengths_differ:
    page.table(
        tabulate(duration),
        f"Balanced accuracy for “{classes[longest]}”, from noise alone. Guessing gives 0.5.",
        save="doppler_duration",
    )
    page.guard("squeezed noise gives walking away", duration["Phase (U)", "squeezed"], above=0.8)
    extra = unwrapped["squeeze"] - unwrapped["our reading"]
    page.guard("squeezing adds little to Phase (U)", extra, below=0.08)
    page.guard("cut noise does not", duration["Phase (U)", "cut to one length"], below=0.65)
else:
    page.say("These recordings all have one length, so there is no such shortcut to test.")

# %% [markdown]
# **From squeezed noise alone, unwrapped phase finds the walks.** Cutting every recording to one length closes the shortcut, which is why we cut.
#
# The shortcut does not explain the paper's result for unwrapped phase, though. In the first figure, squeezing adds little to
# that format, because walking is easy to recognise anyway.
#
# ## What we found
#
# **How the input is scaled matters as much as its format: it decides whether wrapped phase ruins a network, and which formats survive noise.**
#
# That is on simulated recordings. So report your scaling and your noise. When a result does not reproduce, try the other readings, show them all, and confirm the nearest on fresh data.
#
# Two more choices can flatter a network. On the measured Glasgow magnitudes, a random split scores several points above a split by person. And squeezed recordings give walking away by their length alone. To find such a shortcut, remove what should matter and see whether the network still succeeds.
#
# The [scorecard](../beyond/scorecard.ipynb) collects this part's verdicts. Two later chapters go beyond the paper, with [a network made for complex maps](../beyond/03_phase.ipynb) and [a better classifier](../beyond/04_recipe.ipynb).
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
