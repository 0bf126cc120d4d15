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
# # The latent space of radar maps
#
# On the toy, the autoencoder put the two kinds in two rows, and the concepts' centroids pointed at them. BCG-DEC needs both to hold on radar maps too. So before we cluster anything,
# we look at its first two stages. What does a map's code remember, and where do the basic concepts land?
#
# ```{admonition} In this chapter
# - You will probe the paper's autoencoder (Section 4), and compare the concepts' centroids with those of shuffled sets.
# - You need [Basic concepts](04_basic.ipynb) and [BCG-DEC on a toy](06_toy.ipynb).
# - It loads a trained autoencoder, and runs in under a minute. With `retrain = True` it trains one, in a minute and a half more.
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
import numpy as np
import pandas as pd

from radarxai import plots
from radarxai.coursework import check
from radarxai.experiments.concepts import ConceptStudy
from radarxai.experiments.discovery import Discovery
from radarxai.progress import progress
from radarxai.results.page import Page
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
# ## The autoencoder
#
# The paper gives no layout, so we use a plain one, with the code of ten numbers that [DEC](../../book/references.md#methods) uses. Its input is the magnitude of one chirp (Eq. 9), and its decoder is
# the encoder's mirror image. The paper speaks of “2.5G parameters”, which we have not tried to match.

# %%
from torch import nn

from radarxai.concepts import Autoencoder

layers = []
for before, after in [(1, 8), (8, 16), (16, 32), (32, 32)]:  # each halves the map
    layers += [nn.Conv2d(before, after, 3, stride=2, padding=1), nn.LeakyReLU(0.1)]
encoder = nn.Sequential(*layers, nn.Flatten(), nn.Linear(32 * 8 * 8, 10))

assert str(encoder) == str(Autoencoder((1, 128, 128)).encoder)  # the package's is the same
print(f"{sum(p.numel() for p in encoder.parameters()):,} parameters")

# %% [markdown]
# What it learns from matters more than its layout. The paper trains it on all of ROD2021, which has 50 long recordings, 40 of them with public labels, and then clusters the maps of three of them: one with a
# pedestrian, one with a cyclist and one with a car. So the autoencoder knows those three recordings well.
#
# We do the same with 40 simulated recordings, each in a car park of its own. To save time, the `laptop` profile averages every eight neighbouring columns of a map into one.

# %% tags=["nbval-ignore-output"]
from radarxai.training import predict

autoencoder, losses = discovery.autoencoder()
page.say(study.origin_of("autoencoder"))

examples = discovery.tables["one recording"]  # a row for each frame of the three recordings
x = discovery.pictures(examples)  # (frames, 1, range, angle)
z = predict(autoencoder.encode, x)  # (frames, 10)
rebuilt = predict(autoencoder, x)

# %% tags=["hide-input", "nbval-ignore-output"]
from radarxai.rangeangle import CLASSES

shown = []
for label in CLASSES:
    theirs = np.flatnonzero(examples["label"] == label)
    by_peak = theirs[x[theirs].max(axis=(1, 2, 3)).argsort()]
    shown += [by_peak[-1], by_peak[len(by_peak) // 2]]
fig, axes = plots.figure(2, 6, height=4.0, sharex=True, sharey=True)
look = {"vmax": 0.25, "interpolation": "bilinear"}
for (above, below), i in zip(axes.T, shown, strict=True):
    image = plots.range_angle(above, x[i, 0], title=examples["label"][i], **look)
    plots.range_angle(below, rebuilt[i, 0], **look)
    below.set_xticks([-0.5, 0.5], ["−30", "30"])
plots.colourbar(image, axes, "magnitude")
page.figure(
    fig,
    f"Each recording's brightest map and a typical one (top), and what the decoder makes of their ten numbers (bottom). After {len(losses)} epochs, the squared error on all its training maps is {losses[-1]:.2f} of their variance.",
    alt="Six maps above their reconstructions, which are smooth and keep mainly the bright echoes.",
)

# %% [markdown]
# The decoder puts a bright echo back in its place, as a smooth blob. Where no echo is very bright, it also redraws the brighter parts of the background. Faint objects and fine stripes are lost.
#
# ## What is in the code?
#
# If the code holds the object's range, maps with similar codes should have similar ranges. So we predict each map's range from the five maps with the nearest codes, and see what share of the
# variance that explains. We do the same for the angle and the class.
#
# Successive frames are near copies, which would make this too easy. So the five neighbours must come from other **bursts**, the two-second pieces into which we cut a recording.

# %% tags=["nbval-ignore-output"]
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor

from radarxai.rangeangle.examples import bursts


def properties(rows):
    return {
        "range": rows["range_m"].to_numpy(),
        "angle": rows["angle_rad"].to_numpy(),
        "class": pd.get_dummies(rows["label"]).to_numpy(float),
    }


# %% tags=["nbval-ignore-output"]
def explained(codes, rows):
    groups = bursts(rows)
    folds = list(GroupKFold(min(3, len(set(groups)))).split(codes, groups=groups))
    shares = {}
    for name, values in properties(rows).items():
        said = cross_val_predict(KNeighborsRegressor(5), codes, values, cv=folds)
        shares[name] = 1 - np.mean((said - values) ** 2) / values.var(axis=0).mean()
    return shares


# %% [markdown]
# We ask twice: in the three recordings, and in maps from many short recordings that the autoencoder was not trained on.

# %% tags=["nbval-ignore-output"]
others = discovery.tables["many"]
spaces = {
    "the three recordings": (z, examples),
    "many other recordings": (
        predict(autoencoder.encode, discovery.pictures(others)),
        others,
    ),
}
shares = pd.DataFrame({name: explained(*space) for name, space in spaces.items()})

# %% tags=["hide-input", "nbval-ignore-output"]
from sklearn.manifold import TSNE

fig, axes = plots.figure(2, 3, height=5.0)
for row, (where, (codes, rows)) in zip(axes, progress(spaces.items(), "t-SNE"), strict=True):
    some = np.random.default_rng(seed).permutation(len(codes))[:900]
    flat = TSNE(perplexity=min(30, len(some) // 4), max_iter=400, random_state=seed).fit_transform(
        codes[some]
    )
    for ax, (name, values) in zip(row, properties(rows).items(), strict=True):
        title = f"{name}: {max(shares.loc[name, where], 0):.0%} explained"
        plots.by_class(ax, flat, rows["label"].to_numpy()[some], title=title)
        if name != "class":
            ax.scatter(*flat.T, c=values[some], s=7, linewidths=0, cmap="cividis")
    row[0].set_ylabel(where)
plots.class_legend(fig)
page.figure(
    fig,
    "The codes, flattened to two dimensions by t-SNE, which keeps neighbours together. Each row shows the same points three times. For range, dark is near and yellow is far. For angle, dark is left and yellow is right.",
    alt="Six scatter plots. Range changes smoothly in both rows. The classes form separate patches in the upper row and are mixed in the lower.",
)
page.guard("the code gives the class in the three", shares.iloc[2, 0], above=0.5)
page.guard("it does not in other recordings", shares.iloc[2, 1], below=0.1)
page.guard("it keeps the range there", shares.iloc[0, 1], above=0.25)

# %% [markdown]
# In the three recordings (top right), each class has a region of its own. That is what the clustering needs. In other recordings (bottom right) the classes are completely mixed, while the code still
# says roughly how far away the object is (bottom left). [The object or the place?](09_entropy.ipynb) finds the cause.
#
# ## Where do the concepts land?
#
# Each basic concept's examples become a cloud of codes, and Eq. 3 boils the cloud down to a centroid. The paper does not say which recordings its examples came from, so we try both readings: the
# sets of [Basic concepts](04_basic.ipynb), which come from hundreds of other recordings, and the clearest cases within the three.
#
# Any two sets of examples have different centroids, by chance. To see how much is due to the concepts, we also shuffle the examples among the sets.

# %% tags=["nbval-ignore-output"]
from scipy.spatial.distance import pdist

from radarxai.concepts import concept_centroid


def centroids(codes, names):
    return np.array([concept_centroid(codes[names == name]) for name in pd.unique(names)])


# %% tags=["nbval-ignore-output"]
readings = {"from other recordings": study.concept_sets, "from the three": discovery.nearby_sets}
places = {}
distances = {}
for name, sets in progress(readings.items(), "concept sets"):
    set_codes = predict(autoencoder.encode, discovery.pictures(sets))
    names = sets["concept"].to_numpy()
    shuffles = [np.random.default_rng([seed, i]).permutation(names) for i in range(20)]
    places[name] = centroids(set_codes, names)
    distances[name] = {
        "between centroids": pdist(places[name]).mean(),
        "the same, shuffled": np.mean([pdist(centroids(set_codes, s)).mean() for s in shuffles]),
        "between maps": pdist(z).mean(),
    }
distances = pd.DataFrame(distances).T

# %% tags=["hide-input", "nbval-ignore-output"]
from sklearn.decomposition import PCA

plane = PCA(2).fit(z)
fig, axes = plots.figure(1, 2, height=3.3, sharex=True, sharey=True)
for ax, (name, points) in zip(axes, places.items(), strict=True):
    ax.scatter(*plane.transform(z).T, s=4, color="#bbbbbb", linewidths=0)
    ax.plot(*plane.transform(points).T, "*", color="#D55E00", ms=8)
    ax.set(title=f"examples {name}", xlabel="first principal direction of the codes")
axes[0].set_ylabel("second")
page.figure(
    fig,
    "The concepts' centroids (stars) among the codes of the three recordings (grey), seen along the two directions in which the codes vary most. The stars cover only a small part of the cloud.",
    alt="Two grey clouds of codes. In the left one the stars form a knot. In the right one they are somewhat more spread.",
)

# %% tags=["hide-input", "nbval-ignore-output"]
page.table(
    distances.rename_axis("examples").reset_index(),
    "Mean distances between codes, in all ten dimensions. The centroids lie much closer together than the maps do.",
    save="centroids",
)
apart = distances["between centroids"] / distances["between maps"]
by_chance = distances["the same, shuffled"] / distances["between maps"]
page.guard("examples from elsewhere give a knot", apart.iloc[0], below=0.3)
page.guard("those from the three lie farther apart", apart.iloc[1] - apart.iloc[0], above=0.03)
page.guard("and beyond chance", apart.iloc[1] / by_chance.iloc[1], above=1.3)
page.guard("but closer than the maps", apart.iloc[1], below=0.7)

# %% [markdown]
# With examples from other recordings, nearly all the centroids lie in one knot. A set of thick echoes holds echoes from all over the map, and averaging their codes cancels the positions out. Eq. 4 would
# then do little but pull every centre towards the middle, whatever the concepts mean.
#
# With examples from the three recordings, the centroids lie farther apart. Under either reading they lie farther apart than those of shuffled sets. That gives guidance its best chance, so the next chapters guide with these.
#
# ## What we found
#
# **The autoencoder's code tells the classes apart only in the three recordings that will be clustered. In other recordings it keeps the object's range, but not its class.**
#
# The basic concepts' centroids lie much closer together than the maps do, so guidance has little to work with. All of this is on simulated maps.
#
# With both stages ready, we can [run the paper's clustering](08_clustering.ipynb).
#
# ## Exercises

# %% [markdown]
# ```{exercise} Is the network needed?
# :label: autoencoder-pca
#
# *Implementation; easy; 10 minutes.*
#
# Principal component analysis (PCA) is an autoencoder without the non-linearities. Fit ten components to `x`, and compare the squared error with that of `rebuilt`. Why is a moving stripe hard for it?
# ```
#
# ```{solution-start} autoencoder-pca
# :class: dropdown
# ```
#
# A linear model needs a new component for nearly every place where the stripe can be. The network can store a position in two numbers. Yet PCA has the smaller error here, because the contest is unequal: we fit it on the very
# maps that we score, while the network must also serve 37 other recordings.

# %% tags=["nbval-ignore-output"]
pixels = x.reshape(len(x), -1)
pca = PCA(10, random_state=seed).fit(pixels)
guesses = {"PCA": pca.inverse_transform(pca.transform(pixels)), "autoencoder": rebuilt}
errors = {name: np.mean((guess.reshape(x.shape) - x) ** 2) for name, guess in guesses.items()}
for method, error in errors.items():
    print(f"{method}: the squared error is {error / x.var():.2f} of the variance")
page.guard("PCA has the smaller error", errors["PCA"] / errors["autoencoder"], below=1)

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Near objects dominate the loss
# :label: autoencoder-loud
#
# *Derivation; medium; 10 minutes.*
#
# Let an echo's peak fall as $1/r$, with objects spread evenly in range from 3 to 25 m. What share of the squared peaks belongs to those nearer than 6 m? Compare with the maps of `others`.
#
# Set `near_share` to your prediction, from 0 to 1.
# ```
#
# ```{solution-start} autoencoder-loud
# :class: dropdown
# ```
#
# The integral of $1/r^2$ gives $(1/3 - 1/6) / (1/3 - 1/25) = 0.57$, for 14% of the objects. The maps give less, partly since fewer of their objects are that near, but the nearest few still weigh far more in the squared error than their number. Taking logarithms would even that out, but would give the
# clutter more weight too.

# %%
near_share = (1 / 3 - 1 / 6) / (1 / 3 - 1 / 25)
check("autoencoder-loud", near_share)

# %% tags=["nbval-ignore-output"]
near = others["range_m"].to_numpy() < 6
energy = discovery.pictures(others).max(axis=(1, 2, 3)) ** 2
print(
    f"{near.mean():.0%} of these objects have {energy[near].sum() / energy.sum():.0%} of the squared peaks"
)
page.guard("near objects weigh more", energy[near].sum() / energy.sum() - near.mean(), above=0.1)

# %% [markdown]
# ```{solution-end}
# ```
