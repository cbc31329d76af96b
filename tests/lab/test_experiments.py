"""The reference values were worked out apart from this code, and the closed forms here use SciPy alone."""

import json
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from scipy import optimize, special, stats

from scenescope import UserError, experiment, experiments
from scenescope.cli import main
from scenescope.lab import sampling
from sgcore.inference.structure import exact_structure, sampled_structure
from sgcore.model.settings import ThesisSettings
from tests.core.test_thesis import boxes


def drawn(chart, label):
    mark = next(mark for mark in chart.marks if mark.label == label)
    return np.array(mark.x, float), np.array(mark.y, float)


def test_4_1_has_the_reference_gaps_at_even_odds():
    assert list(experiment("fig4-1").numbers.values()) == pytest.approx([2.160, 4.157, 7.989], abs=5e-4)


def test_4_1_is_the_matrix_tree_theorems_answer_at_other_settings():
    chart = experiment("fig4-1", sigma_slack_cm=2.5, sigma_sliding_cm=8, kappa_slack=40).charts[0]
    gaps, contact = drawn(chart, "σ slack 2.5 cm")
    settings = ThesisSettings(sigma_slack=0.025, sigma_sliding_xy=0.08, kappa_slack=40)
    for gap, found in zip(gaps[::9], contact[::9], strict=True):
        exact = exact_structure(boxes([0, 0, 0], [0, 0, 0.1 + gap / 100]), settings)
        assert found == pytest.approx(exact.parent_probabilities[:, :2].sum(), abs=1e-9)


@pytest.mark.parametrize(("floating", "sliding"), [(5, 1), (5, 5), (1, 1), (1, 5)])
def test_4_2_is_the_ratio_of_the_two_walks(floating, sliding):
    frames, contact = drawn(experiment("fig4-2").charts[0], f"floating {floating}, sliding {sliding} cm")
    slides = 2 * stats.norm.logpdf(0, 0, sliding) + stats.norm.logpdf(10 - 0.67 * frames)
    slides += stats.vonmises.logpdf(0, 125) + stats.vonmises_fisher([0, 0, 1], 500).logpdf([0, 0, 1]) + np.log(8)
    floats = stats.norm.logpdf([0, 0, 0.67], 0, floating).sum()
    floats += stats.vonmises_fisher([1, 0, 0, 0], 500).logpdf([1, 0, 0, 0])
    assert contact == pytest.approx(special.expit(slides - floats), abs=1e-9)


@pytest.mark.parametrize(("faces", "sweeps"), [("any", {}), ("likely", {}), ("likely", {"sweeps_likely": 10})])
def test_4_3s_samplers_agree_with_the_enumeration_within_their_monte_carlo_error(faces, sweeps):
    idle = {"sweeps_likely" if faces == "any" else "sweeps_any": 0}
    results = [experiment("fig4-3", seed=seed, **sweeps | idle) for seed in range(20)]
    gaps = drawn(results[0].charts[0], f"{faces} faces")[0]
    exact = [exact_structure(boxes([0, 0, 0], [0, 0, 0.1 + gap / 100]), ThesisSettings()) for gap in gaps]
    exact = np.array([each.parent_probabilities[:, :2].sum() for each in exact])
    sampled = np.array([drawn(result.charts[0], f"{faces} faces")[1] for result in results])
    assert np.mean((sampled - exact) ** 2) == pytest.approx(np.mean(exact * (1 - exact)) / 100, rel=0.3)
    assert sum(result.numbers[f"p_value_{faces}"] < 0.01 for result in results) <= 1
    if faces == "any" or sweeps:  # three sweeps leave a bias, which only more particles than the figure's would show
        counts = np.rint(100 * sampled.sum(0)).astype(int)
        assert min(stats.binomtest(count, 2000, p).pvalue for count, p in zip(counts, exact, strict=True)) > 1e-3


def test_4_3_agrees_with_the_sampler_that_works_out_every_density():
    gaps, enumerated = drawn(experiment("fig4-3", sweeps_any=0).charts[0], "enumerated")
    index = np.abs(enumerated - 0.4).argmin()
    sampled = sampled_structure(boxes([0, 0, 0], [0, 0, 0.1 + gaps[index] / 100]), ThesisSettings(), 2000, 100)
    assert sampled.parent_probabilities[:, :2].sum() == pytest.approx(enumerated[index], abs=3 * 0.011)


def test_4_3_shows_up_a_sampler_that_has_not_mixed_or_has_a_jacobian_of_4(monkeypatch):
    early = {fact.name: fact for fact in experiment("fig4-3", sweeps_any=3).facts}
    assert early["p_value_any"].value < 1e-6 and early["error_any"].note.startswith("differs")
    right = sampling.reversible_jump

    def halved(graphs, log_edges, *others):
        return right(graphs, lambda each: log_edges(each) - np.log(2) * each.in_contact, *others)

    monkeypatch.setattr(sampling, "reversible_jump", halved)
    numbers = experiment("fig4-3").numbers
    assert max(numbers["p_value_any"], numbers["p_value_likely"]) < 0.01


def test_4_4_is_normal_with_the_reference_mean_and_deviation():
    result = experiment("fig4-4")
    assert (result.numbers["mean_over_seen"], result.numbers["deviation_cm"]) == pytest.approx((0.8, 0.447), abs=5e-4)
    for seen in (1, 3, 5):
        gaps, density = drawn(result.charts[0], f"seen at {seen} cm")
        assert density == pytest.approx(stats.norm.pdf(gaps, 0.8 * seen, 0.2**0.5), abs=1e-6)


def test_4_5_has_the_reference_mode():
    numbers = experiment("fig4-5").numbers
    assert (numbers["mode_sigma_slack_cm"], numbers["mode_gap_cm"]) == pytest.approx((3.719, 4.911), abs=5e-4)


@pytest.mark.parametrize(("seen", "rate", "inlier"), [(8, 1.5, 0.3), (3, 0.05, 1), (10, 2, 0.2), (9, 0.1, 3)])
def test_4_5s_mode_is_scipys_at_other_settings(seen, rate, inlier):
    def cost(point):
        sigma, gap = point
        return rate * sigma - stats.norm.logpdf(gap, 0, sigma) - stats.norm.logpdf(seen, gap, inlier)

    numbers = experiment("fig4-5", seen_cm=seen, rate_per_cm=rate, sigma_inlier_cm=inlier).numbers
    found = optimize.minimize(cost, [0.6 * seen, seen], method="BFGS").x
    assert (numbers["mode_sigma_slack_cm"], numbers["mode_gap_cm"]) == pytest.approx(found, abs=3e-3)


def test_4_5_and_4_6_say_when_there_is_no_inner_mode():
    assert experiment("fig4-5", seen_cm=0.8).numbers["mode_gap_cm"] is None
    assert experiment("fig4-6", seen_cm=0.8).numbers == {"sigma_slack_cm": None}


def test_4_6_is_normal_about_the_mode():
    share = 3.719**2 / (3.719**2 + 0.5**2)
    gaps, density = drawn(experiment("fig4-6").charts[0], "seen at 3 cm")
    assert density == pytest.approx(stats.norm.pdf(gaps, 3 * share, 0.5 * share**0.5), abs=1e-4)


def test_4_7_has_the_reference_jump_and_the_log_densities_of_section_4_4():
    result = experiment("fig4-7")
    assert result.numbers["even_odds_tight_cm"] == pytest.approx(9.33, abs=5e-3)
    stayed, jumped = (drawn(result.charts[3], label)[1] for label in ("it stayed: an outlier", "it jumped: an inlier"))
    assert stayed[[0, 2]] == pytest.approx([10.717, 6.125], abs=1e-3)
    assert jumped == pytest.approx([-1.783, 17.625 + np.log(0.9), 15.736], abs=1e-3)


@pytest.mark.parametrize(("walk", "inlier", "p_outlier"), [(20, 3, 0.9), (2, 0.5, 0.001), (7, 1.3, 0.2)])
def test_4_7s_even_odds_have_a_closed_form(walk, inlier, p_outlier):
    def log_odds(jump):
        seen = stats.norm.logpdf(jump, 0, np.hypot(walk, inlier) / 100) + 2 * stats.norm.logpdf(0, 0, inlier / 100)
        seen += stats.vonmises_fisher([1, 0, 0, 0], 500).logpdf([1, 0, 0, 0])
        return special.logit(p_outlier) - np.log(np.pi**2) - seen

    numbers = experiment("fig4-7", sigma_broad_cm=walk, sigma_inlier_cm=inlier, p_outlier=p_outlier).numbers
    assert numbers["even_odds_broad_cm"] == pytest.approx(100 * optimize.brentq(log_odds, 0, 5), rel=1e-5)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("each", experiments(), ids=lambda each: each.name)
def test_the_sliders_ends_give_whole_charts(each):
    rng = np.random.default_rng(0)
    for ends in rng.integers(2, size=(8, len(each.sliders))):
        values = {slider.name: (slider.least, slider.most)[end] for slider, end in zip(each.sliders, ends, strict=True)}
        result = experiment(each.name, **values)
        json.loads(result.render("json"), parse_constant=lambda text, values=values: pytest.fail(f"{text}: {values}"))
        assert not any(None in mark.y for chart in result.charts for mark in chart.marks), values


def test_the_command_writes_every_figure_and_its_numbers(tmp_path, capsys):
    with pytest.raises(SystemExit) as ended:
        main(["experiment", "all", "--out", str(out := tmp_path / "new" / "figures"), "--set", "seen_cm=4"])
    assert not ended.value.code
    names = [f"fig4-{number}" for number in range(1, 8)]
    assert {path.name for path in out.iterdir()} == {f"{n}.{kind}" for n in names for kind in ("png", "svg", "json")}
    assert "4.157 cm" in capsys.readouterr().out
    stored = json.loads((out / "fig4-4.json").read_bytes())
    assert (stored["version"], stored["sliders"]["seen_cm"]) == (1, 4)
    assert stored["numbers"]["mean_gap_cm"] == pytest.approx(3.2)
    assert "seen at 4 cm" in "".join(ElementTree.parse(out / "fig4-4.svg").getroot().itertext())
    with Image.open(out / "fig4-5.png") as picture:
        assert np.array(picture.convert("L")).std() > 30


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["4.1"], "There is no experiment '4.1'. There are fig4-1, fig4-2"),
        (["fig4-1", "--set", "sigma_slack=0.01"], "Did you mean 'sigma_slack_cm'"),
        (["all", "--set", "sead=1"], "Did you mean 'seed'"),
        (["all", "--set", "p_outlier=1"], "fig4-7: p_outlier should be a number from 0.001 to 0.9, but is 1"),
        (["fig4-3", "--set", "particles=10.5"], "a whole number from 10"),
        (["fig4-4", "--set", "seen_cm=nan"], "but is nan"),
        (["fig4-4", "--set", "seen_cm=2,5"], "but is 2,5"),
        (["fig4-4", "--set", "seen_cm"], "give a slider and its value"),
        (["fig4-4", "--format", "png", "--format", "bmp"], "Choose png, svg or pdf"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(tmp_path, arguments, message):
    with pytest.raises(SystemExit, match=message):
        main(["experiment", *arguments, "--out", str(tmp_path / "out")])
    assert not list(tmp_path.iterdir())


def test_a_file_is_not_taken_for_the_folder(tmp_path):
    (path := tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(UserError, match="is a file"):
        experiment("fig4-4").save(path)
    assert path.read_text() == "mine"
