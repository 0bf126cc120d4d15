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
# # Saliency
#
# Why is wrapped phase so hard to learn from? The paper's explanation (Section 4.4, Fig. 4) is that it
# is a noisy input, full of chance patterns that a network can memorise. In support it shows that the network
# attends to the whole map, even to high speeds where little happens. The tool is the **saliency map**, one of the
# oldest ways of asking a network what it looks at.
#
# ```{admonition} In this chapter
# - You will compute saliency, rebuild Fig. 4, turn its visual impression into a number, and check that
#   number by taking parts of the input away.
# - You need [The multi-domain network](04_multi.ipynb), and to know what a gradient is.
# - It runs in half a minute on two cores, or three minutes from an empty cache.
# ```

# %% tags=["parameters"]
profile = "laptop"  # or "smoke" or "paper"
doppler_data = None  # simulated; or the path of a Glasgow folder or a recordings archive
seed = 0
device = "auto"

# %% tags=["nbval-ignore-output"]
from functools import partial

import numpy as np
import torch

from radarxai import plots
from radarxai.coursework import check
from radarxai.experiments.doppler import DopplerStudy
from radarxai.results.claims import Claim
from radarxai.results.page import Page
from radarxai.settings import Settings

settings = Settings(profile=profile, seed=seed, device=device, doppler_data=doppler_data)
study = DopplerStudy(settings)
page = Page(study.stamp)

# %% [markdown]
# ## The gradient of a score
#
# Raise one pixel by 0.01. If the score of the true class moves by 0.003, that pixel's saliency is 0.3. For
# all pixels at once, this is the size of the gradient of the class score $h$ with respect to the input $x$
# ([Simonyan, Vedaldi and Zisserman, 2013](../../book/references.md#methods)):
#
# $$\text{saliency}(f, t) = \left| \frac{\partial h}{\partial x(f, t)} \right|.$$
#
# It takes one backward pass, as in training, except that we stop at the input and leave the weights alone.
# We load the multi-domain networks and the test recordings. The encoders' votes add up, so the gradient in
# one channel belongs to that channel's encoder alone.

# %% tags=["nbval-ignore-output"]
from radarxai.doppler import doppler_time
from radarxai.doppler.formats import FORMATS, REPRESENTATIONS, representations, stack

multi = study.multi()
channels = study.channels
networks = study.networks(multi)  # one for each seed
maps = doppler_time(study.recordings, study.transform, index=study.split().test)
x = stack(representations(maps), channels) / multi["scale"][0]
target = multi.target

# %%
from radarxai.doppler.saliency import saliency

one = torch.tensor(x[:1], requires_grad=True)
networks[0](one)[0, target[0]].backward()
mine = one.grad.abs().numpy()
np.testing.assert_allclose(mine, saliency(networks[0], x[:1], target[:1]), rtol=1e-5, atol=1e-8)

# %% tags=["hide-input", "nbval-ignore-output"]
span = plots.map_axes(study.recordings)
m = channels.index("Magnitude")
classes = study.recordings.classes
fig, axes = plots.figure(1, 3, height=2.4, sharey=True)
plots.draw_map(axes[0], x[0, m], span, title=f"A recording of “{classes[target[0]]}”, in dB")
plots.draw_map(axes[1], mine[0, m], span, "linear", title="Saliency", cmap="magma")
plots.draw_map(
    axes[2], mine[0, m] * x[0, m], span, "linear", title="Saliency × input", cmap="magma"
)
page.figure(
    fig,
    "One recording under the magnitude encoder; brighter is more. Saliency says where a change would matter, which may be where there is nothing. Multiplying by the input leaves only what is there.",
    alt="A spectrogram, its speckled saliency map, and the product of the two.",
)

# %% [markdown]
# ## Fig. 4: the average for each class
#
# Single maps are speckled, so the paper averages them over each class of the test set, and blanks whatever
# lies below 25% of the maximum.

# %% tags=["nbval-ignore-output"]
from radarxai.doppler.saliency import class_average, outer_share

gradients = np.stack([saliency(network, x, target) for network in networks])  # (seeds, *x.shape)
average = class_average(gradients[0], target, threshold=0.25)  # (classes, channels, Doppler, time)

# %% tags=["hide-input", "nbval-ignore-output"]
shown = classes[:6]
fig, axes = plots.figure(
    len(channels),
    len(shown),
    height=0.7 + 1.15 * len(channels),
    sharex=True,
    sharey=True,
    squeeze=False,
)
for (r, c), ax in np.ndenumerate(axes):
    values = np.where(average[c, r] > 0, average[c, r], np.nan)
    image = plots.draw_map(
        ax, values, span, "linear", title="" if r else shown[c], cmap="magma_r", vmin=0, vmax=1
    )
for ax, name in zip(axes[:, 0], channels, strict=True):
    ax.set_ylabel(f"{name}\n{span.doppler_label}")
plots.colourbar(image, axes, "share of the panel's maximum", shrink=min(1, 2.5 / len(channels)))
page.figure(
    fig,
    "Class-average saliency of the first seed's network, as in the paper's Fig. 4. White is below the 25% threshold. Compare how far each row reaches towards the top and bottom edges.",
    alt="A grid of thresholded saliency maps with a row for each representation and a column for each class.",
)

# %% [markdown]
# A fine grid in these maps is not a finding. A 3 × 3 convolution with a stride of 2 reads some pixels four
# times and others once, and the gradient inherits the pattern. Nor is a lean towards the bottom left: the stride
# starts there, and the last rows and columns are read less often. To see what the architecture does by itself, we
# also take the saliency of a network that has not been trained.

# %% tags=["nbval-ignore-output"]
from radarxai.doppler.networks import MultiDomain

torch.manual_seed(seed)
blank = MultiDomain(
    len(channels), len(classes), size=x.shape[2], widths=study.profile.widths
).eval()
untrained = saliency(blank, x, target)

# %% [markdown]
# ## From an impression to a number
#
# The paper reads its figure as follows: wrapped phase is salient everywhere, including the high speeds at
# the top and bottom; real and imaginary less so; magnitude and unwrapped phase least. A threshold and a
# colour scale can make such things look larger or smaller, so we measure it. The **outer share** is the part of a
# map's saliency that lies in the top quarter or the bottom quarter of the rows, where speeds are highest. An even spread gives one half, and an untrained
# network a little less. The share depends on how much of the band the map shows. For Glasgow data ours ends at
# 200 Hz, and its outer rows are quiet but not empty: feet, falls and hum reach them.

# %% tags=["nbval-ignore-output"]
from radarxai.results.statistics import gain, mean, proportion, tabulate

by_channel = np.moveaxis(outer_share(gradients), -1, 0)  # (channels, seeds, recordings)
outer = dict(zip(channels, by_channel, strict=True))


def further_out(first, second):
    """The difference in outer share. A format counts as the mean of its representations."""
    if study.has_phase:
        shares = [np.mean([outer[name] for name in FORMATS[f]], axis=0) for f in (first, second)]
        return gain(*shares)


claim = partial(Claim, paper="doppler", source="Fig. 4")
conclusions = [
    claim(
        "saliency-wrapped-magnitude",
        "Wrapped phase attends to high speeds more than magnitude",
        further_out("Phase (W)", "Magnitude"),
    ),
    claim(
        "saliency-wrapped-unwrapped",
        "Wrapped phase attends to high speeds more than unwrapped phase",
        further_out("Phase (W)", "Phase (U)"),
    ),
    claim(
        "saliency-wrapped-rectangular",
        "Wrapped phase attends to high speeds more than real and imaginary",
        further_out("Phase (W)", "Rectangular"),
    ),
    claim(
        "saliency-rectangular-magnitude",
        "Real and imaginary attend to high speeds more than magnitude",
        further_out("Rectangular", "Magnitude"),
    ),
]

# %% tags=["hide-input", "nbval-ignore-output"]
rows = np.linspace(-span.band, span.band, x.shape[2], endpoint=False)
fig, ax = plots.figure(height=2.8)
curves = {name: gradients[:, :, r].mean(axis=(0, 1, 3)) for r, name in enumerate(channels)}
for name, by_row in (curves | {"untrained": untrained.mean(axis=(0, 1, 3))}).items():
    look = plots.line_of(name) if name in curves else {"color": "#bbbbbb", "lw": 5, "zorder": 1}
    by_row = by_row.reshape(-1, 2).mean(axis=1)  # pairs of rows, which softens the stride's grid
    ax.plot(rows.reshape(-1, 2).mean(axis=1), by_row / by_row.mean(), label=name, **look)
for side in (-1, 1):
    ax.axvspan(side * span.band / 2, side * span.band, color="#f0f0f0", zorder=0)
ax.set(
    xlabel=span.doppler_label,
    ylabel="saliency, relative to its mean",
    xlim=(-span.band, span.band),
    ylim=(0, None),
)
fig.legend(loc="outside upper center", ncols=6)
page.figure(
    fig,
    "Saliency against Doppler, over all times, recordings and seeds. The shaded rows are the outer half. An encoder that follows the grey line has not found where people move.",
    alt="Curves of average saliency against Doppler frequency, one for each representation.",
)
page.claims(
    conclusions,
    "The paper's reading of Fig. 4, as differences in outer share. It gives no numbers to compare with.",
)

# %% [markdown]
# ## Does the network need what is salient?
#
# A gradient describes tiny changes. It does not say that the network *uses* a region. For that we must
# intervene. We give each recording the outer rows of another, drawn at random, and see how much accuracy
# each encoder loses. Then we do the same with the inner rows. Swapping is fairer than blanking, because the
# network still gets the kind of values that it knows.

# %% tags=["nbval-ignore-output"]
from radarxai.training import predict

size = x.shape[2]
inner = (np.arange(size) >= size // 4) & (np.arange(size) < size - size // 4)
stranger = x[np.random.default_rng(seed).permutation(len(x))]


def right(inputs, r):
    """Which recordings encoder r gets right, for each seed."""
    alone = [torch.nn.Sequential(network.encoders[r], network.head) for network in networks]
    return np.stack([predict(model, inputs[:, [r]]).argmax(axis=1) == target for model in alone])


swaps = {
    "untouched": x,
    "outer swapped": np.where(inner[:, None], x, stranger),
    "inner swapped": np.where(inner[:, None], stranger, x),
}

# %% tags=["hide-input", "nbval-ignore-output"]
cells = {}
for name in REPRESENTATIONS:
    cells[name, "outer share of saliency"] = mean(outer[name]) if name in channels else None
    for how, inputs in swaps.items():
        cells[name, f"accuracy, {how}"] = (
            proportion(right(inputs, channels.index(name))) if name in channels else None
        )
page.table(
    tabulate(cells),
    "What saliency suggests, beside what happens when half of the rows are swapped.",
    save="doppler_saliency",
)

# %% tags=["hide-input", "nbval-ignore-output"]
lost = [
    cells["Magnitude", "accuracy, untouched"].value
    - cells["Magnitude", f"accuracy, {half} swapped"].value
    for half in ("outer", "inner")
]
page.say(
    f"The magnitude encoder has {outer['Magnitude'].mean():.0%} of its saliency in the outer rows. "
    f"Swapping them costs it {lost[0]:z.3f} in accuracy, and swapping the inner rows costs {lost[1]:z.3f}."
)


# %% [markdown]
# Saliency and need can part ways in both directions. A region that is nearly empty in every recording may have
# large gradients, and swapping it changes nothing. An encoder that is no better than guessing has gradients
# too, and nothing to lose. So read an even saliency map as a sign that learning failed, and intervene to find out more.
#
# ## Exercises

# %% [markdown]
# ```{exercise} Gradient times input
# :label: saliency-input
#
# *Implementation; easy; 10 minutes.*
#
# Write `product_share(saliency, x)`, the outer share of saliency × |input| for one (Doppler, time) map. Average it for each encoder, and for the untrained network. Does a
# small share now prove that the encoder has learned where to look?
# ```
#
# ```{solution-start} saliency-input
# :class: dropdown
# ```
#
# No. Wherever the input is nearly zero, so is the product, whatever the network has learned. An explanation
# that looks much the same for an untrained network is showing you the input.


# %%
def product_share(saliency, x):
    by_row = (saliency * np.abs(x)).sum(axis=1)
    quarter = len(by_row) // 4
    return 1 - by_row[quarter:-quarter].sum() / by_row.sum()


check("saliency-input", product_share)

# %% tags=["nbval-ignore-output"]
for r, name in enumerate(channels):
    shares = [np.mean([*map(product_share, g[:, r], x[:, r])]) for g in (gradients[0], untrained)]
    print(f"{name:10} trained {shares[0]:.2f}, untrained {shares[1]:.2f}")

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} The power of a threshold
# :label: saliency-threshold
#
# *Interpretation; medium; 10 minutes.*
#
# For thresholds of 10%, 25% and 50%, find the share of pixels in Fig. 4 that stay coloured, for each
# representation. Could you make the encoders look alike, or very different, by your choice?
# ```
#
# ```{solution-start} saliency-threshold
# :class: dropdown
# ```
#
# The coloured area depends strongly on the threshold, and on the single brightest pixel, which sets the
# maximum. The outer share needs neither.

# %% tags=["nbval-ignore-output"]
for threshold in (0.1, 0.25, 0.5):
    coloured = (class_average(gradients[0], target, threshold=threshold) > 0).mean(axis=(0, 2, 3))
    print(
        f"{threshold:.0%}:",
        ", ".join(f"{name} {share:.0%}" for name, share in zip(channels, coloured, strict=True)),
    )

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ## Summary
#
# - Saliency is the size of the gradient at the input. It shows where a small change would matter.
# - A claim about a picture can be turned into a number with an interval, and then tested.
# - To learn what a network needs, change its input and watch the answer.
# - That completes the paper. The [next chapter](07_choices.ipynb) turns to what it leaves unsaid.
