import { useState } from "preact/hooks";
import { listPresets, openRun } from "../../api/http";
import type { Recipe, SettingField } from "../../api/messages";
import { go } from "../../shell/route";
import { Dialog } from "../../ui/Dialog";
import { useLoaded, useTask } from "../../ui/hooks";
import { GLOSSARY } from "../../ui/Term";
import { Field, parsed, type Value } from "./Field";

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
