import { useState } from "preact/hooks";
import { listRuns, request } from "../../api/http";
import type { RunCard } from "../../api/messages";
import { choose, place } from "../../debugger/place";
import type { Session } from "../../debugger/session";
import { go } from "../../shell/route";
import { Dialog } from "../../ui/Dialog";
import { useLoaded, useTask } from "../../ui/hooks";
import { IconButton } from "../../ui/Icon";
import { DeleteRun } from "./DeleteRun";

const options = (runs: RunCard[]) =>
  runs.map(({ path, label }) => (
    <option key={path} value={path}>
      {label}
    </option>
  ));

function RunDialog({ session, others, onClose }: { session: Session; others: RunCard[]; onClose(): void }) {
  const { path: run, changes = [] } = session.info;
  const [name, setName] = useState(session.info.name ?? "");
  const task = useTask();

  async function rename() {
    await request("runs/rename", { run, name }, { method: "POST" });
    await session.reread();
    onClose();
  }
  function moveOn() {
    const next = place.versus.value ?? others[0]?.path;
    if (next) choose({ run: next, vs: null });
    else go("scenes");
  }

  return (
    <Dialog title="This run" onClose={onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          task.start(rename);
        }}
      >
        <div class="dialog-body">
          <label class="row">
            Name
            <input
              type="text"
              class="spacer"
              required
              autofocus
              value={name}
              onInput={(event) => setName(event.currentTarget.value)}
            />
          </label>
          {changes.length > 0 && <p class="muted">Changed: {changes.join("; ")}.</p>}
          <p class="muted" style="overflow-wrap: anywhere">
            Kept in <code>{run}</code>
          </p>
          {task.problem && (
            <p class="problem" role="alert">
              {task.problem}
            </p>
          )}
        </div>
        <div class="dialog-foot row">
          <DeleteRun run={run} onDeleted={moveOn} />
          <span class="spacer" />
          <button type="submit" class="primary" disabled={task.busy}>
            Rename
          </button>
        </div>
      </form>
    </Dialog>
  );
}

/** Which of the scene's runs is on screen, and which beside it. */
export function RunPickers({ session }: { session: Session }) {
  const { path, label, recipe, title, editable, still } = session.info;
  const [editing, setEditing] = useState(false);
  const listed = useLoaded(label, async () => (still ? [] : listRuns(recipe?.scene))).value ?? [];
  const runs = listed.filter((run) => recipe || run.scene_name === title);
  const others = runs.filter((run) => run.path !== path);
  const versus = place.versus.value;
  return (
    <>
      {others.length > 0 && others.length < runs.length ? (
        <select
          aria-label="Run"
          title="This scene's runs"
          class="run-picker"
          value={path}
          onChange={({ currentTarget: { value } }) => choose({ run: value, vs: value === versus ? path : versus })}
        >
          {options(runs)}
        </select>
      ) : (
        <span class="muted clip">{label}</span>
      )}
      {editable && <IconButton icon="edit" label="Rename or delete this run" onClick={() => setEditing(true)} />}
      {others.length > 0 && (
        <>
          {versus && <span class="muted">vs</span>}
          <select
            aria-label="Compare with"
            title="Show another run on the same timeline"
            class={versus ? "run-picker" : "run-picker unused"}
            value={versus ?? ""}
            onChange={(event) => choose({ vs: event.currentTarget.value || null })}
          >
            <option value="">{versus ? "No other run" : "Compare with…"}</option>
            {options(others)}
          </select>
        </>
      )}
      {editing && <RunDialog session={session} others={others} onClose={() => setEditing(false)} />}
    </>
  );
}
