import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { expect, onTestFinished, test } from "vitest";
import { runCommand } from "../../../src/lib/processes/command.js";
import { isAlive } from "../../../src/lib/processes/identity.js";
import type { ProcessId } from "../../../src/lib/processes/process-id.js";
import { reapScope } from "../../../src/lib/processes/scope.js";
import { commandOptions, processIn, startBystander } from "./helpers.js";

const linger = (name: string): string => `sh -c 'echo $$ > ${name}; exec sleep 300'`;
const daemon = (name: string, options: string): string =>
  `"${process.execPath}" -e 'const c = child_process.spawn("/bin/sleep", ["300"], { stdio: "ignore", ${options} }); c.unref(); fs.writeFileSync("${name}", c.pid + "\\n")'`;

const ESCAPEES = {
  deaf: `(trap '' TERM; ${linger("deaf")} &)`,
  regrouped: `(set -m; ${linger("regrouped")} &)`,
  detached: daemon("detached", "detached: true"),
  bare: daemon("bare", "env: {}"),
  // Where there is no setsid(1), as on macOS, this one only clears its environment.
  hidden: `(env -i $(command -v setsid) /bin/${linger("hidden")} &)`,
};
const START_ESCAPEES = `${Object.values(ESCAPEES).join("\n")}\n`;
const escapeesIn = (dir: string): Promise<ProcessId[]> =>
  Promise.all(Object.keys(ESCAPEES).map((name) => processIn(dir, name)));

test("background processes outlive their command, and end with the scope", async () => {
  const bystander = startBystander();
  const options = commandOptions(START_ESCAPEES);
  expect((await runCommand(options)).exitCode).toBe(0);
  const escapees = await escapeesIn(options.cwd);
  await reapScope(options.scopeDir);
  expect([...escapees, bystander].filter(isAlive)).toEqual([bystander]);
  expect(readdirSync(options.scopeDir)).toEqual([]);
});

test("an orphan with no marker at all is found by the session that it was left in", async () => {
  const options = commandOptions(`exec 23>&-; ${ESCAPEES.bare}`);
  await runCommand(options);
  const orphan = await processIn(options.cwd, "bare");
  await reapScope(options.scopeDir);
  expect(isAlive(orphan)).toBe(false);
});

test("an abort ends that command's processes, and no other command's", async () => {
  const options = commandOptions(`${linger("server")} &`);
  await runCommand(options);
  const server = await processIn(options.cwd, "server");
  const abort = new AbortController();
  const running = runCommand({ ...options, command: `${START_ESCAPEES}sleep 300`, signal: abort.signal });
  const escapees = await escapeesIn(options.cwd);
  abort.abort();
  expect((await running).aborted).toBe(true);
  expect([...escapees, server].filter(isAlive)).toEqual([server]);
});

test("another process reaps the scope after its owner was killed", async () => {
  const options = commandOptions(`${START_ESCAPEES}sleep 300`);
  const outfile = join(options.cwd, "owner.cjs");
  const contents = `import { runCommand } from "./src/lib/processes/command.js";
    import { createRedactor } from "./src/lib/redact.js";
    runCommand({ ...${JSON.stringify(options)}, redactor: createRedactor([]) });`;
  buildSync({ stdin: { contents, resolveDir: process.cwd() }, bundle: true, platform: "node", outfile });
  const owner = spawn(process.execPath, [outfile], { stdio: "ignore" });
  onTestFinished(() => void owner.kill("SIGKILL"));
  const escapees = await escapeesIn(options.cwd);
  owner.kill("SIGKILL");
  await once(owner, "exit");
  await reapScope(options.scopeDir);
  expect(escapees.filter(isAlive)).toEqual([]);
});

test("a nested scope's processes end with the outer one", async () => {
  const outer = commandOptions('printf %s "$POLPO_SCOPES"');
  const markers = (await runCommand(outer)).output;
  const inner = commandOptions(ESCAPEES.detached, { env: { ...outer.env, POLPO_SCOPES: markers } });
  await runCommand(inner);
  const escapee = await processIn(inner.cwd, "detached");
  await reapScope(outer.scopeDir);
  expect(isAlive(escapee)).toBe(false);
});

test("a recorded pid that now leads another program's group is left alone", async () => {
  const bystander = startBystander();
  const { scopeDir } = commandOptions("");
  mkdirSync(scopeDir);
  writeFileSync(join(scopeDir, `${randomUUID()}.pids`), `${bystander.pid} some other time\n${bystander.pid}`);
  await reapScope(scopeDir);
  expect(isAlive(bystander)).toBe(true);
});

test("a command whose start was never recorded is found by its marker, beside a later one that was", async () => {
  const options = commandOptions(`${linger("early")} & sleep 0.05`);
  await runCommand(options);
  const early = await processIn(options.cwd, "early");
  for (const name of readdirSync(options.scopeDir)) writeFileSync(join(options.scopeDir, name), "");
  await runCommand({ ...options, command: "sleep 0.05" });
  await reapScope(options.scopeDir);
  expect(isAlive(early)).toBe(false);
});

test("a scope that ran nothing needs no folder", async () => {
  const { scopeDir } = commandOptions("");
  await reapScope(scopeDir);
  expect(existsSync(scopeDir)).toBe(false);
});
