import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";
import { useTask } from "../ui/hooks";
import { Icon } from "../ui/Icon";
import { chosenFiles, droppedFiles, type NamedFile, upload } from "./upload";

interface Props {
  invitation: string;
  buttonLabel: string;
  /** Given the folder that now holds the files, and their names in it. If it throws, they are discarded. */
  onUploaded(folder: string, names: string[]): Promise<void> | void;
  /** Given the button that picks files, for those who cannot drag. */
  children(button: ComponentChildren): ComponentChildren;
}

export function DropZone({ invitation, buttonLabel, onUploaded, children }: Props) {
  const [over, setOver] = useState(false);
  const [share, setShare] = useState(0);
  const picker = useRef<HTMLInputElement>(null);
  const task = useTask();

  const send = (found: Promise<NamedFile[]> | NamedFile[]) =>
    task.start(async (signal) => {
      const files = await found;
      if (files.length === 0) return;
      const names = files.map(({ name }) => name);
      await upload(files, signal, setShare, (folder) => onUploaded(folder, names));
    });

  return (
    <main
      class="drop-zone"
      onDragOver={(event) => {
        event.preventDefault();
        setOver(event.dataTransfer?.types.includes("Files") ?? false);
      }}
      onDragLeave={() => setOver(false)}
      onDrop={(event) => {
        event.preventDefault();
        setOver(false);
        if (event.dataTransfer) send(droppedFiles(event.dataTransfer));
      }}
    >
      {task.problem && (
        <p class="banner problem" role="alert">
          {task.problem}
        </p>
      )}
      {task.busy && (
        <p class="banner row" role="status">
          Copying to the workspace <progress value={share} aria-label="Files copied" />
          <button type="button" class="outlined" onClick={task.cancel}>
            Cancel
          </button>
        </p>
      )}
      {children(
        <button type="button" class="outlined" title={invitation} onClick={() => picker.current?.click()}>
          <Icon name="upload" />
          {buttonLabel}
        </button>,
      )}
      <input
        ref={picker}
        type="file"
        multiple
        hidden
        onChange={({ currentTarget }) => {
          send(chosenFiles(currentTarget.files));
          currentTarget.value = "";
        }}
      />
      {over && <p class="invitation">{invitation}</p>}
    </main>
  );
}
