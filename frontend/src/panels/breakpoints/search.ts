import { useState } from "preact/hooks";
import type { Breakpoint } from "../../api/messages";
import { answerTo } from "../../debugger/answers";
import { choose, place } from "../../debugger/place";
import type { Player } from "../../debugger/player";
import type { Session } from "../../debugger/session";
import { useShortcuts } from "../../shell/keys";
import { useTask } from "../../ui/hooks";

const POLL_MS = 150;

export interface Condition {
  id: string;
  kind: Breakpoint["kind"];
  words: string;
  hint: string;
  bound?: { usual: number; unit: string; toBase: number };
}

export const CONDITIONS: Condition[] = [
  {
    id: "structure",
    kind: "structure",
    words: "The structure changes",
    hint: "An object's likeliest parent becomes another",
  },
  {
    id: "rejected",
    kind: "rejected",
    words: "A detection is rejected",
    hint: "The filter takes a detection for an outlier",
  },
  {
    id: "size",
    kind: "sample size",
    words: "The sample size falls below",
    hint: "How many equal particles the weighted ones are worth",
    bound: { usual: 5, unit: "particles", toBase: 1 },
  },
  {
    id: "error",
    kind: "error",
    words: "The position error passes",
    hint: "Against the ground truth",
    bound: { usual: 30, unit: "mm", toBase: 0.001 },
  },
];

/** From the URL, where they stand as `until=structure,error:30`: each set condition's bound, in the unit shown. */
export function setConditions(): Map<string, number | undefined> {
  const parts = (place.until.value ?? "structure").split(",").map((part) => part.split(":"));
  return new Map(
    CONDITIONS.flatMap(({ id, bound }) => {
      const part = parts.find(([name]) => name === id);
      return part ? [[id, bound && (Number(part[1]) > 0 ? Number(part[1]) : bound.usual)]] : [];
    }),
  );
}

/** Lives above the tabs, so that its key works, and a search goes on, whichever of them is open. */
export function useBreakpoints(session: Session, player: Player) {
  const task = useTask();
  const [outcomes, setOutcomes] = useState<{ frame?: number; name?: string | null; sentence: string }[]>([]);

  async function search(signal: AbortSignal) {
    const set = setConditions();
    const breakpoints = CONDITIONS.filter(({ id }) => set.has(id)).map(({ id, kind, bound }) => ({
      kind,
      bound: bound && (set.get(id) ?? 0) * bound.toBase,
      name: place.only.value,
    }));
    if (breakpoints.length === 0) throw new Error("Tick a condition first.");
    const start = session.index.value;
    player.pause();
    for (let after = start, summoned = false; !signal.aborted; summoned = true) {
      const { done, total, running } = await session.source.progress();
      const hit = await answerTo(session, { kind: "hit", breakpoints, after });
      if (signal.aborted) return;
      const isOver = done >= total || !session.info.resumable || (summoned && !running);
      if (hit || isOver) {
        const where = `from frame ${session.info.frames[start]} to ${done < total ? "where the filter stopped" : "the end"}`;
        const outcome = hit ?? { sentence: `No breakpoint is met ${where}.` };
        setOutcomes((earlier) => [
          outcome,
          ...earlier.filter(({ frame, sentence }) => frame !== undefined && sentence !== outcome.sentence),
        ]);
        return choose({
          tab: "breakpoints",
          ...(hit && { frame: hit.frame, stage: null, move: null, select: hit.name }),
        });
      }
      if (!summoned) await session.runTo(total);
      after = Math.max(after, done - 1);
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    }
  }

  const start = () => task.start(search);
  const isOffered = session.source.ask && !session.info.still;
  useShortcuts(isOffered ? [{ key: "b", does: "Run to the next breakpoint", run: start }] : []);
  return { ...task, start, outcomes };
}

export type Search = ReturnType<typeof useBreakpoints>;
