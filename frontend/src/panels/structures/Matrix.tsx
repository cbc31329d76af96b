import type { FrameView, ObjectInfo } from "../../api/messages";
import { choose } from "../../debugger/place";
import { standsFor } from "../../debugger/pointing";
import type { Session } from "../../debugger/session";
import { clamp, percent } from "../../ui/numbers";
import { GLOSSARY } from "../../ui/Term";

const FAINT = 0.005;
const MOST_COLUMNS = 14; // beyond it, only objects that may bear another get a column

const NOTABLE = 0.1; // between the sampled and the exact probability

interface Props {
  session: Session;
  view: FrameView;
  /** Null keeps a line for exact probabilities that have not come. */
  exact?: ((child: string, parent: string) => number) | null;
  canAsk: boolean;
}

/** Arrows go from cell to cell, so the whole matrix is one stop for Tab. */
function moveFocus(event: KeyboardEvent) {
  const cell = (event.target as Element).closest("td");
  const [down, right] =
    { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key] ?? [];
  if (!cell || down === undefined || right === undefined) return;
  event.preventDefault();
  const { rows } = event.currentTarget as HTMLTableElement;
  const row = (cell.parentElement as HTMLTableRowElement).rowIndex;
  const [next] = [1, 2].flatMap(
    (by) => rows[row + by * down]?.cells[cell.cellIndex + by * right]?.querySelector("button") ?? [],
  );
  next?.focus();
}

export function Matrix({ session, view, exact, canAsk }: Props) {
  const chance = (child: ObjectInfo, parent: ObjectInfo) => view.parents[child.name]?.[parent.name] ?? 0;
  const children = view.objects.filter(({ name }) => name !== "table");
  const mayBear = (parent: ObjectInfo) => children.some((child) => chance(child, parent) >= FAINT);
  const bearers = view.objects.filter((parent) => view.objects.length <= MOST_COLUMNS || mayBear(parent));
  const tentative = view.estimates
    .filter(({ object, is_tentative }) => is_tentative && mayBear(object))
    .map(({ object }) => ({ ...object, label: `${object.label}?` }));
  const parents = [session.info.world, ...bearers, ...tentative];
  return (
    <table
      class="matrix"
      style={{ minWidth: `${120 + (view.objects.length >= 10 ? 76 : 40) * parents.length}px` }}
      onKeyDown={moveFocus}
    >
      <thead>
        <tr>
          <td
            class="muted"
            style={{ width: `${clamp(Math.max(...children.map(({ label }) => label.length)) + 3, 10, 20)}ch` }}
          >
            rests on →
          </td>
          {parents.map(({ name, label, colour }) => (
            <th
              key={name}
              scope="col"
              title={name === "world" ? GLOSSARY.world : label}
              style={{ "--colour": colour }}
              {...standsFor(session, name)}
            >
              {label}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {children.map((child) => (
          <tr key={child.name} {...standsFor(session, child.name)}>
            <th scope="row" title={child.label}>
              <span class="swatch" style={{ background: child.colour }} /> {child.label}
            </th>
            {parents.map((parent) => {
              const probability = chance(child, parent);
              if (parent === child) return <td key={parent.name} class="itself" />;
              const truly = exact?.(child.name, parent.name);
              const words = `${child.label} rests on ${parent.label}: ${percent(probability)}${truly === undefined ? "" : ` sampled, ${percent(truly)} exact`}`;
              const isShown = Math.max(probability, truly ?? 0) >= FAINT;
              const figures = (
                <>
                  <span>{isShown && percent(probability)}</span>
                  {exact !== undefined && (
                    <span class={Math.abs((truly ?? probability) - probability) >= NOTABLE ? "exact differs" : "exact"}>
                      {isShown && truly !== undefined && percent(truly)}
                    </span>
                  )}
                </>
              );
              return (
                <td key={parent.name} title={words} style={{ "--share": probability }}>
                  {canAsk ? (
                    <button
                      type="button"
                      tabIndex={child === children[0] && parent === parents[0] ? 0 : -1}
                      onClick={(event) => {
                        event.stopPropagation();
                        choose({ tab: "why", why: "edge", select: child.name, on: parent.name });
                      }}
                    >
                      <span aria-hidden="true">{figures}</span>
                      <span class="unseen">{words}. Why?</span>
                    </button>
                  ) : (
                    figures
                  )}
                </td>
              );
            })}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
