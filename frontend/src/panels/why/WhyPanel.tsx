import { useAnswer } from "../../debugger/answers";
import { fork } from "../../debugger/forking";
import { adjust, choose, place, type Why } from "../../debugger/place";
import type { Session } from "../../debugger/session";
import { type Choice, Choices } from "../../ui/Choices";
import { useTask } from "../../ui/hooks";
import { Icon } from "../../ui/Icon";
import { Answer, Empty, NOTHING_YET, type PanelProps } from "../inspector/parts";
import { BlockPicker, ChosenRank, ofRank, RankField, useParticles } from "../particles/choice";
import { chosenEdge, EdgePicker } from "./edgeChoice";
import { WaterfallChart } from "./WaterfallChart";
import "./why.css";

const QUESTIONS: Choice<Why>[] = [
  { value: "weight", label: "A weight", hint: "One particle's log weight, term by term" },
  { value: "particles", label: "Two particles", hint: "What makes one particle likelier than another" },
  { value: "structures", label: "Two structures", hint: "What makes one tree likelier than another" },
  { value: "edge", label: "An edge", hint: "Why does this not rest on that?" },
];

function OfParticles({ session, player, compare }: PanelProps & { compare: boolean }) {
  const particles = useParticles(session);
  const { order, chosen, table, answered: tables } = particles;
  const rank = place.particle.value ?? 1;
  const against = place.against.value ?? (rank === 1 ? 2 : 1);
  const other = compare ? ofRank(order, against) : undefined;
  const answered = useAnswer(session, chosen && { kind: "why", ...chosen, other });
  const weighing = session.stages.value.indexOf("weigh");
  const isLevelled =
    weighing >= 0 &&
    (session.stage.value ?? Infinity) > weighing &&
    order.length > 1 &&
    table?.weights.every((weight) => weight === table.weights[0]);
  if (tables.fresh && !table) return <Empty>{tables.problem ?? NOTHING_YET}</Empty>;
  return (
    <>
      <div class="bar">
        <BlockPicker session={session} particles={particles} />
        <ChosenRank most={order.length} />
        {compare ? (
          <>
            against
            <RankField
              label="Rank of the other particle"
              value={against}
              most={order.length}
              onPick={(against) => adjust({ against })}
            />
          </>
        ) : (
          table && (
            <span class="muted">
              of {order.length}: particle {particles.particle}
            </span>
          )
        )}
      </div>
      <Answer session={session} answered={{ ...answered, replaying: tables.replaying }}>
        {(waterfall) => (
          <WaterfallChart session={session} waterfall={waterfall} total={compare ? "Log odds" : "Log weight"} />
        )}
      </Answer>
      {isLevelled && (
        <div class="bar foot">
          <span class="spacer muted">Resampling has made the weights equal.</span>
          <button type="button" class="outlined" onClick={() => player.seek(session.index.value, weighing)}>
            See them as weighed
          </button>
        </div>
      )}
    </>
  );
}

function OfStructures({ session }: { session: Session }) {
  const at = session.settled.value;
  const trees = (at && session.shown.value?.view.trees) || [];
  const rank = place.structure.value ?? 1;
  const other = place.against.value ?? (rank === 1 ? 2 : 1);
  const answered = useAnswer(session, at && { kind: "why structure", at, rank, other });
  const [ours, theirs] = [rank, other].map((each) => trees[each - 1]?.layout.edges);
  const differences = (ours ?? []).flatMap(({ child, parent }) => {
    const rival = theirs?.find((edge) => edge.child === child)?.parent;
    return rival && rival !== parent ? [{ child, parent, rival }] : [];
  });
  const label = (name: string) => session.objectNamed(name).label;
  const resting = (name: string) => (name === "world" ? "floating" : `on ${label(name)}`);
  const most = session.info.most_trees;
  return (
    <>
      <div class="bar">
        Structure
        <RankField
          label="Rank of the structure"
          value={rank}
          most={most}
          onPick={(structure) => adjust({ structure })}
        />
        against
        <RankField
          label="Rank of the other structure"
          value={other}
          most={most}
          onPick={(against) => adjust({ against })}
        />
      </div>
      <Answer session={session} answered={answered}>
        {(waterfall) => <WaterfallChart session={session} waterfall={waterfall} total="Log odds" />}
      </Answer>
      {differences.length > 0 && (
        <div class="bar foot differences">
          <span class="muted">They differ in</span>
          {differences.map(({ child, parent, rival }) => (
            <button
              key={child}
              type="button"
              class="link"
              title="Ask why, in gap, tilt and offset"
              onClick={() => choose({ why: "edge", select: child, on: rival })}
            >
              {label(child)} {resting(parent)}, or {resting(rival)}
            </button>
          ))}
        </div>
      )}
    </>
  );
}

function OfEdge({ session }: { session: Session }) {
  const [at, { pair }] = [session.settled.value, chosenEdge(session)];
  const answered = useAnswer(session, at && pair && { kind: "why not", at, ...pair });
  const task = useTask();
  if (!pair) return <Empty>{NOTHING_YET}</Empty>;
  const rule = (holds: boolean, label: string) => (
    <button
      type="button"
      class="outlined"
      title="From this frame on, in a fork"
      disabled={task.busy}
      onClick={() => task.start(() => fork(session, session.index.value, [{ kind: "edge", ...pair, holds }]))}
    >
      <Icon name="fork" />
      {label}
    </button>
  );
  return (
    <>
      <div class="bar">
        Why does <EdgePicker session={session} verb="(not) rest on" /> ?
      </div>
      <Answer session={session} answered={answered}>
        {(waterfall) => <WaterfallChart session={session} waterfall={waterfall} total="Log odds" />}
      </Answer>
      {!session.info.why_no_replay && (
        <div class="bar foot">
          <span class={task.problem ? "spacer problem" : "spacer muted"}>
            {task.problem ?? "What if you overrule it?"}
          </span>
          {rule(true, "Pin this edge")}
          {rule(false, "Forbid it")}
        </div>
      )}
    </>
  );
}

export function WhyPanel(props: PanelProps) {
  const { session } = props;
  const question = place.why.value ?? "weight";
  return (
    <>
      <div class="bar questions">
        <Choices
          label="Explain"
          choices={QUESTIONS}
          chosen={[question]}
          onPick={(why) => choose({ why, against: null })}
        />
      </div>
      {question === "edge" ? (
        <OfEdge session={session} />
      ) : question === "structures" ? (
        <OfStructures session={session} />
      ) : (
        <OfParticles key={question} {...props} compare={question === "particles"} />
      )}
    </>
  );
}
