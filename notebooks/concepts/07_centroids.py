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
# # BCG-DEC 2: concept sets in latent space
#
# Left alone, clustering may settle on traits that nobody cares about. BCG-DEC brings in the expert's knowledge through the basic concepts. Each set of 100 maps becomes a cloud of 100 codes, and each
# cloud is boiled down to one point, its **centroid**. The centroids will act as signposts. The paper counts them to its third stage; we take them here, with the sets, and ask how they are placed and whether they point anywhere.
#
# ```{admonition} In this chapter
# - You will build the weighted centroid of the paper's Eq. 3, see what its width $\sigma$ does, and test whether the concepts' centroids differ from a random set's.
# - You need [Basic concepts](04_basic.ipynb) and [the autoencoder](06_autoencoder.ipynb).
# - It trains nothing, and runs in under half a minute.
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
import numpy as np
import pandas as pd
import torch

from radarxai import plots
from radarxai.coursework import check
from radarxai.experiments.concepts import ConceptStudy
from radarxai.experiments.discovery import Discovery
from radarxai.results.page import Page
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
# ## A mean that ignores strays
#
# A set that was picked by eye will hold some mistakes, and a plain mean is dragged towards them. Eq. 3 gives each code $\mathbf{z}_i$ a weight that falls with its distance $d_i$ from the rest of the set:
#
# $$ \bar{\mathbf{z}} = \frac{\sum_i w_i \mathbf{z}_i}{\sum_i w_i}, \qquad w_i = \exp\left(-\frac{d_i^2}{2\sigma^2}\right). $$
#
# The paper sets $\sigma = 10$. A point at a distance of 5 then has a weight of 0.88, and one at 30 has 0.01. It does not say how the distances to many points become one, so we take their mean.

# %%
from scipy.spatial.distance import cdist
from scipy.special import softmax

from radarxai.concepts import concept_centroid


def weights(z, sigma):
    d = cdist(z, z).sum(axis=1) / (len(z) - 1)
    return softmax(-(d**2) / (2 * sigma**2))  # the w, divided by their sum


rng = np.random.default_rng(0)
cloud = np.concatenate([rng.normal(0, 3, (34, 2)), rng.normal([30, 8], 3, (6, 2))])
np.testing.assert_allclose(weights(cloud, 10) @ cloud, concept_centroid(cloud, sigma=10))

# %% tags=["hide-input"]
fig, axes = plots.figure(1, 3, height=2.1, sharex=True, sharey=True)
for ax, sigma in zip(axes, (100, 10, 1), strict=True):
    w = weights(cloud, sigma)
    ax.scatter(*cloud.T, s=3 + 60 * w / w.max(), color="#999999", alpha=0.7, linewidths=0)
    ax.plot(*cloud.mean(axis=0), "+", ms=11, color="black", label="plain mean")
    ax.plot(*concept_centroid(cloud, sigma), "*", ms=11, color="#D55E00", label="Eq. 3")
    ax.set(title=f"σ = {sigma}", xlabel="first number of the code", aspect="equal")
axes[0].set_ylabel("second number")
fig.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
page.figure(
    fig,
    "A cloud with six strays; larger dots weigh more. A wide σ gives the plain mean. A narrow one gives all the weight to the few most central points.",
    alt="Three copies of a point cloud with outliers. As sigma shrinks, the centroid moves from the mean into the main cloud.",
    data="a toy",
)

# %% [markdown]
# So $\sigma$ means something only beside the distances in the code, and an autoencoder is free to choose those. Double every code and halve the decoder's first weights, and it rebuilds the same maps. The paper's 10
# belongs to the paper's autoencoder. We keep it, and check what it does to ours.
#
# ## The twelve clouds

# %% tags=["nbval-ignore-output"]
autoencoder, _ = discovery.autoencoder()
page.say(study.origin_of("autoencoder"))


def encode(examples):
    with torch.no_grad():
        return autoencoder.encode(torch.tensor(discovery.pictures(examples))).numpy()


codes = {name: encode(rows) for name, rows in study.concept_sets.groupby("concept", sort=False)}
centroids = {name: concept_centroid(z) for name, z in codes.items()}

# %% [markdown]
# A set in which a few points take all the weight is worth only those few. The **effective number** of examples, $1 / \sum_i w_i^2$ for weights that add up to 1, measures that.
#
# To see whether a centroid says anything, we compare it with those of random sets of the same size.

# %% tags=["nbval-ignore-output"]
everything = encode(study.candidates if len(study.candidates) > 20 else study.survey)
middle = concept_centroid(everything)
rng = np.random.default_rng(seed)
rows = []
for name, z in codes.items():
    random = [concept_centroid(rng.choice(everything, len(z))) for _ in range(100)]
    rows.append(
        {
            "concept": name,
            "effective examples": round(1 / np.sum(weights(z, 10) ** 2)),
            "spread of the set": np.linalg.norm(z - centroids[name], axis=1).mean(),
            "centroid from the middle": np.linalg.norm(centroids[name] - middle),
            "by chance, up to": np.percentile(np.linalg.norm(random - middle, axis=1), 95),
        }
    )
table = pd.DataFrame(rows)

# %% tags=["hide-input", "nbval-ignore-output"]
from sklearn.decomposition import PCA

points = np.array([*centroids.values(), middle, everything[0]])
plane = PCA(2).fit(points[:-1] if len(points) > 3 else points)
fig, (wide, close) = plots.figure(1, 2, height=3.5)
wide.scatter(*plane.transform(everything).T, s=4, color="#bbbbbb", linewidths=0)
flat = plane.transform(points[:-2])
for ax in (wide, close):
    ax.plot(*flat.T, "*", color="#D55E00", ms=9 if ax is close else 6)
    ax.set(xlabel="first direction", ylabel="second direction")
for number, point in enumerate(flat, 1):
    if np.linalg.norm(point - plane.transform([middle])[0]) > np.ptp(flat, axis=0).max() / 6:
        close.annotate(number, point, xytext=(4, 3), textcoords="offset points")
close.set_aspect("equal", adjustable="datalim")
close.plot(*plane.transform([middle]).T, "+", color="black", ms=10)
wide.set_title("among the maps' codes")
close.set_title("close up")
page.figure(
    fig,
    "The centroids (stars; the outer ones are numbered as in the table below), in the plane where they differ most. The cross is the centroid of all objects. Mind the two scales.",
    alt="A wide grey cloud of codes with a tight knot of stars in it, and a close-up of the stars.",
)

# %% tags=["hide-input", "nbval-ignore-output"]
numbered = table.assign(concept=[f"{i}. {name}" for i, name in enumerate(table["concept"], 1)])
page.table(
    numbered,
    "Distances in the code. The last column is what 95 of 100 random sets stay within.",
    save="centroids",
)
beyond = table["centroid from the middle"] > table["by chance, up to"]
page.say(
    f"{beyond.sum()} of the {len(table)} centroids lie farther from the middle than chance would put them. The median centroid is "
    f"{table['centroid from the middle'].median():.1f} from the middle, and the median set has a spread of {table['spread of the set'].median():.1f}."
)


# %% [markdown]
# Compare the two distances. A set of thick echoes holds echoes from all over the map. If the code is mostly position, the set is spread across the whole space, and averaging it cancels the positions out. Its centroid
# lands near the middle, and so do all the others. Twelve signposts in one spot can still move the clusters, but only inwards.
#
# ## Exercises

# %% [markdown]
# ```{exercise} Zero over zero
# :label: centroids-underflow
#
# *Implementation; medium; 15 minutes.*
#
# Write Eq. 3 exactly as printed, without `softmax`, as `safe_centroid(z, sigma)`, and apply it to `100 * cloud`. What happens? Mend it. With $\sigma = 10$ and 32-bit floats, how large must the smallest $d_i$ be for the printed form to fail?
# ```
#
# ```{solution-start} centroids-underflow
# :class: dropdown
# ```
#
# The smallest such float is about $e^{-103}$, so every weight is zero once $d > \sqrt{2 \cdot 103}\,\sigma \approx 144$. Subtract the largest exponent first, as `softmax` does. That changes no ratio and leaves one weight at 1.


# %%
def safe_centroid(z, sigma):
    d = np.linalg.norm(z[:, None] - z, axis=2).sum(axis=1) / (len(z) - 1)
    exponent = -(d**2) / (2 * sigma**2)
    w = np.exp(exponent - exponent.max())
    return w @ z / w.sum()


check("centroids-underflow", safe_centroid)

# %%
far = np.float32(100 * cloud)
w = np.exp(-(np.float32(cdist(far, far).mean(axis=1)) ** 2) / 200)
print(f"the weights add up to {w.sum()}; the package gives {concept_centroid(far).round()}")

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Which examples are silenced?
# :label: centroids-bright
#
# *Interpretation; medium; 15 minutes.*
#
# In the set with the widest spread, correlate each example's weight with its map's peak. What does Eq. 3 do to the examples that show “high brightness” best?
# ```
#
# ```{solution-start} centroids-bright
# :class: dropdown
# ```
#
# Bright maps have large codes, which lie far from everything. A negative correlation means that Eq. 3 treats the clearest examples as strays, and takes its centroid from the faintest.

# %% tags=["nbval-ignore-output"]
name = table["concept"][table["spread of the set"].idxmax()]
peaks = discovery.pictures(study.concept_sets[study.concept_sets["concept"] == name]).max(
    axis=(1, 2, 3)
)
print(
    f"{name}: rank correlation {pd.Series(peaks).corr(pd.Series(weights(codes[name], 10)), method='spearman'):+.2f}"
)

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ## Summary
#
# - Eq. 3 is a mean that discounts outlying codes. Its $\sigma$ has no meaning apart from the scale of one particular autoencoder.
# - A centroid stands for its concept only if the concept is a *place* in the latent space. A random set's centroid is the check.
# - Next, the centroids [guide the clustering](08_clustering.ipynb).
