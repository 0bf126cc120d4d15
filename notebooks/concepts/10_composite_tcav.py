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
#     - maps to cluster
# ---

# %% [markdown]
# # TCAV of composite concepts
#
# With its discovered concepts, the paper reports its clearest figure. Each class scores highest on the clusters whose CAI is that class, and pedestrians score a perfect 1 on theirs at every layer. The authors conclude that
# composite concepts explain the detector better than basic ones. Do we get that figure, and what does it explain?
#
# ```{admonition} In this chapter
# - You will rebuild the paper's Fig. 9 (Section 5.3.2), and compare each discovered concept with a plain set of its class.
# - You need [TCAV of basic concepts](05_basic_tcav.ipynb) and [Discovering concepts](08_clustering.ipynb).
# - It trains one clustering, and takes a little over a minute.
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

import numpy as np
import pandas as pd

from radarxai import plots
from radarxai.experiments.concepts import ConceptStudy
from radarxai.experiments.discovery import Discovery, cluster_sets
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
    unseen=unseen,
    concepts=concepts,
)
study = ConceptStudy(settings)
page = Page(study.stamp)
discovery = Discovery(study)

# %% [markdown]
# ## From clusters to concept sets
#
# We take the clustering of [our Table 1](08_clustering.ipynb). Each cluster that is large enough gives 100 maps, in its own mix of classes.

# %% tags=["nbval-ignore-output"]
examples = discovery.examples("one recording")
[model] = discovery.fit(
    discovery.estimators()[:1],
    discovery.pictures(examples),
    concepts=discovery.guides(),
    classes=examples["label"],
)
sets = cluster_sets(model, examples, study.profile.examples).sort_values(
    "cai", key=lambda c: c.map(CLASSES.index), kind="stable"
)
cai = dict(zip(sets["concept"], sets["cai"], strict=True))
print(f"{len(cai)} composite concepts, from a clustering with H = {model.entropy_:.2f}")

# %% [markdown]
# From here on, everything is as for the basic concepts: centred objects and the same controls. A cluster stands for the class of its CAI, so its random examples are objects of the other two. We include the basic concepts again, to compare with.

# %% tags=["nbval-ignore-output"]
import warnings

from radarxai.concepts import tcav
from radarxai.experiments.explainer import Explainer, failed_controls, judged

explainer = Explainer(study)
everything = pd.concat([sets, explainer.controls, study.concept_sets])
with warnings.catch_warnings():
    warnings.filterwarnings("ignore", "there is no test")  # the figure marks those with a ?
    table = judged(tcav(**explainer.arguments(everything)))
page.say(study.origin_of("detector"))
page.guard("the controls survive", float(not failed_controls(table)), above=0.5)

# %% [markdown]
# ## The paper's figure

# %% tags=["hide-input", "nbval-ignore-output"]
owner = cai | {f"any {label}": label for label in CLASSES}
shown = table[table["concept"].isin(list(owner))]
passing = shown.assign(score=shown["score"].where(shown["p_ttest"] <= 0.05))
page.figure(
    plots.tcav_grid(passing.drop(columns="p_ttest"), owner),
    "Our version of the paper's Fig. 9, with the controls at the bottom. The score of a learned cluster is shown if it passes the t-test, and a star marks those that survive the calibrated test too. Each cluster is boxed under the class of its CAI.",
    alt="Three heat maps of TCAV scores, one for each class, with clusters as rows and four layers as columns. The boxed rows are mostly orange.",
)

# %% tags=["hide-input", "nbval-ignore-output"]
composite = table[table["concept"].isin(list(cai))]
decoder = composite[composite["layer"] != "encoder"]
boxed = decoder["concept"].map(cai) == decoder["target"]
own_score = decoder["score"][boxed].mean()
other_score = decoder["score"][~boxed].mean()
page.say(
    f"In the decoder, a cluster scores {own_score:.2f} for its own class on average, and {other_score:.2f} for the others. "
    f"Of the {composite['learned'].sum()} scores, the t-test passes {(composite['learned'] & (composite['p_ttest'] <= 0.05)).sum()}, and {composite['significant'].sum()} survive the calibrated test."
)
page.table(shown, "All scores.", save="composite_tcav", fold=True)
page.guard("clusters score high for their own class", own_score, above=0.65)
page.guard("the encoder's controls fail", float(not failed_controls(table, "encoder")), below=0.5)
page.guard("and lower for the others", own_score - other_score, above=0.2)

# %% [markdown]
# **We see the paper's pattern:** in the decoder, the boxed rows are mostly orange, and the others are not. As before, fewer scores survive than the t-test passes, and the encoder's column is no evidence, since its controls fail.
#
# The stars speak only of these three recordings. The test treats their bursts as independent, though they share an object, and a cluster that lies in fewer than five bursts has no test at all. A grey cluster has no score: its CAV falls short of 0.85, or it lies in too few bursts to tell.
#
# ## Explanation, or a circle?
#
# This looks like a contradiction. [The last chapter](09_entropy.ipynb) showed that the clusters follow the place, and yet they score high for the right class. But a cluster from the car's recording holds maps of a car,
# *whatever* brought them together, and the detector sees that car. So let us ask how much a set's classes alone predict.

# %% tags=["nbval-ignore-output"]
share = pd.crosstab(
    everything["concept"].to_numpy(), everything["label"].to_numpy(), normalize="index"
).stack()
points = shown[shown["layer"] == "up_conv3"]
points = points.assign(
    share=[share.get((row.concept, row.target), 0.0) for row in points.itertuples()]
)
clusters = points[points["concept"].isin(list(cai))]

correlation = clusters["share"].corr(clusters["shift"])
page.guard("a cluster's classes predict its effect", correlation, above=0.6)

# %% tags=["hide-input", "nbval-ignore-output"]
fig, axes = plots.figure(1, 3, height=2.8, sharex=True)
for ax, label in zip(axes, CLASSES, strict=True):
    rows = points[points["target"] == label]
    control = rows["concept"].str.startswith("any ")
    ax.plot(
        rows["share"][~control],
        rows["shift"][~control],
        "o",
        color=plots.CLASS_COLOURS[label],
        alpha=0.7,
        label="a cluster",
    )
    ax.plot(
        rows["share"][control],
        rows["shift"][control],
        "x",
        ms=9,
        color="black",
        label="a control: any objects of one class",
    )
    ax.axhline(0, color=plots.GREY, linewidth=0.7)
    ax.set(title=f"the logit for “{label}”", xlabel=f"share of {label}s in the set")
axes[0].set_ylabel("shift (standard deviations)")
fig.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
page.figure(
    fig,
    f"Each set's effect at up_conv3, against its share of the explained class. Over the clusters, the correlation is {correlation:.2f}.",
    alt="Three scatter plots. In each, sets that hold the class lie higher than those that do not, as does the control.",
)

# %% [markdown]
# The classes predict the effect. A cluster counts for a class as far as it holds that class, and the crosses show that any objects of the class do so too. That a set of cars raises the logit for “car” says that the detector works, which its AP had told us already. It is
# our positive control under another name.
#
# This is the tension at the heart of the method. Its fourth stage accepts clusters only if they match the classes, and the better they match, the less TCAV can say beyond “cars are cars”.
#
# ## The paper's claims

# %% tags=["nbval-ignore-output"]
from radarxai.experiments.explainer import excess, lead
from radarxai.rangeangle.basic import OWNER
from radarxai.results.statistics import over_runs

failed = failed_controls(table)
claim = partial(Claim, paper="concepts", source="Section 5.3.2", untestable=failed)
walking = composite[
    (composite["concept"].map(cai) == "pedestrian") & (composite["target"] == "pedestrian")
]
claims = [
    claim(
        "composite-own",
        "A composite concept counts more for its own class than for the others",
        lead(table, cai),
    ),
    claim(
        "composite-beat-basic",
        "Composite concepts tell the classes apart better than basic ones",
        excess(lead(table, cai), lead(table, OWNER)),
    ),
    claim(
        "composite-pedestrian-score",
        "Score of pedestrians' own composite concepts",
        over_runs(walking["score"].dropna(), 0, 1),
        published=1.0,
        rule="value",
        untestable=failed or study.other_data,
    ),
]
page.guard("they part the classes better than basic concepts", claims[1].ours, above=0)
page.claims(
    claims,
    "The claims of Section 5.3.2. The first two are differences of mean shifts at up_conv3, among the concepts that are learned. The last is the mean score over those clusters and the four layers.",
)

# %% [markdown]
# ## Exercises

# %% [markdown]
# ```{exercise} Beyond the class
# :label: composite-exception
#
# *Implementation; hard; 25 minutes.*
#
# A cluster explains something only if it acts differently from other objects of its class. Test each cluster against random objects *of its own CAI*, with the `lacks` argument of `tcav`. What could a large shift mean here?
# ```
#
# ```{solution-start} composite-exception
# :class: dropdown
# ```
#
# First look at the cluster's mix: one that holds other classes too must fall behind. If it is pure, the shift says that its cars, say, are more or less car-like to the detector than others. With one recording a class, that may be a property of the place in the map, or of that one car. With many recordings, it would be a real finding: a kind of
# car on which the detector is surer, or less sure.

# %% tags=["nbval-ignore-output"]
pool_classes = explainer.pool(sets)["label"].to_numpy()
arguments = explainer.arguments(sets) | {"layers": ["decoder.up_conv3"], "permutations": 0}
arguments["lacks"] = {name: pool_classes == cai[name] for name in arguments["concepts"]}
if min(map(np.sum, arguments["lacks"].values()), default=0) >= 10:
    within = tcav(**arguments)
    within = within[within["concept"].map(cai) == within["target"]]
    print(within[["concept", "target", "shift", "shift_error"]].round(2).to_string(index=False))

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} A score of exactly 1
# :label: composite-one
#
# *Derivation; medium; 15 minutes.*
#
# At `conv_head2`, take the CAV to be the difference of means. Show that an input's sensitivity is then proportional to the mean logit of the concept's examples, less that of the random ones, in that input's cell. When is the score 1?
# ```
#
# ```{solution-start} composite-one
# :class: dropdown
# ```
#
# The layer is the logit map itself, so the gradient is 1 in the input's cell of its class's map and 0 elsewhere. Eq. 1 picks that one entry of the CAV. With centred objects all inputs have the same cell. So the score is exactly 1
# whenever the concept's examples have the higher mean logit there, however small the difference.

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ## What we found
#
# - **Discovered concepts score high for their own class,** as in the paper, and they part the classes more sharply than the basic concepts do.
# - **That is because they are sets of one class.** Any such set does as well, even though these were gathered by their background.
# - One question about the paper remains: does the [guidance](11_ablation.ipynb) do anything?
