"""The likely cause of an object's worst error, read off the detections and the truth, and what might mend it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, SupportsFloat

import numpy as np

from scenescope.inquiry.breakpoints import likeliest_parents
from scenescope.runs.changes import Change, ChangeSettings, DropDetections, EditDetections, RuleEdge
from scenescope.runs.record import Run
from scenescope.timeline import Fate, Lane, Timeline
from scenescope.wording import angle, counted, length, resting
from sgcore.arrays import Floats
from sgcore.geometry import quaternion
from sgcore.geometry.pose import Pose
from sgcore.scene import WORLD_NAME, SceneObject

_REACH = 150  # frames on either side of the worst one that are looked at
_RECENT = 7  # detections that speak for the detector
_RELAPSE = 30  # frames, within which a further bad detection belongs to the same episode


class Miss(NamedTuple):
    """The detection nearest the truth, in one frame."""

    at: int  # the frame's index
    offset: Floats  # from the truth, in the camera's axes
    along_ray: float  # of that offset: above zero, it is too far
    turn: float


class WrongParent(NamedTuple):
    believed: str
    true: str
    is_tracked: bool  # whether the filter knows of the true one
    frames: range  # in which it is wrong in this way


@dataclass(frozen=True, eq=False)
class Episode:
    """The frames about an object's worst error in position or, if `turned`, in rotation."""

    run: Run
    history: Timeline
    lane: Lane
    turned: bool = False

    @property
    def errors(self) -> Floats:
        return self.lane.rotation_error if self.turned else self.lane.position_error

    @cached_property
    def worst(self) -> int:
        return int(np.nanargmax(self.errors))

    @cached_property
    def span(self) -> range:
        """Where the error is more than half-way from its usual size to the worst."""
        level = (np.nanmedian(self.errors) + self.errors[self.worst]) / 2
        calm = np.flatnonzero(np.r_[True, (self.errors < level) | (self.lane.fates == Fate.ABSENT), True]) - 1
        start, stop = calm[calm < self.worst][-1] + 1, calm[calm > self.worst][0]
        return range(max(start, self.worst - _REACH), min(stop, self.worst + _REACH))

    def size(self, error: SupportsFloat) -> str:
        return angle(error) if self.turned else length(error)

    def cause(self) -> str:
        frames, recent, lane = self.history.frames, self._recent, self.lane
        if not recent:
            return f"It has had no detection since before frame {frames[max(self.worst - _REACH, 0)]}.{self._support()}"
        last = recent[-1].at
        if self._is_coasting:
            why = "has missed it" if Fate.MISSED in lane.fates[last + 1 : self.worst + 1] else "has not been run"
            since = f"since frame {frames[last]}, {counted(self.worst - last, 'frame')} earlier"
            return f"The detector {why} {since}, when it was {self.size(self.errors[last])} off.{self._support()}"
        few = "detection was" if len(recent) == 1 else f"{len(recent)} detections were"
        typical = self.size(float(np.median([self._error(miss) for miss in recent])))
        if self._is_pulled:
            return f"A wrong contact pulls it away: its last {few} only {typical} off.{self._support()}"
        if not self._is_misled:
            rejected = sum(lane.fates[miss.at] == Fate.OUTLIER for miss in recent)
            reaction = f"rejected {rejected} of them" if rejected > 1 else "rejected one" if rejected else "lags"
            return f"Its last {few} only {typical} off, but the filter {reaction}.{self._support()}"
        bad, order = self._bad, "first" if (lane.fates[: last + 1] >= Fate.INLIER).sum() <= len(recent) else "last"
        size, along = np.median([self._error(miss) for miss in bad]), np.median([miss.along_ray for miss in bad])
        how = f"{self.size(size)} off"
        if not self.turned and abs(along) > 0.8 * size:
            how = f"{length(along)} too {'far' if along > 0 else 'near'} along the viewing ray"
        which = f"its {order} {few}"
        if len(bad) < len(recent):
            which = f"{len(bad)} of its {order} {len(recent)} detections {'was' if len(bad) == 1 else 'were'}"
        ending = "with nothing earlier to go by" if order == "first" else "and the filter followed"
        return f"The detector misled it: {which} {how}, {ending}.{self._support()}"

    def remedies(self) -> list[tuple[int, Change]]:
        """Forks worth a try, by their index; those that borrow least from the truth come first."""
        name, start, found = self.lane.name, self.span.start, list[tuple[int, Change]]()
        if not self.run.header.can_replay:
            return found
        settings = self.run.header.settings_at(start) or {}
        earlier = max(start - _RECENT, 0)
        wrong = self._wrong_spell() if self._is_misled and not self._is_coasting else []
        if wrong and len(wrong) < (self.lane.fates >= Fate.INLIER).sum() / 2:
            found.append((wrong[0].at, DropDetections(name, until=wrong[-1].at)))
            if (relapse := self._last_relapse(wrong[-1].at)) > wrong[-1].at:
                found.append((wrong[0].at, DropDetections(name, until=relapse)))
        if not wrong and self._recent and not self._is_coasting:
            found += [(earlier, ChangeSettings(values)) for values in _keener(settings, self.turned)]
        if self._recent and settings["preset"] == "default":
            # It may have followed an outlier, and then taken the good detections for outliers.
            found.append((earlier, ChangeSettings({"p_outlier": min(4 * settings["p_outlier"], 0.9)})))
        if parent := self._wrong_parent:
            first, last = max(parent.frames[0], self.worst - _REACH), parent.frames[-1]
            edge = (parent.true, True) if parent.is_tracked else (parent.believed, False)
            found.insert(0 if self._is_pulled else len(found), (first, RuleEdge(name, *edge, until=last)))
        if wrong and not self.turned:
            x, y, z = np.round(-np.median([miss.offset for miss in wrong], 0), 3).tolist()
            found.append((wrong[0].at, EditDetections(name, until=wrong[-1].at, shift=(x, y, z))))
        return found

    @cached_property
    def _misses(self) -> list[Miss]:
        near = range(max(self.worst - _REACH, 0), min(self.worst + _REACH, len(self.errors)))
        return [miss for index in near if (miss := self._miss(index))]

    @cached_property
    def _recent(self) -> list[Miss]:
        """Up to the worst frame; and only since the error began, if there have been some."""
        before = [miss for miss in self._misses if miss.at <= self.worst and not np.isnan(self.errors[miss.at])]
        return ([miss for miss in before if miss.at >= self.span.start] or before)[-_RECENT:]

    @property
    def _is_coasting(self) -> bool:
        return bool(self._recent and self.errors[self._recent[-1].at] < 0.6 * self.errors[self.worst])

    @property
    def _bad(self) -> list[Miss]:
        return [miss for miss in self._recent if self._error(miss) > 0.5 * self.errors[self._recent[-1].at]]

    @property
    def _is_misled(self) -> bool:
        is_trusted = any(self.lane.fates[miss.at] != Fate.OUTLIER for miss in self._bad)
        return is_trusted or len(self._bad) > len(self._recent) / 2

    @property
    def _is_pulled(self) -> bool:
        """It is well beyond where its detections put it, and held there by a contact that is not so."""
        if not self._recent or self._wrong_parent is None or self._wrong_parent.believed == WORLD_NAME:
            return False
        return bool(np.median([self._error(miss) for miss in self._recent]) < 0.6 * self.errors[self.worst])

    def _wrong_spell(self) -> list[Miss]:
        """The bad detections of the episode, with the unbroken runs of them on either side."""
        wild = max(10 * float(np.nanmedian(self.errors)), self._error(self._bad[0]) / 10)
        level = min(0.5 * float(self.errors[self._recent[-1].at]), wild)
        good = [miss.at for miss in self._misses if self._error(miss) < level]
        start = max((at for at in good if at < min(self.span.start, self._bad[0].at)), default=-1)
        stop = min((at for at in good if at >= self.span.stop), default=len(self.errors))
        return [miss for miss in self._misses if start < miss.at < stop and miss.at not in good]

    def _last_relapse(self, index: int) -> int:
        """The last of the detections as bad as the worst error that follow each other closely from this frame on."""
        for miss in self._misses:
            if index < miss.at <= index + _RELAPSE and self._error(miss) > 0.5 * self.errors[self.worst]:
                index = miss.at
        return index

    def _error(self, miss: Miss) -> float:
        return miss.turn if self.turned else float(np.linalg.norm(miss.offset))

    @cached_property
    def _item(self) -> SceneObject:
        return next(item for item in self.run.objects if item.name == self.lane.name)

    @cached_property
    def _true_name(self) -> str:
        """Of its kind's true objects, the one that the worst error was measured against."""
        truth, belief = self.run.frame(self.worst).truth, self.run.belief(self.worst)
        assert truth is not None
        kinds = {item.name: item.kind for item in self.run.objects}
        mean = belief.snapshot.T_world_camera.inverse().apply(
            belief.means.position[:, belief.names.index(self.lane.name)]
        )
        distances = np.linalg.norm(truth.poses.position - mean[:, None], axis=0)
        alike = [
            (kinds.get(name) or kinds.get(name.rpartition("#")[0], name)) == self._item.kind for name in truth.names
        ]
        return truth.names[int(np.where(alike, distances, np.inf).argmin())]

    def _miss(self, index: int) -> Miss | None:
        frame = self.run.frame(index)
        found, truth = frame.observation.detections, frame.truth
        if not found or truth is None or self._true_name not in truth.names or self._item.kind not in found.kinds:
            return None
        if self.lane.fates[index] in (Fate.MISSED, Fate.ABSENT):  # the rows are of others of its kind
            return None
        true = truth.poses[truth.names.index(self._true_name)]
        rows = [row for row, kind in enumerate(found.kinds) if kind == self._item.kind]
        seen: Pose = self._item.shape.symmetry.nearest_pose(found.poses[rows], true.wxyz[:, None])
        best = seen[int(np.linalg.norm(seen.position - true.position[:, None], axis=0).argmin())]
        offset = best.position - true.position
        along = offset @ true.position / (np.linalg.norm(true.position) + 1e-12)
        return Miss(index, offset, float(along), float(quaternion.angle_between(best.wxyz, true.wxyz)))

    @cached_property
    def _wrong_parent(self) -> WrongParent | None:
        """At the worst frame, if the truth says what rests on what."""
        truth, belief = self.run.frame(self.worst).truth, self.run.belief(self.worst)
        supports, (names, best) = truth.supports.get(self._true_name) if truth else None, likeliest_parents(self.lane)
        if supports is None or not belief.structures:
            return None
        believed, true = names[best[self.worst]], supports or (WORLD_NAME,)
        tracked = [name for name in true if name in (*belief.names, WORLD_NAME)]
        # Instances need not be numbered as the truth numbers them, and what is not tracked cannot be a parent.
        if believed.partition("#")[0] in (name.partition("#")[0] for name in true) or (
            believed == WORLD_NAME and not tracked
        ):
            return None
        others = np.flatnonzero(np.r_[True, best != best[self.worst], True]) - 1
        start, stop = others[others < self.worst][-1] + 1, others[others > self.worst][0]
        frames = range(start, stop)
        while (first := self._supports_at(frames[0])) != supports or self._supports_at(frames[-1]) != supports:
            frames = frames[1:] if first != supports else frames[:-1]
        return WrongParent(believed, (tracked or true)[0], bool(tracked), frames)

    def _supports_at(self, index: int) -> tuple[str, ...] | None:
        truth = self.run.frame(index).truth
        return truth.supports.get(self._true_name) if truth else None

    def _support(self) -> str:
        if (wrong := self._wrong_parent) is None:
            return ""
        believed, true = (resting(name, self.run.objects) for name in (wrong.believed, wrong.true))
        return f" It is believed {believed}, but is {true}{'' if wrong.is_tracked else ', which is not tracked'}."


def _keener(settings: Mapping[str, Any], turned: bool) -> list[dict[str, Any]]:
    """Changes of settings, any of which may make the filter follow good detections sooner."""
    if settings["preset"] == "thesis":
        return [{"kappa_walk": settings["kappa_walk"] / 9} if turned else {"sigma_walk": 3 * settings["sigma_walk"]}]
    return [
        {"p_moving": max(settings["p_moving"], 0.9), "stop_rate": 10 * settings["stop_rate"]},
        {"p_outlier": settings["p_outlier"] / 10},
    ]
