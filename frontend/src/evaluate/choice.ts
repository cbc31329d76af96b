/** What is to be evaluated, and how it is shown: a typed face of the URL's parameters. */
import type { DatasetCard, EvaluateRequest } from "../api/messages";
import { type Params, replace, route } from "../shell/route";

export type Protocol = "tracking" | "structure";

const SEPARATOR = "\n"; // between settings, since a path may hold a comma

export const change = (changes: Params) => replace("evaluate", { ...route.value.params, ...changes });

export const protocol = (): Protocol => (route.value.params.protocol === "structure" ? "structure" : "tracking");

export const withSettings = (settings: string[]): Params => ({ settings: settings.join(SEPARATOR) });

/** What the address leaves out is the first that there is. */
export function requestOf(card: DatasetCard): Required<EvaluateRequest> {
  const { detections, settings, seeds, scenes } = route.value.params;
  return {
    dataset: card.path,
    detections: (detections ?? card.detectors[0]?.path) || null,
    settings: settings ? settings.split(SEPARATOR) : ["default"],
    seeds: Math.max(1, Math.floor(Number(seeds)) || 1),
    scenes: scenes?.split(/\s*,\s*/).filter(Boolean) ?? [],
  };
}
