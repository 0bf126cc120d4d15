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
# # BCG-DEC 1: the autoencoder
#
# Concepts that are picked by eye are slow to collect, differ from one expert to the next, and each covers only one trait. The paper's main contribution is a way to
# *discover* concepts in the data. It clusters the maps, and treats each cluster as a **composite concept**. The method is called basic concept-guided deep embedding
# clustering, or BCG-DEC, and it has four stages. We give each a chapter.
#
# ```{admonition} In this chapter
# - You will train the autoencoder of the first stage (the paper's Section 4 and Fig. 2), and find out what its ten numbers remember of a map.
# - You need [Range-angle maps](01_maps.ipynb).
# - It loads a trained autoencoder, and runs in half a minute. With `retrain = True` it trains it, in about a minute more.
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

# %% tags=["hide-input"]
page.figure(
    plots.bcgdec_diagram(),
    "The four stages, after the paper's Fig. 2. The detector plays no part in them. No label enters a loss, but the classes shape the choice of basic concepts and judge the result.",
    alt="Four boxes in a row: autoencoder, concepts, guided clustering and evaluation, with an arrow back from the last to the third.",
    data="the paper's method",
)

# %% [markdown]
# ## Why not cluster the maps themselves?
#
# Clustering needs a distance, and the distance between pixels is a poor one. Two maps of the same pedestrian, a metre apart, share no bright cell. They are as far from each other as
# from a car. An **autoencoder** is meant to supply a better one. Its encoder squeezes a map into a few numbers, the **code** $\mathbf{z}$ (a point in **latent space**), and its decoder must rebuild the map from those
# alone. The loss is the mean squared error of the rebuilt map. Whatever helps most to rebuild a map ends up in the code.
#
# The paper gives no layout, so we use a plain one, and the ten numbers that [DEC](../../book/references.md#methods) uses. The input is the magnitude of one chirp (Eq. 9).

# %% tags=["nbval-ignore-output"]
from torch import nn

from radarxai.concepts import Autoencoder


def encoder(widths=(8, 16, 32, 32), channels=1):
    layers = []
    for width in widths:
        layers += [nn.Conv2d(channels, width, 3, stride=2, padding=1), nn.LeakyReLU(0.1)]
        channels = width
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(channels * 8 * 8, 10))  # 128 / 2**4 = 8


for name, model in [("above", encoder()), ("in the package", Autoencoder((1, 128, 128)).encoder)]:
    print(f"{sum(p.numel() for p in model.parameters()):,} parameters {name}")

# %% [markdown]
# The decoder is its mirror image, with transposed convolutions. The paper speaks of “2.5G parameters”; we have not tried to match that. As in the paper, the autoencoder learns from
# maps of all sequences, and needs no labels. The `laptop` profile first averages the columns in eights, so its maps are 128 × 16 and its network is smaller.

# %% tags=["nbval-ignore-output"]
autoencoder, losses = discovery.autoencoder()
page.say(study.origin_of("autoencoder"))
examples = discovery.tables["many"]  # frames with one object, from many sequences
x = torch.tensor(discovery.pictures(examples))
with torch.no_grad():
    z = autoencoder.encode(x).numpy()
    rebuilt = autoencoder(x)

# %% tags=["hide-input", "nbval-ignore-output"]
fig, ax = plots.figure(height=2.1)
ax.plot(np.arange(1, len(losses) + 1), losses, "o-", color="black", ms=3)
ax.set(xlabel="epoch", ylabel="squared error / variance", ylim=(0, 1.1))
ax.locator_params(axis="x", integer=True)
page.figure(
    fig,
    f"Training on maps of {x.shape[2]} × {x.shape[3]} cells, each the mean of {discovery.size.thin} column(s). An error of 1 is that of a uniform grey guess; the last epoch's is {losses[-1]:.2f}.",
    alt="The autoencoder's loss against the epoch.",
)

# %% tags=["hide-input", "nbval-ignore-output"]
order = np.argsort(x.amax(dim=(1, 2, 3)).numpy())
shown = order[(len(order) * np.array([0.99, 0.93, 0.85, 0.7, 0.45, 0.15])).astype(int)]
fig, axes = plots.figure(2, 6, height=4.0, sharex=True, sharey=True)
for (above, below), i in zip(axes.T, shown, strict=True):
    image = plots.range_angle(
        above, x[i, 0].numpy(), title=examples["label"][i], vmax=0.4, interpolation="bilinear"
    )
    plots.range_angle(below, rebuilt[i, 0].numpy(), vmax=0.4, interpolation="bilinear")
    below.set_xticks([-0.5, 0.5], ["−30", "30"])
plots.colourbar(image, axes, "magnitude")
page.figure(
    fig,
    "Maps (top) and what the decoder makes of their ten numbers (bottom), from one of the brightest on the left to one of the faintest on the right.",
    alt="Six maps above their reconstructions, which are smooth and keep mainly the bright echoes.",
)

# %% [markdown]
# ## What is in the code?
#
# A squared error is dominated by whatever is bright. An echo with a peak of 1 counts a hundred times as much as one of 0.1. And to rebuild an echo at all, the decoder must first know *where* it is.
# We should expect the code to hold position and brightness, with little room for the fine structure that tells the classes apart.
#
# We can check. If a property is in the code, maps with similar codes should have similar values of it. So we predict each property from a map's five nearest neighbours in other sequences.

# %% tags=["nbval-ignore-output"]
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor


def explained(codes, values):
    """The share of the variance that the neighbours predict."""
    groups = examples["sequence"] if examples["sequence"].nunique() >= 3 else examples.index % 3
    said = cross_val_predict(KNeighborsRegressor(5), codes, values, groups=groups, cv=GroupKFold(3))
    return 1 - np.sum((said - values) ** 2) / max(
        np.sum((values - values.mean(axis=0)) ** 2), 1e-12
    )


properties = {
    "brightness": np.log(x.amax(dim=(1, 2, 3)).numpy()),
    "range": examples["range_m"].to_numpy(),
    "angle": examples["angle_rad"].to_numpy(),
    "class": pd.get_dummies(examples["label"]).to_numpy(float),
}
shares = {name: explained(z, values) for name, values in properties.items()}

# %% tags=["hide-input", "nbval-ignore-output"]
from sklearn.manifold import TSNE

flat = TSNE(perplexity=min(30, len(z) // 4), max_iter=400, random_state=seed).fit_transform(z)
fig, axes = plots.figure(1, 4, height=2.7)
units = {"brightness": "log of the peak", "range": "m", "angle": "radians"}
for ax, name in zip(axes, properties, strict=True):
    plots.by_class(ax, flat, examples["label"], title=f"{name}: {max(shares[name], 0):.0%}")
    if name in units:
        dots = ax.scatter(*flat.T, c=properties[name], s=6, linewidths=0, cmap="cividis")
        fig.colorbar(dots, ax=ax, orientation="horizontal", label=units[name], pad=0.03)
plots.class_legend(fig)
page.figure(
    fig,
    "The codes, flattened to two dimensions by t-SNE, which keeps neighbours together. The points are the same in all four panels. Each title gives the share of that property's variance that the code predicts.",
    alt="Four copies of one scatter plot, coloured by brightness, range, angle and class.",
)

# %% [markdown]
# A property that changes smoothly across the picture is one that clusters will follow. One whose colours are mixed like confetti is not. Remember the last panel: the later stages
# can sharpen the groups in this space, but they get no labels with which to find new ones.
#
# ## Exercises

# %% [markdown]
# ```{exercise} Is the network needed?
# :label: autoencoder-pca
#
# *Implementation; easy; 10 minutes.*
#
# Principal component analysis is an autoencoder without the non-linearities. Fit ten components to these maps, and compare the error. Why is a moving stripe hard for it?
# ```
#
# ```{solution-start} autoencoder-pca
# :class: dropdown
# ```
#
# A linear model needs a new component for nearly every place where the stripe can be. The network can store a position in two numbers. PCA has a head start here, since we fit it on the very
# maps that we score.

# %% tags=["nbval-ignore-output"]
from sklearn.decomposition import PCA

rows = x.flatten(1).numpy()
pca = PCA(10, random_state=0).fit(rows)
for name, guess in [
    ("PCA", pca.inverse_transform(pca.transform(rows))),
    ("autoencoder", rebuilt.flatten(1).numpy()),
]:
    print(f"{name}: {np.mean((guess - rows) ** 2) / rows.var():.2f}")

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Who gets a say?
# :label: autoencoder-loud
#
# *Derivation; medium; 10 minutes.*
#
# Let an echo's peak fall as $1/r$, with objects spread evenly in range from 3 to 25 m. What share of the squared peaks belongs to those nearer than 6 m? Compare with the maps.
#
# Set `near_share` to your prediction, from 0 to 1.
# ```
#
# ```{solution-start} autoencoder-loud
# :class: dropdown
# ```
#
# The integral of $1/r^2$ gives $(1/3 - 1/6) / (1/3 - 1/25) = 0.57$, for 14% of the objects. The autoencoder is mostly trained on the nearest few. Taking logarithms would even that out, but would give the
# clutter a say too.

# %%
near_share = (1 / 3 - 1 / 6) / (1 / 3 - 1 / 25)
check("autoencoder-loud", near_share)

# %% tags=["nbval-ignore-output"]
near = examples["range_m"].to_numpy() < 6
energy = x.amax(dim=(1, 2, 3)).numpy() ** 2
print(
    f"{near.mean():.0%} of these objects have {energy[near].sum() / energy.sum():.0%} of the squared peaks"
)

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ## Summary
#
# - The autoencoder supplies the space in which BCG-DEC measures distance. It keeps what lowers the squared error.
# - On whole maps, that favours where an echo is and how bright it is. Check what a code holds before you cluster it.
# - The paper's remedy is to steer the clusters with the [basic concepts](07_centroids.ipynb).
