import { batch, computed, effect, signal } from "@preact/signals";
import type { FrameView, Progress, RunInfo, Timeline, View } from "../api/messages";
import type { RunSource } from "../source/source";
import { messageOf } from "../ui/hooks";
import { PhotoCache } from "./photos";
import { type Layer, place } from "./place";

const POLL_MS = { running: 150, idle: 1500 };
const TIMELINE_MS = 500;
const RUN_AHEAD_FRAMES = 30;
const MOST_IN_FLIGHT = 2; // the server draws the next frame while the browser paints this one

/** A picture and its own photo, which only ever change together. */
export interface Shown {
  view: FrameView;
  photo?: ImageBitmap;
}

const pause = (milliseconds: number) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** An open run: it follows the URL, pulls what that asks for from the source, and holds it for the panels. */
export class Session {
  readonly progress;
  readonly timeline = signal<Timeline>();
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

  /** Counted from 0; null is the last, which is the one that is recorded. */
  readonly stage = computed(() => {
    const stage = place.stage.value;
    return stage !== null && stage < this.info.stages.length ? stage - 1 : null;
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
    structure: place.structure.value,
    trees: Math.min(place.trees.value ?? 3, this.info.most_trees),
  }));

  /** A recorded frame shows at once, but its earlier stages only after the filter has been through it. */
  readonly #readiness = computed(() => {
    const { done, reached } = this.progress.value;
    return this.index.value >= done
      ? "unfiltered"
      : this.stage.value !== null && this.index.value >= reached
        ? "unreplayed"
        : "ready";
  });
  readonly #photos: PhotoCache;
  readonly #stopPulling: () => void;
  #open = true;
  #asked = 0;
  #answered = 0;
  #inFlight = 0;
  #behind = false;
  #wake = () => {};

  constructor(
    readonly source: RunSource,
    readonly info: RunInfo,
    progress: Progress,
  ) {
    this.progress = signal(progress);
    this.#photos = new PhotoCache(source, info.photos);
    this.#stopPulling = effect(() => {
      void [source.outage.value, this.index.value, this.stage.value, this.view.value, this.#readiness.value];
      queueMicrotask(() => {
        this.#summonFilter();
        this.#pull();
      });
    });
    this.#follow().catch(this.#report);
  }

  /** A frame's place in the run; an id that the run lacks goes to the next that it has. */
  indexOf(wanted: number): number {
    const found = this.info.frames.findIndex((frame) => frame >= wanted);
    return found < 0 ? this.info.frames.length - 1 : found;
  }

  close() {
    this.#open = false;
    this.#stopPulling();
    this.source.close();
  }

  runTo(frames: number) {
    this.source.filter?.runTo(frames).then(() => this.#wake(), this.#report);
  }

  cancel() {
    this.source.filter?.cancel().then(() => this.#wake(), this.#report);
  }

  readonly #report = (error: unknown) => {
    this.problem.value = messageOf(error);
  };

  /** Going where a stopped filter has not been sends it there. */
  #summonFilter() {
    const [readiness, index] = [this.#readiness.value, this.index.value];
    const canHelp = readiness === "unreplayed" || (readiness === "unfiltered" && this.info.resumable);
    if (canHelp && this.#open && !this.source.outage.value && index >= this.progress.value.goal)
      this.runTo(index + RUN_AHEAD_FRAMES);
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
        this.source.view({ index, stage: this.stage.value, view: this.view.value }),
        place.kind.value === "3d"
          ? undefined
          : this.#photos.get(index)?.catch((error) => {
              problem = messageOf(error);
              return undefined;
            }),
      ]);
      if (number < this.#answered) return;
      this.#answered = number;
      batch(() => {
        this.shown.value = { view, photo };
        this.problem.value = problem;
      });
    } catch (error) {
      this.#report(error);
    } finally {
      this.waiting.value = --this.#inFlight > 0;
      if (this.#behind) this.#pull();
    }
  }

  /** Another tab or the command line may extend the run too, so even an idle one is looked at now and then. */
  async #follow() {
    let charted = { done: -1, next: 0 };
    while (this.#open) {
      const progress = await this.source.progress();
      if (JSON.stringify(progress) !== JSON.stringify(this.progress.value)) this.progress.value = progress;
      if (progress.done !== charted.done && (!progress.running || performance.now() > charted.next)) {
        const start = performance.now();
        this.timeline.value = await this.source.timeline();
        // The longer a timeline takes to make, the less often it is asked for.
        charted = { done: progress.done, next: start + Math.max(TIMELINE_MS, 10 * (performance.now() - start)) };
      }
      await Promise.race([
        pause(POLL_MS[progress.running ? "running" : "idle"]),
        new Promise<void>((wake) => {
          this.#wake = wake;
        }),
      ]);
    }
  }
}
