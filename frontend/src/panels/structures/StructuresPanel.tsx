import { useRef } from "preact/hooks";
import type { FrameView } from "../../api/messages";
import { choose, place } from "../../debugger/place";
import type { Session } from "../../debugger/session";
import { useSize } from "../../ui/hooks";
import { chance, clamp, percent } from "../../ui/numbers";
import { Term } from "../../ui/Term";
import { TreeFigure } from "./TreeFigure";
import "./structures.css";

const HEADING_PIXELS = 26;
// Below the least a tree cannot be read, so the list scrolls. Only an unusually large tree goes below the usual.
const SCALE = { least: 0.6, abridged: 0.85, usual: 0.95, most: 1.3 };

export function whyEmpty(view?: FrameView): string | undefined {
  if (!view?.filtered) return "Waiting for the filter to reach this frame.";
  if (view.objects.length === 0)
    return "No object is believed present yet. Press N for the next frame with detections.";
  if (view.trees.length === 0)
    return "These particles have only weights and poses. Give them parents to see what rests on what.";
}

function Trees({ session, view }: { session: Session; view: FrameView }) {
  const element = useRef<HTMLDivElement>(null);
  const size = useSize(element);
  const slots = session.view.value.trees ?? 1;
  // The room for a tree only grows, and there are always as many slots, so nothing jumps in playback.
  const room = useRef({ width: 1, height: 1 }).current;
  room.width = Math.max(room.width, ...view.trees.map(({ layout }) => layout.width));
  room.height = Math.max(room.height, ...view.trees.map(({ layout }) => layout.height));
  const scaleIn = (columns: number) =>
    Math.min(
      (size.width / columns - 20) / room.width,
      (size.height / Math.ceil(slots / columns) - HEADING_PIXELS) / room.height,
    );
  const columns = Array.from({ length: slots }, (_, index) => index + 1).reduce((best, other) =>
    scaleIn(other) > scaleIn(best) ? other : best,
  );
  const even = {
    gridTemplateColumns: `repeat(${columns}, minmax(${SCALE.least * room.width}px, 1fr))`,
    gridTemplateRows: `repeat(${Math.ceil(slots / columns)}, minmax(${SCALE.least * room.height + HEADING_PIXELS}px, 1fr))`,
  };
  // Abridged trees are of very different heights, so each takes what it needs.
  const isAbridged = view.trees.some(
    ({ is_difference, layout }) => is_difference || layout.nodes.some(({ name }) => !name),
  );
  const scale = isAbridged
    ? clamp((size.width - 20) / room.width, SCALE.abridged, SCALE.usual)
    : clamp(scaleIn(columns), SCALE.usual, SCALE.most);
  return (
    <div ref={element} class={isAbridged ? "trees scroll abridged" : "trees scroll"} style={isAbridged ? {} : even}>
      {view.trees.map(({ rank, probability, layout, is_difference }) => (
        <button
          key={rank}
          type="button"
          disabled={!!session.source.holds}
          title={session.source.holds ? undefined : "Show only the particles with this structure"}
          aria-pressed={place.structure.value === rank}
          onClick={() => choose({ structure: place.structure.value === rank ? null : rank })}
        >
          <span class="row">
            <b>{chance(probability)}</b>
            <span class="share" style={{ "--share": probability }} />
          </span>
          {is_difference && (
            <small class="muted">
              <Term name="Where it differs" />
            </small>
          )}
          <TreeFigure session={session} layout={layout} scale={scale} />
        </button>
      ))}
    </div>
  );
}

export function StructuresPanel({ session }: { session: Session }) {
  const view = session.shown.value?.view;
  const reason = whyEmpty(view);
  const leftOver = 1 - (view?.trees.reduce((sum, { probability }) => sum + probability, 0) ?? 0);
  return (
    <section class="panel" aria-label="Structures">
      <div class="bar">
        <h2>
          <Term name="Structures" />
        </h2>
        {place.structure.value && (
          <button
            type="button"
            aria-pressed
            title="Show all particles again (Esc)"
            onClick={() => choose({ structure: null })}
          >
            Only no. {place.structure.value}
            {view && !view.trees.some(({ rank }) => rank === place.structure.value) && ", none here"} ✕
          </button>
        )}
        <span class="spacer" />
        <select
          aria-label="How many structures to show"
          value={session.view.value.trees}
          onChange={(event) => choose({ trees: event.currentTarget.value, structure: null })}
        >
          {Array.from({ length: session.info.most_trees }, (_, index) => (
            <option key={index} value={index + 1}>
              Top {index + 1}
            </option>
          ))}
        </select>
      </div>
      {view && !reason ? (
        <Trees key={place.trees.value} session={session} view={view} />
      ) : (
        <p class="empty">{reason}</p>
      )}
      {!reason && (
        <p class="bar layers muted">
          <Term name="Other structures" /> <span class="left-over">{percent(leftOver)}</span>
        </p>
      )}
    </section>
  );
}
