/** A room's hierarchy, and the edits of it. Nothing is changed in place, so undo only keeps the earlier trees. */
import type { RoomNode } from "../api/messages";

export type Nodes = RoomNode[];
export type Names = ReadonlySet<string>;

export interface Placed {
  node: RoomNode;
  /** From the outermost group down to its parent. */
  above: RoomNode[];
}

export const isParsed = (node: RoomNode) => node.label != null && node.confidence != null;
export const isGiven = (node: RoomNode) => node.label != null && node.confidence == null;
export const kindOf = (node: RoomNode) => (!node.members ? "part" : node.is_object ? "object" : "group");

/** Every node by its name, parents first. */
export function placesOf(nodes: Nodes, above: RoomNode[] = [], places = new Map<string, Placed>()) {
  for (const node of nodes) {
    places.set(node.name, { node, above });
    if (node.members) placesOf(node.members, [...above, node], places);
  }
  return places;
}

export const partsOf = (node: RoomNode): Nodes => node.members?.flatMap(partsOf) ?? [node];

/** Of the named nodes, those that are not inside another of them. */
export const outermost = (places: Map<string, Placed>, names: Names) =>
  [...places.values()].filter(({ node, above }) => names.has(node.name) && !above.some(({ name }) => names.has(name)));

/** Replaces each node, members first. A group that is left empty goes. */
function rewritten(nodes: Nodes, change: (node: RoomNode) => RoomNode | Nodes): Nodes {
  return nodes.flatMap((node) => {
    const changed = change(node.members ? { ...node, members: rewritten(node.members, change) } : node);
    return [changed].flat().filter(({ members }) => members?.length !== 0);
  });
}

function withLabel(node: RoomNode, label: string | null): RoomNode {
  // A piece that only repeated its object's label must not go on saying the old one.
  const isEcho = (piece: RoomNode) => node.is_object && !piece.members && piece.label === node.label;
  const members = node.members?.map((piece) => (isEcho(piece) ? withLabel(piece, null) : piece)) ?? null;
  return { ...node, label, confidence: null, members, is_users: !!members, terms: {}, rivals: {} };
}

export const labelled = (nodes: Nodes, names: Names, label: string | null) =>
  rewritten(nodes, (node) => (names.has(node.name) ? withLabel(node, label) : node));

/** Makes the parser's labels the user's own, in these nodes and all below them. */
export function pinned(nodes: Nodes, names: Names): Nodes {
  const pin = (node: RoomNode) => (isParsed(node) ? { ...node, confidence: null } : node);
  return rewritten(nodes, (node) => (names.has(node.name) ? rewritten([node], pin) : node));
}

export const ungrouped = (nodes: Nodes, names: Names) =>
  rewritten(nodes, (node) => (names.has(node.name) && node.members) || node);

/** Takes `taken` out of their groups, and puts `added` first in the group named `home`, or at the top. */
function rehomed(nodes: Nodes, taken: Placed[], added: Nodes, home: string | undefined): Nodes {
  const gone = new Set(taken.map(({ node }) => node.name));
  const rest = rewritten(nodes, (node) => {
    if (gone.has(node.name)) return [];
    return node.name === home ? { ...node, members: [...added, ...(node.members ?? [])] } : node;
  });
  return home === undefined ? [...added, ...rest] : rest;
}

export function moved(nodes: Nodes, names: Names, home: string | undefined): Nodes {
  const taken = outermost(placesOf(nodes), names);
  const members = taken.map(({ node }) => node);
  return rewritten(rehomed(nodes, taken, members, home), (node) =>
    node.name === home ? { ...node, is_users: true } : node,
  );
}

/** Gathers nodes into a new object or group, within the innermost group that holds them all. Gives its name too. */
export function gathered(nodes: Nodes, names: Names, as: "object" | "group"): [Nodes, string] {
  const places = placesOf(nodes);
  const objectOf = (name: string) => places.get(name)?.above.find((node) => node.is_object)?.name ?? name;
  // A group holds whole objects, whereas merging takes pieces out of the objects that they were in.
  const taken = outermost(places, as === "group" ? new Set([...names].map(objectOf)) : names);
  const home = taken[0]?.above.findLast(
    (outer) => objectOf(outer.name) === outer.name && !outer.is_object && taken.every((t) => t.above.includes(outer)),
  );
  const chosen = taken.map(({ node }) => node);
  const objects = as === "object" ? chosen.filter((node) => node.members && isGiven(node)) : [];
  let number = 1;
  while (places.has(`${as}-${number}`)) number++;
  const made: RoomNode = {
    name: `${as}-${number}`,
    label: objects.length === 1 ? (objects[0]?.label ?? null) : null,
    confidence: null,
    is_object: as === "object",
    is_users: true,
    members: as === "group" ? chosen : chosen.flatMap(partsOf).map((p) => (isParsed(p) ? withLabel(p, null) : p)),
  };
  return [rehomed(nodes, taken, [made], home?.name), made.name];
}
