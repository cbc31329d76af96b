import type { Waterfall } from "../../api/messages";
import { standsFor } from "../../debugger/pointing";
import type { Session } from "../../debugger/session";
import { clamp, signed } from "../../ui/numbers";
import { Scroll } from "../../ui/Scroll";
import { Term } from "../../ui/Term";

interface Props {
  session: Session;
  waterfall: Waterfall;
  /** What the terms add up to. */
  total: "Log weight" | "Log odds";
}

/** Each term's bar starts where the last one ended, so the last one ends where the total does. */
export function WaterfallChart({ session, waterfall: { terms, total, sentence, caveat }, total: totalName }: Props) {
  let sum = 0;
  const steps = terms.map((term) => {
    const from = sum;
    sum += term.nats;
    return { term, from, to: sum };
  });
  const ends = [0, ...steps.map(({ to }) => to).filter(Number.isFinite)];
  const [least, most] = [Math.min(...ends), Math.max(...ends)];
  const margin = Number.isFinite(total) ? 0 : 0.25 * (most - least || 1); // room for a bar that has no end
  const place = (nats: number) => 100 * clamp((nats - least + margin) / (most - least + 2 * margin || 1), 0, 1) || 0;
  const bar = (from: number, to: number, kind: string) => (
    <td class="bars" style={{ "--zero": `${place(0)}%` }}>
      <i
        class={kind}
        style={{ marginLeft: `${Math.min(place(from), place(to))}%`, width: `${Math.abs(place(to) - place(from))}%` }}
      />
    </td>
  );
  return (
    <Scroll label="Terms">
      <p class="sentence">{sentence}</p>
      <table class="grid waterfall" aria-label="Terms">
        <tbody>
          {steps.map(({ term: { label, name, nats, meaning }, from, to }) => (
            <tr
              key={label}
              class={Math.abs(nats) < 0.005 ? "muted" : ""}
              {...(name ? standsFor(session, name) : {})}
              onClick={undefined}
            >
              <th scope="row" class="clip" title={`${label}. ${meaning}`}>
                {name && <span class="swatch" style={{ background: session.objectNamed(name).colour }} />}{" "}
                <span class="term">{label}</span>
              </th>
              {bar(from, to, Math.abs(nats) < 0.005 ? "" : nats < 0 ? "bad" : "good")}
              <td class="number" data-nats={nats}>
                {signed(nats)}
              </td>
            </tr>
          ))}
        </tbody>
        <tfoot>
          <tr>
            <th scope="row">
              <Term name={totalName} />, in <Term name="nats" />
            </th>
            {bar(0, total, "total")}
            <td class="number" data-nats={total}>
              {signed(total)}
            </td>
          </tr>
        </tfoot>
      </table>
      {caveat && <p class="note">{caveat}</p>}
    </Scroll>
  );
}
