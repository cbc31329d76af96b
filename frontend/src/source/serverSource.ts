import { apiUrl, request } from "../api/http";
import type { Photo } from "../api/messages";
import { Socket } from "./socket";
import type { RunSource } from "./source";

const DIAGNOSIS_MS = 5000;

export function serverSource(run: string): RunSource {
  const url = new URL(apiUrl("runs/socket", { run }), location.href);
  url.protocol = url.protocol.replace("http", "ws");
  const socket = new Socket(url, () => request("landing", {}, { signal: AbortSignal.timeout(DIAGNOSIS_MS) }));
  const command = async (path: string, frames?: number) => {
    await request(path, { run, frames: frames?.toString() }, { method: "POST" });
  };
  return {
    outage: socket.outage,
    info: () => socket.ask({ kind: "info" }),
    progress: () => socket.ask({ kind: "progress" }),
    timeline: (span) => socket.ask({ kind: "timeline", start: span?.[0], stop: span?.[1] }),
    view: (view) => socket.ask({ kind: "view", ...view }),
    photo: async (index) => {
      const { data, media_type } = await socket.ask<Photo>({ kind: "photo", index });
      return createImageBitmap(new Blob([data], { type: media_type }));
    },
    filter: { runTo: (frames) => command("runs/resume", frames), cancel: () => command("runs/cancel") },
    ask: (question) => socket.ask(question),
    sibling: serverSource,
    close: () => socket.close(),
  };
}
