import type { Edges } from "../../api/messages";
import { useAnswer } from "../../debugger/answers";
import { Scroll } from "../../ui/Scroll";
import { Term } from "../../ui/Term";
import { Empty, type PanelProps, Replaying } from "../inspector/parts";
import { Estimates } from "./Estimates";
import { Matrix } from "./Matrix";
import { whyEmpty } from "./StructuresPanel";

function exactOf({ names, exact }: Edges) {
  const column = (name: string) => (name === "world" ? names.length : names.indexOf(name));
  return exact && ((child: string, parent: string) => exact[column(child) * (names.length + 1) + column(parent)] ?? 0);
}

export function EdgesPanel({ session }: PanelProps) {
  const [view, at] = [session.shown.value?.view, session.settled.value];
  const reason = whyEmpty(view);
  const canAsk = session.source.ask !== undefined && !session.info.still;
  const { value, fresh, problem, replaying } = useAnswer(session, canAsk && at && !reason && { kind: "edges", at });
  const estimates = view && !session.info.still && <Estimates session={session} estimates={view.estimates} />;
  if (!view || reason)
    return (
      <Scroll label="Objects">
        {estimates}
        <Empty>{reason}</Empty>
      </Scroll>
    );
  const exact = fresh && value && view.index === at?.index ? exactOf(value) : null;
  const mayHaveExact = canAsk && !session.info.why_no_replay;
  return (
    <>
      <div class="bar">
        <h2 class="spacer">
          <Term name="Who rests on whom" />
        </h2>
        {mayHaveExact && (
          <span>
            <Term name="sampled" />{" "}
            <span class="muted">
              over <Term name="exact" />
            </span>
          </span>
        )}
      </div>
      <Scroll label="Who rests on whom">
        <Matrix session={session} view={view} exact={mayHaveExact ? exact : undefined} canAsk={canAsk} />
        <Replaying frames={replaying} />
        {canAsk && (
          <p class="note" role="status">
            {session.playing.value && mayHaveExact
              ? "Pause to see the exact probabilities."
              : fresh && `${problem ?? value?.sentence}${mayHaveExact ? " Click a cell to ask why." : ""}`}
          </p>
        )}
        {estimates}
      </Scroll>
    </>
  );
}
