"""Each preset's settings, defined once: files, flags, schemas and the page's form all derive from these fields."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeVar

Value = TypeVar("Value")

WIDEST_BIAS = 0.05  # the deviation of a new object's depth bias, which can only be narrowed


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


@dataclass(frozen=True)
class ClassSettings:
    """How the detector errs on one class. What is left empty is as for all classes."""

    bias_depth: float | None = setting(None, "Too far", "The share by which it is reported too far.", ge=-1, le=1)
    sigma_bias: float | None = setting(None, "Give or take", "Deviation of one object from that.", gt=0, le=WIDEST_BIAS)
    turn_x: float = setting(0.0, "Turn x", "Its usual error about the object's own x axis.", "rad", ge=-4, le=4)
    turn_y: float = setting(0.0, "Turn y", "Its usual error about the object's own y axis.", "rad", ge=-4, le=4)
    turn_z: float = setting(0.0, "Turn z", "Its usual error about the object's own z axis.", "rad", ge=-4, le=4)


@dataclass(frozen=True)
class DefaultSettings:
    """The model for real detectors. It learns their noise as it goes; `scenescope fit` tells it beforehand."""

    preset: Literal["default"] = "default"
    particles: int = setting(
        13, "Particles", "About how many stories of each object are kept.", ge=1, le=1000, opens="The filter"
    )
    sweeps: int = setting(
        1, "Sweeps", "Times a frame that the table and the contacts are settled; 0 for no contacts.", ge=0, le=100
    )
    depth_bias: bool = setting(
        True, "Depth bias", "Learn by how much each object is reported too near or too far.", opens="The detector"
    )
    sigma_common_bias: float = setting(
        0.013, "Common bias", "Deviation of the share by which all objects are too far.", ge=0, le=1
    )
    noise_sideways: float = setting(
        0.003,
        "Sideways noise",
        "First guess of a detection's noise across the ray, per metre of distance.",
        gt=0,
        le=10,
    )
    noise_depth: float = setting(
        0.015, "Depth noise", "First guess of a detection's noise along the ray, per metre of distance.", gt=0, le=10
    )
    noise_rotation: float = setting(0.04, "Rotation noise", "First guess of its noise about each axis.", "rad", gt=0)
    p_outlier: float = setting(
        0.04, "Outliers", "Probability that a good detection is followed by a bad one.", gt=0, lt=1
    )
    p_wide: float = setting(
        0.12, "Wide tail", "Probability that the noise is 2.5 times as large.", gt=0, lt=0.5, opens="What a fit finds"
    )
    p_wild: float = setting(0.03, "Wild tail", "Probability that the noise is 7 times as large.", gt=0, lt=0.5)
    p_turned: float = setting(0.05, "Flips", "Probability of the right place but any rotation.", gt=0, lt=1)
    drift_sideways: float | None = setting(
        None, "Sideways drift", "Least slow error across the ray, per metre of distance. Empty: learn it.", gt=0, le=1
    )
    drift_depth: float | None = setting(
        None, "Depth drift", "Slow error along the ray, per metre of distance. Empty: learn it.", gt=0, le=1
    )
    drift_rotation: float | None = setting(
        None, "Rotation drift", "Slow error about each axis. Empty: learn it.", "rad", gt=0, le=1
    )
    bias_right: float = setting(0.0, "Too far right", "Known error to the right, per metre of distance.", ge=-1, le=1)
    bias_down: float = setting(0.0, "Too far down", "Known error downwards, per metre of distance.", ge=-1, le=1)
    bias_depth: float = setting(0.0, "Too far", "The share by which objects are known to be too far.", ge=-1, le=1)
    sigma_bias: float | None = setting(
        None, "Own bias", "Deviation of one object's share from that. Empty: judge by the noise.", gt=0, le=WIDEST_BIAS
    )
    move_rate: float = setting(
        1e-4,
        "First move",
        "How often a resting object starts to move, if none has yet.",
        "1/s",
        gt=0,
        le=10,
        opens="Motion",
    )
    later_move_rate: float = setting(
        0.03, "Later moves", "The same, once something has been seen to move.", "1/s", gt=0, le=10
    )
    patience: float = setting(
        5.0, "Patience", "How long an object may be missed in plain view before it has left.", "s", gt=0
    )
    sigma_gap: float = setting(
        0.0025, "Gap", "Deviation of the gap under a resting object.", "m", gt=0, opens="Contacts and camera"
    )
    sigma_tilt: float = setting(0.025, "Tilt", "Deviation from level of a face that is rested on.", "rad", gt=0)
    camera_drift: float = setting(
        0.01, "Camera drift", "How far given extrinsics stray over one metre of the camera's travel.", "m", ge=0
    )
    classes: dict[str, ClassSettings] = field(
        default_factory=dict,
        metadata={"title": "By class", "description": "The known errors of single classes, by the detector's names."},
    )

    def of_class(self, kind: str) -> ClassSettings:
        """With the values for all classes in place of any that it lacks."""
        if (own := self.classes.get(kind)) is None:
            return ClassSettings(self.bias_depth, self.sigma_bias)
        bias_depth = self.bias_depth if own.bias_depth is None else own.bias_depth
        return replace(own, bias_depth=bias_depth, sigma_bias=own.sigma_bias or self.sigma_bias)

    @property
    def tails(self) -> tuple[float, float, float]:
        """The probabilities of usual, wide and wild noise."""
        return 1 - self.p_wide - self.p_wild, self.p_wide, self.p_wild

    @property
    def common_bias(self) -> float:
        """The deviation of the depth bias that all objects share."""
        return self.sigma_common_bias * self.depth_bias
