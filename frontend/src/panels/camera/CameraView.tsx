import { useRef } from "preact/hooks";
import { adjust, place, toggleSelected } from "../../debugger/place";
import type { Session, Shown } from "../../debugger/session";
import { Picture, placementOf, wholeOf } from "../../paint/Picture";
import { pick } from "../../paint/strokes";
import { useShortcuts } from "../../shell/keys";
import { clamp } from "../../ui/numbers";

const ZOOM = { least: 0.5, most: 40, key: 1.4, wheel: 0.002 };
const CLICK_PIXELS = 4;

/** The frame with its overlay. The wheel zooms about the pointer, dragging pans, and a click selects. */
export function CameraView({ session, shown: { view, photo } }: { session: Session; shown: Shown }) {
  const dragged = useRef(0);
  const crop = () => place.crop.value ?? wholeOf(view.camera);
  const placement = (canvas: Element) => placementOf(crop(), canvas.getBoundingClientRect());

  function zoom(wanted: number, about?: [number, number]) {
    const [left, top, right, bottom] = crop();
    const now = view.camera.width / (right - left);
    const factor = clamp(now * wanted, ZOOM.least, ZOOM.most) / now;
    const [x, y] = about ?? [(left + right) / 2, (top + bottom) / 2];
    adjust({
      crop: [x + (left - x) / factor, y + (top - y) / factor, x + (right - x) / factor, y + (bottom - y) / factor],
    });
  }

  function objectAt(canvas: Element, event: MouseEvent) {
    const { scale, x, y } = placement(canvas);
    const at = (index: number) => (view.drawing.segments[index] as number) * scale;
    return pick(view.drawing, (end) => [at(2 * end) + x, at(2 * end + 1) + y], event.offsetX, event.offsetY);
  }

  useShortcuts([
    { key: "+", does: "Zoom in", run: () => zoom(ZOOM.key) },
    { key: "-", does: "Zoom out", run: () => zoom(1 / ZOOM.key) },
  ]);

  return (
    <Picture
      label="The camera's view, with the believed boxes"
      camera={view.camera}
      drawing={view.drawing}
      photo={photo}
      crop={place.crop.value}
      highlight={session.highlighted.value}
      style={{ cursor: session.hovered.value ? "pointer" : "grab" }}
      onWheel={(event) => {
        event.preventDefault();
        const { scale, x, y } = placement(event.currentTarget);
        zoom(Math.exp(-event.deltaY * ZOOM.wheel), [(event.offsetX - x) / scale, (event.offsetY - y) / scale]);
      }}
      onPointerDown={(event) => {
        dragged.current = 0;
        event.currentTarget.setPointerCapture(event.pointerId);
      }}
      onPointerMove={(event) => {
        const { currentTarget: canvas, movementX, movementY } = event;
        if (!canvas.hasPointerCapture(event.pointerId)) {
          session.hovered.value = objectAt(canvas, event);
          return;
        }
        dragged.current += Math.hypot(movementX, movementY);
        const { scale } = placement(canvas);
        if (dragged.current > CLICK_PIXELS)
          adjust({ crop: crop().map((edge, side) => edge - (side % 2 ? movementY : movementX) / scale) });
      }}
      onPointerLeave={() => {
        session.hovered.value = undefined;
      }}
      onClick={(event) => {
        const name = objectAt(event.currentTarget, event);
        if (dragged.current <= CLICK_PIXELS && (name || place.selected.value)) toggleSelected(name);
      }}
      onDblClick={() => adjust({ crop: null })}
    />
  );
}
