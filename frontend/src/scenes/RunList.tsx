import type { RunCard } from "../api/messages";
import { href } from "../shell/route";
import { percent } from "../ui/numbers";

const WHEN = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" });

export function RunList({ runs }: { runs: RunCard[] }) {
  return (
    <ul class="run-list" aria-label="Past runs">
      {runs.map((run) => (
        <li key={run.path}>
          <a class="row" href={href("run", { run: run.path })} title={run.label}>
            <span class="spacer clip">{run.label}</span>
            {run.done < run.total && <span class="muted">{percent(run.done / run.total)} done</span>}
            <span class="muted">{WHEN.format(new Date(run.created))}</span>
          </a>
        </li>
      ))}
    </ul>
  );
}
