"""How long work says how far it is, and the bars that show that in a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

Progress = Callable[[str, int, int], object]  # told what is going on, how much of it is done, and of how much


def unheard(_doing: str, _done: int, _total: int) -> None:
    """For work that nobody watches."""


@contextmanager
def progress_bars(shown: bool, unit: str = "frames") -> Iterator[Progress]:
    """One on standard error for each part of the work; in a log, only now and then. A total of 0 is just named."""
    bars: dict[str, Any] = {}

    def report(doing: str, done: int, total: int) -> None:
        from tqdm import tqdm

        if doing not in bars:
            last.close()
            pause = 0.1 if sys.stderr.isatty() else 5
            style = None if total else "{desc}…"
            bar = tqdm(total=total, desc=doing, unit=f" {unit}", mininterval=pause, bar_format=style)
            bars[doing] = last.enter_context(bar)
        bars[doing].update(done - bars[doing].n)

    with ExitStack() as last:
        yield report if shown else unheard
