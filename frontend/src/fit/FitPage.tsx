import { useState } from "preact/hooks";
import type { DatasetCard, FitScene } from "../api/messages";
import { ask, useDataset, useOptions } from "../datasets/choice";
import { DatasetPanel, Listing } from "../datasets/DatasetPanel";
import { SceneList } from "../datasets/SceneList";
import { route } from "../shell/route";
import { Interlude, TopBar } from "../shell/TopBar";
import { Choices } from "../ui/Choices";
import { Annotation } from "./Annotation";
import { Fitting } from "./Fitting";
import "./fit.css";

const STEPS = [
  { value: "fit", label: "Fit", hint: "Fit the settings, and see how well they suit the detector" },
  {
    value: "annotate",
    label: "Annotate",
    hint: "For scenes with no ground truth: mark outliers and what rests on what",
  },
] as const;

const ADVICE = {
  fit: "Untick some scenes, to test the fit on ones that it has not seen.",
  annotate: "Annotations stand in for ground truth, in scenes that have none.",
};

export function FitPage() {
  const { value: options, problem } = useOptions();
  if (!options) return <Interlude title="Fit" waiting="Looking for data sets…" problem={problem} />;
  return <Steps cards={options.datasets} />;
}

function Steps({ cards }: { cards: DatasetCard[] }) {
  const dataset = useDataset(cards);
  const [annotated, setAnnotated] = useState<FitScene[]>([]);
  const step = route.value.params.step === "annotate" ? "annotate" : "fit";
  const scene = dataset.scenes?.find(({ name }) => name === route.value.params.scene) ?? dataset.scenes?.[0];
  const open = ({ name }: FitScene) => ask({ ...dataset.params, scene: name, frame: undefined });

  return (
    <>
      <TopBar title="Fit" />
      <main class="with-sidebar">
        <DatasetPanel
          cards={cards}
          dataset={dataset}
          modes={<Choices label="Step" choices={STEPS} chosen={[step]} onPick={(step) => ask({ step })} />}
        >
          <SceneList
            dataset={dataset}
            verb="Fit on"
            advice={ADVICE[step]}
            annotated={annotated}
            open={scene}
            onOpen={step === "annotate" ? open : undefined}
          />
        </DatasetPanel>
        {!scene ? (
          <Listing dataset={dataset} />
        ) : step === "annotate" ? (
          <Annotation
            key={`${dataset.key} ${scene.name}`}
            scene={scene}
            onSaved={() => setAnnotated((known) => (known.includes(scene) ? known : [...known, scene]))}
          />
        ) : (
          <Fitting key={dataset.key} dataset={dataset} />
        )}
      </main>
    </>
  );
}
