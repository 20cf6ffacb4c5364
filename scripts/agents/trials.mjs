// The part of `npm run test:agents` that runs in the network namespace. docs/acp.md reports its results.
import fs from "node:fs";
import { networkInterfaces, tmpdir } from "node:os";
import { join } from "node:path";
import { AGENTS } from "./agents.mjs";
import { startModel } from "./model.mjs";
import { createProject } from "./project.mjs";
import { look, work } from "./scenarios.mjs";

const SCENARIOS = [
  [work, "key"],
  [look, "login"],
];

if (Object.keys(networkInterfaces()).join() !== "lo") throw new Error("It must run with no network but loopback.");
const { names, only, keep, ...installed } = JSON.parse(process.argv[2]);
const scratch = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "polpo-agents-")));
const columns = {};
const failures = [];

for (const name of names) {
  const agent = AGENTS[name];
  columns[name] = { Version: agent.version };
  for (const [scenario, signIn] of SCENARIOS.filter(([one]) => !only || one.name === only)) {
    const top = join(scratch, `${name}-${scenario.name}`);
    const trial = { name, agent, model: await startModel(name, agent), ...installed };
    const seen = await scenario(createProject(top, trial, signIn), trial).catch((error) => ({
      [error.message.replace(/\s+/g, " ")]: false,
    }));
    await trial.model.stop();
    fs.writeFileSync(join(top, "requests.json"), JSON.stringify(trial.model.requests, null, 1));
    const failed = Object.keys(seen).filter((row) => !seen[row]);
    failures.push(...failed.map((row) => `${name}: ${row}`));
    console.log(`${name}, ${scenario.name}: ${failed.length > 0 ? `FAILED: ${failed.join("; ")}` : "ok"}`);
    Object.assign(columns[name], seen);
  }
}

const rows = [...new Set(Object.values(columns).flatMap(Object.keys))];
const cell = (value) => (typeof value === "string" ? value : value ? "yes" : "NO");
const table = [
  ["", ...names],
  ["---", ...names.map(() => "---")],
  ...rows.map((row) => [row, ...names.map((name) => cell(columns[name][row]))]),
];
console.log(`\n${table.map((cells) => `| ${cells.join(" | ")} |`).join("\n")}`);
if (keep || failures.length > 0) console.log(`\nThe projects, with commands.log and requests.json, are in ${scratch}`);
else fs.rmSync(scratch, { recursive: true, force: true });
process.exitCode = failures.length > 0 ? 1 : 0;
