# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The scorecard
#
# Every number and conclusion that we took from the two papers is a **claim**, with a
# [rule](../../book/claims.md) that does not depend on the result. This page collects the verdicts. It trains
# nothing: it reads what the chapters entered, and the stored [runs on measured data](../../book/measured.md).
#
# ```{admonition} What a verdict here can mean
# Only a run with both a paper's data and its network's size could reproduce the paper or refute it. On any
# other, a claim that is `seen` also holds somewhere else, and one that is `not seen` does not hold *everywhere*.
# ```

# %% tags=["parameters"]
profile = "laptop"  # this page only reads results, whatever the profile
seed = 0

# %% tags=["hide-input"]
import pandas as pd

from radarxai import plots
from radarxai.study.ledger import CLAIMS, scorecard
from radarxai.study.page import Page
from radarxai.study.results import Stamp, book_folder

page = Page(Stamp("simulated", profile, seed))
cards = {"this build": scorecard().set_index("claim")}
for path in sorted(book_folder().glob("book/results/*/scorecard.csv")):
    cards[path.parent.name] = (
        pd.read_csv(path).set_index("claim").reindex(cards["this build"].index)
    )
verdicts = pd.DataFrame({name: card["verdict"] for name, card in cards.items()}).fillna("not run")


def claims(paper, *rules):
    return [c.name for c in CLAIMS if c.paper == paper and c.rule in (rules or [c.rule])]


def origin(name, paper):
    stamps = cards[name].loc[claims(paper), ["data", "profile"]].dropna().drop_duplicates()
    return "; ".join(f"{data}, {size} profile" for data, size in stamps.to_numpy())


def runs(paper):
    return [name for name in cards if name == "this build" or origin(name, paper)]


def overview(paper):
    fig, axes = plots.figure(1, 2, height=1.2 + 0.5 * len(runs(paper)), sharey=True)
    labels = {
        n: f"{n}\n({origin(n, paper).split(':')[0].split(',')[0] or 'not run'})"
        for n in runs(paper)
    }
    for ax, (rule, title) in zip(
        axes, [("effect", "conclusions"), ("value", "published numbers")], strict=True
    ):
        plots.verdict_bars(
            ax, verdicts.loc[claims(paper, rule), runs(paper)].rename(columns=labels)
        )
        ax.set_title(f"{len(claims(paper, rule))} {title}")
    fig.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=5)
    page.figure(
        fig,
        "The verdicts of each run. The left panel matters more: a conclusion can carry over to other data, and an exact number seldom will.",
        alt="Stacked bars that count the verdicts on conclusions and on published numbers, for each run.",
        data="as labelled",
    )
    page.say(
        " ".join(f"“{n.capitalize()}” is {origin(n, paper) or 'not run yet'}." for n in runs(paper))
    )


def listing(paper, rule, caption, fold=False):
    ours = cards["this build"].loc[
        claims(paper, rule), ["published", "ours", "low", "high", "verdict"]
    ]
    stored = verdicts.loc[ours.index, runs(paper)[1:]]
    stored = stored.loc[:, (stored != "not testable").any()]
    data = (
        origin("this build", paper) or "none yet"
    ) + "; measured after the column “verdict”" * bool(stored.size)
    page.table(ours.join(stored).reset_index(), caption, data=data, fold=fold)


# %% [markdown]
# A conclusion says that some difference is above zero. `published` is the paper's difference, if it gives one, and `ours` is this
# build's, with its 95% interval. A published number is `seen` if our interval holds it; on other data than the paper's, that is
# largely coincidence.
#
# ## Concepts in a radar detector
#
# The evidence is in the chapters on [basic concepts](../concepts/04_basic.ipynb), [their TCAV scores](../concepts/05_basic_tcav.ipynb),
# [clustering](../concepts/08_clustering.ipynb), [entropy](../concepts/09_entropy.ipynb),
# [composite concepts](../concepts/10_composite_tcav.ipynb) and the [ablation](../concepts/11_ablation.ipynb). On simulated data, the claims
# about what each class looks like only describe the simulator.

# %% tags=["hide-input", "nbval-ignore-output"]
overview("concepts")

# %% tags=["hide-input", "nbval-ignore-output"]
listing("concepts", "effect", "The conclusions of Shang et al.")
listing(
    "concepts",
    "value",
    "Their numbers. We do not have their figures, so only the tables and the text supply any.",
)

# %% [markdown]
# ## Input formats for micro-Doppler
#
# The evidence is in the chapters on [Section 4.2](../doppler/03_single.ipynb), [Section 4.3](../doppler/04_multi.ipynb),
# [Section 4.4](../doppler/05_errors.ipynb) and [Fig. 4](../doppler/06_saliency.ipynb). After this build's verdict come those of the
# stored runs on measured data, if they could test any.

# %% tags=["hide-input", "nbval-ignore-output"]
overview("doppler")

# %% tags=["hide-input", "nbval-ignore-output"]
listing("doppler", "effect", "The conclusions of Czerkawski et al.")
listing(
    "doppler",
    "value",
    "The cells of their Tables 1, 2, 4 and 5, and two numbers from the text.",
    fold=True,
)

# %% [markdown]
# This build's rows, with the source of each claim in its paper, are in `_build/results/scorecard.csv`.
