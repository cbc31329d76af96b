import { useState } from "preact/hooks";
import { ExportDialog } from "../panels/export/ExportDialog";
import { RunPickers } from "../panels/runs/RunPickers";
import { SettingsDialog } from "../panels/settings/SettingsDialog";
import { useShortcuts } from "../shell/keys";
import { href, route } from "../shell/route";
import { Dialog } from "../ui/Dialog";
import { Icon } from "../ui/Icon";
import { count } from "../ui/numbers";
import type { Session } from "./session";

/** The part of the top bar that needs a server: other runs, new runs and export. */
export function RunActions({ session }: { session: Session }) {
  const { recipe, notices } = session.info;
  const [dialog, setDialog] = useState<"settings" | "export" | "notices">();
  const close = () => setDialog(undefined);
  useShortcuts([
    { key: "e", does: "Export", run: () => setDialog("export") },
    ...(recipe ? [{ key: "s", does: "Settings", run: () => setDialog("settings") }] : []),
  ]);
  return (
    <>
      <span class="muted">/</span>
      <RunPickers session={session} />
      <span class="spacer" />
      {notices.length > 0 && (
        <button
          type="button"
          class="outlined"
          title="What was repaired or assumed in reading the scene"
          onClick={() => setDialog("notices")}
        >
          {count(notices.length, "notice")}
        </button>
      )}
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
      {dialog === "notices" && (
        <Dialog title="Notices" onClose={close}>
          <div class="dialog-body">
            {notices.map((notice) => (
              <p key={notice} class="notice">
                {notice}
              </p>
            ))}
          </div>
        </Dialog>
      )}
      {dialog === "export" && <ExportDialog session={session} onClose={close} />}
    </>
  );
}
