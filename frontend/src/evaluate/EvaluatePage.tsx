import { signal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import type { EvaluateAnswer, EvaluateOptions, EvaluateRequest } from "../api/messages";
import { ask, change, type Dataset, listed, useDataset, useOptions } from "../datasets/choice";
import { DatasetPanel, Listing } from "../datasets/DatasetPanel";
import { SceneList } from "../datasets/SceneList";
import { route } from "../shell/route";
import { Interlude, TopBar } from "../shell/TopBar";
import { Choices } from "../ui/Choices";
import { useLongWork, WorkStatus } from "../ui/LongWork";
import { ChoiceBar } from "./ChoiceBar";
import { Results } from "./Results";
import "./evaluate.css";

const PROTOCOLS = [
  { value: "tracking", label: "Tracking", hint: "The filter against the ground truth, beside the detector" },
  { value: "structure", label: "Structure test", hint: "Section 5.5 of the thesis, with its Fig. 5-5" },
] as const;

const INVITATIONS = {
  tracking:
    "Runs the filter on every ticked scene and scores it against the ground truth, beside the raw detector. Each row then opens the debugger at its worst frame.",
  structure:
    "Section 5.5 of the thesis: perturbs the true poses of every frame, infers what rests on what, and counts the wrong contacts, before and after fitting the model.",
};

/** By what was asked, so that Back from the debugger takes no work. Any other visit asks afresh: files may change. */
const answers = signal<Record<string, EvaluateAnswer>>({});

function requestOf({ card, detections, only }: Dataset): Required<EvaluateRequest> {
  const { settings, seeds } = route.value.params;
  return {
    dataset: card.path,
    detections,
    settings: listed(settings || undefined) ?? ["default"],
    seeds: Math.max(1, Math.floor(Number(seeds)) || 1),
    scenes: only,
  };
}

export function EvaluatePage() {
  const { value: options, problem } = useOptions();
  if (!options) return <Interlude title="Evaluate" waiting="Looking for data sets…" problem={problem} />;
  return <Evaluating options={options} />;
}

function Evaluating({ options }: { options: EvaluateOptions }) {
  const dataset = useDataset(options.datasets);
  const protocol = route.value.params.protocol === "structure" ? "structure" : "tracking";
  const [asked, work] = [requestOf(dataset), useLongWork<EvaluateAnswer>(`evaluate/${protocol}`)];
  const [key, hasScenes] = [JSON.stringify([protocol, asked]), dataset.ticked.length > 0];
  const answer = route.value.params.done ? answers.value[key] : undefined;

  function start() {
    work.start(asked, (answer) => {
      answers.value = { ...answers.value, [key]: answer };
      change({ ...dataset.params, done: "1" });
    });
  }

  // After a reload the server still has the finished work.
  useEffect(() => {
    if (route.value.params.done && hasScenes && !answer) start();
  }, [hasScenes]);

  return (
    <>
      <TopBar title="Evaluate" />
      <main class="with-sidebar">
        <DatasetPanel
          cards={options.datasets}
          dataset={dataset}
          disabled={work.busy}
          modes={
            <Choices
              label="Protocol"
              choices={PROTOCOLS}
              chosen={[protocol]}
              onPick={(protocol) => ask({ protocol })}
            />
          }
        >
          <SceneList dataset={dataset} verb="Score" advice="Judge fitted settings on scenes that they have not seen." />
        </DatasetPanel>
        {dataset.scenes ? (
          <section class="panel evaluate" aria-label="The evaluation">
            <ChoiceBar
              offered={protocol === "tracking" ? options.settings : undefined}
              asked={asked}
              disabled={work.busy || !hasScenes}
              onStart={start}
            />
            {answer && !work.busy && !work.problem ? (
              <Results answer={answer} />
            ) : (
              <div class="empty">
                {!work.problem && <p>{hasScenes ? INVITATIONS[protocol] : "Tick at least one scene."}</p>}
                <WorkStatus work={work} label="Evaluating" />
                {work.busy && <p>If you cancel or leave, the finished scenes are kept for next time.</p>}
              </div>
            )}
          </section>
        ) : (
          <Listing dataset={dataset} />
        )}
      </main>
    </>
  );
}
