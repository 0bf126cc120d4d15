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
# # Formats that the paper did not try
#
# The Doppler paper compares five ways to write down a complex number. We saw a flaw in three of them. Magnitude, which we took on a linear scale, hides faint echoes, wrapped phase has false edges, and unwrapped phase drifts
# without bound. Each flaw has a one-line cure. Here we try the cures, and then go further: what would we build if we only wanted the best classifier?
#
# ```{admonition} In this chapter
# - You will add three representations, sweep the noise from −10 to 20 dB, and choose a recipe without looking at the test set.
# - You need the [micro-Doppler part](../doppler/01_signatures.ipynb) up to [Choices that change the answer](../doppler/07_choices.ipynb).
# - It trains 24 small networks, in about three minutes on two cores, or six from an empty cache.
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
from radarxai.results.page import Page
from radarxai.results.statistics import gain, proportion, tabulate
from radarxai.settings import Settings

settings = Settings(profile=profile, seed=seed, device=device, doppler_data=doppler_data)
study = DopplerStudy(settings)
page = Page(study.stamp)

# %% [markdown]
# ## Three cures
#
# - **Log magnitude.** A hand's echo may be a hundredth of the trunk's. On a logarithmic scale it is still plain to see. We use $\ln(1 + |z| / \text{floor})$, where the floor is the map's median, so the
#   receiver's gain drops out.
# - **Cosine and sine of the phase.** Phases of 179° and −179° are neighbours, and as points on a circle they look it.
# - **Phase difference.** The slope of the unwrapped phase is what [carries the physics](../doppler/02_formats.ipynb). Taking the step from column to column keeps the slope and drops the drift.

# %%
from radarxai.doppler import Transform, doppler_time, formats, simulate

example = simulate(people=1)
maps = doppler_time(example, Transform(128), index=[0])
z = maps.values[0]
unwrapped = maps.unwrapped[0]

log_magnitude = np.log(1 + np.abs(z) / np.median(np.abs(z)))
cosine = z.real / np.abs(z)
sine = z.imag / np.abs(z)
difference = np.diff(unwrapped, prepend=unwrapped[:, :1])

theirs = formats.stack(formats.representations(maps), tuple(formats.DERIVED))[0]
np.testing.assert_allclose([log_magnitude, cosine, sine, difference], theirs, rtol=1e-5, atol=1e-4)

# %% tags=["hide-input"]
fig, axes = plots.figure(1, 4, height=2.9, sharey=True)
panels = [
    (np.abs(z) / np.abs(z).max(), "linear", "Magnitude", "share of the peak"),
    (log_magnitude, "linear", "Log magnitude", "ln(1 + |z| / floor)"),
    (cosine, "signed", "Cosine of phase", "no unit"),
    (difference, "signed", "Phase difference", "radians a column"),
]
for ax, (values, scale, title, unit) in zip(axes, panels, strict=True):
    fig.colorbar(
        plots.draw_map(ax, values, plots.map_axes(example), scale, title=title),
        ax=ax,
        location="bottom",
        label=unit,
        aspect=12,
    )
page.figure(
    fig,
    "One walk. The logarithm brings out the feet. The cosine has no false edges, but is as loud in the noise as the wrapped phase was.",
    alt="Four maps of one walk: magnitude, log magnitude, cosine of phase and phase difference.",
    data="simulated",
)

# %% [markdown]
# Each gets the network, the recipe and the split of [Table 1](../doppler/03_single.ipynb), beside the format that it is meant to cure.

# %% tags=["nbval-ignore-output"]
cures = {
    "Log magnitude": "Magnitude",
    "Phase (cos, sin)": "Phase (W)",
    "Phase difference": "Phase (U)",
    "Log magnitude + difference": "Polar (U)",
}
names = [name for new, old in cures.items() for name in (old, new)]
runs = study.single(names)

# %% tags=["hide-input", "nbval-ignore-output"]
compared = tabulate(
    {
        (name, "test accuracy"): proportion(runs[name].correct()) if name in runs else None
        for name in names
    }
    | {
        (new, "gain over the row above"): gain(runs[new].correct(), runs[old].correct())
        if new in runs
        else None
        for new, old in cures.items()
    }
)
fig = plots.intervals(compared, label="", share=False)
fig.axes[1].axvline(0, color=plots.GREY, linestyle=":", linewidth=1)
page.figure(
    fig,
    "Each of the paper's formats, and under it ours, on clean recordings. The gains are paired, recording by recording.",
    alt="Accuracy with intervals for four old and four new formats, and the paired gain of each new one.",
)
page.table(compared, "The numbers behind the figure.", save="recipe_formats", fold=True)

# %% [markdown]
# A cure need not help. A network with enough examples can work round a flaw by itself, and a cure can remove something that it used: the running total of the unwrapped phase also averages out noise, which a
# difference does not. And if cosine and sine do no better than wrapped phase, its false edges were not the trouble.
#
# ## From −10 to 20 dB
#
# The paper tests at one level of noise. Two curves can cross, so we test at seven. As in the paper, every network was trained on clean recordings, and the curves mix lost information with
# [surprise](../doppler/03_single.ipynb).

# %% tags=["nbval-ignore-output"]
from functools import partial

from radarxai.training import predict

SNR_DB = (-10, -5, 0, 5, 10, 15, 20)
BEST = "Polar (U), multi-domain"  # the paper's best format

swept = runs | study.single(["Rectangular"])
inputs = study.possible(list(swept))  # the channels of each format
models = {name: study.networks(run) for name, run in swept.items()}
if study.has_phase:
    swept[BEST] = study.multi()
    inputs[BEST] = study.channels
    polar = [study.channels.index(channel) for channel in formats.FORMATS["Polar (U)"]]
    models[BEST] = [partial(net.vote, channels=polar) for net in study.networks(swept[BEST])]

sweep = {name: [] for name in swept}  # right answers: (levels, seeds, recordings)
for snr_db in SNR_DB:
    noisy = doppler_time(
        study.recordings, study.transform, index=study.split().test, snr_db=snr_db, seed=seed
    )
    pictures = formats.representations(noisy)
    for name, run in swept.items():
        x = formats.stack(pictures, inputs[name]) / run["scale"][0]
        said = np.array([predict(model, x).argmax(axis=1) for model in models[name]])
        sweep[name].append(said == run.target)

curves = tabulate(
    {
        (name, f"{snr_db} dB"): proportion(right[i])
        for name, right in sweep.items()
        for i, snr_db in enumerate(SNR_DB)
    }
)

# %% tags=["hide-input", "nbval-ignore-output"]
families = {
    "magnitude": ["Magnitude", "Log magnitude"],
    "phase": ["Phase (U)", "Phase difference", "Phase (W)", "Phase (cos, sin)"],
    "both": ["Polar (U)", "Log magnitude + difference", BEST, "Rectangular"],
}
fig, axes = plots.figure(1, 3, height=3.6, sharey=True)
for ax, (family, members) in zip(axes, families.items(), strict=True):
    for name, shade, marker in zip(
        members, ["black", "#882255", "#888888", "#44AA99"], "os^d", strict=False
    ):
        if len(part := curves[curves["row"] == name]):
            ax.plot(SNR_DB, part["ours"], color=shade, marker=marker, ms=3.5, label=name)
            ax.fill_between(SNR_DB, part["low"], part["high"], color=shade, alpha=0.12, lw=0)
    if ax.lines:
        ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.22), fontsize=8)
    ax.set(
        title=family if ax.lines else f"{family}: not testable",
        xlabel="SNR (dB)",
        ylim=(0, 1),
        xticks=SNR_DB[::2],
    )
    ax.grid()
axes[0].set_ylabel("test accuracy")
page.figure(
    fig,
    "Accuracy as noise is added to the test recordings, with 95% intervals. The SNR counts the added noise only.",
    alt="Three panels of accuracy against SNR, for formats of magnitude, of phase, and of both.",
)

# %% tags=["hide-input", "nbval-ignore-output"]
for new, old in cures.items():
    if new in sweep:
        by_level = [gain(sweep[new][i], sweep[old][i]) for i in range(len(SNR_DB))]
        where = {"better": [m.low > 0 for m in by_level], "worse": [m.high < 0 for m in by_level]}
        clear = [
            f"{word} at {', '.join(map(str, np.array(SNR_DB)[at]))} dB".replace("-", "−")
            for word, at in where.items()
            if any(at)
        ]
        page.say(
            f"Against {old}, {new} is {' and '.join(clear) or 'neither clearly better nor worse at any level'}."
        )
page.table(curves, "The numbers behind the figure.", save="recipe_sweep", fold=True)

# %% [markdown]
# Two things pull against each other. A format that brings up faint detail teaches a network to rely on it, and noise takes faint detail first. But on a linear scale a raised floor looks like motion everywhere, while our logarithm counts
# from the floor and hides the change. So two formats that tie on clean recordings can lie far apart in noise. Choose at the noise that you expect, and train there too.
#
# ## A network that suits the picture
#
# The paper's network treats a map like a photograph, where a cat is a cat anywhere in the frame. A signature is the same activity a second later. It is *not* the same at another Doppler. And the paper's last layer has
# separate weights for each moment, so it must learn “early fall” and “late fall” apart. Our `Timeline` network has three main ideas.
#
# 1. **It convolves along time only.** The Doppler rows are its channels. Near zero, where most motion is, they keep their full resolution, and further out they are merged into wider bands.
# 2. **It sums up over time,** by each channel's mean and maximum, so it cannot care when something happened.
# 3. **It trains on altered copies,** each shifted, stretched and scaled at random. This is called **augmentation**.
#
# It differs in smaller ways too. Its bands are cut from a map of twice the `laptop` profile's size, and the logarithm's floor is their median. Its inputs are centred, and it trains for 40 epochs under another schedule. So we compare two whole
# recipes, and cannot credit any one change.

# %% tags=["nbval-ignore-output"]
import torch

from radarxai.doppler.networks import SingleDomain
from radarxai.doppler.timeline import COLUMNS, Timeline, augment, band_edges
from radarxai.doppler.transform import averager

fall = np.abs(doppler_time(example, Transform(128), index=[len(example) - 1]).values)
bands = formats.log_magnitude(averager(band_edges(128)) @ fall)  # (1, 41 bands, time)
torch.manual_seed(0)
copies = augment(torch.tensor(bands).float().expand(3, 1, -1, -1))

rival = SingleDomain(1, 6, size=study.profile.size, widths=study.profile.widths)
for name, network in [
    ("the paper's network, at this profile's size", rival),
    ("Timeline", Timeline(1, 6)),
]:
    print(f"{name}: {sum(p.numel() for p in network.parameters()):,} parameters")

# %% tags=["hide-input"]
fig, axes = plots.figure(1, 4, height=2.2, sharey=True)
for ax, values, title in zip(
    axes,
    [bands[0], *copies[:, 0].numpy()],
    ["as recorded", "a copy", "another", "a third"],
    strict=True,
):
    plots.draw_map(
        ax,
        values,
        plots.MapAxes(5, 20.5, doppler_label="band, from zero Doppler"),
        "linear",
        title=title,
        vmax=bands.max(),
    )
page.figure(
    fig,
    "A fall as the new network sees it, and three copies from its training. We do not mirror time or Doppler: that would turn sitting down into standing up.",
    alt="Four banded spectrograms of one fall, shifted and stretched in time.",
    data="simulated",
)

# %% [markdown]
# ## Choosing one recipe
#
# A **recipe** is a format with a network. We now split by group where the data allow, since a recipe should work for new people. The validation groups choose among the candidates. Only the winner is
# then tested, beside two baselines that were fixed in advance: the paper's best single-domain and best multi-domain format.
#
# `banded` turns recordings into the new network's pictures, and `train_timeline` trains one network and keeps its answers.

# %% tags=["nbval-ignore-output"]
from radarxai.runs.cache import cached
from radarxai.training import fit

by_group = not study.why_no_group_split
split = study.split(by_group)
target = study.recordings.target


def banded(index):
    """The magnitude and any unwrapped phase as `Timeline` takes them: (recordings, bands, time)."""
    size = min(2 * study.transform.size, 128)
    down = averager(band_edges(size)).astype(np.float32)
    across = averager(np.linspace(0, size, min(size, COLUMNS) + 1)).astype(np.float32).T
    maps = doppler_time(study.recordings, Transform(size), index=index)
    pictures = {"Magnitude": np.abs(maps.values), "Phase (U)": maps.unwrapped}
    return {name: down @ values @ across for name, values in pictures.items() if values is not None}


@cached("timeline")
def train_timeline(parts, channels, recipe, seed, device, checkpoint):
    x = {part: formats.stack(pictures, channels) for part, pictures in parts.items()}
    centre = x["train"].mean(axis=(0, 2, 3), keepdims=True)
    scale = formats.channel_scale(x["train"] - centre)
    x = {part: (values - centre) / scale for part, values in x.items()}
    build = partial(Timeline, len(channels), int(target.max()) + 1)
    examples = x["train"], target[split.train]
    checks = x["validation"], target[split.validation]
    model, _ = fit(build, examples, checks, recipe, seed=seed, device=device, checkpoint=checkpoint)
    return {part: predict(model, x[part], device=device) for part in ("validation", "clean")}


# %% tags=["nbval-ignore-output"]
parts = {
    "train": banded(split.train),
    "validation": banded(split.validation),
    "clean": banded(split.test),
}
recipe = study.profile.timeline
tried = study.possible(["Magnitude", "Log magnitude", "Log magnitude + difference"])
jobs = {
    name: [train_timeline.job(parts, channels, recipe, s, study.device) for s in study.seeds]
    for name, channels in tried.items()
}
on_time = study.run(jobs, split, recipe)
on_paper = study.single(["Magnitude", "Log magnitude"], by_group=by_group)
candidates = {f"{name}, paper's network": run for name, run in on_paper.items()} | {
    f"{name}, Timeline": run for name, run in on_time.items()
}

validation = {
    name: run["validation"].argmax(axis=-1) == target[split.validation]
    for name, run in candidates.items()
}
chosen = max(validation, key=lambda name: validation[name].mean())


# %% tags=["hide-input", "nbval-ignore-output"]
def units(part):
    return study.recordings.group[part] if by_group else None


finalists = {chosen: candidates[chosen], "Magnitude, paper's network": on_paper["Magnitude"]}
if study.has_phase:
    finalists[BEST] = study.multi_formats(by_group=by_group)["Polar (U)"]
outcome = tabulate(
    {
        (name, "validation"): proportion(right, units(split.validation))
        for name, right in validation.items()
    }
    | {
        (name, "test"): proportion(run.correct(), units(split.test))
        for name, run in finalists.items()
    }
)
page.figure(
    plots.intervals(outcome, label="accuracy"),
    f"The candidates, split {'by group' if by_group else 'at random'}, over {len(study.seeds)} seeds. The other candidates are not tested, so that nobody is tempted to choose again.",
    alt="Validation accuracy with intervals for each candidate recipe, and test accuracy for the winner and the paper's formats.",
)

# %% tags=["hide-input", "nbval-ignore-output"]
page.say(
    f"The validation set chooses “{chosen}”. Its test accuracy is {proportion(candidates[chosen].correct(), units(split.test))}."
)
margins = {
    (f"over {name}", "gain"): gain(candidates[chosen].correct(), run.correct(), units(split.test))
    for name, run in finalists.items()
    if name != chosen
}
for (name, _), margin in margins.items():
    reading = (
        "It is better"
        if margin.low > 0
        else "It is worse"
        if margin.high < 0
        else "That cannot be told from a tie"
    )
    page.say(f"Its gain {name} is {margin}. {reading}.")
page.table(
    pd.concat([outcome, tabulate(margins)]),
    "The numbers behind the figure, and the paired gains.",
    save="recipe_choice",
    fold=True,
)


# %% [markdown]
# Compare the gaps in the left panel. One kind comes from changing the format, and the other from changing the network and its training. The paper varies only the first, on purpose, and that is the right way to study formats. But
# whoever wants a better classifier should try the second as well.
#
# We designed `Timeline` on the validation people of the measured Glasgow magnitudes, among thirteen settings, and tested it there only afterwards. [Results on measured data](../../book/measured.md) has that run.
#
# ## Exercises

# %% [markdown]
# ```{exercise} The unit of a phase difference
# :label: recipe-turns
#
# *Derivation; easy; 5 minutes.*
#
# Write `offset_hz(step, seconds)`, which turns a phase difference of `step` radians, between columns that are `seconds` apart, into a frequency. What does that frequency measure?
# ```
#
# ```{solution-start} recipe-turns
# :class: dropdown
# ```
#
# A full turn in a second is one hertz. It is how far the strongest echo nearby lies above the row's own frequency, averaged between the two columns.


# %%
def offset_hz(step, seconds):
    return step / (2 * np.pi * seconds)


check("recipe-turns", offset_hz)

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} The winner's curse
# :label: recipe-winner
#
# *Implementation; medium; 15 minutes.*
#
# Five candidates all have a true accuracy of 0.9, and err independently on 408 validation recordings. Simulate that many times, and set `optimism` to the mean amount by which the winner's validation accuracy exceeds 0.9.
# ```
#
# ```{solution-start} recipe-winner
# :class: dropdown
# ```
#
# The best of five lies more than one standard error above the truth. That is why the winner needs a test set of its own. Real candidates share many errors, which shrinks the effect.

# %%
draws = np.random.default_rng(0).binomial(408, 0.9, size=(20_000, 5)) / 408
optimism = draws.max(axis=1).mean() - 0.9
check("recipe-winner", optimism)

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ## Summary
#
# - A logarithm, a point on a circle and a difference each cure one flaw of a format. Only an experiment says whether the flaw mattered.
# - A ranking of formats holds only at the noise where it was measured.
# - Give a network the symmetries that the data have, and no others.
# - Choose on validation groups and test once. Now try it all on [your own model and data](05_own.ipynb).
