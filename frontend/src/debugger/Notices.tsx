import { useState } from "preact/hooks";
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

/** Where the run no longer agrees with its input files, or with today's filter. */
export function Staleness({ session }: { session: Session }) {
  const { still, why_no_replay } = session.info;
  const at = session.settled.value;
  const inputs = useAnswer(session, !still && { kind: "inputs" }, session.saves.value);
  const replay = useAnswer(session, !still && !why_no_replay && at && { kind: "caveats", at: { index: at.index } });
  return (
    <>
      <Banner notices={inputs.value} />
      <Banner notices={replay.value} />
    </>
  );
}
