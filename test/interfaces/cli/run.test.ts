import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { cli, cliJson, startCli, startCliOnTerminal } from "../../support/cli.js";
import { call } from "../../support/model-server.js";
import { scriptedProject } from "../../support/project.js";
import { gate } from "../../support/scripts.js";

const DONE = "Done. All of it is implemented.";
const failing = { title: "Broken", expectations: [{ type: "test", command: "echo the-$((6*7))-line; exit 1" }] };
const gated = { title: "Gated", requireApproval: true };

function projectWith(tasks: object[], script: Parameters<typeof scriptedProject>[0] = () => DONE) {
  const files = { "m.json": JSON.stringify({ name: "m", tasks }) };
  return scriptedProject(script, { files, settings: { maxRetries: 0, maxFixAttempts: 0 }, cost: null });
}

/** A project whose model holds its replies until `release`. */
async function heldProject(tasks: object[] = [{ title: "Slow" }]) {
  let release = (): void => {};
  const reply = new Promise<string>((resolve) => {
    release = () => resolve(DONE);
  });
  const project = await projectWith(tasks, () => reply);
  return { cwd: project.dir, release, asked: () => project.server.requests.length };
}

describe("without a terminal", () => {
  it("sums up what is unverified, what failed and why, and what to type", async () => {
    const { dir } = await projectWith([{ title: "Unchecked" }, failing]);
    const { code, stdout } = await cli(["run", "m.json", "--dir", dir]);
    expect(code).toBe(1);
    expect(stdout).toMatch(/unverified.*\n {2}Unchecked/);
    expect(stdout).toMatch(/\nFailed\n[\s\S]*the-42-line/);
    expect(stdout).toContain("cost unknown");
    expect(stdout).toMatch(new RegExp(`polpo mission resume m_\\w+ --dir ${dir}`));
  });

  it("says how to keep a failed mission's work, at its end and when its file starts it over", async () => {
    const second = { title: "Second", dependsOn: "First", expectations: [{ type: "file_exists", paths: ["made"] }] };
    const [begun, held] = [gate(), gate()];
    let isHeld = false;
    const { dir: cwd } = await projectWith([{ title: "First" }, second], async () => {
      if (!isHeld) return DONE;
      begun.open();
      await held.opened;
      return DONE;
    });
    const failed = await cliJson(["run", "m.json"], { cwd });
    const { missionId, tasks } = failed.json;
    expect(failed.stderr).toMatch(new RegExp(`mission resume ${missionId}\\n.*unchanged, does them over`, "s"));

    isHeld = true;
    const again = startCli(["run", "m.json"], { cwd });
    await begun.opened;
    again.child.kill("SIGINT");
    const { stdout } = await again.exited;
    held.open();
    const steps = [...stdout.matchAll(/^ {2}polpo (.*)$/gm)].map(([, line = ""]) => line);
    expect(steps).toEqual([expect.stringMatching(/^mission abort m_/), `mission resume ${missionId}`, "run"]);
    writeFileSync(join(cwd, "made"), "made");
    for (const step of steps) expect(await cli(step.split(" "), { cwd })).toMatchObject({ code: 0 });
    expect((await cliJson(["mission", "show", missionId], { cwd })).json).toMatchObject({
      status: "completed",
      tasks: [{ id: tasks[0].id, usage: tasks[0].usage }, { status: "done" }],
    });
  });

  it("exits 3 over 1, and goes on after the decision", async () => {
    const { dir: cwd } = await projectWith([gated, failing]);
    expect(await cliJson(["run", "m.json"], { cwd })).toMatchObject({ code: 3, json: { status: "active" } });
    const [approval] = (await cliJson(["approval", "list"], { cwd })).json;
    expect((await cli(["approval", "revise", approval.id, "More", "tests"], { cwd })).stdout).toContain("polpo run");
    expect(await cliJson(["run"], { cwd })).toMatchObject({ code: 3, json: { missions: [{ name: "m" }], tasks: [] } });
    await cli(["approval", "approve", "Gated", "--note", "Fine"], { cwd });
    expect((await cliJson(["task", "show", "Gated"], { cwd })).json).toMatchObject({
      status: "done",
      decisions: [{ note: "More tests" }, { note: "Fine" }],
    });
  });

  it("answers only for what was unfinished at the start", async () => {
    const { dir: cwd } = await projectWith([failing]);
    await cli(["run", "m.json"], { cwd });
    await cli(["task", "add", "Loose"], { cwd });
    expect(await cliJson(["run"], { cwd })).toMatchObject({
      code: 0,
      json: { missions: [], tasks: [{ title: "Loose", status: "done" }] },
    });
  });

  it("does not suggest itself for work that waits for an embedder's hooks", async () => {
    const { dir: cwd, open } = await projectWith([]);
    const polpo = await open({ hooks: { audit: { beforeSpawn() {} } } });
    await polpo.tasks.add({ title: "Hooked" });
    await polpo.stop();
    const { code, stdout } = await cli(["run"], { cwd });
    expect(code).toBe(3);
    expect(stdout).toMatch(/to go on: .*audit.*run the program that supplies it\n$/);
    expect(stdout).not.toContain("polpo run");
  });

  it("touches no state for a bad mission", async () => {
    const { dir: cwd, exists } = await projectWith([{ title: "A", assignTo: "nobody" }]);
    expect(await cliJson(["run", "m.json"], { cwd })).toMatchObject({
      code: 2,
      json: { error: { code: "invalid_input" } },
    });
    expect(exists(".polpo/state")).toBe(false);
  });

  it.each([
    ["SIGINT", 130, [], 0],
    ["SIGTERM", 143, ["--keep-runners"], 1],
  ] as const)("on %s prints the report, exits %i, and can go on (%j)", async (signal, code, flags, runs) => {
    const { cwd, release, asked } = await heldProject();
    const run = startCli(["run", "m.json", "--json", ...flags], { cwd });
    await expect.poll(asked).toBe(1);
    run.child.kill(signal);
    const stopped = await run.exited;
    expect(stopped).toMatchObject({ code, stderr: expect.stringContaining("go on: polpo run") });
    expect(JSON.parse(stopped.stdout)).toMatchObject({ status: "active" });
    expect((await cliJson(["status"], { cwd })).json.runs).toHaveLength(runs);
    release();
    expect(await cliJson(["run", "m.json"], { cwd })).toMatchObject({ code: 0, json: { tasks: [{ retries: 0 }] } });
  });

  it("follows a live supervisor, leaves it alone on Ctrl-C, and takes over when it dies", async () => {
    const { cwd, release, asked } = await heldProject();
    const first = startCli(["run", "m.json"], { cwd });
    await expect.poll(asked).toBe(1);
    const [leaver, heir] = [startCli(["run", "m.json"], { cwd }), startCli(["run", "m.json"], { cwd })];
    for (const follower of [leaver, heir]) await expect.poll(follower.stdout).toContain("Following along");
    leaver.child.kill("SIGINT");
    expect((await leaver.exited).code).toBe(130);
    expect((await cliJson(["status"], { cwd })).json.supervisor.pid).toBe(first.child.pid);
    first.child.kill("SIGKILL");
    await expect.poll(heir.stdout).toContain("takes over");
    release();
    expect((await heir.exited).code).toBe(0);
    expect(asked()).toBe(1);
  });

  it("ends on a second Ctrl-C, even while a suspended supervisor holds up the report", async () => {
    const { cwd, asked } = await heldProject();
    const supervisor = startCli(["run", "m.json"], { cwd });
    await expect.poll(asked).toBe(1);
    const follower = startCli(["run"], { cwd });
    await expect.poll(follower.stdout).toContain("Following along");
    supervisor.child.kill("SIGSTOP");
    await expect
      .poll(() => {
        follower.child.kill("SIGINT");
        return follower.child.signalCode;
      })
      .toBe("SIGINT");
  });
});

describe("on a terminal", () => {
  it("shows the work, takes feedback and then the approval, and restores the cursor", async () => {
    const { dir: cwd, server } = await projectWith([gated], ({ turn }) =>
      turn === 0 ? call("write", { path: "new.txt", content: "x" }) : DONE,
    );
    const run = startCliOnTerminal(["run", "m.json"], { cwd, env: { NO_COLOR: "1" } });
    await expect
      .poll(run.stdout)
      .toMatch(/-a1\)[\s\S]*All of it is implemented[\s\S]*created new.txt[\s\S]*\[a\]pprove/);
    run.type("s\rAdd a test\r");
    // The task's row may name the approval before the prompt takes keys.
    await expect.poll(run.stdout).toMatch(/Gated \(\w+-a2\)/);
    run.type("a\r");
    const { code, stdout } = await run.exited;
    expect(code).toBe(0);
    expect(server.requests.at(-1)?.last).toContain("Add a test");
    expect(stdout.lastIndexOf("[?25h")).toBeGreaterThan(stdout.lastIndexOf("[?25l"));
    expect(stdout).not.toMatch(/\[\d+m/);
  });

  it("passes on a typed answer", async () => {
    const { dir: cwd, server } = await projectWith([{ title: "Asks" }], ({ tools, turn }) => {
      if (tools.includes("submit_answer")) return call("submit_answer", { answer: "Unknown", needsHuman: true });
      return turn === 0 ? call("ask", { question: "Which account is ours?" }) : DONE;
    });
    const run = startCliOnTerminal(["run", "m.json"], { cwd });
    await expect.poll(run.stdout).toContain("Type your answer");
    run.type("The blue one\r");
    expect((await run.exited).code).toBe(0);
    expect(server.requests.at(-1)?.last).toContain("The blue one");
  });

  it("exits 3 on later and 130 on Ctrl-C, and drops a prompt that someone else decides", async () => {
    const { dir: cwd } = await projectWith([gated]);
    const prompted = async () => {
      const run = startCliOnTerminal(["run", "m.json"], { cwd });
      await expect.poll(run.stdout).toContain("[a]pprove");
      return run;
    };
    for (const [keys, code] of [
      ["later\r", 3],
      ["\x03", 130],
    ] as const) {
      const run = await prompted();
      run.type(keys);
      expect((await run.exited).code).toBe(code);
    }
    const run = await prompted();
    await cli(["approval", "reject", "Gated", "--reason", "No"], { cwd });
    expect((await run.exited).code).toBe(1);
  });
});
