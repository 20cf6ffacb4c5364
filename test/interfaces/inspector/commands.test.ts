import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { createMachine } from "xstate";
import { stateNodes, toMermaid } from "../../../src/machines/chart.js";
import { missionMachine } from "../../../src/machines/mission.js";
import { supervisorMachine } from "../../../src/machines/supervisor.js";
import { taskMachine } from "../../../src/machines/task/machine.js";
import { cli, cliJson, startCli, startCliOnTerminal } from "../../support/cli.js";
import { scriptedProject } from "../../support/project.js";
import { fileTask, gate, writesItsFile } from "../../support/scripts.js";
import { serve } from "../../support/serve.js";
import { tempDir } from "../../support/temp.js";
import { linkIn, watch } from "./watch.js";

const PATIENT = { timeout: 15_000 };
const files = { "m.json": JSON.stringify({ name: "m", tasks: [fileTask("a")] }) };

test("run --inspect shows the mission to its end, and exits although a viewer hangs", async () => {
  const reply = gate();
  const { dir } = await scriptedProject((request) => reply.opened.then(() => writesItsFile(request)), { files });
  const run = startCli(["run", "m.json", "--inspect", "--json"], { cwd: dir });
  await expect.poll(run.stderr, PATIENT).toContain("hosted by Stately");
  const link = linkIn(run.stderr());
  const { lines } = watch(link);
  const hanging = new WebSocket(link.replace("http:", "ws:"));
  onTestFinished(() => hanging.terminate());
  await once(hanging, "open");
  hanging.pause();
  await expect.poll(lines, PATIENT).toContain("supervisor + task: a");
  reply.open();
  const { code, stdout } = await run.exited;
  expect([code, JSON.parse(stdout).status]).toEqual([0, "completed"]);
  await expect.poll(lines).toContain('mission: m = "completed"');
});

test("serve --inspect gives the link as data, and a run beside it has nothing to show", async () => {
  const project = await scriptedProject(writesItsFile, { files });
  const server = await serve(project, { args: ["--inspect"] });
  const { inspector } = JSON.parse(server.stdout());
  const { lines } = watch(inspector);
  await expect.poll(lines).toContain(" + supervisor");

  const beside = await cli(["run", "m.json", "--inspect"], { cwd: project.dir });
  expect(beside).toMatchObject({ code: 0, stderr: expect.stringContaining("nothing to see") });
  await expect.poll(lines).toContain('task: a = "done"');
  const remote = await cli(["run", "--inspect", "--url", server.url], { env: { POLPO_TOKEN: server.token } });
  expect(remote).toMatchObject({ code: 2, stderr: expect.stringContaining("polpo serve --inspect") });

  const { code, stderr } = await server.stop();
  expect([code, linkIn(stderr)]).toEqual([0, inspector]);
  expect(stderr).not.toContain(server.token);
});

test("a command that fails after the relay has opened still exits", async () => {
  expect(await cli(["run", "--inspect"], { cwd: tempDir({}) })).toMatchObject({ code: 2 });
});

test("on a terminal, serve prints the web UI's link", async () => {
  const { dir } = await scriptedProject(writesItsFile);
  const env = { POLPO_TOKEN: "a-token-with+and&in-it" };
  const { stdout, type, exited } = startCliOnTerminal(["serve", "--port", "0"], { cwd: dir, env });
  await expect.poll(stdout, PATIENT).toMatch(/Web UI: http:\/\/127.0.0.1:\d+\/#token=a-token-with%2Band%26in-it\s/);
  type("\x03");
  await exited;
});

test.each([taskMachine, missionMachine, supervisorMachine])("machine $id needs no project", async (machine) => {
  const options = { cwd: tempDir({}) };
  expect((await cli(["machine", machine.id], options)).stdout).toBe(`${toMermaid(machine)}\n`);
  const rebuilt = createMachine(JSON.parse((await cli(["machine", machine.id, "--format", "json"], options)).stdout));
  expect(stateNodes(rebuilt.root).map(({ id }) => id)).toEqual(stateNodes(machine.root).map(({ id }) => id));
  expect(toMermaid(rebuilt)).toBe(toMermaid(machine));
});

test("machine prints only JSON under --json, and names the choices when it is given another", async () => {
  expect((await cliJson(["machine"])).json.id).toBe("task");
  expect((await cliJson(["machine", "--format", "mermaid"])).json).toEqual({ mermaid: toMermaid(taskMachine) });
  expect(await cli(["machine", "toString"])).toMatchObject({ code: 2, stderr: expect.stringContaining("supervisor") });
  expect(await cli(["machine", "--format", "svg"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("mermaid"),
  });
});
