import pandas as pd
import pytest

from radarxai.study.claims import Claim, verdict
from radarxai.study.ledger import CLAIMS, Ledger, scorecard
from radarxai.study.results import Stamp, results_folder
from radarxai.study.statistics import Estimate

STAMP = Stamp("simulated", "laptop", 0)
MAGNITUDE = {("Magnitude", "clean"): Estimate(0.85, 0.8, 0.9)}


@pytest.mark.parametrize(
    ("rule", "published", "low", "high", "expected"),
    [
        ("value", 0.856, 0.85, 0.9, "seen"),
        ("value", 0.856, 0.86, 0.9, "not seen"),
        ("value", 0.856, 0.80, 0.85, "not seen"),
        ("effect", 0.018, 0.001, 0.005, "seen"),
        ("effect", 0.018, -0.05, -0.01, "not seen"),
        ("effect", 0.018, -0.01, 0.008, "not seen"),
        ("effect", 0.018, -0.01, 0.010, "inconclusive"),
        ("effect", None, -0.01, 0.001, "inconclusive"),
        ("effect", None, -0.01, -0.001, "not seen"),
    ],
)
def test_verdicts(rule, published, low, high, expected):
    claim = Claim("a claim", "doppler", "Table 1", "single", rule, published)
    assert verdict(claim, Estimate((low + high) / 2, low, high)) == expected


VALUE, EFFECT = "Table 2: Magnitude, clean", "Unwrapped phase improves on magnitude"


@pytest.mark.parametrize(
    ("name", "ours", "expected"),
    [
        (VALUE, (0.91, 0.89, 0.93), "seen"),  # published: 0.920, or 0.891 to 0.942 by Wilson
        (VALUE, (0.88, 0.86, 0.892), "inconclusive"),
        (VALUE, (0.96, 0.941, 0.98), "inconclusive"),
        (VALUE, (0.88, 0.86, 0.890), "not seen"),
        (VALUE, (0.96, 0.943, 0.98), "not seen"),
        (EFFECT, (0.01, 0.001, 0.02), "seen"),  # published: 0.018
        (EFFECT, (0.0, -0.01, 0.01), "inconclusive"),
        (EFFECT, (0.0, -0.008, 0.008), "not seen"),
        *((name, (0.5, float("nan"), float("nan")), "not testable") for name in (VALUE, EFFECT)),
        *((name, None, "not run") for name in (VALUE, EFFECT)),
    ],
)
def test_each_kind_of_rule_can_put_each_verdict_on_the_scorecard(name, ours, expected):
    Ledger("multi", STAMP).record({name: Estimate(*ours)} if ours else {})
    assert scorecard().set_index("claim").loc[name, "verdict"] == expected


def test_the_scorecard_holds_every_claim_once_and_what_was_entered():
    Ledger("single", STAMP).record_table("Table 1", MAGNITUDE)
    scorecard()
    table = pd.read_csv(results_folder() / "scorecard.csv")
    assert ",".join(table) == "claim,paper,source,published,ours,low,high,verdict,data,profile"
    assert table["claim"].is_unique and len(table) == len(CLAIMS)
    rows = table.set_index("claim")
    expected = ["doppler", "Table 1", 0.856, 0.85, 0.8, 0.9, "seen", "simulated", "laptop"]
    assert rows.loc["Table 1: Magnitude, clean"].tolist() == expected
    assert rows.loc["Table 2: Magnitude, clean", "verdict"] == "not run"


def test_smoke_gives_no_verdict():
    table = Ledger("single", STAMP._replace(profile="smoke")).record_table("Table 1", MAGNITUDE)
    assert table.loc[0, ["ours", "verdict"]].tolist() == [0.85, "not run"]


def test_without_phase_a_network_of_one_encoder_does_not_count_for_table_2():
    table = Ledger("multi", STAMP, has_phase=False).record_table("Table 2", MAGNITUDE)
    assert set(table["verdict"]) == {"not testable"}
    assert table["ours"].isna().all()


def test_a_misspelt_claim_is_an_error():
    with pytest.raises(KeyError, match="Magnitude is best"):
        Ledger("single", STAMP).record({"Magnitude is best": Estimate(0, 0, 0)})
