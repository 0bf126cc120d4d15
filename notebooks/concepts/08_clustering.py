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
# # BCG-DEC 3: guided clustering
#
# K-means takes the space as it finds it. **Deep embedded clustering** (DEC, [Xie et al.](../../book/references.md#methods)) goes on to bend the space round the clusters, by training the encoder on its own most confident
# guesses. BCG-DEC adds one step between the two: it pulls the starting centres towards the basic concepts.
#
# ```{admonition} In this chapter
# - You will build the paper's Eq. 4 to 6, run the clustering on its protocol, and rebuild its Fig. 5.
# - You need [the autoencoder](06_autoencoder.ipynb), [the centroids](07_centroids.ipynb) and k-means.
# - It trains five clusterings, in about two minutes.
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
# ## The maps
#
# The paper clusters 6,384 maps with a single object: 2,128 from each of three recordings, one for each class. Those recordings have only about 900 frames, so it must count each chirp as a map. We take 532 frames of four chirps. In
# the simulator, the three objects drive round the same circle in three different car parks.

# %% tags=["nbval-ignore-output"]
from radarxai.concepts import concept_centroid

examples = discovery.examples("one recording")
autoencoder, _ = discovery.autoencoder()
page.say(study.origin_of("autoencoder"))
maps = discovery.pictures(examples)  # (maps, 1, range, angle)
guides = discovery.guides()  # the same for each basic concept
x = torch.tensor(maps)
with torch.no_grad():
    z = autoencoder.encode(x)
    codes = [autoencoder.encode(torch.tensor(pictures)) for pictures in guides.values()]
centroids = np.array([concept_centroid(cloud) for cloud in codes])

# %% tags=["hide-input", "nbval-ignore-output"]
page.say(
    f"This run has {len(examples):,} maps from {examples['sequence'].nunique()} sequences. "
    f"{(examples['crowd'] == 1).mean():.0%} of them show a single object."
)

# %% [markdown]
# ## Guidance
#
# K-means gives twelve centres $\mu_j$. Each then moves half-way to the nearest concept centroid $\bar{\mathbf{z}}$ (Eq. 4):
#
# $$ \mu_j' = \frac{\mu_j + \bar{\mathbf{z}}_{\text{nearest}}}{2}. $$

# %% tags=["nbval-ignore-output"]
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from radarxai.concepts import dec

centres = KMeans(12, n_init=20, random_state=seed).fit(z).cluster_centers_
nearest = cdist(centres, centroids).argmin(axis=1)
guided = (centres + centroids[nearest]) / 2
np.testing.assert_allclose(guided, dec.guide(centres, centroids))  # equal to the package's

# %% tags=["hide-input", "nbval-ignore-output"]
from sklearn.decomposition import PCA

plane = PCA(2).fit(z)
before, after, signs = (plane.transform(points) for points in (centres, guided, centroids))
fig, ax = plots.figure(height=3.8)
ax.scatter(*plane.transform(z).T, s=3, color="#cccccc", linewidths=0)
ax.quiver(*before.T, *(after - before).T, angles="xy", scale_units="xy", scale=1, width=0.003)
ax.plot(*before.T, "o", color="black", fillstyle="none", label="k-means centres")
ax.plot(*after.T, "o", color="black", ms=4, label="after Eq. 4")
ax.plot(*signs.T, "*", color="#D55E00", ms=8, label="concept centroids")
ax.set(xlabel="first principal direction of the codes", ylabel="second")
fig.legend(loc="outside upper center", ncols=3)
page.figure(
    fig,
    f"Guidance, seen in two of the ten dimensions. The twelve centres choose {len(set(nearest))} of the {len(centroids)} centroids. This is the only moment at which the concepts act.",
    alt="A grey cloud of codes with arrows from the k-means centres towards a knot of concept centroids.",
)


# %% [markdown]
# ## Learning from one's own confidence
#
# Each code $\mathbf{z}_i$ now gets a **soft assignment** to each centre, which falls off with the squared distance (Eq. 5). At distances of 1 and 2 from two centres, the raw values are 1/2 and 1/5, so the shares are 0.71 and 0.29.
#
# $$ q_{ij} \propto \frac{1}{1 + \lVert \mathbf{z}_i - \mu_j' \rVert^2}. $$
#
# There are no labels to train on, so DEC makes its own. It squares the shares, which turns 0.71 and 0.29 into 0.86 and 0.14. And it divides by each cluster's soft size $n_j = \sum_i q_{ij}$, so that big clusters do not swallow
# the rest (Eq. 6):
#
# $$ p_{ij} \propto \frac{q_{ij}^2}{n_j}. $$
#
# Both are scaled so that each map's row adds up to 1.


# %% tags=["nbval-ignore-output"]
def soft_assignment(z, centres):
    raw = 1 / (1 + torch.cdist(z, centres) ** 2)  # (maps, clusters)
    return raw / raw.sum(dim=1, keepdim=True)


q = soft_assignment(z, torch.tensor(guided).float())
p = q**2 / q.sum(dim=0)  # the totals are over all maps, not over a batch
p /= p.sum(dim=1, keepdim=True)
theirs = dec.target_distribution(dec.soft_assignment(z, torch.tensor(guided).float()))
np.testing.assert_allclose(p, theirs, atol=1e-3)  # equal to the package's

# %% [markdown]
# Call the two matrices Q and P. The loss is their Kullback-Leibler divergence, $\frac1N \sum_{ij} p_{ij} \ln(p_{ij} / q_{ij})$, which is zero when they are equal. P is held still while gradient descent moves both the centres and the encoder. Here is one epoch.

# %% tags=["nbval-ignore-output"]
import copy

torch.manual_seed(seed)
tuned = copy.deepcopy(autoencoder)
mu = torch.tensor(guided).float().requires_grad_()
optimiser = torch.optim.SGD([*tuned.encoder.parameters(), mu], lr=0.01, momentum=0.9)
for batch in torch.randperm(len(x)).split(256):
    q_batch = soft_assignment(tuned.encode(x[batch]), mu)
    loss = (p[batch] * (p[batch] / q_batch).log()).sum(dim=1).mean()
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()

with torch.no_grad():
    later = soft_assignment(tuned.encode(x), mu)
print(
    f"a map's largest share, on average: {q.amax(1).mean():.2f} before, {later.amax(1).mean():.2f} after"
)

# %% [markdown]
# `BCGDEC` does all of this, with a new P for each epoch. It is an estimator in the style of scikit-learn. The classes enter no loss: they only judge the result, and it warns if that is too mixed to pass the test of the [next chapter](09_entropy.ipynb).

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
model.fit(maps, concepts=guides, classes=examples["label"])
run = model.history_  # the codes, clusters and confidence at the start and after each epoch

# %% [markdown]
# Clustering depends on its start, so we repeat it from more seeds. `discovery.estimators` makes one such model for each seed, and `discovery.fit` fits them side by side and keeps them in the cache. The figures show the first seed.

# %% tags=["nbval-ignore-output"]
others = discovery.estimators()[1:]
others = discovery.fit(others, maps, concepts=guides, classes=examples["label"])
runs = [run, *(other.history_ for other in others)]

# %% tags=["hide-input", "nbval-ignore-output"]
from sklearn.manifold import TSNE

from radarxai.concepts import category_association

last = len(run.z) - 1
some = np.random.default_rng(seed).permutation(len(examples))[:700]
badge = {"boxstyle": "round,pad=0.15", "fc": "white", "ec": "none", "alpha": 0.8}
epochs = sorted({0, last // 2, last})
fig, axes = plots.figure(2, len(epochs), height=4.8, squeeze=False)
for (above, below), epoch in zip(axes.T, epochs, strict=True):
    flat = TSNE(perplexity=min(30, len(some) // 4), max_iter=400, random_state=seed).fit_transform(
        run.z[epoch][some]
    )
    clusters = run.labels[epoch][some]
    classes = examples["label"].to_numpy()[some]
    plots.by_class(
        above, flat, classes, title=f"epoch {epoch}: confidence {run.confidence[epoch]:.2f}"
    )
    above.scatter(
        *flat.T, c=clusters * 5 % 19, cmap="tab20b", vmin=-0.5, vmax=19.5, s=7, linewidths=0
    )
    for cluster in np.unique(clusters):
        above.text(
            *np.median(flat[clusters == cluster], axis=0),
            cluster + 1,
            ha="center",
            va="center",
            size=8,
            bbox=badge,
        )
    plots.by_class(below, flat, classes)
axes[0, 0].set_ylabel("by cluster")
axes[1, 0].set_ylabel("by class")
plots.class_legend(fig, "outside lower center")
page.figure(
    fig,
    f"Our version of the paper's Fig. 5: t-SNE of {len(some)} codes as training goes on. Confidence is a map's largest share, on average. Each column is laid out afresh, so compare the tightness of the groups and not their places.",
    alt="Two rows of three scatter plots, coloured by cluster above and by class below.",
)

# %% [markdown]
# The paper reads its tightening clusters as a sign that the method learns the structure of the data. Be careful: tightening is what the loss asks for. DEC tightens whatever clusters it starts from, good or bad. Only the lower row can say
# whether they have anything to do with the classes.

# %% tags=["hide-input", "nbval-ignore-output"]
view = PCA(2).fit(run.z[0])
tracks = np.array([view.transform(codes[some]) for codes in run.z])  # (epochs, maps, 2)
fig, (left, right) = plots.figure(1, 2, height=3.2, sharex=True, sharey=True)


def draw_epoch(epoch):
    for ax, title in [(left, "by cluster"), (right, "by class")]:
        ax.clear()
        plots.by_class(ax, tracks[epoch], examples["label"].to_numpy()[some], title=title)
        ax.set(
            xlim=np.percentile(tracks[..., 0], [0, 100]) * 1.05,
            ylim=np.percentile(tracks[..., 1], [0, 100]) * 1.05,
        )
    left.scatter(
        *tracks[epoch].T,
        c=run.labels[epoch][some] * 5 % 19,
        cmap="tab20b",
        vmin=-0.5,
        vmax=19.5,
        s=7,
        linewidths=0,
    )


plots.class_legend(fig)
stops = np.unique(np.linspace(0, last, 9).round().astype(int))
page.slider(
    fig,
    draw_epoch,
    {f"epoch {epoch}": epoch for epoch in stops},
    "The same codes in one fixed plane, the first two principal directions at the start. Unlike t-SNE, this shows how far training really moves them.",
    alt="Two scatter plots of the codes at one epoch, coloured by cluster and by class.",
)


# %% [markdown]
# ## Do clusters change their minds?
#
# The paper names each cluster after its commonest class, and calls that its **category association index**, or CAI. One of its clusters changes from pedestrian to cyclist half-way through, which the authors take as the method refining itself.


# %% tags=["nbval-ignore-output"]
def timeline(run):  # (clusters, epochs)
    by_epoch = [category_association(labels, examples["label"]) for labels in run.labels]
    return pd.concat(by_epoch, axis=1).reindex(range(12))


# %% tags=["hide-input", "nbval-ignore-output"]
fig, (left, right) = plots.figure(1, 2, height=3.0)
plots.cai_timeline(left, timeline(run))
left.set_title("CAI")
for other in runs:
    moved = (other.labels != other.labels[0]).mean(axis=1)
    right.plot(moved, color="black" if other is run else "#bbbbbb", zorder=2 + (other is run))
right.set(
    title="maps that have left their first cluster", xlabel="epoch", ylabel="share", ylim=(0, None)
)
right.locator_params(axis="x", integer=True)
plots.class_legend(fig)
page.figure(
    fig,
    "Left, the paper's Fig. 5f: each cluster's CAI over the epochs. Right: how much training changes the clusters at all, for this seed (black) and the others. In a cluster with two classes in near balance, a few maps can tip the CAI.",
    alt="A grid of class colours by cluster and epoch, beside curves of the share of maps that have changed cluster.",
)

# %% tags=["nbval-ignore-output"]
from radarxai.results.statistics import wilson

claim = partial(Claim, paper="concepts", source="Section 5.2")
changed = [timeline(r).nunique(axis=1).max() > 1 for r in runs]
claims = [
    claim(
        "clusters-sharpen",
        "Training makes the clusters more distinct",
        over_runs([r.confidence[-1] - r.confidence[0] for r in runs]),
    ),
    claim(
        "clusters-change-cai",
        "Some cluster changes its CAI during training",
        wilson(np.mean(changed), len(runs)),
    ),
]

# %% tags=["hide-input", "nbval-ignore-output"]
page.claims(
    claims,
    f"The claims about Fig. 5, over {len(runs)} seeds of {last} epochs (the paper trains for 100): the gain in confidence, and the share of seeds in which a cluster changes.",
)


# %% [markdown]
# ## Exercises

# %% [markdown]
# ```{exercise} One batch's totals
# :label: clustering-batch
#
# *Implementation; medium; 15 minutes.*
#
# Without looking back, write Eq. 6 in NumPy as `sharpened(q)`, for a Q of (maps, clusters). Two popular versions of DEC compute P within each batch. Do that for a batch of neighbouring frames, such as the first 64 maps, and compare it with the same rows of `p`. Why is the difference largest when the batch is alike?
# ```
#
# ```{solution-start} clustering-batch
# :class: dropdown
# ```
#
# If all maps of a batch favour one cluster, that cluster's total is large, and dividing by it pushes them *away* from it. The term that should balance the whole data set then tries to spread each batch evenly.


# %%
def sharpened(q):
    weight = q**2 / q.sum(axis=0)
    return weight / weight.sum(axis=1, keepdims=True)


check("clustering-batch", sharpened)

# %% tags=["nbval-ignore-output"]
in_batch = sharpened(q[:64].numpy())
print(
    f"largest share, on average: {p[:64].amax(1).mean():.2f} from all maps, {in_batch.max(1).mean():.2f} from the batch"
)

# %% [markdown]
# ```{solution-end}
# ```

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
# It rises here too. A picture of tightening clusters would look much the same if there were nothing to find.

# %% tags=["nbval-ignore-output"]
noise = np.random.default_rng(seed).normal(size=(512, 8, 8))
confidence = (
    BCGDEC(pretrain_epochs=3, epochs=4 if profile == "smoke" else 80).fit(noise).history_.confidence
)
print(f"confidence {confidence[0]:.2f} at the start, {confidence[-1]:.2f} at the end")

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ## Summary
#
# - The concepts act once, by moving the starting centres. After that it is plain DEC.
# - DEC trains the encoder towards a sharpened copy of its own assignments. Its clusters grow more confident whether or not they are right.
# - Whether they are right is the business of the [fourth stage](09_entropy.ipynb).
