import { signal } from "@preact/signals";
import { clamp } from "../ui/numbers";
import { adjust } from "./place";
import type { Session } from "./session";

// A detector that ran on every fiftieth frame should not leave the screen still for seconds.
const LONGEST_GAP_SECONDS = 0.5;

/** Moves through a run: by frame, by stage, or with the clock. */
export class Player {
  readonly playing = signal(false);
  readonly speed = signal(1);
  #animation = 0;

  constructor(private readonly session: Session) {}

  get last() {
    return this.session.info.frames.length - 1;
  }

  seek(wanted: number, stage: number | null = null) {
    this.pause();
    this.#show(clamp(wanted, 0, this.last), stage);
  }

  stepFrame(by: number) {
    this.seek(this.session.index.value + by);
  }

  /** To the nearest frame with detections in this direction, if there is one. */
  stepDetection(by: 1 | -1) {
    const { detected } = this.session.info;
    let index = this.session.index.value + by;
    while (detected[index] === false) index += by;
    if (detected[index]) this.seek(index);
  }

  stepStage(by: number) {
    const count = Math.max(this.session.info.stages.length, 1);
    const now = this.session.index.value * count + (this.session.stage.value ?? count - 1);
    const next = clamp(now + by, 0, (this.last + 1) * count - 1);
    this.seek(Math.floor(next / count), next % count);
  }

  toggle() {
    if (this.playing.value) this.pause();
    else this.play();
  }

  play() {
    const { session } = this;
    const { times } = session.info;
    const { done, goal } = session.progress.value;
    if (Math.max(done, goal) <= this.last && session.info.resumable) session.runTo(this.last + 1);
    this.pause();
    this.#show(session.index.value === this.last ? 0 : session.index.value, null);
    this.playing.value = true;

    const gapAfter = (index: number) => Math.min((times[index + 1] ?? 0) - (times[index] ?? 0), LONGEST_GAP_SECONDS);
    let owed = 0;
    let before: number | undefined;
    const tick = (now: number) => {
      // The clock stands while the tab is hidden, the connection is down or the filter has yet to catch up.
      if (!session.source.outage.value && session.shown.value)
        owed += Math.min((now - (before ?? now)) / 1000, LONGEST_GAP_SECONDS) * this.speed.value;
      before = now;
      const frontier = session.progress.value.done - 1;
      let index = session.index.value;
      while (index < frontier && owed >= gapAfter(index)) owed -= gapAfter(index++);
      if (index >= frontier) owed = 0;
      if (index !== session.index.value) this.#show(index, null);
      if (index === this.last || session.progress.value.problem) this.pause();
      else this.#animation = requestAnimationFrame(tick);
    };
    this.#animation = requestAnimationFrame(tick);
  }

  pause() {
    cancelAnimationFrame(this.#animation);
    this.playing.value = false;
  }

  #show(index: number, stage: number | null) {
    const { frames, stages } = this.session.info;
    adjust({ frame: frames[index], stage: stage === null || stage >= stages.length - 1 ? null : stage + 1 });
  }
}
