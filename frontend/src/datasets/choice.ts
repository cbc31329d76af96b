/** The data set, detector and scenes that Fit and Evaluate work on: a typed face of the URL's parameters. */
import { useEffect } from "preact/hooks";
import { request } from "../api/http";
import type { DatasetCard, EvaluateOptions, FitScene, FitScenes } from "../api/messages";
import { type Page, type Params, replace, route } from "../shell/route";
import { useLoaded } from "../ui/hooks";

const SEPARATOR = "\n"; // a name or a path may hold a comma
const REMEMBERED = "The last data set";

export const joined = (items: string[]) => items.join(SEPARATOR);
export const listed = (param?: string) => param?.split(SEPARATOR).filter(Boolean);

export const change = (changes: Params) => replace(route.value.page as Page, { ...route.value.params, ...changes });

/** For a change that outdates the result on screen. */
export const ask = (changes: Params) => change({ ...changes, done: undefined });

export const paramsOf = ({ path, detections }: FitScene): Params => ({
  scene: path,
  detections: detections ?? undefined,
});

export interface Dataset {
  card: DatasetCard;
  /** Null for each scene's own. */
  detections: string | null;
  /** The two above, as a key and as they go into an address. */
  key: string;
  params: Params;
  /** Undefined until they are listed, or if they cannot be. */
  scenes?: FitScene[];
  notices: string[];
  problem?: string;
  /** The names of the scenes to work on. */
  ticked: string[];
  /** The same as a request has them: none for all. */
  only: string[];
}

export const useOptions = () =>
  useLoaded<EvaluateOptions>("options", async () => (await request("evaluate/options")).json());

/** The one in the address; or else the one last worked on, in either page; or else the first. */
export function useDataset(cards: DatasetCard[]): Dataset {
  const { params } = route.value;
  const wanted: Params = params.dataset ? params : JSON.parse(sessionStorage.getItem(REMEMBERED) ?? "{}");
  const known = cards.find(({ path }) => path === wanted.dataset);
  const card = known ?? (cards[0] as DatasetCard);
  const detections = ((known && wanted.detections) ?? card.detectors[0]?.path) || null;
  const own = { dataset: card.path, detections: detections ?? "" };
  const key = JSON.stringify(own);
  useEffect(() => sessionStorage.setItem(REMEMBERED, key), [key]);

  const { value, problem } = useLoaded<FitScenes>(key, async () =>
    (await request("fit/scenes", { dataset: card.path, detections: detections ?? undefined })).json(),
  );
  const names = value?.scenes.map(({ name }) => name) ?? [];
  const ticked = names.filter((name) => listed(params.scenes)?.includes(name) ?? true);
  const only = ticked.length < names.length ? ticked : [];
  return {
    card,
    detections,
    key,
    params: own,
    scenes: value?.scenes,
    notices: value?.notices ?? [],
    problem,
    ticked,
    only,
  };
}
