/** Fetching exports. Long ones go on in the background, whatever the user turns to. */
import { signal } from "@preact/signals";
import { post } from "../../api/http";
import { longWork } from "../../api/longWork";
import type { ExportPlan, ExportRequest, News } from "../../api/messages";
import { messageOf } from "../../ui/hooks";

export interface Job {
  name: string;
  controller: AbortController;
  news?: News;
  problem?: string;
}

export const jobs = signal<Job[]>([]);

export async function fetchExport(
  request: ExportRequest,
  isLong: boolean,
  signal?: AbortSignal,
  hear?: (news: News) => void,
): Promise<Blob> {
  if (isLong) return longWork("export/stream", request, signal, hear);
  return (await post("export", request, signal)).blob();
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
