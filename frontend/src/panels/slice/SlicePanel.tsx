import type { SliceQuery } from "../../api/messages";
import { ChartView } from "../../chart/ChartView";
import { answerTo, useAnswer } from "../../debugger/answers";
import { adjust, choose, place } from "../../debugger/place";
import { useTask } from "../../ui/hooks";
import { clamp } from "../../ui/numbers";
import { Scroll } from "../../ui/Scroll";
import { save } from "../export/exporting";
import { Answer, Empty, NOTHING_YET, ObjectPicker, type PanelProps } from "../inspector/parts";
import { ChosenRank, useParticles } from "../particles/choice";
import "./slice.css";

type Coordinate = SliceQuery["free"][number][1];

const COORDINATES: Record<Coordinate, [label: string, hint: string]> = {
  depth: ["depth", "Along the camera's ray through the object"],
  lift: ["lift", "Away from the surface that it rests on, or most nearly does"],
  parent: ["parent", "What it rests on"],
  x: ["shift x", "Along the world's x axis"],
  y: ["shift y", "Along the world's y axis"],
  z: ["shift z", "Along the world's z axis"],
  "turn x": ["turn x", "About the world's x axis"],
  "turn y": ["turn y", "About the world's y axis"],
  "turn z": ["turn z", "About the world's z axis"],
};
const WIDEST = 100;

const coordinateOf = (text = "") => (Object.hasOwn(COORDINATES, text) ? (text as Coordinate) : undefined);

interface PickerProps {
  label: string;
  value?: Coordinate;
  optional?: boolean;
  onPick(coordinate?: Coordinate): void;
}

function CoordinatePicker({ label, value, optional, onPick }: PickerProps) {
  return (
    <select
      class="coordinate"
      aria-label={label}
      title={value && COORDINATES[value][1]}
      value={value ?? ""}
      onChange={(event) => onPick(coordinateOf(event.currentTarget.value))}
    >
      {optional && <option value="">no other</option>}
      {Object.entries(COORDINATES).map(([name, [text, hint]]) => (
        <option key={name} value={name} title={hint}>
          {text}
        </option>
      ))}
    </select>
  );
}

function Slice({ session }: PanelProps) {
  const { answered: particles, tables, table, order, chosen } = useParticles(session);
  const movable = (names: string[] = []) =>
    session.objects.value.filter(({ name }) => name !== "table" && names.includes(name));
  const own = movable(table?.names);
  const first = own.find(({ name }) => name === place.selected.value) ?? own[0];
  const second = own.find(({ name }) => name === place.alsoOf.value) ?? first;
  const [coordinate, also] = [coordinateOf(place.free.value) ?? "depth", coordinateOf(place.alsoFree.value)];
  const span = clamp(place.span.value?.[0] ?? 1, 1 / 4, WIDEST);
  const free: SliceQuery["free"] = first ? [[first.name, coordinate]] : [];
  if (second && also) free.push([second.name, also]);
  const question = chosen && first && ({ kind: "slice", ...chosen, free, span } as const);
  const answered = useAnswer(session, question);
  const saving = useTask();
  const download = (file_format: "png" | "svg" | "pdf") =>
    saving.start(async () => {
      const file = question && (await answerTo(session, { ...question, file_format }))?.file;
      if (file) save(new Blob([file]), `slice.${file_format}`);
    });
  const objects = movable(tables.flatMap(({ names }) => names));
  if (particles.fresh && !objects.length) return <Empty>{particles.problem ?? NOTHING_YET}</Empty>;
  return (
    <>
      <div class="bar slice-choice">
        <span class="term" title="These vary, and the rest of the particle is held">
          Free
        </span>
        <ObjectPicker
          label="Whose variable"
          objects={objects}
          value={first?.name}
          none={first ? undefined : "choose…"}
          onPick={(select) => choose({ select })}
        />
        <CoordinatePicker label="Free variable" value={coordinate} onPick={(free) => choose({ free, span: null })} />
        and
        {also && own.length > 1 && (
          <ObjectPicker
            label="Whose second variable"
            objects={own}
            value={second?.name}
            onPick={(of) => choose({ of })}
          />
        )}
        <CoordinatePicker label="Second variable" optional value={also} onPick={(and) => choose({ and, span: null })} />
      </div>
      {particles.fresh && !first ? (
        <Empty>The table is no variable of a particle. Choose an object.</Empty>
      ) : (
        <Answer session={session} answered={{ ...answered, replaying: particles.replaying }}>
          {({ chart, sentence, note }) => (
            <Scroll label="The posterior" class="slice">
              <ChartView chart={chart} />
              <p>
                {sentence} <span class="muted">{note}</span>
              </p>
            </Scroll>
          )}
        </Answer>
      )}
      {saving.problem && <p class="note problem">{saving.problem}</p>}
      <div class="bar foot slice-foot">
        <ChosenRank most={order.length} />
        <label class="row spacer" title="Widens or narrows the range that is enumerated">
          Range
          <input
            type="range"
            min={-2}
            max={Math.log2(WIDEST)}
            step={0.25}
            value={Math.log2(span)}
            onInput={(event) => adjust({ span: [2 ** event.currentTarget.valueAsNumber] })}
          />
        </label>
        <span class="choices">
          {(["png", "svg", "pdf"] as const).map((format) => (
            <button
              key={format}
              type="button"
              title={`Save this chart as ${format.toUpperCase()}`}
              disabled={saving.busy || !answered.fresh || !answered.value}
              onClick={() => download(format)}
            >
              {format.toUpperCase()}
            </button>
          ))}
        </span>
      </div>
    </>
  );
}

export function SlicePanel(props: PanelProps) {
  const reason = props.session.info.why_no_replay;
  return reason ? <Empty>A slice needs the run's own model. {reason}</Empty> : <Slice {...props} />;
}
