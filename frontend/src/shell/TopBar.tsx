import { useComputed } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { isEmbedded } from "../source/embeddedSource";
import { Dialog } from "../ui/Dialog";
import { Icon, IconButton } from "../ui/Icon";
import { shortcutGroups, useShortcuts } from "./keys";
import { href, type Page, route } from "./route";
import { toggleTheme } from "./theme";
import "./shell.css";

const KEY_NAMES: Record<string, string> = {
  ArrowLeft: "←",
  ArrowRight: "→",
  ArrowUp: "↑",
  ArrowDown: "↓",
  Escape: "Esc",
};

const SECTIONS: [page: Page, name: string, hint: string][] = [
  ["scenes", "Scenes", "Open a scene and step the filter through it"],
  ["lab", "Lab", "Small experiments on the model, with sliders"],
  ["fit", "Fit", "Fit the model to your detector"],
  ["evaluate", "Evaluate", "Score the filter against ground truth"],
  ["rooms", "Rooms", "Label rooms with a grammar"],
];

function Sections() {
  const page = useComputed(() => route.value.page).value;
  const current = SECTIONS.some(([other]) => other === page) ? page : "scenes";
  return (
    <nav class="sections" aria-label="Sections">
      {SECTIONS.map(([to, name, hint]) => (
        <a key={to} class="button" href={href(to)} title={hint} aria-current={to === current ? "page" : undefined}>
          {name}
        </a>
      ))}
    </nav>
  );
}

function KeyList({ onClose }: { onClose(): void }) {
  return (
    <Dialog title="Keys" wide onClose={onClose}>
      <div class="dialog-body key-list">
        {shortcutGroups.value
          .filter((group) => group.current.length > 0)
          .toSorted((a, b) => b.current.length - a.current.length)
          .map((group) => (
            <dl key={group}>
              {group.current.map(({ key, does }) => (
                <div key={key} class="row">
                  <dt>
                    {key
                      .replace(/^[A-Z]$/, (letter) => `Shift+${letter.toLowerCase()}`)
                      .split(/(?<=Shift)\+/)
                      .map((part) => (
                        <kbd key={part}>{KEY_NAMES[part] ?? part}</kbd>
                      ))}
                  </dt>
                  <dd>{does}</dd>
                </div>
              ))}
            </dl>
          ))}
      </div>
    </Dialog>
  );
}

export function TopBar({ title, children }: { title: string; children?: ComponentChildren }) {
  const [listing, setListing] = useState(false);
  const isSection = !isEmbedded && SECTIONS.some(([, name]) => name === title); // its link already says so
  useShortcuts([
    { key: "t", does: "Light or dark theme", run: toggleTheme },
    { key: "?", does: "List the keys", run: () => setListing(true) },
  ]);
  useEffect(() => {
    document.title = `${title} · Scenescope`;
  }, [title]);
  return (
    <header class="top-bar row">
      <a class="button brand" href={isEmbedded ? undefined : href("scenes")} title={isEmbedded ? "" : "All scenes"}>
        <Icon name="logo" />
        Scenescope
      </a>
      {!isEmbedded && <Sections />}
      {!isSection && <span class="muted">/</span>}
      <h1 class={isSection ? "unseen" : "clip"}>{title}</h1>
      {children ?? <span class="spacer" />}
      <span class="divider" />
      <IconButton icon="theme" label="Light or dark theme" keys="T" onClick={toggleTheme} />
      <IconButton icon="help" label="List the keys" keys="?" onClick={() => setListing(true)} />
      {listing && <KeyList onClose={() => setListing(false)} />}
    </header>
  );
}

interface InterludeProps {
  title: string;
  waiting: string;
  problem?: string;
  /** Other ways on. */
  children?: ComponentChildren;
}

/** A whole page that has only this to say: that it is loading, or why it could not. */
export function Interlude({ title, waiting, problem, children }: InterludeProps) {
  return (
    <>
      <TopBar title={title} />
      <main class="empty">
        {problem ? (
          <p class="problem" role="alert">
            {problem}
          </p>
        ) : (
          <>
            <p role="status">{waiting}</p>
            <progress aria-label={waiting} />
          </>
        )}
        <a class="button outlined" href={href("scenes")}>
          {problem ? "Back to the scenes" : "Cancel"}
        </a>
        {children}
      </main>
    </>
  );
}
