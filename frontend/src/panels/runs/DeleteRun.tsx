import { useState } from "preact/hooks";
import { request } from "../../api/http";
import { useTask } from "../../ui/hooks";

/** It asks once more, in place. */
export function DeleteRun({ run, onDeleted }: { run: string; onDeleted(): void }) {
  const [confirming, setConfirming] = useState(false);
  const task = useTask();
  async function remove() {
    await request("runs", { run }, { method: "DELETE" });
    onDeleted();
  }
  return (
    <>
      <button
        type="button"
        class="outlined bad"
        disabled={task.busy}
        onClick={() => (confirming ? task.start(remove) : setConfirming(true))}
      >
        {confirming ? "Delete for good" : "Delete…"}
      </button>
      {confirming && (
        <p class="problem" role="alert">
          {task.problem ?? "This cannot be undone. Its forks and its input files stay."}
        </p>
      )}
    </>
  );
}
