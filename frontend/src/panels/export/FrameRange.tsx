import type { Session } from "../../debugger/session";
import { CommittedInput } from "../../ui/CommittedInput";
import { count } from "../../ui/numbers";

export type Range = [first: number, last: number];

/** Indices, which the user sees and types as the source's own ids. Moving one end past the other takes it along. */
export function FrameRange({ session, range, onPick }: { session: Session; range: Range; onPick(range: Range): void }) {
  const [first, last] = range;
  const field = (label: string, index: number, moved: (index: number) => Range) => (
    <CommittedInput
      type="number"
      aria-label={label}
      value={session.info.frames[index]}
      onCommit={(text) => text && onPick(moved(session.indexOf(Number(text))))}
    />
  );
  return (
    <span class="row frame-range">
      Frames
      {field("First frame to export", first, (index) => [index, Math.max(index, last)])}
      to
      {field("Last frame to export", last, (index) => [Math.min(first, index), index])}
      <span class="muted">{count(last - first + 1, "frame")}</span>
    </span>
  );
}
