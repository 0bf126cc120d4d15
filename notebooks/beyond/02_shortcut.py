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
# Can TCAV and saliency catch one, and leave an honest network alone? To find out we need to know the truth, so we plant a shortcut ourselves.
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
from radarxai.progress import progress
from radarxai.results.page import Page
from radarxai.results.statistics import proportion, tabulate
from radarxai.settings import Settings

settings = Settings(profile=profile, seed=seed, device=device, doppler_data=doppler_data)
study = DopplerStudy(settings, Reading(bins="gate", scale="rms"))  # one scale for all maps
page = Page(study.stamp)

# %% [markdown]
# ## The line
#
# Interference at one frequency is a horizontal line in a spectrogram. We add one, at twice the root mean square (rms) of a typical map, to every recording of one class. The tone and the echo have unrelated phases, so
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


clean = np.abs(study.maps().values)[:, None]  # (recordings, 1, Doppler, time)
clean = clean / channel_scale(clean[split.train])  # now the rms is near 1
planted = np.where((target == cheat)[:, None, None, None], with_line(clean), clean)
worlds = {"planted": planted, "twin": clean}

# %% tags=["hide-input", "nbval-ignore-output"]
span = plots.map_axes(study.recordings)
culprit = classes[cheat]
fig, axes = plots.figure(1, len(classes[:6]), height=2.1, sharey=True)
for k, ax in enumerate(axes):
    image = plots.draw_map(ax, planted[target == k][0, 0], span, title=classes[k])
plots.colourbar(image, axes)
page.figure(
    fig,
    f"The planted data. Every recording of “{culprit}” carries the line, and no other does. The fainter lines are hum, which any class may have.",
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
# ## Does the network use the line?
#
# A shortcut in the data need not be a shortcut in the network. So we first find the truth by an **intervention**: we change the line and nothing else. We take it away from the **marked** class, which had it in training, and we give it to the other classes.

# %% tags=["nbval-ignore-output"]
from radarxai.training import predict

test = split.test
marked = test[target[test] == cheat]
others = test[target[test] != cheat]


def says(kind, x):  # (seeds, recordings)
    return np.array([predict(network, x).argmax(axis=1) for network in networks[kind]])


# %% tags=["nbval-ignore-output"]
truth = {}
for kind, world in worlds.items():
    outcomes = {
        "accuracy on its own test set": says(kind, world[test]) == target[test],
        "finds the class without the line": says(kind, clean[marked]) == cheat,
        "takes others with the line for it": says(kind, with_line(clean[others])) == cheat,
    }
    truth |= {(kind, name): proportion(hits) for name, hits in outcomes.items()}

# %% tags=["hide-input", "nbval-ignore-output"]
page.figure(
    plots.intervals(tabulate(truth), label="share of recordings"),
    f"The two kinds of network, over {len(seeds)} seeds. By accuracy (left) the planted network looks the better one. The interventions (middle and right) show that its answer follows the line.",
    alt="Three panels. Both networks are accurate. Without the line the planted one never finds the class, and with it, it takes most other recordings for that class. The twin does neither.",
)
page.table(tabulate(truth), "The numbers behind the figure.", save="shortcut_truth", fold=True)
own, without, fooled = ({kind: truth[kind, name].value for kind in worlds} for name in outcomes)
page.guard("the planted network is the more accurate", own["planted"] - own["twin"], above=0)
page.guard("without the line it hardly ever finds the class", without["planted"], below=0.1)
page.guard("with the line it takes most others for the class", fooled["planted"], above=0.5)
page.guard("the twin finds the class without the line", without["twin"], above=0.75)
page.guard("the line seldom fools the twin", fooled["twin"], below=0.12)

# %% [markdown]
# **The planted network has learned the line in place of the activity.** Without the line it hardly ever recognises drinking. With the line it calls most other recordings drinking too. The twin knows drinking by the movement, and the line seldom fools it.
#
# Yet the planted network has the higher accuracy, because its test set has the same flaw as its training set. Anyone who chose by accuracy would choose the cheat.
#
# ## Asking TCAV
#
# Now play the auditor, who has noticed a line in some recordings and wonders whether it matters. The concept's examples are validation recordings of *all* classes, with the line added. Such [synthetic sets](01_trust.ipynb)
# differ from the pool in the line alone. The pool is the rest of the validation recordings, as they are.
#
# We probe the four blocks that have a non-linearity after them, with the default test of `tcav`. The shortcut counts as **found** if, at any block, the line is significant and raises the marked class's logit.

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
cases = [(kind, i) for kind in networks for i in range(len(seeds)) if enough]
audits = {(kind, i + 1): audit(networks[kind][i]) for kind, i in progress(cases, "auditing")}

# %% [markdown]
# We count the networks in which the shortcut is found. For comparison we count by the usual t-test too, with a score above 0.5 and its 5% shared among the four blocks.

# %% tags=["nbval-ignore-output"]
if audits:
    results = pd.concat(audits, names=["network", "run", None]).reset_index([0, 1])
    usual = (results["p_ttest"] <= 0.05 / len(blocks)) & (results["score"] > 0.5)
    flags = results.assign(usual=usual).groupby(["network", "run"])[["found", "usual"]].any()
    alarms = flags.groupby("network").sum()

# %% tags=["hide-input", "nbval-ignore-output"]
if audits:
    grid = results.assign(
        concept="seed " + results["run"].astype(str),
        target=results["network"],
        layer="block " + (results.index + 1).astype(str),
    )
    page.figure(
        plots.tcav_grid(grid),
        f"The TCAV score of the line for “{culprit}”. The permutation test (★) marks the planted networks and no twin. The t-test (†) marks many of the twins' scores too.",
        alt="Two heat maps, with a row for each seed and a column for each block. The planted networks score 1 and have stars throughout. The twins' scores run from 0 to 1, with many daggers and no star.",
    )
    for column, name in [("found", "The permutation test"), ("usual", "The t-test")]:
        page.say(
            f"{name} finds the shortcut in {alarms[column]['planted']} of {len(seeds)} planted networks, and in {alarms[column]['twin']} of {len(seeds)} twins."
        )
    page.table(
        results.drop(columns=["concept", "target", "constant_gradient", "shift", "shift_error"]),
        "Every score.",
        save="shortcut_tcav",
        fold=True,
    )
    twins = results[results["network"] == "twin"]
    strength = results["sensitivity"].abs().groupby(results["network"]).mean()
    page.guard("TCAV finds every planted network", flags["found"]["planted"].mean(), above=0.99)
    page.guard("no twin has a star", twins["significant"].sum(), below=0.5)
    page.guard("the t-test marks many twins' scores", (twins["p_ttest"] <= 0.05).mean(), above=0.3)
    page.guard("many of them are near 0 or 1", (abs(twins["score"] - 0.5) > 0.4).mean(), above=0.25)
    page.guard("the twins respond far less", strength["twin"] / strength["planted"], below=0.25)
else:
    page.say("These data have too few validation or test recordings for TCAV.")

# %% [markdown]
# **TCAV finds the line in every planted network, and in no twin.** That is the doing of the permutation test and its margin. Many of the twins' scores lie near 0 or 1, and the t-test calls them significant.
#
# A twin has never seen this line, so its response is an accident of its weights, and far smaller than a planted network's. But the accident is much the same for every input, and that is all that an extreme score needs. The permutation test also asks whether the response is *large*, by a margin that [we chose](../../book/performance.md#which-test-finds-what-a-model-uses) with these networks among the test cases.
#
# ## Asking saliency
#
# TCAV had to be told about the line. Saliency, the size of the logit's gradient at each pixel, needs no suspect. We average it over the marked class, and then over time, to see whether the line's row stands out.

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
}  # (seeds, Doppler), relative to the mean

# %% [markdown]
# For each network we note how salient the line's row is, and how far from it the most salient row lies.

# %% tags=["nbval-ignore-output"]
near = pd.DataFrame(
    {
        "network": kind,
        "run": i + 1,
        "on the line, relative to the mean": values[row],
        "rows from the line to the peak": abs(values.argmax() - row),
    }
    for kind in by_row
    for i, values in enumerate(by_row[kind])
)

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
    "Mean saliency on the same inputs, the marked class with its line; brighter is more. The planted network attends to a band round the line, and the twin to the rows where the person moves.",
    alt="The saliency maps of a planted network and its twin, and curves of saliency against Doppler for all seeds.",
)

# %% tags=["hide-input", "nbval-ignore-output"]
for kind, part in near.groupby("network"):
    level = part.iloc[:, 2]
    off = part.iloc[:, 3]
    page.say(
        f"{kind.capitalize()}: the line's row has {level.min():.1f} to {level.max():.1f} times the mean saliency, and the most salient row lies {off.min()} to {off.max()} rows from it."
    )
page.table(near, "Saliency near the line.", save="shortcut_saliency", fold=True)
on_line = {kind: values[:, row].mean() for kind, values in by_row.items()}
page.guard("the line has several times the mean saliency", on_line["planted"], above=2.5)
page.guard("in the twins it does not stand out", on_line["twin"], below=1.2)
page.guard(
    "the peak can miss the line", near.query("network == 'planted'").iloc[:, 3].max(), above=0.5
)

# %% [markdown]
# **Saliency shows the line too.** In the planted networks its row has several times the mean saliency, and in the twins it does not stand out. The peak can lie *beside* the line, probably because a filter finds a line by its contrast with the empty rows round it.
#
# ## What we found
#
# **A network that cheats can beat an honest one on accuracy, but TCAV and saliency both tell the two apart.** The data are simulated, and the shortcut is an easy one: bright, reliable and always in one place.
#
# - Saliency can *suggest* a suspect, if it has a fixed place. It gives no threshold for alarm.
# - TCAV can *test* a suspect that you have thought of. Go by the permutation test, since a clean network can get an extreme score and pass the t-test.
# - Once you can add the suspect to a recording, an intervention is simpler than either.
#
# The book also follows [a shortcut that nobody planted](../measured/01_classifier.ipynb), in measured data. Next we return to the phase, with [a network that is made for it](03_phase.ipynb).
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
# Repeat the audit of the first twin with examples that are picked from the data, and not edited: the recordings of `planted[held_out]` that have the line, against those that do not. What does TCAV say, and why?
# ```
#
# ```{solution-start} shortcut-picked
# :class: dropdown
# ```
#
# TCAV now accuses the twin, which has never seen the line: at every block the score is about 1, and significant. Every recording with the line is of the marked class, so the set stands for that class as much as for the line. An honest network must respond to its class, and no test can tell which of the two we meant.

# %% tags=["nbval-ignore-output"]
has_line = target[held_out] == cheat
if has_line.sum() >= 5 and (~has_line).sum() >= 10 and enough:
    picked = {"line": planted[held_out[has_line]]}
    pool = planted[held_out[~has_line]]
    verdicts = tcav(networks["twin"][0], blocks, picked, pool, {cheat: planted[marked]}, seed=seed)
    page.table(verdicts[["layer", "score", "p_adjusted"]], "Picked examples, in the first twin.")
    page.guard("the twin's score is about 1 at every block", verdicts["score"].min(), above=0.9)
    page.guard("it is significant at every block", verdicts["p_adjusted"].max(), below=0.05)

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
