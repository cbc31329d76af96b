import { useEffect } from "preact/hooks";
import type { ComparedRow, FitScores, Metric } from "../api/messages";
import { type useLongWork, WorkStatus } from "../ui/LongWork";

interface Props {
  work: ReturnType<typeof useLongWork<FitScores>>;
  onStart(): void;
  /** With the name of a scene to show in the debugger. */
  onOpen(name: string): void;
}

const written = (value: number | null | undefined, { digits }: Metric) =>
  value?.toFixed(digits).replace("-", "−") ?? "–";

function Change({ row, metric }: { row: ComparedRow; metric: Metric }) {
  const [before, after] = [row.before[metric.key], row.after[metric.key]];
  const cost = (value: number) => (metric.best === null ? -value : Math.abs(value - metric.best));
  const isSame = written(before, metric) === written(after, metric);
  const verdict = isSame || before == null || after == null ? "" : cost(after) < cost(before) ? "better" : "worse";
  return (
    <td>
      <span class="muted">{written(before, metric)} → </span>
      <span class={verdict} title={verdict}>
        {verdict === "worse" && <small>▾ </small>}
        {written(after, metric)}
      </span>
    </td>
  );
}

export function Scores({ work, onStart, onOpen }: Props) {
  useEffect(() => {
    if (!work.result && !work.busy) onStart();
  }, []);
  if (!work.result)
    return (
      <div class="empty">
        {!work.problem && <p>Tracks every scene twice, before and after the fit. Finished scenes are kept.</p>}
        <WorkStatus work={work} label="Scoring" />
        {!work.busy && (
          <button type="button" class="outlined" onClick={onStart}>
            Score the fit
          </button>
        )}
      </div>
    );
  const { metrics, rows, problems } = work.result.comparison;
  const [error, lead] = [metrics[0], rows[0]];
  return (
    <div class="scroll fit-scores">
      {lead && !lead.is_held_out && (
        <p class="notice">The fit has seen all of these scenes, which flatters it. Untick some for a fair test.</p>
      )}
      <table>
        <thead>
          <tr>
            <th>Scene</th>
            <th title="The pose error of the detections themselves">
              <span class="term">Detector alone</span> <span class="muted">{error?.unit}</span>
            </th>
            {metrics.map(({ key, title, unit, meaning }) => (
              <th key={key} title={meaning}>
                <span class="term">{title}</span> <span class="muted">{unit}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={`${row.is_mean} ${row.name}`} class={row.is_mean ? "mean" : undefined}>
              <th>
                {row.is_mean ? (
                  row.name
                ) : (
                  <button type="button" title="Debug it with the fitted settings" onClick={() => onOpen(row.name)}>
                    {row.name}
                  </button>
                )}
              </th>
              <td class="muted">{error && written(row.detector[error.key], error)}</td>
              {metrics.map((metric) => (
                <Change key={metric.key} row={row} metric={metric} />
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {problems.map((problem) => (
        <p key={problem} class="problem">
          Not scored: {problem}
        </p>
      ))}
    </div>
  );
}
