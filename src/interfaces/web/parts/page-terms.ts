// The server words its messages for a terminal: they name commands, flags, ids and the paths of a definition. This puts
// them in the page's terms. A command that no page offers stays as it is.

import { withPagePhrases } from "../../../domain/refusals.js";
import { capitalised } from "../../../lib/text.js";

export type Piece =
  | string
  | { code: string }
  /** Without `text`, it is called by the name of the task or mission `id`. With both, it is a button on that one's page. */
  | { to: string; text?: string; id?: string };

/** The button that does what a command does, and the form on its page that it opens. */
const BUTTONS: Record<string, [label: string, form?: string]> = {
  "task retry": ["Retry"],
  "task reopen": ["Follow up", "reopen"],
  "task edit": ["Edit", "edit"],
  "task cancel": ["Cancel task"],
  "task remove": ["Remove"],
  "task pause": ["Pause"],
  "task resume": ["Resume"],
  "task takeover": ["Take over"],
  "task handback": ["Hand back"],
  "task say": ["Say something"],
  "task diff": ["Change"],
  "task add": ["Add a task", "add"],
  "approval revise": ["Send back"],
  "mission execute": ["Start"],
  "mission resume": ["Resume"],
  "mission abort": ["Abort"],
  "mission delete": ["Delete"],
  "mission diff": ["Review the change"],
  "mission sync": ["Sync", "sync"],
  "mission merge": ["Merge", "merge"],
};

const PAGES: Record<string, [text: string, to: string]> = {
  "approval list": ["the approvals", "#/approvals"],
  "task list": ["the tasks", "#/tasks"],
  "mission list": ["the missions", "#/missions"],
  "session list": ["the chats", "#/chat"],
  "schedule list": ["the schedules", "#/schedules"],
  "schedule trigger": ["“Run now” in the schedules", "#/schedules"],
  "schedule pause": ["“Pause” in the schedules", "#/schedules"],
  "schedule create": ["a new mission with a schedule", "#/missions/new"],
};

/** The labels of the fields that stand for flags. */
export const FIELDS = {
  "--squash": "As one commit",
  "--message": "Commit message",
  "--partial": "Merge what has landed",
  "--draft": "As a draft",
  "--accept-hooks": "I have read its changes to git hooks",
  "--no-verify": "Run no git hooks",
  "--base": "Base branch",
  "--remote": "Remote",
  "--branch": "Branch on the remote",
  "--keep-work": "Go on from the last attempt's files",
  "--waive-gates": "Waive gates",
} as const;

const KEYS: Record<string, string> = {
  assignTo: "agent",
  dependsOn: "dependency",
  expectations: "check",
  tasks: "task",
  attachments: "attachment",
  qualityGates: "quality gate",
  checkpoints: "checkpoint",
  usd: "dollars",
  text: "message",
};

const ID = "[tm]_[a-z0-9]{12}";
const TOKEN = new RegExp(`(\`[^\`\\n]+\`| ?\\((?:approval )?${ID}(?:-a\\d+)?\\)|(?<![\\w/-])${ID}(?![\\w/-]))`);
/** Only where a sentence offers it, since a check's command may have a flag of the same name. */
const FLAG = new RegExp(
  `(?<=\\b(?:[Aa]dd|[Gg]ive|with|or) (?:--squash )?)(${Object.keys(FIELDS).join("|")})(?: TEXT)?(?![\\w-])`,
  "g",
);
/** A finding opens with its place, such as `tasks[2].dependsOn[0]`. */
export const PLACE =
  /^\s*((?:tasks|team|qualityGates|checkpoints|budget|schedule|expectations|dependsOn|attachments)[[.]\S+|assignTo)( .*)$/;

/** `here` is the task or mission that the reader is looking at. */
export function inPageTerms(message: string, here?: string): Piece[] {
  const text = withPagePhrases(message)
    .replace(
      /^[a-z]+\.[a-zA-Z]+: ([\w.]+)(?::(?= [a-z])|(:)) /,
      (_, path: string, colon = "") => `${placeText(path)}${colon} `,
    )
    .replace(/\b[Rr]un (?=`polpo (task|mission) )/g, (word) => (word.startsWith("R") ? "Use " : "use "))
    .replace(new RegExp(PLACE, "gm"), (_, path: string, rest: string) => placeText(path) + rest);
  return text.split(TOKEN).flatMap((part, index) => (index % 2 === 0 ? withFields(part) : piecesOf(part, here)));
}

/** For where no link fits. */
export function plainText(pieces: Piece[]): string {
  const textOf = (piece: Piece) =>
    typeof piece === "string"
      ? piece
      : "code" in piece
        ? piece.code
        : (piece.text ?? `another ${piece.id?.startsWith("t") ? "task" : "mission"}`);
  return pieces.map(textOf).join("");
}

/** `tasks[2].dependsOn[0]` is "Task 3, dependency 1". */
export function placeText(path: string): string {
  const steps = [...path.matchAll(/([a-zA-Z$][\w$-]*)(?:\[(\d+)\]|\.(\d+))?/g)].map(([, key = "", index, dotted]) => {
    const place = index ?? dotted;
    return (Object.hasOwn(KEYS, key) ? KEYS[key] : key) + (place === undefined ? "" : ` ${Number(place) + 1}`);
  });
  return capitalised(steps.join(", "));
}

/** What a chat asks to do, such as `Cancel the task "Slow"`. */
export function actionText({ operation, about }: { operation: string; about: string[] }): string {
  const [noun = "", verb = ""] = operation.split(".");
  const subjects = about.flatMap((line) => /^\S+ is (the .*)$/.exec(line)?.[1] ?? []);
  const words = {
    execute: "start",
    takeover: "take over",
    handback: "hand back",
    say: "write to",
    pr: "open a pull request for",
    revise: "send back",
  }[verb];
  return `${capitalised(words ?? verb)} ${subjects.join(" in ") || `a ${noun.replace(/s$/, "")}`}`;
}

function piecesOf(token: string, here?: string): Piece[] {
  const id = new RegExp(ID).exec(token)?.[0];
  const page = id && `#/${id.startsWith("t") ? "tasks" : "missions"}/${id}`;
  if (!token.startsWith("`")) {
    if (!page || token.includes("approval")) return [];
    if (token === id) return [{ to: page, id }];
    return id === here ? [] : [" (", { to: page, text: "open it" }, ")"];
  }
  const code = token.slice(1, -1);
  const [program, noun, verb] = code.split(" ");
  const command = program === "polpo" ? `${noun} ${verb}` : "";
  const [text, to] = PAGES[command] ?? [];
  if (to) return [{ to, text }];
  if (page && /^\w+ show$/.test(command)) return [id === here ? "this page" : { to: page, id }];
  const [label, form] = code.includes("--waive-gates") ? [FIELDS["--waive-gates"]] : (BUTTONS[command] ?? []);
  if (!label) return [{ code }];
  const base = / --base (\S+)/.exec(code)?.[1];
  const rest: Piece[] = base ? [" with the base branch ", { code: base }] : [];
  if (!page || (id === here && !form)) return [`“${label}”`, ...rest];
  return [{ to: form ? `${page}?do=${form}` : page, text: `“${label}”`, ...(id !== here && { id }) }, ...rest];
}

function withFields(text: string): Piece[] {
  const worded = text
    .replace(FLAG, (_, flag: keyof typeof FIELDS) => `“${FIELDS[flag]}”`)
    .replace(/\b([Aa])dd (?=“)/g, (_, letter) => (letter === "A" ? "Choose " : "choose "));
  return worded === "" ? [] : [worded];
}
