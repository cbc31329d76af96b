import { type Params, queryOf } from "../shell/route";
import type { Folder, Landing, Outline, PresetForm, Preview, Recipe, RunCard, SceneCard } from "./messages";
import { unpack } from "./wire";

/** The server answered, and said no; asking again will not help. */
export class Refusal extends Error {
  status?: number;
}

/** It did not answer at all, and may again. */
export class Silence extends Error {}

export const apiUrl = (path: string, params: Params = {}) => `api/${path}?${queryOf(params)}`;

export async function request(path: string, params: Params = {}, init: RequestInit = {}): Promise<Response> {
  const response = await fetch(apiUrl(path, params), init).catch(() => {
    throw new Silence("The server does not answer. Is `scenescope serve` still running?");
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  const message = body.detail ?? `The server failed (${response.status}); its terminal says why.`;
  throw Object.assign(new Refusal(message), { status: response.status });
}

async function get<Answer>(path: string, params?: Params): Promise<Answer> {
  return (await request(path, params)).json();
}

export function post(path: string, body: unknown, signal?: AbortSignal): Promise<Response> {
  const headers = { "Content-Type": "application/json" };
  return request(path, {}, { method: "POST", headers, body: JSON.stringify(body), signal });
}

export const getLanding = () => get<Landing>("landing");
export const listScenes = (below?: string) => get<SceneCard[]>("scenes", { below });
export const getOutline = (scene: string) => get<Outline>("scenes/outline", { scene });
export const listFolder = (path?: string) => get<Folder>("folders", { path });
export const listRuns = (scene?: string) => get<RunCard[]>("runs", { scene });
export const listPresets = () => get<PresetForm[]>("settings");

/** Gives the run's path. */
export const openRun = async (recipe: Recipe): Promise<string> => (await post("runs", recipe)).json();

/** Tracks a run's inputs again with this release's model, and gives the new run's path. */
export const retrack = async (run: string): Promise<string> =>
  (await request("runs/retrack", { run }, { method: "POST" })).json();

export async function getPreview(scene: string, detections?: string): Promise<Preview> {
  return unpack(await (await request("scenes/preview", { scene, detections })).arrayBuffer());
}
