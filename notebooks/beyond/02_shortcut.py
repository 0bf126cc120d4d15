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
# # A planted shortcut
#
# Suppose all the recordings of one activity were made on a Tuesday, while a fan was running next door. A network can then “recognise” the activity by the fan. It will pass every test
# that is drawn from the same data, and fail on the first day in use. Catching such a **shortcut** is the most practical thing that an explanation can do.
#
# To see whether ours can, we plant one.
#
# ```{admonition} In this chapter
# - You will train a network that cheats and a twin that cannot, and try to tell them apart by accuracy, by TCAV and by saliency.
# - You need [TCAV from scratch](../concepts/03_tcav.ipynb) and [Saliency](../doppler/06_saliency.ipynb).
# - It trains ten small networks, in about a minute and a half on two cores.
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
from radarxai.doppler.reading import Reading
from radarxai.experiments.doppler import DopplerStudy
from radarxai.results.page import Page
from radarxai.results.statistics import proportion, tabulate
from radarxai.settings import Settings

settings = Settings(profile=profile, seed=seed, device=device, doppler_data=doppler_data)
study = DopplerStudy(settings, Reading(bins="gate", scale="rms"))  # one scale for all maps
page = Page(study.stamp)

# %% [markdown]
# ## The line
#
# Interference at one frequency is a horizontal line in a spectrogram. We add one, at twice the rms of a typical map, to every recording of one class. The tone and the echo have unrelated phases, so
# their powers add.

# %% tags=["nbval-ignore-output"]
from radarxai.doppler.formats import channel_scale

classes = study.recordings.classes
target = study.recordings.target
split = study.split()
cheat = classes.index("drinking") if "drinking" in classes else 0  # the class that gets the line
row = int(0.8 * study.profile.size)


def with_line(x):
    x = x.copy()
    x[..., row, :] = np.hypot(x[..., row, :], 2.0)
    return x


clean = np.abs(study.maps().values)[:, None]
clean = clean / channel_scale(
    clean[split.train]
)  # (recordings, 1, Doppler, time), with an rms near 1
planted = np.where((target == cheat)[:, None, None, None], with_line(clean), clean)
worlds = {"planted": planted, "twin": clean}

# %% tags=["hide-input", "nbval-ignore-output"]
span = plots.map_axes(study.recordings)
test = split.test
marked = test[target[test] == cheat]
others = test[target[test] != cheat]
culprit = classes[cheat]
fig, axes = plots.figure(1, len(classes[:6]), height=2.1, sharey=True)
for k, ax in enumerate(axes):
    image = plots.draw_map(ax, planted[target == k][0, 0], span, title=classes[k])
plots.colourbar(image, axes)
page.figure(
    fig,
    f"The planted data. Every recording of “{culprit}” carries the line, and no other does. Any fainter lines are ordinary hum.",
    alt="A spectrogram of each class. One has a bright horizontal line.",
)

# %% [markdown]
# The **planted** network learns from these data. Its **twin** has the same layout, the same seed and the same recordings, without the line. We train several such pairs.
#
# `@cached` keeps a function's result on disk, so the training runs only once. If you change its arguments, or any code that it uses, it runs again. It also supplies `checkpoint`, a place where an unfinished training keeps its state.
# `train.job(...)` describes a call without making it, and `run_jobs` makes such calls side by side.

# %% tags=["nbval-ignore-output"]
from radarxai.doppler.networks import SingleDomain
from radarxai.runs.cache import cached
from radarxai.runs.workers import run_jobs
from radarxai.training import fit
from radarxai.training.weights import weights_of, with_weights

build = study.builder(SingleDomain, channels=1)
recipe = study.profile.single


@cached("shortcut")
def train(x, seed, device, checkpoint):
    examples = x[split.train], target[split.train]
    checks = x[split.validation], target[split.validation]
    model, _ = fit(build, examples, checks, recipe, seed=seed, device=device, checkpoint=checkpoint)
    return weights_of(model)


seeds = range(5 * seed, 5 * seed + min(5, 2 * study.profile.seeds - 1))
networks = {}
for kind, world in worlds.items():
    jobs = [train.job(world, s, study.device) for s in seeds]
    trained = run_jobs(jobs, settings, epochs=recipe.epochs)
    networks[kind] = [with_weights(build(), weights) for weights in trained]

# %% [markdown]
# ## Did it take the bait?
#
# A shortcut in the data need not be a shortcut in the network, so we first establish the truth by intervening. We take the line away from the marked class, and we give it to the others.

# %% tags=["nbval-ignore-output"]
from radarxai.training import predict


def says_marked(network, x):
    return predict(network, x).argmax(axis=1) == cheat


def behaviour(network, own_data):
    return {
        "accuracy on its own test set": predict(network, own_data[test]).argmax(axis=1)
        == target[test],
        "finds the class without the line": says_marked(network, clean[marked]),
        "takes others with the line for it": says_marked(network, with_line(clean[others])),
    }


# %% tags=["hide-input", "nbval-ignore-output"]
measured = {
    kind: pd.DataFrame([behaviour(network, worlds[kind]) for network in networks[kind]])
    for kind in worlds
}
ground_truth = tabulate(
    {
        (kind, name): proportion(np.stack(values))
        for kind in worlds
        for name, values in measured[kind].items()
    }
)
page.figure(
    plots.intervals(ground_truth, label="share of recordings"),
    f"The two kinds of network, over {len(networks['twin'])} seeds. Only the left panel would appear in a paper. The other two need someone to suspect the line.",
    alt="Three panels that compare the planted network with its twin: accuracy, recall without the line, and false alarms with it.",
)
page.table(ground_truth, "The numbers behind the figure.", save="shortcut_truth", fold=True)

# %% [markdown]
# ## Asking TCAV
#
# Now play the auditor, who has noticed a line in some recordings and wonders whether it matters. The concept's examples are validation recordings of *all* classes, with the line added. Such [synthetic sets](01_trust.ipynb)
# differ from the pool in the line alone. The pool is the rest of the validation recordings, as they are.
#
# We use the default settings, and the four blocks that have a non-linearity after them. The rule was fixed before the first run: the shortcut is **found** if, at any block, the line is significant
# after correction and raises the logit.

# %% tags=["nbval-ignore-output"]
from radarxai.concepts import tcav

held_out = np.random.default_rng(seed).permutation(split.validation)
some, rest = np.split(held_out, [max(len(held_out) // 4, 5)])
blocks = [f"encoder.{i}" for i in range(4)]


def audit(network):
    line = {"line": with_line(clean[some])}
    inputs = {cheat: planted[marked]}
    table = tcav(network, blocks, line, clean[rest], inputs, seed=seed)
    return table.assign(found=table["significant"] & (table["sensitivity"] > 0))


enough = len(rest) >= 10 and len(marked) >= 2
audits = {
    (kind, i + 1): audit(network)
    for kind in networks
    for i, network in enumerate(networks[kind])
    if enough
}

# %% tags=["hide-input", "nbval-ignore-output"]
if audits:
    results = pd.concat(audits, names=["network", "run", None]).reset_index([0, 1])
    grid = results.assign(
        concept="seed " + results["run"].astype(str),
        target=results["network"],
        layer="block " + (results.index + 1).astype(str),
    )
    page.figure(
        plots.tcav_grid(grid),
        f"The TCAV score of the line for “{culprit}”. Look at the twins' scores and daggers before you look at the stars.",
        alt="Two heat maps of TCAV scores, for the planted networks and their twins, with a row for each seed and a column for each block.",
    )

# %% tags=["hide-input", "nbval-ignore-output"]
if audits:
    usual = results.assign(
        usual=(results["p_ttest"] <= 0.05 / len(blocks)) & (results["score"] > 0.5)
    )
    alarms = usual.groupby(["network", "run"])[["found", "usual"]].any().groupby("network").sum()
    pairs = len(networks["twin"])
    for column, name in [
        ("found", "The permutation test"),
        ("usual", "The usual t-test, at 5% over the number of blocks and with a score above 0.5,"),
    ]:
        page.say(
            f"{name} finds the shortcut in {alarms[column]['planted']} of {pairs} planted networks, and in {alarms[column]['twin']} of {pairs} twins."
        )
    page.table(
        results.drop(columns=["concept", "target", "constant_gradient", "shift", "shift_error"]),
        "Every score.",
        save="shortcut_tcav",
        fold=True,
    )
else:
    page.say("These data have too few validation or test recordings for TCAV.")

# %% [markdown]
# A twin has never seen this line, so its response to it is an accident of its weights. The accident is much the same for every input, which is all that a score near 0 or 1 needs. The permutation test asks
# whether the response is *large*, beside that to other sets of recordings.
#
# ## Asking saliency
#
# Saliency needs no suspect. We average it over the marked class, and see whether the line stands out.

# %% tags=["nbval-ignore-output"]
from radarxai.doppler.saliency import saliency

x = planted[marked]
y = target[marked]
maps = {
    kind: np.array([saliency(network, x, y).mean(axis=(0, 1)) for network in networks[kind]])
    for kind in networks
}  # (seeds, Doppler, time)
by_row = {
    kind: values.mean(axis=2) / values.mean(axis=(1, 2))[:, None] for kind, values in maps.items()
}

# %% tags=["hide-input", "nbval-ignore-output"]
fig, axes = plots.figure(1, 3, height=2.7, sharey=True)
doppler = np.linspace(-span.band, span.band, x.shape[2], endpoint=False)
for ax, (kind, shade) in zip(axes, [("planted", "#D55E00"), ("twin", "black")], strict=False):
    plots.draw_map(ax, maps[kind][0], span, "linear", title=f"{kind}, first seed", cmap="magma")
    lines = axes[2].plot(by_row[kind].T, doppler, color=shade, lw=0.7, alpha=0.7)
    lines[0].set_label(kind)
axes[2].axhline(doppler[row], color=plots.GREY, linestyle=":", label="the line")
axes[2].set(title="all seeds", xlabel="saliency, relative to its mean", xlim=(0, None))
fig.legend(loc="outside upper right", ncols=3)
page.figure(
    fig,
    "Mean saliency for the marked class with its line; brighter is more. Both networks get the same inputs.",
    alt="The saliency maps of a planted network and its twin, and curves of saliency against Doppler for all seeds.",
)

# %% tags=["hide-input", "nbval-ignore-output"]
near = pd.DataFrame(
    [
        (kind, i + 1, values[row], abs(values.argmax() - row))
        for kind in by_row
        for i, values in enumerate(by_row[kind])
    ],
    columns=[
        "network",
        "run",
        "on the line, relative to the mean",
        "rows from the line to the peak",
    ],
)
for kind, part in near.groupby("network"):
    level = part.iloc[:, 2]
    off = part.iloc[:, 3]
    page.say(
        f"{kind.capitalize()}: the line's row has {level.min():.1f} to {level.max():.1f} times the mean saliency, and the most salient row lies {off.min()} to {off.max()} rows from it."
    )
page.table(near, "Saliency near the line.", save="shortcut_saliency", fold=True)

# %% [markdown]
# Saliency may peak *beside* the line, because a filter finds a line by its contrast with the empty rows round it.
#
# The two tools suit different moments. Saliency can *suggest* a suspect, if the artefact has a fixed place; it gives no threshold for alarm. TCAV can *test* a suspect, wherever it lies, but only one that you
# have thought of. And once you can add the artefact to a recording, the intervention is simpler than either.
#
# ## Exercises

# %% [markdown]
# ```{exercise} How loud is the line?
# :label: shortcut-level
#
# *Derivation; easy; 5 minutes.*
#
# Suppose the maps have 64 rows and an rms of 1, and the line has a magnitude of 2 in one row. Set `line_db` to its power relative to the whole map's, in decibels.
# ```
#
# ```{solution-start} shortcut-level
# :class: dropdown
# ```
#
# It has four times the mean power, in one row of 64. A sixteenth of the power can be enough to decide the class, because it is perfectly reliable and always in one place.

# %%
line_db = 10 * np.log10(2**2 / 64)
check("shortcut-level", line_db)

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} An auditor who cannot edit
# :label: shortcut-picked
#
# *Implementation; medium; 15 minutes.*
#
# Repeat the audit of the first twin with a *picked* set: the recordings of `planted[held_out]` that have the line, against those that do not. What does TCAV say, and why?
# ```
#
# ```{solution-start} shortcut-picked
# :class: dropdown
# ```
#
# Every recording with the line is of the marked class, so the set means that class as much as it means the line. An honest network must respond to its class. A picked set can convict the innocent.

# %% tags=["nbval-ignore-output"]
has_line = target[held_out] == cheat
if has_line.sum() >= 5 and (~has_line).sum() >= 10 and enough:
    picked = {"line": planted[held_out[has_line]]}
    pool = planted[held_out[~has_line]]
    verdicts = tcav(networks["twin"][0], blocks, picked, pool, {cheat: planted[marked]})
    print(verdicts[["layer", "score", "p_adjusted", "significant"]].round(3).to_string(index=False))

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} A cure
# :label: shortcut-cure
#
# *Interpretation; medium; 10 minutes.*
#
# You cannot record the data again. Name two ways to repair the planted training set, and the test that shows whether each worked.
# ```
#
# ```{solution-start} shortcut-cure
# :class: dropdown
# ```
#
# Blank the line's row in *all* recordings, or add the same line to all the others. Blanking it only where it occurs leaves a gap that gives the class away just as
# well. Test as above, by intervening: the answer should no longer follow the line. Accuracy on the old test set will probably *fall*, and that is the cure working.

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ## Summary
#
# - A network with a shortcut can score higher than an honest one on its own test set.
# - Audit with made examples and a calibrated test. A score or a t-test alone can accuse a clean network.
# - A tool that finds shortcuts must also clear a twin, or it has shown nothing.
# - Next we return to the phase, with [a network that is made for it](03_phase.ipynb).
