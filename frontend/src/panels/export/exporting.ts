/** Fetching exports. Long ones go on in the background, whatever the user turns to. */
import { decodeMultiStream } from "@msgpack/msgpack";
import { signal } from "@preact/signals";
import { post, Refusal } from "../../api/http";
import type { ExportNews, ExportPlan, ExportRequest } from "../../api/messages";
import { messageOf } from "../../ui/hooks";

export interface Job {
  name: string;
  controller: AbortController;
  news?: ExportNews;
  problem?: string;
}

export const jobs = signal<Job[]>([]);

export async function fetchExport(
  request: ExportRequest,
  isLong: boolean,
  signal?: AbortSignal,
  hear?: (news: ExportNews) => void,
): Promise<Blob> {
  const response = await post(isLong ? "export/stream" : "export", request, signal);
  if (!isLong || !response.body) return response.blob();
  const pieces: Blob[] = [];
  for await (const news of decodeMultiStream(response.body) as AsyncIterable<ExportNews>) {
    if (news.problem) throw new Refusal(news.problem);
    if (news.piece) pieces.push(new Blob([news.piece]));
    if (news.piece && news.done === news.total) return new Blob(pieces);
    hear?.(news);
  }
  throw new Error("The export stopped before its end, so nothing was saved. Try again.");
}

export function save(file: Blob, name: string) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

export function dismiss({ controller }: Job) {
  controller.abort();
  jobs.value = jobs.value.filter((job) => job.controller !== controller);
}

export async function startJob(request: ExportRequest, plan: ExportPlan) {
  const job: Job = { name: plan.file_name, controller: new AbortController() };
  const update = (changes: Partial<Job>) => {
    jobs.value = jobs.value.map((each) => (each.controller === job.controller ? { ...each, ...changes } : each));
  };
  jobs.value = [...jobs.value, job];
  try {
    save(await fetchExport(request, true, job.controller.signal, (news) => update({ news })), job.name);
    dismiss(job);
  } catch (error) {
    update({ problem: messageOf(error) });
  }
}

addEventListener("beforeunload", (event) => {
  if (jobs.value.some(({ problem }) => !problem)) event.preventDefault();
});
