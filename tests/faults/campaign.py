"""Many seeded cases under a cap on memory and time, with the failures gathered by where they arose."""

import random
import resource
import signal
import traceback
import warnings
from contextlib import contextmanager
from pathlib import Path

import pytest

from scenescope.errors import UserError


class TooSlow(BaseException):
    """No handler of the product's may take it for a parser's error."""


@contextmanager
def capped(seconds=10, megabytes=1500):
    """Of this process's own processor time, so a busy machine does not count, and of memory beyond what it has."""

    def interrupt(*_):
        raise TooSlow

    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    before, handler = resource.getrlimit(resource.RLIMIT_AS), signal.signal(signal.SIGPROF, interrupt)
    resource.setrlimit(resource.RLIMIT_AS, (in_use + (megabytes << 20), before[1]))
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, handler)
        resource.setrlimit(resource.RLIMIT_AS, before)


def campaign(name, count, case):
    """`case(rng, note)` passes by returning or by a UserError."""
    failures, accepted = {}, 0
    for seed in range(count):
        notes = []
        try:
            with capped(), warnings.catch_warnings(action="ignore"):
                case(random.Random(f"{name} {seed} of {count}"), notes.append)
            accepted += 1
        except UserError:
            pass
        except (Exception, TooSlow) as error:
            frames = [
                each for each in traceback.extract_tb(error.__traceback__) if "site-packages" not in each.filename
            ]
            places = [f"{Path(each.filename).name}:{each.lineno}" for each in frames if each.name != "interrupt"][-4:]
            told = f"{name}, case {seed}: {ascii(error)[:300]}\n    {' > '.join(places)}\n    {ascii(notes)[:700]}"
            failures.setdefault((type(error), places[-1], *error.args[:1] * isinstance(error, AssertionError)), told)
    if failures:
        pytest.fail("\n".join(failures.values()), pytrace=False)
    print(f"{name}: {accepted} of {count} were accepted")
