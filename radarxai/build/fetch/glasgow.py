"""`radarxai fetch glasgow`: download the data set, check it, unpack it and prepare it."""

import lzma
import re
import shutil
from pathlib import Path, PureWindowsPath

import pooch
import py7zr
import requests
from filelock import FileLock, Timeout
from platformdirs import user_data_path
from py7zr.exceptions import ArchiveError, PasswordRequired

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
DATA = "Dataset_848"  # the folder of the unpacked files
MARK = "FETCHED.txt"  # says where they came from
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
    if not ((data / MARK).exists() and sha256 in (data / MARK).read_text(encoding="utf-8")):
        if any(path.name != "lost+found" for path in folder.glob("[!.]*")):
            raise InputError(f"{folder} holds other files; choose a new or empty --out")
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
    """`data` appears in one step. Until then, a checked download is kept in `work`."""
    packed = work / f"{sha256}.7z"
    partial = work / "partial"
    shutil.rmtree(partial, ignore_errors=True)
    try:
        if not packed.exists():
            _download(url, sha256, partial).replace(packed)
        _unpack(packed, partial)
        origin = CREDIT if sha256 == SHA256 else "An archive of Glasgow files"
        (partial / MARK).write_text(f"{origin}\nSHA-256 {sha256}\n", encoding="utf-8")
        partial.rename(data)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _download(url: str, sha256: str, into: Path) -> Path:
    try:
        answer = requests.head(url, timeout=TIMEOUT_S, allow_redirects=True)
        size = int(answer.headers.get("Content-Length", PACKED)) if answer.ok else PACKED
        _check_space(into.parent, size * (1 + GROWTH), "downloading and unpacking")
        print(f"Downloading {url}", flush=True)
        pooch.get_logger().setLevel("WARNING")
        downloader = pooch.HTTPDownloader(progressbar=True, chunk_size=2**20, timeout=TIMEOUT_S)
        return Path(pooch.retrieve(url, sha256, "download.7z", into, downloader=downloader))
    except requests.RequestException as error:
        raise InputError(f"{url}: the download failed ({error}); try again") from None
    except InputError:
        raise
    except ValueError:
        raise InputError(
            f"{url}: the file's SHA-256 checksum is not {sha256}, so it was deleted. It was "
            "damaged on the way, or is another file; --sha256 accepts one that you trust"
        ) from None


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
