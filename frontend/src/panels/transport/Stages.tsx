import type { Player } from "../../debugger/player";
import type { Session } from "../../debugger/session";
import { IconButton } from "../../ui/Icon";

// A model names its own stages; one that is not listed here gets the general hint alone.
const MEANINGS: Record<string, string> = {
  predict: "Each particle moves on by the dynamics, before this frame's detections are seen.",
  weigh: "Each particle is weighted by how well it explains this frame's detections.",
  resample: "If few particles hold most of the weight, heavy ones are copied and light ones dropped.",
  settle: "The table and what rests on what are inferred, and those contacts correct the poses.",
  rejuvenate: "A sweep of moves that change poses and what rests on what, and leave the posterior as it is.",
};

/** Consecutive stages of one name, such as the sweeps of "rejuvenate", share a button. */
function grouped(stages: string[]) {
  const groups: { name: string; first: number; count: number }[] = [];
  for (const [index, name] of stages.entries()) {
    const last = groups.at(-1);
    if (last?.name === name) last.count++;
    else groups.push({ name, first: index, count: 1 });
  }
  return groups;
}

export function MoveStepper({ session, player }: { session: Session; player: Player }) {
  const { move = null, moves = 0 } = session.shown.value?.view ?? {};
  return (
    <fieldset class="choices moves" aria-label="Move">
      <IconButton icon="previous" label="Previous move" keys="," onClick={() => player.stepMove(-1)} />
      <span
        class={move === null ? "term muted" : "term"}
        title="A single move is one proposal, to one object, in every particle"
      >
        {move === null ? "move" : `move ${move + 1}/${moves}`}
      </span>
      <IconButton icon="next" label="Next move" keys="." onClick={() => player.stepMove(1)} />
    </fieldset>
  );
}

export function Stages({ session, player }: { session: Session; player: Player }) {
  const stages = session.stages.value;
  const current = session.stage.value ?? stages.length - 1;
  return (
    <fieldset class="choices stages" aria-label="Stage">
      <IconButton icon="previous" label="Previous stage" keys="Shift+←" onClick={() => player.stepStage(-1)} />
      {grouped(stages).map(({ name, first, count }) => {
        const isCurrent = first <= current && current < first + count;
        const target = isCurrent && current + 1 < first + count ? current + 1 : first;
        return (
          <button
            key={first}
            type="button"
            aria-pressed={isCurrent}
            title={MEANINGS[name] ?? `The belief after the stage "${name}".`}
            onClick={() => player.seek(session.index.value, target)}
          >
            {name}
            {count > 1 && ` ${isCurrent ? current - first + 1 : 0}/${count}`}
          </button>
        );
      })}
      <IconButton icon="next" label="Next stage" keys="Shift+→" onClick={() => player.stepStage(1)} />
    </fieldset>
  );
}
