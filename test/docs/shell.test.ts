import { execFileSync } from "node:child_process";
import { parseArgs } from "node:util";
import { expect, onTestFinished, test, vi } from "vitest";
import type { Orchestrator } from "../../src/index.js";
import { createHandler } from "../../src/server.js";
import { initRepository } from "../support/git.js";
import { type ProjectOptions, type ScriptedProject, scriptedProject } from "../support/project.js";
import { fileTask } from "../support/scripts.js";
import { checkScript, commandsOf, parseCommand, runCommand, TOKEN } from "./command-line.js";
import { blocksIn, LANGUAGES, pagesWith, WALKTHROUGH } from "./manual.js";
import { obliging } from "./model.js";

/** What a page takes for granted. Any other has a project with one agent and a `mission.yaml`. */
interface Scene extends ProjectOptions {
  prepare?(project: ScriptedProject): Promise<unknown>;
}

const mission = JSON.stringify({ name: "auth", tasks: [{ ...fileTask("login"), title: "Add login" }] });
const yamlOf = (page: string) => blocksIn(["yaml"], page)[0].code;
const gated = { approvalGates: [{ name: "held", before: "start", when: [{ field: "sideEffects", value: true }] }] };

const SCENES: Record<string, Scene> = {
  "docs/models.md": {
    // The first of the agent's two calls passes this cap.
    files: { "auth.yaml": `${yamlOf("docs/models.md").replace("200000", "100")}    description: Write login.txt` },
    prepare: ({ dir }) => runCommand(["run", "auth.yaml"], dir),
  },
  "docs/isolation.md": {
    settings: { ...gated, isolation: "worktree" },
    prepare: async ({ dir }) => initRepository(dir),
  },
  "docs/automation.md": { files: { "nightly.yaml": yamlOf("docs/automation.md") } },
  "docs/shipping.md": { settings: { isolation: "worktree" }, prepare: async ({ dir }) => initRepository(dir) },
  "docs/steering.md": {
    settings: gated,
    files: {
      "auth.yaml": JSON.stringify({
        name: "auth",
        tasks: [fileTask("API"), fileTask("Docs", { requireApproval: true })],
      }),
    },
    prepare: ({ dir }) => runCommand(["run", "auth.yaml"], dir),
  },
  "docs/tasks.md": { settings: gated },
};

const pages = pagesWith(LANGUAGES.shell).filter((page) => !WALKTHROUGH.includes(page));

test.each(pages)("the commands of %s work", async (page) => {
  const { prepare, files, ...options } = SCENES[page] ?? {};
  const project = await scriptedProject(obliging, { ...options, files: { "mission.yaml": mission, ...files } });
  await prepare?.(project);
  onTestFinished(() => void vi.unstubAllEnvs());

  let piped = "";
  for (const words of blocksIn(LANGUAGES.shell, page).flatMap(({ code }) => commandsOf(code))) {
    const [program, ...args] = words[0] === "npx" && words[1] === "polpo" ? words.slice(1) : words;
    if (program === "polpo") piped = await polpo(args, project);
    else if (program === "curl") await curl(args, project);
    else if (program === "git") git(args, project.dir, piped);
    else checkScript(program, args);
  }
});

async function polpo(args: string[], project: ScriptedProject): Promise<string> {
  const given = await parseCommand(args);
  expect(given.command).not.toBe("");
  if (needsPersonOrNetwork(given)) return "";
  if (/^approval (approve|reject)/.test(given.command)) await haveWaiting(String(given.id), project);
  if (given.command === "task diff") await haveDone(String(given.id), project);
  if (given.since === "feedback")
    await (await project.open()).tasks.reopen({ id: String(given.id), text: "Add more." });
  for (const name of (given.env as string[] | undefined) ?? []) vi.stubEnv(name, "a-value-to-be-granted");
  const { code, stdout, stderr } = await runCommand(args, project.dir);
  expect(code, `polpo ${args.join(" ")}\n${stdout}${stderr}`).toBe(0);
  return stdout;
}

/** A person types in these, or stops them, or they reach another machine. */
function needsPersonOrNetwork({ command, stay, url, to, message, yes }: Record<string, unknown>): boolean {
  if (command === "do") return !yes;
  if (command === "chat") return String(message) === "";
  return Boolean(
    ["serve", "tui", "mcp", "worker", "notification test"].includes(`${command}`) || stay || url || to === "postgres",
  );
}

async function haveWaiting(title: string, project: ScriptedProject): Promise<void> {
  const polpo = await project.open();
  const waiting = async () => (await polpo.approvals.list()).filter((approval) => approval.title === title);
  if ((await waiting()).length > 0) return;
  await cancelPending(polpo);
  await polpo.tasks.add({ title, sideEffects: true });
  await polpo.start();
  await expect.poll(waiting).toHaveLength(1);
  await polpo.stop();
}

async function haveDone(title: string, project: ScriptedProject): Promise<void> {
  const polpo = await project.open();
  if ((await polpo.tasks.show({ id: title })).status === "done") return;
  await cancelPending(polpo);
  await polpo.missions.run({ name: "earlier", tasks: [{ ...fileTask("work"), title }] });
}

/** What earlier lines queued would otherwise run too. */
async function cancelPending(polpo: Orchestrator): Promise<void> {
  for (const { id } of await polpo.tasks.list({ status: "pending" })) await polpo.tasks.cancel({ id });
}

/** Hands the request to the real routes, since the port that the pages name may be taken. */
async function curl(args: string[], project: ScriptedProject): Promise<void> {
  const [flag, text] = ["boolean", "string"].map((type) => ({ type })) as [{ type: "boolean" }, { type: "string" }];
  const options = { s: flag, N: flag, H: text, X: text, d: text };
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  const headers = new Headers(values.H ? [values.H.split(": ") as [string, string]] : []);
  if (values.d) headers.set("content-type", "application/x-www-form-urlencoded");
  const method = values.X ?? (values.d ? "POST" : "GET");
  const handler = createHandler(await project.open(), { token: TOKEN });
  const response = await handler(new Request(positionals[0], { method, headers, body: values.d }));
  handler.close();
  expect(response.ok, `curl ${args.join(" ")}\n${await response.text()}`).toBe(true);
}

function git(args: string[], cwd: string, input: string): void {
  expect(["apply", "diff", "log", "merge", "status"], "only what stays in the folder is run").toContain(args[0]);
  execFileSync("git", args, { cwd, input, stdio: "pipe" });
}
