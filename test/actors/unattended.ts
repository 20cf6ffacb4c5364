import { expect } from "vitest";
import { systemClock } from "../../src/domain/ports/clock.js";
import { call, type ModelRequest, type Reply } from "../support/model-server.js";
import { type ProjectOptions, scriptedProject } from "../support/project.js";
import { titleOf } from "../support/scripts.js";

type Script = (request: ModelRequest) => Reply | Promise<Reply>;

export const HOUR = 3_600_000;

/** A task with no checks, which is done as soon as its agent reports. */
export const plain = (title: string, more: Record<string, unknown> = {}) => ({ title, description: "Do it", ...more });

/** An agent that reports at once, so that a `fileTask` fails. */
export const idles = (request: ModelRequest) => `Finished ${titleOf(request)}.`;

export const chooses = (action: string, description?: string) =>
  call("resolve_deadlock", { action, reason: "It is best.", description });

/** A project with no retries or fixes, quick ticks, and a clock that stands still until `pass` moves it. */
export async function unattended(
  { coder = idles, brain = idles }: { coder?: Script; brain?: Script },
  options: ProjectOptions = {},
) {
  let now = Date.now();
  const clock = { ...systemClock, now: () => now };
  const settings = { maxRetries: 0, maxFixAttempts: 0, tickInterval: 50, ...options.settings };
  const script: Script = (request) => (request.tools.includes("bash") ? coder : brain)(request);
  const project = await scriptedProject(script, { ...options, settings });
  const rig = {
    ...project,
    polpo: await project.open({ clock }),
    now: () => new Date(now).toISOString(),
    task: (id: string) => rig.polpo.tasks.show({ id }),
    /** The pid of the task's live runner. */
    async pidOf(id: string) {
      const { id: taskId } = await rig.polpo.tasks.show({ id });
      return ((await rig.polpo.agents.handle({ taskId })) as { pid: number }).pid;
    },
    /** Starts a supervisor and the mission `m`. */
    async launch(tasks: { title: string }[], more: Record<string, unknown> = {}) {
      await rig.polpo.start();
      return rig.polpo.missions.execute({ definition: { name: "m", tasks, ...more } });
    },
    reaches: (id: string, status: string) => expect.poll(async () => (await rig.task(id)).status).toBe(status),
    async ended() {
      await expect.poll(async () => (await rig.polpo.missions.show({ id: "m" })).status).not.toBe("active");
      return rig.polpo.missions.show({ id: "m" });
    },
    /** Resolves with the one pending approval, once it is the task's `serial`th. */
    async approval(serial = 1) {
      const ids = async () => (await rig.polpo.approvals.list({})).map(({ id }) => id.split("-").at(-1));
      await expect.poll(ids).toEqual([`a${serial}`]);
      return (await rig.polpo.approvals.list({}))[0];
    },
    /** Stops, does `meanwhile` with no supervisor, and goes on with a new orchestrator. */
    async restart(meanwhile?: () => unknown) {
      await rig.polpo.stop();
      await meanwhile?.();
      rig.polpo = await project.open({ clock });
      await rig.polpo.start();
    },
    skip(ms: number) {
      now += ms;
    },
    /** Moves the clock, and lets a few ticks pass. A slow round can outlast them, so poll for what is to happen. */
    async pass(ms: number) {
      now += ms;
      const ticks = () => rig.polpo.events.filter(({ type }) => type === "orchestrator:tick").length;
      const before = ticks();
      await expect.poll(ticks).toBeGreaterThan(before + 2);
    },
    /** The stored events whose type matches, each with its task's title if it has one. */
    async story(types: RegExp) {
      const titles = new Map((await rig.polpo.tasks.list({})).map(({ id, title }) => [id, title]));
      return (await rig.polpo.events.list({ limit: 1000 }))
        .filter(({ type }) => types.test(type))
        .map(({ type, data }) => ("taskId" in data && data.taskId ? `${type} ${titles.get(data.taskId)}` : type));
    },
  };
  return rig;
}

/** Each task's failure code, or else its status. */
export const outcomes = ({ tasks }: { tasks: { status: string; failure?: { code: string } }[] }) =>
  tasks.map(({ status, failure }) => failure?.code ?? status);
