import { adjust, choose, place } from "../../debugger/place";
import { Icon } from "../../ui/Icon";
import { ObjectPicker, type PanelProps } from "../inspector/parts";
import { CONDITIONS, setConditions } from "./search";
import "./breakpoints.css";

export function BreakpointsPanel({ session, search }: PanelProps) {
  const set = setConditions();
  function change(id: string, isSet: boolean, bound?: number) {
    if (isSet) set.set(id, bound);
    else set.delete(id);
    adjust({ until: [...set].map((parts) => parts.filter(Boolean).join(":")).join() });
  }
  const frame = session.info.frames[session.index.value];
  return (
    <>
      <fieldset class="conditions" aria-label="Run until">
        {CONDITIONS.map(({ id, words, hint, bound }) => {
          const lacksTruth = id === "error" && !session.info.layers.includes("truth");
          return (
            <div key={id} class="row">
              <label class="row" title={hint}>
                <input
                  type="checkbox"
                  checked={set.has(id)}
                  disabled={lacksTruth && !set.has(id)}
                  onChange={(event) => change(id, event.currentTarget.checked, bound?.usual)}
                />
                {words}
              </label>
              {bound && (
                <input
                  type="number"
                  aria-label={`${words}, in ${bound.unit}`}
                  min={0}
                  step="any"
                  disabled={lacksTruth}
                  defaultValue={set.get(id) ?? bound.usual}
                  onInput={({ currentTarget }) => change(id, true, currentTarget.valueAsNumber)}
                />
              )}
              <span class="muted">{lacksTruth ? "needs ground truth" : bound?.unit}</span>
            </div>
          );
        })}
      </fieldset>
      <div class="bar">
        <ObjectPicker
          label="Of which object"
          none="Any object"
          objects={session.objects.value.filter(({ name }) => name !== "table")}
          value={place.only.value}
          onPick={(only) => choose({ only })}
        />
        <span class="spacer" />
        {search.busy && <progress aria-label="Running to a breakpoint" />}
        <button
          type="button"
          class="primary"
          title="From the frame on screen, filtering on if need be (B)"
          onClick={search.busy ? search.cancel : search.start}
        >
          <Icon name={search.busy ? "pause" : "last"} />
          {search.busy ? "Stop" : "Run to the next breakpoint"}
        </button>
      </div>
      {search.problem && <p class="note problem">{search.problem}</p>}
      <h3 class="subheading">Stops, the latest first</h3>
      <ul class="findings scroll" aria-label="Stops" aria-live="polite">
        {search.outcomes.map((stop) => (
          <li key={stop.sentence} aria-current={stop.frame === frame}>
            {stop.frame === undefined ? (
              <p class="note">{stop.sentence}</p>
            ) : (
              <button
                type="button"
                class="finding"
                onClick={() => choose({ frame: stop.frame, stage: null, move: null, select: stop.name })}
              >
                {stop.sentence}
              </button>
            )}
          </li>
        ))}
        {search.outcomes.length === 0 && (
          <li class="note">None yet. A condition stops the run in the frame in which it becomes true.</li>
        )}
      </ul>
    </>
  );
}
