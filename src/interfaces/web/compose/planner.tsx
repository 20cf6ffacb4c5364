import { type ReactNode, useState, useSyncExternalStore } from "react";
import type { Client } from "../../client/index.js";
import { useServer } from "../live/context.js";
import { createNotifier } from "../live/notifier.js";
import { Problem } from "../parts/page.js";
import { Attachments, attachedTo } from "../steer/attachments.js";
import { TEMPLATES } from "./templates.js";
import { keep, kept, useKept } from "./use-kept.js";

export const NEW_MISSION = "mission:new";

/** Outside React, since a plan costs money: it is still taken if the person looks at another page meanwhile. */
let planning: { cancel?(): void; error?: unknown } = {};
const { subscribe, notify } = createNotifier();

/** The ways to a first text: a model's plan, or a template. */
export function Planner(): ReactNode {
  const { client } = useServer();
  const [goal = "", setGoal] = useKept("goal");
  const [isAttaching, setAttaching] = useState(false);
  const { cancel, error } = useSyncExternalStore(subscribe, () => planning);
  return (
    <form
      className="stack planner"
      onSubmit={(event) => {
        event.preventDefault();
        void plan(client, goal);
      }}
    >
      <Attachments name={NEW_MISSION} hint="Each task's agent gets them." onBusy={setAttaching}>
        <label className="field">
          <span>What should be done?</span>
          <textarea
            rows={2}
            placeholder="Add a login page, with tests"
            value={goal}
            onChange={(event) => {
              setGoal(event.target.value);
              if (error !== undefined) become({});
            }}
          />
        </label>
      </Attachments>
      <div className="row">
        <button type="submit" disabled={goal.trim() === "" || cancel !== undefined || isAttaching}>
          Plan it
        </button>
        {cancel && (
          <button type="button" onClick={cancel}>
            Cancel
          </button>
        )}
        <span className="muted" role="status">
          {cancel ? "Reading the project and planning…" : "or start from"}
        </span>
        {!cancel &&
          Object.entries(TEMPLATES).map(([label, text]) => (
            <button key={label} type="button" onClick={() => mayReplace() && take(text, [])}>
              {label}
            </button>
          ))}
      </div>
      <Problem error={error} />
    </form>
  );
}

async function plan(client: Client, goal: string): Promise<void> {
  if (planning.cancel || !mayReplace()) return;
  const before = kept(NEW_MISSION);
  const controller = new AbortController();
  become({ cancel: () => controller.abort() });
  const names = attachedTo(NEW_MISSION).map(({ name }) => name);
  const note =
    names.length > 0
      ? `\n\nEach task's agent is given these files with its task, and you cannot open them: ${names.join(", ")}`
      : "";
  try {
    // The plan goes into the editor, which names each allowTestChanges above its buttons for as long as the text has it.
    const input = { goal: goal + note, reviewed: true };
    const { yaml, warnings } = await client.missions.plan(input, { signal: controller.signal });
    const others = warnings.filter((warning) => !warning.includes("allowTestChanges"));
    if (kept(NEW_MISSION) === before || mayReplace()) take(yaml, others);
    become({});
  } catch (error) {
    become(controller.signal.aborted ? {} : { error });
  }
}

function mayReplace(): boolean {
  const text = kept(NEW_MISSION) ?? "";
  return text.trim() === "" || Object.values(TEMPLATES).includes(text) || confirm("Replace the mission in the editor?");
}

function take(text: string, warnings: string[]): void {
  keep(NEW_MISSION, text);
  keep(`${NEW_MISSION}:warnings`, warnings.join("\n") || undefined);
}

function become(state: typeof planning): void {
  planning = state;
  notify();
}
