"""The one progress bar."""

from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress(items: Iterable | None = None, doing: str = "", **options: Any) -> tqdm:
    """Loop over `items` under a bar, which appears after a second and goes at the end.

    It always takes the first line. Otherwise an interrupted bar would keep that one, and a notebook
    would show each step of the next bar on a line of its own. `options` are those of `tqdm`.

    Examples
    --------
    >>> [2 * number for number in progress([1, 2], "doubling")]
    [2, 4]
    """
    return tqdm(items, doing, position=0, leave=False, delay=1, **options)
