import { longWork } from "../api/longWork";
import type { EvaluateAnswer } from "../api/messages";
import { ChartView } from "../chart/ChartView";
import { save } from "../panels/export/exporting";
import { Download, Takeaway } from "../ui/Command";
import { useTask } from "../ui/hooks";
import { Notices } from "../ui/Notices";
import { count } from "../ui/numbers";
import { ScoreTable } from "./ScoreTable";
import { StructureTable } from "./StructureTable";

export function Results({ answer: { tracking, structure, command } }: { answer: EvaluateAnswer }) {
  const drawing = useTask();
  const result = tracking ?? structure;
  if (!result) return null;
  const { charts, ...numbers } = result;
  const { failures, notices } = result;
  const download = () => save(new Blob([JSON.stringify(numbers, null, 1)]), "evaluation.json");
  const draw = () =>
    drawing.start(async (signal) => save(await longWork("evaluate/figure", charts, signal), "evaluation.pdf"));
  return (
    <>
      {failures.length > 0 && (
        <div class="failures problem" role="alert">
          <b>{count(failures.length, "scene")} could not be scored. The scores below are of the others.</b>
          {failures.map(({ scene, problem }) => (
            <p key={scene}>
              {scene}: {problem}
            </p>
          ))}
        </div>
      )}
      <div class={`results ${tracking ? "tracking" : "structure"}`}>
        <section class="panel">
          {tracking && <ScoreTable evaluation={tracking} />}
          {structure && <StructureTable test={structure} />}
        </section>
        <section class="charts" aria-label="Charts">
          {charts.map((chart) => (
            <ChartView key={chart.title} chart={chart} />
          ))}
        </section>
      </div>
      <Notices notices={notices} />
      <Takeaway command={command} task={drawing}>
        <Download label="Charts" hint="Every chart, as a PDF" disabled={drawing.busy} onClick={draw} />
        <Download label="Scores" hint="Every number, as JSON" onClick={download} />
      </Takeaway>
    </>
  );
}
