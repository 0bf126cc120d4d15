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
from radarxai.progress import progress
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
# Here is the paper's table. It does not print the entropy (Eq. 7), so we work that out. Pure clusters would give 0, and the paper accepts anything below 0.3.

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
# of four chirps from each.
#
# In the simulator, a pedestrian, a cyclist and a car follow the same circle at their own speeds, each in a car park of its own. That is our assumption, since the paper names no sites.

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
#
# A clustering depends on its random start, so we make one estimator for each of several seeds.

# %% tags=["nbval-ignore-output"]
from radarxai.concepts import BCGDEC

effort = {"epochs": discovery.size.epochs, "tries": discovery.size.tries}
estimators = [
    BCGDEC(n_clusters=12, autoencoder=autoencoder, seed=s, device=study.device, **effort)
    for s in discovery.seeds
]

# %% [markdown]
# `discovery.fit` calls `estimator.fit(maps, concepts=guides, classes=classes)` on each, and keeps the results in the cache. The later chapters load these same clusterings.
# Whenever we quote the entropy of the paper's protocol, it is the mean below.

# %% tags=["nbval-ignore-output"]
models = discovery.fit(estimators, maps, concepts=guides, classes=classes)
entropy = over_runs([m.entropy_ for m in models], least=0)
print(f"H = {entropy}, over {len(models)} seeds")

# %% [markdown]
# The figures show the first seed. We count its maps by cluster and class, as Table 1 does.

# %% tags=["nbval-ignore-output"]
model = models[0]
counts = pd.crosstab(model.labels_, classes).reindex(range(12), columns=CLASSES, fill_value=0)
largest = [table.sum(axis=1).nlargest(3).sum() / table.sum().sum() for table in (counts, TABLE_1)]
print("the three largest clusters hold {:.0%} of our maps, {:.0%} of the paper's".format(*largest))

# %% tags=["hide-input", "nbval-ignore-output"]
from radarxai.concepts.clusters import cut_off

fig, (left, right) = plots.figure(1, 2, height=2.8, sharey=True)
plots.cluster_bars(left, TABLE_1, 100, title=f"the paper's Table 1: H = {published:.3f}")
plots.cluster_bars(
    right, counts, cut_off(len(maps)), title=f"our first seed: H = {model.entropy_:.3f}"
)
left.set_ylabel("maps")
plots.class_legend(fig)
page.figure(
    fig,
    "Each cluster's maps by class. In both panels the tall bars have mostly one colour. Clusters below the dotted line are too small to keep.",
    alt="Two stacked bar charts of twelve clusters. In both, the tall bars are nearly all of one colour.",
    data=f"{study.stamp.data}, {profile} profile; on the left, as published",
)

# %% tags=["hide-input", "nbval-ignore-output"]
ours = counts.assign(total=counts.sum(axis=1), CAI=model.cai_)
ours = ours.assign(kept=np.where(ours.index.isin(model.kept_), "yes", "no"))
ours.insert(0, "cluster", ours.index + 1)
page.table(ours.rename_axis(columns=None), "Our Table 1.", save="concepts_table1", fold=True)
page.guard("every seed passes the threshold", max(m.entropy_ for m in models), below=0.3)

# %% [markdown]
# **We get the paper's low entropy,** though a few large clusters hold most of our maps, and some small ones are mixed. Every seed passes the paper's threshold of 0.3, and most maps lie in a cluster of nearly one class. The interval is narrow because these seeds share their recordings and their autoencoder. Other recordings
# [move the entropy far more](../../book/claims.md#other-seeds).
#
# ## How the clusters form
#
# The paper's Fig. 5 follows the codes through the training. `model.history_` holds them at the start and after each epoch. As before, t-SNE flattens them to two dimensions.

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
for (above, below), epoch in zip(axes.T, progress(epochs, "t-SNE"), strict=True):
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
# The paper also follows each cluster's CAI, its commonest class, and sees one change from pedestrian to cyclist half-way through. We follow the CAI, the entropy and the confidence for every seed.

# %% tags=["nbval-ignore-output"]
from radarxai.concepts import category_association, clustering_entropy


def timeline(model):  # (clusters, epochs)
    by_epoch = [category_association(labels, classes) for labels in model.history_.labels]
    return pd.concat(by_epoch, axis=1).reindex(range(12))


curves = np.array([[clustering_entropy(at, classes) for at in m.history_.labels] for m in models])
changed = [timeline(m).nunique(axis=1).max() > 1 for m in models]
sharpening = over_runs([m.history_.confidence[-1] - m.history_.confidence[0] for m in models])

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
    "Training, epoch by epoch. The middle panel is our version of the paper's Fig. 5f, for the first seed: a change of CAI would show as a change of colour along a row. On the right, the entropy is low from the start. Grey curves are the other seeds.",
    alt="A scatter plot of the codes by class, a grid of class colours by cluster and epoch, and curves of the entropy.",
)
page.say(
    f"Training takes the mean entropy from {curves[:, 0].mean():.3f} to {curves[:, -1].mean():.3f}. "
    f"Some cluster changes its CAI in {sum(changed)} of the {len(models)} clusterings."
)
page.guard("the confidence grows", sharpening, above=0.02)
page.guard("the classes are parted from the start", curves[:, 0].mean(), below=0.4)

# %% [markdown]
# ## The discovered concepts
#
# What has been discovered? We take the mean map of every cluster.

# %% tags=["nbval-ignore-output"]
sizes = pd.Series(model.labels_).value_counts().sort_index()
means = {cluster: maps[model.labels_ == cluster, 0].mean(axis=0) for cluster in sizes.index}
peaks = [mean.max() for mean in means.values()]
size_and_peak = stats.spearmanr(sizes, peaks).statistic
print(f"rank correlation of a cluster's size with its mean map's peak: {size_and_peak:.2f}")

# %% tags=["hide-input", "nbval-ignore-output"]
fig, axes = plots.figure(2, 6, height=4.6, sharex=True, sharey=True)
for cluster, mean in means.items():
    ax = axes.flat[cluster]
    image = plots.range_angle(ax, mean, vmax=0.25, interpolation="bilinear")
    ax.set_title(f"{cluster + 1}: {model.cai_[cluster]}\n{sizes[cluster]:,} maps", size=8.5)
    ax.set_xticks([-0.5, 0.5], ["−30", "30"])
plots.colourbar(image, axes, "mean magnitude")
page.figure(
    fig,
    "The mean map of each cluster, with its CAI and its size.",
    alt="Twelve mean maps. Most small clusters have one bright echo in one place. The large ones show mostly a mottled background.",
)
page.guard("the small clusters are the bright ones", size_and_peak, below=-0.3)

# %% [markdown]
# There are two kinds. Most small clusters are a bright echo *at one position*. In a large one, the object is smeared along its path, and what stands out is the mottled background.
#
# The authors checked by eye that each cluster's maps look alike, and call that **coherence**. We put a number on it. First we take the four measures behind the [basic concepts](04_basic.ipynb), on a sample of the maps.

# %% tags=["nbval-ignore-output"]
from radarxai.rangeangle import basic

sample = examples.sample(min(600, len(examples)), random_state=seed)
measures = [
    basic.measure(basic.own_echo(study.sequences[e.sequence].read(e.frame)), e.range_m, e.angle_rad)
    for e in progress(list(sample.itertuples()), "measuring echoes")
]
measures = np.log(pd.DataFrame(measures, index=sample.index).dropna())

# %% [markdown]
# Our coherence is the share of these measures' variance that the clusters account for, less the share that shuffled clusters get by chance. It is 0 for meaningless clusters, and nearly 1 if all maps of a cluster measure the same.


# %% tags=["nbval-ignore-output"]
def coherence(clusters):
    within = measures - measures.groupby(clusters[measures.index]).transform("mean")
    return (1 - within.var() / measures.var()).mean()


shuffled = np.random.default_rng(seed).permutation
coherent = over_runs([coherence(m.labels_) - coherence(shuffled(m.labels_)) for m in models])
print(f"coherence: {coherent}")
page.guard("the clusters are more coherent than chance", coherent, above=0.1)

# %% [markdown]
# So the maps of a cluster are more alike than chance would make them, as the paper says.
#
# ## Two baselines
#
# Does it take a network? We give the same maps to plain k-means, once as raw pixels and once as their ten principal components.

# %% tags=["nbval-ignore-output"]
from sklearn.cluster import KMeans


def k_means(points):
    seeds = progress(discovery.seeds, "k-means")
    found = [KMeans(12, n_init=3, random_state=s).fit_predict(points) for s in seeds]
    return over_runs([clustering_entropy(clusters, classes) for clusters in found], least=0)


pixels = maps.reshape(len(maps), -1)
components = PCA(10, random_state=seed).fit_transform(pixels)
baselines = {
    "k-means on ten principal components": k_means(components),
    "k-means on raw pixels": k_means(pixels),
}

# %% tags=["hide-input", "nbval-ignore-output"]
entropies = {"BCG-DEC": entropy} | baselines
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
worst = max(baseline.value for baseline in baselines.values())
page.guard("both baselines pass too", worst, below=0.3)
page.guard("they are no worse than BCG-DEC", worst - entropy.value, below=0.05)

# %% [markdown]
# Both baselines pass the threshold too, and are at least as pure as BCG-DEC, with no autoencoder, no training and no concepts. So a low entropy on this protocol is no evidence for BCG-DEC in particular. It says that the task is easy.
#
# ## The paper's claims
#
# Two claims are about the entropy. That it passes the threshold can be tested on any data. Its exact value belongs to the paper's own recordings, so we only show ours beside it.

# %% tags=["nbval-ignore-output"]
claim = partial(Claim, paper="concepts", source="Section 5.2")
passes = claim(
    "entropy-passes",
    "The clusters pass the paper's threshold (entropy on the clustered maps, below 0.3)",
    entropy,
    published=published,
    rule="below",
    bar=0.3,
)
as_published = claim(
    "entropy",
    "The clusters are as pure as published (entropy on the clustered maps)",
    entropy,
    source="Table 1",
    published=published,
    rule="value",
    untestable=study.other_data,
)

# %% [markdown]
# The other three are about how the clusters form and what they hold. Each counts as seen if its interval lies above zero.

# %% tags=["nbval-ignore-output"]
changes = wilson(np.mean(changed), len(models))
about_clusters = [
    claim("clusters-sharpen", "Training sharpens the clusters (gain in confidence)", sharpening),
    claim("clusters-change-cai", "Some cluster changes its CAI (share of seeds)", changes),
    claim("clusters-coherent", "The clusters are coherent (share of variance explained)", coherent),
]

# %% tags=["hide-input", "nbval-ignore-output"]
page.claims(
    [passes, as_published, *about_clusters],
    f"The claims about Fig. 5 and Table 1, over {len(models)} seeds of {last} epochs (the paper trains for 100). The published entropy is worked out from the paper's Table 1.",
)

# %% [markdown]
# ## What we found
#
# **On the paper's protocol BCG-DEC finds nearly pure clusters, as published. But so does k-means on raw pixels.**
#
# So this protocol cannot show that BCG-DEC is better than the simplest method. Our three recordings are simulated, each at a site of its own.
#
# The clusters' mean maps show positions and backgrounds more than kinds of object. [The next chapter](09_entropy.ipynb) tests whether the clusters follow the object or the site.
#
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
# It rises here too. Tightening is what the loss asks for, so tighter clusters are no evidence that there was anything to find.

# %% tags=["nbval-ignore-output"]
noise = np.random.default_rng(seed).normal(size=(512, 8, 8))
of_noise = BCGDEC(pretrain_epochs=3, epochs=4 if profile == "smoke" else 80, seed=seed).fit(noise)
at_start, at_end = of_noise.history_.confidence[[0, -1]]
print(f"confidence {at_start:.2f} at the start, {at_end:.2f} at the end")
page.guard("the confidence rises in noise too", at_end - at_start, above=0.02)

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
# Solve $-s \ln s - (1 - s) \ln(1 - s) = 0.3$, which gives $s = 0.91$. The detector also names about nine objects in ten rightly. So the threshold asks a method without labels for about the purity of a detector that was trained with them. A clustering that meets it with ease deserves a control.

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
