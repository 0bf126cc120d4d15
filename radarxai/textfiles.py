"""Small tables of text as people save them, with errors that name the file and the line."""

import csv
import math
import re
from dataclasses import dataclass
from pathlib import Path

from radarxai import InputError

MAX_BYTES = 2**26  # the longest label file of ROD2021 has about 200 kB


@dataclass(frozen=True)
class Line:
    """One line of a file. Its methods parse a field, or raise an error that names the line."""

    path: Path
    number: int
    fields: list[str]

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.path}, line {self.number}: {cause}")

    def frame(self, text: str) -> int:
        match = re.fullmatch(r"([0-9]{1,9})([.,]00?)?", text)
        if not match:
            raise self.error(f"the frame must be a whole number from 0, not {text!r}")
        return int(match[1])

    def real(self, text: str, what: str, low: float = -math.inf, high: float = math.inf) -> float:
        try:
            value = float(text.replace(",", "."))  # a comma that is still here is a decimal one
        except ValueError:
            raise self.error(f"the {what} must be a number, not {text!r}") from None
        if not (math.isfinite(value) and low <= value <= high):
            limits = f"from {low:g} to {high:g}" if math.isfinite(high) else "finite"
            raise self.error(f"the {what} must be {limits}, not {text}")
        return value

    def position(self, range_m: str, angle_rad: str) -> tuple[float, float]:
        return (
            self.real(range_m, "range in metres", 0, 100),
            self.real(angle_rad, "angle in radians", -3.142, 3.142),
        )


def read_lines(path: str | Path, *, header: str = r"\w") -> list[Line]:
    """The lines that hold anything, split at the first line's ; tab | comma or spaces.

    The first line is the first that matches `header`, if any does. What stands above it is a title.
    """
    path = Path(path)
    if not path.is_file():
        raise InputError(f"{path}: there is no such file")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES // 2**20} MiB")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    rows = [re.sub(r'(?i)^"?sep=.{1,2}$', "", row) for row in text.split("\n")]  # Excel's hint
    start = next((i for i, row in enumerate(rows) if re.search(header, row)), 0)
    rows = [""] * start + rows[start:]
    first = next((row.strip() for row in rows if re.search(r"\w", row)), "")
    separator = next((mark for mark in ";\t|," if mark in first), " ")
    if separator == "," and " " in first and not re.search(r"\D,|,\D", first):
        separator = " "  # every comma stands between two digits, so it is a decimal one
    reader = csv.reader(rows, delimiter=separator, skipinitialspace=True, strict=False)
    lines = []
    try:
        for fields in reader:
            fields = [field.strip() for field in fields]
            while fields and not fields[-1]:
                fields.pop()
            if fields:
                lines.append(Line(path, reader.line_num, fields))
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}") from None
    return lines
