"""What is worth a look in a run, in a few plain sentences. They are read off the record, of any filter."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Literal

import numpy as np

from scenescope.errors import UserError
from scenescope.inquiry.breakpoints import likeliest_parents
from scenescope.inquiry.causes import Episode
from scenescope.inquiry.trials import Suggestion, suggest, tried
from scenescope.runs.changes import Change, ChangeSettings, DropDetections
from scenescope.runs.record import Run
from scenescope.runs.stepper import Stepper
from scenescope.timeline import Fate, Lane, Timeline
from scenescope.wording import angle, counted, label_of, length, resting, share
from sgcore.arrays import Bools
from sgcore.geometry import quaternion
from sgcore.scene import TABLE_NAME

Kind = Literal["error", "turned", "unexplained", "collapse", "overconfident", "lost", "structure", "unknown"]

_FLIPPED = np.radians(30)
_LASTING = 5  # frames, for a parent to count as having changed
_LONG_MISS = 15  # frames that the detector was run on
_SPELLS_EXAMINED = 200
_COLLAPSED = 0.2  # of the run's median sample size
_OVERCONFIDENT = 3.0  # times the spread


@dataclass(frozen=True)
class Finding:
    kind: Kind
    index: int
    frame: int  # the source's own id
    name: str | None  # the object
    sentence: str
    suggestion: Suggestion | None = None


def findings(run: Run, stepper: Stepper | None = None) -> list[Finding]:
    """At most a dozen, the gravest first. With a stepper, a fork is suggested for an error only if a trial mends it."""
    if not run.refresh():
        return []
    reader = _Reader(run, run.timeline(), stepper)
    return [
        *reader.worst_errors(),
        *islice(reader.unexplained(), 2),
        *reader.collapse(),
        *reader.overconfidence(),
        *islice(reader.losses(), 2),
        *reader.structure_changes(most=3),
        *reader.unknown_classes(),
    ]


@dataclass(frozen=True, eq=False)
class _Reader:
    run: Run
    history: Timeline
    stepper: Stepper | None

    def worst_errors(self) -> Iterator[Finding]:
        scored = [lane for lane in self._lanes if not np.isnan(lane.position_error).all()]
        told = None
        for turned in (False, True) if scored else ():
            episode = max(
                (Episode(self.run, self.history, lane, turned) for lane in scored), key=lambda e: e.errors[e.worst]
            )
            worst, usual = episode.errors[episode.worst], np.nanmedian(episode.errors)
            if turned and (worst < _FLIPPED or told == (episode.lane, episode.worst)):
                return
            told = episode.lane, episode.worst
            head = f"The worst {'rotation ' * turned}error is at frame {self.history.frames[episode.worst]}"
            size = f"{self._label(episode.lane)} is {episode.size(worst)} off, against {episode.size(usual)} as a rule"
            options = [found for index, change in episode.remedies() if (found := self._suggest(index, change))]
            suggestion = tried(self.stepper, episode, options) if self.stepper else next(iter(options), None)
            sentence = f"{head}: {size}. {episode.cause()}"
            yield self._finding("turned" if turned else "error", episode.worst, episode.lane, sentence, suggestion)

    def unexplained(self) -> Iterator[Finding]:
        """Each object's wildest rejected detection, the wildest first."""
        spells = [(lane, spell) for lane in self._lanes for spell in self._spells(lane, Fate.OUTLIER, Fate.INLIER)]
        spells = sorted(spells, key=lambda found: -len(found[1]))[:_SPELLS_EXAMINED]
        measured = [(self._jump(lane, spell[0]), lane, spell) for lane, spell in spells]
        told = set()
        for (_, jump), lane, spell in sorted(measured, key=lambda found: -found[0][0]):
            if lane.name in told:
                continue
            told.add(lane.name)
            rejected, seen = (lane.fates == Fate.OUTLIER).sum(), (lane.fates >= Fate.INLIER).sum()
            sentence = f"No particle can explain {self._label(lane)}'s detection at frame {self._id(spell[0])}: {jump}."
            if len(spell) > 1:
                sentence += f" That goes on until frame {self._id(spell[-1])}."
            sentence += f" The filter rejects {rejected:,} of its {counted(seen, 'detection')} in all."
            before, after = lane.position_error[[max(spell[0] - 1, 0), min(spell[-1] + 1, len(lane.fates) - 1)]]
            is_harmed = after > 2 * before and after - before > 0.01
            suggestion = self._suggest(spell[0], DropDetections(lane.name, until=spell[-1])) if is_harmed else None
            if self.stepper and suggestion:
                suggestion = tried(
                    self.stepper, Episode(self.run, self.history, lane), [suggestion], range(spell[0], spell[-1] + 1)
                )
            yield self._finding("unexplained", spell[0], lane, sentence, suggestion)

    def collapse(self) -> Iterator[Finding]:
        """The default preset draws no samples, so it loses nothing when one hypothesis takes all the weight."""
        sizes = self.history.sample_size
        if (self.run.header.settings or {}).get("preset") == "default":
            return
        if np.isnan(sizes).all() or np.nanmin(sizes) >= _COLLAPSED * (usual := np.nanmedian(sizes)):
            return
        index = int(np.nanargmin(sizes))
        sentence = f"Weights collapsed at frame {self._id(index)}, to {sizes[index]:.1f} effective particles from "
        sentence += f"{usual:.0f} as a rule"
        seen = [lane for lane in self._lanes if index and lane.fates[index] >= Fate.INLIER and lane.fates[index - 1]]
        jumps = [(self._jump(lane, index), lane) for lane in seen]
        (_, jump), lane = max(jumps, key=lambda found: found[0][0], default=((0, ""), None))
        sentence += f". {self._label(lane)}'s detection surprised most: {jump}." if lane else "."
        if (others := (sizes < _COLLAPSED * usual).sum() - 1) > 0:
            sentence += f" They collapse in {counted(others, 'other frame')} too."
        particles = (self.run.header.settings_at(index) or {}).get("particles", 0)
        more = self._suggest(max(index - _LASTING, 0), ChangeSettings({"particles": 4 * particles}))
        yield self._finding("collapse", index, lane, sentence, more)

    def overconfidence(self) -> Iterator[Finding]:
        def beyond(lane: Lane) -> Bools:
            return lane.position_error > _OVERCONFIDENT * lane.position_spread

        if (lane := max(self._lanes, key=lambda lane: beyond(lane).sum(), default=None)) is None:
            return
        frames, scored = np.flatnonzero(beyond(lane)), (~np.isnan(lane.position_error)).sum()
        if len(frames) >= max(_LASTING, 0.2 * scored):
            index = int(frames[(lane.position_error - lane.position_spread)[frames].argmax()])
            sentence = (
                f"The filter is too sure of {self._label(lane)}: in {share(len(frames) / scored)} of frames its error "
                f"is over {_OVERCONFIDENT:g} times what it expects. At frame {self._id(index)} it expects "
                f"{length(lane.position_spread[index])}, and is {length(lane.position_error[index])} off."
            )
            yield self._finding("overconfident", index, lane, sentence)

    def losses(self) -> Iterator[Finding]:
        longest = [
            (max(self._spells(lane, Fate.MISSED, Fate.INLIER), key=len, default=[]), lane) for lane in self._lanes
        ]
        for spell, lane in sorted(longest, key=lambda found: -len(found[0])):
            if len(spell) >= _LONG_MISS:
                left = spell[0] + np.flatnonzero(lane.fates[spell[0] : spell[-1] + 2] == Fate.ABSENT)
                sentence = f"The detector misses {self._label(lane)} from frame {self._id(spell[0])} to "
                sentence += f"{self._id(spell[-1])}, {len(spell):,} times in a row."
                if left.size:
                    sentence += f" At frame {self._id(left[0])} the filter takes it to have left."
                yield self._finding("lost", spell[0], lane, sentence)

    def structure_changes(self, most: int) -> list[Finding]:
        """Those between the longest-lasting parents, in order of time."""
        found = []
        for lane in self._lanes:
            names, best = likeliest_parents(lane)
            starts = np.flatnonzero(np.diff(best, prepend=-2))
            lengths = np.diff(starts, append=len(best))
            kept = (lengths >= _LASTING) & (best[starts] >= 0)
            starts, lengths = starts[kept].tolist(), lengths[kept].tolist()
            for before, index, lasts in zip(starts, starts[1:], lengths[1:], strict=False):
                if best[before] != best[index]:
                    was, now = (resting(names[best[at]], self.run.objects) for at in (before, index))
                    sentence = f"From frame {self._id(index)}, {self._label(lane)} is {now}, having been {was}."
                    found.append((lasts, self._finding("structure", index, lane, sentence)))
        chosen = sorted(found, key=lambda each: -each[0])[:most]
        return sorted((finding for _, finding in chosen), key=lambda finding: finding.index)

    def unknown_classes(self) -> Iterator[Finding]:
        known = {item.kind for item in self.run.objects}
        for index in np.unique(np.linspace(0, len(self.history.frames) - 1, _SPELLS_EXAMINED, dtype=int)).tolist():
            found = self.run.frame(index).observation.detections
            if strangers := sorted(set(found.kinds) - known if found else ()):
                sentence = (
                    f"No particle can explain the detection of {strangers[0]!r} at frame {self._id(index)}: "
                    "the scene has no object of that class. Add one to the scene to track it."
                )
                yield self._finding("unknown", index, None, sentence)
                return

    @property
    def _lanes(self) -> list[Lane]:
        return [lane for lane in self.history.lanes if lane.name != TABLE_NAME]

    @staticmethod
    def _spells(lane: Lane, fate: Fate, ended_by: Fate) -> list[list[int]]:
        """Each spell's frames. Only `ended_by` or a better fate, or the object's leaving, ends one."""
        frames = np.flatnonzero(lane.fates == fate)
        breaks = np.cumsum(((lane.fates >= ended_by) & (lane.fates != fate)) | (lane.fates == Fate.ABSENT))[frames]
        return [part.tolist() for part in np.split(frames, np.flatnonzero(np.diff(breaks)) + 1) if part.size]

    def _jump(self, lane: Lane, index: int) -> tuple[float, str]:
        """How far the object's nearest detection is from where it was believed: in diameters, and in words."""
        now, found = self.run.belief(index), self.run.frame(index).observation.detections
        before = self.run.belief(index - 1) if index and lane.fates[index - 1] else now
        place, verdicts = before.names.index(lane.name), now.snapshot.verdicts
        assert found is not None and verdicts is not None
        shape, mean = before.snapshot.objects[place].shape, now.snapshot.T_world_camera.inverse() @ before.means[place]
        seen = shape.symmetry.nearest_pose(
            found.poses[verdicts.objects == now.names.index(lane.name)], mean.wxyz[:, None]
        )
        shifts = np.linalg.norm(seen.position - mean.position[:, None], axis=0)
        shift, turn = shifts.min(), quaternion.angle_between(seen.wxyz[:, shifts.argmin()], mean.wxyz)
        words = f"it jumped {length(shift)}" + f" and turned {angle(turn)}" * bool(turn > _FLIPPED / 3)
        if turn > _FLIPPED and shift < shape.diameter / 5:
            words = f"it turned {angle(turn)} in place"
        return float(shift / max(shape.diameter, 1e-3) + turn / np.pi), words

    def _suggest(self, index: int, change: Change) -> Suggestion | None:
        with suppress(UserError):  # this run cannot be forked, or not so
            return suggest(self.run, index, change)
        return None

    def _finding(
        self, kind: Kind, index: int, lane: Lane | None, sentence: str, suggestion: Suggestion | None = None
    ) -> Finding:
        return Finding(kind, index, self._id(index), lane.name if lane else None, sentence, suggestion)

    def _label(self, lane: Lane) -> str:
        return label_of(lane.name, self.run.objects)

    def _id(self, index: int) -> int:
        return int(self.history.frames[index])
