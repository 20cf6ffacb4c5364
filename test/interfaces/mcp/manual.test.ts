import { execFile } from "node:child_process";
import { readFileSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { bin } from "../../support/cli.js";
import { call } from "../../support/model-server.js";
import { scriptedProject } from "../../support/project.js";

const root = fileURLToPath(new URL("../../..", import.meta.url));

test("the manual's client runs its mission", async () => {
  const example = /```js\n(.*?)```/s.exec(readFileSync(join(root, "docs/mcp.md"), "utf8"))?.[1] ?? "";
  const write = call("write", { path: "hello.txt", content: "hi" });
  const { dir } = await scriptedProject(({ turn }) => (turn === 0 ? write : "Wrote it."), {
    files: { "example.mjs": example },
  });
  symlinkSync(join(root, "node_modules"), join(dir, "node_modules"));
  symlinkSync(bin, join(dir, "polpo"));
  const env = { ...process.env, PATH: `${dir}${delimiter}${process.env.PATH}` };
  const { stdout } = await promisify(execFile)(process.execPath, ["example.mjs"], { cwd: dir, env });
  expect(stdout).toBe("completed\n");
});
