import { useAnswer } from "../../debugger/answers";
import type { Follower } from "../../debugger/follower";
import { choose } from "../../debugger/place";
import type { Session } from "../../debugger/session";
import { useShortcuts } from "../../shell/keys";
import { IconButton } from "../../ui/Icon";
import "./comparison.css";

function Side({ letter, info }: { letter: string; info: Session["info"] }) {
  const text = info.changes?.length ? info.name : info.label;
  return (
    <span class={`side row side-${letter}`} title={[info.label, ...(info.changes ?? [])].join("\n")}>
      <b>{letter}</b>
      <span class="clip">{text}</span>
    </span>
  );
}

/** A is the run on screen, and B the one beside it. */
export function ComparisonBar({ session, other }: { session: Session; other: Follower }) {
  const [ours, theirs] = [session.progress.value, other.progress.value];
  const [path, otherPath] = [session.info.path, other.info.value.path];
  const isGrowing = ours.running || theirs.running;
  const version = isGrowing ? Math.floor(Math.log2(Math.min(ours.done, theirs.done))) : `${ours.done} ${theirs.done}`;
  const { value: difference, fresh, problem } = useAnswer(session, { kind: "difference", other: otherPath }, version);
  const swap = () => choose({ run: otherPath, vs: path });
  useShortcuts([{ key: "x", does: "Swap the two runs", run: swap }]);
  const common = Math.min(ours.done, theirs.done);
  return (
    <section class="bar comparison" aria-label="Comparison">
      <Side letter="A" info={session.info} />
      <Side letter="B" info={other.info.value} />
      <span class="spacer" />
      {difference ? (
        <button
          type="button"
          class="link"
          title={`${difference.sentence} Click to go there.`}
          onClick={() => choose({ frame: difference.frame, stage: null, move: null, select: difference.name })}
        >
          <span class="clip">{difference.sentence}</span>
        </button>
      ) : (
        <span class="muted clip">
          {problem ??
            (fresh && !isGrowing
              ? `They are the same in all ${common.toLocaleString("en")} frames that both have.`
              : "Comparing…")}
        </span>
      )}
      <IconButton icon="swap" label="Swap the two runs" keys="X" onClick={swap} />
      <IconButton icon="close" label="Stop comparing" onClick={() => choose({ vs: null })} />
    </section>
  );
}
