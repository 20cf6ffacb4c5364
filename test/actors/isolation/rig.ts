import { expect, vi } from "vitest";
import { projectPaths } from "../../../src/domain/config/paths.js";
import { createCheckouts } from "../../../src/workspace/checkouts/index.js";
import { git, initRepository } from "../../support/git.js";
import { call, type ModelRequest } from "../../support/model-server.js";
import { type ProjectOptions, scriptedProject } from "../../support/project.js";
import { requestsTo, titleOf } from "../../support/scripts.js";

// These only bound a hang. Each task here costs a runner and many git processes.
const PATIENCE = 300_000;
vi.setConfig({ testTimeout: PATIENCE });

export const BRANCH = "polpo/m";

/** `round` counts the messages that the agent has had after its task. It gives a shell command, or nothing to do. */
export type Agent = (turn: {
  title: string;
  round: number;
  told: string;
  first: string;
}) => string | undefined | Promise<string | undefined>;

export const checked = (title: string, command = "true", more: object = {}) => ({
  title,
  expectations: [{ type: "test" as const, command }],
  ...more,
});

/** A repository with isolation on, whose agents answer each message with one command and then report. */
export async function repositoryRig(agent: Agent, { files, settings, agents }: ProjectOptions = {}) {
  async function script(request: ModelRequest) {
    if (request.messages.at(-1)?.role === "tool") return "Finished the work.";
    const round = request.messages.filter(({ role }) => role === "user").length - 1;
    const command = await agent({ title: titleOf(request), round, told: request.last, first: request.first });
    return command ? call("bash", { command }) : "Finished the work.";
  }
  const project = await scriptedProject(script, {
    agents,
    files: { ".gitignore": ".polpo/\n.env\nvendor/\n", ...files },
    settings: { isolation: "worktree", maxRetries: 0, maxConcurrency: 4, ...settings },
  });
  const base = initRepository(project.dir);
  const polpo = await project.open();
  const inProject = (...args: string[]) => git(project.dir, ...args);
  return {
    ...project,
    polpo,
    base,
    git: inProject,
    checkouts: createCheckouts(projectPaths(project.dir), process.env),
    onBranch: (path: string) => inProject("show", `${BRANCH}:${path}`),
    /** The titles with which the subjects of the landed commits open, oldest first. */
    landed: (branch = BRANCH) =>
      inProject("log", "--reverse", "--format=%s", `${base}..${branch}`).match(/^[^:\n]+/gm) ?? [],
    /** What an agent was told after its task, in its latest conversation. */
    told: (title: string) =>
      requestsTo(project.server, "coder")
        .findLast((request) => titleOf(request) === title)
        ?.messages.flatMap(({ role, text }) => (role === "user" ? text : []))
        .slice(1),
    async run(...tasks: { title: string }[]) {
      await polpo.start();
      return polpo.missions.run({ name: "m", tasks });
    },
    async begin(...tasks: { title: string }[]) {
      await polpo.start();
      return polpo.missions.execute({ definition: { name: "m", tasks } });
    },
    async reaches(id: string, status: string) {
      await expect
        .poll(() => polpo.tasks.show({ id }), { interval: 200, timeout: PATIENCE / 2 })
        .toMatchObject({ status });
      return polpo.tasks.show({ id });
    },
  };
}

/** Leaves the supervisor stopped, and the tasks about to enter the merge queue at one moment. */
export async function queueTogether(rig: Awaited<ReturnType<typeof repositoryRig>>, ...tasks: { title: string }[]) {
  await rig.begin(...tasks.map((task) => ({ ...task, requireApproval: true })));
  for (const { title } of tasks) await rig.reaches(title, "awaiting_approval");
  await rig.polpo.stop();
  for (const { title } of tasks) await rig.polpo.approvals.approve({ id: title });
}

/** Holds each of `count` callers until all have come. */
export function meeting(count: number): () => Promise<void> {
  const waiting: (() => void)[] = [];
  return () =>
    new Promise((resolve) => {
      if (waiting.push(resolve) >= count) for (const release of waiting) release();
    });
}
