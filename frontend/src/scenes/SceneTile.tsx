import { useEffect, useRef, useState } from "preact/hooks";
import { apiUrl, getPreview } from "../api/http";
import type { Outline, SceneCard } from "../api/messages";
import { Picture } from "../paint/Picture";
import { href } from "../shell/route";
import { useLoaded } from "../ui/hooks";
import { count } from "../ui/numbers";
import { inTurn } from "./inTurn";
import { RunList } from "./RunList";

const THUMBNAIL_PIXELS = "480";
const MOST_RUNS = 3;

/** For a scene with no image: its boxes. That takes reading the whole scene, so it waits until it is in sight. */
function Sketch({ scene }: { scene: SceneCard }) {
  const element = useRef<HTMLDivElement>(null);
  const [seen, setSeen] = useState(false);
  useEffect(() => {
    const observer = new IntersectionObserver(([entry]) => entry?.isIntersecting && setSeen(true));
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, []);
  const { value, problem } = useLoaded(
    `${seen}`,
    async () => seen && inTurn(async () => element.current && getPreview(scene.path)),
  );
  return (
    <div ref={element} class="empty">
      {value && <Picture label="The scene's boxes" camera={value.camera} drawing={value.drawing} />}
      {problem && "Open it to see what it needs."}
    </div>
  );
}

export function SceneTile({ scene, outline }: { scene: SceneCard; outline?: Outline }) {
  const preview = href("preview", { scene: scene.path });
  const facts = [
    outline?.frames && (outline.frames === 1 ? "Still" : count(outline.frames, "frame")),
    outline?.objects.length && count(outline.objects.length, "object"),
    scene.detectors.length && count(scene.detectors.length, "detector"),
  ];
  return (
    <li class="tile">
      {/* Our own scenes are known to be right; a user's is looked at before anything runs. */}
      <a href={scene.builtin ? href("open", { scene: scene.path, play: "1" }) : preview} title={scene.path}>
        <div class="thumbnail">
          {outline?.photo ? (
            <img alt="" loading="lazy" src={apiUrl("scenes/photo", { path: outline.photo, width: THUMBNAIL_PIXELS })} />
          ) : (
            outline && <Sketch scene={scene} />
          )}
        </div>
        <h3 class="clip">{scene.name}</h3>
        <p class="muted clip">{facts.filter(Boolean).join(" · ") || "\u00a0"}</p>
        {outline?.description && <p>{outline.description}</p>}
        <p class="muted objects" title={outline?.objects.join(", ")}>
          {outline?.objects.join(", ")}
        </p>
      </a>
      {scene.runs.length > 0 && <RunList runs={scene.runs.slice(0, MOST_RUNS)} />}
      {scene.runs.length > MOST_RUNS && (
        <a class="more muted" href={preview}>
          All {scene.runs.length} runs
        </a>
      )}
    </li>
  );
}
