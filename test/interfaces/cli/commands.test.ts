import { join } from "node:path";
import { expect, it } from "vitest";
import { cli, cliJson, startCli } from "../../support/cli.js";
import { scriptedProject } from "../../support/project.js";

const finished = () => "Done. All of it is implemented.";

it("finds the project upward or by --dir at any level, and passes on a task's options", async () => {
  const { dir } = await scriptedProject(finished, { files: { "deep/down/file": "" } });
  const options = ["--test", "a", "--test", "b", "--file-exists", "c", "--priority", "-2", "--description", "--json"];
  const added = await cli(["--dir", dir, "task", "add", "One", ...options]);
  expect(added.stdout).toContain(`the work waits. To start it: polpo run --dir ${dir}`);
  expect((await cliJson(["task", "show", "One"], { cwd: join(dir, "deep/down") })).json).toMatchObject({
    priority: -2,
    description: "--json",
    expectations: [{ paths: ["c"] }, { command: "a" }, { command: "b" }],
  });
  const cancelled = await cli(["task", "--json", "--dir", dir, "cancel", "One"]);
  expect(JSON.parse(cancelled.stdout)).toMatchObject({ failure: { code: "cancelled" } });
  expect(await cliJson(["task", "show", "Two", "--dir", dir])).toMatchObject({
    code: 2,
    json: { error: { code: "not_found" } },
  });
});

it("shows escapes from a model and from a check as text", async () => {
  const { dir: cwd } = await scriptedProject(() => "Done.\x1b]0;title\x07\x1b[2J\x9b31m It is implemented.", {
    settings: { maxRetries: 0, maxFixAttempts: 0 },
  });
  await cli(["task", "add", "One", "--script", "printf 'bad\\033[2J\\010'; exit 1"], { cwd });
  for (const args of [["run"], ["task", "show", "One"], ["task", "transcript", "One", "--follow"]]) {
    const { stdout } = await cli(args, { cwd });
    expect(stdout).toMatch(/bad|It is implemented/);
    expect(stdout).not.toMatch(/(?![\n\t])\p{Cc}/u);
  }
});

it("takes a draft through to deletion, prints every page of events, and is quiet when the reader leaves", async () => {
  const tasks = Array.from({ length: 510 }, (_, index) => ({ title: `Task ${index}` }));
  const { dir: cwd } = await scriptedProject(finished, {
    files: { "big.json": JSON.stringify({ name: "big", tasks }) },
  });
  expect((await cliJson(["mission", "create", "big.json"], { cwd })).json.status).toBe("draft");
  expect((await cli(["mission", "execute", "big"], { cwd })).stdout).toContain("polpo run");
  expect((await cliJson(["task", "list"], { cwd })).json).toHaveLength(510);

  const cut = startCli(["events", "--follow"], { cwd });
  cut.child.stdout.destroy();
  expect(await cut.exited).toMatchObject({ code: 0, stderr: "" });

  const following = startCli(["events", "--follow", "--type", "mission:*", "--after", "500"], { cwd });
  expect((await cliJson(["mission", "abort", "big"], { cwd })).json.status).toBe("cancelled");
  await expect.poll(following.stdout).toContain('"type":"mission:completed"');
  expect(following.stdout()).not.toMatch(/task:|mission:saved/);
  following.child.kill();

  const events = (await cli(["events"], { cwd })).stdout
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(events.length).toBeGreaterThan(1000);
  expect(events.map(({ seq }) => seq)).toEqual(events.map((_, index) => index + 1));

  expect((await cli(["mission", "delete", "big"], { cwd })).stdout).toContain('Deleted "big"');
});

it("reads and writes memory", async () => {
  const { dir: cwd, read } = await scriptedProject(finished);
  await cli(["memory", "--agent", "dev", "add", "Use", "tabs"], { cwd });
  await cli(["memory", "set", "--system", "-"], { cwd, input: "Be brief.\n" });
  expect((await cli(["memory", "--agent", "dev"], { cwd })).stdout).toBe("- Use tabs\n");
  expect(read(".polpo/system-context.md")).toBe("Be brief.\n");
});
