import { useEffect, useMemo, useState } from "preact/hooks";
import { post } from "../api/http";
import type { RoomPicture } from "../api/messages";
import { unpack } from "../api/wire";
import { useShortcuts } from "../shell/keys";
import { route } from "../shell/route";
import { Choices } from "../ui/Choices";
import { messageOf, useTask } from "../ui/hooks";
import { IconButton } from "../ui/Icon";
import { count } from "../ui/numbers";
import { Split } from "../ui/Split";
import { Banners, FrameControls } from "./Banners";
import { adjust, Desk } from "./desk";
import { Graph } from "./Graph";
import type { Keeper } from "./keeper";
import { CONFIDENCE_COLOURS, levelsOf } from "./levels";
import { NodePanel } from "./NodePanel";
import { Outline } from "./Outline";
import { RoomView, resetView } from "./RoomView";

const TABS = [
  { value: "list", label: "Hierarchy" },
  { value: "graph", label: "Graph", hint: "As Graphviz lays it out for export" },
];

/** The last picture stays up while the room is read again at another scale or axis, or split. */
function usePicture(keeper: Keeper) {
  const [state, setState] = useState<{ picture?: RoomPicture; problem?: string }>({});
  const geometry = { ...keeper.labelling.value, nodes: [] };
  useEffect(() => {
    const controller = new AbortController();
    post("rooms/picture", { room: keeper.room, labelling: geometry }, controller.signal)
      .then(async (response) => setState({ picture: unpack(await response.arrayBuffer()) }))
      .catch((error) => controller.signal.aborted || setState({ problem: messageOf(error) }));
    return () => controller.abort();
  }, [geometry.scale, geometry.up, geometry.split?.join()]);
  return state;
}

function ConfidenceKey() {
  const { unsure, sure, given } = CONFIDENCE_COLOURS;
  return (
    <p class="room-key row">
      Parser: unsure <span class="ramp" style={`background:linear-gradient(90deg,${unsure},${sure})`} /> sure
      <span class="swatch" style={{ "--colour": given }} /> pinned
    </p>
  );
}

function Viewport({ desk, picture }: { desk: Desk; picture: RoomPicture }) {
  const levels = useMemo(() => levelsOf(desk, picture), [desk.nodes.value, picture]);
  const hasLabels = Object.keys(desk.keeper.colours.value).length > 0;
  const wanted = route.value.params.colour ?? (hasLabels ? "objects" : "materials");
  const level = levels.some(({ value }) => value === wanted) ? wanted : "parts";
  const [isSeeThrough, hidden] = [!!route.value.params.xray, desk.hidden.value.size];
  const seeThrough = () => adjust({ xray: isSeeThrough ? undefined : "1" });
  const showAll = () => {
    desk.hidden.value = new Set();
  };
  const nextLevel = () => levels[(levels.findIndex(({ value }) => value === level) + 1) % levels.length]?.value;
  useShortcuts([
    { key: "v", does: "Colour by the next level", run: () => adjust({ colour: nextLevel() }) },
    { key: "x", does: "See through everything", run: seeThrough },
    { key: "H", does: "Show all parts", run: showAll },
  ]);
  const about = picture.credit ?? picture.description;
  return (
    <section class="panel" aria-label="The room">
      <div class="bar">
        <Choices label="Colour by" choices={levels} chosen={[level]} onPick={(colour) => adjust({ colour })} />
        <span class="spacer" />
        {hidden > 0 && (
          <button type="button" class="outlined" title="Show all parts (Shift+H)" onClick={showAll}>
            Show {hidden} hidden
          </button>
        )}
        <button type="button" aria-pressed={isSeeThrough} title="See through everything (X)" onClick={seeThrough}>
          X-ray
        </button>
        <IconButton icon="fit" label="Show the whole room" onClick={resetView} />
      </div>
      <Banners keeper={desk.keeper} picture={picture} />
      <div class="room-stage">
        <RoomView desk={desk} picture={picture} level={level} isSeeThrough={isSeeThrough} />
        {level === "confidence" && <ConfidenceKey />}
      </div>
      <div class="bar room-foot">
        <span>{count(picture.parts.length, "part")}</span>
        <FrameControls keeper={desk.keeper} picture={picture} />
        <span class="spacer clip muted room-credit" title={about ?? undefined}>
          {about?.replace(/ ?\(?https?:[^\s,]+/g, "").replace(/,$/, "")}
        </span>
      </div>
    </section>
  );
}

function Hierarchy({ desk }: { desk: Desk }) {
  const [search, setSearch] = useState("");
  const task = useTask();
  const tab = route.value.params.tab === "graph" ? "graph" : "list";
  return (
    <section class="panel" aria-label="The hierarchy">
      <div class="bar">
        <Choices label="Show as" choices={TABS} chosen={[tab]} onPick={(tab) => adjust({ tab })} />
        {tab === "list" && (
          <input
            type="search"
            class="spacer room-find"
            aria-label="Search labels and names"
            placeholder="Search"
            value={search}
            onInput={({ currentTarget }) => setSearch(currentTarget.value)}
          />
        )}
        <select
          class="room-reset"
          aria-label="Reset the labels"
          title="Undo brings them back"
          value=""
          onChange={({ currentTarget: { value } }) => task.start((signal) => desk.reset(value, signal))}
        >
          <option value="" hidden>
            Reset…
          </option>
          <option value="pinned">Remove the parser's labels</option>
          <option value="file">Go back to the file's own</option>
          <option value="nothing">Remove all labels and groups</option>
        </select>
      </div>
      {task.problem && (
        <p class="room-banner problem" role="alert">
          {task.problem}
        </p>
      )}
      {tab === "list" ? <Outline desk={desk} search={search} /> : <Graph desk={desk} />}
    </section>
  );
}

/** One open room: in 3D, beside its hierarchy and the selection. `known` are labels to offer. */
export function Workbench({ keeper, known }: { keeper: Keeper; known: string[] }) {
  const desk = useMemo(() => new Desk(keeper), [keeper]);
  const { picture, problem } = usePicture(keeper);
  useEffect(() => {
    const refresh = () => keeper.refresh().catch(() => {}); // the next save says what is wrong
    addEventListener("focus", refresh);
    return () => removeEventListener("focus", refresh);
  }, [keeper]);

  if (!picture) return <Waiting problem={problem} />;
  return (
    <Split name="Width of the room" direction="columns" initial={0.645}>
      <Viewport desk={desk} picture={picture} />
      <Split name="Height of the hierarchy" direction="rows" initial={0.58}>
        <Hierarchy desk={desk} />
        <NodePanel desk={desk} picture={picture} known={known} />
      </Split>
    </Split>
  );
}

export function Waiting({ problem }: { problem?: string }) {
  return (
    <div class="panel empty">
      {problem ? (
        <p class="problem" role="alert">
          {problem}
        </p>
      ) : (
        <progress aria-label="Opening the room" />
      )}
    </div>
  );
}
