import { useLayoutEffect, useRef } from "preact/hooks";
import type { FrameView, Orbit } from "../../api/messages";
import { adjust, place, toggleSelected } from "../../debugger/place";
import type { Session } from "../../debugger/session";
import { NoWebGl, useStage } from "./useStage";

const CLICK_PIXELS = 4;

export function OrbitView({ session, view, orbit }: { session: Session; view: FrameView; orbit: Orbit }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const pressed = useRef({ x: 0, y: 0 });
  const { stage } = useStage(canvas, (eye, target) => adjust({ eye, target }));
  const [eye, target, highlight] = [place.eye.value, place.target.value, session.highlighted.value];

  useLayoutEffect(() => stage?.show(view.drawing, highlight), [stage, view.drawing, highlight]);
  // The suggested orbit follows the objects. It is taken once and kept in the URL, so the view holds still in playback.
  useLayoutEffect(() => {
    stage?.look(orbit, eye ?? orbit.eye, target ?? orbit.target);
    if (!eye && view.objects.length > 0) adjust({ eye: orbit.eye, target: orbit.target });
  }, [stage, eye, target, view.objects.length > 0]);

  if (stage === null) return <NoWebGl />;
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
