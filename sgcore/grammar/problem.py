"""One room under one grammar, as the search meets it: atoms with their energies, and what the user has fixed."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from sgcore.arrays import Floats
from sgcore.grammar.candidates import by_geometry
from sgcore.grammar.energy import Structure
from sgcore.grammar.grammar import Grammar
from sgcore.grammar.labelling import geometry_energies
from sgcore.grammar.marks import Leaves, Mark, Thing, marked_things, marks_of, pinned_within, whole_room
from sgcore.grammar.pieces.atoms import Atom
from sgcore.grammar.pieces.segmenting import segment
from sgcore.grammar.room import Room
from sgcore.grammar.scale import likeliest_scale
from sgcore.grammar.shell import shell_labels
from sgcore.grammar.spelling import speller
from sgcore.scene import Scene


@dataclass(frozen=True, eq=False)
class Problem:
    grammar: Grammar
    room: Room
    atoms: list[Atom]  # first the things, which hold every leaf once, bulkiest first; then their rivals
    things: int
    given: list[str | None]  # each atom's label, if a user or its being a shell settles it
    pins: list[Mark]  # groups that must stay, each after those inside it
    root: Mark | None
    hints: list[Mark]

    @staticmethod
    def of(scene: Scene, grammar: Grammar) -> "Problem":
        room, marks = Room.of(scene), marks_of(scene)
        root = whole_room(marks, room.is_shell, {rule.label for rule in grammar.rules})
        hints, marked = [mark for mark in marks if not mark.is_pinned], marked_things(scene, marks)
        buried = {inner for thing in marked if thing.group for inner in pinned_within(thing.group)}
        pins = [mark for mark in marks if mark.is_pinned and mark is not root and mark.group not in buried]
        innermost = {leaf: number for number, mark in reversed(list(enumerate(pins))) for leaf in mark.leaves}
        free = [thing.leaves[0] for thing in marked if thing.label is None and thing.group is None]
        regions = {leaf: innermost.get(leaf, -1) for leaf in free if not room.is_shell[leaf]}
        is_modelled = bool(hints) or any(item.shape.mesh is not None for item in scene.objects)

        fixed = [Atom(thing.leaves) for thing in marked if thing.leaves[0] not in regions]
        join = partial(
            segment, regions=regions, hints=[m.leaves for m in hints], is_modelled=is_modelled, grammar=grammar
        )
        things, rivals = join(room.leaves)
        inner = [atom.leaves for atom in things + fixed if not room.is_shell[atom.leaves[0]]]
        if (scale := likeliest_scale(room.leaves.unions(inner), grammar)) != 1:
            room = room.shrunk(scale)
            things, rivals = join(room.leaves)
        things += fixed
        things = [things[index] for index in room.leaves.unions([atom.leaves for atom in things]).bulkiest_first()]
        if any(rule.is_object for rule in grammar.rules):
            rivals += [Atom((leaf,)) for thing in marked if _may_have_parts(thing, scene) for leaf in thing.leaves]
        atoms, given = things + rivals, {thing.leaves: thing.label for thing in marked}
        given |= _shells_named(room, [leaf for leaf in free if room.is_shell[leaf]], grammar)
        return Problem(grammar, room, atoms, len(things), [given.get(a.leaves) for a in atoms], pins, root, hints)

    @cached_property
    def log_size_densities(self) -> Floats:
        """(terminals, atoms)."""
        return self.grammar.sizes.log_densities(np.log(self.structure.atoms.size))

    @cached_property
    def geometry(self) -> Floats:
        """(terminals, atoms)."""
        leaves, boxes = [atom.leaves for atom in self.atoms], self.structure.atoms
        return geometry_energies(self.grammar, self.room, leaves, boxes, self.things, self.log_size_densities)

    @cached_property
    def allowed(self) -> Floats:
        """The geometry energies, with every label but its own out of a pinned atom's reach."""
        is_other = np.array([[given not in (None, label) for given in self.given] for label in self.grammar.terminals])
        return self.geometry + 60 * is_other

    @cached_property
    def counted(self) -> list[int]:
        """The things that the census counts: not those whose pinned label the grammar has never seen."""
        known = {None, *self.grammar.terminals}
        return [index for index in range(self.things) if self.given[index] in known]

    @cached_property
    def structure(self) -> Structure:
        return Structure(self.grammar, self.room.leaves.unions([atom.leaves for atom in self.atoms]))

    @cached_property
    def thing_of(self) -> dict[int, int]:
        return {leaf: index for index, atom in enumerate(self.atoms[: self.things]) for leaf in atom.leaves}

    @cached_property
    def proposals(self) -> list[set[int]]:
        """The candidate groups of things that owe nothing to labels, and so serve every type of room."""
        inner = np.flatnonzero(~self.room.holds_shell([atom.leaves for atom in self.atoms[: self.things]]))
        return [
            *({self.thing_of[leaf] for leaf in mark.leaves} for mark in self.hints),
            *(set(inner[list(things)].tolist()) for things in by_geometry(self.structure.atoms[inner])),
        ]

    @cached_property
    def _bits(self) -> dict[int, int]:
        return {leaf: 1 << place for place, leaf in enumerate(self.thing_of)}

    @cached_property
    def _in_order(self) -> list[int]:
        return list(self.thing_of)

    def mask(self, leaves: Iterable[int]) -> int:
        return sum(self._bits[leaf] for leaf in leaves)

    def leaves(self, mask: int) -> Leaves:
        found = []
        while mask:
            found.append(self._in_order[mask.bit_length() - 1])
            mask ^= 1 << mask.bit_length() - 1
        return tuple(sorted(found))


def _may_have_parts(thing: Thing, scene: Scene) -> bool:
    """What a user has merged, saying nothing of its pieces, may yet be a frame and a mattress."""
    if thing.group is None or len(thing.leaves) == 1 or pinned_within(thing.group):
        return False
    return all(scene.objects[leaf].label is None for leaf in thing.leaves)


def _shells_named(room: Room, leaves: list[int], grammar: Grammar) -> dict[Leaves, str | None]:
    """By rule: a grammar that has seen no wall would call one a curtain, and a floor of another make a counter."""
    labels = map(speller(grammar.terminals), shell_labels(room.leaves[leaves]))
    return {(leaf,): label for leaf, label in zip(leaves, labels, strict=True)}
