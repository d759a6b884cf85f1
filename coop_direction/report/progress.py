"""A progress bar for work that is usually over at once."""

import time
from typing import Any

from tqdm import tqdm

_DELAY = 2.0  # seconds


class LateBar(tqdm):
    """Shows only once the work has taken a while. Ubuntu 22.04's tqdm has no `delay` for that."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        self._shown_from = time.monotonic() + _DELAY
        super().__init__(*arguments, leave=False, **options)

    def display(self, *arguments: Any, **options: Any) -> bool:
        return time.monotonic() > self._shown_from and bool(super().display(*arguments, **options))
