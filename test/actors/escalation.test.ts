import { expect, test } from "vitest";
import { call } from "../support/model-server.js";
import { dataOf, fileTask, never, requestsTo, writesItsFile } from "../support/scripts.js";
import { idles, outcomes, unattended } from "./unattended.js";

const agents = [{ name: "dev" }, { name: "senior" }];
const [rewrite, human] = [{ action: "rewrite" }, { action: "human" }];

test("goes down the chain to a person, with each event once across restarts", async () => {
  let calls = 0;
  const rig = await unattended(
    {
      coder: (request) => (JSON.stringify(request.messages).includes("Use write") ? writesItsFile : idles)(request),
      brain: () => (calls++ ? call("rewrite_task", { description: "Clearer" }) : never()),
    },
    { agents, settings: { escalationPolicy: { steps: [{ action: "fallback", agent: "senior" }, rewrite, human] } } },
  );
  await rig.launch([fileTask("a")]);
  await expect.poll(() => calls).toBe(1);
  await rig.restart();
  expect(await rig.approval()).toMatchObject({ kind: "escalation" });
  await rig.restart(() => rig.polpo.approvals.approve({ id: "a", note: "Use write" }));

  expect(outcomes(await rig.ended())).toEqual(["done"]);
  expect(await rig.story(/^escalation|maxRetries/)).toEqual([
    "task:maxRetries a",
    ...Array(3).fill("escalation:triggered a"),
    "escalation:human a",
    "escalation:resolved a",
  ]);
  const spawned = dataOf(await rig.polpo.events.list(), "agent:spawned");
  expect(spawned.map(({ agentName }) => agentName)).toEqual(["dev", "senior", "senior", "senior"]);
  expect(await rig.task("a")).toMatchObject({ description: "Clearer", escalationSteps: 3 });
});

test("a task's own policy replaces the project's, and a provider's refusal skips the rewrite", async () => {
  const rig = await unattended(
    { coder: (request) => (request.model === "coder" ? { status: 401 } : writesItsFile(request)) },
    { settings: { escalationPolicy: { steps: [human] } } },
  );
  await rig.launch([
    fileTask("a", { retryPolicy: { steps: [rewrite, { action: "fallback", model: "local:brain" }] } }),
  ]);

  expect(outcomes(await rig.ended())).toEqual(["done"]);
  expect(dataOf(rig.polpo.events, "escalation:triggered")).toMatchObject([{ step: 2, action: "fallback" }]);
  expect(requestsTo(rig.server, "brain")).toHaveLength(2);
});

test("fails when the chain ends with a rewrite that the model does not give", async () => {
  const rig = await unattended({ brain: () => ({ status: 400 }) });
  await rig.launch([fileTask("a", { retryPolicy: { steps: [rewrite] } })]);
  expect(outcomes(await rig.ended())).toEqual(["checks_failed"]);
  expect(dataOf(rig.polpo.events, "escalation:resolved")).toMatchObject([{ step: 1, outcome: "failed" }]);
});
