/** Paints the timeline's rows. A row is as wide as the stretch in view, though it may have values for only its start. */
import type { Curve, Lane, ObjectInfo } from "../../api/messages";
import { themeColour } from "../../shell/theme";
import type { Size } from "../../ui/hooks";

const MARK_HEIGHT = 3;
const PADDING = 3;

/** An outline that steps through `tops` and closes along the bottom. Where a pixel holds many values, it takes their mean. */
function area(
  context: CanvasRenderingContext2D,
  tops: ArrayLike<number>,
  step: number,
  toY: (value: number) => number,
) {
  const stride = Math.max(1, Math.floor(1 / step));
  context.beginPath();
  context.moveTo(0, toY(0));
  for (let start = 0; start < tops.length; start += stride) {
    const end = Math.min(start + stride, tops.length);
    let sum = 0;
    for (let column = start; column < end; column++) sum += tops[column] || 0;
    context.lineTo(start * step, toY(sum / (end - start)));
    context.lineTo(end * step, toY(sum / (end - start)));
  }
  context.lineTo(tops.length * step, toY(0));
  context.fill();
}

/** Most things are on the table most of the time, so that is toned down and the rest stands out. */
function bandColour({ name, colour }: ObjectInfo): string {
  if (name === "world") return themeColour("floating");
  return name === "table" ? `color-mix(in srgb, ${colour} 60%, ${themeColour("panel")})` : colour;
}

export function paintLane(context: CanvasRenderingContext2D, { width, height }: Size, lane: Lane, columns: number) {
  const mark = Math.min(MARK_HEIGHT, height / 4);
  const [step, bottom] = [width / columns, height - mark];
  // Each band is painted over the sum of those left, so no seam shows between them.
  const left = new Float32Array(lane.missed.length);
  for (const { shares } of lane.bands)
    for (const [column, share] of shares.entries()) left[column] = (left[column] ?? 0) + (share || 0);
  for (const { parent, shares } of lane.bands.toReversed()) {
    context.fillStyle = bandColour(parent);
    area(context, left, step, (value) => bottom - value * (bottom - 2));
    for (const [column, share] of shares.entries()) left[column] = (left[column] ?? 0) - (share || 0);
  }
  for (const [marks, colour, thickness] of [
    [lane.missed, "text", mark / 2],
    [lane.outliers, "danger", mark],
  ] as const) {
    context.fillStyle = themeColour(colour);
    context.beginPath();
    for (const [column, share] of marks.entries())
      if (share) context.rect(column * step, bottom + 0.5, Math.max(step, 1), thickness);
    context.fill();
  }
}

export function rangeOf(curves: Curve[], fromZero: boolean): [number, number] {
  let [least, most] = [fromZero ? 0 : Infinity, -Infinity];
  for (const { values } of curves)
    for (const value of values)
      if (Number.isFinite(value)) [least, most] = [Math.min(least, value), Math.max(most, value)];
  // A band may stretch the axis, but not so far that it flattens the line.
  let widest = -Infinity;
  for (const { band } of curves) for (const value of band ?? []) if (value > widest) widest = value;
  return most < least ? [0, 1] : [least, Math.max(most, Math.min(widest, 2 * most))];
}

export const curveColour = (curve: Curve, order: number) =>
  curve.object?.colour ?? themeColour(order % 2 ? "muted" : "accent");

export function paintCurves(
  context: CanvasRenderingContext2D,
  { width, height }: Size,
  curves: Curve[],
  [least, most]: [number, number],
  columns: number,
  /** Of two runs, the colour of this one. */
  side?: "accent" | "rival",
) {
  const step = width / columns;
  const toY = (value: number) => height - PADDING - ((value - least) / (most - least || 1)) * (height - 2 * PADDING);
  for (const [order, curve] of curves.entries()) {
    context.fillStyle = context.strokeStyle = side && order === 0 ? themeColour(side) : curveColour(curve, order);
    context.globalAlpha = 0.25;
    if (curve.band && side !== "rival") area(context, curve.band, step, toY);
    context.globalAlpha = 1;
    context.lineWidth = 1.1;
    context.lineCap = context.lineJoin = "round";
    context.beginPath();
    // A detector may have run on few frames, so the line bridges those that have no value.
    for (const [column, value] of curve.values.entries())
      if (Number.isFinite(value)) context.lineTo((column + 0.5) * step, toY(value));
    context.stroke();
  }
}
