import { useEffect } from "preact/hooks";
import type { Move } from "../../api/messages";
import { useAnswer } from "../../debugger/answers";
import { adjust, choose } from "../../debugger/place";
import type { Session } from "../../debugger/session";
import { useShortcuts } from "../../shell/keys";
import { percent, signed } from "../../ui/numbers";
import { Scroll } from "../../ui/Scroll";
import { Answer, Empty, Heading, keepInSight, Named, type PanelProps } from "../inspector/parts";
import { ChosenRank, useParticles } from "../particles/choice";
import "./moves.css";

function proposal(session: Session, { parent, proposed_parent }: Move) {
  if (parent === proposed_parent) return "nudge";
  return proposed_parent === "world" ? (
    "lift off"
  ) : (
    <>
      onto <Named object={session.objectNamed(proposed_parent)} />
    </>
  );
}

const verdict = (move: Move) =>
  move.accepted ? "accepted" : move.log_density_ratio === -Infinity ? "impossible" : "rejected";

function Sweep({ session, player }: PanelProps) {
  const { chosen, order, particle, answered: tables } = useParticles(session);
  const answered = useAnswer(session, chosen && { kind: "moves", at: chosen.at, particle: chosen.particle });
  const isAlone = session.mode.value === "particle";
  useEffect(() => {
    session.ghost.value = isAlone ? particle : undefined;
    return () => {
      session.ghost.value = undefined;
    };
  }, [particle, isAlone]);
  const step = (by: 1 | -1) => (isAlone ? player.stepMove(by) : adjust({ mode: "particle" }));
  useShortcuts([
    { key: "ArrowDown", does: "Next move, with its ghost", run: () => step(1) },
    { key: "ArrowUp", does: "Previous move, with its ghost", run: () => step(-1) },
  ]);
  const made = answered.value?.findLast(({ is_made }) => is_made);
  return (
    <>
      <div class="bar">
        <ChosenRank most={order.length} />
        {particle !== undefined && (
          <span class="muted">
            of {order.length}: the proposals to particle {particle} in this sweep
          </span>
        )}
      </div>
      <Answer session={session} answered={{ ...answered, replaying: tables.replaying }}>
        {(moves) => (
          <>
            <Scroll label="Proposals">
              <table class="grid pickable moves-table" aria-label="Moves">
                <thead>
                  <tr>
                    <th scope="col">Object</th>
                    <Heading hint="A nudge keeps what the object rests on; a jump changes it">Move</Heading>
                    <Heading numeric hint="The log ratio of the posterior density after and before, in nats">
                      Density
                    </Heading>
                    <Heading
                      numeric
                      hint="The log ratio of the chances of proposing the way back and the way there, in nats"
                    >
                      Proposal
                    </Heading>
                    <Heading
                      numeric
                      hint="The log of the change of volume between floating and resting coordinates, in nats"
                    >
                      Jacobian
                    </Heading>
                    <Heading
                      numeric
                      hint="Its chance of acceptance: the exponential of the three terms' sum, at most 100%"
                    >
                      Chance
                    </Heading>
                    <th scope="col">Verdict</th>
                  </tr>
                </thead>
                <tbody>
                  {moves.map((move) => (
                    <tr
                      key={move.number}
                      ref={move === made && isAlone ? keepInSight : undefined}
                      title={move.sentence}
                      aria-current={move === made && isAlone}
                      class={move.is_made ? undefined : "muted"}
                      onClick={() =>
                        choose({ mode: "particle", move: move.number + 1 < moves.length ? move.number + 1 : null })
                      }
                    >
                      <td>
                        <Named object={session.objectNamed(move.name)} />
                      </td>
                      <td class="clip">{proposal(session, move)}</td>
                      <td class="number">{signed(move.log_density_ratio)}</td>
                      <td class="number">{signed(move.log_proposal_ratio)}</td>
                      <td class="number">{signed(move.log_jacobian)}</td>
                      <td class="number">{percent(move.probability)}</td>
                      <td class={move.accepted ? "good" : "muted"}>{verdict(move)}</td>
                    </tr>
                  ))}
                </tbody>
              </table>
              {moves.length === 0 && (
                <p class="note">
                  No move of this sweep can be shown: nothing has been detected yet, or it cannot be replayed.
                </p>
              )}
            </Scroll>
            <p class="bar foot muted">
              {made && isAlone
                ? `White beads show the proposal. Of all particles, ${percent(made.accepted_share)} accepted their move ${made.number + 1}.`
                : "Click a move, or press ↓, to see its proposal as a ghost."}
            </p>
          </>
        )}
      </Answer>
    </>
  );
}

export function MovesPanel(props: PanelProps) {
  const { session, player } = props;
  const stages = session.stages.value;
  if (session.info.why_no_replay) return <Empty>{session.info.why_no_replay}</Empty>;
  if (!session.hasMoves.value)
    return (
      <Empty>
        This run makes no moves: it weighs its hypotheses directly. Moves are the sweeps of the thesis preset, which
        Settings (S) can start.
      </Empty>
    );
  if (stages.at(session.stage.value ?? -1) !== "rejuvenate")
    return (
      <Empty>
        Moves are made in the stage “rejuvenate”.
        <button
          type="button"
          class="outlined"
          onClick={() => player.seek(session.index.value, stages.indexOf("rejuvenate"))}
        >
          Go to its first sweep
        </button>
      </Empty>
    );
  return <Sweep {...props} />;
}
