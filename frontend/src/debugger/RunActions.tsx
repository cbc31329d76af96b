import { useState } from "preact/hooks";
import { listRuns } from "../api/http";
import { ExportDialog } from "../panels/export/ExportDialog";
import { SettingsDialog } from "../panels/settings/SettingsDialog";
import { useShortcuts } from "../shell/keys";
import { go, href, route } from "../shell/route";
import { useLoaded } from "../ui/hooks";
import { Icon } from "../ui/Icon";
import type { Session } from "./session";

/** The part of the top bar that needs a server: other runs, new runs and export. */
export function RunActions({ session }: { session: Session }) {
  const { path, label, recipe } = session.info;
  const [dialog, setDialog] = useState<"settings" | "export">();
  const runs = useLoaded(path, async () => (recipe ? listRuns(recipe.scene) : [])).value;
  const close = () => setDialog(undefined);
  useShortcuts([
    { key: "e", does: "Export", run: () => setDialog("export") },
    ...(recipe ? [{ key: "s", does: "Settings", run: () => setDialog("settings") }] : []),
  ]);
  return (
    <>
      <span class="muted">/</span>
      <select
        aria-label="Run"
        title="This scene's runs"
        class="run-picker"
        value={path}
        onChange={(event) => go("run", { ...route.value.params, run: event.currentTarget.value })}
      >
        {(runs?.some((run) => run.path === path) ? runs : [{ path, label }]).map(({ path, label }) => (
          <option key={path} value={path}>
            {label}
          </option>
        ))}
      </select>
      <span class="spacer" />
      {recipe && (
        <>
          <a
            class="button"
            title="The scene's detections, unfiltered, and its other detectors"
            href={href("preview", { scene: recipe.scene, detections: recipe.detections ?? undefined })}
          >
            <Icon name="folder" />
            Inputs
          </a>
          <button type="button" title="Run with other settings (S)" onClick={() => setDialog("settings")}>
            <Icon name="settings" />
            Settings
          </button>
        </>
      )}
      <button type="button" title="Save what is on screen (E)" onClick={() => setDialog("export")}>
        <Icon name="download" />
        Export
      </button>
      {dialog === "settings" && recipe && (
        <SettingsDialog run={recipe} frame={route.value.params.frame} onClose={close} />
      )}
      {dialog === "export" && <ExportDialog session={session} onClose={close} />}
    </>
  );
}
