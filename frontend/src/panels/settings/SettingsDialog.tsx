import { Fragment } from "preact";
import { useRef, useState } from "preact/hooks";
import { listPresets, openRun, post } from "../../api/http";
import type { Recipe, SettingField } from "../../api/messages";
import { go } from "../../shell/route";
import { Dialog } from "../../ui/Dialog";
import { useLoaded, useTask } from "../../ui/hooks";
import { GLOSSARY } from "../../ui/Term";
import { ClassTable } from "./ClassTable";
import { type ByClass, Field, parsed, single, type Value, type Values } from "./Field";

const SEED: SettingField = {
  name: "seed",
  title: "Seed",
  description: GLOSSARY.Seed,
  unit: "",
  opens: "",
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
  const [edits, setEdits] = useState<Record<string, Values>>({ [presetName]: run.settings ?? {} });
  const [seed, setSeed] = useState<Value>(run.seed ?? 0);
  const task = useTask();
  const preset = form.value?.find(({ name }) => name === presetName);
  const current = (field: SettingField) => single(edits[presetName]?.[field.name]) ?? field.default;
  const classes = (edits[presetName]?.classes ?? {}) as ByClass;
  const change = (values: Values, name = presetName) => setEdits({ ...edits, [name]: { ...edits[name], ...values } });
  const picker = useRef<HTMLInputElement>(null);
  const [loaded, setLoaded] = useState<string>();

  /** As `--settings` does: the file's values take the place of those in the form. */
  function load(input: HTMLInputElement) {
    const file = input.files?.[0];
    if (!file) return;
    task.start(async () => {
      const text = await file.text();
      input.value = ""; // so that the same file can be picked again
      const { notice, ...values }: Values = await (await post("settings/read", { name: file.name, text })).json();
      const name = `${values.preset}`;
      setPresetName(name);
      change(values, name);
      setLoaded(notice ? `${notice}` : `Loaded ${file.name}.`);
    });
  }

  function submit(event: Event) {
    event.preventDefault();
    if (!preset) return;
    const numbers = (fields: SettingField[], row: Values = {}) =>
      Object.fromEntries(fields.map((field) => [field.name, parsed(field, single(row[field.name]) ?? field.default)]));
    const rows = Object.entries(classes).map(([kind, row]) => [kind, numbers(preset.class_fields, row)]);
    const table = rows.length > 0 && { classes: Object.fromEntries(rows) };
    const settings = { ...numbers(preset.fields, edits[presetName]), ...table, preset: presetName };
    task.start(async () => {
      const path = await openRun({ ...run, seed: Number(seed), settings });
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
          <Field field={SEED} value={seed} onChange={setSeed} />
          {preset?.fields.map((field) => (
            <Fragment key={field.name}>
              {field.opens && <h3>{field.opens}</h3>}
              <Field field={field} value={current(field)} onChange={(value) => change({ [field.name]: value })} />
            </Fragment>
          ))}
          {preset && preset.class_fields.length > 0 && (
            <ClassTable columns={preset.class_fields} classes={classes} onChange={(classes) => change({ classes })} />
          )}
        </div>
        <div class="dialog-foot row">
          <p class={task.problem || form.problem ? "spacer problem" : "spacer muted"} role="status">
            {task.problem ?? form.problem ?? loaded ?? "Other settings make a new run; earlier runs stay as they are."}
          </p>
          <input
            ref={picker}
            type="file"
            accept=".yaml,.yml,.json"
            aria-label="Settings file"
            hidden
            onChange={(event) => load(event.currentTarget)}
          />
          <button
            type="button"
            class="outlined"
            title="Such as one that Fit wrote"
            onClick={() => picker.current?.click()}
          >
            Load a file…
          </button>
          <button
            type="button"
            class="outlined"
            onClick={() => {
              setEdits({ ...edits, [presetName]: {} });
              setLoaded(undefined);
            }}
          >
            Reset to defaults
          </button>
          <button type="submit" class="primary" disabled={task.busy || !preset}>
            Run with these settings
          </button>
        </div>
      </form>
    </Dialog>
  );
}
