"""The twenty kinds of scene. Each function draws one, and its docstring is the scene's description."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from benchmarks.unseen import catalogue as parts
from benchmarks.unseen.catalogue import COLOUR_ONLY, DEPTH_REFINED, DOPE_LIKE, FIDUCIAL
from benchmarks.unseen.motions import GRAVITY, X, Y, Z, clock, ramp, shift, standing, sway, turn, viewpoint
from benchmarks.unseen.situation import Body, Part, Situation
from sgcore.arrays import unit
from sgcore.geometry.pose import Pose

Kind = Callable[[Generator], Situation]
KINDS: dict[str, Kind] = {}
_GROCERIES = [parts.CARTON, parts.BOOK, parts.TEA, parts.SOAP]


def kind(draw: Kind) -> Kind:
    KINDS[draw.__name__.replace("_", "-")] = draw
    return draw


def _yaw(rng: Generator) -> float:
    return rng.uniform(-np.pi, np.pi)


def _on_table(rng: Generator, chosen: list[Part], radius: float = 0.22, x: float = 0, y: float = 0) -> list[Body]:
    """Parts at rest, evenly spread on a circle about (x, y)."""
    angles = _yaw(rng) + 2 * np.pi * np.arange(len(chosen)) / len(chosen)
    return [
        Body(part, standing(part, x + radius * np.cos(angle), y + radius * np.sin(angle), _yaw(rng)))
        for part, angle in zip(chosen, angles, strict=True)
    ]


@kind
def pendulum(rng: Generator) -> Situation:
    """A load swings and twists on a rope, just clear of a table with two things on it."""
    times = clock(150, 50)
    length = rng.uniform(0.4, 0.7)
    angle = 0.35 * np.exp(-times / 4) * np.cos(np.sqrt(GRAVITY / length) * times)
    load = shift(0, -0.12, length + 0.08) @ turn(Y, angle) @ shift(z=-length) @ turn(Z, 1.5 * np.sin(1.3 * times))
    bodies = [Body(parts.TEA, load, "world"), *_on_table(rng, [parts.CARTON, parts.SOAP], 0.13, y=0.2)]
    camera = viewpoint(1.0, 0.5)
    return Situation(times, bodies, camera, DEPTH_REFINED, camera, has_supports=True)


@kind
def juggling(rng: Generator) -> Situation:
    """Three like boxes are juggled, and tumble, at 200 frames a second."""
    times = clock(200, 200)
    flight, dwell = rng.uniform(0.5, 0.6), 0.2  # seconds in the air, and in a hand
    speed = GRAVITY * flight / 2
    bodies = []
    for delay in np.arange(3) * 2 / 3 * (flight + dwell):
        throws, elapsed = np.divmod(times + delay, flight + dwell)
        flown = np.minimum(elapsed, flight)
        held = elapsed - flown
        x = (-1) ** throws * (0.45 * flown / flight - 0.18 - 0.09 * held / dwell)
        z = speed * (flown * (1 - flown / flight) - held * (1 - held / dwell))
        tumble = turn(rng.normal(size=3), 2 * np.pi * (throws + flown / flight))
        bodies.append(Body(parts.SOAP, shift(x, 0, z - 0.12) @ tumble))
    return Situation(times, bodies, viewpoint(1.2, 0.1), DEPTH_REFINED)


@kind
def rotor(rng: Generator) -> Situation:
    """A part on a tilted spindle runs up from rest to twelve turns a second, beside two at rest."""
    times = clock(160, 120)
    angle = np.cumsum(2 * np.pi * 12 * ramp(times, 0.2, 1.1)) / 120
    spindle = shift(0, -0.08, 0.12) @ turn(X, rng.uniform(0.3, 0.8))
    spinning = Body(parts.SOAP, spindle @ turn(Z, angle) @ shift(x=0.008), "world")
    bodies = [spinning, *_on_table(rng, [parts.TEA], 0.02, 0.19, 0.1), *_on_table(rng, [parts.BRICK], 0.02, -0.19)]
    return Situation(times, bodies, viewpoint(0.65, 0.7), FIDUCIAL, has_supports=True, has_scores=False)


@kind
def time_lapse(rng: Generator) -> Situation:
    """A desk, photographed every five seconds. Between pictures, things are moved, taken away and brought back."""
    times = clock(70, 0.2)
    bodies = []
    for part, x, y in zip(_GROCERIES, (-0.2, 0.2, 0.2, -0.2), (0.18, 0.18, -0.15, -0.15), strict=True):
        moves = np.cumsum(rng.random(len(times)) < 0.12)
        offsets = rng.uniform(-0.07, 0.07, (2, len(times)))[:, moves]
        yaws = rng.uniform(-np.pi, np.pi, len(times))[moves]
        is_present = (rng.random(len(times)) < 0.8)[moves]
        bodies.append(Body(part, standing(part, x + offsets[0], y + offsets[1], yaws), is_present=is_present))
    return Situation(times, bodies, viewpoint(1.1, 0.8), COLOUR_ONLY, has_supports=True, has_scores=False)


@kind
def unrelated(rng: Generator) -> Situation:
    """Images that have nothing to do with each other, as in a synthetic test set, numbered as if they were a video."""
    count = 60
    bodies = []
    for part in [*_GROCERIES, parts.CAN, parts.CAN]:
        poses = Pose(unit(rng.normal(size=(4, count))), rng.uniform(-0.27, 0.27, (3, count)))
        bodies.append(Body(part, poses, is_present=rng.random(count) < 0.6))
    camera = viewpoint(rng.uniform(0.9, 1.3, count), 0.5)
    return Situation(clock(count, 30), bodies, camera, COLOUR_ONLY.model_copy(update={"drift_seconds": 0.001}))


@kind
def inspection(rng: Generator) -> Situation:
    """An arm takes four pictures from each of fifteen known viewpoints, of a stack and its neighbours."""
    stations = np.arange(60) // 4
    camera = viewpoint(rng.uniform(0.7, 1.1, 15), rng.uniform(0.4, 1.2, 15), rng.uniform(-np.pi, np.pi, 15))[stations]
    book, *others = _on_table(rng, [parts.BOOK, parts.CARTON, parts.CAN], 0.17)
    tea = book.T_world_box @ standing(parts.TEA, 0.02, 0, _yaw(rng), parts.BOOK.height / 2)
    bodies = [book, Body(parts.TEA, tea, parts.BOOK.name), *others]
    return Situation(clock(60, 0.5), bodies, camera, DOPE_LIKE, camera, has_supports=True, has_scores=False)


@kind
def shell_game(rng: Generator) -> Situation:
    """Three like cups are slid around each other, two at a time, under a hand-held camera of unknown motion."""
    times = clock(150, 30)
    places = [np.full(len(times), x, complex) for x in (-0.16, 0, 0.16)]  # x + iy, from left to right
    for start in np.arange(0.5, 4.5, 0.7):
        left = rng.integers(2)
        centre = 0.16 * left - 0.08
        half_turn = np.exp(1j * np.pi * rng.choice([-1, 1]) * ramp(times, start, start + 0.5))
        places[left : left + 2] = [centre + (places[index] - centre) * half_turn for index in (left + 1, left)]
    bodies = [Body(parts.CAN, standing(parts.CAN, place.real, place.imag)) for place in places]
    return Situation(times, bodies, viewpoint(0.75, 0.7) @ sway(rng, times, 0.01, 0.015), COLOUR_ONLY)


@kind
def screened(rng: Generator) -> Situation:
    """A screen hides two things for six seconds. One of them is moved meanwhile."""
    times = clock(150, 10)
    moved = ramp(times, 6, 7)
    bodies = [
        Body(parts.TEA, standing(parts.TEA, -0.27, 0.05, _yaw(rng))),
        Body(parts.SOAP, standing(parts.SOAP, -0.08 - 0.07 * moved, -0.08 + 0.2 * moved, _yaw(rng) + moved)),
        Body(parts.CARTON, standing(parts.CARTON, 0.2, 0.12, _yaw(rng))),
        Body(parts.BOOK, standing(parts.BOOK, 0.27, -0.1, _yaw(rng))),
        Body(parts.SCREEN, standing(parts.SCREEN, -0.9 + 0.72 * (ramp(times, 3, 4) - ramp(times, 10, 11)), -0.3)),
    ]
    camera = viewpoint(1.1, 0.55) @ sway(rng, times, 0.008, 0.01, 0.2)
    return Situation(times, bodies, camera, DEPTH_REFINED, camera, has_supports=True)


@kind
def knocked_tripod(rng: Generator) -> Situation:
    """A fixed camera with no extrinsics is knocked three times: by a hair, by a degree or two, and by ten."""
    times = clock(150, 15)
    camera = viewpoint(1.0, 0.7)
    for time, angle in zip((2.5, 5, 7.5), rng.permutation([0.004, 0.03, 0.17]), strict=True):
        knock = angle * (times > time)
        camera = camera @ turn(rng.normal(size=3), knock) @ shift(x=0.2 * knock)
    return Situation(times, _on_table(rng, _GROCERIES, 0.19), camera, DEPTH_REFINED, has_supports=True)


@kind
def creep(rng: Generator) -> Situation:
    """Under a macro lens, once a second, one part of 4 mm creeps at 30 micrometres a second past two that stay."""
    times = clock(120, 1)
    chip = standing(parts.CHIP, 30e-6 * times - 0.002, -0.006, _yaw(rng) + 0.002 * times)
    bodies = [Body(parts.CHIP, chip), *_on_table(rng, [parts.CHIP, parts.CRYSTAL], 0.0045, y=0.004)]
    camera = viewpoint(0.04, 1.0)
    return Situation(times, bodies, camera, DEPTH_REFINED.model_copy(update={"misses": 0}), camera)


@kind
def traffic(rng: Generator) -> Situation:
    """Cars pass both ways under a camera on a mast, at 30 to 50 km/h, beside a parked van."""
    times = clock(120, 12)
    bodies = [Body(parts.VAN, standing(parts.VAN, rng.uniform(-3, 3), 5.5))]
    for lane, heading in ((-2, 0), (1.7, np.pi)):
        speed = rng.uniform(8, 14) * np.cos(heading)
        for passing in np.cumsum(rng.uniform(1.2, 2.6, 5)) - 1:
            bodies.append(Body(parts.CAR, standing(parts.CAR, speed * (times - passing), lane, heading)))
    detector = FIDUCIAL.model_copy(update={"sideways": 0.0005, "rotation_deg": 0.5, "outliers": 0.01})
    camera = viewpoint(18, 0.75, 0.3)
    return Situation(times, bodies, camera, detector, camera)


@kind
def aisle(rng: Generator) -> Situation:
    """A robot drives past like parcels on two shelves. Its odometry drifts by 2% and a degree."""
    times = clock(110, 10)
    bodies = [
        Body(parts.PARCEL, standing(parts.PARCEL, x + rng.normal(0, 0.04), 0, rng.normal(0, 0.1), level))
        for level in (-0.4, 0.15)
        for x in np.arange(0, 5, 0.6)
        if rng.random() < 0.8
    ]
    mount = viewpoint(1.7, 0.15) @ sway(rng, times, 0.002, 0.003, 2)
    odometry = turn(Z, 0.0016 * times) @ shift(x=0.408 * times) @ mount
    return Situation(times, bodies, shift(x=0.4 * times) @ mount, COLOUR_ONLY, odometry)


@kind
def dominoes(rng: Generator) -> Situation:
    """Six dominoes topple one after another, and come to lean on each other, at 150 frames a second."""
    times = clock(130, 150)
    thickness, spacing = parts.DOMINO.shape.size[0], 0.03
    lean = np.arccos(thickness / spacing)
    first_push = rng.uniform(0.15, 0.3)
    bodies = []
    for index in range(6):
        fallen = np.clip((times - first_push - 0.06 * index) / 0.14, 0, 1) ** 2
        front_edge = shift(x=spacing * (index - 3)) @ turn(Y, (lean if index < 5 else np.pi / 2) * fallen)
        bodies.append(Body(parts.DOMINO, front_edge @ standing(parts.DOMINO, -thickness / 2)))
    return Situation(times, bodies, viewpoint(0.33, 0.45, rng.uniform(-0.3, 0.1)), DEPTH_REFINED)


@kind
def waiter(rng: Generator) -> Situation:
    """A tray with two things on it is lifted, carried with a wobble, and set down. The detector finds half of them."""
    times = clock(180, 30)
    aloft = ramp(times, 1, 1.8) - ramp(times, 4.2, 5)
    travelled = ramp(times, 1.5, 4.5)
    tray = standing(parts.TRAY, 0.4 * travelled - 0.2, -0.05, 0.9 * travelled, 0.15 * aloft)
    tray = tray @ turn(rng.normal(size=3), 0.15 * aloft * np.sin(4 * times))
    top = parts.TRAY.height / 2
    bodies = [
        Body(parts.TRAY, tray, np.where(aloft > 0, "world", "table")),
        Body(parts.TEA, tray @ standing(parts.TEA, -0.09, 0.02, _yaw(rng), top), parts.TRAY.name),
        Body(parts.SOAP, tray @ standing(parts.SOAP, 0.09, -0.03, _yaw(rng), top), parts.TRAY.name),
        Body(parts.CARTON, standing(parts.CARTON, -0.25, 0.3, _yaw(rng))),
    ]
    camera = viewpoint(1.2, 0.6, 0.1 * times - 0.3) @ sway(rng, times, 0.01, 0.015)
    detector = COLOUR_ONLY.model_copy(update={"misses": 0.5})
    return Situation(times, bodies, camera, detector, camera, has_supports=True)


@kind
def rolling(rng: Generator) -> Situation:
    """A can rolls down a slope, on which a box stays put, and rebounds from a stop."""
    times = clock(150, 60)
    tilt, run, restitution = rng.uniform(0.15, 0.25), 0.5, 0.6
    acceleration = 2 / 3 * GRAVITY * np.sin(tilt)
    descent = np.sqrt(2 * run / acceleration)  # seconds
    to_go = np.maximum(run - acceleration / 2 * np.maximum(times - 0.3, 0) ** 2, 0)
    impact = 0.3 + descent
    for duration in 2 * descent * restitution ** np.arange(1, 5):
        to_go += np.maximum(acceleration / 2 * (times - impact) * (impact + duration - times), 0)
        impact += duration
    slope, radius = turn(Y, tilt), parts.CAN.shape.size[0] / 2
    can = slope @ shift(run / 2 - to_go, -0.05, radius) @ turn(Y, -to_go / radius) @ turn(X, np.pi / 2)
    bodies = [Body(parts.CAN, can), Body(parts.SOAP, slope @ standing(parts.SOAP, 0, 0.12, _yaw(rng)))]
    camera = viewpoint(0.85, 0.6)
    return Situation(times, bodies, camera, DEPTH_REFINED, camera, has_scores=False)


@kind
def rendezvous(rng: Generator) -> Situation:
    """One satellite tumbles as the camera closes from six metres to two. Two pictures a second, with many flips."""
    times = clock(160, 2)
    tumble = turn(rng.normal(size=3), 0.12 * times) @ turn(X, 0.5) @ turn(Z, 0.25 * times)
    camera = viewpoint(6 - 4 * ramp(times, 0, 80), 0) @ sway(rng, times, 0.05, 0.02, 0.02)
    detector = COLOUR_ONLY.model_copy(update={"depth": 0.006, "depth_bias": 0.003, "flips": 0.18})
    return Situation(times, [Body(parts.SATELLITE, tumble)], camera, detector, has_scores=False)


@kind
def shaker(rng: Generator) -> Situation:
    """A plate with two parts on it starts to vibrate by 2 mm at about 18 Hz, and stops, at 200 frames a second."""
    times = clock(180, 200)
    amplitude = 0.002 * (ramp(times, 0.2, 0.3) - ramp(times, 0.6, 0.7))
    phase = 2 * np.pi * rng.uniform(15, 21) * times
    plate = standing(parts.BOOK, amplitude * np.sin(phase) - 0.05, amplitude * np.cos(phase) / 2)
    bodies = [Body(parts.BOOK, plate), Body(parts.TEA, standing(parts.TEA, 0.15, 0.03, _yaw(rng)))]
    for part, x in ((parts.SOAP, -0.04), (parts.BRICK, 0.06)):
        bodies.append(Body(part, plate @ standing(part, x, 0.02, _yaw(rng), parts.BOOK.height / 2), parts.BOOK.name))
    camera = viewpoint(0.55, 0.7)
    return Situation(times, bodies, camera, FIDUCIAL, camera, has_supports=True)


@kind
def dazzled(rng: Generator) -> Situation:
    """A walk around a still table opens on a second of garbage, and a third of the rows bring a false one."""
    times = clock(130, 20)
    camera = viewpoint(0.95, 0.7, 0.25 * times) @ sway(rng, times, 0.015, 0.02)
    detector = COLOUR_ONLY.model_copy(update={"false_rows": 0.33, "outliers": 0.15})
    return Situation(times, _on_table(rng, _GROCERIES), camera, detector, has_supports=True, garbage_frames=20)


@kind
def glances(rng: Generator) -> Situation:
    """A head-worn camera of unknown motion whips between two benches of different heights, never seeing both."""
    times = clock(180, 30)
    starts = np.arange(1, 6) + rng.uniform(-0.2, 0.2, 5)
    heading = sum((-1) ** index * 1.5 * ramp(times, start, start + 0.25) for index, start in enumerate(starts))
    camera = turn(Z, heading) @ shift(y=0.7) @ viewpoint(0.9, 0.68) @ sway(rng, times, 0.008, 0.02, 1)
    bodies = _on_table(rng, [parts.CARTON, parts.SOAP, parts.CAN], 0.14, y=0.7)
    for body in _on_table(rng, [parts.BOOK, parts.TEA], 0.13, y=0.7):
        bodies.append(Body(body.part, turn(Z, 1.5) @ shift(z=-0.12) @ body.T_world_box))
    return Situation(times, bodies, camera, COLOUR_ONLY)


@kind
def chute(rng: Generator) -> Situation:
    """Like parts tumble through the picture in free fall, each in view for a fifth of a second."""
    times = clock(160, 120)
    bodies = []
    for release in np.linspace(-0.3, 1.1, 22) + rng.uniform(0, 0.04, 22):
        elapsed = np.maximum(times - release, 0)
        place = shift(rng.uniform(-0.22, 0.22), rng.uniform(-0.05, 0.05), 0.35 - GRAVITY / 2 * elapsed**2)
        attitude = turn(rng.normal(size=3), rng.uniform(5, 25) * elapsed) @ turn(rng.normal(size=3), _yaw(rng))
        bodies.append(Body(parts.BRICK, place @ attitude, is_present=elapsed < 0.5))
    camera = viewpoint(0.65, 0)
    return Situation(times, bodies, camera, DEPTH_REFINED, camera)
