import { useEffect, useRef, useState } from "preact/hooks";
import { post, request } from "../../api/http";
import type { Recipe, SceneEdit, SceneText } from "../../api/messages";
import { choose } from "../../debugger/place";
import type { Session } from "../../debugger/session";
import { messageOf, useLoaded, useTask } from "../../ui/hooks";
import { Empty, type PanelProps } from "../inspector/parts";
import "./scenefile.css";

const TYPING_MS = 200;

type Unsaved = Pick<SceneEdit, "text" | "original">;

/** Unsaved text outlasts a change of tab and a reload. */
function useUnsaved(path: string) {
  const key = `unsaved ${path}`;
  const [unsaved, setUnsaved] = useState<Unsaved | null>(() => JSON.parse(sessionStorage.getItem(key) ?? "null"));
  useEffect(() => sessionStorage.setItem(key, JSON.stringify(unsaved)), [unsaved]);
  return [unsaved, setUnsaved] as const;
}

function Editor({
  session,
  recipe,
  file,
  reread,
}: {
  session: Session;
  recipe: Recipe;
  file: SceneText;
  reread(): void;
}) {
  const [unsaved, setUnsaved] = useUnsaved(file.path);
  const [mistake, setMistake] = useState<string>();
  const numbers = useRef<HTMLPreElement>(null);
  const task = useTask();
  const text = unsaved?.text ?? file.text;
  const isEdited = text !== file.text;
  const edit: SceneEdit = { recipe, text, original: unsaved?.original };

  // The picture keeps the last text that made sense.
  useEffect(() => {
    const controller = new AbortController();
    async function send() {
      session.draft.value = isEdited
        ? await (await post("scene-file/draft", edit, controller.signal)).json()
        : undefined;
      setMistake(undefined);
    }
    const report = (error: unknown) =>
      controller.signal.aborted ||
      setMistake(
        messageOf(error)
          .replace(file.path, "")
          .replace(/^[,:] /, ""),
      );
    const timer = setTimeout(() => send().catch(report), unsaved ? TYPING_MS : 0);
    return () => {
      clearTimeout(timer);
      controller.abort();
    };
  }, [text, session.source.outage.value]);
  useEffect(
    () => () => {
      session.draft.value = undefined;
    },
    [],
  );

  function forget() {
    setUnsaved(null);
    sessionStorage.removeItem(`unsaved ${file.path}`);
    reread();
  }
  const save = () =>
    task.start(async () => {
      await post("scene-file/save", edit);
      session.saves.value++;
      forget();
    });
  const run = () =>
    task.start(async () =>
      choose({ run: await (await post("scene-file/run", edit)).json(), vs: session.info.path, tab: null }),
    );
  const canSave = file.writable && isEdited && !mistake && !task.busy;
  const wrongLine = Number(mistake?.match(/^line (\d+)/)?.[1]);
  const problem = mistake ?? task.problem;
  return (
    <>
      <div class="editor">
        <pre ref={numbers} aria-hidden="true">
          {text
            .split("\n")
            .map((_, index) =>
              index + 1 === wrongLine ? <mark key="wrong">{`${index + 1}\n`}</mark> : `${index + 1}\n`,
            )}
        </pre>
        <textarea
          aria-label="The scene file's text"
          aria-invalid={mistake !== undefined}
          spellcheck={false}
          wrap="off"
          value={text}
          onInput={(event) => setUnsaved({ text: event.currentTarget.value, original: unsaved?.original ?? file.text })}
          onScroll={({ currentTarget }) => numbers.current?.scrollTo(0, currentTarget.scrollTop)}
          onKeyDown={(event) => {
            if (event.key === "Escape") event.currentTarget.blur();
            if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
            event.preventDefault();
            if (canSave) save();
          }}
        />
      </div>
      {problem && (
        <p class="note problem" role="alert">
          {problem}
        </p>
      )}
      <div class="bar foot">
        <span class="spacer clip muted" title={file.path}>
          {file.path.split(/[/\\]/).at(-1)}
          {isEdited && " · edited"}
          {!file.writable && " · read-only"}
        </span>
        <button
          type="button"
          class="outlined"
          title="Drop the edits, and read the file again"
          disabled={!isEdited}
          onClick={forget}
        >
          Revert
        </button>
        {file.writable && (
          <button
            type="button"
            class="outlined"
            title="Write the text to the file (Ctrl+S)"
            disabled={!canSave}
            onClick={save}
          >
            Save
          </button>
        )}
        {!session.info.still && (
          <button
            type="button"
            class="primary"
            title="The picture keeps this run's poses. This filters the text afresh, as a new run."
            disabled={!!mistake || task.busy}
            onClick={run}
          >
            Run this text
          </button>
        )}
      </div>
    </>
  );
}

export function SceneFilePanel({ session }: PanelProps) {
  const { still, path } = session.info;
  const recipe = still ? { scene: path } : session.info.recipe;
  const [reading, setReading] = useState(0);
  const { value: file, problem } = useLoaded(`${reading}`, async (): Promise<SceneText> => {
    if (!recipe) throw new Error("This run has no scene file that the server may read.");
    return (await request("scene-file", { scene: recipe.scene })).json();
  });
  if (!file || !recipe) return <Empty>{problem ?? "Reading the file…"}</Empty>;
  return <Editor session={session} recipe={recipe} file={file} reread={() => setReading(reading + 1)} />;
}
