import { useEffect, useState } from "preact/hooks";
import { getPreview, listScenes, request } from "../api/http";
import type { Preview } from "../api/messages";
import { Picture } from "../paint/Picture";
import { SettingsDialog } from "../panels/settings/SettingsDialog";
import { go, replace, route } from "../shell/route";
import { Interlude, TopBar } from "../shell/TopBar";
import { useLoaded } from "../ui/hooks";
import { Icon } from "../ui/Icon";
import { count } from "../ui/numbers";
import { Term } from "../ui/Term";
import { DropZone } from "./DropZone";
import { getQuestions, QuestionForm } from "./QuestionForm";
import { RunList } from "./RunList";
import { withoutFolders } from "./withoutFolders";
import "./preview.css";

async function loadPreview(scene: string, detections?: string) {
  const preview = await getPreview(scene, detections);
  const file = preview.photo && (await request("scenes/photo", { path: preview.photo }));
  return { preview, photo: file ? await createImageBitmap(await file.blob()) : undefined };
}

function Facts({ preview }: { preview: Preview }) {
  return (
    <dl class="facts">
      {preview.median_distance !== null && (
        <>
          <dt>
            <Term name="Median distance" />
          </dt>
          <dd>
            <b>{Number(preview.median_distance.toPrecision(3))} m</b>
          </dd>
          <dt>Detections</dt>
          <dd>
            {preview.detections.toLocaleString("en")} in {count(preview.detected_frames, "frame")}
          </dd>
        </>
      )}
      <dt>Frames</dt>
      <dd>
        {preview.frames.toLocaleString("en")}, with {preview.images ? count(preview.images, "image") : "no images"}
      </dd>
      <dt>Ground truth</dt>
      <dd>{preview.has_truth ? "Yes" : "None"}</dd>
    </dl>
  );
}

/** The first frame with its detections, so that a wrong unit or axis is seen before anything runs. */
export function PreviewPage() {
  const { scene = "", detections } = route.value.params;
  const { value: cards, problem: unlisted } = useLoaded(scene, () => listScenes(scene));
  const [edition, setEdition] = useState(0);
  const shown = `${scene} ${detections} ${edition}`;
  const { value, problem } = useLoaded(shown, () => loadPreview(scene, detections));
  const { value: questions, problem: unasked } = useLoaded(`${shown} ${problem}`, async () =>
    problem ? getQuestions(scene, detections) : null,
  );
  const [hasOwn, setHasOwn] = useState(false);
  const [highlight, setHighlight] = useState<string>();
  const [tuning, setTuning] = useState(false);
  const [card, preview] = [cards?.[0], value?.preview];
  const canOpen = preview && (preview.detections > 0 || preview.has_poses);
  const firstDetector = preview && !canOpen && !detections ? card?.detectors[0]?.path : undefined;
  useEffect(() => {
    if (firstDetector) replace("preview", { scene, detections: firstDetector });
  }, [firstDetector]);
  useEffect(() => {
    if (preview && !detections) setHasOwn(preview.detections > 0);
  }, [preview]);
  if (!card) return <Interlude title="Scene" waiting="Reading the scene…" problem={unlisted ?? (cards && problem)} />;

  const detectors =
    card.detectors.some(({ path }) => path === detections) || !detections
      ? card.detectors
      : [...card.detectors, { name: detections.split(/[\\/]/).at(-1), path: detections }];

  async function tryResults(folder: string, names: string[]) {
    const tops = new Set(names.map((name) => name.split("/")[0]));
    const dropped = tops.size > 1 ? folder : `${folder}/${[...tops][0]}`;
    await loadPreview(scene, dropped).catch(async (error) => {
      if (!(await getQuestions(scene, dropped))) throw error; // no answer would mend them
    });
    go("preview", { scene, detections: dropped });
  }

  return (
    <>
      <TopBar title={card.name} />
      <DropZone
        invitation="Drop a detector's results: a file or a folder"
        buttonLabel="Add results"
        onUploaded={tryResults}
      >
        {(pickFile) => (
          <div class="preview">
            <div class="viewport">
              {preview && !firstDetector ? (
                <>
                  <Picture
                    label="The first frame with its detections"
                    camera={preview.camera}
                    drawing={preview.drawing}
                    photo={value?.photo}
                    highlight={highlight}
                  />
                  <p class="caption">
                    {preview.detections > 0
                      ? `Frame ${preview.frame} · detections, unfiltered`
                      : "The poses that the scene states"}
                  </p>
                </>
              ) : questions ? (
                <QuestionForm
                  key={shown}
                  scene={scene}
                  detections={detections}
                  questions={questions}
                  onCompleted={() => setEdition(edition + 1)}
                />
              ) : (
                <div class="empty">
                  {problem && (questions === null || unasked) ? (
                    <p class="problem" role="alert">
                      {problem}
                    </p>
                  ) : (
                    <progress aria-label="Reading the scene" />
                  )}
                </div>
              )}
            </div>
            <aside>
              <p class="muted path">{card.path}</p>
              {preview?.description && <p>{preview.description}</p>}
              <h2>
                <Term name="Detector" />
              </h2>
              <div class="row">
                <select
                  class="spacer"
                  aria-label="Detector"
                  value={detections ?? ""}
                  onChange={(event) =>
                    replace("preview", { scene, detections: event.currentTarget.value || undefined })
                  }
                >
                  {(!detections || hasOwn) && (
                    <option value="">{hasOwn || problem ? "The scene's own" : "None"}</option>
                  )}
                  {detectors.map(({ name, path }) => (
                    <option key={path} value={path}>
                      {name}
                    </option>
                  ))}
                </select>
                {pickFile}
              </div>
              <div class="row">
                <button
                  type="button"
                  class="primary spacer"
                  disabled={!canOpen}
                  onClick={() => go("open", { scene, detections })}
                >
                  <Icon name="play" />
                  {preview?.has_poses ? "Show its structures" : "Run the filter"}
                </button>
                {!preview?.has_poses && (
                  <button type="button" class="outlined" disabled={!canOpen} onClick={() => setTuning(true)}>
                    <Icon name="settings" />
                    Settings
                  </button>
                )}
              </div>
              {preview && !canOpen && !firstDetector && (
                <p class="muted">
                  There are no detections to filter. Drop a results file on this page, or start the server with
                  --detections FILE.
                </p>
              )}
              {preview && <Facts preview={preview} />}
              {preview?.notices.map((notice) => (
                <p key={notice} class="notice" title={notice}>
                  {withoutFolders(notice)}
                </p>
              ))}
              {preview && <h2>Objects</h2>}
              <ul class="chips">
                {preview?.objects.map(({ name, label, colour }) => (
                  <li
                    key={name}
                    title={name}
                    onPointerEnter={() => setHighlight(name)}
                    onPointerLeave={() => setHighlight(undefined)}
                  >
                    <span class="swatch" style={{ background: colour }} /> {label}
                  </li>
                ))}
              </ul>
              {card.runs.length > 0 && (
                <>
                  <h2>Past runs</h2>
                  <RunList runs={card.runs} />
                </>
              )}
            </aside>
          </div>
        )}
      </DropZone>
      {tuning && preview && (
        <SettingsDialog run={{ scene, detections, settings: preview.settings }} onClose={() => setTuning(false)} />
      )}
    </>
  );
}
