import { Debugger } from "../../debugger/Debugger";
import { adjust } from "../../debugger/place";
import { Session } from "../../debugger/session";
import { replace, route } from "../../shell/route";
import { embeddedSource, readEmbedded } from "../../source/embeddedSource";
import { useLoaded } from "../../ui/hooks";

async function open(): Promise<Session> {
  const embedded = await readEmbedded();
  const { kind, mode, trees, highlight, crop, eye, target } = embedded.view;
  if (route.value.page !== "run") {
    replace("run", {});
    adjust({ frame: embedded.frame, view: kind, mode, trees, select: highlight, crop, eye, target });
  }
  const source = embeddedSource(embedded);
  return new Session(source, embedded.info, await source.progress());
}

/** All that an exported HTML file shows. It opens where it was exported, unless its link says otherwise. */
export function OfflinePage() {
  const { value: session, problem } = useLoaded("embedded", open);
  if (session) return <Debugger session={session} />;
  return <main class="empty">{problem ? <p class="problem">{problem}</p> : <progress aria-label="Opening" />}</main>;
}
