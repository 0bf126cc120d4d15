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
# # Input formats
#
# A convolutional network takes real numbers, and a Doppler-time map is complex. Nearly everyone settles
# this by keeping the magnitude and dropping the phase, which is half of the numbers. The paper's Section
# 3 lists the alternatives. Several of them hold the same information, so an ideal learner would
# not care which it got. What does each show of the person, and why might a real network care?
#
# ```{admonition} In this chapter
# - You will build the five representations and eleven formats, unwrap a phase by hand, and find out
#   what the unwrapped phase of a signature carries.
# - You need [Micro-Doppler signatures](01_signatures.ipynb).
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
study = DopplerStudy(settings)
page = Page(study.stamp)

# %% [markdown]
# ## Two ways to write one number
#
# Say that one pixel holds $z = -3 + 4\mathrm{j}$. We can give the network its **rectangular** parts, $-3$ and $4$,
# or its **polar** parts, the magnitude $5$ and the phase $127°$:
#
# $$z = \operatorname{Re} z + \mathrm{j} \operatorname{Im} z = |z|\, e^{\mathrm{j}\varphi}.$$
#
# Now let the person stand 6.5 mm further back. That is a quarter of a turn of phase, and nothing that
# should change what we call the activity.

# %%
for z in (-3 + 4j, (-3 + 4j) * -1j):
    print(
        f"real {z.real:+.0f}, imaginary {z.imag:+.0f}, magnitude {abs(z):.0f}, phase {np.angle(z, deg=True):.0f}"
    )


# %% [markdown]
# Three of the four numbers have changed. The magnitude ignores such shifts by construction. A network that
# is given any of the others has to *learn* to ignore them, from a few hundred examples. Whatever is
# useful in the phase must lie in how it changes from pixel to pixel.
#
# ## Wrapping and unwrapping
#
# `np.angle` reports a phase between $-\pi$ and $\pi$. A phase that keeps turning therefore falls off one
# end and comes back at the other: it **wraps**. To a convolution, each wrap is a sharp edge, although
# nothing has happened there.
#
# **Unwrapping** undoes this. It assumes that the true phase never moves by more than half a turn between
# neighbours, and adds whole turns until that holds.


# %%
def my_unwrap(phase):
    """Unwrap along the last axis, which is time."""
    steps = np.diff(phase, prepend=phase[..., :1])
    jumps = np.round(steps / (2 * np.pi))  # -1, 0 or 1 whole turns
    return phase - 2 * np.pi * np.cumsum(jumps, axis=-1)


time = np.arange(200) / 100
true_phase = 4 * np.pi * (1 - np.cos(np.pi * time))  # four turns forward, then four back
wrapped = np.angle(np.exp(1j * true_phase))
np.testing.assert_allclose(my_unwrap(wrapped), true_phase, atol=1e-9)  # recovered
np.testing.assert_allclose(my_unwrap(wrapped), np.unwrap(wrapped), atol=1e-9)  # as NumPy does it

# %% tags=["hide-input", "nbval-ignore-output"]
fig, axes = plots.figure(1, 2, height=2.5, sharey=True)


def draw_unwrapping(step):
    views = {"Wrapped": wrapped[::step], "Unwrapped": my_unwrap(wrapped[::step])}
    for ax, (title, values) in zip(axes, views.items(), strict=True):
        ax.clear()
        ax.plot(time, true_phase / (2 * np.pi), color="#bbbbbb", label="true phase")
        ax.plot(time[::step], values / (2 * np.pi), "o-", ms=2.5, lw=0.5)
        ax.set(title=title, xlabel="time (s)", ylim=(-2.2, 4.3))
    axes[0].set_ylabel("phase (turns)")
    axes[0].legend(loc="upper right")


page.slider(
    fig,
    draw_unwrapping,
    {f"a value every {10 * step} ms": step for step in (1, 3, 5, 7, 8, 9, 12, 16)},
    "Unwrapping restores the phase if it is sampled finely enough. Move the slider to 80 ms, where a step first exceeds half a turn. The curve still has no jumps, but it is wrong.",
    alt="A sawtooth of wrapped phase beside its unwrapped version, which follows the true arch only while the samples are close.",
    data="simulated",
)

# %% [markdown]
# That failure matters to us. The STFT of a 5 s recording has 500 columns, and the network's input keeps
# only 64 or 128. So we unwrap first and pick the columns afterwards. We pick them and do not average
# them, because numbers that point in different directions cancel.
#
# So unwrapped phase has counted the turns *between* the picked columns, which no other representation sees.
# A [later chapter](07_choices.ipynb) measures what that is worth.
#
# ## The five representations
#
# We now have five real pictures of one complex map, its **representations**. The paper marks wrapped phase with W and unwrapped phase with U.

# %% tags=["nbval-ignore-output"]
from radarxai.doppler import Transform, doppler_time
from radarxai.doppler.formats import FORMATS, REPRESENTATIONS, representations

recordings = study.recordings
shown = list(dict.fromkeys([recordings.classes[i] for i in (0, 1, -1)]))
index = [np.flatnonzero(recordings.label == name)[0] for name in shown]
pictures = representations(doppler_time(recordings, Transform(size=128), index=index))

# %% tags=["hide-input", "nbval-ignore-output"]
scales = dict(zip(REPRESENTATIONS, ["signed", "signed", "linear", "phase", "signed"], strict=True))
fig, axes = plots.figure(len(shown), 5, height=1.1 + 1.3 * len(shown), sharex=True, sharey=True)
for column, name in zip(axes.T, REPRESENTATIONS, strict=True):
    column[0].set_title(name)
    for row, ax in enumerate(column):
        if name not in pictures:
            ax.text(0.5, 0.5, "not testable", ha="center", transform=ax.transAxes)
            continue
        values = pictures[name][row]
        if not name.startswith("Phase"):
            values = values / np.abs(pictures["Magnitude"][row]).max()
        limits = {"signed": (-0.3, 0.3), "linear": (0, 0.5), "phase": (-np.pi, np.pi)}[scales[name]]
        if name == "Phase (U)":
            limits = np.percentile(np.abs(pictures[name]), 99) * np.array([-1, 1])
        image = plots.draw_map(
            ax,
            values,
            plots.map_axes(recordings),
            scales[name],
            title=ax.get_title(),
            vmin=limits[0],
            vmax=limits[1],
        )
    if name in pictures:
        unit = "radians" if name.startswith("Phase") else "share of the peak"
        fig.colorbar(image, ax=column, location="bottom", label=unit, aspect=10, pad=0.02)
for ax, name in zip(axes[:, -1], shown, strict=True):
    ax.text(1.04, 0.5, name, rotation=270, va="center", transform=ax.transAxes)
page.figure(
    fig,
    "The five single-channel representations, as in the paper's Fig. 1, for one recording a row. The scales are linear, as the networks get them.",
    alt="A grid of real part, imaginary part, magnitude, wrapped phase and unwrapped phase for up to three recordings.",
)

# %% [markdown]
# Three things to notice (unless you gave an archive that keeps only magnitudes):
#
# - **Real and imaginary** are the magnitude's outline, filled with a pattern of signs that looks random.
# - **Wrapped phase** looks the same where there is only noise as where there is a person, because a faint echo's
#   phase is as large as a strong one's. The eye finds no signature in it.
# - **Unwrapped phase** has long horizontal streaks, since each pixel adds to all that came before it in
#   its row. In the simulation some streaks come in strong pairs, blue above red. Some flank the walker.
#   Others flank the [hum](01_signatures.ipynb), which is too faint to see in the magnitude. The next section explains why.
#
# ## What does unwrapped phase measure?
#
# Take a pure tone of 50 Hz. Our bell-shaped (Blackman) window of 0.2 s lets in echoes up to 3 / 0.2 s = 15 Hz away, so the rows for 44 and 56 Hz pick it up as well. Each row
# turns the signal backwards at its own frequency $f$. What is left turns at the difference, so the
# phase in that row follows
#
# $$\frac{d\varphi}{dt} = 2\pi\,(f_{\text{echo}} - f).$$
#
# In words: **a row's phase rises while the strongest echo nearby lies above it, and falls while it lies
# below.**

# %%
from radarxai.doppler.transform import doppler_axis, remove_clutter, stft

tone = np.exp(2j * np.pi * 50 * np.arange(2000) / 1000)
rows = np.array([44.0, 50.0, 56.0])
phase = my_unwrap(np.angle(stft(tone, sample_rate_hz=1000, doppler_hz=rows, window=200, hop=10)))
for row, turned in zip(rows, (phase[:, 150] - phase[:, 50]) / (2 * np.pi), strict=True):
    print(f"the row at {row:.0f} Hz turns {turned:+z.1f} times in a second")

# %% [markdown]
# The rule does not ask how strong the echo is. It works as well for a faint hand as for the trunk, so
# long as the echo beats the noise and any other echo within about 15 Hz. We can see it at work by taking the slope of a signature's unwrapped
# phase.

# %%
from radarxai.doppler import simulate_scene

fall = remove_clutter(simulate_scene("falling", seed=1).slow_time(), sample_rate_hz=1000)
spectra = stft(fall, sample_rate_hz=1000, doppler_hz=doppler_axis(200, 128), window=200, hop=10)
unwrapped = my_unwrap(np.angle(spectra))
offset_hz = (unwrapped[:, 20:] - unwrapped[:, :-20]) / (2 * np.pi * 0.2)  # the slope over 0.2 s

# %% tags=["hide-input"]
from scipy.ndimage import uniform_filter1d

span = plots.MapAxes(5, 200)
fig, axes = plots.figure(1, 3, height=3.0, sharey=True)
smooth = np.pad(uniform_filter1d(offset_hz, 7, axis=0), ((0, 0), (10, 10)))
panels = [
    (spectra, "dB", "Magnitude", "dB below the peak"),
    (unwrapped / (2 * np.pi), "signed", "Unwrapped phase", "turns"),
    (smooth, "signed", "Its slope, over 7 rows", "Hz"),
]
for ax, (values, scale, title, unit) in zip(axes, panels, strict=True):
    image = plots.draw_map(ax, values, span, scale, title=title)
    fig.colorbar(image, ax=ax, location="bottom", label=unit)
page.figure(
    fig,
    "A fall. The slope is negative (blue) above each echo and positive (red) below it. Unwrapped phase is the running total of the slope, so three faint but steady lines of hum leave a larger mark in it than the fall does.",
    alt="The spectrogram of a fall, its unwrapped phase with pairs of blue and red streaks, and the slope of that phase, blue above the fall and red below.",
    data="simulated",
)

# %% [markdown]
# So unwrapped phase is a second, indirect view of where the echoes are. It grows with how long an echo lasts and ignores how strong it is, which is why the hum stands out.
#
# Our simulated hum is [1 to 5 dB above the measured hum](../../book/data.md#the-simulator), so we check that it does not decide the picture. We simulate the same recordings without it, and average the unwrapped phase over each class.

# %% tags=["nbval-ignore-output"]
from radarxai.doppler import ACTIVITIES

turns = {}
for version, hum in progress([("with hum", True), ("without", False)], "data sets"):
    simulated = study.simulated(hum=hum)
    turns[version] = doppler_time(simulated, Transform(size=64)).unwrapped / (2 * np.pi)
mean_turns = {
    (version, name): turns[version][simulated.label == name].mean(axis=0)
    for version in turns
    for name in ACTIVITIES
}
from_hum = 1 - np.mean(turns["without"] ** 2) / np.mean(turns["with hum"] ** 2)

# %% tags=["hide-input", "nbval-ignore-output"]
page.say(f"The hum supplies {from_hum:.0%} of the power of the unwrapped phase.")
page.guard("the hum supplies a large part of the power", from_hum, above=0.15, below=0.8)
fig, axes = plots.figure(2, 6, height=3.6, sharex=True, sharey=True)
for row, version in zip(axes, turns, strict=True):
    for ax, name in zip(row, ACTIVITIES, strict=True):
        average = mean_turns[version, name]
        title = name if version == "with hum" else ""
        image = plots.draw_map(ax, average, span, "signed", title=title, vmin=-6, vmax=6)
    row[0].set_ylabel(f"{version}\nDoppler (Hz)")
plots.colourbar(image, axes, "turns")
page.figure(
    fig,
    "The mean unwrapped phase of each class. The hum's stripes are alike in every class, except where a walk or a fall covers them. Most of what differs lies round zero Doppler, and stays when the hum is gone.",
    alt="Two rows of six red and blue maps. The upper row has three pairs of stripes that the lower lacks. Each class has its own pattern near the middle.",
    data="simulated",
)
far = np.abs(doppler_axis(200, 64)) > 40
marks = {name: np.abs(mean_turns["without", name][far]).mean() for name in ACTIVITIES}
for name in ("walking", "falling"):
    page.guard(f"{name} marks rows far from zero", marks[name] / marks["drinking"], above=1.5)

# %% [markdown]
# Unwrapped phase records **how far from zero the echoes reached, and for how long.** A walk keeps turning the phase of rows far from zero, so its mark grows all the time.
# A fall turns that of many rows once, and the running total keeps the mark. The slow activities mark only the rows near zero.
#
# So unwrapped phase should be useful alone. But the magnitude shows the same echoes, so it need not add anything. The next two chapters test both.
#
# ## The eleven formats
#
# A **format** is a choice of representations, stacked like the colour channels of a photograph. *Pol-Rect* is polar and rectangular together.

# %% tags=["hide-input"]
ticks = [
    {"format": name} | {r: "●" * (r in used) for r in REPRESENTATIONS}
    for name, used in FORMATS.items()
]
complete = [
    "yes" if {"Real", "Imaginary"} <= set(used) or (len(used) == 2 and "Magnitude" in used) else ""
    for used in FORMATS.values()
]
page.table(
    pd.DataFrame(ticks).assign(**{"whole map?": complete}),
    "The paper's formats. From six of them the complex map can be rebuilt exactly.",
    save="doppler_formats",
    data="the paper's definitions",
)

# %% [markdown]
# The paper does not say how it scales them. We follow a common habit: each map is divided by its own peak, and the phase stays in radians. Here is the typical
# size, or root mean square (rms), that this leaves each representation with.

# %% tags=["nbval-ignore-output"]
from radarxai.doppler.formats import channel_scale, stack

some = study.maps(study.split().train[::10])
sizes = pd.Series(
    channel_scale(stack(representations(some), study.channels)).ravel(), study.channels, float
)

# %% tags=["hide-input", "nbval-ignore-output"]
page.table(
    sizes.to_frame().T,
    "The median rms of a map, over a tenth of the training set.",
    save="doppler_scales",
)
if study.has_phase:
    page.guard("the phase is much larger", sizes["Phase (W)"] / sizes["Magnitude"], above=10)

# %% [markdown]
# The phases are more than ten times as large as the magnitude, most of whose pixels are nearly zero. The [next chapter](03_single.ipynb) shows what that does to a network that gets both.
#
# ## Noise at 0 dB
#
# The paper tests every network a second time with noise added at a **signal-to-noise ratio** (SNR) of 0 dB:
#
# $$\text{SNR} = 10 \log_{10} \frac{\text{mean power of the signal}}{\text{mean power of the noise}}.$$
#
# The **power** of a sample is its magnitude squared. At 0 dB the noise is as powerful as the signal. We add it to the slow-time signal, where a receiver's
# own noise would be, and compute all the representations afterwards.

# %%
from radarxai.doppler.transform import add_noise

noisy = add_noise(fall, snr_db=0, rng=np.random.default_rng(0))
print(
    f"noise power over signal power: {np.mean(abs(noisy - fall) ** 2) / np.mean(abs(fall) ** 2):.1f}"
)
noisy_spectra = stft(
    noisy, sample_rate_hz=1000, doppler_hz=doppler_axis(200, 128), window=200, hop=10
)

# %% tags=["hide-input"]
fig, axes = plots.figure(2, 3, height=3.9, sharex=True, sharey=True)
for row, z, name in zip(axes, [spectra, noisy_spectra], ["clean", "0 dB"], strict=True):
    radians = my_unwrap(np.angle(z))[:, ::4]
    top = 0.5 * np.abs(spectra).max()
    plots.draw_map(row[0], z[:, ::4], span, title=f"Magnitude in dB, {name}")
    plots.draw_map(row[1], np.abs(z[:, ::4]), span, "linear", title=f"Magnitude, {name}", vmax=top)
    plots.draw_map(row[2], radians, span, "signed", title=f"Phase (U), {name}", vmin=-150, vmax=150)
page.figure(
    fig,
    "The fall without and with noise, on one colour scale in each column. The STFT gathers the signal into few pixels and spreads the noise over all, so the core survives. Faint echoes do not, and the hum's streaks vanish from the unwrapped phase.",
    alt="Magnitude in decibels, linear magnitude and unwrapped phase of a fall, clean above and noisy below.",
    data="simulated",
)

# %% [markdown]
# ## What we found
#
# **Unwrapped phase is a second view of the echoes that the magnitude shows: it records how far from zero Doppler they reached, and for how long.**
#
# We saw this on simulated recordings, where it also picks up any steady hum. Wrapped phase looks like noise, and is full of false edges.
#
# Five representations make eleven formats, and six of those hold the whole map. Only the magnitude ignores a shift of a few millimetres; with the others a network must learn to. Which format it learns best from is a matter for [experiment](03_single.ipynb).
#
# ## Exercises

# %% [markdown]
# ```{exercise} The speed limit of unwrapping
# :label: formats-limit
#
# *Derivation; easy; 5 minutes.*
#
# Unwrapping works while the phase moves less than half a turn a column. How far from a row's frequency
# may an echo lie if the columns are 10 ms apart? And if 5 s have been reduced to 128 columns, or 64? A
# 0.2 s Blackman window lets in echoes up to 15 Hz away. Which cases are safe?
#
# Put the three limits in the list `limits_hz`.
# ```
#
# ```{solution-start} formats-limit
# :class: dropdown
# ```
#
# Half a turn in a time $\Delta t$ is $1/(2\Delta t)$ hertz. Only the first case allows the full 15 Hz, so it alone is safe.

# %%
limits_hz = [1 / (2 * seconds) for seconds in (0.01, 5 / 128, 5 / 64)]
check("formats-limit", limits_hz)

# %%
print([f"{limit:.1f} Hz" for limit in limits_hz])


# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Unwrap, then thin
# :label: formats-unwrap
#
# *Implementation; easy; 10 minutes.*
#
# Write `thinned_phase(z, step)`. It takes a complex (Doppler, time) map, and returns every `step`-th column of its unwrapped phase. You may use `np.unwrap`.
# ```
#
# ```{solution-start} formats-unwrap
# :class: dropdown
# ```
#
# Time is the last axis. Unwrapping comes first, while the steps are still small.


# %%
def thinned_phase(z, step):
    return np.unwrap(np.angle(z), axis=1)[:, ::step]


check("formats-unwrap", thinned_phase)


# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} How much noise?
# :label: formats-noise
#
# *Derivation; medium; 10 minutes.*
#
# You add independent Gaussian noise to the real and to the imaginary part of a signal. Write `noise_sigma(signal, snr_db)`: the standard deviation that each part needs.
# ```
#
# ```{solution-start} formats-noise
# :class: dropdown
# ```
#
# Each 10 dB is a factor of ten in power. The two parts carry half of the noise power each, and a standard deviation is the root of a power.


# %%
def noise_sigma(signal, snr_db):
    noise_power = np.mean(np.abs(signal) ** 2) / 10 ** (snr_db / 10)
    return np.sqrt(noise_power / 2)


check("formats-noise", noise_sigma)


# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Resizing a complex map
# :label: formats-resize
#
# *Implementation; medium; 10 minutes.*
#
# Image libraries shrink a picture by averaging neighbours. Write `power_kept(z, factor)`: replace each block of `factor` columns by the mean of its complex values,
# and return the mean power as a share of what it was before. Try it on `spectra` with a factor of 10. Repeat with `reference="window"` in `stft`, which measures each column's phase from its own window, as most libraries do.
# ```
#
# ```{solution-start} formats-resize
# :class: dropdown
# ```
#
# Averaging cancels whatever turns within the ten columns. With the usual
# convention the phase turns at the full Doppler frequency, so most of the signature cancels.


# %%
def power_kept(z, factor):
    averaged = z.reshape(len(z), -1, factor).mean(axis=2)
    return np.mean(np.abs(averaged) ** 2) / np.mean(np.abs(z) ** 2)


check("formats-resize", power_kept)

# %%
options = {"sample_rate_hz": 1000, "doppler_hz": doppler_axis(200, 128), "window": 200, "hop": 10}
for reference in ("recording", "window"):
    print(f"{reference}: {power_kept(stft(fall, **options, reference=reference), 10):.0%}")

# %% [markdown]
# ```{solution-end}
# ```
