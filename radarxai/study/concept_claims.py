"""What Shang et al. (2024) report. We worked from their text, without their figures."""

from functools import partial

import pandas as pd

from radarxai.rangeangle.basic import SUB_CONCEPTS
from radarxai.rangeangle.sequence import CLASSES
from radarxai.study.claims import Claim

NEIGHBOURS = [("car", "cyclist"), ("cyclist", "pedestrian")]
THRESHOLD, PUBLISHED_ENTROPY = 0.3, 0.122602  # the second is Eq. 7 of their Table 1, in nats
TABLE_1 = pd.DataFrame(
    [
        (720, 0, 0, "car"),
        (0, 242, 1, "cyclist"),
        (0, 0, 292, "pedestrian"),
        (346, 0, 1, "car"),
        (0, 756, 0, "cyclist"),
        (0, 0, 813, "pedestrian"),
        (271, 0, 0, "car"),
        (0, 0, 642, "pedestrian"),
        (791, 0, 0, "car"),
        (0, 493, 243, "cyclist"),
        (0, 637, 105, "cyclist"),
        (0, 0, 31, "pedestrian"),
    ],
    index=range(1, 13),
    columns=["car", "cyclist", "pedestrian", "CAI"],
)
TABLE_2 = {"AE + k-means": 5, "DEC": 2, "BCG-DEC": 1}  # small clusters
OWNER = {name: CLASSES[k] for names in SUB_CONCEPTS.values() for k, name in enumerate(names)}


def typical(label: str, rule: str) -> str:
    """The claim that one of a rule's three levels is the commonest in a class."""
    return f"{label.capitalize()}s most often show: {SUB_CONCEPTS[rule][CLASSES.index(label)]}"


def ordered(higher: str, lower: str, rule: str) -> str:
    measure = "thickness" if rule == "shape" else rule
    return f"{higher.capitalize()}s exceed {lower}s in {measure}, at like range and angle"


def matters(concept: str, label: str) -> str:
    return f"“{concept.capitalize()}” counts for detecting {label}s"


def own_score_higher(label: str, kind: str) -> str:
    return f"{label.capitalize()}s score higher on their own {kind} concepts than on the others"


def own_count(label: str) -> str:
    return f"{label.capitalize()}s' own composite concepts count for detecting them"


def _value(chapter: str, source: str, name: str, value: float, cell: tuple | None = None) -> Claim:
    return Claim(name, "concepts", source, chapter, "value", value, needs_phase=False, cell=cell)


def _effect(chapter: str, source: str, name: str, published: float | None = None) -> Claim:
    return Claim(name, "concepts", source, chapter, "effect", published, needs_phase=False)


_basic_tcav = partial(_effect, "basic_tcav", "Section 5.3.1")
_composite = partial(_effect, "composite_tcav", "Section 5.3.2")

CLAIMS = [
    *(_effect("basic", "Section 5.2", typical(c, rule)) for rule in SUB_CONCEPTS for c in CLASSES),
    *(_effect("basic", "Section 5.2", ordered(*p, r)) for r in SUB_CONCEPTS for p in NEIGHBOURS),
    _effect("basic", "Section 5.2", "The order in brightness is clearer at like range and angle"),
    _effect("basic", "Section 5.2", "Basic concepts tell the classes apart better than guessing"),
    _effect("clustering", "Section 5.2", "Training makes the clusters more distinct"),
    _effect("clustering", "Section 5.2", "Some cluster changes its CAI during training"),
    _effect("entropy", "Section 5.2", "The entropy gets below 0.3", THRESHOLD - PUBLISHED_ENTROPY),
    _value("entropy", "Table 1", "Entropy of the discovered concepts", PUBLISHED_ENTROPY),
    _value("entropy", "Table 1", "Clusters kept as concepts", 11),
    _effect("entropy", "Section 5.2", "The discovered concepts are coherent"),
    *(_basic_tcav(matters(concept, label)) for concept, label in OWNER.items()),
    *(_basic_tcav(matters(concept, "pedestrian")) for concept in ("medium size", "thin")),
    *(_basic_tcav(own_score_higher(label, "basic")) for label in CLASSES),
    _basic_tcav("Other classes' concepts score higher at the encoder than in the decoder"),
    _basic_tcav("The decoder tells a class's concepts from the others better than the encoder"),
    _basic_tcav("Cars' own concepts pass the t-test in more of the decoder than the others"),
    _basic_tcav("At the encoder, concepts of every kind score high"),
    _basic_tcav("At the encoder, cars and pedestrians score higher than cyclists"),
    *(_composite(own_count(label)) for label in ("cyclist", "car")),
    *(_composite(own_score_higher(label, "composite")) for label in CLASSES),
    _value("composite_tcav", "Section 5.3.2", "Score of pedestrians' own composite concepts", 1.0),
    _composite("Pedestrians score higher on their own composite concepts than on cyclists'"),
    _composite("Composite concepts tell the classes apart better than basic ones"),
    *(
        _value("ablation", "Table 2", f"Small clusters of {method}", n, (method, "small clusters"))
        for method, n in TABLE_2.items()
    ),
    _effect("ablation", "Section 5.4", "DEC leaves fewer small clusters than k-means", 5 - 2),
    _effect("ablation", "Section 5.4", "BCG-DEC leaves fewer small clusters than DEC", 2 - 1),
    _effect("ablation", "Section 5.4", "Concepts leave fewer small clusters than a placebo"),
]
