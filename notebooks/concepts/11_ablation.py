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
# # Ablation
#
# BCG-DEC is k-means, plus DEC's training, plus guidance by concepts. An **ablation** takes the parts away one at a time to see what each contributes. The paper counts the **small clusters**, those with fewer than 100 maps, and finds 5 for k-means alone, 2 for DEC and 1 for
# BCG-DEC. It concludes that guidance steers the clusters towards frequent and meaningful traits.
#
# It gives no spread and no number of runs, and clustering depends on its start. And a small count is not yet a good clustering.
#
# ```{admonition} In this chapter
# - You will rebuild the paper's Table 2 (Section 5.4) over several seeds, and test whether it takes *concepts* to get its effect.
# - You need [Guided clustering](08_clustering.ipynb) and [Entropy and CAI](09_entropy.ipynb).
# - It trains ten clusterings, in about two minutes, and five more if [Entropy and CAI](09_entropy.ipynb) has not run.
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
import torch

from radarxai import plots
from radarxai.coursework import check
from radarxai.experiments.concepts import ConceptStudy
from radarxai.experiments.discovery import Discovery
from radarxai.rangeangle import CLASSES
from radarxai.results.claims import Claim, slug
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
# ## A fair comparison
#
# The three methods are one estimator with parts switched off.
#
# | Method | In code |
# |---|---|
# | AE + k-means | `BCGDEC(epochs=0).fit(x, classes=y)` |
# | DEC | `BCGDEC().fit(x, classes=y)` |
# | BCG-DEC | `BCGDEC().fit(x, concepts=sets, classes=y)` |
#
# All get the same maps and the same autoencoder. All may try again equally often, since a method that alone keeps its best try would win by that. And for a given seed they are offered the same k-means starts, so we compare them seed by seed. Each keeps its own best try, so the clusters' numbers may differ.

# %% tags=["nbval-ignore-output"]
examples = discovery.examples("one recording")
classes = examples["label"]
fit = partial(discovery.fit, x=discovery.pictures(examples), classes=classes)

models = discovery.estimators()  # a BCGDEC for each seed
untrained = [model.set_params(epochs=0) for model in discovery.estimators()]
results = {
    "AE + k-means": fit(untrained, concepts=None),
    "DEC": fit(models, concepts=None),
    "BCG-DEC": fit(models, concepts=discovery.guides()),
}
page.say(study.origin_of("autoencoder"))

# %% tags=["nbval-ignore-output"]
from radarxai.concepts.clusters import cut_off

least = cut_off(len(examples))  # 100, or its share of fewer maps
sizes = {
    method: np.array([np.bincount(run.labels_, minlength=12) for run in runs])  # (seeds, clusters)
    for method, runs in results.items()
}
small = {method: (sizes[method] < least).sum(axis=1) for method in results}
print(pd.DataFrame(small).rename_axis("seed").T.to_string())

# %% tags=["hide-input", "nbval-ignore-output"]
fig, axes = plots.figure(1, 3, height=2.7, sharey=True)
for ax, (method, runs) in zip(axes, results.items(), strict=True):
    counts = pd.crosstab(runs[0].labels_, classes).reindex(range(12), columns=CLASSES, fill_value=0)
    plots.cluster_bars(ax, counts, least, title=f"{method}: {small[method][0]} small")
axes[0].set_ylabel("maps")
plots.class_legend(fig)
page.figure(
    fig,
    "The first seed's clusters under each method. Those below the dotted line are small; an empty one counts too.",
    alt="Three stacked bar charts of twelve cluster sizes.",
)

# %% [markdown]
# ## Table 2
#
# Beside the paper's count we put what the method is *for*: clusters that follow the classes, also in new recordings. We add the share of the largest cluster, since a count of small clusters says nothing about the other end.

# %% tags=["nbval-ignore-output"]
measures = {
    "entropy": lambda method: [run.entropy_ for run in results[method]],
    "entropy, unseen": lambda method: discovery.unseen_entropy(results[method]),
    "largest cluster": lambda method: sizes[method].max(axis=1) / len(examples),
}
beside = tabulate({(m, name): over_runs(of(m)) for name, of in measures.items() for m in results})

PUBLISHED = {"AE + k-means": 5, "DEC": 2, "BCG-DEC": 1}
table2 = [
    Claim(
        f"small-clusters-{slug(method)}",
        f"Small clusters of {method}",
        over_runs(small[method], 0, 12),
        paper="concepts",
        source="Table 2",
        published=count,
        rule="value",
        cell=(method, "small clusters"),
    )
    for method, count in PUBLISHED.items()
]
claim = partial(Claim, paper="concepts", source="Section 5.4")
conclusions = [
    claim(
        "dec-fewer-small",
        "DEC leaves fewer small clusters than k-means",
        over_runs(small["AE + k-means"] - small["DEC"]),
        published=5 - 2,
    ),
    claim(
        "guidance-fewer-small",
        "BCG-DEC leaves fewer small clusters than DEC",
        over_runs(small["DEC"] - small["BCG-DEC"]),
        published=2 - 1,
    ),
]

# %% tags=["hide-input", "nbval-ignore-output"]
fig = plots.intervals(pd.concat([page.judge(table2), beside]), label="", share=False)
page.figure(
    fig,
    f"The three methods over {len(discovery.seeds)} seeds. Lower is better in every panel, and each has its own scale.",
    alt="Four panels of intervals for the three methods: small clusters, entropy, entropy on unseen recordings, and the largest cluster's share.",
)

# %% tags=["hide-input", "nbval-ignore-output"]
page.claims(
    table2, "Table 2. A published count is “seen” if our interval holds it.", save="concepts_table2"
)
page.table(beside, "What the paper's table leaves out.", save="concepts_ablation")
page.claims(
    conclusions,
    "The conclusions of Section 5.4, as differences in the count, seed by seed.",
)
gain = over_runs(
    [a.entropy_ - b.entropy_ for a, b in zip(results["DEC"], results["BCG-DEC"], strict=True)]
)
page.say(
    f"Guidance lowers the entropy by {gain}. Each clustering trained for {discovery.size.epochs} epochs; the paper's trained for 100."
)

# %% [markdown]
# ## Does it take concepts?
#
# Why would guidance remove small clusters? K-means gives a few far-out maps a centre of their own. Eq. 4 pulls that centre half-way in, where it picks up more maps. But *any* point in the thick of the data would pull it in. The ablation that tests the paper's
# explanation keeps the pull and takes away the meaning. We look at the moment after Eq. 4, before any training.

# %% tags=["nbval-ignore-output"]
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from radarxai.concepts import clustering_entropy, concept_centroid, dec

autoencoder, _ = discovery.autoencoder()
z = results["AE + k-means"][0].history_.z[0]
with torch.no_grad():
    codes = autoencoder.encode(torch.tensor(discovery.pictures(study.concept_sets))).numpy()


def centroids(names):
    return np.array([concept_centroid(codes[names == name]) for name in np.unique(names)])


names = study.concept_sets["concept"].to_numpy()
rows = []
for s in discovery.seeds:
    centres = KMeans(12, n_init=20, random_state=s).fit(z).cluster_centers_
    starts = {
        "no guidance": centres,
        "the concepts": dec.guide(centres, centroids(names)),
        "their examples, shuffled": dec.guide(
            centres, centroids(np.random.default_rng(s).permutation(names))
        ),
    }
    for name, start in starts.items():
        clusters = cdist(z, start).argmin(axis=1)
        rows.append(
            (
                name,
                (np.bincount(clusters, minlength=12) < least).sum(),
                clustering_entropy(clusters, classes),
            )
        )

# %% tags=["hide-input", "nbval-ignore-output"]
found = pd.DataFrame(rows, columns=["guide", "small clusters", "entropy"]).groupby(
    "guide", sort=False
)
placebo = tabulate(
    {
        (name, column): over_runs(part[column], 0)
        for column in ("small clusters", "entropy")
        for name, part in found
    }
)
page.figure(
    plots.intervals(placebo, label="", share=False),
    "Guidance by the real concepts, beside guidance by a placebo: the same examples, dealt into sets at random. Only a difference between the last two rows is due to what the concepts mean.",
    alt="Intervals of the small-cluster count and the entropy without guidance, with concepts and with shuffled concepts.",
)

# %% tags=["hide-input", "nbval-ignore-output"]
page.table(placebo, "The numbers behind the figure.", save="concepts_placebo")

# %% tags=["nbval-ignore-output"]
real = found.get_group("the concepts")["small clusters"].to_numpy()
sham = found.get_group("their examples, shuffled")["small clusters"].to_numpy()
text = "Concepts leave fewer small clusters than a placebo"
page.claims(
    [claim("guidance-beats-placebo", text, over_runs(sham - real))],
    "The paper's explanation, as a claim.",
)

# %% [markdown]
# ## Exercises

# %% [markdown]
# ```{exercise} A perfect score for nothing
# :label: ablation-perfect
#
# *Implementation; easy; 5 minutes.*
#
# Invent a method that never leaves a small cluster and discovers nothing. What does that say about Table 2's measure?
# ```
#
# ```{solution-start} ablation-perfect
# :class: dropdown
# ```
#
# Deal the maps out like cards. A measure that such a method wins cannot stand alone. It needs one beside it that the method loses, such as the entropy.

# %% tags=["nbval-ignore-output"]
dealt = np.random.default_rng(0).permutation(len(classes)) % 12
print(
    f"{(np.bincount(dealt) < least).sum()} small clusters, entropy {clustering_entropy(dealt, classes):.2f}"
)

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Two against one
# :label: ablation-luck
#
# *Derivation; medium; 15 minutes.*
#
# Suppose DEC and BCG-DEC were equally good, and each of their twelve clusters turned out small with a chance of 1.5 / 12, independently. How often would single runs show BCG-DEC ahead?
#
# Set `ahead` to that chance, from 0 to 1.
# ```
#
# ```{solution-start} ablation-luck
# :class: dropdown
# ```
#
# More than a third of the time. So two *independent* runs could not support a step from 2 to 1. Runs from the same start share most of their luck, which is why our comparison seed by seed can resolve a step that small.

# %%
from scipy.stats import binom

count = binom(12, 1.5 / 12)
ahead = sum(count.pmf(k) * count.sf(k) for k in range(13))
check("ablation-luck", ahead)

# %%
print(f"{ahead:.0%}")

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ## Summary
#
# - An ablation needs the same autoencoder, the same tries and several seeds.
# - Count small clusters beside a measure of what the clusters are for.
# - To credit the concepts, compare them with a placebo that pulls as hard and means nothing.
#
# That completes the concept paper. Its questions are the right ones, and it was, by its authors' account, the first to put them to a radar detector. What we would add is controls: a meaningless concept for the test, a sure one for the instrument, an empty map for the
# clustering and a placebo for the guidance. [The scorecard](../beyond/scorecard.ipynb) collects the verdicts, and [a later chapter](../beyond/01_trust.ipynb) checks TCAV against the truth.
