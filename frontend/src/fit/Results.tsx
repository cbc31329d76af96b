import { useState } from "preact/hooks";
import { openRun, post } from "../api/http";
import { longWork } from "../api/longWork";
import type { Chart, FitAnswer, FitCheck, FitRequest, FitScores } from "../api/messages";
import { ChartView } from "../chart/ChartView";
import { change, type Dataset, joined } from "../datasets/choice";
import { save } from "../panels/export/exporting";
import { go, href, route } from "../shell/route";
import { Choices } from "../ui/Choices";
import { Download, Takeaway } from "../ui/Command";
import { useTask } from "../ui/hooks";
import { useLongWork } from "../ui/LongWork";
import { Notices } from "../ui/Notices";
import { Scroll } from "../ui/Scroll";
import { Scores } from "./Scores";

const VIEWS = [
  { value: "left_out", label: "Evidence", hint: "What was kept, and how it did on scenes left out of the fit" },
  {
    value: "residuals",
    label: "Residuals",
    hint: "The inliers' errors against the fitted density (the thesis's Fig. 5-3)",
  },
  { value: "bias", label: "Bias", hint: "How much too far each class is reported" },
  { value: "convergence", label: "Convergence", hint: "How the ascent went (the thesis's Fig. 5-2)" },
  { value: "scores", label: "Scores", hint: "The filter before and after" },
  { value: "file", label: "Settings file", hint: "What --settings takes" },
] as const;

function hasView(answer: FitAnswer, view: (typeof VIEWS)[number]["value"]) {
  if (view === "scores" || view === "file") return true;
  return (view === "left_out" ? answer.checks : answer[view]).length > 0;
}

function Checks({ checks }: { checks: FitCheck[] }) {
  return (
    <table class="fit-checks" aria-label="What was kept">
      <tbody>
        {checks.map(({ title, is_kept, evidence }) => (
          <tr key={title} class={is_kept ? "kept" : undefined}>
            <th scope="row">{title}</th>
            <td>{is_kept ? "Kept" : "Not kept"}</td>
            <td>{evidence}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Charts({ charts, checks }: { charts: Chart[]; checks: FitCheck[] }) {
  return (
    <Scroll label="Charts" class="fit-charts">
      {checks.length > 0 && <Checks checks={checks} />}
      {charts.map((chart) => (
        <ChartView key={chart.title} chart={chart} />
      ))}
    </Scroll>
  );
}

interface Props {
  asked: Required<FitRequest>;
  answer: FitAnswer;
  dataset: Dataset;
}

export function Results({ asked, answer, dataset: { scenes = [], ticked, params } }: Props) {
  const views = VIEWS.filter(({ value }) => hasView(answer, value));
  const view = (views.find(({ value }) => value === route.value.params.view) ?? views[0])?.value ?? "residuals";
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

  const heldOut = scenes.map(({ name }) => name).filter((name) => !ticked.includes(name));
  return (
    <>
      <p class="fit-facts">{answer.facts.join(" ")}</p>
      <div class="bar">
        <Choices label="Results" choices={views} chosen={[view]} onPick={(view) => change({ view })} />
        <span class="spacer" />
        {kept ? (
          <a
            class="button outlined"
            title={`Kept as ${kept}`}
            href={href("evaluate", {
              ...params,
              scenes: joined(heldOut) || undefined,
              settings: joined([asked.preset, kept]),
            })}
          >
            Kept. Compare in Evaluate
          </a>
        ) : (
          <button type="button" class="outlined" title="The Evaluate page then offers these settings" onClick={keep}>
            Keep in the workspace
          </button>
        )}
      </div>
      {view === "scores" ? (
        <Scores
          work={scoring}
          onStart={() => scoring.start({ dataset, detections, settings, fitted_on })}
          onOpen={debug}
        />
      ) : view === "file" ? (
        <Scroll label="The settings, as YAML">
          <pre>{text}</pre>
        </Scroll>
      ) : (
        <Charts charts={answer[view]} checks={view === "left_out" ? answer.checks : []} />
      )}
      <Notices notices={answer.notices} />
      <Takeaway command={answer.command} task={task}>
        <Download label="Charts" hint="Every chart, as a PDF" disabled={task.busy} onClick={drawFigure} />
        <Download
          label="Settings"
          hint="As YAML, for --settings"
          onClick={() => save(new Blob([text]), `${stem}.yaml`)}
        />
      </Takeaway>
    </>
  );
}
