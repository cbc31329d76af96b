import { useEffect, useState } from "preact/hooks";
import type { FitAnswer, FitRequest } from "../api/messages";
import { ask, change, type Dataset } from "../datasets/choice";
import { route } from "../shell/route";
import { Choices } from "../ui/Choices";
import { useLongWork, WorkStatus } from "../ui/LongWork";
import { Term } from "../ui/Term";
import { Results } from "./Results";

const PRESETS = [
  { value: "default", label: "default", hint: "The model for real detectors" },
  { value: "thesis", label: "thesis", hint: "Garrett's model" },
] as const;

const INVITATIONS = {
  default:
    "Measures this detector's biases, overall and by class, and keeps those that help on scenes left out of the fit. It takes a second or two a scene. It needs two or more scenes to do much, best with ground truth.",
  thesis:
    "Section 5.3 of the thesis: gradient ascent on the deviations of the detector, the slack and the sliding, beside their closed-form optimum. It needs ground truth or annotations.",
};

function requestOf({ card, detections, only }: Dataset): Required<FitRequest> {
  const { preset, basis } = route.value.params;
  return {
    dataset: card.path,
    detections,
    scenes: only,
    preset: preset === "thesis" ? "thesis" : "default",
    basis: basis === "truth" || basis === "annotations" || basis === "detections" ? basis : null,
  };
}

export function Fitting({ dataset }: { dataset: Dataset }) {
  const [asked, work] = [requestOf(dataset), useLongWork<FitAnswer>("fit/run")];
  const [answered, setAnswered] = useState<string>();
  const [key, hasScenes] = [JSON.stringify(asked), dataset.ticked.length > 0];

  function start(event?: Event) {
    event?.preventDefault();
    if (!hasScenes) return;
    work.start(asked, () => {
      setAnswered(key);
      change({ ...dataset.params, done: "1" });
    });
  }

  // A fit is quick and gives the same again, so a reload or Back simply repeats it.
  useEffect(() => {
    if (route.value.params.done) start();
  }, []);

  return (
    <section class="panel fit" aria-label="The fit">
      <form class="bar" onSubmit={start}>
        <fieldset class="options" disabled={work.busy}>
          <span class="row">
            <Term name="Preset" />
            <Choices label="Preset" choices={PRESETS} chosen={[asked.preset]} onPick={(preset) => ask({ preset })} />
          </span>
          <label class="row">
            <Term name="Measured against" />
            <select
              value={asked.basis ?? ""}
              onChange={({ currentTarget }) => ask({ basis: currentTarget.value || undefined })}
            >
              <option value="">the best available</option>
              <option value="truth">ground truth</option>
              <option value="annotations">annotations</option>
              <option value="detections">detections alone</option>
            </select>
          </label>
        </fieldset>
        <button type="submit" class="primary" disabled={work.busy || !hasScenes}>
          Fit the settings
        </button>
      </form>
      {hasScenes && work.result && answered === key && !work.busy && !work.problem ? (
        <Results asked={asked} answer={work.result} dataset={dataset} />
      ) : (
        <div class="empty">
          {!work.problem && <p>{hasScenes ? INVITATIONS[asked.preset] : "Tick at least one scene."}</p>}
          <WorkStatus work={work} label="Fitting" />
        </div>
      )}
    </section>
  );
}
