import type { ComponentChildren } from "preact";
import type { DatasetCard } from "../api/messages";
import { withoutFolders } from "../scenes/withoutFolders";
import { count } from "../ui/numbers";
import { Term } from "../ui/Term";
import { ask, type Dataset } from "./choice";
import "./datasets.css";

const AFRESH = { scenes: undefined, scene: undefined, frame: undefined };

interface Props {
  cards: DatasetCard[];
  dataset: Dataset;
  /** The page's choice of what to do. */
  modes: ComponentChildren;
  disabled?: boolean;
  /** The list of scenes. */
  children: ComponentChildren;
}

export function DatasetPanel({ cards, dataset, modes, disabled, children }: Props) {
  const { card, detections, notices } = dataset;
  const isListed = !detections || card.detectors.some(({ path }) => path === detections);
  return (
    <fieldset class="panel sidebar dataset" aria-label="What to work on" disabled={disabled}>
      <div class="bar">{modes}</div>
      <label>
        <Term name="Data set" />
        <select
          value={card.path}
          title={card.path}
          onChange={({ currentTarget }) => ask({ ...AFRESH, dataset: currentTarget.value, detections: undefined })}
        >
          {cards.map(({ name, path, scenes }) => (
            <option key={path} value={path}>
              {name} ({count(scenes, "scene")})
            </option>
          ))}
        </select>
      </label>
      <label>
        <Term name="Detector" />
        <select
          value={detections ?? ""}
          title={detections ?? undefined}
          onChange={({ currentTarget }) => ask({ dataset: card.path, detections: currentTarget.value })}
        >
          {card.detectors.map(({ name, path }) => (
            <option key={path} value={path}>
              {name}
            </option>
          ))}
          {!isListed && <option value={detections}>{detections.split(/[\\/]/).at(-1)}</option>}
          <option value="">Each scene's own</option>
        </select>
      </label>
      {children}
      {notices.map((notice) => (
        <p key={notice} class="muted">
          {withoutFolders(notice)}
        </p>
      ))}
    </fieldset>
  );
}

/** In place of the page's work, until the scenes are listed. */
export function Listing({ dataset }: { dataset: Dataset }) {
  return (
    <div class="panel empty">
      {dataset.problem ? (
        <p class="problem" role="alert">
          {withoutFolders(dataset.problem)}
        </p>
      ) : (
        <progress aria-label="Listing the scenes" />
      )}
    </div>
  );
}
