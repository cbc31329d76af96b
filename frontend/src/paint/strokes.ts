/** Strokes what Python drew. The conventions are those of `scenescope/figures/primitives.py`. */
import type { Drawing } from "../api/messages";

export const HALO = { colour: "#000000", opacity: 0.55 };
const DIMMED = 0.3;
const REACH = 7; // pixels of the screen, within which a line is under the pointer

/** From a drawing's pixels to the screen's. */
export interface Placement {
  scale: number;
  x: number;
  y: number;
}

export function* strokesOf({ strokes, offsets }: Drawing, highlight?: string) {
  const dims = strokes.some(([, object]) => object === highlight);
  for (const [
    index,
    [layer, object, colour, opacity = 1, width = 1, dash = [], halo = 0, fill = 0],
  ] of strokes.entries()) {
    const strength = dims && object !== null && object !== highlight ? DIMMED : 1;
    const [first = 0, end = 0] = [offsets[index], offsets[index + 1]];
    yield { layer, object, colour, opacity: opacity * strength, width, dash, halo, fill: fill * strength, first, end };
  }
}

export function paint(
  context: CanvasRenderingContext2D,
  drawing: Drawing,
  { scale, x, y }: Placement,
  highlight?: string,
) {
  const at = (index: number) => drawing.segments[index] as number;
  context.lineCap = context.lineJoin = "round";
  for (const { colour, opacity, width, dash, halo, fill, first, end } of strokesOf(drawing, highlight)) {
    context.beginPath();
    for (let index = first * 4; index < end * 4; index += 4) {
      const continues = index > first * 4 && at(index) === at(index - 2) && at(index + 1) === at(index - 1);
      if (!continues) context.moveTo(at(index) * scale + x, at(index + 1) * scale + y);
      context.lineTo(at(index + 2) * scale + x, at(index + 3) * scale + y);
    }
    context.setLineDash(dash);
    if (fill > 0) {
      Object.assign(context, { globalAlpha: fill, fillStyle: colour });
      context.fill();
    }
    if (halo > 0) {
      Object.assign(context, {
        globalAlpha: opacity * HALO.opacity,
        strokeStyle: HALO.colour,
        lineWidth: width + halo,
      });
      context.stroke();
    }
    Object.assign(context, { globalAlpha: opacity, strokeStyle: colour, lineWidth: width });
    context.stroke();
  }
  context.globalAlpha = 1;
}

/** The object with a line nearest the pointer, or else the smallest whose box spans it. `locate` gives segments' ends on the screen. */
export function pick(
  drawing: Drawing,
  locate: (end: number) => [number, number],
  x: number,
  y: number,
): string | undefined {
  let best = { cost: Infinity, object: undefined as string | undefined };
  for (const { layer, object, first, end } of strokesOf(drawing)) {
    if (object === null || !["boxes", "detections", "truth"].includes(layer)) continue;
    let [distance, left, top, right, bottom] = [Infinity, Infinity, Infinity, -Infinity, -Infinity];
    for (let segment = first; segment < end; segment++) {
      const [[ax, ay], [bx, by]] = [locate(2 * segment), locate(2 * segment + 1)];
      const along = Math.max(
        0,
        Math.min(1, ((x - ax) * (bx - ax) + (y - ay) * (by - ay)) / ((bx - ax) ** 2 + (by - ay) ** 2) || 0),
      );
      distance = Math.min(distance, Math.hypot(ax + along * (bx - ax) - x, ay + along * (by - ay) - y));
      [left, right] = [Math.min(left, ax, bx), Math.max(right, ax, bx)];
      [top, bottom] = [Math.min(top, ay, by), Math.max(bottom, ay, by)];
    }
    const spans = object !== "table" && left < x && x < right && top < y && y < bottom;
    const cost = distance < REACH ? distance : spans ? REACH + (right - left) * (bottom - top) : Infinity;
    if (cost < best.cost) best = { cost, object };
  }
  return best.object;
}
