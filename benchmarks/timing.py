"""Processor time, which holds on a busy machine."""

import time
from collections.abc import Callable


def seconds(work: Callable[..., object], *arguments: object, **options: object) -> float:
    start = time.process_time()
    work(*arguments, **options)
    return time.process_time() - start
