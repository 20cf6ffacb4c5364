import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect } from "vitest";
import { call } from "../../support/model-server.js";
import { type ProjectOptions, scriptedProject } from "../../support/project.js";
import { mayWrite } from "../../support/sandbox.js";
import { dataOf } from "../../support/scripts.js";
import { tempDir } from "../../support/temp.js";

const AGENT = fileURLToPath(new URL("agent.mjs", import.meta.url));
export const DONE = [{ say: "Done." }];
export const PATIENCE = { timeout: 30_000 };

interface Options extends ProjectOptions {
  reload?: string;
  start?: string;
  /** What the program calls itself, and the modes that it offers. It starts in the first. */
  name?: string;
  modes?: string[];
  acp?: object;
  agent?: object;
}

/** A project whose one agent is agent.mjs, playing `turns`. The orchestrator's model answers "Use JWT." */
export async function acpProject(
  turns: object[][],
  { reload, start, name, modes, acp, agent, ...options }: Options = {},
) {
  const script = join(tempDir({ script: JSON.stringify({ turns, reload, start, name, modes }) }), "script");
  const dev = {
    name: "dev",
    model: undefined,
    acp: { command: process.execPath, args: [AGENT, script], ...acp },
    ...agent,
  };
  const project = await scriptedProject(() => call("submit_answer", { answer: "Use JWT." }), {
    ...options,
    agents: [dev],
    settings: { ...mayWrite(dirname(script)), maxRetries: 0, tickInterval: 500, ...options.settings },
  });
  const polpo = await project.open();
  /** What the agent logged under this key. */
  const heard = (key: string) =>
    (existsSync(`${script}.log`) ? readFileSync(`${script}.log`, "utf8") : "")
      .split("\n")
      .slice(0, -1)
      .flatMap((line) => JSON.parse(line)[key] ?? []);
  const taskId = () => dataOf(polpo.events, "agent:spawned")[0].taskId;
  return {
    ...project,
    polpo,
    heard,
    taskId,
    /** The program may be at work before the supervisor has announced its runner. */
    async signalRunner(signal: string) {
      await expect.poll(() => dataOf(polpo.events, "agent:spawned"), PATIENCE).not.toEqual([]);
      process.kill(Number(dataOf(polpo.events, "agent:spawned")[0].pid), signal);
    },
    run: async (task: object = {}) =>
      (await polpo.missions.run({ name: "m", tasks: [{ title: "a", ...task }] })).tasks[0],
    async start(task: object = {}) {
      await polpo.start();
      return (await polpo.tasks.add({ title: "a", ...task })).id;
    },
    until: (id: string, status: string) =>
      expect.poll(async () => (await polpo.tasks.show({ id })).status, PATIENCE).toBe(status),
    transcript: async () => (await polpo.tasks.transcript({ id: taskId() })).messages,
    warnings: () =>
      dataOf(polpo.events, "log")
        .map(({ message }) => message)
        .join("\n"),
  };
}
