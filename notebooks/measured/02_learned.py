# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
#   radarxai:
#     needs:
#     - rdrd
# ---

# %% [markdown]
# # What did it learn?
#
# [Our network](01_classifier.ipynb) names about 94% of radar echoes rightly, and yet on one flight it takes a drone for a person. Why?
#
# We go about it as an engineer would who does not know the answer. (We did know; the methods are told nothing.) First we test the concepts that we can think of, and none explains the failure. Then we let a clustering propose concepts that we did not think of. **It finds a bright line that is no part of any target**, and that the failing flight shares with nearly all people.
#
# ```{admonition} In this chapter
# - You will use both tools of [the concept paper](../../book/references.md#the-papers) on measured data: TCAV to test a concept, and BCG-DEC to discover one. Saliency stands beside them.
# - It helps to have read [TCAV from scratch](../concepts/03_tcav.ipynb). The [clustering](../concepts/08_clustering.ipynb) is explained here as far as we need it.
# - All data are **measured**. With the last chapter's networks in the cache, it runs in about a minute.
# ```

# %% tags=["parameters"]
profile = "laptop"  # "smoke" takes seconds, and its numbers mean nothing
seed = 0
device = "auto"
rdrd = None  # the zip or its folder; by default the copy from `radarxai fetch rdrd`

# %%
import numpy as np
import pandas as pd
import torch

from radarxai import plots
from radarxai.coursework import check
from radarxai.experiments.measured import DATA, cross_validate, load_crops
from radarxai.progress import progress
from radarxai.rangedoppler import CLASSES
from radarxai.rangedoppler.echo import describe_echo, over_floor
from radarxai.rangedoppler.training import acquisition_folds
from radarxai.results.page import Page, Stamp
from radarxai.settings import Settings

settings = Settings(profile=profile, seed=seed, device=device, rdrd=rdrd)
page = Page(Stamp(DATA, profile, seed))
crops = load_crops(settings)
level = over_floor(crops.maps)
flight = crops.group == "Drones/13-48"

fold = acquisition_folds(crops, seed)
plain = cross_validate(crops, fold, settings)

# %% [markdown]
# ## Ask about the concepts that we know
#
# We have three ideas of what should matter: an echo's strength, its extent in range and its spread in Doppler. Each becomes a **basic concept** by a rule: the fifth of all crops that has most of it. No class label takes part.

# %%
echo = describe_echo(crops.maps)
basic = {
    "strong": echo["strength"] >= echo["strength"].quantile(0.8),
    "long in range": echo["extent"] >= echo["extent"].quantile(0.8),
    "wide in Doppler": echo["spread"] >= echo["spread"].quantile(0.8),
}

# %% [markdown]
# TCAV finds the direction in one of the network's layers that leads from a pool of random crops to a concept's crops, which is called the concept activation vector, or CAV. Then it asks whether a step that way raises the network's belief in a class.
#
# The **score** is the share of that class's crops for which it does. A score earns a **star** if it is significant: a permutation test finds that the concept's crops lie more than half a standard deviation from the pool's, in the direction that moves the belief most. The score counts only the sign of the effect, and the star asks whether it is large, so a score of 1 can lack a star.
#
# Crops of one acquisition are near copies, so the significance test must shuffle whole acquisitions, and none may lie on both sides. `draw_apart` therefore takes a concept's examples from a random half of the acquisitions, and the pool from the other half. As in the paper, the pool holds only crops that lack the concept.
#
# We probe the middle convolution of one network from each fold, with inputs that it has not seen. The belief that we watch is `lead`, a class's logit less the mean of the other two. As a control we add a concept that means nothing: the even-numbered crops.

# %%
from radarxai.concepts import tcav
from radarxai.rangedoppler.network import lead
from radarxai.rangedoppler.sets import draw_apart, sample


def ask(name, concept, pool):
    rng = np.random.default_rng(seed)
    tables = []
    for k, network in enumerate(plain.networks[0]):
        examples, random = draw_apart(crops, concept, pool, rng)
        unseen = {c: sample((crops.label == c) & (fold == k), 100, rng) for c in CLASSES}
        table = tcav(
            network,
            ["block2"],
            concepts={name: crops.maps[examples]},
            random=crops.maps[random],
            inputs={c: crops.maps[rows] for c, rows in unseen.items()},
            groups={name: crops.group[examples], "random": crops.group[random]},
            output=lead,
            seed=seed,
            batch_size=200,
        )
        tables.append(table.assign(fold=k + 1))
    return pd.concat(tables)


# %%
control = {"even-numbered crops": np.arange(len(crops)) % 2 == 0}
asked = progress((basic | control).items(), "concepts")
known = pd.concat(ask(name, has, pool=~has) for name, has in asked)


# %% tags=["hide-input"]
def grid(table):
    fig = plots.tcav_grid(table.assign(layer=table["fold"], p_ttest=np.nan))
    for ax in fig.axes[:3]:
        ax.set_xticks(range(5), range(1, 6), rotation=0, ha="center", va="top")
        ax.set_xlabel("fold")
    return fig


def mean_score(table, concept, target):
    return table[(table["concept"] == concept) & (table["target"] == target)]["score"].mean()


page.figure(
    grid(known),
    "TCAV scores of the basic concepts. At 1 (orange) a concept speaks for the class in every crop, and at 0 (purple) against it. Two results are significant: long speaks for a car, and wide against a drone.",
    alt="Three grids of scores. Long in range is orange for car, wide in Doppler is orange for person, and both are purple for drone.",
)
page.guard("long speaks for a car", mean_score(known, "long in range", "car"), above=0.8)
page.guard("wide speaks for a person", mean_score(known, "wide in Doppler", "person"), above=0.8)
against = [mean_score(known, concept, "drone") for concept in ("long in range", "wide in Doppler")]
page.guard("both speak against a drone", max(against), below=0.2)
stars = known.groupby(["concept", "target"])["significant"].sum()
firm = [("long in range", "car"), ("wide in Doppler", "drone")]
page.guard("long for a car and wide against a drone have stars", stars[firm].min(), above=2.5)
page.guard("no other result has stars to speak of", stars.drop(firm).max(), below=1.5)
scatter = known[known["concept"] == "even-numbered crops"]["score"].std()
page.guard("the control's scores scatter", scatter, above=0.2)

# %% [markdown]
# The network seems to think as we do. **A long echo speaks for a car, and a wide one against a drone,** and both results have stars.
#
# Other scores point the way that we expect, such as “wide” for a person, but they do not pass the test. The control shows why that matters: it means nothing, and yet its scores swing from near 0 to near 1.
#
# Is the failing drone unusual in one of these three ways?

# %%
kind = np.where(
    flight, "Drones/13-48", np.where(crops.label == "drone", "other drones", crops.label)
)
typical = echo.groupby(kind).median()

hits = plain.predict(crops.maps) == crops.target
as_strong = (kind == "other drones") & (echo["strength"] >= typical["strength"]["Drones/13-48"])

# %% tags=["hide-input"]
page.table(
    typical.round().astype(int).rename_axis("").reset_index(),
    "The median strength (dB), extent and spread (cells) of each kind of target. In shape, the failing drone is like the others.",
)
page.guard(
    "the failing drone is as narrow as the others",
    typical["spread"]["Drones/13-48"] - typical["spread"]["other drones"],
    below=1.5,
)
page.guard(
    "people are over twice as wide",
    typical["spread"]["person"] / typical["spread"]["Drones/13-48"],
    above=2,
)
page.say(
    f"Recall on the {as_strong.sum()} other drone crops that are at least as strong: {hits[:, as_strong].mean():.2f}."
)
page.guard("other drones as strong are recognised", hits[:, as_strong].mean(), above=0.9)

# %% [markdown]
# It is as narrow as the other drones, and people are over twice as wide. It is stronger than most drones, but the network recognises other drones that are just as strong. We have run out of ideas, and this is TCAV's limit: **it answers only the questions that we think to ask.**
#
# ## Let the data propose concepts
#
# BCG-DEC, or basic concept-guided deep embedding clustering, is the concept paper's remedy for that. It squeezes each crop into a code of ten numbers with an autoencoder, and groups the codes by k-means. Then it moves each group's centre towards the nearest basic concept, and trains on to draw the groups tighter. Each cluster is a candidate concept.
#
# We give it 6,000 random crops and the paper's twelve clusters. It gets no class labels, and no hint of the failing flight.

# %%
from radarxai.concepts import BCGDEC, train_autoencoder

epochs = 4 if profile == "smoke" else 6
rng = np.random.default_rng(seed)
some = level[rng.permutation(len(crops))[:6000]]
guides = {name: level[sample(wanted, 100, rng)] for name, wanted in basic.items()}

autoencoder, _ = train_autoencoder(some, epochs=epochs, seed=seed)
found = BCGDEC(12, autoencoder=autoencoder, epochs=epochs, seed=seed).fit(some, concepts=guides)
cluster = found.predict(level)  # of every crop
members = pd.crosstab(cluster, crops.label).reindex(columns=CLASSES)

# %% tags=["hide-input"]
top_row = {c: level[cluster == c][:, [0, 1, 9, 10]].mean(axis=(0, 1)) for c in members.index}
order = sorted(
    members.index, key=lambda c: (members.loc[c].idxmax() == "person", top_row[c].argmax())
)
fig, axes = plots.figure(4, 3, height=5.2)
for ax, c in zip(axes.flat, order, strict=False):
    shares = members.loc[c] / members.loc[c].sum()
    mix = ", ".join(f"{s:.0%} {n}" for n, s in shares.sort_values()[::-1][:2].items() if s > 0.05)
    image = plots.mean_crop(ax, level[cluster == c], title=f"{members.loc[c].sum():,}: {mix}")
plots.colourbar(image, axes, "dB above the floor", shrink=0.6)
page.figure(
    fig,
    "The mean crop of each cluster, with its size and its main classes. Most clusters are people, and they differ in the place of a bright vertical line.",
    alt="Twelve strips. The first few show only a central spot. The rest each show a bright vertical bar, at a place that moves from far left to far right.",
)
page.guard("most clusters are people", np.sum(members.idxmax(axis=1) == "person"), above=6.5)
leftmost = next(c for c in order if members.loc[c].idxmax() == "person")
page.guard(
    "the far left cluster mixes in drones",
    members.loc[leftmost, "drone"] / members.loc[leftmost].sum(),
    above=0.1,
)

# %% [markdown]
# We expected kinds of target. Instead, most of the twelve clusters show **a bright line through every range**, and what tells them apart is where it stands. The mean person of the last chapter showed only faint bands, because the line stands somewhere else in each crop and the average smears it out. And the cluster with its line at the far left mixes drones in with the people.
#
# What is it? An echo at every range and a single speed is no target. We take it for **ground clutter**: grass, fences and buildings, which are everywhere and all stand still. On the whole map they make a line at zero Doppler. A crop is centred on its target, so the line lies as far from the middle as the target is fast.
# **For a fast target the line falls outside the crop. For a slow one it falls inside.** The crops have lost their absolute speeds, so this reading is ours, and the experiments do not depend on it.
#
# ## Give the new concept a rule
#
# Few targets reach the two nearest and the two farthest rows of a crop, but the line does. We say that a crop has a line if those rows average over 15 dB above the floor in some column away from the target.

# %%
from radarxai.rangedoppler.clutter import find_line

margins = level[:, [0, 1, 9, 10]].mean(axis=1)  # (crops, Doppler)
margins[:, 27:34] = 0  # a long car reaches these
has_line = margins.max(axis=1) > 15
column = margins.argmax(axis=1)

np.testing.assert_array_equal([has_line, column], find_line(crops.maps))
lines = pd.Series(has_line).groupby(crops.group).mean()
by_kind = pd.Series(has_line).groupby(kind).mean()

# %% tags=["hide-input"]
fig, (left, right) = plots.figure(1, 2, height=2.7)
plots.by_acquisition(left, lines, named="Drones/13-48")
left.set(title="who has a line?", ylabel="share of crops with a line")
for name, wanted in {"person": crops.label == "person", "drone": flight}.items():
    counts = np.bincount(np.abs(column - 30)[wanted & has_line], minlength=31)
    label = "people" if name == "person" else "Drones/13-48"
    right.stairs(
        100 * counts / counts.sum(),
        np.arange(32) - 0.5,
        color=plots.CROP_COLOURS[name],
        lw=1.5,
        label=label,
    )
right.set(
    title="where is it?", xlabel="distance from the target (Doppler cells)", ylabel="% of lines"
)
right.legend(loc="upper left")
page.figure(
    fig,
    "Left: each dot is an acquisition. People have the line, and so does one drone flight. Right: in that flight it stands at the very edge of the crop.",
    alt="Left: the dots of people lie high, and those of cars and drones near zero, except Drones/13-48. Right: that flight's histogram peaks at 30 cells.",
)
page.say(
    f"The line is in {by_kind['person']:.0%} of people, {by_kind['car']:.0%} of cars, {by_kind['Drones/13-48']:.0%} of Drones/13-48, "
    f"and {np.sum(has_line & (kind == 'other drones'))} of the {np.sum(kind == 'other drones'):,} other drone crops."
)
page.guard("nearly all people have the line", by_kind["person"], above=0.9)
page.guard("no other drone has it", by_kind["other drones"], below=1e-9)
page.guard("most of the failing flight has it", by_kind["Drones/13-48"], above=0.75)

# %% [markdown]
# There is our suspect. Nearly all people have the line, and of the 21 drone flights just one has it: the one that fails. On our reading, this drone flew slowly enough, along the line of sight, for the clutter to slip into the edge of its crops.
#
# If the line is to blame, the network should do well on those crops of the flight that happen to lack it.

# %%
with_line = hits[:, flight & has_line].mean()
without_line = hits[:, flight & ~has_line].mean()
page.say(f"Recall on Drones/13-48: {with_line:.2f} with a line, and {without_line:.2f} without.")
page.guard("without a line it recognises this drone", without_line, above=0.8)
page.guard("with a line it mostly does not", with_line, below=0.5)

# %% [markdown]
# It does. Without a line the network recognises this drone, and with one it mostly does not.
#
# ### Did it take BCG-DEC to find it?
#
# BCG-DEC has three stages after the autoencoder, so we take them away in turn. Without the basic concepts it is plain DEC, and without further training it is k-means. Simplest of all is k-means on the pixels, with no network.
# We count the clusters in which at least nine crops in ten have a line. We also take the **entropy** of the classes, and of the line, within the clusters. It is 0 if every cluster is pure.

# %%
from sklearn.cluster import KMeans

from radarxai.concepts import clustering_entropy


def cluster_by(method, start):
    if method == "k-means on pixels":
        kmeans = KMeans(12, n_init=3, random_state=start).fit(some.reshape(len(some), -1))
        return kmeans.predict(level.reshape(len(level), -1))
    trains = 0 if method == "k-means on codes" else epochs
    model = BCGDEC(12, autoencoder=autoencoder, epochs=trains, seed=start)
    return model.fit(some, concepts=guides if method == "BCG-DEC" else None).predict(level)


# %%
def judge(method, start):
    labels = cluster_by(method, start)
    return {
        "method": method,
        "line clusters": np.sum(pd.Series(has_line).groupby(labels).mean() >= 0.9),
        "entropy of classes": clustering_entropy(labels, crops.label),
        "entropy of line": clustering_entropy(labels, has_line),
    }


methods = ["k-means on pixels", "k-means on codes", "DEC", "BCG-DEC"]
trials = [(method, 3 * seed + start) for method in methods for start in range(3)]
compared = pd.DataFrame(judge(*trial) for trial in progress(trials, "clusterings"))

# %% [markdown]
# For scale, we also take the entropies with no clustering, that is, with all crops in one cluster.

# %%
everything = np.zeros(len(crops))
unsorted = [clustering_entropy(everything, labels) for labels in (crops.label, has_line)]

# %% tags=["hide-input"]
summary = compared.groupby("method", sort=False).mean()
summary["line clusters"] = compared.groupby("method")["line clusters"].agg(
    lambda n: ", ".join(map(str, n))
)
summary.loc["one cluster for all"] = ["–", *unsorted]
page.table(
    summary.reset_index(),
    "Line clusters out of twelve from each of three starts, and the mean entropies in nats. The four methods differ little.",
    save="rdrd_clusterings",
)
by_class = summary["entropy of classes"]
page.guard(
    "every method gives the line most of its clusters", compared["line clusters"].min(), above=6.5
)
page.guard(
    "guidance changes the entropy little", abs(by_class["BCG-DEC"] - by_class["DEC"]), below=0.05
)
page.guard(
    "no method reaches the paper's threshold", compared["entropy of classes"].min(), above=0.3
)

# %% [markdown]
# Every method gives the line most of its clusters, from every start. So **discovery finds the line unaided, but plain k-means finds it too**, and guidance by basic concepts changes little. That is no surprise: all four sort crops by their largest differences, and the line is both bright and tall.
#
# The concept paper accepts a clustering only if its entropy of classes is below 0.3. None of ours gets there, since cars and drones share the few clusters that are left. By that rule we would have thrown away the picture that solved the case. Look at the clusters before you score them.
#
# ## Does the network care about the line?
#
# A clustering describes the data. It has never seen the network. So we hand the discovered concept back to TCAV.

# %%
in_line_cluster = pd.Series(has_line).groupby(cluster).transform("mean") >= 0.9
discovered = ask("the line clusters", in_line_cluster, pool=~in_line_cluster)

# %% tags=["hide-input"]
page.figure(
    grid(discovered),
    "TCAV scores of the discovered concept. The line clusters speak for a person in every fold, though only some folds earn a star.",
    alt="Three small grids. The row of the line clusters is orange for person, and purple for car and drone.",
)
for_person = discovered.query("target == 'person'")
page.guard(
    "the line clusters speak for a person in every fold", for_person["score"].min(), above=0.9
)
page.guard(
    "this is significant in some folds", for_person["significant"].sum(), above=0.5, below=4.5
)

# %% [markdown]
# The line clusters speak for a person in every fold, and in some the test agrees. Even five stars would not prove that the network uses the line. Nearly every crop in those clusters *is* a person, with a person's swinging limbs. A network that ignored the line altogether would be flagged too, as the next chapter shows.
#
# ## Would saliency have found it?
#
# The commonest explanation of a network is a **saliency map**: the size of the output's gradient at each cell. A close relative is **gradient times input**, which keeps the sign, and weighs each cell by how far it stands above the floor. We take both for the lead of “person”, on the crops of the failing flight that have a line.

# %%
suspects = flight & has_line
x = torch.tensor(crops.maps[suspects], requires_grad=True)
tested_by = [networks[fold[flight][0]] for networks in plain.networks]
gradients = np.array(
    [torch.autograd.grad(lead(network(x), "person").sum(), x)[0].numpy() for network in tested_by]
)  # (seeds, crops, range, Doppler)

profiles = {  # each is summed over range, and averaged over seeds and crops
    "saliency": np.abs(gradients).sum(axis=2).mean(axis=(0, 1)),
    "gradient times input": (gradients * level[suspects]).sum(axis=2).mean(axis=(0, 1)),
}

# %% tags=["hide-input"]
fig, axes = plots.figure(1, 3, height=2.3, sharex=True)
cells = np.arange(61) - 30
curves = {"the crops": level[suspects].mean(axis=(0, 1))} | profiles
labels = ["dB above the floor", "logit per dB", "logit"]
for ax, (name, curve), label in zip(axes, curves.items(), labels, strict=True):
    ax.bar(cells, curve, width=1, color=plots.CROP_COLOURS["drone"] if ax is axes[0] else "#444444")
    ax.set(title=name, xlabel="Doppler (cells)", ylabel=label)
axes[0].text(-27, 21, "the line")
axes[0].text(0, 8.5, "the drone", ha="center")
page.figure(
    fig,
    f"Means over the {len(x)} crops of the flight that have a line. Saliency peaks at the drone. Gradient times input puts most of the case for “person” on the line.",
    alt="Three bar charts over Doppler. The crops peak at the left edge. Saliency peaks in the middle, with a lower bump at the left. Gradient times input is positive at the left edge, with a negative spike at the drone.",
)
saliency = profiles["saliency"]
product = profiles["gradient times input"]
page.guard("saliency peaks at the drone", saliency[27:34].max() / saliency[:7].max(), above=1.2)
page.guard("it has a bump at the line", saliency[:4].sum() / saliency[-4:].sum(), above=1.5)
page.guard("the drone's own column argues against", product[30], below=0)
page.guard("most of the case lies on the line", product[:7].sum() / product.sum(), above=0.5)

# %% [markdown]
# Plain saliency has a bump at the line, but its peak is at the drone, and most of us would conclude that the network looks where it should. Gradient times input puts most of the case for “person” on the line, while the drone's own column argues against.
# So it would have given us the suspect too, once we knew which crops to ask about. It favours whatever is bright, though, so the next chapter gives it a control. It would not have told us that nearly every person has the same line.
#
# ## What we found
#
# **Clustering found, unaided, a bright line that the failing drone shares with nearly all people and with no other drone.** The data are measured, and we take the line for ground clutter.
#
# - TCAV confirmed two things that we expected: a long echo speaks for a car, and a wide one against a drone. Neither explains the failure.
# - K-means found the line as well as BCG-DEC did.
# - TCAV and gradient times input both suggest that the line speaks for “person”. Plain saliency gives only a hint.
#
# None of this is proof, because lines and people come together. For proof we must [pull them apart](03_cure.ipynb).
#
# ## Exercises

# %% [markdown]
# ```{exercise} How an average hides a line
# :label: learned-smear
#
# *Derivation; easy; 10 minutes.*
#
# Suppose that every crop has a line three columns wide and 33 dB above the floor, which is equally likely to cover any of 54 columns. We average the crops in dB. How far above the floor, `smear_db`, does one of those columns end up? Look for this in the last chapter's mean person.
# ```
#
# ```{solution-start} learned-smear
# :class: dropdown
# ```
#
# A column is covered in 3 of 54 crops, so its mean rises by 1.8 dB. The brightest thing in each crop has become a faint haze. A class average shows only what stays in one place, and a clustering sorts the crops so that more does.

# %%
smear_db = 33 * 3 / 54
check("learned-smear", smear_db)

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Hold the line still
# :label: learned-align
#
# *Implementation; medium; 15 minutes.*
#
# Write `align(maps, column)`, which rolls each crop of (N, 11, 61) along Doppler until its given column is column 30. Draw the mean of the aligned people who have a line, with `plots.mean_crop`. If we are right about the clutter, what is the new horizontal axis?
# ```
#
# ```{solution-start} learned-align
# :class: dropdown
# ```
#
# It is the speed over the ground, which the cropping had thrown away. Now the line is sharp and the people are smeared out, some coming and some going. The far edges also hold limbs and noise that were rolled out at one side and came back in at the other.


# %%
def align(maps, column):
    return np.array([np.roll(crop, 30 - c, axis=1) for crop, c in zip(maps, column, strict=True)])


check("learned-align", align)

# %%
people = has_line & (crops.label == "person")
fig, ax = plots.figure(height=1.9)
image = plots.mean_crop(ax, align(level[people], column[people]), vmax=30)
plots.colourbar(image, ax, "dB above the floor")
page.figure(
    fig,
    "The mean person, with the line moved to the middle. The line is now sharp, and the people are spread to both sides.",
    alt="A bright vertical bar in the middle, with a faint horizontal band on either side.",
)

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} A fairer pool
# :label: learned-pool
#
# *Interpretation; hard; 20 minutes.*
#
# The line clusters differ from random crops in two ways: they have a line, and they are people. Use `ask` to compare people who have a line with a pool of people who have none. Does that settle whether the network uses the line?
# ```
#
# ```{solution-start} learned-pool
# :class: dropdown
# ```
#
# No. The score for a person stays near 1, and now the class cannot be the reason, but the test does not confirm it. Even stars would not settle the matter. On our reading, people without a line are those who move fastest, and running changes the limbs' echo too. Matching removes the differences that we think of. Only an edit that we make ourselves removes them all.

# %%
is_person = crops.label == "person"
matched = ask("line", is_person & has_line, pool=is_person & ~has_line)
person = matched.query("target == 'person'")
print(f"mean score {person['score'].mean():.2f}, stars in {person['significant'].sum()} of 5 folds")
page.guard("the score for a person stays near 1", person["score"].mean(), above=0.85)
page.guard("the test does not confirm it", person["significant"].sum(), below=2.5)

# %% [markdown]
# ```{solution-end}
# ```
