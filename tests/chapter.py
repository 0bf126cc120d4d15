"""Functions and constants that live in a chapter, without running the chapter."""

import ast
from pathlib import Path
from types import SimpleNamespace

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"


def take(chapter, *names, **given):
    """Execute the top-level statements that define these names. `given` is all that they see."""
    path = NOTEBOOKS / f"{chapter}.py"
    body = ast.parse(path.read_text(encoding="utf-8")).body
    wanted = [statement for statement in body if _name(statement) in names]
    found = sorted(map(_name, wanted))
    assert found == sorted(names), f"{chapter} should define {names} once each, and has {found}"
    exec(compile(ast.Module(wanted, []), path, "exec"), given)
    return SimpleNamespace(**{name: given[name] for name in names})


def _name(statement):
    match statement:
        case ast.FunctionDef(name=name) | ast.Assign(targets=[ast.Name(id=name)]):
            return name
    return None
