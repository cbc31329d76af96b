import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { RoomCard } from "../api/messages";
import { go, href, route } from "../shell/route";
import { Icon } from "../ui/Icon";

const MOST_OPEN = 12; // a longer shelf starts shut

export const byShelf = (rooms: RoomCard[]) => [...Map.groupBy(rooms, ({ shelf }) => shelf)];

interface Props {
  rooms: RoomCard[];
  open?: string;
  /** The button that picks files. */
  children: ComponentChildren;
}

/** Every room that the server offers. A path that is typed into the search opens too. */
export function Shelves({ rooms, open, children }: Props) {
  const [search, setSearch] = useState("");
  const list = useRef<HTMLDivElement>(null);
  const wanted = search.trim().toLowerCase();
  const isPath = /^([a-z]:)?[/\\]/.test(wanted);
  const found = rooms.filter(({ name, shelf, path }) =>
    (isPath ? path : `${shelf} ${name}`).toLowerCase().includes(wanted),
  );
  const { grammar } = route.value.params;
  useLayoutEffect(
    () => list.current?.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" }),
    [open, rooms.length],
  );
  return (
    <nav class="panel sidebar room-shelves" aria-label="Rooms">
      <div class="bar">
        <input
          type="search"
          aria-label="Search the rooms, or type a path"
          placeholder="Search, or type a path"
          value={search}
          onInput={({ currentTarget }) => setSearch(currentTarget.value)}
          onKeyDown={({ key }) => {
            const room = isPath ? search.trim() : found[0]?.path;
            if (key === "Enter" && room) go("rooms", { room, grammar });
          }}
        />
      </div>
      <div ref={list} class="scroll">
        {byShelf(found).map(([shelf, cards]) => (
          <details key={shelf} open={!!wanted || cards.length <= MOST_OPEN || cards.some(({ path }) => path === open)}>
            <summary title={shelf}>
              {shelf} <span class="muted">{cards.length}</span>
            </summary>
            {cards.map(({ name, path, is_edited }) => (
              <a
                key={path}
                class="entry"
                href={href("rooms", { room: path, grammar })}
                title={path}
                aria-current={path === open ? "page" : undefined}
              >
                <span class="clip spacer">{name}</span>
                {is_edited && (
                  <span class="muted" role="img" aria-label="edited" title="The workspace holds labels for it">
                    <Icon name="edit" />
                  </span>
                )}
              </a>
            ))}
          </details>
        ))}
        {found.length === 0 && wanted && (
          <p class="muted">{isPath ? "Press Enter to open it." : "No room is named so."}</p>
        )}
      </div>
      <div class="foot">
        {children}
        <p class="muted">
          glTF, GLB, COLLADA, OBJ or a scene file. For a folder of them: <code>scenescope serve PATH</code>
        </p>
      </div>
    </nav>
  );
}
