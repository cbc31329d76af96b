/** The other end of `scenescope/api/long_work.py`. */
import { decodeMultiStream } from "@msgpack/msgpack";
import { post, Refusal } from "./http";
import type { News } from "./messages";

/** Gives the result's bytes. Aborting the signal ends the work on the server. */
export async function longWork(
  path: string,
  request: unknown,
  signal?: AbortSignal,
  hear?: (news: News) => void,
): Promise<Blob> {
  const { body } = await post(path, request, signal);
  const pieces: Blob[] = [];
  try {
    for await (const news of decodeMultiStream(body ?? new Blob().stream()) as AsyncIterable<News>) {
      if (news.problem) throw new Refusal(news.problem);
      if (news.piece) pieces.push(new Blob([news.piece]));
      if (news.piece && news.done === news.total) return new Blob(pieces);
      hear?.(news);
    }
  } catch (error) {
    if (error instanceof Refusal || signal?.aborted) throw error;
    throw new Error("The connection to the server was lost before the work's end. Try again once it is back.");
  }
  throw new Error("The work stopped before its end, perhaps for lack of memory. Try again.");
}
