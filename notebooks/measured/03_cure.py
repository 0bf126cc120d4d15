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
# # Proof and cure
#
# We have [a suspect](02_learned.ipynb). Nearly all people in RDRD come with a bright line, which we take for clutter, and so does the one drone that our network calls a person. If the network has learned “a line means a person”, it has taken a **shortcut**: a cue that works on the training data for the wrong reason.
#
# So far we have only seen things occur together. Now we change the line and nothing else. **Pasted beside a drone, it turns most drones into people**, and taking it out mends the failing flight. Then we train a network that ignores the line, and count what that costs.
#
# ```{admonition} In this chapter
# - You will prove a cause by an intervention with a placebo, remove a shortcut by augmentation, and see which kind of TCAV can tell the cured network from the plain one.
# - You need the two chapters before this one.
# - All data are **measured**, and every edit is made of measured cells. It trains 15 more networks, in about two and a half minutes on two cores.
# ```

# %% tags=["parameters"]
profile = "laptop"  # "smoke" takes seconds, and its numbers mean nothing
seed = 0
device = "auto"
rdrd = None  # the zip or its folder; by default the copy from `radarxai fetch rdrd`

# %%
from itertools import product

import numpy as np
import pandas as pd

from radarxai import plots
from radarxai.coursework import check
from radarxai.experiments.measured import DATA, cross_validate, load_crops
from radarxai.progress import progress
from radarxai.rangedoppler import CLASSES
from radarxai.rangedoppler.clutter import find_line
from radarxai.rangedoppler.echo import over_floor
from radarxai.rangedoppler.training import acquisition_folds
from radarxai.results.page import Page, Stamp
from radarxai.results.statistics import gain, mean, over_runs, proportion, tabulate
from radarxai.settings import Settings

settings = Settings(profile=profile, seed=seed, device=device, rdrd=rdrd)
page = Page(Stamp(DATA, profile, seed))
crops = load_crops(settings)
has_line, column = find_line(crops.maps)
flight = crops.group == "Drones/13-48"

fold = acquisition_folds(crops, seed)
plain = cross_validate(crops, fold, settings)


# %% [markdown]
# ## Two edits
#
# To **paste** a line, we take the seven columns round it from another crop, the donor, and add them to ours. Unrelated echoes add in power, so we convert from dB, add, and convert back: two cells of −100 dB make −97 dB.
#
# To **remove** a line we need something to put in its place. The columns at the same distance on the other side of the target will do: they hold the same noise, and no line.


# %%
def near(column):  # (crops,) -> (crops, 1, Doppler)
    return np.abs(np.arange(61) - column[:, None, None]) <= 3


def paste(maps, donors, column):
    both = 10 * np.log10(10 ** (maps / 10) + 10 ** (donors / 10))
    return np.where(near(column), both, maps)


def remove(maps, column):
    return np.where(near(column), maps[:, :, ::-1], maps)


# %% [markdown]
# Any edit might upset a network. A pasted strip also brings extra noise, sharp edges, and perhaps a little of the donor's limbs. So each edit gets a **placebo**, which does all of that without the line. The placebo for pasting takes the strip from the donor's empty side.
# The placebo for removing overwrites seven columns that hold no line.
#
# Each crop's donor is a person from its own fold, so the network has seen neither of the two.

# %%
rng = np.random.default_rng(seed)
donor = np.empty(len(crops), dtype=int)
for k in range(5):
    donors = np.flatnonzero((fold == k) & has_line & (crops.label == "person"))
    donor[fold == k] = rng.choice(donors, np.sum(fold == k))

# %% [markdown]
# We make five versions of the data, and let the networks of the first chapter classify each. From here on we call those networks **plain**.

# %%
lined = has_line[:, None, None]
elsewhere = np.where(np.abs(column - 30) > 18, 18, 6)  # a column that is far from the line
versions = {
    "as measured": crops.maps,
    "placebo pasted": paste(crops.maps, crops.maps[donor, :, ::-1], column[donor]),
    "line pasted": paste(crops.maps, crops.maps[donor], column[donor]),
    "placebo removed": np.where(lined, remove(crops.maps, elsewhere), crops.maps),
    "line removed": np.where(lined, remove(crops.maps, column), crops.maps),
}
before = {name: plain.predict(maps) for name, maps in versions.items()}  # each (seeds, crops)

# %% [markdown]
# ## Put the line in
#
# We start with the drones that have no line of their own, and count how many the network calls a person.

# %%
clean_drones = (crops.label == "drone") & ~has_line


def called_person(said, wanted):
    return said[:, wanted] == CLASSES.index("person")


turned = {name: called_person(said, clean_drones) for name, said in before.items()}

# %% tags=["hide-input", "cover"]
shown = clean_drones & (np.abs(column[donor] - 15) <= 1)
titles = {
    "as measured": "drones, as measured",
    "placebo pasted": "with a placebo pasted in",
    "line pasted": "with a clutter line pasted in",
}
fig, axes = plots.figure(2, 3, height=2.75, height_ratios=[3, 1])
for (picture, bar), (name, title) in zip(axes.T, titles.items(), strict=True):
    image = plots.mean_crop(picture, over_floor(versions[name][shown]), title=title, vmax=30)
    picture.set_xlabel("Doppler (cells)")
    picture.tick_params(labelbottom=True)
    share = turned[name].mean()
    bar.barh(0, 1, color="#e6e6e6")
    bar.barh(0, share, color=plots.CROP_COLOURS["person"])
    bar.set(xlim=(0, 1))
    bar.set_title(f"{share:.1%} are called a person", weight="bold")
    bar.axis("off")
plots.colourbar(image, axes[0], "dB above the floor")
page.figure(
    fig,
    f"The drone is untouched, and the verdict changes. The pictures are means of the {shown.sum()} crops whose strip fell near −15 cells. The bars count all {clean_drones.sum():,} drones without a line of their own.",
    alt="Three mean crops of drones: as measured, with a faint placebo strip, and with a bright vertical line. Bars below show that almost none, almost none and over half are called a person.",
)
page.guard(
    "a line turns about three drones in five", turned["line pasted"].mean(), above=0.52, below=0.72
)
page.guard("the placebo turns hardly any", turned["placebo pasted"].mean(), below=0.05)

# %% [markdown]
# A line turns about three drones in five into people. The placebo turns hardly any. The drone's own echo is the same in all three, so **the line is the cause**.
#
# ## Take the line out
#
# That shows that a line *can* fool the network. Is it what fooled it on `Drones/13-48`? Then removing it should mend that flight. We look at the people too, who lose their line as well.

# %%
people = crops.label == "person"


def units(wanted):  # for intervals: acquisitions, or stretches of 20 crops if there is only one
    groups = crops.group[wanted]
    return groups if len(set(groups)) > 1 else np.arange(len(groups)) // 20


def recall(said, wanted):
    return proportion(said[:, wanted] == crops.target[wanted], units(wanted))


removal = {
    (name, who): recall(before[name], wanted)
    for who, wanted in {"Drones/13-48": flight, "people": people}.items()
    for name in ("as measured", "placebo removed", "line removed")
}

# %% tags=["hide-input"]
page.figure(
    plots.intervals(tabulate(removal), label="recall"),
    "Removing the line mends the failing flight, and costs the network many of its people. The placebo does neither.",
    alt="Two panels of three intervals. With the line removed, recall on the flight jumps from low to near one, and recall on people falls.",
)
change = {at: value.value - removal["as measured", at[1]].value for at, value in removal.items()}
page.guard(
    "without the line the flight's recall is over 0.9",
    removal["line removed", "Drones/13-48"],
    above=0.9,
)
page.guard(
    "without the line it loses over a tenth of the people",
    change["line removed", "people"],
    below=-0.1,
)
page.guard(
    "the placebo does not mend the flight", change["placebo removed", "Drones/13-48"], below=0.1
)
page.guard("the placebo costs few people", change["placebo removed", "people"], above=-0.03)

# %% [markdown]
# Without its line, the flight's recall is over 0.9, from the same networks with no further training. And over a tenth of the people are no longer recognised: the network had been right about them for the wrong reason.
#
# The line also explains the one clue that the [published analysis](../../book/references.md#data) had. It noticed that this flight's **Doppler centroid** lies near 7.6, where other drones' lies near 30. We take that to mean the mean column, weighted by power.


# %%
def centroid(maps):
    power = (10 ** (maps / 10)).sum(axis=1)  # (crops, Doppler)
    return power @ np.arange(61) / power.sum(axis=1)


other_drones = centroid(crops.maps[(crops.label == "drone") & ~flight]).mean()
as_measured = centroid(crops.maps[flight])
mended = centroid(versions["line removed"][flight]).mean()
page.say(
    f"The other drones' centroid is at column {other_drones:.1f}. This flight's is at "
    f"{as_measured.mean():.1f}, and at {mended:.1f} once the line is removed."
)
page.guard("without the line the centroid is like the others'", abs(mended - other_drones), below=1)

# %% [markdown]
# The odd centroid is the line's. It outshines the drone from the edge of the crop, and without it the flight is like any other.
#
# ## The cure: shuffle the lines
#
# The network learned the line because the line predicts the label. So we make it useless by **augmentation**, a random change to the training data. In every training batch we take each line out of its crop, and paste it into a crop chosen at random. Cars, drones and people then have lines equally often. All else about the training stays the same, and the test crops are not touched.


# %%
def shuffle_lines(maps, rng):
    has_line, column = find_line(maps)
    bare = np.where(has_line[:, None, None], remove(maps, column), maps)
    donor = rng.permutation(len(maps))
    pasted = paste(bare, maps[donor], column[donor])
    return np.where(has_line[donor, None, None], pasted, bare)


cured = cross_validate(crops, fold, settings, augment=shuffle_lines)
after = {name: cured.predict(versions[name]) for name in ("as measured", "line pasted")}
networks = {"plain": before, "cured": after}
hits = {name: said["as measured"] == crops.target for name, said in networks.items()}

# %% tags=["hide-input"]
fig, axes = plots.figure(1, 2, height=2.8, sharey=True)
for ax, (name, right) in zip(axes, hits.items(), strict=True):
    each = pd.Series(right.mean(axis=0)).groupby(crops.group).mean()
    plots.by_acquisition(ax, each, named="Drones/13-48")
    ax.set_title(f"{name} network: accuracy {right.mean():.3f}")
axes[0].set_ylabel("recall")
page.figure(
    fig,
    "The recall of each acquisition, on crops as measured. The cured network recognises the flight, although it never trained on it.",
    alt="Two panels of dots. Drones/13-48 lies far below the rest on the left, and among them on the right.",
)
page.guard("the cured network recognises the flight", hits["cured"][:, flight].mean(), above=0.88)
page.guard(
    "the accuracy hardly moves", abs(hits["cured"].mean() - hits["plain"].mean()), below=0.012
)

# %% [markdown]
# The flight has joined the others, and the accuracy has moved by no more than about a point. Judged by accuracy alone, the cure is useless, or worse. The table shows what really changed.

# %%
kinds = {
    "all crops": np.ones(len(crops), bool),
    "Drones/13-48": flight,
    "other drones": (crops.label == "drone") & ~flight,
    "cars": crops.label == "car",
    "people": people,
    "people with a line": people & has_line,
    "people without one": people & ~has_line,
}
results = {}
for name, said in networks.items():
    for who, wanted in kinds.items():
        results[f"recall: {who}", name] = recall(said["as measured"], wanted)
    fooled = called_person(said["line pasted"], clean_drones)
    results["drones that a line turns", name] = proportion(fooled, units(clean_drones))

# %% tags=["hide-input"]
page.table(
    tabulate(results),
    "The two networks on unseen acquisitions, with 95% intervals. The first row is the accuracy.",
    save="rdrd_cure",
)
moved = {row: results[row, "cured"].value - results[row, "plain"].value for row, _ in results}
page.guard(
    "a line turns under 3% of drones", results["drones that a line turns", "cured"], below=0.03
)
page.guard(
    "the cure costs about three points on people",
    moved["recall: people"],
    above=-0.045,
    below=-0.015,
)
page.guard("cars lose a point or two", moved["recall: cars"], above=-0.028, below=-0.004)
page.guard("people with a line lose", moved["recall: people with a line"], below=-0.02)
page.guard("people without a line gain", moved["recall: people without one"], above=0.02)

# %% [markdown]
# A pasted line now turns under 3% of the drones. That is the easy test, since the network trained on such edits. The hard one is the flight, whose crops nobody edited.
#
# **The cure costs about three points of recall on people.** The loss falls on those with a line, which used to give the answer away. The few people without one seem to gain, though their intervals are wide. Cars lose a point or two.
#
# Is that a good trade? On our reading the line is honest evidence of slowness, and in RDRD slow things are nearly always people. But a drone's pilot can choose to fly slowly. For an airfield, three points are a small price for an alarm that this slow flight no longer gets past.
#
# ## Can TCAV tell the two networks apart?
#
# We now have something rare: two networks on real data, of which we *know* that one uses the line and the other hardly does. That lets us test TCAV itself. We give TCAV three concepts, all against the same pool of cars and drones with a placebo strip:
#
# - **real crops with a line**, which is how concepts are usually collected;
# - **pasted lines**: cars and drones with a line pasted in, which differ from the pool in the line alone;
# - **placebo**: more cars and drones with a placebo strip, which should mean nothing.

# %%
hosts = ~people & ~has_line
concepts = {  # the version of the crops, and which of them may be drawn
    "real crops with a line": ("as measured", has_line),
    "pasted lines": ("line pasted", hosts),
    "placebo": ("placebo pasted", hosts),
}

# %% [markdown]
# For each of the 30 networks we ask how a step towards the concept moves the lead of “person”, on drones that it has not seen. That slope is the **sensitivity**. Each fold and seed gets fresh sets, so that one odd draw cannot decide them all.
#
# A network is **flagged** if its sensitivity is positive and the permutation test finds a shift beyond half a standard deviation. Five folds give chance five tries, so the p-value must be at most 0.05 / 5.

# %%
from radarxai.concepts import tcav
from radarxai.rangedoppler.network import lead
from radarxai.rangedoppler.sets import draw_apart, sample


def ask(trained, s, k, concept, layer="block2"):
    version, wanted = concepts[concept]
    rng = np.random.default_rng([seed, s, k])
    examples, pool = draw_apart(crops, wanted, hosts, rng)
    table = tcav(
        trained.networks[s][k],
        [layer],
        concepts={concept: versions[version][examples]},
        random=versions["placebo pasted"][pool],
        inputs={"person": crops.maps[sample(clean_drones & (fold == k), 200, rng)]},
        groups={concept: crops.group[examples], "random": crops.group[pool]},
        output=lead,
        seed=seed,
        batch_size=200,
    )
    flagged = (table["p_value"] <= 0.01) & (table["sensitivity"] > 0)
    return table.assign(seed=s, fold=k, found=flagged)


# %%
both = {"plain": plain, "cured": cured}
cases = list(product(both, range(len(plain.networks)), range(5), concepts))
audit = pd.concat(
    ask(both[name], s, k, concept).assign(network=name) for name, s, k, concept in progress(cases)
)
pasted = audit[audit["concept"] == "pasted lines"]
by_fold = pasted.pivot_table("sensitivity", "fold", "network")

# %% tags=["hide-input"]
fig, axes = plots.figure(1, 3, height=2.9, sharey=True)
for ax, (concept, part) in zip(axes, audit.groupby("concept", sort=False), strict=True):
    ticks = []
    for place, (name, rows) in enumerate(part.groupby("network", sort=False)):
        x = place + (rows["fold"] - 2) * 0.13
        faces = np.where(rows["found"], "black", "white")
        ax.scatter(x, rows["sensitivity"], s=22, c=faces, edgecolors="black", linewidths=0.8)
        ticks.append(f"{name}\n{rows['found'].sum()} of {len(rows)} flagged")
    ax.axhline(0, color=plots.GREY, linewidth=0.8, zorder=0)
    ax.set_xticks([0, 1], ticks)
    ax.set(title=concept, xlim=(-0.5, 1.5))
axes[0].set_ylabel("sensitivity of “person”")
page.figure(
    fig,
    "Each dot is a network, with the five folds side by side. It is filled if TCAV flags the concept as significant. Only with pasted lines does the test tell the plain networks from the cured ones.",
    alt="Three panels of dots. For real crops both kinds of network lie high. For pasted lines the plain ones lie high and the cured ones near zero. For the placebo all lie near zero.",
)
flagged = audit.groupby(["concept", "network"])["found"].mean()
page.say(
    f"With pasted lines, the mean sensitivity is {by_fold['plain'].mean():.2f} in the plain networks and {by_fold['cured'].mean():.2f} in the cured ones."
)
least_p = audit.groupby(["concept", "network"])["p_value"].min()
page.guard("real crops flag both kinds", flagged["real crops with a line"].min(), above=0.85)
page.guard("pasted lines flag the plain networks", flagged["pasted lines", "plain"], above=0.85)
page.guard("pasted lines clear all cured networks", least_p["pasted lines", "cured"], above=0.01)
page.guard("the placebo flags none", least_p["placebo"].min(), above=0.01)
page.guard(
    "a little sensitivity remains",
    by_fold["cured"].mean() / by_fold["plain"].mean(),
    above=0,
    below=0.45,
)

# %% [markdown]
# On the left, **real crops with a line flag the cured networks too**. TCAV is not wrong: nearly all of those crops are people, and a good network should respond to people. The mistake was ours, in calling that set “the line”.
#
# In the middle, where the concept differs from the pool in the line alone, **TCAV flags the plain networks and none of the cured ones**. A little sensitivity remains in those, but not enough to pass the test. On the right, the placebo flags none.
#
# The cured networks are also the control that gradient times input lacked. If it merely lights up whatever is bright, it will blame the line in them too.

# %%
import torch

suspects = flight & has_line
x = torch.tensor(crops.maps[suspects], requires_grad=True)
line_level = over_floor(crops.maps[suspects]) * near(column[suspects])
blame = {}
for name, trained in both.items():
    tested_by = [of_seed[fold[flight][0]] for of_seed in trained.networks]
    slopes = [torch.autograd.grad(lead(net(x), "person").sum(), x)[0].numpy() for net in tested_by]
    blame[name] = (np.array(slopes) * line_level).sum(axis=(2, 3)).mean()

# %% tags=["hide-input"]
page.say(
    f"On the failing flight, gradient times input credits the line with {blame['plain']:.1f} of the lead of “person” in the plain networks, and {blame['cured']:z.1f} in the cured ones."
)
page.guard(
    "it blames the line far less in the cured networks",
    abs(blame["cured"]) / blame["plain"],
    below=0.25,
)

# %% [markdown]
# It passes: the line is as bright as before, and now gets little of the blame.
#
# ## What we chose after seeing the data
#
# Every network here was tested on acquisitions that it never trained on. But *we* have seen all 52, and these choices came afterwards:
#
# | Choice | When it was made |
# |---|---|
# | Looking at `Drones/13-48` at all | after the published analysis had singled it out |
# | The line's rule, and the two edits | after looking at crops of every class, that flight among them. We knew of the line before we ran the last chapter's clustering, though the clustering did not. |
# | The network's input, optimiser and epochs | from sixteen trial runs on these data, with other folds and seeds |
# | Shuffling as the cure | from five kinds of augmentation that did about equally well; this is the simplest to state |
# | A pool that lacks the concept, in the last chapter | after a pool of any crops gave the same scores for the line but few stars, under a test without the margin of half a standard deviation |
# | Fresh TCAV sets for each fold and seed | after one shared draw had flagged even the placebo in several networks, under a test without the margin of half a standard deviation |
# | The test's margin of half a standard deviation | after [comparing tests](../../book/performance.md#which-test-finds-what-a-model-uses) on models whose answers are known, these among them. Without a margin, most cured networks are flagged too. |
# | The layer that TCAV probes | after trying all three, with other folds and seeds; the last exercise shows the rest |
#
# So the accuracies, and TCAV's clean result, may be a little flattering. The pasting experiment hardly depends on these choices, and it rests on thousands of crops from 20 other flights. The repair of a drone with a *real* line rests on one flight, which is all that RDRD has. A second one, from another site, would be the true test.
#
# With that said, we enter this chapter's results on [the scorecard](../beyond/scorecard.ipynb).

# %%
from functools import partial

from radarxai.results.claims import Claim


def rise(new, old, wanted):
    truth = crops.target[wanted]
    return gain(new[:, wanted] == truth, old[:, wanted] == truth, units(wanted))


ours = partial(Claim, paper="rdrd", source="this book")
claims = [
    Claim(
        "rdrd-centroid",
        "The Doppler centroid of Drones/13-48 lies below the other drones'",
        mean(other_drones - as_measured[None], units(flight)),
        paper="rdrd",
        source="the published analysis",
        published=30 - 7.6,
    ),
    ours(
        "line-turns-drones",
        "A pasted line turns more drones into people than a placebo",
        gain(turned["line pasted"], turned["placebo pasted"], units(clean_drones)),
    ),
    ours(
        "line-removed",
        "Removing the line raises the recall on Drones/13-48",
        rise(before["line removed"], before["placebo removed"], flight),
    ),
    ours(
        "cure-works",
        "Shuffling the lines in training raises the recall on Drones/13-48",
        rise(after["as measured"], before["as measured"], flight),
    ),
    ours(
        "cure-costs",
        "Shuffling the lines in training lowers the recall on people",
        rise(before["as measured"], after["as measured"], people),
    ),
    ours(
        "cure-by-tcav",
        "The cured network is less sensitive to the line by TCAV",
        over_runs(by_fold["plain"] - by_fold["cured"]),
    ),
]

# %% tags=["hide-input"]
page.claims(
    claims,
    "Each claim is a difference, and its interval lies above zero. Only the first is a published one.",
)
page.guard("every interval lies above zero", min(claim.ours.low for claim in claims), above=0)

# %% [markdown]
# ## What we found
#
# **The network had learned that a line means a person, and shuffling the lines in training cures it.** The data are measured, and we take the line for ground clutter.
#
# - A pasted line turns about three drones in five into people, and removing the real one mends the flight whose failure had no known cause.
# - The cured network recognises that flight. Its accuracy is about the same, and it loses about three points of recall on people.
# - TCAV tells the two networks apart when the concept's examples differ from the pool in the line alone. Real crops with a line flag both.
#
# The method carries over to any model: score each recording on its own, cluster to find a suspect, edit with a placebo to prove it, and train so that it no longer predicts the label.
#
# ## Exercises

# %% [markdown]
# ```{exercise} What a line is worth
# :label: cure-bayes
#
# *Derivation; easy; 10 minutes.*
#
# Of 5,720 cars, 110 have a line; of 5,065 drones, 323; and of 6,700 people, 6,186. You are told only that a crop has a line. What is the probability that it is a drone before the lines are shuffled, `p_before`, and after, `p_after`? What is it for the network that is tested on `Drones/13-48`?
# ```
#
# ```{solution-start} cure-bayes
# :class: dropdown
# ```
#
# Before, it is 4.9%. After, a line says nothing, so it is the drones' share of all crops, 29%. The network that is tested on the flight has trained without it, and so without all 323: for that network, no drone has ever had a line. It drew the right conclusion from its data.

# %%
p_before = 323 / (110 + 323 + 6186)
p_after = 5065 / 17485
check("cure-bayes", p_before, p_after)

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} How faint a line will do?
# :label: cure-faint
#
# *Implementation; medium; 20 minutes.*
#
# Write `dim(maps, db)`, which lowers every cell of each crop by `db`, but not below that crop's median. Paste lines from donors that are dimmed by 0 to 40 dB. How does the share of drones that turn fall off?
# ```
#
# ```{solution-start} cure-faint
# :class: dropdown
# ```
#
# It falls steadily with the line's level. An effect that grows with the dose is one more sign of a cause. It also warns us that a clutter filter which only weakens the line would only weaken the shortcut.


# %%
def dim(maps, db):
    floor = np.median(maps, axis=(1, 2), keepdims=True)
    level = maps - floor
    return floor + np.maximum(level - db, 0)


check("cure-faint", dim)

# %%
doses = {}
for db in progress((0, 10, 20, 40), "levels"):
    faint = paste(crops.maps, dim(crops.maps[donor], db), column[donor])
    doses[db] = called_person(plain.predict(faint), clean_drones).mean()
print(*(f"{db} dB fainter: {share:.0%}" for db, share in doses.items()), sep="; ")
page.guard("the effect falls with the line's level", np.diff([*doses.values()]).max(), below=0)

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} The wrong layer
# :label: cure-layer
#
# *Interpretation; medium; 15 minutes.*
#
# `ask` takes a layer. Put the pasted lines to the five plain networks of the first seed at `"block1"`, `"block2"` and `"block3"`. We know that all five use the line. Would an auditor have found that, whichever layer they chose?
# ```
#
# ```{solution-start} cure-layer
# :class: dropdown
# ```
#
# No. The second and third blocks flag the networks, and the first misses them. Its sensitivity is by far the lowest, although its CAV separates the sets well. A likely reason is that the CAV averages lines from all columns into a faint haze, which this early in the network is nothing like a line. A layer at which TCAV finds nothing does not clear a network.

# %%
blocks = ("block1", "block2", "block3")
probes = progress(list(product(blocks, range(5))), "layers")
layers = pd.concat(ask(plain, 0, k, "pasted lines", block) for block, k in probes)
by_layer = layers.groupby("layer")
by_layer = by_layer.agg({"cav_accuracy": "mean", "sensitivity": "mean", "found": "sum"})

# %% tags=["hide-input"]
page.table(
    by_layer.reset_index(), "Means over the five folds, and the number of them that are flagged."
)
page.guard("the first block misses the networks", by_layer["found"]["block1"], below=1.5)
page.guard("the later blocks flag them", by_layer["found"].drop("block1").min(), above=3.5)
page.guard(
    "the first block is far less sensitive",
    by_layer["sensitivity"]["block1"] / by_layer["sensitivity"]["block2"],
    below=0.6,
)
page.guard("its CAV separates the sets well", by_layer["cav_accuracy"]["block1"], above=0.8)

# %% [markdown]
# ```{solution-end}
# ```
