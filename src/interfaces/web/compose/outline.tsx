import "./compose.css";
import { memo, type ReactNode, useState } from "react";
import { plural } from "../../../lib/text.js";
import { legible } from "../live/legible.js";
import { fieldsOf } from "../parts/fields-of.js";
import { Facts } from "../parts/page.js";
import { Badge } from "../parts/status.js";
import { isOn, limitFacts, listOf, missionFacts, textOf, titlesWith } from "./plan-facts.js";

const PAGE = 50;
const CHECKS = new Map([
  ["test", ["Runs", "command"]],
  ["script", ["Runs", "command"]],
  ["file_exists", ["Looks for", "paths"]],
  ["llm_review", ["Judges", "criteria"]],
  ["custom", ["Asks", "name"]],
]);
const SWITCHES = {
  requireApproval: ["warn", "you approve it"],
  allowTestChanges: ["warn", "may change tests"],
  sideEffects: ["warn", "has side effects"],
  readOnly: ["dim", "only reads"],
} as const;

type Props = { mission: Record<string, unknown> };

/** What a mission would do. It may be half-typed, so nothing is assumed of its shape. */
export const Outline = memo(({ mission: typed }: Props): ReactNode => {
  const mission = legible(typed);
  const [shown, setShown] = useState(PAGE);
  const tasks = listOf(mission.tasks).map((task, position) => ({ position, task: fieldsOf(task) }));
  const titles = new Set(tasks.map(({ task }) => textOf(task.title).trim()));
  return (
    <div className="stack">
      <p>
        <strong>{textOf(mission.name) || "No name yet"}</strong>, {plural(tasks.length, "task")}.{" "}
        <span className="muted">The commands of its checks run on the server's machine, so read them first.</span>
      </p>
      {textOf(mission.description) && <p className="prose">{textOf(mission.description)}</p>}
      <Facts facts={missionFacts(mission)} />
      <ol className="plain outline">
        {tasks.slice(0, shown).map(({ position, task }) => (
          <Task key={position} task={task} titles={titles} />
        ))}
        {listOf(mission.expectations).length > 0 && (
          <li>
            <h3>Checks of the whole result</h3>
            <Checks of={mission} />
          </li>
        )}
      </ol>
      {tasks.length > shown && (
        <button type="button" onClick={() => setShown(shown + 4 * PAGE)}>
          Show more ({tasks.length - shown} left)
        </button>
      )}
    </div>
  );
});

/** Stands above every button that starts a plan, since a model may have asked for this. */
export function TestChanges({ mission }: Props): ReactNode {
  const titles = legible(titlesWith(mission, "allowTestChanges"));
  if (titles.length === 0) return null;
  return (
    <p className="notice" data-tone="warn" role="status">
      {titles.map((title) => `“${title}”`).join(", ")} may change existing tests without being flagged. Remove{" "}
      <code>allowTestChanges</code> unless you want that.
    </p>
  );
}

function Task({ task, titles }: { task: Record<string, unknown>; titles: Set<string> }): ReactNode {
  const unknown = listOf(task.dependsOn).filter((title) => !titles.has(textOf(title).trim()));
  const facts = {
    After: textOf(task.dependsOn),
    Attached: textOf(listOf(task.attachments).map((one) => fieldsOf(one).name ?? one)),
    ...limitFacts(task),
  };
  return (
    <li>
      <div className="row">
        <h3>{textOf(task.title) || "No title yet"}</h3>
        {textOf(task.assignTo) && <span className="muted small">by {textOf(task.assignTo)}</span>}
        {Object.entries(SWITCHES).map(
          ([key, [tone, words]]) =>
            isOn(task[key]) && (
              <Badge key={key} tone={tone}>
                {words}
              </Badge>
            ),
        )}
        {listOf(task.expectations).length === 0 && <Badge tone="dim">no checks</Badge>}
        {unknown.length > 0 && <Badge tone="bad">unknown dependency</Badge>}
      </div>
      {textOf(task.description) && <div className="prose">{textOf(task.description).trim()}</div>}
      {Object.entries(facts).map(
        ([name, text]) =>
          text && (
            <p key={name}>
              <span>{name}</span> {text}
            </p>
          ),
      )}
      <Checks of={task} />
    </li>
  );
}

function Checks({ of }: { of: Record<string, unknown> }): ReactNode {
  const checks = listOf(of.expectations).map((given, position) => {
    const check = fieldsOf(given);
    const [verb = "Unknown check", field = "type"] = CHECKS.get(textOf(check.type).trim()) ?? [];
    return { position, verb, field, text: textOf(check[field]) };
  });
  return checks.map(({ position, verb, field, text }) => (
    <p key={position}>
      <span>{verb}</span> {field === "command" ? <code className="prose">{visible(text)}</code> : text}
    </p>
  ));
}

/** Spells out characters that could hide or reorder a part of a command. */
function visible(command: string): string {
  return command.replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`);
}
