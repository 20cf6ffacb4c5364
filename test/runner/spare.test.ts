import { execFile } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test, vi } from "vitest";
import { compileSource } from "../../scripts/source.mjs";
import { projectPaths } from "../../src/domain/config/paths.js";
import { identify } from "../../src/lib/processes/identity.js";
import { createSpare } from "../../src/runner/spare.js";
import { tempDir } from "../support/temp.js";
import { project, until } from "./harness.js";

/** Each runner notes its pid in a file, and greets on its standard error. */
function census() {
  const dir = tempDir({
    pids: "",
    "note.cjs": `require("fs").appendFileSync(__dirname + "/pids", process.pid + "\\n"); console.error("I am", process.pid);`,
  });
  const pids = () => fs.readFileSync(join(dir, "pids"), "utf8").split("\n").slice(0, -1).map(Number);
  return {
    env: { NODE_OPTIONS: `--require ${join(dir, "note.cjs")}` },
    pids,
    nth: (count: number) => until(() => pids().length >= count).then(() => pids()[count - 1] ?? 0),
  };
}

test("a spare is kept only while runs are expected, takes the next, and is replaced if dead or of another kind", async () => {
  const { env, pids, nth } = census();
  const p = await project(["Done."], { env });
  onTestFinished(p.launcher.close);
  await p.run();
  expect(fs.readdirSync(p.paths.tmp)).toEqual([]);

  p.launcher.expect?.(3);
  const spare = await nth(2);
  const second = await p.start({ sessionId: "t-s2" });
  expect(second.runner.pid).toBe(spare);
  expect((await second.result()).outcome.kind).toBe("finished");
  expect(await p.launcher.stderrTail(second.runId)).toBe(`I am ${spare}`);

  process.kill(await nth(3), "SIGKILL");
  expect((await p.run()).outcome.kind).toBe("finished");
  const unfit = await nth(5);
  const other = await p.start({ model: { ...p.model, api: "anthropic-messages" } });
  expect(other.runner.pid).not.toBe(unfit);
  await other.result();

  await nth(7);
  await p.launcher.close();
  expect(pids().filter(identify)).toEqual([]);
  expect(fs.readdirSync(p.paths.tmp)).toEqual([]);
  expect(p.requests).toHaveLength(2);
});

test("a spare ends after idling", async () => {
  const paths = projectPaths(tempDir({ ".polpo/tmp/.keep": "" }));
  const spare = createSpare(paths, 600_000);
  onTestFinished(spare.dismiss);
  const timers = vi.spyOn(globalThis, "setTimeout");
  spare.fill({ api: "", hasMcp: false, env: {} });
  const idleOut = timers.mock.calls.find(([, ms]) => ms === 600_000)?.[0];
  timers.mockRestore();
  await expect.poll(() => fs.readdirSync(paths.tmp)).toHaveLength(2);
  idleOut?.();
  await expect.poll(() => fs.readdirSync(paths.tmp)).toHaveLength(1);
});

test("a spare keeps no process alive, and tidies up when its supervisor is gone", async () => {
  const { env, nth } = census();
  const paths = projectPaths(tempDir({ ".polpo/tmp/.keep": "" }));
  const kind = JSON.stringify({ api: "openai-completions", hasMcp: false, env });
  const script = `(await import("${compileSource("runner/spare.ts")}")).createSpare(${JSON.stringify(paths)}).fill(${kind})`;
  await promisify(execFile)(process.execPath, ["--input-type=module", "-e", script]);
  const spare = await nth(1);
  await until(() => !identify(spare));
  expect(fs.readdirSync(paths.tmp)).toEqual([".keep"]);
});
