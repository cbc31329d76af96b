import type { Evaluation, Metric, ScoreRow } from "../api/messages";
import { change } from "../datasets/choice";
import { href, route } from "../shell/route";
import { Choices } from "../ui/Choices";
import { millimetres } from "../ui/numbers";

const LAYERS = "grid,frustum,rays,truth,contacts,boxes,detections";
const COLUMNS = ["Summary", "Pose", "Detection", "Structure", "Calibration"].map((value) => ({ value, label: value }));
const GROUPINGS = [
  { value: "scene", label: "By scene" },
  { value: "object", label: "By object" },
];

/** Lower is better. */
const badness = ({ best }: Metric, value: number) => (best === null ? -value : Math.abs(value - best));

/** The debugger, on the same settings and seed, with the truth showing. */
function worstLink({ scenes }: Evaluation, row: ScoreRow, method: string): string | undefined {
  const worst = row.worst[method];
  const scene = scenes.find(({ name }) => name === worst?.scene);
  if (!worst || !scene) return undefined;
  return href("open", {
    scene: scene.path,
    detections: scene.detections ?? undefined,
    settings: JSON.stringify(scene.settings[method] ?? Object.values(scene.settings)[0]),
    seed: `${worst.seed}`,
    frame: `${worst.frame}`,
    select: worst.track ?? undefined,
    mode: "aggregate",
    layers: LAYERS,
  });
}

interface ScoreProps {
  evaluation: Evaluation;
  row: ScoreRow;
  method: string;
  metric: Metric;
}

function Score({ evaluation: { methods, overall }, row, method, metric }: ScoreProps) {
  const [value, before] = [method, methods[0] ?? ""].map((each) => row.scores[each]?.[metric.key] ?? undefined);
  const [text, deviation] = [value?.toFixed(metric.digits), row.deviations[method]?.[metric.key]];
  const differs = value !== undefined && before !== undefined && before.toFixed(metric.digits) !== text;
  const isWorse = differs && badness(metric, value) > badness(metric, before);
  // The whole column leaves room for a deviation, so that its digits line up.
  const varies = Object.values(overall.deviations).some((scores) => scores[metric.key]);
  return (
    <td class={isWorse ? "number bad" : "number"} title={isWorse ? "Worse than the detector" : undefined}>
      {isWorse && <small>▾ </small>}
      {text?.replace("-", "−") ?? "–"}
      {varies && <small class="muted deviation">{deviation ? `±${deviation.toFixed(metric.digits)}` : ""}</small>}
    </td>
  );
}

interface LinesProps {
  evaluation: Evaluation;
  metrics: Metric[];
  row: ScoreRow;
  level: "overall" | "top" | "inner";
  isOpen?: boolean;
  onToggle?(): void;
}

/** A line for the detector, and one for each of the settings. */
function Lines({ evaluation, metrics, row, level, isOpen, onToggle }: LinesProps) {
  const { methods } = evaluation;
  return (
    <tbody class={level}>
      {methods.map((method, place) => {
        const [worst, link] = [row.worst[method], worstLink(evaluation, row, method)];
        const follow = ({ target }: MouseEvent) => {
          if (link && !(target as Element).closest("a, th") && getSelection()?.isCollapsed) location.hash = link;
        };
        return (
          <tr key={method} class={place === 0 ? "muted" : undefined} onClick={follow}>
            {place === 0 && (
              <th scope="rowgroup" rowSpan={methods.length} title={row.name}>
                {onToggle ? (
                  <button type="button" aria-expanded={isOpen} title="Its objects" onClick={onToggle}>
                    <span class="clip">{row.label}</span>
                  </button>
                ) : (
                  <span class="clip">{row.label}</span>
                )}
              </th>
            )}
            <td class="method clip">{method}</td>
            {metrics.map((metric) => (
              <Score key={metric.key} row={row} method={method} evaluation={evaluation} metric={metric} />
            ))}
            <td class="number">
              {worst && (
                <a
                  href={link}
                  aria-label={`Worst frame of ${row.label}, ${method}: ${worst.frame}`}
                  title={`Scene ${worst.scene}: ${worst.error_mm === null ? "never estimated" : `${millimetres(worst.error_mm / 1000)} off`}. Opens the debugger there.`}
                >
                  {worst.frame}
                </a>
              )}
            </td>
          </tr>
        );
      })}
    </tbody>
  );
}

export function ScoreTable({ evaluation }: { evaluation: Evaluation }) {
  const { columns = "Summary", by = "scene", sort, open = "" } = route.value.params;
  const metrics = evaluation.metrics.filter((each) =>
    columns === "Summary" ? each.is_headline : each.group === columns,
  );
  const opened = open.split("\n").filter(Boolean);
  const toggle = (name: string) =>
    change({ open: (opened.includes(name) ? opened.filter((each) => each !== name) : [...opened, name]).join("\n") });

  function worstFirst<Row extends ScoreRow>(rows: Row[]): Row[] {
    const metric = evaluation.metrics.find(({ key }) => key === sort);
    if (!metric) return rows;
    const rank = ({ scores }: Row) => {
      const value = scores[evaluation.methods.at(-1) ?? ""]?.[metric.key];
      return typeof value === "number" ? badness(metric, value) : -Number.MAX_VALUE;
    };
    return rows.toSorted((a, b) => rank(b) - rank(a));
  }

  const shared = { evaluation, metrics };
  return (
    <>
      <div class="bar">
        <Choices label="Rows" choices={GROUPINGS} chosen={[by]} onPick={(by) => change({ by })} />
        <span class="divider" />
        <Choices label="Columns" choices={COLUMNS} chosen={[columns]} onPick={(columns) => change({ columns })} />
        <span class="spacer" />
        <span class="muted">Click a row to debug its worst frame</span>
      </div>
      <div class="scroll">
        <table class="grid scores" aria-label="Scores">
          <thead>
            <tr>
              <th>{by === "object" ? "Object" : "Scene"}</th>
              <th>Method</th>
              {metrics.map(({ key, title, unit, meaning }) => (
                <th key={key} class="number" aria-sort={key === sort ? "descending" : undefined}>
                  <button
                    type="button"
                    title={`${meaning} Click to put the worst first.`}
                    onClick={() => change({ sort: key === sort ? undefined : key })}
                  >
                    <span class="term">{title}</span>
                  </button>
                  <small>{unit || "\u00a0"}</small>
                </th>
              ))}
              <th class="number" title="The frame with the largest pose error">
                <span class="term">Worst</span>
                <small>frame</small>
              </th>
            </tr>
          </thead>
          <Lines {...shared} row={evaluation.overall} level="overall" />
          {by === "object"
            ? worstFirst(evaluation.objects).map((row) => <Lines key={row.name} {...shared} row={row} level="top" />)
            : worstFirst(evaluation.scenes).flatMap((scene) => {
                const isOpen = opened.includes(scene.name) !== (evaluation.scenes.length === 1);
                const [key, onToggle] = [scene.name, () => toggle(scene.name)];
                return [
                  <Lines key={key} {...shared} row={scene} level="top" isOpen={isOpen} onToggle={onToggle} />,
                  ...worstFirst(isOpen ? scene.objects : []).map((row) => (
                    <Lines key={`${key}\n${row.name}`} {...shared} row={row} level="inner" />
                  )),
                ];
              })}
        </table>
      </div>
    </>
  );
}
