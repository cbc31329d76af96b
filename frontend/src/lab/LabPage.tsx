import { post, request } from "../api/http";
import type { Experiment, ExperimentFileRequest, ExperimentResult, Fact, Slider } from "../api/messages";
import { ChartView } from "../chart/ChartView";
import { save } from "../panels/export/exporting";
import { useShortcuts } from "../shell/keys";
import { go, href, replace, route } from "../shell/route";
import { Interlude, TopBar } from "../shell/TopBar";
import { Download, Takeaway } from "../ui/Command";
import { useLoaded, useTask } from "../ui/hooks";
import { clamp } from "../ui/numbers";
import { Scroll } from "../ui/Scroll";
import { useLatest } from "./latest";
import { SliderField } from "./SliderField";
import "./lab.css";

const FORMATS = [
  ["png", "A picture"],
  ["svg", "Vector lines and text, to edit"],
  ["pdf", "Vector lines and text, for a paper"],
  ["json", "Every number"],
] as const;

/** From the URL, which may have been edited by hand. */
function chosenValue({ name, least, most, whole, default: usual }: Slider): number {
  const given = Number(route.value.params[name] || undefined);
  return Number.isFinite(given) ? clamp(whole ? Math.round(given) : given, least, most) : usual;
}

function Facts({ facts }: { facts: Fact[] }) {
  const written = ({ value, unit }: Fact) =>
    value === null ? "none" : `${Number(value.toPrecision(4))} ${unit}`.replaceAll("-", "−");
  return (
    <dl class="lab-facts" aria-label="Numbers">
      {facts.map((fact) => (
        <div key={fact.name} data-fact={fact.name}>
          <dt class="muted">{fact.title}</dt>
          <dd>
            <b>{written(fact)}</b> <span class="muted">{fact.note}</span>
          </dd>
        </div>
      ))}
    </dl>
  );
}

function Bench({ experiment }: { experiment: Experiment }) {
  const { name } = experiment;
  const sliders = Object.fromEntries(experiment.sliders.map((slider) => [slider.name, chosenValue(slider)]));
  const moved = experiment.sliders.filter((slider) => sliders[slider.name] !== slider.default);
  const { value, problem, fresh } = useLatest<ExperimentResult>(JSON.stringify(sliders), async () =>
    (await post("experiments/run", { name, sliders })).json(),
  );
  const saving = useTask();
  const download = (file_format: ExperimentFileRequest["file_format"]) =>
    saving.start(async (signal) => {
      const response = await post("experiments/file", { name, sliders, file_format }, signal);
      save(await response.blob(), `${name}.${file_format}`);
    });
  const reset = () => go("lab", { name });
  useShortcuts([{ key: "r", does: "Reset the sliders", run: reset }]);
  const flags = moved.map((slider) => `--set ${slider.name}=${sliders[slider.name]}`);
  const command = [`scenescope experiment ${name}`, "--out figures", ...flags].join(" ");
  return (
    <div class="panel lab">
      <section class="panel lab-figure" aria-label="Figure" aria-busy={!fresh}>
        <div class="bar">
          <h2>
            Fig. {experiment.figure}: {experiment.title}
          </h2>
        </div>
        <Scroll label="Charts and numbers">
          <p>{experiment.shows}</p>
          {problem && (
            <p class="problem" role="alert">
              {problem}
            </p>
          )}
          <div class="lab-charts" data-count={value?.charts.length}>
            {value?.charts.map((chart, index) => (
              <ChartView key={index} chart={chart} />
            ))}
          </div>
          {value && <Facts facts={value.facts} />}
        </Scroll>
      </section>
      <section class="panel lab-controls" aria-label="Sliders">
        <div class="bar">
          <h2 class="spacer">Sliders</h2>
          <button type="button" title="Back to the thesis's values (R)" disabled={!moved.length} onClick={reset}>
            Reset
          </button>
        </div>
        <div class="scroll">
          {experiment.sliders.map((slider) => (
            <SliderField
              key={slider.name}
              slider={slider}
              value={sliders[slider.name] ?? slider.default}
              onChange={(to) => replace("lab", { ...route.value.params, name, [slider.name]: `${to}` })}
            />
          ))}
          <div class="lab-note">
            <h3>Against the thesis{moved.length > 0 && <span class="muted">, at the defaults</span>}</h3>
            <p>{experiment.against_thesis}</p>
          </div>
        </div>
      </section>
      <Takeaway command={command} task={saving}>
        {FORMATS.map(([format, hint]) => (
          <Download
            key={format}
            label={format.toUpperCase()}
            hint={hint}
            disabled={saving.busy}
            onClick={() => download(format)}
          />
        ))}
      </Takeaway>
    </div>
  );
}

export function LabPage() {
  const { value: all, problem } = useLoaded<Experiment[]>("", async () => (await request("experiments")).json());
  const open = all?.find(({ name }) => name === route.value.params.name) ?? all?.[0];
  useShortcuts(
    (all ?? []).map(({ name, figure }, index) => ({
      key: `${index + 1}`,
      does: `Open Fig. ${figure}`,
      run: () => go("lab", { name }),
    })),
  );
  if (!all || !open) return <Interlude title="Lab" waiting="Opening the Lab…" problem={problem} />;
  return (
    <>
      <TopBar title="Lab" />
      <main class="with-sidebar">
        <nav class="panel sidebar" aria-label="Experiments">
          <div class="bar">
            <h2>Experiments</h2>
          </div>
          <div class="scroll">
            {all.map(({ name, figure, title }) => (
              <a
                key={name}
                class="entry"
                href={href("lab", { name })}
                aria-current={name === open.name ? "page" : undefined}
              >
                <span class="muted">{figure}</span> <span class="clip">{title}</span>
              </a>
            ))}
          </div>
          <p class="muted">
            Chapter 4 of Garrett's thesis (2021). Each plot enumerates the model's own density over a few free
            variables.
          </p>
          <p class="muted">To do the same at any particle of a run, open its Slice tab.</p>
        </nav>
        <Bench key={open.name} experiment={open} />
      </main>
    </>
  );
}
