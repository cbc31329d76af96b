import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { RoomNode } from "../api/messages";
import { useShortcuts } from "../shell/keys";
import { useSize } from "../ui/hooks";
import { Icon } from "../ui/Icon";
import { clamp } from "../ui/numbers";
import type { Desk } from "./desk";
import { type Placed, partsOf } from "./hierarchy";
import { NodeName } from "./NodeName";

const ROW_PIXELS = 24;
const SPARE_ROWS = 8;

/** The hierarchy as a list that folds. Only the rows in sight are made, since a room may have thousands. */
export function Outline({ desk, search }: { desk: Desk; search: string }) {
  const list = useRef<HTMLDivElement>(null);
  const { height } = useSize(list);
  const [scrolled, setScrolled] = useState(0);
  const [folds, setFolds] = useState<ReadonlyMap<string, boolean>>(new Map());
  const [places, selected, last] = [desk.places.value, desk.selected.value, desk.selection.value.at(-1)];

  // Until the user says otherwise, objects and a modeller's groups are shut, and groups with labels open.
  const isOpen = (node: RoomNode) =>
    folds.get(node.name) ?? (!node.is_object && (node.label != null || !!node.is_users));
  const fold = (nodes: RoomNode[], open: boolean) =>
    setFolds(new Map([...folds, ...nodes.map(({ name }) => [name, open] as const)]));
  const rows = useMemo(() => {
    const wanted = search.trim().toLowerCase();
    const matches = ({ node }: Placed) => `${node.label ?? ""}\n${node.name}`.toLowerCase().includes(wanted);
    return [...places.values()].filter(wanted ? matches : ({ above }) => above.every(isOpen));
  }, [places, folds, search]);
  const rowOf = (name?: string) => rows.findIndex(({ node }) => node.name === name);
  const cursor = rowOf(last?.name);

  useLayoutEffect(() => {
    const above = places.get(last?.name ?? "")?.above ?? [];
    if (!above.every(isOpen)) fold(above, true);
  }, [last?.name]);
  useLayoutEffect(() => {
    const [element, top] = [list.current, cursor * ROW_PIXELS];
    if (element && cursor >= 0) element.scrollTop = clamp(element.scrollTop, top + ROW_PIXELS - height, top);
  }, [last?.name, cursor >= 0, height]);

  function step(by: number, extend: boolean) {
    const next = rows[cursor < 0 ? 0 : clamp(cursor + by, 0, rows.length - 1)]?.node.name;
    if (next === undefined) return;
    // Stepping back into the selection shrinks it.
    const kept = [...selected].filter((name) => name !== next && !(selected.has(next) && name === last?.name));
    desk.select([...(extend ? kept : []), next]);
  }
  function outwards() {
    const parent = places.get(last?.name ?? "")?.above.at(-1);
    if (last?.members && isOpen(last)) fold([last], false);
    else if (parent) desk.select([parent.name]);
  }
  useShortcuts([
    { key: "ArrowDown", does: "Select the next", run: () => step(1, false) },
    { key: "ArrowUp", does: "Select the previous", run: () => step(-1, false) },
    { key: "Shift+ArrowDown", does: "Select the next too", run: () => step(1, true) },
    { key: "Shift+ArrowUp", does: "Select the previous too", run: () => step(-1, true) },
    {
      key: "ArrowRight",
      does: "Unfold",
      run: () => last?.members && (isOpen(last) ? step(1, false) : fold([last], true)),
    },
    { key: "ArrowLeft", does: "Fold, or select the parent", run: outwards },
    { key: "a", does: "Select all that is listed", run: () => desk.select(rows.map(({ node }) => node.name)) },
  ]);

  function click(row: number, name: string, event: MouseEvent) {
    if (!event.shiftKey || cursor < 0) return desk.click(name, event);
    const range = rows.slice(Math.min(row, cursor), Math.max(row, cursor) + 1).map(({ node }) => node.name);
    desk.select([...selected, ...(row < cursor ? range.reverse() : range)]);
  }

  const first = clamp(Math.floor(scrolled / ROW_PIXELS) - SPARE_ROWS, 0, Math.max(rows.length - 1, 0));
  const inSight = rows.slice(first, first + Math.ceil(height / ROW_PIXELS) + 2 * SPARE_ROWS);
  const isInSight = cursor >= first && cursor < first + inSight.length;
  return (
    <div
      ref={list}
      class="scroll room-outline"
      role="tree"
      tabIndex={0}
      aria-label="Hierarchy"
      aria-multiselectable
      aria-activedescendant={isInSight ? `room-row-${cursor}` : undefined}
      onScroll={({ currentTarget }) => setScrolled(currentTarget.scrollTop)}
    >
      <div role="none" style={`height:${rows.length * ROW_PIXELS}px;padding-top:${first * ROW_PIXELS}px`}>
        {inSight.map(({ node, above }, index) => (
          // biome-ignore lint/a11y/useFocusableInteractive lint/a11y/useKeyWithClickEvents: the tree has the focus and the keys
          <div
            key={node.name}
            id={`room-row-${first + index}`}
            class="row"
            role="treeitem"
            aria-level={above.length + 1}
            aria-selected={selected.has(node.name)}
            aria-expanded={node.members ? isOpen(node) : undefined}
            data-hovered={desk.hovered.value === node.name}
            data-hidden={desk.hidden.value.size > 0 && partsOf(node).every(({ name }) => desk.hidden.value.has(name))}
            style={{ "--depth": search ? 0 : above.length }}
            {...desk.standsFor(node.name)}
            onClick={(event) => {
              const isOnFold = node.members && (event.target as Element).closest(".fold");
              if (isOnFold) fold([node], !isOpen(node));
              else click(first + index, node.name, event);
            }}
            onDblClick={({ target }) => (target as Element).closest(".fold") || desk.naming.value++}
          >
            <span class="fold">{node.members && <Icon name="next" />}</span>
            <NodeName desk={desk} node={node} />
          </div>
        ))}
      </div>
      {rows.length === 0 && <p class="empty">No label or name has “{search}” in it.</p>}
    </div>
  );
}
