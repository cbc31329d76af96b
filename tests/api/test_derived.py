import time
from concurrent.futures import ThreadPoolExecutor

from scenescope.api.derived import Derived
from scenescope.api.library import Library


def test_requests_that_come_together_share_one_making(stack, tmp_path):
    made = []

    def make(path, sequence):
        time.sleep(0.1)
        made.append(object())
        return made[-1]

    derived = Derived(Library([stack.root], None, tmp_path), make, capacity=2)
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda _: derived.get(stack.scene, stack.results), range(3))) == made * 3
