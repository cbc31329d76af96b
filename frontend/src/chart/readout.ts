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

/** Lines need not share their points, so all are read at one place, between points if need be. */
function valueAt(xs: Numbers, ys: Numbers, place: number): number | null | undefined {
  if (xs.includes(place)) return ys[xs.indexOf(place)];
  for (let index = 1; index < xs.length; index++) {
    const [from, to, start, end] = [xs[index - 1], xs[index], ys[index - 1], ys[index]];
    if (from != null && to != null && start != null && end != null && (from - place) * (to - place) < 0)
      return start + ((end - start) * (place - from)) / (to - from);
  }
}

/** The bars of one category are read together. */
function barAt({ x, y, widths }: Mark, place: number, { named }: Scale) {
  const covers = (centre: number, width: number) =>
    named ? Math.round(centre) === Math.round(place) : Math.abs(centre - place) <= width / 2;
  return y[x.findIndex((centre, index) => centre !== null && covers(centre, widths?.[index] ?? 0))];
}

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

  const series = chart.marks.filter(({ kind }) => kind === "line" || kind === "band" || kind === "bars");
  const places = series.flatMap((mark) => mark.x[nearest(mark.x, x, left).index] ?? []);
  const place = places[nearest(places, x, left).index];
  if (place === undefined) return [];
  const readings = series.flatMap((mark): Reading[] => {
    const value = mark.kind === "bars" ? barAt(mark, place, chart.x) : valueAt(mark.x, mark.y, place);
    if (value == null) return [];
    const low =
      mark.kind === "band" ? `${written(valueAt(mark.x, mark.low ?? [], place), { ...chart.y, unit: "" })} to ` : "";
    const at: Reading["at"] = mark.kind === "line" ? [x.pixel(place), y.pixel(value)] : undefined;
    return [{ label: mark.label || chart.y.label, text: low + written(value, chart.y), colour: mark.colour, at }];
  });
  return [along(chart.x, place), ...readings];
}
