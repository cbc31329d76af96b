import { useId } from "preact/hooks";
import type { SettingField } from "../../api/messages";
import "./settings.css";

export type Value = SettingField["default"];
export type ByClass = Record<string, Record<string, Value>>;
export type Values = Record<string, Value | ByClass>;

/** Of any setting but `classes`. */
export const single = (value?: Value | ByClass) => (value && typeof value === "object" ? undefined : value);

interface FieldProps {
  field: SettingField;
  value: Value;
  /** Any other value is marked as changed. */
  usual?: Value;
  onChange(value: Value): void;
}

/** One that has no `id` for a label to point at is given its `label` here. */
export function Control({ id, label, field, value, onChange }: FieldProps & { id?: string; label?: string }) {
  const shared = { id, "aria-label": label, "aria-describedby": id && `${id}-about` };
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

export function Field(props: FieldProps) {
  const { field, value, usual = field.default } = props;
  const id = useId();
  return (
    <div class={`${value}` === `${usual}` ? "setting" : "setting changed"}>
      <label for={id} title={field.default === null ? field.name : `${field.name}, by default ${field.default}`}>
        {field.title}
      </label>
      <Control {...props} id={id} />
      <span class="muted">{field.unit}</span>
      <span id={`${id}-about`} class="muted" title={field.description}>
        {field.description.split("`").map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}
      </span>
    </div>
  );
}

/** A number stays text while it is typed, so that "0.0" is not rewritten under the cursor. */
export const parsed = (field: SettingField, value: Value) =>
  typeof value === "string" && field.type !== "string" ? (value === "" ? null : Number(value)) : value;
