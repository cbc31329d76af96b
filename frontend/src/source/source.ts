import type { ReadonlySignal } from "@preact/signals";
import type * as messages from "../api/messages";
import type { FrameView, Progress, RunInfo, Timeline, ViewRequest } from "../api/messages";

/** Frames by index, from `start` up to `stop`. */
export type Span = [start: number, stop: number];

/** By kind of question, what comes back. */
export interface Answers {
  step: messages.At;
  particles: messages.ParticleTable[];
  ancestry: messages.Ancestor[];
  moves: messages.Move[];
  why: messages.Waterfall;
  "why structure": messages.Waterfall;
  "why not": messages.Waterfall;
  edges: messages.Edges;
  slice: messages.SliceView;
  findings: messages.Finding[];
  trials: messages.Finding[];
  detections: messages.DetectionRow[];
  hit: messages.Hit | null;
  difference: messages.Difference | null;
  inputs: string[];
  caveats: string[];
}

export type Asking<Kind extends keyof Answers> = messages.Question["request"] & { kind: Kind };

/** All that a panel may know of a run. A server stands behind it, or data embedded in the page could. */
export interface RunSource {
  /** Set, to what the user should know, while calls are waiting for a lost connection to come back. */
  readonly outage: ReadonlySignal<string | undefined>;
  info(): Promise<RunInfo>;
  progress(): Promise<Progress>;
  timeline(span?: Span): Promise<Timeline>;
  view(request: Omit<ViewRequest, "kind">): Promise<FrameView>;
  /** The photo of the frame at this index. */
  photo(index: number): Promise<ImageBitmap>;
  /** Where views were drawn ahead: all that there are. None of them is of a single structure. */
  readonly holds?: { kinds: messages.View["kind"][]; modes: messages.View["mode"][] };
  /** Absent where nothing can compute. */
  readonly filter?: {
    /** Computes in the background until the run has this many frames. */
    runTo(frames: number): Promise<void>;
    cancel(): Promise<void>;
  };
  /** Absent where there is no record or filter to ask. */
  ask?<Kind extends keyof Answers>(question: Asking<Kind>): Promise<Answers[Kind] | messages.Replaying>;
  /** Another run of the same server. */
  sibling?(run: string): RunSource;
  close(): void;
}
