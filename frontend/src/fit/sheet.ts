/** A scene's annotations. The server is sent each edit, never the whole, so two tabs cannot undo each other. */
import { useEffect, useRef, useState } from "preact/hooks";
import { post, request } from "../api/http";
import type { AnnotatedFrame, AnnotatedLane, AnnotationEdits, AnnotationSheet, FitScene } from "../api/messages";
import { unpack } from "../api/wire";
import { paramsOf } from "../datasets/choice";
import { messageOf } from "../ui/hooks";

export type Edits = Partial<Pick<AnnotationEdits, "flags" | "supports">>;

/** The edits that put a lane's flags between two places back as they are now. */
export function flagsAsTheyAre(sheet: AnnotationSheet, lane: AnnotatedLane, first: number, last: number): Edits {
  const flags: AnnotationEdits["flags"] = [];
  lane.places.forEach((place, row) => {
    if (place < first || place > last) return;
    const [frame, outlier, run] = [sheet.frames[place] ?? 0, lane.outliers[row] === 1, flags.at(-1)];
    if (run?.outlier === outlier) run.last = frame;
    else flags.push({ name: lane.object.name, first: frame, last: frame, outlier });
  });
  return { flags };
}

export function useSheet(scene: FitScene, onSaved: () => void) {
  const [sheet, setSheet] = useState<AnnotationSheet>();
  const [problem, setProblem] = useState<string>();
  const [waiting, setWaiting] = useState(0);
  const [undos, setUndos] = useState<Edits[]>([]);
  const queue = useRef<Promise<unknown>>(Promise.resolve());

  /** In order, so that an earlier answer never replaces a later one. Says whether it went well. */
  function inOrder(ask: () => Promise<Response>): Promise<boolean> {
    setWaiting((count) => count + 1);
    const answered = queue.current.then(async () => {
      try {
        const answer = unpack<AnnotationSheet>(await (await ask()).arrayBuffer());
        setSheet(answer);
        if (answer.file) onSaved();
        return true;
      } catch (error) {
        setProblem(messageOf(error));
        return false;
      } finally {
        setWaiting((count) => count - 1);
      }
    });
    queue.current = answered;
    return answered;
  }

  function send({ flags = [], supports = [] }: Edits) {
    setProblem(undefined);
    return inOrder(() => post("fit/annotations", { scene: scene.path, detections: scene.detections, flags, supports }));
  }

  useEffect(() => {
    const load = () => inOrder(() => request("fit/annotations", paramsOf(scene)));
    load();
    addEventListener("focus", load); // another tab may have been at work
    return () => removeEventListener("focus", load);
  }, []);

  return {
    sheet,
    problem,
    isBusy: waiting > 0,
    canUndo: undos.length > 0,
    async edit(edits: Edits, undo?: Edits) {
      if ((await send(edits)) && undo) setUndos((earlier) => [...earlier, undo]);
    },
    async undo() {
      const last = undos.at(-1);
      if (!last) return;
      setUndos(undos.slice(0, -1));
      if (!(await send(last))) setUndos((earlier) => [...earlier, last]);
    },
  };
}

export interface Shown extends AnnotatedFrame {
  place: number;
  image?: ImageBitmap;
}

/** The last picture stays up until the next is whole, and frames that were passed meanwhile are never asked for. */
export function usePicture(scene: FitScene, sheet: AnnotationSheet, place: number) {
  const [state, setState] = useState<{ shown?: Shown; problem?: string; sheet?: AnnotationSheet; place?: number }>({});
  const isLoading = useRef(false);
  useEffect(() => {
    if (isLoading.current || (state.sheet === sheet && state.place === place)) return;
    isLoading.current = true;
    loadPicture(scene, place)
      .then(
        (shown) => ({ shown }),
        (error) => ({ problem: messageOf(error) }),
      )
      .then((outcome) => {
        isLoading.current = false;
        setState({ ...outcome, sheet, place });
      });
  }, [sheet, place, state]);
  return state;
}

async function loadPicture(scene: FitScene, place: number): Promise<Shown> {
  const answer = await request("fit/frame", { ...paramsOf(scene), place: `${place}` });
  const frame = unpack<AnnotatedFrame>(await answer.arrayBuffer());
  const file = frame.photo && (await request("scenes/photo", { path: frame.photo }));
  return { ...frame, place, image: file ? await createImageBitmap(await file.blob()) : undefined };
}
