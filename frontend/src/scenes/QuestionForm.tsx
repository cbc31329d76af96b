import { useState } from "preact/hooks";
import { post, request } from "../api/http";
import type { Answer, Asked, Questions } from "../api/messages";
import { go } from "../shell/route";
import { useTask } from "../ui/hooks";
import { withoutFolders } from "./withoutFolders";
import "./questions.css";

const BY_NUMBERS = "numbers";

export async function getQuestions(scene: string, detections?: string): Promise<Questions | null> {
  return (await request("scenes/questions", { scene, detections })).json();
}

function Question({ asked, name }: { asked: Asked; name: string }) {
  const [choice, setChoice] = useState(String(asked.suggested ?? BY_NUMBERS));
  return (
    <fieldset>
      <legend>{asked.title}</legend>
      {asked.choices.length > 0 && (
        <select
          name={`${name} choice`}
          aria-label={asked.title}
          value={choice}
          onChange={({ currentTarget }) => setChoice(currentTarget.value)}
        >
          {asked.fields.length > 0 && <option value={BY_NUMBERS}>Type it in</option>}
          {asked.choices.map((label, index) => (
            <option key={label} value={String(index)}>
              {asked.fields.length > 0 ? `From ${label}` : label}
            </option>
          ))}
        </select>
      )}
      {choice === BY_NUMBERS &&
        asked.fields.map((field) => (
          <label key={field}>
            {field} <input name={name} type="number" step="any" required />
          </label>
        ))}
    </fieldset>
  );
}

function answerIn(form: FormData, name: string): Answer {
  const choice = form.get(`${name} choice`) ?? BY_NUMBERS;
  return choice === BY_NUMBERS ? { numbers: form.getAll(name).map(Number) } : { choice: Number(choice) };
}

interface Props {
  scene: string;
  detections?: string;
  questions: Questions;
  /** The answers went into the scene's own file, so it is to be read again. */
  onCompleted(): void;
}

/** What a format does not record: sizes, intrinsics, a unit. */
export function QuestionForm({ scene, detections, questions, onCompleted }: Props) {
  const task = useTask();

  function submit(event: SubmitEvent) {
    event.preventDefault();
    const form = new FormData(event.currentTarget as HTMLFormElement);
    const answers = questions.asked.map((_, index) => answerIn(form, String(index)));
    task.start(async (signal) => {
      const saved: string = await (await post("scenes/answers", { scene, detections, answers }, signal)).json();
      if (saved === scene) onCompleted();
      else go("preview", { scene: saved });
    });
  }

  return (
    <form class="questions" onSubmit={submit}>
      <h2>The files leave something open</h2>
      <p class="muted reason">{withoutFolders(questions.reason)}</p>
      {questions.asked.map((asked, index) => (
        <Question key={asked.title} asked={asked} name={String(index)} />
      ))}
      {task.problem && (
        <p class="problem" role="alert">
          {task.problem}
        </p>
      )}
      <div class="row">
        <button type="submit" class="primary" disabled={task.busy}>
          Show the preview
        </button>
        <span class="muted">The answers are kept as a scene file in the workspace.</span>
      </div>
    </form>
  );
}
