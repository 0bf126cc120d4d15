"""A claim, and the rule that decides it."""

import pytest

from radarxai.results.claims import Claim
from radarxai.results.page import Page, Stamp
from radarxai.results.statistics import Estimate

NAN = float("nan")


@pytest.mark.parametrize(
    ("rule", "published", "out_of", "low", "high", "expected"),
    [
        ("value", 0.856, None, 0.85, 0.9, "seen"),
        ("value", 0.856, None, 0.86, 0.9, "not seen"),
        ("value", 0.856, None, 0.80, 0.85, "not seen"),
        ("value", 0.920, 438, 0.89, 0.93, "seen"),  # published: 0.891 to 0.942 by Wilson
        ("value", 0.920, 438, 0.86, 0.892, "inconclusive"),
        ("value", 0.920, 438, 0.941, 0.98, "inconclusive"),
        ("value", 0.920, 438, 0.86, 0.890, "not seen"),
        ("value", 0.920, 438, 0.943, 0.98, "not seen"),
        ("value", 0.920, 438, NAN, NAN, "not testable"),
        ("effect", 0.018, None, 0.001, 0.005, "seen"),
        ("effect", 0.018, None, -0.05, -0.01, "not seen"),
        ("effect", 0.018, None, -0.01, 0.008, "not seen"),
        ("effect", 0.018, None, -0.01, 0.010, "inconclusive"),
        ("effect", 0.018, None, NAN, NAN, "not testable"),
        ("effect", None, None, -0.01, 0.001, "inconclusive"),
        ("effect", None, None, -0.01, -0.001, "not seen"),
    ],
)
def test_verdicts(rule, published, out_of, low, high, expected):
    ours = Estimate((low + high) / 2, low, high)
    claim = Claim("a-claim", "A claim", ours, rule=rule, published=published, out_of=out_of)
    assert claim.verdict == expected


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [(0.61, 0.9, "seen"), (0.3, 0.9, "inconclusive"), (0.3, 0.59, "not seen")],
)
def test_an_effect_must_clear_its_bar(low, high, expected):
    assert Claim("a", "A", Estimate((low + high) / 2, low, high), bar=0.6).verdict == expected


@pytest.mark.parametrize(
    ("name", "ours", "options", "words"),
    [
        ("It wins", None, {}, "unlike 'It wins'"),
        ("", None, {}, "an id is"),
        ("wins", None, {"rule": "value"}, "with `published`"),
        ("wins", None, {"rule": "efect"}, "the rule is"),
        ("wins", 0.5, {}, "must be an Estimate"),
    ],
)
def test_a_claim_that_cannot_be_judged_is_refused(name, ours, options, words):
    with pytest.raises((ValueError, TypeError), match=words):
        Claim(name, "It wins", ours, **options)


@pytest.mark.parametrize("rule", ["effect", "value"])
def test_an_interval_of_no_width_decides_nothing(rule):
    for value in (2.0, -2.0):
        claim = Claim("a", "A", Estimate(value, value, value), published=2, rule=rule)
        assert claim.verdict == "inconclusive"


@pytest.mark.parametrize("profile", ["laptop", "smoke"])
def test_an_untestable_claim_keeps_its_value_and_gives_its_reason(profile):
    claim = Claim("a", "A", Estimate(2, 1, 3), untestable="the control failed")
    [row] = Page(Stamp("simulated", profile, 0)).judge([claim]).to_dict("records")
    assert (row["ours"], row["verdict"], row["because"]) == (
        2,
        "not testable",
        "the control failed",
    )


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [(0.05, 0.29, "seen"), (0.2, 0.4, "inconclusive"), (0.25, 0.4, "not seen"), (1, 2, "not seen")],
)
def test_a_value_that_should_lie_below_a_bar(low, high, verdict):
    ours = Estimate((low + high) / 2, low, high)
    assert Claim("a", "A", ours, rule="below", bar=0.3, published=0.12).verdict == verdict
