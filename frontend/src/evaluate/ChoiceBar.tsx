import type { EvaluateRequest, Place } from "../api/messages";
import { ask, joined } from "../datasets/choice";
import { Choices } from "../ui/Choices";
import { Term } from "../ui/Term";

interface Props {
  /** The presets, and the workspace's settings files. Undefined for a test that has no choice of them. */
  offered?: Place[];
  asked: Required<EvaluateRequest>;
  disabled: boolean;
  onStart(): void;
}

export function ChoiceBar({ offered, asked: { settings, seeds }, disabled, onStart }: Props) {
  function toggle(choice: string) {
    const others = settings.filter((each) => each !== choice);
    ask({ settings: joined(others.length && others.length < settings.length ? others : [...others, choice]) });
  }

  return (
    <form
      class="bar"
      onSubmit={(event) => {
        event.preventDefault();
        onStart();
      }}
    >
      <fieldset class="options" disabled={disabled}>
        {offered ? (
          <>
            <span class="row">
              <Term name="Settings to compare" />
              <Choices
                label="Settings to compare"
                choices={offered.map(({ name, path }) => ({ value: path, label: name, hint: path }))}
                chosen={settings}
                onPick={toggle}
              />
            </span>
            <label class="row">
              <Term name="Seeds" />
              <input
                type="number"
                min={1}
                defaultValue={seeds}
                onInput={({ currentTarget }) => ask({ seeds: currentTarget.value })}
              />
            </label>
          </>
        ) : (
          <span class="muted">This test is always of the thesis preset.</span>
        )}
      </fieldset>
      <button type="submit" class="primary" disabled={disabled}>
        Evaluate
      </button>
    </form>
  );
}
