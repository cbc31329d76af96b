/** The stretch of the run that the timeline shows. */
import type { Timeline } from "../../api/messages";
import { adjust } from "../../debugger/place";
import type { Session } from "../../debugger/session";
import type { Span } from "../../source/source";
import { clamp } from "../../ui/numbers";

export const ZOOM_STEP = 2;
const FEWEST_FRAMES = 12;
const WHEEL = 0.003;

function show(session: Session, wantedStart: number, wantedCount: number) {
  const { frames } = session.info;
  const count = Math.round(Math.min(Math.max(wantedCount, FEWEST_FRAMES), frames.length));
  const start = clamp(Math.round(wantedStart), 0, frames.length - count);
  adjust({ zoom: count < frames.length ? `${frames[start]},${frames[start + count - 1]}` : null });
}

/** About a share of the width; without one, about the playhead. A factor of 0 shows the whole run. */
export function zoom(session: Session, factor: number, about?: number) {
  const [start, stop] = session.window.value;
  const wanted = (factor > 1 ? Math.floor : Math.ceil)((stop - start) / factor);
  const count = clamp(wanted, FEWEST_FRAMES, session.info.frames.length);
  const pivot = about === undefined ? session.index.value : start + about * (stop - start);
  show(session, pivot - (about ?? 0.5) * count, count);
}

/** Turns the page when the playhead has left it. */
export function keepPlayheadInSight(session: Session) {
  const [[start, stop], index] = [session.window.peek(), session.index.value];
  if (index < start || index >= stop)
    show(session, index - (session.playing.peek() ? 0 : (stop - start) / 2), stop - start);
}

/** The plain wheel is left to scroll the rows, except over the ruler. */
export function onWheel(session: Session, event: WheelEvent) {
  const track = (event.target as Element).closest(".track");
  if (!track) return;
  const { left, width } = track.getBoundingClientRect();
  const [start, stop] = session.window.value;
  const sideways = event.shiftKey
    ? event.deltaX + event.deltaY
    : Math.abs(event.deltaX) > Math.abs(event.deltaY)
      ? event.deltaX
      : 0;
  if (sideways)
    show(session, start + Math.sign(sideways) * Math.ceil((Math.abs(sideways) / width) * (stop - start)), stop - start);
  else if (event.ctrlKey || track.closest(".ruler"))
    zoom(session, Math.exp(-event.deltaY * WHEEL), (event.clientX - left) / width);
  else return;
  event.preventDefault();
}

/** The columns from `start` up to `stop`, with NaN before the first that the timeline has. */
export function cropped(timeline: Timeline, [start, stop]: Span): Timeline {
  const [width, own] = [timeline.frames_per_column, timeline.start ?? 0];
  const [first, end] = [Math.floor((start - own) / width), Math.ceil((stop - own) / width)];
  const cut = (values: Float32Array) =>
    first >= 0
      ? values.subarray(first, end)
      : Float32Array.from(
          { length: Math.min(end, values.length) - first },
          (_, column) => values[first + column] ?? Number.NaN,
        );
  return {
    frames_per_column: width,
    start: own + first * width,
    lanes: timeline.lanes.map(({ object, bands, outliers, missed }) => ({
      object,
      bands: bands.map(({ parent, shares }) => ({ parent, shares: cut(shares) })),
      outliers: cut(outliers),
      missed: cut(missed),
    })),
    plots: timeline.plots.map((plot) => ({
      ...plot,
      curves: plot.curves.map((curve) => ({
        ...curve,
        values: cut(curve.values),
        band: curve.band && cut(curve.band),
      })),
    })),
  };
}
