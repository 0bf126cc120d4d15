"""Every check against its chapter's own solution, the blank, and that solution spoilt."""

import re
from pathlib import Path

import jupytext
import nbformat
import pytest

from radarxai.build.chapters import chapters
from radarxai.coursework import check
from radarxai.coursework.feedback import CHECKS
from radarxai.coursework.student import CLOSES, EXERCISE, OPENS, blanked, student_version

ROOT = Path(__file__).parents[1]
BOOK = {s.stem: jupytext.read(ROOT / s) for s in chapters(ROOT) if s.stem != "scorecard"}
SOLUTIONS = {
    found[1]: cell.source
    for chapter in BOOK.values()
    for cell in chapter.cells
    if (found := re.search(r'(?m)^check\("(.*?)"', cell.source))
}
# An exercise, a piece of its solution, what a student might write instead, and words of the hint.
MISTAKES = [
    ("chirps-car", "(2 * 670e6)", "670e6", "there and back"),
    ("chirps-car", "2 * 1.4", "1.4", "there and back"),
    ("chirps-car", "4 * 120e-6", "2 * 120e-6", "half a turn"),
    ("chirps-alias", "20 - 0.0517 / (2 * 1e-3)", "25.85 - 20", "Which way"),
    ("chirps-alias", "2 * 1e-3", "4 * 1e-3", "twice the top speed"),
    ("chirps-breath", "wavelength / 2", "wavelength", "there and back"),
    ("chirps-breath", "np.unwrap", "", "past ±π"),
    ("signatures-fft", "np.fft.fftshift(spectra, axes=1)", "spectra", "zero Doppler first"),
    ("signatures-fft", ", axes=1", "", "time has been shifted"),
    ("signatures-fft", "+ 1, hop)", "+ 1, window - hop)", "overlap"),
    ("signatures-fft", ").T", ")", "rows"),
    ("formats-limit", "(2 * seconds)", "seconds", "half a turn"),
    ("formats-unwrap", "axis=1", "axis=0", "along Doppler"),
    ("formats-unwrap", "(z), axis=1)[:, ::step]", "(z)[:, ::step])", "order"),
    ("formats-unwrap", "np.unwrap(np.angle(z), axis=1)", "np.angle(z)", "still wrapped"),
    ("formats-noise", "snr_db / 10", "snr_db / 20", "not of amplitudes"),
    ("formats-noise", "np.sqrt(noise_power / 2)", "noise_power / 2", "is a power"),
    ("formats-noise", "noise_power / 2", "noise_power", "share"),
    ("formats-noise", "10 ** (", "np.exp(", "base 10"),
    ("formats-noise", "/ 10 **", "* 10 **", "less noise"),
    ("formats-resize", " ** 2", "", "squared"),
    ("formats-resize", "z.reshape", "abs(z).reshape", "complex values"),
    ("single-size", "1.96**2", "1.96", "squared"),
    ("single-size", "0.01**2", "0.005**2", "half-width"),
    ("single-confusion", "axis=1", "axis=0", "by column"),
    ("single-confusion", "(truth, said), 1", "(said, truth), 1", "true classes"),
    ("multi-pairs", "1 / comb(5, 2)", "(2 / 5) ** 2", "not independent"),
    ("multi-pairs", "comb(5, 2)", "(5 * 4)", "order"),
    ("multi-subsets", "sum(axis=1).argmax(axis=1)", "argmax(axis=2).T", "votes first"),
    ("errors-dice", "k - 1", "k", "a tie"),
    ("errors-dice", "sf(k - 1", "pmf(k", "doing better"),
    ("saliency-input", "np.abs(x)", "x", "negative"),
    ("saliency-input", "1 - by_row", "by_row", "slower half"),
    ("choices-siblings", "(k - 1)", "k", "its own sibling"),
    ("choices-siblings", "1 - 0.5", "0.5", "without one"),
    ("choices-drift", "np.sqrt", "", "variance"),
    ("shortcut-level", " / 64", "", "one row"),
    ("shortcut-level", "10 *", "20 *", "powers already"),
    ("phase-mirror", ".conj()", "", "phase turn"),
    ("phase-mirror", "], 1, axis", "], 0, axis", "by a row"),
    ("recipe-alarms", "100 * 500", "500", "all 100 days"),
    ("recipe-alarms", "= 0.99 /", "= 99 /", "a percentage"),
    ("recipe-winner", "draws.max(axis=1).mean() - 0.9", "draws.std()", "best of five"),
    ("maps-width", "np.degrees(np.ptp(np.arcsin(half)))", "np.ptp(np.arcsin(half))", "radians"),
    ("maps-width", "np.sin(np.radians(40)) + ", "", "not equal angles"),
    ("maps-width", "np.degrees(np.ptp(np.arcsin(half)))", "19 * 180 / 128", "not the 180"),
    ("maps-columns", "np.fft.ifftshift(kept, axes=1)", "kept", "halves are swapped"),
    ("maps-columns", "np.fft.fftshift(np.fft.fft(antennas, 128), axes=1)", "np.fft.fft(antennas, 128)", "halves are swapped"),
    ("maps-blind", "2 * ", "", "there and back"),
    ("detector-tolerance", "np.degrees", "", "radians"),
    ("detector-tolerance", "np.log(", "np.log10(", "natural logarithm"),
    ("classifier-threshold", "np.log2", "np.log", "above the mean"),
    ("classifier-threshold", "10 * np", "20 * np", "a power"),
    ("classifier-worst", "min(", "np.mean(", "average"),
    ("classifier-worst", "hits[group == name].mean()", "hits[group == name].sum()", "share"),
    ("learned-smear", "3 / 54", "1 / 54", "three columns"),
    ("learned-align", "30 - c", "c - 30", "wrong way"),
    ("learned-align", "axis=1", "axis=0", "along range"),
    ("cure-bayes", "323 / (110 + 323 + 6186)", "323 / 5065", "other way round"),
    ("cure-bayes", "5065 / 17485", "1 / 3", "not equally"),
    ("cure-faint", "level - db", "level + db", "brighter"),
    ("cure-faint", "np.maximum(level - db, 0)", "(level - db)", "below the floor"),
    ("tcav-means", "gradients @", "-gradients @", "wrong way"),
    ("tcav-means", " > 0", "", "signs"),
    ("basic-compensate", "np.log(range_m), np.log(brightness)", "np.log(brightness), np.log(range_m)", "other way round"),
    ("basic-compensate", "np.log(range_m)", "range_m", "both axes"),
    ("basic-tcav-many", "144 / ", "1 / ", "There are 144"),
    ("basic-tcav-many", "k) / 2", "k)", "mirror"),
    ("autoencoder-loud", "(1 / 3 - 1 / 6) / (1 / 3 - 1 / 25)", "np.log(2) / np.log(25 / 3)", "squares"),
    ("autoencoder-loud", "(1 / 3 - 1 / 6) / (1 / 3 - 1 / 25)", "3 / 22", "counts objects"),
    ("centroids-underflow", " - exponent.max()", "", "NaN"),
    ("centroids-underflow", "w @ z / w.sum()", "z.mean(axis=0)", "plain mean"),
    ("clustering-batch", "axis=1", "axis=0", "normalised over the wrong axis"),
    ("clustering-batch", "q.sum(axis=0)", "q.sum(axis=1, keepdims=True)", "totals"),
    ("clustering-batch", " / weight.sum(axis=1, keepdims=True)", "", "do not add up"),
    ("entropy-many", "np.log", "np.log2", "wrong base"),
    ("entropy-many", "np.log", "np.log10", "base 10"),
    ("entropy-many", "members @", "10 * members / members.sum() @", "count for more"),
    ("entropy-many", "mixed(clusters, classes)", "mixed(classes, clusters)", "spread over"),
    ("entropy-threshold", "np.log", "np.log2", "wrong base"),
    ("ablation-luck", "sf(k)", "sf(k - 1)", "not a lead"),
    ("ablation-luck", "sum(count.pmf(k) * count.sf(k) for k in range(13))", "0.5", "Ties are common"),
    ("trust-slope", " / 2", "", "half"),
    ("own-output", "logits[:, target] - others", "logits[:, target] - logits.mean(1)", "own rivals"),
]  # fmt: skip


@pytest.fixture
def run(capsys):
    def feedback(source):
        exec(f"import numpy as np\nfrom radarxai.coursework import check\n{source}", {})
        return capsys.readouterr().out.splitlines()

    return feedback


def test_every_check_has_a_solution_and_every_hint_a_test():
    assert set(SOLUTIONS) == set(CHECKS)
    for label, parts in CHECKS.items():
        words = [mistake[3] for mistake in MISTAKES if mistake[0] == label]
        for hint in (hint for part in parts for hint in part.mistakes):
            assert any(word in hint for word in words), hint


@pytest.mark.parametrize("label", CHECKS)
def test_the_solution_is_right_and_its_blank_is_not_filled_in(label, run):
    names = [part.name for part in CHECKS[label]]
    assert run(SOLUTIONS[label]) == [f"✓ {name}: right" for name in names]
    blank = [line.split(",")[0] for line in run(blanked(SOLUTIONS[label]))]
    assert blank == [f"○ {name}: not filled in yet" for name in names]


@pytest.mark.parametrize(("label", "right", "wrong", "hint"), MISTAKES)
def test_a_likely_mistake_gets_its_hint(label, right, wrong, hint, run):
    assert right in SOLUTIONS[label]
    said = run(SOLUTIONS[label].replace(right, wrong))
    assert any(line.startswith("✗") and hint in line for line in said), said


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (lambda z, step: 1 / 0, "fails with ZeroDivisionError"),
        (lambda z, step: "soon", "fails with ValueError"),
        (lambda z, step: z.real, "shape is (8, 20), and should be (8, 5)"),
        (lambda z, step: z.fill(0) or z[:, ::step].real, "none of the usual"),
        (3.0, "pass the function itself"),
    ],
)
def test_any_answer_gets_a_reply_and_spoils_no_later_check(answer, words, capsys, run):
    check("formats-unwrap", answer)
    assert words in capsys.readouterr().out
    assert run(SOLUTIONS["formats-unwrap"])[0].startswith("✓")


FAIR = [
    ("chirps-alias", "20 - 0.0517 / (2 * 1e-3)", "np.fft.fftfreq(16, 1e-3)[round(16 * 40 / 51.7)] * 0.0517 / 2"),
    ("maps-width", "np.degrees(np.ptp(np.arcsin(np.sin(np.radians(40)) + half)))", "17.0 / np.cos(np.radians(40))"),
    ("phase-mirror", "np.roll(z[::-1], 1, axis=0).conj()", "np.array([z[0], *z[1:][::-1].conj()])"),
    ("centroids-underflow", "sum(axis=1) / (len(z) - 1)", "mean(axis=1)"),
    ("own-output", "logits.sum(1)", "__import__('torch').sum(logits, dim=1)"),
    ("basic-compensate", "np.log(range_m)", "np.log(range_m.to_numpy())"),
]  # fmt: skip


@pytest.mark.parametrize(("label", "ours", "theirs"), FAIR)
def test_another_fair_answer_gets_its_tick(label, ours, theirs, run):
    assert ours in SOLUTIONS[label]
    assert all(line.startswith("✓") for line in run(SOLUTIONS[label].replace(ours, theirs)))


@pytest.mark.parametrize("label", [label for label in CHECKS if CHECKS[label][0].cases])
def test_an_answer_that_ignores_its_arguments_gets_no_tick(label):
    [part] = CHECKS[label]
    for case in part.cases:
        assert part.judge(lambda *_, case=case: part.right(*case)) != "right"


def test_an_answer_for_tcav_must_keep_its_gradient(run):
    detached = SOLUTIONS["own-output"].replace(
        "    others", "    logits = logits.detach().numpy()\n    others", 1
    )
    assert "has no gradient" in run(detached)[0]


def test_a_list_of_blanks_is_blank(run):
    assert run('check("formats-limit", [..., ..., ...])') == ["○ limits_hz: not filled in yet"]


def test_each_chapter_has_two_to_four_marked_exercises_of_all_three_kinds():
    kinds = []
    for name, chapter in BOOK.items():
        texts = [found[3] for cell in chapter.cells if (found := EXERCISE.match(cell.source))]
        assert 2 <= len(texts) <= 4, name
        kinds += [re.match(r"\*(\w+); (easy|medium|hard); \d+ minutes\.\*", t)[1] for t in texts]
    assert len(kinds) >= 45 and set(kinds) == {"Derivation", "Implementation", "Interpretation"}


@pytest.mark.parametrize("name", BOOK)
def test_the_student_s_version_keeps_the_chapter_and_none_of_a_solution(name):
    student = student_version(BOOK[name])
    nbformat.validate(student)
    text, solving = "\n".join(cell.source for cell in student.cells), False
    assert "```{" not in text and ("\ncheck(" in text) == ("import check" in text)
    for cell in BOOK[name].cells:
        if OPENS in cell.source:
            solving, prose = True, cell.source.split("dropdown\n```")[1].strip()
            assert prose and prose not in text
        elif cell.cell_type == "code":
            assert (cell.source in text) != solving, cell.source
        solving = solving and CLOSES not in cell.source
