"""The network, its checkpoints and its training examples."""

import os

import numpy as np
import pytest
import torch

from benchmarks.detector import plain_loop
from radarxai import InputError
from radarxai.rangeangle import Record, detector, load_record, random_scene
from radarxai.rangeangle.detection import confidence_maps
from radarxai.rangeangle.detector import Design, train_detector, training_example
from radarxai.rangeangle.record import LAYERS
from radarxai.training import Recipe
from radarxai.training.muon import orthogonalised

PARAMETERS = [2400, 944, 24544, 7040, 88000, 26368, 331648]
PARAMETERS += [147584, 14784, 36928, 4320, 9248, 944, 2352, 51]


@pytest.fixture(scope="module")
def model():
    torch.manual_seed(0)
    return Record().eval()


def test_it_is_the_published_network(model):
    layers = [*model.encoder.children(), *model.decoder.children()]
    assert [sum(p.numel() for p in layer.parameters()) for layer in layers] == PARAMETERS
    assert sum(PARAMETERS) == 697_155 and len(model.state_dict()) == 190
    shapes = []
    hooks = [
        model.get_submodule(path).register_forward_hook(lambda *io: shapes.append(io[2].shape[1:]))
        for path in LAYERS.values()
    ]
    with torch.no_grad():
        output = model(torch.randn(1, 8, 2, 128, 128))
    for hook in hooks:
        hook.remove()
    assert shapes == [(128, 16, 16), (32, 128, 128), (16, 128, 128), (3, 128, 128)]
    assert 0 < output.min() < output.max() < 1


def test_its_tensors_are_named_and_shaped_as_the_authors(model, measured):
    if not (listing := measured.parent / "reference/record_state_dict.txt").exists():
        pytest.skip("the listing of the authors' tensors is not beside the measured data")
    ours = [f"{name} {tuple(value.shape)}" for name, value in model.state_dict().items()]
    assert ours == listing.read_text().splitlines()


@torch.no_grad()
def test_it_equals_the_plain_loop_and_remembers(model):
    window = torch.randn(2, 8, 3, 32, 32)
    torch.testing.assert_close(model(window), plain_loop(model)(window), atol=1e-6, rtol=1e-4)
    torch.testing.assert_close(model(window[:1]), model(window)[:1])  # no state is left over
    other = torch.cat([-window[:, :, :1], window[:, :, 1:]], dim=2)
    assert not torch.allclose(model.logits(other), model.logits(window), atol=1e-3)


def test_without_the_sigmoid_it_shares_its_layers(model):
    window, twin = torch.randn(1, 8, 1, 16, 16), model.without_sigmoid()
    torch.testing.assert_close(twin(window).sigmoid(), model(window))
    assert twin.decoder is model.decoder


def test_thinning_keeps_a_peak_between_two_columns_in_place(monkeypatch):
    thinned = Record(2, 1, thin=8)
    parabola = -((torch.arange(3.5, 128, 8) - 70) ** 2) / 50
    monkeypatch.setattr(thinned.decoder, "forward", lambda _: parabola.expand(1, 3, 128, 16))
    assert thinned.logits(torch.zeros(1, 8, 1, 128, 128))[0, 0, 0].argmax() == 70


@pytest.mark.parametrize("lightning", [False, True])
def test_a_checkpoint_loads(model, tmp_path, lightning):
    state = {name: value.contiguous() for name, value in model.state_dict().items()}
    if lightning:
        state = {"epoch": 3, "state_dict": {f"model.{name}": w for name, w in state.items()}}
    torch.save(state, tmp_path / "record.ckpt")
    window = torch.randn(1, 8, 2, 16, 16)
    torch.testing.assert_close(load_record(tmp_path / "record.ckpt")(window), model(window))


@pytest.mark.parametrize(
    ("bias", "cause"),
    [
        (None, "is missing"),
        (torch.zeros(4), r"is \(4,\), not \(3,\)"),
        (torch.ones(3) / 0, "has NaN"),
    ],
)
def test_a_wrong_tensor_is_named(model, tmp_path, bias, cause):
    torch.save(model.state_dict() | {"decoder.conv_head2.bias": bias}, tmp_path / "bad.pt")
    with pytest.raises(InputError, match=f"bad.pt: .*decoder.conv_head2.bias {cause}"):
        load_record(tmp_path / "bad.pt")


def test_code_in_a_checkpoint_is_not_run_and_a_damaged_one_is_named(model, tmp_path):
    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"state_dict": model.state_dict(), "extra": Payload()}, path := tmp_path / "a.ckpt")
    whole = path.read_bytes()
    for content in (whole, whole[:9000], b"", b"some text"):
        path.write_bytes(content)
        with pytest.raises(InputError, match=r"a\.ckpt: not a checkpoint"):
            load_record(path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("flips", [[], ["time"], ["range"], ["angle"], ["time", "range", "angle"]])
def test_a_flipped_target_lies_on_the_last_frames_echo(flips):
    sequence = random_scene(["cyclist"], seed=2).vary("cross_section", 100).sequence("a")
    window, target = training_example((sequence, 35), Design(frames=2, step=35), flips)
    peaks = [np.unravel_index((window[:, t] ** 2).sum(axis=0).argmax(), (128, 128)) for t in (0, 1)]
    assert target[1][peaks[1]] > 0.4 > target[1][peaks[0]]
    assert np.array_equal(target, confidence_maps(sequence.objects(35))) == (not flips)


def test_a_window_is_real_then_imaginary_for_each_chirp():
    sequence = random_scene().sequence("a")
    window = sequence.window(5, length=3, step=4)
    for t, frame in enumerate([0, 1, 5]):
        assert np.array_equal(window[0::2, t] + 1j * window[1::2, t], sequence.read(frame))


def test_training_lowers_the_loss_and_one_seed_gives_one_network():
    sequences = [random_scene(seed=seed).sequence(f"s{seed}") for seed in range(6)]
    recipe = Recipe(3, 0.02, 2, schedule="triangle", muon=0.02)
    design = Design(4, 1, 8, frames=1, flips=("angle",), head_start=True, windows=24, recipe=recipe)
    checks = [(sequences[0], 20), (sequences[1], 20)]
    first, again = (
        train_detector(sequences, checks, design)[1]["validation loss"] for _ in range(2)
    )
    assert first[-1] < first[0] and np.array_equal(first, again)


@pytest.mark.parametrize("shape", [(8, 20), (20, 8)])
def test_muons_step_has_the_gradients_singular_vectors(shape):
    matrix = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    u, _, v = torch.linalg.svd(matrix, full_matrices=False)
    middle = u.T @ orthogonalised(matrix) @ v.T
    torch.testing.assert_close(middle, middle.diag().diag(), atol=1e-4, rtol=0)
    assert 0.6 < middle.diag().min() < middle.diag().max() < 1.25


def test_a_batch_in_parts_trains_as_the_whole_batch(monkeypatch):
    sequence = random_scene(["car"], frames=50).sequence("one")
    recipe = Recipe(2, 0.1, 7, momentum=0)
    design = Design(width=2, depth=1, thin=8, frames=2, windows=7, recipe=recipe)
    results = []
    for at_once in (7, 3):
        monkeypatch.setattr(detector, "AT_ONCE", at_once)
        model, curves = train_detector([sequence], [(sequence, 20)], design)
        results.append((model.state_dict(), curves["train loss"]))
    torch.testing.assert_close(*results, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize(
    ("section", "name", "value"),
    [
        ("model_cfg", "name", "RECORD-OI"),
        ("train_cfg", "normalize", True),
        ("train_cfg", "win_size", 32),
        ("train_cfg", "train_step", 2),
    ],
)
def test_a_checkpoint_for_other_inputs_is_refused(section, name, value, tmp_path):
    settings = {
        "model_cfg": {"name": "RECORD", "n_chirps": 4},
        "train_cfg": {"normalize": False, "win_size": 12, "train_step": 1, "lr": 0.001},
    }
    stored = {"state_dict": Record().state_dict(), "hyper_parameters": settings}
    torch.save(stored, tmp_path / "record.ckpt")
    assert isinstance(load_record(tmp_path / "record.ckpt"), Record)
    settings[section][name] = value
    torch.save(stored, tmp_path / "record.ckpt")
    with pytest.raises(InputError, match=f"record.ckpt: it was trained with {name} = {value!r}"):
        load_record(tmp_path / "record.ckpt")
