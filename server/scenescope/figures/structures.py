"""Trees of what rests on what, laid out by Graphviz and given as plain geometry (thesis §3.2.2)."""

import threading
import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress

import graphviz
import pygraphviz

from scenescope.belief import Moment, structure_by_name
from scenescope.figures.palette import GUIDE_COLOUR, WORLD_COLOUR, Palette, ink_on
from sgcore.scene import WORLD_NAME

FONT_SIZE = 11.0
FOLD_NAME = ""  # of the node that stands for several objects
_MOST_NODES = 16  # of a tree that can be read beside a picture
_LEAST_FOLDED = 3
_NODE_HEIGHT = 20.0
_POINTS_PER_INCH = 72
_GRAPH_STYLE = {"rankdir": "LR", "ordering": "out", "nodesep": "0.08", "ranksep": "0.3"}
_GRAPHVIZ = threading.Lock()  # the library keeps global state

XY = tuple[float, float]


@dataclass(frozen=True)
class Node:
    """A rounded box about (x, y), with `label` centred in it at FONT_SIZE."""

    name: str
    label: str
    colour: str
    ink: str
    x: float
    y: float
    width: float
    height: float


@dataclass(frozen=True)
class Edge:
    parent: str
    child: str
    curve: tuple[XY, ...]  # a start, then three points for each cubic Bézier piece
    arrow: tuple[XY, XY, XY]  # a triangle to fill


@dataclass(frozen=True)
class Layout:
    """In points, from the top left corner. Edges run from the parent, on the left, to what rests on it."""

    width: float
    height: float
    nodes: tuple[Node, ...]
    edges: tuple[Edge, ...]


@dataclass(frozen=True)
class Tree:
    rank: int  # from 1
    probability: float
    layout: Layout
    is_difference: bool  # it holds only the objects that rest elsewhere in the likeliest, and what is under them


@dataclass(frozen=True)
class Member:
    name: str
    label: str
    colour: str
    parent: str | None


def likeliest_trees(moment: Moment, count: int, names: bool = True, whole: bool = False) -> list[Tree]:
    """A structure has the same layout whenever it comes up, with siblings in the scene's order.

    Large trees are abridged, unless they are wanted `whole`: the first is folded, and the others show how they differ.
    """
    trees: list[Tree] = []
    ranking = _members(moment, count, names)
    for rank, (probability, members) in enumerate(ranking, 1):
        is_abridged = not whole and len(members) > _MOST_NODES
        if is_abridged:
            members = _folded(members) if rank == 1 else _differences(members, ranking[0][1])
        trees.append(Tree(rank, probability, layout_of(members), is_abridged and rank > 1))
    return trees


def to_dot(moment: Moment, count: int, names: bool = True) -> str:
    """One cluster for each structure, labelled with its probability."""
    graph = new_graph("structures")
    for rank, (probability, members) in enumerate(_members(moment, count, names), 1):
        cluster = graphviz.Digraph(f"cluster_{rank}", graph_attr={"label": percent(probability)})
        add_tree(cluster, members, f"s{rank}_")
        graph.subgraph(cluster)
    return graph.source


def new_graph(name: str) -> graphviz.Digraph:
    return graphviz.Digraph(
        name,
        graph_attr=_GRAPH_STYLE | {"fontname": "Helvetica"},
        node_attr={"shape": "box", "style": "rounded,filled", "fontname": "Helvetica", "penwidth": "0"},
        edge_attr={"color": GUIDE_COLOUR},
    )


def add_tree(graph: graphviz.Digraph, members: tuple[Member, ...], prefix: str) -> None:
    ids = {member.name: f"{prefix}{index}" for index, member in enumerate(members)}
    for member in members:
        graph.node(ids[member.name], dot_text(member.label), fillcolor=member.colour, fontcolor=ink_on(member.colour))
    graph.edges((ids[member.parent], ids[member.name]) for member in members if member.parent is not None)


def dot_text(text: str) -> str:
    return graphviz.escape(text.replace("&", "&amp;"))  # Graphviz reads entities in any label


def percent(probability: float) -> str:
    """Never rounds a doubt away, nor a possibility."""
    if 0 < probability < 0.001:
        return "<0.1%"
    if 0.999 < probability < 1 - 1e-9:
        return ">99.9%"
    return f"{probability:.0%}" if 0.095 <= probability <= 0.905 or probability > 0.999 else f"{probability:.1%}"


def _members(moment: Moment, count: int, names: bool) -> list[tuple[float, tuple[Member, ...]]]:
    """A tentative object is in a tree only where it bears another, with a question mark and no parent."""
    palette, belief = Palette(moment.scene), moment.belief
    order = [WORLD_NAME, *sorted(belief.names, key=palette.place)]
    tentative = set(compress(belief.names, ~belief.snapshot.is_confirmed))
    labels = {name: (palette.label(name) + "?" * (name in tentative)) if names else "" for name in order}
    trees = []
    for structure in belief.structures[:count]:
        parents = structure_by_name(belief.names, structure)
        parents = {child: parent for child, parent in parents.items() if child not in tentative}
        hidden = tentative.difference(parents.values())
        members = (
            Member(name, labels[name], palette.colour(name), parents.get(name)) for name in order if name not in hidden
        )
        trees.append((structure.probability, tuple(members)))
    return trees


def _folded(members: tuple[Member, ...]) -> tuple[Member, ...]:
    """The largest family of objects that bear nothing becomes one node. With only one such, no edge is lost."""
    bearers = {member.parent for member in members}
    [(parent, size)] = Counter(member.parent for member in members if member.name not in bearers).most_common(1)
    if size < _LEAST_FOLDED:
        return members
    kept = (member for member in members if member.parent != parent or member.name in bearers)
    return (*kept, Member(FOLD_NAME, f"the other {size}", WORLD_COLOUR, parent))


def _differences(members: tuple[Member, ...], likeliest: tuple[Member, ...]) -> tuple[Member, ...]:
    parents = {member.name: member.parent for member in members}
    kept: set[str] = set()
    for member in set(members) - set(likeliest):
        name: str | None = member.name
        while name is not None and name not in kept:
            kept.add(name)
            name = parents[name]
    return tuple(member for member in members if member.name in kept)


@lru_cache(maxsize=1024)
def layout_of(members: tuple[Member, ...], rank_inches: float = 0.3) -> Layout:
    # Graphviz gets sizes, and no names: nothing in a name can be taken for markup, and no font need be installed.
    graph = graphviz.Digraph(
        graph_attr=_GRAPH_STYLE | {"ranksep": str(rank_inches)},
        node_attr={"shape": "box", "fixedsize": "true", "label": "", "height": str(_NODE_HEIGHT / _POINTS_PER_INCH)},
        edge_attr={"arrowsize": "0.55", "tailport": "e", "headport": "w"},
    )
    ids = {member.name: str(index) for index, member in enumerate(members)}
    children = [(member.parent, member.name) for member in members if member.parent is not None]
    for member in members:
        graph.node(ids[member.name], width=str(_node_width(member.label) / _POINTS_PER_INCH))
    graph.edges((ids[parent], ids[child]) for parent, child in children)
    with _GRAPHVIZ:
        laid = pygraphviz.AGraph(string=graph.source)
        laid.layout("dot")
        width, height = map(float, laid.graph_attr["bb"].split(",")[2:])
        centres = [laid.get_node(ids[member.name]).attr["pos"] for member in members]
        splines = [laid.get_edge(ids[parent], ids[child]).attr["pos"] for parent, child in children]
        laid.close()

    def point(text: str) -> XY:
        x, y = map(float, text.split(",")[-2:])
        return x, round(height - y, 2)

    nodes = tuple(
        Node(m.name, m.label, m.colour, ink_on(m.colour), *point(centre), _node_width(m.label), _NODE_HEIGHT)
        for m, centre in zip(members, centres, strict=True)
    )
    edges = []
    for (parent, child), spline in zip(children, splines, strict=True):
        tip, *curve = map(point, spline.split())
        x, y = curve[-1]
        dx, dy = 0.4 * (tip[1] - y), 0.4 * (x - tip[0])
        edges.append(Edge(parent, child, tuple(curve), (tip, (x + dx, y + dy), (x - dx, y - dy))))
    return Layout(width, height, nodes, tuple(edges))


def _node_width(label: str) -> float:
    """Room for the label in any usual sans-serif font."""

    def ems(letter: str) -> float:
        if letter in "mwMW@%&#<>=+" or unicodedata.east_asian_width(letter) in "WF":
            return 1.0
        return 0.36 if letter in " fijlrtI.,:;'|!()-" else 0.72 if letter.isupper() else 0.63

    return float(round(max(_NODE_HEIGHT, FONT_SIZE * sum(map(ems, label)) + 12)))
