"""`Night stand`, `nightstand` and `night_stand` are one label, as people type them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from sgcore.grammar.marks import marks_of
from sgcore.scene import Group, Scene

Speller = Callable[[str | None], str | None]


def speller(known: Iterable[str]) -> Speller:
    """Gives the first known spelling of a label, or else the label as it is."""
    spellings = {_key(label): label for label in reversed(list(known))}
    return lambda label: label and spellings.get(_key(label), label)


def spelled_alike(scenes: Sequence[Scene]) -> list[Scene]:
    """With each label in its commonest spelling."""
    counts = Counter(label for scene in scenes for label in labels_by_name(scene).values())
    spell = speller(sorted(counts, key=lambda label: (-counts[label], label)))
    return [relabelled(scene, lambda _, label: spell(label)) for scene in scenes]


def labels_by_name(scene: Scene) -> dict[str, str]:
    nodes = [(item.name, item.label) for item in scene.objects] + [
        (m.group.name, m.group.label) for m in marks_of(scene)
    ]
    return {name: label for name, label in nodes if label is not None}


def relabelled(scene: Scene, label_of: Callable[[str, str | None], str | None]) -> Scene:
    """`label_of` is given each object's and group's name and label."""

    def group(old: Group) -> Group:
        members = tuple(member if isinstance(member, str) else group(member) for member in old.members)
        return replace(old, label=label_of(old.name, old.label), members=members)

    objects = tuple(replace(item, label=label_of(item.name, item.label)) for item in scene.objects)
    return replace(scene, objects=objects, hierarchy=tuple(map(group, scene.hierarchy)))


def _key(label: str) -> str:
    return re.sub(r"[\s_-]", "", unicodedata.normalize("NFKC", label)).casefold()
