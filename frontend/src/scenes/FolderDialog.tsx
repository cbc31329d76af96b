import { useState } from "preact/hooks";
import { listFolder } from "../api/http";
import { go } from "../shell/route";
import { CommittedInput } from "../ui/CommittedInput";
import { Dialog } from "../ui/Dialog";
import { useLoaded } from "../ui/hooks";
import { Icon, IconButton } from "../ui/Icon";

export function FolderDialog({ onClose }: { onClose(): void }) {
  const [path, setPath] = useState<string>();
  const { value: folder, problem } = useLoaded(`${path}`, () => listFolder(path));

  function open(event: Event) {
    event.preventDefault();
    if (!folder) return;
    onClose();
    go("scenes", { folder: path });
  }

  return (
    <Dialog title="Open a folder" onClose={onClose}>
      <div class="dialog-body folders">
        <div class="row">
          <IconButton
            icon="up"
            label="Up one folder"
            disabled={!path}
            onClick={() => setPath(folder?.parent ?? undefined)}
          />
          <CommittedInput
            type="text"
            class="spacer"
            aria-label="Path"
            placeholder="Pick a folder, or type its path"
            value={path}
            onCommit={(text) => setPath(text || undefined)}
          />
        </div>
        <ul class="scroll">
          {folder?.folders.map((child) => (
            <li key={child.path}>
              <button type="button" title={child.path} onClick={() => setPath(child.path)}>
                <Icon name="folder" />
                <span class="clip">{child.name}</span>
              </button>
            </li>
          ))}
          {folder?.folders.length === 0 && <li class="muted">No folders inside this one.</li>}
          {problem && <li class="problem">{problem}</li>}
        </ul>
      </div>
      <div class="dialog-foot row">
        <p class="spacer muted">
          For other folders, start with <code>scenescope serve PATH</code>.
        </p>
        <button type="button" class="primary" disabled={!path || !folder} onClick={open}>
          Show its scenes
        </button>
      </div>
    </Dialog>
  );
}
