/** Which particle the panels speak of: the one of the rank in the URL, in the block of the selected object. */
import { useEffect } from "preact/hooks";
import type { ParticleTable, Tree } from "../../api/messages";
import { useAnswer } from "../../debugger/answers";
import { adjust, choose, place } from "../../debugger/place";
import type { Session } from "../../debugger/session";
import { ObjectPicker } from "../inspector/parts";

export const parentOf = ({ parents, parent_names, weights }: ParticleTable, object: number, particle: number) =>
  parents ? parent_names[parents[object * weights.length + particle] as number] : undefined;

/** The particles that have weight, and the chosen structure if there is one; the heaviest first. */
export function ranked(table: ParticleTable, tree?: Tree): number[] {
  const edges = tree?.layout.edges.filter(({ child }) => table.names.includes(child)) ?? [];
  return [...table.weights.keys()]
    .filter((particle) => Number.isFinite(table.log_weights[particle]))
    .filter((particle) =>
      edges.every(({ child, parent }) => parentOf(table, table.names.indexOf(child), particle) === parent),
    )
    .sort((a, b) => (table.ranks[a] as number) - (table.ranks[b] as number));
}

export const ofRank = (order: number[], rank: number) => order[Math.min(rank, order.length) - 1];

export function useParticles(session: Session) {
  const at = session.settled.value;
  const answered = useAnswer(session, at && { kind: "particles", at });
  const tables = answered.value ?? [];
  const table =
    tables.find(({ names }) => names.includes(place.selected.value ?? "")) ??
    session.objects.value.flatMap(({ name }) =>
      tables.filter(({ names }) => name !== "table" && names.includes(name)),
    )[0] ??
    tables[0];
  const tree = place.structure.value ? session.shown.value?.view.trees[place.structure.value - 1] : undefined;
  const order = table ? ranked(table, tree) : [];
  const particle = ofRank(order, place.particle.value ?? 1);
  const chosen = answered.fresh && at && table && particle !== undefined && { at, block: table.block, particle };
  const block = at && tables.length > 1 ? table?.block : undefined;
  useEffect(() => {
    session.block.value = block;
    return () => {
      session.block.value = undefined;
    };
  }, [block]);
  return { answered, tables, table, order, particle, chosen };
}

export type Particles = ReturnType<typeof useParticles>;

export function BlockPicker({ session, particles: { tables, table } }: { session: Session; particles: Particles }) {
  if (tables.length < 2) return null;
  const estimates = session.shown.value?.view.estimates ?? [];
  const labelOf = (name: string) => {
    const tentative = estimates.find(({ object, is_tentative }) => is_tentative && object.name === name);
    return tentative ? `${tentative.object.label} (tentative)` : session.objectNamed(name).label;
  };
  const objects = tables.map(({ names }) => ({
    ...session.objectNamed(names[0] ?? ""),
    label: names.map(labelOf).join(", "),
  }));
  return (
    <span class="row" title="This filter keeps separate particles for each of these">
      <ObjectPicker
        label="Whose particles"
        objects={objects}
        value={table?.names[0]}
        onPick={(select) => choose({ select })}
      />
    </span>
  );
}

interface RankProps {
  label: string;
  value: number;
  most: number;
  onPick(rank: number): void;
}

export function RankField({ label, value, most, onPick }: RankProps) {
  return (
    <input
      type="number"
      aria-label={label}
      title={`${label}: 1 is the likeliest, of ${most}`}
      min={1}
      max={Math.max(most, 1)}
      value={Math.min(value, Math.max(most, 1))}
      onInput={({ currentTarget: field }) => field.value && field.validity.valid && onPick(field.valueAsNumber)}
    />
  );
}

/** Choosing a rank also shows that particle alone. */
export function ChosenRank({ most }: { most: number }) {
  const onPick = (particle: number) => adjust({ particle, mode: "particle" });
  return (
    <>
      Rank
      <RankField label="Rank of the particle" value={place.particle.value ?? 1} most={most} onPick={onPick} />
    </>
  );
}
