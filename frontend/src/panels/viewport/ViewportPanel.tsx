import type { FrameView } from "../../api/messages";
import { adjust, choose, type Layer, type Mode, place } from "../../debugger/place";
import type { Session } from "../../debugger/session";
import { useShortcuts } from "../../shell/keys";
import { Choices } from "../../ui/Choices";
import { IconButton } from "../../ui/Icon";
import { clamp, count, millimetres, percent } from "../../ui/numbers";
import { CameraView } from "../camera/CameraView";
import { Collage } from "../camera/Collage";
import { OrbitView } from "../orbit/OrbitView";
import { KINDS, LAYERS, MODES } from "./controls";
import "./viewport.css";

const resetView = () => adjust({ crop: null, eye: null, target: null });

function describe(session: Session, view: FrameView): string {
  const { frames, photos, still } = session.info;
  if (still) return "The poses that the scene file states";
  return [
    `Frame ${frames[view.index]}`,
    view.moves && typeof view.move === "number"
      ? `after move ${view.move + 1} of ${view.moves}`
      : view.stage !== null && `after ${session.stagesAt(view.index)[view.stage]}`,
    view.detections === null ? "detector not run" : count(view.detections, "detection"),
    !photos[view.index] && !view.orbit && "no image",
    !view.filtered && "not filtered yet",
    view.replaying && `as recorded, with ${count(view.replaying, "frame")} to replay`,
    view.caveat && "as recorded, since it cannot be replayed",
    session.draft.value && "as edited",
    session.other.value && "dotted: run B",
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
  const estimate = view.estimates.find(({ object }) => object.name === session.highlighted.value);
  const hovered = estimate?.object ?? view.objects.find(({ name }) => name === session.highlighted.value);
  return (
    <div
      class="viewport"
      data-frame={session.info.frames[view.index]}
      data-stage={view.stage ?? "last"}
      data-move={view.move ?? "last"}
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
      {view.ghost ? (
        <p class="caption named">{view.ghost}</p>
      ) : (
        hovered && (
          <p class="caption named">
            <span class="swatch" style={{ background: hovered.colour }} /> {hovered.label}
            {estimate &&
              !session.info.still &&
              ` · score ${percent(estimate.score)} · 90% within ${millimetres(estimate.error_90)}`}
          </p>
        )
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
    <label class="row muted picker" title="The particle's rank by weight, and its share of the weight ([ and ])">
      Rank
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
  const { holds } = session.source;
  const kinds = KINDS.filter(({ value }) => holds?.kinds.includes(value) ?? true);
  const modes = MODES.filter(({ value }) => holds?.modes.includes(value) ?? true);
  const nextMode = modes[(modes.findIndex(({ value }) => value === mode) + 1) % modes.length]?.value;

  useShortcuts([
    ...kinds.map(({ value, label }, index) => ({
      key: `${index + 1}`,
      does: label,
      run: () => choose({ view: value }),
    })),
    ...(modes.length > 1 ? [{ key: "m", does: "The next mode", run: () => choose({ mode: nextMode }) }] : []),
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
        <Choices label="View" choices={kinds} chosen={[kind]} onPick={(view) => choose({ view })} />
        {kind !== "collage" && modes.length > 1 && (
          <>
            <span class="divider" />
            <Choices<Mode> label="Mode" choices={modes} chosen={[mode]} onPick={(mode) => choose({ mode })} />
          </>
        )}
        <span class="spacer" />
        {(kind === "3d" || place.crop.value) && (
          <IconButton icon="fit" label="Reset view" keys="0" onClick={resetView} />
        )}
      </div>
      <div class="stage">
        <Canvas session={session} />
        {kind !== "collage" && mode === "particle" && <ParticlePicker session={session} />}
      </div>
      <div class="bar layers">
        <Choices label="Layers" choices={offered} chosen={layers} onPick={toggle} />
      </div>
    </section>
  );
}
