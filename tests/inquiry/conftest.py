import pytest

import scenescope
from sgcore.presets import PRESETS
from tests.runs.samples import stack_sequence


@pytest.fixture(scope="module", params=list(PRESETS))
def run(request, tmp_path_factory):
    """A box on another, for 40 frames, under each preset."""
    extra = {"sweeps": 2, "particles": 30} if request.param == "thesis" else {}
    return scenescope.track(stack_sequence(40), tmp_path_factory.mktemp("run"), preset=request.param, seed=3, **extra)
