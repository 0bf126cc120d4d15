"""A name for a value that changes whenever the value, or any code that it reaches, does."""

import copyreg
import dis
import glob
import hashlib
import os
import sys
from collections.abc import Iterable, Iterator
from dataclasses import fields, is_dataclass
from functools import cached_property, partial
from importlib.metadata import version
from itertools import pairwise
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
import pandas as pd
import torch

PLAIN = (type(None), type(...), bool, int, float, complex, str, bytes)
LIBRARIES = {name: version(name) for name in ("numpy", "pandas", "scipy", "scikit-learn", "torch")}
ATTRIBUTE = ("LOAD_ATTR", "LOAD_METHOD")


def digest(value: Any) -> str:
    """32 hexadecimal digits that stand for a value.

    An array or table counts by its contents, and a `Path` by the size and time of its files. A
    function or class counts by its code and by all that the code uses, but not by its docstring,
    its comments or its place. What belongs to a library counts by its name and version.

    Raises
    ------
    TypeError
        For anything that could change without changing the digest, such as an open file.

    Examples
    --------
    >>> digest(lambda x: x + 1) == digest(lambda x: x + 1)
    True
    >>> digest(lambda x: x + 1) == digest(lambda x: x + 2)
    False
    """
    try:
        text = repr([sys.version_info[:2], LIBRARIES, _described(value, [])])
    except (TypeError, RecursionError) as error:
        raise TypeError(f"no key can be made for a cached step: {error}") from None
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _described(value: Any, seen: list[Any]) -> Any:
    """The value as nested lists of plain ones. `seen` holds the code that is described already."""
    if type(value) in PLAIN:
        return value
    if isinstance(value, FunctionType | type | ModuleType):
        if name := _in_library(value):
            return (name,)
        if value in seen:
            return (seen.index(value),)
        seen.append(value)
    return [_described(part, seen) for part in _parts(value)]


def _parts(value: Any) -> Iterable:
    """What a value is made of."""
    match value:
        case tuple() | list() if not hasattr(value, "__dict__"):
            return type(value), *value
        case dict() if type(value) is dict:
            return dict, *value.items()
        case set() | frozenset():
            return set, *sorted(value, key=digest)
        case np.ndarray() if value.dtype == object:
            return value.shape, *value.flat
        case np.ndarray() if not np.ma.isMaskedArray(value):
            return str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).digest()
        case torch.Tensor():
            return type(value), value.numpy(force=True)
        case pd.DataFrame():
            return value.index.to_numpy(), *((name, c.to_numpy()) for name, c in value.items())
        case Path():
            return _files(value)
        case FunctionType():
            enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
            code = _instructions(value.__code__, value.__globals__)
            return value.__defaults__, value.__kwdefaults__, enclosed, _members(value), *code
        case type():
            return value.__bases__, _members(value)
        case ModuleType():
            return _members(value)
        case partial():
            return value.func, value.args, value.keywords
        case property():
            return [value.fget]
        case cached_property():
            return [value.func]
        case np.random.Generator() | np.random.RandomState() | torch.Generator():
            raise TypeError("a random generator changes as it is used; pass a seed")
        case _ if hasattr(value, "__wrapped__"):  # a decorated function
            return type(value), value.__wrapped__
        case _ if is_dataclass(value) and value.__dataclass_params__.frozen:  # type: ignore[attr-defined]
            return type(value), *(getattr(value, field.name) for field in fields(value))
    # Any other object is what pickle would store of it, and is refused if pickle refuses it.
    reducer = copyreg.dispatch_table.get(type(value))
    stored = reducer(value) if reducer else value.__reduce_ex__(4)
    if isinstance(stored, str):
        return getattr(value, "__module__", None), stored
    return [list(part) if isinstance(part, Iterator) else part for part in stored]


def _instructions(code: CodeType, space: dict[str, Any]) -> Iterator[Any]:
    """Each instruction with its argument. A global name stands for its value in `space`."""
    yield code.co_varnames, code.co_exceptiontable
    steps = list(dis.get_instructions(code))
    for step, following in pairwise([*steps, steps[-1]]):
        argument = step.argval
        if step.opcode in dis.hasconst:
            argument = code.co_consts[step.arg or 0]
        if step.opname == "IMPORT_NAME":
            raise TypeError(f"{code.co_name} imports something; move the import above it")
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            argument = space.get(argument, argument)
            ours = isinstance(argument, ModuleType) and not _in_library(argument)
            if ours and following.opname in ATTRIBUTE:
                argument = getattr(argument, following.argval)  # and not the whole module
        if isinstance(argument, CodeType):
            argument = list(_instructions(argument, space))
        yield step.opname
        yield argument


def _members(owner: Any) -> list[tuple[str, Any]]:
    """What a function, class or module defines, without the notes that Python keeps on it."""
    return [
        (name, member)
        for name, member in sorted(vars(owner).items())
        if not name.startswith(("__", "_abc_")) or (callable(member) and "annotate" not in name)
    ]


def _in_library(value: Any) -> str | None:
    """The name and version of a module, function or class, unless it is ours or the reader's."""
    module = value.__name__ if isinstance(value, ModuleType) else str(value.__module__)
    name = getattr(value, "__qualname__", "")
    top = module.partition(".")[0]
    if top in ("radarxai", "__main__") or "<" in name:  # a lambda or a closure has no full name
        return None
    library = sys.modules.get(top)
    if top in sys.stdlib_module_names or "-packages" in str(getattr(library, "__file__", "")):
        return f"{module}.{name} {getattr(library, '__version__', '')}"
    return None


def _files(path: Path) -> Iterator[str]:
    """A file, or each file below a folder that is not hidden, without reading any."""
    yield str(path.absolute())
    for name in ["", *sorted(glob.glob("**", root_dir=path, recursive=True))]:
        if os.path.isfile(file := path / name):
            state = file.stat()
            yield f"{name} {state.st_size} {state.st_mtime_ns} {state.st_ctime_ns}"
