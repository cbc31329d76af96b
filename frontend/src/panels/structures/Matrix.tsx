import type { FrameView, ObjectInfo } from "../../api/messages";
import { standsFor } from "../../debugger/pointing";
import type { Session } from "../../debugger/session";
import { clamp, percent } from "../../ui/numbers";
import { GLOSSARY } from "../../ui/Term";

const FAINT = 0.005;
const MOST_COLUMNS = 14; // beyond it, only objects that may bear another get a column

export function Matrix({ session, view }: { session: Session; view: FrameView }) {
  const chance = (child: ObjectInfo, parent: ObjectInfo) => view.parents[child.name]?.[parent.name] ?? 0;
  const children = view.objects.filter(({ name }) => name !== "table");
  const bearers = view.objects.filter(
    (parent) => view.objects.length <= MOST_COLUMNS || children.some((child) => chance(child, parent) >= FAINT),
  );
  const parents = [session.info.world, ...bearers];
  return (
    <table class="matrix" style={{ minWidth: `${120 + (parents.length > 10 ? 76 : 40) * parents.length}px` }}>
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
              return (
                <td
                  key={parent.name}
                  title={`${child.label} rests on ${parent.label}: ${percent(probability)}`}
                  style={{ "--share": probability }}
                >
                  {probability >= FAINT && percent(probability)}
                </td>
              );
            })}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
