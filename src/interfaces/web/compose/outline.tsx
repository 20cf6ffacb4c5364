import { memo, type ReactNode, useState } from "react";
import { legible } from "../live/legible.js";
import { Badge } from "../parts/status.js";

const PAGE = 50;
const CHECKS = new Map([
  ["test", ["Runs", "command"]],
  ["script", ["Runs", "command"]],
  ["file_exists", ["Looks for", "paths"]],
  ["llm_review", ["Judges", "criteria"]],
  ["custom", ["Asks", "name"]],
]);

/** What a mission would do. It may be half-typed, so nothing is assumed of its shape. */
export const Outline = memo(({ mission: typed }: { mission: Record<string, unknown> }): ReactNode => {
  const mission = legible(typed);
  const [shown, setShown] = useState(PAGE);
  const tasks = listOf(mission.tasks).map((task, position) => ({ position, task: fieldsOf(task) }));
  const titles = new Set(tasks.map(({ task }) => textOf(task.title).trim()));
  const timing = typeof mission.schedule === "object" ? Object.values(fieldsOf(mission.schedule)) : mission.schedule;
  return (
    <div className="stack">
      <p>
        <strong>{textOf(mission.name) || "No name yet"}</strong>, {tasks.length} {tasks.length === 1 ? "task" : "tasks"}
        . <span className="muted">The commands of its checks run on the server's machine, so read them first.</span>
      </p>
      {textOf(timing) && (
        <p>
          On a schedule: <code>{textOf(timing)}</code>
        </p>
      )}
      <ol className="plain outline">
        {tasks.slice(0, shown).map(({ position, task }) => (
          <Task key={position} task={task} titles={titles} />
        ))}
      </ol>
      {tasks.length > shown && (
        <button type="button" onClick={() => setShown(shown + 4 * PAGE)}>
          Show more ({tasks.length - shown} left)
        </button>
      )}
    </div>
  );
});

function Task({ task, titles }: { task: Record<string, unknown>; titles: Set<string> }): ReactNode {
  const unknown = listOf(task.dependsOn).filter((title) => !titles.has(textOf(title).trim()));
  const checks = listOf(task.expectations).map((given, position) => {
    const check = fieldsOf(given);
    const [verb = "Unknown check", field = "type"] = CHECKS.get(textOf(check.type).trim()) ?? [];
    return { position, verb, field, text: textOf(check[field]) };
  });
  return (
    <li>
      <div className="row">
        <h3>{textOf(task.title) || "No title yet"}</h3>
        {textOf(task.assignTo) && <span className="muted small">by {textOf(task.assignTo)}</span>}
        {/^(true|yes|on)$/i.test(textOf(task.requireApproval).trim()) && <Badge tone="warn">you approve it</Badge>}
        {checks.length === 0 && <Badge tone="dim">no checks</Badge>}
        {unknown.length > 0 && <Badge tone="bad">unknown dependency</Badge>}
      </div>
      {textOf(task.dependsOn) && (
        <p>
          <span>After</span> {textOf(task.dependsOn)}
        </p>
      )}
      {checks.map(({ position, verb, field, text }) => (
        <p key={position}>
          <span>{verb}</span> {field === "command" ? <code className="prose">{visible(text)}</code> : text}
        </p>
      ))}
    </li>
  );
}

/** As for the server, one item may stand for a list. */
function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : value === undefined || value === null || value === "" ? [] : [value];
}

function fieldsOf(value: unknown): Record<string, unknown> {
  return typeof value === "object" && value !== null ? { ...value } : {};
}

function textOf(value: unknown): string {
  return listOf(value)
    .filter((item) => typeof item !== "object")
    .join(", ");
}

/** Spells out characters that could hide or reorder a part of a command. */
function visible(command: string): string {
  return command.replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`);
}
