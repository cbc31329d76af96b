/** The ways to colour a room. Each also says which node a part stands for, and so what a click on it selects. */
import { Color } from "three";
import type { RoomNode, RoomPicture } from "../api/messages";
import type { Choice } from "../ui/Choices";
import { type Desk, UNLABELLED } from "./desk";
import { isGiven, isParsed, type Placed } from "./hierarchy";

export const CONFIDENCE_COLOURS = { unsure: "#d55e00", sure: "#f6e9c5", given: "#56b4e9" };

/** The groups around a part, outermost first, without objects and without one that is the whole room. */
function groupsAround({ above }: Placed, desk: Desk): RoomNode[] {
  const object = above.findIndex((node) => node.is_object);
  return above.slice(desk.nodes.value.length === 1 ? 1 : 0, object < 0 ? undefined : object);
}

export function levelsOf(desk: Desk, picture: RoomPicture): Choice<string>[] {
  const depth = Math.max(1, ...[...desk.places.value.values()].map((placed) => groupsAround(placed, desk).length));
  const hasMaterials = picture.surfaces.is_box.includes(false);
  return [
    ...(hasMaterials ? [{ value: "materials", label: "Materials", hint: "The file's own plain colours" }] : []),
    { value: "parts", label: "Parts", hint: "By each part's label. A click selects a part" },
    { value: "objects", label: "Objects", hint: "By each object's label. A click selects a whole object" },
    ...Array.from({ length: depth }, (_, level) => ({
      value: `groups${level + 1}`,
      label: ["Groups", "Subgroups"][level] ?? `Level ${level + 1}`,
      hint: `By the label of ${level === 0 ? "the outermost group" : `the group at level ${level + 1}`}. A click selects it`,
    })),
    {
      value: "confidence",
      label: "Confidence",
      hint: "How sure the parser is of each object, and which labels are yours",
    },
  ];
}

export function nodeAt(level: string, placed: Placed, desk: Desk): RoomNode {
  if (level === "materials" || level === "parts") return placed.node;
  const object = placed.above.find((node) => node.is_object) ?? placed.node;
  if (!level.startsWith("groups")) return object;
  return (
    groupsAround(placed, desk)
      .slice(0, Number(level.slice("groups".length)))
      .at(-1) ?? object
  );
}

/** Neighbours without labels get different greys, so that it shows where one ends. */
function greyOf({ name }: RoomNode): Color {
  const hash = [...name].reduce((sum, letter) => (31 * sum + letter.charCodeAt(0)) % 1009, 7);
  return new Color(UNLABELLED).offsetHSL(0, 0, (((hash * 3) % 7) - 1) * 0.065);
}

export function coloursAt(level: string, desk: Desk, picture: RoomPicture): Color[] {
  return picture.parts.map((name, index) => {
    const placed = desk.places.value.get(name);
    const material = picture.colours[index];
    if (level === "materials" || !placed) return material ? new Color(material) : greyOf({ name });
    const node = nodeAt(level, placed, desk);
    if (level !== "confidence") {
      // A piece with no label of its own is a piece of its object.
      const named = node.label == null ? placed.above.find((outer) => outer.is_object && outer.label != null) : node;
      return named ? new Color(desk.colourOf(named)) : greyOf(node);
    }
    const { unsure, sure, given } = CONFIDENCE_COLOURS;
    if (isParsed(node)) return new Color(unsure).lerp(new Color(sure), (node.confidence ?? 0) ** 2);
    return isGiven(node) ? new Color(given) : greyOf(node);
  });
}
