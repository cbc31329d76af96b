import type { Player } from "../../debugger/player";
import type { Session } from "../../debugger/session";
import { useShortcuts } from "../../shell/keys";
import { CommittedInput } from "../../ui/CommittedInput";
import { IconButton } from "../../ui/Icon";
import { count } from "../../ui/numbers";
import { MoveStepper, Stages } from "./Stages";
import "./transport.css";

const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4, 8];

interface Props {
  session: Session;
  player: Player;
}

function FrameField({ session, player }: Props) {
  const { frames, times } = session.info;
  const index = session.index.value;
  return (
    <label class="row frame-field" for="frame">
      Frame
      <CommittedInput
        id="frame"
        type="number"
        value={frames[index]}
        onFocus={() => player.pause()}
        onCommit={(text) => text && player.seek(session.indexOf(Number(text)))}
      />
      <span class="muted" title="Frames go by the source's own ids">
        / {frames.at(-1)}
      </span>
      <span class="muted seconds">{((times[index] ?? 0) - (times[0] ?? 0)).toFixed(2)} s</span>
    </label>
  );
}

function Computation({ session, player }: Props) {
  const { done, running } = session.progress.value;
  const total = session.info.frames.length;
  if (done >= total && !running) return <span class="computation clip muted">{count(total, "frame")} filtered</span>;
  return (
    <div class="computation row">
      <span class="clip muted">
        {running ? "Filtering" : "Stopped at"} {done.toLocaleString("en")} of {total.toLocaleString("en")}
      </span>
      <progress max={total} value={done} aria-label="Frames filtered" />
      {session.source.filter && (running || session.info.resumable) && (
        <button
          type="button"
          class="outlined"
          onClick={() => {
            if (!running) return session.runTo(total);
            player.pause();
            session.cancel();
          }}
        >
          {running ? "Cancel" : "Run to the end"}
        </button>
      )}
    </div>
  );
}

export function Transport({ session, player }: Props) {
  const hasStages = session.info.stages.length > 1;
  const hasMoves = session.hasMoves.value && session.source.ask !== undefined;
  useShortcuts([
    { key: "Space", does: "Play or pause", run: () => player.toggle() },
    { key: "ArrowLeft", does: "Previous frame", run: () => player.stepFrame(-1) },
    { key: "ArrowRight", does: "Next frame", run: () => player.stepFrame(1) },
    ...(hasStages
      ? [
          { key: "Shift+ArrowLeft", does: "Previous stage", run: () => player.stepStage(-1) },
          { key: "Shift+ArrowRight", does: "Next stage", run: () => player.stepStage(1) },
        ]
      : []),
    ...(hasMoves
      ? [
          { key: ",", does: "Previous move", run: () => player.stepMove(-1) },
          { key: ".", does: "Next move", run: () => player.stepMove(1) },
        ]
      : []),
    { key: "p", does: "Previous detections", run: () => player.stepDetection(-1) },
    { key: "n", does: "Next detections", run: () => player.stepDetection(1) },
    { key: "Home", does: "First frame", run: () => player.seek(0) },
    { key: "End", does: "Last frame", run: () => player.seek(player.last) },
  ]);
  const playing = player.playing.value;
  return (
    <div class="bar transport">
      <fieldset class="choices" aria-label="Playback">
        <IconButton icon="first" label="First frame" keys="Home" onClick={() => player.seek(0)} />
        <IconButton icon="previous" label="Previous frame" keys="←" onClick={() => player.stepFrame(-1)} />
        <IconButton
          icon={playing ? "pause" : "play"}
          label={playing ? "Pause" : "Play"}
          keys="Space"
          onClick={() => player.toggle()}
        />
        <IconButton icon="next" label="Next frame" keys="→" onClick={() => player.stepFrame(1)} />
        <IconButton icon="last" label="Last frame" keys="End" onClick={() => player.seek(player.last)} />
      </fieldset>
      <select
        aria-label="Speed"
        title="Speed of playback"
        value={player.speed.value}
        onChange={(event) => {
          player.speed.value = Number(event.currentTarget.value);
        }}
      >
        {SPEEDS.map((speed) => (
          <option key={speed} value={speed}>
            {speed}×
          </option>
        ))}
      </select>
      <FrameField session={session} player={player} />
      {hasStages && (
        <>
          <span class="divider" />
          <Stages session={session} player={player} />
        </>
      )}
      {hasMoves && (
        <>
          <span class="divider" />
          <MoveStepper session={session} player={player} />
        </>
      )}
      {session.info.why_no_replay && (
        <span class="term muted" title={session.info.why_no_replay}>
          No stages
        </span>
      )}
      <span class="spacer" />
      <Computation session={session} player={player} />
    </div>
  );
}
