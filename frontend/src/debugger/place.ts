/** Where the user is in a run, and what they look at: a typed face of the URL's parameters. */
import { computed } from "@preact/signals";
import type { View } from "../api/messages";
import type { Crop } from "../paint/Picture";
import { go, type Params, replace, route } from "../shell/route";

export type Layer = NonNullable<View["layers"]>[number];
export type Kind = "camera" | "3d" | "collage";
export type Mode = NonNullable<View["mode"]>;
export type Tab = "edges" | "findings" | "particles" | "why" | "moves" | "slice" | "breakpoints" | "what-if" | "file";
export type Why = "weight" | "particles" | "structures" | "edge";
export type WhatIf = "drop" | "edit" | "edge" | "settings";
export type Point = [number, number, number];

const param = (name: string) => computed(() => route.value.params[name]);

/** A link may have been edited by hand; what makes no sense in it is taken as not given. */
function oneOf<Value extends string>(name: string, values: Value[]) {
  return computed(() => values.find((value) => value === route.value.params[name]));
}

function whole(name: string, least: number) {
  return computed(() => {
    const value = Number(route.value.params[name] || undefined);
    return Number.isInteger(value) && value >= least ? value : null;
  });
}

function numbers<Tuple extends number[]>(name: string, length: Tuple["length"]) {
  const text = param(name);
  return computed(() => {
    const values = text.value?.split(",").map(Number);
    return values?.length === length && values.every(Number.isFinite) ? (values as Tuple) : null;
  });
}

const kinds = oneOf<Kind>("view", ["camera", "3d", "collage"]);

export const place = {
  /** The source's own id. */
  frame: whole("frame", -Infinity),
  /** Counted from 1; null is the frame's last stage. */
  stage: whole("stage", 1),
  /** Counted from 1; null is after all the stage's moves. */
  move: whole("move", 1),
  selected: param("select"),
  kind: computed(() => kinds.value ?? "camera"),
  mode: oneOf<Mode>("mode", ["particles", "aggregate", "particle"]),
  layers: param("layers"),
  particle: whole("particle", 1),
  structure: whole("structure", 1),
  trees: whole("trees", 1),
  crop: numbers<Crop>("crop", 4),
  eye: numbers<Point>("eye", 3),
  target: numbers<Point>("target", 3),
  /** The first and the last frame of the timeline. */
  zoom: numbers<[number, number]>("zoom", 2),
  /** The path of the run that this one is compared with. */
  versus: param("vs"),
  tab: param("tab"),
  sort: param("sort"),
  why: oneOf<Why>("why", ["weight", "particles", "structures", "edge"]),
  /** The rank of the other particle or structure. */
  against: whole("against", 1),
  /** With the selected object, the edge in question. */
  on: param("on"),
  /** The slice's first variable, of the selected object; its second, and whose that is; and its range's factor. */
  free: param("free"),
  alsoFree: param("and"),
  alsoOf: param("of"),
  span: numbers<[number]>("span", 1),
  whatIf: oneOf<WhatIf>("change", ["drop", "edit", "edge", "settings"]),
  /** The breakpoints, and the one object that they are of. */
  until: param("until"),
  only: param("only"),
};

export type Changes = Record<string, string | number | number[] | null | undefined>;

function changed(changes: Changes): Params {
  const text = (value: Changes[string]) =>
    Array.isArray(value) ? value.map((part) => +part.toFixed(4)).join() : value?.toString();
  return {
    ...route.value.params,
    ...Object.fromEntries(Object.entries(changes).map(([name, value]) => [name, text(value)])),
  };
}

/** For changes that come in streams, as in playing or dragging. */
export function adjust(changes: Changes) {
  if (route.value.page === "run") replace("run", changed(changes));
}

/** For a deliberate change, which Back undoes. */
export const choose = (changes: Changes) => go("run", changed(changes));

export const toggleSelected = (name?: string) => choose({ select: name === place.selected.value ? null : name });
