import { useEffect, useState } from "preact/hooks";
import { post } from "../api/http";
import type { Layout } from "../api/messages";
import { LaidTree } from "../panels/structures/TreeFigure";
import { messageOf } from "../ui/hooks";
import { Scroll } from "../ui/Scroll";
import type { Desk } from "./desk";

const LEAST_SCALE = 0.85; // below which it scrolls, to stay legible

/** The hierarchy as Graphviz lays it out, and as it is exported. The last one stays up until the next is there. */
export function Graph({ desk }: { desk: Desk }) {
  const [drawn, setDrawn] = useState<{ layout?: Layout; problem?: string }>({});
  const { room, labelling } = desk.keeper;
  useEffect(() => {
    const controller = new AbortController();
    post("rooms/diagram", { room, labelling: labelling.value }, controller.signal)
      .then(async (response) => setDrawn({ layout: await response.json() }))
      .catch((error) => controller.signal.aborted || setDrawn({ problem: messageOf(error) }));
    return () => controller.abort();
  }, [labelling.value]);

  const nodeProps = (name: string) => ({
    ...desk.standsFor(name),
    "data-highlighted": desk.selected.value.has(name) || desk.hovered.value === name,
    onClick: (event: MouseEvent) => desk.click(name || undefined, event),
  });
  if (drawn.problem) return <p class="empty problem">{drawn.problem}</p>;
  return (
    <Scroll label="The hierarchy as a graph" class="room-graph">
      {drawn.layout && (
        <div style={`min-width:${LEAST_SCALE * drawn.layout.width}px`}>
          <LaidTree layout={drawn.layout} scale={1.1} relation="in" nodeProps={nodeProps} />
        </div>
      )}
    </Scroll>
  );
}
