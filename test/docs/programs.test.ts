import { once } from "node:events";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { transform } from "esbuild";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { createHandler } from "../../src/server.js";
import { type ScriptedProject, scriptedProject } from "../support/project.js";
import { tempDir } from "../support/temp.js";
import { TOKEN } from "./command-line.js";
import { blocksIn, LANGUAGES, pagesWith, root } from "./manual.js";
import { CHAT_REPLY, obliging } from "./model.js";

interface Program {
  prints: RegExp;
  /** Run after an example that would go on for ever, to see that it works and to end it. */
  ending?: string;
}

/** A page's blocks run in order, as one program. One that imports something begins the next. */
const PROGRAMS: Record<string, Program[]> = {
  "README.md": [{ prints: /^completed \{.*tokens: \d+/s }],
  "docs/scaling.md": [
    { prints: /pid: \d+/, ending: "console.log((await polpo.status.show()).supervisor); await polpo.stop()" },
  ],
  "docs/missions.md": [{ prints: /^name: login$/m }],
  "docs/library.md": [{ prints: / done\ncompleted$/ }, { prints: /^completed$/ }],
  "docs/server.md": [
    { prints: / done\ncompleted\n.*assistant Done\..*\n\w+$/s },
    {
      prints: /^200$/,
      ending: `await new Promise((resolve) => server.once("listening", resolve));
        const headers = { authorization: "Bearer ${TOKEN}" };
        const reply = await fetch(\`http://127.0.0.1:\${server.address().port}/polpo/api/v1/tasks\`, { headers });
        console.log(reply.status); server.close(); server.closeAllConnections(); await polpo.stop()`,
    },
  ],
  "docs/watching.md": [
    { prints: new RegExp(`^${CHAT_REPLY}\\w+ \\[\\]`) },
    { prints: new RegExp(`^${CHAT_REPLY}$`) },
    { prints: /^task: Say hello \(\w+\) "done"$/m },
  ],
};

test("every program is run", () => {
  const found = pagesWith(LANGUAGES.programs).map((page) => [page, programsOf(page).length]);
  const run = Object.entries(PROGRAMS).map(([page, programs]) => [page, programs.length]);
  expect(Object.fromEntries(found)).toEqual(Object.fromEntries(run));
});

const cases = Object.entries(PROGRAMS).flatMap(([page, all]) => all.map((program, at) => ({ page, at, ...program })));

test.each(cases)("$page: a program runs, and ends", async ({ page, at, prints, ending = "" }) => {
  const project = await scriptedProject(obliging, { files: { "package.json": '{"scripts": {"test": "true"}}' } });
  // Port 0 takes a free one.
  const source = programsOf(page)[at].replace(/\.listen\(\d+/, ".listen(0");
  const { code } = await transform(`${source}\n${ending}`, { loader: "ts" });
  writeFileSync(join(project.dir, "example.mjs"), code);
  install(project.dir);
  const env = { POLPO_TOKEN: TOKEN, ...(source.includes("POLPO_URL") && { POLPO_URL: await serve(project) }) };
  const child = execa(process.execPath, ["example.mjs"], { cwd: project.dir, env: { ...env, FORCE_COLOR: "0" } });
  onTestFinished(() => void child.kill("SIGKILL"));
  expect((await child).stdout).toMatch(prints);
});

test("the TypeScript examples fit the package's types", async () => {
  const files = blocksIn(["ts"]).map(({ page, line, code }) => [`${page}.${line}.mts`, code]);
  const typeRoots = [join(root, "node_modules/@types")];
  const compilerOptions = {
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    module: "nodenext",
    types: ["node"],
    typeRoots,
  };
  const dir = tempDir({ ...Object.fromEntries(files), "tsconfig.json": JSON.stringify({ compilerOptions }) });
  install(dir);
  const tsc = join(root, "node_modules/typescript/bin/tsc");
  expect(await execa(process.execPath, [tsc], { cwd: dir, reject: false })).toMatchObject({ stdout: "", exitCode: 0 });
});

function programsOf(page: string): string[] {
  const programs: string[] = [];
  for (const { code } of blocksIn(LANGUAGES.programs, page)) {
    programs.push(code.startsWith("import ") ? code : `${programs.pop() ?? ""}${code}`);
  }
  return programs;
}

function install(dir: string): void {
  mkdirSync(join(dir, "node_modules"));
  symlinkSync(root, join(dir, "node_modules/polpo-actors"));
  for (const name of ["@statelyai", "eventsource", "openai"])
    symlinkSync(join(root, "node_modules", name), join(dir, "node_modules", name));
}

/** Stands for `polpo serve`, and resolves with its address. */
async function serve(project: ScriptedProject): Promise<string> {
  const polpo = await project.open();
  await polpo.start();
  const handler = createHandler(polpo, { token: TOKEN });
  const server = createServer(handler.node).listen(0, "127.0.0.1");
  onTestFinished(() => {
    handler.close();
    server.close().closeAllConnections();
  });
  await once(server, "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
