"""How a setting is declared, and the thesis's. Files, flags, schemas and the page's form derive from the fields."""

from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

Value = TypeVar("Value")


def setting(default: Value, title: str, description: str, unit: str = "", *, opens: str = "", **limits: float) -> Value:
    """A field whose metadata uses JSON Schema's words; `limits` are any of gt, ge, lt and le.

    `opens` is the heading of the form's section that begins with this setting.
    """
    extra = {"unit": unit, "opens": opens}
    metadata: dict[str, Any] = {"title": title, "description": description, "json_schema_extra": extra}
    return field(default=default, metadata=metadata | limits)


@dataclass(frozen=True)
class ThesisSettings:
    """Chapter 2 of Garrett's thesis, with its errata."""

    preset: Literal["thesis"] = "thesis"
    particles: int = setting(
        100, "Particles", "How many scene graphs stand for the belief.", ge=1, le=100_000, opens="The filter"
    )
    sweeps: int = setting(5, "Sweeps", "Rounds of moves over every object after each frame.", ge=0, le=1000)
    resample_below: float = setting(
        0.5, "Resample below", "Resample when the effective sample size falls under this share.", ge=0, le=1
    )
    dynamics: Literal["independent", "markov"] = setting(
        "independent", "Dynamics", "A fresh tree in every frame (§4.2.2), or a random walk on trees (eqs. 2.5, 2.6)."
    )
    sigma_slack: float = setting(
        0.01, "Gap", "Deviation of the gap between faces in contact.", "m", gt=0, opens="Contacts"
    )
    kappa_slack: float = setting(500.0, "Tilt", "Concentration of a contact's tilt; higher is more flush.", gt=0)
    sigma_sliding_xy: float = setting(0.25, "Offset", "Deviation of a child from its parent's centre.", "m", gt=0)
    sigma_inlier: float = setting(
        0.01, "Detector position", "Deviation of a good detection's position.", "m", gt=0, opens="The detector"
    )
    kappa_inlier: float = setting(500.0, "Detector rotation", "Concentration of a good detection's rotation.", gt=0)
    p_outlier: float = setting(0.1, "Outliers", "Probability that a detection is anywhere at all.", ge=0, lt=1)
    sigma_walk: float = setting(0.008, "Walk", "Deviation of an object's step in 1/30 s.", "m", gt=0, opens="Motion")
    kappa_walk: float = setting(25_000.0, "Turn", "Concentration of an object's turn in 1/30 s.", gt=0)
    p_redraw: float = setting(
        0.01, "Redraw", "Markov dynamics: probability that a lasting edge is drawn afresh.", gt=0, lt=1
    )
    slack_prior: Literal["fixed", "exponential"] = setting(
        "fixed",
        "Gap's prior",
        "One deviation for all gaps, or one each from a hyperprior (§4.3.2).",
        opens="The hyperprior",
    )
    sigma_slack_mean: float = setting(
        0.05, "Gap's scale", "Exponential hyperprior: the mean of a gap's deviation, which is 1 / rate.", "m", gt=0
    )
