import { useEffect, useMemo, useState } from "preact/hooks";
import { post } from "../../api/http";
import type { ExportPlan, ExportRequest, View } from "../../api/messages";
import { place } from "../../debugger/place";
import type { Session } from "../../debugger/session";
import { theme } from "../../shell/theme";
import { type Choice, Choices } from "../../ui/Choices";
import { Dialog } from "../../ui/Dialog";
import { useLoaded, useTask } from "../../ui/hooks";
import { Icon, IconButton } from "../../ui/Icon";
import "./export.css";

type Kind = NonNullable<View["kind"]>;

const KINDS: Choice<Kind>[] = [
  { value: "camera", label: "Camera" },
  { value: "figure", label: "Camera and structures", hint: "As in Fig. 3-3 of the thesis" },
  { value: "3d", label: "3D" },
  { value: "collage", label: "Collage" },
  { value: "structure", label: "Structures" },
  { value: "timeline", label: "Timeline" },
];

/** What is on screen, taken once, so that playback does not change it while the dialog is open. */
function onScreen(session: Session): Omit<ExportRequest, "format"> {
  const shown = session.shown.value?.view;
  const { structure, particle = 1, ...view } = session.view.value;
  return {
    run: session.info.path,
    index: shown?.index ?? session.index.value,
    stage: shown?.stage ?? null,
    view: {
      ...view,
      structure: shown?.trees.some(({ rank }) => rank === structure) ? structure : null,
      particle: Math.min(particle, shown?.particles || 1),
      highlight: shown?.objects.find(({ name }) => name === place.selected.value)?.name,
      crop: place.crop.value,
      eye: place.eye.value,
      target: place.target.value,
    },
  };
}

function save(file: Blob, name: string) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

export function ExportDialog({ session, onClose }: { session: Session; onClose(): void }) {
  const [screen] = useState(() => onScreen(session));
  const [kind, setKind] = useState<Kind>(place.kind.value);
  const [names, setNames] = useState(true);
  const [dark, setDark] = useState(theme.value === "dark");
  const [wanted, setWanted] = useState("png");
  const [formats, setFormats] = useState([wanted]);
  const task = useTask();

  const orbit = kind === "3d" ? { crop: null } : { eye: null, target: null };
  const view: View = { ...screen.view, ...orbit, kind, names, theme: dark ? "dark" : "light" };
  const format = formats.includes(wanted) ? wanted : "png";
  const request: ExportRequest = { ...screen, view, format };
  const plan = useLoaded(
    JSON.stringify(request),
    async (): Promise<ExportPlan> => (await post("export/plan", request)).json(),
  ).value;
  const picture = useLoaded(JSON.stringify(view), async () =>
    (await post("export", { ...request, format: "png" })).blob(),
  );
  const address = useMemo(() => picture.value && URL.createObjectURL(picture.value), [picture.value]);
  useEffect(() => () => void (address && URL.revokeObjectURL(address)), [address]);
  useEffect(() => plan && setFormats(plan.formats), [plan]);

  const download = () =>
    task.start(async (signal) => {
      const file = (format === "png" && picture.value) || (await (await post("export", request, signal)).blob());
      if (plan) save(file, plan.file_name);
    });

  return (
    <Dialog title="Export" wide onClose={onClose}>
      <div class="dialog-body export">
        <Choices<Kind>
          label="View"
          choices={KINDS.filter(({ value }) => value !== "timeline" || !session.info.still)}
          chosen={[kind]}
          onPick={setKind}
        />
        <figure class="empty">
          {address ? (
            <img src={address} alt="The figure, as it will be saved" />
          ) : picture.problem ? (
            <p class="problem">{picture.problem}</p>
          ) : (
            <progress aria-label="Drawing the figure" />
          )}
        </figure>
        <div class="row command">
          <code class="spacer" title="This command makes the same file">
            {plan?.command}
          </code>
          {navigator.clipboard && (
            <IconButton
              icon="copy"
              label="Copy the command"
              disabled={!plan}
              onClick={() => navigator.clipboard.writeText(plan?.command ?? "")}
            />
          )}
        </div>
        {task.problem && <p class="problem">{task.problem}</p>}
      </div>
      <footer class="dialog-foot row export">
        <label class="row">
          <input type="checkbox" checked={dark} onChange={() => setDark(!dark)} />
          Dark paper
        </label>
        {(kind === "figure" || kind === "structure") && (
          <label class="row">
            <input type="checkbox" checked={names} onChange={() => setNames(!names)} />
            Names on nodes
          </label>
        )}
        <span class="spacer" />
        <Choices
          label="Format"
          choices={formats.map((value) => ({ value, label: value.toUpperCase() }))}
          chosen={[format]}
          onPick={setWanted}
        />
        <button
          type="button"
          class="primary"
          disabled={!plan || !!picture.problem}
          onClick={task.busy ? task.cancel : download}
        >
          <Icon name="download" />
          {task.busy ? "Cancel" : "Download"}
        </button>
      </footer>
    </Dialog>
  );
}
