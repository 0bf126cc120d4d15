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
# ---

# %% [markdown]
# # Basic concepts
#
# To ask whether a network looks for stripes in a photograph, you collect pictures of striped things. Anyone can do that. But what are
# the concepts of a radar map? The paper's authors studied many maps and name four: **brightness**, **striping**, **size** and
# **shape**. Each has three levels, which they tie to the three classes, and they picked 100 maps of each level by eye.
#
# | Concept | Pedestrian | Cyclist | Car | The paper's reason |
# |---|---|---|---|---|
# | brightness | low | moderate | high | a car has the largest cross-section, and metal keeps the wave's polarisation (the direction in which it swings) |
# | striping | minimal | moderate | high | a complex object has more separate reflectors |
# | size | small | medium | large | a larger object covers more of the map |
# | shape | elongated | thin | thick | the echo follows the object's outline |
#
# We have neither their examples nor their eyes. So we write each concept down as a rule. A rule can be checked and repeated, and it
# cannot be swayed by knowing the class. Then we can ask: does each class really show its own levels?
#
# ```{admonition} In this chapter
# - You will measure the four concepts, pick clear cases for the twelve sets of examples (the paper's Sections 3 and 5.2, and Fig. 4), and test
#   whether the table above holds.
# - You need [Range-angle maps](01_maps.ipynb).
# - It trains no network and runs in under a minute.
# ```

# %% tags=["parameters"]
profile = "laptop"  # or "smoke" or "paper"
rod2021 = None  # simulated; or the folder of the ROD2021 download
record_weights = None  # the book's detector; or the path of a checkpoint
unseen = None  # with both of those, the sequences that the checkpoint was not trained on
concepts = None  # the twelve basic concepts; or the path of your own table
seed = 0
device = "auto"

# %% tags=["nbval-ignore-output"]
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from radarxai import plots
from radarxai.coursework import check
from radarxai.experiments.concepts import ConceptStudy
from radarxai.progress import progress
from radarxai.rangeangle import CLASSES, adc_to_map, basic, sensor
from radarxai.results.claims import Claim
from radarxai.results.folder import results_folder, write_csv
from radarxai.results.page import Page
from radarxai.settings import Settings

settings = Settings(
    profile=profile,
    seed=seed,
    device=device,
    rod2021=rod2021,
    record_weights=record_weights,
    unseen=unseen,
    concepts=concepts,
)
study = ConceptStudy(settings)
page = Page(study.stamp)

# %% [markdown]
# ## Four rules
#
# A rule must measure the object and not its surroundings. In the magnitude of one chirp, a post beside a faint car looks like one more stripe. So we measure the object's
# **own echo**: the [map of what moves](01_maps.ipynb), in which everything that stands still has cancelled.
#
# We cut a **patch** of 29 rows and 49 columns round the object. A cell is **lit** if it reaches a third of the patch's peak and four times the **floor**, which is the median of the
# whole map. The first condition drops side lobes, and the second drops noise.

# %% tags=["nbval-ignore-output"]
cars = study.survey.query("label == 'car'")
car = cars.sort_values(["clear", "striping", "brightness"], na_position="first").iloc[-1]
chirps = study.sequences[car["sequence"]].read(car["frame"])  # a clear, stripy one
magnitude = chirps.std(axis=0)  # its own echo

cells = basic.patch(magnitude, *sensor.to_bin(car["range_m"], car["angle_rad"]))
lit = cells > max(cells.max() / 3, 4 * np.median(magnitude))

# %% [markdown]
# Brightness is the peak, and size is the number of lit cells. Shape is the depth of the lit region over its width, each as a standard deviation in cells, so “elongated” is low
# and “thick” is high. For striping, we take each row's maximum and count the lit peaks of that profile that rise above the dips beside them by a fifth of their own value.

# %% tags=["nbval-ignore-output"]
from scipy.signal import find_peaks

by_range = np.pad(cells.max(axis=1), 1)  # the padding lets a peak lie on the edge
peaks, found = find_peaks(by_range, prominence=0)
stripes = peaks[(found["prominences"] >= by_range[peaks] / 5) & lit[peaks - 1].any(axis=1)] - 1

if lit.any():
    depth, width = np.sqrt(np.argwhere(lit).var(axis=0) + 1 / 12)  # 1/12: a cell's own extent
    ours = [cells.max(), len(stripes), lit.sum(), depth / width]
    theirs = basic.measure(magnitude, car["range_m"], car["angle_rad"])
    print(", ".join(f"{rule} {value:.3g}" for rule, value in zip(basic.RULES, ours, strict=True)))
    np.testing.assert_allclose(ours, list(theirs.values()), rtol=1e-5)  # equal to the package's

# %% tags=["hide-input", "nbval-ignore-output"]
fig, (left, middle, right) = plots.figure(1, 3, height=2.4, sharey=True, width_ratios=[1, 1, 0.8])
offset_m = np.arange(-basic.ROWS, basic.ROWS + 1) * sensor.RANGE_BIN_M
look = {
    "origin": "lower",
    "aspect": "auto",
    "extent": (-24.5, 24.5, -14.5 * sensor.RANGE_BIN_M, 14.5 * sensor.RANGE_BIN_M),
}
left.imshow(cells, vmin=0, interpolation="nearest", **look)
left.set(
    title="the patch: brightness",
    xlabel="columns from the label",
    ylabel="range from the label (m)",
)
middle.imshow(lit, cmap="Greys", vmin=0, vmax=1.3, interpolation="nearest", **look)
middle.set(title="lit cells: size and shape", xlabel="columns from the label")
right.plot(cells.max(axis=1), offset_m, color="black")
right.plot(cells.max(axis=1)[stripes], offset_m[stripes], "o", color="#D55E00")
right.axvline(max(cells.max() / 3, 4 * np.median(magnitude)), color=plots.GREY, linestyle=":")
right.set(title="row maxima: striping", xlabel="magnitude", xlim=(0, None))
page.figure(
    fig,
    "The four rules on one car. The dotted line is the level above which a cell is lit, and the dots are the stripes.",
    alt="A patch of a map, its lit cells in grey, and its profile along range with the counted peaks marked.",
)


# %% [markdown]
# ### Do the rules measure what they should?
#
# Try them where the answer is known: on points without noise, where we change one thing at a time.


# %%
def measure_points(ranges_m, angles_rad=0.0, amplitude=0.5):
    echo = adc_to_map(sensor.echo(ranges_m, angles_rad, amplitude))
    return basic.measure(np.abs(echo), 10.0, 0.0)


r = sensor.RANGES_M  # r[44] is 10 m
known = {
    "one point": measure_points([r[44]]),
    "twice as strong": measure_points([r[44]], amplitude=1.0),
    "three in a row, 0.85 m apart": measure_points(r[[40, 44, 48]]),
    "two side by side, 18° apart": measure_points(r[[44, 44]], np.radians([-9, 9])),
}

# %% tags=["hide-input"]
page.table(
    pd.DataFrame.from_dict(known, orient="index").rename_axis("points").reset_index(),
    "The rules on maps of known points.",
    data="simulated",
)

# %% [markdown]
# Doubling the strength doubles the brightness and changes nothing else. Three points make three stripes. Two points side by side make a
# more elongated echo. But the third row carries a warning: more stripes also mean a larger size and a thicker shape. The four concepts are
# not independent, even here.
#
# ## Twelve sets of examples
#
# Now we measure thousands of objects, in the sequences that the detector is not trained on. A rule needs the object to be alone in its
# patch, and something in the patch to be lit.

# %% tags=["nbval-ignore-output"]
objects = study.objects  # one row for each object that can be measured
borders = study.borders  # thirds; for striping, one, two, or more
level = basic.levels(objects, borders)  # 0, 1 or 2 for each rule

survey = study.survey  # all labelled objects
alone = survey[survey["alone"]]
dark = alone["brightness"].isna().groupby(alone["label"]).mean()  # the share with nothing lit

# %% tags=["hide-input", "nbval-ignore-output"]
page.say(
    f"Of {len(survey):,} labelled objects, {len(objects):,} can be measured. {1 - survey['alone'].mean():.0%} have a neighbour too close. "
    f"Of the rest, nothing is lit for {', '.join(f'{dark.get(label, 0):.0%} of the {label}s' for label in CLASSES)}."
)

# %% [markdown]
# The paper's authors picked clear cases, and so do we. A low or a high set takes the very end of its scale, and a middle set the objects nearest to its level's median. For striping, size and
# shape, the echo must stand well above the noise. Each example comes from another sequence where possible, so that “high brightness” cannot come to mean “that one car park”. The class plays no
# part.
#
# We save the sets, and you can [supply your own](../../book/rod2021.md#your-own-concept-sets) in the same form.

# %% tags=["nbval-ignore-output"]
sets = study.concept_sets  # sequence, frame, range_m, angle_rad, concept
write_csv(sets, results_folder() / "concept_sets.csv")
per_set = sets.groupby("concept")["sequence"].agg(["size", "nunique"])

# %% tags=["hide-input", "nbval-ignore-output"]
whose = "Your file gives" if concepts else "The rules give"
page.say(
    f"{whose} {len(per_set)} sets. The smallest has {per_set['size'].min()} examples, and each draws on at least "
    f"{per_set['nunique'].min()} sequences."
)
names = list(sets["concept"].unique())[:12]
rows = -(-len(names) // 3)
fig, axes = plots.figure(rows, 3, height=0.3 + 1.45 * rows, squeeze=False)
for ax, name in zip(axes.flat, names, strict=False):
    own_scale = not concepts and "brightness" not in name
    members = sets[sets["concept"] == name]
    image = plots.gallery(
        ax, members, study.sequences, title=name, own_scale=own_scale, moving=not concepts
    )
for ax in axes.flat:
    ax.set_axis_off()
plots.colourbar(image, axes[0], "magnitude")
page.figure(
    fig,
    "Our version of the paper's Fig. 4: six random examples of each set. Each patch is 6 m deep and about 45° wide."
    + (
        ""
        if concepts
        else " The top row has one colour scale. Below it, each patch is scaled to its own peak."
    ),
    alt="A grid of concept sets, each with six small patches of range-angle maps.",
)

# %% [markdown]
# From left to right, the top row grows brighter, the second gains stripes, the third grows and the last deepens. But many sets are hard to tell apart. “High striping”, “large size” and “thick” all show a stack of stripes.
# “Small size”, “medium size”, “elongated” and “thin” all show mostly a single one.
#
# ## What else do the concepts measure?
#
# If we later find that the detector responds to “large size”, we want to know what else came with those examples. Spearman's rank correlation
# gives a first answer: it is 1 if two quantities always rise together, and −1 if one always falls as the other rises.

# %% tags=["nbval-ignore-output"]
number = objects["label"].map(CLASSES.index)  # pedestrian 0, cyclist 1, car 2
table = objects[basic.RULES].assign(range=objects["range_m"], **{"class": number})
correlation = table.corr(method="spearman")

# %% tags=["hide-input", "nbval-ignore-output"]
fig, ax = plots.figure(height=3.3)
plots.matrix(ax, correlation.to_numpy(), list(table), signed=True)
pairs = (
    correlation.loc[basic.RULES, basic.RULES].where(np.tri(4, k=-1, dtype=bool)).stack().dropna()
)
closest = pairs.abs().idxmax()
page.figure(
    fig,
    f"Spearman correlations, with the classes in the paper's order. The closest pair of concepts is {closest[0]} and {closest[1]}. "
    f"Brightness correlates {correlation.loc['brightness', 'range']:+.2f} with range and {correlation.loc['brightness', 'class']:+.2f} with the class.",
    alt="A matrix of correlations between the four concepts, range and class.",
)

# %% tags=["hide-input", "nbval-ignore-output"]
fig, axes = plots.figure(1, 4, height=2.7, sharex=True)
band = objects["range_m"] // 3 * 3 + 1.5
for ax, rule in zip(axes, basic.RULES, strict=True):
    for label, part in objects.groupby("label"):
        values = part[rule].groupby(band)
        shade = plots.CLASS_COLOURS[label]
        middle = values.mean() if rule == "striping" else values.median()
        ax.plot(middle, marker=plots.MARKERS[label], ms=3.5, color=shade)
        ax.fill_between(
            middle.index,
            values.quantile(0.25),
            values.quantile(0.75),
            color=shade,
            alpha=0.15,
            lw=0,
        )
    for border in borders[rule]:
        ax.axhline(border, color=plots.GREY, linestyle=":", linewidth=0.9)
    ax.set(title=rule, xlabel="range (m)", ylim=(0, None))
plots.class_legend(fig)
page.figure(
    fig,
    "Each concept against range: the median (for striping, the mean) and the middle half of each class. The dotted lines separate the three levels. Where a curve crosses them, the same class changes its level just by moving away.",
    alt="Four plots of a concept's value against range, with a curve and a band for each class.",
)

# %% [markdown]
# Striping, size and shape rise together, and cars lead in all three. Brightness is different: it follows the range and hardly the class. We say that it is **confounded** with range. Its “high” set is a set of near
# objects, and a network that responds to that set may be responding to nearness.

# %% tags=["hide-input", "nbval-ignore-output"]
form = ["striping", "size", "shape"]
page.guard(
    "striping, size and shape go together", correlation.loc[form, form].min(axis=None), above=0.3
)
page.guard("they go with the class", correlation.loc[form, "class"].min(), above=0.2)
page.guard("brightness follows the range", correlation.loc["brightness", "range"], below=-0.4)
page.guard("and hardly the class", abs(correlation.loc["brightness", "class"]), below=0.2)

# %% [markdown]
# ## Does the paper's table hold?
#
# The paper says that the classes show their levels “in most cases”, “typically” or “generally”. We read that as a modest claim: of the
# three levels, the class's own is its commonest.

# %% tags=["nbval-ignore-output"]
shares = {
    rule: pd.crosstab(objects["label"], level[rule], normalize="index") for rule in basic.RULES
}
commonest = pd.DataFrame({rule: share.idxmax(axis=1) for rule, share in shares.items()})
own_level = pd.Series(range(3), index=CLASSES)
holds = commonest.reindex(CLASSES).eq(own_level, axis=0)  # (classes, rules)

# %% tags=["hide-input", "nbval-ignore-output"]
fig, axes = plots.figure(1, 4, height=2.5)
for ax, (rule, names) in zip(axes, basic.SUB_CONCEPTS.items(), strict=True):
    values = shares[rule].reindex(CLASSES, columns=range(3), fill_value=0).to_numpy()
    plots.matrix(ax, values, CLASSES, columns=[name.split()[0] for name in names], title=rule)
    ax.tick_params(labelleft=rule == "brightness")
page.figure(
    fig,
    "The share of each class at each level. The paper's table says that the diagonal holds the largest share of every row.",
    alt="Four three-by-three matrices of class against level.",
)
page.say(
    f"The diagonal wins in {holds.sum().sum()} of the {holds.size} rows, and in {holds.loc['cyclist'].sum()} of the cyclists'."
)
ends = holds.loc[["pedestrian", "car"], ["size", "shape"]]
page.guard("it holds for the size and shape of pedestrians and cars", ends.sum().sum(), above=3)
page.guard("it mostly fails for cyclists", holds.loc["cyclist"].sum(), below=2)
page.guard("each class shows every brightness", shares["brightness"].min(axis=None), above=0.22)

# %% [markdown]
# The table holds for the size and shape of pedestrians and cars. It fails for cyclists, and for the striping of cars, and every class shows all three levels of brightness about equally often.
#
# To put that into one number, we average over all twelve rows. A class's **lead** is its share at its own level, less its share at the commoner of the other two.
# The **weights** say how often each object counts, which we will need for an interval.


# %% tags=["nbval-ignore-output"]
def lead(weights, level, member, own):  # weights are (draws, objects)
    counts = weights @ (member[:, None] & (level[:, None] == np.arange(3)))  # (draws, levels)
    rival = np.delete(counts, own, axis=1).max(axis=1)
    return (counts[:, own] - rival) / counts.sum(axis=1)


def mean_lead(weights):
    cases = product(basic.RULES, enumerate(CLASSES))
    labels = objects["label"].to_numpy()
    leads = [lead(weights, level[r].to_numpy(), labels == label, k) for r, (k, label) in cases]
    return np.mean(leads, axis=0)


# %% [markdown]
# Objects of one sequence are much alike, so for an interval we draw whole sequences again, with replacement. `bootstrap` passes each draw as a row of weights.

# %% tags=["nbval-ignore-output"]
from radarxai.results.statistics import MIN_GROUPS, bootstrap


def over_sequences(statistic, *classes):
    """The statistic with its interval, or None if one of the classes is in too few sequences."""
    sequences = objects.groupby("label")["sequence"].nunique()
    if any(sequences.get(label, 0) < MIN_GROUPS for label in classes):
        return None
    return bootstrap(statistic, objects["sequence"].to_numpy())


typical = over_sequences(mean_lead, *CLASSES)
if typical:
    print(f"mean lead {typical}")

# %% [markdown]
# ## A fairer test: are the classes in order?
#
# That test is harsh on the middle class, which can lie between the other two and still spread over all three levels. It also depends on
# our borders between the levels. And of brightness, the authors add that the differences are clearest *at similar range and angle*. The next test meets all three points.
#
# Draw one car and one cyclist at random. How often does the car have the higher value? A half means no order, and 1 a perfect one. To
# compare like with like, we draw both from one **stratum**: a band that is 3 m deep, and 20° wide in the angle from straight ahead.

# %% tags=["nbval-ignore-output"]
off_axis = np.degrees(objects["angle_rad"].abs())
stratum = (objects["range_m"] // 3 * 10 + off_axis // 20).to_numpy(int)
wins = 0
contests = 0
for _, part in objects.groupby(stratum):
    sizes = {label: part.loc[part["label"] == label, "size"].to_numpy() for label in CLASSES}
    gaps = np.subtract.outer(sizes["car"], sizes["cyclist"])
    wins += (gaps > 0).sum() + (gaps == 0).sum() / 2  # a tie counts half
    contests += gaps.size
print(
    f"in {contests:,} pairs, the car is the larger with a chance of {wins / max(contests, 1):.3f}"
)


# %% [markdown]
# For an interval we need the same count with weights, a thousand times over. Sorting one class makes that quick: the weight of all the objects that a value beats is then a running total.


# %% tags=["nbval-ignore-output"]
def exceeds(weights, objects, rule, pair, stratum):
    """The chance that an object of the first class has the higher value, within a stratum."""
    values = objects[rule].to_numpy()
    label = objects["label"].to_numpy()
    wins = np.zeros(len(weights))
    contests = np.zeros(len(weights))
    for s in np.unique(stratum):
        first = np.flatnonzero((label == pair[0]) & (stratum == s))
        second = np.flatnonzero((label == pair[1]) & (stratum == s))
        second = second[values[second].argsort()]
        below = np.cumsum(np.pad(weights[:, second], ((0, 0), (1, 0))), axis=1)
        for side in ("left", "right"):  # without the ties, and with them
            beaten = below[:, np.searchsorted(values[second], values[first], side)]
            wins += (weights[:, first] * beaten).sum(axis=1) / 2
        contests += weights[:, first].sum(axis=1) * below[:, -1]
    return wins / contests


if contests:
    once = np.ones((1, len(objects)))
    quick = exceeds(once, objects, "size", ("car", "cyclist"), stratum)
    np.testing.assert_allclose(quick, wins / contests)

# %% [markdown]
# Now we ask that of every concept, for both pairs of neighbouring classes, with and without the strata.

# %% tags=["nbval-ignore-output"]
NEIGHBOURS = [("car", "cyclist"), ("cyclist", "pedestrian")]
strata = {"all pairs": np.zeros_like(stratum), "within strata": stratum}
chances = {}
for rule, pair, how in progress(list(product(basic.RULES, NEIGHBOURS, strata)), "intervals"):
    statistic = partial(exceeds, objects=objects, rule=rule, pair=pair, stratum=strata[how])
    chances[f"{rule}, {how}", " above ".join(pair)] = over_sequences(statistic, *pair)

# %% tags=["hide-input", "nbval-ignore-output"]
from radarxai.results.statistics import tabulate

page.figure(
    plots.intervals(
        tabulate(chances), label="chance of the higher value", line=0.5, line_label="no order"
    ),
    "The paper's order of the classes holds where an interval lies to the right of the line. The intervals come from resampling whole sequences.",
    alt="Chances with intervals that a car exceeds a cyclist and a cyclist a pedestrian, for four concepts, over all pairs and within strata.",
)

# %% [markdown]
# Striping, size and shape put the classes in the paper's order, though every chance is far from 1: the classes overlap. Brightness puts cars somewhat above cyclists, but cannot tell a cyclist from a pedestrian.

# %% tags=["hide-input", "nbval-ignore-output"]
within = {key: chance.value for key, chance in chances.items() if chance and "strata" in key[0]}
by_form = [value for (name, _), value in within.items() if not name.startswith("brightness")]
by_brightness = [value for (name, _), value in within.items() if name.startswith("brightness")]
page.guard("the other three order the classes", min(by_form, default=np.nan), above=0.53)
page.guard("the classes overlap", max(by_form, default=np.nan), below=0.88)
if len(by_brightness) == 2:
    page.guard("brightness puts cars above cyclists", by_brightness[0], above=0.53)
    page.guard(
        "brightness cannot tell cyclists from pedestrians", by_brightness[1], above=0.43, below=0.57
    )

# %% [markdown]
# ## How much do the four say together?
#
# The paper calls the link between concepts and classes significant but not absolute. We let a logistic regression name the class from the four numbers, and test it on sequences that it was not fitted on. Its **balanced accuracy** is the mean of
# the three classes' accuracies.

# %% tags=["nbval-ignore-output"]
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict


def right_answers(columns):
    model = LogisticRegression(class_weight="balanced", max_iter=500)
    folds = GroupKFold(min(5, objects["sequence"].nunique()))
    said = cross_val_predict(
        model, np.log(objects[columns]), number, groups=objects["sequence"], cv=folds
    )
    return said == number.to_numpy()


def balanced_accuracy(right, weights):
    members = [(number == k).to_numpy() for k in range(3)]
    return np.mean([weights[:, m] @ right[m] / weights[:, m].sum(axis=1) for m in members], axis=0)


accuracy = None
if all(objects["sequence"][number == k].nunique() >= MIN_GROUPS for k in range(3)):
    accuracy = over_sequences(partial(balanced_accuracy, right_answers(basic.RULES)))


# %% tags=["hide-input", "nbval-ignore-output"]
if accuracy:
    page.say(
        f"From the four concepts alone, the balanced accuracy is {accuracy}. Guessing gives 0.333."
    )
    page.guard("they beat guessing, but are often wrong", accuracy, above=0.45, below=0.75)

# %% [markdown]
# That is well above guessing, and still often wrong.
#
# ## The paper's claims
#
# Two more numbers sum up the test of order: the mean chance within strata, and what the strata add for brightness.


# %% tags=["nbval-ignore-output"]
def in_order(weights):
    cases = product(basic.RULES, NEIGHBOURS)
    return np.mean([exceeds(weights, objects, *case, stratum) for case in cases], axis=0)


def clearer(weights):
    """How much higher brightness's two chances are within strata than over all pairs."""
    order = partial(exceeds, weights, objects, "brightness")
    gains = [order(pair, stratum) - order(pair, strata["all pairs"]) for pair in NEIGHBOURS]
    return np.mean(gains, axis=0)


# %% [markdown]
# A claim is `seen` if its 95% interval lies above its bar, `not seen` if it lies below, and otherwise `inconclusive`
# ([the rules](../../book/claims.md)). But we decided ourselves how long a simulated car is and how much it reflects. On simulated data these values are **true by construction**, so they get no verdict.

# %% tags=["nbval-ignore-output"]
built_in = "the simulator decides it" if study.stamp.data.startswith("simulated") else ""
claim = partial(Claim, paper="concepts", source="Section 5.2", untestable=built_in)
claims = [
    claim("typical-levels", "On average, a class most often shows its own level", typical),
    claim(
        "order-of-classes",
        "Cars exceed cyclists, and cyclists pedestrians, at like range and angle",
        over_sequences(in_order, *CLASSES),
        bar=0.5,
    ),
    claim(
        "order-clearer",
        "The order in brightness is clearer at like range and angle",
        over_sequences(clearer, *CLASSES),
    ),
    claim(
        "basic-tell-classes",
        "Basic concepts tell the classes apart better than guessing",
        accuracy,
        bar=1 / 3,
    ),
]

# %% tags=["hide-input", "nbval-ignore-output"]
page.claims(
    claims,
    "The claims of Section 5.2, for which the paper gives no numbers. From the top, the values are the mean lead (its bar is 0), the mean chance of the higher value (0.5), the gain in that chance within strata (0), and the balanced accuracy (a third).",
)


# %% [markdown]
# ## What we found
#
# **Striping, size and shape rise together and go with the class, while brightness goes mostly with the range.** Four short rules measure them, and give twelve sets of examples that were picked without knowing the class.
#
# By default these are simulated echoes, whose link to the class we built in. Their brightness follows a handful of measured peaks, and they have no polarisation. Only a run on ROD2021 can test the paper's table. What carries over is the method, and the warning about range.
#
# That a concept goes with a class does not show that the *detector* uses it. That takes [TCAV](05_basic_tcav.ipynb).
#
# ## Exercises

# %% [markdown]
# ```{exercise} Take the range out
# :label: basic-compensate
#
# *Implementation; easy; 10 minutes.*
#
# Write `falloff(range_m, brightness)`, the slope of a line through the logarithm of brightness against that of range. Apply it to `objects` to define a brightness that does not depend on range, and
# check the correlation. A wave's power thins out as $1/r^2$ on the way to a point, and again on the way back. What slope would that give the magnitude?
# ```
#
# ```{solution-start} basic-compensate
# :class: dropdown
# ```
#
# The power from a point falls with $r^4$, so its magnitude has a slope of −2. The [measured peaks](01_maps.ipynb) fall more like $1/r$,
# and the simulator follows them. Dropping the unlit objects flattens the line a little more.


# %%
def falloff(range_m, brightness):
    return np.polyfit(np.log(range_m), np.log(brightness), 1)[0]


check("basic-compensate", falloff)

# %% tags=["nbval-ignore-output"]
slope = falloff(objects["range_m"], objects["brightness"])
compensated = objects["brightness"] / objects["range_m"] ** slope
print(
    f"slope {slope:.2f}; correlation with range now {compensated.corr(objects['range_m'], method='spearman'):+.2f}"
)

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Is a level a property of the object?
# :label: basic-steady
#
# *Implementation; medium; 20 minutes.*
#
# Measure some objects again four frames *earlier*, which is an eighth of a second. How often does each rule give the same level? What does
# that mean for a set that was picked on one frame, when the detector reads several?
# ```
#
# ```{solution-start} basic-steady
# :class: dropdown
# ```
#
# Each rule gives the same level more often than not, but far from always. The rest is fading and noise. A set that was picked on one frame shows its concept
# more weakly in the others, so it is a noisy example of it for the detector.

# %% tags=["nbval-ignore-output"]
some = objects.sample(min(300, len(objects)), random_state=seed)
earlier = pd.DataFrame(
    [
        basic.measure(
            basic.own_echo(study.sequences[o.sequence].read(o.frame - 4)), o.range_m, o.angle_rad
        )
        for o in progress(list(some.itertuples()), "measuring")
    ],
    index=some.index,
).dropna()
same = (basic.levels(earlier, borders) == level.loc[earlier.index]).mean()
print(same.round(2).to_string())

# %% tags=["hide-input", "nbval-ignore-output"]
page.guard("a level stays more often than not", same.min(), above=0.5)
page.guard("a level often changes", same.max(), below=0.9)

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} A set that knows the answer
# :label: basic-leak
#
# *Interpretation; medium; 10 minutes.*
#
# Suppose you picked “high brightness” by eye with the camera image beside each map, believing that cars are bright, and took only cars. A
# test then finds that this concept matters for detecting cars. What have you learnt? Compare with the mix in our own sets.
# ```
#
# ```{solution-start} basic-leak
# :class: dropdown
# ```
#
# That cars matter for detecting cars. A set stands for *everything* that its examples have in common. Ours are chosen blind, but any concept
# that goes with a class tends to bring that class along. We cannot know the mix of the paper's sets.

# %% tags=["nbval-ignore-output"]
mix = sets.merge(survey, on=["sequence", "frame", "range_m"])
if len(mix):
    print(pd.crosstab(mix["concept"], mix["label"]).to_string())

# %% [markdown]
# ```{solution-end}
# ```
