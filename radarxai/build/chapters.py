"""The book's chapters: which there are, and what each needs."""

from pathlib import Path

import jupytext
from nbformat import NotebookNode
from sphinx_external_toc.parsing import MalformedError, parse_toc_yaml
from yaml import YAMLError

from radarxai import InputError

# What a chapter may declare in its header, as `radarxai: {needs: [...]}`.
NEEDS = {
    "sequences",  # the range-angle data
    "concept sets",
    "maps to cluster",
    "recordings",  # the micro-Doppler data
    "rdrd",
    "claims",  # those of all other chapters, so it runs last and in every build
}


def chapters(book: Path) -> list[Path]:
    """The notebooks' `.py` sources in reading order, relative to the book."""
    if not (book / "_toc.yml").exists():
        raise InputError(f"{book}: no _toc.yml here; run this in the book's folder")
    try:
        site = parse_toc_yaml(book / "_toc.yml")
    except (MalformedError, YAMLError) as error:
        raise InputError(f"{book / '_toc.yml'}: {error}") from None
    names = site[site.root.docname].child_files()
    return [Path(f"{name}.py") for name in names if name.startswith("notebooks/")]


def select(sources: list[Path], only: list[str]) -> list[Path]:
    """The sources that `only` names, by part (`doppler`), name (`02_formats`) or path."""

    def named(source: Path, name: str) -> bool:
        given = Path(name).with_suffix("") if Path(name).name else Path(name)
        stems = (source.stem, source.stem.lstrip("0123456789_"), source.parent.name)
        return given.name in stems and given.parent.name in ("", "notebooks", source.parent.name)

    for name in only:
        if not any(named(source, name) for source in sources):
            parts = dict.fromkeys(source.parent.name for source in sources)
            choices = ", ".join([*parts, *(source.stem for source in sources)])
            raise InputError(f"no part or notebook is called {name!r}; choose from {choices}")
    return [s for s in sources if not only or any(named(s, name) for name in only)]


def needs(source: Path) -> set[str]:
    """What a chapter's metadata say that it needs."""
    declared = read(source).metadata.get("radarxai", {}).get("needs", [])
    if not isinstance(declared, list) or not NEEDS.issuperset(map(str, declared)):
        raise InputError(f"{source}: `needs` is a list out of {sorted(NEEDS)}, not {declared!r}")
    return set(declared)


def read(source: Path) -> NotebookNode:
    """A chapter's source, or its `.ipynb` if that is all there is."""
    for path in (source, source.with_suffix(".ipynb")):
        if path.exists():
            return jupytext.read(path)
    raise InputError(f"{source} is missing; radarxai init makes a chapter of the book again")


def in_step(source: Path) -> bool:
    """Whether a `.py` source and the `.ipynb` beside it hold the same cells."""

    def cells(path: Path) -> list[tuple[str, str, list[str]]]:
        return [(c.cell_type, c.source, c.metadata.get("tags", [])) for c in read(path).cells]

    return cells(source) == cells(source.with_suffix(".ipynb"))


def check_source(source: Path) -> None:
    """A build runs the `.py`, so it must exist and hold whatever was last saved."""
    stored = source.with_suffix(".ipynb")
    if not source.exists():
        raise InputError(f"{source} is missing; jupytext --to py:percent {stored.name} makes it")
    if stored.exists() and stored.stat().st_mtime > source.stat().st_mtime and not in_step(source):
        raise InputError(f"{stored} has edits that {source.name} lacks; run jupytext --sync on it")
