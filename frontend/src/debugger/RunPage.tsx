import { useEffect, useMemo } from "preact/hooks";
import { getLanding, openRun } from "../api/http";
import { DeleteRun } from "../panels/runs/DeleteRun";
import { go, replace, route } from "../shell/route";
import { Interlude } from "../shell/TopBar";
import { serverSource } from "../source/serverSource";
import { useLoaded } from "../ui/hooks";
import { Debugger } from "./Debugger";
import { RunActions } from "./RunActions";
import { Session } from "./session";

export function RunPage({ path }: { path: string }) {
  const source = useMemo(() => serverSource(path), [path]);
  const { value: session, problem } = useLoaded(
    path,
    async () => new Session(source, ...(await Promise.all([source.info(), source.progress()]))),
  );
  useEffect(() => () => source.close(), [source]);
  useEffect(() => () => session?.close(), [session]);
  if (!session)
    return (
      <Interlude title="Run" waiting="Opening the run…" problem={problem ?? source.outage.value}>
        {problem?.includes(" is damaged") && <DeleteRun run={path} onDeleted={() => go("scenes")} />}
      </Interlude>
    );
  return (
    <Debugger session={session}>
      <RunActions session={session} />
    </Debugger>
  );
}

/** On the way from a scene to its run, which is started if there is none yet. The rest of the address is kept. */
export function OpenScene() {
  const { scene = "", detections, settings, seed = "0", ...place } = route.value.params;
  const { value: run, problem } = useLoaded(`${scene} ${detections} ${settings} ${seed}`, async () =>
    openRun({ scene, detections, settings: settings && JSON.parse(settings), seed: Number(seed), reuse: true }),
  );
  useEffect(() => {
    if (run) replace("run", { run, ...place });
    // The preview shows the same refusal, and asks for what is missing if it can.
    else if (problem) replace("preview", { scene, detections });
  }, [run, problem]);
  return <Interlude title="Scene" waiting="Reading the scene…" />;
}

/** The bare address leads to the one scene or run that the server was started on, or else to all the scenes. */
export function Landing() {
  const { value: landing, problem } = useLoaded("landing", getLanding);
  useEffect(() => {
    if (landing?.run) replace("run", { run: landing.run });
    else if (landing?.room) replace("rooms", { room: landing.room });
    else if (landing?.scene)
      replace(landing.detections ? "open" : "preview", {
        scene: landing.scene,
        detections: landing.detections ?? undefined,
      });
    else if (landing) replace("scenes", {});
  }, [landing]);
  return <Interlude title="Scenes" waiting="Connecting…" problem={problem} />;
}
