import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { Box3, Color, Sphere, Vector3 } from "three";
import type { Drawing, RoomPicture } from "../api/messages";
import type { Point } from "../debugger/place";
import { NoWebGl, useStage } from "../panels/orbit/useStage";
import { useShortcuts } from "../shell/keys";
import { route } from "../shell/route";
import { adjust, type Desk } from "./desk";
import { coloursAt, nodeAt } from "./levels";
import { NodeName } from "./NodeName";
import { Solids } from "./solids";

const CLICK_PIXELS = 4;
const FIELD_OF_VIEW = 35;
const SELECTED = "#1f7dff";
const MOST_THICK_BOXES = 60;
/** How far to stand from a ball of radius 1 to see all of it. */
const STAND_OFF = 1 / Math.sin((FIELD_OF_VIEW / 2) * (Math.PI / 180));

type Corner = [x: number, y: number];

const pointIn = (text?: string) => {
  const point = text?.split(",").map(Number);
  return point?.length === 3 && point.every(Number.isFinite) ? (point as Point) : undefined;
};
const textOf = (point: number[]) => point.map((value) => Number(value.toPrecision(4))).join();
const lookFrom = (eye: number[], target: number[]) => adjust({ eye: textOf(eye), target: textOf(target) });
export const resetView = () => adjust({ eye: undefined, target: undefined });

interface Props {
  desk: Desk;
  picture: RoomPicture;
  level: string;
  isSeeThrough: boolean;
}

export function RoomView({ desk, picture, level, isSeeThrough }: Props) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const pressed = useRef<Corner>([0, 0]);
  const [band, setBand] = useState<[Corner, Corner]>();
  const { stage, size } = useStage(canvas, lookFrom);
  const solids = useMemo(() => new Solids(picture.surfaces), [picture]);
  const [hidden, selected, hovered] = [desk.hidden.value, desk.selectedParts.value, desk.hovered.value];
  const indicesOf = (names: ReadonlySet<string>) =>
    [...picture.parts.keys()].filter((i) => names.has(picture.parts[i] ?? ""));

  const { reach, open_side } = picture.surfaces;
  const distance = (0.92 * reach * STAND_OFF) / Math.min(1, size.width / size.height || 1);
  const target = pointIn(route.value.params.target) ?? [0, 0, -0.12 * reach];
  const eye = pointIn(route.value.params.eye) ?? new Vector3(...open_side).multiplyScalar(distance).toArray();
  useLayoutEffect(() => {
    stage?.look({ up: [0, 0, 1], field_of_view: FIELD_OF_VIEW }, eye, target);
  }, [stage, ...eye, ...target]);
  useLayoutEffect(() => stage?.hold(solids), [stage, solids]);
  useLayoutEffect(() => {
    solids.show(
      picture.parts.map((name) => !hidden.has(name)),
      isSeeThrough,
    );
    stage?.redraw();
  }, [stage, solids, hidden, isSeeThrough]);
  useLayoutEffect(() => {
    const colours = coloursAt(level, desk, picture);
    for (const part of indicesOf(selected)) colours[part]?.lerp(new Color(SELECTED), 0.2);
    if (solids.paint(colours)) stage?.redraw();
  }, [stage, solids, level, selected, desk.nodes.value, desk.keeper.colours.value]);
  useLayoutEffect(() => {
    const [chosen, under] = [indicesOf(selected), indicesOf(desk.partsIn(hovered ? [hovered] : []))];
    const drawing: Drawing = {
      strokes: [
        ["boxes", null, SELECTED, 1, chosen.length > MOST_THICK_BOXES ? 1 : 2, [], 0, 0],
        ["boxes", null, SELECTED, 0.7, 1, [], 0, 0],
      ],
      offsets: Float32Array.of(0, 12 * chosen.length, 12 * (chosen.length + under.length)),
      segments: solids.edgesOf([...chosen, ...under]),
    };
    stage?.show(drawing);
  }, [stage, solids, selected, hovered]);

  function frameSelection() {
    if (selected.size === 0) return resetView();
    const bounds = new Box3().setFromPoints(indicesOf(selected).flatMap((part) => solids.corners(part)));
    const { center, radius } = bounds.getBoundingSphere(new Sphere());
    const away = new Vector3(...eye).sub(new Vector3(...target)).setLength(1.6 * radius * STAND_OFF);
    lookFrom(away.add(center).toArray(), center.toArray());
  }
  useShortcuts([{ key: "f", does: "Frame the selection, or the room", run: frameSelection }]);

  function nameOf(part: number | undefined, asPart = false) {
    const placed = desk.places.value.get(picture.parts[part ?? -1] ?? "");
    return placed && nodeAt(asPart ? "parts" : level, placed, desk).name;
  }

  function selectWithin([from, to]: [Corner, Corner]) {
    const isWithin = (point: Vector3) =>
      stage?.onScreen(point).every((value, axis) => (value - (from[axis] ?? 0)) * (value - (to[axis] ?? 0)) <= 0);
    const parts = [...picture.parts.entries()].filter(
      ([i, name]) => !hidden.has(name) && solids.corners(i).every(isWithin),
    );
    desk.select([...desk.selected.value, ...parts.flatMap(([part]) => nameOf(part) ?? [])]);
  }

  if (stage === null) return <NoWebGl />;
  const under = desk.places.value.get(hovered ?? "");
  return (
    <div
      class="room-view"
      // Caught on the way down, since the orbit's controls would take Shift and a drag for panning.
      onPointerDownCapture={(event) => {
        pressed.current = [event.offsetX, event.offsetY];
        if (!event.shiftKey) return;
        event.stopPropagation();
        canvas.current?.setPointerCapture(event.pointerId);
        setBand([pressed.current, pressed.current]);
      }}
    >
      <canvas
        ref={canvas}
        class="picture orbit"
        role="img"
        aria-label={`${picture.name} in 3D. The hierarchy lists its parts.`}
        onPointerMove={({ buttons, offsetX, offsetY, altKey }) => {
          if (band) setBand([band[0], [offsetX, offsetY]]);
          else if (!buttons && stage) desk.hovered.value = nameOf(solids.partOn(stage.rayAt(offsetX, offsetY)), altKey);
        }}
        onPointerLeave={() => {
          desk.hovered.value = undefined;
        }}
        onPointerUp={(event) => {
          const { offsetX, offsetY, altKey, button } = event;
          const [x, y] = pressed.current;
          setBand(undefined);
          if (!stage || button !== 0) return;
          if (Math.hypot(offsetX - x, offsetY - y) <= CLICK_PIXELS)
            desk.click(nameOf(solids.partOn(stage.rayAt(offsetX, offsetY)), altKey), event);
          else if (event.shiftKey) selectWithin([pressed.current, [offsetX, offsetY]]);
        }}
      />
      {band && <Band from={band[0]} to={band[1]} />}
      {under && (
        <p class="room-hover row">
          <NodeName desk={desk} node={under.node} />
        </p>
      )}
    </div>
  );
}

function Band({ from: [x, y], to: [toX, toY] }: { from: Corner; to: Corner }) {
  const [left, top, width, height] = [Math.min(x, toX), Math.min(y, toY), Math.abs(toX - x), Math.abs(toY - y)];
  return <div class="room-band" style={`left:${left}px;top:${top}px;width:${width}px;height:${height}px`} />;
}
