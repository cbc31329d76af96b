"""Settings that were written for the first `default` model (version 1), turned into those of today's."""

import math
from collections.abc import Mapping
from dataclasses import fields
from statistics import geometric_mean
from typing import Any

from scenescope.errors import UserError
from sgcore.models.tracker.settings import TrackerSettings

# Every key of version 1, with its default then. None meant that the filter learned the value.
_OLD_DEFAULTS: dict[str, Any] = {
    "preset": "default",
    "particles": 13,
    "sweeps": 1,
    "depth_bias": True,
    "sigma_common_bias": 0.013,
    "noise_sideways": 0.003,
    "noise_depth": 0.015,
    "noise_rotation": 0.04,
    "p_outlier": 0.04,
    "p_wide": 0.12,
    "p_wild": 0.03,
    "p_turned": 0.05,
    "drift_sideways": None,
    "drift_depth": None,
    "drift_rotation": None,
    "bias_right": 0.0,
    "bias_down": 0.0,
    "bias_depth": 0.0,
    "sigma_bias": None,
    "move_rate": 1e-4,
    "later_move_rate": 0.03,
    "patience": 5.0,
    "sigma_gap": 0.0025,
    "sigma_tilt": 0.025,
    "camera_drift": 0.01,
    "classes": {},
}
_COUNTERPARTS = {
    "patience": "leave_rate",
    "move_rate": "p_moving",
    "sigma_common_bias": "common_ratio",
    "drift_sideways": "drift_ratio",
    "drift_depth": "drift_ratio",
    "drift_rotation": "drift_ratio",
}
_OLD_CLASS_KEY = "sigma_bias"
_FIELDS = {field.name: field for field in fields(TrackerSettings)}
_DEFAULTS = vars(TrackerSettings())


def is_version_1(values: Mapping[str, object], metres: float = 1.0) -> bool:
    """Whether settings that state no version hold something that only version 1 could have meant.

    `metres` is the unit of length where they were written. Only in version 1 was `camera_drift` a length.
    """
    has_old_key = any(key in _OLD_DEFAULTS and key not in _FIELDS for key in values)
    has_length = metres != 1 and "camera_drift" in values and values.keys() <= _OLD_DEFAULTS.keys()
    has_empty_bias = values.get("sigma_bias", 0) is None
    return has_old_key or has_length or has_empty_bias or bool(_classes_with_old_key(values))


def migrate(values: Mapping[str, Any], where: str, metres: float = 1.0) -> tuple[dict[str, Any], str | None]:
    """Today's settings, and a notice that names whatever was converted or dropped.

    An old default becomes today's default. What version 1 did not know is left as it is, for the caller to check.
    """
    old = {key: _number(value) for key, value in values.items() if key in _OLD_DEFAULTS}
    for key in ("sigma_gap", "camera_drift"):
        if isinstance(old.get(key), int | float):
            old[key] *= metres
    chosen = {key: value for key, value in old.items() if value != _OLD_DEFAULTS[key]}

    targets = (_COUNTERPARTS.get(key, key) for key in old)
    new = {key: _DEFAULTS[key] for key in targets if key in _FIELDS}
    new |= {key: value for key, value in chosen.items() if key in _FIELDS}
    new |= _converted(chosen, _DEFAULTS | new, where)
    new = {key: _clamp(key, value) for key, value in new.items()}
    new |= {key: value for key, value in values.items() if key not in _OLD_DEFAULTS}

    dropped = [key for key in chosen if key not in _FIELDS and key not in _COUNTERPARTS]
    if classes := _classes_with_old_key(values):
        kept = {kind: {key: own[key] for key in own if key != _OLD_CLASS_KEY} for kind, own in classes.items()}
        new["classes"] = {**values["classes"], **kept}
        if any(own[_OLD_CLASS_KEY] is not None for own in classes.values()):
            dropped.append(f"each class's {_OLD_CLASS_KEY}")
    carried = [key for key in chosen if key not in ("classes", *dropped)]
    altered = [key for key in carried if new.get(key) != _number(values[key])]
    conversions = [f"{key} {values[key]} is now {_stated(_COUNTERPARTS.get(key, key), new)}" for key in altered]
    return new, _notice(where, conversions, dropped)


def _converted(chosen: Mapping[str, Any], today: Mapping[str, Any], where: str) -> dict[str, float]:
    """The counterparts of the old keys that are not at their defaults, given `today`'s values of the others."""

    def positive(key: str, values: Mapping[str, Any] = chosen) -> float:
        if not _is_positive(value := values[key]):
            raise UserError(f"{where}: {key} should be a number greater than 0, but is {value}.")
        return float(value)

    new: dict[str, float] = {}
    if isinstance(chosen.get("particles"), int):  # each mode of motion used to be a particle of its own
        new["particles"] = math.ceil(_DEFAULTS["particles"] * positive("particles") / _OLD_DEFAULTS["particles"])
    if "patience" in chosen:
        new["leave_rate"] = _DEFAULTS["leave_rate"] * _OLD_DEFAULTS["patience"] / positive("patience")
    if "move_rate" in chosen:
        # The share of the time that it moves, if it starts at this rate; but on the side of the default that was meant.
        rate = positive("move_rate")
        bound = max if rate > _OLD_DEFAULTS["move_rate"] else min
        new["p_moving"] = bound(rate / (rate + _DEFAULTS["stop_rate"]), _DEFAULTS["p_moving"])
    if chosen.get("sigma_common_bias") == 0:
        new["common_ratio"] = _FIELDS["common_ratio"].metadata["ge"]
    elif "sigma_common_bias" in chosen:
        new["common_ratio"] = positive("sigma_common_bias") / positive("sigma_bias", today)
    if drifts := [key for key in chosen if _COUNTERPARTS.get(key) == "drift_ratio"]:
        ratios = [positive(key) / positive(key.replace("drift", "noise"), today) for key in drifts]
        new["drift_ratio"] = geometric_mean(ratios)
    return new


def _clamp(key: str, value: Any) -> Any:
    """A positive number within today's limits, which are narrower. Anything else was a mistake then too."""
    limits = _FIELDS[key].metadata
    return min(max(value, limits.get("ge", value)), limits.get("le", value)) if _is_positive(value) else value


def _notice(where: str, conversions: list[str], dropped: list[str]) -> str | None:
    if not conversions and not dropped:
        return None
    notice = f"{where}: these settings were written for an earlier model."
    if conversions:
        notice += f" Converted: {'; '.join(conversions)}."
    if dropped:
        notice += f" Left out, since today's model has nothing like them: {', '.join(dropped)}."
    return notice


def _stated(key: str, values: Mapping[str, Any]) -> str:
    return f"{key} {values[key]:.3g}" if isinstance(values[key], float) else f"{key} {values[key]}"


def _classes_with_old_key(values: Mapping[str, Any]) -> dict[str, Mapping[str, Any]]:
    classes = values["classes"].items() if isinstance(values.get("classes"), Mapping) else ()
    return {kind: own for kind, own in classes if isinstance(own, Mapping) and _OLD_CLASS_KEY in own}


def _number(value: Any) -> Any:
    """The number that a text such as "1e-3" stands for. Any other value is returned as it is."""
    for kind in (int, float) if isinstance(value, str) else ():
        try:
            return kind(value)
        except ValueError:
            continue
    return value


def _is_positive(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and 1e-30 <= value <= 1e30
