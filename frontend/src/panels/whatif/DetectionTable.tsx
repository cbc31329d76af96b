import type { DetectionRow } from "../../api/messages";
import type { Answered } from "../../debugger/answers";
import { figure, millimetres, percent } from "../../ui/numbers";
import { Heading, Named } from "../inspector/parts";

interface Props {
  rows: Answered<DetectionRow[]>;
  isChosen(row: DetectionRow): boolean;
  onPick(row: DetectionRow): void;
}

export function DetectionTable({ rows: { value, fresh, problem }, isChosen, onPick }: Props) {
  if (problem || value?.length === 0)
    return (
      <p class="note">{problem ?? "This frame has no detections. N and P go to the next and the previous that has."}</p>
    );
  const hasTruth = value?.some(({ error }) => error !== null);
  return (
    <div class="answer" aria-busy={!fresh}>
      <table class="grid pickable" aria-label="This frame's detections">
        <thead>
          <tr>
            <th scope="col">In this frame</th>
            <Heading numeric hint="The detector's own confidence">
              Score
            </Heading>
            <Heading numeric hint="From the camera">
              Distance
            </Heading>
            <Heading numeric hint="From where the filter believes the object is">
              Off belief
            </Heading>
            {hasTruth && (
              <Heading numeric hint="From the nearest true object of its class">
                Off truth
              </Heading>
            )}
            <Heading numeric hint="The probability that it is a true detection, and no outlier">
              Inlier
            </Heading>
          </tr>
        </thead>
        <tbody>
          {value?.map((row) => (
            <tr key={row.row} aria-current={isChosen(row)} onClick={() => onPick(row)}>
              <td>
                <button type="button" title="Change only this detection">
                  <Named object={row.object} />
                </button>
              </td>
              <td class="number">{figure(row.score)}</td>
              <td class="number">{figure(row.distance)} m</td>
              <td class="number">{row.offset === null ? "–" : millimetres(row.offset)}</td>
              {hasTruth && <td class="number">{row.error === null ? "–" : millimetres(row.error)}</td>}
              <td class={(row.inlier_probability ?? 1) < 0.5 ? "number bad" : "number"}>
                {row.inlier_probability === null ? "–" : percent(row.inlier_probability)}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
