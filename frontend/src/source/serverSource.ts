import { apiUrl, request } from "../api/http";
import { Socket } from "./socket";
import type { RunSource } from "./source";

export function serverSource(run: string): RunSource {
  const url = new URL(apiUrl("runs/socket", { run }), location.href);
  url.protocol = url.protocol.replace("http", "ws");
  const socket = new Socket(url, () => request("landing"));
  const command = async (path: string, frames?: number) => {
    await request(path, { run, frames: frames?.toString() }, { method: "POST" });
  };
  return {
    outage: socket.outage,
    info: () => socket.ask({ kind: "info" }),
    progress: () => socket.ask({ kind: "progress" }),
    timeline: () => socket.ask({ kind: "timeline" }),
    view: (view) => socket.ask({ kind: "view", ...view }),
    photo: async (index) => createImageBitmap(await (await request("runs/photo", { run, index: `${index}` })).blob()),
    filter: { runTo: (frames) => command("runs/resume", frames), cancel: () => command("runs/cancel") },
    close: () => socket.close(),
  };
}
