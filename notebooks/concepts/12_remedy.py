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
# # Concepts that travel
#
# At our three simulated sites, the paper's protocol finds clusters that [follow the place](09_entropy.ipynb), and mean nothing in a new recording. Is that the fault of BCG-DEC, or of what we showed it?
#
# We keep the method and change only its input. We want concepts that *travel*: that mean the same in a new recording. The goal is the paper's own threshold, an entropy below 0.3, but on recordings that the clustering has never seen.
#
# ```{admonition} In this chapter
# - You will turn an echo into a picture of its size and speed, discover concepts that hold in new recordings, and give guidance a fair trial.
# - You need [The object or the place?](09_entropy.ipynb) and [Ablation](11_ablation.ipynb).
# - It trains two small autoencoders and 21 quick clusterings, in about two minutes.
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
from radarxai.experiments.concepts import ConceptStudy
from radarxai.experiments.discovery import Discovery
from radarxai.progress import progress
from radarxai.rangeangle import CLASSES, sensor, views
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
page.say("For whole maps: " + study.origin_of("autoencoder"))

# %% [markdown]
# ## Take away what should not count
#
# An autoencoder keeps whatever varies most. In a whole map, that is the background, the object's position and its brightness. None of these is the class. So we remove them, in three steps.
#
# 1. **Many recordings.** We take each class from hundreds of recordings, so that the background is no clue. The autoencoder stays the same.
# 2. **Patches of motion.** We cut a patch round the object from the map of what moves, in three frames, and scale each to its own peak. That removes the background, the position and the brightness.
# 3. **Footprints.** A patch still changes with the object's heading, and with **fading**: the flicker of an echo as its reflections interfere. The last step removes those too, and we build it now.
#
# Steps 2 and 3 use the label's position to find the object, but never its class.
#
# ## From stripes to points
#
# The radar cannot *separate* two reflectors that are less than 17° apart. But it can *place* a single peak to about a degree, as the detector does. So in each row of the map that has a moving echo, we take the angle of the peak. That gives
# one point on the ground for each row. A complex number is a handy way to hold a place: metres ahead, plus `1j` times metres aside.

# %% tags=["nbval-ignore-output"]
ground = sensor.RANGES_M[:, None] * np.exp(1j * sensor.ANGLES_RAD)  # each cell's place


def points(chirps, near):
    power = chirps.var(axis=0)  # of what moves
    threshold = 8 * np.median(power)  # the median is the noise
    power[abs(ground - near) > 5] = 0  # other objects
    rows = np.flatnonzero(power.max(axis=1) > threshold)
    return ground[rows, power[rows].argmax(axis=1)]


# %% [markdown]
# Every point counts the same, however bright its row is, so fading hardly matters. We do this for six frames, which span a third of a second.

# %% tags=["nbval-ignore-output"]
from radarxai.rangeangle.examples import showcase


def clouds_of(example):
    sequence = study.sequences[example["sequence"]]
    place = example["range_m"] * np.exp(1j * example["angle_rad"])
    clouds = [points(sequence.read(example["frame"] - back), place) for back in range(0, 12, 2)]
    return clouds, [cloud.mean() if len(cloud) else place for cloud in clouds]


typical = {label: showcase(study.survey, label) for label in CLASSES}

# %% tags=["hide-input", "nbval-ignore-output"]
fig, axes = plots.figure(1, 3, height=3.0, sharex=True, sharey=True)
for ax, (label, example) in zip(axes, typical.items(), strict=True):
    clouds, centres = clouds_of(example)
    for back, cloud in reversed(list(enumerate(clouds))):
        off = cloud - centres[0]
        ax.plot(
            off.imag,
            off.real,
            "o",
            ms=4,
            mew=0,
            color=plots.CLASS_COLOURS[label],
            alpha=1 - back / 6.5,
        )
    ax.set(title=label, xlabel="aside (m)", xlim=(-4, 4), ylim=(-4, 4), aspect="equal")
axes[0].set_ylabel("ahead (m)")
page.figure(
    fig,
    "One object of each class as points on the ground. Older frames are paler.",
    alt="A tight knot of points for the pedestrian, a short streak for the cyclist and a wide scatter for the car.",
)

# %% [markdown]
# Now the classes differ at a glance: the pedestrian is a knot, the cyclist a streak and the car a wide scatter.
#
# One nuisance is left: the same car gives another picture when it turns. *Distances* do not change when a thing turns. So for each frame we make a smooth histogram of the points' distances from two centres: the
# frame's own, which shows the object's **size**, and that of the latest frame, which shows how far it has moved, its **travel**. We call the result a **footprint**.


# %% tags=["nbval-ignore-output"]
def histogram(distances_m):
    off = (distances_m[:, None] - 0.3 * np.arange(16)) / 0.2
    counts = np.exp(-(off**2) / 2).sum(axis=0)
    return np.sqrt(counts / max(counts.sum(), 1e-9))  # the root brings up the thin tails


def footprint(example):
    clouds, centres = clouds_of(example)
    size = [histogram(abs(cloud - centre)) for cloud, centre in zip(clouds, centres, strict=True)]
    travel = [histogram(abs(cloud - centres[0])) for cloud in clouds]
    return np.array([size, travel])  # (2, frames, distances)


# %% tags=["nbval-ignore-output"]
one_car = typical["car"].to_frame().T.infer_objects()
np.testing.assert_allclose(
    footprint(typical["car"]), views.footprints(one_car, study.sequences)[0], atol=1e-4
)

# %% [markdown]
# We designed the footprint on other simulated scenes, where we tried some twenty variants. The scenes of this chapter played no part in that.
#
# ## Cluster, and test on new recordings
#
# Patches and footprints each get an autoencoder of their own. Everything else is BCG-DEC as before, with twelve clusters and the twelve basic concepts. To save time, the first two steps get only three seeds.

# %% tags=["nbval-ignore-output"]
objects = discovery.tables["many"]
classes = objects["label"]
STEPS = {
    "1. many recordings": "maps",
    "2. patches of motion": "motion",
    "3. footprints": "footprints",
}

# %% tags=["nbval-ignore-output"]
fits = {}
entropies = {}
for name, view in STEPS.items():
    estimators = discovery.estimators(view)[: None if view == "footprints" else 3]
    x = discovery.pictures(objects, view)
    fits[view] = discovery.fit(estimators, x, concepts=discovery.guides(view), classes=classes)
    entropies[name, "on the clustered objects"] = over_runs(
        [m.entropy_ for m in fits[view]], least=0
    )
    entropies[name, "on unseen recordings"] = over_runs(discovery.unseen_entropy(fits[view], view))

# %% tags=["hide-input", "nbval-ignore-output"]
fig = plots.intervals(
    tabulate(entropies),
    label="entropy (nats); chance is 1.10",
    line=0.3,
    line_label="the paper's threshold",
)
fig.axes[0].set_xlim(0, 1.15)
page.figure(
    fig,
    f"The three steps, on {len(objects):,} clustered objects and {len(discovery.tables['unseen']):,} from other recordings. Lower is purer.",
    alt="The entropy falls with each step, alike on the clustered objects and on unseen recordings. Footprints lie below the threshold.",
)

# %% tags=["hide-input", "nbval-ignore-output"]
page.table(
    tabulate(entropies),
    "The numbers behind the figure, over the seeds of the clustering. Step 1 finds new clusters in many recordings, so its entropies are not those of the paper's protocol.",
    save="concepts_remedy",
)
on_maps, on_motion, on_footprints = (entropies[name, "on unseen recordings"] for name in STEPS)
page.guard("many recordings alone do not help", on_maps, above=0.95)
page.guard("patches of motion go more than half the way", on_motion, above=0.3, below=0.65)
page.guard("footprints pass the threshold on unseen recordings", on_footprints, below=0.3)
at_home = entropies["3. footprints", "on the clustered objects"]
page.guard("and are nearly as pure there", on_footprints.value - at_home.value, below=0.1)

# %% [markdown]
# Many recordings alone leave the clusters near chance: they remove the shortcut and offer nothing in its place. Patches of motion go more than half the way. **Footprints pass the paper's threshold, on recordings that the clustering never saw.**
# Their entropy is nearly the same in both panels, so these clusters mean the same in new recordings.
#
# ## The discovered concepts
#
# What do the clusters stand for? We take the first seed's, with each one's mean footprint and its mix of classes.

# %% tags=["nbval-ignore-output"]
model = fits["footprints"][0]
footprints = discovery.pictures(objects, "footprints")
mix = pd.crosstab(model.labels_, classes, normalize="index")
means = {cluster: footprints[model.labels_ == cluster].mean(axis=0) for cluster in mix.index}

# %% tags=["hide-input", "nbval-ignore-output"]
reach = (footprints**2).mean(axis=(1, 2)) @ views.DISTANCES_M
order = pd.Series(reach).groupby(model.labels_).mean().sort_values().index
fig, axes = plots.figure(3, 4, height=5.2, sharex=True, sharey=True)
for ax, cluster in zip(axes.flat, order, strict=False):
    size, travel = means[cluster]
    ax.imshow(
        np.vstack([size, travel]), vmin=0, vmax=0.7, aspect="auto", extent=(-0.15, 4.65, 0, 2)
    )
    ax.axhline(1, color="white", lw=2)
    label = model.cai_[cluster]
    ax.set_title(
        f"{(model.labels_ == cluster).sum()} objects, {mix.loc[cluster, label]:.0%} {label}s",
        size=8.5,
    )
    ax.set_yticks([0.5, 1.5], ["travel", "size"])
fig.supxlabel("distance from the centre (m)", size=9)
page.figure(
    fig,
    "The mean footprint of every cluster, from the most compact to the widest. Within each half, the latest frame is at the top and the oldest at the bottom, so a slant in the lower half is speed.",
    alt="Twelve small pictures. The first are narrow upright bands, the next are slanted bands, and the last are wide.",
)

# %% [markdown]
# These concepts can be put into words. Small and slow is a pedestrian. A little longer, or fast with a slanted band of travel, is a cyclist. Wide is a car.
#
# The clusters also split each class further, by size and speed, which is what the paper hoped for from a composite concept.
#
# ## A fair trial for guidance
#
# On whole maps the concepts' centroids lay close together, and guidance did no better than a placebo of shuffled sets. Footprints may give it a better chance. So we fit the four methods of [the ablation](11_ablation.ipynb) again.

# %% tags=["nbval-ignore-output"]
placebo = discovery.guides("footprints", placebo=True)
fit = partial(discovery.fit, x=footprints, classes=classes)
untrained = [m.set_params(epochs=0) for m in discovery.estimators("footprints")]
rivals = {
    "AE + k-means": fit(untrained, concepts=None),
    "DEC": fit(discovery.estimators("footprints"), concepts=None),
    "BCG-DEC": fits["footprints"],
    "placebo": fit(discovery.estimators("footprints"), concepts=placebo),
}

# %% [markdown]
# Are the concepts' centroids apart now? We compare their mean distance with that between the objects' codes.

# %% tags=["nbval-ignore-output"]
from scipy.spatial.distance import pdist

between_objects = pdist(model.history_.z[0]).mean()
apart = {
    name: pdist(list(rivals[name][0].concept_centroids_.values())).mean() / between_objects
    for name in ("BCG-DEC", "placebo")
}

# %% tags=["hide-input", "nbval-ignore-output"]
page.say(
    f"The concepts' centroids lie {apart['BCG-DEC']:.0%} as far apart as the objects do, and the placebo's {apart['placebo']:.0%}."
)
page.guard("the centroids are well apart", apart["BCG-DEC"] / apart["placebo"], above=2.5)

# %% [markdown]
# They are, by several times what chance gives. So guidance has something to work with. We score the four methods on unseen recordings, and add the simplest baseline: k-means on the footprints themselves.

# %% tags=["nbval-ignore-output"]
from sklearn.cluster import KMeans

flat = footprints.reshape(len(footprints), -1)
plain = [
    KMeans(12, n_init=20, random_state=s).fit(flat) for s in progress(discovery.seeds, "k-means")
]
new = discovery.tables["unseen"]
new_flat = discovery.pictures(new, "footprints").reshape(len(new), -1)

# %% tags=["nbval-ignore-output"]
from radarxai.concepts import clustering_entropy

outcome = {"k-means alone": [clustering_entropy(k.predict(new_flat), new["label"]) for k in plain]}
outcome |= {name: discovery.unseen_entropy(found, "footprints") for name, found in rivals.items()}
outcome = pd.DataFrame(outcome)
gain = over_runs(outcome["placebo"] - outcome["BCG-DEC"])

# %% tags=["hide-input", "nbval-ignore-output"]
trial = tabulate(
    {(name, "entropy on unseen recordings"): over_runs(values) for name, values in outcome.items()}
)
fig = plots.intervals(
    trial, label="entropy on unseen recordings (nats)", line=0.3, line_label="the paper's threshold"
)
fig.axes[0].set(xlim=(0, 1.15), title="")
page.figure(
    fig,
    "Five ways to cluster the footprints, on the same scale as the three steps. The choice of method matters far less than the input did.",
    alt="Five entropies that lie close together.",
)

# %% tags=["hide-input", "nbval-ignore-output"]
page.table(trial, "The numbers behind the figure.", save="concepts_remedy_ablation")
page.say(
    f"The placebo's entropy less that of the real concepts is {gain}. A positive value would favour the concepts."
)
page.guard("guidance is no better than its placebo", gain, below=0.03)
page.guard("all five are close", np.ptp(outcome.mean()), below=0.08)

# %% [markdown]
# Even here, the real concepts do no better than shuffled ones, and plain k-means is about as good as either. On [the toy](06_toy.ipynb), guidance rescued a start that was wrong. With a good input, k-means starts well, and there is little to rescue.
#
# ```{admonition} Would footprints work on a real road?
# Probably less well. The simulator's classes differ in size and speed by construction, and all its objects move, and no echo reaches the radar by way of a wall. A parked car has no footprint. What carries over is the recipe: remove what should not count, and test on new recordings.
# ```
#
# ## What we found
#
# **Given pictures of size and speed in place of whole maps, BCG-DEC finds concepts that hold in new recordings. The gain comes from the input: plain k-means does about as well.**
#
# On unseen recordings the entropy falls from near chance to below the paper's threshold, and guidance is still no better than a placebo. The recordings are simulated, and their classes differ in size and speed by construction.
#
# That completes the concept paper, which by its authors' account was the first to put these questions to a radar detector. At each step we added a control: a concept that must matter for TCAV, a meaningless one for its test, new recordings for
# the clusters and a placebo for the guidance. [The scorecard](../beyond/scorecard.ipynb) collects the verdicts, and [a later chapter](../beyond/01_trust.ipynb) checks TCAV against the truth.
#
# ## Exercises

# %% [markdown]
# ```{exercise} Size or speed?
# :label: remedy-half
#
# *Implementation; easy; 10 minutes.*
#
# Cluster `footprints[:, 0]` and `footprints[:, 1]` separately with k-means, and take the entropy of each. Is the “travel” half only about speed?
# ```
#
# ```{solution-start} remedy-half
# :class: dropdown
# ```
#
# No. Its top row is the size of the latest frame, and a long object spreads every row. So it holds much of both. The “size” half knows nothing of speed, but it has six looks at the size. Either half alone keeps most of the gain.

# %% tags=["nbval-ignore-output"]
for channel, half in enumerate(["size", "travel"]):
    found = KMeans(12, n_init=3, random_state=seed).fit_predict(
        footprints[:, channel].reshape(len(flat), -1)
    )
    h = clustering_entropy(found, classes)
    print(f"{half}: H = {h:.2f} on the clustered objects")
    page.guard(f"the {half} half keeps most of the gain", h, below=0.5)

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} A classifier from twelve names
# :label: remedy-classifier
#
# *Implementation; medium; 15 minutes.*
#
# Name each unseen object after its cluster's CAI, and work out the accuracy. How many labels would a person have had to supply?
# ```
#
# ```{solution-start} remedy-classifier
# :class: dropdown
# ```
#
# About nine in ten get the right name. In principle that takes twelve labels, one for each cluster, after looking at a few of its members. We used all the labels to name the clusters, and also to design the footprint, so count this as a best case.

# %% tags=["nbval-ignore-output"]
said = model.cai_.reindex(model.predict(discovery.pictures(new, "footprints"))).to_numpy()
accuracy = np.mean(said == new["label"].to_numpy())
print(f"{accuracy:.0%} right")
page.guard("about nine in ten are right", accuracy, above=0.84, below=0.97)

# %% [markdown]
# ```{solution-end}
# ```
