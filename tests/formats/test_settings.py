import pytest

from scenescope import limits
from scenescope.errors import UserError
from scenescope.settings import resolve_settings


def test_flags_override_the_file_which_overrides_the_scene(tmp_path):
    (path := tmp_path / "settings.yaml").write_text("version: 1\nsigma_slack: 1e-3\nparticles: 7\n")
    model = {"preset": "thesis", "sigma_slack": 0.5, "kappa_slack": 9, "particles": 3}
    settings = resolve_settings(model, path, particles=11, sweeps=None)
    assert (settings.kappa_slack, settings.sigma_slack, settings.particles, settings.sweeps) == (9, 0.001, 11, 5)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"particle": 3}, "Did you mean 'particles'"),
        ({"particles": 100_001}, "less than or equal to 100000"),
        ({"sigma_slack": float("inf")}, "finite"),
        ({"preset": "theses"}, "Did you mean 'thesis'"),
    ],
)
def test_mistakes_are_named(values, message):
    with pytest.raises(UserError, match=message):
        resolve_settings({"preset": "thesis"}, **values)


def test_particles_have_a_memory_budget():
    limits.check_particles(100_000, 6)
    with pytest.raises(UserError, match="Lower --particles"):
        limits.check_particles(100_000, 100)


def test_settings_for_another_preset_are_left_out_unless_they_name_none():
    assert resolve_settings({"preset": "thesis", "sweeps": 9}, preset="default") == resolve_settings()
    with pytest.raises(UserError, match="choose the preset 'thesis'"):
        resolve_settings(kappa_walk=9)
