import { signal } from "@preact/signals";
import type { At } from "../api/messages";
import { clamp } from "../ui/numbers";
import { answerTo } from "./answers";
import { adjust } from "./place";
import type { Session } from "./session";

// A detector that ran on every fiftieth frame should not leave the screen still for seconds.
const LONGEST_GAP_SECONDS = 0.5;

let inSightSince = 0;
addEventListener("visibilitychange", ({ timeStamp }) => {
  inSightSince = timeStamp;
});

/** Moves through a run: by frame, by stage, by single move, or with the clock. */
export class Player {
  readonly speed = signal(1);
  #animation = 0;
  #stepping = Promise.resolve();

  constructor(private readonly session: Session) {}

  get playing() {
    return this.session.playing;
  }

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

  /** From within a stage's moves, forwards is to that stage's end. */
  stepStage(by: 1 | -1) {
    const { index, stage, move } = this.session.at.value;
    const last = this.session.stages.value.length - 1;
    const next = (stage ?? last) + (move !== null && by > 0 ? 0 : by);
    if (next >= 0 && next <= last) this.seek(index, next);
    else if (index + by >= 0 && index + by <= this.last) this.seek(index + by, by > 0 ? 0 : null);
  }

  /** Only the filter knows how many moves a stage has. Steps wait their turn, so quick presses all count. */
  stepMove(direction: 1 | -1) {
    const { session } = this;
    this.pause();
    this.#stepping = this.#stepping
      .then(async () => {
        const from = session.settled.value;
        const isStillThere = () => session.settled.value === from;
        const to = from && (await answerTo(session, { kind: "step", at: from, unit: "move", direction }, isStillThere));
        if (to && isStillThere()) adjust(this.placeOf(to));
      })
      .catch(session.report);
  }

  /** As the URL has it. */
  placeOf({ index, stage = null, move = null }: At) {
    const isLast = stage === null || stage >= this.session.stagesAt(index).length - 1;
    return {
      frame: this.session.info.frames[index],
      stage: isLast ? null : stage + 1,
      move: move === null ? null : move + 1,
    };
  }

  toggle() {
    if (this.playing.value) this.pause();
    else this.play();
  }

  play() {
    const { session } = this;
    const { done, goal } = session.progress.value;
    if (Math.max(done, goal) <= this.last && session.info.resumable) session.runTo(this.last + 1);
    this.pause();
    this.#show(session.index.value === this.last ? 0 : session.index.value, null);
    this.playing.value = true;

    const time = (index: number) => session.info.times[index] ?? 0;
    const gapAfter = (index: number) => Math.min(time(index + 1) - time(index), LONGEST_GAP_SECONDS);
    let owed = 0;
    let before: number | undefined;
    const tick = (now: number) => {
      // The clock stands while the tab is hidden, the connection is down or the filter has yet to catch up.
      if (!session.source.outage.value && session.shown.value)
        owed += (Math.max(now - Math.max(before ?? now, inSightSince), 0) / 1000) * this.speed.value;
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
    adjust(this.placeOf({ index, stage }));
  }
}
