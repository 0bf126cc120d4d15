"""The `radarxai` command."""

import argparse
import sys
from pathlib import Path

from radarxai import InputError

FILES = {  # the options that name the reader's own files
    "doppler_data": (
        "PATH",
        "a folder of Glasgow .dat files or a .npz archive (default: simulated)",
    ),
    "rod2021": ("PATH", "the folder of the ROD2021 download (default: simulated)"),
    "record_weights": ("FILE", "a checkpoint of the published RECORD (default: train one)"),
    "concepts": ("CSV", "your own concept sets (default: the twelve basic concepts)"),
}
DEFAULTS = {"profile": "laptop", "seed": 0, "device": "cpu"} | dict.fromkeys(FILES)


def parser() -> argparse.ArgumentParser:
    common = argparse.ArgumentParser(add_help=False)
    common.add_argument(
        "--only",
        action="append",
        default=[],
        metavar="PART_OR_NOTEBOOK",
        help="run just this; may be repeated",
    )
    common.add_argument(
        "--book",
        type=_path,
        default=".",
        metavar="DIR",
        help="the book's folder (default: this one)",
    )
    common.set_defaults(**DEFAULTS)

    top = argparse.ArgumentParser(prog="radarxai", description="How neural networks see radar.")
    commands = top.add_subparsers(dest="command", required=True)
    build = commands.add_parser(
        "build", parents=[common], help="run the notebooks and build the site"
    )
    build.add_argument(
        "--profile",
        choices=["smoke", "laptop", "paper"],
        help="the size of the run (default: laptop)",
    )
    for name, (kind, meaning) in FILES.items():
        build.add_argument(f"--{name.replace('_', '-')}", type=_path, metavar=kind, help=meaning)
    build.add_argument(
        "--seed", type=int, help="for the simulator, the splits and training (default: 0)"
    )
    build.add_argument("--device", help="cpu (default) or cuda")
    build.add_argument("--out", type=_path, metavar="DIR", help="instead of _build")
    commands.add_parser(
        "refresh",
        parents=[common],
        help="build at the defaults and store the outputs in notebooks/",
    )
    return top


def main(argv: list[str] | None = None) -> int:
    options = parser().parse_args(argv)
    from radarxai import notebooks, publish  # slow to import, and --help needs neither

    parameters = {name: getattr(options, name) for name in DEFAULTS}
    parameters |= {name: str(parameters[name]) for name in FILES if parameters[name]}
    try:
        if options.command == "refresh":
            publish.refresh(options.book, only=options.only, parameters=parameters)
        else:
            out = options.out or options.book / "_build"
            publish.build(options.book, out, only=options.only, parameters=parameters)
    except (InputError, notebooks.BuildError, OSError) as error:
        print(f"radarxai: {error}", file=sys.stderr)
        return 1
    return 0


def _path(text: str) -> Path:
    if not text:  # an unset shell variable, which would otherwise mean the current folder
        raise argparse.ArgumentTypeError("the path is empty")
    return Path(text).expanduser().resolve()
