import { useState } from "preact/hooks";
import type { GrammarCard, RoomCard, RoomLesson } from "../api/messages";
import { type Choice, Choices } from "../ui/Choices";
import { Dialog } from "../ui/Dialog";
import { useLongWork, WorkStatus } from "../ui/LongWork";
import { count } from "../ui/numbers";
import { byShelf } from "./Shelves";

type Method = NonNullable<RoomLesson["method"]>;

const METHODS: Choice<Method>[] = [
  {
    value: "hierarchy",
    label: "Hierarchy",
    hint: "Rooms of groups of objects. Groups are derived where a room has none",
  },
  { value: "flat", label: "Flat", hint: "A baseline: rooms of objects, with no groups" },
  { value: "shape", label: "Shape", hint: "A baseline: each object by its size alone" },
];

interface Props {
  rooms: RoomCard[];
  onLearned(grammar: GrammarCard): void;
  onClose(): void;
}

export function LearnDialog({ rooms, onLearned, onClose }: Props) {
  const offered = rooms.filter((room) => room.has_labels);
  const [chosen, setChosen] = useState<ReadonlySet<string>>(
    new Set(offered.flatMap((room) => (room.is_edited ? room.path : []))),
  );
  const [name, setName] = useState("my-rooms");
  const [method, setMethod] = useState<Method>("hierarchy");
  const work = useLongWork<GrammarCard>("rooms/learn");

  function choose(cards: RoomCard[], on: boolean) {
    const paths = cards.map(({ path }) => path);
    setChosen(new Set(on ? [...chosen, ...paths] : [...chosen].filter((path) => !paths.includes(path))));
  }
  function learn(event: Event) {
    event.preventDefault();
    work.start({ rooms: [...chosen], name, method } satisfies RoomLesson, onLearned);
  }

  return (
    <Dialog title="Learn a grammar" wide onClose={onClose}>
      <form onSubmit={learn}>
        <div class="dialog-body room-lesson">
          <p class="muted">
            It learns from the labels that you or the files gave. The parser's own count only once you have pinned them.
          </p>
          {byShelf(offered).map(([shelf, cards]) => {
            const taken = cards.filter(({ path }) => chosen.has(path)).length;
            return (
              <fieldset key={shelf}>
                <legend>
                  <label class="row">
                    <input
                      type="checkbox"
                      checked={taken === cards.length}
                      indeterminate={taken > 0 && taken < cards.length}
                      onChange={() => choose(cards, taken < cards.length)}
                    />
                    {shelf} <span class="muted">{`${taken} of ${cards.length}`}</span>
                  </label>
                </legend>
                <div>
                  {cards.map((card) => (
                    <label key={card.path} class="row" title={card.path}>
                      <input
                        type="checkbox"
                        checked={chosen.has(card.path)}
                        onChange={() => choose([card], !chosen.has(card.path))}
                      />
                      <span class="clip">{card.name}</span>
                    </label>
                  ))}
                </div>
              </fieldset>
            );
          })}
        </div>
        {(work.busy || work.problem) && (
          <div class="dialog-foot">
            <WorkStatus work={work} label="Learning" />
          </div>
        )}
        <div class="dialog-foot row">
          <label class="row">
            Name
            <input
              type="text"
              required
              maxLength={60}
              value={name}
              onInput={({ currentTarget }) => setName(currentTarget.value)}
            />
          </label>
          <Choices<Method> label="Method" choices={METHODS} chosen={[method]} onPick={setMethod} />
          <span class="spacer" />
          <button type="submit" class="primary" disabled={chosen.size === 0 || work.busy}>
            Learn from {count(chosen.size, "room")}
          </button>
        </div>
      </form>
    </Dialog>
  );
}
