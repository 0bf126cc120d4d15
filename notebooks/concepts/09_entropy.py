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
# # The object or the place?
#
# In the paper's protocol, every pedestrian comes from one recording, every cyclist from a second and every car from a third. So “class” and “recording” are the same variable, and a cluster that
# is pure in one is pure in the other. But recordings differ in more than their object. Does a “car” cluster know cars, or the car park in which the car was recorded?
#
# ```{admonition} In this chapter
# - You will cross objects with backgrounds, apply the clusters to new recordings, and repeat the protocol at a single site.
# - You need [Discovering concepts](08_clustering.ipynb).
# - It trains three clusterings, in about a minute, and five more if the last chapter has not run.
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
from dataclasses import replace

import numpy as np
import pandas as pd

from radarxai import plots
from radarxai.experiments.concepts import ConceptStudy
from radarxai.experiments.discovery import Discovery
from radarxai.progress import progress
from radarxai.rangeangle import CLASSES, views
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

# %% [markdown]
# We start from the last chapter's clusterings. Moving a car to another car park takes the simulator, so the experiments that do so use `lab`, a simulated study, even if you gave recordings of your own.


# %% tags=["nbval-ignore-output"]
def clusterings(discovery, estimators):
    examples = discovery.examples("one recording")
    maps = discovery.pictures(examples)
    return discovery.fit(estimators, maps, concepts=discovery.guides(), classes=examples["label"])


discovery = Discovery(study)
models = clusterings(discovery, discovery.estimators())

# %% tags=["nbval-ignore-output"]
lab = discovery
lab_models = models
if rod2021:
    lab = Discovery(
        ConceptStudy(Settings(profile=profile, seed=seed, device=device, retrain=retrain))
    )
    lab_models = clusterings(lab, lab.estimators())
page.say(study.origin_of("autoencoder"))

# %% [markdown]
# ## Every object at every site
#
# A recording's **site** is the place where it was made, and decides its background: the ground clutter, the posts and the radar's own mount. We record each of the three objects at each of the three sites, on the same path. We also record each site with nobody in it.

# %% tags=["nbval-ignore-output"]
scenes = [lab.study.data.scenes[name] for name in lab.study.data.protocol]
objects = {label: scene.movers for label, scene in zip(CLASSES, scenes, strict=True)}
objects["nobody"] = ()
frames = pd.DataFrame(
    {"sequence": "visit", "frame": np.linspace(0, 531, lab.size.frames // 4, dtype=int)}
)


def record(movers, host):
    visit = replace(host, movers=movers, seed=host.seed + 1, site=host.seed)  # with fresh noise
    return views.maps(frames, {"visit": visit.sequence("visit")}, lab.size.thin)


# %% tags=["nbval-ignore-output"]
crossed = {
    (who, site): record(movers, host)
    for who, movers in progress(objects.items(), "recording")
    for site, host in zip(CLASSES, scenes, strict=True)
}

# %% [markdown]
# Each map goes to its nearest cluster, and is named after that cluster's commonest class, its CAI. If the clusters know objects, a car is called a car at every site.


# %% tags=["nbval-ignore-output"]
def names(maps):
    """The share of the maps that gets each name, over all the clusterings."""
    said = pd.concat([model.cai_.reindex(model.predict(maps)) for model in lab_models])
    return said.value_counts(normalize=True).reindex(CLASSES, fill_value=0.0)


called = pd.DataFrame({cell: names(maps) for cell, maps in progress(crossed.items(), "naming")}).T

# %% [markdown]
# Three numbers sum that up: how often an object at another class's site is named after itself, how often after the site, and how often an empty site gets the name of the class that was recorded there.

# %% tags=["nbval-ignore-output"]
away = [(who, site) for who in CLASSES for site in CLASSES if who != site]
after_object = np.mean([called.loc[(who, site), who] for who, site in away])
after_site = np.mean([called.loc[(who, site), site] for who, site in away])
empty_site = np.mean([called.loc[("nobody", site), site] for site in CLASSES])

# %% tags=["hide-input", "nbval-ignore-output"]
fig, axes = plots.figure(4, 3, height=3.0, sharex=True)
for ax, ((who, site), shares) in zip(axes.flat, called.iterrows(), strict=True):
    for label, share, end in zip(CLASSES, shares, shares.cumsum(), strict=True):
        ax.barh(0, share, left=end - share, color=plots.CLASS_COLOURS[label])
        if share > 0.12:
            ax.text(
                end - share / 2,
                0,
                f"{share:.0%}",
                ha="center",
                va="center",
                color="white",
                weight="bold",
            )
    ax.set(xlim=(0, 1), xticks=[], yticks=[])
    ax.spines[:].set_visible(who == site)
    if who == CLASSES[0]:
        ax.set_title(f"at the {site}'s site")
    if site == CLASSES[0]:
        ax.set_ylabel(who, rotation=0, ha="right", va="center")
plots.class_legend(fig, "outside lower center")
page.figure(
    fig,
    "What the clusters call each object (rows) at each site (columns). The framed pairs are those that were clustered. Clusters that followed the object would give each row one colour. Instead the colours go by column.",
    alt="A grid of bars with four rows and three columns. Each column has nearly one colour, whichever object is in it.",
    data="simulated",
)

# %% tags=["hide-input", "nbval-ignore-output"]
page.say(
    f"Away from its own site, an object is named after the site in {after_site:.0%} of the maps, and after itself in {after_object:.0%}. "
    f"An empty site gets the name of the class that was recorded there in {empty_site:.0%}."
)
page.table(
    called.rename_axis(["object", "site of the"])
    .rename(columns="called {}".format)
    .rename_axis(columns=None)
    .reset_index(),
    "The numbers behind the figure.",
    save="concepts_crossed",
    data="simulated",
    fold=True,
)
page.guard("the names follow the site more than the object", after_site - after_object, above=0.1)
page.guard("an empty site mostly keeps its class's name", empty_site, above=0.6)

# %% [markdown]
# **The clusters follow the site more than the object.** A car at the pedestrian's site tends to be called a pedestrian. So does that site with nobody in it.
#
# The likely reason is the autoencoder's loss, the squared error. The object is somewhere else in every frame, but the background is the same in all 2,128 maps of a recording, and it covers the whole map. Remembering which background
# to draw is the cheapest way for an autoencoder to lower its loss.
#
# ## What if the recordings share a site?
#
# The paper's three recordings were made on one day, perhaps in one place. Then the background is no clue. So we repeat the whole protocol, the autoencoder included, with all three objects at the first site. To save time, we cluster from three seeds with one try each.

# %% tags=["nbval-ignore-output"]
one_site = Discovery(lab.study, one_site=True)
once = [model.set_params(tries=1) for model in one_site.estimators()[:3]]
shared = clusterings(one_site, once)
page.say(lab.study.origin_of(one_site.network))

# %% [markdown]
# ## New recordings
#
# There is also a test that needs no simulator. A concept should mean the same in a recording in which it was not found. So each clustering sorts maps of single objects from many other recordings, and we take the entropy of that. We call those recordings **unseen**.

# %% tags=["nbval-ignore-output"]
cases = {
    "the paper's protocol": (discovery, models),
    "all at one site (simulated)": (one_site, shared),
}
on_unseen = {name: source.unseen_entropy(found) for name, (source, found) in cases.items()}
entropies = {}
for name, (_, found) in cases.items():
    entropies[name, "on the clustered maps"] = over_runs([m.entropy_ for m in found], least=0)
    entropies[name, "on unseen recordings"] = over_runs(on_unseen[name])

# %% tags=["hide-input", "nbval-ignore-output"]
fig = plots.intervals(
    tabulate(entropies),
    label="entropy (nats); chance is 1.10",
    line=0.3,
    line_label="the paper's threshold",
)
fig.axes[0].set_xlim(-0.05, 1.15)
page.figure(
    fig,
    "Lower is purer. Only one of the four passes: the one in which the site gives the class away.",
    alt="Entropy with intervals for three sites and for one, on the clustered maps and on unseen recordings.",
)

# %% tags=["hide-input", "nbval-ignore-output"]
page.table(
    tabulate(entropies),
    "The numbers behind the figure, over the seeds of the clustering. The one at the top left is the last chapter's entropy, from the same clusterings.",
    save="concepts_entropy",
)
at_home, elsewhere, site_at_home, site_elsewhere = entropies.values()
page.guard("the protocol passes on its own maps", at_home, below=0.3)
page.guard("at one site it fails", site_at_home, above=0.5)
page.guard(
    "both are near chance on unseen recordings",
    min(elsewhere.value, site_elsewhere.value),
    above=1.0,
)

# %% [markdown]
# At one site, our run of the protocol misses the threshold by far, so it does not give the paper's result. And on unseen recordings both cases are near chance: a map's cluster says next to nothing about its class.
#
# The paper says that its concepts “characterize the features of different target categories”. If so, they should pass its threshold of 0.3 on unseen recordings too.

# %% tags=["nbval-ignore-output"]
claim = Claim(
    "clusters-describe-classes",
    "The clusters describe the classes in general (entropy on unseen recordings, below 0.3)",
    entropies["the paper's protocol", "on unseen recordings"],
    paper="concepts",
    source="Section 4",
    rule="below",
    bar=0.3,
)

# %% tags=["hide-input", "nbval-ignore-output"]
page.claims([claim], "The paper gives no entropy for other recordings. Chance is 1.10.")

# %% [markdown]
# ```{admonition} What this says about the paper's own clusters
# Nothing directly. We gave each simulated site a background that never changes, and the paper's autoencoder is far larger than ours. Its clusters may well hold objects. But its protocol gives the same
# table whether they do or not, so Table 1 cannot tell us. One more recording of each class would.
# ```
#
# ## What we found
#
# **The pure clusters recognise the site of a recording more than its object. On unseen recordings they are near chance.**
#
# With all three objects at one site, the method misses the threshold even on the maps that it clustered. These recordings are simulated, but the lesson holds for any data: report a clustering's entropy on recordings that played no part in it.
#
# [The remedy](12_remedy.ipynb) comes at the end of this part. First we finish the paper: does the detector [respond to these clusters](10_composite_tcav.ipynb)?
#
# ## Exercises

# %% [markdown]
# ```{exercise} One site, three paths
# :label: entropy-paths
#
# *Implementation; medium; 20 minutes.*
#
# Real road users do not share a path: pedestrians stay near the radar, and cars keep away. Record the three at one site again, but on circles of 2, 6 and 10 m radius. Use `circling_scene(label, radius_m=...)`,
# `record` and k-means on the pixels. Does the entropy fall, though the background is no clue?
# ```
#
# ```{solution-start} entropy-paths
# :class: dropdown
# ```
#
# It falls, though it stays above the threshold. A map now gives away its recording by *where* its echo is, wherever the paths do not overlap. Sharing a site removes only one of the ways in which three recordings differ.

# %% tags=["nbval-ignore-output"]
from sklearn.cluster import KMeans

from radarxai.concepts import clustering_entropy
from radarxai.rangeangle.simulation.scenes import circling_scene

by_radii = {}
for radii in progress([(6, 6, 6), (2, 6, 10)], "recording"):
    circles = [
        circling_scene(label, radius_m=r, seed=seed)
        for label, r in zip(CLASSES, radii, strict=True)
    ]
    pixels = np.concatenate([record(circle.movers, scenes[0]) for circle in circles])
    pixels = pixels.reshape(len(pixels), -1)
    clusters = KMeans(min(12, len(pixels)), n_init=3, random_state=seed).fit_predict(pixels)
    by_radii[radii] = clustering_entropy(clusters, np.repeat(CLASSES, len(frames)))
for radii, h in by_radii.items():
    print(f"k-means at one site, radii {radii}: H = {h:.2f}")
page.guard("separate paths lower the entropy", by_radii[6, 6, 6] - by_radii[2, 6, 10], above=0)
page.guard("it stays above the threshold", by_radii[2, 6, 10], above=0.3)

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} A protocol that can tell
# :label: entropy-design
#
# *Interpretation; medium; 15 minutes.*
#
# You may make nine recordings with a real radar. Which would you make, and which would you cluster, so that a low entropy can only come from the objects?
# ```
#
# ```{solution-start} entropy-design
# :class: dropdown
# ```
#
# Record each class at each of three sites, with other people and vehicles at each, on like paths. Cluster the six from two sites, so that neither site says anything about the class. Name the clusters
# there, and report the entropy at the third site. Keep that site from the autoencoder too.

# %% [markdown]
# ```{solution-end}
# ```
