import { batch, computed, effect, signal } from "@preact/signals";
import type { At, FrameView, ObjectInfo, Progress, RunInfo, View } from "../api/messages";
import type { RunSource, Span } from "../source/source";
import { messageOf } from "../ui/hooks";
import { Follower } from "./follower";
import { PhotoCache } from "./photos";
import { adjust, type Layer, place } from "./place";

const SWEEP = "rejuvenate"; // the stage that is made of single moves
const RUN_AHEAD_FRAMES = 30;
const MOST_IN_FLIGHT = 2; // the server draws the next frame while the browser paints this one

/** A picture and its own photo, which only ever change together. */
export interface Shown {
  view: FrameView;
  photo?: ImageBitmap;
}

/** An open run: it follows the URL, pulls what that asks for from the source, and holds it for the panels. */
export class Session {
  readonly progress;
  readonly timeline;
  /** The run that this one is compared with. */
  readonly other = signal<Follower>();
  readonly playing = signal(false);
  /** The particle whose latest move is drawn, and the edit of the scene file that is; panels set them. */
  readonly ghost = signal<number>();
  readonly draft = signal<string>();
  /** While a panel lists one block's particles, the rank in the URL is among those. */
  readonly block = signal<number>();
  /** Of the scene file, from this page. */
  readonly saves = signal(0);
  readonly shown = signal<Shown>();
  readonly problem = signal<string>();
  /** Whether a picture has been asked for and has not come. */
  readonly waiting = signal(false);
  readonly hovered = signal<string>();
  readonly highlighted = computed(() => this.hovered.value ?? place.selected.value);

  /** With no frame named, the first that has detections: a detector may have run on only a few. */
  readonly index = computed(() =>
    place.frame.value === null ? Math.max(this.info.detected.indexOf(true), 0) : this.indexOf(place.frame.value),
  );

  readonly stages = computed(() => this.stagesAt(this.index.value));
  readonly hasMoves = computed(() => this.stages.value.includes(SWEEP));

  /** Counted from 0; null is the last, which is the one that is recorded. */
  readonly stage = computed(() => {
    const stage = place.stage.value;
    return stage !== null && stage < this.stages.value.length ? stage - 1 : null;
  });

  readonly mode = computed(() => place.mode.value ?? (this.info.still ? "aggregate" : "particles"));

  readonly layers = computed(() => {
    const chosen = place.layers.value?.split(",");
    return chosen ? this.info.layers.filter((layer) => chosen.includes(layer)) : this.info.default_layers;
  });

  /** Zoom, orbit and highlight are left out: the page applies those itself. */
  readonly view = computed<View>(() => ({
    kind: place.kind.value,
    mode: this.mode.value,
    layers: this.layers.value as Layer[],
    particle: place.particle.value ?? 1,
    block: this.mode.value === "particle" ? this.block.value : undefined,
    structure: place.structure.value,
    trees: Math.min(place.trees.value ?? 3, this.info.most_trees),
  }));

  /** The timeline's stretch of the run, if it is not the whole. */
  readonly zoom = computed(() => {
    const [first, last] = place.zoom.value?.map((frame) => this.indexOf(frame)) ?? [];
    return first !== undefined && last !== undefined && first < last ? ([first, last + 1] as Span) : undefined;
  });
  readonly window = computed<Span>(() => this.zoom.value ?? [0, this.info.frames.length]);

  readonly #isFiltered = computed(() => this.index.value < this.progress.value.done);
  readonly #isOtherFiltered = computed(() => this.index.value < (this.other.value?.progress.value.done ?? 0));

  readonly at = computed<At>(() => {
    const isSweep = this.stages.value.at(this.stage.value ?? -1) === SWEEP;
    const move = isSweep && place.move.value !== null ? place.move.value - 1 : null;
    return { index: this.index.value, stage: this.stage.value, move };
  });
  /** The place, if the filter has been there and playback stands still: only then is it worth asking about. */
  readonly settled = computed(() => (this.playing.value || !this.#isFiltered.value ? undefined : this.at.value));

  readonly #seen = signal<ObjectInfo[]>([]);
  /** All that the run has had so far, whether or not they are in this frame. */
  readonly objects = computed(() => {
    const all = [...this.#seen.value, ...(this.timeline.value?.lanes.map(({ object }) => object) ?? [])];
    return [...new Map(all.map((object) => [object.name, object])).values()];
  });

  readonly #run: Follower;
  readonly #photos: PhotoCache;
  readonly #stops: (() => void)[];
  #open = true;
  #asked = 0;
  #answered = 0;
  #inFlight = 0;
  #behind = false;

  constructor(
    readonly source: RunSource,
    info: RunInfo,
    progress: Progress,
  ) {
    this.#run = new Follower(source, info, progress);
    this.progress = this.#run.progress;
    this.timeline = this.#run.timeline;
    this.#photos = new PhotoCache(source, (index) => this.info.photos[index]);
    let last = info.frames.at(-1);
    let wasCut = false;
    this.#stops = [
      effect(() => {
        void [source.outage.value, this.at.value, this.view.value, this.ghost.value, this.draft.value];
        void [this.#isFiltered.value, this.#isOtherFiltered.value];
        queueMicrotask(() => {
          this.#summonFilter();
          this.#pull();
        });
      }),
      // A server that has come back knows nothing of the filter that was running.
      effect(() => {
        const { running, goal } = this.progress.peek();
        if (wasCut && !source.outage.value && running) queueMicrotask(() => this.runTo(goal));
        wasCut = !!source.outage.value;
      }),
      effect(() => this.#compareWith(place.versus.value)),
      // One who is at the end of a run that is still being logged stays at its end.
      effect(() => {
        const before = last;
        last = this.info.frames.at(-1);
        if (last !== before && place.frame.peek() === before) adjust({ frame: last });
      }),
    ];
    this.#run.follow(this.zoom).catch(this.report);
  }

  get info(): RunInfo {
    return this.#run.info.value;
  }

  async reread() {
    this.#run.info.value = await this.source.info();
  }

  stagesAt(index: number): string[] {
    return this.info.spans?.findLast((span) => span.index <= index)?.stages ?? this.info.stages;
  }

  objectNamed(name: string): ObjectInfo {
    return this.objects.value.find((object) => object.name === name) ?? { ...this.info.world, name, label: name };
  }

  /** A frame's place in the run; an id that the run lacks goes to the next that it has. */
  indexOf(wanted: number): number {
    const found = this.info.frames.findIndex((frame) => frame >= wanted);
    return found < 0 ? this.info.frames.length - 1 : found;
  }

  close() {
    this.#open = false;
    for (const stop of this.#stops) stop();
    this.#run.close();
  }

  async runTo(frames: number) {
    await this.source.filter?.runTo(frames).then(() => this.#run.wake(), this.report);
  }

  cancel() {
    this.source.filter?.cancel().then(() => this.#run.wake(), this.report);
  }

  readonly report = (error: unknown) => {
    this.problem.value = messageOf(error);
  };

  /** Returns what ends the comparison. */
  #compareWith(path?: string) {
    const source = path ? this.source.sibling?.(path) : undefined;
    if (!source) return undefined;
    let wanted = true;
    Follower.open(source)
      .then((other) => {
        if (!wanted) return;
        this.other.value = other;
        return other.follow(this.zoom);
      })
      .catch((error) => {
        if (!wanted) return;
        adjust({ vs: null });
        this.report(error);
      });
    return () => {
      wanted = false;
      (this.other.peek() ?? source).close();
      this.other.value = undefined;
    };
  }

  /** Going where a stopped filter has not been sends it there. */
  #summonFilter() {
    const index = this.index.value;
    const canHelp = !this.#isFiltered.value && this.info.resumable && this.#open && !this.source.outage.value;
    if (canHelp && index >= this.progress.value.goal) this.runTo(index + RUN_AHEAD_FRAMES);
  }

  /** Asks only for the newest place, so frames that go by while the tab is busy are dropped, never queued. */
  async #pull() {
    this.#behind = this.#inFlight >= MOST_IN_FLIGHT;
    if (this.#behind || !this.#open) return;
    const [number, index] = [++this.#asked, this.index.value];
    let problem: string | undefined; // a photo that cannot be had leaves the boxes on the backdrop
    this.#inFlight++;
    this.waiting.value = true;
    try {
      const [view, photo] = await Promise.all([
        this.source.view({
          ...this.at.value,
          stage: this.stage.value,
          view: this.view.value,
          ghost: this.playing.value ? undefined : this.ghost.value,
          other: this.#isOtherFiltered.value ? this.other.value?.info.value.path : undefined,
          draft: this.draft.value,
        }),
        place.kind.value === "3d"
          ? undefined
          : this.#photos.get(index)?.catch((error) => {
              problem = messageOf(error);
              return undefined;
            }),
      ]);
      if (number < this.#answered) return;
      this.#answered = number;
      this.#behind ||= !!view.replaying && number === this.#asked; // asking again carries the replay on
      batch(() => {
        this.shown.value = { view, photo };
        this.problem.value = problem;
        const fresh = view.objects.filter(({ name }) => !this.#seen.value.some((seen) => seen.name === name));
        if (fresh.length > 0) this.#seen.value = [...this.#seen.value, ...fresh];
      });
    } catch (error) {
      this.report(error);
    } finally {
      this.waiting.value = --this.#inFlight > 0;
      if (this.#behind) this.#pull();
    }
  }
}
