// Reads tool calls for display: Polpo's own, and those of the programs that it drives, which name their arguments as they like.
import type { TranscriptMessage } from "../../client/index.js";
import { fieldsOf } from "../parts/fields-of.js";
import type { Line } from "./use-transcript.js";

export type Call = NonNullable<TranscriptMessage["toolCalls"]>[number];

/** What the transcript draws: a message, or a call with its result once there is one. Neither means a pruned attempt. */
export interface Entry {
  key: string;
  attempt: number;
  message?: TranscriptMessage;
  call?: Call;
  result?: TranscriptMessage;
}

export interface FileEdit {
  path: string;
  /** Absent where the whole file is written. */
  before?: string;
  after: string;
}

export function entriesOf(lines: Line[]): Entry[] {
  const entries: Entry[] = [];
  let open: Entry[] = [];
  for (const line of lines) {
    const { attempt } = line;
    if (line.type !== "message") {
      entries.push({ key: String(attempt), attempt });
      continue;
    }
    const { message, cursor: key } = line;
    if (message.role === "tool") {
      // Some servers repeat a call's id, so a result goes to the first that has none.
      const asked = open.find((one) => one.attempt === attempt && one.call?.id === message.toolCallId);
      if (asked) asked.result = message;
      else entries.push({ key, attempt, result: message });
      open = open.filter((one) => one !== asked);
      continue;
    }
    if (message.text.trim() || message.reasoning || message.pictures) entries.push({ key, attempt, message });
    for (const [at, call] of (message.toolCalls ?? []).entries()) {
      const entry = { key: `${key} ${at}`, attempt, call };
      entries.push(entry);
      open.push(entry);
    }
  }
  return entries;
}

export function commandOf(call: Call): string | undefined {
  const { command, cmd } = inputOf(call);
  const words = command ?? cmd;
  return Array.isArray(words) ? words.join(" ") : typeof words === "string" ? words : undefined;
}

/** How a command ended. Only Polpo's own shell is known to fail its call for any exit code but 0. */
export function endOf(
  call: Call,
  { text, isError }: TranscriptMessage,
): { words: string; failed: boolean; output: string } {
  const own = isError
    ? /^Command failed: (exit code \d+|timed out after [\d.]+s|killed by \w+|interrupted)\.\s?/.exec(text)
    : null;
  if (own) return { words: own[1] as string, failed: true, output: text.slice(own[0].length) };
  const isOwn = call.name === "bash" && !("input" in fieldsOf(call.arguments));
  if (isOwn && !isError) return { words: "exit code 0", failed: false, output: text };
  const code = /(?:^|\n)\[?exit code:? (\d+)\]?(?:\n|$)/i.exec(text)?.[1];
  const failed = isError === true || Number(code) > 0;
  return { words: code ? `exit code ${code}` : failed ? "failed" : "ended", failed, output: text };
}

export function editsOf(call: Call): FileEdit[] {
  const fields = inputOf(call);
  const parts = [fields.changes, fields.edits].find(Array.isArray) ?? [fields];
  const edits = parts.map((part): FileEdit | undefined => {
    const all = { ...fields, ...fieldsOf(part) };
    const text = (...names: string[]) => names.map((name) => all[name]).find((value) => typeof value === "string");
    const [path, after] = [
      text("path", "file_path", "filePath"),
      text("newText", "new_string", "newString", "content"),
    ];
    const before = text("oldText", "old_string", "oldString");
    return path === undefined || after === undefined ? undefined : { path, before, after };
  });
  return edits.every((edit) => edit !== undefined) ? edits : [];
}

export function argumentsOf({ arguments: given }: Call): { gist: string; text: string } {
  const plain = (value: unknown) => (typeof value === "string" ? value : JSON.stringify(value));
  const entries = Object.entries(fieldsOf(given));
  return {
    gist: plain(entries[0]?.[1] ?? ""),
    text: entries.map(([key, value]) => `${key}: ${plain(value)}`).join("\n"),
  };
}

/** A program's call is stored as its `title` and its `input`. */
function inputOf({ arguments: given }: Call): Record<string, unknown> {
  const fields = fieldsOf(given);
  return "title" in fields && "input" in fields ? fieldsOf(fields.input) : fields;
}
