import { useEffect, useMemo, useState } from "preact/hooks";
import { post } from "../../api/http";
import type { ExportPlan, ExportRequest, View } from "../../api/messages";
import { place } from "../../debugger/place";
import type { Session } from "../../debugger/session";
import { theme } from "../../shell/theme";
import { type Choice, Choices } from "../../ui/Choices";
import { Command } from "../../ui/Command";
import { Dialog } from "../../ui/Dialog";
import { useLoaded, useTask } from "../../ui/hooks";
import { Icon } from "../../ui/Icon";
import { fetchExport, save, startJob } from "./exporting";
import { FrameRange, type Range } from "./FrameRange";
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

const VIDEOS = ["mp4", "gif"];
const STAGED_FRAMES = 5; // to begin with, since each stage is on screen for half a second
const HINTS: Record<string, string> = {
  png: "A picture",
  svg: "Vector lines and text, to edit",
  pdf: "Vector lines and text, for a paper",
  dot: "The structures, for Graphviz",
  mp4: "A video",
  gif: "A looping animation. Keep it short",
  html: "One file that plays offline",
  csv: "The tracks, for a spreadsheet",
};
// The formats that are no picture of one view.
const ABOUT: Record<string, string> = {
  html: "One file that plays and scrubs in any browser, with no server and no network: the camera view, 3D, the structures and the timeline. It holds the photos, and the layers that are on now.",
  csv: "One row for each object in each frame: its mean pose in metres, how unsure that is, and what it most likely rests on.",
};

/** What is on screen, taken once, so that playback does not change it while the dialog is open. */
function onScreen(session: Session): Omit<ExportRequest, "format"> {
  const shown = session.shown.value?.view;
  const { structure, particle = 1, ...view } = session.view.value;
  return {
    run: session.info.path,
    index: shown?.index ?? session.index.value,
    stage: shown?.stage ?? null,
    move: shown?.move ?? null,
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

export function Tick({ label, on, onSet }: { label: string; on: boolean; onSet(on: boolean): void }) {
  return (
    <label class="row">
      <input type="checkbox" checked={on} onChange={() => onSet(!on)} />
      {label}
    </label>
  );
}

export function Preview({ picture }: { picture: { value?: Blob; problem?: string } }) {
  const address = useMemo(() => picture.value && URL.createObjectURL(picture.value), [picture.value]);
  useEffect(() => () => void (address && URL.revokeObjectURL(address)), [address]);
  if (address) return <img src={address} alt="The figure, as it will be saved" />;
  return picture.problem ? <p class="problem">{picture.problem}</p> : <progress aria-label="Drawing the figure" />;
}

export function ExportDialog({ session, onClose }: { session: Session; onClose(): void }) {
  const { still, stages: stageNames, why_no_replay } = session.info;
  const [screen] = useState(() => onScreen(session));
  const [wantedKind, setKind] = useState<Kind>(place.kind.value);
  const [names, setNames] = useState(true);
  const [dark, setDark] = useState(theme.value === "dark");
  const [byStage, setByStage] = useState(false);
  const [picked, setPicked] = useState<Range>();
  const [format, setFormat] = useState("png");
  const task = useTask();

  const [about, isVideo] = [ABOUT[format], VIDEOS.includes(format)];
  const formats = Object.keys(HINTS).filter((each) => !(still && VIDEOS.includes(each)));
  const kinds = KINDS.filter(({ value }) =>
    format === "dot" ? value === "structure" : value !== "timeline" || !(still || isVideo),
  );
  const kind = (kinds.find(({ value }) => value === wantedKind) ?? kinds[0])?.value;
  const hasRange = !still && (isVideo || !!about);
  const hasStages = stageNames.length > 1 && !why_no_replay && !about && format !== "dot" && kind !== "timeline";
  const stages = hasStages && byStage;
  const last = Math.max(session.progress.value.done - 1, 0);
  const range: Range =
    picked ?? (stages ? [screen.index, Math.min(screen.index + STAGED_FRAMES - 1, last)] : [0, last]);

  const drawn = about ? place.kind.value : kind;
  const orbit = drawn === "3d" ? { crop: null } : { eye: null, target: null };
  const whole = { structure: null, ...(screen.view.mode === "particle" && { mode: "aggregate" as const }) };
  const look = about ? whole : { names, theme: dark ? ("dark" as const) : ("light" as const) };
  const view: View = { ...screen.view, ...orbit, ...look, kind: drawn };
  const request: ExportRequest = { ...screen, view, format, stages, frames: hasRange ? range : null };
  const planned = useLoaded(
    JSON.stringify(request),
    async (): Promise<ExportPlan> => (await post("export/plan", request)).json(),
  );
  const plan = planned.value;
  // A video is previewed by the frame on screen.
  const sample: ExportRequest = { ...request, format: "png", frames: null, stages: stages && !isVideo };
  const picture = useLoaded(about ?? JSON.stringify(sample), async () =>
    about ? undefined : fetchExport(sample, !!sample.stages),
  );

  function download() {
    if (!plan) return;
    if (format === "png" && picture.value) return save(picture.value, plan.file_name);
    if (!plan.is_long)
      return task.start(async (signal) => save(await fetchExport(request, false, signal), plan.file_name));
    startJob(request, plan);
    onClose();
  }

  const problem = task.problem ?? planned.problem;
  return (
    <Dialog title="Export" wide onClose={onClose}>
      <div class="dialog-body export">
        <div class="row options">
          {!about && <Choices<Kind> label="View" choices={kinds} chosen={kind ? [kind] : []} onPick={setKind} />}
        </div>
        <figure class="empty">{about ? <p class="about">{about}</p> : <Preview picture={picture} />}</figure>
        <div class="row options">
          {!about && format !== "dot" && <Tick label="Dark paper" on={dark} onSet={setDark} />}
          {!about && (kind === "figure" || kind === "structure") && (
            <Tick label="Names on nodes" on={names} onSet={setNames} />
          )}
          {hasStages && <Tick label="Stage by stage" on={byStage} onSet={setByStage} />}
          <span class="spacer" />
          {hasRange && <FrameRange session={session} range={range} onPick={setPicked} />}
        </div>
        <Command text={plan?.command} />
        {problem && <p class="problem">{problem}</p>}
      </div>
      <div class="dialog-foot row export">
        <Choices
          label="Format"
          choices={formats.map((value) => ({ value, label: value.toUpperCase(), hint: HINTS[value] }))}
          chosen={[format]}
          onPick={setFormat}
        />
        <span class="spacer" />
        <span class="muted">{HINTS[format]}</span>
        <button
          type="button"
          class="primary"
          disabled={!plan || (!!picture.problem && !isVideo)}
          onClick={task.busy ? task.cancel : download}
        >
          <Icon name="download" />
          {task.busy ? "Cancel" : "Download"}
        </button>
      </div>
    </Dialog>
  );
}
