import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import type { Labelling, RoomParse } from "../api/messages";
import { useShortcuts } from "../shell/keys";
import { Icon, IconButton } from "../ui/Icon";
import { useLongWork, WorkStatus } from "../ui/LongWork";
import { adjust } from "./desk";
import { isParsed, placesOf } from "./hierarchy";
import type { Keeper } from "./keeper";
import { RoomExportDialog } from "./RoomExportDialog";

const TOY_GRAMMAR =
  "This grammar knows only the generated rooms' box furniture, so on a real room its labels and confidences are not to be trusted. Learn one from rooms like yours.";
const SAVING = { saved: "Saved", saving: "Saving…", conflict: "Not saved", offline: "Not saved", refused: "Not saved" };

function History({ keeper }: { keeper: Keeper }) {
  const { state } = keeper.saving.value;
  useShortcuts([
    { key: "z", does: "Undo (also with Ctrl)", run: () => keeper.undo() },
    { key: "Z", does: "Redo", run: () => keeper.redo() },
  ]);
  useEffect(() => {
    function usualKeys(event: KeyboardEvent) {
      const [key, isTyping] = [event.key.toLowerCase(), (event.target as Element).closest("input, dialog")];
      if (!(event.ctrlKey || event.metaKey) || isTyping || !["y", "z"].includes(key)) return;
      event.preventDefault();
      if (key === "y" || event.shiftKey) keeper.redo();
      else keeper.undo();
    }
    addEventListener("keydown", usualKeys);
    return () => removeEventListener("keydown", usualKeys);
  }, [keeper]);
  return (
    <>
      <span
        class={SAVING[state] === "Not saved" ? "room-saving problem" : "room-saving muted"}
        role="status"
        title="Every change is saved to the workspace. The room's own file is never written"
      >
        {(keeper.revision.value || state !== "saved") && SAVING[state]}
      </span>
      <IconButton
        icon="undo"
        label="Undo"
        keys="Z"
        disabled={keeper.past.value.length === 0}
        onClick={() => keeper.undo()}
      />
      <IconButton
        icon="redo"
        label="Redo"
        keys="Shift+Z"
        disabled={keeper.future.value.length === 0}
        onClick={() => keeper.redo()}
      />
      <span class="divider" />
    </>
  );
}

interface Props {
  keeper: Keeper;
  grammar: string | null;
  isGenerated: boolean;
  /** The grammar's own controls. */
  children: ComponentChildren;
}

export function RoomActions({ keeper, grammar, isGenerated, children }: Props) {
  const [exporting, setExporting] = useState(false);
  const work = useLongWork<Labelling>("rooms/parse");
  const labelling = keeper.labelling.value;
  // The answer would be of the labels as they were, and would undo the edit.
  useLayoutEffect(() => work.cancel, [labelling]);

  function parse() {
    work.start({ room: keeper.room, labelling, grammar } satisfies RoomParse, (parsed) => {
      if (keeper.labelling.value !== labelling) return;
      keeper.change(parsed);
      adjust({ colour: undefined });
      if (grammar === null && !isGenerated) keeper.tell(TOY_GRAMMAR);
    });
  }
  useShortcuts([
    { key: "p", does: "Parse", run: parse },
    { key: "e", does: "Export", run: () => setExporting(true) },
  ]);

  const wasParsed = [...placesOf(labelling.nodes).values()].some(({ node }) => isParsed(node));
  return (
    <>
      <History keeper={keeper} />
      {children}
      <button
        type="button"
        class="primary"
        title="Label and group all that is not pinned (P)"
        disabled={work.busy}
        onClick={parse}
      >
        {wasParsed ? "Parse again" : "Parse"}
      </button>
      <button type="button" title="Export the labelled hierarchy (E)" onClick={() => setExporting(true)}>
        <Icon name="download" />
        Export
      </button>
      {(work.busy || work.problem) && (
        <div class="toast">
          <WorkStatus work={work} label="Parsing" />
        </div>
      )}
      {exporting && <RoomExportDialog keeper={keeper} onClose={() => setExporting(false)} />}
    </>
  );
}
