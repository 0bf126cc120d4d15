"""Trained weights of the published RECORD network, from a file that may come from anywhere."""

import zipfile
from pathlib import Path

import torch

from radarxai import InputError
from radarxai.rangeangle.record import Record
from radarxai.training.seeding import seeded

MAX_BYTES = 2**28  # the weights take 3 MB, and 9 MB with an optimiser's state
# How we run the network, in the terms of the authors' configuration.
SETTINGS: dict[str, dict] = {
    "model_cfg": {"name": "RECORD"},  # the online variant, "RECORD-OI", has the same tensors
    "train_cfg": {"normalize": False, "win_size": 12, "train_step": 1},
}


def load_record(path: str | Path) -> Record:
    """Read trained weights of the published RECORD. No code in the file is run.

    Parameters
    ----------
    path : str or Path
        A state dict, bare or as Lightning saves it.

    Returns
    -------
    Record
        On the CPU, in eval mode.

    Raises
    ------
    InputError
        If the file is damaged, holds Python objects, or is for another network. A Lightning
        checkpoint is also refused if it was trained online, on normalised maps or on other windows.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> import torch
    >>> from radarxai.rangeangle import Record, load_record
    >>> saved = Record()
    >>> with TemporaryDirectory() as folder:
    ...     torch.save(saved.state_dict(), Path(folder, "record.pt"))
    ...     loaded = load_record(Path(folder, "record.pt"))
    >>> torch.equal(loaded.decoder.conv_head2.weight, saved.decoder.conv_head2.weight)
    True
    """
    path = Path(path)
    if not path.is_file():
        raise InputError(f"{path}: there is no such file")
    if _unpacked_size(path) > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES // 2**20} MiB")
    try:
        stored = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # a damaged pickle can raise nearly anything
        raise InputError(
            f"{path}: not a checkpoint of plain tensors ({type(error).__name__}). It is damaged, "
            "or holds Python objects, which we do not load: save only its state_dict and "
            "hyper_parameters, as plain dicts"
        ) from None
    if isinstance(stored, dict):
        _check_settings(stored.get("hyper_parameters"), path)
        stored = stored.get("state_dict", stored)
    if not isinstance(stored, dict):
        raise InputError(f"{path}: holds a {type(stored).__name__} and no state dict")

    weights = {str(name).removeprefix("model."): value for name, value in stored.items()}
    with seeded(0):  # the first weights are drawn at random, and then replaced
        model = Record()
    wanted = model.state_dict()
    for name, expected in wanted.items():
        found = weights.get(name)
        if not isinstance(found, torch.Tensor):
            raise InputError(f"{path}: the tensor {name} is missing; is this single-view RECORD?")
        if found.shape != expected.shape:
            raise InputError(f"{path}: {name} is {tuple(found.shape)}, not {tuple(expected.shape)}")
        if not found.isfinite().all():
            raise InputError(f"{path}: {name} has NaN or infinite values")
    extra = [n for n in weights if n.startswith(("encoder.", "decoder.")) and n not in wanted]
    if extra:
        raise InputError(f"{path}: the published network has no {extra[0]}")
    model.load_state_dict({name: weights[name] for name in wanted})
    return model.eval()


def _check_settings(stored: object, path: Path) -> None:
    """Refuse weights that Lightning records as trained for other inputs than ours."""
    for section, settings in SETTINGS.items():
        theirs = stored.get(section) if isinstance(stored, dict) else None
        for name, ours in settings.items():
            if isinstance(theirs, dict) and repr(theirs.get(name, ours)) != repr(ours):
                raise InputError(
                    f"{path}: it was trained with {name} = {theirs[name]!r}, and would give wrong "
                    f"results here. The book runs RECORD with {name} = {ours!r}"
                )


def _unpacked_size(path: Path) -> int:
    try:
        with zipfile.ZipFile(path) as archive:
            return sum(member.file_size for member in archive.infolist())
    except zipfile.BadZipFile:  # the format before torch 1.6, or a file that torch will refuse
        return path.stat().st_size
