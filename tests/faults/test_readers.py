"""A damaged file is refused with a message, or gives finite beliefs. `--rounds 50` makes it a campaign."""

import pytest

from scenescope.access import Access
from tests.faults.campaign import campaign
from tests.faults.inputs import INPUTS
from tests.faults.mutation import mutated_file


def difference(before, after):
    ends = [(before[::step], after[::step]) for step in (1, -1)]
    start, end = (next((at for at, (a, b) in enumerate(zip(*pair, strict=False)) if a != b), 0) for pair in ends)
    return [content[max(start - 30, 0) : len(content) - end + 10][:130] for content in (before, after)]


@pytest.mark.parametrize("name", INPUTS)
def test_a_damaged_file_is_refused_or_gives_finite_results(name, tmp_path, rounds):
    sample, access = INPUTS[name], Access((tmp_path,))
    path = sample.write(tmp_path)
    sample.use(path, access)
    kinds = {}  # so that a folder of many frames counts as one file
    for file in sorted(filter(lambda file: file.is_file(), tmp_path.glob(sample.damaged))):
        kinds.setdefault(file.name.strip("0123456789"), []).append(file)

    def case(rng, note):
        file = rng.choice(rng.choice(list(kinds.values())))
        content = whole = file.read_bytes()
        for _ in range(rng.choice([1, 1, 2])):
            content = mutated_file(content, rng)
        note([file.name, *difference(whole, content)])
        file.write_bytes(content)
        try:
            sample.use(path, access)
        finally:
            file.write_bytes(whole)

    campaign(name, 4 * rounds, case)
