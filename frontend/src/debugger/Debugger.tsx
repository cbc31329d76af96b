import type { ComponentChildren } from "preact";
import { useEffect, useMemo } from "preact/hooks";
import { ComparisonBar } from "../panels/comparison/ComparisonBar";
import { Inspector } from "../panels/inspector/Inspector";
import { StructuresPanel } from "../panels/structures/StructuresPanel";
import { TimelinePanel } from "../panels/timeline/TimelinePanel";
import { Transport } from "../panels/transport/Transport";
import { ViewportPanel } from "../panels/viewport/ViewportPanel";
import { route } from "../shell/route";
import { TopBar } from "../shell/TopBar";
import { Split } from "../ui/Split";
import { Staleness, Trouble } from "./Notices";
import { adjust } from "./place";
import { Player } from "./player";
import type { Session } from "./session";
import "./debugger.css";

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
  const viewport = <ViewportPanel session={session} />;
  const structures = <StructuresPanel session={session} />;
  const inspector = <Inspector session={session} player={player} />;
  return (
    <>
      <TopBar title={session.info.title}>{children}</TopBar>
      <Staleness session={session} />
      <main
        onPointerOver={({ target }) => {
          // What was hovered may have been replaced in playback, and then no event says that it was left.
          if (!(target as Element).closest("[data-object]")) session.hovered.value = undefined;
        }}
      >
        {session.info.still ? (
          <Split name="Width of the still" direction="columns" initial={0.58}>
            {viewport}
            <Split name="Height of the structures" direction="rows" initial={0.42}>
              {structures}
              {inspector}
            </Split>
          </Split>
        ) : (
          <Split name="Height of the views" direction="rows" initial={0.65}>
            <Split name="Width of the views" direction="columns" initial={session.source.holds ? 0.72 : 0.615}>
              <Split name="Width of the picture" direction="columns" initial={0.645}>
                {viewport}
                {structures}
              </Split>
              {inspector}
            </Split>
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
