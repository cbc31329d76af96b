import { useState } from "preact/hooks";
import { retrack } from "../api/http";
import { go, route } from "../shell/route";
import { useTask } from "../ui/hooks";
import { IconButton } from "../ui/Icon";
import { count } from "../ui/numbers";
import { useAnswer } from "./answers";
import type { Session } from "./session";

/** What has just gone wrong. */
export function Trouble({ session }: { session: Session }) {
  const problem = session.problem.value ?? session.progress.value.problem;
  if (session.source.outage.value)
    return (
      <p class="toast" role="status">
        {session.source.outage}
      </p>
    );
  return problem ? (
    <p class="toast problem" role="alert">
      {problem}
    </p>
  ) : null;
}

function Banner({ notices = [] }: { notices?: string[] }) {
  const [dismissed, setDismissed] = useState(false);
  if (dismissed || notices.length === 0) return null;
  return (
    <div class="banner row" role="status">
      <p class="spacer" title={notices.join("\n")}>
        {notices[0]} {notices.length > 1 && `The same goes for ${count(notices.length - 1, "other file")}.`}
      </p>
      <IconButton icon="close" label="Dismiss" onClick={() => setDismissed(true)} />
    </div>
  );
}

/** That another version of the model made the run. With a server, it can be tracked again. */
function OtherModel({ session }: { session: Session }) {
  const { model_notice, path } = session.info;
  const task = useTask();
  if (!model_notice) return null;
  async function trackAgain() {
    go("run", { run: await retrack(path), frame: route.value.params.frame });
  }
  return (
    <div class="banner row" role="status">
      <p class={task.problem ? "spacer problem" : "spacer"}>{task.problem ?? model_notice}</p>
      {session.source.ask && (
        <button
          type="button"
          class="outlined"
          title="Make a new run of the same inputs; this one stays as it is"
          disabled={task.busy}
          onClick={() => task.start(trackAgain)}
        >
          Track again
        </button>
      )}
    </div>
  );
}

/** Where the run no longer agrees with its input files, or with today's filter. */
export function Staleness({ session }: { session: Session }) {
  const { still, why_no_replay } = session.info;
  const at = session.settled.value;
  const inputs = useAnswer(session, !still && { kind: "inputs" }, session.saves.value);
  const replay = useAnswer(session, !still && !why_no_replay && at && { kind: "caveats", at: { index: at.index } });
  return (
    <>
      <OtherModel session={session} />
      <Banner notices={inputs.value} />
      <Banner notices={replay.value} />
    </>
  );
}
