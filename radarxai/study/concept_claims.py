"""What Shang et al. (2024) report. We worked from their text, without their figures."""

from radarxai.rangeangle.basic import SUB_CONCEPTS
from radarxai.rangeangle.sequence import CLASSES
from radarxai.study.claims import Claim

NEIGHBOURS = [("car", "cyclist"), ("cyclist", "pedestrian")]


def typical(label: str, rule: str) -> str:
    """The claim that one of a rule's three levels is the commonest in a class."""
    return f"{label.capitalize()}s most often show: {SUB_CONCEPTS[rule][CLASSES.index(label)]}"


def ordered(higher: str, lower: str, rule: str) -> str:
    measure = "thickness" if rule == "shape" else rule
    return f"{higher.capitalize()}s exceed {lower}s in {measure}, at like range and angle"


def _effect(chapter: str, source: str, name: str, published: float | None = None) -> Claim:
    return Claim(name, "concepts", source, chapter, "effect", published, needs_phase=False)


CLAIMS = [
    *(_effect("basic", "Section 5.2", typical(c, rule)) for rule in SUB_CONCEPTS for c in CLASSES),
    *(_effect("basic", "Section 5.2", ordered(*p, r)) for r in SUB_CONCEPTS for p in NEIGHBOURS),
    _effect("basic", "Section 5.2", "The order in brightness is clearer at like range and angle"),
    _effect("basic", "Section 5.2", "Basic concepts tell the classes apart better than guessing"),
]
