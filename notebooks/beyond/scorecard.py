# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
#   radarxai:
#     needs:
#     - claims
# ---

# %% [markdown]
# # The scorecard
#
# Which claims held up? Mostly, **the papers' results reappear, but our controls give them a narrower meaning.** None of this reproduces or refutes either paper: that would take its own data and its full-size network.
#
# **The concept paper** (Shang et al.) claims that BCG-DEC discovers concepts which describe pedestrians, cyclists and cars, and which explain a detector better than concepts that a person defines. On simulated data, and by its protocol, we get clusters as pure as its own, with strong TCAV scores.
# But they follow the *place* of the recording, and on other recordings they are no better than chance. Guidance by concepts does no better than a placebo.
#
# **The Doppler paper** (Czerkawski et al.) claims that the input format decides a network's accuracy, and that unwrapped phase adds to the magnitude. On simulated data our formats rank as its do, but only under one scaling of the input, which it does not report. Phase adds next to nothing on clean simulated recordings, and does help in noise. It also helps on a measured set from another radar, where augmenting the magnitude helps as much.
# On the paper's own recordings, of which we have only the magnitudes, our small network comes close to its accuracy. At full size ours scores less.
#
# **A published analysis of RDRD** found that a good classifier of drones, cars and people fails on one flight, and could not say why. On the same measured data, our network fails there too. It has learned that a clutter line means a person. Shuffling the lines in training cures that, and costs about three points of recall on people.

# %% tags=["parameters", "remove-cell"]
profile = "laptop"  # this page only reads results, whatever the profile
seed = 0

# %% tags=["remove-input", "nbval-ignore-output"]
from functools import partial

from radarxai.results import scorecard

runs = scorecard.all_runs()
guard = partial(scorecard.guard, runs)
guard("the clusters are as pure as the paper's", "entropy-passes", below=0.3)
guard("they have strong TCAV scores", "composite-own", above=2)
guard("elsewhere they are at chance", "clusters-describe-classes", above=0.95)
guard("guidance does no better than a placebo", "guidance-beats-placebo", below=1)
guard("our formats rank as the paper's", "table-1-clean", above=0.75)
guard("phase adds next to nothing on clean recordings", "phase-helps", above=-0.012, below=0.012)
guard("it helps in noise", "phase-helps-in-noise", above=0)
guard("it helps on the measured set", "phase-helps", "bumblebee", above=0.02)
guard("it comes close to 0.856", "magnitude-accuracy", "glasgow-magnitude", above=0.83, below=0.88)
guard("at full size it scores less", "magnitude-accuracy", "glasgow-paper", below=0.83)
guard("our network fails on the flight", "rdrd-flight-recall", below=0.7)
guard("a line turns drones into people", "line-turns-drones", above=0.4)
guard("shuffling cures that", "cure-works", above=0.25)
guard("it costs about three points", "cure-costs", above=0.015, below=0.045)

# %% [markdown]
# ## The main claims
#
# We restated each conclusion as a **claim**, with a [rule](../../book/claims.md) that decides it. Each links to the cell that measures it. Our values have 95% intervals, and the [key](#how-to-read-it) explains the verdicts and the names of the runs.
#
# ### Concepts in a radar detector
#
# An entropy of 0 means pure clusters, and 1.10 is chance. The TCAV rows are differences of [shifts](../concepts/03_tcav.ipynb), in standard deviations, since the paper's scores of 0 to 1 have no usable interval. That matters for the basic concepts, whose scores do not favour their own class: that verdict rests on the shift alone.

# %% tags=["remove-input", "nbval-ignore-output"]
scorecard.headlines(
    runs,
    [
        "entropy-passes",
        "clusters-describe-classes",
        "tcav-own",
        "composite-own",
        "composite-beat-basic",
        "guidance-fewer-small",
    ],
)

# %% [markdown]
# ### Input formats for micro-Doppler
#
# The first row is a rank correlation, and the second an accuracy. The others are gains in accuracy.

# %% tags=["remove-input", "nbval-ignore-output"]
scorecard.headlines(
    runs,
    [
        "table-1-clean",
        "magnitude-accuracy",
        "rectangular-beats-polar",
        "magnitude-best",
        "multi-lifts-magnitude",
        "phase-helps",
        "meta-beats-polar",
    ],
)

# %% [markdown]
# ### A shortcut in a real radar
#
# The first two rows are published numbers. The other three are our own claims, written after we had seen the data, and are differences in a share of the crops.

# %% tags=["remove-input", "nbval-ignore-output"]
scorecard.headlines(
    runs, ["rdrd-accuracy", "rdrd-flight-recall", "line-turns-drones", "cure-works", "cure-costs"]
)

# %% [markdown]
# ## How to read it
#
# | Verdict | Means |
# |---|---|
# | ✓ seen | The claim holds on our data too, though perhaps by less. For a published number: our interval holds it. |
# | ✗ not seen | Our interval lies on the wrong side; or it holds zero, and rules out half the published size. |
# | ? inconclusive | Our interval is too wide to say. For a published number: it misses ours, but by no more than the luck of its own test set. |
# | – not testable | Our data cannot bear on it: a number was published for other data, a control failed, or the simulator makes it true. Its chapter says which. |
# | · not run | The run was too small for a verdict. |
#
# | Run | Data | Network |
# |---|---|---|
# | simulated | our simulators | smaller than the papers' |
# | RDRD | [measured](../measured/01_classifier.ipynb): drones, cars and people | our own |
# | glasgow-magnitude | [measured](../../book/measured.md#glasgow-magnitudes): the Doppler paper's recordings, without their phase | smaller than the paper's |
# | glasgow-paper | the same | [the paper's full size](../../book/performance.md#the-doppler-paper-at-full-size) |
# | bumblebee | [measured](../../book/measured.md#bumblebee-room-occupancy): people in a room, from another radar, with phase | smaller than the paper's |
#
# “Stored” marks a chapter that this build did not run. The build writes its own rows to `_build/results/scorecard.csv`.
#
# ## Every claim
#
# Open a run to see all that it tested. The two claims on saliency are judged on a stand-in, since our multi-domain network learns nothing from wrapped phase.

# %% tags=["remove-input", "nbval-ignore-output"]
scorecard.every_claim(runs)

# %% [markdown]
# ## In fairness to the authors
#
# - **The claims are in our words.** We worked from the papers' text, without their figures or code, and some of our restatements are sharper than their remarks.
# - **Our set-up is not theirs.** Our networks are smaller, our concepts are rules and not an expert's choice, and we had to [fill many gaps](../../book/choices.md). Some of those choices move a result
#   more than the effect under test.
# - **On simulated data, what each class looks like is our own doing.** Those verdicts describe the simulator.
# - **The papers follow the customs of their field.** The t-test that we criticise is the standard one, and single runs are common. Both papers state their methods clearly enough to be rebuilt, which is what made this book possible.
