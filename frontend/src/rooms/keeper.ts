/** Holds one room's labels, with their history, and saves every change to the workspace. */
import { batch, signal } from "@preact/signals";
import { post, Refusal, request } from "../api/http";
import type { Labelling, RoomLabels, RoomReceipt } from "../api/messages";
import { messageOf } from "../ui/hooks";

const RETRY_MS = 2000;
const HISTORY = 200;
const CONFLICT = 409;
const COMPARED = ["nodes", "scale", "up", "split", "name", "label", "confidence", "is_object", "members"];

export type Saving = { state: "saved" | "saving" | "conflict" } | { state: "offline" | "refused"; problem: string };

const fetchLabels = async (room: string): Promise<RoomLabels> => (await request("rooms/labels", { room })).json();
const areAlike = (a: Labelling, b: Labelling) => JSON.stringify(a, COMPARED) === JSON.stringify(b, COMPARED);

export class Keeper {
  readonly labelling;
  readonly colours;
  readonly notices;
  readonly saving = signal<Saving>({ state: "saved" });
  readonly past = signal<Labelling[]>([]);
  readonly future = signal<Labelling[]>([]);
  readonly revision;
  #sending = false;

  constructor(
    readonly room: string,
    saved: RoomLabels,
  ) {
    this.labelling = signal(saved.labelling);
    this.colours = signal<Record<string, unknown>>(saved.colours);
    this.revision = signal(saved.revision);
    this.notices = signal(saved.notices);
    // What this tab had not yet saved when it was reloaded.
    const draft: RoomLabels | null = JSON.parse(sessionStorage.getItem(this.#draftKey) ?? "null");
    if (draft && !areAlike(draft.labelling, saved.labelling)) {
      this.revision.value = draft.revision;
      this.change(draft.labelling);
    } else sessionStorage.removeItem(this.#draftKey);
  }

  get isSaved() {
    return this.saving.value.state === "saved";
  }

  change(labelling: Labelling) {
    if (JSON.stringify(labelling) !== JSON.stringify(this.labelling.value))
      this.#step(labelling, [...this.past.value.slice(-HISTORY), this.labelling.value], []);
  }

  tell(notice: string) {
    this.notices.value = [...new Set([...this.notices.value, notice])];
  }

  undo() {
    const earlier = this.past.value.at(-1);
    if (earlier) this.#step(earlier, this.past.value.slice(0, -1), [...this.future.value, this.labelling.value]);
  }

  redo() {
    const later = this.future.value.at(-1);
    if (later) this.#step(later, [...this.past.value, this.labelling.value], this.future.value.slice(0, -1));
  }

  /** Follows what another tab saved, if this one has nothing unsaved. */
  async refresh() {
    const [known, saved] = [this.revision.value, await fetchLabels(this.room)];
    if (this.isSaved && known === this.revision.value && saved.revision !== known) this.#adopt(saved, []);
  }

  /** Ends a conflict. The side that is given up is one undo away. */
  async settle(keep: "mine" | "theirs") {
    const saved = await fetchLabels(this.room);
    const mine = this.labelling.value;
    this.#adopt(saved, [...this.past.value, mine]);
    if (keep === "mine") this.change(mine);
  }

  get #draftKey() {
    return `room ${this.room}`;
  }

  #adopt(saved: RoomLabels, past: Labelling[]) {
    sessionStorage.removeItem(this.#draftKey);
    batch(() => {
      [this.labelling.value, this.revision.value, this.colours.value] = [
        saved.labelling,
        saved.revision,
        saved.colours,
      ];
      [this.past.value, this.future.value, this.saving.value] = [past, [], { state: "saved" }];
    });
  }

  #step(labelling: Labelling, past: Labelling[], future: Labelling[]) {
    batch(() => {
      [this.labelling.value, this.past.value, this.future.value] = [labelling, past, future];
    });
    this.#save();
  }

  /** One request at a time, each with the newest labels. */
  async #save() {
    const edit = { room: this.room, labelling: this.labelling.value, revision: this.revision.value };
    try {
      sessionStorage.setItem(this.#draftKey, JSON.stringify(edit));
    } catch {} // over the browser's quota; leaving the page still asks first
    if (this.#sending || this.saving.value.state === "conflict") return;
    this.#sending = true;
    if (this.isSaved) this.saving.value = { state: "saving" };
    const failure = await this.#send(edit);
    this.#sending = false;
    if (failure?.state !== "conflict" && edit.labelling !== this.labelling.value) return void this.#save();
    this.saving.value = failure ?? { state: "saved" };
    if (!failure) sessionStorage.removeItem(this.#draftKey);
    else if (failure.state !== "conflict") setTimeout(() => this.isSaved || this.#save(), RETRY_MS);
  }

  async #send(edit: { labelling: Labelling }): Promise<Saving | undefined> {
    try {
      const receipt: RoomReceipt = await (await post("rooms/labels", edit)).json();
      [this.revision.value, this.colours.value] = [receipt.revision, receipt.colours];
    } catch (error) {
      if (!(error instanceof Refusal)) return { state: "offline", problem: messageOf(error) };
      if (error.status !== CONFLICT) return { state: "refused", problem: error.message };
      // An earlier try may have been saved with only its answer lost.
      const saved = await fetchLabels(this.room).catch(() => undefined);
      if (!saved || !areAlike(saved.labelling, edit.labelling)) return { state: "conflict" };
      [this.revision.value, this.colours.value] = [saved.revision, saved.colours];
    }
  }
}

// They outlive their screens, so that saving goes on and undo still works after a visit to another room.
const keepers = new Map<string, Keeper>();

export async function keeperOf(room: string): Promise<Keeper> {
  const known = keepers.get(room);
  await known?.refresh();
  const keeper = known ?? new Keeper(room, await fetchLabels(room));
  keepers.set(room, keeper);
  return keeper;
}

addEventListener("beforeunload", (event) => {
  if ([...keepers.values()].some((keeper) => !keeper.isSaved)) event.preventDefault();
});
