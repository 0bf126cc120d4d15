"""ROD2021's label files, and detection files, which add a score to each line."""

from pathlib import Path

import pandas as pd

from radarxai import InputError
from radarxai.rangeangle.sequence import CLASSES
from radarxai.textfiles import read_lines

COLUMNS = {"frame": int, "range_m": float, "angle_rad": float, "label": str, "score": float}
_HEADINGS = [{"frame"}, {"range", "range_m"}, {"angle", "angle_rad"}, {"class", "label"}]


def read_labels(path: str | Path) -> pd.DataFrame:
    r"""Read one sequence's label file of ROD2021.

    Parameters
    ----------
    path : str or Path
        A text file with a line `frame range_m angle_rad class` for each object in each frame. The
        class is `pedestrian`, `cyclist` or `car`.

    Returns
    -------
    DataFrame
        A row for each line: `frame`, `range_m` in metres, `angle_rad` in radians, and `label`.

    Raises
    ------
    InputError
        If the file is missing or faulty. The message names the line.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> from radarxai.rangeangle import read_labels
    >>> with TemporaryDirectory() as folder:
    ...     _ = Path(folder, "SEQ.txt").write_text("0 8.5 -0.21 car\n1 4.0 0.35 cyclist\n")
    ...     read_labels(Path(folder, "SEQ.txt"))
       frame  range_m  angle_rad    label
    0      0      8.5      -0.21      car
    1      1      4.0       0.35  cyclist
    """
    return _read(path, 4)


def read_detections(path: str | Path) -> pd.DataFrame:
    """As `read_labels`, with a fifth column: score."""
    return _read(path, 5)


def label_files(folder: Path) -> dict[str, Path]:
    """A folder's text files, by their sequence's name in upper case."""
    if not folder.is_dir():
        raise InputError(f"{folder}: there is no such folder")
    files: dict[str, Path] = {}
    for path in sorted(folder.glob("[!.]*.[tT][xX][tT]")):
        twin = files.setdefault(path.stem.upper(), path)
        if twin != path:
            raise InputError(f"{twin} and {path} are for the same sequence; remove one")
    return files


def _read(path: str | Path, count: int) -> pd.DataFrame:
    names = list(COLUMNS)[:count]
    rows = []
    for position, line in enumerate(read_lines(path)):
        fields = " ".join(line.fields).lower().split()  # no field holds a space
        if position == 0 and all(f in known for f, known in zip(fields, _HEADINGS, strict=False)):
            continue
        if len(fields) != count:
            wanted = f"{count} fields ({', '.join(names)})"
            raise line.error(
                f"expected {wanted} and found {len(fields)}: {' '.join(fields)[:80]!r}"
            )
        frame, range_m, angle_rad, label, *score = fields
        if label not in CLASSES:
            raise line.error(f"the class must be one of {', '.join(CLASSES)}, not {label!r}")
        scores = [line.real(text, "score") for text in score]
        rows.append((line.frame(frame), *line.position(range_m, angle_rad), label, *scores))
    return pd.DataFrame(rows, columns=names).astype({name: COLUMNS[name] for name in names})
