import type { Layout } from "../../api/messages";
import { standsFor } from "../../debugger/pointing";
import type { Session } from "../../debugger/session";

const MARGIN = 3;

export function TreeFigure({ session, layout, scale }: { session: Session; layout: Layout; scale: number }) {
  // The node that stands for several objects has no name.
  const nodeProps = (name: string) => (name ? { ...standsFor(session, name), onClick: undefined } : {});
  return <LaidTree layout={layout} scale={scale} relation="on" nodeProps={nodeProps} />;
}

interface Props {
  layout: Layout;
  scale: number;
  /** The word between a child and its parent. */
  relation: string;
  nodeProps(name: string): object;
}

/** Graphviz's layout as SVG, at `scale` pixels to the point or as much of that as fits. */
export function LaidTree({ layout, scale, relation, nodeProps }: Props) {
  const [width, height] = [layout.width + 2 * MARGIN, layout.height + 2 * MARGIN];
  const label = (name: string) => layout.nodes.find((node) => node.name === name)?.label;
  return (
    <svg
      class="tree"
      role="img"
      aria-label={layout.edges.map(({ child, parent }) => `${label(child)} ${relation} ${label(parent)}`).join(", ")}
      viewBox={`${-MARGIN} ${-MARGIN} ${width} ${height}`}
      preserveAspectRatio="xMinYMin"
      style={{ "--width": `${scale * width}px`, maxHeight: `${scale * height}px` }}
    >
      {layout.edges.map(({ child, curve: [start, ...controls], arrow }) => (
        <g key={child} class="edge">
          <path d={`M${start} C${controls.join(" ")}`} />
          <polygon points={arrow.join(" ")} />
        </g>
      ))}
      {layout.nodes.map(({ name, label, colour, ink, x, y, width, height }) => (
        <g key={name} transform={`translate(${x} ${y})`} {...nodeProps(name)}>
          <rect x={-width / 2} y={-height / 2} width={width} height={height} rx={5} fill={colour} />
          <text fill={ink}>{label}</text>
        </g>
      ))}
    </svg>
  );
}
