"""The `radarxai` command."""

import argparse
import os
import sys
from pathlib import Path

from radarxai import BuildError, InputError
from radarxai.settings import FILES, PARAMETERS, Settings


def parser() -> argparse.ArgumentParser:
    book = argparse.ArgumentParser(add_help=False)
    book.add_argument(
        "--book",
        type=_path,
        default=".",
        metavar="DIR",
        help="the book's folder (default: this one)",
    )
    only = argparse.ArgumentParser(add_help=False)
    only.add_argument(
        "--only",
        action="append",
        default=[],
        metavar="PART_OR_NOTEBOOK",
        help="run just this; may be repeated",
    )
    run = argparse.ArgumentParser(add_help=False)
    run.add_argument(
        "--profile",
        choices=["smoke", "laptop", "paper", "paper-once"],
        help="the size of the run (default: laptop)",
    )
    run.add_argument(
        "--seed", type=int, help="for the simulator, the splits and training (default: 0)"
    )
    run.add_argument("--device", help="cpu or cuda (default: cuda if there is a GPU)")
    where = run.add_mutually_exclusive_group()
    where.add_argument("--jobs", metavar="N", help="runs side by side (default: up to 4)")
    where.add_argument("--scheduler", metavar="ADDRESS", help="send the runs to a Dask cluster")

    top = argparse.ArgumentParser(prog="radarxai", description="How neural networks see radar.")
    commands = top.add_subparsers(dest="command", required=True)

    def command(
        name: str, meaning: str, *parents: argparse.ArgumentParser
    ) -> argparse.ArgumentParser:
        return commands.add_parser(name, parents=parents, help=meaning, description=meaning)

    init = command("init", "copy the book's sources into a folder")
    init.add_argument("folder", type=_path, metavar="DIR")

    build = command("build", "run the notebooks and build the site", only, book, run)
    for name, meaning in FILES.items():
        build.add_argument(f"--{name.replace('_', '-')}", type=_path, metavar="PATH", help=meaning)
    build.add_argument(
        "--unseen", metavar="A,B,C", help="the sequences that the checkpoint was not trained on"
    )
    build.add_argument(
        "--retrain", action="store_true", help="train the networks that come with the book again"
    )
    build.add_argument("--out", type=_path, metavar="DIR", help="instead of _build")
    build.add_argument(
        "--strict", action="store_true", help="fail if the run differs from a finding in the text"
    )

    exercises = command("exercises", "write the chapters with their solutions left blank", book)
    exercises.add_argument(
        "--out", type=_path, metavar="DIR", help="instead of exercises, in the book's folder"
    )

    tables = command("tables", "the Doppler paper's five tables for your own recordings", run)
    tables.add_argument(
        "doppler_data",
        type=_path,
        metavar="data",
        help="a folder for each class, a .npz archive or a Glasgow folder",
    )
    tables.add_argument(
        "--split", choices=["group", "random"], help="default: group, if the recordings have groups"
    )
    tables.add_argument(
        "--out", type=_path, metavar="DIR", help="write them as CSV too, with the predictions"
    )
    told = tables.add_argument_group("what the files cannot say")
    told.add_argument("--sample-rate-hz", type=float, metavar="HZ", help="of the signals")
    told.add_argument("--band-hz", type=float, metavar="HZ", help="their maps show ± this")
    told.add_argument("--clip-s", type=float, metavar="S", help="and so many seconds")
    told.add_argument(
        "--variable", metavar="NAME", help="of a .mat or .csv file; or two, as in I,Q"
    )
    either = argparse.BooleanOptionalAction
    told.add_argument("--decibels", action=either, help="whether real maps are in dB")
    told.add_argument("--shifted", action=either, help="whether zero Doppler is in the middle row")

    fetch = command("fetch", "download a data set and prepare its recordings")
    fetch.add_argument("name", choices=["glasgow", "rdrd"])
    glasgow = fetch.add_argument_group("for glasgow")
    glasgow.add_argument(
        "--out", type=_path, metavar="DIR", help="default: in your user data folder"
    )
    glasgow.add_argument("--url", help="a mirror of Dataset_848.7z")
    glasgow.add_argument("--sha256", metavar="HEX", help="the checksum, if it is another file")
    fetch.add_argument_group("for rdrd").add_argument(
        "--from", dest="source", type=_path, metavar="FILE", help="a zip or folder that you have"
    )

    cache = command("cache", "list or clear the stored results")
    cache.add_argument("action", choices=["list", "clear"], nargs="?", default="list")
    cache.add_argument("kinds", nargs="*", metavar="KIND", help="clear only these, as listed")

    refresh = command("refresh", "build on the CPU and store the outputs in notebooks/", only, book)
    refresh.add_argument("--rdrd", type=_path, metavar="PATH", help=FILES["rdrd"])
    refresh.set_defaults(device="cpu")
    return top


def main(argv: list[str] | None = None) -> int:
    try:
        _run(parser().parse_args(argv))
    except (InputError, BuildError, OSError) as error:
        print(f"radarxai: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("radarxai: stopped; the same command goes on from here", file=sys.stderr)
        return 130
    return 0


def _run(options: argparse.Namespace) -> None:
    """Each command imports only what it needs, since some of it is slow to load."""
    if not sys.stderr.isatty():
        os.environ["TQDM_DISABLE"] = "1"  # a log has no use for progress bars
    given = {name: value for name, value in vars(options).items() if value is not None}
    if "jobs" in given or "scheduler" in given:  # as variables, they reach the kernels too
        os.environ["RADARXAI_JOBS"] = given.get("jobs", "")
        os.environ["RADARXAI_SCHEDULER"] = given.get("scheduler", "")
    settings = Settings(**{name: given[name] for name in PARAMETERS if name in given})

    match options.command:
        case "build":
            from radarxai.build.publish import build

            out = options.out or options.book / "_build"
            build(options.book, out, settings, only=options.only, strict=options.strict)
        case "refresh":
            from radarxai.build.stored import refresh

            refresh(options.book, settings, only=options.only)
        case "init":
            from radarxai.build.handout import init

            init(options.folder)
        case "exercises":
            from radarxai.build.handout import exercises

            exercises(options.book, options.out or options.book / "exercises")
        case "tables":
            from radarxai.doppler.io.arrays import Told
            from radarxai.experiments.doppler import DopplerStudy
            from radarxai.experiments.doppler_tables import report

            told = {name: given[name] for name in vars(Told()) if name in given}
            report(DopplerStudy(settings, told=told), split=options.split, out=options.out)
        case "cache":
            from radarxai.runs.upkeep import clear, listing

            clearing = options.action == "clear"
            print(clear(settings.cache, options.kinds) if clearing else listing(settings.cache))
        case "fetch":
            _fetch(options)


def _fetch(options: argparse.Namespace) -> None:
    if options.name == "glasgow":
        if options.source:
            raise InputError("--from is for `fetch rdrd`, not for `fetch glasgow`")
        from radarxai.build.fetch.glasgow import fetch_glasgow

        return fetch_glasgow(options.out, url=options.url, sha256=options.sha256)
    for name in ("out", "url", "sha256"):
        if getattr(options, name) is not None:
            raise InputError(f"--{name} is for `fetch glasgow`; `fetch rdrd` takes only --from")
    from radarxai.build.fetch.rdrd import fetch_rdrd

    return fetch_rdrd(options.source)


def _path(text: str) -> Path:
    if not text:  # an unset shell variable, which would otherwise mean the current folder
        raise argparse.ArgumentTypeError("the path is empty")
    return Path(text).expanduser().resolve()
