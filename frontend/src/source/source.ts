import type { ReadonlySignal } from "@preact/signals";
import type { FrameView, Progress, RunInfo, Timeline, ViewRequest } from "../api/messages";

/** All that a panel may know of a run. A server stands behind it, or data embedded in the page could. */
export interface RunSource {
  /** Set, to what the user should know, while calls are waiting for a lost connection to come back. */
  readonly outage: ReadonlySignal<string | undefined>;
  info(): Promise<RunInfo>;
  progress(): Promise<Progress>;
  timeline(): Promise<Timeline>;
  view(request: Omit<ViewRequest, "kind">): Promise<FrameView>;
  /** The photo of the frame at this index. */
  photo(index: number): Promise<ImageBitmap>;
  /** Absent where nothing can compute. */
  readonly filter?: {
    /** Computes in the background until the run has this many frames. */
    runTo(frames: number): Promise<void>;
    cancel(): Promise<void>;
  };
  close(): void;
}
