import type { RefObject } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { Silence } from "../api/http";

const RETRY_MS = 1500;

export interface Size {
  width: number;
  height: number;
}

export function useSize(element: RefObject<Element | null>): Size {
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => entry && setSize(entry.contentRect));
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, [element]);
  return size;
}

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

/** Loads again whenever `key` changes or a silent server may be back, and never shows an earlier key's answer. */
export function useLoaded<Value>(key: string, load: () => Promise<Value>): { value?: Value; problem?: string } {
  const [state, setState] = useState<{ key?: string; value?: Value; problem?: string }>({});
  useEffect(() => {
    let wanted = true;
    const attempt = () =>
      load().then(
        (value) => wanted && setState({ key, value }),
        (error) => {
          if (wanted) setState({ key, problem: messageOf(error) });
          if (error instanceof Silence) setTimeout(() => wanted && attempt(), RETRY_MS);
        },
      );
    attempt();
    return () => {
      wanted = false;
    };
  }, [key]);
  return state.key === key ? state : {};
}

/** Work that the user starts and may cancel. Leaving the screen cancels it too. */
export function useTask() {
  const [running, setRunning] = useState<AbortController>();
  const [problem, setProblem] = useState<string>();
  useEffect(() => () => running?.abort(), [running]);

  async function start(work: (signal: AbortSignal) => Promise<void>) {
    const controller = new AbortController();
    setRunning(controller);
    setProblem(undefined);
    await work(controller.signal).catch((error) => controller.signal.aborted || setProblem(messageOf(error)));
    setRunning((current) => (current === controller ? undefined : current));
  }

  return { start, problem, busy: running !== undefined, cancel: () => setRunning(undefined) };
}
