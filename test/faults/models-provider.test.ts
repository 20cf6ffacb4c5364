// The whole product against a provider that fails.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { openFileLedger } from "../../src/stores/ledger.js";
import { cli } from "../support/cli.js";
import { call, type Reply } from "../support/model-server.js";
import { scriptedProject } from "../support/project.js";
import { dataOf, fileTask, gate, pathOf, requestsTo, titleOf, writesItsFile } from "../support/scripts.js";

const oneTask = { name: "m", tasks: [fileTask("a")] };
/** With no checks, only the provider's failure stands between this task and `done`. */
const unchecked = { name: "m", tasks: [{ title: "a" }] };
const atNoCost = { status: "done", retries: 0, fixAttempts: 0 };
const refusal = (status: number, message: string, headers?: Record<string, string>): Reply => ({
  status,
  headers,
  body: JSON.stringify({ error: { message } }),
});

afterEach(() => vi.unstubAllEnvs());

const outages: [string, Reply, string][] = [
  ["HTTP 500", refusal(500, "The backend is on fire"), "HTTP 500: The backend is on fire"],
  [
    "an HTML page",
    { status: 200, headers: { "content-type": "text/html" }, body: "<html><h1>Log in to the network</h1></html>" },
    "Log in to the network",
  ],
  ["an empty reply", "", "an empty reply"],
];

test("a short outage of any kind costs only time", async () => {
  const left = outages.map(([, reply]) => reply);
  const project = await scriptedProject((request) => left.shift() ?? writesItsFile(request));
  const polpo = await project.open();

  expect((await polpo.missions.run(oneTask)).tasks).toMatchObject([atNoCost]);
  expect(project.server.requests.map(({ turn }) => turn)).toEqual([0, 0, 0, 0, 1]);
  expect(dataOf(polpo.events, "agent:spawned")).toHaveLength(1);
});

test.each(outages)("%s past outageTimeout fails the task in the provider's words", async (_, reply, words) => {
  const project = await scriptedProject(() => reply, { settings: { outageTimeout: 500 } });
  const polpo = await project.open();
  const [task] = (await polpo.missions.run(unchecked)).tasks;

  expect(task).toMatchObject({ status: "failed", retries: 0, failure: { code: "provider_error" } });
  expect(task.failure?.message).toContain(words);
  expect(pathOf(polpo.events)).toEqual(["execution", "failed"]);
  // Without a backoff there would be hundreds. An empty reply is paid for, and gets three tries in each of four turns.
  expect(project.server.requests.length).toBeGreaterThan(1);
  expect(project.server.requests.length).toBeLessThanOrEqual(reply === "" ? 12 : 4);
});

test.each([
  ["a refused key", refusal(401, "Unauthorized"), "SCRIPTED_KEY"],
  ["an unknown model", refusal(404, "The model `coder` does not exist"), 'the model setting "local:coder"'],
])("%s fails the task at once, naming what to fix", async (_, reply, name) => {
  vi.stubEnv("SCRIPTED_KEY", "key-that-the-provider-does-not-know");
  const project = await scriptedProject(() => reply);
  const local = { ...project.config.providers.local, apiKey: "${SCRIPTED_KEY}" };
  const polpo = await project.open({ config: { ...project.config, providers: { local } } });
  const [task] = (await polpo.missions.run(unchecked)).tasks;

  expect(task).toMatchObject({ status: "failed", retries: 0, failure: { code: "provider_error" } });
  expect(task.failure?.message).toContain(name);
  expect(project.server.requests).toHaveLength(1);
});

/** Five agents in mid-request. The first is told to wait; the others get a reply once that wait is stored. */
async function fiveAgentsThrottled(retryAfter: string) {
  const allAsked = gate();
  const laterRequests: number[] = [];
  let asked = 0;
  const project = await scriptedProject(
    async (request) => {
      const place = ++asked;
      if (place === 5) allAsked.open();
      if (place > 5) laterRequests.push(Date.now());
      await allAsked.opened;
      if (place > 1) await storedWait();
      return place === 1 ? refusal(429, "Slow down", { "retry-after": retryAfter }) : writesItsFile(request);
    },
    {
      agents: [{ name: "dev" }, { name: "guest", model: "other:coder" }],
      settings: { maxConcurrency: 6, tickInterval: 100 },
    },
  );
  const ledger = openFileLedger(join(project.dir, ".polpo/state"));
  // Also once it is over: a supervisor that is slow to look may never see a short wait.
  const storedWait = () => vi.waitUntil(() => ledger.providerWait("local", 0), { timeout: 90_000 });
  const { local } = project.config.providers;
  const config = { ...project.config, providers: { local, other: local } };
  writeFileSync(join(project.dir, ".polpo/polpo.json"), JSON.stringify(config));
  const polpo = await project.open();
  const mission = { name: "m", tasks: [..."abcde"].map((title) => fileTask(title)) };
  return { project, polpo, mission, laterRequests, storedWait };
}

test("one Retry-After holds every agent on that provider, is shown, and outlasts a restart", async () => {
  const { project, polpo, mission } = await fiveAgentsThrottled("3000");
  await polpo.start();
  await polpo.missions.execute({ definition: mission });
  await expect.poll(() => dataOf(polpo.events, "provider:throttled")).toMatchObject([{ provider: "local" }]);
  const [{ until }] = dataOf(polpo.events, "provider:throttled");
  const waitingOn = `provider "local" until ${until}: HTTP 429: Slow down`;
  const allWaiting = Array(5).fill({ status: "execution", retries: 0, waitingOn });
  await expect.poll(() => polpo.tasks.list()).toMatchObject(allWaiting);

  await polpo.stop();
  expect(await polpo.runs.list()).toEqual([]);
  const second = await project.open();
  await second.start();
  await expect.poll(() => second.tasks.list()).toMatchObject(allWaiting);
  const { stdout } = await cli(["status", "--dir", project.dir]);
  expect(stdout.split("\n").filter((line) => line.includes(waitingOn))).toHaveLength(5);
  expect(dataOf(second.events, "agent:resumed")).toHaveLength(5);

  const elsewhere = await second.missions.run({ name: "other", tasks: [fileTask("f", { assignTo: "guest" })] });
  expect(elsewhere.allPassed).toBe(true);
  expect(project.server.requests.map(titleOf).sort()).toEqual([..."abcdeff"]);
});

test("when a Retry-After is over, every agent goes on, with no retry spent", async () => {
  const { project, polpo, mission, laterRequests, storedWait } = await fiveAgentsThrottled("2");
  const report = await polpo.missions.run(mission);

  expect(report.tasks).toMatchObject(Array(5).fill(atNoCost));
  const { until } = await storedWait();
  expect(laterRequests.filter((at) => at < until)).toEqual([]);
  expect(project.server.requests).toHaveLength(11);
});

test.each(["stall", "end", "reset"] as const)(
  "a stream broken midway (%s) is requested again, and its half of a call never runs",
  async (cut) => {
    let requests = 0;
    const project = await scriptedProject(
      (request) => {
        // The half that arrives names the file and begins its content.
        const halved = { ...call("write", { path: "half.txt", content: "x".repeat(200) }), cut };
        return ++requests === 1 ? halved : writesItsFile(request);
      },
      { settings: cut === "stall" ? { staleThreshold: "2s" } : {} },
    );
    const polpo = await project.open();

    expect((await polpo.missions.run(oneTask)).tasks).toMatchObject([atNoCost]);
    const [broken, repeated] = project.server.requests;
    expect(repeated.body).toEqual(broken.body);
    expect(project.exists("half.txt")).toBe(false);
    expect(dataOf(polpo.events, "agent:spawned")).toHaveLength(1);
  },
);

test("a call cut off at the output limit never runs, and the model is told", async () => {
  const cutOff = { ...call("write", '{"path":"half.txt","content":"xxx', "Writing it."), finish: "length" };
  const script = [cutOff, call("write", { path: "a.txt", content: "x" })];
  const project = await scriptedProject(({ turn }) => script[turn] ?? "Done.");

  expect((await (await project.open()).missions.run(oneTask)).tasks).toMatchObject([atNoCost]);
  expect(project.server.requests[1].last).toContain("cut off at the output limit");
  expect(project.exists("half.txt")).toBe(false);
});

test.each([
  ["classifier", "Implemented the parser. Want me to add docs too?", ["classify_output"]],
  ["answering model", "Should I use JWT or sessions?", ["submit_answer", "read", "glob", "grep", "ls"]],
])("with the %s down, it is tried again and then a person gets the question", async (_, lastWord, offered) => {
  const project = await scriptedProject(
    ({ model, turn }) => (model === "brain" ? refusal(500, "The backend is on fire") : turn === 0 ? lastWord : "Done."),
    { settings: { outageTimeout: 300 } },
  );
  const polpo = await project.open();
  const running = polpo.missions.run(unchecked);
  await expect.poll(() => polpo.approvals.list()).toMatchObject([{ kind: "question" }]);

  expect((await polpo.approvals.list())[0].reason).toContain("The backend is on fire");
  expect(pathOf(polpo.events)).toEqual(["execution", "clarification", "awaiting_approval"]);
  const tried = requestsTo(project.server, "brain").map(({ tools }) => tools);
  expect(tried.slice(0, 2)).toEqual([offered, offered]);

  await polpo.approvals.approve({ id: "a", note: "Keep it simple." });
  expect((await running).tasks).toMatchObject([atNoCost]);
  expect(requestsTo(project.server, "coder")[1].last).toContain("Keep it simple.");
});
