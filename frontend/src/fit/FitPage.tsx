import { useState } from "preact/hooks";
import { request } from "../api/http";
import type { DatasetCard, EvaluateOptions, FitScenes } from "../api/messages";
import { withoutFolders } from "../scenes/withoutFolders";
import { route } from "../shell/route";
import { Interlude, TopBar } from "../shell/TopBar";
import { Choices } from "../ui/Choices";
import { useLoaded } from "../ui/hooks";
import { count } from "../ui/numbers";
import { Annotation } from "./Annotation";
import { Fitting } from "./Fitting";
import { change, detectionsOf } from "./place";
import { SceneList } from "./SceneList";
import "./fit.css";

const STEPS = [
  {
    value: "annotate",
    label: "Annotate",
    hint: "For scenes with no ground truth: mark outliers and what rests on what",
  },
  { value: "fit", label: "Fit", hint: "Fit the settings, and see how well they suit the detector" },
] as const;

const AFRESH = { held: undefined, scene: undefined, frame: undefined, done: undefined };

export function FitPage() {
  const { value: options, problem } = useLoaded<EvaluateOptions>("options", async () =>
    (await request("evaluate/options")).json(),
  );
  const card = options?.datasets.find(({ path }) => path === route.value.params.dataset) ?? options?.datasets[0];
  if (!options || !card) return <Interlude title="Fit" waiting="Looking for data sets…" problem={problem} />;
  return <DataSet cards={options.datasets} card={card} />;
}

function DataSet({ cards, card }: { cards: DatasetCard[]; card: DatasetCard }) {
  const detections = detectionsOf(card);
  const key = `${card.path}\n${detections}`;
  const { value, problem } = useLoaded<FitScenes>(key, async () =>
    (await request("fit/scenes", { dataset: card.path, detections })).json(),
  );
  const [annotated, setAnnotated] = useState<string[]>([]);
  const step = route.value.params.step === "annotate" ? "annotate" : "fit";
  const scene = value?.scenes.find(({ name }) => name === route.value.params.scene) ?? value?.scenes[0];
  const sceneKey = `${scene?.path}\n${scene?.detections}`;

  return (
    <>
      <TopBar title="Fit" />
      <main class="fit">
        <aside class="panel">
          <div class="bar">
            <Choices
              label="Step"
              choices={STEPS}
              chosen={[step]}
              onPick={(step) => change({ step, done: undefined })}
            />
          </div>
          <label>
            Data set
            <select
              value={card.path}
              title={card.path}
              onChange={({ currentTarget }) =>
                change({ ...AFRESH, dataset: currentTarget.value, detections: undefined })
              }
            >
              {cards.map(({ name, path, scenes }) => (
                <option key={path} value={path}>
                  {name} ({count(scenes, "scene")})
                </option>
              ))}
            </select>
          </label>
          <label>
            Detector
            <select
              value={detections ?? ""}
              title={detections}
              onChange={({ currentTarget }) => change({ detections: currentTarget.value, done: undefined })}
            >
              {card.detectors.map(({ name, path }) => (
                <option key={path} value={path}>
                  {name}
                </option>
              ))}
              <option value="">Each scene's own</option>
            </select>
          </label>
          {value && (
            <SceneList
              key={key}
              scenes={value.scenes}
              open={step === "annotate" ? scene : undefined}
              annotated={annotated}
            />
          )}
          {value?.notices.map((notice) => (
            <p key={notice} class="muted">
              {withoutFolders(notice)}
            </p>
          ))}
        </aside>
        {!value || !scene ? (
          <div class="empty">
            {problem ? (
              <p class="problem" role="alert">
                {problem}
              </p>
            ) : (
              <progress aria-label="Listing the scenes" />
            )}
          </div>
        ) : step === "annotate" ? (
          <Annotation
            key={sceneKey}
            scene={scene}
            onSaved={() => setAnnotated((known) => [...new Set([...known, sceneKey])])}
          />
        ) : (
          <Fitting key={key} card={card} scenes={value.scenes} />
        )}
      </main>
    </>
  );
}
