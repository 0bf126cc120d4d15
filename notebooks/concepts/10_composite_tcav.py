# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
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
# - It takes a minute, and up to eight more if the earlier chapters' results are not in the cache yet.
# ```

# %% tags=["parameters"]
profile = "laptop"  # or "smoke" or "paper"
rod2021 = None  # simulated; or the folder of the ROD2021 download
record_weights = None  # train the detector; or the path of a checkpoint
concepts = None  # the twelve basic concepts; or the path of your own table
seed = 0
device = "auto"

# %% tags=["nbval-ignore-output"]
import numpy as np
import pandas as pd

from radarxai import plots
from radarxai.rangeangle import CLASSES
from radarxai.study.concepts import ConceptStudy
from radarxai.study.discovery import Discovery, Setup
from radarxai.study.ledger import Ledger
from radarxai.study.page import Page
from radarxai.study.statistics import over_runs

study = ConceptStudy(profile, rod2021, record_weights, concepts, seed, device)
page, discovery = Page(study.stamp), Discovery(study)
ledger = Ledger("composite_tcav", study.stamp)  # judges the paper's claims

# %% [markdown]
# ## From clusters to concept sets
#
# Each kept cluster gives up to 100 maps, in its own mix of classes. From there on, everything is as for the basic concepts.

# %% tags=["nbval-ignore-output"]
from radarxai.study.tcav_runs import Explainer, lead

explainer = Explainer(study)
[[run]] = discovery.cluster(Setup(), seeds=1)
sets = run.concept_sets(study.profile.examples)
table = explainer.scores(sets)


# %% tags=["hide-input", "nbval-ignore-output"]
def status(run):
    return f"The clustering has an entropy of {run.entropy:.2f}, and {'passes' if run.passed else 'fails'} the paper's threshold."


page.figure(
    plots.tcav_grid(table, run.cai),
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
parts, basic_parts = explainer.replicates(sets), explainer.replicates(study.concept_sets)
leads = {label: over_runs(lead(parts[parts["target"] == label], run.cai)) for label in CLASSES}

# %% tags=["hide-input", "nbval-ignore-output"]
from radarxai.study.concept_claims import OWNER, own_count, own_score_higher

walkers = parts[parts["target"] == "pedestrian"]
kind = walkers["concept"].map(run.cai)
ledger.record({own_score_higher(label, "composite"): leads[label] for label in CLASSES})
own = parts[parts["concept"].map(run.cai) == parts["target"]]
for label in ("cyclist", "car"):
    ledger.record(
        {
            own_count(label): over_runs(
                own[own["target"] == label].groupby("part")["score"].mean() - 0.5
            )
        }
    )
ledger.record(
    {
        "Score of pedestrians' own composite concepts": over_runs(
            walkers[kind == "pedestrian"].groupby("part")["score"].mean(), 0, 1
        ),
        "Pedestrians score higher on their own composite concepts than on cyclists'": over_runs(
            lead(walkers[kind != "car"], run.cai)
        ),
        "Composite concepts tell the classes apart better than basic ones": over_runs(
            (lead(parts, run.cai) - lead(basic_parts, OWNER)).dropna()
        ),
    }
)
page.table(
    ledger.conclusions(),
    f"The claims of Section 5.3.2, as mean scores over the four layers, less 0.5 or less another such mean. The one published value is stated in the paper's text, and is “seen” if our interval holds it. {status(run)}",
)

# %% [markdown]
# ## With better concepts and the sharper instrument
#
# The paper's clusters are nearly pure, and ours may not be. To see what purer ones give, we take those that were discovered from motion in many recordings, and test them with centred objects.

# %% tags=["nbval-ignore-output"]
[[better]] = discovery.cluster(Setup("many", "motion"), seeds=1)
allowed = better.examples["sequence"].isin(study.candidates["sequence"])  # never trained on
if allowed.sum() < 60:  # too few to sample from
    better, allowed = run, None
better_sets = better.concept_sets(study.profile.examples, among=allowed)
sharp = explainer.scores(better_sets, centred=True, cav="means", statistic="strength")

# %% tags=["hide-input", "nbval-ignore-output"]
source = (
    "the motion of objects in many recordings"
    if better is not run
    else "the paper's protocol again, since the concept sequences hold too few of the others"
)
page.figure(
    plots.tcav_grid(sharp, better.cai),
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
foreign = last["concept"].map(better.cai) != last["target"]
top = last.loc[(last["sensitivity"] - line)[foreign].idxmax()]
print(
    f"{top['concept']} (CAI {better.cai[top['concept']]}) on {top['target']}s: sensitivity {top['sensitivity']:.3f} from a share of {top['share']:.0%}"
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
