import { untracked, useComputed, useSignalEffect } from "@preact/signals";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { Curve, Lane, Plot, Timeline } from "../../api/messages";
import { place } from "../../debugger/place";
import type { Player } from "../../debugger/player";
import { standsFor } from "../../debugger/pointing";
import type { Session } from "../../debugger/session";
import { cleared } from "../../paint/Picture";
import { useShortcuts } from "../../shell/keys";
import { theme } from "../../shell/theme";
import { type Size, useSize } from "../../ui/hooks";
import { clamp, figure, percent } from "../../ui/numbers";
import { paintCurves, paintLane, rangeOf } from "./charts";
import { Ruler } from "./Ruler";
import { cropped, keepPlayheadInSight, onWheel, ZOOM_STEP, zoom } from "./zoom";
import "./timeline.css";

const LANE_HINT =
  "The band shows what the object rests on, in the parent's colour. Below it, red marks an outlier and a thin line a miss.";

interface Props {
  session: Session;
  player: Player;
}

interface RowProps extends Props {
  timeline: Timeline;
  /** Of the run that is compared. */
  rival?: Timeline;
}

const columnAt = (session: Session, { start = 0, frames_per_column }: Timeline) =>
  Math.floor((session.index.value - start) / frames_per_column);

function columnsOf(session: Session, timeline: Timeline) {
  const [start, stop] = session.window.value;
  return (stop - start) / timeline.frames_per_column;
}

interface TrackProps extends Props {
  label: string;
  /** It is painted again when either changes. */
  data: [ours: unknown, theirs: unknown];
  paint(context: CanvasRenderingContext2D, size: Size): void;
}

function Track({ session, player, label, data, paint }: TrackProps) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const size = useSize(canvas);
  useLayoutEffect(() => {
    const context = cleared(canvas.current, size);
    if (context) paint(context, size);
  }, [size, ...data, theme.value]);
  function seek({ offsetX }: PointerEvent) {
    const [start, stop] = session.window.value;
    player.seek(clamp(start + Math.floor((offsetX / size.width) * (stop - start)), start, stop - 1));
  }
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

function resting(lane: Lane, column: number): string {
  const [best] = lane.bands
    .map(({ parent, shares }) => ({ parent, share: shares[column] || 0 }))
    .sort((a, b) => b.share - a.share);
  if (!best?.share) return "";
  return `${best.parent.name === "world" ? "floats" : `on ${best.parent.label}`} ${percent(best.share)}`;
}

function LaneReading({ session, timeline, rival, lane, theirs }: RowProps & { lane: Lane; theirs?: Lane }) {
  const column = columnAt(session, timeline);
  const [here, there] = [resting(lane, column), rival && theirs && resting(theirs, columnAt(session, rival))];
  return (
    <span class="reading row">
      <span class="clip spacer" title={there ? `A: ${here}. B: ${there}.` : undefined}>
        {here}
        {there && there !== here && <span class="rival"> · B {there}</span>}
      </span>
      {lane.outliers[column] ? <span class="problem">outlier</span> : lane.missed[column] ? "missed" : ""}
    </span>
  );
}

function LaneRow(props: RowProps & { lane: Lane }) {
  const { session, timeline, rival, lane } = props;
  const { name, label, colour } = lane.object;
  const theirs = rival?.lanes.find(({ object }) => object.name === name);
  return (
    <div class="timeline-row lane">
      <button type="button" title={name} aria-pressed={place.selected.value === name} {...standsFor(session, name)}>
        <span class="swatch" style={{ background: colour }} />
        <span class="clip">{label}</span>
      </button>
      <Track
        {...props}
        label={`${label}. ${LANE_HINT}${rival ? " Run A is above, and B below." : ""}`}
        data={[lane, theirs]}
        paint={(context, { width, height }) => {
          const size = { width, height: rival ? height / 2 + 0.5 : height };
          paintLane(context, size, lane, columnsOf(session, timeline));
          context.translate(0, size.height - 1);
          if (rival && theirs) paintLane(context, size, theirs, columnsOf(session, rival));
        }}
      />
      <LaneReading {...props} theirs={theirs} />
    </div>
  );
}

function PlotReading({ session, timeline, rival, plot, theirs }: RowProps & { plot: Plot; theirs: Curve[] }) {
  const column = columnAt(session, timeline);
  const unit = plot.unit === "%" || plot.unit === "°" ? plot.unit : ` ${plot.unit}`;
  const amount = (value?: number) => (value !== undefined && Number.isFinite(value) ? figure(value) + unit : "–");
  const there = rival && amount(theirs[0]?.values[columnAt(session, rival)]);
  return (
    <span class="reading clip">
      {plot.curves.map(({ label, values, band }, order) => (
        <span key={label} class={order % 2 ? "" : "first"}>
          {order > 0 && " · "}
          {label} {amount(values[column])}
          {there && plot.curves.length === 1 && there !== amount(values[column]) ? (
            <span class="rival"> · B {there}</span>
          ) : (
            band &&
            Number.isFinite(band[column]) && (
              <span class="muted">
                {" "}
                ({plot.band_label} {amount(band[column])})
              </span>
            )
          )}
        </span>
      ))}
    </span>
  );
}

function PlotRow(props: RowProps & { plot: Plot }) {
  const { session, timeline, rival, plot: whole } = props;
  const highlighted = session.highlighted.value;
  // The highlighted object's own curve stands in for the mean over all objects.
  const { plot, theirs, range } = useMemo(() => {
    const name = whole.curves.some(({ object }) => object && object.name === highlighted) ? highlighted : undefined;
    const shown = (plot?: Plot) => plot?.curves.filter(({ object }) => object?.name === name) ?? [];
    const [curves, theirs] = [shown(whole), shown(rival?.plots.find(({ title }) => title === whole.title))];
    return { plot: { ...whole, curves }, theirs, range: rangeOf([...curves, ...theirs], whole.from_zero) };
  }, [whole, rival, highlighted]);
  return (
    <div class="timeline-row plot" data-plot={plot.title}>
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
        {...props}
        label={plot.hint}
        data={[plot, theirs]}
        paint={(context, size) => {
          if (rival) paintCurves(context, size, theirs, range, columnsOf(session, rival), "rival");
          paintCurves(context, size, plot.curves, range, columnsOf(session, timeline), rival && "accent");
        }}
      />
      <PlotReading {...props} plot={plot} theirs={theirs} />
    </div>
  );
}

function Playhead({ session }: Props) {
  const [start, stop] = session.window.value;
  const at = (index: number) => ({ translate: `${(100 * (index - start)) / (stop - start)}%` });
  const forkedAt = session.info.forked_at ?? session.other.value?.info.value.forked_at;
  useSignalEffect(() => {
    void session.index.value;
    untracked(() => keepPlayheadInSight(session));
  });
  return (
    <div class="playhead">
      {typeof forkedAt === "number" && <div class="forked" style={at(forkedAt)} />}
      <div style={at(session.index.value + 0.5)} />
    </div>
  );
}

export function TimelinePanel(props: Props) {
  const { session } = props;
  const timeline = useComputed(
    () => session.timeline.value && cropped(session.timeline.value, session.window.value),
  ).value;
  // Columns go by index, so two runs share a timeline only as far as they are of the same frames.
  const rival = useComputed(() => {
    const [theirs, { frames }] = [session.other.value?.timeline.value, session.info];
    const isAligned = session.other.value?.info.value.frames.every(
      (frame, index) => frame === (frames[index] ?? frame),
    );
    return theirs && isAligned ? cropped(theirs, session.window.value) : undefined;
  }).value;
  useShortcuts([
    { key: "z", does: "Zoom the timeline in", run: () => zoom(session, ZOOM_STEP) },
    { key: "Z", does: "Zoom the timeline out", run: () => zoom(session, 1 / ZOOM_STEP) },
  ]);
  return (
    <div class={rival ? "timeline scroll compared" : "timeline scroll"} onWheel={(event) => onWheel(session, event)}>
      <div>
        <Ruler {...props} />
        {timeline?.lanes.map((lane) => (
          <LaneRow key={lane.object.name} {...props} timeline={timeline} rival={rival} lane={lane} />
        ))}
        {timeline?.plots.map((plot) => (
          <PlotRow key={plot.title} {...props} timeline={timeline} rival={rival} plot={plot} />
        ))}
        <Playhead {...props} />
      </div>
    </div>
  );
}
