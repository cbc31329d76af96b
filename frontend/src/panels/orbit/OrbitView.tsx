import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { FrameView, Orbit } from "../../api/messages";
import { adjust, place, toggleSelected } from "../../debugger/place";
import type { Session } from "../../debugger/session";
import { useSize } from "../../ui/hooks";
import { useViewKeys } from "../viewport/viewKeys";
import { Stage } from "./stage";

const CLICK_PIXELS = 4;
const KEY_RADIANS = Math.PI / 18;

export function OrbitView({ session, view, orbit }: { session: Session; view: FrameView; orbit: Orbit }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const pressed = useRef({ x: 0, y: 0 });
  const size = useSize(canvas);
  const [stage, setStage] = useState<Stage | null>();
  const [eye, target, highlight] = [place.eye.value, place.target.value, session.highlighted.value];

  useLayoutEffect(() => {
    try {
      const made = new Stage(canvas.current as HTMLCanvasElement, (eye, target) => adjust({ eye, target }));
      setStage(made);
      return () => made.dispose();
    } catch {
      setStage(null);
    }
  }, []);
  useLayoutEffect(() => stage?.resize(size), [stage, size]);
  useLayoutEffect(() => stage?.show(view.drawing, highlight), [stage, view.drawing, highlight]);
  // The suggested orbit follows the objects. It is taken once and kept in the URL, so the view holds still in playback.
  useLayoutEffect(() => {
    stage?.look(orbit, eye ?? orbit.eye, target ?? orbit.target);
    if (!eye && view.objects.length > 0) adjust({ eye: orbit.eye, target: orbit.target });
  }, [stage, eye, target, view.objects.length > 0]);

  useViewKeys(
    "Orbit",
    (factor) => stage?.zoom(factor),
    (right, down) => stage?.turn(right * KEY_RADIANS, down * KEY_RADIANS),
  );

  if (stage === null)
    return (
      <p class="empty">
        The 3D view needs WebGL. Turn on graphics acceleration in the browser's settings, or export this view as a
        figure.
      </p>
    );
  return (
    <canvas
      ref={canvas}
      class="picture orbit"
      role="img"
      aria-label="The believed boxes in 3D, with the camera and its viewing rays"
      onPointerDown={({ x, y }) => {
        pressed.current = { x, y };
      }}
      onPointerMove={({ buttons, offsetX, offsetY }) => {
        if (!buttons) session.hovered.value = stage?.objectAt(view.drawing, offsetX, offsetY);
      }}
      onPointerLeave={() => {
        session.hovered.value = undefined;
      }}
      onClick={({ x, y, offsetX, offsetY }) => {
        const name = stage?.objectAt(view.drawing, offsetX, offsetY);
        const isClick = Math.hypot(x - pressed.current.x, y - pressed.current.y) <= CLICK_PIXELS;
        if (isClick && (name || place.selected.value)) toggleSelected(name);
      }}
    />
  );
}
