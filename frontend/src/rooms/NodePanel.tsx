import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { RoomNode, RoomPicture } from "../api/messages";
import { useShortcuts } from "../shell/keys";
import { useTask } from "../ui/hooks";
import { count, percent, signed } from "../ui/numbers";
import { GLOSSARY, Term } from "../ui/Term";
import type { Desk } from "./desk";
import { isGiven, isParsed, kindOf, placesOf } from "./hierarchy";

const LONGEST_LABEL = 200;
const TOP = "\0top";

function LabelField({ desk, known }: { desk: Desk; known: string[] }) {
  const field = useRef<HTMLInputElement>(null);
  // With the nodes that it was typed for, since a click elsewhere both ends the typing and changes the selection.
  const [draft, setDraft] = useState<{ text: string; names: ReadonlySet<string> }>();
  const labels = new Set(desk.selection.value.map(({ label }) => label ?? ""));
  const used = [...desk.places.value.values()].flatMap(({ node }) => node.label ?? []);
  const asked = useRef(desk.naming.value);
  useLayoutEffect(() => {
    if (asked.current === desk.naming.value) return;
    field.current?.focus();
    field.current?.select();
  }, [desk.naming.value]);

  return (
    <>
      <input
        ref={field}
        type="text"
        class="spacer"
        list="room-labels"
        aria-label="Label"
        maxLength={LONGEST_LABEL}
        disabled={labels.size === 0}
        placeholder={labels.size > 1 ? "Several labels" : "Label (N)"}
        value={draft?.text ?? (labels.size === 1 ? [...labels][0] : "")}
        onInput={({ currentTarget }) => setDraft({ text: currentTarget.value, names: desk.selected.value })}
        onKeyDown={({ key, currentTarget }) => {
          if (key === "Escape") currentTarget.dataset.abandoned = "yes";
          if (key === "Enter" || key === "Escape") currentTarget.blur();
        }}
        onBlur={({ currentTarget }) => {
          if (draft && !currentTarget.dataset.abandoned) desk.label(currentTarget.value, draft.names);
          delete currentTarget.dataset.abandoned;
          setDraft(undefined);
        }}
      />
      <datalist id="room-labels">
        {[...new Set([...used, ...known])].sort().map((label) => (
          <option key={label} value={label} />
        ))}
      </datalist>
    </>
  );
}

function Energy({ terms }: { terms: [string, number][] }) {
  const largest = Math.max(...terms.map(([, value]) => Math.abs(value)), 1);
  return (
    <table class="room-energy">
      <caption>
        <Term name="Energy" /> of this node at the last parse, in <Term name="nats" />
      </caption>
      <tbody>
        {terms.map(([name, value]) => (
          <tr key={name}>
            <th scope="row">{name in GLOSSARY ? <Term name={name as keyof typeof GLOSSARY} /> : name}</th>
            <td class="bars">
              <span class={value < 0 ? "for" : "against"} style={`width:${(50 * Math.abs(value)) / largest}%`} />
            </td>
            <td>{signed(value)}</td>
          </tr>
        ))}
        <tr class="total">
          <th scope="row">total</th>
          <td />
          <td>{signed(terms.reduce((sum, [, value]) => sum + value, 0))}</td>
        </tr>
      </tbody>
    </table>
  );
}

interface Props {
  desk: Desk;
  picture: RoomPicture;
  /** The grammar's labels. */
  known: string[];
}

function Facts({ desk, node, picture, known }: Props & { node: RoomNode }) {
  const isUnknown = isGiven(node) && known.length > 0 && !known.includes(node.label ?? "");
  const part = picture.parts.indexOf(node.name);
  const size = [...picture.sizes.subarray(3 * part, 3 * part + 3)].map((length) => Number(length.toPrecision(3)));
  const [terms, rivals] = [node.terms, node.rivals].map((each) => Object.entries(each ?? {}) as [string, number][]);
  return (
    <>
      <p class="muted">
        {node.members
          ? `${kindOf(node) === "object" ? "An object" : "A group"} of ${count(desk.selectedParts.value.size, "part")}`
          : `${size.join(" × ")} m`}
        {". "}
        {isParsed(node) ? (
          <>
            Labelled by the parser, with a <Term name="confidence" /> of {percent(node.confidence ?? 0)}.
          </>
        ) : node.label == null ? (
          "It has no label."
        ) : (
          `Its label is pinned: a parse keeps it${isUnknown ? ", though this grammar does not know it" : ""}.`
        )}
      </p>
      {isParsed(node) && !!rivals?.length && (
        <p class="row room-rivals">
          <span class="muted">Or is it</span>
          {rivals.map(([label, share]) => (
            <button
              key={label}
              type="button"
              class="outlined"
              title="Pin this label instead"
              onClick={() => desk.label(label)}
            >
              {label} <span class="muted">{percent(share)}</span>
            </button>
          ))}
        </p>
      )}
      {!!terms?.length && !isUnknown && <Energy terms={terms} />}
    </>
  );
}

/** What can be done with the selection, and what the parser made of it. */
export function NodePanel({ desk, picture, known }: Props) {
  const [selection, selected] = [desk.selection.value, desk.selected.value];
  const isEmpty = selection.length === 0;
  const hasParsed = [...placesOf(selection).values()].some(({ node }) => isParsed(node));
  const homes = [...desk.places.value.values()]
    .filter(({ node, above }) => node.members && ![node, ...above].some(({ name }) => selected.has(name)))
    .map(({ node }) => node);
  const actions = [
    { key: "m", name: "Merge", does: "Merge into one object", run: () => desk.gather("object"), is: !isEmpty },
    { key: "g", name: "Group", does: "Group objects", run: () => desk.gather("group"), is: !isEmpty },
    {
      key: "u",
      name: "Ungroup",
      does: "Ungroup, or take an object apart",
      run: () => desk.ungroup(),
      is: selection.some((node) => node.members),
    },
    { key: "h", name: "Hide", does: "Hide the selection", run: () => desk.hide(), is: !isEmpty },
  ];
  const splitting = useTask();
  const hasMesh = picture.parts.some((name, i) => !picture.surfaces.is_box[i] && desk.selectedParts.value.has(name));
  const [tried, setTried] = useState<ReadonlySet<string>>();
  function split() {
    setTried(selected);
    if (hasMesh) splitting.start((signal) => desk.split(signal));
  }
  const pin = "Pin the parser's labels in the selection as your own";
  useShortcuts([
    ...actions,
    { key: "n", does: "Type a label", run: () => desk.naming.value++ },
    { key: "s", does: "Split meshes into pieces", run: split },
    { key: "c", does: pin, run: () => desk.pin() },
    { key: "Delete", does: "Take the label away", run: () => desk.label(null) },
    { key: "Escape", does: "Select nothing", run: () => desk.select([]) },
  ]);

  return (
    <section class="panel" aria-label="Selection">
      <div class="bar">
        {actions.map(({ key, name, does, run, is }) => (
          <button key={key} type="button" title={`${does} (${key.toUpperCase()})`} disabled={!is} onClick={run}>
            {name}
          </button>
        ))}
        <select
          class="spacer room-move"
          aria-label="Move to a group"
          disabled={isEmpty}
          value=""
          onChange={({ currentTarget: { value } }) => desk.move(value === TOP ? undefined : value)}
        >
          <option value="" hidden>
            Move to…
          </option>
          <option value={TOP}>no group</option>
          {!isEmpty &&
            homes.map(({ name, label }) => (
              <option key={name} value={name}>
                {label == null ? name : `${label} (${name})`}
              </option>
            ))}
        </select>
      </div>
      <div class="scroll room-node">
        <div class="row">
          <LabelField desk={desk} known={known} />
          <button type="button" class="outlined" title={`${pin} (C)`} disabled={!hasParsed} onClick={() => desk.pin()}>
            Pin
          </button>
          {hasMesh && (
            <button
              type="button"
              class="outlined"
              title="Split a mesh that holds several things into its connected pieces (S)"
              disabled={splitting.busy}
              onClick={split}
            >
              Split
            </button>
          )}
        </div>
        {splitting.problem && tried === selected && (
          <p class="problem" role="alert">
            {splitting.problem}
          </p>
        )}
        {isEmpty && (
          <p class="muted">
            Click a part, in the room or in the list. Shift-click adds to the selection, and Shift-drag takes all within
            a rectangle. Then merge them into an object, label it, and group objects.
          </p>
        )}
        {selection.length > 1 && (
          <p class="muted">
            {selection.length} selected, with {count(desk.selectedParts.value.size, "part")}. A label goes on each; to
            label them as one, merge them first.
          </p>
        )}
        {selection.length === 1 && selection[0] && (
          <Facts desk={desk} node={selection[0]} picture={picture} known={known} />
        )}
      </div>
    </section>
  );
}
