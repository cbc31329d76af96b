import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../ui/hooks";

/** One request at a time, and then the newest. Each answer shows, so that a plot keeps moving under a drag. */
export function useLatest<Value>(key: string, load: () => Promise<Value>) {
  const [state, setState] = useState<{ key?: string; value?: Value; problem?: string }>({});
  const turn = useRef(Promise.resolve());
  useLayoutEffect(() => {
    let wanted = true;
    turn.current = turn.current.then(async () => {
      if (!wanted) return;
      await load().then(
        (value) => setState({ key, value }),
        (error) => setState(({ value }) => ({ key, value, problem: messageOf(error) })),
      );
    });
    return () => {
      wanted = false;
    };
  }, [key]);
  return { value: state.value, problem: state.problem, fresh: state.key === key };
}
