import type { ComponentChildren } from "preact";
import { useEffect, useMemo } from "preact/hooks";
import { StructuresPanel } from "../panels/structures/StructuresPanel";
import { TimelinePanel } from "../panels/timeline/TimelinePanel";
import { Transport } from "../panels/transport/Transport";
import { ViewportPanel } from "../panels/viewport/ViewportPanel";
import { route } from "../shell/route";
import { TopBar } from "../shell/TopBar";
import { Split } from "../ui/Split";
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
  const views = (
    <Split name="Width of the picture" direction="columns" initial={0.56}>
      <ViewportPanel session={session} />
      <StructuresPanel session={session} />
    </Split>
  );
  return (
    <>
      <TopBar title={session.info.title}>{children}</TopBar>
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
              <TimelinePanel session={session} player={player} />
            </section>
          </Split>
        )}
      </main>
      <Trouble session={session} />
    </>
  );
}
