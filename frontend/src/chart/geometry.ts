/** Where a chart's numbers fall on the screen. */
import type { Mark, Scale } from "../api/messages";

export type Numbers = readonly (number | null)[];

export interface Mapping {
  pixel(value: number): number;
  value(pixel: number): number;
}

export interface Frame {
  x: Mapping;
  y: Mapping;
  left: number;
  top: number;
  right: number;
  bottom: number;
}

// SVG drops a whole path that has a coordinate too far out.
const FAR = 1e5;

export function mapping({ least, most, log }: Scale, from: number, to: number): Mapping {
  const bend = log ? (value: number) => Math.log(Math.max(value, 0)) : (value: number) => value;
  const [start, span] = [bend(least), bend(most) - bend(least)];
  return {
    pixel: (value) => Math.max(-FAR, Math.min(FAR, from + ((to - from) * (bend(value) - start)) / span)),
    value(pixel) {
      const bent = start + (span * (pixel - from)) / (to - from);
      return log ? Math.exp(bent) : bent;
    },
  };
}

/** The stretches between gaps, each as its points' "x,y". */
function stretches(xs: Numbers, ys: Numbers, { x, y }: Frame): string[][] {
  const all: string[][] = [[]];
  xs.forEach((across, index) => {
    const up = ys[index];
    if (across == null || up == null) all.push([]);
    else all.at(-1)?.push(`${x.pixel(across).toFixed(1)},${y.pixel(up).toFixed(1)}`);
  });
  return all.filter((points) => points.length);
}

/** A whole mark as one SVG path, however many points it has. */
export function pathOf(mark: Mark, frame: Frame): string {
  const { x, y } = frame;
  switch (mark.kind) {
    case "line":
      return stretches(mark.x, mark.y, frame)
        .map((points) => `M${points.join("L")}h0`)
        .join("");
    case "dots":
      return stretches(mark.x, mark.y, frame)
        .flat()
        .map((point) => `M${point}h0`)
        .join("");
    case "band": {
      const whole = mark.x.map((across, index) => (mark.y[index] == null || mark.low?.[index] == null ? null : across));
      const floors = stretches(whole, mark.low ?? [], frame);
      return stretches(whole, mark.y, frame)
        .map((roof, index) => `M${roof.join("L")}L${floors[index]?.toReversed().join("L")}Z`)
        .join("");
    }
    case "bars":
      return mark.x
        .map((centre, index) => {
          const [height, half] = [mark.y[index], (mark.widths?.[index] ?? 0) / 2];
          if (centre == null || !height) return "";
          return `M${x.pixel(centre - half)},${y.pixel(0)}V${y.pixel(height)}H${x.pixel(centre + half)}V${y.pixel(0)}Z`;
        })
        .join("");
    case "vertical":
      return mark.x[0] == null ? "" : `M${x.pixel(mark.x[0])},${frame.top}V${frame.bottom}`;
    case "horizontal":
      return mark.y[0] == null ? "" : `M${frame.left},${y.pixel(mark.y[0])}H${frame.right}`;
  }
}
