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
# # BCG-DEC 4: entropy and CAI
#
# The paper's Table 1 is its most striking result. With no label in its loss, BCG-DEC sorts 6,384 maps into twelve clusters, and ten of them are pure or all but pure. This chapter builds the measure behind that table, applies it to our
# clusters, and then asks what else could produce such a table.
#
# ```{admonition} In this chapter
# - You will build the paper's Eq. 7 and 8, rebuild its Table 1, run two controls on its protocol, and try to discover better concepts.
# - You need [Guided clustering](08_clustering.ipynb).
# - It trains 13 clusterings and two small autoencoders, in about three minutes, and four clusterings more if the last chapter has not run.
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
from radarxai.experiments.discovery import Discovery, cluster_sets
from radarxai.rangeangle import CLASSES
from radarxai.results.claims import Claim
from radarxai.results.page import Page
from radarxai.results.statistics import over_runs, tabulate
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
# ## How mixed is a cluster?
#
# The paper's cluster 10 holds 493 cyclists and 243 pedestrians: shares of 0.67 and 0.33. Its entropy is $-0.67 \ln 0.67 - 0.33 \ln 0.33 = 0.63$. A pure cluster has 0, and an even mix of three classes has $\ln 3 = 1.10$. Eq. 7 averages that over the clusters,
# weighted by their sizes $n_j$:
#
# $$ H = -\sum_j \frac{n_j}{N} \sum_k s_{jk} \ln s_{jk}, $$
#
# where $s_{jk}$ is the share of class $k$ in cluster $j$. The paper names no base for the logarithm, and we use the natural one, whose unit is the **nat**. Eq. 8 is the CAI: a cluster's commonest class. Try both on the paper's own table.

# %%
from scipy.special import xlogy

TABLE_1 = pd.DataFrame(  # as published: the maps of each class in each of the twelve clusters
    {
        "pedestrian": [0, 1, 292, 1, 0, 813, 0, 642, 0, 243, 105, 31],
        "cyclist": [0, 242, 0, 0, 756, 0, 0, 0, 0, 493, 637, 0],
        "car": [720, 0, 0, 346, 0, 0, 271, 0, 791, 0, 0, 0],
    }
)
CAI = [CLASSES[k] for k in (2, 1, 0, 2, 1, 0, 2, 0, 2, 1, 1, 0)]  # as published

sizes = TABLE_1.sum(axis=1)
shares = TABLE_1.div(sizes, axis=0)
by_cluster = -xlogy(shares, shares).sum(axis=1)  # xlogy takes 0 ln 0 as 0
entropy = np.average(by_cluster, weights=sizes)
assert TABLE_1.idxmax(axis=1).tolist() == CAI
print(f"H = {entropy:.4f}")

# %% [markdown]
# A clustering is accepted if $H < 0.3$, and is otherwise done again. The paper sets no limit to that; we stop after a few tries and keep the best. Clusters of fewer than 100 maps are dropped. From each of the others, 100 maps are drawn in the cluster's own
# mix of classes, and those are the composite concepts.
#
# ## Our Table 1

# %% tags=["nbval-ignore-output"]
examples = discovery.examples("one recording")
maps = discovery.pictures(examples)
guides = discovery.guides()
models = discovery.estimators()  # a BCGDEC for each seed
runs = discovery.fit(models, maps, concepts=guides, classes=examples["label"])
run = runs[0]
page.say(study.origin_of("autoencoder"))

counts = pd.crosstab(run.labels_, examples["label"]).reindex(
    range(12), columns=CLASSES, fill_value=0
)

# %% tags=["hide-input", "nbval-ignore-output"]
from radarxai.concepts.clusters import cut_off

least = cut_off(len(examples))
fig, (left, right) = plots.figure(1, 2, height=2.8)
plots.cluster_bars(left, TABLE_1, 100, title=f"the paper's Table 1: H = {entropy:.2f}")
plots.cluster_bars(
    right,
    counts,
    least,
    title=f"ours: H = {run.entropy_:.2f}" + ("" if run.passed_ else ", failing"),
)
left.set_ylabel("maps")
plots.class_legend(fig)
page.figure(
    fig,
    "Each cluster's maps by class. Clusters below the dotted line are dropped.",
    alt="Two stacked bar charts of twelve clusters. The paper's bars are nearly all of one colour.",
    data=f"{study.stamp.data}, {profile} profile; on the left, as published",
)

# %% tags=["hide-input", "nbval-ignore-output"]
ours = counts.assign(total=counts.sum(axis=1), CAI=run.cai_)
ours = ours.assign(kept=np.where(ours.index.isin(run.kept_), "yes", "no")).rename_axis(columns=None)
ours.insert(0, "cluster", ours.index + 1)
tries = ", ".join(f"{h:.3f}" for h in run.entropies_)
outcome = (
    "It passes."
    if run.passed_
    else "None is below 0.3, so by the paper's rule these are not concepts. We carry on with the best try, marked as failing."
)
page.table(
    ours,
    f"Our Table 1, for the first seed. The entropy of each try: {tries}. {outcome}",
    save="concepts_table1",
)


# %% tags=["hide-input", "nbval-ignore-output"]
def cluster_gallery(run, examples, caption):
    sets = cluster_sets(run, examples, 100)
    names = list(sets["concept"].unique())
    fig, axes = plots.figure(rows := -(-len(names) // 4), 4, height=0.2 + 1.2 * rows, squeeze=False)
    for ax in axes.flat:
        ax.set_axis_off()
    for ax, name in zip(axes.flat, names, strict=False):
        members = sets[sets["concept"] == name]
        title = f"{name}: {members['cai'].iloc[0]}, {members['range_m'].quantile(0.25):.0f}–{members['range_m'].quantile(0.75):.0f} m"
        plots.gallery(ax, members, study.sequences, title=title, own_scale=True)
        ax.title.set_size(8.5)
    page.figure(fig, caption, alt="A grid of clusters, each with six patches round their objects.")


cluster_gallery(
    run,
    examples,
    "Six random members of each kept cluster, each scaled to its own peak. A title gives the CAI, and the ranges that hold the middle half of the cluster.",
)

# %% [markdown]
# The authors checked by eye that each cluster's maps look alike. We measure it: the share of the variance of the four basic concepts that the clusters account for, beyond what random clusters would.

# %% tags=["nbval-ignore-output"]
from radarxai.rangeangle import basic

some = examples.sample(min(800, len(examples)), random_state=seed)
measures = [
    basic.measure(
        np.abs(study.sequences[e.sequence].read(e.frame)[e.chirp]), e.range_m, e.angle_rad
    )
    for e in some.itertuples()
]
measures = np.log(pd.DataFrame(measures, index=some.index).dropna())


def coherence(clusters):
    within = measures - measures.groupby(clusters[measures.index]).transform("mean")
    return (1 - within.var() / measures.var()).mean()


shuffled = np.random.default_rng(seed).permutation
coherent = over_runs([coherence(r.labels_) - coherence(shuffled(r.labels_)) for r in runs])

# %% tags=["nbval-ignore-output"]
claim = partial(Claim, paper="concepts", source="Section 5.2")
number = partial(claim, source="Table 1", rule="value")
entropies = np.array([r.entropy_ for r in runs])
kept = over_runs([len(r.kept_) for r in runs], 0, 12)
claims = [
    claim(
        "entropy-passes",
        "The entropy gets below 0.3",
        over_runs(0.3 - entropies),
        published=0.3 - entropy,
    ),
    number(
        "entropy", "Entropy of the discovered concepts", over_runs(entropies), published=entropy
    ),
    number("clusters-kept", "Clusters kept as concepts", kept, published=11),
    claim("clusters-coherent", "The discovered concepts are coherent", coherent),
]

# %% tags=["hide-input", "nbval-ignore-output"]
page.claims(
    claims,
    f"The claims about Table 1, over {len(runs)} seeds. The first value is 0.3 less the entropy. The published entropy is Eq. 7 of the paper's table. A published number is “seen” if our interval holds it.",
)

# %% [markdown]
# ## What does a low entropy prove?
#
# In the paper's protocol, every pedestrian comes from one recording, every cyclist from a second and every car from a third. So “class” and “recording” are the same variable. A cluster that is pure in one is pure in the other, and recordings
# differ in more than their object: in what stands about, and in the path that the object takes.
#
# Two controls can separate them. The first **removes the object**: we fill the rows round it with its recording's median map. If the clusters come out pure, purity does not need the object. The second takes the maps from **many recordings** a class, so that the
# background is no clue. We also let each clustering sort maps from recordings that it never saw.

# %% tags=["nbval-ignore-output"]
from radarxai.rangeangle import views

blanked = views.without_objects(maps, examples, study.sequences)
many = discovery.examples("many")
fit = partial(discovery.fit, models[:3], concepts=guides)
results = {
    "the paper's protocol": runs[:3],
    "the same, objects removed": fit(blanked, classes=examples["label"]),
    "many recordings": fit(discovery.pictures(many), classes=many["label"]),
}
unseen = {name: discovery.unseen_entropy(found) for name, found in results.items()}

# %% tags=["hide-input", "nbval-ignore-output"]
fig, axes = plots.figure(1, 6, height=2.6, sharey=True)
for k, label in enumerate(CLASSES):
    i = np.flatnonzero(examples["label"] == label)[0]
    for ax, values, title in zip(axes[2 * k :], (maps, blanked), (label, "removed"), strict=False):
        image = plots.range_angle(ax, values[i, 0], title=title, vmax=0.2, interpolation="bilinear")
        ax.set_xticks([-0.5, 0.5], ["−30", "30"])
plots.colourbar(image, axes, "magnitude")
page.figure(
    fig,
    "One map from each of the three recordings, with and without its object. The background is each recording's fingerprint.",
    alt="Three pairs of maps. In the second of each pair the object is gone and the mottled background remains.",
)


# %% tags=["hide-input", "nbval-ignore-output"]
def entropy_table(results, unseen):
    cells = {}
    for name, found in results.items():
        cells[name, "on the clustered maps"] = over_runs([r.entropy_ for r in found], 0)
        cells[name, "on unseen recordings"] = over_runs(unseen[name])
    return tabulate(cells)


def entropy_figure(results, unseen, caption):
    fig = plots.intervals(
        entropy_table(results, unseen),
        label="entropy (1.10 is chance)",
        line=0.3,
        line_label="the paper's threshold",
    )
    fig.axes[0].set_xlim(-0.05, 1.15)
    page.figure(
        fig,
        caption,
        alt="Entropy with intervals for each variant, on the clustered maps and on unseen recordings.",
    )


entropy_figure(
    results,
    unseen,
    "The protocol and its two controls, over the seeds. Lower is purer. The unseen maps all show their objects.",
)

# %% tags=["hide-input", "nbval-ignore-output"]
empty = results["the same, objects removed"]
passed = sum(r.passed_ for r in empty)
page.say(
    f"With no object in any map, the entropy is {np.mean([r.entropy_ for r in empty]):.3f}, against {run.entropy_:.3f} with the objects, and {passed} of {len(empty)} seeds pass the paper's threshold. "
    + (
        "So on these data, passing it does not show that the clusters describe the objects."
        if passed
        else "So on these data, the background alone does not pass it."
    )
)

# %% [markdown]
# Removing the object can *raise* the purity. If the echo is far louder than the background, the clusters follow its position, which the classes may share. Once it is gone, only the background is left to follow.
#
# ```{admonition} On simulated data, the empty maps are separable by construction
# We gave each recording a car park of its own that never changes. The control shows that the criterion can be met for the wrong reason, and not how likely that is.
# ```
#
# Nor can it tell us what the paper's clusters hold. Its three recordings were made on one day, perhaps in one place, and its autoencoder is far larger than ours. But a larger autoencoder has more room for the background, and the protocol has no way to
# notice. The right-hand panel is the test that a concept should pass: it must mean the same in a recording that it was not found in.
#
# ## Can we do better?
#
# If the autoencoder [spends its code](06_autoencoder.ipynb) on position and brightness, let us not show it those. First we cut out a **patch** round the object, and multiply it by the range to undo the weakening with distance. Then we go further and show it **motion**: the map of
# what moves, in three frames, each scaled to its own peak. We take its square root to bring up the faint parts, and mirror it in range if need be, so that coming and going look alike. Both views use the label's position, but not its class. The simulator's labels are exact centres, which helps them. Each gets an autoencoder of its own, trained on the clustered recordings only.

# %% tags=["nbval-ignore-output"]
objects = discovery.examples("many", "patches")  # a row for each frame, and not for each chirp
better = {}
all_unseen = dict(unseen)
for view in ("patches", "motion"):
    name = f"many recordings, {view}"
    better[name] = discovery.fit(
        discovery.estimators(view)[:3],
        discovery.pictures(objects, view),
        concepts=discovery.guides(view),
        classes=objects["label"],
    )
    all_unseen[name] = discovery.unseen_entropy(better[name], view)
all_five = results | better

# %% tags=["hide-input", "nbval-ignore-output"]
from radarxai.rangeangle.examples import showcase

fig, axes = plots.figure(3, 5, height=3.2)
for row, label in zip(axes, CLASSES, strict=True):
    one = showcase(study.survey, label).to_frame().T.infer_objects()
    panels = [discovery.pictures(one, view)[0] for view in ("maps", "patches", "motion")]
    titles = ["whole map", "patch", "motion, 8 frames ago", "4 frames ago", "now"]
    for ax, values, title in zip(
        row, [c for channels in panels for c in channels], titles, strict=True
    ):
        ax.imshow(values, origin="lower", aspect="auto", vmin=0, interpolation="bilinear")
        ax.set(xticks=[], yticks=[], title=title if label == CLASSES[0] else "")
    row[0].set_ylabel(label)
page.figure(
    fig,
    "Three ways to show an object to the autoencoder, with range upwards and angle across. A patch is 6 m deep. The three frames of motion are the channels of one picture, and may be mirrored.",
    alt="For each class: a whole map, a patch round the object, and three patches of what moves.",
)

# %% tags=["hide-input", "nbval-ignore-output"]
entropy_figure(
    all_five, all_unseen, "All five variants. Only the last three keep class and recording apart."
)

# %% tags=["hide-input", "nbval-ignore-output"]
page.table(
    entropy_table(all_five, all_unseen),
    "The numbers behind the figure. The intervals are over seeds, with one autoencoder for each view.",
    save="concepts_entropy",
)
best = min(
    better, key=lambda name: np.mean([r.entropy_ for r in all_five[name]])
)  # not chosen on the unseen recordings
reached = over_runs(all_unseen[best])
outcome = f"it has an entropy of {reached}, which {'meets' if reached.high < 0.3 else 'does not meet'} the threshold of 0.3"
page.say(
    f"The best variant on the clustered maps is “{best}”. On unseen recordings {'there are too few data to test it' if np.isnan(reached.value) else outcome}."
)

# %% tags=["hide-input", "nbval-ignore-output"]
cluster_gallery(
    all_five[best][0],
    objects,
    f"The clusters of “{best}”, shown like those above. Compare the spans of range in the titles.",
)


# %% [markdown]
# Keep the gaps between the five variants in mind, and compare them with what the parts of the method contribute in the [ablation](11_ablation.ipynb). The threshold is demanding: the second exercise works out what it asks for.
#
# ## Exercises

# %% [markdown]
# ```{exercise} More clusters, less entropy
# :label: entropy-many
#
# *Implementation; medium; 15 minutes.*
#
# Write Eq. 7 as `mixed(clusters, classes)`, for two arrays with a number for each map. Use it on *random* clusters on 600 maps of three classes, for 12, 100 and 600 clusters. What follows for comparing clusterings?
# ```
#
# ```{solution-start} entropy-many
# :class: dropdown
# ```
#
# Small clusters are pure by luck, and a cluster of one always is. Compare entropies only at the same number of clusters, or on unseen data. Near copies, such as the four chirps of a frame, make the clusters smaller than they look.


# %%
def mixed(clusters, classes):
    total = 0
    for cluster in np.unique(clusters):
        _, members = np.unique(classes[clusters == cluster], return_counts=True)
        total -= members @ np.log(members / members.sum())
    return total / len(classes)


check("entropy-many", mixed)

# %%
dice = np.random.default_rng(0)
for k in (12, 100, 600):
    print(f"{k} clusters: {mixed(dice.integers(k, size=600), np.arange(600) % 3):.2f}")

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} What does 0.3 ask for?
# :label: entropy-threshold
#
# *Derivation; medium; 15 minutes.*
#
# Suppose every cluster has a share $s$ of its own class, and the rest is one other class. Set `purity` to the $s$ that gives an entropy of 0.3. Compare that with how often [the detector](02_detector.ipynb), which was trained with labels, names a class rightly.
# ```
#
# ```{solution-start} entropy-threshold
# :class: dropdown
# ```
#
# Solve $-s \ln s - (1 - s) \ln(1 - s) = 0.3$. The threshold asks a method without labels for a purity that a trained detector may not reach. A clustering that meets it with ease deserves a control.

# %%
from scipy.optimize import brentq

purity = brentq(lambda a: -a * np.log(a) - (1 - a) * np.log(1 - a) - 0.3, 0.5, 0.999)
check("entropy-threshold", purity)

# %%
print(f"s = {purity:.3f}")

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Trying again is choosing
# :label: entropy-retry
#
# *Interpretation; medium; 10 minutes.*
#
# No label enters BCG-DEC's loss, yet it clusters again until the entropy, which uses the labels, is low. In what sense is the final entropy then too good? How would you report an honest one?
# ```
#
# ```{solution-start} entropy-retry
# :class: dropdown
# ```
#
# It is the smallest of several tries, so it is a training score: the labels chose the clustering. With few tries that differ little the bias is small, but it grows with their number. Report the entropy on recordings that played no part in the choice, as the right-hand panels do.

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ## Summary
#
# - Entropy says how well clusters follow the classes, and the CAI names them. Neither says *why* they do.
# - With one recording a class, the background alone can be enough. Remove the object, use many recordings, and test on new ones.
# - What the autoencoder is shown decides what can be discovered.
# - Next we ask whether the detector [cares about the discovered concepts](10_composite_tcav.ipynb).
