import type { Layout } from "../../api/messages";
import { standsFor } from "../../debugger/pointing";
import type { Session } from "../../debugger/session";

const MARGIN = 3;

/** Graphviz's layout, as SVG, from the top left of `room`: all trees share that, and so one scale. */
export function TreeFigure({
  session,
  layout,
  room,
}: {
  session: Session;
  layout: Layout;
  room: { width: number; height: number };
}) {
  const label = (name: string) => layout.nodes.find((node) => node.name === name)?.label;
  return (
    <svg
      class="tree"
      role="img"
      aria-label={layout.edges.map(({ child, parent }) => `${label(child)} on ${label(parent)}`).join(", ")}
      viewBox={`${-MARGIN} ${-MARGIN} ${room.width + 2 * MARGIN} ${room.height + 2 * MARGIN}`}
      preserveAspectRatio="xMinYMin"
      style={{ maxWidth: 1.3 * room.width, maxHeight: 1.3 * room.height }}
    >
      {layout.edges.map(({ child, curve: [start, ...controls], arrow }) => (
        <g key={child} class="edge">
          <path d={`M${start} C${controls.join(" ")}`} />
          <polygon points={arrow.join(" ")} />
        </g>
      ))}
      {layout.nodes.map(({ name, label, colour, ink, x, y, width, height }) => (
        <g key={name} transform={`translate(${x} ${y})`} {...standsFor(session, name)} onClick={undefined}>
          <rect x={-width / 2} y={-height / 2} width={width} height={height} rx={5} fill={colour} />
          <text fill={ink}>{label}</text>
        </g>
      ))}
    </svg>
  );
}
