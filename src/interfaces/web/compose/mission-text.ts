// The only module that uses `yaml`, and so loaded on demand. JSON is read as YAML, of which it is a part.
import {
  type Document,
  isCollection,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  parseDocument,
  stringify,
  visit,
} from "yaml";
import { messageOf } from "../../../lib/errors.js";
import { fieldsOf } from "../parts/fields-of.js";
import { durationSpelling, listOf } from "./plan-facts.js";

const MAX_CHARACTERS = 2_000_000;
const MAX_ALIASES = 10_000;
const TEXT_KEYS = ["name", "title", "description", "assignTo", "dependsOn", "command", "criteria", "paths"];
const DURATION_KEYS = ["deadline", "maxDuration", "timeout"];
/** As JSON. */
const TASK_DEFAULTS: Record<string, string> = {
  description: '""',
  dependsOn: "[]",
  expectations: "[]",
  requireApproval: "false",
  priority: "0",
};
/** No line is folded, so that a command reads as it runs. */
const STYLE = { lineWidth: 0, aliasDuplicateObjects: false };

export type Reading = { value: Record<string, unknown>; problem?: undefined } | { problem: string; offset: number };

/** Reads a mission as the server reads a mission file. What it means is for the server to judge. */
export function readMission(text: string): Reading {
  if (text.length > MAX_CHARACTERS) {
    return { problem: "This is over 2 million characters. Run it from a file, with `polpo run`.", offset: 0 };
  }
  try {
    const document = parse(text);
    const [error] = document.errors;
    if (error) return { problem: `${error.message}.`, offset: error.pos[0] };
    const offset = firstTag(document);
    if (offset !== undefined) return { problem: 'YAML reads a leading "!" as a tag. Put the text in quotes.', offset };
    keepSpelling(document);
    const value: unknown = document.toJS({ maxAliasCount: MAX_ALIASES });
    if (typeof value === "object" && value !== null && !Array.isArray(value)) return { value: { ...value } };
    return { problem: "A mission has a name and tasks, such as: name: hello", offset: 0 };
  } catch (error) {
    return { problem: `It cannot be read: ${messageOf(error)}`, offset: 0 };
  }
}

/** For a draft that has no text of its own. Durations get their units back, and a task's defaults are left out. */
export function missionText(definition: unknown): string {
  const mission = fieldsOf(definition);
  const tasks = listOf(mission.tasks).map((task) =>
    spelt(Object.fromEntries(Object.entries(fieldsOf(task)).filter(([key, value]) => !isDefault(key, value)))),
  );
  return stringify({ ...spelt(mission), tasks }, STYLE);
}

/** Gives every task these attachments too. `text` must be readable. */
export function withAttachments(text: string, attachments: { name: string; id: string }[]): string {
  const document = parse(text);
  const tasks = document.get("tasks", true);
  if (attachments.length === 0 || !isCollection(tasks)) return text;
  for (const task of isSeq(tasks) ? tasks.items : [tasks]) {
    if (!isMap(task)) continue;
    const own = listOf(task.toJS(document, { maxAliasCount: MAX_ALIASES }).attachments);
    task.set("attachments", document.createNode([...own, ...attachments]));
  }
  keepSpelling(document);
  return document.toString(STYLE);
}

/** `text` must be readable. */
export function withSchedule(text: string): string {
  const schedule = { cron: "0 9 * * 1-5", timezone: Intl.DateTimeFormat().resolvedOptions().timeZone };
  const document = parse(text);
  if (text.trimStart().startsWith("{"))
    return stringify({ ...document.toJS({ maxAliasCount: MAX_ALIASES }), schedule }, STYLE);
  const node = document.createNode(schedule);
  node.commentBefore = ' Weekdays at 9:00. For a single run, replace cron with at: "2030-01-31T09:00".';
  document.set("schedule", node);
  return document.toString(STYLE);
}

/** Where a path such as `tasks[2].dependsOn[0]` stands, or else the closest thing around it. */
export function offsetOf(text: string, path: string): number {
  const document = parse(text);
  for (const steps = path.match(/[\w$-]+/g) ?? []; steps.length > 0; steps.pop()) {
    const node = document.getIn(steps, true);
    if (isNode(node) && node.range) return node.range[0];
  }
  return 0;
}

function spelt(fields: Record<string, unknown>): Record<string, unknown> {
  const entries = Object.entries(fields).map(([key, value]) => {
    if (key === "expectations") return [key, listOf(value).map((check) => spelt(fieldsOf(check)))];
    return [key, DURATION_KEYS.includes(key) && typeof value === "number" ? durationSpelling(value) : value];
  });
  return Object.fromEntries(entries);
}

function isDefault(key: string, value: unknown): boolean {
  return Object.hasOwn(TASK_DEFAULTS, key) && JSON.stringify(value) === TASK_DEFAULTS[key];
}

function parse(text: string): Document {
  return parseDocument(text, { merge: true, prettyErrors: false, resolveKnownTags: false, logLevel: "error" });
}

/** YAML would drop the "!" of an unquoted `! grep x`, and so turn the check around. */
function firstTag(document: Document): number | undefined {
  let offset: number | undefined;
  visit(document, {
    Node(_, { tag, range }) {
      if (tag && !/^tag:yaml\.org,2002:(str|int|float|bool|null|map|seq)$/.test(tag)) offset ??= range?.[0] ?? 0;
    },
  });
  return offset;
}

/** The title 1.10 must not become "1.1", nor a cap of .inf become null in JSON, which means no cap was given. */
function keepSpelling(document: Document): void {
  visit(document, {
    Scalar(_, node, path) {
      if (typeof node.value !== "number" && typeof node.value !== "boolean") return;
      const keys = path.filter(isPair).map(({ key }) => (isScalar(key) ? String(key.value) : ""));
      const isText = TEXT_KEYS.includes(keys.at(-1) ?? "") && !keys.includes("metadata") && !keys.includes("options");
      if (isText || !Number.isFinite(Number(node.value))) node.value = node.source;
    },
  });
}
