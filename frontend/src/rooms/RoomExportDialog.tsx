import { useState } from "preact/hooks";
import { post } from "../api/http";
import type { ExportPlan, RoomExport } from "../api/messages";
import { Preview, Tick } from "../panels/export/ExportDialog";
import { save } from "../panels/export/exporting";
import { theme } from "../shell/theme";
import { Choices } from "../ui/Choices";
import { Command } from "../ui/Command";
import { Dialog } from "../ui/Dialog";
import { useLoaded, useTask } from "../ui/hooks";
import { Icon } from "../ui/Icon";
import type { Keeper } from "./keeper";

type Format = RoomExport["format"];

const SCENE_FILE =
  "The scene file, with its labels, confidences and hierarchy. It opens here again, and the grammar commands read it. Meshes come in a second file, and the two in a zip archive.";
const MODEL =
  "The room for Blender and other 3D tools: one node for each group and part, named by its label, in metres. It has plain colours and no textures, and opens here again with its labels.";
const FORMATS: Record<Format, { hint: string; about?: string }> = {
  png: { hint: "A picture" },
  svg: { hint: "Vector lines and text, to edit" },
  pdf: { hint: "Vector lines and text, for a paper" },
  dot: { hint: "The hierarchy, for Graphviz" },
  json: { hint: "A scene file", about: SCENE_FILE },
  yaml: { hint: "A scene file", about: SCENE_FILE },
  glb: { hint: "glTF, in binary", about: MODEL },
  gltf: { hint: "glTF, as one text file", about: MODEL },
};

const fetchFile = async (request: RoomExport, signal?: AbortSignal) =>
  (await post("rooms/export", request, signal)).blob();

export function RoomExportDialog({ keeper, onClose }: { keeper: Keeper; onClose(): void }) {
  const [format, setFormat] = useState<Format>("svg");
  const [dark, setDark] = useState(theme.value === "dark");
  const task = useTask();
  const { hint, about } = FORMATS[format];
  const request: RoomExport = { room: keeper.room, format, theme: dark ? "dark" : "light" };
  const revision = keeper.revision.value;
  const planned = useLoaded(
    JSON.stringify([request, revision]),
    async (): Promise<ExportPlan> => (await post("rooms/export/plan", request)).json(),
  );
  const picture = useLoaded(`${dark} ${revision}`, () => fetchFile({ ...request, format: "svg" }));
  const [plan, problem] = [planned.value, task.problem ?? planned.problem];
  const download = () => plan && task.start(async (signal) => save(await fetchFile(request, signal), plan.file_name));

  return (
    <Dialog title="Export" wide onClose={onClose}>
      <div class="dialog-body export room-export">
        <figure class="empty">{about ? <p class="about">{about}</p> : <Preview picture={picture} />}</figure>
        <div class="row options">
          {!about && format !== "dot" && <Tick label="Dark paper" on={dark} onSet={setDark} />}
        </div>
        <Command text={plan?.command} />
        {problem && <p class="problem">{problem}</p>}
      </div>
      <div class="dialog-foot row export">
        <Choices<Format>
          label="Format"
          choices={(Object.keys(FORMATS) as Format[]).map((value) => ({
            value,
            label: value === "gltf" ? "glTF" : value.toUpperCase(),
            hint: FORMATS[value].hint,
          }))}
          chosen={[format]}
          onPick={setFormat}
        />
        <span class="spacer" />
        <span class="muted">{keeper.isSaved ? hint : "Waiting for the labels to be saved"}</span>
        <button
          type="button"
          class="primary"
          disabled={!plan || !keeper.isSaved}
          onClick={task.busy ? task.cancel : download}
        >
          <Icon name="download" />
          {task.busy ? "Cancel" : "Download"}
        </button>
      </div>
    </Dialog>
  );
}
