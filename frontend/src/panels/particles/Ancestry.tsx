import type { Ancestor } from "../../api/messages";
import { answerTo, useAnswer } from "../../debugger/answers";
import { choose } from "../../debugger/place";
import type { Player } from "../../debugger/player";
import type { Session } from "../../debugger/session";
import { figure } from "../../ui/numbers";
import { Term } from "../../ui/Term";
import { Answer } from "../inspector/parts";
import type { Particles } from "./choice";

/** What became of it in this stage, in words. */
function events(session: Session, { parents, offspring, is_born }: Ancestor, before?: Ancestor): string {
  const label = (name: string) => session.objectNamed(name).label;
  const moved = Object.entries(parents)
    .filter(([child, parent]) => before?.parents[child] !== undefined && before.parents[child] !== parent)
    .map(([child, parent]) =>
      parent === "world" ? `${label(child)} lifts off` : `${label(child)} onto ${label(parent)}`,
    );
  return [is_born && "born here", ...moved, offspring > 1 && `has ${offspring} offspring`].filter(Boolean).join(", ");
}

/** Of a frame's many sweeps, only the last and those in which something happened. */
function eventful(session: Session, line: Ancestor[]) {
  const repeats = (each: Ancestor, later?: Ancestor) => later?.frame === each.frame && later.stage === each.stage;
  return line
    .map((each, index) => ({ each, words: events(session, each, line[index + 1]) }))
    .filter(({ each, words }, index) => words || !repeats(each, line[index - 1]));
}

export function Ancestry({ session, player, particles }: { session: Session; player: Player; particles: Particles }) {
  const answered = useAnswer(session, particles.chosen && { kind: "ancestry", ...particles.chosen });

  async function visit({ at, block, particle }: Ancestor) {
    const tables = await answerTo(session, { kind: "particles", at });
    choose({ ...player.placeOf(at), structure: null, particle: tables?.[block]?.ranks[particle] });
  }

  return (
    <section class="ancestry" aria-label="Ancestry">
      <h3 class="subheading row">
        <span class="spacer">
          <Term name="Ancestry" /> of particle {particles.particle}
        </span>
        <button type="button" class="link" onClick={() => choose({ tab: "why", why: null })}>
          Why this weight?
        </button>
      </h3>
      <Answer session={session} answered={answered}>
        {(line) => (
          <div class="scroll">
            <table class="grid pickable">
              <tbody>
                {eventful(session, line).map(({ each, words }, index) => (
                  <tr
                    key={JSON.stringify(each.at)}
                    aria-current={index === 0}
                    onClick={() => visit(each).catch(session.report)}
                  >
                    <td>
                      <button type="button" title="Go back to this ancestor">
                        Frame {each.frame}
                      </button>
                    </td>
                    <td class="muted">{each.stage}</td>
                    <td class="number">no. {each.particle}</td>
                    <td class="number">{figure(100 * each.weight)}%</td>
                    <td class="events clip" title={words}>
                      {words}
                    </td>
                  </tr>
                ))}
              </tbody>
            </table>
            {line.length === 1 && !line[0]?.is_born && (
              <p class="note">This run does not say where its particles came from.</p>
            )}
          </div>
        )}
      </Answer>
    </section>
  );
}
