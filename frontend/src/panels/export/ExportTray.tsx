import { NewsLine } from "../../ui/LongWork";
import { dismiss, type Job, jobs } from "./exporting";
import "./export.css";

function Status({ name, news, problem }: Job) {
  if (problem)
    return (
      <p class="problem" role="alert">
        {problem}
      </p>
    );
  return <NewsLine news={news} label={`Exporting ${name}`} />;
}

/** The exports that are under way, or have failed. */
export function ExportTray() {
  return jobs.value.length === 0 ? null : (
    <aside class="export-tray" aria-label="Exports">
      {jobs.value.map((job) => (
        <div key={job.controller}>
          <div class="row">
            <b class="spacer clip">{job.name}</b>
            <button type="button" class="outlined" onClick={() => dismiss(job)}>
              {job.problem ? "Close" : "Cancel"}
            </button>
          </div>
          <Status {...job} />
        </div>
      ))}
    </aside>
  );
}
