import { useEffect, useState } from "preact/hooks";
import type { DatasetCard, FitAnswer, FitScene } from "../api/messages";
import { route } from "../shell/route";
import { useLongWork, WorkStatus } from "../ui/LongWork";
import { change, requestOf } from "./place";
import { Results } from "./Results";

const INVITATIONS = {
  default:
    "Measures this detector's bias, noise, tails, outliers and misses, and writes them as settings for the filter. It takes a few seconds. Scenes with no ground truth can be annotated first, or fitted from their detections alone.",
  thesis:
    "Section 5.3 of the thesis: gradient ascent on the deviations of the detector, the slack and the sliding, beside their closed-form optimum. It needs ground truth or annotations.",
};

export function Fitting({ card, scenes }: { card: DatasetCard; scenes: FitScene[] }) {
  const [asked, work] = [requestOf(card, scenes), useLongWork<FitAnswer>("fit/run")];
  const [answered, setAnswered] = useState<string>();
  const key = JSON.stringify(asked);

  function start(event?: Event) {
    event?.preventDefault();
    if (!asked) return;
    work.start(asked, () => {
      setAnswered(key);
      change({ dataset: card.path, done: "1" });
    });
  }

  // A fit is quick and gives the same again, so a reload or Back simply repeats it.
  useEffect(() => {
    if (route.value.params.done) start();
  }, []);

  return (
    <section class="panel">
      <form class="bar" onSubmit={start}>
        <label class="row">
          Model
          <select
            value={asked?.preset ?? route.value.params.preset ?? "default"}
            disabled={work.busy}
            onChange={({ currentTarget }) => change({ preset: currentTarget.value, done: undefined })}
          >
            <option>default</option>
            <option>thesis</option>
          </select>
        </label>
        <label class="row">
          From
          <select
            value={route.value.params.basis ?? ""}
            disabled={work.busy}
            onChange={({ currentTarget }) => change({ basis: currentTarget.value || undefined, done: undefined })}
          >
            <option value="">the best that there is</option>
            <option value="truth">ground truth</option>
            <option value="annotations">annotations</option>
            <option value="detections">detections alone</option>
          </select>
        </label>
        <button type="submit" class="primary" disabled={work.busy || !asked}>
          Fit the settings
        </button>
        {!asked && <span class="muted">Tick at least one scene.</span>}
      </form>
      {asked && work.result && answered === key && !work.busy && !work.problem ? (
        <Results asked={asked} answer={work.result} scenes={scenes} />
      ) : (
        <div class="empty">
          {!work.problem && <p>{INVITATIONS[asked?.preset ?? "default"]}</p>}
          <WorkStatus work={work} label="Fitting" />
        </div>
      )}
    </section>
  );
}
