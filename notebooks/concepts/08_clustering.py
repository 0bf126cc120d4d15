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
# # Discovering concepts
#
# The paper's Table 1 is its most striking result. With no label in its loss, BCG-DEC sorts 6,384 radar maps into twelve clusters, and ten of them are pure, or pure but for one map. If that
# works, a radar engineer gets named concepts from raw recordings for free. Do we get such a table when we follow the paper's protocol?
#
# ```{admonition} In this chapter
# - You will run BCG-DEC as the paper does (Section 5.2), rebuild its Fig. 5 and Table 1, look at every discovered concept, and compare with two baselines.
# - You need [BCG-DEC on a toy](06_toy.ipynb) and [The latent space](07_centroids.ipynb).
# - It trains five clusterings, in about a minute and a half.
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
from radarxai.results.statistics import over_runs, tabulate, wilson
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
# ## The number to reach
#
# Here is the paper's table. It does not print the entropy, so we work that out.

# %%
from scipy import stats

TABLE_1 = pd.DataFrame(  # as published: the maps of each class in each of the twelve clusters
    {
        "pedestrian": [0, 1, 292, 1, 0, 813, 0, 642, 0, 243, 105, 31],
        "cyclist": [0, 242, 0, 0, 756, 0, 0, 0, 0, 493, 637, 0],
        "car": [720, 0, 0, 346, 0, 0, 271, 0, 791, 0, 0, 0],
    }
)
CAI = [CLASSES[k] for k in (2, 1, 0, 2, 1, 0, 2, 0, 2, 1, 1, 0)]  # as published
assert TABLE_1.idxmax(axis=1).tolist() == CAI

published = np.average(stats.entropy(TABLE_1, axis=1), weights=TABLE_1.sum(axis=1))  # Eq. 7
print(f"H = {published:.3f}, where an even mix of three classes has {np.log(3):.3f}")

# %% [markdown]
# ## The paper's protocol
#
# The paper takes 2,128 maps with a single object from each of three recordings, one for each class. Those recordings have only about 900 frames, so it must count each chirp as a map. We take 532 frames
# of four chirps. In the simulator, a pedestrian, a cyclist and a car follow the same circle at their own speeds, each in a car park of its own. That is our assumption, since the paper names no sites.

# %% tags=["nbval-ignore-output"]
examples = discovery.examples("one recording")
classes = examples["label"]
maps = discovery.pictures(examples)  # (maps, 1, range, angle)
guides = discovery.guides()  # for each basic concept, its examples' maps
autoencoder, _ = discovery.autoencoder()

page.say(study.origin_of("autoencoder"))
page.say(
    f"It clusters {len(maps):,} maps from {examples['sequence'].nunique()} recordings, guided by {len(guides)} concepts."
)

# %% [markdown]
# `BCGDEC` is an estimator in the style of scikit-learn. The classes enter no loss. They only judge the result, and decide whether to try again.

# %% tags=["nbval-ignore-output"]
from radarxai.concepts import BCGDEC

model = BCGDEC(
    n_clusters=12,
    autoencoder=autoencoder,
    epochs=discovery.size.epochs,
    tries=discovery.size.tries,
    seed=discovery.seeds[0],
    device=study.device,
)
model.fit(maps, concepts=guides, classes=classes)
print(f"H = {model.entropy_:.3f}; {len(model.kept_)} clusters are large enough to keep")

# %% [markdown]
# A clustering depends on its start, so we repeat it from more seeds. `discovery.fit` makes the same call for each, side by side, and keeps the results in the cache. The figures show the first seed.

# %% tags=["nbval-ignore-output"]
others = discovery.fit(discovery.estimators()[1:], maps, concepts=guides, classes=classes)
models = [model, *others]
entropy = over_runs([m.entropy_ for m in models], least=0)
page.guard("every seed passes the threshold", max(m.entropy_ for m in models), below=0.3)

# %% tags=["hide-input", "nbval-ignore-output"]
from radarxai.concepts.clusters import cut_off

counts = pd.crosstab(model.labels_, classes).reindex(range(12), columns=CLASSES, fill_value=0)
fig, (left, right) = plots.figure(1, 2, height=2.8, sharey=True)
plots.cluster_bars(left, TABLE_1, 100, title=f"the paper's Table 1: H = {published:.2f}")
plots.cluster_bars(right, counts, cut_off(len(maps)), title=f"ours: H = {model.entropy_:.2f}")
left.set_ylabel("maps")
plots.class_legend(fig)
page.figure(
    fig,
    "Each cluster's maps by class. Clusters below the dotted line are too small to keep.",
    alt="Two stacked bar charts of twelve clusters. In both, the tall bars are nearly all of one colour.",
    data=f"{study.stamp.data}, {profile} profile; on the left, as published",
)

# %% tags=["hide-input", "nbval-ignore-output"]
ours = counts.assign(total=counts.sum(axis=1), CAI=model.cai_)
ours = ours.assign(kept=np.where(ours.index.isin(model.kept_), "yes", "no"))
ours.insert(0, "cluster", ours.index + 1)
page.table(ours.rename_axis(columns=None), "Our Table 1.", save="concepts_table1", fold=True)
page.say(
    f"Over {len(models)} seeds, the entropy is {entropy}. "
    f"Our three largest clusters hold {ours['total'].nlargest(3).sum() / len(maps):.0%} of the maps, and the paper's {TABLE_1.sum(axis=1).nlargest(3).sum() / 6384:.0%}."
)

# %% [markdown]
# **It works.** Every seed passes the paper's threshold of 0.3, and most maps lie in a cluster of nearly one class. The interval is narrow because these seeds share their recordings and their autoencoder. Other recordings
# [move the entropy far more](../../book/claims.md#other-seeds).
#
# ## How the clusters form
#
# The paper's Fig. 5 follows the codes through the training. `model.history_` holds them at the start and after each epoch.

# %% tags=["hide-input", "nbval-ignore-output"]
from sklearn.manifold import TSNE

history = model.history_
last = len(history.z) - 1
some = np.random.default_rng(seed).permutation(len(maps))[:700]
their_classes = classes.to_numpy()[some]


def by_cluster(ax, points, epoch, title):
    plots.by_class(ax, points, their_classes, title=title)
    shades = history.labels[epoch][some] * 5 % 19
    ax.scatter(*points.T, c=shades, cmap="tab20b", vmin=-0.5, vmax=19.5, s=7, linewidths=0)


epochs = sorted({0, last // 2, last})
fig, axes = plots.figure(2, len(epochs), height=4.8, squeeze=False)
tsne = TSNE(perplexity=min(30, len(some) // 4), max_iter=400, random_state=seed)
for (above, below), epoch in zip(axes.T, epochs, strict=True):
    flat = tsne.fit_transform(history.z[epoch][some])
    by_cluster(above, flat, epoch, f"epoch {epoch}: confidence {history.confidence[epoch]:.2f}")
    plots.by_class(below, flat, their_classes)
axes[0, 0].set_ylabel("by cluster")
axes[1, 0].set_ylabel("by class")
plots.class_legend(fig, "outside lower center")
page.figure(
    fig,
    f"Our version of the paper's Fig. 5: t-SNE of {len(some)} codes. Confidence is a map's largest soft assignment, on average. Each column is laid out afresh.",
    alt="Two rows of three scatter plots, coloured by cluster above and by class below. The large groups each have one class.",
)

# %% [markdown]
# As in the paper, the confidence grows. In the lower row the large groups have one colour each, so the clusters follow the classes. But they do so from epoch 0: the autoencoder had
# already parted the classes, and training tightens what it found.
#
# The paper also follows each cluster's CAI, and sees one change from pedestrian to cyclist half-way through.

# %% tags=["nbval-ignore-output"]
from radarxai.concepts import category_association, clustering_entropy


def timeline(model):  # (clusters, epochs)
    by_epoch = [category_association(labels, classes) for labels in model.history_.labels]
    return pd.concat(by_epoch, axis=1).reindex(range(12))


curves = np.array([[clustering_entropy(at, classes) for at in m.history_.labels] for m in models])
changed = [timeline(m).nunique(axis=1).max() > 1 for m in models]
page.say(f"Some cluster changes its CAI in {sum(changed)} of the {len(models)} clusterings.")
sharpening = over_runs([m.history_.confidence[-1] - m.history_.confidence[0] for m in models])
page.guard("the confidence grows", sharpening, above=0.02)
page.guard("the classes are parted from the start", curves[:, 0].mean(), below=0.4)

# %% tags=["hide-input", "nbval-ignore-output"]
from sklearn.decomposition import PCA

view = PCA(2).fit(history.z[0])
tracks = np.array([view.transform(codes[some]) for codes in history.z])  # (epochs, maps, 2)
fig, (plane, names, purity) = plots.figure(1, 3, height=3.0)


def draw_epoch(epoch):
    for ax in (plane, names, purity):
        ax.clear()
    plots.by_class(plane, tracks[epoch], their_classes, title="the codes, in a fixed plane")
    plane.update_datalim(tracks.reshape(-1, 2))
    plots.cai_timeline(names, timeline(model))
    names.set_title("CAI")
    purity.plot(curves.T, color="#bbbbbb")
    purity.plot(curves[0], color="black")
    purity.plot(epoch, curves[0, epoch], "o", color="black")
    purity.set(title="entropy", xlabel="epoch", ylabel="nats", ylim=(0, None))


plots.class_legend(fig)
stops = np.unique(np.linspace(0, last, 5).round().astype(int))
page.slider(
    fig,
    draw_epoch,
    {f"epoch {epoch}": epoch for epoch in stops},
    "Training, epoch by epoch. The middle panel is our version of the paper's Fig. 5f, for the first seed. Grey curves are the other seeds.",
    alt="A scatter plot of the codes by class, a grid of class colours by cluster and epoch, and curves of the entropy.",
)

# %% [markdown]
# ## The discovered concepts
#
# What has been discovered? Here is the mean map of every cluster.

# %% tags=["hide-input", "nbval-ignore-output"]
fig, axes = plots.figure(2, 6, height=4.6, sharex=True, sharey=True)
for cluster, ax in enumerate(axes.flat):
    members = maps[model.labels_ == cluster, 0]
    if len(members):
        image = plots.range_angle(ax, members.mean(axis=0), vmax=0.25, interpolation="bilinear")
        ax.set_title(f"{cluster + 1}: {model.cai_[cluster]}\n{len(members):,} maps", size=8.5)
        ax.set_xticks([-0.5, 0.5], ["−30", "30"])
plots.colourbar(image, axes, "mean magnitude")
page.figure(
    fig,
    "The twelve clusters, each with its CAI and its size.",
    alt="Twelve mean maps. The small clusters have one bright echo in one place. The large ones show mostly a mottled background.",
)

# %% tags=["hide-input", "nbval-ignore-output"]
sizes = np.bincount(model.labels_, minlength=12)
peaks = np.array([maps[model.labels_ == k].mean(axis=0).max() for k in np.flatnonzero(sizes)])
page.guard(
    "the small clusters are the bright ones",
    stats.spearmanr(sizes[sizes > 0], peaks).statistic,
    below=-0.3,
)

# %% [markdown]
# There are two kinds. A small cluster is a bright echo *in one place*. In a large one, the object is smeared along its path, and what stands out is the mottled background.
#
# The authors checked by eye that each cluster's maps look alike. We measure it, as the share of the variance of the four basic concepts that the clusters account for, beyond what random clusters would.

# %% tags=["nbval-ignore-output"]
from radarxai.rangeangle import basic

sample = examples.sample(min(600, len(examples)), random_state=seed)
measures = [
    basic.measure(basic.own_echo(study.sequences[e.sequence].read(e.frame)), e.range_m, e.angle_rad)
    for e in sample.itertuples()
]
measures = np.log(pd.DataFrame(measures, index=sample.index).dropna())


def coherence(clusters):
    within = measures - measures.groupby(clusters[measures.index]).transform("mean")
    return (1 - within.var() / measures.var()).mean()


shuffled = np.random.default_rng(seed).permutation
coherent = over_runs([coherence(m.labels_) - coherence(shuffled(m.labels_)) for m in models])

# %% [markdown]
# ## Two baselines
#
# Does it take a network? We give the same maps to plain k-means, once as raw pixels and once as their ten principal components.

# %% tags=["nbval-ignore-output"]
from sklearn.cluster import KMeans


def k_means(points):
    found = [KMeans(12, n_init=3, random_state=s).fit_predict(points) for s in discovery.seeds]
    return over_runs([clustering_entropy(clusters, classes) for clusters in found], least=0)


pixels = maps.reshape(len(maps), -1)
entropies = {
    "BCG-DEC": entropy,
    "k-means on ten principal components": k_means(
        PCA(10, random_state=seed).fit_transform(pixels)
    ),
    "k-means on raw pixels": k_means(pixels),
}
page.guard("both baselines pass too", max(e.value for e in list(entropies.values())[1:]), below=0.3)

# %% tags=["hide-input", "nbval-ignore-output"]
table = tabulate({(name, "entropy"): value for name, value in entropies.items()})
table = table.assign(published=[published, np.nan, np.nan])
fig = plots.intervals(
    table, label="entropy (nats); chance is 1.10", line=0.3, line_label="the paper's threshold"
)
fig.axes[0].set(xlim=(-0.02, 1.1), title="")
page.figure(
    fig,
    f"All three methods pass the threshold. The intervals are over {len(models)} seeds of the clustering, on one set of recordings and with one autoencoder.",
    alt="The entropy of BCG-DEC and of two baselines, all well below the threshold.",
)

# %% tags=["hide-input", "nbval-ignore-output"]
page.table(table, "The numbers behind the figure.", save="concepts_baselines")

# %% [markdown]
# Both baselines pass the threshold too, with no autoencoder, no training and no concepts. So a low entropy on this protocol is no evidence for BCG-DEC in particular. It says that the task is easy.
#
# ## The paper's claims

# %% tags=["nbval-ignore-output"]
claim = partial(Claim, paper="concepts", source="Section 5.2")
claims = [
    claim(
        "entropy-passes",
        "The entropy gets below 0.3, by this margin",
        over_runs([0.3 - m.entropy_ for m in models]),
        published=0.3 - published,
    ),
    claim(
        "entropy",
        "Entropy of the discovered concepts",
        entropy,
        source="Table 1",
        published=published,
        rule="value",
        untestable=study.other_data,
    ),
    claim("clusters-sharpen", "Training makes the clusters more distinct", sharpening),
    claim(
        "clusters-change-cai",
        "Some cluster changes its CAI during training",
        wilson(np.mean(changed), len(models)),
    ),
    claim("clusters-coherent", "The discovered concepts are coherent", coherent),
]
page.claims(
    claims,
    f"The claims about Fig. 5 and Table 1, over {len(models)} seeds of {last} epochs (the paper trains for 100). The values are 0.3 less the entropy; the entropy; the gain in confidence; the share of seeds with a change; and the share of variance.",
)

# %% [markdown]
# ## Exercises

# %% [markdown]
# ```{exercise} Clusters in nothing
# :label: clustering-noise
#
# *Implementation; medium; 20 minutes.*
#
# Run `BCGDEC` on pictures of pure noise, and follow its confidence. What does that say about the upper row of Fig. 5?
# ```
#
# ```{solution-start} clustering-noise
# :class: dropdown
# ```
#
# It rises here too. Tightening is what the loss asks for, so a picture of tightening clusters would look much the same if there were nothing to find.

# %% tags=["nbval-ignore-output"]
noise = np.random.default_rng(seed).normal(size=(512, 8, 8))
of_noise = BCGDEC(pretrain_epochs=3, epochs=4 if profile == "smoke" else 80).fit(noise)
print(
    "confidence {:.2f} at the start, {:.2f} at the end".format(
        *of_noise.history_.confidence[[0, -1]]
    )
)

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
# Solve $-s \ln s - (1 - s) \ln(1 - s) = 0.3$. The threshold asks a method without labels for about the purity of a detector that was trained with them. A clustering that meets it with ease deserves a control.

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
# It is the smallest of several tries, so it is a training score: the labels chose the clustering. With few tries that differ little the bias is small, but it grows with their number. Report the entropy on recordings that played no part in the choice, as the next chapter does.

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ## What we found
#
# - **On the paper's protocol, at three simulated sites, we get the paper's result:** clusters that are nearly pure, with an entropy below its threshold.
# - **So does k-means on raw pixels.** The protocol cannot show that BCG-DEC is better than the simplest method.
# - The discovered concepts look like places and backgrounds, more than like kinds of object. [The next chapter](09_entropy.ipynb) tests which they follow.
