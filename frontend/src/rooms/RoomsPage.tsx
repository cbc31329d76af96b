import { useComputed } from "@preact/signals";
import { useEffect, useState } from "preact/hooks";
import { request } from "../api/http";
import type { RoomShelves } from "../api/messages";
import { DropZone } from "../scenes/DropZone";
import { go, route } from "../shell/route";
import { TopBar } from "../shell/TopBar";
import { messageOf, useLoaded } from "../ui/hooks";
import { Term } from "../ui/Term";
import { adjust } from "./desk";
import { keeperOf } from "./keeper";
import { LearnDialog } from "./LearnDialog";
import { RoomActions } from "./RoomActions";
import { Shelves } from "./Shelves";
import { Waiting, Workbench } from "./Workbench";
import "./rooms.css";

const ROOM_FILE = /\.(gltf|glb|dae|obj|ya?ml|json)$/i;

export function RoomsPage() {
  const [shelves, setShelves] = useState<RoomShelves>();
  const [problem, setProblem] = useState<string>();
  const [learning, setLearning] = useState(false);
  const room = useComputed(() => route.value.params.room).value;
  const grammar = useComputed(() => route.value.params.grammar).value;
  const opened = useLoaded(room ?? "", async () => (room ? keeperOf(room) : undefined));
  const [keeper, card] = [opened.value, shelves?.rooms.find(({ path }) => path === room)];
  const known = useLoaded<string[]>(grammar ?? "", async () => (await request("rooms/vocabulary", { grammar })).json());

  async function list() {
    const listed: RoomShelves = await (await request("rooms")).json();
    setShelves(listed);
    return listed;
  }
  const relist = () => list().catch((error) => setProblem(messageOf(error)));
  useEffect(() => void relist(), [!!keeper?.revision.value]);
  useEffect(() => {
    if (!room && shelves) adjust({ room: shelves.rooms[0]?.path });
  }, [room, shelves]);

  async function openDropped(folder: string, names: string[]) {
    const listed = await list();
    const isDropped = ({ path }: { path: string | null }) => path?.startsWith(folder);
    const [first, dropped] = [listed.rooms.find(isDropped), listed.grammars.find(isDropped)?.path ?? undefined];
    if (dropped && !first) return adjust({ grammar: dropped });
    const path = first?.path ?? `${folder}/${names.find((name) => ROOM_FILE.test(name)) ?? names[0]}`;
    await keeperOf(path).catch((error) => {
      setShelves({ ...listed, rooms: listed.rooms.filter((each) => !isDropped(each)) });
      throw error;
    });
    go("rooms", { room: path, grammar });
  }

  const grammarControls = (
    <>
      <label class="row">
        <Term name="Grammar" />
        <select
          class="room-grammar"
          value={grammar ?? ""}
          onChange={({ currentTarget }) => adjust({ grammar: currentTarget.value || undefined })}
        >
          {shelves?.grammars.map(({ name, path }) => (
            <option key={path} value={path ?? ""}>
              {name}
            </option>
          ))}
        </select>
      </label>
      <button
        type="button"
        title="Learn a grammar from labelled rooms"
        disabled={!shelves}
        onClick={() => relist().then(() => setLearning(true))}
      >
        Learn…
      </button>
    </>
  );
  return (
    <>
      <TopBar title={card?.name ?? room?.split(/[/\\]/).at(-1) ?? "Rooms"}>
        <span class="spacer" />
        {keeper ? (
          <RoomActions key={room} keeper={keeper} grammar={grammar ?? null} isGenerated={!!card?.is_generated}>
            {grammarControls}
          </RoomActions>
        ) : (
          grammarControls
        )}
      </TopBar>
      <DropZone
        invitation="Drop a room, with the files that it names, or a grammar"
        buttonLabel="Add files"
        onUploaded={openDropped}
      >
        {(button) => (
          <div class="rooms with-sidebar">
            <Shelves rooms={shelves?.rooms ?? []} open={room}>
              {button}
            </Shelves>
            {keeper ? (
              <Workbench key={room} keeper={keeper} known={known.value ?? []} />
            ) : (
              <Waiting problem={opened.problem ?? problem} />
            )}
          </div>
        )}
      </DropZone>
      {learning && shelves && (
        <LearnDialog
          rooms={shelves.rooms}
          onClose={() => setLearning(false)}
          onLearned={(learned) => {
            setShelves({ ...shelves, grammars: [...shelves.grammars, learned] });
            adjust({ grammar: learned.path ?? undefined });
            setLearning(false);
          }}
        />
      )}
    </>
  );
}
