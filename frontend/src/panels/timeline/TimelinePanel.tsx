import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { Lane, Plot, Timeline } from "../../api/messages";
import { place } from "../../debugger/place";
import type { Player } from "../../debugger/player";
import { standsFor } from "../../debugger/pointing";
import type { Session } from "../../debugger/session";
import { cleared } from "../../paint/Picture";
import { theme } from "../../shell/theme";
import { type Size, useSize } from "../../ui/hooks";
import { figure, percent } from "../../ui/numbers";
import { paintCurves, paintLane, rangeOf } from "./charts";
import "./timeline.css";

const LANE_HINT =
  "The band shows what the object rests on, in the parent's colour. Below it, red marks an outlier and a thin line a miss.";

interface Props {
  session: Session;
  player: Player;
}

interface RowProps extends Props {
  timeline: Timeline;
}

const columnAt = (session: Session, timeline: Timeline) => Math.floor(session.index.value / timeline.frames_per_column);
const columnsOf = (session: Session, timeline: Timeline) => session.info.frames.length / timeline.frames_per_column;

function Track({
  player,
  label,
  data,
  paint,
}: {
  player: Player;
  label: string;
  data: unknown;
  paint(context: CanvasRenderingContext2D, size: Size): void;
}) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const size = useSize(canvas);
  useLayoutEffect(() => {
    const context = cleared(canvas.current, size);
    if (context) paint(context, size);
  }, [size, data, theme.value]);
  const seek = (event: PointerEvent) => player.seek(Math.floor((event.offsetX / size.width) * (player.last + 1)));
  return (
    <div class="track" title={label}>
      <canvas
        ref={canvas}
        class="picture"
        role="img"
        aria-label={label}
        onPointerDown={(event) => {
          event.currentTarget.setPointerCapture(event.pointerId);
          seek(event);
        }}
        onPointerMove={(event) => event.currentTarget.hasPointerCapture(event.pointerId) && seek(event)}
      />
    </div>
  );
}

function LaneReading({ session, timeline, lane }: RowProps & { lane: Lane }) {
  const column = columnAt(session, timeline);
  const [best] = lane.bands
    .map(({ parent, shares }) => ({ parent, share: shares[column] || 0 }))
    .sort((a, b) => b.share - a.share);
  return (
    <span class="reading row">
      <span class="clip spacer">
        {best?.share
          ? `${best.parent.name === "world" ? "floats" : `on ${best.parent.label}`} ${percent(best.share)}`
          : ""}
      </span>
      {lane.outliers[column] ? <span class="problem">outlier</span> : lane.missed[column] ? "missed" : ""}
    </span>
  );
}

function LaneRow(props: RowProps & { lane: Lane }) {
  const { session, player, timeline, lane } = props;
  const { name, label, colour } = lane.object;
  return (
    <div class="timeline-row lane">
      <button type="button" title={name} aria-pressed={place.selected.value === name} {...standsFor(session, name)}>
        <span class="swatch" style={{ background: colour }} />
        <span class="clip">{label}</span>
      </button>
      <Track
        player={player}
        label={`${label}. ${LANE_HINT}`}
        data={lane}
        paint={(context, size) => paintLane(context, size, lane, columnsOf(session, timeline))}
      />
      <LaneReading {...props} />
    </div>
  );
}

function PlotReading({ session, timeline, plot }: RowProps & { plot: Plot }) {
  const column = columnAt(session, timeline);
  const unit = plot.unit === "%" || plot.unit === "°" ? plot.unit : ` ${plot.unit}`;
  const amount = (value?: number) => (value !== undefined && Number.isFinite(value) ? figure(value) + unit : "–");
  return (
    <span class="reading clip">
      {plot.curves.map(({ label, values, band }, order) => (
        <span key={label} class={order % 2 ? "" : "first"}>
          {order > 0 && " · "}
          {label} {amount(values[column])}
          {band && Number.isFinite(band[column]) && <span class="muted"> (expects {amount(band[column])})</span>}
        </span>
      ))}
    </span>
  );
}

function PlotRow(props: RowProps & { plot: Plot }) {
  const { session, player, timeline, plot: whole } = props;
  const highlighted = session.highlighted.value;
  // The highlighted object's own curve stands in for the mean over all objects.
  const plot = useMemo(() => {
    const own = whole.curves.filter(({ object }) => object && object.name === highlighted);
    return { ...whole, curves: own.length > 0 ? own : whole.curves.filter(({ object }) => !object) };
  }, [whole, highlighted]);
  const range = useMemo(() => rangeOf(plot.curves, plot.from_zero), [plot]);
  return (
    <div class="timeline-row plot">
      <div class="row heading">
        <span class="term spacer clip" title={plot.hint}>
          {plot.title}
        </span>
        <span class="axis" aria-hidden="true">
          <span>{figure(range[1])}</span>
          {!plot.from_zero && <span>{figure(range[0])}</span>}
        </span>
      </div>
      <Track
        player={player}
        label={plot.hint}
        data={plot}
        paint={(context, size) => paintCurves(context, size, plot.curves, range, columnsOf(session, timeline))}
      />
      <PlotReading {...props} plot={plot} />
    </div>
  );
}

/** Where a run has images, if only in places: from the first index of each stretch to its end. */
function stretches(photos: boolean[]): [number, number][] {
  const found: [number, number][] = [];
  for (const [index, has] of photos.entries()) {
    const last = found.at(-1);
    if (has && last && index - last[1] <= photos.length / 1000) last[1] = index + 1;
    else if (has) found.push([index, index + 1]);
  }
  return photos.every(Boolean) ? [] : found;
}

/** Ticks at round frame ids, over the slider that scrubs. */
function Ruler({ session, player }: Props) {
  const { frames, photos } = session.info;
  const index = session.index.value;
  const pictured = useMemo(() => stretches(photos), [photos]);
  const ticks = useMemo(() => {
    const rough = Math.max(((frames.at(-1) ?? 0) - (frames[0] ?? 0)) / 12, 1);
    const power = 10 ** Math.floor(Math.log10(rough));
    const spacing = ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10) * power;
    const isTick = (frame: number, index: number) =>
      index === 0 || Math.floor(frame / spacing) > Math.floor((frames[index - 1] ?? 0) / spacing);
    return frames.flatMap((frame, index) =>
      isTick(frame, index) && index <= 0.97 * frames.length ? [{ frame, share: (index + 0.5) / frames.length }] : [],
    );
  }, [frames]);
  return (
    <div class="timeline-row ruler">
      <span class="heading muted">Frame</span>
      <div class="track" style={{ "--done": session.progress.value.done / frames.length }}>
        {pictured.map(([first, end]) => (
          <i
            key={first}
            style={{ left: `${(100 * first) / frames.length}%`, width: `${(100 * (end - first)) / frames.length}%` }}
          />
        ))}
        {ticks.map(({ frame, share }) => (
          <span key={frame} style={{ left: `${share * 100}%` }}>
            {frame}
          </span>
        ))}
        <input
          type="range"
          aria-label="Scrub"
          title={
            pictured.length > 0 ? "Tinted: filtered. The bar on top: frames that have an image." : "Tinted: filtered."
          }
          aria-valuetext={`Frame ${frames[index]}`}
          min={0}
          max={player.last}
          value={index}
          onInput={(event) => player.seek(event.currentTarget.valueAsNumber)}
        />
      </div>
      <span class="reading row muted legend">
        <span class="swatch" style="background: var(--floating)" /> floats
        <span class="swatch" style="background: var(--danger); height: 4px" /> outlier
        <span class="swatch" style="background: var(--text); height: 1px" /> missed
      </span>
    </div>
  );
}

function Playhead({ session }: Props) {
  return (
    <div class="playhead">
      <div style={{ translate: `${(100 * (session.index.value + 0.5)) / session.info.frames.length}%` }} />
    </div>
  );
}

export function TimelinePanel(props: Props) {
  const timeline = props.session.timeline.value;
  return (
    <div class="timeline scroll">
      <div>
        <Ruler {...props} />
        {timeline?.lanes.map((lane) => (
          <LaneRow key={lane.object.name} {...props} timeline={timeline} lane={lane} />
        ))}
        {timeline?.plots.map((plot) => (
          <PlotRow key={plot.title} {...props} timeline={timeline} plot={plot} />
        ))}
        <Playhead {...props} />
      </div>
    </div>
  );
}
