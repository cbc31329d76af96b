import { useMemo } from "preact/hooks";
import type { Player } from "../../debugger/player";
import type { Session } from "../../debugger/session";
import { IconButton } from "../../ui/Icon";
import { ZOOM_STEP, zoom } from "./zoom";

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

function ticksOf(frames: number[]) {
  const rough = Math.max(((frames.at(-1) ?? 0) - (frames[0] ?? 0)) / 12, 1);
  const power = 10 ** Math.floor(Math.log10(rough));
  const spacing = ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10) * power;
  const round = frames.flatMap((frame, index) =>
    index > 0 && Math.floor(frame / spacing) > Math.floor((frames[index - 1] ?? 0) / spacing) ? [index] : [],
  );
  return [0, ...round.filter((index) => index > 0.04 * frames.length && index <= 0.97 * frames.length)].map(
    (index) => ({
      frame: frames[index],
      share: (index + 0.5) / frames.length,
    }),
  );
}

/** Ticks at round frame ids, over the slider that scrubs. */
export function Ruler({ session, player }: { session: Session; player: Player }) {
  const { frames, photos } = session.info;
  const index = session.index.value;
  const [start, stop] = session.window.value;
  const pictured = useMemo(() => stretches(photos), [photos]);
  const ticks = useMemo(() => ticksOf(frames.slice(start, stop)), [frames, start, stop]);
  const share = (count: number) => `${(100 * count) / (stop - start)}%`;
  return (
    <div class="timeline-row ruler">
      <span class="heading row muted">
        <span class="spacer">Frame</span>
        {session.zoom.value && (
          <button type="button" class="link" title="Show the whole run" onClick={() => zoom(session, 0)}>
            All
          </button>
        )}
        <IconButton
          icon="minus"
          label="Zoom the timeline out"
          keys="Shift+Z"
          disabled={!session.zoom.value}
          onClick={() => zoom(session, 1 / ZOOM_STEP)}
        />
        <IconButton
          icon="plus"
          label="Zoom the timeline in"
          keys="Z, or the wheel over the ruler"
          onClick={() => zoom(session, ZOOM_STEP)}
        />
      </span>
      <div class="track" style={{ "--done": (session.progress.value.done - start) / (stop - start) }}>
        {pictured.map(([first, end]) => (
          <i key={first} style={{ left: share(first - start), width: share(end - first) }} />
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
          min={start}
          max={stop - 1}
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
