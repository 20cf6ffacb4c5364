import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { expect, onTestFinished, test } from "vitest";
import { listen } from "../llm/http/servers.js";
import { call } from "../support/model-server.js";
import { scriptedProject } from "../support/project.js";
import { tempDir } from "../support/temp.js";
import { createServer } from "./mcp/server.mjs";

const BUNDLES = ["dist/command", "dist/runner-bundle"];

/** A copy of the built command, with no cached code. */
function install() {
  const root = tempDir({ "package.json": fs.readFileSync("package.json") });
  fs.symlinkSync(resolve("node_modules"), join(root, "node_modules"));
  for (const path of ["dist/bin.js", ...BUNDLES])
    fs.cpSync(path, join(root, path), { recursive: true, filter: (from) => !from.endsWith("/cache") });
  return {
    root,
    /** Runs a mission of one task, and expects it to pass. */
    async run(cwd: string, name: string, task: object) {
      fs.writeFileSync(
        join(cwd, "m.json"),
        JSON.stringify({ name, tasks: [{ title: name, description: "Do it.", ...task }] }),
      );
      const polpo = spawn(process.execPath, [join(root, "dist/bin.js"), "run", "m.json"], { cwd });
      onTestFinished(() => void polpo.kill("SIGKILL"));
      let printed = "";
      for (const stream of [polpo.stdout, polpo.stderr]) stream.on("data", (text) => (printed += text));
      expect((await once(polpo, "close"))[0], printed).toBe(0);
    },
  };
}

test("a supervisor and a runner go on when an upgrade removes the chunks that they have yet to load", async () => {
  const { root, run } = install();
  const p = await scriptedProject(async ({ turn }) => {
    if (turn > 0) return "Done.";
    // Each takes hold of its chunks once it has lived a second.
    await sleep(2500);
    for (const path of BUNDLES) fs.rmSync(join(root, path), { recursive: true, force: true });
    return call("bash", { command: "echo made > made.txt" });
  });
  await run(p.dir, "make", { maxRetries: 0, expectations: [{ type: "test", command: "test -f made.txt" }] });
  expect(p.server.requests.map(({ last }) => last).slice(1)).toEqual(["(no output)"]);
});

test("runners with and without an MCP server use each other's cached code", async () => {
  const { root, run } = install();
  const { url } = await listen(async (request, response) => {
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await createServer().connect(transport);
    await transport.handleRequest(request, response);
  });
  const p = await scriptedProject(() => "Done.", {
    agents: [{ name: "mcp", mcpServers: { db: { url } } }, { name: "plain" }],
  });
  for (const [index, assignTo] of ["mcp", "plain", "mcp"].entries()) await run(p.dir, `m${index}`, { assignTo });

  const folder = join(root, "dist/runner-bundle/cache");
  const learntFrom = (chunk: string) =>
    fs.readFileSync(join(folder, fs.readdirSync(folder).find((name) => name.startsWith(chunk)) ?? "")).readUInt32LE(4);
  expect(["main", "openai-completions", "servers"].map(learntFrom)).toEqual([3, 3, 2]);
});
