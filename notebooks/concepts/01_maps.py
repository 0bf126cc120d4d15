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
# # Range-angle maps
#
# A car's radar works in fog and in the dark, but what it delivers looks nothing like a street. It is a dark
# field with a few bright dashes, and a detector has to say which dash is a pedestrian. This part of the book
# follows [Shang et al. (2024)](../../book/references.md#the-papers), who ask what such a detector looks for. First we
# have to read its input ourselves: what does a pedestrian, a cyclist or a car look like to a radar?
#
# We worked from the paper's text and tables,
# and have not seen its figures: where we rebuild one, we follow its description.
#
# ```{admonition} In this chapter
# - You will turn raw samples into the maps of the ROD2021 data set (the paper's Section 5.1, Eq. 9 and Fig. 3), see why
#   everything in them is a stripe, and meet the simulator that stands in for the data.
# - You need the [primer](../primer/01_chirps.ipynb).
# - It trains nothing and runs in half a minute.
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
import numpy as np

from radarxai import plots
from radarxai.coursework import check
from radarxai.experiments.concepts import ConceptStudy
from radarxai.rangeangle import CLASSES, adc_to_map, random_scene, sensor
from radarxai.rangeangle.examples import showcase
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
scene = random_scene(CLASSES, seed=155)  # one of each class; always simulated

# %% tags=["hide-input"]
fig, (left, right) = plots.figure(1, 2, height=3.3, width_ratios=[1.35, 1])
plots.from_above(left, scene, 0)
image = plots.range_angle(right, np.abs(scene.maps(0)[0]), vmax=0.3)
right.set_ylabel("range (m)")
right.tick_params(labelleft=True)
plots.mark(right, scene.sequence("").objects(0))
plots.colourbar(image, right, "magnitude")
plots.class_legend(fig)
page.figure(
    fig,
    "A scene from above, and its map. The radar is the black triangle, and crosses are posts and kerbs. The open markers are the labels: the centre and the class of each road user. All three are horizontal stripes, and here the pedestrian is brighter than the car.",
    alt="A pedestrian, a cyclist and a car from above, beside a dark map in which each is a short horizontal stripe.",
    data="simulated",
)

# %% [markdown]
# ## From samples to a map
#
# ROD2021 was recorded with a 77 GHz radar that has two transmitters and four receivers. Each pairing of a transmitter with a receiver acts as one antenna, so it behaves like a row of eight. For one chirp it takes 128 complex samples from each.

# %%
adc = scene.adc(frame=0)[0]  # the frame's first chirp
print(adc.shape, "= (samples, antennas)")

# %% [markdown]
# As in the primer, an FFT along the samples gives range, and one across the antennas gives angle. Each is preceded by
# a window, which trades a wider peak for lower **side lobes**, the ripples beside it.
#
# The data set holds only finished maps, so we infer the FFT lengths, 134 and 128, from its makers' scripts. We leave out a low-pass filter that the paper names, since the noise
# matches the measured level without it.

# %%
from scipy.signal import windows

hann = windows.hann(130)[1:-1]
by_range = np.fft.fft(adc * hann[:, None], 134, axis=0)[3:-3]  # drop 3 bins at each end

taylor = windows.taylor(8, nbar=4, sll=30, norm=False)
ours = np.fft.fftshift(np.fft.fft(by_range * taylor, 128, axis=1), axes=1) / 10_000
np.testing.assert_allclose(ours, adc_to_map(adc), atol=2e-5)  # equal to the package's
print(ours.shape, "= (range, angle)")

# %% tags=["hide-input"]
fig, (first, second, third) = plots.figure(1, 3, height=2.9)
first.imshow(
    adc.real,
    origin="lower",
    aspect="auto",
    cmap="RdBu_r",
    interpolation="nearest",
    extent=(0.5, 8.5, 0, 32),
)
first.set(title="samples (real part)", xlabel="antenna", ylabel="time (µs)")
span = (0.5, 8.5, sensor.RANGES_M[0], sensor.RANGES_M[-1])
second.imshow(np.abs(by_range), origin="lower", aspect="auto", interpolation="nearest", extent=span)
second.set(title="after the range FFT", xlabel="antenna", ylabel="range (m)")
plots.range_angle(third, np.abs(ours), title="after the angle FFT", vmax=0.3)
page.figure(
    fig,
    "The two steps. After the first, every antenna sees each echo at the same range. Their phases, which this picture hides, say where it came from.",
    alt="Three panels: a mottled array of samples, horizontal lines across eight antennas, and the finished map.",
    data="simulated",
)

# %% [markdown]
# Where does an object at 5 m and 30° land? A range bin is 0.213 m (the 0.22 m of the primer's exercise, times 128/134), so 5 m is bin 23, and row 20 once three rows are
# dropped. The columns run evenly in the *sine* of the angle from −1 to 1. Since $\sin 30° = 0.5$, it lies three quarters of
# the way across, in column 95. In general, row $i$ and column $j$ stand for
#
# $$ r_i = (i + 3) \times 0.213\ \text{m}, $$
#
# $$ \sin\theta_j = -1 + \frac{2j}{127}. $$

# %%
row, column = sensor.to_bin(5.0, np.radians(30))
print(
    f"row {row}, column {column}: {sensor.RANGES_M[row]:.2f} m, {np.degrees(sensor.ANGLES_RAD[column]):.1f}°"
)


# %% [markdown]
# ## Why everything is a stripe
#
# The map has 128 columns, but they were made from eight numbers. Padding an FFT with zeros draws a smoother curve and
# adds no detail. Look at what it makes of a single point.


# %%
def points(ranges_m, angles_deg):
    return np.abs(adc_to_map(sensor.echo(ranges_m, np.radians(angles_deg), amplitude=1.0)))


point = points([10.0], [0.0])
half_power = point > point.max() / np.sqrt(2)
print(
    f"a point fills {half_power.any(axis=1).sum()} row(s) and {half_power.any(axis=0).sum()} columns"
)

# %% tags=["hide-input"]
page.guard("a point fills 19 columns", half_power.any(axis=0).sum(), above=18, below=20)
cases = {
    "one point": ([10.0], [0.0]),
    "two, 0.6 m apart in range": ([9.7, 10.3], [0.0, 0.0]),
    "two, 2 m apart sideways": ([10.0, 10.0], [-5.75, 5.75]),
}
fig, axes = plots.figure(1, 3, height=2.1, sharey=True)
for ax, (title, where) in zip(axes, cases.items(), strict=True):
    values = points(*where)
    plots.range_angle(ax, values / values.max(), title=title, vmax=1)
    ax.plot(np.sin(np.radians(where[1])), where[0], "+", color="#D55E00")
    ax.set_ylim(8, 12)
page.figure(
    fig,
    "Points without noise; the crosses are where they are. The radar separates two that are 0.6 m apart in range. It merges two that are 2 m apart sideways.",
    alt="One stripe for a single point, two stripes for two points at different ranges, and one stripe for two points side by side.",
    data="simulated",
)

# %% [markdown]
# Nineteen columns are about 17° straight ahead, which is 3 m at a range of 10 m. A pedestrian, and a car seen end-on, are narrower than that, so
# both are drawn about equally *wide*. What can differ is their *depth*: a car has reflecting parts at several ranges, and
# each can make its own stripe. Keep this in mind when the paper speaks of the size and the shape of an echo.
#
# ## A frame is four complex maps
#
# From here on we use the run's own data: ROD2021 if you gave its folder, and simulated sequences otherwise. The radar takes 30
# **frames** a second. Of each frame's 255 chirps the data set keeps four, 7.7 ms apart, and stores each map as a real and an
# imaginary part. To look at one, the paper takes the magnitude (its Eq. 9):
#
# $$ \text{magnitude} = \sqrt{\text{real}^2 + \text{imaginary}^2}. $$

# %% tags=["nbval-ignore-output"]
example = showcase(study.survey, "pedestrian", range_m=14)
sequence = study.sequences[example["sequence"]]
frame = example["frame"]
chirps = sequence.read(frame)  # (4 chirps, range, angle), complex
magnitude = np.sqrt(chirps[0].real ** 2 + chirps[0].imag ** 2)

# %% [markdown]
# The magnitude throws away the phase, and with it a strong clue. The wavelength is 3.9 mm. In 7.7 ms a walker covers a
# centimetre, so the phase of their echo changes completely from one chirp to the next. A lamp post's does not change at all.
# The mean of the four maps keeps what stands still, and their spread keeps what moves.

# %% tags=["nbval-ignore-output"]
still = np.abs(chirps.mean(axis=0))
moving = chirps.std(axis=0)

# %% tags=["hide-input", "nbval-ignore-output"]
fig, axes = plots.figure(1, 3, height=3.0, sharey=True)
panels = {"one chirp (Eq. 9)": magnitude, "what stands still": still, "what moves": moving}
for ax, (title, values) in zip(axes, panels.items(), strict=True):
    image = plots.range_angle(ax, values, title=title, vmax=0.2)
    plots.mark(ax, sequence.objects(frame))
plots.colourbar(image, axes, "magnitude")
page.figure(
    fig,
    "One frame, three ways. The mottled floor is mostly clutter: echoes of the ground and of things that stand still. If the radar stands still too, they cancel on the right and leave only the receiver's noise.",
    alt="Three maps of a frame with a pedestrian. The mottled background is strong in the first two and nearly gone in the third.",
)

# %% [markdown]
# The detector gets all four complex maps, so it can use this. A person who looks at Eq. 9 cannot. The concepts that
# people see in a map may therefore not be all that the network sees.
#
# ## The three classes
#
# Here is one object of each class, of its class's usual size.

# %% tags=["hide-input", "nbval-ignore-output"]
fig, axes = plots.figure(2, 3, height=5.0)
for (above, below), label in zip(axes.T, CLASSES, strict=True):
    where = showcase(study.survey, label)
    shown = study.sequences[where["sequence"]]
    at = where["frame"]
    plots.what_was_there(above, shown, at, study.data.scenes.get(shown.name), near=3.2, label=label)
    above.set_title(label)
    image = plots.range_angle(below, np.abs(shown.read(at)[0]), vmax=0.3)
    plots.mark(below, shown.objects(at))
    below.set_ylim(max(where["range_m"] - 7, 0.6), min(where["range_m"] + 7, 27.7))
    below.tick_params(labelleft=True)  # each panel has its own span of range
plots.colourbar(image, axes[1], "magnitude")
page.figure(
    fig,
    "Our version of the paper's Fig. 3: what was there, and its map. The top row shows the camera's image where the data have one. For a simulated scene it shows the scatterers from above, larger where they reflect more towards the radar, which lies below.",
    alt="A pedestrian, a cyclist and a car, each above its range-angle map.",
)

# %% [markdown]
# An echo is no outline of its object. It comes from the few parts that reflect towards the radar, and on a car those can lie metres from the label.
#
# How often does an object's depth show? [A later chapter](04_basic.ipynb) counts each echo's stripes by a rule, and we borrow its counts.

# %% tags=["nbval-ignore-output"]
several = (study.objects["striping"] > 1).groupby(study.objects["label"]).mean().reindex(CLASSES)
for label, share in several.dropna().items():
    print(f"{share:.0%} of the {label}s show more than one stripe")

# %% tags=["hide-input", "nbval-ignore-output"]
page.guard("a pedestrian is nearly always one stripe", several["pedestrian"], below=0.1)
page.guard("about half of the cars show several", several["car"], above=0.35, below=0.65)

# %% [markdown]
# A pedestrian is nearly always one stripe, and about half of the cars show several. So one frame is not much to go on.
#
# Nor is an echo steady. It is the sum of a few reflections whose phases keep
# shifting, so that they sometimes add up and sometimes cancel. This is called **fading**.

# %% tags=["hide-input", "nbval-ignore-output"]
fig, axes = plots.figure(3, 8, height=2.7)
for row_of_axes, label in zip(axes, CLASSES, strict=True):
    where = showcase(study.survey, label)
    shown = study.sequences[where["sequence"]]
    at = where["frame"]
    for ax, number in zip(row_of_axes, range(at - 7, at + 1), strict=True):
        plots.close_up(ax, np.abs(shown.read(number)[0]), where["range_m"], where["angle_rad"])
    row_of_axes[0].set_ylabel(label)
for i, ax in enumerate(axes[0]):
    ax.set_title(f"{1000 * i * sensor.FRAME_S:.0f} ms")
page.figure(
    fig,
    "The same three objects over eight frames. Within a quarter of a second, an echo can brighten or fade. Each patch is 6 m deep and about 45° wide, and all share one colour scale.",
    alt="Three rows of eight small maps, in which the brightness and the number of stripes change from frame to frame.",
)

# %% [markdown]
# ## The simulator
#
# ROD2021 is over 20 GB and may not be passed on, so by default this book runs on a simulator. It models a road user as 9 to 24
# point scatterers, with swinging limbs or turning wheels, and each reflects best in one direction. It adds clutter and noise
# to their *samples*, which then go through the chain that you built above.
#
# A simulator is useful only if its signals are as hard to read as real ones. We set its levels against figures that were
# measured on ROD2021, and did so before any network was trained on it.

# %% tags=["nbval-ignore-output"]
from radarxai.rangeangle.simulation.calibration import calibration_table

levels = calibration_table(scenes=20 if profile == "smoke" else 100)

# %% tags=["hide-input", "nbval-ignore-output"]
page.table(
    levels.drop(columns="kind"),
    "Signal levels. The simulated peaks are medians over random objects. The measured ones come from single objects in seven frames, and several are lower bounds.",
    save="rangeangle_levels",
    data="simulated, beside levels measured on ROD2021",
)
page.guard(
    "the levels agree within a factor of two", abs(np.log2(levels["ratio"][:-1])).max(), below=1
)
page.guard("the real maps vary more", levels["ratio"].iloc[-1], below=0.7)

# %% [markdown]
# The simulated levels lie within a factor of two of the measured ones, except in the last row: the real data set has more of the very bright echoes. (In one measured frame, a cyclist
# reached 1.0 at 13 m.)
#
# Look at the *measured* peaks. They fall with range, so much that a near pedestrian is seven times brighter than a far car. And at like range, these few peaks cannot rank the classes. Both will matter when we try to use brightness as a
# concept.
#
# The simulator has one great advantage over any recording. It can show the same moment again with one physical property changed
# and everything else, down to the noise, left as it was.

# %%
from dataclasses import replace

car = replace(random_scene(["car"], seed=5).movers[0], x_m=0, y_m=9, heading_rad=0.5)
original = replace(scene, movers=(car,))
variants = {
    "as drawn": original,
    "4 × the cross-section": original.vary("cross_section", 4),
    "half the length": original.vary("length_m", 0.5),
    "twice the reflectors": original.vary("reflectors", 2),
}

# %% tags=["hide-input"]
fig, axes = plots.figure(1, 4, height=2.4, sharey=True)
for ax, (title, variant) in zip(axes, variants.items(), strict=True):
    image = plots.range_angle(ax, np.abs(variant.maps(0)[0]), title=title, vmax=0.8)
    ax.set_xlim(-0.8, 0.8)
    ax.set_ylim(4, 14)
plots.colourbar(image, axes, "magnitude")
page.figure(
    fig,
    "One car, four times. The radar cross-section says how much power an object sends back, so four times as much doubles the magnitude. Half the length pulls the stripes together. Twice the reflectors share the same cross-section, and here they happen to give a fainter echo. The background is the same in every panel.",
    alt="Four maps of one car: as drawn, brighter, shallower, and with another pattern of stripes.",
    data="simulated",
)

# %% [markdown]
# ## Four sets of sequences
#
# A **sequence** is one unbroken recording. Its frames are near copies of each other, so a frame that is held out tells us nothing if
# its neighbours were trained on. We therefore split by whole sequences, into four parts. One trains the detector, one checks on it
# during training, one tests it, and the last supplies the examples of concepts.

# %% tags=["hide-input", "nbval-ignore-output"]
from collections import Counter

import pandas as pd

rows = []
for part, members in study.parts.items():
    counts = Counter(label for s in members for label in s.labels["label"])
    sizes = {"sequences": len(members), "frames": sum(len(s.frames) for s in members)}
    rows.append({"part": part} | sizes | {f"{label} labels": counts[label] for label in CLASSES})
page.table(
    pd.DataFrame(rows), "The four parts. No sequence is in two of them.", save="rangeangle_parts"
)
if study.data.notes:
    page.say(f"Not everything in the folder is used: {'; '.join(study.data.notes)}.")

# %% [markdown]
# The real set has 40 labelled sequences, most of half a minute. The simulated ones are many and short, since variety teaches a
# detector more than length does. We also simulate forty long ones, for [the chapters that discover concepts](07_centroids.ipynb). [Range-angle data](../../book/rod2021.md) explains how to run these chapters on the download.
#
# ## What we found
#
# **A range-angle map is sharp in range and blurred in angle, so every road user appears as one or more horizontal stripes.** That follows from having only eight antennas. By default, the maps here are simulated.
#
# A pedestrian is nearly always one stripe, and a car often several. Brightness is a poor guide to the class, since it depends on range and on fading. A frame's four complex chirps also separate what moves from what stands still, which one
# magnitude cannot.
#
# The [next chapter](02_detector.ipynb) trains a network to read these maps.
#
# ## Exercises

# %% [markdown]
# ```{exercise} How wide is a stripe?
# :label: maps-width
#
# *Derivation; easy; 10 minutes.*
#
# A stripe is 19 columns wide wherever it lies. How many degrees is that straight ahead, and how many at 40°? Where is a radar
# worse at separating two pedestrians?
#
# Set `ahead_deg` and `aside_deg`.
# ```
#
# ```{solution-start} maps-width
# :class: dropdown
# ```
#
# The columns are even in $\sin\theta$, and $d\theta = d(\sin\theta) / \cos\theta$. Seen from the side, the row of antennas looks
# shorter, and the resolution is worse: about 22°, or a little more if you convert the two edges exactly, as below.

# %%
half = np.array([-19, 19]) / 127  # half of the stripe, in the sine
ahead_deg = np.degrees(np.ptp(np.arcsin(half)))
aside_deg = np.degrees(np.ptp(np.arcsin(np.sin(np.radians(40)) + half)))
check("maps-width", ahead_deg, aside_deg)

# %%
print(f"{ahead_deg:.0f}° ahead, {aside_deg:.0f}° at 40°")


# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Sixteen columns are enough
# :label: maps-columns
#
# *Implementation; medium; 15 minutes.*
#
# Write `all_columns(kept)`, which rebuilds all 128 columns of a complex map from `kept = ours[:, ::8]`. The next chapter relies on this. Hint: a row
# is the FFT of eight numbers, padded with zeros.
# ```
#
# ```{solution-start} maps-columns
# :class: dropdown
# ```
#
# Every eighth value of an FFT of length 128 is the FFT of length 16 of the same eight numbers. Undo that one, and pad again.


# %%
def all_columns(kept):
    antennas = np.fft.ifft(np.fft.ifftshift(kept, axes=1))
    return np.fft.fftshift(np.fft.fft(antennas, 128), axes=1)


check("maps-columns", all_columns)

# %%
np.testing.assert_allclose(all_columns(ours[:, ::8]), ours, atol=1e-8)  # nothing was lost

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} A speed that stands still
# :label: maps-blind
#
# *Derivation; medium; 15 minutes.*
#
# The map of what moves is blind to any echo whose phase turns by whole cycles between two of the four chirps. At which speeds
# along the line of sight does that happen? Why does a walking person never vanish altogether?
#
# Set `blind_speed` to the lowest above zero, in m/s. The chirps are 7.68 ms apart and the wavelength is 3.89 mm.
# ```
#
# ```{solution-start} maps-blind
# :class: dropdown
# ```
#
# The path there and back must change by whole wavelengths: $2 v \cdot 7.68\ \text{ms} = k\lambda$. These **blind speeds** lie only
# 0.25 m/s apart, so four chirps cannot *measure* a speed. But a person's trunk, arms and legs all have different speeds, and
# they are never all blind at once.

# %%
blind_speed = 3.89e-3 / (2 * 7.68e-3)
check("maps-blind", blind_speed)

# %%
gap_s = 64 * sensor.CHIRP_S
for speed in np.array([1, 1.5, 2]) * sensor.WAVELENGTH_M / (2 * gap_s):
    ranges = 10 + speed * gap_s * np.arange(4)[:, None]
    spread = adc_to_map(sensor.echo(ranges, 0.0, 1.0)).std(axis=0)
    print(f"{speed:.3f} m/s: a point of height 1 leaves {spread.max():.1f}")

# %% [markdown]
# ```{solution-end}
# ```
