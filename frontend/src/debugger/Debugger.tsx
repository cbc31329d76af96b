import type { ComponentChildren } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { ComparisonBar } from "../panels/comparison/ComparisonBar";
import { Inspector } from "../panels/inspector/Inspector";
import { StructuresPanel } from "../panels/structures/StructuresPanel";
import { TimelinePanel } from "../panels/timeline/TimelinePanel";
import { Transport } from "../panels/transport/Transport";
import { ViewportPanel } from "../panels/viewport/ViewportPanel";
import { route } from "../shell/route";
import { TopBar } from "../shell/TopBar";
import { IconButton } from "../ui/Icon";
import { count } from "../ui/numbers";
import { Split } from "../ui/Split";
import { useAnswer } from "./answers";
import { adjust } from "./place";
import { Player } from "./player";
import type { Session } from "./session";
import "./debugger.css";

function Trouble({ session }: { session: Session }) {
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

function ChangedInputs({ session }: { session: Session }) {
  const [dismissed, setDismissed] = useState(false);
  const notices = useAnswer(session, !session.info.still && { kind: "inputs" }).value ?? [];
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

/** The panels, laid out. They know only the session; `children` are the top bar's controls. */
export function Debugger({ session, children }: { session: Session; children?: ComponentChildren }) {
  const player = useMemo(() => new Player(session), [session]);
  useEffect(() => {
    if (route.value.params.play) {
      adjust({ play: null });
      if (!session.info.still) player.play();
    }
    const pause = () => player.pause();
    addEventListener("popstate", pause);
    return () => {
      removeEventListener("popstate", pause);
      pause();
    };
  }, [player]);
  const other = session.other.value;
  const views = (
    <Split name="Width of the views" direction="columns" initial={0.615}>
      <Split name="Width of the camera" direction="columns" initial={0.645}>
        <ViewportPanel session={session} />
        <StructuresPanel session={session} />
      </Split>
      <Inspector session={session} player={player} />
    </Split>
  );
  return (
    <>
      <TopBar title={session.info.title}>{children}</TopBar>
      <ChangedInputs session={session} />
      <main
        onPointerOver={({ target }) => {
          // What was hovered may have been replaced in playback, and then no event says that it was left.
          if (!(target as Element).closest("[data-object]")) session.hovered.value = undefined;
        }}
      >
        {session.info.still ? (
          views
        ) : (
          <Split name="Height of the views" direction="rows" initial={0.65}>
            {views}
            <section class="panel" aria-label="Transport and timeline">
              <Transport session={session} player={player} />
              {other && <ComparisonBar session={session} other={other} />}
              <TimelinePanel session={session} player={player} />
            </section>
          </Split>
        )}
      </main>
      <Trouble session={session} />
    </>
  );
}
