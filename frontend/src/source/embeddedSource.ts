/** A run that is part of the page itself. The other end is `scenescope/publishing/offline.py`. */
import { signal } from "@preact/signals";
import type { Drawing, Embedded, FrameView } from "../api/messages";
import { unpack } from "../api/wire";
import { strokesOf } from "../paint/strokes";
import type { RunSource } from "./source";

const CHUNKS_KEPT = 4;

type Chunk = [camera: FrameView, orbit: FrameView][];

export const isEmbedded = document.getElementById("run") !== null;

function part(name: string): Blob {
  const text = document.getElementById(name)?.textContent;
  if (!text) throw new Error("This file is incomplete. Export it, or copy it, again.");
  return new Blob([Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0))]);
}

async function message<Message>(name: string): Promise<Message> {
  const bytes = part(name).stream().pipeThrough(new DecompressionStream("gzip"));
  return unpack(await new Response(bytes).arrayBuffer());
}

function withLayers(drawing: Drawing, layers: string[]): Drawing {
  const kept = [...strokesOf(drawing)].flatMap((stroke, index) =>
    layers.includes(stroke.layer) ? [{ ...stroke, index }] : [],
  );
  const stride = drawing.segments.length / (drawing.offsets.at(-1) || 1);
  const [offsets, segments] = [[0], new Float32Array(drawing.segments.length)];
  let count = 0;
  for (const { first, end } of kept) {
    segments.set(drawing.segments.subarray(first * stride, end * stride), count * stride);
    count += end - first;
    offsets.push(count);
  }
  return {
    strokes: kept.map(({ index }) => drawing.strokes[index] as Drawing["strokes"][number]),
    offsets: new Float32Array(offsets),
    segments: segments.subarray(0, count * stride),
  };
}

export const readEmbedded = () => message<Embedded>("run");

export function embeddedSource({ info, timeline, frames_per_chunk, view }: Embedded): RunSource {
  const chunks = new Map<number, Promise<Chunk>>();
  const total = info.frames.length;

  async function viewsOf(index: number) {
    const number = Math.floor(index / frames_per_chunk);
    const chunk = chunks.get(number) ?? message<Chunk>(`views-${number}`);
    chunks.set(number, chunk);
    const [oldest] = chunks.keys();
    if (chunks.size > CHUNKS_KEPT && oldest !== undefined) chunks.delete(oldest);
    return (await chunk)[index % frames_per_chunk] as Chunk[number];
  }

  return {
    outage: signal(),
    holds: { kinds: ["camera", "3d"], modes: view.mode === "particles" ? ["aggregate", "particles"] : ["aggregate"] },
    info: async () => info,
    progress: async () => ({ done: total, total, goal: 0, running: false, problem: null }),
    timeline: async () => timeline,
    view: async ({ index, view: { kind, mode, layers = [], trees } }) => {
      const [camera, orbit] = await viewsOf(index);
      const shown = kind === "3d" ? orbit : camera;
      const wanted = layers.filter((layer) => layer !== "particles" || mode === "particles");
      const { parents, estimates } = camera;
      return {
        ...shown,
        drawing: withLayers(shown.drawing, wanted),
        trees: camera.trees.slice(0, trees),
        parents,
        estimates,
      };
    },
    photo: async (index) => createImageBitmap(part(`photo-${index}`)),
    close() {},
  };
}
