import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { sandboxProblem } from "../../../../src/lib/processes/sandbox/probe.js";
import { createTempFolder } from "../../../../src/lib/processes/temp-files.js";
import { tempDir } from "../../../support/temp.js";

test("a trial removes what a killed one left, and spares one that is under way", async () => {
  const temp = tempDir();
  const live = `polpo-trial-${process.pid}-a`;
  mkdirSync(join(temp, live));
  const privateFolder = createTempFolder(join(temp, `polpo-trial-${spawnSync("true").pid}-b`));
  vi.stubEnv("TMPDIR", temp);
  onTestFinished(() => void vi.unstubAllEnvs());
  await sandboxProblem();
  expect(readdirSync(temp)).toEqual([live]);
  expect(existsSync(privateFolder)).toBe(false);
});
