"""`radarxai fetch glasgow`: download the data set, check it, unpack it and prepare it."""

import hashlib
import lzma
import re
import shutil
from http import HTTPStatus
from pathlib import Path, PureWindowsPath

import py7zr
import requests
from filelock import FileLock, Timeout
from platformdirs import user_data_path
from py7zr.exceptions import ArchiveError, PasswordRequired
from tqdm import tqdm

from radarxai import InputError
from radarxai.doppler.recordings import MAX_RECORDINGS
from radarxai.experiments.doppler import DopplerStudy
from radarxai.settings import Settings

URL = "https://researchdata.gla.ac.uk/848/20/Dataset_848.7z"
SHA256 = "652f9adc2c9921f9fa08ba2de2d40e3f357d89a91f1b13ac790bc68f4f54ae61"
PACKED = 2_060_197_481  # bytes
GROWTH = 8  # about how many times as many it unpacks to
MAX_UNPACKED = 2**37
TIMEOUT_S = 60
BLOCK = 2**20
DATA = "Dataset_848"  # the folder of the unpacked files
MARK = "FETCHED.txt"  # says where they came from, and lists them
CREDIT = "Radar signatures of human activities, doi:10.5525/gla.researchdata.848, CC BY 4.0"


def fetch_glasgow(
    folder: Path | None = None, *, url: str | None = None, sha256: str | None = None
) -> None:
    """Fill a new folder with the `.dat` files. A second call does only what is left to do."""
    folder = folder or user_data_path("radarxai") / "glasgow"
    sha256 = (sha256 or SHA256).lower()
    if not re.fullmatch("[0-9a-f]{64}", sha256):
        raise InputError(f"a SHA-256 checksum has 64 hexadecimal digits, unlike {sha256!r}")
    data = folder / DATA
    work = folder / ".radarxai-fetch"
    mark = (data / MARK).read_text(encoding="utf-8") if (data / MARK).exists() else ""
    if sha256 not in mark and any(path.name != "lost+found" for path in folder.glob("[!.]*")):
        raise InputError(f"{folder} holds other files; choose a new or empty --out")
    missing = [name for name in mark.splitlines()[2:] if not (data / name).exists()]
    if missing:
        print(f"{len(missing):,} files are missing, such as {missing[0]}", flush=True)
    if missing or not mark:
        work.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(work / "lock", blocking=False):
                _fill(data, work, url or URL, sha256)
        except Timeout:
            raise InputError(f"another fetch is filling {folder}") from None
    shutil.rmtree(work, ignore_errors=True)
    recordings = DopplerStudy(Settings(doppler_data=folder, device="cpu")).recordings
    for line in recordings.dropped:
        print(f"  dropped {line}")
    print(f'{len(recordings):,} recordings are ready. Use them with --doppler-data "{folder}"')


def _fill(data: Path, work: Path, url: str, sha256: str) -> None:
    """`data` appears in one step, or gets back what it lacks. `work` keeps the download."""
    packed = work / f"{sha256}.7z"
    partial = work / "partial"
    shutil.rmtree(partial, ignore_errors=True)
    try:
        if not packed.exists():
            _download(url, sha256, packed.with_suffix(".part")).replace(packed)
        _unpack(packed, partial)
        names = sorted(p.relative_to(partial).as_posix() for p in partial.rglob("*") if p.is_file())
        if data.exists():
            for name in names:
                if not (data / name).exists():
                    (data / name).parent.mkdir(parents=True, exist_ok=True)
                    (partial / name).replace(data / name)
        else:
            origin = CREDIT if sha256 == SHA256 else "An archive of Glasgow files"
            lines = [origin, f"SHA-256 {sha256}", *names]
            (partial / MARK).write_text("\n".join(lines) + "\n", encoding="utf-8")
            partial.rename(data)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _download(url: str, sha256: str, part: Path) -> Path:
    """Add to `part` what it lacks, if the server can start in the middle of a file."""
    have = part.stat().st_size if part.exists() else 0
    try:
        answer = requests.head(url, timeout=TIMEOUT_S, allow_redirects=True)
        size = int(answer.headers.get("Content-Length", PACKED)) if answer.ok else PACKED
        _check_space(part.parent, size * (1 + GROWTH) - have, "downloading and unpacking")
        print(f"Downloading {url}", flush=True)
        rest = {"Range": f"bytes={have}-", "Accept-Encoding": "identity"}
        with requests.get(url, headers=rest, stream=True, timeout=TIMEOUT_S) as answer:
            if answer.status_code != HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:  # or it is whole
                answer.raise_for_status()
                have = have if answer.status_code == HTTPStatus.PARTIAL_CONTENT else 0
                bar = tqdm(initial=have, total=size, unit="B", unit_scale=True)
                with bar, open(part, "ab" if have else "wb") as file:
                    for block in answer.iter_content(BLOCK):
                        bar.update(file.write(block))
    except requests.RequestException as error:
        raise InputError(
            f"{url}: the download failed ({error}); the same command goes on"
        ) from None
    with open(part, "rb") as whole:
        found = hashlib.file_digest(whole, "sha256").hexdigest()
    if found != sha256:
        part.unlink()
        raise InputError(
            f"{url}: the file's SHA-256 checksum is not {sha256}, so it was deleted. It was "
            "damaged on the way, or is another file; --sha256 accepts one that you trust"
        )
    return part


def _unpack(packed: Path, into: Path) -> None:
    try:
        with py7zr.SevenZipFile(packed) as archive:
            members = archive.list()
            for member in members:
                name = PureWindowsPath(member.filename)  # which knows both kinds of separator
                if name.anchor or ".." in name.parts:
                    raise InputError(f"{packed}: {member.filename!r} would land outside the folder")
                if not (member.is_file or member.is_directory) or member.is_symlink:
                    raise InputError(f"{packed}: {member.filename!r} is a link or a device")
            size = sum(member.uncompressed for member in members)
            if size > MAX_UNPACKED or len(members) > 2 * MAX_RECORDINGS:
                limits = f"{MAX_UNPACKED >> 30} GiB in {2 * MAX_RECORDINGS:,} files"
                raise InputError(f"{packed}: it unpacks to more than the limit of {limits}")
            _check_space(packed.parent, size, "unpacking")
            print(f"Unpacking {size / 1e9:.1f} GB", flush=True)
            archive.extractall(into)
    except (ArchiveError, PasswordRequired, lzma.LZMAError, EOFError) as error:
        raise InputError(f"{packed}: not a 7z archive that can be unpacked ({error})") from None


def _check_space(folder: Path, size: int, purpose: str) -> None:
    if (free := shutil.disk_usage(folder).free) < size:
        raise InputError(
            f"{folder.parent}: {purpose} takes {size / 1e9:.1f} GB, and {free / 1e9:.1f} GB are "
            "free; make room, or choose another disk with --out"
        )
