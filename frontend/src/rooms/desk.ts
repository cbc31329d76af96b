/** What every panel of an open room shares: its hierarchy, what is selected, and the edits of the selection. */
import { computed, signal } from "@preact/signals";
import { post } from "../api/http";
import type { Labelling, RoomNode } from "../api/messages";
import { type Params, replace, route } from "../shell/route";
import * as hierarchy from "./hierarchy";
import type { Keeper } from "./keeper";

const MOST_IN_URL = 20;
export const UNLABELLED = "#a8adb5";

export const adjust = (changes: Params) => replace("rooms", { ...route.value.params, ...changes });

export class Desk {
  readonly nodes = computed(() => this.keeper.labelling.value.nodes);
  readonly places = computed(() => hierarchy.placesOf(this.nodes.value));
  readonly hovered = signal<string>();
  readonly hidden = signal<hierarchy.Names>(new Set());
  /** Counts the times that the label's field was asked for. */
  readonly naming = signal(0);
  readonly #picked = signal<string[]>(route.value.params.selected?.split("\n") ?? []);
  /** In the order of picking. */
  readonly selection = computed(() => this.#picked.value.flatMap((name) => this.places.value.get(name)?.node ?? []));
  readonly selected = computed<hierarchy.Names>(() => new Set(this.selection.value.map(({ name }) => name)));
  readonly selectedParts = computed(() => this.partsIn(this.selected.value));

  constructor(readonly keeper: Keeper) {}

  colourOf({ label }: RoomNode): string {
    const colours = this.keeper.colours.value;
    return label != null && Object.hasOwn(colours, label) ? String(colours[label]) : UNLABELLED;
  }

  partsIn(names: Iterable<string>): hierarchy.Names {
    const nodes = [...names].flatMap((name) => this.places.value.get(name)?.node ?? []);
    return new Set(nodes.flatMap(hierarchy.partsOf).map(({ name }) => name));
  }

  select(names: Iterable<string>) {
    const picked = [...new Set(names)];
    this.#picked.value = picked;
    adjust({ selected: picked.length > 0 && picked.length <= MOST_IN_URL ? picked.join("\n") : undefined });
  }

  /** With Shift, Ctrl or Cmd, a click adds to the selection or takes away from it. */
  click(name: string | undefined, { shiftKey, ctrlKey, metaKey }: MouseEvent) {
    const selected = [...this.selected.value];
    if (!(shiftKey || ctrlKey || metaKey)) this.select(name === undefined ? [] : [name]);
    else if (name !== undefined)
      this.select(selected.includes(name) ? selected.filter((other) => other !== name) : [...selected, name]);
  }

  /** The props of anything that stands for a node, so that hovering it does so in every panel. */
  standsFor(name: string) {
    const hover = (hovered?: string) => () => {
      this.hovered.value = hovered;
    };
    return { "data-node": name, onPointerEnter: hover(name), onPointerLeave: hover() };
  }

  gather(as: "object" | "group") {
    if (this.selected.value.size === 0) return;
    const [nodes, made] = hierarchy.gathered(this.nodes.value, this.selected.value, as);
    this.#set(nodes);
    this.select([made]);
    this.naming.value++;
  }

  ungroup() {
    const freed = this.selection.value.flatMap((node) => node.members ?? node).map(({ name }) => name);
    this.#set(hierarchy.ungrouped(this.nodes.value, this.selected.value));
    this.select(freed);
  }

  label(text: string | null, names = this.selected.value) {
    this.#set(hierarchy.labelled(this.nodes.value, names, text?.trim() || null));
  }

  /** Splits the selected meshes into their connected pieces. */
  split(cancelled: AbortSignal) {
    const split = [...new Set([...(this.keeper.labelling.value.split ?? []), ...this.selectedParts.value])];
    return this.#ask("split", { split }, cancelled);
  }

  reset(to: string, cancelled: AbortSignal) {
    return this.#ask(`reset/${to}`, {}, cancelled);
  }

  pin() {
    this.#set(hierarchy.pinned(this.nodes.value, this.selected.value));
  }

  move(home: string | undefined) {
    this.#set(hierarchy.moved(this.nodes.value, this.selected.value, home));
  }

  hide() {
    this.hidden.value = new Set([...this.hidden.value, ...this.selectedParts.value]);
    this.select([]);
  }

  /** An edit that the server makes. It is dropped if the user has made another meanwhile. */
  async #ask(path: string, changes: Partial<Labelling>, cancelled: AbortSignal) {
    const { room, labelling } = this.keeper;
    const before = labelling.value;
    const after = await (await post(`rooms/${path}`, { room, labelling: { ...before, ...changes } }, cancelled)).json();
    if (labelling.value === before) this.keeper.change(after);
  }

  #set(nodes: hierarchy.Nodes) {
    this.keeper.change({ ...this.keeper.labelling.value, nodes });
  }
}
