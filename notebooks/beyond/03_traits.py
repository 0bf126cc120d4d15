# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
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
# - It runs in half a minute, or three minutes from an empty cache.
# ```

# %% tags=["parameters"]
profile = "laptop"  # or "smoke" or "paper"
doppler_data = None  # simulated; or the path of a Glasgow folder or a recordings archive
seed = 0
device = "cpu"

# %% tags=["nbval-ignore-output"]
import numpy as np
import pandas as pd

from radarxai import plots
from radarxai.study.doppler import DopplerStudy
from radarxai.study.page import Page
from radarxai.study.statistics import mean, tabulate

study = DopplerStudy(profile, doppler_data, seed, device)
page = Page(study.stamp)
recordings, split = study.recordings, study.split()

# %% [markdown]
# ## Five traits
#
# As for the range-angle maps, each concept is a rule, so it works on measured data too. A cell is **lit** if it stands out of the noise and of any steady hum in its row. The **envelope** is the fastest lit
# cell of each column.
#
# | Trait | Rule | Its concept |
# |---|---|---|
# | peak speed | the level that the envelope stays under for 95% of the time | fast |
# | direction | the lit power that approaches less that which recedes, as a share | approaching |
# | periodic limbs | how far the envelope's autocorrelation climbs back after a dip | periodic |
# | duration | the share of the columns in which anything is lit | long |
# | SNR | the map's peak over its median, in dB | clear |

# %% tags=["nbval-ignore-output"]
from radarxai.doppler import doppler_time, traits

maps = doppler_time(recordings, study.transform, index=split.validation)
magnitude = np.abs(maps.values)
measures = traits.measure(magnitude)

one = magnitude[measures["periodic limbs"].idxmax()]
lit = one > np.maximum(4 * np.median(one), 3 * np.quantile(one, 0.25, axis=1, keepdims=True))
print(
    "the duration is the package's:",
    lit.any(axis=0).mean() == traits.measure(one[None])["duration"][0],
)

# %% tags=["hide-input", "nbval-ignore-output"]
CONCEPTS = dict(
    zip(traits.TRAITS, ["fast", "approaching", "periodic", "long", "clear"], strict=True)
)
span, label = plots.map_axes(recordings), recordings.label[split.validation]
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
# First, is a trait *there*? We fit a ridge regression from the block's activations to the trait, and test it on other recordings. Such a fit is called a **probe**. Its $R^2$ is the share of the variance that it
# predicts. We remove each class's mean from the trait first, so that knowing the class earns nothing.

# %% tags=["nbval-ignore-output"]
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import KFold, cross_val_predict

from radarxai.concepts.probe import Probe
from radarxai.doppler.formats import representations, stack
from radarxai.study.doppler_runs import restore

multi = study.multi()
networks = [restore(result, study.profile) for result in multi.results]
layers = {name: f"encoders.{r}.3" for r, name in enumerate(study.channels)}
x = stack(representations(maps), study.channels) / multi["scale"][0]
activations = [Probe(network, list(layers.values())).activations(x) for network in networks]

within = measures - measures.groupby(label).transform("mean")
wanted = (within / within.std().clip(lower=1e-9)).to_numpy()


# %% tags=["nbval-ignore-output"]
def explained(*encoders):
    """For each seed, recording and trait, how much of the squared error the probe removes."""
    found = []
    for seen in activations:
        parts = [seen[layers[name]].double().numpy() for name in encoders]
        features = np.hstack([part / max(part.std(axis=0).mean(), 1e-12) for part in parts])
        probe = RidgeCV(np.logspace(1, 6, 11), alpha_per_target=True)
        guess = cross_val_predict(
            probe, features, wanted, cv=KFold(4, shuffle=True, random_state=seed)
        )
        found.append(wanted**2 - (wanted - guess) ** 2)
    return np.array(found)  # its mean is R²


gains = {name: explained(name) for name in ("Magnitude", "Phase (U)") if name in layers}
if study.has_phase:
    gains["both"] = explained("Magnitude", "Phase (U)")
    gains["both, less magnitude"] = gains["both"] - gains["Magnitude"]

# %% tags=["hide-input", "nbval-ignore-output"]
probes = {
    (trait, name): mean(gains[name][..., t]) if name in gains else None
    for name in ("Magnitude", "Phase (U)", "both, less magnitude")
    for t, trait in enumerate(traits.TRAITS)
}
page.figure(
    plots.intervals(tabulate(probes), label="R² within the classes", line=0, line_label="nothing"),
    "How much of each trait a probe can read from the two encoders. The right panel is what phase adds to magnitude. The intervals count the seeds and the recordings.",
    alt="Three panels of R squared with intervals for five traits: magnitude encoder, phase encoder, and the gain from both.",
)

# %% tags=["hide-input", "nbval-ignore-output"]
page.table(tabulate(probes), "The numbers behind the figure.", save="traits_probes", fold=True)
if study.has_phase:
    for name, words in [
        ("Magnitude", "The magnitude encoder represents"),
        ("Phase (U)", "The phase encoder represents"),
        ("both, less magnitude", "Phase adds to what magnitude holds about"),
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
# A probe finds what *could* be read. TCAV asks what the head *does* read. Each concept's examples are the top third of its trait **within each class**, so every set has the pool's mix of classes. They come from
# half of the groups, and the pool from the other half. The encoders' votes add up, so one call tests all five.

# %% tags=["nbval-ignore-output"]
groups = np.arange(len(x)) if recordings.group is None else recordings.group[split.validation]
codes = pd.factorize(groups)[0]
first_half = np.random.default_rng(seed).permutation(codes.max() + 1)[codes] % 2 == 0
place = measures[first_half].groupby(label[first_half]).rank(pct=True, method="first")
members = {CONCEPTS[trait]: place.index[place[trait] > 2 / 3] for trait in traits.TRAITS}

test_maps = doppler_time(recordings, study.transform, index=split.test)
test_x = stack(representations(test_maps), study.channels) / multi["scale"][0]
inputs = {
    k: test_x[multi.target == k]
    for k in range(len(recordings.classes[:6]))
    if (multi.target == k).sum() >= 2
}

# %% tags=["nbval-ignore-output"]
import warnings

from radarxai.concepts import tcav


def explain(network):
    sets = {name: x[rows] for name, rows in members.items()}
    people = {name: groups[rows] for name, rows in members.items()} | {
        "random": groups[~first_half]
    }
    with warnings.catch_warnings(action="ignore"):  # a “?” in the figure marks what has no test
        return tcav(
            network,
            list(layers.values()),
            sets,
            x[~first_half],
            inputs,
            groups=people,
            cav="means",
            statistic="strength",
            seed=seed,
            batch_size=64,
        )


enough = min(map(len, members.values())) >= 5 and (~first_half).sum() >= 10 and inputs
tables = [explain(network).assign(run=i + 1) for i, network in enumerate(networks) if enough]

# %% tags=["hide-input", "nbval-ignore-output"]
if tables:
    scores = pd.concat(tables)
    scores = scores.assign(
        encoder=scores["layer"].map({path: name for name, path in layers.items()}),
        target=np.array(recordings.classes)[scores["target"]],
        vote=scores["significant"] * np.sign(scores["sensitivity"]),
    )
    pooled = (
        scores.groupby(["encoder", "concept", "target"], sort=False)[
            ["score", "sensitivity", "vote", "p_value", "cav_accuracy"]
        ]
        .mean()
        .reset_index()
    )
    pooled["significant"] = pooled["vote"].abs() > 0.5
    two = pooled[pooled["encoder"].isin(["Magnitude", "Phase (U)"])]
    grid = two.assign(
        layer=two["target"],
        target=two["encoder"] + " encoder",
        p_ttest=np.nan,
        constant_gradient=False,
    )
    page.figure(
        plots.tcav_grid(grid),
        "TCAV scores inside two of the encoders, as means over the seeds. A star needs most seeds to pass with the same sign. Orange means that a concept raises the class's logit.",
        alt="Heat maps of TCAV scores with five concepts as rows and the classes as columns, one for each encoder.",
    )

# %% tags=["hide-input", "nbval-ignore-output"]
if tables:
    cells = pooled.pivot_table("score", ["concept", "target"], "encoder", sort=False)
    by_encoder = pooled.groupby("encoder", sort=False).agg(
        **{"CAV accuracy": ("cav_accuracy", "mean"), "stars": ("significant", "sum")}
    )
    page.table(
        by_encoder.assign(
            **{"scores' correlation with magnitude's": cells.corr()["Magnitude"]}
        ).reset_index(),
        f"All the encoders, with {len(cells)} scores each.",
        save="traits_encoders",
    )
    if study.has_phase:
        stars = (
            two[two["significant"]]
            .assign(
                what=lambda t: (
                    "“"
                    + t["concept"]
                    + np.where(t["vote"] > 0, "” for ", "” against ")
                    + t["target"]
                )
            )
            .groupby("what")["encoder"]
            .agg(set)
        )
        for owners, words in [
            ({"Magnitude", "Phase (U)"}, "Both encoders use"),
            ({"Magnitude"}, "Only magnitude is shown to use"),
            ({"Phase (U)"}, "Only phase is shown to use"),
        ]:
            page.say(
                f"{words}: {'; '.join(what for what, found in stars.items() if found == owners) or 'nothing'}."
            )
    page.table(
        pooled.drop(columns=["vote", "p_value"]), "Every score.", save="traits_tcav", fold=True
    )
else:
    page.say("These data have too few validation or test recordings for TCAV.")

# %% [markdown]
# Check the stars against physics. A fall is fast and comes towards the radar; sitting down moves the trunk away. An encoder whose scores agree with that is using the trait sensibly.
#
# Then compare the panels, with two cautions. A star in one and none in the other is no proof of a difference, since the second may have missed narrowly. And these are picked sets, which [say what goes with a response](01_trust.ipynb) more than what
# causes it. The first exercise intervenes.
#
# If the phase encoder's pattern resembles magnitude's, phase is a second witness to the same facts. That can still help, as [a second network on magnitude](../doppler/04_multi.ipynb) does. Five traits cannot rule out that it
# also knows something for which we wrote no rule.
#
# ## Exercises

# %% [markdown]
# ```{exercise} Turn the person round
# :label: traits-mirror
#
# *Implementation; medium; 20 minutes.*
#
# Conjugating a slow-time signal turns approaching into receding. Write `mirrored(z)`, which does the same to a complex (Doppler, time) map with an even number of rows and zero in row `len(z) // 2`. The first row
# has no partner and stays in place. Then mirror the test recordings' magnitudes: how much accuracy does the magnitude encoder lose?
# ```
#
# ```{solution-start} traits-mirror
# :class: dropdown
# ```
#
# The STFT of the conjugate at $f$ is the conjugate of the STFT at $-f$. A plain flip moves zero by one row. An encoder that ignored direction would lose nothing.

# %%
from radarxai.coursework import check


def mirrored(z):
    return np.roll(z[::-1], 1, axis=0).conj()


check("traits-mirror", mirrored)

# %% tags=["nbval-ignore-output"]
from radarxai.training import predict

m = study.channels.index("Magnitude")
turned = test_x.copy()
turned[:, m] = [mirrored(picture) for picture in test_x[:, m]]
for how, given in [("as recorded", test_x), ("mirrored", turned)]:
    votes = predict(lambda batch: networks[0].vote(batch, [m]), given)
    print(f"{how}: {np.mean(votes.argmax(axis=1) == multi.target):.2f}")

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
# - Concepts for micro-Doppler can be rules too. Take the class out of them before you use them.
# - A probe shows what an encoder holds, and TCAV what the head takes from it. Look below the linear layers.
# - To ask what one input adds, probe both together and subtract the first.
# - If a linear scale hides the faint echoes, there may be a simpler cure than phase. The [next chapter](04_recipe.ipynb) tries it.
