import { useEffect, useRef, useState } from "preact/hooks";
import { getOutline, listRuns, listScenes } from "../api/http";
import type { Outline, SceneCard } from "../api/messages";
import { useShortcuts } from "../shell/keys";
import { go, href, replace, route } from "../shell/route";
import { Interlude, TopBar } from "../shell/TopBar";
import { useLoaded } from "../ui/hooks";
import { Icon } from "../ui/Icon";
import { DropZone } from "./DropZone";
import { FolderDialog } from "./FolderDialog";
import { RunList } from "./RunList";
import { SceneTile } from "./SceneTile";
import "./scenes.css";

const FORMATS =
  "a scene file, BOP, DOPE or NDDS JSON, FoundationPose, YCB-Video, TUM trajectories, a ROS bag, or a CSV with columns such as frame, class, x, y, z, qw, qx, qy, qz";
const NO_SCENE = `There is no scene in these files. A scene is ${FORMATS}. To add BOP results, open their scene and drop them there.`;

/** They fill in one by one, so the list shows at once however long it is. */
function useOutlines(scenes?: SceneCard[]) {
  const [outlines, setOutlines] = useState<Record<string, Outline>>({});
  useEffect(() => {
    let wanted = true;
    (async () => {
      for (const { path } of scenes ?? []) {
        const outline = wanted && (await getOutline(path).catch(() => undefined));
        if (outline) setOutlines((known) => ({ ...known, [path]: outline }));
      }
    })();
    return () => {
      wanted = false;
    };
  }, [scenes]);
  return outlines;
}

async function showUpload(folder: string) {
  const [first, second] = await listScenes(folder);
  if (!first) throw new Error(NO_SCENE);
  if (second) go("scenes", { folder });
  else go("preview", { scene: first.path });
}

export function ScenesPage() {
  const { folder, search = "" } = route.value.params;
  const { value, problem } = useLoaded(`${folder}`, () => Promise.all([listScenes(folder), folder ? [] : listRuns()]));
  const [scenes, runs] = value ?? [];
  const outlines = useOutlines(scenes);
  const [browsing, setBrowsing] = useState(false);
  const field = useRef<HTMLInputElement>(null);
  useShortcuts([
    { key: "/", does: "Search", run: () => field.current?.focus() },
    { key: "o", does: "Open a folder", run: () => setBrowsing(true) },
  ]);
  if (!scenes || !runs) return <Interlude title="Scenes" waiting="Looking for scenes…" problem={problem} />;

  const words = search.toLowerCase().split(/\s+/);
  const matches = (...texts: unknown[]) => words.every((word) => texts.join(" ").toLowerCase().includes(word));
  const found = scenes.filter(({ name, location, path, detectors }) =>
    matches(
      name,
      location,
      outlines[path]?.description,
      outlines[path]?.objects,
      detectors.map(({ name }) => name),
    ),
  );
  const listed = new Set(scenes.flatMap((scene) => scene.runs.map(({ path }) => path)));
  const others = runs.filter((run) => !listed.has(run.path) && matches(run.scene_name, run.label));

  return (
    <>
      <TopBar title="Scenes" />
      <DropZone
        invitation="Drop poses with their images, camera and meshes: files, a folder or a bag"
        buttonLabel="Add files"
        onUploaded={showUpload}
      >
        {(pickFiles) => (
          <div class="scenes">
            <div class="row">
              <input
                ref={field}
                type="search"
                aria-label="Search scenes"
                placeholder="Search scenes, objects and detectors"
                value={search}
                onInput={(event) => replace("scenes", { folder, search: event.currentTarget.value || undefined })}
              />
              {folder && (
                <a class="button outlined" href={href("scenes")} title={`Showing ${folder}`}>
                  Only {folder.split(/[\\/]/).at(-1)} ✕
                </a>
              )}
              <span class="spacer" />
              <span class="muted">Drop files or folders anywhere on this page</span>
              {pickFiles}
              <button type="button" class="outlined" onClick={() => setBrowsing(true)}>
                <Icon name="folder" />
                Open a folder
              </button>
            </div>
            {[...Map.groupBy(found, ({ location }) => location)].map(([location, members]) => (
              <section key={location}>
                <h2>
                  {location} <span class="muted">{members.length}</span>
                </h2>
                <ul class="tiles">
                  {members.map((scene) => (
                    <SceneTile key={scene.path} scene={scene} outline={outlines[scene.path]} />
                  ))}
                </ul>
              </section>
            ))}
            {others.length > 0 && (
              <section>
                <h2>Runs of other scenes</h2>
                <div class="tile other-runs">
                  <RunList runs={others.map((run) => ({ ...run, label: `${run.scene_name} · ${run.label}` }))} />
                </div>
              </section>
            )}
            {found.length + others.length === 0 && (
              <p class="empty">
                {search
                  ? `Nothing matches “${search}”. Try fewer words.`
                  : `There is no scene here. A scene is ${FORMATS}.`}
              </p>
            )}
          </div>
        )}
      </DropZone>
      {browsing && <FolderDialog onClose={() => setBrowsing(false)} />}
    </>
  );
}
