"""The progress bar of long calculations."""

from __future__ import annotations

from typing import TYPE_CHECKING, NoReturn

if TYPE_CHECKING:
    from tqdm import tqdm


def progress_bar(total: int, task: str, shown: bool) -> tqdm[NoReturn]:
    """A bar that appears only once the task has run for two seconds, and clears itself."""
    from tqdm import tqdm  # kept out of the package's import time

    return tqdm(total=total, desc=task, delay=2, leave=False, disable=not shown)
