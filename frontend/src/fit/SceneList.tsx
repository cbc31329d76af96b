import { useEffect, useState } from "preact/hooks";
import { request } from "../api/http";
import type { FitScene, SceneStanding } from "../api/messages";
import { messageOf } from "../ui/hooks";
import { change, heldOut, holdOut, paramsOf } from "./place";

interface Props {
  scenes: FitScene[];
  /** The one that is being annotated. */
  open?: FitScene;
  /** Those that have been saved since the list was loaded. */
  annotated: string[];
}

function Standing({ standing, isAnnotated }: { standing?: SceneStanding | string; isAnnotated: boolean }) {
  if (typeof standing === "string")
    return (
      <span class="problem" title={standing}>
        unreadable
      </span>
    );
  const has = [standing?.has_truth && "truth", (isAnnotated || standing?.is_annotated) && "annotated"].filter(Boolean);
  return <span class="muted">{standing ? has.join(", ") || "detections only" : "…"}</span>;
}

export function SceneList({ scenes, open, annotated }: Props) {
  const [standings, setStandings] = useState<Record<string, SceneStanding | string>>({});
  // One at a time, since each reads a whole scene and must not keep the rest of the page waiting.
  useEffect(() => {
    let wanted = true;
    (async () => {
      for (const scene of scenes) {
        if (!wanted) return;
        const standing = await request("fit/standing", paramsOf(scene)).then((answer) => answer.json(), messageOf);
        setStandings((known) => ({ ...known, [scene.name]: standing }));
      }
    })();
    return () => {
      wanted = false;
    };
  }, [scenes]);

  return (
    <>
      <h2>Scenes to fit on</h2>
      <p class="muted">Untick some, to test the fit on scenes that it has not seen.</p>
      <ul class="scroll">
        {scenes.map((scene) => (
          <li key={scene.name} class="row">
            <input
              type="checkbox"
              aria-label={`Fit on ${scene.name}`}
              checked={!heldOut().includes(scene.name)}
              onChange={({ currentTarget }) => holdOut(scene.name, !currentTarget.checked)}
            />
            <button
              type="button"
              title={`Annotate ${scene.name}`}
              aria-pressed={scene === open}
              onClick={() => change({ step: "annotate", scene: scene.name, frame: undefined, done: undefined })}
            >
              <span class="clip spacer">{scene.name}</span>
              <Standing
                standing={standings[scene.name]}
                isAnnotated={annotated.includes(`${scene.path}\n${scene.detections}`)}
              />
            </button>
          </li>
        ))}
      </ul>
    </>
  );
}
