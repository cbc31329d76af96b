import type { DatasetCard, EvaluateOptions, EvaluateRequest } from "../api/messages";
import type { Params } from "../shell/route";
import { Choices } from "../ui/Choices";
import { count } from "../ui/numbers";
import { change, protocol, withSettings } from "./choice";

interface Props {
  options: EvaluateOptions;
  card: DatasetCard;
  asked: Required<EvaluateRequest>;
  busy: boolean;
  onStart(): void;
}

const PROTOCOLS = [
  { value: "tracking", label: "Tracking", hint: "The filter against the ground truth, beside the detector" },
  { value: "structure", label: "Structure test", hint: "Section 5.5 of the thesis, with its Fig. 5-5" },
] as const;

const ask = (changes: Params) => change({ ...changes, done: undefined });

export function ChoiceBar({ options, card, asked, busy, onStart }: Props) {
  const { settings } = asked;

  function toggle(choice: string) {
    const others = settings.filter((each) => each !== choice);
    ask(withSettings(others.length && others.length < settings.length ? others : [...others, choice]));
  }

  return (
    <form
      class="bar"
      onSubmit={(event) => {
        event.preventDefault();
        onStart();
      }}
    >
      <fieldset disabled={busy}>
        <Choices label="Protocol" choices={PROTOCOLS} chosen={[protocol()]} onPick={(protocol) => ask({ protocol })} />
        <span class="divider" />
        <label class="row">
          Data set
          <select
            value={card.path}
            title={card.path}
            onChange={({ currentTarget }) =>
              ask({ dataset: currentTarget.value, detections: undefined, scenes: undefined })
            }
          >
            {options.datasets.map(({ name, path, scenes }) => (
              <option key={path} value={path}>
                {name} ({count(scenes, "scene")})
              </option>
            ))}
          </select>
        </label>
        <label class="row">
          Detector
          <select
            value={asked.detections ?? ""}
            onChange={({ currentTarget }) => ask({ detections: currentTarget.value })}
          >
            {card.detectors.map(({ name, path }) => (
              <option key={path} value={path}>
                {name}
              </option>
            ))}
            <option value="">Each scene's own</option>
          </select>
        </label>
        <label
          class="row"
          title="Names or numbers, such as 48, 49. Judge fitted settings on scenes that they have not seen."
        >
          Scenes
          <input
            type="text"
            placeholder="all"
            defaultValue={asked.scenes.join(", ")}
            key={card.path}
            onInput={({ currentTarget }) => ask({ scenes: currentTarget.value.trim() || undefined })}
          />
        </label>
        {protocol() === "tracking" && (
          <>
            <label class="row" title="How many times to run each scene, each with other random numbers">
              Seeds
              <input
                type="number"
                min={1}
                defaultValue={asked.seeds}
                onInput={({ currentTarget }) => ask({ seeds: currentTarget.value })}
              />
            </label>
            <span class="row">
              Settings
              <Choices
                label="Settings to compare"
                choices={options.settings.map(({ name, path }) => ({ value: path, label: name, hint: path }))}
                chosen={settings}
                onPick={toggle}
              />
            </span>
          </>
        )}
      </fieldset>
      <button type="submit" class="primary" disabled={busy}>
        Evaluate
      </button>
    </form>
  );
}
