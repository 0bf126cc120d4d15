"""The key of a step changes with what the step does, and with nothing else."""

import ast
import copy
import importlib
import json
import os
import random
import re
import shutil
import subprocess
import sys
import threading
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from textwrap import dedent

import cloudpickle
import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn

import radarxai
from radarxai.experiments import concepts, discovery, doppler, measured
from radarxai.rangeangle import random_scene
from radarxai.runs.cache import Step
from radarxai.runs.keys import digest
from radarxai.settings import Settings
from radarxai.training import Recipe, fit, optimise

PACKAGE = Path(radarxai.__file__).parent
IMPORTS = """
import contextlib, enum, functools, statistics, typing
from dataclasses import InitVar, dataclass, field
import numpy as np
import torch
from radarxai.runs.cache import cached
"""
CELL = '''
"""A notebook."""
from radarxai.rangedoppler.clutter import find_line

WIDTH = 3
table = np.zeros(2000)

def unused():
    return 1

def helper(x, gain=2):
    """Scale."""
    return [gain * value for value in x if value < WIDTH]  # the small ones

@dataclass(frozen=True)
class Knob:
    """A setting."""
    level: int = 1

    def turn(self):
        """Up."""
        return self.level + 1

def step(maps):
    """Edit the maps."""
    class Local:
        """Inside."""
        shift = 1

    def inner():
        """Also inside."""
        return Local.shift + Knob().turn()

    return np.roll(helper(maps), inner()) + table[0] + find_line(maps)[0]
'''


def defined(code, file="cell 1"):
    """The function `step` of a notebook."""
    space = {"__name__": "__main__"}
    exec(compile(IMPORTS + dedent(code), file, "exec"), space)
    return space["step"]


def key(code, file="cell 1"):
    return digest(defined(code, file))


def edited(code, old, new):
    assert old in code
    return code.replace(old, new)


def distinct(*values):
    return len({digest(value) for value in values}) == len(values)


def redocumented(source, text):
    """The source with this docstring on the module and each class and function, or with none."""
    lines = source.splitlines(keepends=True)
    kinds = ast.Module | ast.ClassDef | ast.FunctionDef
    owners = [node for node in ast.walk(ast.parse(source)) if isinstance(node, kinds)]
    for owner in sorted(owners, key=lambda node: -node.body[0].lineno):
        first = owner.body[0]
        start = min(node.lineno for node in [first, *getattr(first, "decorator_list", [])]) - 1
        end = start if ast.get_docstring(owner) is None else first.end_lineno
        if not lines[start][: first.col_offset].strip() and (end == start or owner.body[1:]):
            indent = " " * first.col_offset
            lines[start:end] = [f"{indent}{text!r}  # new\n\n"] if text else []
    return "".join(lines)


def test_its_place_its_comments_and_other_names_do_not_count():
    assert key(f"other = object()\n\n# a note\n{CELL}", "cell 7") == key(CELL)
    assert key(edited(CELL, "  # the small ones", "\n    # none\n")) == key(CELL)
    assert key(edited(CELL, "return 1", "return 2")) == key(CELL)


@pytest.mark.parametrize("text", ["Other words.", None])
def test_docstrings_do_not_count(text):
    other = redocumented(CELL, text)
    assert '"""' not in other and key(other) == key(CELL)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("WIDTH = 3", "WIDTH = 4"),
        ("WIDTH = 3", "WIDTH = 3.0"),
        ("gain=2", "gain=3"),
        ("value < WIDTH", "value > WIDTH"),
        ("np.roll", "np.flip"),
        ("np.zeros(2000)", "np.zeros(2000); table[1000] = 1"),
        ("clutter import find_line", "echo import over_floor as find_line"),
        ("level: int = 1", "level: int = 2"),
        ("self.level + 1", "self.level + 2"),
        ("Knob().turn()", "-Knob().turn()"),
    ],
)
def test_anything_that_it_reaches_counts(old, new):
    assert key(edited(CELL, old, new)) != key(CELL)


# Each has one edit, «before|after», which changes what `step()` returns.
EDITS = {
    "a keyword's name in a call": "def step(): return np.clip(5, «min|max»=3)",
    "a default by keyword": "def step(*, k=«1|2»): return k",
    "a star": """
        def pack(«|*»x): return np.shape(x)
        def step(): return pack(1)
    """,
    "the name of a function": """
        def «area|volume»(): return 1
        measures = [«area|volume»]
        def step(): return [f.__name__ for f in measures]
    """,
    "what is caught": """
        def step():
            try: return {}[0]
            except «KeyError|IndexError»: return 1
            except LookupError: return 2
    """,
    "a method of an argument's class": """
        class Gain:
            def of(self, x): return «2|3» * x
        step = functools.partial(lambda gain: gain.of(1), Gain())
    """,
    "a base class": """
        class Base:
            def level(self): return «1|2»
        class Child(Base):
            def level(self): return -super().level()
        def step(): return Child().level()
    """,
    "a metaclass": """
        class Meta(type):
            def level(cls): return «1|2»
        class Knob(metaclass=Meta): pass
        def step(): return Knob.level()
    """,
    "an attribute of a class": """
        class Knob: level = «1|2»
        def step(): return Knob.level
    """,
    "an operator": """
        class Knob:
            def __len__(self): return «1|2»
        def step(): return len(Knob())
    """,
    "a static method": """
        class Knob:
            @staticmethod
            def level(): return «1|2»
        def step(): return Knob.level()
    """,
    "a class method": """
        class Knob:
            @classmethod
            def level(cls): return «1|2»
        def step(): return Knob.level()
    """,
    "a property": """
        class Knob:
            @property
            def level(self): return «1|2»
        def step(): return Knob().level
    """,
    "a property's setter": """
        class Knob:
            def __init__(self): self.level = 1
            @property
            def level(self): return self._level
            @level.setter
            def level(self, value): self._level = «2|3» * value
        def step(): return Knob().level
    """,
    "a cached property": """
        class Knob:
            @functools.cached_property
            def level(self): return «1|2»
        def step(): return Knob().level
    """,
    "a cached property that was assigned to": """
        class Study:
            @functools.cached_property
            def detector(self): return 0
        study = Study()
        study.detector = «1|2»
        def step(): return study.detector
    """,
    "a dataclass's factory": """
        @dataclass
        class Knob:
            levels: list = field(default_factory=lambda: [«1|2»])
        def step(): return Knob().levels
    """,
    "what a frozen dataclass keeps beside its fields": """
        @dataclass(frozen=True)
        class Gain:
            decibels: InitVar[float]
            def __post_init__(self, decibels): object.__setattr__(self, "ratio", 10**decibels)
        gain = Gain(«1|2»)
        def step(): return gain.ratio
    """,
    "a slot": """
        @dataclass(frozen=True, slots=True)
        class Knob:
            level: int
        knob = Knob(«1|2»)
        def step(): return knob.level
    """,
    "a named tuple's fields": """
        class Point(typing.NamedTuple):
            «x|y»: int
            «y|x»: int
        point = Point(1, 2)
        def step(): return point.x
    """,
    "an enumeration's value": """
        class Mode(enum.Enum):
            FAST = «1|2»
            SLOW = 3
        def step(): return Mode.FAST.value
    """,
    "a dict with dots": """
        class Options(dict):
            def __getattr__(self, name):
                if name.startswith("__") and name != "__wrapped__": raise AttributeError(name)
                return self.get(name)
        options = Options(rate=«1|2»)
        def step(): return options.rate
    """,
    "a member of a set": """
        NAMES = {"car", "cyclist", "«drone|person»"}
        def step(): return sorted(NAMES), "car" in {"a", "b", "c"}
    """,
    "a memoised function": """
        @functools.cache
        def helper(): return «1|2»
        def step(): return helper()
    """,
    "a context manager": """
        @contextlib.contextmanager
        def level(): yield «1|2»
        def step():
            with level() as value: return value
    """,
    "a function under a library's decorator": """
        @torch.no_grad()
        def step(): return «1|2»
    """,
    "a decorator": """
        def scaled(f):
            @functools.wraps(f)
            def wrapper(): return «2|3» * f()
            return wrapper
        @scaled
        def step(): return 1
    """,
    "a decorator on a library's function": """
        @functools.wraps(statistics.mean)
        def mean(x): return «2|3» * statistics.mean(x)
        def step(): return mean([1])
    """,
    "the setting of a decorator that is an object": """
        class Scaled:
            def __init__(self, f, k):
                functools.update_wrapper(self, f)
                self.k = k
            def __call__(self): return self.k * self.__wrapped__()
        step = Scaled(lambda: 1, «2|3»)
    """,
    "the object of a decorated method": """
        class Model:
            def __init__(self, weight): self.weight = weight
            @torch.no_grad()
            def predict(self): return self.weight
        step = Model(«1|2»).predict
    """,
    "a network's forward pass": """
        class Net(torch.nn.Module):
            def forward(self, x): return «2|3» * x
        net = Net()
        def step(): return net(1)
    """,
    "an optimiser, which torch patches on its first use": """
        class Climb(torch.optim.Optimizer):
            def step(self): return «1|2»
        def step(): return Climb([torch.ones(1)], {}).step()
    """,
    "a step that it calls": """
        @cached("inner")
        def inner(x): return {"y": «2|3» * x}
        def step(): return int(inner(1)["y"])
    """,
}


def version(code, side):
    first, *others = code.split("«")
    for other in others:
        edit, rest = other.split("»")
        first += edit.split("|")[side] + rest
    return first


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_that_changes_the_result_changes_the_key(name):
    before, after = (defined(version(EDITS[name], side)) for side in (0, 1))
    keys = [digest(before), digest(after)]
    assert before() != after()
    assert keys[0] != keys[1]
    assert keys[0] == digest(before) == key(version(EDITS[name], 0))  # after a call, and anew


@pytest.fixture
def own_module(tmp_path, monkeypatch):
    """Gives the key of a notebook's cell, once the reader's module has been written anew."""
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def write(name, source, cell, folder="project"):
        path = (tmp_path / folder).joinpath(*name.split(".")).with_suffix(".py")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(source, encoding="utf-8")
        names = {name, name.partition(".")[0]}
        with monkeypatch.context() as patch:
            patch.syspath_prepend(tmp_path / folder)
            for module in names:
                patch.delitem(sys.modules, module, raising=False)
            try:
                importlib.import_module(name)
                return key(cell)
            finally:
                for module in names:
                    sys.modules.pop(module, None)

    return write


MINE = '''"""Mine."""
GAIN = 2
def unused(): return 1
def edit(x):
    """Scale."""
    return GAIN * x
'''


@pytest.mark.parametrize(
    ("name", "cell", "folder"),
    [
        ("mine", "import mine\ndef step(x): return mine.edit(x)", "project"),
        ("mine", "from mine import edit as step", "project"),
        ("mine", "from mine import edit as step", "my-packages"),
        ("lab.mine", "import lab.mine\ndef step(x): return lab.mine.edit(x)", "project"),
        ("wave", "import wave\ndef step(x): return wave.edit(x)", "project"),  # Python has one too
    ],
)
def test_a_readers_module_counts_as_far_as_it_is_reached(own_module, name, cell, folder):
    key_with = partial(own_module, name, cell=cell, folder=folder)
    first = key_with(MINE)
    assert key_with(redocumented(MINE, None)) == first
    assert key_with(edited(MINE, "return 1", "return 2")) == first
    assert key_with(edited(MINE, "GAIN = 2", "GAIN = 3")) != first
    assert key_with(edited(MINE, "GAIN * x", "GAIN + x")) != first


def test_a_module_that_is_searched_counts_as_a_whole(own_module):
    cell = "import mine\ndef step(name): return getattr(mine, name)()"
    first = own_module("mine", MINE, cell)
    assert own_module("mine", redocumented(MINE, "Yours."), cell) == first
    assert own_module("mine", edited(MINE, "return 1", "return 2"), cell) != first


def test_a_copy_of_the_training_loop(own_module):
    source = (PACKAGE / "training" / "loop.py").read_text(encoding="utf-8")
    key_with = partial(own_module, "loop", cell="from loop import optimise as step")
    first = key_with(source)
    assert first == digest(optimise)
    assert key_with(redocumented(source, "Other words.")) == first
    assert key_with(edited(source, ".split(64)", ".split(32)")) == first  # only `predict` has it
    assert key_with(edited(source, "done / 0.05", "done / 0.06")) != first


ELSEWHERE = """
import json, pickle, sys
import radarxai
from radarxai.runs.keys import digest
from tests.test_keys import examples

with open(sys.argv[1], "rb") as file:
    sent = {name: digest(value) for name, value in pickle.load(file).items()}
made = {name: digest(value) for name, value in examples().items()}
print(json.dumps([radarxai.__file__, made, sent]))
"""


def examples():
    """Every step above, every step of the book, and an argument of each kind."""
    found = {name: defined(version(code, 0)) for name, code in EDITS.items()}
    for module in (concepts, discovery, doppler, measured):
        steps = {name: step for name, step in vars(module).items() if isinstance(step, Step)}
        found |= {f"{module.__name__}.{name}": step.function for name, step in steps.items()}
    torch.manual_seed(0)
    table = pd.DataFrame({"a": [1, 2], "b": ["x", "y"], "c": pd.Categorical(["u", "v"])})
    return found | {
        "cell": defined(CELL),
        "table": table,
        "columns": [table[name] for name in table],
        "network": nn.Sequential(nn.Linear(2, 2), nn.BatchNorm1d(2)),
        "sequence": random_scene(frames=2).sequence("a"),
        "settings": Settings(),
    }


def test_another_process_with_other_docstrings_in_the_whole_package_has_the_same_keys(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "radarxai", ignore=shutil.ignore_patterns("__pycache__"))
    for path in (tmp_path / "radarxai").rglob("*.py"):
        path.write_text(redocumented(path.read_text(encoding="utf-8"), None), encoding="utf-8")
    x, y = np.ones((2, 2), "f"), np.arange(2)
    for recipe in (Recipe(1, muon=0.02), Recipe(1, momentum=0.9)):  # only this one has trained
        fit(lambda: nn.Sequential(*(nn.Linear(2, 2) for _ in range(3))), (x, y), (x, y), recipe)
    ours = examples()
    # cloudpickle loses a notebook's slots, its memoised functions and on 3.11 its cached properties
    portable = [name for name in ours if not re.search(r"slots|tools\.cache", EDITS.get(name, ""))]
    (tmp_path / "sent").write_bytes(cloudpickle.dumps({name: ours[name] for name in portable}))
    environment = {"PYTHONPATH": str(PACKAGE.parent), "PYTHONHASHSEED": "12345"}
    printed = subprocess.check_output(
        [sys.executable, "-c", ELSEWHERE, "sent"], cwd=tmp_path, env=os.environ | environment
    )
    package, made, sent = json.loads(printed)
    assert Path(package).parent.samefile(tmp_path / "radarxai")
    assert made == {name: digest(value) for name, value in ours.items()}
    assert sent == {name: made[name] for name in portable}


def test_lambdas_closures_and_recursion():
    def scaled(factor):
        return lambda maps: factor * maps

    def countdown(n):
        return countdown(n - 1) if n else 0

    assert distinct(scaled(1), scaled(2), lambda x: x + 1, lambda x: x + 2, countdown)
    assert digest(scaled(2)) == digest(scaled(2))


def test_partials():
    assert digest(partial(np.roll, shift=1)) == digest(partial(np.roll, shift=1))
    calls = [partial(f, shift=k) for f in (np.roll, np.flip) for k in (1, 2)]
    assert distinct(*calls, partial(np.roll, axis=1), partial(np.roll, 1))


def test_plain_values_count_by_type_and_order():
    assert distinct(1, 1.0, True, "1", b"1", [1], (1,), {1}, [[1]], np.int64(1), np.int32(1), None)
    assert distinct([1, 2], [2, 1], [[1], 2], [1, [2]], range(1, 3), {1: 2})
    assert distinct({"a": 1, "b": 2}, {"b": 2, "a": 1})  # a step may go through it in order
    assert digest({0, 8}) == digest({8, 0})


def test_arrays_count_by_value_shape_and_type():
    x = np.arange(6, dtype=np.int32)
    assert digest(x) == digest(x.copy()) == digest(np.repeat(x, 2)[::2])
    assert distinct(x, x.reshape(2, 3), x.reshape(3, 2).T, x.view(np.float32), x[::-1])
    assert distinct(x, np.ma.masked_less(x, 1), np.ma.masked_less(x, 2))


def test_an_array_on_disk_counts_as_one_in_memory(tmp_path):
    np.save(tmp_path / "x.npy", x := np.arange(6))
    assert digest(np.load(tmp_path / "x.npy", mmap_mode="c")) == digest(x)


@pytest.mark.parametrize("dtype", [str, object, np.dtypes.StringDType()], ids=str)
def test_arrays_of_text(dtype):
    a, again, b = (np.array([20 * letter], dtype) for letter in "aab")
    assert digest(a) == digest(again) != digest(b)


def test_an_array_with_a_unit():
    class Metres(np.ndarray):
        unit = 1

    class Feet(np.ndarray):
        unit = 0.3048

    assert distinct(np.ones(2), np.ones(2).view(Metres), np.ones(2).view(Feet))


def test_tables():
    table = pd.DataFrame({"a": [1, 2], "b": ["car", "cyclist"]})
    assert digest(table) == digest(table.copy())
    kinds = [pd.CategoricalDtype(order) for order in (["car", "cyclist"], ["cyclist", "car"])]
    assert distinct(
        table,
        table.assign(a=[1, 3]),
        table.assign(b=["car", "person"]),
        table.astype({"a": float}),
        *(table.astype({"b": kind}) for kind in kinds),  # which give other codes
        table[["b", "a"]],
        table.rename(columns={"a": "c"}),
        table.set_axis([5, 6]),
        table.rename_axis("frame"),
        table["a"],
        table["a"] + 1,
        table["a"].rename("c"),
    )


def test_tensors():
    x = torch.arange(6.0)
    assert digest(x) == digest(x.clone())
    assert distinct(x, x + 1, x.double(), x.view(2, 3), x.numpy())


def test_networks():
    network = nn.Sequential(nn.Linear(2, 2), nn.BatchNorm1d(2), nn.Dropout(0.1))
    other, used, frozen, dropping, evaluating = (copy.deepcopy(network) for _ in range(5))
    assert digest(other) == digest(network)
    with torch.no_grad():
        other[0].weight[0, 0] += 1
        used(torch.ones(3, 2))  # which moves the running mean
    frozen[0].requires_grad_(False)
    dropping[2].p = 0.5
    assert distinct(network, other, used, frozen, dropping, evaluating.eval())


def test_tied_weights_differ_from_equal_ones():
    layer = nn.Linear(2, 2)
    equal, tied = copy.deepcopy(layer), copy.deepcopy(layer)
    tied.weight = layer.weight
    assert distinct(*(nn.Sequential(layer, second) for second in (layer, equal, tied)))


def test_an_object_is_looked_at_once_however_often_it_occurs(capsys):
    class Sequence:
        def __getstate__(self):
            print("looked")
            return vars(self)

    first, second = Sequence(), Sequence()
    first.next, second.next = second, first
    second.name = "b"
    assert distinct([first] * 50 + [second], [first] * 51)
    assert capsys.readouterr().out.split() == ["looked"] * 4


def test_filling_a_cached_property_of_a_frozen_object_changes_nothing():
    @dataclass(frozen=True)
    class Circle:
        radius: float

        @cached_property
        def area(self):
            return np.pi * self.radius**2

    circle = Circle(1.0)
    scene = random_scene(frames=2)
    before = digest([circle, scene])
    assert circle.area and scene.maps(1).any()
    assert "area" in vars(circle) and digest([circle, scene]) == before


def test_settings_count_by_their_parameters_and_not_by_where_they_work(tmp_path, monkeypatch):
    (path := tmp_path / "mine.npz").write_text("one")
    settings = Settings(doppler_data=path)
    before = digest(settings)
    settings.cache.mkdir()
    (settings.cache / "result.npz").touch()
    monkeypatch.setenv("RADARXAI_JOBS", "2")
    assert digest(Settings(doppler_data=path)) == before != digest(replace(settings, seed=1))
    path.write_text("other")
    assert digest(settings) != before


def test_a_folder_counts_by_the_files_below_it(tmp_path):
    keys = [digest(folder := tmp_path / "a [copy]")]
    for name, text in [("x", "1"), ("x", "22"), ("a/b/y", "1"), (".store/z", "1")]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
        keys.append(digest(folder))
    (folder / "x").rename(folder / "w")
    keys.append(digest(folder))
    (folder / "a/b/y").unlink()
    keys.append(digest(folder))
    assert len(set(keys)) == 7
    (folder / ".DS_Store").write_text("a file manager was here")
    (tmp_path / "beside").write_text("1")
    assert digest(folder) == keys[-1]


@pytest.mark.skipif(os.name == "nt", reason="links need special rights on Windows")
def test_links_are_followed_and_loops_end(tmp_path):
    for name in ("mine", "store"):
        (tmp_path / name).mkdir()
    for name, target in [("data", "store"), ("up", "mine"), ("again", "mine"), ("lost", "gone")]:
        (tmp_path / "mine" / name).symlink_to(tmp_path / target)
    before = digest(tmp_path / "mine")
    (tmp_path / "store" / "x").touch()
    assert digest(tmp_path / "mine") != before


@pytest.mark.skipif(os.name == "nt", reason="there, the time of change is that of creation")
def test_a_file_that_changes_under_its_old_size_and_date_has_a_new_key(tmp_path):
    (path := tmp_path / ".data").write_text("one")
    before, old = digest(path), path.stat()
    while path.stat().st_ctime_ns == old.st_ctime_ns:  # the clock ticks in milliseconds
        path.write_text("two")
    os.utime(path, ns=(old.st_atime_ns, old.st_mtime_ns))
    assert digest(path) != before


@pytest.mark.parametrize(
    "code",
    [
        "d = np.random.default_rng()\ndef step(maps): return d.random()",
        "step = np.random.default_rng().permutation",
        "from random import shuffle\ndef step(maps): return shuffle(maps)",
        "def step(maps):\n    import mine\n    return mine.edit(maps)",
        "def step(name): return globals()[name]()",
        "def step(formula): return eval(formula)",
    ],
)
def test_code_that_could_change_unseen_is_refused(code):
    with pytest.raises(TypeError, match="no key can be made"):
        key(code)


def test_values_that_could_change_unseen_are_refused(tmp_path):
    generators = [np.random.default_rng(), np.random.RandomState(), np.random.PCG64()]
    generators += [torch.Generator(), random.Random(), (x for x in "ab")]
    with open(tmp_path / "log", "w") as file:
        for value in [file, file.write, threading.Lock(), threading.RLock(), *generators]:
            with pytest.raises(TypeError, match="no key can be made"):
                digest({"deep": [value]})
