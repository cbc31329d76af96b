import { useShortcuts } from "../../shell/keys";

const ZOOM = 1.4;

/** What the wheel and dragging do, from the keyboard. `move` gets steps to the right and down. */
export function useViewKeys(verb: string, zoom: (factor: number) => void, move: (right: number, down: number) => void) {
  useShortcuts([
    { key: "+", does: "Zoom in", run: () => zoom(ZOOM) },
    { key: "-", does: "Zoom out", run: () => zoom(1 / ZOOM) },
    { key: "j", does: `${verb} left`, run: () => move(-1, 0) },
    { key: "l", does: `${verb} right`, run: () => move(1, 0) },
    { key: "i", does: `${verb} up`, run: () => move(0, -1) },
    { key: "k", does: `${verb} down`, run: () => move(0, 1) },
  ]);
}
