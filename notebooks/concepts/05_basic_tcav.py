# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
#   radarxai:
#     needs:
#     - sequences
#     - concept sets
# ---

# %% [markdown]
# # TCAV of basic concepts
#
# We have a detector, twelve concepts and a way to test them. In the paper, each class scores high on its own four
# concepts: cars on high brightness, high striping, large size and thick, and so on down to pedestrians. The authors find that “consistent with our visual
# analytical experience”. They also note two blemishes: pedestrians score high on medium size and thin too, and at the encoder every concept scores. We run
# the same experiment, and check what the instrument is able to tell us. We probe their four layers: the deepest, `ir_block4`, which they call “the encoder”, and `up_conv3`, `conv_head1` and `conv_head2` in the decoder.
#
# ```{admonition} In this chapter
# - You will apply TCAV to a detector, rebuild the paper's Fig. 6 to 8 (Section 5.3.1), and use controls to learn what they can show.
# - You need [The RECORD detector](02_detector.ipynb), [TCAV from scratch](03_tcav.ipynb) and [Basic concepts](04_basic.ipynb).
# - It trains nothing, and takes about a minute and a half.
# ```

# %% tags=["parameters"]
profile = "laptop"  # or "smoke" or "paper"
rod2021 = None  # simulated; or the folder of the ROD2021 download
record_weights = None  # the book's detector; or the path of a checkpoint
concepts = None  # the twelve basic concepts; or the path of your own table
seed = 0
device = "auto"
retrain = False  # load the networks that come with the book; or train them

# %% tags=["nbval-ignore-output"]
from functools import partial

import numpy as np
import pandas as pd

from radarxai import plots
from radarxai.coursework import check
from radarxai.experiments.concepts import ConceptStudy
from radarxai.experiments.explainer import Explainer, paper_names
from radarxai.rangeangle import CLASSES
from radarxai.results.claims import Claim
from radarxai.results.page import Page
from radarxai.settings import Settings

settings = Settings(
    profile=profile,
    seed=seed,
    device=device,
    retrain=retrain,
    rod2021=rod2021,
    record_weights=record_weights,
    concepts=concepts,
)
study = ConceptStudy(settings)
page = Page(study.stamp)
explainer = Explainer(study)  # chooses the inputs and the random pool
page.say(study.origin_of("detector"))


# %% [markdown]
# ## Three things that the paper does not say
#
# **What is a class's logit?** TCAV was made for classifiers, which give one number for “car”. RECORD gives 16,384. We take the one that decides
# whether this car is reported: the car map's logit in the cell of its label.


# %%
def logit_at_object(logits, label, cells):  # (batch, 3, 128, 128), a class's name, (batch, 2)
    return logits[range(len(cells)), CLASSES.index(label), cells[:, 0], cells[:, 1]]


# %% [markdown]
# **What is fed in?** A concept's example is one map, but the detector reads a window. We give it the window that ends at that frame.
#
# **What is random?** Objects of any class and level, drawn like the concepts' own examples. Pure noise would be a poor contrast, since every CAV would then mean
# “there is an object”. The detector was trained on none of these sequences. Examples within two seconds of one sequence form a **burst**, and the test
# shuffles whole bursts.

# %% tags=["nbval-ignore-output"]
from radarxai.concepts import tcav

sets = pd.concat([study.concept_sets, explainer.controls])
first = sets[sets["concept"] == sets["concept"].iloc[0]]  # one concept, to see the call
arguments = explainer.arguments(first) | {"layers": ["decoder.up_conv3"], "output": logit_at_object}
one = tcav(**arguments, permutations=0)
print(
    one[["concept", "target", "score", "sensitivity", "cav_accuracy"]]
    .round(3)
    .to_string(index=False)
)

# %% [markdown]
# We have added three sets that the paper does not have. “Any car” is simply a set of cars, and likewise for the other classes. If anything matters for detecting
# cars, being a car does. These **positive controls** show what a true finding looks like with this instrument.
#
# ## The paper's figures

# %% tags=["nbval-ignore-output"]
table = paper_names(tcav(**explainer.arguments(sets)))  # all sets, at the paper's four layers

# %% tags=["hide-input", "nbval-ignore-output"]
from radarxai.rangeangle.basic import OWNER

owner = OWNER | {f"any {label}": label for label in CLASSES}
page.figure(
    plots.tcav_grid(table, owner),
    "Our version of the paper's Fig. 8, 7 and 6 in one, with our controls at the bottom. A box marks each set under its own class, where the paper finds high scores for its concepts. Orange means that a concept raises the class's logit for most inputs, and purple that it lowers it.",
    alt="Three heat maps of TCAV scores, one for each class, with concepts as rows and four layers as columns.",
)


# %% tags=["hide-input", "nbval-ignore-output"]
def tally(table):
    control = table["concept"].str.startswith("any ")
    basic = table[~control]
    own = table[control & (table["concept"].map(owner) == table["target"])]
    framed = basic[(basic["concept"].map(owner) == basic["target"]) & (basic["layer"] != "encoder")]
    leaning = (framed.groupby("concept")["score"].mean() > 0.5).sum()
    agree = f"In the decoder, {leaning} of {framed['concept'].nunique()} concepts score above 0.5 for the class that the paper ties them to. "
    return agree * bool(len(framed)) + (
        f"Of the {len(basic)} scores of concepts, {(basic['p_ttest'] <= 0.05).sum()} pass the t-test. {(basic['p_value'] <= 0.05).sum()} pass "
        f"the permutation test singly, where chance alone would pass {len(basic) / 20:.0f}, and {basic['significant'].sum()} after the correction. "
        f"Of the {len(own)} boxed controls, {(own['significant'] & (own['sensitivity'] > 0)).sum()} pass it with the expected sign, "
        f"and {(own['significant'] & (own['sensitivity'] < 0)).sum()} with the opposite one."
    )


page.say(tally(table))
page.table(table, "All scores, on whole feature maps.", save="basic_tcav", fold=True)

# %% [markdown]
# The paper shows only scores that pass the t-test, so every cell with a dagger would be a bar in its figures. We saw in the toy what a dagger is worth.
#
# ## Is there a concept in the CAV?
#
# A CAV can only be as good as the classifier behind it. The paper does not report how well its classifiers do on examples that they were not fitted on.

# %% tags=["nbval-ignore-output"]
centred = explainer.arguments(sets, centred=True)  # this variant is explained below
sharp = paper_names(tcav(**centred, cav="means", statistic="strength"))

# %% tags=["hide-input", "nbval-ignore-output"]
names = list(table["concept"].unique())
fig, axes = plots.figure(1, 2, height=1.2 + 0.2 * len(names), sharex=True, sharey=True)
for ax, (title, found) in zip(
    axes,
    {"whole maps, linear classifier": table, "centred objects, difference of means": sharp}.items(),
    strict=True,
):
    for marker, (layer, part) in zip("os^v", found.groupby("layer", sort=False), strict=True):
        accuracy = part.groupby("concept")["cav_accuracy"].first()[names]
        ax.plot(
            accuracy,
            range(len(names)),
            marker,
            ms=5,
            color="black",
            fillstyle="full" if layer == "encoder" else "none",
            label=layer,
        )
    ax.axvline(0.5, color=plots.GREY, linestyle=":")
    ax.set(
        title=title,
        xlabel="held-out accuracy of the CAV",
        xlim=(0.3, 1),
        ylim=(len(names) - 0.5, -0.5),
    )
    ax.set_yticks(range(len(names)), names)
    ax.grid(axis="y")
fig.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
page.figure(
    fig,
    "How well each CAV tells its concept from random examples; the dotted line is guessing. The right panel is the variant of the next section. Where a third of the pool has the concept too, even a perfect CAV reaches only 0.83: it is right on all of the concept and two thirds of the pool.",
    alt="Held-out CAV accuracy for each concept at four layers, in two panels.",
)

# %% [markdown]
# Where the accuracy is near guessing, there is no concept in the CAV, and its score describes an accident. The detector may simply not represent the concept. Or the set may
# show it only weakly: we measured it on one chirp, the detector reads several frames, and [echoes fade](01_maps.ipynb). Two more things bear on the scores, whatever the sets.
#
# **Position.** A layer's activations are a map too. An object lights up only a few cells, and different ones in each example. A linear classifier has a separate weight
# for each cell, so what it learns about a large echo at 8 m is no use at 15 m. And the gradient is concentrated on the cell of one object. The score then depends on
# whether the concept's examples happened to lie *where the inputs do*.
#
# **A linear head.** After `conv_head1` come only linear steps. There, and at `conv_head2`, which is the output itself, the gradient does not depend on what the input
# holds, only on which cell we asked about. Two of the paper's four layers can therefore tell us where the concept's examples raised the confidence maps, and nothing more.
#
# ## A sharper instrument
#
# We can remove position. A convolution treats all places alike, so we roll every window round until its object lies in the middle. Two more changes help.
#
# - **The CAV** becomes the plain difference of the two sets' means. A classifier plays down any direction in which the pool varies much. The pool holds all
#   three classes, so the directions that we care about are among those.
# - **The test** also counts how *far* apart the two means are, and not only in which direction.
#
# We picked this variant among ten, by how many controls it found on the simulated data. So there, its controls are no independent check of it.

# %% tags=["hide-input", "nbval-ignore-output"]
page.figure(
    plots.tcav_grid(sharp, owner),
    "The same experiment with centred objects and the difference of means. All gradients now lie at one place, so scores are more extreme, and at the last two layers each run gives 0 or 1.",
    alt="Three heat maps of TCAV scores for centred objects.",
)

# %% tags=["hide-input", "nbval-ignore-output"]
page.say(tally(sharp))
found = sharp[sharp["significant"] & ~sharp["concept"].str.startswith("any ")]
for (concept, target, helps), part in found.groupby(
    ["concept", "target", found["sensitivity"] > 0], sort=False
):
    page.say(
        f"“{concept.capitalize()}” {'raises' if helps else 'lowers'} the logit of {target}s, at {', '.join(part['layer'])}."
    )
page.table(sharp, "All scores, for centred objects.", save="basic_tcav_centred", fold=True)

# %% [markdown]
# If the controls pass and a concept does not, the instrument works and that concept's effect is too small for it, or absent. A score of 1.00 without a star is a hint and no more. If a concept does pass, remember
# [what came with it](04_basic.ipynb): a set of large echoes is also a set with many cars.
#
# ## The paper's claims
#
# We judge the claims on the first variant, which is our plainest reading of the paper. They need intervals, and the spread between runs cannot supply one, because all runs share their examples. So we cut each
# set into five parts that share no burst, and repeat the experiment on each. A fifth of the examples gives a noisier CAV, which pulls scores towards 0.5. The pool, the
# inputs and the detector stay the same, so their luck is not counted.

# %% tags=["nbval-ignore-output"]
from radarxai.experiments.explainer import lead
from radarxai.results.statistics import over_runs

parts = explainer.replicates(study.concept_sets)
known = parts[parts["concept"].isin(list(OWNER))]
encoder = known[known["layer"] == "encoder"]
decoder = known[known["layer"] != "encoder"]


def by_part(rows):
    return rows.groupby("part")["score"].mean()


def foreign(rows):
    return by_part(rows[rows["concept"].map(OWNER) != rows["target"]])


# %% tags=["nbval-ignore-output"]
claim = partial(Claim, paper="concepts", source="Section 5.3.1")
claims = []
for concept, label in [*OWNER.items(), ("medium size", "pedestrian"), ("thin", "pedestrian")]:
    rows = known[(known["concept"] == concept) & (known["target"] == label)]
    text = f"“{concept.capitalize()}” counts for detecting {label}s"
    name = f"tcav-{concept.replace(' ', '-')}-{label}"
    claims.append(claim(name, text, over_runs(by_part(rows) - 0.5)))
for label in CLASSES:
    text = f"{label.capitalize()}s score higher on their own basic concepts than on the others"
    own_lead = lead(known[known["target"] == label], OWNER)
    claims.append(claim(f"tcav-own-{label}", text, over_runs(own_lead)))

cars = decoder[decoder["target"] == "car"]
shown = cars.assign(score=((cars["p_ttest"] <= 0.05) & (cars["score"] > 0.5)).astype(float))
cyclist = encoder["target"] == "cyclist"
claims += [
    claim(
        "tcav-foreign-encoder",
        "Other classes' concepts score higher at the encoder than in the decoder",
        over_runs(foreign(encoder) - foreign(decoder)),
    ),
    claim(
        "tcav-decoder-sharper",
        "The decoder tells a class's concepts from the others better than the encoder",
        over_runs(lead(decoder, OWNER) - lead(encoder, OWNER)),
    ),
    claim(
        "tcav-car-t-test",
        "Cars' own concepts pass the t-test in more of the decoder than the others",
        over_runs(lead(shown, OWNER)),
    ),
    claim(
        "tcav-encoder-high",
        "At the encoder, concepts of every kind score high",
        over_runs(by_part(encoder) - 0.5),
    ),
    claim(
        "tcav-encoder-cyclist",
        "At the encoder, cars and pedestrians score higher than cyclists",
        over_runs(by_part(encoder[~cyclist]) - by_part(encoder[cyclist])),
    ),
]

# %% tags=["hide-input", "nbval-ignore-output"]
own = table[table["concept"] == "any " + table["target"]].groupby("target")["score"].mean()
for label in own.index[own <= 0.5]:
    page.say(
        f"Even the control “any {label}” scores only {own[label]:.2f} for {label}s in this variant. So the verdicts on {label}s judge the instrument more than the concepts."
    )
page.claims(
    claims,
    "The claims of Section 5.3.1. Each holds if its value is above zero: a score less 0.5, as the mean over the four layers, or the difference of two such means or shares. We do not have the paper's figures, so there are no published values.",
)

# %% [markdown]
# The paper explains its high scores at the encoder by calling that layer primitive. There is another reading. It is the *deepest* layer, and it lies beside two skip
# connections, so it need not carry the class at all. If it mainly reports that an object is there, any set of conspicuous objects will raise every class's logit alike. Look for
# rows whose encoder cell has the same colour in all three panels, and for a control with the wrong sign there.
#
# None of this shows that the paper is wrong about its own detector. Its sets were picked by eye, and may be much purer than ours. But scores and a t-test alone cannot show that it is right.
#
# ## Exercises

# %% [markdown]
# ```{exercise} Average the position away
# :label: basic-tcav-pooled
#
# *Implementation; easy; 10 minutes.*
#
# The usual cure for position is to average each channel over the map. Call `tcav(**explainer.arguments(explainer.controls), pooling="mean")`. Why does that weaken the test?
# ```
#
# ```{solution-start} basic-tcav-pooled
# :class: dropdown
# ```
#
# Each layer is left with a few numbers, and `conv_head2` with three. In so few dimensions a random direction often lies close to the gradient, so no direction is a surprise. Pooling also mixes the few cells of
# the object with thousands of empty ones.

# %% tags=["nbval-ignore-output"]
if len(explainer.controls) >= 15:
    pooled = paper_names(tcav(**explainer.arguments(explainer.controls), pooling="mean"))
    own = pooled[pooled["concept"].map(owner) == pooled["target"]]
    print(
        own.pivot_table("p_value", "concept", "layer", sort=False, dropna=False)
        .round(3)
        .to_string()
    )

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} How many shuffles?
# :label: basic-tcav-many
#
# *Derivation; easy; 10 minutes.*
#
# The paper's figures hold 12 concepts × 3 classes × 4 layers = 144 scores. To keep the chance of even one false finding at 5%, the smallest p-value must be at most 0.05 / 144. How many shuffles does that take? If the concept and the pool have equally many bursts, and the test counts either sign, how many must each have?
#
# Set `shuffles` and `bursts`.
# ```
#
# ```{solution-start} basic-tcav-many
# :class: dropdown
# ```
#
# With $N$ shuffles the smallest p-value is $1 / (N + 1)$. And $k$ bursts a side can be chosen in only $\binom{2k}{k}$ ways, half of them mirror images of the others.

# %%
from math import comb

shuffles = round(144 / 0.05) - 1
bursts = next(k for k in range(1, 20) if comb(2 * k, k) / 2 > shuffles)
check("basic-tcav-many", shuffles, bursts)

# %%
print(f"{shuffles:,} shuffles, and {bursts} bursts a side")

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Concept or class?
# :label: basic-tcav-mix
#
# *Interpretation; hard; 25 minutes.*
#
# Suppose the detector ignored our concepts and only the mix of classes in each set counted. Predict the sensitivities of `sharp` at `conv_head2` from that mix and the controls, and compare. What
# experiment would settle the matter?
# ```
#
# ```{solution-start} basic-tcav-mix
# :class: dropdown
# ```
#
# Under that hypothesis a set acts on a class roughly as the sum of the controls, each weighted by its class's share of the set. A high correlation means that the mix explains the figure, and
# the concept need not. To settle it, draw the pool with the same mix as the set, or better, change one physical property of the same scene and watch the output, as [a later chapter](../beyond/01_trust.ipynb) does.

# %% tags=["nbval-ignore-output"]
labelled = study.concept_sets.merge(study.survey, on=["sequence", "frame", "range_m"])
output = sharp.query("layer == 'conv_head2'").pivot(
    index="concept", columns="target", values="sensitivity"
)
if labelled["concept"].nunique() > 2:
    mix = pd.crosstab(labelled["concept"], "any " + labelled["label"], normalize="index")
    predicted = mix @ output.reindex(mix.columns).fillna(0)
    print(
        f"correlation {np.corrcoef(predicted.to_numpy().ravel(), output.loc[mix.index].to_numpy().ravel())[0, 1]:.2f}"
    )

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ## Summary
#
# - A detector needs a choice of scalar before TCAV applies. The logit at the object's cell is the natural one.
# - On whole feature maps a CAV mixes the concept with position. At the last two layers it only compares confidence maps in the input's cell.
# - Report held-out accuracy, and run positive controls. Without them neither a finding nor its absence can be read.
# - The paper, too, finds hand-picked concepts too vague, and goes on to [discover better ones](06_autoencoder.ipynb).
