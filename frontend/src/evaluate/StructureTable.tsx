import type { StructureRow, StructureTest } from "../api/messages";
import { figure, millimetres, percent } from "../ui/numbers";
import { Scroll } from "../ui/Scroll";

const MODELS = ["before", "after"];
const INFERENCES = ["sampler", "exact"] as const;

function Line({ row }: { row: StructureRow }) {
  const cells = INFERENCES.flatMap((inference) =>
    MODELS.map((model) => [inference + model, row[inference][model]] as const),
  );
  return (
    <tr>
      <th scope="row">{row.name}</th>
      <td class="number">{row.frames.toLocaleString("en")}</td>
      {cells.map(([key, counts]) => (
        <td key={key} class="number">
          {counts?.mean.toFixed(2)} <small class="muted share">{percent(counts?.share_right ?? 0)}</small>
        </td>
      ))}
    </tr>
  );
}

export function StructureTable({ test }: { test: StructureTest }) {
  const { before = {}, after = {} } = test.deviations;
  return (
    <Scroll label="Wrong contacts">
      <p class="muted lead">
        The mean number of wrong contacts a frame, and the share of frames with none. The true poses are disturbed by 5
        mm and about 3°.
      </p>
      <table class="grid scores" aria-label="Edit distances">
        <thead>
          <tr>
            <th>Scene</th>
            <th class="number">Frames</th>
            {MODELS.map((model) => (
              <th
                key={model}
                class="number"
                title={`The commonest tree of ${test.particles} chains, after ${test.sweeps} sweeps from a uniform prior`}
              >
                <span class="term">Sampler</span>
                <small>{model} fitting</small>
              </th>
            ))}
            {MODELS.map((model) => (
              <th
                key={model}
                class="number"
                title="The likeliest tree under the same model. What is left is the model's error, not the sampler's."
              >
                <span class="term">Exact mode</span>
                <small>{model} fitting</small>
              </th>
            ))}
          </tr>
        </thead>
        <tbody class="overall">
          <Line row={test.overall} />
        </tbody>
        <tbody>
          {test.scenes.map((row) => (
            <Line key={row.name} row={row} />
          ))}
        </tbody>
      </table>
      <p class="lead">
        Fitting to these scenes gained {figure(test.log_likelihood_gain)} nats of log likelihood:
        {Object.entries(before).map(([name, value]) => (
          <span key={name}>
            <code>{name}</code> from {millimetres(value)} to {millimetres(after[name] ?? value)}
          </span>
        ))}
      </p>
    </Scroll>
  );
}
