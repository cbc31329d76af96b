"""Functional groups of furniture, in the furniture's own conventions, and which of them each kind of room has."""

from collections.abc import Callable

from numpy.random import Generator

from scenescope.rooms.generated.furniture import Thing, bed, chair, group, lamp, plain, plant, screen, sofa, table


def sleeping(rng: Generator) -> Thing:
    members = [frame := bed(rng)]
    width, top = frame.extent[0], frame.members[2].corners[2].max()
    for x in (0,) if width < 1.25 else (-width / 4, width / 4):
        members.append(plain(rng, "pillow", 0.55, 0.36, 0.12).at(x, 0.14, top, rng.normal(0, 3)))
    for side in rng.permutation([-1, 1])[: rng.integers(1, 3)]:
        stand, x = plain(rng, "nightstand", 0.44, 0.4, 0.52), side * (width / 2 + rng.uniform(0.28, 0.36))
        members.append(stand.at(x))
        if rng.random() < 0.7:
            members.append(lamp(rng, "table lamp", 0.42, 0.22).at(x, 0.06, stand.extent[2]))
    return group("sleeping area", *members)


def working(rng: Generator) -> Thing:
    desk = table(rng, "desk", 1.4, 0.68, 0.74)
    width, depth, top = desk.extent
    members = [desk, chair(rng).at(rng.normal(0, 0.08), depth + rng.uniform(0.3, 0.5), 0, 180 + rng.normal(0, 10))]
    if rng.random() < 0.85:
        members.append(screen(rng, "monitor", 0.54).at(0, 0.06, top))
        members.append(plain(rng, "keyboard", 0.42, 0.14, 0.025).at(0, depth - 0.24, top, rng.normal(0, 4)))
    side = rng.choice([-1, 1]) * (width / 2 - 0.18)
    if rng.random() < 0.6:
        members.append(lamp(rng, "table lamp", 0.42, 0.22).at(side, 0.06, top))
    if rng.random() < 0.6:
        members.append(plain(rng, "book", 0.16, 0.23, 0.03).at(-side, 0.25, top, rng.normal(0, 15)))
    return group("work area", *members)


def storage(rng: Generator) -> Thing:
    wardrobe, chest = plain(rng, "wardrobe", 1.15, 0.58, 2.0), plain(rng, "dresser", 0.9, 0.46, 0.85)
    x = rng.choice([-1, 1]) * ((wardrobe.extent[0] + chest.extent[0]) / 2 + 0.05)
    vase = [plain(rng, "vase", 0.13, 0.13, 0.28).at(x + rng.uniform(-0.3, 0.3), 0.15, chest.extent[2])]
    return group("storage area", wardrobe, chest.at(x), *vase[: rng.integers(2)])


def sitting(rng: Generator) -> Thing:
    couch, low = sofa(rng), table(rng, "coffee table", 1.0, 0.55, 0.42)
    y = couch.extent[1] + rng.uniform(0.3, 0.45)
    members = [couch, low.at(0, y)]
    if rng.random() < 0.7:
        members.append(lamp(rng, "floor lamp", 1.6, 0.38).at(rng.choice([-1, 1]) * (couch.extent[0] / 2 + 0.3), 0.1))
    if rng.random() < 0.6:
        members.append(plain(rng, "book", 0.16, 0.23, 0.03).at(rng.uniform(-0.3, 0.3), y + 0.12, low.extent[2]))
    return group("sitting area", *members)


def watching(rng: Generator) -> Thing:
    stand = plain(rng, "media cabinet", 1.45, 0.4, 0.48)
    x = stand.extent[0] / 2 + 0.2
    speakers = [plain(rng, "speaker", 0.2, 0.25, 0.9).at(side * x) for side in (-1, 1)][: 2 * rng.integers(2)]
    return group("media area", stand, screen(rng, "television", 1.1).at(0, 0.1, stand.extent[2]), *speakers)


def dining(rng: Generator) -> Thing:
    seats = int(rng.integers(2, 4))
    board, seat = table(rng, "dining table", 0.66 * seats, 0.92, 0.75), chair(rng)
    width, depth, top = board.extent
    members = [board]
    for x in ((number + 0.5 - seats / 2) * width / seats for number in range(seats)):
        members.append(seat.at(x, -rng.uniform(0.3, 0.42), 0, rng.normal(0, 4)))
        members.append(seat.at(x, depth + rng.uniform(0.3, 0.42), 0, 180 + rng.normal(0, 4)))
    if rng.random() < 0.7:
        members.append(plain(rng, "vase", 0.13, 0.13, 0.28).at(0, depth / 2 - 0.06, top))
    return group("dining area", *members)


def bookcase(rng: Generator) -> Thing:
    return plain(rng, "bookcase", 0.85, 0.3, 1.85)


def sideboard(rng: Generator) -> Thing:
    return plain(rng, "sideboard", 1.6, 0.45, 0.82)


Maker = Callable[[Generator], Thing]

FREE_STANDING = ("dining area",)
# What each kind of room may hold, and how often it does.
KINDS: dict[str, tuple[tuple[Maker, float], ...]] = {
    "bedroom": ((sleeping, 1), (storage, 0.9), (working, 0.55), (plant, 0.4)),
    "study": ((working, 1), (working, 0.5), (bookcase, 1), (bookcase, 0.6), (plant, 0.6)),
    "living room": ((sitting, 1), (watching, 0.9), (bookcase, 0.5), (plant, 0.8)),
    "dining room": ((dining, 1), (sideboard, 0.9), (plant, 0.7), (plant, 0.3)),
}
