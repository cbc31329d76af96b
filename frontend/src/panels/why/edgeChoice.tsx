import { choose, place } from "../../debugger/place";
import type { Session } from "../../debugger/session";
import { ObjectPicker } from "../inspector/parts";

/** The pair in the URL: the selected object and `on`. What is not given is filled in with a pair that makes sense. */
export function chosenEdge(session: Session) {
  const objects = session.objects.value;
  const children = objects.filter(({ name }) => name !== "table");
  const child = (children.find(({ name }) => name === place.selected.value) ?? children[0])?.name;
  const parents = [...objects.filter(({ name }) => name !== child), session.info.world];
  const parent = (parents.find(({ name }) => name === place.on.value) ?? parents[0])?.name;
  return { children, parents, pair: child && parent ? { child, parent } : undefined };
}

export function EdgePicker({ session, verb }: { session: Session; verb: string }) {
  const { children, parents, pair } = chosenEdge(session);
  return (
    <>
      <ObjectPicker
        label="Upper object"
        objects={children}
        value={pair?.child}
        onPick={(select) => choose({ select })}
      />
      {verb}
      <ObjectPicker label="Lower object" objects={parents} value={pair?.parent} onPick={(on) => choose({ on })} />
    </>
  );
}
