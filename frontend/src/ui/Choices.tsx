export interface Choice<Value> {
  value: Value;
  label: string;
  hint?: string;
}

interface Props<Value> {
  label: string;
  choices: readonly Choice<Value>[];
  chosen: readonly Value[];
  onPick(value: Value): void;
}

/** A row of buttons, of which one (a mode) or several (layers) are pressed. */
export function Choices<Value extends string>({ label, choices, chosen, onPick }: Props<Value>) {
  return (
    <fieldset class="choices" aria-label={label}>
      {choices.map(({ value, label, hint }) => (
        <button
          key={value}
          type="button"
          title={hint}
          aria-pressed={chosen.includes(value)}
          onClick={() => onPick(value)}
        >
          {label}
        </button>
      ))}
    </fieldset>
  );
}
