import pkgutil
import subprocess
import sys

import pytest

import scenescope
from tests.runs.samples import stack_sequence


def test_nothing_slow_is_imported_before_it_is_needed():
    program = (
        "import sys, scenescope.cli; assert 'numpy' not in sys.modules\n"
        "scenescope.track; print(*{'matplotlib', 'fastapi', 'trimesh', 'pyrender', 'pygraphviz'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == ""


def test_the_server_starts_without_scipys_slow_parts():
    """Modules on its path write `import scipy`, which loads each part when it is first used."""
    program = "import sys, scenescope.api.app; print(*{'scipy.special', 'scipy.linalg', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == ""


def test_stepping_agrees_with_tracking(tmp_path):
    run = scenescope.track(stack_sequence(5), tmp_path, seed=2, sweeps=1)
    steps = list(scenescope.step(stack_sequence(5), seed=2, sweeps=1))
    assert [step.frame for step in steps] == [10, 12, 14, 16, 18]
    assert steps[-1].belief.parents == run.belief(-1).parents
    assert steps[-1].belief.poses["top"] == pytest.approx(run.belief(-1).poses["top"])


def test_a_mistake_is_raised_at_the_call_and_not_at_the_first_step():
    with pytest.raises(scenescope.UserError, match="particles"):
        scenescope.step(stack_sequence(), partcles=5)


def test_no_module_takes_the_name_of_a_function():
    """Importing it would replace the function on the package."""
    assert not {module.name for module in pkgutil.iter_modules(scenescope.__path__)} & set(scenescope.__all__)
