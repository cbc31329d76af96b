"""What a fit rests on, what it kept and why, in words. The command, the settings file and the page all say these."""

from collections.abc import Sequence
from dataclasses import dataclass

from scenescope.fitting.evidence import BASES, BASIS_WORDS
from scenescope.fitting.fit import Fit
from scenescope.fitting.thesis import ThesisFit
from scenescope.fitting.tracker import Decision
from scenescope.wording import counted
from sgcore.learning.tracks import Track


@dataclass(frozen=True)
class FitCheck:
    """Whether a group of settings was kept, and the left-out evidence."""

    title: str
    is_kept: bool
    evidence: str

    def as_text(self) -> str:
        return f"{self.title}: {'kept' if self.is_kept else 'not kept'}. {self.evidence}"


def facts(fit: Fit) -> list[str]:
    """What the fit rests on and what it found, in sentences."""
    used = {basis: [name for name, own in fit.bases.items() if own == basis] for basis in BASES}
    sources = " and ".join(f"the {BASIS_WORDS[basis]} of {', '.join(names)}" for basis, names in used.items() if names)
    said = [f"{fit.detector_name}, by {sources}.", f"{tally(fit.detector.tracks)}."]
    if fit.thesis:
        said.append(_ascent_result(fit.thesis))
    if fit.tracker and fit.tracker.caution:
        said.append(fit.tracker.caution)
    if fit.tracker and fit.values.keys() == {"preset"}:
        said.append("Nothing was shown to do better than the defaults, so they are unchanged.")
    return said


def checks(fit: Fit) -> list[FitCheck]:
    """One for each group of settings that was tried. The thesis's fit has none."""
    decisions = fit.tracker.decisions if fit.tracker else []
    return [FitCheck(each.trial.title, each.is_kept, _evidence(each)) for each in decisions]


def report(fit: Fit) -> list[str]:
    """The facts, and then the checks."""
    return [*facts(fit), *(check.as_text() for check in checks(fit))]


def tally(tracks: Sequence[Track]) -> str:
    """How many detections these tracks have, and how many are wrong or missing."""
    rows = sum(len(each.times) for each in tracks)
    chances = sum(each.chances for each in tracks)
    misplaced = sum(each.misplaced.sum() for each in tracks) / max(rows, 1)
    turned = sum(each.turned.sum() for each in tracks) / max(rows, 1)
    return (
        f"{counted(rows, 'detection')} in {counted(len({each.scene for each in tracks}), 'scene')}, "
        f"{misplaced:.1%} misplaced and {turned:.1%} turned; missed in {1 - rows / max(chances, 1):.1%} of frames"
    )


def _ascent_result(fit: ThesisFit) -> str:
    gain = fit.squares.log_likelihoods(fit.optimum) - fit.squares.log_likelihoods(fit.path[0])
    return (
        f"The log likelihood rose by {gain.sum():,.0f} nats. Gradient ascent ended within "
        f"{max(fit.shortfall, 1e-4):.2%} of the closed-form optimum, which is what is kept."
    )


def _evidence(decision: Decision) -> str:
    trial = decision.trial
    if len(trial.folds) < 2:
        return f"Too few {decision.fold}s have anything in common to test it."
    digits = 1 if trial.unit == "mm" else 2
    unit = trial.unit if trial.unit.startswith("%") else f" {trial.unit}"
    improved = (trial.after < trial.before).sum()
    said = (
        f"On left-out {decision.fold}s, {decision.measure} went from {trial.before.mean():.{digits}f} to "
        f"{trial.after.mean():.{digits}f}{unit}, and fell in {improved} of {len(trial.folds)}."
    )
    if decision.is_kept or trial.after.mean() >= trial.before.mean():
        return said
    reason = "But tracking did not confirm it." if trial.is_passed else "That is too slight or too uneven."
    return f"{said} {reason}"
