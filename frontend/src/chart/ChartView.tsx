/** Draws what `scenescope.figures.chart` describes, as large as its parent lets it be. */
import { useId, useMemo, useRef, useState } from "preact/hooks";
import type { Chart, HeatMap, Mark, Scale } from "../api/messages";
import { type Size, useSize } from "../ui/hooks";
import { type Frame, mapping, pathOf } from "./geometry";
import { HeatImage } from "./HeatImage";
import { readingsAt } from "./readout";
import "./chart.css";

const LETTER = 6.6;
const THEMED: Record<string, string> = { ink: "var(--text)", muted: "var(--muted)" };

const paint = (colour = "") => THEMED[colour] ?? colour;
const titleOf = ({ label, unit }: Scale) => (unit ? `${label} (${unit})` : label);
const widest = ({ ticks }: Scale) => LETTER * Math.max(1, ...ticks.map(({ text }) => text.length));

function layOut(chart: Chart, { width, height }: Size): Frame & { slanted: boolean } {
  const [axis, top] = [widest(chart.y) + 28, 7];
  const right = width - (chart.heat ? widest(chart.heat.scale) + 44 : 14);
  const slanted = chart.x.named && (widest(chart.x) + 6) * chart.x.ticks.length > right - axis;
  const overhang = 0.87 * LETTER * (chart.x.ticks[0]?.text.length ?? 0) - (right - axis) / chart.x.ticks.length / 2;
  const left = slanted ? Math.max(axis, overhang) : axis; // the first name slants out to the left
  const bottom = height - 36 - (slanted ? widest(chart.x) / 2 : 0);
  return { x: mapping(chart.x, left, right), y: mapping(chart.y, bottom, top), left, top, right, bottom, slanted };
}

/** Every tick, or every few where they would collide. */
function spaced({ ticks }: Scale, room: number, each: number) {
  const stride = Math.max(1, Math.ceil(((ticks.length - 1) * each) / Math.max(room, 1)));
  return ticks.filter((_, index) => index % stride === 0);
}

function Axes({ chart, frame, height }: { chart: Chart; frame: ReturnType<typeof layOut>; height: number }) {
  const { x, y, left, top, right, bottom, slanted } = frame;
  return (
    <g class="chart-axes">
      {spaced(chart.x, right - left, slanted ? 18 : widest(chart.x) + 6).map(({ at, text }) => (
        <g key={at} transform={`translate(${x.pixel(at)},${bottom})`}>
          <path class="grid" d={`M0,4V${chart.heat ? 0 : top - bottom}`} />
          <text y={16} text-anchor={slanted ? "end" : "middle"} transform={slanted ? "rotate(-30)" : undefined}>
            {text}
          </text>
        </g>
      ))}
      {spaced(chart.y, bottom - top, 16).map(({ at, text }) => (
        <g key={at} transform={`translate(${left},${y.pixel(at)})`}>
          <path class="grid" d={`M-4,0H${chart.heat ? 0 : right - left}`} />
          <text x={-7} y={4} text-anchor="end">
            {text}
          </text>
        </g>
      ))}
      <path d={`M${left},${top}V${bottom}H${right}`} />
      <text class="name" x={(left + right) / 2} y={height - 4}>
        {titleOf(chart.x)}
      </text>
      <text class="name" transform={`translate(12,${(top + bottom) / 2}) rotate(-90)`}>
        {titleOf(chart.y)}
      </text>
    </g>
  );
}

function ColourBar({ heat, frame: { top, right, bottom } }: { heat: HeatMap; frame: Frame }) {
  const id = useId();
  const along = mapping(heat.scale, bottom, top);
  return (
    <g class="chart-axes" transform={`translate(${right + 8},0)`}>
      <linearGradient id={id} x1="0" x2="0" y1="1" y2="0">
        {heat.ramp.map((colour, index) => (
          <stop key={colour} offset={index / (heat.ramp.length - 1)} stop-color={colour} />
        ))}
      </linearGradient>
      <rect y={top} width={10} height={bottom - top} fill={`url(#${id})`} />
      {spaced(heat.scale, bottom - top, 16).map(({ at, text }) => (
        <text key={at} x={14} y={along.pixel(at) + 4}>
          {text}
        </text>
      ))}
      <text class="name" transform={`translate(${widest(heat.scale) + 30},${(top + bottom) / 2}) rotate(-90)`}>
        {titleOf(heat.scale)}
      </text>
    </g>
  );
}

function Stroke({ mark, d, size = mark.size }: { mark: Mark; d: string; size?: number }) {
  const style = { color: paint(mark.colour), strokeWidth: size ? `${size}px` : undefined };
  return (
    <path class={`chart-mark ${mark.kind}`} d={d} style={style} stroke-dasharray={mark.dashed ? "5 4" : undefined} />
  );
}

function Key({ marks }: { marks: Mark[] }) {
  const listed = new Map(marks.filter(({ label }) => label).map((mark) => [mark.label, mark]));
  const samples: Record<string, string> = { dots: "M9,6h0", band: "M2,1h14v10H2Z", bars: "M2,1h14v10H2Z" };
  return [...listed].map(([label, mark]) => (
    <span key={label} class="chart-key">
      <svg width={18} height={12} aria-hidden="true">
        <Stroke mark={mark} d={samples[mark.kind] ?? "M1,6H17"} size={mark.size && 7} />
      </svg>
      {label}
    </span>
  ));
}

function Readout({ chart, frame, onPick }: Props & { frame: Frame }) {
  const [pointer, setPointer] = useState<[number, number]>();
  const { left, top, right, bottom } = frame;
  const readings = pointer ? readingsAt(chart, frame, ...pointer) : [];
  const placeOf = (event: MouseEvent): [number, number] => [left + event.offsetX, top + event.offsetY];
  const [across, down] = pointer ? [pointer[0] - left, pointer[1] - top] : [0, 0];
  // Towards the middle, and never out of the chart.
  const aside =
    across > (right - left) / 2
      ? `max(-100% - 12px, ${-across - left}px)`
      : `min(12px, ${right - left - across}px - 100%)`;
  const shift = `${aside} ${down > (bottom - top) / 2 ? "calc(-100% - 12px)" : "12px"}`;
  return (
    <div
      class={onPick ? "chart-reach pickable" : "chart-reach"}
      style={{ left: `${left}px`, top: `${top}px`, width: `${right - left}px`, height: `${bottom - top}px` }}
      onPointerMove={(event) => setPointer(placeOf(event))}
      onPointerLeave={() => setPointer(undefined)}
      onPointerUp={(event) => onPick?.(frame.x.value(placeOf(event)[0]), frame.y.value(placeOf(event)[1]))}
    >
      {readings.map(
        ({ at, colour }, index) =>
          at &&
          at[1] >= top - 1 &&
          at[1] <= bottom + 1 && (
            <i key={index} style={{ left: `${at[0] - left}px`, top: `${at[1] - top}px`, color: paint(colour) }} />
          ),
      )}
      {readings.length > 0 && (
        <dl class="chart-readout" style={{ left: `${across}px`, top: `${down}px`, translate: shift }}>
          {readings.map(({ label, text, colour }, index) => (
            <div key={index} class="row">
              {colour && <span class="swatch" style={{ background: paint(colour) }} />}
              <dt class="muted spacer">{label}</dt>
              <dd>{text}</dd>
            </div>
          ))}
        </dl>
      )}
    </div>
  );
}

interface Props {
  chart: Chart;
  /** Called with the chart's own coordinates of a click. */
  onPick?(x: number, y: number): void;
}

export function ChartView({ chart, onPick }: Props) {
  const area = useRef<HTMLDivElement>(null);
  const size = useSize(area);
  const clip = useId();
  const frame = useMemo(() => layOut(chart, size), [chart, size]);
  const { left, top, right, bottom } = frame;
  return (
    <figure class="chart">
      <figcaption>
        {chart.title && <h2>{chart.title}</h2>}
        <Key marks={chart.marks} />
      </figcaption>
      <div ref={area} class="chart-area">
        {right > left && bottom > top && (
          <>
            {chart.heat && <HeatImage heat={chart.heat} frame={frame} />}
            <svg role="img" aria-label={`${titleOf(chart.y)} against ${titleOf(chart.x)}`}>
              <Axes chart={chart} frame={frame} height={size.height} />
              {chart.heat && <ColourBar heat={chart.heat} frame={frame} />}
              <clipPath id={clip}>
                <rect x={left} y={top - 1} width={right - left} height={bottom - top + 2} />
              </clipPath>
              <g clip-path={`url(#${clip})`}>
                {chart.marks.map((mark, index) => (
                  <Stroke key={index} mark={mark} d={pathOf(mark, frame)} />
                ))}
              </g>
            </svg>
            <Readout chart={chart} frame={frame} onPick={onPick} />
          </>
        )}
      </div>
    </figure>
  );
}
