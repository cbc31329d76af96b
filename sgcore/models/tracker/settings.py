"""The model's parameters. Each run records them; files, flags and the page's form all derive from these fields."""

from dataclasses import dataclass, field
from typing import Literal

from sgcore.model.settings import setting


@dataclass(frozen=True)
class ClassSettings:
    """The known errors of the detector on one class."""

    bias_depth: float | None = setting(
        None, "Too far", "The share by which it is reported too far. Empty: as for all classes.", ge=-1, le=1
    )
    turn_x: float = setting(0.0, "Turn x", "Its usual error about the object's own x axis.", "rad", ge=-4, le=4)
    turn_y: float = setting(0.0, "Turn y", "Its usual error about the object's own y axis.", "rad", ge=-4, le=4)
    turn_z: float = setting(0.0, "Turn z", "Its usual error about the object's own z axis.", "rad", ge=-4, le=4)


@dataclass(frozen=True)
class TrackerSettings:
    """The model for real detectors. Lengths are shares of an object's distance or diameter, so any scale will do."""

    preset: Literal["default"] = "default"
    particles: int = setting(
        4, "Hypotheses", "The most hypotheses kept for one object.", ge=1, le=1000, opens="The filter"
    )
    sweeps: int = setting(
        1, "Sweeps", "Rounds of weighing the contacts in each frame; 0 for no contacts.", ge=0, le=100
    )
    negligible: float = setting(
        0.01, "Negligible", "A track less likely than this to exist is dropped.", ge=1e-6, le=0.2
    )

    noise_sideways: float = setting(
        0.003,
        "Sideways noise",
        "First guess of the noise across the ray, per metre of distance.",
        ge=1e-6,
        le=10,
        opens="The detector's noise",
    )
    noise_depth: float = setting(
        0.015, "Depth noise", "First guess of the noise along the ray, per metre of distance.", ge=1e-6, le=10
    )
    noise_rotation: float = setting(
        0.04, "Rotation noise", "First guess of the noise about each axis.", "rad", ge=1e-6, le=10
    )
    tail: float = setting(
        8.0, "Tail", "Degrees of freedom of the noise's Student t; fewer allow wilder errors.", ge=1, le=1000
    )
    drift_ratio: float = setting(
        0.9, "Drift", "First guess of the slowly changing error, as a multiple of the noise.", ge=1e-3, le=100
    )
    drift_seconds: float = setting(
        1.5, "Drift lasts", "How long a drift lasts, from one viewpoint.", "s", ge=1e-3, le=1e6
    )
    drift_view: float = setting(
        0.3,
        "Drift's reach",
        "The change of viewpoint over which a drift lasts.",
        "rad",
        ge=1e-3,
        le=100,
    )

    depth_bias: bool = setting(
        True,
        "Depth bias",
        "Learn by how much each object is reported too near or too far.",
        opens="The detector's bias",
    )
    sigma_bias: float = setting(
        0.022, "Own bias", "First guess of the share by which one object is too near or too far.", ge=1e-6, le=1
    )
    common_ratio: float = setting(
        1.0, "Common bias", "The same for all objects together, as a multiple of that.", ge=1e-3, le=100
    )
    sigma_bias_sideways: float = setting(
        0.003, "Sideways bias", "First guess of the lasting error across the ray, per metre of distance.", ge=1e-6, le=1
    )
    sigma_bias_rotation: float = setting(
        0.07, "Rotation bias", "First guess of the lasting error about each axis.", "rad", ge=1e-6, le=1
    )
    bias_view: float = setting(
        1.0, "Bias's reach", "The change of viewpoint over which those two last.", "rad", ge=1e-3, le=100
    )
    bias_right: float = setting(0.0, "Too far right", "Known error to the right, per metre of distance.", ge=-1, le=1)
    bias_down: float = setting(0.0, "Too far down", "Known error downwards, per metre of distance.", ge=-1, le=1)
    bias_depth: float = setting(0.0, "Too far", "The share by which objects are known to be too far.", ge=-1, le=1)

    spread: float = setting(
        1.3,
        "Doubt",
        "How far a first guess may be out, as the deviation of its logarithm.",
        ge=0.01,
        le=5,
        opens="Learning",
    )
    object_spread: float = setting(
        0.3, "Objects differ", "The same, of one object's errors from the detector's.", ge=0.01, le=5
    )
    most_growth: float = setting(
        2.0, "Most growth", "No drift or bias is learned to be more than this multiple of its guess.", ge=1, le=100
    )
    memory: float = setting(
        30.0, "Memory", "How many detections an object's noise and outliers are judged by.", ge=1, le=1e6
    )

    p_outlier: float = setting(
        0.1, "Outliers", "First guess of the share of detections that are wrong.", ge=1e-6, le=0.9, opens="Outliers"
    )
    outlier_sideways: float = setting(
        0.25, "Outlier aside", "How far across the ray an outlier lies, in diameters.", ge=1e-3, le=100
    )
    outlier_depth: float = setting(
        0.15, "Outlier depth", "How far along the ray an outlier lies, per metre of distance.", ge=1e-3, le=100
    )
    vote: float = setting(2.0, "Vote", "A pose reported twice as often is 2 to this power as likely.", ge=0, le=100)
    erratic: float = setting(
        0.15, "Erratic", "The share of outliers at which they may also move, or lie aside.", ge=1e-3, le=1
    )

    least_agility: float = setting(
        0.03,
        "Gentlest motion",
        "Least change of speed in a second, in diameters or radians a second.",
        ge=1e-6,
        le=1e3,
        opens="Motion",
    )
    most_agility: float = setting(50.0, "Wildest motion", "The greatest such change.", ge=1e-6, le=1e3)
    p_moving: float = setting(
        0.3, "Moving", "First guess of the share of the time that an object moves.", ge=1e-12, le=0.95
    )
    stop_rate: float = setting(
        0.5, "Stops", "How often a moving object stops, or changes its agility.", "1/s", ge=1e-3, le=1e3
    )
    jump_rate: float = setting(
        0.002, "Jumps", "First guess of how often an object is put elsewhere.", "1/s", ge=1e-12, le=1e3
    )
    p_fleeting: float = setting(
        0.3, "Fleeting", "Probability that a pose seen once is gone in the next frame.", ge=0, le=0.9
    )
    leave_rate: float = setting(0.01, "Leaves", "How often an object leaves the scene.", "1/s", ge=0, le=1e3)
    camera_speed: float = setting(
        0.07,
        "Camera speed",
        "Without extrinsics: first guess, in radians or distances a second.",
        "1/s",
        ge=1e-6,
        le=1e3,
    )
    camera_drift: float = setting(
        0.005,
        "Camera drift",
        "First guess of how far extrinsics stray, as a share of the camera's travel.",
        ge=0,
        le=10,
    )

    p_contact: float = setting(
        0.92,
        "Contact",
        "Probability that a resting object touches a support, and lies flat on it.",
        ge=0.01,
        le=0.999,
        opens="Contacts",
    )
    slack: float = setting(
        0.25, "Slack", "How inexact a contact is, as a multiple of the detector's noise.", ge=1e-3, le=1e3
    )
    roughness: float = setting(
        0.022, "Roughness", "Further slack of a scanned mesh, in diameters and radians.", ge=0, le=1
    )
    camera_pitch: float = setting(0.7, "Camera pitch", "How far a camera usually looks down.", "rad", ge=-2, le=2)
    sigma_pitch: float = setting(0.5, "Pitch doubt", "Give or take so much.", "rad", ge=1e-3, le=100)
    sigma_roll: float = setting(0.08, "Roll", "How far from level a camera is usually held.", "rad", ge=1e-3, le=1)

    classes: dict[str, ClassSettings] = field(
        default_factory=dict,
        metadata={"title": "By class", "description": "The known errors of single classes, by the detector's names."},
    )
