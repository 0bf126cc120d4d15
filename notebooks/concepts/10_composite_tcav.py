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
# With its eleven discovered concepts, the paper reports its clearest result. Each class scores highest on the clusters whose CAI is that class, and pedestrians score a perfect 1 on theirs at every layer. The authors conclude that composite concepts explain
# the detector better than basic ones, and that its reasoning is sound. We rebuild the figure, and ask what would have had to happen for it to come out otherwise.
#
# ```{admonition} In this chapter
# - You will rebuild the paper's Fig. 9 (Section 5.3.2), and separate what a concept adds from the class that it carries.
# - You need [TCAV of basic concepts](05_basic_tcav.ipynb) and [Entropy and CAI](09_entropy.ipynb).
# - It takes a minute and a half, and one more if the last chapter's clusterings are not in the cache yet.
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
from radarxai.experiments.concepts import ConceptStudy
from radarxai.experiments.discovery import Discovery, cluster_sets
from radarxai.rangeangle import CLASSES
from radarxai.results.claims import Claim
from radarxai.results.page import Page
from radarxai.results.statistics import over_runs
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
discovery = Discovery(study)

# %% [markdown]
# ## From clusters to concept sets
#
# Each kept cluster gives up to 100 maps, in its own mix of classes. From there on, everything is as for the basic concepts.

# %% tags=["nbval-ignore-output"]
from radarxai.concepts import tcav
from radarxai.experiments.explainer import Explainer, lead, paper_names


def discover(examples, view):
    """The last chapter's first BCGDEC for these examples, fitted or loaded from the cache."""
    x = discovery.pictures(examples, view)
    first = discovery.estimators(view)[:1]
    return discovery.fit(first, x, concepts=discovery.guides(view), classes=examples["label"])[0]


examples = discovery.examples("one recording")
run = discover(examples, "maps")
sets = cluster_sets(run, examples, study.profile.examples)
cai = dict(zip(sets["concept"], sets["cai"], strict=True))

explainer = Explainer(study)
table = paper_names(tcav(**explainer.arguments(sets)))
page.say(study.origin_of("detector"))


# %% tags=["hide-input", "nbval-ignore-output"]
def status(run):
    return f"The clustering has an entropy of {run.entropy_:.2f}, and {'passes' if run.passed_ else 'fails'} the paper's threshold."


page.figure(
    plots.tcav_grid(table, cai),
    f"Our version of the paper's Fig. 9. Each cluster is boxed under the class of its CAI, where the paper finds high scores. {status(run)}",
    alt="Three heat maps of TCAV scores, one for each class, with clusters as rows and four layers as columns.",
)

# %% tags=["hide-input", "nbval-ignore-output"]
page.table(table, "All scores of the composite concepts.", save="composite_tcav", fold=True)
page.say(
    f"Of {len(table)} scores, {(table['p_ttest'] <= 0.05).sum()} pass the t-test, and {table['significant'].sum()} the corrected permutation test."
)

# %% [markdown]
# Take any stars with care. These sets come from three recordings, so the test has to treat bursts of one recording as independent, though they share an object and a background. And a cluster that is a *place* in the map will act on the inputs that lie
# at that place, whatever their class.
#
# The claims get their intervals as before, from five parts of each set that share no burst. Parts give scores nearer to 0.5 than the whole sets above. And where our clustering fails the paper's own threshold, the verdicts are about clusters that the authors would have thrown away.

# %% tags=["nbval-ignore-output"]
from radarxai.rangeangle.basic import OWNER

parts = explainer.replicates(sets)
basic_parts = explainer.replicates(study.concept_sets)
kind = parts["concept"].map(cai)


def own_score(label):
    own = parts[(kind == label) & (parts["target"] == label)]
    return own.groupby("part")["score"].mean()


# %% tags=["nbval-ignore-output"]
claim = partial(Claim, paper="concepts", source="Section 5.3.2")
claims = []
for label in ("cyclist", "car"):
    text = f"{label.capitalize()}s' own composite concepts count for detecting them"
    claims.append(claim(f"composite-counts-{label}", text, over_runs(own_score(label) - 0.5)))
for label in CLASSES:
    text = f"{label.capitalize()}s score higher on their own composite concepts than on the others"
    own_lead = lead(parts[parts["target"] == label], cai)
    claims.append(claim(f"composite-own-{label}", text, over_runs(own_lead)))
claims += [
    claim(
        "composite-pedestrian-score",
        "Score of pedestrians' own composite concepts",
        over_runs(own_score("pedestrian"), 0, 1),
        published=1.0,
        rule="value",
    ),
    claim(
        "composite-pedestrian-cyclist",
        "Pedestrians score higher on their own composite concepts than on cyclists'",
        over_runs(lead(parts[(parts["target"] == "pedestrian") & (kind != "car")], cai)),
    ),
    claim(
        "composite-beat-basic",
        "Composite concepts tell the classes apart better than basic ones",
        over_runs((lead(parts, cai) - lead(basic_parts, OWNER)).dropna()),
    ),
]

# %% tags=["hide-input", "nbval-ignore-output"]
page.claims(
    claims,
    f"The claims of Section 5.3.2, as mean scores over the four layers, less 0.5 or less another such mean. The one published value is stated in the paper's text, and is “seen” if our interval holds it. {status(run)}",
)

# %% [markdown]
# ## With better concepts and the sharper instrument
#
# The paper's clusters are nearly pure, and ours may not be. To see what purer ones give, we take those that were discovered from motion in many recordings, and test them with centred objects.

# %% tags=["nbval-ignore-output"]
many = discovery.examples("many", "motion")
allowed = many["sequence"].isin(study.candidates["sequence"])  # the detector never saw these
if allowed.sum() >= 60:
    better = discover(many, "motion")
    better_sets = cluster_sets(better, many, study.profile.examples, among=allowed)
else:  # too few to sample from
    better = run
    better_sets = sets
better_cai = dict(zip(better_sets["concept"], better_sets["cai"], strict=True))
centred = explainer.arguments(better_sets, centred=True)
sharp = paper_names(tcav(**centred, cav="means", statistic="strength"))

# %% tags=["hide-input", "nbval-ignore-output"]
source = (
    "the motion of objects in many recordings"
    if better is not run
    else "the paper's protocol again, since the concept sequences hold too few of the others"
)
page.figure(
    plots.tcav_grid(sharp, better_cai),
    f"Clusters from {source}. {status(better)}",
    alt="Three heat maps of TCAV scores for the better clusters, with centred objects.",
)

# %% [markdown]
# ## Explanation, or a circle?
#
# Suppose that a figure like this lines up perfectly with its boxes. What have we learnt? A pure cluster of cars is a set of cars. That a set of cars raises the detector's output for “car” says that the detector works, which its AP had told us already. It is
# our positive control under another name.
#
# A composite concept explains something only if it acts *differently* from other sets with the same mix of classes. So let us see how much the mix alone predicts.

# %% tags=["nbval-ignore-output"]
mix = pd.crosstab(better_sets["concept"], better_sets["label"], normalize="index").stack()
points = sharp.assign(share=[mix.get((row.concept, row.target), 0.0) for row in sharp.itertuples()])

# %% tags=["hide-input", "nbval-ignore-output"]
fig, axes = plots.figure(1, 4, height=2.7, sharex=True)
for ax, (layer, part) in zip(axes, points.groupby("layer", sort=False), strict=True):
    for label, rows in part.groupby("target"):
        ax.plot(
            rows["share"],
            rows["sensitivity"],
            plots.MARKERS[label],
            ms=4.5,
            color=plots.CLASS_COLOURS[label],
        )
    ax.axhline(0, color=plots.GREY, linewidth=0.7)
    with np.errstate(invalid="ignore", divide="ignore"):
        ax.set_title(f"{layer}: {part['share'].corr(part['sensitivity']):+.2f}")
axes[0].set_ylabel("mean sensitivity")
fig.supxlabel("share of the explained class in the cluster's set", size=9)
plots.class_legend(fig)
page.figure(
    fig,
    "A point for each cluster and explained class; the titles give the correlation. Where the points rise along one line, knowing a set's classes is enough to predict its effect.",
    alt="Four scatter plots of sensitivity against class share, one for each layer.",
)

# %% [markdown]
# This is the tension at the heart of the method. The fourth stage accepts clusters only if they match the classes, and the better they match, the less TCAV can say beyond “cars are cars”. The interesting findings would be the exceptions: two clusters of
# cars of which the detector relies on only one, or a cluster of cyclists that raises the logit for “pedestrian”.
#
# ## Exercises

# %% [markdown]
# ```{exercise} Find the exception
# :label: composite-exception
#
# *Interpretation; medium; 20 minutes.*
#
# At `conv_head2`, fit a line to the points above, and find the one that lies farthest above it among those whose class is not the cluster's CAI. Look that cluster up in the last chapter's second gallery. What might it share with the class that it helps?
# ```
#
# ```{solution-start} composite-exception
# :class: dropdown
# ```
#
# A cluster that does more for a class than its mix explains may point at a confusion of the detector, which is something that a user can act on. Check it against the [confusion matrix](02_detector.ipynb) before you believe it, since we picked the largest of many values.

# %% tags=["nbval-ignore-output"]
last = points[points["layer"] == "conv_head2"]
line = np.polyval(np.polyfit(last["share"], last["sensitivity"], 1), last["share"])
foreign = last["concept"].map(better_cai) != last["target"]
top = last.loc[(last["sensitivity"] - line)[foreign].idxmax()]
print(
    f"{top['concept']} (CAI {better_cai[top['concept']]}) on {top['target']}s: sensitivity {top['sensitivity']:.3f} from a share of {top['share']:.0%}"
)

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
# The layer is the logit map itself, so the gradient is 1 in the input's cell of its class's map and 0 elsewhere. Eq. 1 picks that one entry of the CAV. The score is 1 if the concept's examples have higher logits than the pool wherever any input lies. That comes
# easily if the examples and the inputs are the same object on the same path, which is why ours come from different sequences.

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ## Summary
#
# - Composite concepts are tested like basic ones, with the same traps, and with fewer independent examples if they come from three recordings.
# - If a cluster that matches a class scores high for it, that shows that the detector works, and not how.
# - Compare a discovered concept with a set of the same classes. What is left is the explanation.
# - One question remains: does the [guidance](11_ablation.ipynb) do anything?
