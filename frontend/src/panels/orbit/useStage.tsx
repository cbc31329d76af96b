import type { RefObject } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import type { Point } from "../../debugger/place";
import { useSize } from "../../ui/hooks";
import { useViewKeys } from "../viewport/viewKeys";
import { Stage } from "./stage";

const KEY_RADIANS = Math.PI / 18;

/** A stage that fills a canvas and turns with the keys. It is null where the browser has no WebGL. */
export function useStage(canvas: RefObject<HTMLCanvasElement | null>, onOrbit: (eye: Point, target: Point) => void) {
  const size = useSize(canvas);
  const [stage, setStage] = useState<Stage | null>();
  useLayoutEffect(() => {
    try {
      const made = new Stage(canvas.current as HTMLCanvasElement, onOrbit);
      setStage(made);
      return () => made.dispose();
    } catch {
      setStage(null);
    }
  }, []);
  useLayoutEffect(() => stage?.resize(size), [stage, size]);
  useViewKeys(
    "Orbit",
    (factor) => stage?.zoom(factor),
    (right, down) => stage?.turn(right * KEY_RADIANS, down * KEY_RADIANS),
  );
  return { stage, size };
}

export function NoWebGl() {
  return (
    <p class="empty">
      The 3D view needs WebGL. Turn on graphics acceleration in the browser's settings, or export this view as a figure.
    </p>
  );
}
