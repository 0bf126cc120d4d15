"""A name for a value that changes whenever the value, or any code that it reaches, does."""

import copyreg
import dis
import hashlib
import os
import random
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import is_dataclass
from functools import cached_property, partial
from importlib.metadata import version
from inspect import CO_VARARGS, CO_VARKEYWORDS
from itertools import pairwise
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
import pandas as pd
import torch

from radarxai.settings import PARAMETERS, Settings

PLAIN = (type(None), type(...), bool, int, float, complex, str, bytes)
CODE = (FunctionType, type, ModuleType)
RANDOM = (np.random.BitGenerator, np.random.RandomState, torch.Generator, random.Random)
LIBRARIES = {name: version(name) for name in ("numpy", "pandas", "scipy", "scikit-learn", "torch")}
GLOBAL = ("LOAD_GLOBAL", "LOAD_NAME")
ATTRIBUTE = ("LOAD_ATTR", "LOAD_METHOD")
NOTES = ("__doc__", "__firstlineno__")  # what the body of a class stores about itself


def digest(value: Any) -> str:
    """32 hexadecimal digits that stand for a value.

    An array or table counts by its contents, and a `Path` by the size and time of its files. A
    function or class counts by its code and by all that the code uses, but not by its docstring,
    its comments or its place. What belongs to a library counts by its name and version.

    What only a string names is not seen: a file, an environment variable, or `@x` in a query.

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
        text = repr([sys.version_info[:2], LIBRARIES, _described(value, {})])
    except (TypeError, RecursionError) as error:
        raise TypeError(f"no key can be made for a cached step: {error}") from None
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _described(value: Any, seen: dict[Any, int]) -> Any:
    """The value as nested lists of plain ones. `seen` numbers what is described only once."""
    if type(value) in PLAIN:
        return value
    if isinstance(value, FunctionType) and hasattr(value, "hooked"):
        value = vars(value)["__wrapped__"]  # torch wraps an optimiser's `step` on its first use
    by_identity = type(value).__hash__ is object.__hash__  # such as a network or a sequence
    if by_identity or isinstance(value, (*CODE, Path, torch.nn.Parameter)):
        if value in seen:
            return (seen[value],)
        seen[value] = len(seen)
        if isinstance(value, CODE) and (name := _in_library(value)):
            return (name,)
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
        case np.ndarray() if type(value) in (np.ndarray, np.memmap):
            if value.dtype.hasobject:  # its bytes are addresses
                return str(value.dtype), value.shape, value.tolist()
            return str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).digest()
        case torch.Tensor():
            return type(value), value.requires_grad, value.numpy(force=True)
        case pd.DataFrame():
            columns = [(name, column.dtype, column.to_numpy()) for name, column in value.items()]
            return type(value), value.index, list(value.columns.names), *columns
        case Path():
            return str(value.absolute()), *_files(value)
        case Settings():  # and not by their cache folder, which every step changes
            return Settings, *(getattr(value, name) for name in PARAMETERS)
        case FunctionType():
            defaults = value.__defaults__, value.__kwdefaults__
            enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
            code = _instructions(value.__code__, value.__globals__)
            return value.__name__, defaults, enclosed, _members(value), *code
        case type():
            return value.__name__, type(value), value.__bases__, _members(value)
        case ModuleType():
            return _members(value)
        case MethodType():
            return value.__func__, value.__self__
        case staticmethod() | classmethod():
            return type(value), value.__func__
        case partial():
            return value.func, value.args, value.keywords
        case property():
            return value.fget, value.fset, value.fdel
        case cached_property():
            return [value.func]
        case _ if isinstance(value, RANDOM):
            raise TypeError("a random generator changes as it is used; pass a seed")
        case _ if "__wrapped__" in getattr(value, "__dict__", ()):  # a decorated function
            return type(value), _members(value)
        case _ if is_dataclass(value) and hasattr(value, "__dict__"):
            if value.__dataclass_params__.frozen:  # type: ignore[union-attr]
                # Nobody can assign to its cached properties, so they follow from the rest.
                return type(value), *(
                    (name, member)
                    for name, member in _members(value)
                    if not isinstance(getattr(type(value), name, None), cached_property)
                )
    # Any other object is what pickle would store of it, and is refused if pickle refuses it.
    reducer = copyreg.dispatch_table.get(type(value))
    stored = reducer(value) if reducer else value.__reduce_ex__(4)
    if isinstance(stored, str):
        return getattr(value, "__module__", None), stored
    return [list(part) if isinstance(part, Iterator) else part for part in stored]


def _instructions(code: CodeType, space: dict[str, Any]) -> Iterator[Any]:
    """Each instruction with its argument. A global name stands for its value in `space`."""
    stars = code.co_flags & (CO_VARARGS | CO_VARKEYWORDS)
    yield code.co_argcount, stars, code.co_varnames, code.co_exceptiontable
    steps = list(dis.get_instructions(code))
    module = None  # one of ours, of which only the attribute that comes next counts
    for step, following in pairwise([*steps, steps[-1]]):
        if any(s.opname == "STORE_NAME" and s.argval in NOTES for s in (step, following)):
            continue
        argument = step.argval
        if step.opname == "IMPORT_NAME":
            raise TypeError(f"{code.co_name} imports something; move the import above it")
        if step.opname in GLOBAL:
            if argument in ("globals", "eval", "exec") and argument not in space:
                raise TypeError(f"{code.co_name} calls {argument}, which hides what it uses")
            argument = space.get(argument, argument)
        elif step.opcode in dis.hasconst:
            argument = code.co_consts[step.arg or 0]
        elif module:
            argument = getattr(module, argument)
        ours = isinstance(argument, ModuleType) and not _in_library(argument)
        module = argument if ours and following.opname in ATTRIBUTE else None
        if isinstance(argument, CodeType):
            argument = list(_instructions(argument, space))
        yield step.opname
        yield None if module else argument


def _members(owner: Any) -> list[tuple[str, Any]]:
    """What an object, a class or a module holds, without the notes that Python keeps on it."""
    return [
        (name, member)
        for name, member in sorted(vars(owner).items())
        if not name.startswith(("__", "_abc_")) or (callable(member) and "annotate" not in name)
    ]


def _in_library(value: Any) -> str | None:
    """The name and version of a module, function or class, unless it is ours or the reader's."""
    module = value.__name__ if isinstance(value, ModuleType) else str(value.__module__)
    name = getattr(value, "__qualname__", "")
    # A wrapper takes the name and the module of the function inside it, but has its own globals.
    home = value.__globals__.get("__name__", "") if isinstance(value, FunctionType) else module
    if "<" in name or not (_installed(module) and _installed(home)):  # "<": a lambda or a closure
        return None
    library = sys.modules.get(module.partition(".")[0])
    return f"{module}.{name} {getattr(library, '__version__', '')}"


def _installed(module: str) -> bool:
    """Is it Python's or a library's? The cache counts as one, so that a step can call a step."""
    top = module.partition(".")[0]
    if top in ("radarxai", "__main__"):
        return module.startswith("radarxai.runs.")
    file = getattr(sys.modules.get(top), "__file__", None) or ""
    if top in sys.stdlib_module_names:  # unless a reader's file has taken the name
        return not file or file.startswith(sys.base_prefix)
    return "site-packages" in file or "dist-packages" in file


def _files(path: Path | os.DirEntry[str], above: tuple[str, ...] = ()) -> Iterator[str]:
    """A file, or all below a folder but hidden files such as .DS_Store, without reading any."""
    with suppress(OSError):  # a step cannot read it either
        if path.is_dir():
            real = os.path.realpath(path)
            yield real
            if real not in above:  # a link may lead back up
                for entry in sorted(os.scandir(path), key=os.fspath):
                    yield from _files(entry, (*above, real))
        elif not (above and path.name.startswith(".")):
            state = path.stat()
            yield f"{os.fspath(path)} {state.st_size} {state.st_mtime_ns} {state.st_ctime_ns}"
