import { useLayoutEffect, useRef } from "preact/hooks";
import type { AnnotatedLane } from "../api/messages";
import { cleared } from "../paint/Picture";
import { theme, themeColour } from "../shell/theme";
import { useSize } from "../ui/hooks";
import { clamp } from "../ui/numbers";

// A bar is at full height for an error of either size. A root keeps small errors visible.
const FULL_METRES = 0.15;
const FULL_RADIANS = Math.PI / 2;

interface Props {
  lane: AnnotatedLane;
  frameCount: number;
  place: number;
  /** The selected places, if they are in this lane. */
  span?: [number, number];
  onPick(place: number, extend: boolean): void;
}

/** One object's detections over time: a bar for each, as high as it is far off. */
export function Lane({ lane, frameCount, place, span, onPick }: Props) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const size = useSize(canvas);
  useLayoutEffect(() => {
    const context = cleared(canvas.current, size);
    if (!context) return;
    const step = size.width / frameCount;
    for (const flag of [1, 0]) {
      context.fillStyle = themeColour(flag ? "danger" : "muted");
      lane.places.forEach((at, row) => {
        if (lane.outliers[row] !== flag) return;
        const share = Math.max((lane.distances[row] ?? 0) / FULL_METRES, (lane.turns[row] ?? 0) / FULL_RADIANS);
        const height = (size.height - 6) * clamp(Math.sqrt(share), 0.06, 1);
        const width = Math.max(step - (step > 4 ? 1 : 0), 1);
        context.fillRect(at * step, size.height - 5 - height, width, height);
        if (flag) context.fillRect(at * step, size.height - 3, Math.max(step, 1), 3); // so not by colour alone
      });
    }
  }, [lane, frameCount, size, theme.value]);

  function pick(event: PointerEvent, extend: boolean) {
    onPick(clamp(Math.floor((event.offsetX / size.width) * frameCount), 0, frameCount - 1), extend);
  }

  const between = (first: number, last: number) => ({
    left: `${(100 * first) / frameCount}%`,
    width: `${(100 * (last - first + 1)) / frameCount}%`,
  });
  return (
    <div class="flag-lane">
      <canvas
        ref={canvas}
        class="picture"
        role="img"
        aria-label={`Detections of ${lane.object.label} over time`}
        onPointerDown={(event) => {
          event.currentTarget.setPointerCapture(event.pointerId);
          pick(event, event.shiftKey);
        }}
        onPointerMove={(event) => event.currentTarget.hasPointerCapture(event.pointerId) && pick(event, true)}
      />
      {span && <i class="selection" style={between(...span)} />}
      <i class="cursor" style={{ left: `${(100 * (place + 0.5)) / frameCount}%` }} />
    </div>
  );
}
