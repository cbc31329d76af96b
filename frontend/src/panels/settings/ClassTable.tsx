import { useState } from "preact/hooks";
import type { SettingField } from "../../api/messages";
import { type ByClass, Control } from "./Field";

interface Props {
  columns: SettingField[];
  classes: ByClass;
  onChange(classes: ByClass): void;
}

/** The settings that single classes have of their own, one class to a row. */
export function ClassTable({ columns, classes, onChange }: Props) {
  const [typed, setTyped] = useState("");
  const [rows, name] = [Object.entries(classes), typed.trim()];
  const isNew = name !== "" && !Object.hasOwn(classes, name);

  function add(event: Event) {
    event.preventDefault();
    if (isNew) onChange({ ...classes, [name]: {} });
    setTyped("");
  }

  return (
    <section class="by-class">
      <h3>
        By class <span class="muted">An empty cell, or a class that is not listed, has the values above.</span>
      </h3>
      {rows.length > 0 && (
        <table>
          <thead>
            <tr>
              <th>Class</th>
              {columns.map(({ name, title, description, unit }) => (
                <th key={name} title={`${name}: ${description}`}>
                  <span class="term">{title}</span> <span class="muted">{unit}</span>
                </th>
              ))}
              <td />
            </tr>
          </thead>
          <tbody>
            {rows.map(([kind, row]) => (
              <tr key={kind}>
                <th class="clip" title={kind}>
                  {kind}
                </th>
                {columns.map((field) => (
                  <td key={field.name}>
                    <Control
                      label={`${field.title} of ${kind}`}
                      field={field}
                      value={row[field.name] ?? field.default}
                      onChange={(value) => onChange({ ...classes, [kind]: { ...row, [field.name]: value } })}
                    />
                  </td>
                ))}
                <td>
                  <button
                    type="button"
                    aria-label={`Remove ${kind}`}
                    onClick={() => onChange(Object.fromEntries(rows.filter(([other]) => other !== kind)))}
                  >
                    Remove
                  </button>
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
      <div class="row">
        <input
          type="text"
          aria-label="Name of a class"
          placeholder="obj_000003"
          value={typed}
          onInput={(event) => setTyped(event.currentTarget.value)}
          onKeyDown={(event) => event.key === "Enter" && add(event)}
        />
        <button type="button" class="outlined" disabled={!isNew} onClick={add}>
          Add a class
        </button>
      </div>
    </section>
  );
}
