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
# # The RECORD detector
#
# An explanation is only as interesting as the model that it explains. The paper chose RECORD
# ([Decourt et al.](../../book/references.md#methods)), a small recurrent network that finds pedestrians, cyclists and cars in
# range-angle maps. Before we explain it, we need to know two things: does it work, and where does it fail?
#
# ```{admonition} In this chapter
# - You will see how a list of objects becomes a training target and back, look inside RECORD (the paper's Section 2.2 and
#   Fig. 1), follow its training, and score it by the rules of the ROD2021 challenge.
# - You need [Range-angle maps](01_maps.ipynb), and to know what a convolution is.
# - It loads a trained network, and runs in under a minute. With `retrain = True` it trains one more briefly, in about four minutes.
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
import torch

from radarxai import plots
from radarxai.coursework import check
from radarxai.experiments.concepts import ConceptStudy
from radarxai.progress import progress
from radarxai.rangeangle import CLASSES, Record, random_scene, sensor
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

# %% [markdown]
# ## What the network is asked for
#
# A detector for photographs draws boxes. A radar echo has no edges to draw them round, so here an object is just a point and a
# class. The network does not list the points. It paints a **confidence map** for each class, with a blob of height 1 on each
# object. For an object in row $i_0$ and column $j_0$,
#
# $$ y_{ij} = \exp\left(-\frac{4\,(i - i_0)^2 + (j - j_0)^2}{2\sigma^2}\right). $$
#
# The 4 makes a blob half as many rows deep as it is columns wide. Its width $\sigma$ is larger for larger classes and nearer objects. A cyclist at 10 m gets the smallest that cyclists can, 8 columns.

# %%
from radarxai.rangeangle.detection import confidence_maps

i0, j0 = sensor.to_bin(10.0, 0.3)
i, j = np.indices((128, 128))
blob = np.exp(-(4 * (i - i0) ** 2 + (j - j0) ** 2) / (2 * 8**2))

cyclist = pd.DataFrame({"range_m": [10.0], "angle_rad": [0.3], "label": ["cyclist"]})
np.testing.assert_allclose(blob, confidence_maps(cyclist)[1], atol=1e-6)  # equal to the package's


# %% tags=["hide-input", "nbval-ignore-output"]
def variety(moment):
    objects = moment[0].objects(moment[1])
    return objects["label"].nunique(), -len(objects)


sequence, frame = max(study.test_moments, key=variety)  # chosen without asking the detector
objects = sequence.objects(frame)

fig, axes = plots.figure(1, 2, height=3.2, sharey=True)
plots.range_angle(axes[0], np.abs(sequence.read(frame)[0]), title="one of the input maps")
plots.mark(axes[0], objects)
plots.range_angle(axes[1], plots.confidence_image(confidence_maps(objects)), title="the target")
plots.class_legend(fig)
page.figure(
    fig,
    "An input and what the network should make of it. The three confidence maps are drawn as one, each in its class's colour.",
    alt="A range-angle map with labelled objects, beside a white map with a coloured blob for each.",
)

# %% [markdown]
# ## The network
#
# RECORD has the shape of a U. The **encoder** halves the map three times and widens it to 128 channels, so that each of its
# cells sees more of the scene. The **decoder** doubles it back. Two **skip connections** hand it the detail that the halving lost.
#
# Its input is a **window** of 12 frames, each with eight channels: the real and imaginary parts of four chirps. The frames pass through the encoder one after another, and two recurrent layers, **LSTMs**, carry a memory from each to
# the next. That lets it average out fading and notice how fast an object moves. Only the last frame is decoded.
#
# We pass an empty window through the published network, and note the shape of each layer's output.

# %%
from radarxai.rangeangle.record import LAYERS

published = Record()
shapes = {}
layers = dict(published.encoder.named_children()) | dict(published.decoder.named_children())
for name, layer in layers.items():

    def note_shape(module, inputs, output, name=name):
        shapes[name] = (output[0] if "lstm" in name else output).shape[1:]

    (layer["cell"] if "lstm" in name else layer).register_forward_hook(note_shape)

with torch.no_grad():
    output = published(torch.zeros(1, 8, 12, 128, 128))  # (batch, channels, frames, range, angle)
print(
    f"{sum(p.numel() for p in published.parameters()):,} parameters; output {tuple(output.shape)}"
)

# %% tags=["hide-input"]
page.figure(
    plots.record_diagram(shapes, [path.split(".")[1] for path in LAYERS.values()]),
    "RECORD, after the paper's Fig. 1, with each layer's output as channels × range × angle. The encoder is on the left. The paper probes the four outlined layers, and calls ir_block4 “the encoder”.",
    alt="A U-shaped diagram of fifteen layers, with two LSTMs on the way down and two skip connections across.",
    data="the published architecture",
)

# %% [markdown]
# The function that we hung on each layer is a **hook**: torch calls it with the layer's output. We will use hooks again to look for
# concepts. Notice that both skips go *around* the deepest layer. Whatever we learn about that layer, some of the network's
# evidence never passes through it.
#
# An `ir_block` is a stack of *inverted residuals*. Each widens the channels with a 1 × 1 convolution, filters every channel on
# its own with a 3 × 3, and narrows them again. That is why so few parameters suffice.
#
# ## Training
#
# The loss is the binary cross-entropy between the painted maps and the target, cell by cell. One step looks like this, here on a
# tiny network.

# %% tags=["nbval-ignore-output"]
from torch.nn.functional import binary_cross_entropy_with_logits

torch.manual_seed(seed)
tiny = Record(width=2, depth=1, thin=8)
first = random_scene(seed=seed).sequence("one scene")
optimiser = torch.optim.Adam(tiny.parameters(), 0.01)
x = torch.tensor(first.window(first.frames[-1], length=3, step=4))[None]
y = torch.tensor(confidence_maps(first.objects(first.frames[-1])))[None]
for step in range(21):
    optimiser.zero_grad()
    loss = binary_cross_entropy_with_logits(tiny.logits(x), y)
    loss.backward()
    optimiser.step()
    if step % 10 == 0:
        print(f"step {step}: loss {loss:.4f} on this one window")

# %% [markdown]
# Its authors train the full network for up to 100 epochs on a GPU, and mirror the windows at random in range, angle and time. The
# `paper` profile does the same. To fit into minutes, the `laptop` profile makes these changes:
#
# | | Published | `laptop` | Why |
# |---|---|---|---|
# | Channels; inverted residuals in a block | 16 to 128; 3 | 8 to 64; 1 | A few minutes cannot train more. |
# | Columns that the layers see | 128 | 16 | With eight antennas, [nothing is lost](01_maps.ipynb). The output is interpolated back. |
# | Window | 12 frames | 3, each 4 apart | It still spans a quarter of a second. |
# | First layers | random | start as a filter for what moves | They need not discover the last chapter's trick, and still train. |
# | Optimiser | Adam | Adam and [Muon](../../book/references.md#methods) | It learns more from each window. |
# | Mirroring | yes | no | An epoch is a fresh draw from many windows, so there is little to memorise. Mirroring only slowed it down. |
#
# We chose these on simulated validation scenes, after the simulator was fixed. A detector that you train sees 10,000 windows. The one that comes with the book was trained for longer, on 120,000 windows from 18,000 scenes.

# %% tags=["nbval-ignore-output"]
detector = study.detector
page.say(study.origin_of("detector"))

# %% tags=["hide-input", "nbval-ignore-output"]
size = f"{sum(p.numel() for p in detector.model.parameters()):,} parameters"
if curves := detector.curves:
    epochs = np.arange(1, len(curves["train loss"]) + 1)
    fig, (left, right) = plots.figure(1, 2, height=2.5, sharex=True)
    left.plot(epochs, curves["train loss"], "--", color=plots.GREY, label="training")
    left.plot(epochs, curves["validation loss"], color="black", label="validation")
    left.set(xlabel="epoch", ylabel="cross-entropy")
    left.locator_params(axis="x", integer=True)
    left.legend()
    right.plot(epochs, curves["validation AP"], color="black")
    right.set(xlabel="epoch", ylabel="validation AP", ylim=(0, 1))
    page.figure(
        fig,
        f"Training a RECORD of {size}. The loss cannot reach zero, since most cells of a blob lie between 0 and 1. AP, the challenge's score, rises with training and is explained below.",
        alt="Training and validation loss, and the validation AP, against the epoch.",
    )
    page.guard(
        "AP rises with training", curves["validation AP"][-1] - curves["validation AP"][0], above=0
    )
else:
    page.say(
        f"Your checkpoint has {size}. It is scored and explained only on simulated scenes, "
        "or on the sequences that you named as unseen."
    )

# %% [markdown]
# ## From maps to objects
#
# Every local peak above 0.3 is a candidate. One blob may have several, so the strongest removes those that lie too close. This is
# **location-based non-maximum suppression**, or L-NMS.
#
# How close is close? Half a metre is a bad miss for a pedestrian at 4 m, and nothing for a car at 20 m. The **object location
# similarity** therefore measures the distance $d$ against the object's range $r$, with a tolerance $\kappa$ for each class:
#
# $$ \text{OLS} = \exp\left(-\frac{d^2}{2 r^2 \kappa}\right), $$
#
# with $\kappa$ = 0.005 for a pedestrian, 0.01 for a cyclist and 0.03 for a car.
#
# L-NMS removes a peak whose OLS with a stronger one exceeds 0.3.

# %%
from radarxai.rangeangle.detection import find_peaks, ols

for label, range_m in [("pedestrian", 4.0), ("car", 20.0)]:
    similarity = ols((range_m, 0.0), (range_m + 0.5, 0.0), label).item()
    print(f"0.5 m off a {label} at {range_m:.0f} m: OLS {similarity:.2f}")

# %% [markdown]
# Now we run the detector on the frame from above, and turn its maps into a list of objects.

# %% tags=["nbval-ignore-output"]
confidence = detector.confidence(sequence, frame)  # (classes, range, angle)
found = []
for label, plane in zip(CLASSES, confidence, strict=True):
    peaks = sorted(map(tuple, find_peaks(plane)), key=lambda cell: -plane[cell])
    places = [(sensor.RANGES_M[i], sensor.ANGLES_RAD[j]) for i, j in peaks]
    while places:
        best = places[0]
        found.append((*best, label))
        places = [place for place in places if ols(best, place, label).item() <= 0.3]

theirs = detector(sequence, frame)[["range_m", "angle_rad", "label"]]  # the best 20 of them
assert set(theirs.itertuples(index=False)) <= set(found)  # the package finds the same

# %% tags=["hide-input", "nbval-ignore-output"]
fig, axes = plots.figure(1, 2, height=3.3, sharey=True)


def draw(number):
    maps = (
        np.abs(sequence.read(number)[0]),
        plots.confidence_image(detector.confidence(sequence, number)),
    )
    titles = f"input at {(number - shown[0]) * sensor.FRAME_S:.2f} s", "the detector's maps"
    for ax, values, title in zip(axes, maps, titles, strict=True):
        ax.clear()
        plots.range_angle(ax, values, title=title, interpolation="nearest")
        plots.mark(ax, sequence.objects(number))
    plots.mark(axes[1], detector(sequence, number), found=True)


shown = range(max(frame - 12, sequence.frames[8]), sequence.frames[-1] + 1)[
    : 2 if profile == "smoke" else 24
]
plots.class_legend(fig)
page.animation(
    fig,
    draw,
    shown,
    "The detector on a test sequence, at a sixth of the real speed. Open markers are labels and small filled ones are detections. L-NMS works within a class, so an object whose class is in doubt can be reported twice.",
    alt="An animation: flickering stripes on the left, and on the right coloured blobs with detections that follow the labelled objects.",
)

# %% [markdown]
# ## Scoring
#
# A detection is right if its class is, and if its OLS with a true object that is still unclaimed reaches a threshold. Go through all
# detections of a class from the most confident down. At each point, **precision** is the share so far that were right, and
# **recall** is the share of the true objects found so far. Say there are four objects and five detections:

# %%
right = np.array([1, 1, 0, 1, 0])  # by falling confidence
precision = np.cumsum(right) / np.arange(1, 6)
recall = np.cumsum(right) / 4
best = [precision[recall >= wanted].max(initial=0) for wanted in np.arange(101) / 100]
print(f"precision {precision.round(2)}, recall {recall}, AP {np.mean(best):.3f}")

# %% [markdown]
# The **average precision** (AP) is the best precision on offer at each recall, averaged from 0 to 1. The **average recall** (AR) is
# the last recall. The challenge averages both over nine OLS thresholds from 0.5 to 0.9, and over the classes by their numbers
# of objects. It ignores whatever lies outside 1 to 25 m and ±60°.
#
# A score means little without something to beat. Our baseline learns nothing. It finds the peaks in the map of what moves, and calls
# an echo a pedestrian if it is less than 1 m deep and a car if it is more than 2.2 m. We run both on the test frames.

# %% tags=["nbval-ignore-output"]
from radarxai.rangeangle.baseline import baseline
from radarxai.rangeangle.detector import collect, truths
from radarxai.rangeangle.scoring import Matches

truth = truths(study.test_moments)
detections = {
    "RECORD": collect(detector, progress(study.test_moments, "RECORD")),
    "baseline": collect(baseline, progress(study.test_moments, "baseline")),
}
matches = {name: Matches(found, truth) for name, found in detections.items()}
overall = {name: match.score() for name, match in matches.items()}

# %% tags=["hide-input", "nbval-ignore-output"]
from radarxai.rangeangle.scoring import RECALLS

fig, axes = plots.figure(1, 3, height=2.8, sharey=True)
for k, (ax, label) in enumerate(zip(axes, CLASSES, strict=True)):
    shade = plots.CLASS_COLOURS[label]
    ours = overall["RECORD"].precision[k]
    ax.fill_between(
        RECALLS, ours[-1], ours[0], color=shade, alpha=0.2, lw=0, label="RECORD, OLS 0.5 to 0.9"
    )
    ax.plot(RECALLS, ours[4], color=shade, label="RECORD, OLS 0.7")
    ax.plot(
        RECALLS,
        overall["baseline"].precision[k, 4],
        "--",
        color=plots.GREY,
        label="baseline, OLS 0.7",
    )
    ax.set(title=label, xlabel="recall", xlim=(0, 1), ylim=(0, 1.02))
axes[0].set_ylabel("precision")
fig.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
page.figure(
    fig,
    "Precision against recall on the test sequences. The area under a curve is its AP, and RECORD's is far larger than the baseline's. The width of a band is what imprecise positions cost: its upper edge is the most forgiving threshold, and its lower edge the strictest.",
    alt="Three precision-recall plots, one for each class, with a band for RECORD and a dashed line for the baseline.",
)


# %% [markdown]
# A score also depends on which sequences we happened to test. So we draw them again at random, with replacement, and score each draw. This is the **bootstrap**. The middle 95% of those scores is the **interval**, shown in brackets.

# %% tags=["nbval-ignore-output"]
from radarxai.results.statistics import bootstrap, tabulate


def with_interval(match, figure):
    def statistic(weights):  # a row says how often each sequence was drawn
        return np.array([figure(match.score(row)) for row in weights])

    return bootstrap(statistic, np.array(match.sequences), times=200)


figures = {"AP": lambda score: score.ap, "AR": lambda score: score.ar}
figures |= {f"AP, {label}": lambda score, k=k: score.class_ap[k] for k, label in enumerate(CLASSES)}
scores = {
    (row, name): with_interval(match, figure)
    for row, figure in progress(figures.items(), "intervals")
    for name, match in matches.items()
}

# %% tags=["hide-input", "nbval-ignore-output"]
page.table(
    tabulate(scores),
    f"Scores on {len(study.test_moments):,} frames of {len(study.parts['test'])} test sequences. The 95% intervals come from resampling the sequences, if there are five or more. They are for this one network, and leave out the luck of its training.",
    save="detector_scores",
)
page.guard(
    "RECORD beats the baseline by far", overall["RECORD"].ap - overall["baseline"].ap, above=0.35
)
pedestrian_ap, cyclist_ap, car_ap = overall["RECORD"].class_ap
page.guard("it does best on cars", car_ap - max(pedestrian_ap, cyclist_ap), above=0)

# %% [markdown]
# RECORD beats the baseline by far, and does best on cars.
#
# The published RECORD is reported to reach an AP of 0.728 on ROD2021's own test set, whose labels are not public. That figure cannot be compared
# with ours, on either kind of data.
#
# ## Where it fails
#
# AP mixes three kinds of error: missing an object, inventing one, and naming it wrongly. To separate them, we give each true object to
# the most confident detection near it, *whatever its class*.

# %% tags=["nbval-ignore-output"]
from radarxai.rangeangle.scoring import confusion

counts = {name: confusion(found, truth) for name, found in detections.items()}
shares = {name: table[:3].div(table[:3].sum(axis=1), axis=0) for name, table in counts.items()}
frames = len(study.test_moments)
spare = {name: table.loc["nothing"].sum() / frames for name, table in counts.items()}

# %% tags=["hide-input", "nbval-ignore-output"]
fig, axes = plots.figure(1, 2, height=2.9)
for ax, (name, table) in zip(axes, shares.items(), strict=True):
    plots.matrix(
        ax, table.to_numpy(), CLASSES, columns=list(table), title=name, xlabel="reported as"
    )
axes[0].set_ylabel("true class")
page.figure(
    fig,
    f"What became of the true objects, as shares of each class. Besides these, RECORD makes {spare['RECORD']:.2f} detections a frame that match no object or repeat one, and the baseline {spare['baseline']:.2f}.",
    alt="Two confusion matrices with a column for missed objects, for RECORD and for the baseline.",
)
named = {name: np.diag(table).mean() for name, table in shares.items()}
mixed = (
    shares["RECORD"].loc["cyclist", "pedestrian"] + shares["RECORD"].loc["pedestrian", "cyclist"]
)
misnamed = shares["RECORD"].iloc[:, :3].to_numpy().sum() - 3 * named["RECORD"]
page.guard("RECORD misses few objects", shares["RECORD"]["missed"].max(), below=0.1)
page.guard("most wrong names mix up cyclists and pedestrians", mixed - misnamed / 2, above=0)
page.guard("it names far better than the baseline", named["RECORD"] - named["baseline"], above=0.2)

# %% [markdown]
# The last column is about *finding* and the others are about *naming*. RECORD misses few objects. Most of its wrong names mix up cyclists and pedestrians.
#
# It names the classes far better than the baseline's rule about depth, which suggests that it uses something more. That is the paper's question: what is it in an echo that
# makes the network say “cyclist”?
#
# ## What we found
#
# **RECORD finds nearly every road user, and names the classes far better than a rule about depth does.** It does best on cars, and most often confuses cyclists with pedestrians. By default these scores are on simulated scenes, and say nothing about ROD2021.
#
# Two things will complicate explaining it. Its output is a map and not a class score, and two skips bypass its deepest layer.
#
# We now have a network that tells the classes apart, and no idea how. The [next chapter](03_tcav.ipynb) builds the tool to ask it.
#
# ## Exercises

# %% [markdown]
# ```{exercise} How well must it aim?
# :label: detector-tolerance
#
# *Derivation; easy; 10 minutes.*
#
# How far off in angle may a detection be, at the right range, and still reach an OLS of 0.9? Compare that with the 17° of a stripe.
#
# Set `pedestrian_deg` to the answer for a pedestrian.
# ```
#
# ```{solution-start} detector-tolerance
# :class: dropdown
# ```
#
# For a small error, $d = r\,\Delta\theta$, so the range cancels: $\Delta\theta = \sqrt{-2\kappa \ln 0.9}$. A pedestrian must be placed to
# a tenth of its stripe's width. Finding the middle of a peak is much easier than separating two.

# %%
pedestrian_deg = np.degrees(np.sqrt(-2 * 0.005 * np.log(0.9)))
check("detector-tolerance", pedestrian_deg)

# %%
from radarxai.rangeangle.detection import KAPPA

for label, kappa in KAPPA.items():
    print(f"{label}: {np.degrees(np.sqrt(-2 * kappa * np.log(0.9))):.1f}°")

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Does it use its memory?
# :label: detector-memory
#
# *Implementation; medium; 20 minutes.*
#
# Score the detector on some test frames twice: with its usual window, and with the last frame repeated in every place. Which classes
# should suffer, and why does the result not say how a network *trained* on single frames would do? Hint: `detector` and its `design` are dataclasses, and `design.step` is the gap between a window's frames.
# ```
#
# ```{solution-start} detector-memory
# :class: dropdown
# ```
#
# A step of 0 repeats the frame. Everything then seems to stay where it is, so fast objects look slow. Cyclists suffer most. But the network has never
# seen such a window, so the drop mixes lost information with surprise.

# %% tags=["nbval-ignore-output"]
from dataclasses import replace

some = study.test_moments[:: max(len(study.test_moments) // 150, 1)]
frozen = replace(detector, design=replace(detector.design, step=0))
class_ap = {}
for name, find in [("usual", detector), ("frozen", frozen)]:
    class_ap[name] = Matches(collect(find, some), truths(some)).score().class_ap
memory = pd.DataFrame(class_ap, index=CLASSES)
print(memory.round(2).to_string())

# %% tags=["hide-input", "nbval-ignore-output"]
drop = memory["usual"] - memory["frozen"]
page.guard("cyclists suffer most", drop["cyclist"] - drop[["pedestrian", "car"]].max(), above=0)

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Near and far
# :label: detector-range
#
# *Interpretation; medium; 15 minutes.*
#
# Score the objects nearer than 12 m apart from those beyond. Far echoes are fainter. Must their AP be lower?
# ```
#
# ```{solution-start} detector-range
# :class: dropdown
# ```
#
# No, and here the two are close. The OLS forgives an error in proportion to the range, so the test gets easier as the signal gets weaker. And a near car is
# spread over a wide angle, which makes its centre hard to place. A score is a property of the metric as much as of the detector.

# %% tags=["nbval-ignore-output"]
zone_ap = {}
for name, zone in [("near", "range_m < 12"), ("far", "range_m >= 12")]:
    if len(there := truth.query(f"{zone} and 1 <= range_m <= 25 and abs(angle_rad) < 1.04")):
        zone_ap[name] = Matches(detections["RECORD"].query(zone), there).score().ap
        print(f"{name}: AP {zone_ap[name]:.2f}")

# %% tags=["hide-input", "nbval-ignore-output"]
if len(zone_ap) == 2:
    page.guard("near and far score alike", abs(zone_ap["near"] - zone_ap["far"]), below=0.1)

# %% [markdown]
# ```{solution-end}
# ```
