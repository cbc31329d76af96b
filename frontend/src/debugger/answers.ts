import { useEffect, useRef, useState } from "preact/hooks";
import type { Answers, Asking } from "../source/source";
import { messageOf } from "../ui/hooks";
import type { Session } from "./session";

export interface Answered<Value> {
  /** The latest that came, so that a panel does not flash empty between two frames. */
  value?: Value;
  /** Whether it answers the present question. */
  fresh: boolean;
  problem?: string;
  /** Frames that the filter must go through again before it can answer. */
  replaying?: number;
}

/** Asks until the replay has got there, or until the answer is no longer wanted. */
export async function answerTo<Kind extends keyof Answers>(
  session: Session,
  question: Asking<Kind>,
  carryOn: (framesLeft: number) => boolean = () => true,
): Promise<Answers[Kind] | undefined> {
  for (;;) {
    const answer = await session.source.ask?.(question);
    if (!answer || !("frames_left" in answer)) return answer;
    if (!carryOn(answer.frames_left)) return undefined;
  }
}

/** One question at a time, and only the newest. A new `version` asks the same again. */
export function useAnswer<Kind extends keyof Answers>(
  session: Session,
  question: Asking<Kind> | undefined | false,
  version?: unknown,
): Answered<Answers[Kind]> {
  const key = question ? JSON.stringify([question, version]) : undefined;
  const [state, setState] = useState<Omit<Answered<Answers[Kind]>, "fresh"> & { key?: string }>({});
  const turn = useRef(Promise.resolve());
  useEffect(() => {
    let wanted = true;
    const carryOn = (replaying: number) => {
      if (wanted) setState(({ value }) => ({ value, replaying }));
      return wanted;
    };
    turn.current = turn.current.then(async () => {
      if (!wanted || !question) return;
      await answerTo(session, question, carryOn).then(
        (value) => wanted && setState({ key, value }),
        (error) => wanted && setState({ key, problem: messageOf(error) }),
      );
    });
    return () => {
      wanted = false;
    };
  }, [key]);
  const fresh = key !== undefined && state.key === key;
  return {
    value: state.value,
    fresh,
    problem: fresh ? state.problem : undefined,
    replaying: key ? state.replaying : 0,
  };
}
