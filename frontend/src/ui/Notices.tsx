import { count } from "./numbers";

/** What was repaired, assumed or left out on the way to a result: the first in a line, and all on a click. */
export function Notices({ notices }: { notices: string[] }) {
  if (notices.length === 0) return null;
  return (
    <details class="notices muted">
      <summary class="clip">
        {count(notices.length, "notice")}
        <span>: {notices[0]}</span>
      </summary>
      {notices.map((notice) => (
        <p key={notice}>{notice}</p>
      ))}
    </details>
  );
}
