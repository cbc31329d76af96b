import { post } from "../api/http";
import type { Fork } from "../api/messages";
import { choose, type Changes as PlaceChanges } from "./place";
import type { Session } from "./session";

export type Change = Fork["changes"][number];

/** Opens the fork beside the run that it came from. */
export async function fork(session: Session, index: number, changes: Change[], place: PlaceChanges = {}) {
  const request: Fork = { run: session.info.path, index, changes };
  const run: string = await (await post("runs/fork", request)).json();
  choose({ run, vs: request.run, stage: null, move: null, structure: null, ...place });
}
