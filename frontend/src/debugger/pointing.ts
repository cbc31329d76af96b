import { toggleSelected } from "./place";
import type { Session } from "./session";

/** The props of anything that stands for an object, so that hovering or selecting it does so in every panel. */
export function standsFor(session: Session, name: string) {
  if (name === "world") return {};
  const hover = (hovered?: string) => () => {
    session.hovered.value = hovered;
  };
  return {
    "data-object": name,
    "data-highlighted": session.highlighted.value === name,
    onPointerEnter: hover(name),
    onPointerLeave: hover(),
    onClick(event: Event) {
      event.stopPropagation();
      toggleSelected(name);
    },
  };
}
