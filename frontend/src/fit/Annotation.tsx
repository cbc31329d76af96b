/** Section 5.1 of the thesis: outlier flags for each frame, and one structure for the scene. */
import { useState } from "preact/hooks";
import type { AnnotatedLane, AnnotationSheet, FitScene } from "../api/messages";
import { change } from "../datasets/choice";
import { Picture } from "../paint/Picture";
import { withoutFolders } from "../scenes/withoutFolders";
import { useShortcuts } from "../shell/keys";
import { route } from "../shell/route";
import { IconButton } from "../ui/Icon";
import { clamp, count, figure, millimetres, percent } from "../ui/numbers";
import { Lane } from "./Lane";
import { flagsAsTheyAre, usePicture, useSheet } from "./sheet";

type Editor = ReturnType<typeof useSheet>;

export function Annotation({ scene, onSaved }: { scene: FitScene; onSaved(): void }) {
  const editor = useSheet(scene, onSaved);
  const first = editor.sheet?.lanes[0];
  if (editor.sheet && first) return <Desk scene={scene} editor={editor} sheet={editor.sheet} first={first} />;
  return (
    <div class="panel empty">
      {editor.problem ? (
        <p class="problem" role="alert">
          {withoutFolders(editor.problem)}
        </p>
      ) : (
        <>
          <p role="status">Suggesting outliers and a structure…</p>
          <progress aria-label="Suggesting" />
        </>
      )}
    </div>
  );
}

function Support({ lane, sheet, editor }: { lane: AnnotatedLane; sheet: AnnotationSheet; editor: Editor }) {
  const { name, label } = lane.object;
  const resting = (parent: string) => ({ supports: [{ name, parent }] });
  const others = sheet.lanes
    .map(({ object }) => object)
    .filter((other) => other.name !== name && other.name !== "table");
  const isListed = ["table", "world", ...others.map((other) => other.name)].includes(lane.support);
  return (
    <select
      aria-label={`What ${label} rests on`}
      value={lane.support}
      onChange={({ currentTarget }) => editor.edit(resting(currentTarget.value), resting(lane.support))}
    >
      <option value="table">the table</option>
      {others.map((other) => (
        <option key={other.name} value={other.name}>
          {other.label}
        </option>
      ))}
      {!isListed && <option>{lane.support}</option>}
      <option value="world" title="It floats, or rests on something that is not detected">
        nothing seen
      </option>
    </select>
  );
}

function verdictOn(lane: AnnotatedLane, place: number): string {
  const row = lane.places.indexOf(place);
  if (row < 0) return "missed";
  const off = `${millimetres(lane.distances[row] ?? 0)} and ${figure(((lane.turns[row] ?? 0) * 180) / Math.PI)}° from the mean`;
  return `${lane.outliers[row] ? "outlier" : "inlier"}, ${off}`;
}

interface DeskProps {
  scene: FitScene;
  editor: Editor;
  sheet: AnnotationSheet;
  first: AnnotatedLane;
}

function Desk({ scene, editor, sheet, first }: DeskProps) {
  const { frames, lanes, photos } = sheet;
  const asked = frames.indexOf(Number(route.value.params.frame ?? Number.NaN));
  const place = asked < 0 ? (photos[0] ?? 0) : asked;
  const lane = lanes.find(({ object }) => object.name === route.value.params.object) ?? first;
  const [anchor, setAnchor] = useState<number>();
  const span: [number, number] = [Math.min(anchor ?? place, place), Math.max(anchor ?? place, place)];
  const chosen = lane.places.filter((at) => at >= span[0] && at <= span[1]).length;
  const { shown, problem } = usePicture(scene, sheet, place);

  function moveTo(to: number | undefined, extend = false, { object } = lane) {
    if (to === undefined) return;
    setAnchor(extend ? (anchor ?? place) : undefined);
    change({ frame: `${frames[clamp(to, 0, frames.length - 1)]}`, object: object.name });
  }

  function mark(outlier: boolean) {
    if (chosen === 0) return;
    const [first = 0, last = 0] = span.map((at) => frames[at]);
    editor.edit({ flags: [{ name: lane.object.name, first, last, outlier }] }, flagsAsTheyAre(sheet, lane, ...span));
  }

  const nextChange = () => {
    const { places, outliers } = lane;
    moveTo(places.find((at, row) => at > place && row > 0 && outliers[row] !== outliers[row - 1]));
  };
  const nextPhoto = () => moveTo(photos.find((at) => at > place) ?? photos[0]);
  const otherLane = (by: number) => moveTo(place, false, lanes.at((lanes.indexOf(lane) + by) % lanes.length));
  useShortcuts([
    { key: "ArrowLeft", does: "Previous frame", run: () => moveTo(place - 1) },
    { key: "ArrowRight", does: "Next frame", run: () => moveTo(place + 1) },
    { key: "Shift+ArrowLeft", does: "Select back to the frame before", run: () => moveTo(place - 1, true) },
    { key: "Shift+ArrowRight", does: "Select on to the next frame", run: () => moveTo(place + 1, true) },
    { key: "Home", does: "First frame", run: () => moveTo(0) },
    { key: "End", does: "Last frame", run: () => moveTo(frames.length) },
    { key: "ArrowUp", does: "The object above", run: () => otherLane(-1) },
    { key: "ArrowDown", does: "The object below", run: () => otherLane(1) },
    { key: "n", does: "Where the object's flag next changes", run: nextChange },
    { key: "p", does: "Next frame with a photo", run: nextPhoto },
    { key: "o", does: "Mark the selection as outliers", run: () => mark(true) },
    { key: "i", does: "Mark the selection as inliers", run: () => mark(false) },
    { key: "z", does: "Undo", run: editor.undo },
  ]);

  return (
    <section class="annotation panel">
      <div class="bar">
        <h2 class="clip">{scene.name}</h2>
        <p class={editor.problem ? "spacer problem" : "spacer muted"} role="status" title={sheet.file ?? undefined}>
          {editor.problem
            ? `Not saved. ${editor.problem}`
            : !sheet.file
              ? "These are suggestions. Correct them, or accept them as they are."
              : editor.isBusy
                ? "Saving…"
                : "Saved in the workspace."}
        </p>
        {!sheet.file && (
          <button type="button" class="primary" onClick={() => editor.edit({})}>
            Accept the suggestions
          </button>
        )}
      </div>
      {sheet.notices.map((notice) => (
        <p key={notice} class="notice">
          {notice}
        </p>
      ))}
      <div class="viewport">
        {shown && (
          <>
            <Picture
              label="The frame, with its detections and the mean of each object's inliers"
              camera={shown.camera}
              drawing={shown.drawing}
              photo={shown.image}
              highlight={lane.object.name}
            />
            <p class="caption">
              Frame {frames[shown.place]} · {lane.object.label}: {verdictOn(lane, shown.place)}
            </p>
            <p class="caption named">Solid: the mean of the inliers. Dashed: this frame's detection.</p>
          </>
        )}
        {problem && <p class="empty problem">{problem}</p>}
      </div>
      <div class="bar marking">
        <IconButton icon="previous" label="Previous frame" keys="←" onClick={() => moveTo(place - 1)} />
        <IconButton icon="next" label="Next frame" keys="→" onClick={() => moveTo(place + 1)} />
        {photos.length > 0 && photos.length < frames.length && (
          <button type="button" class="outlined" title="Only some frames have one (P)" onClick={nextPhoto}>
            Next photo
          </button>
        )}
        <span class="spacer muted">
          Drag along a lane to select. Taller bars are farther off; red ones are outliers.
        </span>
        <span>{count(chosen, "detection")}:</span>
        <button
          type="button"
          class="outlined"
          disabled={!chosen}
          title="Mark them as outliers (O)"
          onClick={() => mark(true)}
        >
          Outlier
        </button>
        <button
          type="button"
          class="outlined"
          disabled={!chosen}
          title="Mark them as inliers (I)"
          onClick={() => mark(false)}
        >
          Inlier
        </button>
        <IconButton icon="undo" label="Undo" keys="Z" disabled={!editor.canUndo} onClick={editor.undo} />
      </div>
      <div class="flag-lanes">
        {lanes.map((each) => (
          <div key={each.object.name} class="row">
            <button type="button" aria-pressed={each === lane} onClick={() => moveTo(place, false, each)}>
              <span class="swatch" style={{ background: each.object.colour }} />
              <span class="clip">{each.object.label}</span>
            </button>
            <span class="muted">on</span>
            <Support lane={each} sheet={sheet} editor={editor} />
            <Lane
              lane={each}
              frameCount={frames.length}
              place={place}
              span={each === lane ? span : undefined}
              onPick={(to, extend) => moveTo(to, extend, each)}
            />
            <span class="muted outlier-share" title="The share of its detections that are outliers">
              {percent(each.outliers.reduce((sum, flag) => sum + flag, 0) / each.outliers.length)}
            </span>
          </div>
        ))}
      </div>
    </section>
  );
}
