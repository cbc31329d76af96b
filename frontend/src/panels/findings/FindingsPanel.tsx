import type { Finding, Suggestion } from "../../api/messages";
import { useAnswer } from "../../debugger/answers";
import { fork } from "../../debugger/forking";
import { choose, place } from "../../debugger/place";
import type { Session } from "../../debugger/session";
import { useShortcuts } from "../../shell/keys";
import { useTask } from "../../ui/hooks";
import { Icon } from "../../ui/Icon";
import { Empty, Named, type PanelProps, Replaying } from "../inspector/parts";
import "./findings.css";

const TITLES: Record<string, string> = {
  error: "Worst error",
  turned: "Worst rotation",
  unexplained: "Unexplained detection",
  collapse: "Weights collapse",
  overconfident: "Too sure",
  lost: "Not detected",
  structure: "Structure changes",
  unknown: "Unknown class",
};
const LEAST_MARGIN = 40; // frames
const AGAINST_TRUTH = ["error", "turned", "overconfident"];

/** The place that shows a finding: its frame and object, and the truth if it is about an error. */
function placeOf(session: Session, { frame, name, kind }: Finding) {
  const layers = [...new Set([...session.layers.value, "truth"])].join();
  return { frame, stage: null, move: null, select: name, ...(AGAINST_TRUTH.includes(kind) ? { layers } : {}) };
}

/** The fork opens at the finding, with the timeline zoomed to what was changed. */
function remedy(session: Session, finding: Finding, { index, changes }: Suggestion) {
  const { frames } = session.info;
  const margin = Math.max(2 * Math.abs(finding.index - index), LEAST_MARGIN);
  const zoom = [
    frames[Math.max(index - margin, 0)] ?? 0,
    frames[Math.min(finding.index + margin, frames.length - 1)] ?? 0,
  ];
  return fork(session, index, changes, { ...placeOf(session, finding), zoom });
}

export function FindingsPanel({ session, player }: PanelProps) {
  const { done, running } = session.progress.value;
  // The record gives the findings at once. A fork is offered only when the filter has tried it.
  const read = useAnswer(session, done > 0 && { kind: "findings" }, running || done);
  const canTry = !session.info.why_no_replay && !running && read.fresh;
  const tried = useAnswer(session, canTry && { kind: "trials", at: { index: done - 1 } });
  const findings = (tried.fresh && tried.value) || read.value;
  const task = useTask();

  function show(finding?: Finding) {
    player.pause();
    if (finding) choose(placeOf(session, finding));
  }
  const isShown = ({ index, name }: Finding) =>
    index === session.index.value && (name ?? undefined) === place.selected.value;
  const current = findings?.findIndex(isShown) ?? -1;
  const lastShown = findings?.findLastIndex(isShown) ?? -1;
  useShortcuts([
    { key: "ArrowDown", does: "Next finding", run: () => show(findings?.[lastShown + 1]) },
    { key: "ArrowUp", does: "Previous finding", run: () => show(findings?.[current - 1]) },
  ]);

  if (read.problem) return <Empty>{read.problem}</Empty>;
  if (!findings) return <Empty>Reading the run…</Empty>;
  if (findings.length === 0 && !running) return <Empty>Nothing stands out in this run.</Empty>;
  return (
    <>
      {running && <p class="note">Of the first frames only: the rest follow when the filter stops.</p>}
      <ul class="findings scroll" aria-busy={!read.fresh || (canTry && !tried.fresh)}>
        {findings.map((finding) => {
          const { kind, frame, name, sentence, suggestion } = finding;
          return (
            <li key={sentence} aria-current={isShown(finding)}>
              <button type="button" class="finding" title="Go to this frame" onClick={() => show(finding)}>
                <span class="row">
                  <b>{TITLES[kind] ?? kind}</b>
                  {name && <Named object={session.objectNamed(name)} />}
                  <span class="spacer" />
                  <span class="link">frame {frame}</span>
                </span>
                {sentence}
              </button>
              {suggestion && canTry && !tried.fresh && (
                <p class="remedy row muted">
                  Trying a remedy… <progress aria-label="Trying a remedy" />
                </p>
              )}
              {!suggestion && tried.fresh && isShown(finding) && (
                <div class="remedy">
                  <button
                    type="button"
                    class="outlined"
                    title="Open What if at this frame (W)"
                    onClick={() => choose({ tab: "what-if" })}
                  >
                    <Icon name="fork" />
                    Try a change of your own
                  </button>
                </div>
              )}
              {suggestion && tried.fresh && (
                <div class="remedy">
                  <button
                    type="button"
                    class="outlined"
                    title="Make this fork, and compare it with this run"
                    disabled={task.busy}
                    onClick={() => task.start(() => remedy(session, finding, suggestion))}
                  >
                    <Icon name="fork" />
                    {suggestion.label}
                  </button>
                  <p class="muted">{suggestion.outcome}</p>
                </div>
              )}
            </li>
          );
        })}
      </ul>
      <Replaying frames={tried.replaying} />
      {task.problem && <p class="note problem">{task.problem}</p>}
    </>
  );
}
