"""A bar on standard error for work that reports its progress."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

from shapewise_core.compute import progress

_LAYOUT = "{desc} {percentage:3.0f}%|{bar}| {elapsed} gone, {remaining} left"


@contextmanager
def progress_bar(*, shown: bool = True) -> Iterator[None]:
    """Show the progress of the work inside, once it has gone on for half a second."""

    @cache
    def bar() -> Any:
        from tqdm.auto import tqdm

        pause = 0.1 if sys.stderr.isatty() else 1  # A log file keeps every redraw.
        options = {"delay": 0.5, "mininterval": pause, "miniters": 0, "smoothing": 0}
        return bars.enter_context(tqdm(total=1.0, bar_format=_LAYOUT, leave=False, **options))

    def draw(stage: str, fraction: float) -> None:
        if shown:
            bar().set_description_str(stage, refresh=False)
            bar().update(max(0.0, min(fraction, 1.0) - bar().n))

    with ExitStack() as bars, progress.watching(draw):
        yield
