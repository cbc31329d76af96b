import type { ComponentChild } from "preact";
import { useRef, useState } from "preact/hooks";
import { clamp } from "./numbers";

interface Props {
  /** Labels the handle, and is the key under which the browser remembers its place. */
  name: string;
  direction: "columns" | "rows";
  /** The first pane's share. */
  initial: number;
  children: [ComponentChild, ComponentChild];
}

const KEY_STEPS: Record<string, number> = { ArrowLeft: -0.02, ArrowUp: -0.02, ArrowRight: 0.02, ArrowDown: 0.02 };

export function Split({ name, direction, initial, children }: Props) {
  const [share, setShare] = useState(() => Number(localStorage.getItem(name) ?? initial));
  const element = useRef<HTMLDivElement>(null);
  const across = direction === "columns";

  function resize(wanted: number) {
    const next = clamp(wanted, 0.2, 0.85);
    localStorage.setItem(name, String(next));
    setShare(next);
  }

  return (
    <div
      ref={element}
      class="split"
      style={`grid-template-${direction}: minmax(0, ${share * 100}fr) 1px minmax(0, ${100 - share * 100}fr)`}
    >
      {children[0]}
      <hr
        tabIndex={0}
        aria-label={name}
        aria-orientation={across ? "vertical" : "horizontal"}
        aria-valuenow={Math.round(share * 100)}
        onDblClick={() => resize(initial)}
        onPointerDown={(event) => {
          event.preventDefault();
          event.currentTarget.setPointerCapture(event.pointerId);
        }}
        onPointerMove={(event) => {
          const box = element.current?.getBoundingClientRect();
          if (!box || !event.currentTarget.hasPointerCapture(event.pointerId)) return;
          resize(across ? (event.clientX - box.left) / box.width : (event.clientY - box.top) / box.height);
        }}
        onKeyDown={(event) => {
          const step = KEY_STEPS[event.key];
          if (!step) return;
          event.preventDefault();
          resize(share + step);
        }}
      />
      {children[1]}
    </div>
  );
}
