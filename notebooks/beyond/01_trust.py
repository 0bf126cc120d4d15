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
# We found that [large echoes count for cars](../concepts/05_basic_tcav.ipynb). If that describes the detector, making a car longer should raise its logit. Neither paper can try that, because nobody can record the same second twice with a
# longer car. We can, since our scenes are simulated. So which way of running TCAV predicts what a change really does?
#
# ```{admonition} In this chapter
# - You will intervene on a scene, check five variants of TCAV against the true effects, and run two controls on the detector itself.
# - You need [TCAV of basic concepts](../concepts/05_basic_tcav.ipynb).
# - It trains nothing, and takes about two minutes.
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

import numpy as np
import pandas as pd
import torch

from radarxai import plots
from radarxai.coursework import check
from radarxai.experiments.concepts import ConceptStudy
from radarxai.progress import progress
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
    yours = {"record_weights": record_weights} if record_weights else {"rod2021": rod2021}
    study.detector = ConceptStudy(replace(settings, **yours)).detector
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


# %% [markdown]
# Now we stretch the car, from a quarter of its length to twice its length.

# %% tags=["nbval-ignore-output"]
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
    "Move the slider to stretch the car. Nothing else in the scene changes. The logit is highest near the car's own length, and falls on both sides.",
    alt="A car's echo, the detector's confidence maps, and a curve of its logit against the car's length.",
    start=4,
)
page.guard("the logit peaks near the car's own length", np.argmax(response), above=2, below=6)

# %% [markdown]
# One car is an anecdote, because any change also reshuffles its fading.
#
# ## The ground truth
#
# So we double and halve four properties. Each is meant to be the physical cause of one basic concept: cross-section of brightness, reflectors of striping, length of size and width of shape.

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


# %% [markdown]
# We draw many new scenes, each with one object.


# %% tags=["nbval-ignore-output"]
def new_scenes(labels, stream):
    """A scene for each label. Another `stream` gives others."""
    seeds = np.random.default_rng([seed, 6, stream]).integers(2**62, size=len(labels)).tolist()
    return [random_scene([k], frames=12, seed=s) for k, s in zip(labels, seeds, strict=True)]


scenes = {label: new_scenes([label] * (SIZE * 3 // 5), k) for k, label in enumerate(CLASSES)}


# %% [markdown]
# In each scene we make all eight changes, one at a time. We note how far each moves the logit of the object's own class, and the four measures of its echo.


# %% tags=["nbval-ignore-output"]
def observe(scene):
    """The logit, and the measures of the four basic concepts."""
    [measures] = basic.measure_frame(scene.sequence(""), 11)
    return np.array([logit(scene), *(measures[rule] for rule in basic.RULES)])


differences = []
for label in CLASSES:
    for plain_scene in progress(scenes[label], f"changing {label}s"):
        before = observe(plain_scene)
        for change in CHANGES:
            differences.append((change, label, *(observe(varied(plain_scene, change)) - before)))
effects = pd.DataFrame(differences, columns=["change", "target", "logit", *basic.RULES])

# %% [markdown]
# A change's **true effect** on a class is the mean over its scenes. We call it **clear** if its 95% interval excludes zero.

# %% tags=["nbval-ignore-output"]
by_case = effects.groupby(["change", "target"], sort=False)["logit"]
true_effect = {case: over_runs(moves) for case, moves in by_case}
truth = pd.DataFrame(true_effect.values(), pd.MultiIndex.from_tuples(true_effect))
clear = (truth["low"] > 0) | (truth["high"] < 0)  # the effects whose sign we know

# %% tags=["hide-input", "nbval-ignore-output"]
page.figure(
    plots.intervals(
        tabulate(true_effect), label="change in the logit", line=0, line_label="no effect"
    ),
    f"What doubling or halving a property does to the logit of the object's own class, over {len(scenes['car'])} scenes a class. “Stronger” and “weaker” change the radar cross-section. The reflectors share that cross-section, however many there are.",
    alt="Three panels, one for each class, with the mean change in the logit and its interval for eight interventions.",
)

# %% tags=["hide-input", "nbval-ignore-output"]
page.table(tabulate(true_effect), "The numbers behind the figure.", save="trust_effects", fold=True)

size_of = truth["value"].abs().groupby(level=0).mean()
page.guard(
    "length matters more than strength",
    size_of[["longer", "shorter"]].mean() / size_of[["stronger", "weaker"]].mean(),
    above=2,
)
page.guard(
    "a longer and a shorter car both lose",
    truth["value"][[("longer", "car"), ("shorter", "car")]].max(),
    below=0,
)

# %% [markdown]
# **The detector goes by an object's extent far more than by its strength.** And a longer car does *not* raise the logit for “car”: both a longer and a shorter one lower it. The logit is like a hilltop, highest where a car is as long as cars usually are. So “the longer, the more like a car” cannot describe it.
#
# Do the changes move the concepts that they stand for? For each measure, we take the share of scenes in which it rises, less the share in which it falls.

# %% tags=["nbval-ignore-output"]
moved = np.sign(effects[basic.RULES]).groupby(effects["change"], sort=False).mean()

# %% tags=["hide-input", "nbval-ignore-output"]
fig, ax = plots.figure(height=3.1)
names = [f"{name} (“{concept}”)" for name, (_, _, concept) in CHANGES.items()]
plots.matrix(ax, moved.to_numpy(), names, columns=basic.RULES, signed=True, aspect="auto")
page.figure(
    fig,
    "How surely each change moves each measure. A perfect match would be 1 and −1 in steps down the diagonal, and only brightness has it.",
    alt="A matrix of eight interventions against four measured concepts. Only brightness is moved in nearly every scene.",
)
page.guard("strength moves brightness", moved.loc["stronger", "brightness"], above=0.9)
others = [
    moved.loc["more reflectors", "striping"],
    moved.loc["longer", "size"],
    moved.loc["wider", "shape"],
]
page.guard("the other changes move their concepts far less surely", max(others), below=0.6)

# %% [markdown]
# A stronger object reliably gives a brighter echo. The other changes move their concepts far less surely, or not at all, probably because fading and the heading decide most of how an echo looks.
#
# A set that was *picked* for large echoes is therefore not a set of long objects. To be fair to TCAV, we also
# need **synthetic** sets: objects that we gave the property, against the same objects without it.
#
# ## Five ways to ask
#
# Each variant changes one thing in the one before, for a reason. All are probed at `up_conv3`, the only one of the paper's three decoder layers with a non-linearity after it.
#
# | Variant | What changes | Why |
# |---|---|---|
# | picked, whole maps | the plainest reading of the paper | |
# | picked, centred | each object is rolled to the middle | [The controls pass](../concepts/05_basic_tcav.ipynb) only then. |
# | picked, means | the CAV is the difference of the two sets' means | A classifier plays down every direction in which the examples vary, and the classes differ along those. |
# | synthetic | the same scenes with and without the change | Nothing else comes along with the concept. |
# | synthetic, one class | only scenes of the explained class | A longer pedestrian is not the same step as a longer car. |
#
# We chose the last variant as the best of thirty, and the best of thirty is flattered by luck. So this chapter tests it afresh: the scenes below, and the detector that comes with the book, played no part in that choice.
#
# The picked variants are three calls of `tcav`, on the eight sets at the ends of the scales.

# %% tags=["nbval-ignore-output"]
from radarxai.concepts import tcav
from radarxai.experiments.explainer import Explainer
from radarxai.rangeangle.record import LAYERS

layer = LAYERS["up_conv3"]
explainer = Explainer(study)
change_of = {concept: change for change, (_, _, concept) in CHANGES.items()}
ends = study.concept_sets[study.concept_sets["concept"].isin(list(change_of))]


def picked(centred, cav):
    arguments = explainer.arguments(ends, centred=centred) | {"layers": [layer]}
    found = tcav(**arguments, cav=cav, runs=10, permutations=0)
    return found.replace({"concept": change_of}).set_index(["concept", "target"])["sensitivity"]


said = {
    "picked, whole maps": picked(False, "linear"),
    "picked, centred": picked(True, "linear"),
    "picked, means": picked(True, "means"),
}

# %% [markdown]
# For the synthetic ones we take the method apart, since a difference of means needs no classifier. `Probe` gives a layer's activations and gradients, each as (examples, values).

# %% tags=["nbval-ignore-output"]
from radarxai.concepts import sensitivity
from radarxai.concepts.probe import Probe
from radarxai.rangeangle.examples import logit_at_object

probe = Probe(detector.model.without_sigmoid(), [layer])


def centred_windows(scenes):
    views = [view(scene) for scene in scenes]
    return [window.roll((64 - row, 64 - column), (-2, -1)) for window, (row, column) in views]


def mean_activations(scenes):
    return probe.activations(centred_windows(scenes))[layer].mean(dim=0)


# %% [markdown]
# The gradients are those of each class's logit in the middle cell, on the scenes whose true effects we know.


# %% tags=["nbval-ignore-output"]
def gradients_of(label):
    def output(logits, batch):
        return logit_at_object(logits, label, np.full((len(batch), 2), 64))

    return torch.cat(
        [found[layer] for found, _ in probe.gradients(centred_windows(scenes[label]), output)]
    )


gradients = {label: gradients_of(label) for label in CLASSES}

# %% [markdown]
# The CAVs come from other scenes, the `twins`. A CAV is their mean activation with a change, less that without it: summed over the classes, or for one class alone.

# %% tags=["nbval-ignore-output"]
twins = {label: new_scenes([label] * (SIZE // 2), 3 + k) for k, label in enumerate(CLASSES)}
unchanged = {label: mean_activations(twins[label]) for label in CLASSES}

synthetic = {"synthetic": {}, "synthetic, one class": {}}
for change in progress(CHANGES, "synthetic sets"):
    steps = {
        k: mean_activations([varied(twin, change) for twin in twins[k]]) - unchanged[k]
        for k in CLASSES
    }
    for label in CLASSES:
        for name, step in zip(synthetic, [sum(steps.values()), steps[label]], strict=True):
            along = sensitivity(gradients[label], step / step.norm())  # Eq. 1
            synthetic[name][change, label] = along.mean().item()

sensitivities = pd.DataFrame(
    {name: pd.Series(found).reindex(truth.index) for name, found in (said | synthetic).items()}
)

# %% [markdown]
# Two numbers say how well a variant predicts. The **sign** is the share of the clear effects whose direction it gets right. It has to beat a **baseline** that ignores the network, and always names the commoner direction.
# The **rank** is Spearman's correlation between the variant's 24 sensitivities and the true effects.


# %% tags=["nbval-ignore-output"]
def rank_agreement(variant):
    def statistic(weights):  # (resamples, cases)
        pairs = pd.concat([sensitivities[variant], truth["value"]], axis=1)
        drawn = [pairs.iloc[np.repeat(range(len(pairs)), row.astype(int))] for row in weights]
        return np.array([cases.corr(method="spearman").iloc[0, 1] for cases in drawn])

    return bootstrap(statistic, np.arange(len(truth)))


rises = truth["value"][clear] > 0
signs = (sensitivities[clear] > 0).eq(rises, axis=0).mean()
baseline = max(rises.mean(), 1 - rises.mean())
ranks = {variant: rank_agreement(variant) for variant in progress(list(sensitivities), "intervals")}

# %% tags=["hide-input", "nbval-ignore-output"]
fig, axes = plots.figure(1, 5, height=2.6, sharey=True)
for ax, variant in zip(axes, sensitivities, strict=True):
    for label in CLASSES:
        points = sensitivities[variant].xs(label, level=1), truth["value"].xs(label, level=1)
        ax.plot(*points, plots.MARKERS[label], ms=4, color=plots.CLASS_COLOURS[label])
    ax.axhline(0, color=plots.GREY, lw=0.7)
    ax.axvline(0, color=plots.GREY, lw=0.7)
    ax.set(title=f"{variant}\nrank {ranks[variant].value:z.2f}".replace("-", "−"), xticks=[0])
axes[0].set_ylabel("true change in the logit")
fig.supxlabel("mean sensitivity along the CAV", size=9)
plots.class_legend(fig)
page.figure(
    fig,
    "What each variant says, against what the change really does. A point is one change of one class. A faithful variant's points rise from the lower left to the upper right.",
    alt="Five scatter plots. The first three show little trend. In the last the points rise from left to right.",
)

# %% tags=["hide-input", "nbval-ignore-output"]
league = pd.DataFrame(
    [(name, signs[name], *ranks[name]) for name in ranks],
    columns=["variant", "sign", "ours", "low", "high"],
)
page.table(
    league,
    f"How well each variant predicts. “Ours” is the rank correlation, with an interval from resampling the 24 cases. Of the {clear.sum()} clear signs, the baseline gets a share of {baseline:.2f} right.",
    save="trust_league",
)
best = "synthetic, one class"
page.guard("the synthetic sets of one class predict the effects", ranks[best].low, above=0.1)
page.guard("they get nearly every sign right", signs[best], above=0.85)
page.guard(
    "the picked sets do far worse",
    ranks[best].value - max(ranks[name].value for name in said),
    above=0.2,
)
page.guard("picked sets do not beat the baseline", signs[list(said)].max() - baseline, below=0.04)
page.guard(
    "the big step is to synthetic sets",
    2 * ranks["synthetic"].value - ranks["picked, means"].value - ranks[best].value,
    above=0,
)

# %% [markdown]
# **The last variant is confirmed.** Its points rise with the truth, and it gets nearly every sign right. The three picked variants do far worse, and get no more signs right than the baseline. The big step is from picked sets to synthetic ones, though with 24 cases the intervals are wide. Keeping to one class adds little to the rank.
#
# That does not make picked sets useless. They answer another question: how does the network respond to objects that *happen to be* like this, with everything that comes along? But they do not show that the network looks for this property.
#
# ## Control 1: concepts that mean nothing
#
# On [a toy](../concepts/03_tcav.ipynb), the usual t-test passed meaningless concepts. Perhaps a real network is kinder. We take a random quarter of the pool's bursts, call it a concept, and test it for cars.
#
# As in [the test of the basic concepts](../concepts/05_basic_tcav.ipynb), the permutation test goes without its default margin (`statistic="shift"`), because the paper's claim is about any effect, however small.

# %% tags=["nbval-ignore-output"]
from radarxai.concepts.replay import Replay, replayable
from radarxai.rangeangle.examples import Windows

objects = explainer.pool(study.concept_sets)[: 4 * SIZE]
windows = Windows(study.sequences, detector.design, objects, centred=True)
# The detector sees each example once. `Replay` then stands in for it, with what it gave.
x, car_inputs = replayable(probe.activations(windows)[layer], gradients["car"])

# %% [markdown]
# Then we draw many such concepts, and count how many each test passes.

# %% tags=["nbval-ignore-output"]
count = 3 if profile == "smoke" else 200
burst = pd.factorize(objects["burst"])[0]


def meaningless(trial):
    mine = (
        np.random.default_rng([seed, trial]).permutation(burst.max() + 1)[burst] <= burst.max() // 4
    )
    return tcav(
        Replay(),
        ["layer"],
        concepts={"none": x[mine]},
        random=x[~mine],
        inputs={0: car_inputs},
        groups={"none": burst[mine], "random": burst[~mine]},
        statistic="shift",
        seed=trial,
        permutations=199,
        batch_size=len(x),
    )


trials = pd.concat(meaningless(trial) for trial in progress(range(count), "random concepts"))
passed = (trials[["p_ttest", "p_value"]] <= 0.05).mean()

# %% tags=["hide-input", "nbval-ignore-output"]
page.guard("the t-test passes many", passed["p_ttest"], above=0.2)
page.guard("the permutation test keeps its level", passed["p_value"], below=0.1)
tests = {"p_ttest": "the usual t-test", "p_value": "the permutation test"}
page.table(
    tabulate({(name, "share passed"): wilson(passed[test], count) for test, name in tests.items()}),
    f"False positives on the detector, for {count} random concepts. A test at the 5% level should pass 0.05.",
    save="trust_random",
)

# %% [markdown]
# It is not kinder. The t-test passes a large share of concepts that mean nothing, and the permutation test keeps to its 5%.
#
# ## Control 2: a network that knows nothing
#
# An explanation of what a network has *learnt* should change when the learning is taken away. We repeat [the experiment on basic concepts](../concepts/05_basic_tcav.ipynb) with a detector whose weights are all random.

# %% tags=["nbval-ignore-output"]
from radarxai.experiments.explainer import failed_controls, judged

torch.manual_seed(seed)
blank = replace(detector.design, head_start=False).network().to(study.device)
arguments = explainer.arguments(pd.concat([ends, explainer.controls]))
untrained = judged(tcav(**arguments | {"model": blank.without_sigmoid(), "layers": [layer]}))
own = untrained[untrained["concept"] == "any " + untrained["target"]]
by_ttest = untrained["p_ttest"] <= 0.05

# %% tags=["hide-input", "nbval-ignore-output"]
page.table(
    own[["concept", "cav_accuracy", "shift", "significant"]],
    "The three controls on a detector that cannot detect anything, each for its own class.",
    save="trust_untrained",
)
page.say(f"Of all its {len(untrained)} scores, the t-test passes {by_ttest.sum()}.")
page.guard("the t-test passes many of its scores", by_ttest.mean(), above=0.25)
page.guard("its controls fail", float(bool(failed_controls(untrained))), above=0.5)

# %% [markdown]
# Going by the t-test, one could publish a figure full of “significant” scores for a network that has learnt nothing. The positive controls give it away, because they fail.
#
# ## What we found
#
# **TCAV predicts what a change does to the detector if its examples are the same scenes with and without that change.** With examples that were picked for their looks, it does far worse. All the scenes are simulated.
#
# The detector goes by an object's extent far more than by its strength, and both a longer and a shorter car lower the logit for “car”.
#
# The t-test is no safeguard. It passes meaningless concepts, which the permutation test rejects. It also passes concepts of an untrained network, which the positive controls expose.
#
# Next we try a case where the answer is not subtle: [a shortcut that we plant ourselves](02_shortcut.ipynb).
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
# At $u = \pm 1$ the parabola gives $b \pm s$. A sensitivity is a derivative, so it changes sign with the CAV and can only describe $s$. Where $|b| > |s|$, both directions move the logit the same way. That is so for the length of cars.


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
# The detector reads several frames and four chirps of each, so it can use speed. But halving or doubling a cyclist's speed does far less than doubling its length. Only the intervention could tell us that:
# TCAV says nothing about a concept that is not on its list.

# %% tags=["nbval-ignore-output"]
by_speed = {}
for speed in (0.5, 2):
    moves = [logit(s.vary("speed_m_s", speed)) - logit(s) for s in scenes["cyclist"][:20]]
    by_speed[speed] = over_runs(moves)
    print(f"speed × {speed}: {by_speed[speed]}")

# %% tags=["hide-input", "nbval-ignore-output"]
largest = max(abs(effect.value) for effect in by_speed.values())
page.guard(
    "speed does far less than length",
    largest / abs(true_effect["longer", "cyclist"].value),
    below=0.5,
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
