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
# This yields its headline: adding unwrapped phase to magnitude lifts the accuracy from **0.920 to 0.938**.
# If that is real, the many radar classifiers that discard phase are leaving something on the table.
#
# ```{admonition} In this chapter
# - You will build the multi-domain network, rebuild Table 2, and test a small gain properly: paired,
#   over several seeds, and against a control.
# - You need [One network for each format](03_single.ipynb).
# - It runs in about two minutes on two cores, or four from an empty cache.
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
# $W(a + b) = Wa + Wb$. Each encoder casts a vote, and a format's scores are the sum of its encoders' votes.
# So one trained network can be read through all eleven formats. (This needs a head without a bias, which
# would otherwise count once in $W(a+b)$ and twice in $Wa + Wb$. Ours has none.)

# %%
net.eval()
torch.testing.assert_close(forward(x, [2, 4]), forward(x, [2]) + forward(x, [4]))

# %% [markdown]
# ## Training

# %% tags=["nbval-ignore-output"]
multi = study.multi()  # scores are (seeds, test recordings, representations, classes)
runs = study.multi_formats()  # the same, added up for each format

# %% tags=["hide-input", "nbval-ignore-output"]
if not study.has_phase:
    page.say(
        "These data have no phase, so the network has one encoder and is not the paper's. "
        f"It scores {runs['Magnitude'].correct().mean():.3f}, but Table 2 and its claims are not testable."
    )

# %% tags=["hide-input", "nbval-ignore-output"]
fig, (left, right) = plots.figure(1, 2, height=2.6)
plots.seed_curves(left, multi["train loss"], label="training", color=plots.GREY)
plots.seed_curves(left, multi["validation loss"], label="validation", color=plots.OURS)
left.set(ylabel="loss", ylim=(0, 2.5))
left.legend()
plots.seed_curves(right, multi["validation accuracy"], label="all encoders", color=plots.OURS)
right.set(ylabel="validation accuracy", ylim=(0, 1))
page.figure(
    fig,
    "Learning curves: the mean over the seeds, and their range. Training uses a random pair of encoders and validation uses all of them.",
    alt="Training and validation loss, and validation accuracy, of the multi-domain network against epoch.",
)

# %% [markdown]
# ## Table 2

# %% tags=["nbval-ignore-output"]
from radarxai.experiments.doppler_tables import accuracies
from radarxai.results.statistics import gain, mcnemar, paired_tests, tabulate, wilson

TABLE_2 = {  # as published: clean, and at 0 dB
    "Magnitude": (0.920, 0.863),
    "Phase (W)": (0.616, 0.461),
    "Phase (U)": (0.877, 0.760),
    "Polar (W)": (0.911, 0.861),
    "Polar (U)": (0.938, 0.916),
    "Real": (0.893, 0.856),
    "Imaginary": (0.895, 0.858),
    "Rectangular": (0.904, 0.893),
    "Pol-Rect (W)": (0.920, 0.909),
    "Pol-Rect (U)": (0.925, 0.918),
    "Pol-Rect (U&W)": (0.927, 0.906),
}
cells = accuracies(runs) if study.has_phase else {}  # one encoder is not the paper's network
numbers = table_claims(
    TABLE_2, ["clean", "0 dB"], cells, paper="doppler", source="Table 2", out_of=438
)
table2 = page.judge(numbers)

largest = np.bincount(study.recordings.target[study.split().train]).argmax()
guessing = np.tile(multi.target == largest, (len(study.seeds), 1))

# %% tags=["hide-input", "nbval-ignore-output"]
page.figure(
    plots.intervals(table2, label="test accuracy", line=guessing.mean(), line_label="guessing"),
    "Table 2 as a picture. All rows come from the same networks, read through different encoders. As in the last chapter, they were trained on clean recordings only, at equal rms.",
    alt="Our accuracy with its interval and the published accuracy for eleven formats of the multi-domain network, clean and at 0 dB.",
)

# %% tags=["hide-input", "nbval-ignore-output"]
page.claims(
    numbers, "Table 2: one multi-domain network, read through each format.", save="doppler_table2"
)

# %% [markdown]
# Two cautions carry over from the last chapter. A row that falls to the guessing line only at 0 dB may just have
# been surprised by the noise, and gaps between such rows say little. And the two phase rows depend on how the
# phase is computed, which [a later chapter](07_choices.ipynb) measures. They may also depend on what fills the
# pixels where nobody moves. In our maps that is noise, whose phase is random; without a clutter filter it could be
# leakage from strong echoes, whose phase is not. We have not tested this.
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
# So the published gain is evidence only if phase spoiled at most two recordings that magnitude had right.
# It may have; the paper does not say. For our own networks we can count.

# %% tags=["hide-input", "nbval-ignore-output"]
if study.has_phase:
    polar = runs["Polar (U)"].correct()
    magnitude = runs["Magnitude"].correct()
    page.table(
        paired_tests(polar, magnitude),
        "Polar (U) against magnitude, for each seed's network.",
        save="doppler_paired_phase",
    )
    change = gain(polar, magnitude)
    reading = (
        "It helps"
        if change.low > 0
        else "It harms"
        if change.high < 0
        else "That cannot be told from no change"
    )
    holds = "holds" if change.low <= 0.018 <= change.high else "excludes"
    page.say(
        f"Over all seeds, unwrapped phase changes the accuracy by {change}. {reading}, and the interval {holds} the paper's 0.018."
    )
else:
    page.table(
        tabulate({("Polar (U) against magnitude", "gain"): None}),
        "The paired test needs phase.",
        save="doppler_paired_phase",
    )

# %% [markdown]
# ## The paper's conclusions
#
# Again we restate them as differences. The last is sharper than the paper, which says only that adding the
# rectangular parts does not seem to help.


# %% tags=["nbval-ignore-output"]
def beats(better, worse, condition="clean"):
    if study.has_phase:
        return gain(runs[better].correct(condition), runs[worse].correct(condition))


claim = partial(Claim, paper="doppler", source="Section 4.3")
conclusions = [
    claim(
        "phase-helps",
        "Unwrapped phase improves on magnitude",
        beats("Polar (U)", "Magnitude"),
        published=0.938 - 0.920,
    ),
    claim(
        "phase-helps-in-noise",
        "Unwrapped phase improves on magnitude at 0 dB",
        beats("Polar (U)", "Magnitude", "0 dB"),
        published=0.916 - 0.863,
    ),
    claim(
        "wrapped-harms-multi",
        "Wrapped phase harms magnitude in separate encoders",
        beats("Magnitude", "Polar (W)"),
        published=0.920 - 0.911,
    ),
    claim(
        "wrapped-beats-guessing",
        "Wrapped phase alone beats guessing",
        gain(runs["Phase (W)"].correct(), guessing) if study.has_phase else None,
        published=0.616 - 312 / 1752,
    ),
    claim(
        "polar-beats-rectangular",
        "Polar (U) beats Rectangular",
        beats("Polar (U)", "Rectangular"),
        published=0.938 - 0.904,
    ),
    claim(
        "polar-beats-pol-rect",
        "Polar (U) beats Pol-Rect (U)",
        beats("Polar (U)", "Pol-Rect (U)"),
        published=0.938 - 0.925,
    ),
]

# %% tags=["hide-input", "nbval-ignore-output"]
page.claims(conclusions, "The conclusions of Section 4.3, as differences in accuracy.")

# %% [markdown]
# ## A control: phase, or just a second opinion?
#
# Polar (U) differs from magnitude in two ways. It sees the phase, and it has twice as many encoders. Two
# networks that vote often beat one, even when they see the same input, because they make different
# mistakes. To credit the phase, a second network on *phase* must help more than a second network on
# *magnitude*. The last chapter's networks let us try both: we add to each magnitude network the scores of
# another seed's. Unlike the paper's encoders, these were trained apart.

# %% tags=["nbval-ignore-output"]
single = study.single(["Magnitude", "Phase (U)", "Rectangular"])
first = single["Magnitude"]


def with_second(name):
    scores = first["clean"] + np.roll(single[name]["clean"], 1, axis=0)  # the next seed's network
    return scores.argmax(axis=-1) == first.target


# %% tags=["hide-input", "nbval-ignore-output"]
control = tabulate(
    {
        (f"plus a network on {name}", "gain over one magnitude network"): gain(
            with_second(name), first.correct()
        )
        if name in single
        else None
        for name in ("Magnitude", "Phase (U)", "Rectangular")
    }
)
page.figure(
    plots.intervals(control, label="change in test accuracy", line=0, line_label="no change"),
    "What a second, separately trained network adds. The top row is the control: it brings no new information. Each network serves in two pairs, so these intervals are somewhat too narrow.",
    alt="The change in accuracy, with intervals, from adding a second network on magnitude, unwrapped phase or rectangular input.",
)
page.table(control, "The numbers behind the figure.", save="doppler_second_opinion")
if study.has_phase:
    page.say(
        f"As a second network, unwrapped phase minus magnitude is {gain(with_second('Phase (U)'), with_second('Magnitude'))}."
    )

# %% [markdown]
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

# %% [markdown]
# ## Summary
#
# - With a linear head, each encoder casts a vote, and one network serves every format.
# - A gain of two points on 438 recordings is eight recordings. Judge it by wins and losses, over several seeds.
# - Before crediting a new input, try giving the old one the same extra capacity.
# - Adding votes is the simplest way to combine them. The [next chapter](05_errors.ipynb) asks whether a
#   cleverer one can do better.
