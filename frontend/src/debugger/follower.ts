import { effect, type ReadonlySignal, signal } from "@preact/signals";
import type { Progress, RunInfo, Timeline } from "../api/messages";
import type { RunSource, Span } from "../source/source";

const POLL_MS = { running: 150, idle: 1500 };
const TIMELINE_MS = 300;

const pause = (milliseconds: number) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Keeps up with a run as it grows: its frames, its progress and its timeline. */
export class Follower {
  readonly info;
  readonly progress;
  readonly timeline = signal<Timeline>();
  #open = true;
  #woken = Promise.withResolvers<void>();

  constructor(
    readonly source: RunSource,
    info: RunInfo,
    progress: Progress,
  ) {
    this.info = signal(info);
    this.progress = signal(progress);
  }

  static async open(source: RunSource) {
    return new Follower(source, ...(await Promise.all([source.info(), source.progress()])));
  }

  wake() {
    this.#woken.resolve();
  }

  close() {
    this.#open = false;
    this.wake();
    this.source.close();
  }

  /** Another tab or program may extend the run too, so even an idle one is looked at now and then. */
  async follow(zoom: ReadonlySignal<Span | undefined>) {
    let charted = { what: "", next: 0, isCoarse: false };
    const stopWatching = effect(() => void [zoom.value, this.wake()]);
    try {
      while (this.#open) {
        this.#woken = Promise.withResolvers();
        const progress = await this.source.progress();
        const hasGrown = progress.total > this.info.value.frames.length;
        if (hasGrown) this.info.value = await this.source.info();
        if (JSON.stringify(progress) !== JSON.stringify(this.progress.value)) this.progress.value = progress;
        // Only a run too long for a column to each frame has more to show when zoomed.
        const span = charted.isCoarse ? zoom.value : undefined;
        const what = `${progress.done} ${span}`;
        if (what !== charted.what && (!progress.running || performance.now() > charted.next)) {
          const start = performance.now();
          const timeline = await this.source.timeline(span);
          this.timeline.value = timeline;
          // The longer a timeline takes to make, the less often it is asked for.
          const next = start + Math.max(TIMELINE_MS, 10 * (performance.now() - start));
          charted = { what, next, isCoarse: charted.isCoarse || timeline.frames_per_column > 1 };
          if (charted.isCoarse && span !== zoom.value) this.wake();
        }
        await Promise.race([pause(POLL_MS[progress.running || hasGrown ? "running" : "idle"]), this.#woken.promise]);
      }
    } finally {
      stopWatching();
    }
  }
}
