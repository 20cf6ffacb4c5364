import { readFileSync } from "node:fs";
import stringWidth from "string-width";
import { describe, expect, it } from "vitest";
import { cli, cliJson, startCliOnTerminal } from "../../support/cli.js";
import { call } from "../../support/model-server.js";
import { scriptedProject } from "../../support/project.js";
import { fileTask, gate, never, writesItsFile } from "../../support/scripts.js";
import { serve } from "../../support/serve.js";
import { KEYS, openTui } from "./terminal.js";

const RESTORED = "\x1b[?25h\x1b[?1049l";

/** A project that this process supervises, and the TUI attached to it. */
async function attached(script: Parameters<typeof scriptedProject>[0], tasks: { title: string }[]) {
  const project = await scriptedProject(script);
  const polpo = await project.open();
  await polpo.start();
  for (const task of tasks) await polpo.tasks.add(task);
  const show = (id: string) => polpo.tasks.show({ id });
  return { ...project, polpo, show, tui: await openTui({ cwd: project.dir }) };
}

describe("tasks", () => {
  it("follows a transcript, says, cancels and retries, and leaves the work running", async () => {
    const held = gate();
    const text = "Red \x1b[31malert\x1b]0;owned\x07 漢字";
    const { tui, show, server } = await attached(
      ({ turn }) => (turn === 0 ? held.opened.then(() => call("ls", {}, text)) : never()),
      [{ title: "Slow" }],
    );
    await tui.sees("1 working");
    // What is said before the first call would be part of that one.
    await expect.poll(() => server.requests).toHaveLength(1);
    tui.type("sUse \x1b[200~tabs\rand quit\x1b[201~\r");
    await tui.sees("The agent will read it");
    held.open();
    await tui.sees("Red alert 漢字");
    await expect.poll(() => server.requests.at(-1)?.last).toContain("Use tabs\nand quit");
    tui.type("c\rc");
    await tui.sees('Cancel "Slow"');
    expect((await show("Slow")).status).toBe("execution");
    tui.type("y");
    await tui.sees("r retry");
    tui.type("ry");
    await tui.sees(/1 working[\s\S]*s say/);
    tui.type("q");
    const { code, stdout } = await tui.exited;
    expect(code).toBe(0);
    expect(stdout).not.toMatch(/\[\d+m|owned/);
    expect(stdout.endsWith(RESTORED)).toBe(true);
    expect((await show("Slow")).status).toBe("execution");
  });

  it("pauses and resumes, shows the diff and the proof, and reopens", async () => {
    const held = gate();
    const { tui, show, server } = await attached(
      (request) => held.opened.then(() => writesItsFile(request)),
      [fileTask("One", { requireApproval: true })],
    );
    await tui.sees("p pause");
    tui.type("py");
    await tui.sees(/1 paused[\s\S]*p resume/);
    held.open();
    tui.type("py");
    await tui.sees("1 for you");
    tui.type("2");
    await tui.sees(/a approve.*d diff/);
    tui.type("d");
    await tui.sees(/^\+x *$/m);
    tui.type("a\r");
    await tui.sees("Nothing waits for you");
    tui.type("1d");
    await tui.sees(/^\+x *$[\s\S]*f follow up/m);
    tui.type("v");
    await tui.sees(/passed file_exists[\s\S]*Proof/);
    tui.type("fMake it y\r");
    await expect.poll(() => server.requests.at(-1)?.last).toContain("Make it y");
    expect((await show("One")).description).toContain("Make it y");
  });

  it("scrolls a long list, says why each waits, and follows a resize", async () => {
    const { tui, polpo } = await attached(never, []);
    await tui.sees("No tasks yet");
    const rest = Array.from({ length: 249 }, (_, at) => ({
      title: `${at} ${"漢字".repeat(30)}`,
      dependsOn: ["First"],
    }));
    const { id } = await polpo.missions.create({ definition: { name: "m", tasks: [{ title: "First" }, ...rest] } });
    await polpo.missions.execute({ id });
    await tui.sees("of 250");
    tui.type(KEYS.end + KEYS.up);
    await tui.sees(/249 of 250[\s\S]*› pending +247 漢字.*waiting on .*First/);
    for (const [columns, rows] of [
      [40, 12],
      [150, 40],
    ]) {
      tui.resize(columns, rows);
      await expect
        .poll(() => [stringWidth(tui.rows()[2]), tui.rows().at(-1)])
        .toEqual([columns, expect.stringContaining("? help")]);
      await expect.poll(() => Math.max(...tui.rows().map((row) => stringWidth(row)))).toBe(columns);
      await tui.sees(/› pending +247/);
    }
    tui.resize(20, 4);
    await tui.sees("Too small");
  });
});

describe("approvals", () => {
  it("decides the one that was read, whatever is typed ahead or decided elsewhere", async () => {
    const tasks = ["One", "Two", "Three"].map((title) => fileTask(title, { requireApproval: true }));
    const { tui, polpo, show } = await attached(writesItsFile, tasks);
    await tui.sees("3 for you");
    tui.type(`${KEYS.home}2${KEYS.home}a\r`);
    await tui.sees(/passed file_exists[\s\S]*a approve {2}s send back {2}r reject/);
    expect(await polpo.approvals.list()).toHaveLength(3);
    const first = /› completion +(\w+)/.exec(tui.screen())?.[1] ?? "";
    tui.type("aFine\ra\r");
    await tui.sees(/2 for you[\s\S]*That one is decided/);
    expect((await show(first)).decisions).toMatchObject([{ verdict: "approved", note: "Fine" }]);

    tui.type(`a\r${KEYS.down}`);
    await tui.sees("a approve");
    const second = /› completion +(\w+)/.exec(tui.screen())?.[1] ?? "";
    tui.type("rNo");
    await tui.sees("> No");
    await polpo.approvals.revise({ id: second, feedback: "Again" });
    await expect.poll(async () => (await show(second)).approval?.id).toMatch(/-a2$/);
    tui.type("\r");
    await tui.sees(/is not pending[\s\S]*> No/);
    expect(await polpo.approvals.list()).toHaveLength(2);
  });

  it("passes on an answer", async () => {
    const { tui, server } = await attached(
      ({ tools, turn }) => {
        if (tools.includes("submit_answer")) return call("submit_answer", { answer: "Unknown", needsHuman: true });
        return turn === 0 ? call("ask", { question: "Which account is ours?" }) : never();
      },
      [{ title: "Asks" }],
    );
    tui.type("2");
    await tui.sees(/Which account is ours[\s\S]*a answer {2}r reject/);
    tui.type("aThe blue onx\x7fe\r");
    await expect.poll(() => server.requests.at(-1)?.last).toContain("The blue one");
  });
});

it("chats, confirms and interrupts", async () => {
  const { tui, show } = await attached(
    ({ model, last }) => {
      if (model === "coder") return never();
      if (last === "Go on") return { text: "Streaming along. ".repeat(40), cut: "stall" };
      return last === "quit 1" ? call("tasks_cancel", { id: "Slow" }) : "Noted.";
    },
    [{ title: "Slow" }],
  );
  tui.type("3quit 1\r");
  await tui.sees(/tasks.cancel[\s\S]*Waits for your "yes"/);
  expect((await show("Slow")).status).not.toBe("failed");
  tui.type("yes\r");
  await tui.sees(/1 cancelled[\s\S]*Enter send/);
  tui.type("Go on\r");
  await tui.sees(/Streaming[\s\S]*Answering/);
  tui.type(KEYS.escape);
  await tui.sees("Interrupted");
});

describe("attaching", () => {
  it("says that nothing supervises, and attaches to what comes", async () => {
    const project = await scriptedProject(writesItsFile);
    await cli(["task", "add", "Later"], { cwd: project.dir });
    const tui = await openTui({ cwd: project.dir, env: { NO_COLOR: "" } });
    await tui.sees(/No supervisor runs.*polpo serve[\s\S]*pending +Later/);
    expect(tui.stdout()).toContain("\x1b[33m");
    const served = await serve(project);
    await tui.sees("1 done");
    expect(tui.screen()).not.toContain("No supervisor");
    await served.stop("SIGKILL");
    await tui.sees("No supervisor runs");
  });

  it("rides out a server's restart, and reports a wrong token as any command does", async () => {
    const project = await scriptedProject(never);
    const { url, token, stop } = await serve(project);
    const refused = await startCliOnTerminal(["tui", "--url", url], { env: { POLPO_TOKEN: "x".repeat(40) } }).exited;
    expect(refused).toMatchObject({ code: 2, stdout: expect.not.stringContaining("[?1049h") });
    const tui = await openTui({ env: { POLPO_TOKEN: token } }, "--url", url);
    await stop();
    await tui.sees("Out of touch");
    await cli(["task", "add", "Meanwhile"], { cwd: project.dir });
    await serve(project, { args: ["--port", new URL(url).port], env: { POLPO_TOKEN: token } });
    await tui.sees("Meanwhile");
    expect(tui.stdout()).not.toContain("\n");
  });

  it("restores the terminal on Ctrl-C, SIGTERM and a fault", async () => {
    const { dir: cwd } = await scriptedProject(never);
    const all = await Promise.all([openTui({ cwd }), openTui({ cwd }), openTui({ cwd })]);
    all[0].type("\x03");
    all[1].signal("SIGTERM");
    all[2].crash();
    const ends = await Promise.all(all.map(({ exited }) => exited));
    expect(ends.map(({ code, stdout }) => [code, stdout.split(RESTORED)[1]])).toEqual([
      [130, ""],
      [143, ""],
      [1, expect.stringContaining("An unforeseen fault")],
    ]);
  });

  it("refuses a pipe and --json", async () => {
    expect(await cli(["tui"])).toMatchObject({ code: 2, stderr: expect.stringContaining("needs a terminal") });
    expect(await cliJson(["tui"])).toMatchObject({ code: 2, json: { error: { code: "invalid_input" } } });
  });
});

it("is bundled with the licences of Ink, React and Yoga", () => {
  const licences = readFileSync(new URL("../../../dist/LICENSES.txt", import.meta.url), "utf8");
  for (const name of ["ink", "react", "yoga-layout"]) expect(licences).toMatch(new RegExp(`^${name} \\d`, "m"));
});
