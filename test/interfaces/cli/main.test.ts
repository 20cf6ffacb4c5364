import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { bin, cliJson } from "../../support/cli.js";
import { tempDir } from "../../support/temp.js";

describe("usage", () => {
  it.each(["--help", "--version"])("%s loads no package, and not the library", (flag) => {
    const dir = tempDir({
      "hooks.mjs": `import { writeSync } from "node:fs";
        export function load(url, context, next) { writeSync(1, "loaded " + url + "\\n"); return next(url, context); }`,
      "register.mjs": `import { register } from "node:module"; register("./hooks.mjs", import.meta.url);
        import fs from "node:fs";
        const read = fs.readFileSync;
        fs.readFileSync = (path, ...rest) => {
          if (/\\.js$/.test(path)) fs.writeSync(1, "loaded " + new URL(path, "file:") + "\\n");
          return read(path, ...rest);
        };`,
    });
    const printed = execFileSync(process.execPath, ["--import", join(dir, "register.mjs"), bin, flag]).toString();
    const loaded = [...printed.matchAll(/^loaded (file:.*)$/gm)].map(([, url]) => readFileSync(new URL(url), "utf8"));
    expect(printed).not.toContain("node_modules");
    expect(loaded.join("")).toContain("commander");
    expect(loaded.join("")).not.toMatch(/ZodError|xstate\.init/);
  });

  it.each([
    [["staus"], "Did you mean status?"],
    [["task", "list", "--statsu"], "Did you mean --status?"],
    [["memory", "shwo"], "Did you mean show?"],
    [["logs"], "polpo task transcript"],
    [["task", "logs", "x"], "polpo task transcript"],
    [["stop"], "unknown command 'stop'\nCtrl-C pauses"],
    [["task"], "Name a command"],
    [["task", "show"], "missing required argument"],
    [["events", "--after", "soon"], "Give a number"],
    [["run", "--replace"], "needs a mission file"],
    [["status", "--dir", ""], "--dir is empty"],
    [["approval", "revise", "x"], "Say what to change"],
    [["approval", "approve", "x", "one", "--note", "two"], "Give the text once"],
  ])("refuses %j with exit code 2, as JSON and on standard error", async (args, message) => {
    expect(await cliJson(args, { cwd: tempDir() })).toMatchObject({
      code: 2,
      json: { error: { code: "invalid_input", message: expect.stringContaining(message) } },
      stderr: expect.stringContaining(message),
    });
  });

  it("points to init outside a project", async () => {
    expect(await cliJson(["status"], { cwd: tempDir() })).toMatchObject({
      code: 2,
      json: { error: { code: "not_initialized" } },
    });
  });
});
