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
# # The multi-domain network
#
# Magnitude and phase look nothing alike, so filters that suit one may not suit the other. The paper's
# answer (Section 4.3) is to give each representation its own encoder, and to train all five together.
# It reports two gains. Training together lifts magnitude from **0.856 to 0.920**, and adding unwrapped phase lifts it to **0.938**.
# Are these gains real? If the second is, the many radar classifiers that discard phase are giving up accuracy.
#
# ```{admonition} In this chapter
# - You will build the multi-domain network, rebuild Table 2, and test both gains: paired, over several seeds, and against a control.
# - You need [One network for each format](03_single.ipynb).
# - It runs in about six minutes on two cores.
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
import torch

from radarxai import plots
from radarxai.coursework import check
from radarxai.experiments.doppler import DopplerStudy
from radarxai.progress import progress
from radarxai.results.claims import Claim
from radarxai.results.page import Page
from radarxai.settings import Settings

settings = Settings(profile=profile, seed=seed, device=device, doppler_data=doppler_data)
study = DopplerStudy(settings)
page = Page(study.stamp)

# %% [markdown]
# ## Five encoders, two at a time
#
# Each encoder $E_m$ is the last chapter's network without its head, and turns one representation $x_m$
# into 128 numbers. The embeddings are added, and one linear head $W$ turns the sum into class scores:
#
# $$\text{scores} = W \sum_{m \text{ in use}} E_m(x_m).$$
#
# If all five took part in every step, the network could lean on the easiest and let the others idle. So at
# each step the sum takes **two of the five, drawn at random**. An encoder then learns in two steps out of
# five, and the paper makes up for it with 125 epochs in place of 50.

# %% tags=["hide-input"]
from radarxai.doppler.formats import REPRESENTATIONS

page.figure(
    plots.multi_domain_diagram(REPRESENTATIONS, active=(2, 4)),
    "One training step of the multi-domain network, after the paper's Fig. 3. This step drew magnitude and unwrapped phase; the dashed encoders sit it out.",
    alt="Five inputs, each with an encoder. Two are active, and their embeddings are added and passed to a linear head.",
    data="the paper's architecture",
)

# %%
from radarxai.doppler.networks import MultiDomain

net = MultiDomain(channels=5, classes=6)  # untrained: a list of encoders, and a head


def forward(x, chosen):
    return net.head(sum(net.encoders[r](x[:, [r]]) for r in chosen))


x = torch.randn(4, 5, 128, 128)
torch.manual_seed(0)
mine = forward(x, chosen=torch.randperm(5)[:2].tolist())
torch.manual_seed(0)
torch.testing.assert_close(net(x), mine)  # the package's training step is the same

# %% [markdown]
# Because the head is linear, it makes no difference whether we add before it or after it:
# $W(a + b) = Wa + Wb$. We call one encoder's class scores its **vote**, and a format's scores are the sum of its encoders' votes.
# So one trained network can be read through all eleven formats. (This needs a head without a bias, which
# would otherwise count once in $W(a+b)$ and twice in $Wa + Wb$. Ours has none.)

# %%
net.eval()
torch.testing.assert_close(forward(x, [2, 4]), forward(x, [2]) + forward(x, [4]))

# %% [markdown]
# ## Table 2
#
# We train one multi-domain network for each seed, and test it in every format.

# %% tags=["nbval-ignore-output"]
from radarxai.experiments.doppler_claims import TABLE_2, beside, guesser, pattern_claims

multi = study.multi()  # scores are (seeds, test recordings, representations, classes)
runs = multi.formats() if study.has_phase else {}  # the same, added up for each format
table2 = beside(runs, TABLE_2)
patterns = pattern_claims(runs, TABLE_2, "Table 2")
guessing = guesser(multi)

# %% tags=["hide-input", "nbval-ignore-output"]
if not study.has_phase:
    page.say("These data have no phase, so nothing in this chapter is testable on them.")
page.figure(
    plots.intervals(
        table2, label="test accuracy", line=guessing.correct().mean(), line_label="guessing"
    ),
    "Table 2, ours and the paper's. All rows come from the same networks, read through different encoders.",
    alt="Our accuracy with its interval and the published accuracy for eleven formats of the multi-domain network, clean and at 0 dB.",
)
page.table(table2, "The numbers behind the figure.", save="doppler_table2", fold=True)

# %% tags=["hide-input", "nbval-ignore-output"]
accuracy = table2.set_index(["row", "column"])["ours"]
if study.has_phase:
    page.say(
        f"Our ranking correlates with the paper's at {patterns[0].ours} on clean recordings, and at {patterns[1].ours} at 0 dB."
    )
    for pattern in patterns:
        page.guard("the formats rank much as in the paper", pattern.ours, above=0.65)
    page.guard("Polar (W) has recovered", accuracy["Polar (W)", "clean"], above=0.75)
    page.guard("wrapped phase stays at chance", accuracy["Phase (W)", "clean"], below=0.25)

# %% [markdown]
# **The order is again much like the paper's,** and so is the main change from Table 1: Polar (W) has recovered. But our networks lose more at 0 dB, and both phases are weaker. Wrapped phase stays at chance, where the paper's reaches 0.616.
#
# ## Why Polar (W) recovers
#
# In one encoder, the large values of the phase [hid the magnitude](03_single.ipynb) in the first layer. Here the two meet only at the end, as votes, after each encoder's batch normalisation has taken out its units.
#
# So which vote is the stronger? A vote's **margin** is its score for the true class less its best score for any other. It is positive if the encoder alone is right.


# %% tags=["nbval-ignore-output"]
def margin(name):
    """(seeds, recordings)"""
    scores = runs[name]["clean"]
    true = np.eye(scores.shape[-1], dtype=bool)[multi.target]
    return scores[:, true] - np.where(true, -np.inf, scores).max(axis=-1)


margins = {name: margin(name).ravel() for name in ("Magnitude", "Phase (W)") if name in runs}

# %% tags=["hide-input", "nbval-ignore-output"]
if study.has_phase:
    fig, ax = plots.figure(height=2.4)
    edges = np.histogram_bin_edges(np.percentile(list(margins.values()), [0.2, 99]), 60)
    for name, values in margins.items():
        ax.hist(values, edges, alpha=0.6, color=plots.line_of(name)["color"], label=name)
    ax.axvline(0, color=plots.GREY, linestyle=":")
    ax.set(xlabel="margin of the encoder's vote: wrong to the left of zero", ylabel="votes")
    ax.legend()
    page.figure(
        fig,
        "The votes of two encoders on the test recordings. Wrapped phase is usually wrong, but by less than magnitude is right.",
        alt="Two histograms. Wrapped phase is a narrow heap just left of zero, and magnitude a wide one far to the right.",
    )
    stronger = np.median(np.abs(margins["Magnitude"])) / np.median(np.abs(margins["Phase (W)"]))
    page.guard("magnitude's vote is the stronger", stronger, above=1.5)

# %% [markdown]
# Now the magnitude has the stronger vote. Wrapped phase can overturn only its close calls, so Polar (W) no longer collapses, though it still lies some points below magnitude.
#
# ### Can wrapped phase be learned at all?
#
# Before we call the paper's 0.616 into doubt, we need a **positive control**: a setting in which learning from wrapped phase should succeed if it ever can.
#
# Our encoder memorises, so we make that impossible: each time a training map is used, it is shifted in time and its whole phase is turned, by random amounts. This is called **augmentation**. We give
# wrapped phase a network to itself, three times the epochs, and the paper's full 128 × 128 pixels, where neighbouring phases are more alike.

# %% tags=["nbval-ignore-output"]
from radarxai.results.statistics import gain, mcnemar, proportion, tabulate, wilson

sharp = study.under(augment=True).at_size(min(2 * study.profile.size, 128))
patient = sharp.single(["Phase (W)"], recipe=study.profile.patient)
if study.has_phase:
    learnt = proportion(patient["Phase (W)"].correct())
    page.say(f"Alone and with augmentation, wrapped phase scores {learnt}.")
    page.guard("wrapped phase can be learned", learnt, above=0.55)

# %% [markdown]
# It can, and well. **Wrapped phase looks like pure noise, and yet holds the activity,** as the paper says. But our multi-domain network never learns from it, under [any reading that we tried](07_choices.ipynb), augmentation
# included. So this row of Table 2 does not appear for us.
#
# ## Does training together lift magnitude?
#
# The paper's two magnitude figures differ in two ways. The multi-domain network had other encoders beside it, and it trained two and a half times as long. So our control is a network on magnitude alone that gets as many epochs.

# %% tags=["nbval-ignore-output"]
alone = {
    "alone, as in Table 1": study.single(["Magnitude"])["Magnitude"],
    "alone, trained as long": study.single(["Magnitude"], recipe=study.profile.multi)["Magnitude"],
}
trainings = alone | ({"with the other encoders": runs["Magnitude"]} if runs else {})
lift = tabulate({(how, "Magnitude"): proportion(run.correct()) for how, run in trainings.items()})

# %% tags=["hide-input", "nbval-ignore-output"]
page.table(
    lift,
    "Accuracy of magnitude. The paper has 0.856 in the first row and 0.920 in the last.",
    save="doppler_lift",
)
page.guard("the three are level", np.ptp(lift["ours"]), below=0.03)
page.guard("our magnitude starts high", lift["ours"][0], above=0.9)

# %% [markdown]
# Neither the other encoders nor the extra epochs lift our magnitude: the three are level. But our data are easier than Glasgow's. From so high a start, there is little or no room for the paper's lift of 0.064.
#
# ## Is a gain of 0.018 real?
#
# On 438 recordings, 0.920 and 0.938 are 403 and 411 right answers. Their intervals overlap widely.

# %%
print("magnitude:", wilson(403 / 438, 438))
print("Polar (U):", wilson(411 / 438, 438))

# %% [markdown]
# That alone does not dismiss the gain, because both were tested on the *same* recordings. Those that both
# get right, or both get wrong, say nothing about which is better. What counts is how many recordings the
# new format **won** and how many it **lost**. If the two were equally good, each of these would be a coin
# toss. **McNemar's test** gives the chance, the *p-value*, that fair coins would fall at least so unevenly.
# By custom, a value below 0.05 counts as evidence.
#
# The paper gives only the net gain of eight. Here is what that could have been:

# %%
for lost in range(6):
    print(f"won {lost + 8:2}, lost {lost}: p = {mcnemar(lost + 8, lost):.3f}")

# %% [markdown]
# So the published gain is evidence only if phase spoiled at most two recordings that magnitude had right. It may have; the paper does not say.
#
# To tell 0.018 from nothing, we need more networks and a larger test. A simulator can supply one: we record the same people on two more visits, and test on all of those recordings.

# %% tags=["nbval-ignore-output"]
from radarxai.doppler.transform import Maps

twice_as_many = study.with_seeds(2 * len(study.seeds)).multi()
large = twice_as_many
if doppler_data is None:
    visits = [study.on(study.simulated(visit=visit)).maps() for visit in progress((1, 2), "visits")]
    joined = Maps(
        np.concatenate([maps.values for maps in visits]),
        np.concatenate([maps.unwrapped for maps in visits]),
    )
    large = twice_as_many.tested_on({"clean": joined}, np.tile(study.recordings.target, 2))

# %% [markdown]
# The gain is the paired difference in accuracy between Polar (U) and magnitude. We take it on both tests.


# %% tags=["nbval-ignore-output"]
def phase_gain(tested):
    formats = tested.formats()
    return gain(formats["Polar (U)"].correct(), formats["Magnitude"].correct())


if study.has_phase:
    on_small_test = phase_gain(multi)
    on_large_test = phase_gain(large)

# %% tags=["hide-input", "nbval-ignore-output"]
from radarxai.results.folder import kept_table

if study.has_phase:
    gains = tabulate(
        {
            (f"{len(run.results)} networks, {len(run.target):,} recordings", ""): estimate
            for run, estimate in [(multi, on_small_test), (large, on_large_test)]
        }
    )
    page.save(gains, "doppler_phase_gain")
    real = kept_table("bumblebee", "doppler_phase_gain").tail(1)
    real = real.assign(row="Measured: BumbleBee", column="")
    page.figure(
        plots.intervals(
            pd.concat([gains, real]).assign(published=0.018),
            label="accuracy of Polar (U) less that of magnitude",
            line=0,
            line_label="no gain",
        ),
        "The gain from unwrapped phase. A test of the paper's size, in the first row, cannot tell the published gain from none.",
        alt="Three intervals. The first is wide. The second is narrow, lies near zero and leaves out the published gain. The third lies above the published gain.",
        data=f"{study.stamp.data}; last row measured",
    )
    page.say(f"In the large test, unwrapped phase changes the accuracy by {on_large_test}.")
    page.guard("the gain is smaller than the paper's", on_large_test.high, below=0.018)
    page.guard("phase helps on BumbleBee", real["low"].item(), above=0)
    page.guard("the interval is narrow", np.ptp(on_large_test), below=0.018)

# %% [markdown]
# **On clean simulated recordings, unwrapped phase adds next to nothing, and less than in the paper.** That fits [what it carries](02_formats.ipynb): the same echoes that the magnitude shows, less clearly.
#
# **But on the only measured phase that we have, there is a gain.** Counting people with the BumbleBee radar, unwrapped phase adds several points. There the magnitude is weak, and leaves the phase something to add. (In [a run with augmentation](../../book/measured.md#bumblebee-room-occupancy), the magnitude gained as much by itself.)
# So the gain depends on the data, and our simulated result does not refute the paper's.
#
# ### In noise it helps, but is that the phase?
#
# At 0 dB the paper's gain is 0.053, and Table 2 shows one for us too. But Polar (U) differs from magnitude in two ways. It sees the phase, and it has twice as many encoders. To credit the phase, it must help more than a second encoder on *magnitude*, which we borrow
# from the next seed's network.


# %% tags=["nbval-ignore-output"]
def with_second(name):
    """Right answers at 0 dB of each magnitude encoder, with the next seed's encoder of `name`."""
    formats = twice_as_many.formats()
    scores = formats["Magnitude"]["0 dB"] + np.roll(formats[name]["0 dB"], 1, axis=0)
    return scores.argmax(axis=-1) == multi.target


if study.has_phase:
    first = twice_as_many.formats()["Magnitude"].correct("0 dB")
    control = tabulate(
        {
            (f"a second encoder, on {name}", "gain at 0 dB"): gain(with_second(name), first)
            for name in ("Magnitude", "Phase (U)")
        }
    )

# %% tags=["hide-input", "nbval-ignore-output"]
if study.has_phase:
    page.table(control, "What a second vote adds in noise.", save="doppler_second_opinion")
    page.guard("phase helps in noise", control["ours"][1], above=0.01)
    page.guard("a second magnitude may help too", control["ours"][0], above=0)
    page.guard("the control is unsteady", control["high"][0] - control["low"][1], above=0)

# %% [markdown]
# A second encoder on phase helps. One on magnitude may help too: each encoder [reacts to unfamiliar noise](03_single.ipynb) in its own way, so two can be steadier than one. The two intervals overlap widely, so we cannot say how much of the gain is due to the phase.
#
# ## The paper's conclusions
#
# We judge each as a paired difference in accuracy, on the largest test that we have for it. First come the two gains, the second also in noise.

# %% tags=["nbval-ignore-output"]
from radarxai.experiments.doppler_claims import at_chance, ordering

many = twice_as_many.formats() if study.has_phase else {}
on_large = large.formats() if study.has_phase else {}
beats = partial(ordering, source="Section 4.3")

# %% tags=["nbval-ignore-output"]
on_gains = [
    beats(
        "multi-lifts-magnitude",
        "Multi-domain training lifts magnitude above a network trained alone for as long (gain in accuracy)",
        better=runs.get("Magnitude"),
        worse=alone["alone, trained as long"],
        published=0.920 - 0.856,
    ),
    beats(
        "phase-helps",
        "Adding unwrapped phase to magnitude helps in the multi-domain network (gain in accuracy)",
        better=on_large.get("Polar (U)"),
        worse=on_large.get("Magnitude"),
        published=0.938 - 0.920,
    ),
    beats(
        "phase-helps-in-noise",
        "Adding unwrapped phase to magnitude helps at 0 dB in the multi-domain network (gain in accuracy)",
        better=many.get("Polar (U)"),
        worse=many.get("Magnitude"),
        condition="0 dB",
        published=0.916 - 0.863,
    ),
]

# %% [markdown]
# Three more compare other formats. If our wrapped-phase encoder only guesses, the harm that it does says nothing about the paper's, which had learned.

# %% tags=["nbval-ignore-output"]
unlearnt = study.has_phase and at_chance(runs["Phase (W)"].correct(), multi)
on_formats = [
    beats(
        "polar-beats-rectangular",
        "Polar (U) beats Rectangular in the multi-domain network (gain in accuracy)",
        better=on_large.get("Polar (U)"),
        worse=on_large.get("Rectangular"),
        published=0.938 - 0.904,
    ),
    beats(
        "wrapped-harms-multi",
        "Wrapped phase harms magnitude in separate encoders (loss of accuracy)",
        better=runs.get("Magnitude"),
        worse=runs.get("Polar (W)"),
        published=0.920 - 0.911,
        untestable="our wrapped-phase encoder learned nothing" if unlearnt else "",
    ),
    Claim(
        "wrapped-beats-guessing",
        "Wrapped phase beats guessing in the multi-domain network (gain in accuracy)",
        gain(runs["Phase (W)"].correct(), guessing.correct()) if study.has_phase else None,
        paper="doppler",
        source="Section 4.3",
        published=0.616 - 312 / 1752,
    ),
]

# %% tags=["hide-input", "nbval-ignore-output"]
page.claims([*patterns, *on_gains, *on_formats], "The claims of Section 4.3.")
if study.has_phase:
    page.guard("Polar (U) beats Rectangular", on_formats[0].ours, above=0)

# %% [markdown]
# The table's pattern, the gain in noise and the lead of Polar (U) over Rectangular appear. The two gains on clean recordings do not.
#
# ## What we found
#
# **A second encoder, on unwrapped phase, helps in our noise test and on BumbleBee, and adds next to nothing on clean simulated recordings.**
#
# On clean simulated recordings we see neither of the paper's two gains. Phase does help in simulated noise and on the measured BumbleBee recordings, though some of that may come from having a second encoder.
#
# The formats rank as in Table 2, and separate encoders undo most of the harm that wrapped phase did. Wrapped phase itself can be learned, with augmentation, finer maps and longer training, but our multi-domain network does not learn it.
#
# Adding votes is the simplest way to combine them. The [next chapter](05_errors.ipynb) asks whether a cleverer one can do better.
#
# ## Exercises

# %% [markdown]
# ```{exercise} How often does a pair meet?
# :label: multi-pairs
#
# *Derivation; easy; 5 minutes.*
#
# In what share of the training steps are magnitude and unwrapped phase drawn *together*? How often is the
# format Pol-Rect (U) trained? Why does it work at all?
#
# Set `together` to the first share.
# ```
#
# ```{solution-start} multi-pairs
# :class: dropdown
# ```
#
# There are ten pairs, so one step in ten. No set of four is ever trained. It works because votes add: if
# every pair tends to vote for the right class, so does a sum of pairs.

# %%
from math import comb

together = 1 / comb(5, 2)
check("multi-pairs", together)


# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} The best of 31
# :label: multi-subsets
#
# *Implementation; medium; 15 minutes.*
#
# Five encoders have 31 non-empty subsets, and the paper reports eleven. Write `subset_accuracy(scores, truth, subset)` for scores of (recordings, encoders, classes) and a list of encoders.
# The first seed's test scores are `multi["clean"][0]`, with the classes `multi.target`. Its validation scores are `multi["validation"][0]`, with
# `study.recordings.target[study.split().validation]`. Find the subset that does best on the *test* recordings, and the one that does best on the *validation*
# recordings. Report the test accuracy of both. Which number may you publish?
# ```
#
# ```{solution-start} multi-subsets
# :class: dropdown
# ```
#
# Only the second. The two may agree in one run, but the first can never be the lower, so on average it is
# too high. The same caution applies, more mildly, to the best row of any table.


# %%
def subset_accuracy(scores, truth, subset):
    return np.mean(scores[:, subset].sum(axis=1).argmax(axis=1) == truth)


check("multi-subsets", subset_accuracy)

# %% tags=["nbval-ignore-output"]
from itertools import combinations

encoders = range(len(study.channels))
subsets = [list(s) for size in encoders for s in combinations(encoders, size + 1)]
answers = study.recordings.target[study.split().validation]
on_test = [subset_accuracy(multi["clean"][0], multi.target, s) for s in subsets]
on_validation = [subset_accuracy(multi["validation"][0], answers, s) for s in subsets]
print(f"chosen on test: {max(on_test):.3f}")
print(f"chosen on validation: {on_test[np.argmax(on_validation)]:.3f}")

# %% [markdown]
# ```{solution-end}
# ```
