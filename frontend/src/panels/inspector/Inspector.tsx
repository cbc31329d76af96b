import type { FunctionComponent } from "preact";
import { choose, place, type Tab } from "../../debugger/place";
import type { Player } from "../../debugger/player";
import type { Session } from "../../debugger/session";
import { useShortcuts } from "../../shell/keys";
import { BreakpointsPanel } from "../breakpoints/BreakpointsPanel";
import { useBreakpoints } from "../breakpoints/search";
import { FindingsPanel } from "../findings/FindingsPanel";
import { MovesPanel } from "../moves/MovesPanel";
import { ParticlesPanel } from "../particles/ParticlesPanel";
import { SceneFilePanel } from "../scenefile/SceneFilePanel";
import { SlicePanel } from "../slice/SlicePanel";
import { EdgesPanel } from "../structures/EdgesPanel";
import { WhatIfPanel } from "../whatif/WhatIfPanel";
import { WhyPanel } from "../why/WhyPanel";
import type { PanelProps } from "./parts";
import "./inspector.css";

const TABS: { tab: Tab; label: string; key: string; hint: string; Panel: FunctionComponent<PanelProps> }[] = [
  { tab: "edges", label: "Edges", key: "4", hint: "Who rests on whom, sampled and exact", Panel: EdgesPanel },
  { tab: "findings", label: "Findings", key: "5", hint: "What is worth a look in this run", Panel: FindingsPanel },
  { tab: "particles", label: "Particles", key: "6", hint: "Each hypothesis, and its ancestry", Panel: ParticlesPanel },
  { tab: "why", label: "Why", key: "7", hint: "A weight or an edge, term by term", Panel: WhyPanel },
  { tab: "moves", label: "Moves", key: "8", hint: "Each proposal of a sweep, and its verdict", Panel: MovesPanel },
  { tab: "slice", label: "Slice", key: "c", hint: "The posterior around one particle", Panel: SlicePanel },
  { tab: "breakpoints", label: "Breakpoints", key: "B", hint: "Run until something happens", Panel: BreakpointsPanel },
  { tab: "what-if", label: "What if", key: "w", hint: "Fork the run with a change", Panel: WhatIfPanel },
  { tab: "file", label: "Scene file", key: "9", hint: "Edit the text; the picture follows", Panel: SceneFilePanel },
];

const keyName = (key: string) => (/[A-Z]/.test(key) ? `Shift+${key}` : key.toUpperCase());

export function Inspector({ session, player }: { session: Session; player: Player }) {
  const tabs = TABS.filter(
    ({ tab }) => tab === "edges" || (session.source.ask && (!session.info.still || tab === "file")),
  );
  const open = tabs.find(({ tab }) => tab === place.tab.value) ?? tabs[0];
  const search = useBreakpoints(session, player);
  useShortcuts(tabs.map(({ tab, key, label }) => ({ key, does: `Open ${label}`, run: () => choose({ tab }) })));

  function onKeyDown(event: KeyboardEvent) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const list = event.currentTarget as HTMLElement;
    // After a click the arrows still step through frames; they change tabs only for one who came by keyboard.
    if (!step || event.shiftKey || !open || !list.dataset.byKeyboard) return;
    event.preventDefault();
    const next = (tabs.indexOf(open) + step + tabs.length) % tabs.length;
    choose({ tab: tabs[next]?.tab });
    (list.children[next] as HTMLElement).focus();
  }

  return (
    <section class="panel inspector" aria-label="Inspector">
      <div
        class="bar tabs"
        role="tablist"
        onKeyDown={onKeyDown}
        onFocusIn={({ currentTarget, target }) => {
          currentTarget.dataset.byKeyboard = (target as Element).matches(":focus-visible") ? "true" : "";
        }}
      >
        {tabs.map(({ tab, label, key, hint }) => (
          <button
            key={tab}
            type="button"
            role="tab"
            title={`${hint} (${keyName(key)})`}
            aria-selected={tab === open?.tab}
            tabIndex={tab === open?.tab ? 0 : -1}
            onClick={() => choose({ tab })}
          >
            {label}
          </button>
        ))}
      </div>
      {open && (
        <div class="tab-panel" role="tabpanel" aria-label={open.label}>
          <open.Panel session={session} player={player} search={search} />
        </div>
      )}
    </section>
  );
}
