/** Each shortcut is declared beside what it does; `?` lists those that are live. */
import { signal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";

export interface Shortcut {
  /** As `KeyboardEvent.key`, but "Space", and with "Shift+" before a named key. */
  key: string;
  does: string;
  run(): void;
}

export const shortcutGroups = signal<readonly { current: Shortcut[] }[]>([]);

export function useShortcuts(shortcuts: Shortcut[]) {
  const group = useRef(shortcuts);
  group.current = shortcuts;
  useLayoutEffect(() => {
    shortcutGroups.value = [...shortcutGroups.value, group];
    return () => {
      shortcutGroups.value = shortcutGroups.value.filter((other) => other !== group);
    };
  }, []);
}

let usingPointer = false;
addEventListener("pointerdown", () => {
  usingPointer = true;
});

// A list that was picked from with the pointer would otherwise keep Space and the arrows for itself.
addEventListener("change", ({ target }) => {
  if (usingPointer && target instanceof HTMLSelectElement) target.blur();
});

addEventListener("keydown", (event) => {
  if (event.key === "Tab") usingPointer = false;
  const target = event.target as Element;
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
  if (
    document.querySelector("dialog[open]") ||
    target.matches("input:not([type=range], [type=checkbox]), select, textarea")
  )
    return;
  // Space presses a button that was reached with Tab, but not again one that was just clicked.
  if (event.key === " " && !usingPointer && target.matches("button")) return;
  if (event.key === " " && target.matches("[type=checkbox]")) return;
  const key = event.key === " " ? "Space" : event.shiftKey && event.key.length > 1 ? `Shift+${event.key}` : event.key;
  const shortcut = shortcutGroups.value.flatMap((group) => group.current).find((other) => other.key === key);
  if (!shortcut) return;
  event.preventDefault();
  shortcut.run();
});
