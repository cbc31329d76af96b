import { longWork } from "../api/longWork";
import type { EvaluateAnswer } from "../api/messages";
import { ChartView } from "../chart/ChartView";
import { save } from "../panels/export/exporting";
import { useTask } from "../ui/hooks";
import { WorkStatus } from "../ui/LongWork";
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
          {notices.length > 0 && (
            <details class="muted">
              <summary class="clip">
                {count(notices.length, "notice")}. {notices[0]}
              </summary>
              {notices.map((notice) => (
                <p key={notice}>{notice}</p>
              ))}
            </details>
          )}
        </section>
        <aside aria-label="Charts">
          {charts.map((chart) => (
            <ChartView key={chart.title} chart={chart} />
          ))}
        </aside>
      </div>
      <footer class="row">
        <code class="spacer clip muted" title={`The same from a terminal:\n${command}`}>
          {command}
        </code>
        <WorkStatus work={drawing} label="Drawing the charts" />
        <button type="button" class="outlined" disabled={drawing.busy} onClick={draw}>
          Save charts
        </button>
        <button type="button" class="outlined" onClick={download}>
          Save as JSON
        </button>
      </footer>
    </>
  );
}
