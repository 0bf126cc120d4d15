"""What Czerkawski et al. (2022) report. Every number in this file is theirs."""

from functools import partial

import numpy as np

from radarxai.doppler.formats import REPRESENTATIONS
from radarxai.study.claims import Claim

TEST_SIZE = 438
CONDITIONS = ("clean", "0 dB")

TABLE_1 = {
    "Magnitude": (0.856, 0.683),
    "Phase (W)": (0.237, 0.224),
    "Phase (U)": (0.769, 0.374),
    "Polar (W)": (0.349, 0.269),
    "Polar (U)": (0.797, 0.532),
    "Real": (0.820, 0.744),
    "Imaginary": (0.833, 0.756),
    "Rectangular": (0.815, 0.749),
    "Pol-Rect (W)": (0.311, 0.265),
    "Pol-Rect (U)": (0.795, 0.441),
}
TABLE_2 = {
    "Magnitude": (0.920, 0.863),
    "Phase (W)": (0.616, 0.461),
    "Phase (U)": (0.877, 0.760),
    "Polar (W)": (0.911, 0.861),
    "Polar (U)": (0.938, 0.916),
    "Real": (0.893, 0.856),
    "Imaginary": (0.895, 0.858),
    "Rectangular": (0.904, 0.893),
    "Pol-Rect (W)": (0.920, 0.909),
    "Pol-Rect (U)": (0.925, 0.918),
    "Pol-Rect (U&W)": (0.927, 0.906),
}
# Tables 3 and 4 are in the order of REPRESENTATIONS.
TABLE_3_ERRORS = np.array([47, 46, 35, 168, 54])
TABLE_3 = np.array(
    [
        [1.000, 0.478, 0.429, 0.065, 0.278],
        [0.468, 1.000, 0.514, 0.054, 0.204],
        [0.319, 0.391, 1.000, 0.030, 0.185],
        [0.234, 0.196, 0.143, 1.000, 0.111],
        [0.319, 0.239, 0.286, 0.036, 1.000],
    ]
)
TABLE_4 = dict(zip([*REPRESENTATIONS, "Total"], [0, 4, 2, 4, 8, 18], strict=True))
TABLE_5 = {
    "Confidence, Linear": 0.929,
    "Confidence, LeakyReLU": 0.938,
    "Embedding, Linear": 0.947,
    "Embedding, LeakyReLU": 0.941,
}


def _cell(source: str, chapter: str, row: str, column: str, published: float) -> Claim:
    needs_phase = (source, row) != ("Table 1", "Magnitude")  # the rest take all five encoders
    name = f"{source}: {row}, {column}"
    return Claim(
        name, "doppler", source, chapter, "value", published, needs_phase, (row, column), TEST_SIZE
    )


def _effect(chapter: str, source: str, name: str, published: float | None) -> Claim:
    return Claim(name, "doppler", source, chapter, "effect", published)


_single = partial(_effect, "single", "Section 4.2")
_multi = partial(_effect, "multi", "Section 4.3")
_errors = partial(_effect, "errors", "Section 4.4")
_saliency = partial(_effect, "saliency", "Fig. 4")

CLAIMS = [
    _single("Magnitude is the best single-domain format", 0.856 - 0.833),
    _single("Unwrapped phase beats wrapped phase", 0.769 - 0.237),
    _single("Unwrapped phase alone beats guessing", 0.769 - 312 / 1752),
    _single("Wrapped phase harms magnitude in one encoder", 0.856 - 0.349),
    _single("Unwrapped phase harms magnitude in one encoder", 0.856 - 0.797),
    _single("Rectangular beats Polar (W), which holds the same information", 0.815 - 0.349),
    _single("Rectangular beats magnitude at 0 dB", 0.749 - 0.683),
    _multi("Unwrapped phase improves on magnitude", 0.938 - 0.920),
    _multi("Unwrapped phase improves on magnitude at 0 dB", 0.916 - 0.863),
    _multi("Wrapped phase harms magnitude in separate encoders", 0.920 - 0.911),
    _multi("Wrapped phase alone beats guessing", 0.616 - 312 / 1752),
    _multi("Polar (U) beats Rectangular", 0.938 - 0.904),
    _multi("Polar (U) beats Pol-Rect (U)", 0.938 - 0.925),
    _errors("A linear meta classifier on embeddings beats Polar (U)", 0.947 - 0.938),
    _errors("A linear meta classifier on embeddings beats magnitude", 0.947 - 0.920),
    _errors("Embeddings serve a linear meta classifier better than confidences", 0.947 - 0.929),
    _errors("Unwrapped phase is right alone more often than magnitude", (8 - 2) / TEST_SIZE),
    _saliency("Wrapped phase attends to high speeds more than magnitude", None),
    _saliency("Wrapped phase attends to high speeds more than unwrapped phase", None),
    _saliency("Wrapped phase attends to high speeds more than real and imaginary", None),
    _saliency("Real and imaginary attend to high speeds more than magnitude", None),
    *(
        _cell(source, chapter, row, column, value)
        for source, chapter, table in [
            ("Table 1", "single", TABLE_1),
            ("Table 2", "multi", TABLE_2),
        ]
        for row, values in table.items()
        for column, value in zip(CONDITIONS, values, strict=True)
    ),
    Claim(
        "Share of magnitude's errors that Imaginary repeats",
        "doppler",
        "Table 3",
        "errors",
        "value",
        0.514,
        out_of=35,
    ),
    Claim(
        "Share that at least one representation gets right",
        "doppler",
        "Section 4.4",
        "errors",
        "value",
        0.986,
        out_of=TEST_SIZE,
    ),
    *(_cell("Table 4", "errors", row, "share", n / TEST_SIZE) for row, n in TABLE_4.items()),
    *(_cell("Table 5", "errors", row, "clean", value) for row, value in TABLE_5.items()),
]
