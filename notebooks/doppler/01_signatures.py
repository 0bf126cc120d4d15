# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
#   radarxai:
#     needs:
#     - recordings
# ---

# %% [markdown]
# # Micro-Doppler signatures
#
# A radar in a care home can notice a fall in the dark, through a blanket, and without filming anyone.
# It can because a person is not one target. Trunk, arms and legs each move at their own speed, and each
# leaves its own Doppler trace. Together the traces form a **micro-Doppler signature**.
#
# This part of the book rebuilds [Czerkawski, Clemente, Michie and Tachtatzis (2022)](../../book/references.md#the-papers),
# "the paper" from here on, which asks how a signature is best handed to a convolutional network. First
# we need the signatures (the paper's Section 4.1). How do raw chirps become a picture in which a fall looks different from sitting down?
#
# ```{admonition} In this chapter
# - You will take raw chirps to a Doppler-time map in three steps, write the short-time Fourier
#   transform, and learn to read the six activities, simulated and measured.
# - You need the [primer](../primer/01_chirps.ipynb).
# - It runs in about a minute on two cores.
# ```

# %% tags=["parameters"]
profile = "laptop"  # or "smoke" or "paper"
doppler_data = None  # simulated; or the path of a Glasgow folder or a recordings archive
seed = 0
device = "auto"

# %% tags=["nbval-ignore-output"]
import numpy as np
import pandas as pd

from radarxai import plots
from radarxai.coursework import check
from radarxai.experiments.doppler import DopplerStudy
from radarxai.progress import progress
from radarxai.results.page import Page
from radarxai.settings import Settings

settings = Settings(profile=profile, seed=seed, device=device, doppler_data=doppler_data)
study = DopplerStudy(settings)  # the data and the trained networks
page = Page(study.stamp)  # shows figures and tables, and says which data they rest on

# %% [markdown]
# ## One person, one recording
#
# The paper uses the Glasgow data set: 1,752 recordings of people who walk, sit down, stand up, pick
# something up, drink or fall. It takes 16 GB, so the book runs on a simulation of it unless you
# [give it the real one](../../book/data.md). The simulator moves a jointed body of 32 reflecting points
# through a room with furniture, wall echoes and noise. It has one advantage over any measurement: we
# know where every limb was.

# %%
from radarxai.doppler import simulate_scene

scene = simulate_scene("walking", seed=1)
samples = scene.samples()
print(
    f"{samples.shape[0]:,} chirps of {samples.shape[1]} samples; the first is {samples[0, 0]:.0f}"
)

# %% [markdown]
# ### Step 1: keep the ranges where people are
#
# The range FFT shows the walker going up and down the room, among furniture and walls that reflect
# as much as a person, or more. Echoes of things that stand still are called **clutter**. They are the same
# in every chirp, so subtracting the average chirp shows what moves. (We leave out bins 0 and 1. The samples
# are whole numbers around 2048, as the digitiser gives them, and that constant lands there.)

# %%
from scipy.signal import get_window

bins = np.arange(2, 40)
ranges = bins * scene.radar.range_bin_m
profiles = np.fft.fft(samples * get_window("hann", 128))[:, bins] / 128  # (chirps, range bins)
moving = profiles - profiles.mean(axis=0)

# %% tags=["hide-input"]
fig, axes = plots.figure(1, 2, height=2.6, sharey=True)
for ax, values, title in zip(
    axes, [profiles, moving], ["All echoes", "Average removed"], strict=True
):
    level = 20 * np.log10(np.abs(values[::20].T) / np.abs(profiles).max())
    image = ax.pcolormesh(np.arange(level.shape[1]) * 0.02, ranges, level, vmin=-50, vmax=0)
    ax.set(xlabel="time (s)", title=title)
axes[1].axhline(12, color="white", linestyle="--", lw=1)
axes[1].text(0.2, 12.4, "far end of the gate", color="white")
axes[0].set_ylabel("range (m)")
plots.colourbar(image, axes)
page.figure(
    fig,
    "Range against time. The bright V is the walker, coming closer and turning back. The haze beyond it is made of echoes that also bounced off a wall.",
    alt="Two range-time maps. Horizontal bands of clutter cross a V-shaped track in the first; the second shows the track and its ghosts.",
    data="simulated",
)

# %% [markdown]
# To tell *what* someone does, we need not know *where*. So we add up the complex values of the bins from
# 0.75 to 12 m, the **range gate**. Each chirp shrinks to one complex number, and the recording to one
# **slow-time signal** of a thousand values a second.
#
# There is a trap here. One echo spreads over about three bins, which are in step at the middle of the chirp. But the FFT measures phase from its start, and by then bin $k$ is
# $k/2$ turns away: a factor of $(-1)^k$. A plain sum would cancel the neighbours, so we flip every second bin. As in the primer, we then conjugate to make approaching positive.

# %%
from radarxai.doppler.radar import slow_time

gate = (ranges >= 0.75) & (ranges <= 12)
gated = (profiles * (-1.0) ** bins)[:, gate].sum(axis=1).conj()
np.testing.assert_allclose(gated, slow_time(samples, radar=scene.radar), rtol=1e-5, atol=1e-3)

# %% [markdown]
# ### Step 2: remove what stands still
#
# The clutter is still in that signal. Subtracting the average served for a picture, but it fails when
# the clutter drifts. So we use a high-pass filter that
# blocks everything slower than 3.75 Hz, or 10 cm/s.

# %%
from radarxai.doppler.transform import remove_clutter

rate = scene.radar.chirp_rate_hz
signal = remove_clutter(gated, sample_rate_hz=rate)
print(f"{len(signal):,} complex values at {rate:.0f} Hz")


# %% [markdown]
# ### Step 3: a Fourier transform that slides
#
# One FFT of the whole signal would say which speeds occurred, but not when. So we cut out a short
# piece, transform it, move on a little and repeat. The paper's pieces last 0.2 s, about a third of a
# step, and start 10 ms apart. This is the **short-time Fourier transform** (STFT):
#
# $$z(f, t) = \sum_n x[n]\; w[n - t f_s]\; e^{-2\pi \mathrm{j} f n / f_s}.$$
#
# In words: fade out all of the signal $x$ except around time $t$, with the window $w$; turn it backwards
# at the frequency $f$; and add up. Only what was turning at about $f$ survives the sum. The sample rate
# is $f_s$.


# %%
def my_stft(signal, frequencies, window=200, hop=10):
    taper = get_window("blackman", window) / get_window("blackman", window).sum()
    padded = np.pad(signal, window // 2)
    columns = []
    for centre in range(0, len(signal), hop):
        n = np.arange(window) + centre - window // 2  # the samples under the window
        backwards = np.exp(-2j * np.pi * np.outer(frequencies, n) / rate)
        columns.append(backwards @ (padded[centre : centre + window] * taper))
    return np.column_stack(columns)  # (frequencies, times)


# %% [markdown]
# The package has a faster version. We check that it gives the same, and use it from now on.

# %%
from radarxai.doppler.transform import doppler_axis, stft

rows = doppler_axis(200, 128)  # 128 frequencies from -200 Hz up: nobody here exceeds 5 m/s
spectra = stft(signal, sample_rate_hz=rate, doppler_hz=rows, window=200, hop=10)
np.testing.assert_allclose(my_stft(signal, rows), spectra, rtol=1e-5, atol=1e-3)
print(spectra.shape, "= (Doppler, time)")

# %% [markdown]
# The result is a **Doppler-time map**, and a picture of its magnitude is a **spectrogram**. Because the
# scene is simulated, we can test it. We take the true positions of the pelvis and one ankle, turn their
# speeds into Doppler with $2v/\lambda$, and draw them on top.

# %%
from radarxai.doppler.simulation.activities import FRAME_RATE_HZ
from radarxai.doppler.simulation.scenes import ANTENNA_M


def true_doppler(scene, joint):
    distance = np.linalg.norm(scene.joints[joint] - ANTENNA_M, axis=1)
    return -2 * np.gradient(distance) * FRAME_RATE_HZ / scene.radar.wavelength_m


# %% tags=["hide-input"]
span = plots.MapAxes(len(signal) / rate, 200)
fig, ax = plots.figure(height=3.0)
plots.colourbar(plots.draw_map(ax, spectra, span), ax)
for joint, shade in [("pelvis", "black"), ("left ankle", "#D55E00")]:
    doppler = true_doppler(scene, joint)
    ax.plot(np.arange(len(doppler)) / FRAME_RATE_HZ, doppler, color=shade, lw=1.1, label=joint)
ax.set_ylim(-200, 196)
fig.legend(loc="outside upper center", ncols=2)
page.figure(
    fig,
    "The spectrogram of the walk, under the true Doppler of two joints. The left ankle explains every second spike, and the right one the rest.",
    alt="A walking spectrogram. A black curve for the pelvis follows the bright band, and an orange curve for the left ankle follows every second spike.",
    data="simulated",
)

# %% [markdown]
# Two things in the picture are not body parts. The faint ripples on the far side of zero are echoes by way of the back wall, from which the walker is moving the other way.
# The straight lines are **hum**: steady tones from lamps and from the receiver.
#
# ## How long a window?
#
# A short window tells when, and a long window tells how fast. No window does both: the blur in
# frequency is a few times one over its length.

# %% tags=["hide-input", "nbval-ignore-output"]
fig, ax = plots.figure(height=2.8)


def draw_window(window):
    ax.clear()
    values = stft(signal[:4000], sample_rate_hz=rate, doppler_hz=rows, window=window, hop=16)
    return plots.draw_map(ax, values, plots.MapAxes(4, 200))


plots.colourbar(draw_window(200), ax)
page.slider(
    fig,
    draw_window,
    {f"window of {n / rate:g} s": n for n in (16, 32, 64, 128, 200, 400, 1000)},
    "The first four seconds of the walk. Move the slider: a short window smears the speeds, a long one smears the steps, and the paper's 0.2 s shows both.",
    alt="The spectrogram of a walk, which blurs vertically for a short window and horizontally for a long one.",
    start=4,
    data="simulated",
)

# %% [markdown]
# ## Reading the six activities
#
# Apart from hum and wall echoes, each trace is a body part moving towards the radar (above zero) or away from it (below).
# We simulate each activity once, and take it through the three steps.

# %%
from radarxai.doppler import ACTIVITIES


def signature(scene):
    signal = remove_clutter(scene.slow_time(), sample_rate_hz=rate)[:5000]  # the first 5 s
    return stft(signal, sample_rate_hz=rate, doppler_hz=rows, window=200, hop=20)


scenes = {name: simulate_scene(name, seed=1) for name in progress(ACTIVITIES, "activities")}
signatures = {name: signature(scenes[name]) for name in ACTIVITIES}

# %% tags=["hide-input"]
fig, axes = plots.figure(4, 3, height=6.4, height_ratios=[1, 1.25] * 2)
for i, activity in enumerate(ACTIVITIES):
    top, bottom = axes[2 * (i // 3) : 2 * (i // 3) + 2, i % 3]
    example = scenes[activity]
    image = plots.draw_map(bottom, signatures[activity], plots.MapAxes(5, 200))
    frames = [100, 200, 700] if activity == "falling" else range(100, 1000, 160)
    for frame in frames:  # draw each pose over its own moment
        at = {
            name: p - [example.joints["pelvis"][frame, 0], 0, 0]
            for name, p in example.joints.items()
        }
        at = {name: p * [0.75, 1, 1] + [frame / FRAME_RATE_HZ, 0, 0] for name, p in at.items()}
        plots.skeleton(top, at, frame, color=plots.colour(activity, list(ACTIVITIES)))
    top.set(xlim=(0, 5), ylim=(-0.1, 2.0), title=activity)
    top.set_axis_off()
plots.colourbar(image, axes, shrink=0.5)
page.figure(
    fig,
    "The six activities, with the pose drawn above each map at a few moments. The radar is to the left of each figure.",
    alt="Six rows of stick figures, each over its spectrogram: walking, sitting down, standing up, picking up, drinking and falling.",
    data="simulated",
)

# %% [markdown]
# Walking never stops, and a fall is one burst, faster than anything else done on the spot. The other four
# all lean towards the radar and straighten again, so they all go positive and then negative. Standing up is
# sitting down played backwards: the hips move forward in one and back in the other. Picking up and drinking
# are the hard pair, since a cup on a low table is picked up just like anything else.
#
# ## The data set
#
# So far we have seen one tidy example of each activity. The networks get the whole data set below. In the
# simulated one, people differ in height, pace, style and the way they face, and start when they like.

# %% tags=["nbval-ignore-output"]
recordings = study.recordings
table = pd.DataFrame(
    {"class": recordings.label, "group": recordings.group, "s": recordings.duration_s}
)
summary = table.groupby("class").agg(
    recordings=("class", "size"), groups=("group", "nunique"), seconds=("s", "mean")
)

# %% tags=["hide-input", "nbval-ignore-output"]
page.table(
    summary.loc[recordings.classes].reset_index().dropna(axis=1).round(1).astype(str),
    "Each class's recordings, the groups (people, in Glasgow data) that they come from, and their mean length.",
    save="doppler_classes",
)
for line in recordings.dropped:
    page.say(f"Dropped {line}.")

# %% [markdown]
# `doppler_time` runs the steps above on any recordings and makes square maps of them. It first cuts
# every recording to the median length, keeping the busiest stretch. This part's
# [final chapter](07_choices.ipynb) shows what goes wrong otherwise. Like the paper, it sums all range bins in place of our gate. That raises the noise floor, as we show below.

# %% tags=["nbval-ignore-output"]
from radarxai.doppler import Transform, doppler_time

rng = np.random.default_rng(seed)
shown = recordings.classes[:6]
chosen = [rng.choice(np.flatnonzero(recordings.label == name), 4, replace=False) for name in shown]
maps = doppler_time(recordings, Transform(size=128), index=np.concatenate(chosen)).values

# %% tags=["hide-input", "nbval-ignore-output"]
fig, axes = plots.figure(4, len(shown), height=5.2, sharex=True, sharey=True)
for k, (ax, values) in enumerate(zip(axes.T.flat, maps, strict=True)):
    title = shown[k // 4] if k % 4 == 0 else ""
    image = plots.draw_map(ax, values, plots.map_axes(recordings), title=title)
plots.colourbar(image, axes, shrink=0.6)
page.figure(
    fig,
    "Four recordings of each class (at most six classes), drawn at random.",
    alt="A grid of spectrograms with four random examples in a column for each class.",
)

# %% [markdown]
# Walks and falls stand out in every row. The four slower activities are small shapes near zero Doppler, and are much harder to tell apart.
#
# ## Beside the measured data
#
# Is the simulation like the real thing? We have spectrograms of 1,588 of the Glasgow recordings, as magnitudes only, and
# [not processed as in the paper](../../book/measured.md). We may not pass on the recordings, but we can show their averages.
# Here is each class's mean level over the noise floor, for this run's data and, from a stored run, for the measured data.

# %% tags=["nbval-ignore-output"]
from radarxai.results.folder import kept_table


def mean_level(name):
    """In dB over each map's median, as (128 rows, 32 columns)."""
    index = np.flatnonzero(recordings.label == name)
    magnitude = np.abs(doppler_time(recordings, Transform(size=128), index=index).values) + 1e-20
    over_floor = 20 * np.log10(magnitude / np.median(magnitude, axis=(1, 2), keepdims=True))
    return pd.DataFrame(over_floor.reshape(-1, 128, 32, 4).mean(axis=(0, 3)))


levels = {name: mean_level(name) for name in progress(shown, "classes")}
means = pd.concat(levels, names=["class", "row"])
page.save(means.reset_index(), "doppler_means")
measured_means = kept_table("glasgow-magnitude", "doppler_means").set_index(["class", "row"])

# %% tags=["hide-input", "nbval-ignore-output"]
fig, axes = plots.figure(2, 6, height=3.8, sharey="row")
for ax, name in zip(axes[0], shown, strict=False):
    plots.draw_map(
        ax, means.loc[name].values, plots.map_axes(recordings), "linear", title=name, vmax=30
    )
for ax, name in zip(axes[1], ACTIVITIES, strict=True):
    turned = np.roll(measured_means.loc[name].values[::-1], 1, axis=0)  # approaching is up
    image = plots.draw_map(ax, turned, plots.MapAxes(5, 500), "linear", title=name, vmax=30)
    ax.set_ylim(-200, 200)
axes[0, 0].set_ylabel(f"This run\n{axes[0, 0].get_ylabel()}")
axes[1, 0].set_ylabel("Measured\nDoppler (Hz)")
plots.colourbar(image, axes, "dB over the floor")
page.figure(
    fig,
    "The mean spectrogram of each class. The measured ones count receding as positive, and are turned over here.",
    alt="Two rows of six blurred spectrograms. In both, walking is a broad band, a fall a tall burst, and drinking the narrowest.",
    data=f"above, {study.stamp.data}; below, measured: Glasgow magnitudes",
)

# %% [markdown]
# In both rows walking fills the whole five seconds, a fall is a tall burst, and drinking stays nearest to zero. Sitting down leans below zero and standing up above it.
#
# The main differences come from the processing. The measured maps keep their clutter, as a bright line at zero. And our walks approach and then recede, because we cut them round the strongest echo, where the walker turns near the radar. The measured ones are cut round the middle of the recording, and on average recede first.
#
# To put a number on the likeness, we take each class's mean level at 40 to 90 Hz from zero, clear of the clutter and the hum.


# %% tags=["nbval-ignore-output"]
def fast_level(means, band_hz):
    hz = np.abs(doppler_axis(band_hz, 128))
    fast = (hz > 40) & (hz < 90)
    return pd.Series({name: means.loc[name].values[fast].mean() for name in ACTIVITIES})


fast = pd.DataFrame({"measured": fast_level(measured_means, 500)})
if doppler_data is None:
    fast["simulated"] = fast_level(means, 200)

# %% tags=["hide-input", "nbval-ignore-output"]
page.table(
    fast.round(1).astype(str).rename_axis("class").reset_index(),
    "The mean level at 40 to 90 Hz from zero Doppler, in dB over the noise floor.",
    data="as each column says; the measured data are the Glasgow magnitudes",
)
for _, level_db in fast.items():
    slow = level_db.drop(["walking", "falling"])
    page.guard("walking is the strongest", level_db["walking"] - level_db["falling"], above=0)
    page.guard("falling comes next", level_db["falling"] - slow.max(), above=0)
if doppler_data is None:
    page.guard(
        "the simulated levels are lower", (fast["measured"] - fast["simulated"]).min(), above=0
    )

# %% [markdown]
# In both, walking is the strongest there, falling comes next, and the four slow activities are faint. But the simulated echoes stand less far above the noise: the slow ones vanish in it, at about −1 dB,
# which is what noise alone averages on this scale. [A later chapter](../beyond/06_transfer.ipynb) puts the likeness to a harder test.
#
# ## The gate, or all bins?
#
# The paper does not use a gate. It says that "all range bins" are summed. Summing all 128 bins of a plain FFT is the inverse FFT at
# time zero, so it returns the chirp's first sample, times 128, and discards the other 127.

# %%
all_bins = np.fft.fft(samples).sum(axis=1)
np.testing.assert_allclose(all_bins, 128 * samples[:, 0], rtol=1e-5)  # the first sample, scaled

# %% [markdown]
# What does that cost? We make the walk's map both ways, and read the noise floor from the outermost rows, where nothing moves.

# %%
literal = remove_clutter(all_bins.conj(), sample_rate_hz=rate) / 128
whole_band = {"sample_rate_hz": rate, "doppler_hz": doppler_axis(500, 200), "window": 200}
from_all = stft(literal, **whole_band, hop=40)
from_gate = stft(signal, **whole_band, hop=40)
extra_db = 20 * np.log10(np.median(np.abs(from_all[:20])) / np.median(np.abs(from_gate[:20])))

# %% tags=["hide-input"]
fig, axes = plots.figure(1, 2, height=2.4, sharey=True)
for ax, values, title in zip(
    axes, [from_all, from_gate], ["All bins", "0.75 to 12 m"], strict=True
):
    image = plots.draw_map(ax, values, plots.MapAxes(span.duration, 500), title=title, vmin=-70)
plots.colourbar(image, axes)
page.figure(
    fig,
    f"The walk over the whole Doppler band, with a wider colour scale. One sample still holds every echo, but also the noise of every range: its floor is {extra_db:.0f} dB higher.",
    alt="Two nearly equal walking spectrograms. The one from all bins has a brighter noise floor.",
    data="simulated",
)
page.guard("all bins raise the floor by about 6 dB", extra_db, above=4, below=8)

# %% [markdown]
# A designer should use the gate. But we are rebuilding a paper, and its tables come out [nearer to the published ones](07_choices.ipynb) if we take it at its word. So this part's data set sums all bins.
#
# The paper also speaks of a "128-bin" window of 0.2 s, which at 1,000 chirps a second has 200 samples. We keep the 0.2 s and evaluate it at 128 frequencies within ±200 Hz.
# [All our choices](../../book/choices.md) are listed on one page.
#
# ## What we found
#
# **A range gate, a clutter filter and an STFT turn a million raw samples into one small map, in which each moving body part leaves a trace.**
#
# A trace lies at $2v/\lambda$, and approaching is positive. Our recordings are simulated. Averaged over a class, they have the shapes of the measured Glasgow ones, over a higher noise floor.
#
# The map is complex, and every picture here showed its magnitude only. The [next chapter](02_formats.ipynb) looks at the phase.
#
# ## Exercises

# %% [markdown]
# ```{exercise} How fast is a fall?
# :label: signatures-speed
#
# *Interpretation; easy; 5 minutes.*
#
# Read the highest Doppler frequency of the fall from the figure of the six activities, and convert it to
# a speed. Compare it with the head's top speed towards the radar: `true_doppler` of the joint `"crown"` in `simulate_scene("falling", seed=1)`. Why can the picture show more than that?
# ```
#
# ```{solution-start} signatures-speed
# :class: dropdown
# ```
#
# Divide by 38.7 Hz per m/s. The bright part ends near the head's Doppler. The faint part beyond it comes
# from echoes that cross the room twice and meet the body twice, which doubles their Doppler shift.

# %%
head = true_doppler(simulate_scene("falling", seed=1), "crown").max()
print(f"the head reaches {head:.0f} Hz, or {head * scene.radar.wavelength_m / 2:.1f} m/s")


# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} The usual spectrogram
# :label: signatures-fft
#
# *Implementation; medium; 20 minutes.*
#
# Most libraries take an FFT of each piece. Write `spectrogram(signal, window, hop)` that way. Cut pieces of `window` samples that start at 0, `hop`, `2 * hop` and so on,
# for as long as they fit. Taper each with `np.hanning(window)`. Return the magnitudes as (Doppler, time), with zero Doppler in the middle row.
# ```
#
# ```{solution-start} signatures-fft
# :class: dropdown
# ```
#
# `fftshift` must act on the Doppler axis alone. The rows now span the whole ±500 Hz, most of it empty, which is why our `stft` takes a list of frequencies.


# %%
def spectrogram(signal, window, hop):
    pieces = [signal[i : i + window] for i in range(0, len(signal) - window + 1, hop)]
    spectra = np.fft.fft(np.array(pieces) * np.hanning(window))  # (time, Doppler)
    return np.abs(np.fft.fftshift(spectra, axes=1)).T


check("signatures-fft", spectrogram)

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Falling sideways
# :label: signatures-aspect
#
# *Implementation; medium; 10 minutes.*
#
# `Person(aspect=...)` turns a person away from the radar, in radians. Import it from `radarxai.doppler.simulation.activities`, and pass it as the second argument of `simulate_scene`. Simulate a fall at 0, 45 and 90
# degrees and find the head's highest Doppler frequency. What follows for mounting a fall detector?
# ```
#
# ```{solution-start} signatures-aspect
# :class: dropdown
# ```
#
# Only motion along the line of sight counts. Across the beam, the head shows a fraction of its speed,
# which is a reason to mount the radar high, or to use two.

# %%
from radarxai.doppler.simulation.activities import Person

for degrees in (0, 45, 90):
    fall = simulate_scene("falling", Person(aspect=np.radians(degrees)), seed=1)
    print(f"{degrees:2} degrees: {np.abs(true_doppler(fall, 'crown')).max():.0f} Hz")

# %% [markdown]
# ```{solution-end}
# ```
