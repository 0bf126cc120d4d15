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
# The point of discovering concepts is to explain the detector with them. So the paper treats each cluster as a **composite concept**, and gives it to TCAV. Each class scores highest on the clusters
# whose commonest class (CAI) it is, and pedestrians score a perfect 1 on theirs at every layer.
#
# The authors conclude that composite concepts explain the detector better than basic ones. Do we get their figure, and what does it tell us about the detector?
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
# We take the clustering of [our Table 1](08_clustering.ipynb), which is the first of that chapter's seeds. Each cluster that is large enough gives 100 maps, in its own mix of classes.

# %% tags=["nbval-ignore-output"]
examples = discovery.examples("one recording")
[model] = discovery.fit(
    discovery.estimators()[:1],
    discovery.pictures(examples),
    concepts=discovery.guides(),
    classes=examples["label"],
)

# %% tags=["nbval-ignore-output"]
sets = cluster_sets(model, examples, study.profile.examples).sort_values(
    "cai", key=lambda c: c.map(CLASSES.index), kind="stable"
)
cai = dict(zip(sets["concept"], sets["cai"], strict=True))
print(f"{len(cai)} composite concepts, from the first seed's clustering (H = {model.entropy_:.3f})")

# %% [markdown]
# From here on, everything is as for [the basic concepts](05_basic_tcav.ipynb). Each object is moved to the centre of the map. The **controls** are sets such as “any car”, which must matter to their class if TCAV works.
#
# A cluster stands for the class of its CAI, so its random examples are objects of the other two classes. We include the basic concepts again, to compare with.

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
#
# We pick out the clusters' rows, and compare each cluster's score for its own class with its scores for the other two. For that we use the three layers of the detector's decoder.

# %% tags=["nbval-ignore-output"]
owner = cai | {f"any {label}": label for label in CLASSES}
shown = table[table["concept"].isin(list(owner))]  # clusters and controls
composite = table[table["concept"].isin(list(cai))]  # clusters alone

decoder = composite[composite["layer"] != "encoder"]
boxed = decoder["concept"].map(cai) == decoder["target"]
own_score = decoder["score"][boxed].mean()
other_score = decoder["score"][~boxed].mean()

# %% tags=["hide-input", "nbval-ignore-output"]
passing = shown.assign(score=shown["score"].where(shown["p_ttest"] <= 0.05))
page.figure(
    plots.tcav_grid(passing.drop(columns="p_ttest"), owner),
    "Our version of the paper's Fig. 9, with the controls at the bottom. Each cluster is boxed under the class of its CAI. A score is left blank if it fails the paper's t-test, and has a star if it passes the permutation test too. Grey cells have no score.",
    alt="Three heat maps of TCAV scores, one for each class, with clusters as rows and four layers as columns. The boxed rows are mostly orange.",
)

# %% tags=["hide-input", "nbval-ignore-output"]
page.say(
    f"In the decoder, a cluster scores {own_score:.2f} for its own class on average, and {other_score:.2f} for the others. "
    f"Of the {composite['learned'].sum()} scores at all four layers, the t-test passes {(composite['learned'] & (composite['p_ttest'] <= 0.05)).sum()}, and {composite['significant'].sum()} pass the permutation test, which cannot judge those marked “?”."
)
page.table(shown, "All scores.", save="composite_tcav", fold=True)
page.guard("clusters score high for their own class", own_score, above=0.65)
page.guard("the encoder's controls fail", float(not failed_controls(table, "encoder")), below=0.5)
page.guard("and lower for the others", own_score - other_score, above=0.2)

# %% [markdown]
# **We see the paper's pattern:** in the decoder, the boxed rows are mostly orange, and the others mostly purple. As with the basic concepts, the permutation test passes fewer scores than the t-test. The encoder's column is no evidence, since its controls fail.
#
# Small clusters often cannot be judged. A cluster is grey if its CAV's accuracy is below 0.85, or cannot be measured. It has a question mark if its maps come from fewer than five two-second bursts, which is too few to shuffle.
# Even a star speaks only of these three recordings, with one object in each.
#
# ## What do the high scores explain?
#
# This looks like a contradiction. [The last chapter](09_entropy.ipynb) showed that the clusters follow the place, and yet they score high for the right class. But a cluster from the car's recording holds maps of a car,
# *whatever* brought them together, and the detector sees that car.
#
# So let us ask how much a set's classes alone predict. Scores pile up at 0 and 1, so we use the **shift**: how far the set lies beyond its random examples along the logit's gradient, in standard deviations.
# We compare it with the share of the set that belongs to the explained class.

# %% tags=["nbval-ignore-output"]
share = pd.crosstab(
    everything["concept"].to_numpy(), everything["label"].to_numpy(), normalize="index"
).stack()
points = shown[shown["layer"] == "up_conv3"]
points = points.assign(
    share=[share.get((row.concept, row.target), 0.0) for row in points.itertuples()]
)

# %% [markdown]
# We take the correlation of the two over the clusters. We also ask whether the clusters do more for their own class than the controls do.

# %% tags=["nbval-ignore-output"]
clusters = points[points["concept"].isin(list(cai))]
correlation = clusters["share"].corr(clusters["shift"])

own = points[points["concept"].map(owner) == points["target"]]
is_cluster = own["concept"].isin(list(cai))
cluster_shift, control_shift = own["shift"][is_cluster].mean(), own["shift"][~is_cluster].mean()
print(f"mean own-class shift: clusters {cluster_shift:.1f}, controls {control_shift:.1f}")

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
    f"Each set's shift at up_conv3, against its share of the explained class. Over the clusters, the correlation is {correlation:.2f}.",
    alt="Three scatter plots. In each, sets that hold the class lie higher than those that do not, as does the control.",
)
page.guard("a cluster's classes predict its effect", correlation, above=0.6)
page.guard("the controls do about as well", control_shift / cluster_shift, above=0.6)

# %% [markdown]
# The more of a class a cluster holds, the more it raises that class's logit. The crosses show that any objects of the class do about as well as the pure clusters. So a pure cluster is our control under another name.
# That a set of cars raises the logit for “car” says that the detector works, which we knew from its test results.
#
# The method cannot avoid this. Its fourth stage accepts clusters only if they match the classes, and the better they match, the less TCAV can say beyond “cars are cars”.
#
# ## The paper's claims
#
# As for the basic concepts, we judge by the shift, which has an interval and a sound test. A concept's **lead** is its shift for its own class less its shift for the other two.
# We average that over the concepts that have a score.

# %% tags=["nbval-ignore-output"]
from radarxai.experiments.explainer import excess, lead
from radarxai.rangeangle.basic import OWNER
from radarxai.results.statistics import over_runs

failed = failed_controls(table)
claim = partial(Claim, paper="concepts", source="Section 5.3.2", untestable=failed)
composite_lead, basic_lead = lead(table, cai), lead(table, OWNER)
print(f"mean lead: composite {composite_lead.value:.1f}, basic {basic_lead.value:.1f}")

# %% tags=["nbval-ignore-output"]
for_own_class = claim(
    "composite-own",
    "A composite concept counts most for its own class (shift for it, less that for the others)",
    composite_lead,
)
beat_basic = claim(
    "composite-beat-basic",
    "Composite concepts tell the classes apart better than basic ones (extra lead in shift)",
    excess(composite_lead, basic_lead),
)

# %% [markdown]
# The paper also gives one number, the pedestrians' perfect score.

# %% tags=["nbval-ignore-output"]
walking = composite[composite["concept"].map(cai) == "pedestrian"].query("target == 'pedestrian'")
perfect = claim(
    "composite-pedestrian-score",
    "Pedestrians score 1 on their own composite concepts (mean TCAV score)",
    over_runs(walking["score"].dropna(), 0, 1),
    published=1.0,
    rule="value",
    untestable=failed or study.other_data,
)

# %% tags=["hide-input", "nbval-ignore-output"]
page.claims(
    [for_own_class, beat_basic, perfect],
    "The claims of Section 5.3.2. The first two are in standard deviations at up_conv3, and hold if they lie above zero. The last is a mean over the pedestrian clusters' cells that have a score, the encoder's among them.",
)
page.guard("they part the classes better than basic concepts", beat_basic.ours, above=0)

# %% [markdown]
# ## What we found
#
# **The discovered concepts that can be scored do score high for their own class, as in the paper. But so does any set of objects of that class, so the high scores say little about how the detector decides.**
#
# For the same reason they tell the classes apart more sharply than the basic concepts do. These results are on simulated recordings.
#
# One question about the paper remains: does the [guidance](11_ablation.ipynb) do anything?
#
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
# First look at the cluster's purity: one that holds much of another class falls behind for that reason alone. If it is pure, the shift says that its cars, say, are more or less car-like to the detector than others. With one recording a class, that may be a property of the place in the map, or of that one car. With many recordings, it would be a real finding: a kind of
# car on which the detector is surer, or less sure.

# %% tags=["nbval-ignore-output"]
pool_classes = explainer.pool(sets)["label"].to_numpy()
arguments = explainer.arguments(sets) | {"layers": ["decoder.up_conv3"], "permutations": 0}
arguments["lacks"] = {name: pool_classes == cai[name] for name in arguments["concepts"]}
if min(map(np.sum, arguments["lacks"].values()), default=0) >= 10:
    within = tcav(**arguments)
    within = within[within["concept"].map(cai) == within["target"]]
    within = within.assign(purity=[share[name, cai[name]] for name in within["concept"]])
    columns = ["concept", "target", "purity", "shift", "shift_error"]
    print(within[columns].round(2).to_string(index=False))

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
