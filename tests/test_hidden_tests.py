"""Every graded test, on other right answers and on wrong ones."""

import contextlib
from functools import cache
from tempfile import TemporaryDirectory

import numpy as np
import pytest
import torch

from assignments.make_course import SOURCES, assignment

SEED = 2027
LOOP = "    for _ in range(epochs):\n"
BATCHES = "for batch in torch.randperm(len(x)).split(32):"
ZERO = "            optimiser.zero_grad()\n"
CURE = "cured = train(np.concatenate([bare, with_line(bare, shortcut)]), np.tile(y, 2))"
BLANK = "keep = with_line(0 * x[:1], shortcut) == 0\ninner = train(x * keep, y)\n"
# By test: changes to the solution that leave it right, and changes that make it wrong.
VARIANTS = {
    "a1_signals": {
        "range_doppler": (
            [("return np.abs(", "return 0.01 * np.abs("), (".conj()", ".conj().astype('c8')")],
            [(".conj()", ""), (" * np.hanning(chirps)", ""), (" * np.hanning(length)", ""), (", axes=1", "")],
        ),
        "wall": (
            [("argmax() * C / (2 * SWEEP_HZ)", "argmax() * 0.375"), ("picture[:, 256]", "picture.sum(axis=1)")],
            [("(2 * SWEEP_HZ)", "SWEEP_HZ / 1.5"), ("picture[:, 256]", "picture[:28].sum(axis=1)")],
        ),
        "trolley": (
            [("power @ speeds / power.sum()", "float(np.average(speeds, weights=power))"), ("3 * np.median", "2 * np.median")],
            [("= power @", "= -power @"), ("WAVELENGTH_M / 2", "WAVELENGTH_M")],
        ),
        "displacement": (
            [("np.unwrap(np.angle(echo))", "np.cumsum([0, *np.angle(echo[1:] / echo[:-1])])"), ("return (phase - phase[0])", "return np.float32(phase - phase[0])")],
            [("np.unwrap", ""), ("4 * np.pi", "2 * np.pi"), ("phase - phase[0]", "phase[0] - phase"), ("phase - phase[0]", "phase")],
        ),
        "shake": (
            [("20_000", "8000"), ("np.sqrt(2) * wobble.std()", "np.abs(wobble).mean() * np.pi / 2")],
            [("np.sqrt(2) * ", ""), ("np.sqrt(2)", "np.sqrt(8)"), ("shake_hz = ", "shake_hz = 2 * ")],
        ),
        "polar_u": (
            [("[..., kept]", "[..., kept].astype('f')"), ("np.stack(", "np.array(")],
            [("np.angle(z), axis=1", "np.angle(z), axis=0"), ("np.unwrap(np.angle(z), axis=1)", "np.angle(z)"), ("np.arange(columns) * z.shape[1] // columns", "np.arange(columns) * (z.shape[1] // columns)")],
        ),
        "at_snr": (
            [("(rng.normal(size=(*signals.shape, 2)) @ [1, 1j])", "(rng.standard_normal(signals.shape) + 1j * rng.standard_normal(signals.shape))"), ("np.abs(signals) ** 2", "(signals * signals.conj()).real")],
            [("power / 2", "power"), (", axis=1, keepdims=True", ""), ("snr_db / 10", "snr_db / 20"), ("rng.normal", "np.random.default_rng().normal"), ("2)) @ [1, 1j]", "1)) @ [1 + 1j]")],
        ),
    },
    "a2_evaluation": {
        "train": (
            [
                (LOOP, f"    print(nn.functional.cross_entropy(model(x), y))\n{LOOP}"),
                (LOOP, f"    print(nn.functional.cross_entropy(model(x[:32]), y[:32]))\n{LOOP}"),
                (BATCHES, "for batch in torch.utils.data.DataLoader(range(len(x)), 32, shuffle=True):"),
                ("optimiser.zero_grad()\n            nn", "model.zero_grad(set_to_none=False)\n            nn"),
                ("optimiser.step()", "optimiser.step(); optimiser.zero_grad(); model(x)"),
            ],
            [(ZERO, ""), ("torch.randperm", "torch.arange"), ("split(32)", "split(16)"), ("3e-3", "1e-2"), ("model(x[batch])", "model(x[batch]).softmax(1)"), ("manual_seed(seed)", "manual_seed(0)"), ("model.eval()", "model"), ("range(epochs)", "range(30)")],
        ),
        "split": (
            [("rng.permutation(names)[: round(share * len(names))]", "rng.choice(names, round(share * len(names)), replace=False)"), ("np.flatnonzero(tested)", "np.flatnonzero(tested).tolist()")],
            [("rng.permutation(names)", "names"), ("round(", "int("), ("np.flatnonzero(~tested), np.flatnonzero(tested)", "np.flatnonzero(tested), np.flatnonzero(~tested)")],
        ),
        "leaked": (
            [("8 - tested >= 5", "tested <= 3"), ("int(np.sum(", "(sum(")],
            [(">= 5", "> 5"), ("8 - tested >= 5", "tested < 8")],
        ),
        "interval": (
            [("rng.integers(len(sizes), size=(2000, len(sizes)))", "np.array([rng.choice(len(sizes), len(sizes)) for _ in range(2000)])"), ("return np.percentile", "return np.float32(1) * np.percentile")],
            [("np.unique(group, return_inverse=True)[1]", "np.arange(len(group))"), ("[2.5, 97.5]", "[5, 95]"), ("hits[drawn].sum(axis=1) / sizes[drawn].sum(axis=1)", "(hits / sizes)[drawn].mean(axis=1)")],
        ),
        "mcnemar": (
            [("first & ~second", "first > second"), ("/ 2 ** (won + lost)", "* 0.5 ** (won + lost)")],
            [("2 * sum(", "sum("), ("min(won, lost) + 1", "won + 1"), ("        1, 2 *", "        9, 2 *")],
        ),
    },
    "a3_tcav": {
        "probe": (
            [("logits.sum(), seen", "logits, seen, torch.ones_like(logits)"), ("torch.as_tensor(x)", "torch.tensor(x, requires_grad=True)")],
            [("logits.sum()", "logits.mean()"), ("seen.append(output)", "seen.append(given[0])"), ("with layer.register", "if layer.register")],
        ),
        "score": (
            [("np.linalg.norm(v)", "np.sqrt(v @ v)"), ("np.mean(gradients @ v)", "gradients.mean(axis=0) @ v")],
            [("concept.mean(axis=0) - random", "-concept.mean(axis=0) + random"), ("np.mean(gradients @ v)", "np.mean(abs(gradients @ v))"), (" - random.mean(axis=0)", "")],
        ),
        "sensitivity": (
            [("summarise(gradients, cav(a, random))[1]", "round(summarise(gradients, cav(a, random))[1], 3)"), ("cav(a, random)", "cav(sets[name], pool)")],
            [("cav(a, random))[1]", "cav(a, random))[0]"), ("cav(a, random)", "cav(a, random[:20])"), ("model[0], inputs", "model[1], inputs")],
        ),
        "p_value": (
            [("rng.permutation(both)", "both[rng.permutation(len(both))]"), ("np.mean(found >= found[0])", "(1 + np.sum(found[1:] >= found[0])) / 200")],
            [("found >= found[0]", "found > found[0]"), ("np.abs(", "np.array("), ("gradients.mean(axis=0)", "gradients[0]"), ("range(199)", "range(99)")],
        ),
        "verdict": (
            [(".mean().item()", ".median().item()"), ("add_concept(inputs", "add_concept(pool")],
            [("max(effect, key=effect.get)", "max(sets, key=sensitivity.get)"), ("impostor = max(set(sets) - {helps}", "impostor = min(set(sets) - {helps, harms}")],
        ),
    },
    "a4_discovery": {
        "q_and_p": (
            [("((z[:, None] - centres) ** 2).sum(axis=2)", "np.linalg.norm(z[:, None] - centres, axis=2) ** 2"), ("q**2 / q.sum(axis=0)", "q**2 / q.mean(axis=0)")],
            [("q**2 / q.sum(axis=0)", "q**2"), ("((z[:, None] - centres) ** 2)", "abs(z[:, None] - centres)"), ("((z[:, None] - centres) ** 2).sum(axis=2)", "abs(z[:, None] - centres).sum(axis=2) ** 2")],
        ),
        "gradient": (
            [('np.einsum("ij,ijd->jd", kernel * (p - q), offset)', "((kernel * (p - q))[..., None] * offset).sum(axis=0)"), ("-2 * np", "np.float32(-2) * np")],
            [("-2 * np", "2 * np"), (" / len(z)", ""), ("kernel * (p - q)", "q * (p - q)")],
        ),
        "entropy": (
            [("counts @ np.log(counts / counts.sum())", "np.sum(counts * np.log(counts / counts.sum() + 1e-12))"), ("np.unique(clusters)", "set(clusters)")],
            [("np.log(", "np.log2("), ("counts @", "len(classes) / len(set(clusters)) * counts / counts.sum() @"), ("def entropy(clusters, classes)", "def entropy(classes, clusters)")],
        ),
        "protocols": (
            [("entropy(twelve(z_many).labels_, y_many)", "round(entropy(twelve(z_many).labels_, y_many), 2)"), ("twelve(z_few).labels_", "twelve(z_few).predict(z_few)")],
            [("h_few, h_many =", "h_many, h_few ="), ("twelve(z_many).labels_", "recording_many")],
        ),
        "columns": (
            [("[:2].tolist())", "[:2])[::-1]"), ("means.var(axis=0))", "(means.var(axis=0) + 1e-9))")],
            [("within_class / means.var(axis=0)", "-z_many.var(axis=0)"), ("within_class / means.var(axis=0)", "within_class * 0 + z_few.var(axis=0)")],
        ),
        "h_object": (
            [("z_many[:, object_columns]", "z_many[:, object_columns[::-1]]"), ("h_object = entropy", "h_object = 0.004 + entropy")],
            [("z_many[:, object_columns]", "z_many"), ("z_many[:, object_columns]", "z_many[:, object_columns[:1]]")],
        ),
    },
    "a5_shortcut": {
        "line_levels": (
            [("np.hstack([", "np.column_stack(["), ("np.median(x, axis=(1, 2))", "np.median(x.reshape(len(x), -1), axis=1)")],
            [("np.median(x, axis=2), np.median(x, axis=1)", "np.median(x, axis=1), np.median(x, axis=2)"), ("np.median(x, axis=2)", "x.mean(axis=2)"), ("np.median(x, axis=(1, 2))[:, None]", "np.median(x)")],
        ),
        "lines": (
            [("> 1\n", "> 0.8\n"), ("int(np.ptp(by_class, axis=0).argmax())", "by_class.std(axis=0).argmax()")],
            [("np.ptp(by_class, axis=0)", "lit.mean(axis=0)"), ("shortcut].argmax()", "shortcut].argmin()")],
        ),
        "turned": (
            [("x.copy()", "x.astype(float)"), ("np.mean(classify(with_line(others, line)) == target)", "np.mean(classify(with_line(x, line))[classify(x) != target] == target)")],
            [("x.copy()", "x"), ("x[classify(x) != target]", "x"), ("line < 16", "line < 16 - 14"), ("+= 1.5", "= 1.5")],
        ),
        "cured": (
            [(CURE, f"{BLANK}cured = lambda maps: inner(maps * keep)"), (CURE, "half = np.random.default_rng(0).random((len(x), 1, 1)) < 0.5\ncured = train(np.where(half, with_line(bare, shortcut), bare), y)")],
            [(CURE, "cured = plain"), (CURE, "cured = train(np.concatenate([x, with_line(x, harmless)]), np.tile(y, 2))"), (CURE, "cured = lambda maps: np.ones(len(maps))")],
        ),
    },
}  # fmt: skip
CASES = [
    pytest.param(name, test, *change, is_right, id=f"{name[:2]}-{test}-{is_right}-{i}")
    for name, tests in VARIANTS.items()
    for test, both in tests.items()
    for is_right, changes in zip((True, False), both, strict=True)
    for i, change in enumerate(changes)
]


@cache
def solved(name, seed=SEED):
    """By test: its code, its answer's, and the variables before that answer."""
    notebook, data = assignment(next(s for s in SOURCES if s.stem == name), seed)
    scope, tests, threads = {}, {}, torch.get_num_threads()
    with TemporaryDirectory() as folder, contextlib.chdir(folder):
        np.savez("data.npz", **data)
        for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
            kind, _, label = cell.metadata.nbgrader.grade_id.partition("-")
            if kind == "answer":
                answer = cell.source, dict(scope)
            elif kind == "test":
                tests[label] = cell.source, *answer
            exec(cell.source, scope)
    torch.set_num_threads(threads)
    return {
        label: (test, code, before | {"data": data})
        for label, (test, code, before) in tests.items()
    }


@pytest.mark.parametrize("name", [source.stem for source in SOURCES])
@pytest.mark.parametrize("seed", [1, SEED])
def test_the_solutions_pass_and_each_test_has_its_variants(name, seed):
    assert set(solved(name, seed)) == set(VARIANTS[name])
    assert all(len(changes) >= 2 for both in VARIANTS[name].values() for changes in both)


@pytest.mark.parametrize(("name", "test", "old", "new", "is_right"), CASES)
def test_it_passes_the_right_and_fails_the_wrong(name, test, old, new, is_right):
    code, answer, before = solved(name)[test]
    assert old in answer
    scope = dict(before)
    exec(answer.replace(old, new), scope)
    with (
        contextlib.nullcontext()
        if is_right
        else pytest.raises((AssertionError, ValueError, RuntimeError))
    ):
        exec(code, scope)
