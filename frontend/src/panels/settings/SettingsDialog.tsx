import { useState } from "preact/hooks";
import { listPresets, openRun } from "../../api/http";
import type { Recipe, SettingField } from "../../api/messages";
import { go } from "../../shell/route";
import { Dialog } from "../../ui/Dialog";
import { useLoaded, useTask } from "../../ui/hooks";
import { GLOSSARY } from "../../ui/Term";
import "./settings.css";

type Value = SettingField["default"];

const SEED: SettingField = {
  name: "seed",
  title: "Seed",
  description: GLOSSARY.Seed,
  unit: "",
  type: "integer",
  choices: [],
  least: 0,
  most: null,
  default: 0,
};

interface FieldProps {
  field: SettingField;
  value: Value;
  onChange(value: Value): void;
}

function Control({ field, value, onChange }: FieldProps) {
  const shared = { id: `setting-${field.name}`, "aria-describedby": `about-${field.name}` };
  if (field.type === "boolean")
    return (
      <input
        {...shared}
        type="checkbox"
        checked={value === true}
        onChange={(event) => onChange(event.currentTarget.checked)}
      />
    );
  if (field.choices.length > 0)
    return (
      <select {...shared} value={`${value}`} onChange={(event) => onChange(event.currentTarget.value)}>
        {field.choices.map((choice) => (
          <option key={choice}>{choice}</option>
        ))}
      </select>
    );
  return (
    <input
      {...shared}
      type="number"
      required={field.default !== null}
      step={field.type === "integer" ? 1 : "any"}
      min={field.least ?? undefined}
      max={field.most ?? undefined}
      value={`${value ?? ""}`}
      onInput={(event) => onChange(event.currentTarget.value)}
    />
  );
}

function Field(props: FieldProps) {
  const { field, value } = props;
  return (
    <div class={`${value}` === `${field.default}` ? "setting" : "setting changed"}>
      <label
        for={`setting-${field.name}`}
        title={field.default === null ? field.name : `${field.name}, by default ${field.default}`}
      >
        {field.title}
      </label>
      <Control {...props} />
      <span class="muted">{field.unit}</span>
      <span id={`about-${field.name}`} class="muted">
        {field.description}
      </span>
    </div>
  );
}

/** A number stays text while it is typed, so that "0.0" is not rewritten under the cursor. */
const parsed = (field: SettingField, value: Value) =>
  typeof value === "string" && field.type !== "string" ? (value === "" ? null : Number(value)) : value;

interface Props {
  run: Recipe;
  /** Where the new run opens. */
  frame?: string;
  onClose(): void;
}

/** The form is whatever the server says that each preset's settings are. */
export function SettingsDialog({ run, frame, onClose }: Props) {
  const form = useLoaded("settings", listPresets);
  const [presetName, setPresetName] = useState(`${run.settings?.preset}`);
  const [edits, setEdits] = useState<Record<string, Record<string, Value>>>({ [presetName]: run.settings ?? {} });
  const [seed, setSeed] = useState<Value>(run.seed ?? 0);
  const task = useTask();
  const preset = form.value?.find(({ name }) => name === presetName);
  const current = (field: SettingField) => edits[presetName]?.[field.name] ?? field.default;

  function submit(event: Event) {
    event.preventDefault();
    const values = Object.fromEntries(preset?.fields.map((field) => [field.name, parsed(field, current(field))]) ?? []);
    task.start(async () => {
      const path = await openRun({ ...run, seed: Number(seed), settings: { ...values, preset: presetName } });
      onClose();
      go("run", { run: path, frame });
    });
  }

  return (
    <Dialog title="Settings" wide onClose={onClose}>
      <form onSubmit={submit}>
        <div class="dialog-body settings">
          {preset && (
            <Field
              field={{
                ...SEED,
                name: "preset",
                title: "Preset",
                description: preset.description,
                type: "string",
                default: presetName,
                choices: form.value?.map(({ name }) => name) ?? [],
              }}
              value={presetName}
              onChange={(name) => setPresetName(`${name}`)}
            />
          )}
          {preset?.fields.map((field) => (
            <Field
              key={field.name}
              field={field}
              value={current(field)}
              onChange={(value) => setEdits({ ...edits, [presetName]: { ...edits[presetName], [field.name]: value } })}
            />
          ))}
          <Field field={SEED} value={seed} onChange={setSeed} />
        </div>
        <footer class="dialog-foot row">
          <p class={task.problem || form.problem ? "spacer problem" : "spacer muted"} role="status">
            {task.problem ?? form.problem ?? "Other settings make a new run; earlier runs stay as they are."}
          </p>
          <button type="button" class="outlined" onClick={() => setEdits({ ...edits, [presetName]: {} })}>
            Reset to defaults
          </button>
          <button type="submit" class="primary" disabled={task.busy || !preset}>
            Run with these settings
          </button>
        </footer>
      </form>
    </Dialog>
  );
}
