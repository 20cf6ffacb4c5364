// `npm start`: runs an example mission on a copy of its folder in examples/, through the built command.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { constants, tmpdir } from "node:os";
import { join } from "node:path";
import { Command, Option } from "commander";
import { startScriptedModel } from "./demo/server.mjs";
import { showInBrowser } from "./demo/web.mjs";
import { removeProviderVariables } from "./keyless-env.mjs";
import { root } from "./root.mjs";

const BAD_INPUT = 2;
/** Slow enough to watch the live view, which only a terminal shows. */
const PACE_MS = process.stdout.isTTY ? 900 : 0;
/** Leaves time to open the link. */
const WEB_PACE_MS = 2500;
const bin = join(root, "dist/bin.js");
const polpo = `node ${quote(bin)}`;
const THINGS_TO_TRY = {
  invoices: ["npm test", "npm start", `${polpo} task show "Add sales tax"`, `${polpo} task transcript "Format money"`],
  release: [`${polpo} mission show release`, `${polpo} task show "Write the release notes"`, `${polpo} budget`],
};

const command = new Command("npm start --")
  .description("Runs an example mission on a copy of its folder. Other options go to `polpo run`, or `polpo serve`.")
  .addOption(
    new Option("--example <name>", "a folder in examples/").choices(Object.keys(THINGS_TO_TRY)).default("invoices"),
  )
  .option("--model <provider:id>", "a real model, with its key taken from the environment (default: a scripted one)")
  .option("--base-url <url>", "where that model is served, if it is your own OpenAI-compatible server")
  .option("--serve", "show it in the web UI, until Ctrl-C")
  .allowUnknownOption()
  .allowExcessArguments()
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : BAD_INPUT))
  .parse();
const { example, model, baseUrl, serve } = command.opts();
if (baseUrl !== undefined && model === undefined) command.error("error: --base-url needs --model <provider:id>");
const say = command.args.includes("--json") ? console.error : console.log;

const dir = mkdtempSync(join(tmpdir(), "polpo-example-"));
cpSync(join(root, "examples", example), dir, { recursive: true });
process.exitCode = await (model === undefined ? runScripted() : runReal());
if (process.exitCode === BAD_INPUT) sayHowToGoOn();
else sayWhatToTry();

async function runScripted() {
  say("This example uses a scripted model on loopback: it needs no key and spends nothing.");
  say("The supervisor, the agents' processes, their edits and the tests are all real.");
  say("To use a real model: npm start -- --model provider:id\n");
  const server = await startScriptedModel(serve ? WEB_PACE_MS : PACE_MS);
  try {
    const scripted = { baseUrl: server.baseUrl, models: [{ id: "demo", cost: { input: 0, output: 0 } }] };
    return await runMission("scripted:demo", { scripted }, removeProviderVariables({ ...process.env }));
  } finally {
    await server.close();
  }
}

function runReal() {
  say(`This example uses ${model}, at its provider's usual prices.\n`);
  return runMission(model, baseUrl === undefined ? {} : { [model.split(":")[0]]: { baseUrl } }, process.env);
}

/** Resolves with the command's exit code. */
async function runMission(agentModel, providers, env) {
  const path = join(dir, ".polpo/polpo.json");
  const own = existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : {};
  const agents = (own.agents ?? [{ name: "dev", role: "JavaScript developer" }]).map((agent) => ({
    ...agent,
    model: agentModel,
  }));
  const settings = { ...own.settings, isolation: "worktree" };
  const save = () => writeFileSync(path, `${JSON.stringify({ ...own, agents, providers, settings }, null, 2)}\n`);
  save();
  // A real model is refused without a sandbox. What the scripted one does is known.
  const problem = model === undefined && sandboxProblem(env);
  if (problem) {
    say(`${problem}\nThis example's commands are scripted, so it runs them without a sandbox.\n`);
    settings.sandbox = false;
    save();
  }
  git("init", "--quiet");
  git("add", "--all");
  git("commit", "--quiet", "--message", "Start");
  const verb = serve ? ["serve", "--json", "--port", "0"] : ["run", "mission.yaml"];
  const child = spawn(process.execPath, [bin, ...verb, ...command.args], {
    cwd: dir,
    env,
    stdio: ["inherit", serve ? "pipe" : "inherit", "inherit"],
  });
  // Ctrl-C reaches the command from the terminal. This process only has to outlast it, while it pauses its runners.
  process.on("SIGINT", () => {});
  process.on("SIGTERM", () => child.kill("SIGTERM"));
  const exited = once(child, "exit");
  try {
    if (serve) await showInBrowser(child, dir, say);
  } catch (error) {
    console.error(error.message);
    child.kill("SIGTERM");
    await exited;
    return BAD_INPUT;
  }
  const [code, signal] = await exited;
  return code ?? 128 + constants.signals[signal];
}

function sandboxProblem(env) {
  const { stdout } = spawnSync(process.execPath, [bin, "doctor", "--json"], { cwd: dir, env, encoding: "utf8" });
  return JSON.parse(stdout).findings.find(({ check, status }) => check === "sandbox" && status !== "ok")?.message;
}

function completedMission() {
  const { stdout } = spawnSync(process.execPath, [bin, "mission", "list", "--json"], { cwd: dir, encoding: "utf8" });
  return JSON.parse(stdout).find?.(({ status }) => status === "completed");
}

/** The user's own settings, such as hooks and signing, stay out of the copy. */
function git(...args) {
  const identity = ["-c", "user.name=Polpo example", "-c", "user.email=example@localhost"];
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1" };
  return execFileSync("git", [...identity, ...args], { cwd: dir, env, encoding: "utf8", stdio: "pipe" });
}

function sayHowToGoOn() {
  say(`\nNothing was run. Start the example again, or edit ${join(dir, ".polpo/polpo.json")} and then:\n`);
  say(`  cd ${quote(dir)} && ${polpo} run mission.yaml`);
}

function sayWhatToTry() {
  const completed = process.exitCode === 0 && completedMission();
  say(`\nThe project's copy is in ${dir}.`);
  say(`Commands work in that folder, with \`${polpo}\` in place of \`polpo\`. Things to try:\n`);
  say(`  cd ${quote(dir)}`);
  if (completed) say(`  ${polpo} mission merge ${completed.id}`);
  for (const line of THINGS_TO_TRY[example]) say(`  ${line}`);
  say("  git log --stat");
  say(`  ${polpo} events`);
  if (model === undefined && process.exitCode !== 0) {
    say("\nThe scripted model has ended, so this copy's mission cannot go on. Start the example again for a new one.");
  }
}

function quote(path) {
  return /^[\w./-]+$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`;
}
