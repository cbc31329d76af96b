import { signal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { request } from "../api/http";
import type { DatasetCard, EvaluateAnswer, EvaluateOptions } from "../api/messages";
import { route } from "../shell/route";
import { Interlude, TopBar } from "../shell/TopBar";
import { useLoaded } from "../ui/hooks";
import { useLongWork, WorkStatus } from "../ui/LongWork";
import { ChoiceBar } from "./ChoiceBar";
import { change, protocol, requestOf } from "./choice";
import { Results } from "./Results";
import "./evaluate.css";

const INVITATIONS = {
  tracking:
    "Runs the filter on every scene and scores it against the ground truth, beside the raw detector. Each row then opens the debugger at its worst frame.",
  structure:
    "Section 5.5 of the thesis: perturbs the true poses of every frame, infers what rests on what, and counts the wrong contacts, before and after fitting the model.",
};

/** By what was asked, so that Back from the debugger takes no work. Any other visit asks afresh: files may change. */
const answers = signal<Record<string, EvaluateAnswer>>({});

export function EvaluatePage() {
  const { value: options, problem } = useLoaded<EvaluateOptions>("options", async () =>
    (await request("evaluate/options")).json(),
  );
  const card = options?.datasets.find(({ path }) => path === route.value.params.dataset) ?? options?.datasets[0];
  if (!options || !card) return <Interlude title="Evaluate" waiting="Looking for data sets…" problem={problem} />;
  return <Evaluating options={options} card={card} />;
}

function Evaluating({ options, card }: { options: EvaluateOptions; card: DatasetCard }) {
  const [asked, work] = [requestOf(card), useLongWork<EvaluateAnswer>(`evaluate/${protocol()}`)];
  const key = JSON.stringify([protocol(), asked]);
  const answer = route.value.params.done ? answers.value[key] : undefined;

  function start() {
    work.start(asked, (answer) => {
      answers.value = { ...answers.value, [key]: answer };
      change({ dataset: card.path, done: "1" });
    });
  }

  // After a reload the server still has the finished work.
  useEffect(() => {
    if (route.value.params.done && !answer) start();
  }, []);

  return (
    <>
      <TopBar title="Evaluate" />
      <main class="evaluate panel">
        <ChoiceBar options={options} card={card} asked={asked} busy={work.busy} onStart={start} />
        {answer && !work.busy && !work.problem ? (
          <Results answer={answer} />
        ) : (
          <div class="empty">
            {!work.problem && <p>{INVITATIONS[protocol()]}</p>}
            <WorkStatus work={work} label="Evaluating" />
            {work.busy && <p>If you cancel or leave, the finished scenes are kept for next time.</p>}
          </div>
        )}
      </main>
    </>
  );
}
