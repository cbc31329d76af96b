import { useState } from "preact/hooks";
import { openRun, post } from "../api/http";
import { longWork } from "../api/longWork";
import type { Chart, FitAnswer, FitRequest, FitScene, FitScores } from "../api/messages";
import { ChartView } from "../chart/ChartView";
import { save } from "../panels/export/exporting";
import { go, route } from "../shell/route";
import { Choices } from "../ui/Choices";
import { useTask } from "../ui/hooks";
import { Icon } from "../ui/Icon";
import { useLongWork } from "../ui/LongWork";
import { change } from "./place";
import { Scores } from "./Scores";

const VIEWS = [
  {
    value: "residuals",
    label: "Residuals",
    hint: "The inliers' errors against the fitted density (the thesis's Fig. 5-3)",
  },
  { value: "bias", label: "Bias", hint: "How much too far each class is reported" },
  { value: "convergence", label: "Convergence", hint: "How the fit went (the thesis's Fig. 5-2)" },
  { value: "scores", label: "Scores", hint: "The filter before and after" },
  { value: "file", label: "Settings file", hint: "What --settings takes" },
] as const;

function Charts({ charts }: { charts: Chart[] }) {
  return (
    <div class="fit-charts scroll">
      {charts.map((chart) => (
        <ChartView key={chart.title} chart={chart} />
      ))}
    </div>
  );
}

interface Props {
  asked: Required<FitRequest>;
  answer: FitAnswer;
  scenes: FitScene[];
}

export function Results({ asked, answer, scenes }: Props) {
  const views = VIEWS.filter(({ value }) => value !== "bias" || answer.bias.length > 0);
  const view = views.find(({ value }) => value === route.value.params.view)?.value ?? "residuals";
  const [task, scoring] = [useTask(), useLongWork<FitScores>("fit/scores")];
  const [kept, setKept] = useState<string>();
  const { dataset, detections } = asked;
  const { settings, fitted_on, text } = answer;
  const stem = `${
    detections
      ?.split(/[\\/]/)
      .at(-1)
      ?.replace(/\.\w+$/, "") ?? "detector"
  }-${settings.preset}`;

  const keep = () =>
    task.start(async () => setKept(await (await post("fit/keep", { name: `${stem}.yaml`, text })).json()));
  const drawFigure = () =>
    task.start(async (signal) => save(await longWork("fit/figure", asked, signal, () => {}), `${stem}.pdf`));

  function debug(name: string) {
    const scene = scenes.find((other) => other.name === name);
    if (!scene) return;
    task.start(async () =>
      go("run", { run: await openRun({ scene: scene.path, detections: scene.detections, settings }) }),
    );
  }

  return (
    <>
      <div class="fit-facts">
        <p>{answer.facts.join(" ")}</p>
        {answer.notices.length > 0 && (
          <details>
            <summary class="muted">Notices ({answer.notices.length})</summary>
            {answer.notices.map((notice) => (
              <p key={notice}>{notice}</p>
            ))}
          </details>
        )}
      </div>
      <div class="bar">
        <Choices label="Results" choices={views} chosen={[view]} onPick={(view) => change({ view })} />
        <span class="spacer" />
        {task.busy && <progress aria-label="Working" />}
        <button type="button" class="outlined" disabled={task.busy} title="Every chart, as a PDF" onClick={drawFigure}>
          <Icon name="download" />
          Figure
        </button>
        <button type="button" class="outlined" onClick={() => save(new Blob([text]), `${stem}.yaml`)}>
          <Icon name="download" />
          Settings
        </button>
        <button type="button" class="outlined" title="The Evaluate page then offers them" onClick={keep}>
          Keep in the workspace
        </button>
      </div>
      {view === "scores" ? (
        <Scores
          work={scoring}
          onStart={() => scoring.start({ dataset, detections, settings, fitted_on })}
          onOpen={debug}
        />
      ) : view === "file" ? (
        <pre class="scroll">{text}</pre>
      ) : (
        <Charts charts={answer[view]} />
      )}
      <footer class={task.problem ? "problem" : "muted"} aria-live="polite">
        {task.problem ?? (kept ? `Kept as ${kept}` : <code>{answer.command}</code>)}
      </footer>
    </>
  );
}
