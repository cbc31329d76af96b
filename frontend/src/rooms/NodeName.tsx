import type { RoomNode } from "../api/messages";
import { Icon } from "../ui/Icon";
import { percent } from "../ui/numbers";
import type { Desk } from "./desk";
import { isGiven, isParsed } from "./hierarchy";

const UNSURE = 0.6;

/** Of a name such as `table-lamp-2` beside the label `table lamp`, only the number says anything. */
function afterLabel({ name, label }: RoomNode) {
  const [, stem, number] = /^(.*)[ -](\d+)$/.exec(name) ?? [];
  return stem?.replaceAll("-", " ") === label ? number : name;
}

/** A node wherever it is named. The parser's labels are in italics with a confidence, and the user's have a pin. */
export function NodeName({ desk, node }: { desk: Desk; node: RoomNode }) {
  const confidence = node.confidence ?? 0;
  return (
    <>
      <span
        class={node.members && !node.is_object ? "swatch ring" : "swatch"}
        style={{ "--colour": desk.colourOf(node) }}
      />
      {node.label != null && (
        <span class={isParsed(node) ? "node-label clip parsed" : "node-label clip"}>{node.label}</span>
      )}
      <span class={node.label == null ? "clip spacer" : "clip spacer muted node-id"}>{afterLabel(node)}</span>
      {isParsed(node) && (
        <span
          class={confidence < UNSURE ? "confidence unsure" : "confidence"}
          title="The parser's label, and its confidence"
        >
          {percent(confidence)}
        </span>
      )}
      {isGiven(node) && (
        <span class="pin" role="img" aria-label="pinned" title="Given by you or by the file. A parse keeps it">
          <Icon name="pin" />
        </span>
      )}
    </>
  );
}
