import { structuredPatch } from "diff";
import { memo, type ReactNode, useMemo, useState } from "react";
import type { TranscriptMessage } from "../../client/index.js";
import { Lines } from "../diff/lines.js";
import { InlineMarkdown, Markdown } from "../markdown/markdown.js";
import { Badge } from "../parts/status.js";
import { argumentsOf, type Call, commandOf, editsOf, endOf, type FileEdit } from "./calls.js";
import { Pictures } from "./pictures.js";

/** Longer text from anyone but the agent is folded. */
const FOLD_LENGTH = 240;
/** How much of an output or an edit is shown before it is asked for. */
const FIRST_LINES = 10;
const FIRST_CHARACTERS = 1500;
const MAX_EDITS = 300;
const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });

export const Message = memo((props: { message: TranscriptMessage; agent: string; taskId: string }) => {
  const { role, text, reasoning, at, pictures } = props.message;
  const speaker = role === "assistant" ? props.agent : role === "user" ? `To ${props.agent}` : "Note";
  const said = role === "note" ? <p className="prose">{text}</p> : <Markdown text={text} />;
  return (
    <div className="said" data-role={role}>
      <p className="muted small">
        <strong>{speaker}</strong> <time dateTime={at}>{TIME.format(new Date(at))}</time>
      </p>
      {reasoning && (
        <Fold name="reasoning" gist={reasoning} isMarkdown>
          <Markdown text={reasoning} />
        </Fold>
      )}
      {role !== "assistant" && text.length > FOLD_LENGTH ? (
        <Fold gist={text} isMarkdown={role !== "note"}>
          {said}
        </Fold>
      ) : (
        said
      )}
      <Pictures pictures={pictures} taskId={props.taskId} />
    </div>
  );
});

/** A call with what came of it. */
export const ToolUse = memo(({ call, result, taskId }: { call?: Call; result?: TranscriptMessage; taskId: string }) => (
  <>
    <Use call={call ?? { id: "", name: result?.toolName ?? "result", arguments: {} }} result={result} />
    <Pictures pictures={result?.pictures} taskId={taskId} />
  </>
));

function Use({ call, result }: { call: Call; result?: TranscriptMessage }): ReactNode {
  const command = commandOf(call);
  const edits = useMemo(() => editsOf(call), [call]);
  if (command !== undefined) return <Command {...{ command, call, result }} />;
  if (edits.length > 0 && !result?.isError) {
    // biome-ignore lint/suspicious/noArrayIndexKey: a call may edit one file several times
    return edits.map((edit, at) => <Edit key={at} name={call.name} edit={edit} />);
  }
  const { gist, text } = argumentsOf(call);
  return (
    <Fold
      name={result?.isError ? `${call.name} failed` : call.name}
      gist={gist}
      answer={result?.text}
      isError={result?.isError}
    >
      {text && <pre>{text}</pre>}
      {result?.text && <pre>{result.text}</pre>}
    </Fold>
  );
}

function Command({ command, call, result }: { command: string; call: Call; result?: TranscriptMessage }): ReactNode {
  const [isWhole, setWhole] = useState(false);
  const end = result && endOf(call, result);
  const output = end?.output.trimEnd() ?? "";
  const tail = output.split("\n").slice(-FIRST_LINES).join("\n").slice(-FIRST_CHARACTERS);
  const head = command.split("\n", FIRST_LINES).join("\n").slice(0, FIRST_CHARACTERS);
  return (
    <div className="tool-use">
      <div className="tool-head">
        <code className="prose">
          $ {isWhole ? command : head}
          {!isWhole && head !== command && " …"}
        </code>
        <Badge tone={end ? (end.failed ? "bad" : "good") : "dim"}>{end?.words ?? "no result yet"}</Badge>
      </div>
      {(tail !== output || head !== command) && <More {...{ isWhole, setWhole }} />}
      {output && <pre>{isWhole ? output : tail}</pre>}
    </div>
  );
}

function Edit({ name, edit }: { name: string; edit: FileEdit }): ReactNode {
  const [isWhole, setWhole] = useState(false);
  const lines = useMemo(() => signedLines(edit), [edit]);
  const hunks = useMemo(
    () => [{ oldStart: 1, newStart: 1, header: "", lines: isWhole ? lines : lines.slice(0, FIRST_LINES) }],
    [lines, isWhole],
  );
  return (
    <div className="tool-use">
      <div className="tool-head">
        <code>
          <strong>{name}</strong> {edit.path}
        </code>
      </div>
      <Lines hunks={hunks} path={edit.path} hidesNumbers />
      {lines.length > FIRST_LINES && <More {...{ isWhole, setWhole }} />}
    </div>
  );
}

function signedLines({ before = "", after }: FileEdit): string[] {
  const [was = "", is = ""] = [before, after].map((text) => text.replace(/[^\n]$/, "$&\n"));
  const patch = was && structuredPatch("", "", was, is, "", "", { context: 2, maxEditLength: MAX_EDITS });
  if (patch) return patch.hunks.flatMap(({ lines }, at) => (at > 0 ? [" …", ...lines] : lines));
  const signed = (sign: string, text: string) =>
    text
      .split("\n")
      .slice(0, -1)
      .map((line) => sign + line);
  return [...signed("-", was), ...signed("+", is)];
}

function More({ isWhole, setWhole }: { isWhole: boolean; setWhole(isWhole: boolean): void }): ReactNode {
  return (
    <button type="button" className="link" aria-expanded={isWhole} onClick={() => setWhole(!isWhole)}>
      {isWhole ? "Show less" : "Show all"}
    </button>
  );
}

/** What it holds joins the page only when opened, since a tool's output can be long. */
function Fold(props: {
  name?: string;
  gist: string;
  isMarkdown?: boolean;
  answer?: string;
  isError?: boolean;
  children: ReactNode;
}): ReactNode {
  const { name, gist, isMarkdown, answer, isError, children } = props;
  const [isOpen, setOpen] = useState(false);
  return (
    <details data-tone={isError ? "bad" : undefined} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <strong>{name}</strong> {isMarkdown ? <InlineMarkdown text={gist.slice(0, 160)} /> : gist.slice(0, 160)}
        {answer && ` → ${answer.slice(0, 160)}`}
      </summary>
      {isOpen && <div className="stack">{children}</div>}
    </details>
  );
}
