import { useState } from "preact/hooks";
import type { RoomPicture } from "../api/messages";
import { CommittedInput } from "../ui/CommittedInput";
import { useTask } from "../ui/hooks";
import { IconButton } from "../ui/Icon";
import type { Keeper } from "./keeper";
import { resetView } from "./RoomView";

const AXES = ["+y", "+z", "+x", "-y", "-z", "-x"];
const [LEAST_SCALE, MOST_SCALE] = [1e-6, 1e6];
const metres = (length: number) => `${Number(length.toPrecision(length < 10 ? 2 : 3)).toLocaleString("en")} m`;

interface Props {
  keeper: Keeper;
  picture: RoomPicture;
}

function reframe(keeper: Keeper, changes: { scale?: number; up?: string }) {
  keeper.change({ ...keeper.labelling.value, ...changes });
  resetView();
}

/** The scale and up axis of a modeller's file. A scene file states its own. */
export function FrameControls({ keeper, picture }: Props) {
  if (picture.up === null) return null;
  const setScale = (scale: number) => scale >= LEAST_SCALE && scale <= MOST_SCALE && reframe(keeper, { scale });
  return (
    <>
      <label
        class="row"
        for="room-scale"
        title="Multiplies the file's lengths. A grammar judges by size, so this matters"
      >
        Scale
        <CommittedInput
          type="text"
          id="room-scale"
          value={keeper.labelling.value.scale ?? 1}
          onCommit={(text) => setScale(Number(text))}
        />
      </label>
      <label class="row" title="The file's axis that points at the ceiling">
        Up
        <select value={picture.up} onChange={({ currentTarget }) => reframe(keeper, { up: currentTarget.value })}>
          {AXES.map((axis) => (
            <option key={axis}>{axis}</option>
          ))}
        </select>
      </label>
      <span class="muted room-height">{metres(picture.height)} high</span>
    </>
  );
}

function ScaleDoubt({ keeper, picture: { suggested_scale: scale, height, has_unit } }: Props) {
  if (keeper.labelling.value.scale != null || (has_unit && !scale)) return null;
  return (
    <p class="room-banner row" role="status">
      <span class="spacer">
        {has_unit ? "By its file's unit" : "Its file states no unit. In metres"} this room is {metres(height)} high.
        {scale && " A grammar judges by size, so it would mislabel it."}
      </span>
      {scale && (
        <button type="button" class="primary" onClick={() => reframe(keeper, { scale })}>
          Scale by {scale}, to {metres(height * scale)}
        </button>
      )}
      <button type="button" class="outlined" onClick={() => reframe(keeper, { scale: 1 })}>
        It is right
      </button>
    </p>
  );
}

function SavingTrouble({ keeper }: { keeper: Keeper }) {
  const [saving, task] = [keeper.saving.value, useTask()];
  if ("problem" in saving)
    return (
      <p class="room-banner problem" role="alert">
        Not saved yet. {saving.problem} Your changes are kept in this tab, which goes on trying.
      </p>
    );
  if (saving.state !== "conflict") return null;
  return (
    <p class="room-banner row" role="alert">
      <span class="spacer problem">
        {task.problem ??
          "Not saved: another tab changed this room's labels. Choose which to keep; Undo brings back the other."}
      </span>
      <button type="button" class="outlined" onClick={() => task.start(() => keeper.settle("theirs"))}>
        Load the other's
      </button>
      <button type="button" class="outlined" onClick={() => task.start(() => keeper.settle("mine"))}>
        Keep these
      </button>
    </p>
  );
}

export function Banners({ keeper, picture }: Props) {
  const [dismissed, setDismissed] = useState<string[]>([]);
  const notices = [...keeper.notices.value, ...picture.notices].filter((notice) => !dismissed.includes(notice));
  return (
    <>
      <SavingTrouble keeper={keeper} />
      <ScaleDoubt keeper={keeper} picture={picture} />
      {notices.map((notice) => (
        <p key={notice} class="room-banner row" role="status">
          <span class="spacer">{notice.replace(keeper.room, picture.name)}</span>
          <IconButton icon="close" label="Dismiss" onClick={() => setDismissed([...dismissed, notice])} />
        </p>
      ))}
    </>
  );
}
