// A user's program, compiled and run against the installed package.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import {
  createOrchestrator,
  detectQuestion,
  type Hooks,
  type Notification,
  type Schedule,
  taskMachine,
} from "polpo-actors";
import { createClient } from "polpo-actors/client";
import { createHandler } from "polpo-actors/server";

/** Rejects `any` too, which is what a broken declaration decays to. */
type Precisely<Actual, Expected> = 0 extends 1 & Actual ? never : Expected;

const policy: Hooks = {
  beforeCreate: ({ task }) => ({ priority: (task.priority satisfies Precisely<typeof task.priority, number>) + 1 }),
  beforeSpawn: async ({ model }) => ({ model: model satisfies Precisely<typeof model, string> }),
  beforeComplete({ task }) {
    if (task.filesCreated.length === 0) return { veto: "Nothing was written." };
  },
};
// @ts-expect-error A veto gives its reason.
({ beforeSpawn: () => ({ veto: true }) }) satisfies Hooks;

const polpo = await createOrchestrator({
  dir: ".",
  hooks: { policy },
  expectationTypes: { named: ({ task, options }) => ({ passed: task.title === options }) },
});
const statuses: string[] = [];
polpo.on("task:transition", ({ to }) => statuses.push(to satisfies Precisely<typeof to, string>));

await polpo.start();
const { allPassed } = await polpo.missions.run({
  name: "library",
  tasks: [{ title: "Create library.txt", expectations: [{ type: "file_exists", paths: ["library.txt"] }] }],
});
const tasks = await polpo.tasks.list();
tasks satisfies Precisely<(typeof tasks)[number], { title: string }[]>;
(await polpo.schedules.list()) satisfies Precisely<Schedule, Schedule[]>;
(await polpo.notifications.list()) satisfies Precisely<Notification, Notification[]>;

const token = "a-token-that-is-long-enough-0123456789";
const server = createServer(createHandler(polpo, { token }).node).listen(0, "127.0.0.1");
await once(server, "listening");
const client = createClient({ url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, token });
const served = (await client.tasks.list()).map(({ status }) => status satisfies Precisely<typeof status, string>);
client.close();
server.close();
await polpo.stop();

const verdict = detectQuestion("Should I use JWT or sessions?");
console.log(
  JSON.stringify({
    allPassed: allPassed satisfies Precisely<typeof allPassed, boolean>,
    statuses,
    served,
    verdict: verdict satisfies Precisely<typeof verdict, "question" | "ambiguous" | "completion">,
    machine: taskMachine.id satisfies Precisely<typeof taskMachine, string>,
  }),
);
