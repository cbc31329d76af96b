import type { ComponentChild } from "preact";
import { useState } from "preact/hooks";
import type { ObjectInfo, ParticleTable } from "../../api/messages";
import { adjust, choose, place } from "../../debugger/place";
import type { Session } from "../../debugger/session";
import { useShortcuts } from "../../shell/keys";
import { count, figure, millimetres, signed } from "../../ui/numbers";
import { Term } from "../../ui/Term";
import { Answer, Empty, keepInSight, Named, NOTHING_YET, type PanelProps } from "../inspector/parts";
import { Ancestry } from "./Ancestry";
import { BlockPicker, type Particles, parentOf, useParticles } from "./choice";
import "./particles.css";

const PAGE = 128;

interface Column {
  id: string;
  label: string;
  hint: string;
  colour?: string;
  value(particle: number): number | string;
  cell(particle: number): ComponentChild;
}

function columnsOf(session: Session, table: ParticleTable): Column[] {
  const { names, weights, log_weights, ancestors, distances, parents } = table;
  const heaviest = weights.reduce((a, b) => Math.max(a, b), 0);
  const weight = (particle: number) => weights[particle] as number;
  const focus = names.indexOf(place.selected.value ?? "");
  const distance = (particle: number) =>
    Math.max(
      ...names.map((_, k) => (focus < 0 || k === focus ? (distances[k * weights.length + particle] as number) : 0)),
    );
  const source = (particle: number) => ancestors?.[particle] ?? particle;
  const supports = session.objects.value.filter(({ name }) => parents && name !== "table" && names.includes(name));
  return [
    {
      id: "number",
      label: "Particle",
      hint: "Its number within this stage. A lost one stands for any pose that the detector has not reported.",
      value: (n) => n,
      cell: (n) => (table.lost.includes(n) ? `${n} (lost)` : n),
    },
    {
      id: "weight",
      label: "Weight",
      hint: "Its share of the belief",
      value: (n) => -weight(n),
      cell: (n) => (
        <span
          class="weight"
          style={{ "--share": weight(n) / heaviest }}
          title={`Log weight ${signed(log_weights[n] as number)} nats`}
        >
          {weight(n) < 5e-5 ? "<0.01" : figure(100 * weight(n))}%
        </span>
      ),
    },
    ...(ancestors
      ? [
          {
            id: "from",
            label: "From",
            hint: "The particle that it came from, one stage earlier",
            value: source,
            cell: (n: number) => (source(n) < 0 ? "new" : source(n)),
          },
        ]
      : []),
    {
      id: "distance",
      label: "Off mean",
      hint: "How far it puts the selected object, or else its farthest one, from that object's mean",
      value: distance,
      cell: (n) => millimetres(distance(n)),
    },
    ...supports.map(({ name, label, colour }): Column => {
      const k = names.indexOf(name);
      const parent = (n: number) => session.objectNamed(parentOf(table, k, n) ?? "");
      const shared = { id: `on ${name}`, hint: `What ${label} rests on`, value: (n: number) => parent(n).label };
      return supports.length === 1
        ? { ...shared, label: "Rests on", cell: (n) => <Named object={parent(n)} /> }
        : { ...shared, label, colour, cell: (n) => <Support child={label} parent={parent(n)} /> };
    }),
  ];
}

function Support({ child, parent }: { child: string; parent: ObjectInfo }) {
  const words = parent.name === "world" ? `${child} floats` : `${child} on ${parent.label}`;
  const background = parent.name === "world" ? "none" : parent.colour;
  return <span class="swatch support" role="img" aria-label={words} title={words} style={{ background }} />;
}

function Table({ session, table, particles }: { session: Session; table: ParticleTable; particles: Particles }) {
  const [limit, setLimit] = useState(PAGE);
  const columns = columnsOf(session, table);
  const sort = place.sort.value ?? "weight";
  const [by, sign] = [columns.find(({ id }) => id === sort.replace(/^-/, "")), sort.startsWith("-") ? -1 : 1];
  const rows = particles.order
    .map((particle, index) => ({ particle, rank: index + 1, key: by?.value(particle) ?? index }))
    .sort((a, b) => sign * (Number(a.key > b.key) - Number(a.key < b.key)));
  const current =
    session.mode.value === "particle" ? rows.findIndex(({ particle }) => particle === particles.particle) : -1;
  const step = (by: number) => rows[current + by] && adjust({ mode: "particle", particle: rows[current + by]?.rank });
  useShortcuts([
    { key: "ArrowDown", does: "Next particle in the table", run: () => step(1) },
    { key: "ArrowUp", does: "Previous particle in the table", run: () => step(-1) },
  ]);
  return (
    <div class="scroll">
      <table
        class="grid pickable particles"
        aria-label="Particles"
        style={{ "--objects": columns.filter(({ colour }) => colour).length }}
      >
        <thead>
          <tr>
            <th scope="col" class="number" title="By weight">
              Rank
            </th>
            {columns.map(({ id, label, hint, colour }) => (
              <th
                key={id}
                scope="col"
                class={colour ? "object" : id.startsWith("on ") ? "" : "number"}
                style={{ "--colour": colour }}
                aria-sort={id !== by?.id ? undefined : sign > 0 === (id === "weight") ? "descending" : "ascending"}
              >
                <button
                  type="button"
                  title={`${hint}. Click to sort.`}
                  onClick={() => choose({ sort: sort === id ? `-${id}` : id })}
                >
                  <span class="clip">{label}</span>
                </button>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.slice(0, Math.max(limit, Math.min(current + 1, 8 * PAGE))).map(({ particle, rank }, index) => (
            <tr
              key={particle}
              ref={index === current ? keepInSight : undefined}
              aria-current={index === current}
              onClick={() => choose(index === current ? { mode: null } : { mode: "particle", particle: rank })}
            >
              <td class="number muted">{rank}</td>
              {columns.map(({ id, colour, cell }) => (
                <td key={id} class={colour ? "object" : id.startsWith("on ") ? "" : "number"}>
                  {cell(particle)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {rows.length > limit && (
        <p class="note">
          <button type="button" class="outlined" onClick={() => setLimit(4 * limit)}>
            Show more of the {rows.length.toLocaleString("en")}
          </button>
        </p>
      )}
    </div>
  );
}

export function ParticlesPanel({ session, player }: PanelProps) {
  const particles = useParticles(session);
  const { table, order } = particles;
  return (
    <Answer session={session} answered={particles.answered}>
      {() =>
        table ? (
          <>
            <div class="bar">
              <BlockPicker session={session} particles={particles} />
              <span class="spacer muted">
                {count(order.length, "particle")}
                {place.structure.value && ` with structure ${place.structure.value}`}
              </span>
              <span class="muted">
                <Term name="Sample size" /> {figure(table.sample_size)}
              </span>
            </div>
            <Table session={session} table={table} particles={particles} />
            {session.mode.value === "particle" ? (
              <Ancestry session={session} player={player} particles={particles} />
            ) : (
              <p class="bar foot muted">
                Click a particle, or press ↓, to see it alone with its ancestry.{" "}
                {table.parents &&
                  table.names.length > 1 &&
                  "A chip has the colour of what its column's object rests on."}
              </p>
            )}
          </>
        ) : (
          <Empty>{NOTHING_YET}</Empty>
        )
      }
    </Answer>
  );
}
