/** What lies under the pointer. */
import type { Chart, Mark, Scale } from "../api/messages";
import type { Frame, Mapping, Numbers } from "./geometry";

export interface Reading {
  label: string;
  text: string;
  colour?: string;
  /** Where to ring the point that was read. */
  at?: [number, number];
}

const DOT_REACH = 10;

export function written(value: number | null | undefined, scale: Scale): string {
  if (value == null) return "–";
  if (scale.named) return scale.ticks[Math.round(value)]?.text ?? "";
  const size = Math.abs(value);
  const digits =
    size !== 0 && (size < 1e-3 || size >= 1e7)
      ? value.toExponential(2)
      : value.toLocaleString("en", size < 1000 ? { maximumSignificantDigits: 4 } : { maximumFractionDigits: 0 });
  return `${digits.replaceAll("-", "−")} ${scale.unit}`.trim();
}

function least(count: number, distance: (index: number) => number): { index: number; distance: number } {
  let best = { index: -1, distance: Infinity };
  for (let index = 0; index < count; index++) {
    const found = distance(index);
    if (found < best.distance) best = { index, distance: found };
  }
  return best;
}

const away = (value: number | null | undefined, along: Mapping, pixel: number) =>
  value == null ? Infinity : Math.abs(along.pixel(value) - pixel);

const nearest = (values: Numbers, along: Mapping, pixel: number) =>
  least(values.length, (index) => away(values[index], along, pixel));

export function readingsAt(chart: Chart, { x, y }: Frame, left: number, top: number): Reading[] {
  const along = (scale: Scale, value: number | null | undefined) => ({
    label: scale.label,
    text: written(value, scale),
  });
  const point = (mark: Mark, index: number): [number, number] => [
    x.pixel(mark.x[index] ?? 0),
    y.pixel(mark.y[index] ?? 0),
  ];

  for (const mark of chart.marks.filter(({ kind }) => kind === "dots").toReversed()) {
    const { index, distance } = least(mark.x.length, (i) =>
      Math.hypot(away(mark.x[i], x, left), away(mark.y[i], y, top)),
    );
    if (distance > DOT_REACH) continue;
    const name = { label: mark.names?.[index] ?? mark.label ?? "", text: "", colour: mark.colour };
    const place = [along(chart.x, mark.x[index]), { ...along(chart.y, mark.y[index]), at: point(mark, index) }];
    return name.label ? [name, ...place] : place;
  }

  if (chart.heat) {
    const { heat } = chart;
    const [column, row] = [nearest(heat.x, x, left).index, nearest(heat.y, y, top).index];
    const value = heat.values[column * heat.y.length + row];
    return [along(chart.x, heat.x[column]), along(chart.y, heat.y[row]), along(heat.scale, value)];
  }

  const found = chart.marks
    .filter(({ kind }) => kind === "line" || kind === "band" || kind === "bars")
    .map((mark) => ({ mark, ...nearest(mark.x, x, left) }))
    .filter(({ mark, index }) => mark.y[index] != null);
  const closest = found[least(found.length, (index) => found[index]?.distance ?? Infinity).index];
  if (!closest) return [];
  const place = closest.mark.x[closest.index] ?? 0;
  const readings = found
    .filter(({ mark, index, distance }) =>
      mark.kind === "bars"
        ? Math.abs((mark.x[index] ?? 0) - place) <=
            Math.max((mark.widths?.[index] ?? 0) / 2, chart.x.named ? 0.5 : 0) ||
          (chart.x.named && Math.round(mark.x[index] ?? 0) === Math.round(place))
        : distance <= closest.distance + DOT_REACH,
    )
    .map(({ mark, index }) => ({
      label: mark.label || chart.y.label,
      text: `${mark.kind === "band" ? `${written(mark.low?.[index], { ...chart.y, unit: "" })} to ` : ""}${written(mark.y[index], chart.y)}`,
      colour: mark.colour,
      at: mark.kind === "line" ? point(mark, index) : undefined,
    }));
  return [along(chart.x, place), ...readings];
}
