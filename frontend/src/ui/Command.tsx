import type { ComponentChildren } from "preact";
import { Icon, IconButton } from "./Icon";
import "./command.css";

/** The command that gives the same as the page. */
export function Command({ text }: { text?: string }) {
  return (
    <div class="row command">
      <code class="spacer" title={text && `The same from a terminal:\n${text}`}>
        {text}
      </code>
      {navigator.clipboard && (
        <IconButton
          icon="copy"
          label="Copy the command"
          disabled={!text}
          onClick={() => navigator.clipboard.writeText(text ?? "")}
        />
      )}
    </div>
  );
}

interface DownloadProps {
  label: string;
  hint: string;
  disabled?: boolean;
  onClick(): void;
}

export function Download({ label, hint, ...rest }: DownloadProps) {
  return (
    <button type="button" class="outlined" aria-label={`Download ${label}`} title={hint} {...rest}>
      <Icon name="download" />
      {label}
    </button>
  );
}

interface Props {
  command: string;
  /** The download under way, or the last. */
  task: { busy: boolean; problem?: string };
  children: ComponentChildren;
}

/** Under a result: its command, and the buttons that save it. */
export function Takeaway({ command, task, children }: Props) {
  return (
    <div class="takeaway row">
      {task.problem ? (
        <p class="spacer problem" role="alert">
          {task.problem}
        </p>
      ) : (
        <Command text={command} />
      )}
      {task.busy && <progress aria-label="Working" />}
      {children}
    </div>
  );
}
