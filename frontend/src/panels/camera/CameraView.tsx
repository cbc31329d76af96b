import { useRef } from "preact/hooks";
import { adjust, place, toggleSelected } from "../../debugger/place";
import type { Session, Shown } from "../../debugger/session";
import { type Crop, Picture, placementOf, wholeOf } from "../../paint/Picture";
import { pick } from "../../paint/strokes";
import { useSize } from "../../ui/hooks";
import { clamp } from "../../ui/numbers";
import { useViewKeys } from "../viewport/viewKeys";

const ZOOM = { least: 0.5, most: 40, wheel: 0.002 };
const CLICK_PIXELS = 4;
const KEY_PIXELS = 60;

/** The frame with its overlay. The wheel zooms about the pointer, dragging pans, and a click selects. */
export function CameraView({ session, shown: { view, photo } }: { session: Session; shown: Shown }) {
  const element = useRef<HTMLDivElement>(null);
  const dragged = useRef(0);
  const screen = useSize(element);
  const placement = () => placementOf(place.crop.value ?? wholeOf(view.camera), screen);

  /** The crop is all that the panel shows, so an export of it is what is on screen. */
  function show(scale: number, x: number, y: number) {
    const crop: Crop = [-x / scale, -y / scale, (screen.width - x) / scale, (screen.height - y) / scale];
    adjust({ crop });
  }

  function zoom(wanted: number, aboutX = screen.width / 2, aboutY = screen.height / 2) {
    const { scale, x, y } = placement();
    const fitted = placementOf(wholeOf(view.camera), screen).scale;
    const factor = clamp(scale * wanted, ZOOM.least * fitted, ZOOM.most * fitted) / scale;
    show(scale * factor, aboutX + (x - aboutX) * factor, aboutY + (y - aboutY) * factor);
  }

  function drag(right: number, down: number) {
    const { scale, x, y } = placement();
    show(scale, x + right, y + down);
  }

  function objectAt({ offsetX, offsetY }: MouseEvent) {
    const { scale, x, y } = placement();
    const at = (index: number) => (view.drawing.segments[index] as number) * scale;
    return pick(view.drawing, (end) => [at(2 * end) + x, at(2 * end + 1) + y], offsetX, offsetY);
  }

  useViewKeys("Pan", zoom, (right, down) => drag(-right * KEY_PIXELS, -down * KEY_PIXELS));

  return (
    <div ref={element} class="picture">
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
          zoom(Math.exp(-event.deltaY * ZOOM.wheel), event.offsetX, event.offsetY);
        }}
        onPointerDown={(event) => {
          dragged.current = 0;
          event.currentTarget.setPointerCapture(event.pointerId);
        }}
        onPointerMove={(event) => {
          if (!event.currentTarget.hasPointerCapture(event.pointerId)) {
            session.hovered.value = objectAt(event);
            return;
          }
          dragged.current += Math.hypot(event.movementX, event.movementY);
          if (dragged.current > CLICK_PIXELS) drag(event.movementX, event.movementY);
        }}
        onPointerLeave={() => {
          session.hovered.value = undefined;
        }}
        onClick={(event) => {
          const name = objectAt(event);
          if (dragged.current <= CLICK_PIXELS && (name || place.selected.value)) toggleSelected(name);
        }}
        onDblClick={() => adjust({ crop: null })}
      />
    </div>
  );
}
