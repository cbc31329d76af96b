import { type ComponentChildren, Fragment } from "preact";
import { useState } from "preact/hooks";
import { listPresets } from "../../api/http";
import { useAnswer } from "../../debugger/answers";
import { type Change, fork } from "../../debugger/forking";
import { choose, place, type WhatIf } from "../../debugger/place";
import type { Session } from "../../debugger/session";
import { type Choice, Choices } from "../../ui/Choices";
import { useLoaded, useTask } from "../../ui/hooks";
import { Icon } from "../../ui/Icon";
import { Empty, NOTHING_YET, ObjectPicker, type PanelProps } from "../inspector/parts";
import { Field, parsed, single, type Value } from "../settings/Field";
import { chosenEdge, EdgePicker } from "../why/edgeChoice";
import { DetectionTable } from "./DetectionTable";
import "./whatif.css";

const KINDS: Choice<WhatIf>[] = [
  { value: "drop", label: "Drop detections", hint: "As if the detector had missed the object" },
  { value: "edit", label: "Edit detections", hint: "As if the detector had put the object elsewhere" },
  { value: "edge", label: "Rule an edge", hint: "Pin an object on another, or forbid that" },
  { value: "settings", label: "Change settings", hint: "Go on from this frame with other settings" },
];
const AXES = ["right", "down", "away"];

type Vector = [number, number, number];

interface FormProps {
  session: Session;
  /** From the indices of its first frame and, unless it holds to the end, its last. */
  change(index: number, until?: number): Change;
  /** How long it holds unless the user says otherwise; absent if it holds for good. */
  lasts?: "this frame" | "the end";
  children: ComponentChildren;
}

function ForkForm({ session, change, lasts, children }: FormProps) {
  const [first, setFirst] = useState("");
  const [last, setLast] = useState("");
  const task = useTask();
  const { frames } = session.info;
  const index = first ? session.indexOf(Number(first)) : session.index.value;
  const until = last ? frames.findLastIndex((frame) => frame <= Number(last)) : undefined;
  return (
    <form
      class="what-if"
      onSubmit={(event) => {
        event.preventDefault();
        task.start(() =>
          fork(session, index, [
            change(index, until ?? (lasts === "this frame" ? Math.max(index, session.index.value) : undefined)),
          ]),
        );
      }}
    >
      <div class="scroll">{children}</div>
      {task.problem && (
        <p class="note problem" role="alert">
          {task.problem}
        </p>
      )}
      <div class="bar foot">
        <label class="row" title="The first frame that is changed. Left empty: the one on screen.">
          From frame
          <input
            type="number"
            placeholder={`${frames[session.index.value]}`}
            value={first}
            onInput={(event) => setFirst(event.currentTarget.value)}
          />
        </label>
        {lasts ? (
          <label class="row spacer" title={`The last frame that is changed. Left empty: ${lasts}.`}>
            through
            <input
              type="number"
              min={frames[index]}
              placeholder={`${lasts === "the end" ? frames.at(-1) : frames[Math.max(index, session.index.value)]}`}
              value={last}
              onInput={(event) => setLast(event.currentTarget.value)}
            />
          </label>
        ) : (
          <span class="spacer">to the end</span>
        )}
        <button
          type="submit"
          class="primary"
          title="A new run on the same seed, shown beside this one, which stays as it is"
          disabled={task.busy}
        >
          <Icon name="fork" />
          Fork from frame {frames[index]}
        </button>
      </div>
    </form>
  );
}

function VectorField({
  label,
  unit,
  words,
  onChange,
}: {
  label: string;
  unit: string;
  words: string[];
  onChange(axis: number, value: number): void;
}) {
  return (
    <div class="bar vector">
      <span>
        {label} <span class="muted">({unit})</span>
      </span>
      {words.map((word, axis) => (
        <label key={word} class="row muted" title="In the camera's axes">
          {word}
          <input
            type="number"
            step="any"
            placeholder="0"
            aria-label={`${label} ${word}, in ${unit}`}
            onInput={({ currentTarget }) => onChange(axis, currentTarget.valueAsNumber || 0)}
          />
        </label>
      ))}
    </div>
  );
}

function Detections({ session, kind }: { session: Session; kind: "drop" | "edit" }) {
  const index = session.index.value;
  const rows = useAnswer(session, !session.playing.value && { kind: "detections", index }, !session.settled.value);
  const [picked, setPicked] = useState<{ index: number; row: number; name: string }>();
  const [shift, setShift] = useState<Vector>([0, 0, 0]);
  const [turn, setTurn] = useState<Vector>([0, 0, 0]);
  const { children, pair } = chosenEdge(session);
  if (!pair) return <Empty>{NOTHING_YET}</Empty>;
  const row = picked?.index === index && picked.name === pair.child ? picked.row : undefined;
  function change(first: number, until?: number): Change {
    const which = row !== undefined && first === index && until === index ? { row } : { name: pair?.child, until };
    return kind === "drop" ? { kind, ...which } : { kind, ...which, shift, turn };
  }
  return (
    <ForkForm session={session} change={change} lasts="this frame">
      <div class="bar">
        {kind === "drop" ? "Without the detections of" : "Move the detections of"}
        <ObjectPicker
          label="Whose detections"
          objects={children}
          value={pair.child}
          onPick={(select) => choose({ select })}
        />
      </div>
      {kind === "edit" && (
        <>
          <VectorField
            label="Shift"
            unit="mm"
            words={AXES}
            onChange={(axis, value) => setShift(shift.with(axis, value / 1000) as Vector)}
          />
          <VectorField
            label="Turn"
            unit="°"
            words={["pitch", "yaw", "roll"]}
            onChange={(axis, value) => setTurn(turn.with(axis, (value * Math.PI) / 180) as Vector)}
          />
        </>
      )}
      <DetectionTable
        rows={rows}
        isChosen={(each) => (row === undefined ? each.object.name === pair.child : each.row === row)}
        onPick={({ row, object: { name } }) => {
          const isKnown = children.some((child) => child.name === name);
          setPicked({ index, row, name: isKnown ? name : pair.child });
          if (isKnown) choose({ select: name });
        }}
      />
    </ForkForm>
  );
}

function Ruling({ session }: { session: Session }) {
  const [ruling, setRuling] = useState<"pin" | "forbid">("pin");
  const { pair } = chosenEdge(session);
  if (!pair) return <Empty>{NOTHING_YET}</Empty>;
  const choices: Choice<typeof ruling>[] = [
    { value: "pin", label: "Pin" },
    { value: "forbid", label: "Forbid" },
  ];
  return (
    <ForkForm
      session={session}
      lasts="the end"
      change={(_, until) => ({ kind: "edge", ...pair, holds: ruling === "pin", until })}
    >
      <div class="bar">
        <Choices<typeof ruling> label="Ruling" choices={choices} chosen={[ruling]} onPick={setRuling} />
        <EdgePicker session={session} verb="on" />
      </div>
      <p class="note">
        {ruling === "pin"
          ? "The filter takes this edge as certain, and pulls the poses into contact."
          : "The filter gives this edge no probability, and finds the next best support."}
      </p>
    </ForkForm>
  );
}

function Settings({ session }: { session: Session }) {
  const inForce = session.info.spans?.findLast(({ index }) => index <= session.index.value)?.settings ?? {};
  const form = useLoaded("settings", listPresets);
  const [edits, setEdits] = useState<Record<string, Value>>({});
  const fields = form.value?.find(({ name }) => name === inForce.preset)?.fields ?? [];
  const edited = fields.filter(({ name }) => name in edits);
  const values = Object.fromEntries(edited.map((field) => [field.name, parsed(field, edits[field.name] ?? null)]));
  if (form.problem) return <Empty>{form.problem}</Empty>;
  return (
    <ForkForm session={session} change={() => ({ kind: "settings", values })}>
      <div class="fork-settings">
        {fields.map((field) => (
          <Fragment key={field.name}>
            {field.opens && <h3>{field.opens}</h3>}
            <Field
              field={field}
              usual={single(inForce[field.name])}
              value={edits[field.name] ?? single(inForce[field.name]) ?? field.default}
              onChange={(value) => setEdits({ ...edits, [field.name]: value })}
            />
          </Fragment>
        ))}
      </div>
    </ForkForm>
  );
}

export function WhatIfPanel({ session }: PanelProps) {
  const kind = place.whatIf.value ?? "drop";
  if (session.info.why_no_replay) return <Empty>{session.info.why_no_replay}</Empty>;
  return (
    <>
      <div class="bar questions">
        <Choices label="Change" choices={KINDS} chosen={[kind]} onPick={(change) => choose({ change })} />
      </div>
      {kind === "settings" ? (
        <Settings session={session} />
      ) : kind === "edge" ? (
        <Ruling session={session} />
      ) : (
        <Detections key={kind} session={session} kind={kind} />
      )}
    </>
  );
}
