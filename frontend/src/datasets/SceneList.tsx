import { useEffect, useState } from "preact/hooks";
import { request } from "../api/http";
import type { FitScene, SceneStanding } from "../api/messages";
import { withoutFolders } from "../scenes/withoutFolders";
import { href } from "../shell/route";
import { messageOf } from "../ui/hooks";
import { ask, type Dataset, joined, paramsOf } from "./choice";

interface Props {
  dataset: Dataset;
  /** What a tick does, as in "Fit on". */
  verb: string;
  advice: string;
  /** Those that have been annotated since the list was loaded. */
  annotated?: FitScene[];
  /** With it, a row opens its scene, and has no tick. */
  onOpen?(scene: FitScene): void;
  open?: FitScene;
}

function Standing({ standing, isAnnotated }: { standing?: SceneStanding | string; isAnnotated: boolean }) {
  if (typeof standing === "string")
    return (
      <small class="term problem" title={withoutFolders(standing)}>
        cannot be read
      </small>
    );
  const has = [standing?.has_truth && "truth", (isAnnotated || standing?.is_annotated) && "annotated"].filter(Boolean);
  return <small class="muted">{standing ? has.join(", ") || "no truth" : "…"}</small>;
}

/** One at a time, since each reads a whole scene and must not keep the rest of the page waiting. */
function useStandings(scenes: FitScene[] | undefined) {
  const [standings, setStandings] = useState<Record<string, SceneStanding | string>>({});
  useEffect(() => {
    let wanted = true;
    setStandings({});
    (async () => {
      for (const scene of scenes ?? []) {
        const standing = await request("fit/standing", paramsOf(scene)).then((answer) => answer.json(), messageOf);
        if (!wanted) return;
        setStandings((known) => ({ ...known, [scene.name]: standing }));
      }
    })();
    return () => {
      wanted = false;
    };
  }, [scenes]);
  return standings;
}

export function SceneList({ dataset: { scenes, ticked, params }, verb, advice, annotated = [], onOpen, open }: Props) {
  const standings = useStandings(scenes);
  if (!scenes) return null;
  const unread = scenes.find(({ name }) => typeof standings[name] === "string");
  const isAll = ticked.length === scenes.length;
  const tick = (names: string[]) =>
    ask({ ...params, scenes: names.length < scenes.length ? joined(names) : undefined });
  const words = (scene: FitScene) => (
    <>
      <span class="clip spacer" title={scene.path}>
        {scene.name}
      </span>
      <Standing standing={standings[scene.name]} isAnnotated={annotated.includes(scene)} />
    </>
  );
  return (
    <>
      {onOpen ? (
        <h2 class="scene-count">Scenes</h2>
      ) : (
        <label class="row scene-count">
          <input
            type="checkbox"
            checked={isAll}
            indeterminate={!isAll && ticked.length > 0}
            onChange={() => tick(isAll ? [] : scenes.map(({ name }) => name))}
          />
          <span class="spacer">Scenes</span>
          <small class="muted">{`${ticked.length} of ${scenes.length}`}</small>
        </label>
      )}
      <ul class="scroll">
        {scenes.map((scene) => (
          <li key={scene.name}>
            {onOpen ? (
              <button type="button" class="entry" aria-current={scene === open} onClick={() => onOpen(scene)}>
                {words(scene)}
              </button>
            ) : (
              <label class="entry">
                <input
                  type="checkbox"
                  aria-label={`${verb} ${scene.name}`}
                  checked={ticked.includes(scene.name)}
                  onChange={({ currentTarget }) =>
                    tick(currentTarget.checked ? [...ticked, scene.name] : ticked.filter((name) => name !== scene.name))
                  }
                />
                {words(scene)}
              </label>
            )}
          </li>
        ))}
      </ul>
      {unread ? (
        <p class="muted">
          <a class="link" href={href("preview", paramsOf(unread))}>
            Open {unread.name}
          </a>{" "}
          to see what it needs. Once its questions are answered, it is in the data set “Completed here”.
        </p>
      ) : (
        <p class="muted">{advice}</p>
      )}
    </>
  );
}
