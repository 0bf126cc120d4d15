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
# # Concepts in a micro-Doppler network
#
# The Doppler paper finds that unwrapped phase adds to magnitude, but cannot say *what* it adds. The concept paper has a tool for just that question. Here we put the two together. If the phase encoder
# knows something that the magnitude encoder does not, perhaps we can name it.
#
# ```{admonition} In this chapter
# - You will measure five physical traits of a signature, find out which encoder represents each, and test which of them it uses.
# - You need [The multi-domain network](../doppler/04_multi.ipynb) and [TCAV from scratch](../concepts/03_tcav.ipynb).
# - It runs in a minute, or three minutes from an empty cache.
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
from radarxai.results.statistics import mean, tabulate
from radarxai.settings import Settings

settings = Settings(profile=profile, seed=seed, device=device, doppler_data=doppler_data)
study = DopplerStudy(settings)
page = Page(study.stamp)
recordings = study.recordings
split = study.split()

# %% [markdown]
# ## Five traits
#
# As for the range-angle maps, each concept is a rule, so it works on measured data too. A cell is **lit** if it stands out of the noise and of any steady hum in its row. The **envelope** is the fastest lit
# cell of each column.
#
# | Trait | Rule | Its picked concept |
# |---|---|---|
# | peak speed | the level that the envelope stays under for 95% of the time | fast |
# | direction | the lit power that approaches less that which recedes, as a share | approaching |
# | periodic limbs | how far the envelope's autocorrelation climbs back after a dip | periodic |
# | duration | the share of the columns in which anything is lit | long |
# | SNR | the map's peak over its median, in dB | clear |

# %% tags=["nbval-ignore-output"]
from radarxai.doppler import doppler_time, traits

unseen = np.concatenate([split.validation, split.test])  # the networks did not train on these
maps = doppler_time(recordings, study.transform, index=unseen)
magnitude = np.abs(maps.values)
measures = traits.measure(magnitude)

one = magnitude[measures["periodic limbs"].idxmax()]
lit = one > np.maximum(4 * np.median(one), 3 * np.quantile(one, 0.25, axis=1, keepdims=True))
assert lit.any(axis=0).mean() == traits.measure(one[None])["duration"][0]  # the package's duration

# %% tags=["hide-input", "nbval-ignore-output"]
CONCEPTS = dict(
    zip(traits.TRAITS, ["fast", "approaching", "periodic", "long", "clear"], strict=True)
)
span = plots.map_axes(recordings)
label = recordings.label[unseen]
fig, axes = plots.figure(2, 5, height=3.6, sharex=True, sharey=True)
for column, trait in zip(axes.T, traits.TRAITS, strict=True):
    order = measures[trait].argsort().to_numpy()
    for ax, share in zip(column, (0.95, 0.05), strict=True):
        i = order[int(share * len(order))]
        image = plots.draw_map(
            ax,
            magnitude[i],
            span,
            title=f"{trait} {measures[trait][i]:z.2f}\n({label[i]})".replace(" -", " −"),
        )
        ax.title.set_size(8.5)
plots.colourbar(image, axes)
page.figure(
    fig,
    "A recording near the top of each trait (above) and one near the bottom (below), with its class.",
    alt="Two rows of five spectrograms, high and low in each trait.",
)

# %% [markdown]
# Read the classes in the titles. A trait can go with a class so closely that a set of “periodic” recordings is simply a set of walks. We will take that out.
#
# ## What does each encoder represent?
#
# The multi-domain network ends in linear layers. Above an encoder's last block the gradient is the same for every input, and [a score means nothing there](../concepts/03_tcav.ipynb). So we look one block
# lower, at the fourth of five.
#
# First, is a trait *there*? We fit a ridge regression from the block's activations to the trait, and test it on other groups. Such a fit is called a **probe**. Its $R^2$ is the share of the variance that it
# predicts. We remove each class's mean from the trait first, so that knowing the class earns nothing.

# %% tags=["nbval-ignore-output"]
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import GroupKFold, cross_val_predict

from radarxai.concepts.probe import Probe
from radarxai.doppler.formats import representations, stack

multi = study.multi()
networks = study.networks(multi)
layers = {name: f"encoders.{r}.3" for r, name in enumerate(study.channels)}
x = stack(representations(maps), study.channels) / multi["scale"][0]
activations = [Probe(network, list(layers.values())).activations(x) for network in networks]

groups = unseen if recordings.group is None else recordings.group[unseen]
within = measures - measures.groupby(label).transform("mean")
wanted = (within / within.std().clip(lower=1e-9)).to_numpy()


# %% tags=["nbval-ignore-output"]
def explained(*encoders):
    """For each seed, recording and trait, how much of the squared error the probe removes."""
    found = []
    folds = groups if len(set(groups)) >= 4 else unseen
    for i in range(len(networks)):
        seen = {name: activations[i][layer] for name, layer in layers.items()}
        seen["another magnitude"] = activations[i - 1][layers["Magnitude"]]  # another seed's
        parts = [seen[name].double().numpy() for name in encoders]
        features = np.hstack([part / max(part.std(axis=0).mean(), 1e-12) for part in parts])
        probe = RidgeCV(np.logspace(1, 6, 11), alpha_per_target=True)
        guess = cross_val_predict(probe, features, wanted, groups=folds, cv=GroupKFold(4))
        found.append(wanted**2 - (wanted - guess) ** 2)
    return np.array(found)  # its mean is R²


gains = {name: explained(name) for name in ("Magnitude", "Phase (U)") if name in layers}
for name, second in [("phase adds", "Phase (U)"), ("a second magnitude adds", "another magnitude")]:
    if study.has_phase or second != "Phase (U)":
        gains[name] = explained("Magnitude", second) - gains["Magnitude"]

# %% tags=["hide-input", "nbval-ignore-output"]
probes = {
    (trait, name): mean(gains[name][..., t], groups) if name in gains else None
    for name in ("Magnitude", "Phase (U)", "phase adds", "a second magnitude adds")
    for t, trait in enumerate(traits.TRAITS)
}
page.figure(
    plots.intervals(tabulate(probes), label="R² within the classes", line=0, line_label="nothing"),
    "How much of each trait a probe can read from the two encoders. The third panel is the gain from probing both, and the fourth is its control. A gain can be negative, since useless inputs make a probe noisier. The intervals are not corrected for the five traits.",
    alt="Four panels of R squared with intervals for five traits: the two encoders, and the gain from adding either to magnitude.",
)

# %% tags=["hide-input", "nbval-ignore-output"]
page.table(tabulate(probes), "The numbers behind the figure.", save="traits_probes", fold=True)
if study.has_phase:
    for name, words in [
        ("Magnitude", "The magnitude encoder represents"),
        ("Phase (U)", "The phase encoder represents"),
        ("phase adds", "Traits that can be read better once phase is added"),
        ("a second magnitude adds", "And once a second magnitude encoder is added"),
    ]:
        clear = [
            f"{t} ({probes[t, name].value:.2f})" for t in traits.TRAITS if probes[t, name].low > 0
        ]
        page.say(f"{words}: {', '.join(clear) or 'none of the five'}.")
else:
    page.say("These data have no phase, so only the magnitude encoder can be examined.")

# %% [markdown]
# All five rules read the magnitude, which might seem to decide the contest. But they read it relative to the noise floor, and the magnitude encoder gets it on a linear scale, where the faint outskirts all but vanish. Unwrapped
# phase [ignores strength](../doppler/02_formats.ipynb). If it adds anything, it should be about faint echoes.
#
# ## What does each encoder use?
#
# A probe finds what *could* be read. TCAV asks what the head *does* read. The concepts' examples come from half of the groups, and the pool from the other half. The encoders' votes add up, so one call tests them all.

# %% tags=["nbval-ignore-output"]
import warnings

from radarxai.concepts import tcav

codes = pd.factorize(groups)[0]
first_half = np.random.default_rng(seed).permutation(codes.max() + 1)[codes] % 2 == 0
target = recordings.target[unseen]
of_class = {k: np.flatnonzero(target == k)[-30:] for k in range(len(recordings.classes[:6]))}
inputs = {k: x[rows] for k, rows in of_class.items()}


def explain(sets, rows, pool):
    """`tcav` for every seed. `rows` says which of the unseen recordings each set holds."""
    people = {name: groups[rows[name]] for name in sets} | {"random": groups[~first_half]}
    options = {"groups": people, "cav": "means", "statistic": "strength", "batch_size": 64}
    with warnings.catch_warnings(action="ignore"):  # a “?” in the figure marks what has no test
        return pd.concat(
            tcav(net, list(layers.values()), sets, pool, inputs, seed=seed, **options)
            for net in networks
        )


# %% [markdown]
# ### Picked sets
#
# First we pick the top third of each trait **within each class**, so that every set has the pool's mix of classes.

# %% tags=["nbval-ignore-output"]
place = measures[first_half].groupby(label[first_half]).rank(pct=True, method="first")
members = {CONCEPTS[trait]: place.index[place[trait] > 2 / 3] for trait in traits.TRAITS}
enough = min(map(len, members.values())) >= 5 and (~first_half).sum() >= 10
picked = (
    explain({name: x[rows] for name, rows in members.items()}, members, x[~first_half])
    if enough
    else None
)


# %% tags=["hide-input", "nbval-ignore-output"]
def over_seeds(table):
    """Means over the seeds. `sign` is that of a star that most seeds give, or else 0."""
    table = table.assign(
        encoder=table["layer"].map({path: name for name, path in layers.items()}),
        sign=table["significant"] * np.sign(table["sensitivity"]),
    )
    means = (
        table.groupby(["encoder", "concept", "target"], sort=False)[
            ["score", "sensitivity", "p_value", "cav_accuracy", "sign"]
        ]
        .mean()
        .reset_index()
    )
    return means.assign(
        sign=means["sign"].round().astype(int), target=np.array(recordings.classes)[means["target"]]
    )


def show(means, caption):
    two = means[means["encoder"].isin(["Magnitude", "Phase (U)"])]
    grid = two.assign(
        layer=two["target"],
        target=two["encoder"] + " encoder",
        significant=two["sign"] != 0,
        p_ttest=np.nan,
        constant_gradient=False,
    )
    page.figure(
        plots.tcav_grid(grid),
        caption,
        alt="Heat maps of TCAV scores with five concepts as rows and the classes as columns, one for each encoder.",
    )


if enough:
    weak = over_seeds(picked)
    show(
        weak,
        "Picked sets, as means over the seeds. A star needs most seeds to pass with the same sign. Orange means that a concept raises the class's logit.",
    )
    page.say(
        f"These CAVs have a mean held-out accuracy of {weak['cav_accuracy'].mean():.2f}, and {(weak['sign'] != 0).sum()} of the {len(weak)} scores in all encoders have a star."
    )
    page.table(weak, "Every score of the picked sets.", save="traits_picked", fold=True)
else:
    page.say("These data have too few validation and test recordings for TCAV.")

# %% [markdown]
# Within a class, a trait varies little beside all else that does. If the accuracy is near 0.5, these sets are too faint to read, and a missing star means nothing. We had that result first, and so added the next experiment.
#
# ### Synthetic sets
#
# We add a second echo to the recordings, with half of their power. Each kind stresses one trait: a brief *fast* swing, a slow *approach*, a *periodic* limb, a slow drift that lasts *long*, or *noise*, which lowers the SNR and so is the opposite of “clear”. They overlap: the periodic one is long too. All this needs
# the I/Q signal, so an archive of finished maps cannot do it.

# %% tags=["nbval-ignore-output"]
from radarxai.doppler.edits import ECHOES, with_echo


def edited(rows, concept):
    changed = with_echo(
        recordings.take(unseen[rows]), concept, length=min(map(len, recordings.data)), seed=seed
    )
    return (
        stack(representations(doppler_time(changed, study.transform)), study.channels)
        / multi["scale"][0]
    )


can_make = recordings.kind == "iq" and enough
if can_make:
    some = np.random.default_rng(seed).permutation(np.flatnonzero(first_half))[:150]
    made_sets = {concept: edited(some, concept) for concept in ECHOES}
    made = explain(made_sets, dict.fromkeys(ECHOES, some), edited(~first_half, None))

# %% tags=["hide-input", "nbval-ignore-output"]
if can_make:
    fig, axes = plots.figure(1, 6, height=2.0, sharey=True)
    quiet = measures["duration"].to_numpy()[some].argmin()
    m = study.channels.index("Magnitude")
    for ax, (name, pictures) in zip(
        axes, ({"as it was": x[some]} | made_sets).items(), strict=True
    ):
        plots.draw_map(ax, pictures[quiet, m], span, title=name)
    page.figure(
        fig,
        "One recording with each of the five echoes. Their timing changes from one example to the next.",
        alt="Six spectrograms: one recording, and the same with five kinds of added echo.",
    )
else:
    page.say("Synthetic sets are not testable on these data.")

# %% tags=["hide-input", "nbval-ignore-output"]
if can_make:
    sharp = over_seeds(made)
    show(
        sharp,
        "Synthetic sets, shown like the picked ones. Where the two panels differ, the encoders draw different conclusions from the same echo.",
    )

# %% [markdown]
# With synthetic sets we can also intervene. We add each echo to a class's own recordings, and see which way each encoder's vote for that class really moves.

# %% tags=["nbval-ignore-output"]
from radarxai.training import predict


def votes(pictures, k):  # each encoder's logit for class k: (encoders, seeds, recordings)
    alone = [
        predict(lambda batch, net=net: net.head(net.embed(batch, range(len(layers)))), pictures)
        for net in networks
    ]
    return np.stack(alone)[..., k].transpose(2, 0, 1)


effects = {}
for k, rows in of_class.items() if can_make else ():
    before = votes(edited(rows, None), k)
    for concept in ECHOES:
        for encoder, moves in zip(layers, votes(edited(rows, concept), k) - before, strict=True):
            effects[encoder, concept, recordings.classes[k]] = mean(moves, groups[rows])

# %% tags=["hide-input", "nbval-ignore-output"]
if can_make:
    checked = sharp.join(
        pd.DataFrame(
            [effects[row.encoder, row.concept, row.target] for row in sharp.itertuples()]
        ).rename(columns={"value": "ours"})
    )
    checked["truly"] = (checked["low"] > 0).astype(int) - (checked["high"] < 0)
    agreement = checked.assign(
        star=checked["sign"] != 0,
        confirmed=checked["sign"] * checked["truly"] > 0,
        contradicted=checked["sign"] * checked["truly"] < 0,
    )
    summary = (
        agreement.groupby("encoder", sort=False)[["star", "confirmed", "contradicted"]]
        .sum()
        .rename(columns={"star": "stars"})
    )
    summary["mean size of the true effects"] = (
        checked["ours"].abs().groupby(checked["encoder"]).mean()
    )
    page.table(
        summary.reset_index(),
        f"Each encoder's {len(checked) // len(layers)} scores beside the intervention. A star is confirmed if the true effect is clear of zero on its side. Sizes are in logits.",
        save="traits_encoders",
    )
    truly = checked.pivot_table("truly", ["concept", "target"], "encoder", sort=False)
    product = truly["Phase (U)"] * truly["Magnitude"]
    listed = "; ".join(
        f"“{concept}” {'for' if sign > 0 else 'against'} {name}"
        for (concept, name), sign in truly["Phase (U)"][product < 0].items()
    )
    page.say(
        f"The true effects on the magnitude and the phase encoder are both clear in {(product != 0).sum()} cases, and point the same way in {(product > 0).sum()}. "
        + (f"Where they disagree, phase counts {listed}." if listed else "")
    )
    page.table(
        checked.drop(columns=["p_value", "sensitivity", "truly"]),
        "Every score of the synthetic sets. “Ours” is the true effect.",
        save="traits_made",
        fold=True,
    )


# %% [markdown]
# Read the rows against physics: a fall is fast and comes towards the radar, and a walk goes on and on. A star in one panel and none in the other is no proof of a difference, which is why we compare the true effects.
# And a second echo is not quite a faster person.
#
# Where the phase encoder's pattern resembles magnitude's, phase is a second witness to the same facts. That can still help, as [a second network on magnitude](../doppler/04_multi.ipynb) does. Where the true effects are opposite, phase brings a view of its own,
# though not necessarily a better one. Five traits cannot rule out that it also knows something for which we wrote no rule.
#
# ## Exercises

# %% [markdown]
# ```{exercise} Turn the person round
# :label: traits-mirror
#
# *Implementation; medium; 20 minutes.*
#
# Conjugating a slow-time signal turns approaching into receding. Write `mirrored(z)`, which does the same to a complex (Doppler, time) map with an even number of rows and zero in row `len(z) // 2`. The first row
# has no partner and stays in place. Then mirror the magnitudes in `x`: how much accuracy does the magnitude encoder lose?
# ```
#
# ```{solution-start} traits-mirror
# :class: dropdown
# ```
#
# The STFT of the conjugate at $f$ is the conjugate of the STFT at $-f$. A plain flip moves zero by one row. An encoder that ignored direction would lose nothing. Compare the loss with what the picked set “approaching” had shown.


# %%
def mirrored(z):
    return np.roll(z[::-1], 1, axis=0).conj()


check("traits-mirror", mirrored)

# %% tags=["nbval-ignore-output"]
m = study.channels.index("Magnitude")
turned = x.copy()
turned[:, m] = [mirrored(picture) for picture in x[:, m]]
for how, given in [("as recorded", x), ("mirrored", turned)]:
    said = predict(lambda batch: networks[0].vote(batch, [m]), given)
    print(f"{how}: {np.mean(said.argmax(axis=1) == target):.2f}")

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} How much was the class?
# :label: traits-class
#
# *Interpretation; easy; 10 minutes.*
#
# For each trait, compute the share of its variance that lies between the classes. For which traits would a plain top third have been little more than a positive control? What do we lose by picking within the classes?
# ```
#
# ```{solution-start} traits-class
# :class: dropdown
# ```
#
# The nearer the share is to 1, the more a plain set is a class under another name. Picking within the classes removes that, but also most of the trait's range. What is left of “periodic” among people who drink is
# largely noise. So a missing star here does not show that the network ignores the trait.

# %% tags=["nbval-ignore-output"]
print((1 - within.var() / measures.var()).round(2).to_string())

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ## Summary
#
# - Concepts for micro-Doppler can be picked by rules, or made by adding an echo. Picked ones carry the class, and may be faint without it.
# - A probe shows what an encoder holds, and TCAV what the head takes from it. Look below the linear layers.
# - To ask what one input adds, probe both together and subtract the first.
# - If a linear scale hides the faint echoes, there may be a simpler cure than phase. The [next chapter](04_recipe.ipynb) tries it.
