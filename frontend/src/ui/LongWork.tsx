import { useState } from "preact/hooks";
import { longWork } from "../api/longWork";
import type { News } from "../api/messages";
import { unpack } from "../api/wire";
import { useTask } from "./hooks";

/** Long work on the server that ends in a message. Starting again, or leaving the screen, cancels it. */
export function useLongWork<Result>(path: string) {
  const task = useTask();
  const [news, setNews] = useState<News>();
  const [result, setResult] = useState<Result>();

  function start(request: unknown, then?: (result: Result) => void) {
    setNews(undefined);
    return task.start(async (signal) => {
      const answer = unpack<Result>(await (await longWork(path, request, signal, setNews)).arrayBuffer());
      if (signal.aborted) return;
      setResult(answer);
      then?.(answer);
    });
  }

  return { ...task, start, news, result };
}

export function NewsLine({ news, label }: { news?: News; label: string }) {
  const isCounted = news && news.total > 0;
  return (
    <div class="row muted">
      <progress {...(isCounted && { max: news.total, value: news.done })} aria-label={label} />
      {news?.doing ?? "Starting"}
      {isCounted && !news.piece && ` ${news.done.toLocaleString("en")} of ${news.total.toLocaleString("en")}`}
    </div>
  );
}

interface Work {
  busy: boolean;
  news?: News;
  problem?: string;
  cancel: () => void;
}

/** Progress and a Cancel button while the work goes on, and its problem if it ends in one. */
export function WorkStatus({ work, label }: { work: Work; label: string }) {
  if (work.busy)
    return (
      <div class="row">
        <NewsLine news={work.news} label={label} />
        <button type="button" class="outlined" onClick={work.cancel}>
          Cancel
        </button>
      </div>
    );
  return work.problem ? (
    <p class="problem" role="alert">
      {work.problem}
    </p>
  ) : null;
}
