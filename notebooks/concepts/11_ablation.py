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
# BCG-DEC is k-means, plus DEC's training, plus guidance by concepts. An **ablation** takes the parts away one at a time to see what each contributes. The paper counts the **small clusters**, those with fewer than 100 maps, and
# finds 5 for k-means alone, 2 for DEC and 1 for BCG-DEC. It concludes that the concepts steer the clusters towards frequent and meaningful traits. Is it the concepts that do that?
#
# ```{admonition} In this chapter
# - You will rebuild the paper's Table 2 (Section 5.4) over several seeds, and set guidance against a placebo.
# - You need [Discovering concepts](08_clustering.ipynb).
# - It trains ten clusterings, in about two minutes, and five more if the chapters before it have not run.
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
from radarxai.coursework import check
from radarxai.experiments.concepts import ConceptStudy
from radarxai.experiments.discovery import Discovery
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
    unseen=unseen,
    concepts=concepts,
)
study = ConceptStudy(settings)
page = Page(study.stamp)
discovery = Discovery(study)

# %% [markdown]
# ## A fair comparison
#
# The paper's three methods are one estimator with parts switched off. We add a fourth.
#
# Guidance (Eq. 4) pulls an outlying centre half-way towards a concept's centroid, where it picks up more maps. But a pull towards *any* point in the middle of the data would do that. So our **placebo**
# keeps the pull and takes away the meaning: it has the same examples, shuffled among the concept sets.
#
# | Method | In code |
# |---|---|
# | AE + k-means | `BCGDEC(epochs=0).fit(x, classes=y)` |
# | DEC | `BCGDEC().fit(x, classes=y)` |
# | BCG-DEC | `BCGDEC().fit(x, concepts=sets, classes=y)` |
# | placebo | `BCGDEC().fit(x, concepts=shuffled_sets, classes=y)` |
#
# AE stands for the autoencoder. All four get the same maps, the same autoencoder and as many tries. For a given seed they get the same k-means start, so we compare them seed by seed.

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
    "placebo": fit(models, concepts=discovery.guides(placebo=True)),
}
page.say(study.origin_of("autoencoder"))

# %% [markdown]
# For each method and seed, we count the small clusters and note the entropy.

# %% tags=["nbval-ignore-output"]
from radarxai.concepts.clusters import cut_off

least = cut_off(len(examples))  # 100, or its share of fewer maps


def small_clusters(model):
    return (np.bincount(model.labels_, minlength=12) < least).sum()


small = pd.DataFrame({method: map(small_clusters, runs) for method, runs in results.items()})
entropy = pd.DataFrame({method: [run.entropy_ for run in runs] for method, runs in results.items()})
print(small.rename_axis("seed").T.to_string())

# %% tags=["hide-input", "nbval-ignore-output"]
fig, axes = plots.figure(1, 4, height=2.7, sharey=True)
for ax, (method, runs) in zip(axes, results.items(), strict=True):
    counts = pd.crosstab(runs[0].labels_, classes).reindex(range(12), columns=CLASSES, fill_value=0)
    plots.cluster_bars(ax, counts, least, title=f"{method}: {small[method][0]} small")
axes[0].set_ylabel("maps")
plots.class_legend(fig)
page.figure(
    fig,
    "The first seed's clusters under each method. Those below the dotted line are small.",
    alt="Four stacked bar charts of twelve cluster sizes, which look much alike.",
)
gaps = np.abs([np.bincount(run.labels_, minlength=12) - least for run in results["BCG-DEC"]])
page.guard("some clusters lie near the line", np.median(gaps.min(axis=1)) / least, below=0.5)

# %% [markdown]
# The four look much alike. Some clusters lie close to the line, so a few maps more or less change the count.
#
# ## Table 2
#
# A count of small clusters says nothing about what the method is *for*, so we put the entropy beside it. Both are means over the seeds.

# %% tags=["nbval-ignore-output"]
cells = {(method, "small clusters"): over_runs(small[method], 0, 12) for method in results}
cells |= {(method, "entropy"): over_runs(entropy[method], 0) for method in results}
table2 = tabulate(cells).assign(published=[5, 2, 1] + [np.nan] * 5)
change = entropy.mean() - entropy["DEC"].mean()  # what each method does to DEC's entropy

# %% tags=["hide-input", "nbval-ignore-output"]
fig = plots.intervals(table2, label="", share=False)
fig.axes[1].set_xlim(left=0)
page.figure(
    fig,
    f"Our Table 2, over {len(models)} seeds of the clustering. Lower is better in both panels. The published counts are for the paper's own data.",
    alt="The number of small clusters and the entropy for four methods, with the published counts.",
)

# %% tags=["hide-input", "nbval-ignore-output"]
page.table(
    table2,
    "The numbers behind the figure. BCG-DEC's entropy is that of “Discovering concepts”. K-means here clusters the autoencoder's codes, so it differs from that chapter's k-means on pixels.",
    save="concepts_table2",
)
page.say(
    f"Compared with DEC, guidance changes the entropy by {change['BCG-DEC']:+.3f}, and the placebo by {change['placebo']:+.3f}."
)
page.guard(
    "k-means is not as far behind as published",
    (small["AE + k-means"] - small["BCG-DEC"]).mean(),
    below=3,
)
page.guard(
    "the placebo leaves as many small clusters",
    abs((small["placebo"] - small["BCG-DEC"]).mean()),
    below=1.1,
)
page.guard(
    "and gives the same entropy", abs((entropy["placebo"] - entropy["BCG-DEC"]).mean()), below=0.03
)

# %% [markdown]
# We do not see the paper's fall from five small clusters to one. K-means has few to begin with. And **whatever guidance adds to DEC, the placebo adds too:** the last two rows are alike in both panels.
#
# That is what we should expect, since the concepts' centroids [lie close together](07_centroids.ipynb). It leaves open whether guidance would help in a space where they lie well apart.
#
# ## The paper's claims
#
# Each claim says that one method leaves fewer small clusters than another. Its value is how many fewer, seed by seed, so a negative value means more. The first two are the paper's, and the third is what its explanation implies.

# %% tags=["nbval-ignore-output"]
claim = partial(Claim, paper="concepts", source="Section 5.4")
claims = [
    claim(
        "dec-fewer-small",
        "DEC leaves fewer small clusters than k-means (how many fewer)",
        over_runs(small["AE + k-means"] - small["DEC"]),
        published=5 - 2,
    ),
    claim(
        "guidance-fewer-small",
        "BCG-DEC leaves fewer small clusters than DEC (how many fewer)",
        over_runs(small["DEC"] - small["BCG-DEC"]),
        published=2 - 1,
    ),
    claim(
        "guidance-beats-placebo",
        "Concepts leave fewer small clusters than a placebo (how many fewer)",
        over_runs(small["placebo"] - small["BCG-DEC"]),
    ),
]

# %% tags=["hide-input", "nbval-ignore-output"]
page.claims(
    claims,
    f"The conclusions of Section 5.4, with the differences between the published counts beside ours. Each clustering trained for {discovery.size.epochs} epochs; the paper's trained for 100.",
)

# %% [markdown]
# ## What we found
#
# **Guidance by concepts does no better than guidance by shuffled sets that mean nothing.**
#
# Nor do we see the published fall in the number of small clusters, a count that turns on a few maps near the line. These results are on our three simulated recordings.
#
# The lesson is general: before you credit an ingredient, compare it with a placebo that acts as strongly and means nothing. [The next chapter](12_remedy.ipynb) gives guidance a second trial, on a better input.
#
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
# Deal the maps out at random into twelve equal clusters. None is small, and the entropy is that of chance. So the count of small clusters cannot judge a method alone.

# %% tags=["nbval-ignore-output"]
from radarxai.concepts import clustering_entropy

at_random = np.random.default_rng(seed).permutation(len(classes)) % 12
print(
    f"{(np.bincount(at_random) < least).sum()} small clusters, entropy {clustering_entropy(at_random, classes):.2f}"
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
# More than a third of the time. So two *independent* runs could not support a step from 2 to 1. That is why we repeat the comparison over several seeds, and give both methods the same start.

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
