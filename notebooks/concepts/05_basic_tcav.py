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
# We have a detector, twelve concepts and a way to test them. In the paper, each class scores high on its own four concepts: cars on high brightness, high striping, large size and thick, and so on
# down to pedestrians. If that holds, the detector reads a map as a radar expert does. Does it?
#
# ```{admonition} In this chapter
# - You will make TCAV work on a detector, rebuild the paper's Fig. 6 to 8 (Section 5.3.1), and see which scores survive a permutation test.
# - You need [The RECORD detector](02_detector.ipynb), [TCAV from scratch](03_tcav.ipynb) and [Basic concepts](04_basic.ipynb).
# - It trains nothing, and takes about a minute and a half.
# ```

# %% tags=["parameters"]
profile = "laptop"  # or "smoke" or "paper"
rod2021 = None  # simulated; or the folder of the ROD2021 download
record_weights = None  # the book's detector; or the path of a checkpoint
unseen = None  # with both of those, the sequences that the checkpoint was not trained on
concepts = None  # the twelve basic concepts; or the path of your own table
seed = 0
device = "auto"
retrain = False  # load the networks that come with the book; or train them

# %% tags=["nbval-ignore-output"]
from functools import partial

import pandas as pd

from radarxai import plots
from radarxai.concepts import tcav
from radarxai.coursework import check
from radarxai.experiments.concepts import ConceptStudy
from radarxai.experiments.explainer import Explainer, paper_names
from radarxai.rangeangle import CLASSES
from radarxai.rangeangle.basic import OWNER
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
    unseen=unseen,
    concepts=concepts,
)
study = ConceptStudy(settings)
page = Page(study.stamp)
explainer = Explainer(study)  # chooses the inputs and the random pool
page.say(study.origin_of("detector"))

# %% [markdown]
# ## From a classifier to a detector
#
# We probe the paper's four layers: the deepest, `ir_block4`, which it calls “the encoder”, and `up_conv3`, `conv_head1` and `conv_head2` in the decoder. Three things need deciding first.
#
# **What is a class's logit?** TCAV was made for classifiers, which give one number for “car”. RECORD gives 16,384. We take the one that decides whether this car is reported: the car map's logit in the cell of its label.


# %%
def logit_at_object(logits, label, cells):  # (batch, 3, 128, 128), a class's name, (batch, 2)
    return logits[range(len(cells)), CLASSES.index(label), cells[:, 0], cells[:, 1]]


# %% [markdown]
# **What is fed in?** A concept's example is one map, but the detector reads a window. We give it the window that ends at that frame.
#
# **What is random?** As in the paper, examples *without the concept*: objects of any class at its other two levels. The detector was trained on none of them. Examples within two seconds of one sequence form a **burst**,
# and the permutation test shuffles whole bursts.
#
# ## First, a case that must work
#
# If anything matters for detecting cars, being a car does. So we add three sets that the paper does not have: “any car”, “any cyclist” and “any pedestrian”. An instrument that misses these
# **positive controls** can tell us nothing about subtler concepts.
#
# The paper does not say what its CAVs do about *position*. A layer's activations are a map too, and each example lights up other cells of it. We try three readings. The CAV sees the **whole** feature maps;
# or their **mean** over space; or maps that are **centred**, by rolling each window round until its object lies in the middle.
#
# `explainer.arguments` gathers what `tcav` needs: the detector, its layers, and the windows of the concepts, the pool and the inputs.

# %% tags=["nbval-ignore-output"]
controls = explainer.controls
few = {"layers": ["decoder.up_conv3"], "output": logit_at_object, "permutations": 0}
as_recorded = explainer.arguments(controls, centred=False) | few
readings = {
    "whole maps": tcav(**as_recorded),
    "mean over space": tcav(**as_recorded, pooling="mean"),
    "centred": tcav(**explainer.arguments(controls, centred=True) | few),
}
own_scores = pd.DataFrame(
    {
        name: found[found["concept"] == "any " + found["target"]].set_index("concept")["score"]
        for name, found in readings.items()
    }
)

# %% tags=["hide-input", "nbval-ignore-output"]
page.table(
    own_scores.reset_index(),
    "The TCAV score of each control for its own class, at up_conv3. All should be near 1.",
    save="basic_tcav_controls",
)
page.guard("centred, all controls count for their class", own_scores["centred"].min(), above=0.6)
page.guard(
    "otherwise a control fails",
    own_scores[["whole maps", "mean over space"]].min().max(),
    below=0.5,
)

# %% [markdown]
# In the first two readings, a control counts *against* its own class. A linear classifier has a separate weight for each cell, so what it learns about a pedestrian at 8 m is no use at 15 m. And the mean mixes the object's few cells with thousands of empty ones.
#
# **With centred objects all three controls count for their class,** and for that reason we use this reading from here on. It takes a well-trained detector: with the quicker training of `retrain` or of [another seed](../../book/claims.md#other-seeds), a control can fail.
#
# ## Is there a concept in the CAV?
#
# A CAV is only as good as the classifier behind it, and the paper does not report how good its classifiers are. We call a concept **learned** at a layer if its CAV reaches an accuracy of 0.85 on bursts that it was not
# fitted on. One that falls short gets no score. The bar is our own, and strict.

# %% tags=["nbval-ignore-output"]
from radarxai.experiments.explainer import judged

sets = pd.concat([study.concept_sets, controls])
table = judged(tcav(**explainer.arguments(sets)))  # blanks the scores of what is not learned

accuracy = table.pivot_table("cav_accuracy", "concept", "layer", sort=False, dropna=False)
at_layer = accuracy["up_conv3"].reindex(
    list(OWNER)
)  # OWNER gives each concept's class in the paper
learned = list(at_layer.index[at_layer >= 0.85])

# %% tags=["hide-input", "nbval-ignore-output"]
accuracy_shown = accuracy.reindex(table["concept"].unique())
fig, ax = plots.figure(height=1.2 + 0.2 * len(accuracy))
for marker, layer in zip("so^v", accuracy_shown, strict=True):
    filled = "full" if layer == "up_conv3" else "none"
    ax.plot(
        accuracy_shown[layer],
        accuracy_shown.index,
        marker,
        ms=5,
        color="black",
        fillstyle=filled,
        label=layer,
    )
ax.axvline(0.85, color=plots.GREY, linestyle=":", label="learned from here on")
ax.set(
    xlabel="held-out accuracy of the CAV (0.5 is guessing)",
    xlim=(0.45, 1.02),
    ylim=(len(accuracy) - 0.5, -0.5),
)
ax.grid(axis="y")
fig.legend(loc="outside upper center", ncols=5)
page.figure(
    fig,
    "How well each CAV tells its concept from objects without it. The controls are learned, and most of the paper's concepts are not.",
    alt="Held-out CAV accuracy for each concept at four layers. The high end of each scale and the controls lie farthest to the right.",
)

# %% tags=["hide-input", "nbval-ignore-output"]
page.table(
    accuracy_shown.reset_index().rename_axis(columns=None),
    "The numbers behind the figure.",
    save="basic_tcav_accuracy",
    fold=True,
)
page.say(
    f"At up_conv3, {len(learned)} of the paper's twelve concepts are learned: {', '.join(learned) or 'none'}."
)
of_class = at_layer.groupby(OWNER)
page.guard("most concepts are not learned", len(learned), below=6)
page.guard("large and thick are read well", at_layer[["large size", "thick"]].min(), above=0.83)
page.guard("“high striping” is close to the line", at_layer["high striping"], above=0.78, below=0.9)
page.guard(
    "both ends of brightness are learned",
    at_layer[["low brightness", "high brightness"]].min(),
    above=0.83,
)
page.guard("small and elongated are not", at_layer[["small size", "elongated"]].max(), below=0.85)
page.guard("no middle level is learned", of_class.max()["cyclist"], below=0.85)

# %% [markdown]
# At `up_conv3`, a CAV can read what stands out in [the gallery](04_basic.ipynb): bright echoes and faint ones, and those that are large or thick. “High striping” lies close to the line.
#
# No middle level is learned. That is no surprise, since one direction cannot have “low” and “high” on the same side of “moderate”. Nor are “small size” and “elongated”, which we could hardly tell from their neighbours ourselves.
#
# ## The paper's figures
#
# The paper shows a score only if it passes a t-test against random CAVs. Here are ours, made the same way.

# %% tags=["hide-input", "nbval-ignore-output"]
owner = OWNER | {f"any {label}": label for label in CLASSES}


def as_in_the_paper(table):
    passing = table.assign(score=table["score"].where(table["p_ttest"] <= 0.05))
    return plots.tcav_grid(passing.drop(columns=["p_ttest", "p_value"]), owner)


page.figure(
    as_in_the_paper(table),
    "Our version of the paper's Fig. 8, 7 and 6 in one, with the controls at the bottom. A grey cell is not learned, and a white one fails the t-test. The boxes mark where the paper finds high scores. Orange means that a concept raises the class's logit for most inputs, and purple that it lowers it.",
    alt="Three heat maps of TCAV scores, one for each class, with concepts as rows and four layers as columns. Many rows are grey.",
)

# %% [markdown]
# In the decoder, the controls make the pattern that they should: orange in the boxes and nearly always purple outside. At the encoder they do not, so that column tells us nothing about any concept.
#
# Most of the paper's concepts have no score at all. The others pass the t-test in most cells, inside the boxes and out.
#
# ## What survives the permutation test
#
# [The t-test passes meaningless concepts](03_tcav.ipynb), so we turn to the permutation test, which `tcav` has run as well. It tests the concept's **shift**: how far its examples lie beyond the others along the logit's gradient, in
# standard deviations. We test without the default margin of half a standard deviation (`statistic="shift"`), because the paper's claim is about any effect, however small.
#
# A score survives if its shift is significant, after the correction for all the cells of the figure, and points the same way as the score.

# %% tags=["nbval-ignore-output"]
from radarxai.experiments.explainer import failed_controls

scored = table[table["concept"].isin(list(OWNER)) & table["learned"]]
by_ttest = (scored["p_ttest"] <= 0.05).sum()
surviving = scored["significant"].sum()

# %% tags=["hide-input", "nbval-ignore-output"]
survivors = table.assign(score=table["score"].where(table["significant"]))
page.figure(
    plots.tcav_grid(survivors.drop(columns="p_ttest"), owner),
    "The scores that survive the permutation test, whether or not they passed the t-test. In the decoder, the controls for their own classes do. Of the paper's concepts, few scores are left.",
    alt="The three heat maps again, with fewer cells filled.",
)

# %% tags=["hide-input", "nbval-ignore-output"]
page.say(
    f"The learned concepts have {len(scored)} scores. The t-test passes {by_ttest}, and {surviving} survive."
)
page.table(table, "All scores.", save="basic_tcav", fold=True)
page.guard("the t-test passes most", (scored["p_ttest"] <= 0.05).mean(), above=0.5)
page.guard("fewer than half survive", scored["significant"].mean(), below=0.5)
page.guard("the controls survive", float(not failed_controls(table)), above=0.5)
page.guard("but not at the encoder", float(not failed_controls(table, "encoder")), below=0.5)

# %% [markdown]
# Fewer than half of those scores survive. What do the shifts themselves say? We average them at `up_conv3`, over those sets of large or deep echoes that are learned.

# %% tags=["nbval-ignore-output"]
from radarxai.experiments.explainer import mean_shift

probed = table[table["layer"] == "up_conv3"]
form = probed[probed["concept"].isin(["high striping", "large size", "thick"])]
form_for = {label: mean_shift(form[form["target"] == label]) for label in CLASSES}
bright = probed[(probed["concept"] == "high brightness") & (probed["target"] == "car")]
car_score = form.loc[form["target"] == "car", "score"].mean()
bright_for_cars = bright["shift"].mean()

# %% tags=["hide-input", "nbval-ignore-output"]
page.say(
    f"At up_conv3, the learned sets of large or deep echoes have a shift of {form_for['car']} for cars, and of {form_for['pedestrian']} for pedestrians. "
    f"Their mean TCAV score for cars is {car_score:.2f}. “High brightness” has a shift of {bright_for_cars:.2f} for cars."
)
page.guard("deep echoes count for cars", form_for["car"].low, above=0.5)
page.guard("and against pedestrians", form_for["pedestrian"].high, below=0)
page.guard("their score for cars is undecided", car_score, above=0.2, below=0.7)
page.guard(
    "brightness counts far less for cars", bright_for_cars / form_for["car"].value, below=0.5
)

# %% [markdown]
# The shifts agree with the paper: **a large or deep echo counts for “car” and against “pedestrian”.**
#
# The TCAV score for cars does not show it: it is undecided. A shift compares the examples themselves. A score goes along the CAV, and its classifier gives little weight to features that vary much within each set. If the logit depends on such a feature, the CAV misses it, while the shift still sees that the means differ.
#
# Brightness, the paper's first concept, counts far less for cars. The detector knows how bright an echo is, but
# in our simulator that says more about the range than about the class.
#
# ## If the picker knows the class
#
# The authors studied the maps with their camera images, and they tie each level to a class. So they may have known the class when they picked their examples. Suppose that every “moderate brightness” that they chose was a cyclist, every “high brightness” a car,
# and so on. We pick the clear cases again, now within each concept's own class.

# %% tags=["nbval-ignore-output"]
by_class = study.candidates.groupby("label")
tied = pd.concat([study.clear_cases(objects) for _, objects in by_class])
tied = tied[tied["concept"].map(OWNER) == tied["label"]]
tied = tied.sort_values("concept", key=lambda name: name.map(list(OWNER).index), kind="stable")
tied_table = paper_names(tcav(**explainer.arguments(tied), permutations=0))

decoder = tied_table[tied_table["layer"] != "encoder"]
boxed = decoder["concept"].map(OWNER) == decoder["target"]
inside, outside = decoder["score"][boxed].mean(), decoder["score"][~boxed].mean()
print(
    f"mean score in the decoder: {inside:.2f} for a concept's own class, {outside:.2f} for others"
)

# %% tags=["hide-input", "nbval-ignore-output"]
page.figure(
    as_in_the_paper(tied_table),
    "The paper's figures once more, from sets that each hold one class. As in the paper, every score that passes the t-test is shown, however accurate its CAV.",
    alt="Three heat maps in which the boxed rows are orange in the decoder's layers.",
)
page.guard("the boxed cells score high", inside, above=0.7)
page.guard("and the others low", outside, below=0.45)
medium = decoder["score"][boxed & (decoder["concept"] == "medium size")].mean()
page.guard("“medium size” counts for cyclists", medium, above=0.7)

# %% [markdown]
# Now most of the pattern that the paper describes appears, for all three classes: in the decoder, the boxes are mostly orange and the rest mostly purple. Even “medium size” counts for cyclists, though no CAV could learn that concept a moment ago. What these CAVs have learnt is the class.
#
# We cannot know how the paper's sets were mixed. But such a pattern can appear whether the detector uses the concepts or only tells the classes apart.
#
# ## The paper's claims
#
# We judge the claims on the sets that were picked without knowing the class, and by the shift, since that is what the permutation test is about. A concept's **lead** is its shift for its own class, less that for the other two. A concept that is not learned takes no part.
#
# We judge the decoder at `up_conv3`. After `conv_head1` come only linear steps, so at the last two layers all inputs have the same gradient, and each run scores 0 or 1. A shift there says only whether the concept's
# examples had a higher logit than the others.

# %% tags=["nbval-ignore-output"]
from radarxai.experiments.explainer import excess, lead

basic = table[table["concept"].isin(list(OWNER))]
failed = failed_controls(table)
claim = partial(Claim, paper="concepts", source="Section 5.3.1", untestable=failed)
middle = probed[
    probed["concept"].isin(["medium size", "thin"]) & (probed["target"] == "pedestrian")
]

# %% tags=["nbval-ignore-output"]
claims = [
    claim(
        "tcav-own",
        "A basic concept counts more for its own class than for the others",
        lead(table, OWNER),
    ),
    claim(
        "tcav-pedestrian-middle",
        "“Medium size” and “thin” count for pedestrians too",
        mean_shift(middle),
        untestable=failed or ("" if middle["learned"].any() else "neither is learned"),
    ),
    claim(
        "tcav-encoder-high",
        "At the encoder, concepts count for other classes too",
        mean_shift(
            basic[(basic["layer"] == "encoder") & (basic["concept"].map(OWNER) != basic["target"])]
        ),
        untestable=failed_controls(table, "encoder"),
    ),
    claim(
        "tcav-decoder-sharper",
        "The decoder tells a class's concepts from the others better than the encoder",
        excess(lead(table, OWNER), lead(table, OWNER, layer="encoder")),
        untestable=failed or failed_controls(table, "encoder"),
    ),
]

# %% tags=["hide-input", "nbval-ignore-output"]
page.claims(
    claims,
    "The claims of Section 5.3.1. Each value is a mean shift in standard deviations, or the difference of two. The decoder is probed at up_conv3. We do not have the paper's figures, so there are no published values.",
)

# %% [markdown]
# By the shift, a concept does count more for its own class. The other three claims cannot be tested, because their concepts are not learned or the encoder fails its controls.
#
# The paper itself goes by the TCAV score. So here is the first claim once more, in that quantity.

# %% tags=["nbval-ignore-output"]
cells = scored[scored["layer"] == "up_conv3"]
own = cells["concept"].map(OWNER) == cells["target"]
own_score, other_score = cells["score"][own].mean(), cells["score"][~own].mean()
print(f"mean score: {own_score:.2f} for a concept's own class, {other_score:.2f} for others")

# %% tags=["hide-input", "nbval-ignore-output"]
page.guard("by the shift, a concept counts more for its own class", claims[0].ours.low, above=0)
page.guard("by the score, it has no clear lead", own_score - other_score, below=0.2)

# %% [markdown]
# By the score, a concept does no better for its own class than for the others. The verdict above rests on the shift alone.
#
# ## What we found
#
# **Sets of large, deep echoes count for cars and against pedestrians, as the paper says, but most of its twelve concepts are not learned at all.** Those sets hold mostly cars, which explains a good part of it. By default, the echoes and the detector's training data are simulated.
#
# It is the shift that shows this. At `up_conv3` the paper's own measure, the TCAV score, does not. And TCAV passes its positive controls only once the objects are centred.
#
# Most of the paper's pattern of scores appears if each set holds one class. But then it says only that the detector tells the classes apart.
#
# The paper, too, finds concepts picked by eye too vague, and goes on to [discover better ones](06_toy.ipynb).
#
# ## Exercises

# %% [markdown]
# ```{exercise} Leave the concept in the pool
# :label: basic-tcav-pool
#
# *Implementation; easy; 10 minutes.*
#
# Pass `lacks=None` to `tcav`, so that the random examples may show the concept too, and watch the controls' `cav_accuracy`. What is the most that a perfect CAV could reach now?
# ```
#
# ```{solution-start} basic-tcav-pool
# :class: dropdown
# ```
#
# A third of the pool is then of the control's own class. A perfect CAV is right on all of the concept and on two thirds of the pool, which gives a balanced accuracy of 5/6, or 0.83. So even a perfect CAV would not count as learned.

# %% tags=["nbval-ignore-output"]
mixed_pool = tcav(**explainer.arguments(controls) | few | {"lacks": None})
print(mixed_pool.groupby("concept", sort=False)["cav_accuracy"].first().round(2).to_string())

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
# Suppose that the detector ignored our concepts, and only the mix of classes in each set counted. Predict the shifts at `up_conv3` from that mix and the controls, and compare. What experiment would settle the matter?
# ```
#
# ```{solution-start} basic-tcav-mix
# :class: dropdown
# ```
#
# Under that hypothesis a set acts roughly as the sum of the controls, each weighted by its class's share of the set. The prediction correlates well with the shifts, so the mix alone explains a good part of them: a set of
# thick echoes is also mostly a set of cars. To settle it, change one physical property of the same scene and watch the output, as [a later chapter](../beyond/01_trust.ipynb) does.

# %% tags=["nbval-ignore-output"]
labelled = study.concept_sets.merge(study.survey, on=["sequence", "frame", "range_m"])
shifts = probed.pivot(index="concept", columns="target", values="shift")
mix = pd.crosstab(labelled["concept"], "any " + labelled["label"], normalize="index")
predicted = mix @ shifts.reindex(mix.columns).fillna(0)
if len(predicted) > 2:
    agreement = predicted.stack().corr(shifts.stack())
    print(f"correlation {agreement:.2f}")
    page.guard("the mix explains a good part of the shifts", agreement, above=0.45)

# %% [markdown]
# ```{solution-end}
# ```
