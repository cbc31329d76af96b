import type { Estimate } from "../../api/messages";
import { standsFor } from "../../debugger/pointing";
import type { Session } from "../../debugger/session";
import { millimetres, percent } from "../../ui/numbers";
import { Term } from "../../ui/Term";

/** How sure the filter is that each object is there, and of its pose. */
export function Estimates({ session, estimates }: { session: Session; estimates: Estimate[] }) {
  if (estimates.length === 0) return null;
  return (
    <table class="estimates" aria-label="Scores and error bounds">
      <thead>
        <tr>
          <th scope="col">Object</th>
          <th scope="col">
            <Term name="Score" />
          </th>
          <th scope="col">
            <Term name="90% bound" />
          </th>
        </tr>
      </thead>
      <tbody>
        {estimates.map(({ object, score, error_90, is_tentative }) => (
          <tr key={object.name} class={is_tentative ? "muted" : undefined} {...standsFor(session, object.name)}>
            <th scope="row">
              <span class="swatch" style={{ background: object.colour }} /> {object.label}
              {is_tentative && " (tentative)"}
            </th>
            <td>{percent(score)}</td>
            <td>{millimetres(error_90)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
