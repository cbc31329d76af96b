/** What the Fit page is on: a typed face of the URL's parameters. */
import type { DatasetCard, FitRequest, FitScene } from "../api/messages";
import { type Params, replace, route } from "../shell/route";

const SEPARATOR = "\n"; // between scenes' names

export const change = (changes: Params) => replace("fit", { ...route.value.params, ...changes });

export const detectionsOf = (card: DatasetCard) =>
  (route.value.params.detections ?? card.detectors[0]?.path) || undefined;

export const heldOut = () => route.value.params.held?.split(SEPARATOR) ?? [];

export function holdOut(name: string, isHeld: boolean) {
  const others = heldOut().filter((other) => other !== name);
  change({ held: (isHeld ? [...others, name] : others).join(SEPARATOR) || undefined, done: undefined });
}

/** Undefined if every scene is held out. */
export function requestOf(card: DatasetCard, scenes: FitScene[]): Required<FitRequest> | undefined {
  const { preset, basis } = route.value.params;
  const chosen = scenes.map(({ name }) => name).filter((name) => !heldOut().includes(name));
  if (chosen.length === 0) return undefined;
  return {
    dataset: card.path,
    detections: detectionsOf(card) ?? null,
    scenes: chosen.length < scenes.length ? chosen : [],
    preset: preset === "thesis" ? "thesis" : "default",
    basis: basis === "truth" || basis === "annotations" || basis === "detections" ? basis : null,
  };
}

export const paramsOf = ({ path, detections }: FitScene): Params => ({
  scene: path,
  detections: detections ?? undefined,
});
