/** What the inspector's panels share. */
import type { ComponentChildren } from "preact";
import type { ObjectInfo } from "../../api/messages";
import type { Answered } from "../../debugger/answers";
import type { Player } from "../../debugger/player";
import type { Session } from "../../debugger/session";
import { count } from "../../ui/numbers";
import type { Search } from "../breakpoints/search";

export interface PanelProps {
  session: Session;
  player: Player;
  search: Search;
}

export const Empty = ({ children }: { children: ComponentChildren }) => <p class="empty">{children}</p>;

export const NOTHING_YET = "No object is believed present yet. Press N for the next frame with detections.";

export function Replaying({ frames }: { frames?: number }) {
  return frames ? (
    <p class="note row" role="status">
      Replaying the filter: {count(frames, "frame")} to go <progress aria-label="Replaying" />
    </p>
  ) : null;
}

interface AnswerProps<Value> {
  session: Session;
  answered: Answered<Value>;
  children(value: Value): ComponentChildren;
}

/** An answer about the place on screen: dimmed while it is of an earlier one, or else why there is none. */
export function Answer<Value>({ session, answered, children }: AnswerProps<Value>) {
  const { value, fresh, problem, replaying } = answered;
  if (problem) return <Empty>{problem}</Empty>;
  if (session.playing.value) return <Empty>Pause (Space) to inspect a frame.</Empty>;
  if (!session.settled.value) return <Empty>Waiting for the filter to reach this frame.</Empty>;
  return (
    <>
      <Replaying frames={replaying} />
      <div class="answer" aria-busy={!fresh}>
        {value !== undefined && children(value)}
      </div>
    </>
  );
}

export function Named({ object }: { object: ObjectInfo }) {
  return (
    <span class="named clip" title={object.label}>
      <span class="swatch" style={{ background: object.colour }} /> {object.label}
    </span>
  );
}

interface ObjectPickerProps {
  label: string;
  objects: ObjectInfo[];
  value?: string;
  /** The words for choosing none. */
  none?: string;
  onPick(name: string | undefined): void;
}

export function ObjectPicker({ label, objects, value, none, onPick }: ObjectPickerProps) {
  return (
    <select aria-label={label} value={value ?? ""} onChange={(event) => onPick(event.currentTarget.value || undefined)}>
      {none && <option value="">{none}</option>}
      {objects.map(({ name, label }) => (
        <option key={name} value={name}>
          {name === "world" ? "nothing (world)" : label}
        </option>
      ))}
    </select>
  );
}

export function Heading({ hint, numeric, children }: { hint: string; numeric?: boolean; children: ComponentChildren }) {
  return (
    <th scope="col" class={numeric ? "number" : ""}>
      <span class="term" title={hint}>
        {children}
      </span>
    </th>
  );
}

/** As a `ref`, it keeps the chosen row of a long table in sight. */
export const keepInSight = (row: Element | null) => row?.scrollIntoView({ block: "nearest" });
