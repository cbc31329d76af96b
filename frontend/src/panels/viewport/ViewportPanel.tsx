import type { FrameView } from "../../api/messages";
import { adjust, choose, type Layer, type Mode, place } from "../../debugger/place";
import type { Session } from "../../debugger/session";
import { useShortcuts } from "../../shell/keys";
import { Choices } from "../../ui/Choices";
import { clamp, count, percent } from "../../ui/numbers";
import { CameraView } from "../camera/CameraView";
import { Collage } from "../camera/Collage";
import { OrbitView } from "../orbit/OrbitView";
import { KINDS, LAYERS, MODES } from "./controls";
import "./viewport.css";

const resetView = () => adjust({ crop: null, eye: null, target: null });

function describe(session: Session, view: FrameView): string {
  const { frames, stages, photos, still } = session.info;
  if (still) return "The poses that the scene file states";
  return [
    `Frame ${frames[view.index]}`,
    view.stage !== null && `after ${stages[view.stage]}`,
    view.detections === null ? "detector not run" : count(view.detections, "detection"),
    !photos[view.index] && !view.orbit && "no image",
    !view.filtered
      ? "not filtered yet"
      : view.stage === null &&
        session.stage.value !== null &&
        view.index >= session.progress.value.reached &&
        "last stage, until the replay gets here",
  ]
    .filter(Boolean)
    .join(" · ");
}

/** Its style keeps it hidden for a moment, so it shows only when a picture is slow to come. */
function Waiting({ session }: { session: Session }) {
  return session.waiting.value ? <p class="caption waiting">Working…</p> : null;
}

function Canvas({ session }: { session: Session }) {
  const shown = session.shown.value;
  if (!shown) return <div class="viewport" />;
  const { view } = shown;
  const hovered = view.objects.find(({ name }) => name === session.highlighted.value);
  return (
    <div
      class="viewport"
      data-frame={session.info.frames[view.index]}
      data-stage={view.stage ?? "last"}
      data-filtered={view.filtered}
    >
      {view.orbit ? (
        <OrbitView session={session} view={view} orbit={view.orbit} />
      ) : view.kind === "collage" ? (
        <Collage session={session} shown={shown} />
      ) : (
        <CameraView session={session} shown={shown} />
      )}
      {view.kind !== "collage" && <p class="caption">{describe(session, view)}</p>}
      <Waiting key={`${view.index} ${view.stage}`} session={session} />
      {hovered && (
        <p class="caption named">
          <span class="swatch" style={{ background: hovered.colour }} /> {hovered.label}
        </p>
      )}
    </div>
  );
}

function ParticlePicker({ session }: { session: Session }) {
  const view = session.shown.value?.view;
  const most = Math.max(view?.particles ?? 1, 1);
  const rank = Math.min(place.particle.value ?? 1, most);
  const show = (wanted: number) => adjust({ particle: clamp(Math.round(wanted), 1, most) });
  useShortcuts([
    { key: "[", does: "A heavier particle", run: () => show(rank - 1) },
    { key: "]", does: "A lighter particle", run: () => show(rank + 1) },
  ]);
  return (
    <label class="row muted" title="The particle's rank by weight, and its share of the weight ([ and ])">
      <input
        type="number"
        aria-label="Particle's rank"
        min={1}
        max={most}
        value={rank}
        onInput={({ currentTarget }) => currentTarget.value && show(currentTarget.valueAsNumber)}
      />
      of {most} · {percent(view?.particle_probability ?? 0)}
    </label>
  );
}

export function ViewportPanel({ session }: { session: Session }) {
  const [kind, mode, layers] = [place.kind.value, session.mode.value, session.layers.value];
  const offered = LAYERS.filter(
    ({ value }) => session.info.layers.includes(value) && (value !== "rays" || kind === "3d"),
  );
  const toggle = (layer: Layer) =>
    choose({
      layers: (layers.includes(layer) ? layers.filter((other) => other !== layer) : [...layers, layer]).join(),
    });
  const nextMode = MODES[(MODES.findIndex(({ value }) => value === mode) + 1) % MODES.length]?.value;

  useShortcuts([
    ...KINDS.map(({ value, label }, index) => ({
      key: `${index + 1}`,
      does: label,
      run: () => choose({ view: value }),
    })),
    { key: "m", does: "Mean, all particles, or one", run: () => choose({ mode: nextMode }) },
    { key: "d", does: "Detections on or off", run: () => toggle("detections") },
    ...(session.info.layers.includes("truth")
      ? [{ key: "g", does: "Ground truth on or off", run: () => toggle("truth") }]
      : []),
    { key: "0", does: "Reset the view", run: resetView },
    { key: "Escape", does: "Clear the selection", run: () => adjust({ select: null, structure: null }) },
  ]);

  return (
    <section class="panel viewport-panel" aria-label="Picture">
      <div class="bar">
        <Choices label="View" choices={KINDS} chosen={[kind]} onPick={(view) => choose({ view })} />
        {kind !== "collage" && (
          <>
            <span class="divider" />
            <Choices<Mode> label="Mode" choices={MODES} chosen={[mode]} onPick={(mode) => choose({ mode })} />
            {mode === "particle" && <ParticlePicker session={session} />}
          </>
        )}
        <span class="spacer" />
        {(kind === "3d" || place.crop.value) && (
          <button type="button" title="Undo zooming, panning and turning (0)" onClick={resetView}>
            Reset view
          </button>
        )}
      </div>
      <Canvas session={session} />
      <div class="bar layers">
        <span class="muted">Layers</span>
        <Choices label="Layers" choices={offered} chosen={layers} onPick={toggle} />
      </div>
    </section>
  );
}
