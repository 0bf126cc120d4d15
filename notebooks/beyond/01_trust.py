# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
#   radarxai:
#     needs:
#     - sequences
# ---

# %% [markdown]
# # Can an explanation be trusted?
#
# The concept paper finds, by TCAV, that large echoes count for cars. If that is true, making a car's echo larger should raise its logit. Neither paper can try that, because nobody can
# record the same second twice with a longer car. We can, since we own the scene.
#
# So this chapter treats TCAV as an instrument to be calibrated. We first measure what the detector really does, and then mark every way of running TCAV against it.
#
# ```{admonition} In this chapter
# - You will intervene on a scene, score thirty variants of TCAV against the true effects, and run two controls on the detector itself.
# - You need [TCAV of basic concepts](../concepts/05_basic_tcav.ipynb).
# - It trains nothing, and takes about four minutes.
# ```

# %% tags=["parameters"]
profile = "laptop"  # or "smoke" or "paper"
rod2021 = None  # with this or the next, that detector is probed; the scenes stay simulated
record_weights = None
seed = 0
device = "auto"
retrain = False  # load the networks that come with the book; or train them

# %% tags=["nbval-ignore-output"]
from dataclasses import replace
from itertools import islice, product

import numpy as np
import pandas as pd
import torch

from radarxai import plots
from radarxai.coursework import check
from radarxai.experiments.concepts import ConceptStudy
from radarxai.rangeangle import CLASSES, basic, random_scene, sensor
from radarxai.results.page import Page
from radarxai.results.statistics import bootstrap, over_runs, tabulate, wilson
from radarxai.settings import Settings

settings = Settings(profile=profile, seed=seed, device=device, retrain=retrain)
study = ConceptStudy(settings)
page = Page(study.stamp)
if not (rod2021 or record_weights):
    page.say(study.origin_of("detector"))
else:
    yours = replace(settings, rod2021=rod2021, record_weights=record_weights)
    study.detector = ConceptStudy(yours).detector
    page.say("This run probes your detector on simulated scenes, which it was not trained for.")

# %% [markdown]
# ## One car, again and again
#
# An **intervention** sets one property by hand and leaves all else as it was: the path, the car park, even the noise. Whatever then happens to the output was *caused* by that
# property. Take one car, and read its logit in its own cell, as TCAV did.

# %% tags=["nbval-ignore-output"]
drawn = random_scene(["car"], frames=12, seed=5)
scene = replace(drawn, movers=(replace(drawn.movers[0], x_m=0, y_m=9, heading_rad=0.5),))
detector = study.detector


def view(scene):
    """The detector's window at the scene's last frame, and the cell of its one object."""
    sequence = scene.sequence("one object")
    [place] = sequence.objects(11).itertuples()
    row, column = sensor.to_bin(place.range_m, place.angle_rad)
    return detector.design.window(sequence, 11), (int(row), int(column))


@torch.no_grad()
def logit(scene):
    window, cell = view(scene)
    logits = detector.model.logits(window[None].to(study.device))[0]
    return logits[CLASSES.index(scene.movers[0].label)][cell].item()


factors = 2 ** np.linspace(-2, 1, 7)
response = [logit(scene.vary("length_m", factor)) for factor in factors]
print(f"as drawn {logit(scene):+.2f}; twice as long {response[-1]:+.2f}")

# %% tags=["hide-input", "nbval-ignore-output"]
fig, axes = plots.figure(1, 3, height=2.7)
lengths = factors * scene.movers[0].length_m


def draw_car(i):
    sequence = scene.vary("length_m", factors[i]).sequence("")
    views = np.abs(sequence.read(11)[0]), plots.confidence_image(detector.confidence(sequence, 11))
    for ax in axes:
        ax.clear()
    for ax, values, title in zip(axes, views, ["input", "the detector's maps"], strict=False):
        plots.range_angle(ax, values, title=title)
        ax.set_ylim(4, 17)
    axes[2].plot(lengths, response, color=plots.GREY)
    axes[2].plot(lengths[i], response[i], "o", color=plots.CLASS_COLOURS["car"], ms=8)
    axes[2].set(xlabel="length of the car (m)", ylabel="logit for “car”")


plots.class_legend(fig)
page.slider(
    fig,
    draw_car,
    {f"length {m:.1f} m": i for i, m in enumerate(lengths)},
    "Move the slider to stretch the car. Nothing else in the scene changes. Watch the colour of the blob: what does the detector make of a short car?",
    alt="A car's echo, the detector's confidence maps, and a curve of its logit against the car's length.",
    start=4,
)

# %% [markdown]
# One car is an anecdote, because any change also reshuffles its fading. So we take many new scenes of each class, and double or halve four properties.
#
# ## The ground truth

# %% tags=["nbval-ignore-output"]
CHANGES = {  # the property, its factor, and the basic concept that is meant to stand for it
    "stronger": ("cross_section", 2, "high brightness"),
    "weaker": ("cross_section", 0.5, "low brightness"),
    "more reflectors": ("reflectors", 2, "high striping"),
    "fewer reflectors": ("reflectors", 0.5, "minimal striping"),
    "longer": ("length_m", 2, "large size"),
    "shorter": ("length_m", 0.5, "small size"),
    "wider": ("width_m", 2, "thick"),
    "narrower": ("width_m", 0.5, "elongated"),
}
SIZE = study.profile.examples  # of a concept set


def varied(scene, change):
    name, factor, _ = CHANGES[change]
    return scene.vary(name, factor)


def new_scenes(labels, stream):
    """A scene for each label. Another `stream` gives others."""
    seeds = np.random.default_rng([seed, 5, stream]).integers(2**62, size=len(labels)).tolist()
    return [random_scene([k], frames=12, seed=s) for k, s in zip(labels, seeds, strict=True)]


scenes = {label: new_scenes([label] * (SIZE * 3 // 5), k) for k, label in enumerate(CLASSES)}


# %% tags=["nbval-ignore-output"]
def observe(scene):
    """The logit, and the measures of the four basic concepts."""
    [measures] = basic.measure_frame(scene.sequence(""), 11)
    return np.array([logit(scene), *(measures[rule] for rule in basic.RULES)])


differences = []
for label in CLASSES:
    for plain_scene in scenes[label]:
        before = observe(plain_scene)
        for change in CHANGES:
            differences.append((change, label, *(observe(varied(plain_scene, change)) - before)))
effects = pd.DataFrame(differences, columns=["change", "target", "logit", *basic.RULES])
by_case = effects.groupby(["change", "target"], sort=False)["logit"]
true_effect = {case: over_runs(moves) for case, moves in by_case}

# %% tags=["hide-input", "nbval-ignore-output"]
page.figure(
    plots.intervals(
        tabulate(true_effect), label="change in the logit", line=0, line_label="no effect"
    ),
    f"What doubling or halving a property does to the logit of the object's own class, over {len(scenes['car'])} scenes a class. “Stronger” and “weaker” change the radar cross-section. The reflectors share that cross-section, however many there are.",
    alt="Three panels, one for each class, with the mean change in the logit and its interval for eight interventions.",
)

# %% tags=["hide-input", "nbval-ignore-output"]
truth = pd.DataFrame(true_effect.values(), pd.MultiIndex.from_tuples(true_effect))
clear = ((truth["low"] > 0) | (truth["high"] < 0)).to_numpy()
falls = (truth["high"] < 0).unstack()
pairs = zip(list(CHANGES)[::2], list(CHANGES)[1::2], strict=True)
peaks = [
    f"{label}s, {up} or {down}"
    for up, down in pairs
    for label in CLASSES
    if falls[label][[up, down]].all()
]
page.say(
    f"{clear.sum()} of the {len(truth)} effects are clear of zero, and {falls.sum().sum()} of those lower the logit. "
    + (
        f"It falls in both directions for: {'; '.join(peaks)}."
        if peaks
        else "No property lowers it in both directions."
    )
)
page.table(tabulate(true_effect), "The numbers behind the figure.", save="trust_effects", fold=True)

# %% [markdown]
# Look for pairs of rows that both lie left of the line. There the class sits on a hilltop: the detector wants a car to be *as long as a car*, and not as long as possible. “More of the concept
# helps” is then the wrong kind of statement, however it is measured.
#
# Each change is meant to be the physical cause of one basic concept: cross-section of brightness, reflectors of striping, length of size and width of shape. We can check that too.

# %% tags=["hide-input", "nbval-ignore-output"]
moved = np.sign(effects[basic.RULES]).groupby(effects["change"], sort=False).mean()
fig, ax = plots.figure(height=3.1)
plots.matrix(
    ax,
    moved.to_numpy(),
    [f"{name} (“{concept}”)" for name, (_, _, concept) in CHANGES.items()],
    columns=basic.RULES,
    signed=True,
    aspect="auto",
)
page.figure(
    fig,
    "Do the changes move the concepts that they stand for? A cell is the share of scenes in which that measure rises, less the share in which it falls. A perfect match would be 1 and −1 in steps down the diagonal.",
    alt="A matrix of eight interventions against four measured concepts, shaded by how consistently each measure moves.",
)

# %% [markdown]
# Where a step of the diagonal is pale, a concept that we can see in the map is not the physical property that we named it after. A set that was picked for that concept can then hardly
# predict the intervention, and the fault is not TCAV's. We need a second kind of set to be fair to the method.
#
# ## Thirty ways to ask
#
# | Choice | Options |
# |---|---|
# | The sets | **Picked:** objects that happen to show the concept, against random ones, as in the paper. **Picked, same ranges:** each random object is matched in range to an example. **Picked, same class:** matched too, and all of the explained class. **Made:** objects that we gave the property, against the same objects without it. **Made, same class:** those of the explained class only. |
# | The feature maps | **whole**, **pooled** over space, or **centred** on the object |
# | The CAV | a **linear** classifier, or the difference of the **means** |
#
# Each runs at the paper's four layers. The made sets use other scenes than the ground truth. Thirty calls of `tcav` would send every example through the detector thirty times, so we take the method apart. First come the activations and the gradients, for all three kinds of map at once.

# %% tags=["nbval-ignore-output"]
from radarxai.concepts.probe import Probe
from radarxai.rangeangle.examples import Windows, logit_at_object
from radarxai.rangeangle.record import LAYERS

MAPS = ("whole", "pooled", "centred")
model = detector.model.without_sigmoid()
probe = Probe(model, list(LAYERS.values()))  # gives each layer's values as (examples, values)
pooled = Probe(model, list(LAYERS.values()), pooled=True).activations([view(scene)[0]])
channels = {path: values.shape[1] for path, values in pooled.items()}


def three_ways(views, run, over_space):
    """What `run(windows, cells)` gives for each kind of map and each layer."""
    views = iter(views)
    found = {at: [] for at in product(MAPS, LAYERS)}
    while batch := list(islice(views, probe.batch_size)):
        windows = [window for window, _ in batch]
        cells = np.array([cell for _, cell in batch])
        shifts = 64 - cells
        rolled = [x.roll(s, (-2, -1)) for x, s in zip(windows, shifts.tolist(), strict=True)]
        whole = run(windows, cells)
        centred = run(rolled, cells + shifts)
        for layer, path in LAYERS.items():
            by_channel = whole[path].view(len(batch), channels[path], -1)
            found["whole", layer].append(whole[path])
            found["pooled", layer].append(over_space(by_channel, -1))
            found["centred", layer].append(centred[path])
    return {at: torch.cat(found.pop(at)) for at in list(found)}


def activations(views):
    return three_ways(views, lambda windows, _: probe.activations(windows), torch.mean)


def gradients_of(label):
    def run(windows, cells):
        [(found, _)] = probe.gradients(windows, lambda out, _: logit_at_object(out, label, cells))
        return found

    return three_ways(map(view, scenes[label]), run, torch.sum)


gradients = {label: gradients_of(label) for label in CLASSES}

# %% [markdown]
# A **plan** says, for each kind of set, which of the concept's examples and which of the pool's go into each CAV. `Contrast` fits all those CAVs from one table of inner products, as `tcav` does.

# %% tags=["nbval-ignore-output"]
from radarxai.concepts import sensitivity
from radarxai.concepts.cav import Contrast, Pool


def explain(concept, pools, plan):
    """A row for each variant, layer, change and class."""
    for maps, layer in product(MAPS, LAYERS):
        contrast = Contrast(concept.pop((maps, layer)), pools[maps, layer], "linear")
        for kind, (sets, change, targets, runs) in product(("linear", "means"), plan):
            contrast.kind = kind
            cavs = contrast.fit([(mine, contrast.n + others) for mine, others in runs])
            for target in targets:
                along = sensitivity(gradients[target][maps, layer], cavs)  # Eq. 1
                score = (along > 0).float().mean().item()
                yield sets, maps, kind, layer, change, target, score, along.mean().item()


# %% [markdown]
# The picked sets come from the concept sequences, with ten random sets for each. To match their ranges, we pair every example with a member of the pool so that the squared gaps add up to the least.

# %% tags=["nbval-ignore-output"]
from scipy.optimize import linear_sum_assignment

from radarxai.experiments.explainer import Explainer


def matched(ranges, pool, rng):
    """A member of the pool near each range. Half a metre of jitter varies the choice."""
    wanted = np.asarray(ranges) + rng.normal(0, 0.5, len(ranges))
    return linear_sum_assignment(np.subtract.outer(wanted, np.asarray(pool)) ** 2)[1]


def picked():
    rng = np.random.default_rng(seed)
    stock = study.candidates.sample(frac=1, random_state=rng).groupby("label").head(SIZE * 3 // 2)
    others = Explainer(study).pool(stock).reset_index()
    stock = stock.reset_index()
    levels = basic.levels(stock, basic.cuts(study.objects))

    def at_like_ranges(mine, among):
        draws = [matched(stock["range_m"][mine], among["range_m"], rng) for _ in range(10)]
        return [(mine, among.index.to_numpy()[draw]) for draw in draws]

    plan = []
    for change, (_, _, concept) in CHANGES.items():
        [rule] = [rule for rule in basic.RULES if concept in basic.SUB_CONCEPTS[rule]]
        level = basic.SUB_CONCEPTS[rule].index(concept)
        mine = np.flatnonzero(levels[rule] == level)[:SIZE]
        at_random = [(mine, rng.permutation(len(others))[: len(mine)]) for _ in range(10)]
        plan.append(("picked", change, CLASSES, at_random))
        plan.append(("picked, same ranges", change, CLASSES, at_like_ranges(mine, others)))
        for label, own in stock.groupby("label")[rule]:
            third = own.sort_values(ascending=level == 0, kind="stable").index[: len(own) // 3]
            runs = at_like_ranges(third.to_numpy(), others[others["label"] == label])
            plan.append(("picked, same class", change, [label], runs))

    def seen(rows):
        windows = Windows(study.sequences, detector.design, rows)
        return activations((windows[i], cell) for i, cell in enumerate(windows.cells))

    return explain(seen(stock), {at: Pool(values) for at, values in seen(others).items()}, plan)


# %% [markdown]
# A made set is a list of new scenes with the change, and its pool is the same scenes without it.

# %% tags=["nbval-ignore-output"]
twins = new_scenes(CLASSES * (SIZE // 3), stream=3)


def made():
    pools = {at: Pool(values) for at, values in activations(map(view, twins)).items()}
    every = np.arange(len(twins))
    for change in CHANGES:
        plan = [("made", change, CLASSES, [(every, every)])]
        for k, label in enumerate(CLASSES):
            plan.append(("made, same class", change, [label], [(every[k::3], every[k::3])]))
        yield from explain(activations(view(varied(twin, change)) for twin in twins), pools, plan)


VARIANT = ["sets", "maps", "cav", "layer"]
said = pd.DataFrame(
    [*picked(), *made()], columns=[*VARIANT, "change", "target", "score", "sensitivity"]
)
scores, sensitivities = (
    said.pivot_table(column, ["change", "target"], VARIANT, sort=False).loc[truth.index]
    for column in ("score", "sensitivity")
)

# %% tags=["hide-input", "nbval-ignore-output"]
rises = (effects["logit"] > 0).groupby([effects["change"], effects["target"]]).mean()
fig, axes = plots.figure(1, 3, height=3.5, sharey=True)


def draw_variant(variant):
    shares = pd.concat(
        [rises.rename("truth"), scores.T.sort_index().loc[variant].T[said["layer"].unique()]],
        axis=1,
    )
    for ax, label in zip(axes, CLASSES, strict=True):
        ax.clear()
        values = 2 * shares.xs(label, level=1).loc[list(CHANGES)] - 1
        plots.matrix(
            ax,
            values.to_numpy(),
            list(CHANGES),
            columns=list(values),
            signed=True,
            title=label,
            aspect="auto",
        )
        ax.images[0].set_cmap("PuOr_r")
        ax.axvline(0.5, color="black", lw=2)
        ax.label_outer()


tour = [
    ("picked", "whole", "linear"),
    ("picked, same ranges", "whole", "linear"),
    ("picked", "pooled", "means"),
    ("picked, same class", "centred", "means"),
    ("made", "centred", "means"),
    ("made, same class", "centred", "means"),
]
page.slider(
    fig,
    draw_variant,
    {"; ".join(variant): variant for variant in tour},
    "The truth beside TCAV, for six of the variants; the first is our reading of the paper. Orange means that the logit rises for most objects and purple that it falls: each cell is twice that share, less 1. A faithful variant repeats the first column's colours.",
    alt="For each class, a matrix with the true direction of eight interventions in its first column and TCAV's at four layers beside it.",
)

# %% [markdown]
# Two marks sum up such a picture. The **sign** is the share of the clear effects whose direction the score gets right. The **rank** is Spearman's correlation between the sensitivities and
# the true effects, over all 24: does it put the changes in the right order? (A CAV has length 1 however large the change was, so even a faultless variant will miss 1.)
#
# A mark needs something to beat. The **lazy rule** ignores the network, and always names the commoner direction.

# %% tags=["nbval-ignore-output"]
from scipy.stats import rankdata, zscore


def rank_agreement(cases):
    """Spearman's correlation of every variant with the truth, over these of the 24 cases."""
    ours, real = (
        zscore(rankdata(x.to_numpy()[cases], axis=0)) for x in (sensitivities, truth[["value"]])
    )
    return (ours * real).mean(axis=0)


right = (scores > 0.5).eq(truth["value"] > 0, axis=0)[clear]
lazy = max((truth["value"][clear] > 0).mean(), (truth["value"][clear] < 0).mean())
marks = pd.DataFrame({"sign": right.mean(), "rank": rank_agreement(np.arange(len(truth)))})

# %% tags=["hide-input", "nbval-ignore-output"]
fig, axes = plots.figure(2, 1, height=6.6, sharex=True)
for ax, (name, title) in zip(
    axes,
    [
        ("sign", f"share of the signs right, less the lazy rule's {lazy:.2f}"),
        ("rank", "rank correlation"),
    ],
    strict=True,
):
    grid = marks.reset_index().pivot_table(
        name, ["sets", "cav"], ["maps", "layer"], sort=False, dropna=False
    )
    grid = grid.reindex(
        columns=pd.MultiIndex.from_product([said["maps"].unique(), said["layer"].unique()])
    )
    values = grid.to_numpy() - lazy * (name == "sign")
    plots.matrix(
        ax,
        values,
        [*map("; ".join, grid.index)],
        columns=[*map(", ".join, grid.columns)],
        signed=True,
        title=title,
        aspect="auto",
    )
    ax.vlines([3.5, 7.5], -0.5, 9.5, color="white", lw=3)
page.figure(
    fig,
    "Every variant at every layer. Blue is better than ignoring the network, and red is worse.",
    alt="Two shaded tables of ten kinds of set and CAV against twelve kinds of map and layer.",
)

# %% tags=["hide-input", "nbval-ignore-output"]
joined = said.join(truth["value"].rename("true effect"), on=["change", "target"])
places = (
    joined.groupby([*VARIANT, "target"])[["sensitivity", "true effect"]]
    .rank(ascending=False)
    .astype(int)
)
from radarxai.results.folder import results_folder, write_csv

write_csv(
    joined.join(places.add_suffix(" rank")).assign(**study.stamp._asdict()),
    results_folder() / "trust_variants.csv",
)

# %% [markdown]
# The build saves all the scores and ranks as `trust_variants.csv`. With so many cells, some are blue by luck. It is safer to ask what each *choice* is worth, averaged over all the others.
# The intervals come from resampling the 24 cases.

# %% tags=["hide-input", "nbval-ignore-output"]
variants = marks.index.to_frame(index=False)
resampled = {}


def ranks(weights):  # (resamples, cases) -> (resamples, variants)
    if "all" not in resampled:  # `bootstrap` draws the same resamples every time
        resampled["all"] = np.array(
            [rank_agreement(np.repeat(np.arange(len(w)), w.astype(int))) for w in weights]
        )
    return resampled["all"]


def mean_rank(query, less=None):
    def statistic(weights):
        first = ranks(weights)[:, variants.eval(query)].mean(axis=1)
        return first - ranks(weights)[:, variants.eval(less)].mean(axis=1) if less else first

    return bootstrap(statistic, np.arange(len(truth)))


choices = {
    "match the ranges": ("sets == 'picked, same ranges'", "sets == 'picked'"),
    "pick within the class": ("sets == 'picked, same class'", "sets == 'picked'"),
    "make the sets": ("sets == 'made'", "sets == 'picked'"),
    "make them within the class": ("sets == 'made, same class'", "sets == 'picked'"),
    "pool the maps": ("maps == 'pooled'", "maps == 'whole'"),
    "centre the maps": ("maps == 'centred'", "maps == 'whole'"),
    "means, not a classifier": ("cav == 'means'", "cav == 'linear'"),
    "decoder, not encoder": ("layer != 'encoder'", "layer == 'encoder'"),
}
worth = tabulate(
    {(name, "Instead of the plain reading"): mean_rank(*pair) for name, pair in choices.items()}
)
page.figure(
    plots.intervals(worth, label="gain in rank correlation", line=0, line_label="no gain"),
    "What each choice adds to the agreement with the truth. The cases share scenes and one detector, so these intervals are if anything too narrow.",
    alt="The gain in rank correlation, with intervals, for eight choices of how to run TCAV.",
)

# %% [markdown]
# ## Which variant to trust
#
# One success is **true by construction**. With made sets of the same class, centred, the difference of means at the last two layers *is* the intervention, repeated on other scenes. That checks our code, and earns TCAV nothing. So we
# judge at `up_conv3`, the one layer of the decoder with a non-linearity after it. A variant passes if its rank correlation is clear of zero and it gets more signs right than the lazy rule.

# %% tags=["hide-input", "nbval-ignore-output"]
rows = []
for (sets, maps, cav, _), mark in marks.query("layer == 'up_conv3'").iterrows():
    rank = mean_rank(
        f"sets == {sets!r} and maps == {maps!r} and cav == {cav!r} and layer == 'up_conv3'"
    )
    passes = rank.low > 0 and mark["sign"] > lazy + 1e-9
    rows.append((f"{sets}; {maps}; {cav}", mark["sign"], *rank, "yes" if passes else "no"))
league = pd.DataFrame(
    rows, columns=["variant", "sign", "ours", "low", "high", "passes"]
).sort_values(["passes", "sign", "ours"], ascending=False)
passing = league[league["passes"] == "yes"]
plain = league.set_index("variant").loc["picked; whole; linear"]


def marked(row):
    return f"{row['sign']:.0%} of the signs and a rank correlation of {row['ours']:z.2f}".replace(
        "-", "−"
    )


page.say(
    f"The count of variants that pass is {len(passing)} of {len(league)}: {passing['variant'].str.startswith('made').sum()} with made sets and {passing['variant'].str.startswith('picked').sum()} with picked ones. Our reading of the paper has {marked(plain)}. The lazy rule has {lazy:.0%} of the signs."
)
page.say(
    f"For what a change would do to this detector, trust “{passing['variant'].iloc[0]}” first: it has {marked(passing.iloc[0])}."
    if len(passing)
    else "For what a change would do to this detector, trust none of them."
)
page.table(
    league,
    "The thirty variants at up_conv3. “Ours” is the rank correlation. The best of thirty is flattered by luck, so read the top rows as a group.",
    save="trust_league",
    fold=True,
)

# %% [markdown]
# This is a hard examination, in two ways that are no fault of the paper's. Most picked sets are marked on a change that hardly moves their concept. And on a hilltop, even a method that knew the true slope would get one of the two directions wrong.

# %% tags=["hide-input", "nbval-ignore-output"]
own_move = [moved.loc[change, basic.RULES[i // 2]] for i, change in enumerate(CHANGES)]
fair = [change for change, move in zip(CHANGES, own_move, strict=True) if abs(move) > 0.5]
reading = (scores["picked", "whole", "linear", "up_conv3"] > 0.5) == (truth["value"] > 0)
if fair:
    page.say(
        f"Where the change does move its concept ({', '.join(fair)}), our reading of the paper gets {reading[fair].sum()} of {len(reading[fair])} signs right."
    )
opposite = {change: list(CHANGES)[i ^ 1] for i, change in enumerate(CHANGES)}
slope = truth["value"] - [truth["value"][opposite[change], label] for change, label in truth.index]
page.say(
    f"Knowing the true slope of every property gives {marked({'sign': ((slope > 0) == (truth['value'] > 0))[clear].mean(), 'ours': slope.corr(truth['value'], method='spearman')})}."
)

# %% [markdown]
# So a variant that fails here is not useless. Picked sets answer another question: “how does the network respond to objects that *happen to be* like this?”, with everything that comes along. That
# is worth knowing. It just does not license the sentence “the network looks for this property”. For that, make the examples, and check a few of the scores by intervening. The next chapters do both.
#
# ## Control 1: concepts that mean nothing
#
# On [a toy](../concepts/03_tcav.ipynb), the usual t-test passed meaningless concepts. Perhaps a real network is kinder. We take a random quarter of the pool's bursts, call it a concept, and test it
# for cars at `up_conv3`.

# %% tags=["nbval-ignore-output"]
from radarxai.concepts import tcav
from radarxai.concepts.replay import Replay, replayable

explainer = Explainer(study)
objects = explainer.pool(study.concept_sets)
cars = Windows(study.sequences, detector.design, explainer.inputs["car"])

# The detector sees each example once. `Replay` then stands in for it, with what it gave.
layer = LAYERS["up_conv3"]
one_layer = Probe(model, [layer])
batches = one_layer.gradients(cars, lambda out, i: logit_at_object(out, "car", cars.cells[i]))
x, car_inputs = replayable(
    one_layer.activations(Windows(study.sequences, detector.design, objects))[layer],
    torch.cat([found[layer] for found, _ in batches]),
)

# %% tags=["nbval-ignore-output"]
count = 3 if profile == "smoke" else 100
burst = pd.factorize(objects["burst"])[0]
rng = np.random.default_rng(seed)
results = []
for trial in range(count):
    mine = rng.permutation(burst.max() + 1)[burst] <= burst.max() // 4
    for runs in (5, 10, 30, 100):
        result = tcav(
            Replay(),
            ["layer"],
            concepts={"none": x[mine]},
            random=x[~mine],
            inputs={0: car_inputs},
            groups={"none": burst[mine], "random": burst[~mine]},
            runs=runs,
            seed=trial,
            permutations=199,
            batch_size=len(x),
        )
        results.append(result.assign(runs=runs))
trials = pd.concat(results)
passed = (trials[["p_ttest", "p_value"]] <= 0.05).groupby(trials["runs"]).mean()

# %% tags=["hide-input", "nbval-ignore-output"]
tests = {"p_ttest": "the usual t-test", "p_value": "the permutation test"}
rates = tabulate(
    {
        (f"{runs} runs", tests[test]): wilson(share, count)
        for (runs, test), share in passed.stack().items()
    }
)
page.figure(
    plots.intervals(
        rates,
        label="share of random concepts passed",
        line=0.05,
        line_label="what a 5% test should pass",
    ),
    f"False positives on the detector, for {count} random concepts. The permutation test does not use the runs, so its four rows are one result.",
    alt="The share of random concepts that each test passes, for 5 to 100 runs.",
)
page.table(rates, "The numbers behind the figure.", save="trust_random", fold=True)

# %% [markdown]
# ## Control 2: a network that knows nothing
#
# An explanation of what a network has *learnt* should change when the learning is taken away. We repeat both experiments of [the TCAV chapter](../concepts/05_basic_tcav.ipynb) on a
# detector whose weights are all random.

# %% tags=["nbval-ignore-output"]
from radarxai.experiments.explainer import paper_names

torch.manual_seed(seed)
blank = replace(detector.design, head_start=False).network().to(study.device)
models = {"trained": model, "random": blank.without_sigmoid()}

concept_sets = pd.concat([study.concept_sets, explainer.controls])
readings = {
    "whole maps": explainer.arguments(concept_sets),
    "centred": explainer.arguments(concept_sets, centred=True)
    | {"cav": "means", "statistic": "strength"},
}
tables = {
    (how, which): paper_names(tcav(**readings[how] | {"model": models[which]}))
    for how, which in product(readings, models)
}

# %% tags=["hide-input", "nbval-ignore-output"]
owner = basic.OWNER | {f"any {label}": label for label in CLASSES}
page.figure(
    plots.tcav_grid(tables["whole maps", "random"], owner),
    "Our reading of the paper, on a detector that cannot detect anything. Compare it with the same figure for the trained one. Would you have known?",
    alt="Three heat maps of TCAV scores for an untrained detector, with concepts as rows and layers as columns.",
)

# %% tags=["hide-input", "nbval-ignore-output"]
rows = []
for (how, which), table in tables.items():
    own = table[table["concept"] == "any " + table["target"]]
    rows.append(
        {
            "variant": how,
            "weights": which,
            "pass the t-test": (table["p_ttest"] <= 0.05).sum(),
            "pass the corrected test": table["significant"].sum(),
            f"controls found, of {len(own)}": (own["significant"] & (own["sensitivity"] > 0)).sum(),
            "correlation with trained": table["score"].corr(tables[how, "trained"]["score"]),
        }
    )
page.table(
    pd.DataFrame(rows),
    f"Counts among {len(table)} scores. The centred variant was chosen for finding the trained detector's controls, so that count flatters it.",
    save="trust_untrained",
)


# %% [markdown]
# By the usual custom, every score with a dagger would be published. Go through the boxed cells: wherever they are orange, a network that has learnt nothing agrees with the experts. Bright echoes move any function's output
# one way or the other, and the score only counts the direction. Even a star here would be no false alarm, since it shows that the output *depends* on something, and not that training put it there. What should
# set the trained detector apart is that each class responds to its own control.
#
# ## Exercises

# %% [markdown]
# ```{exercise} Slope or hilltop?
# :label: trust-slope
#
# *Derivation; medium; 10 minutes.*
#
# Doubling a property moves the logit by `up`, and halving it by `down`. Suppose the logit is a parabola $s u + b u^2$ in $u = \log_2(\text{factor})$. Write `slope_and_bend(up, down)`, which returns
# $s$ and $b$. Which of the two can one CAV, and its opposite, describe? Which is larger for the length of cars?
# ```
#
# ```{solution-start} trust-slope
# :class: dropdown
# ```
#
# At $u = \pm 1$ the parabola gives $b \pm s$. A sensitivity is a derivative, so it changes sign with the CAV and can only describe $s$. Where $|b| > |s|$, both directions move the logit the same way.


# %%
def slope_and_bend(up, down):
    return (up - down) / 2, (up + down) / 2


check("trust-slope", slope_and_bend)

# %% tags=["nbval-ignore-output"]
print(
    "slope {:+.2f}, bend {:+.2f}".format(
        *slope_and_bend(*truth["value"][[("longer", "car"), ("shorter", "car")]])
    )
)

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} The concept that nobody named
# :label: trust-speed
#
# *Implementation; medium; 15 minutes.*
#
# A single map does not show speed, so it is not among the basic concepts. Halve and double `speed_m_s` in twenty of `scenes["cyclist"]`, and compare the effects with those above.
# ```
#
# ```{solution-start} trust-speed
# :class: dropdown
# ```
#
# The detector reads several frames and four chirps of each, so it can use speed. If these effects rival the others, a list of concepts that was drawn up by looking at still maps has missed a main one, and no
# TCAV score could have warned us.

# %% tags=["nbval-ignore-output"]
for speed in (0.5, 2):
    print(
        f"speed × {speed}:",
        over_runs([logit(s.vary("speed_m_s", speed)) - logit(s) for s in scenes["cyclist"][:20]]),
    )

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Without a simulator
# :label: trust-measured
#
# *Interpretation; medium; 15 minutes.*
#
# You have only measured complex maps. Which of the four properties could you still change? How, and what would be unrealistic about the result?
# ```
#
# ```{solution-start} trust-measured
# :class: dropdown
# ```
#
# Cross-section is within reach: multiply the rows round the object by a constant. That also scales the clutter and the noise in those rows, so scale only what moves, the maps less their mean over the chirps. Length can be
# faked by adding a copy of the echo a few rows further on. Width and the number of reflectors are not resolved, so they cannot be edited. In every case, pass the *unchanged* examples through the same
# editing with a factor of 1, so that its traces are in both sets.

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ## Summary
#
# - Only an intervention shows what a property does. A class can sit on a hilltop, where more and less both hurt.
# - A concept that is visible in the map need not be the physical property that it is named after.
# - Mark a variant of TCAV against known effects before you read its scores as causes. Making the examples removes what comes with a concept, but the CAV and the layer count too.
# - Run the same experiment on an untrained network, and see how much of your figure survives. Next we try a case where the answer is not subtle: [a shortcut that we plant ourselves](02_shortcut.ipynb).
