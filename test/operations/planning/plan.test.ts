import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test, vi } from "vitest";
import { parse } from "yaml";
import { missionDraftSchema } from "../../../src/operations/planning/draft.js";
import { describeMachine } from "../../../src/operations/planning/machine.js";
import { planRequest } from "../../../src/operations/planning/request.js";
import { parseMission, readMissionFile } from "../../../src/services/input/mission.js";
import { openFileLedger } from "../../../src/stores/ledger.js";
import { cli, cliJson, startCli } from "../../support/cli.js";
import { awayFromMidnight } from "../../support/day.js";
import { call } from "../../support/model-server.js";
import { apiKey, scriptedProject } from "../../support/project.js";
import { fileTask, gate, never, requestsTo, writesItsFile } from "../../support/scripts.js";

const checked = (title: string, command: string) => ({
  title,
  description: "Do it",
  expectations: [{ type: "test", command }],
});
const suite = [{ type: "test", command: "test -f a.txt" }];
const draft = {
  name: "Add / login",
  expectations: suite,
  tasks: [fileTask("a"), { ...checked("b", "test -f b.txt"), dependsOn: ["a"] }],
};
const submit = (mission: object = draft) => call("submit_mission", mission);
const until = (condition: () => unknown) => vi.waitUntil(condition, { timeout: 20_000 });

test("the model reads the project, and its plan is valid, correctable, booked and not run", async () => {
  const files = {
    "AGENTS.md": "Use tabs.",
    ".polpo/system-context.md": "Be frugal.",
    ".polpo/memory.md": "We use pnpm.",
    "src/app.js": `const key = "${apiKey}";`,
  };
  const project = await scriptedProject(({ turn }) => (turn === 0 ? call("read", { path: "src/app.js" }) : submit()), {
    files,
  });
  const polpo = await project.open();
  const { definition, warnings } = await polpo.missions.plan({ goal: "Add a login", name: "mine" });

  const [first, second] = project.server.requests;
  expect(first).toMatchObject({ model: "brain", tools: ["submit_mission", "read", "glob", "grep", "ls"] });
  expect(first.system).toMatch(/on PATH[\s\S]*\$TMPDIR[\s\S]*Be frugal[\s\S]*We use pnpm[\s\S]*Use tabs/);
  expect(first.first).toMatch(/Add a login[\s\S]*dev: Developer[\s\S]*src/);
  expect(second.last).toBe('const key = "[redacted]";');
  expect(definition.name).toBe("mine");
  expect(definition.tasks.flatMap((task) => task.expectations)).toEqual([
    { type: "file_exists", paths: ["a.txt"], correctable: true },
    { type: "test", command: "test -f b.txt", correctable: true },
  ]);
  expect(definition.expectations).toEqual(suite);
  expect(warnings).toEqual([]);
  expect(await polpo.missions.list()).toEqual([]);
  const { entries } = await openFileLedger(join(project.dir, ".polpo/state")).read();
  expect(entries.map(({ purpose }) => purpose)).toEqual(["plan", "plan"]);
});

test.each([
  [{ ...fileTask("a"), expectations: [] }, '"a" has no check'],
  [checked("a", "echo ok"), "proves nothing"],
  [checked("a", "npm test || true"), "proves nothing"],
  [checked("a", " "), "command"],
  [fileTask("a", { expectations: [{ type: "file_exists", paths: ["."] }] }), "always there"],
  [fileTask("a", { dependsOn: ["z"] }), "unknown task"],
  [fileTask("a", { assignTo: "nobody" }), "unknown agent"],
])("a draft with %j goes back to the model", async (task, words) => {
  const project = await scriptedProject(({ turn }) => submit(turn === 0 ? { name: "m", tasks: [task] } : draft));
  const { definition } = await (await project.open()).missions.plan({ goal: "g" });
  expect(project.server.requests[1].last.split("\n")[0]).toContain(words);
  expect(definition.tasks).toHaveLength(2);
});

test("a model cannot give itself a team, and checks that pass already are pointed out", async () => {
  const team = [{ name: "dev", model: "local:coder", env: ["HOME"] }];
  const project = await scriptedProject(
    () => submit({ name: "m", description: null, team, tasks: [fileTask("a", { assignTo: null, maxRetries: 99 })] }),
    { files: { "a.txt": "" } },
  );
  const { definition, warnings } = await (await project.open()).missions.plan({ goal: "g" });
  expect(JSON.stringify(definition)).not.toMatch(/team|maxRetries/);
  expect(warnings).toEqual([
    expect.stringContaining('"a" is checked only by files that exist already'),
    expect.stringContaining("no check of its own"),
  ]);
});

test("only a plan that a person will read may propose allowTestChanges", async () => {
  const red = { ...checked("a", "! npm test"), allowTestChanges: true };
  const tasks = [{ ...red, expectations: [{ ...red.expectations[0], final: false }] }];
  const project = await scriptedProject(() => submit({ ...draft, tasks }));
  const polpo = await project.open();

  const unread = await polpo.missions.plan({ goal: "g" });
  expect(JSON.stringify([unread.definition, unread.yaml])).not.toContain("allowTestChanges");
  expect(JSON.stringify(project.server.requests[0].body)).not.toContain("allowTestChanges");

  const read = await polpo.missions.plan({ goal: "g", reviewed: true });
  expect(read.definition.tasks).toMatchObject([{ allowTestChanges: true, expectations: [{ final: false }] }]);
  expect(parseMission(parse(read.yaml)).definition).toEqual(read.definition);
  expect(read.warnings).toEqual([expect.stringContaining('"a" may change existing tests')]);
});

test("the mission's own check must be able to fail", () => {
  const schema = missionDraftSchema(["dev"], { reviewed: false });
  const { error } = schema.safeParse({ ...draft, expectations: [{ type: "test", command: "npm test || true" }] });
  expect(error?.message).toContain("The mission has the check");
});

test.each([
  [{ isolation: "none", maxConcurrency: 1 }, /one at a time in the project's own folder/],
  [{ isolation: "none", maxConcurrency: 3 }, /Up to 3 tasks run at the same time in the project's own folder/],
  [{ isolation: "worktree", maxConcurrency: 4 }, /checkout of its own, up to 4.*Nothing installs/],
  [{ isolation: "worktree", maxConcurrency: 4, setup: "npm ci", copyFiles: [".env"] }, /\.env.*`npm ci` prepares it/],
] as const)("with %j the model is told where the agents work", (settings, words) => {
  const notes = { systemContext: "", memory: "", agentsFile: "", listing: "" };
  const sources = { goal: "g", reviewed: false, agents: [], tools: [], ...notes, settings: settings as never };
  expect(planRequest(sources).system).toMatch(words);
});

test.for([
  [{}, {}, /on PATH: [^.]*\bnode\b.*These are not.*may use the network/],
  [{ sandbox: { network: false } }, {}, /Commands and checks have no network/],
  [{}, { sandbox: { network: false } }, /Commands and checks of b have no network/],
  [{ runners: "queue" }, {}, /^Commands run on other machines, whose tools are not known\. Commands may/],
] as const)("with %j and an agent with %j, the model is told of the machine", ([settings, agent, words]) => {
  const config = { settings, agents: [{ name: "a" }, { name: "b", ...agent }] };
  expect(describeMachine(config as never, { PATH: dirname(process.execPath) }, "/")).toMatch(words);
});

test("a model that never drafts a valid mission is an error, and no file is written", async () => {
  const project = await scriptedProject(() => submit({ name: "m", tasks: [checked("a", "true")] }));
  const { code, stderr } = await cli(["mission", "plan", "g"], { cwd: project.dir });
  expect(code).toBe(1);
  expect(stderr).toMatch(/No mission was planned.*3 tries.*proves nothing/);
  expect(readdirSync(project.dir)).toEqual([".polpo"]);
});

test("planning stops at the day's budget, and what it spent counts", async () => {
  await awayFromMidnight();
  const project = await scriptedProject(() => call("ls", {}), { settings: { budget: { tokens: 200 } } });
  const polpo = await project.open();
  const refusal = { code: "conflict", message: expect.stringContaining("240 of 200 tokens") };
  await expect(polpo.missions.plan({ goal: "g" })).rejects.toMatchObject(refusal);
  await expect(polpo.missions.plan({ goal: "g" })).rejects.toMatchObject(refusal);
  expect(project.server.requests).toHaveLength(2);
});

test("the command writes a file that runs, and overwrites none", async () => {
  const project = await scriptedProject((request) => (request.model === "brain" ? submit() : writesItsFile(request)), {
    files: { "add-login.yaml": "mine" },
  });
  const cwd = project.dir;
  for (const out of ["add-login.yaml", "nowhere/plan.yaml", "plan.json"]) {
    expect((await cli(["mission", "plan", "g", "--out", out], { cwd })).code).toBe(2);
  }
  expect(project.server.requests).toEqual([]);

  const { code, stdout } = await cli(["mission", "plan", "g"], { cwd });
  expect(code).toBe(0);
  expect(stdout).toMatch(/b \(after a\)\n +test: test -f b.txt[\s\S]*Run it: polpo run add-login-2.yaml/);
  expect(project.read("add-login.yaml")).toBe("mine");
  expect((await cli(["run", "add-login-2.yaml"], { cwd })).code).toBe(0);
});

test("awkward text survives the file", async () => {
  const description = "```\nkey: 'value' # not a comment\n```\n\t\u001b[31m \u2028 end";
  const tasks = [{ ...checked("1.0", 'grep -q "a: b" x\n  test -f y'), description }, checked("null", "make")];
  const project = await scriptedProject(() => submit({ name: "no", tasks }));
  const { json } = await cliJson(["mission", "plan", "g", "--out", "p.yaml"], { cwd: project.dir });
  expect(readMissionFile(json.file)).toEqual({ definition: json.definition, warnings: [] });
});

test("other commands work while it plans", async () => {
  const { opened, open } = gate();
  const project = await scriptedProject(
    (request) => (request.model === "brain" ? opened.then(() => submit()) : writesItsFile(request)),
    { files: { "m.json": JSON.stringify({ tasks: [fileTask("x")] }) } },
  );
  const polpo = await project.open();
  const planning = polpo.missions.plan({ goal: "g" });
  await until(() => project.server.requests.length);

  expect(await polpo.missions.list()).toEqual([]);
  expect((await cli(["run", "m.json"], { cwd: project.dir })).code).toBe(0);
  open();
  expect((await planning).definition.tasks).toHaveLength(2);
  expect((await polpo.tasks.show({ id: "x" })).usage.tokens).toBe(240);
});

test.each([false, true])("Ctrl-C ends the model's call (supervisor: %s)", async (isSupervised) => {
  const project = await scriptedProject(never);
  if (isSupervised) await (await project.open()).start();
  const { child, exited } = startCli(["mission", "plan", "g"], { cwd: project.dir });
  await until(() => project.server.requests.length);
  child.kill("SIGINT");
  expect(await exited).toMatchObject({ code: 130, stderr: expect.stringContaining("Nothing was written") });
  await until(() => requestsTo(project.server, "brain")[0].closed);
});

test("stop() ends a plan under way", async () => {
  const project = await scriptedProject(never);
  const polpo = await project.open();
  const outcome = polpo.missions.plan({ goal: "g" }).catch((error) => error.code);
  await until(() => project.server.requests.length);
  await polpo.stop();
  expect(await outcome).toBe("aborted");
});
