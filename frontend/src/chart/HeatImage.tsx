import { useLayoutEffect, useRef } from "preact/hooks";
import type { HeatMap } from "../api/messages";
import { clamp } from "../ui/numbers";
import { type Frame, type Mapping, mapping, type Numbers } from "./geometry";

const channels = (colour: string) => [1, 3, 5].map((start) => Number.parseInt(colour.slice(start, start + 2), 16));

function pixelsOf({ x, y, values, scale, ramp }: HeatMap): ImageData {
  const image = new ImageData(x.length, y.length);
  const stops = ramp.map(channels);
  const along = mapping(scale, 0, stops.length - 1);
  values.forEach((value, index) => {
    if (value === null) return;
    const place = clamp(along.pixel(value), 0, stops.length - 1.000001);
    const [below = [], above = []] = [stops[Math.floor(place)], stops[Math.floor(place) + 1]];
    const start = 4 * ((y.length - 1 - (index % y.length)) * x.length + Math.floor(index / y.length));
    below.forEach((level, channel) => {
      image.data[start + channel] = level + ((above[channel] ?? 0) - level) * (place % 1);
    });
    image.data[start + 3] = 255;
  });
  return image;
}

/** From the first cell's outer edge to the last one's, in pixels. */
function extent(centres: Numbers, along: Mapping): [number, number] {
  const [first, last] = [centres[0] ?? 0, centres.at(-1) ?? 0];
  if (centres.length === 1) return [along.pixel(first - 0.5), along.pixel(first + 0.5)];
  const half = (along.pixel(last) - along.pixel(first)) / (centres.length - 1) / 2;
  return [along.pixel(first) - half, along.pixel(last) + half];
}

/** One pixel to a cell, which the browser stretches. */
export function HeatImage({ heat, frame }: { heat: HeatMap; frame: Frame }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => canvas.current?.getContext("2d")?.putImageData(pixelsOf(heat), 0, 0), [heat]);
  const [[left, right], [bottom, top]] = [extent(heat.x, frame.x), extent(heat.y, frame.y)];
  const px = (length: number) => `${length}px`;
  const window = {
    left: px(frame.left),
    top: px(frame.top),
    width: px(frame.right - frame.left),
    height: px(frame.bottom - frame.top),
  };
  const place = {
    left: px(left - frame.left),
    top: px(top - frame.top),
    width: px(right - left),
    height: px(bottom - top),
  };
  return (
    <div class="chart-heat" style={window}>
      <canvas ref={canvas} width={heat.x.length} height={heat.y.length} style={place} />
    </div>
  );
}
